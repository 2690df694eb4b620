"""Estimates of a rate or a mean in several groups, with their sampling error, and the confidence interval of each.

Every array has one entry per group. A `tail` is the chance that one limit is wrong: 0.025 for a 95% interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, ndtri, stdtrit

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

# A metric whose denominator has fewer rows is too small to judge.
MIN_ROWS = 30
# A weighted variance is trusted by itself only from this effective size on. Below it, a few heavy rows decide it.
RELIABLE_SIZE = 100
# Sums of doubles differ by about this share with the order of their terms.
ROUNDING = 1e-12
# SciPy's t distribution needs a finite number. At this many degrees of freedom it is the normal distribution.
MAX_DEGREES_OF_FREEDOM = 1e12
# The largest variance that values between 0 and 1 can have.
_MAX_VARIANCE_OF_A_SHARE = 0.25


@dataclass(frozen=True)
class PerGroup:
    """A value whose array fields have one entry per group."""

    def take(self, groups: IntArray | list[int] | slice) -> Self:
        """Returns the same value for the groups at these positions only."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: each[groups] for name, each in values.items() if isinstance(each, np.ndarray)}
        nested = {name: each.take(groups) for name, each in values.items() if isinstance(each, PerGroup)}
        return replace(self, **arrays, **nested)


@dataclass(frozen=True)
class SharedRows(PerGroup):
    """What else is known of estimates whose groups share rows, because they are known only as probabilities.

    Attributes:
        directions: A unit vector for each group. The product of two is the correlation of their estimates.
        denominator_noise: The relative variance that other groups' rows add to the denominator of a rate or mean.
    """

    directions: FloatArray
    denominator_noise: FloatArray


@dataclass(frozen=True)
class Estimate(PerGroup):
    """A rate, mean or AUC in each group, with what is known of its sampling error.

    Attributes:
        value: The estimate.
        variance: Its sampling variance, or NaN where that is unknown.
        variance_below: The variance to use for the lower limit. It is larger for values that are skewed to the left.
        variance_above: The same for the upper limit, and values that are skewed to the right.
        degrees_of_freedom: Those of its t distribution, or infinity for a normal one.
        effective_size: The number of unweighted rows that would be as precise.
        rows: The true number of rows.
        is_share: Marks the values that get the limits of a share of `effective_size` rows.
        method: The name of the interval in `group_intervals`: wilson, t, delong or sandwich.
        bounds: The least and the greatest value that is possible.
        shared_rows: None if the groups are independent.
        alternative: The same figures by a second estimator. Every interval then spans both.
    """

    value: FloatArray
    variance: FloatArray
    variance_below: FloatArray
    variance_above: FloatArray
    degrees_of_freedom: FloatArray
    effective_size: FloatArray
    rows: FloatArray
    is_share: BoolArray
    method: str
    bounds: tuple[float, float] = (0.0, 1.0)
    shared_rows: SharedRows | None = None
    alternative: "Estimate | None" = None

    @property
    def by_each_estimator(self) -> list["Estimate"]:
        """This estimate by itself, and then its alternative if it has one."""
        return [self] if self.alternative is None else [replace(self, alternative=None), self.alternative]

    @property
    def too_small(self) -> BoolArray:
        """Marks the groups whose estimate rests on fewer than `MIN_ROWS` rows."""
        return self.rows < MIN_ROWS


@dataclass(frozen=True)
class Interval(PerGroup):
    """Values with their confidence limits. A limit is infinite when nothing bounds it."""

    value: FloatArray
    low: FloatArray
    high: FloatArray
    shared_rows: SharedRows | None = None


def spanning(intervals: Sequence[Interval]) -> Interval:
    """Returns the first interval's values, with limits that take in all the intervals."""
    lows, highs = [each.low for each in intervals], [each.high for each in intervals]
    return replace(intervals[0], low=np.min(lows, axis=0), high=np.max(highs, axis=0))


