"""Findings on group probabilities: what they leave unknown, and where the estimators differ."""

from collections.abc import Iterator

import numpy as np

from fairness.audits.assess.grouping_settings import ALL_CROSSINGS
from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.parities import BIAS_METRICS
from fairness.audits.assess.probabilities.columns import REMAINDER_AT
from fairness.audits.assess.probabilities.measuring import EstimatedVariable
from fairness.audits.assess.probabilities.scanning import ScannedVariable
from fairness.audits.assess.probabilities.settings import REMAINDER, self_reported_column
from fairness.audits.assess.probabilities.tables import is_outside_range
from fairness.audits.assess.settings import AssessSettings
from fairness.core.checks import Check, check_label
from fairness.core.findings import Finding, Severity

# Under this, nobody is more likely in the group than outside it.
_HIGH_PROBABILITY = 0.5


def estimation_findings(settings: AssessSettings) -> list[Finding]:
    """Returns the findings that say which variables are estimated and how, and which settings do not apply to them."""
    if not settings.group_probabilities:
        return []
    figures = {"variables": list(settings.group_probabilities), "estimator": settings.group_estimator}
    found = [Finding("estimated_both" if settings.group_estimator == "both" else "estimated_by_one", figures)]
    unused = {"control_variable": settings.control_variable, "intersections": ALL_CROSSINGS in settings.intersections}
    if names := [name for name, is_set in unused.items() if is_set]:
        found.append(Finding("not_for_probabilities", {**figures, "settings": names}))
    return found


def probability_findings(variable: ScannedVariable) -> Iterator[Finding]:
    """Yields what the probabilities themselves show, over all values of `by`."""
    survey, name, named = variable.found.survey, variable.columns.variable, variable.columns.levels[:REMAINDER_AT]
    # Beside a single named group, a row of zeros is an ordinary one.
    all_zero = survey.all_zero if len(named) > 1 else 0
    if survey.under_one > all_zero:
        rows = sum(part.rows.sum(axis=0) for part in variable.found.parts.values())
        figures = {"rows": survey.under_one, "share": float(np.asarray(rows)[REMAINDER_AT] / np.sum(rows))}
        yield Finding("remainder", figures, Severity.DATA_WARNING, name)
    if all_zero:
        yield Finding("all_zero", {"rows": all_zero}, Severity.DATA_WARNING, name)
    if survey.incomplete:
        yield Finding("incomplete_probabilities", {"rows": survey.incomplete}, Severity.DATA_WARNING, name)
    highest = dict(zip(named, survey.highest.tolist(), strict=False))
    if never := [level for level in named if highest[level] == 0]:
        yield Finding("never_possible", {"levels": never}, Severity.DATA_WARNING, name)
    if low := [level for level in named if 0 < highest[level] < _HIGH_PROBABILITY]:
        most = max(highest[level] for level in low)
        yield Finding("never_high", {"levels": low, "highest": most}, Severity.DATA_WARNING, name)


def estimator_findings(estimated: EstimatedVariable, planned: list[tuple[Check, str]]) -> Iterator[Finding]:
    """Yields the findings on one value of `by`: groups set aside, impossible estimates, and disputed checks."""
    measured, variable = estimated.measured, estimated.part.variable.columns.variable
    groups = measured.summary.groups
    if uncertain := [group for group in groups if group.too_uncertain and not group.too_small]:
        named = [group.level for group in uncertain if group.level != REMAINDER]
        remedy = Finding("holds_back_a_pass", {"levels": named}) if named else None
        figures = {"levels": [group.level for group in uncertain], "remedy": remedy}
        yield Finding("too_uncertain", figures, Severity.DATA_WARNING, variable)
    outcome, is_compared = outcome_of(measured).metric, np.array([group.compared for group in groups])
    outside = {name: is_outside_range(measured, name) & is_compared for name in measured.estimates}
    if metrics := sorted((name for name in outside if outside[name].any()), key=lambda name: name != outcome):
        at = int(np.argmax(outside[metrics[0]]))
        example = {
            "metric": measured.metrics[metrics[0]].label,
            "level": measured.level(at),
            "value": measured.values[metrics[0]][at],
            "format": number_format_of(measured, metrics[0]),
        }
        yield Finding(
            "outside_range", example, Severity.DATA_WARNING if outcome in metrics else Severity.NOTE, variable
        )
    for check in (check for check, name in planned if name == variable and check.metric in BIAS_METRICS):
        yield from _disputed(estimated, check, variable)


def _disputed(estimated: EstimatedVariable, check: Check, variable: str) -> Iterator[Finding]:
    """Yields a finding if the estimators judge a check differently. It warns of a pass that rests on one of them."""
    gaps = {name: of_all.get((variable, check.metric)) for name, of_all in estimated.gaps_by_estimator.items()}
    judged = {
        name: (check.status(gap.low, gap.high), gap.value) for name, gap in gaps.items() if gap and gap.base is not None
    }
    if len({status for status, _ in judged.values()}) < 2:
        return
    settings = estimated.part.settings
    figures = {
        "check": check_label(check.text),
        "sides": [
            Finding(f"under_estimator_{status}", {"estimator": name, "value": value})
            for name, (status, value) in judged.items()
        ],
        "remedy": None if self_reported_column(settings, variable) else Finding("ask_self_reports"),
    }
    passes = all(judged[name][0] == "pass" for name in estimated.in_use)
    yield Finding(
        "estimators_disagree", figures, Severity.DATA_WARNING if passes else Severity.SIGNIFICANT, variable, (-1,)
    )


def number_format_of(measured: MetricValues, metric: str) -> str:
    """Returns the format in which a sentence gives a rate or a mean."""
    return ".1%" if measured.metrics[metric].number_format.endswith("%") else ".4g"
