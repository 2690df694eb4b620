"""Searches one number or date at a time for a range that is too narrow for the coarse cuts."""

import math
from dataclasses import dataclass

import numpy as np

from fairness.audits.slices.conditions import Range
from fairness.audits.slices.features import Bins, Feature, cuts_of
from fairness.audits.slices.residuals import Residuals
from fairness.stats.estimate import FloatArray, IntArray

# The smallest slice spans this many steps between cuts, and each width is so much larger than the one before it.
_STEPS, _GROWTH = 4, 1.25


@dataclass(frozen=True)
class NarrowRanges:
    """The ranges of one feature between many cuts.

    Attributes:
        edges: The cuts, between minus and plus infinity.
        of_rows: The step that each row lies in. That of a missing value comes last, and is in no range.
        starts: The position in `edges` of each range's lower end, and `ends` that of its upper end.
    """

    feature: int
    edges: FloatArray
    of_rows: IntArray
    starts: IntArray
    ends: IntArray

    def best(self, left: Residuals) -> tuple[float, Range | None]:
        """Returns the highest z^2, and the range that has it if any is higher than the rest."""

        def sums(term: FloatArray | None) -> FloatArray:
            below = np.cumsum([0, *np.bincount(self.of_rows, term, len(self.edges))], dtype=np.float64)
            return np.asarray(below[self.ends] - below[self.starts])

        found, squared_z = left.strengths(sums(None), [None if term is None else sums(term) for term in left.terms])
        if not len(found):
            return 0, None
        at = found[np.argmax(np.isclose(squared_z, squared_z.max(), rtol=1e-9, atol=0))]
        low, high = self.edges[[self.starts[at], self.ends[at]]].tolist()
        return float(squared_z.max()), Range(self.feature, low, high)


def narrow_ranges(
    position: int, feature: Feature, values: FloatArray, bins: Bins, min_rows: int
) -> NarrowRanges | None:
    """Returns the ranges of the feature at `position`, or None if its `bins` already keep all values apart."""
    if not bins.blur or not bins.conditions:
        return None
    steps = math.ceil(_STEPS * len(values) / min_rows)
    cuts = cuts_of(feature, values, tuple(step / steps for step in range(1, steps)))
    count = len(cuts) + 1
    widths = np.unique(np.round(_GROWTH ** np.arange(math.log(count + 1, _GROWTH))).astype(np.int64))
    starts = [np.arange(max(count + 1 - width, 0)) for width in widths]
    return NarrowRanges(
        position,
        np.array([-np.inf, *cuts, np.inf]),
        np.where(np.isnan(values), count, np.searchsorted(cuts, values, side="right")),
        np.concatenate(starts),
        np.concatenate([start + width for start, width in zip(starts, widths, strict=True)]),
    )