def finite_or_nan(values: ArrayLike) -> FloatArray:
    """Returns the values with NaN in place of each infinity."""
    return np.where(np.isfinite(values), values, np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def rate_estimate(
    value: FloatArray, rows: FloatArray, weight: FloatArray, squares_in: FloatArray, squares_out: FloatArray
) -> Estimate:
    """Returns a weighted rate as a share of an effective number of rows.

    That number gives the linearized variance, sum(w^2 (x - rate)^2) / sum(w)^2 (Korn and Graubard, 1998). It is at
    most Kish's effective size, sum(w)^2 / sum(w^2), unless the numerator and the rest each reach `RELIABLE_SIZE`.

    `weight` is sum(w). `squares_in` is sum(w^2) over the rows of the numerator, and `squares_out` over the rest.
    """
    kish_size = weight**2 / (squares_in + squares_out)
    linearized_size = value * (1 - value) * weight**2 / ((1 - value) ** 2 * squares_in + value**2 * squares_out)
    smaller_side = np.minimum((value * weight) ** 2 / squares_in, ((1 - value) * weight) ** 2 / squares_out)
    varies = (squares_in > 0) & (squares_out > 0) & (value > 0) & (value < 1)
    size = np.where(smaller_side >= RELIABLE_SIZE, linearized_size, np.minimum(linearized_size, kish_size))
    size = np.where(varies, size, kish_size)
    # Without weights, rounding must not turn a count of rows into a fraction.
    size = np.where(np.isclose(size, rows, rtol=1e-9, atol=0), rows, size)
    variance, normal = value * (1 - value) / size, np.full(len(value), np.inf)
    return Estimate(value, variance, variance, variance, normal, size, rows, np.ones(len(value), bool), "wilson")


@np.errstate(divide="ignore", invalid="ignore")
def variance_of_mean(
    weight: FloatArray, squares: FloatArray, sum_of_squares: FloatArray, rows: FloatArray, row_variance: FloatArray
) -> FloatArray:
    """Returns the linearized variance of a weighted mean, sum(w^2 (x - mean)^2) / sum(w)^2, times n / (n - 1).

    Here n is Kish's effective size (Survey Sampling, 1965). Under `RELIABLE_SIZE`, the variance is at least that of
    n unweighted rows. `weight` is sum(w), `squares` is sum(w^2), `sum_of_squares` is sum(w^2 (x - mean)^2), and
    `row_variance` is the unweighted variance of x.
    """
    size = weight**2 / squares
    variance = finite_or_nan(sum_of_squares / weight**2 * size / (size - 1))
    return np.where(size < RELIABLE_SIZE, np.maximum(variance, row_variance * rows / (rows - 1) / size), variance)


def mean_estimate(
    value: FloatArray, variance: FloatArray, size: FloatArray, rows: FloatArray, bounds: tuple[float, float]
) -> Estimate:
    """Returns a mean of `size` effective rows whose limits are Student's t, with size - 1 degrees of freedom."""
    rounding = (ROUNDING * value) ** 2
    # A few equal values do not show that the rest would be equal too.
    unknown = (variance <= rounding) & (rows < MIN_ROWS) | (rows < 2)
    variance = np.where(unknown, np.nan, finite_or_nan(np.maximum(variance, rounding)))
    is_share = np.zeros(len(value), bool)
    estimate = Estimate(value, variance, variance, variance, size - 1, size, rows, is_share, "t", bounds)
    return treated_as_share(estimate, np.isnan(variance)) if bounds == (0, 1) else estimate


@np.errstate(divide="ignore", invalid="ignore")
def treated_as_share(estimate: Estimate, where: BoolArray) -> Estimate:
    """Gives the marked means of values between 0 and 1 the limits of a share, since none can vary more than that."""
    largest = _MAX_VARIANCE_OF_A_SHARE / estimate.effective_size
    return replace(
        estimate,
        variance=np.where(where, largest, estimate.variance),
        variance_below=np.where(where, largest, estimate.variance_below),
        variance_above=np.where(where, largest, estimate.variance_above),
        degrees_of_freedom=np.where(where, np.inf, estimate.degrees_of_freedom),
        is_share=estimate.is_share | where,
    )


@np.errstate(divide="ignore", invalid="ignore")
def wilson(value: FloatArray, size: FloatArray, tail: float) -> tuple[FloatArray, FloatArray]:
    """Returns the limits of Wilson's score interval (1927) for a share p of n rows.

    They are (p + k / 2 +- sqrt(k (p (1 - p) + k / 4))) / (1 + k), where k = z^2 / n.
    """
    k = ndtri(tail) ** 2 / size
    margin = np.sqrt(k * (value * (1 - value) + k / 4))
    return (value + k / 2 - margin) / (1 + k), (value + k / 2 + margin) / (1 + k)


@np.errstate(divide="ignore", invalid="ignore")
def _wilson_with_shared_rows(estimate: Estimate, noise: FloatArray, tail: float) -> tuple[FloatArray, FloatArray]:
    """Returns the limits p + x of a share p with the variance v, whose group has n members of its own.

    As in Wilson's interval, x^2 is z^2 times the variance that the share would have at the limit:

        v + ((p + x) (1 - p - x) - p (1 - p)) / n + noise x^2

    If v is p (1 - p) / n and the denominator has no `noise`, these are Wilson's limits. As in Fieller's interval,
    there are none if the denominator could be 0.
    """
    z_squared, size = ndtri(tail) ** 2, estimate.effective_size
    leading, pull = 1 - z_squared * noise + z_squared / size, z_squared * (0.5 - estimate.value) / size
    root = np.sqrt(pull**2 + leading * z_squared * estimate.variance)
    is_bounded = (z_squared * noise < 1) & ~np.isnan(root)
    down, up = (np.where(is_bounded, (root + sign * pull) / leading, np.inf) for sign in (-1, 1))
    return estimate.value - down, estimate.value + up


def clopper_pearson(value: FloatArray, size: FloatArray, tail: float) -> tuple[FloatArray, FloatArray]:
    """Returns the exact limits of Clopper and Pearson (1934) for a share with k hits and m misses.

    They are the `tail` quantile of Beta(k, m + 1) and the 1 - `tail` quantile of Beta(k + 1, m).
    """
    # Quantiles are slow and many small groups have the same counts, so each pair of counts is computed once.
    counts, index = np.unique(value * size + 1j * ((1 - value) * size), return_inverse=True)
    hits, misses = counts.real, counts.imag
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    high = np.where(misses > 0, 1 - betaincinv(misses, hits + 1, tail), 1)
    return low[index], high[index]


def t_quantile(degrees_of_freedom: FloatArray, tail: float) -> FloatArray:
    """Returns the value that Student's t exceeds with the chance `tail`."""
    distinct, index = np.unique(np.minimum(degrees_of_freedom, MAX_DEGREES_OF_FREEDOM), return_inverse=True)
    return np.asarray(-stdtrit(distinct, tail)[index])


@np.errstate(invalid="ignore")
def confidence_interval(estimate: Estimate, tail: float, *, exact: bool = False) -> Interval:
    """Returns Wilson's interval for each share, and value +- t sqrt(variance) for each other estimate.

    With `exact`, shares and small groups' means of values between 0 and 1 get Clopper and Pearson's limits. Where
    groups share rows there are no counts for those, and shares get a continuity correction instead.
    """
    if estimate.alternative:
        return spanning([confidence_interval(each, tail, exact=exact) for each in estimate.by_each_estimator])
    value, is_share = estimate.value, estimate.is_share
    if exact and estimate.bounds == (0, 1) and not estimate.shared_rows:
        is_share = is_share | estimate.too_small
    quantile = np.full(len(value), np.nan)
    quantile[~is_share] = t_quantile(estimate.degrees_of_freedom[~is_share], tail)
    down, up = (quantile * np.sqrt(variance) for variance in (estimate.variance_below, estimate.variance_above))
    low, high = value - np.where(np.isnan(down), np.inf, down), value + np.where(np.isnan(up), np.inf, up)
    shares = is_share & ~np.isnan(value)
    if estimate.shared_rows:
        correction = np.nan_to_num(0.5 / estimate.effective_size) if exact else 0
        lower, upper = _wilson_with_shared_rows(estimate, estimate.shared_rows.denominator_noise, tail)
        low, high = np.where(shares, lower - correction, low), np.where(shares, upper + correction, high)
    else:
        method = clopper_pearson if exact else wilson
        low[shares], high[shares] = method(np.clip(value[shares], 0, 1), estimate.effective_size[shares], tail)
    low, high = np.clip(low, *estimate.bounds), np.clip(high, *estimate.bounds)
    return Interval(value, np.minimum(low, value), np.maximum(high, value), estimate.shared_rows)
