"""Confidence intervals and tests that compare two groups. Every array has one entry per pair of groups."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from fairness.stats.estimate import (
    MAX_DEGREES_OF_FREEDOM,
    BoolArray,
    Estimate,
    FloatArray,
    Interval,
    confidence_interval,
    spanning,
    t_quantile,
)

# Cochran's rule: with a smaller expected count in any box of the table, the z test is unreliable.
_MIN_EXPECTED_COUNT = 5
# A count whose expectation is under 5 reaches this with a chance below 1e-25, so Fisher's test looks no further.
_MAX_FISHER_COUNT = 48
# Keeps rounding from deciding whether two counts or probabilities are equal.
_TOLERANCE = 1e-9


@np.errstate(invalid="ignore")
def _covariance_of_margins(first: Interval, second: Interval) -> tuple[FloatArray | float, FloatArray | float]:
    """Returns the groups' correlation times the margins that lower first - second, and times those that raise it."""
    if first.shared_rows is None or second.shared_rows is None:
        return 0.0, 0.0
    correlation = (first.shared_rows.directions * second.shared_rows.directions).sum(axis=1)
    down = correlation * (first.value - first.low) * (second.high - second.value)
    up = correlation * (first.high - first.value) * (second.value - second.low)
    return np.where(np.isfinite(down), down, 0), np.where(np.isfinite(up), up, 0)


def difference_interval(first: Interval, second: Interval) -> Interval:
    """Returns the interval of first - second, whose margins are the root sums of squares of the groups' own.

    This is the method of variance estimates recovery (Zou and Donner, 2008). From Wilson's limits it is Newcombe's
    interval (1998). It allows for the correlation of groups that share rows.
    """
    value = first.value - second.value
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    if first.shared_rows:
        covariance_down, covariance_up = _covariance_of_margins(first, second)
        down = np.sqrt(np.maximum(down**2 - 2 * covariance_down, 0))
        up = np.sqrt(np.maximum(up**2 - 2 * covariance_up, 0))
    return Interval(value, value - down, value + up)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def ratio_interval(first: Interval, second: Interval) -> Interval:
    """Returns the interval of first / second, for values that are not negative (Donner and Zou, 2012).

    It holds the ratios r for which the `difference_interval` of first - r second holds 0, and its limits are the roots
    of that quadratic in r. From symmetric limits it is Fieller's interval.
    """

    def coefficient(side: Interval, limit: FloatArray) -> FloatArray:
        """Returns value^2 - (value - limit)^2, which is a side's coefficient in the quadratic."""
        return limit * (2 * side.value - limit)

    def root(of_first: FloatArray, of_second: FloatArray, covariance: FloatArray | float) -> FloatArray:
        product = first.value * second.value - covariance
        return np.asarray(product + np.sqrt(np.maximum(product**2 - of_first * of_second, 0)))

    first_low, second_low = coefficient(first, first.low), coefficient(second, second.low)
    down, up = _covariance_of_margins(first, second)
    low = np.where(first_low == 0, 0, first_low / root(first_low, coefficient(second, second.high), down))
    high = np.where(second.low > 0, root(coefficient(first, first.high), second_low, up) / second_low, np.inf)
    value = first.value / second.value
    return Interval(value, np.where(low > value, value, low), np.where(high < value, value, high))


def ratio(first: Estimate, second: Estimate, tail: float) -> Interval:
    """Returns the interval of first / second. Its limits are NaN if first is negative, or second could be 0."""
    found = []
    for own, base in zip(first.by_each_estimator, second.by_each_estimator, strict=True):
        of_base = confidence_interval(base, tail)
        limits = ratio_interval(confidence_interval(own, tail), of_base)
        is_bounded = (own.value >= 0) & (base.value > 0) & (of_base.low > 0) & np.isfinite(limits.high)
        low, high = np.where(is_bounded, [limits.low, limits.high], np.nan)
        found.append(Interval(limits.value, low, high))
    return spanning(found)


def difference(first: Estimate, second: Estimate, tail: float) -> tuple[Interval, FloatArray]:
    """Returns the interval of first - second and a two-sided p-value: Newcombe's for rates, and Welch's otherwise."""
    if first.shared_rows:
        return _difference_with_shared_rows(first, second, tail)
    if first.method == "wilson":
        interval = difference_interval(confidence_interval(first, tail), confidence_interval(second, tail))
        return interval, rate_p_value(first, second)
    value, widest = first.value - second.value, first.bounds[1] - first.bounds[0]
    below, above = (first.variance_below, second.variance_above), (first.variance_above, second.variance_below)
    interval, p_value = welch(value, below, above, (first.degrees_of_freedom, second.degrees_of_freedom), tail)
    return Interval(value, np.maximum(interval.low, -widest), np.minimum(interval.high, widest)), p_value


@np.errstate(divide="ignore", invalid="ignore")
def _difference_with_shared_rows(first: Estimate, second: Estimate, tail: float) -> tuple[Interval, FloatArray]:
    """Returns what `difference` does. The test takes its standard error from the limit that faces 0.

    With two estimators the p-value is the larger one, or 1 if they disagree on the direction.
    """
    intervals, p_values = [], []
    for own, base in zip(first.by_each_estimator, second.by_each_estimator, strict=True):
        found = difference_interval(confidence_interval(own, tail), confidence_interval(base, tail))
        margin = np.where(found.value > 0, found.value - found.low, found.high - found.value)
        intervals.append(found)
        p_values.append(np.where(found.value == 0, 1, 2 * ndtr(ndtri(tail) * np.abs(found.value) / margin)))
    return spanning(intervals), np.where(intervals[0].value * intervals[-1].value < 0, 1, np.max(p_values, axis=0))


