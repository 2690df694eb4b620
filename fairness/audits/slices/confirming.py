"""Tests each slice against the rows outside it, with the intervals and tests of an assessment's `comparisons`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from fairness.audits.slices.sums import Sums
from fairness.stats.estimate import Estimate, FloatArray, Interval, mean_estimate, rate_estimate, variance_of_mean
from fairness.stats.pairs import difference, holm, needs_exact_test, pooled_z
from fairness.stats.skew import Distribution, skewness_from_weights, variances_for_limits


@dataclass(frozen=True)
class Tests:
    """The held-out rows of each slice against the other held-out rows.

    Attributes:
        difference: Inside minus outside, with an interval for that one slice.
        joint: The same with intervals that hold for all slices at once (Bonferroni).
        p_value: Two-sided, and `p_adjusted` after Holm's adjustment.
    """

    inside: Estimate
    outside: Estimate
    difference: Interval
    joint: Interval
    p_value: FloatArray
    p_adjusted: FloatArray


@np.errstate(divide="ignore", invalid="ignore")
def compare_sides(held_out: Sums, center: float, confidence: float, *, is_rate: bool) -> Tests:
    """Returns the tests. The sums of a rate must have the centre 0."""
    both = _rates(held_out) if is_rate else _means(held_out, center)
    inside, outside = both.take(slice(0, None, 2)), both.take(slice(1, None, 2))
    tail = (1 - confidence) / 2
    interval, p_value = difference(inside, outside, tail)
    if is_rate:
        p_value = _corrected_p_value(inside, outside, p_value)
    # A slice that cannot be tested was still tried, so it counts in the adjustment.
    adjusted = np.where(np.isnan(p_value), np.nan, holm(np.nan_to_num(p_value, nan=1)))
    return Tests(
        inside, outside, interval, difference(inside, outside, tail / max(len(p_value), 1))[0], p_value, adjusted
    )


def _corrected_p_value(inside: Estimate, outside: Estimate, p_value: FloatArray) -> FloatArray:
    """Returns a p-value of two rates that spends at most half of the risk on the one side that confirms a slice.

    The z test gets Yates's correction for continuity. Fisher's may spend all of the risk on one side, so it is doubled.
    """
    z, pooled = pooled_z(inside, outside)
    half_step = (1 / inside.effective_size + 1 / outside.effective_size) / 2
    corrected = 2 * ndtr(-np.abs(z) * np.maximum(1 - half_step / np.abs(inside.value - outside.value), 0))
    return np.where(needs_exact_test(inside, outside, pooled), np.minimum(2 * p_value, 1), corrected)


def _rates(sums: Sums) -> Estimate:
    rows, weight, squares, squares_in = (sums.total(*power).ravel() for power in ((0, 0), (1, 0), (2, 0), (2, 1)))
    return rate_estimate(sums.mean_distance().ravel(), rows, weight, squares_in, squares - squares_in)


def _means(sums: Sums, center: float) -> Estimate:
    """Returns the means of both sides of every slice, with limits that allow for skewed values."""
    rows, weight, squares = (sums.total(power, 0).ravel() for power in range(3))
    mean, size = sums.mean_distance().ravel(), weight**2 / squares
    plain, second, third = (sums.total(0, power).ravel() / rows for power in (1, 2, 3))
    own = Distribution(rows, np.maximum(second - plain**2, 0), third - 3 * plain * second + 2 * plain**3)
    sum_of_squares = sums.total(2, 2).ravel() - 2 * mean * sums.total(2, 1).ravel() + mean**2 * squares
    variance = variance_of_mean(weight, squares, np.maximum(sum_of_squares, 0), rows, own.variance)
    estimate = mean_estimate(center + mean, variance, size, rows, (-np.inf, np.inf))
    pools = np.arange(len(rows)) // 2
    pooled = own.pooled(pools, len(rows) // 2).take(pools)
    from_weights = skewness_from_weights(mean - plain, size, own)
    below, above = variances_for_limits(estimate.variance, size, own, pooled, from_weights)
    return replace(estimate, variance_below=below, variance_above=above)
