"""Findings on the checks that do not pass, each with the groups behind it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.pairs import PairWriter
from fairness.audits.assess.measures.disparities import compared_in_outcome, outcome_of, pair_figures
from fairness.audits.assess.measures.gaps import Gap, Gaps, first_highest
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.parities import DISPARATE_IMPACT, metrics_behind
from fairness.audits.assess.settings import CHECKED
from fairness.core.checks import Check, check_label, parse_check
from fairness.core.findings import Finding, Severity
from fairness.core.wording import with_labels

SENTENCES = {
    "check_fails": "The check {check} fails{for_variable}{when}: {reason}{remark}.",
    "check_inconclusive": "The check {check} is inconclusive{for_variable}{when}{remark}: {reason}.",
    "fails_strict_run": ", which fails this strict run",
    "not_the_reference": "; this check compares with the best-off group, and not with the reference",
    "check_value": "the figure is {value:{format}}",
    "check_straddles": "between {compare:short} and {base:short} the figure is {value:.3g}, and it could be anything "
    "from {low:.3g} to {high:.3g}",
    "check_unbounded": "between {compare:short} and {base:short} the figure is {value:.3g}, on too few rows to bound",
    "check_note": "it {verb}{note}",
}
# These describe the table, and so are the same for every variable.
_OF_ALL_ROWS = ("rows", "excluded_share")


def repeats_a_row_count(checks: pd.DataFrame) -> pd.Series:
    """Marks the rows of `checks` that say of a further variable what an earlier row says of the whole table."""
    return checks["metric"].isin(_OF_ALL_ROWS) & checks.duplicated("check")


def check_findings(writer: PairWriter, gaps: Gaps, checks: pd.DataFrame, table: pd.DataFrame) -> Iterator[Finding]:
    """Yields a finding for each row of `checks` that does not pass. `table` is `disparities`.

    A failure's figure `affected` is the rows of the group that it names, times that group's gap.
    """
    references = table[table["mark"] == "reference"].set_index("variable")["level"]
    strict, labels = (
        writer.measured.settings.strict,
        {name: each.label for name, each in writer.measured.metrics.items()},
    )
    for row in checks[checks["status"] != "pass"].itertuples():
        check, gap = parse_check(row.check, CHECKED), gaps.get((row.variable, row.metric))
        is_fail, affected = row.status == "fail", 0.0
        remark = Finding("fails_strict_run") if strict and not is_fail else None
        if np.isnan(row.value) or check.status(row.ci_low, row.ci_high) != row.status:
            verb = "" if np.isnan(row.value) else "is " if row.note.startswith("met") else "cannot pass, since "
            reason = Finding("check_note", {"verb": verb, "note": with_labels(row.note, labels)})
        elif gap is None:
            reason = Finding("check_value", {"value": row.value, "format": ",.0f" if row.metric == "rows" else ".1%"})
        elif is_fail:
            reference = writer.position(row.variable, references[row.variable]) if row.variable in references else None
            affected, metric, group, base = _failing_pair(writer.measured, check, row.variable, gap, reference)
            reason = writer.clause(metric, group, base, as_ratio=check.metric == DISPARATE_IMPACT.name)
            is_elsewhere = check.metric == DISPARATE_IMPACT.name and base != reference
            remark = Finding("not_the_reference") if is_elsewhere else None
        else:
            ends = {"base": row.base, "compare": row.compare, "low": row.ci_low, "high": row.ci_high}
            kind = "check_straddles" if np.isfinite(row.ci_high) else "check_unbounded"
            reason = Finding(kind, {**ends, "value": row.value})
        figures = {
            "check": check_label(row.check),
            "for_variable": "" if row.metric in _OF_ALL_ROWS else f" for {row.variable}",
            "side": row.side,
            **{"when": None, "reason": reason, "remark": remark, "affected": affected},
        }
        beyond_limit = np.nan_to_num((row.value - check.limit) * (1 if "<" in check.operator else -1))
        severity = Severity.FAILED_CHECK if is_fail or strict else Severity.SIGNIFICANT
        kind = "check_fails" if is_fail else "check_inconclusive"
        yield Finding(kind, figures, severity, row.variable, (int(not is_fail), -affected, -beyond_limit))


def _failing_pair(
    measured: MetricValues, check: Check, variable: str, gap: Gap, reference: int | None
) -> tuple[float, str, int, int]:
    """Returns the people affected, the metric, the group and its base, for the worst pair that clearly breaks a limit.

    It is looked for against the reference of the opening's table, and then against the better-off end of the gap.
    """
    outcome = outcome_of(measured)
    metric, *metrics = (
        outcome.metric if name == "selection_rate" else name for name in (gap.metric, *metrics_behind(check.metric))
    )
    ends = [at for at in (gap.base, gap.compare) if at is not None]
    if metric == outcome.metric and variable not in measured.references:
        ends.sort(key=lambda at: -outcome.direction * measured.values[metric][at])
    for base in (at for at in (reference, ends[0]) if at is not None):
        if found := [each for name in metrics if (each := _worst_breach(measured, check, variable, name, base))]:
            return found[first_highest(np.array([each[0] for each in found]))]
    affected = abs(np.diff(measured.values[metric][ends])[0]) * measured.estimates[metric].rows[ends[1]]
    return affected, metric, ends[1], ends[0]


def _worst_breach(
    measured: MetricValues, check: Check, variable: str, metric: str, base: int
) -> tuple[float, str, int, int] | None:
    """Returns what `_failing_pair` does for one metric and base, or None if no group's interval breaks the limit."""
    is_ratio = check.metric == DISPARATE_IMPACT.name
    members = compared_in_outcome(measured, variable) if is_ratio else measured.compared_groups(variable)
    members = members[~np.isnan(measured.values[metric][members])]
    if base not in members:
        return None
    others = members[members != base]
    pairs = pair_figures(measured, metric, others, np.full(len(others), base))
    low, high = (pairs[f"{'ratio' if is_ratio else 'difference'}_{end}"] for end in ("low", "high"))
    if not is_ratio:
        low, high = np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
    breaks = np.array([check.status(*limits) == "fail" for limits in zip(low, high, strict=True)])
    if not breaks.any():
        return None
    affected = measured.estimates[metric].rows[others] * np.abs(pairs["difference"])
    worst = np.flatnonzero(breaks)[first_highest(affected[breaks])]
    return float(affected[worst]), metric, int(others[worst]), base
