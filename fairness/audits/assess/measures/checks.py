"""Finds the figure that each check of an assessment is judged on."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairness.audits.assess.measures.applicable import OUTCOMES_PENDING, awaits_outcomes
from fairness.audits.assess.measures.decisions import sole_decision
from fairness.audits.assess.measures.gaps import Gap, Gaps
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.measures.metrics import needs_response
from fairness.audits.assess.measures.misreading import Misreading
from fairness.audits.assess.parities import BIAS_METRICS, DISPARATE_IMPACT, metrics_behind
from fairness.audits.assess.probabilities.settings import REMAINDER
from fairness.audits.assess.settings import CHECKED, AssessSettings
from fairness.audits.assess.summary import Summary, divide
from fairness.core.checks import Check, Measurement, parse_check
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_FIGURE_COLUMNS = ("metric", "value", "ci_low", "ci_high", "limit", "side")
CHECK_COLUMNS = ("check", "variable", "status", *_FIGURE_COLUMNS, "base", "compare", "note")


def planned_checks(summary: Summary, settings: AssessSettings) -> list[tuple[Check, str]]:
    """Returns each check with each variable that it applies to. Raises InputError if it names an unknown variable."""
    planned = []
    assessed = [name for name in (*summary.variables, *settings.group_probabilities) if name != summary.placeholder]
    for check in (parse_check(text, CHECKED) for text in dict.fromkeys(settings.checks)):
        variables = [name for name in assessed if level_key(name) == level_key(check.variable or name)]
        if not variables:
            raise InputError(
                f"The check {quoted(check.text)} names a variable that is not assessed. "
                f"Those are {listed(map(quoted, assessed))}."
            )
        planned += [(check, variable) for variable in variables]
    return planned


def measurements(
    planned: Sequence[tuple[Check, str]], measured: MetricValues, gaps: Gaps, misreading: Misreading | None
) -> Iterator[Measurement]:
    """Yields what to judge for the measured variables. Misread predictions keep a check on a gap from passing."""
    summary = measured.summary
    for check, variable in (each for each in planned if each[1] in summary.variables):
        if check.metric in BIAS_METRICS:
            why_not = "it needs a response" if summary.design.classifies else "a regression has no decisions"
            gap = gaps.get((variable, check.metric), Gap(check.metric, notes=(why_not,)))
        else:
            gap = row_count(summary, variable, check.metric)
        pending = check.metric in BIAS_METRICS and _is_pending(measured, variable, check.metric, gap)
        if pending and OUTCOMES_PENDING not in gap.notes:
            gap = gap.with_note(OUTCOMES_PENDING)
        misread = misreading if (variable, check.metric) in gaps else None
        left_out = _groups_left_out(measured, variable, check.metric) if gap.base is not None else []
        lacks = f"{listed(left_out)} could not be compared" if left_out else ""
        base, compare = measured.levels(gap.base, gap.compare)
        yield Measurement(
            check,
            gap.value,
            note="; ".join(gap.with_note(misread.note if misread else "").notes),
            interval=(gap.low, gap.high),
            labels={"by_value": summary.groups[0].by_value, "variable": variable, "base": base, "compare": compare},
            family=variable,
            incomplete=lacks or _why_no_proof(measured, variable, check.metric),
            at_best=misread.at_best if misread else "pass",
            pending=pending,
        )


def _why_no_proof(measured: MetricValues, variable: str, name: str) -> str:
    """Returns why a small gap proves nothing if the rows behind it all have the same decision. Else no text."""
    if name not in BIAS_METRICS or metrics_behind(name) == ("mean_prediction",):
        return ""
    compared = measured.compared_groups(variable)
    if sole_decision(measured.stats, compared):
        return "every row that is compared gets the same decision"
    if any(map(needs_response, metrics_behind(name))) and sole_decision(measured.stats, compared, labeled_only=True):
        return "every row with an outcome gets the same decision"
    return ""


def _is_pending(measured: MetricValues, variable: str, name: str, gap: Gap) -> bool:
    """Returns whether a gap is undefined for want of outcomes that `labels_pending` says will come."""
    has_groups = len(measured.compared_groups(variable)) > 1 and measured.references.get(variable) != ABSENT
    needs_outcomes = measured.summary.design.classifies and any(map(needs_response, metrics_behind(name)))
    return gap.base is None and has_groups and needs_outcomes and awaits_outcomes(measured.summary, measured.settings)


def _groups_left_out(measured: MetricValues, variable: str, name: str) -> list[str]:
    """Returns the levels that a gap leaves out although the table has enough rows of them. They could widen it."""
    stats, summary, settings = measured.stats, measured.summary, measured.settings
    left_out = np.isnan(np.sum([measured.values[metric] for metric in metrics_behind(name)], axis=0))
    left_out |= [group.too_small or group.too_uncertain for group in summary.groups]
    # The remainder of the probabilities is no group that the user asked about.
    left_out &= [not (group.too_uncertain and group.level == REMAINDER) for group in summary.groups]
    large_enough = summary.rows_read >= settings.min_group_size
    if name == DISPARATE_IMPACT.name:
        left_out |= stats.under_min_impact_share
        large_enough &= stats.share_of_known(summary.rows_read) >= settings.min_impact_share
    groups = (at for at in summary.variables[variable] if not summary.groups[at].missing)
    return [quoted(measured.level(at)) for at in groups if large_enough[at] and left_out[at]]


def row_count(summary: Summary, variable: str, name: str) -> Gap:
    """Returns `rows`, `excluded_share` or `unknown_share`. They describe the table, so they have no sampling error."""
    groups = summary.variables[variable]
    used = summary.as_counts(summary.rows_used[groups].sum())
    # Skipped rows whose value of `by` cannot be read could all belong to this one.
    skipped = sum(summary.skipped.values()) + sum(summary.skipped_by.get(None, {}).values())
    read, unknown = summary.as_counts(summary.rows_read[groups].sum()) + skipped, summary.rows_unknown[groups].sum()
    counts = {"rows": used, "excluded_share": divide(read - used, read), "unknown_share": divide(unknown, used)}
    value = float(counts[name])
    return Gap(name, value, low=value, high=value).with_note("no rows could be used" if np.isnan(value) else "")
