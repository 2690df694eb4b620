"""Finds the cutoff at which a challenger predicts the event for the same weighted share of the rows as the champion."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.cell_numbers import Cutoffs
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.several.passes import AddUp
from fairness.audits.assess.several.survey import copies_of
from fairness.audits.assess.shared.reading import RowReader
from fairness.audits.assess.summary import EVENT, Summary, Term
from fairness.audits.assess.top.cells import ScoreCounts, boundaries
from fairness.audits.assess.top.selecting import as_written
from fairness.stats.estimate import BoolArray, FloatArray

# The scores that each model counts one by one. With more, it takes another pass to find the cutoff.
_MAX_CELLS = 150_000
# Sums of weights differ by this share at most with the order of the rows.
_ROUNDING = 1e-9


def event_rate(summary: Summary, cutoff: float) -> float:
    """Returns the weighted share of the assessed rows that are predicted as the event."""
    decided = summary.decided(cutoff, Term.WEIGHT)[next(iter(summary.variables.values()))].sum(axis=(0, 2))
    return float(decided[EVENT] / decided.sum())


def equal_cutoff(add_up: AddUp, roles: Roles, summary: Summary, rate: float) -> float:
    """Returns the score which, as a cutoff, comes closest to predicting the event for the share `rate` of the rows.

    Tied rows are all on one side of it. It parts the rows unless all are tied, since one decision for everyone is no
    model to compare.
    """
    reader = RowReader.of(replace(roles, response=None), np.nan, ())
    total = float(summary.sums[Term.WEIGHT][next(iter(summary.variables.values()))].sum())
    wanted = total * (rate if roles.design.sign > 0 else 1 - rate)

    def count_between(low: FloatArray, high: FloatArray) -> ScoreCounts:
        return add_up(reader.columns, partial(_count, reader.roles, float(low[0]), float(high[0])))

    counts = count_between(np.array([-np.inf]), np.array([np.inf]))
    (cutoff,), (taken,) = boundaries(counts, {"": 0}, [wanted * (1 - _ROUNDING)], count_between)
    if taken - wanted > _ROUNDING * wanted:
        above = add_up(reader.columns, partial(_above, reader.roles, float(cutoff)))
        is_closer = wanted - above.weight < taken - wanted - _ROUNDING * total
        if above.weight and (is_closer or taken >= total * (1 - _ROUNDING)):
            cutoff = above.lowest
    return as_written(float(cutoff)) if roles.design.single_precision else float(cutoff)


def _scores(roles: Roles, batch: pa.RecordBatch, unscored: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Returns the score of each assessed row in the user's units, and what the row counts for."""
    rows = Rows(batch, roles, Cutoffs([], [], after_half=False), unscored)
    kept = slice(None) if rows.status is None else rows.status == 0
    weights = copies_of(rows) * (1 if rows.weight is None else rows.weight)
    return roles.design.sign * rows.score[kept] + 0.0, weights[kept]


def _count(roles: Roles, low: float, high: float, batch: pa.RecordBatch, unscored: BoolArray) -> ScoreCounts:
    """Returns the weight of each score from `low` to `high`."""
    scores, weights = _scores(roles, batch, unscored)
    inside = (scores >= low) & (scores <= high)
    empty = ScoreCounts({"": (len(batch), len(scores))}, _MAX_CELLS, math.inf)
    return empty.with_rows(np.zeros(inside.sum(), np.int64), scores[inside], weights[inside]).merged()


@dataclass(frozen=True)
class _Above:
    """The weight of the scores above a cutoff, and the lowest of them."""

    weight: float
    lowest: float

    def __add__(self, other: "_Above") -> "_Above":
        return _Above(self.weight + other.weight, min(self.lowest, other.lowest))


def _above(roles: Roles, cutoff: float, batch: pa.RecordBatch, unscored: BoolArray) -> _Above:
    scores, weights = _scores(roles, batch, unscored)
    return _Above(float(weights[scores > cutoff].sum()), float(scores[scores > cutoff].min(initial=np.inf)))
