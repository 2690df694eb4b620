"""One quantity in each of several groups, with its sampling error, and the interval of each by itself."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri, stdtrit

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A metric whose denominator has fewer rows is too small to judge.
FEWEST_ROWS = 30


@dataclass(frozen=True)
class Estimate:
    """`size` is the effective number of rows, and `rows` the true one. An unknown `variance` is NaN.

    `as_rate` marks the values whose limits are those of a share of `size` rows. That also serves any
    mean of values between 0 and 1, since none varies more than a rate does.
    """

    value: Floats
    variance: Floats
    freedom: Floats
    size: Floats
    rows: Floats
    as_rate: Flags
    method: str
    bounds: tuple[float, float] = (0.0, 1.0)

    def take(self, which: Any) -> "Estimate":
        names = ("value", "variance", "freedom", "size", "rows", "as_rate")
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    @property
    def too_small(self) -> Flags:
        return self.rows < FEWEST_ROWS


@dataclass(frozen=True)
class Limits:
    """An end is infinite when nothing bounds it."""

    value: Floats
    low: Floats
    high: Floats

    def take(self, which: Any) -> "Limits":
        return Limits(self.value[which], self.low[which], self.high[which])


def finite(values: Any) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def rate(value: Floats, rows: Floats, weight: Floats, squares_in: Floats, squares_out: Floats) -> Estimate:
    """`squares_in` sums the squared weights of the numerator's rows, and `squares_out` those of the rest."""
    variance = ((1 - value) ** 2 * squares_in + value**2 * squares_out) / weight**2
    # A rate of 0 or 1 shows no variance to go by, which leaves Kish's size.
    varies = (squares_in > 0) & (squares_out > 0) & (value > 0) & (value < 1)
    size = np.where(varies, value * (1 - value) / variance, weight**2 / (squares_in + squares_out))
    size = np.where(np.abs(size - rows) < 1e-9 * rows, rows, size)
    return Estimate(value, variance, np.full(len(value), np.inf), size, rows, np.ones(len(value), bool), "wilson")


@np.errstate(divide="ignore", invalid="ignore")
def mean(
    value: Floats, rows: Floats, weight: Floats, squares: Floats, scatter: Floats, bounds: tuple[float, float]
) -> Estimate:
    """`squares` sums the squared weights, and `scatter` those times the squared distance from the mean."""
    size = weight**2 / squares
    # Below this, the scatter is what rounding left of two nearly equal sums.
    noise = 1e-12 * squares * value**2
    variance = finite(np.maximum(scatter, noise) / weight**2 * size / (size - 1))
    # A few equal values do not show that the rest would be equal too.
    variance[(scatter <= noise) & (rows < FEWEST_ROWS) | (rows < 2)] = np.nan
    estimate = Estimate(value, variance, size - 1, size, rows, np.zeros(len(value), bool), "t", bounds)
    return at_most_a_rate(estimate, np.isnan(variance)) if bounds == (0, 1) else estimate


@np.errstate(divide="ignore", invalid="ignore")
def at_most_a_rate(estimate: Estimate, where: Flags) -> Estimate:
    """Assumes the most that values between 0 and 1 can vary."""
    return replace(
        estimate,
        variance=np.where(where, 0.25 / estimate.size, estimate.variance),
        freedom=np.where(where, np.inf, estimate.freedom),
        as_rate=estimate.as_rate | where,
    )


@np.errstate(divide="ignore", invalid="ignore")
def wilson(value: Floats, size: Floats, tail: float) -> tuple[Floats, Floats]:
    pull = ndtri(tail) ** 2 / size
    reach = np.sqrt(pull * (value * (1 - value) + pull / 4))
    return (value + pull / 2 - reach) / (1 + pull), (value + pull / 2 + reach) / (1 + pull)


def clopper_pearson(value: Floats, size: Floats, tail: float) -> tuple[Floats, Floats]:
    # Many small groups have few distinct counts, and each quantile is dear.
    counts, back = np.unique(value * size + 1j * ((1 - value) * size), return_inverse=True)
    hits, misses = counts.real, counts.imag
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    high = np.where(misses > 0, 1 - betaincinv(misses, hits + 1, tail), 1)
    return low[back], high[back]


def t_quantile(freedom: Floats, tail: float) -> Floats:
    distinct, back = np.unique(np.minimum(freedom, 1e12), return_inverse=True)
    return np.asarray(-stdtrit(distinct, tail)[back])


def limits(estimate: Estimate, tail: float, *, exact: bool = False) -> Limits:
    """Each end is wrong with a chance of about `tail`. With `exact`, a rate's is wrong with at most that chance."""
    value, as_rate = estimate.value, estimate.as_rate
    if exact and estimate.bounds == (0, 1):
        as_rate = as_rate | estimate.too_small
    reach = np.full(len(value), np.inf)
    normal = ~as_rate & ~np.isnan(estimate.variance)
    reach[normal] = t_quantile(estimate.freedom[normal], tail) * np.sqrt(estimate.variance[normal])
    reach[np.isnan(reach)] = np.inf
    low, high = value - reach, value + reach
    shares = as_rate & ~np.isnan(value)
    method = clopper_pearson if exact else wilson
    low[shares], high[shares] = method(np.clip(value[shares], 0, 1), estimate.size[shares], tail)
    low, high = np.clip(low, *estimate.bounds), np.clip(high, *estimate.bounds)
    return Limits(value, np.minimum(low, value), np.maximum(high, value))
