"""Findings on the checks that do not pass, each with the groups behind it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.disparities import PairWriter
from fairness.audits.assess.measures.disparities import compared_in_outcome, outcome_of, pair_figures
from fairness.audits.assess.measures.gaps import Gap, Gaps, first_highest
from fairness.audits.assess.parities import DISPARATE_IMPACT
from fairness.audits.assess.settings import CHECKED
from fairness.core.checks import Check, check_label, parse_check
from fairness.core.findings import Finding, Severity

SENTENCES = {
    "check_fails": "The check {check} fails for {subject}{when}: {reason}.",
    "check_inconclusive": "The check {check} is inconclusive for {subject}{when}{strict}: {reason}.",
    "fails_strict_run": ", which fails this strict run",
    "check_value": "the figure is {value:.3g}",
    "check_straddles": "between {compare:short} and {base:short} the figure is {value:.3g}, but allowing for every "
    "group it could be {low:.3g} to {high:.3g}",
    "check_unbounded": "between {compare:short} and {base:short} the figure is {value:.3g}, on too few rows to bound",
    "check_note": "it {verb}{note}",
}


def check_findings(writer: PairWriter, gaps: Gaps, checks: pd.DataFrame, table: pd.DataFrame) -> Iterator[Finding]:
    """Yields a finding for each row of `checks` that does not pass. `table` is `disparities`.

    A failure's figure `affected` is the rows of the group that it names, times that group's gap.
    """
    references = table[table["mark"] == "reference"].set_index("variable")["level"]
    strict = writer.measured.settings.strict
    for row in checks[checks["status"] != "pass"].itertuples():
        check, gap = parse_check(row.check, CHECKED), gaps.get((row.variable, row.metric))
        figures: dict[str, object] = {"check": check_label(row.check), "when": None}
        on_interval, is_fail, affected = check.status(row.ci_low, row.ci_high), row.status == "fail", 0.0
        if np.isnan(row.value) or on_interval != row.status:
            verb = "" if np.isnan(row.value) else "is " if row.note.startswith("met") else "cannot pass, since "
            figures["reason"] = Finding("check_note", {"verb": verb, "note": row.note})
        elif gap is None:
            figures["reason"] = Finding("check_value", {"value": row.value})
        elif is_fail:
            reference = writer.position(row.variable, references[row.variable]) if row.variable in references else None
            figures["reason"], affected = _failing_pair(writer, check, row.variable, gap, reference)
        else:
            between = {"base": row.base, "compare": row.compare, "value": row.value}
            kind = "check_straddles" if np.isfinite(row.ci_high) else "check_unbounded"
            figures["reason"] = Finding(kind, {**between, "low": row.ci_low, "high": row.ci_high})
        figures["strict"] = Finding("fails_strict_run") if strict else None
        severity = Severity.FAILED_CHECK if is_fail or strict else Severity.SIGNIFICANT
        kind = "check_fails" if is_fail else "check_inconclusive"
        yield Finding(kind, {**figures, "affected": affected}, severity, row.variable, (int(not is_fail), -affected))


def _failing_pair(
    writer: PairWriter, check: Check, variable: str, gap: Gap, reference: int | None
) -> tuple[Finding, float]:
    """Returns the clause on the group that clearly breaks the limit and has the most people affected, and their number.

    It is looked for against the reference of the opening's table, and then against the groups at the ends of the gap.
    """
    measured, is_ratio = writer.measured, check.metric == DISPARATE_IMPACT.name
    outcome = outcome_of(measured)
    metric = outcome.metric if gap.metric == "selection_rate" else gap.metric
    members = compared_in_outcome(measured, variable) if is_ratio else measured.compared_groups(variable)
    members = members[~np.isnan(measured.values[metric][members])]
    ends = [at for at in (gap.base, gap.compare) if at is not None]
    if metric == outcome.metric and variable not in measured.references:
        # The better-off end is the yardstick, so that the group named is the one that is worse off.
        ends.sort(key=lambda at: -outcome.direction * measured.values[metric][at])
    group, base = ends[1], ends[0]
    for candidate in (at for at in (reference, ends[0]) if at is not None and at in members):
        others = members[members != candidate]
        pairs = pair_figures(measured, metric, others, np.full(len(others), candidate))
        low, high = (pairs[f"{'ratio' if is_ratio else 'difference'}_{end}"] for end in ("low", "high"))
        if not is_ratio:
            low, high = np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
        breaks = np.array([check.status(*limits) == "fail" for limits in zip(low, high, strict=True)])
        if breaks.any():
            affected = measured.estimates[metric].rows[others] * np.abs(pairs["difference"])
            group, base = int(others[first_highest(affected * breaks)]), candidate
            break
    size = abs(measured.values[metric][group] - measured.values[metric][base])
    return writer.clause(metric, group, base, as_ratio=is_ratio), size * measured.estimates[metric].rows[group]
