"""Keeps the names that a failure is about apart from those that erred by chance, or only stood beside them."""

from collections.abc import Sequence

import pandas as pd

from fairness.audits.counterfactual.measures.breaches import Breach
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.audits.counterfactual.measures.rates import DIGITS, weighted_mean
from fairness.audits.counterfactual.measures.tables import pairs


def without_companions(failures: Sequence[Breach], judge: Judge) -> list[Breach]:
    """Returns the failing names, worst first, without those that fail only by sharing messages with a worse name.

    In a real message about several people, a name shares its sentence with others of its origin. It is left out if it
    is within the limit in the sentences that hold none of the names before it.
    """
    kept: list[Breach] = []
    for breach in failures:
        side = judge.sides[breach.kind]
        if kept and "other_names" in side:
            worse = {judge.name_of(each.kind, each.subject) for each in kept}
            own = side[side["person"] == breach.subject]
            apart = own[own["other_names"].map(worse.isdisjoint)]
            owed = weighted_mean(own, "wrong") - weighted_mean(apart, "wrong")
            if round(breach.value - owed, DIGITS) <= judge.settings.max_name_gap:
                continue
        kept.append(breach)
    return kept


def blamed_pairs(judge: Judge, failures: Sequence[Breach]) -> pd.DataFrame:
    """Returns a table like `pairs`, in which every wrongly judged sentence belongs to one of these failures."""
    parts = []
    for kind, side in judge.sides.items():
        is_blamed = pd.Series(False, side.index)
        for breach in (each for each in failures if each.kind == kind):
            is_within = side["template"].isin(breach.templates) if breach.templates else True
            is_blamed |= (side[breach.column] == breach.subject) & is_within
        is_blamed &= side["wrong"]
        parts.append(side[side["template"].isin(side["template"][is_blamed]) & (is_blamed | ~side["wrong"])])
    return pairs(pd.concat(parts))
