"""Measures how far a slice of the searched rows stands out from what the slices before it explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairness.stats.estimate import BoolArray, FloatArray, IntArray

# A part's variance leans towards that of all rows, as if it had this many rows more.
_PRIOR_ROWS = 10
# So many of the most extreme values are pulled in, since a single outlier would otherwise decide the search.
_OUTLIERS = 5
# Below this, `allowing_for_skew` changes nothing, and its formula would lose its digits.
_NO_SKEW = 1e-4


def standardized(value: FloatArray, weight: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Returns values between -1 and 1 with the weighted mean 0 and no outliers, and weights with the mean 1."""
    ordered, place = np.sort(value), min(_OUTLIERS, len(value) - 1)
    low, high = ordered[place], ordered[-1 - place]
    value = (np.clip(value, low, high) if low < high else value) - low
    value = value - np.average(value, weights=weight)
    return value / (np.abs(value).max() or 1), weight / weight.mean()


def skewness_of(residual: FloatArray) -> float:
    """Returns the skewness of values with the mean 0."""
    variance = float(np.mean(residual**2))
    return float(np.mean(residual**2 * residual) / variance**1.5) if variance else 0.0


def allowing_for_skew(squared_z: FloatArray, skewness: FloatArray) -> FloatArray:
    """Returns the z^2 of a normal sum that is as unlikely as that of a sum with this skewness.

    Where errors are rare or have a long tail, small slices reach a large z by chance. This is the likelihood ratio
    of a Poisson count with the same skewness: z^2 times 2 ((1 + u) ln(1 + u) - u) / u^2, where u = z * skewness.
    """
    u = np.maximum(np.sqrt(squared_z) * skewness, _NO_SKEW)
    return np.asarray(squared_z * np.where(u > _NO_SKEW, 2 * ((1 + u) * np.log1p(u) - u) / u**2, 1))


@dataclass(frozen=True)
class Residuals:
    """What the slices so far leave unexplained.

    Attributes:
        residual: Each row's weight times the distance of its value from the mean of its part.
        weight: Each row's weight, or None if all are 1.
        variance: The variance of each residual, or None if all have the same share of `total_variance`.
        tail: The residuals' third moment over their second.
        min_rows: A slice, and the rest, must have so many rows.
    """

    residual: FloatArray
    weight: FloatArray | None
    variance: FloatArray | None
    total_variance: float
    tail: float
    min_rows: int

    @classmethod
    def of(cls, value: FloatArray, weight: FloatArray, parts: IntArray, min_rows: int) -> Self:
        """Returns the residuals of `standardized` values. The rows of one of the `parts` lie in the same slices."""
        distance = value - (np.bincount(parts, weight * value) / np.bincount(parts, weight))[parts]
        squares = np.bincount(parts, distance**2) + _PRIOR_ROWS * np.mean(value**2)
        variance = weight**2 * (squares / (np.bincount(parts) + _PRIOR_ROWS))[parts]
        residual, is_weighted = weight * distance, bool(np.ptp(weight))
        return cls(
            residual,
            weight if is_weighted else None,
            variance if is_weighted or parts.any() else None,
            variance.sum(),
            skewness_of(residual) * residual.std(),
            min_rows,
        )

    @property
    def terms(self) -> list[FloatArray | None]:
        """What `strengths` needs the sums of, beside the number of rows."""
        return [self.residual, self.weight, self.variance]

    def strengths(
        self, rows: FloatArray, sums: Sequence[FloatArray | None], above: float = 0
    ) -> tuple[IntArray, FloatArray]:
        """Returns the positions and the z^2 of the slices that are allowed, high, and may have a z^2 `above` this.

        `sums` are each slice's sums of the `terms`. With the share f of the weight, the sum of a slice's residuals has
        the variance (1 - f)^2 inside + f^2 outside.
        """
        (residual, weight, inside), count = sums, len(self.residual)
        assert residual is not None
        share = (rows if weight is None else weight) / count
        if inside is None:
            variance = share * (1 - share) * self.total_variance
        else:
            variance = inside + share * (share * self.total_variance - 2 * inside)
        found = np.flatnonzero(residual * np.abs(residual) > above * variance)
        found = found[(rows[found] >= self.min_rows) & (rows[found] <= count - self.min_rows) & (residual[found] > 0)]
        skewness = self.tail * (1 - 2 * share[found]) / np.sqrt(variance[found])
        return found, allowing_for_skew(residual[found] ** 2 / variance[found], skewness)

    def strength_of(self, inside: BoolArray) -> float:
        """Returns the z^2 of one slice, or 0 if it is low or not allowed."""
        sums = [None if term is None else np.array([term @ inside]) for term in self.terms]
        return float(self.strengths(np.array([float(inside.sum())]), sums)[1].sum())