@np.errstate(divide="ignore", invalid="ignore")
def welch(
    value: FloatArray,
    below: Sequence[FloatArray],
    above: Sequence[FloatArray],
    degrees_of_freedom: Sequence[FloatArray],
    tail: float,
) -> tuple[Interval, FloatArray]:
    """Returns Welch's t interval and two-sided p-value (1947) for a sum or difference of independent terms.

    The terms' variances v add up, and their degrees of freedom f combine to sum(v)^2 / sum(v^2 / f). `below` holds the
    variances for the lower limit and `above` those for the upper one. The test uses the limit that faces 0, so that it
    agrees with the interval.
    """

    def margin_and_p_value(variances: Sequence[FloatArray]) -> tuple[FloatArray, FloatArray]:
        total = np.sum(variances, axis=0)
        combined = 1 / np.sum((np.array(variances) / total) ** 2 / degrees_of_freedom, axis=0)
        combined = np.minimum(np.where(total == 0, np.inf, combined), MAX_DEGREES_OF_FREEDOM)
        statistic = np.where((value == 0) & (total == 0), 0, np.abs(value) / np.sqrt(total))
        return t_quantile(combined, tail) * np.sqrt(total), 2 * stdtr(combined, -statistic)

    (down, p_if_positive), (up, p_if_negative) = margin_and_p_value(below), margin_and_p_value(above)
    return Interval(value, value - down, value + up), np.where(value > 0, p_if_positive, p_if_negative)


@np.errstate(divide="ignore", invalid="ignore")
def pooled_z(first: Estimate, second: Estimate) -> tuple[FloatArray, FloatArray]:
    """Returns z = (p1 - p2) / sqrt(p (1 - p) (1 / n1 + 1 / n2)) for two rates, and their pooled rate p."""
    first_size, second_size = first.effective_size, second.effective_size
    pooled = (first.value * first_size + second.value * second_size) / (first_size + second_size)
    error = np.sqrt(np.maximum(pooled * (1 - pooled), 0) * (1 / first_size + 1 / second_size))
    return np.where(error > 0, (first.value - second.value) / error, np.nan), pooled


def needs_exact_test(first: Estimate, second: Estimate, pooled: FloatArray) -> BoolArray:
    """Returns whether a count that is expected at the `pooled` rate is too small for the z test."""
    least_expected = np.minimum(first.effective_size, second.effective_size) * np.minimum(pooled, 1 - pooled)
    return np.asarray(least_expected < _MIN_EXPECTED_COUNT - _TOLERANCE)


def rate_p_value(first: Estimate, second: Estimate) -> FloatArray:
    """Returns the two-sided p-value of the pooled z test, or of Fisher's exact test where expected counts are small."""
    z, pooled = pooled_z(first, second)
    p_values = np.asarray(2 * ndtr(-np.abs(z)))
    few = needs_exact_test(first, second, pooled)
    counts = [share * side.effective_size for side in (first, second) for share in (side.value, 1 - side.value)]
    p_values[few] = fisher_p_value(*(np.floor(count[few] + 0.5 + _TOLERANCE) for count in counts))
    return p_values


@np.errstate(divide="ignore", invalid="ignore")
def fisher_p_value(a: FloatArray, b: FloatArray, c: FloatArray, d: FloatArray) -> FloatArray:
    """Returns the two-sided p-value of Fisher's exact test for tables [[a, b], [c, d]] with a small expected count.

    It is the sum of the hypergeometric probabilities that are at most that of the observed table. They are built from
    the ratios of neighbouring ones, for all tables at once, which SciPy's `fisher_exact` cannot do.
    """
    total, row, column = a + b + c + d, np.minimum(a + b, c + d), np.minimum(a + c, b + d)
    left = a + c <= b + d
    observed = np.where(a + b <= c + d, np.where(left, a, b), np.where(left, c, d))
    counts = np.arange(min(row.max(initial=0), column.max(initial=0), _MAX_FISHER_COUNT))
    ratios = np.maximum(row[:, None] - counts, 0) * np.maximum(column[:, None] - counts, 0)
    ratios /= (counts + 1) * ((total - row - column)[:, None] + counts + 1)
    chances = np.cumprod(np.pad(ratios, ((0, 0), (1, 0)), constant_values=1), axis=1)
    of_observed = chances[np.arange(len(observed)), np.minimum(observed, len(counts)).astype(np.int64)]
    as_unlikely = chances <= of_observed[:, None] * (1 + _TOLERANCE)
    return np.asarray((chances * as_unlikely).sum(axis=1) / chances.sum(axis=1))


def holm(p_values: FloatArray) -> FloatArray:
    """Returns the p-values after Holm's adjustment (1979). A NaN is no test, and stays NaN.

    The k-th smallest of m is multiplied by m - k + 1, and is then raised to the largest adjusted value before it.
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
