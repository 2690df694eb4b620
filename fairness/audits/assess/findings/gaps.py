"""Picks the gaps between groups that are worth a sentence, and says how sure they are."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.gaps import Gap, Gaps, defined_estimates, first_highest, largest_difference
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.naming import better_amount
from fairness.audits.assess.parities import DISPARATE_IMPACT
from fairness.core.findings import Finding, Severity
from fairness.stats import pairs
from fairness.stats.estimate import MIN_ROWS, IntArray
from fairness.stats.extremes import largest_gap

# The metrics that are searched for gaps, in a classification and in a regression.
_RATES = ("selection_rate", "fpr", "tpr", "ppv", "accuracy")
_AMOUNTS = ("mean_prediction", "mean_error")
_MAX_GAPS_PER_VARIABLE = 3


@dataclass(frozen=True)
class _Candidate:
    """A gap of `size` between two groups. `at_least` is its lower limit, allowing for all the gaps searched."""

    metric: str
    higher: int
    lower: int
    size: float
    at_least: float

    @property
    def is_significant(self) -> bool:
        return self.at_least > 0


def gap_findings(measured: MetricValues, gaps: Gaps, failing: Collection[str]) -> Iterator[Finding]:
    """Yields the findings on each variable's gaps. Those of the `failing` variables, which failed a check, lead."""
    metrics = [name for name in (_RATES if measured.summary.design.classifies else _AMOUNTS) if name in measured.values]
    for variable in measured.summary.variables:
        groups, reference = measured.compared_groups(variable), measured.references.get(variable)
        chosen = _gaps_to_report(measured, variable, metrics)
        no_gap = Finding("no_reference" if reference == ABSENT else "no_gap", {"groups": len(groups)})
        findings = [_gap_finding(measured, candidate) for candidate in chosen] or [no_gap]
        at_least = max((candidate.at_least for candidate in chosen), default=0)
        is_significant = at_least > 0
        impact = gaps.get((variable, DISPARATE_IMPACT.name))
        if impact and measured.settings.favorable_side:
            findings += _impact_finding(measured, impact, len(measured.impact_groups(variable)))
            is_significant |= impact.high < 1
        findings += _small_groups_finding(measured, metrics, groups)
        for position, finding in enumerate(findings):
            severity = Severity.SIGNIFICANT if is_significant else Severity.MEASURED
            severity = Severity.FAILED_CHECK if variable in failing and position == 0 else severity
            yield replace(finding, severity=severity, subject=variable, rank=(position, -at_least))


def four_fifths_findings(impact: pd.DataFrame) -> Iterator[Finding]:
    """Yields, for each variable, the groups of the `impact` table whose ratio is under four fifths."""
    below = impact[impact["below_four_fifths"].fillna(False)].sort_values("impact_ratio", kind="stable")
    for variable, rows in below.groupby("variable", sort=False):
        rank = (0, rows["impact_ratio"].min() - 1)
        yield Finding("four_fifths", {"levels": list(rows["level"])}, Severity.MEASURED, variable, rank)


def interval_clause(measured: MetricValues, low: float, high: float, unit: str) -> Finding:
    """Returns the clause that states a confidence interval, with its limits in the format `unit`."""
    figures = {"percent": 100 * measured.settings.confidence, "low": low, "high": high, "unit": unit}
    return Finding("interval" if np.isfinite(high) else "interval_from", figures)


def _gaps_to_report(measured: MetricValues, variable: str, metrics: list[str]) -> list[_Candidate]:
    """Returns up to three of a variable's gaps, the most important first.

    The candidates are the clearest gap in each metric, and that between the two largest groups if it is significant.
    The first is always reported. Another is reported if it is significant, or is in the rate that harms people, or if
    there are only two candidates, as in a regression.
    """
    # The risk is shared among the metrics and one more comparison, that of the two largest groups.
    alpha = (1 - measured.settings.confidence) / (len(metrics) + 1)
    candidates = _clearest_gap_in_each_metric(measured, variable, metrics, alpha)
    if not candidates:
        return []
    # When the event is the bad outcome, false positives are the harm to deserving people.
    harm = "fpr" if measured.summary.design.classifies and measured.settings.favorable_side == "non_event" else None
    between_largest = _gap_between_largest_groups(measured, variable, metrics, alpha)
    if between_largest and between_largest.is_significant:
        goes_second = candidates[0].is_significant and not harm
        candidates.insert(1 if goes_second else 0, between_largest)
    first, *others = candidates
    if len(candidates) > len(_AMOUNTS):
        others = [gap for gap in others if gap.is_significant or gap.metric == harm]
    # The gap between the largest groups may also be the clearest in its metric.
    distinct: dict[tuple[str, int, int], _Candidate] = {}
    for gap in (first, *others):
        distinct.setdefault((gap.metric, gap.higher, gap.lower), gap)
    harm_first = sorted(distinct.values(), key=lambda gap: gap.metric != harm)
    return harm_first[:_MAX_GAPS_PER_VARIABLE]


def _clearest_gap_in_each_metric(
    measured: MetricValues, variable: str, metrics: list[str], alpha: float
) -> list[_Candidate]:
    """Returns a gap for each metric that has one, the clearest first. Amounts are ordered by significance alone."""
    groups, reference = measured.compared_groups(variable), measured.references.get(variable)
    with_a_gap = [name for name in metrics if largest_difference(measured, variable, name, reference).base is not None]
    gaps = [_clearest_gap(measured, metric, groups, alpha, reference) for metric in with_a_gap]
    if not measured.summary.design.classifies:
        return sorted(gaps, key=lambda gap: gap.at_least == 0)
    # Rounded, so that a tie goes to the first metric whatever the order of the rows was.
    return sorted(gaps, key=lambda gap: (-round(gap.at_least, 12), -round(gap.size, 12)))


