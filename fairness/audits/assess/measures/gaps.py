"""Finds the largest gaps between the groups of each variable: the tables `bias_metrics` and `max_differences`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.parities import DISPARATE_IMPACT, PARITIES, Parity
from fairness.audits.assess.summary import TIE
from fairness.core.wording import listed, quoted
from fairness.stats.estimate import Estimate, FloatArray, IntArray, finite_or_nan
from fairness.stats.extremes import largest_gap, lowest_ratio

NO_REFERENCE = "the reference group is absent here, or under min_group_size"


@dataclass(frozen=True)
class Gap:
    """A difference or ratio in one metric between the groups at the positions `base` and `compare`.

    Those are None, and `value` is NaN, when the gap is undefined. `notes` then say why. `low` and `high` are the
    limits of its confidence interval, or NaN when they are unknown.
    """

    metric: str
    value: float = np.nan
    base: int | None = None
    compare: int | None = None
    notes: tuple[str, ...] = ()
    low: float = np.nan
    high: float = np.nan

    def with_interval(self, low: float, high: float) -> "Gap":
        """Returns the gap with these limits, widened if need be to include its value."""
        gap = replace(self, low=float(min(low, self.value)), high=float(finite_or_nan(max(high, self.value))))
        return gap.with_note("a group has too few distinct values for an upper limit" if np.isnan(gap.high) else "")

    def with_note(self, note: str) -> "Gap":
        """Returns the gap with this note in front of its others. An empty note changes nothing."""
        return replace(self, notes=(note, *self.notes)) if note else self


# Gaps by variable and name.
Gaps = Mapping[tuple[str, str], Gap]


def bias_gaps(measured: MetricValues) -> Gaps:
    """Returns each row of `bias_metrics` that applies, with its interval."""
    gaps = {}
    for variable in measured.summary.variables:
        for parity in PARITIES:
            if why_not := measured.why_no_gap(parity.metrics):
                gaps[variable, parity.name] = Gap(parity.metrics[0], notes=(why_not,))
            elif all(metric in measured.values for metric in parity.metrics):
                gaps[variable, parity.name] = _parity_gap(measured, variable, parity)
        if measured.summary.design.classifies:
            gaps[variable, DISPARATE_IMPACT.name] = _disparate_impact(measured, variable)
    return gaps


def largest_differences(measured: MetricValues) -> Gaps:
    """Returns the highest value minus the lowest, for each variable and compared metric."""
    keys = ((variable, metric) for variable in measured.summary.variables for metric in measured.compared_metrics)
    return {key: largest_difference(measured, *key) for key in keys}


def gap_table(measured: MetricValues, gaps: Gaps) -> pd.DataFrame:
    """Returns a table with a row for each gap, and its two groups by name."""
    rows = [
        (*key, gap.value, gap.low, gap.high, *measured.levels(gap.base, gap.compare), "; ".join(gap.notes))
        for key, gap in gaps.items()
    ]
    return pd.DataFrame(rows, columns=["variable", "metric", "value", "ci_low", "ci_high", "base", "compare", "note"])


def largest_difference(measured: MetricValues, variable: str, metric: str, reference: int | None = None) -> Gap:
    """Returns the highest value minus the lowest or, with a reference, the largest distance from it."""
    groups, gap = _groups_with_a_value(measured, measured.compared_groups(variable), metric, reference)
    if not len(groups):
        return gap
    values = measured.values[metric]
    if reference is None:
        base, compare = groups[first_highest(values[groups])], groups[first_highest(-values[groups])]
    else:
        others = groups[groups != reference]
        base, compare = reference, others[first_highest(np.abs(values[others] - values[reference]))]
    return replace(gap, value=abs(values[base] - values[compare]), base=int(base), compare=int(compare))


def first_highest(values: FloatArray) -> int:
    """Returns the position of the highest value. A tie goes to the first, whatever rounding did to the last digits."""
    return int(np.argmax(values >= values.max() - TIE * np.abs(values).max()))


def defined_estimates(estimate: Estimate, groups: IntArray, reference: int | None) -> tuple[Estimate, int | None]:
    """Returns the estimates of those groups that have a value, and the reference's position among them."""
    groups = groups[~np.isnan(estimate.value[groups])]
    return estimate.take(groups), None if reference is None else int(np.flatnonzero(groups == reference)[0])


