"""The scales on which scores lie, and the round cutoffs along them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from fairness.stats.estimate import FloatArray

_ROUND_FACTORS = ("1", "2", "2.5", "5", "10")
# Cutoffs are at least this many of the smallest differences between two stored scores apart.
_MIN_SPACINGS = 16
# A smaller step could not be written as a quotient of two doubles.
_MIN_STEP = 1e-290


@dataclass(frozen=True)
class Grid:
    """The multiples of a step, each the decimal that a person would write.

    3 * 0.05 is above 0.15 in floating point, whereas 3 * 1 / 20 is rounded once and is 0.15.
    """

    step: float

    @property
    def fraction(self) -> Fraction:
        """The step as an exact fraction, such as 1 / 20 for 0.05."""
        return Fraction(repr(self.step))

    @property
    def cutoffs(self) -> FloatArray:
        """The cutoffs for a probability: 0, step, 2 step, ... below 1."""
        return self.multiples(0, math.ceil(1 / self.fraction))

    def multiples(self, start: int, stop: int) -> FloatArray:
        """Returns the step times each whole number from `start` to before `stop`."""
        steps = np.arange(start, stop, dtype=np.float64)
        return steps * float(self.fraction.numerator) / float(self.fraction.denominator)


class ScoreRange(NamedTuple):
    """The least and the greatest finite score of a table, and whether all are whole numbers."""

    low: float
    high: float
    whole: bool


@dataclass(frozen=True)
class ScoreScale:
    """The range of a score that is no probability, in its own units, and the round edges that divide it.

    The edges are the multiples `first` to `last` of the grid's step. The first is at or below every score, and the
    last is above every score. `sign` is -1 if a higher score means the non-event, and otherwise 1.
    """

    sign: int
    low: float
    high: float
    grid: Grid
    first: int
    last: int

    @classmethod
    def of(cls, found: ScoreRange, sign: int, share: float, *, single_precision: bool = False) -> Self:
        """Returns the scale whose edges are about `share` of the range apart."""
        stored = np.float32 if single_precision else np.float64
        spacing = float(np.spacing(stored(max(abs(found.low), abs(found.high)))))
        wanted = max((found.high - found.low) * share or 1, _MIN_SPACINGS * spacing, _MIN_STEP, found.whole)
        steps = [float(f"{factor}e{math.floor(math.log10(wanted))}") for factor in _ROUND_FACTORS]
        steps = [step for step in steps if step.is_integer() or not found.whole]
        grid = Grid(min(steps, key=lambda step: abs(math.log(step / wanted))))

        def edge_at_or_below(score: float) -> int:
            nearest = round(score / grid.step)
            return nearest - int(score < float(stored(grid.multiples(nearest, nearest + 1)[0])))

        return cls(sign, found.low, found.high, grid, edge_at_or_below(found.low), edge_at_or_below(found.high) + 1)

    @property
    def edges(self) -> FloatArray:
        return self.grid.multiples(self.first, self.last + 1)

    @property
    def oriented_range(self) -> tuple[float, float]:
        """The least and the greatest score times `sign`."""
        return (self.low, self.high) if self.sign > 0 else (-self.high, -self.low)

    @property
    def width(self) -> float:
        """The length of the range, or 1 if all scores are the same."""
        return self.high - self.low or 1.0

    def fraction_of_range(self, oriented: FloatArray) -> FloatArray:
        """Returns where scores times `sign` lie in their range, from 0 to 1."""
        return np.asarray(np.clip((oriented - self.oriented_range[0]) / self.width, 0, 1))