def _gap_between_largest_groups(
    measured: MetricValues, variable: str, metrics: list[str], alpha: float
) -> _Candidate | None:
    """Returns the two largest groups' gap in false positive rate, or else in the first metric, if both have a value.

    The extreme groups are often small, whereas this gap touches most people.
    """
    groups = measured.compared_groups(variable)
    largest = groups[np.argsort(-measured.values["n"][groups], kind="stable")[:2]]
    metric = "fpr" if "fpr" in metrics else metrics[0]
    if np.isnan(measured.values[metric][largest]).any():
        return None
    return _clearest_gap(measured, metric, largest, alpha, None)


def _clearest_gap(
    measured: MetricValues, metric: str, groups: IntArray, alpha: float, reference: int | None
) -> _Candidate:
    """Returns the gap with the highest lower limit, or the largest gap if none is significant."""
    estimate, position = defined_estimates(measured.estimates[metric], groups, reference)
    groups, values = groups[~np.isnan(measured.values[metric][groups])], estimate.value
    gap = largest_gap(estimate, alpha, position)
    first, second = gap.clearest
    if gap.low == 0:
        first = first_highest(values) if position is None else position
        others = np.delete(np.arange(len(groups)), first)
        second = int(others[first_highest(np.abs(values[others] - values[first]))])
    if values[first] < values[second]:
        first, second = second, first
    return _Candidate(metric, int(groups[first]), int(groups[second]), values[first] - values[second], gap.low)


def _gap_finding(measured: MetricValues, gap: _Candidate) -> Finding:
    """Returns the finding on one gap. The interval that it states is that of the named pair alone."""
    estimate, unit = measured.estimates[gap.metric], "points" if measured.summary.design.classifies else ".4g"
    tail = (1 - measured.settings.confidence) / 2
    interval, _ = pairs.difference(estimate.take([gap.higher]), estimate.take([gap.lower]), tail)
    low, high = float(interval.low[0]), float(interval.high[0])
    verdict = "significant" if gap.is_significant else "chance_among_many" if low > 0 else "chance"
    figures = {
        "metric": measured.metrics[gap.metric].label,
        "sides": _sides(measured, gap.metric, gap.higher, gap.lower),
        "size": gap.size,
        "unit": unit,
        "points": " points" if unit == "points" else "",
        "interval": interval_clause(measured, low, high, unit) if np.isfinite(high) else Finding("no_interval"),
        "verdict": Finding(verdict if gap.size else "equal"),
        "worse_off": None,
    }
    design = measured.summary.design
    if (better := better_amount(design, measured.settings)) and gap.metric == "mean_prediction" and gap.size:
        level = measured.level(gap.higher if better == "lower" else gap.lower)
        words = {"better": better, "level": level, "where": "" if gap.is_significant else " in these rows"}
        figures["worse_off"] = Finding("worse_off", words, subject=design.predicted[0])
    return Finding("gap", figures)


def _impact_finding(measured: MetricValues, gap: Gap, group_count: int) -> Iterator[Finding]:
    """Yields the finding on a disparate impact among `group_count` groups, unless it is undefined."""
    if gap.base is None or gap.compare is None:
        return
    caveat = None if gap.high < 1 or gap.low > 1 or gap.value == 1 else Finding("impact_by_chance")
    # The interval is that of the lowest ratio, and its upper limit may come from another pair than the named one.
    named_pair = measured.estimates[gap.metric].take([gap.base, gap.compare])
    if group_count > 2 and gap.high < 1 and largest_gap(named_pair, 1 - measured.settings.confidence).low == 0:
        caveat = Finding("evidence_elsewhere")
    figures = {"ratio": gap.value, "interval": interval_clause(measured, gap.low, gap.high, ".2f"), "caveat": caveat}
    figures["metric"] = measured.metrics[gap.metric].label
    scope = Finding("over_all_groups") if group_count > 2 else None
    yield Finding("impact", {**figures, "scope": scope, "sides": _sides(measured, gap.metric, gap.compare, gap.base)})


def _small_groups_finding(measured: MetricValues, metrics: list[str], groups: IntArray) -> Iterator[Finding]:
    """Yields one finding on the groups in which a metric rests on fewer than `MIN_ROWS` rows, if there are any."""
    # Precision is left aside: a large group that is seldom selected has few rows in its denominator.
    estimates = [measured.estimates[name] for name in metrics if name != "ppv"]
    is_small = np.any([estimate.too_small & (estimate.rows > 0) for estimate in estimates], axis=0)
    sizes, small_groups = measured.values["n"], groups[is_small[groups]]
    if small := [Finding("sized_group", {"level": measured.level(at), "rows": sizes[at]}) for at in small_groups]:
        yield Finding("small_group" if len(small) == 1 else "small_groups", {"groups": small, "rows": MIN_ROWS})


def _sides(measured: MetricValues, metric: str, first: int, second: int) -> Finding:
    """Returns the clause with two groups' values of a metric."""
    values, number_format = measured.values[metric], measured.metrics[metric].number_format
    levels = {"first_level": measured.level(first), "second_level": measured.level(second)}
    return Finding("sides", {"first": values[first], "second": values[second], "format": number_format, **levels})
