"""Picks the gaps in the model's errors that are worth a sentence, and says how sure they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.gaps import defined_estimates, first_highest, largest_difference
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.core.findings import Finding, Severity
from fairness.core.wording import WORSE
from fairness.stats import pairs
from fairness.stats.estimate import MIN_ROWS, IntArray
from fairness.stats.extremes import largest_gap

# The metrics that are searched for gaps, in a classification and in a regression.
_RATES, _AMOUNTS = ("fpr", "tpr", "ppv", "accuracy"), ("mean_error",)
_MAX_GAPS_PER_VARIABLE = 3
# For each favourable side, the rate that shows whether deserving people are treated alike.
_HARM = {"non_event": "fpr", "event": "tpr"}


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


def gap_findings(measured: MetricValues, families: int) -> Iterator[Finding]:
    """Yields the findings on each variable's gaps in errors, and on its small groups.

    The risk of a false alarm is shared among `families`: the variables and values of `by` of the whole assessment.
    """
    classifies = measured.summary.design.classifies
    metrics = [name for name in (_RATES if classifies else _AMOUNTS) if name in measured.values]
    for variable in measured.summary.variables:
        for position, gap in enumerate(_gaps_to_report(measured, variable, metrics, families)):
            severity = Severity.SIGNIFICANT if gap.is_significant else Severity.MEASURED
            rank = (position, -gap.at_least)
            yield replace(_gap_finding(measured, gap), severity=severity, subject=variable, rank=rank)
        sized = ["selection_rate" if classifies else "mean_prediction", *metrics]
        for finding in _small_groups_finding(measured, sized, measured.compared_groups(variable)):
            yield replace(finding, severity=Severity.MEASURED, subject=variable, rank=(_MAX_GAPS_PER_VARIABLE,))


def four_fifths_findings(impact: pd.DataFrame, disparities: pd.DataFrame) -> Iterator[Finding]:
    """Yields, for each variable, the groups of the `impact` table whose ratio is under four fifths.

    The figure `is_news` says that one of them is not already marked as worse off in `disparities`.
    """
    below = impact[impact["below_four_fifths"].fillna(False)].sort_values("impact_ratio", kind="stable")
    worse = disparities[disparities["mark"] == WORSE]
    for variable, rows in below.groupby("variable", sort=False):
        is_news = not set(rows["level"]) <= set(worse["level"][worse["variable"] == variable])
        rank = (0, rows["impact_ratio"].min() - 1)
        yield Finding(
            "four_fifths", {"levels": list(rows["level"]), "is_news": is_news}, Severity.MEASURED, variable, rank
        )


def interval_clause(measured: MetricValues, low: float, high: float, unit: str) -> Finding:
    """Returns the clause that states a confidence interval, with its limits in the format `unit`."""
    figures = {"percent": 100 * measured.settings.confidence, "low": low, "high": high, "unit": unit}
    return Finding("interval" if np.isfinite(high) else "interval_from", figures)


def _gaps_to_report(measured: MetricValues, variable: str, metrics: list[str], families: int) -> list[_Candidate]:
    """Returns up to three of a variable's gaps, the most important first.

    The candidates are the clearest gap in each metric, and that between the two largest groups if it is significant.
    The first is always reported. Another is reported if it is significant, or is in the rate that harms people.
    """
    # The risk is shared among the metrics and one more comparison, that of the two largest groups.
    alpha = (1 - measured.settings.confidence) / (len(metrics) + 1) / families
    candidates = _clearest_gap_in_each_metric(measured, variable, metrics, alpha)
    if not candidates:
        return []
    harm = _harm(measured)
    between_largest = _gap_between_largest_groups(measured, variable, harm or metrics[0], alpha)
    if between_largest and between_largest.is_significant:
        goes_second = candidates[0].is_significant and not harm
        candidates.insert(1 if goes_second else 0, between_largest)
    # The gap between the largest groups may also be the clearest in its metric.
    distinct: dict[tuple[str, int, int], _Candidate] = {}
    for gap in (candidates[0], *(gap for gap in candidates if gap.is_significant or gap.metric == harm)):
        distinct.setdefault((gap.metric, gap.higher, gap.lower), gap)
    ranked = sorted(distinct.values(), key=lambda gap: (not gap.is_significant, gap.metric != harm))
    return ranked[:_MAX_GAPS_PER_VARIABLE]


def _harm(measured: MetricValues) -> str | None:
    """Returns the rate of decisions among the people whose outcome was good, if it is known which that is."""
    return _HARM.get(measured.settings.favorable_side or "") if measured.summary.design.classifies else None


def _clearest_gap_in_each_metric(
    measured: MetricValues, variable: str, metrics: list[str], alpha: float
) -> list[_Candidate]:
    """Returns a gap for each metric that has one, the clearest first."""
    groups, reference = measured.compared_groups(variable), measured.references.get(variable)
    with_a_gap = [name for name in metrics if largest_difference(measured, variable, name, reference).base is not None]
    gaps = [_clearest_gap(measured, metric, groups, alpha, reference) for metric in with_a_gap]
    # Rounded, so that a tie goes to the first metric whatever the order of the rows was.
    return sorted(gaps, key=lambda gap: (-round(gap.at_least, 12), -round(gap.size, 12)))


def _gap_between_largest_groups(measured: MetricValues, variable: str, metric: str, alpha: float) -> _Candidate | None:
    """Returns the two largest groups' gap in a metric, if both have a value.

    The extreme groups are often small, whereas this gap touches most people.
    """
    groups = measured.compared_groups(variable)
    largest = groups[np.argsort(-measured.values["n"][groups], kind="stable")[:2]]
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
        "meaning": Finding(f"meaning_of_{gap.metric}") if gap.metric == _harm(measured) else None,
        "when": None,
    }
    return Finding("gap", figures)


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
    values, number_format = measured.values[metric], ".1%" if measured.summary.design.classifies else ".4g"
    levels = {"first_level": measured.level(first), "second_level": measured.level(second)}
    return Finding("sides", {"first": values[first], "second": values[second], "format": number_format, **levels})
