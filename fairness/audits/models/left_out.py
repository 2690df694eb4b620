"""Works out how far a change could move on the rows that the champion scored, but that the comparison left out.

A challenger may fail on just the rows that it would harm. So its decisions there are taken to be the worst possible,
and then the best possible (Manski's bounds).
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from fairness.audits.models.metrics import AUC, RATES, RATIO
from fairness.audits.models.pairing import Pairing
from fairness.core.wording import counted
from fairness.stats.estimate import FloatArray
from fairness.stats.paired_rates import JointCounts, paired_rate

# A mean or a PSI has no worst case. It is trusted while no more than this share of a group is left out.
_MAX_UNBOUNDED_SHARE = 0.01
# The axes of joint counts after the group: both decisions and the outcome.
_CELL_AXES = (1, 2, 3)


def left_out_rows(pairing: Pairing) -> str:
    """Returns a phrase such as "the 12 rows that not every model scored"."""
    return f"the {counted(int(pairing.counts_by_use(None).rows[:, :, 1].sum()), 'row')} that not every model scored"


@np.errstate(divide="ignore", invalid="ignore")
def possible_shifts(pairing: Pairing, row: Mapping[Any, Any]) -> tuple[float, float]:
    """Returns how far down and how far up these rows could move the figure in a row of `differences` or `psi`."""
    variable, metric = pairing.position_of(row["variable"]), row.get("metric", "")
    weights = pairing.counts_by_use(variable).weights
    groups = list(range(len(weights)))
    if variable is not None and row["level"]:
        groups = [pairing.rows.variables[variable].levels.index(row["level"])]
    shares = (weights[:, :, 1].sum(axis=(1, 2)) / weights.sum(axis=_CELL_AXES))[groups]
    if not (shares > 0).any():
        return 0.0, 0.0
    rates = pairing.gaps.get(metric, (metric,))
    if metric == AUC:
        kept, left_out = weights[0, :, :, :2].sum(axis=0)
        # The share of the pairs of an event and a non-event in which one is left out.
        unknown = 1 - np.prod(kept / (kept + left_out))
        least, most = (1 - unknown) * row["change"] + unknown * np.array([-1, 1])
    elif set(rates) <= set(RATES):
        ranges = np.stack([_rate_ranges(pairing, variable, groups, rate) for rate in rates], axis=2)
        if metric in pairing.gaps:
            reference = pairing.reference_of(variable)
            champion, challenger = (_gap_range(low, high, reference, metric) for low, high in ranges)
        else:
            champion, challenger = ranges[:, :, 0, 0]
        least, most = challenger[0] - champion[1], challenger[1] - champion[0]
    else:
        return (-np.inf, np.inf) if (shares > _MAX_UNBOUNDED_SHARE).any() else (0.0, 0.0)
    return float(np.minimum(least - row["change"], 0)), float(np.maximum(most - row["change"], 0))


def _rate_ranges(pairing: Pairing, variable: int | None, groups: list[int], rate: str) -> FloatArray:
    """Returns what a rate could be with these rows: by model, lowest or highest value, and group."""
    common, left_out, found = (
        pairing.counts(variable).take(groups),
        pairing.counts_by_use(variable).weights[groups][:, :, 1],
        [],
    )
    # Every rate is at its extremes where all the rows with the same outcome get the same decision.
    for of_non_events, of_events in product((0, 1), repeat=2):
        weights = common.weights.copy()
        for outcome, decision in enumerate((of_non_events, of_events, of_events)):
            if pairing.champion.design.cutoff_varies:
                # `top_within` chose among the common rows, so the champion's decision is unknown too.
                weights[:, decision, decision, outcome] += left_out[:, :, outcome].sum(axis=1)
            else:
                weights[:, :, decision, outcome] += left_out[:, :, outcome]
        estimate = paired_rate(JointCounts(common.rows, weights, common.squares), pairing.rate_behind(rate))
        found.append([estimate.champion, estimate.challenger])
    return np.stack([np.fmin.reduce(found), np.fmax.reduce(found)], axis=1)


def _gap_range(low: FloatArray, high: FloatArray, reference: int | None, metric: str) -> tuple[float, float]:
    """Returns the least and the greatest gap or ratio of rates that lie between `low` and `high`, by rate and group."""
    positions = np.arange(low.shape[1])
    first, second = np.nonzero(positions[:, None] != positions)
    if reference is not None:
        counts = (first == reference) | ((second == reference) & (metric != RATIO))
        first, second = first[counts], second[counts]
    if metric == RATIO:
        least, most = (
            np.fmin.reduce(each, axis=None, initial=np.nan)
            for each in (low[:, second] / high[:, first], high[:, second] / low[:, first])
        )
        return least, most if reference is not None else min(most, 1)
    least, most = (
        np.fmax.reduce(each, axis=None, initial=0)
        for each in (low[:, first] - high[:, second], high[:, first] - low[:, second])
    )
    return least, most
