"""Recognises decisions that make a gap look better than it is: the same for all, or different for unknown groups."""

import numpy as np

from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metrics import LABELED, NOT_SELECTED, SELECTED
from fairness.audits.assess.summary import Term
from fairness.stats.estimate import FloatArray, IntArray, wilson

# Two rates differ clearly if they are this far apart, and their 99% intervals do not overlap.
_CLEAR_GAP, _TAIL = 0.05, 0.005


def sole_decision(stats: GroupStatistics, groups: IntArray, *, labeled_only: bool = False) -> str | None:
    """Returns `event` or `non_event` if every row of these groups is predicted as that, and otherwise None.

    With `labeled_only`, only the rows that have a response count.
    """
    if not stats.summary.design.classifies:
        return None
    made = [
        side
        for side, boxes in (("event", SELECTED), ("non_event", NOT_SELECTED))
        if stats.count(tuple(box for box in boxes if box in LABELED or not labeled_only), Term.ROWS)[groups].any()
    ]
    return made[0] if len(made) == 1 else None


def rates_if_unknown_differ(stats: GroupStatistics, groups: IntArray) -> FloatArray | None:
    """Returns the selection rate of a variable's unknown rows and that of its known ones, if they differ clearly."""
    is_unknown = stats.summary.rows_unknown[groups] > 0

    def on_both_sides(values: FloatArray) -> FloatArray:
        return np.array([values[groups][is_unknown].sum(), values[groups][~is_unknown].sum()])

    if not stats.summary.design.classifies or not (weight := on_both_sides(stats.total(Term.WEIGHT))).all():
        return None
    rates = np.clip(on_both_sides(stats.count(SELECTED)) / weight, 0, 1)
    low, high = wilson(rates, weight**2 / on_both_sides(stats.total(Term.WEIGHT_SQUARED)), _TAIL)
    return rates if np.ptp(rates) >= _CLEAR_GAP and low.max() > high.min() else None