def _groups_with_a_value(
    measured: MetricValues, groups: IntArray, metric: str, reference: int | None
) -> tuple[IntArray, Gap]:
    """Returns the groups to compare, or none if no gap is defined, and an undefined Gap with notes on the others."""
    known = ~np.isnan(measured.values[metric][groups])
    lacking = [f"{quoted(measured.level(at))} ({measured.reasons[metric][at]})" for at in groups[~known]]
    gap = Gap(metric).with_note(f"{metric} leaves out {listed(lacking)}" if lacking else "")
    if reference == ABSENT:
        return groups[:0], gap.with_note(NO_REFERENCE)
    if reference is not None and reference not in groups[known]:
        return groups[:0], gap.with_note(f"the reference has no {metric}")
    if known.sum() < 2:
        return groups[:0], gap.with_note(f"fewer than two groups have a {metric}")
    return groups[known], gap


def _parity_gap(measured: MetricValues, variable: str, parity: Parity) -> Gap:
    """Returns the largest gap in any of a parity's metrics, with the largest of their limits. They share the risk."""
    reference, gaps = measured.references.get(variable), []
    for metric in parity.metrics:
        gap = largest_difference(measured, variable, metric, reference)
        # Among equal groups the highest is also the lowest, as in SAS. A parity names a second group instead.
        is_one_group = gap.base is not None and gap.base == gap.compare
        gaps.append(largest_difference(measured, variable, metric, gap.base) if is_one_group else gap)
    notes = tuple(dict.fromkeys(note for gap in gaps for note in gap.notes))
    values = np.array([gap.value for gap in gaps])
    # If one metric has no gap, the others alone would understate the parity's.
    gap = Gap(gaps[0].metric) if np.isnan(values).any() else gaps[first_highest(values)]
    gap = replace(gap, notes=notes).with_note(parity.note if measured.summary.design.classifies else "")
    if gap.base is None:
        return gap
    alpha, groups = (1 - measured.settings.confidence) / len(gaps), measured.compared_groups(variable)
    defined = (defined_estimates(measured.estimates[metric], groups, reference) for metric in parity.metrics)
    limits = [largest_gap(estimate, alpha, position) for estimate, position in defined]
    gap = gap.with_note(f"the {gap.metric} gap is the larger" if len(gaps) > 1 else "")
    return gap.with_interval(max(each.low for each in limits), max(each.high for each in limits))


def _disparate_impact(measured: MetricValues, variable: str) -> Gap:
    """Returns the lowest favourable rate over the highest, or over the reference's."""
    favorable, reference = measured.settings.favorable_side, measured.references.get(variable)
    metric, eligible = "favorable_rate" if favorable else "selection_rate", measured.impact_groups(variable)
    groups, gap = _groups_with_a_value(measured, eligible, metric, reference)
    if set_aside := [quoted(measured.level(at)) for at in np.setdiff1d(measured.compared_groups(variable), eligible)]:
        gap = gap.with_note(f"set aside under min_impact_share: {listed(set_aside)}")
    if not favorable:
        gap = gap.with_note("the ratio of selection rates, since favorable is not set")
    if not len(groups):
        return gap
    values = measured.values[metric]
    base = int(groups[first_highest(values[groups])]) if reference is None else reference
    others = groups[groups != base]
    compare = int(others[first_highest(-values[others])])
    if values[base] == 0:
        return gap.with_note(f"the {metric} of {'every group' if reference is None else 'the reference'} is 0")
    rates, position = defined_estimates(measured.estimates[metric], groups, reference)
    gap = replace(gap, value=values[compare] / values[base], base=base, compare=compare)
    return gap.with_interval(*lowest_ratio(rates, 1 - measured.settings.confidence, position))
