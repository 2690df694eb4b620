"""The sums from which a slice's figures follow. They can be added over batches, and those of a sample subtracted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray

# What is summed: a power of the weight times a power of the value's distance from a centre, for each copy of a row.
POWERS = ((0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2))
# Distances are summed apart by size, in steps of this many bits. Subtracting an outlier then spoils no other digits.
_BITS_PER_SIZE, _SIZES = 8, 64


@dataclass(frozen=True)
class MetricRows:
    """Rows as a metric sees them.

    Attributes:
        copies: How many rows each one stands for in `n`. It is 0 for one that is left out.
        counted: Marks the rows in the metric's denominator.
        value: What the metric is the weighted mean of. It means nothing where `counted` is false.
    """

    copies: FloatArray
    counted: BoolArray
    weight: FloatArray
    value: FloatArray


@dataclass(frozen=True)
class Sums:
    """The sums of some slices.

    Attributes:
        n: The rows in each slice, whether the metric counts them or not.
        by_size: For each slice, side (inside, outside), size of distance and each of `POWERS`, the counted rows' sum.
    """

    n: FloatArray
    by_size: FloatArray

    @classmethod
    def of(cls, rows: MetricRows, slices: Sequence[BoolArray], center: float) -> "Sums":
        """Returns the sums of the slices, each of which is given as its rows."""
        copies, weight = rows.copies[rows.counted], rows.weight[rows.counted]
        distance = rows.value[rows.counted] - center
        sizes = np.clip(np.frexp(distance)[1] // _BITS_PER_SIZE + _SIZES // 2, 1, _SIZES - 1)
        # Rows that lie in the same slices are summed once, however many slices there are.
        keys = np.where(distance == 0, 0, sizes).astype(np.int64)
        for place, inside in enumerate(slices):
            keys += inside[rows.counted] * np.int64(_SIZES << place)
        codes, distinct = pd.factorize(keys)
        weights = (copies, copies * weight, copies * weight**2)
        distances = (1, distance, distance**2, distance**2 * distance)
        sums = np.array([np.bincount(codes, weights[w] * distances[d], len(distinct)) for w, d in POWERS]).T
        by_size = np.zeros((len(slices), 2, _SIZES, len(POWERS)))
        for place in range(len(slices)):
            np.add.at(by_size[place], (1 - (distinct // _SIZES >> place) % 2, distinct % _SIZES), sums)
        return cls(np.array([rows.copies @ inside for inside in slices]), by_size)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.n + other.n, self.by_size + other.by_size)

    def without(self, part: "Sums") -> "Sums":
        """Returns the sums of the rows that are not among those of `part`."""
        left = self.by_size - part.by_size
        if (left[..., 0] < 0).any():
            raise InputError("The table's rows changed between two passes over it. Save it first, and use that.")
        return Sums(self.n - part.n, np.where(left[..., :1] > 0, left, 0))

    def total(self, of_weight: int, of_distance: int) -> FloatArray:
        """Returns one of the `POWERS` for each slice and side."""
        return np.asarray(self.by_size[..., POWERS.index((of_weight, of_distance))].sum(axis=2))

    @np.errstate(divide="ignore", invalid="ignore")
    def mean_distance(self) -> FloatArray:
        """Returns the weighted mean of the distances for each slice and side."""
        return self.total(1, 1) / self.total(1, 0)
