"""The conditions that slices are made of. Each tests one feature, whose values it is given as numbers.

A number is itself, a date is yyyymmdd, a category is its position among the feature's levels, and NaN is missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairness.stats.estimate import BoolArray, FloatArray


@dataclass(frozen=True)
class Range:
    """The values from `low` up to, but without, `high`. An infinite end is no limit. `feature` is a position."""

    feature: int
    low: float = -np.inf
    high: float = np.inf

    def holds(self, values: FloatArray) -> BoolArray:
        return values >= self.low if self.high == np.inf else (values >= self.low) & (values < self.high)


@dataclass(frozen=True)
class Equal:
    """One value or category."""

    feature: int
    value: float

    def holds(self, values: FloatArray) -> BoolArray:
        return np.asarray(values == self.value)


@dataclass(frozen=True)
class Missing:
    """No value."""

    feature: int

    def holds(self, values: FloatArray) -> BoolArray:
        return np.asarray(np.isnan(values))


Condition = Range | Equal | Missing
Slice = tuple[Condition, ...]
"""The rows that meet all of these conditions, which are on different features."""


def rows_in(conditions: Slice, values: Sequence[FloatArray], count: int) -> BoolArray:
    """Returns whether each of `count` rows meets all the conditions, given the values of each feature."""
    everyone = np.ones(count, bool)
    return reduce(np.logical_and, (each.holds(values[each.feature]) for each in conditions), everyone)
