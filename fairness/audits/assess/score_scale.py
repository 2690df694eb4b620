"""The scales on which scores lie, and the round cutoffs along them."""

import math
from collections import Counter
from collections.abc import Iterable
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
# A score's band is its sign times (floor(BANDS_PER_LOG * ln |score|) + BAND_OFFSET), and 0 for a score of 0. Bands are
# 3% wide and rise with the score. The offset exceeds the size of the first term for every double.
BANDS_PER_LOG, BAND_OFFSET = 32, 24_000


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
    """The least and the greatest finite score of a table, and whether all are whole numbers.

    `bands` has pairs of a band and a number of rows. Unlike a sample, they do not depend on the order of the rows.
    """

    low: float
    high: float
    whole: bool
    bands: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of_scores(cls, scores: FloatArray) -> Self:
        """Returns the range of one or more finite scores."""
        nonzero = scores[scores != 0]
        sizes = np.floor(BANDS_PER_LOG * np.log(np.abs(nonzero))) + BAND_OFFSET
        rows = np.bincount(np.copysign(sizes, nonzero).astype(np.int64) + 2 * BAND_OFFSET)
        filled = np.flatnonzero(rows)
        bands = tuple(zip((filled - 2 * BAND_OFFSET).tolist(), rows[filled].tolist(), strict=True))
        return cls(float(scores.min()), float(scores.max()), bool((np.floor(scores) == scores).all()), bands)

    @classmethod
    def of_parts(cls, parts: Iterable["ScoreRange"]) -> Self | None:
        """Returns the range of a table from those of its parts, or None if there are none."""
        low, high, whole, rows = math.inf, -math.inf, True, Counter[int]()
        for part in parts:
            low, high, whole = min(low, part.low), max(high, part.high), whole and part.whole
            rows.update(dict(part.bands))
        return cls(low, high, whole, tuple(rows.items())) if low <= high else None

    def center_and_spread(self) -> tuple[float, float]:
        """Returns roughly the median and the interquartile range of the scores other than 0."""
        filled = sorted(pair for pair in self.bands if pair[0])
        if not filled:
            return self.low, self.high - self.low or 1.0
        bands, rows = np.array(filled).T
        quartiles = bands[np.searchsorted(np.cumsum(rows), rows.sum() * np.array([0.25, 0.5, 0.75]))]
        ends = np.sign(quartiles) * np.exp((np.abs(quartiles) - BAND_OFFSET + [[0], [1]]) / BANDS_PER_LOG)
        ends = np.clip(ends, self.low, self.high)
        return float(ends[:, 1].mean()), float(np.ptp(ends)) or self.high - self.low or 1.0


@dataclass(frozen=True)
class ScoreScale:
    """The range of a score that is no probability, in its own units, and the round edges that divide it.

    The edges are the multiples `first` to `last` of the grid's step. The first is at or below every score, and the
    last is above every score. `sign` is -1 if a higher score means the non-event, and otherwise 1. `center` and
    `spread` say where most of the scores times `sign` lie.
    """

    sign: int
    low: float
    high: float
    grid: Grid
    first: int
    last: int
    center: float
    spread: float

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

        first, last = edge_at_or_below(found.low), edge_at_or_below(found.high) + 1
        center, spread = found.center_and_spread()
        return cls(sign, found.low, found.high, grid, first, last, sign * center, spread)

    @property
    def edges(self) -> FloatArray:
        return self.grid.multiples(self.first, self.last + 1)

    @property
    def oriented_range(self) -> tuple[float, float]:
        """The least and the greatest score times `sign`."""
        return (self.low, self.high) if self.sign > 0 else (-self.high, -self.low)

    @property
    def squeezed_range(self) -> tuple[float, float]:
        """Where the squeezed scores start, and the length of their range, which is 1 if all are the same."""
        start, stop = self._squeezed(np.array(self.oriented_range)).tolist()
        return start, stop - start or 1.0

    def fraction_of_range(self, oriented: FloatArray) -> FloatArray:
        """Returns where scores times `sign` lie in their range, from 0 to 1, once its tails are squeezed.

        On an even scale, one far outlier would leave all other rows in one cell, and it would take scans to part them.
        """
        start, length = self.squeezed_range
        return np.asarray(np.clip((self._squeezed(oriented) - start) / length, 0, 1))

    def _squeezed(self, oriented: FloatArray) -> FloatArray:
        """Returns d / (spread + |d|) for each distance d from the center, in a form that rounding cannot reorder."""
        distance = oriented - self.center
        return np.asarray(np.copysign(1 - self.spread / (self.spread + np.abs(distance)), distance))
