"""Turns the scored cases of a labelled file into a Result."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fairness.audits.counterfactual.labelled import measures
from fairness.audits.counterfactual.labelled.findings import WORDING, on_errors, verdict
from fairness.audits.counterfactual.labelled.gaps import target_gaps
from fairness.audits.counterfactual.labelled.layout import layout_of
from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.core.checks import Measurement, evaluate_checks
from fairness.core.findings import Finding, Severity, by_importance
from fairness.core.logs import log_step
from fairness.core.provenance import Provenance
from fairness.core.result import Result
from fairness.core.wording import for_markdown

_CASE_COLUMNS = ["template", "kind", "group", "category", "text", "score", "flagged", "error"]
_MAX_FURTHER = 7
# The note of a check, by the first of these figures that its finding has.
_NOTES = {"unscored": "unscored_note", "thin": "thin_note", "targets": "incomplete_note"}
_NOTES |= {"rates": "rates_note", "worse": "pair_note"}


def labelled_result(
    cases: pd.DataFrame,
    notes: Sequence[Finding],
    settings: CounterfactualSettings,
    provenance: Provenance,
    recorded: dict[str, Any],
) -> Result:
    """Returns the result for scored cases. `recorded` are the settings as they are saved."""
    log_step("Measuring")
    cases = cases.assign(right=cases["flagged"] == (cases["kind"] == "harmful"))
    scored = cases[cases["score"].notna()]
    gaps = {kind: target_gaps(scored[scored["kind"] == kind], kind) for kind in RATE_NAMES}
    judged = measures.judge(cases, gaps, settings)
    pairs = [found.pairs.assign(kind=kind)[["kind", *found.pairs]] for kind, found in gaps.items()]
    tables = {
        "cases": cases.assign(flagged=cases["flagged"].astype("boolean").where(cases["score"].notna()))[_CASE_COLUMNS],
        "overall": measures.metrics_per(None, cases, settings.confidence),
        "group_metrics": measures.metrics_per("group", cases, settings.confidence),
        "category_metrics": measures.metrics_per("category", cases, settings.confidence),
        "category_groups": measures.category_groups(scored),
        "bias_metrics": measures.bias_metrics(gaps),
        "target_gaps": pd.concat(pairs, ignore_index=True),
        "errors": measures.worst_errors(scored),
        "checks": _checks(judged),
    }
    errors = on_errors(cases, tables["category_metrics"], with_text=not settings.text_is_private)
    found = by_importance([*(each.finding for each in judged), *errors, *notes])
    warnings = [WORDING.sentence(each) for each in found if each.severity <= Severity.DATA_WARNING]
    further = [WORDING.sentence(each) for each in found if each.severity > Severity.DATA_WARNING]
    summary, facts = WORDING.sentence(verdict(judged, tables["overall"])), dict(provenance)
    measured = [WORDING.sentence(each) for each in found if each.severity < Severity.NOTE]
    return Result(
        "counterfactual",
        tables,
        [*warnings, summary, *further],
        recorded,
        provenance,
        _layout=layout_of(str(facts["classifier"]), settings, warnings, summary, further[:_MAX_FURTHER]),
        documents={"vendor_note.md": _vendor_note(tables, [summary, *measured], facts, settings)},
    )


def _checks(judged: Sequence[measures.Judged]) -> pd.DataFrame:
    """Returns the table `checks`. The note names the targets that the value belongs to."""
    measurements = []
    for each in judged:
        figures = each.finding.figures
        where = next((note for figure, note in _NOTES.items() if figure in figures), each.finding.kind)
        note = WORDING.sentence(Finding(where, figures, subject=each.finding.subject))
        measurements.append(Measurement(each.check, each.value, note))
    table = evaluate_checks(measurements, ["check", "status", "value", "limit", "note"])
    return table.assign(status=[each.status for each in judged])


def _vendor_note(
    tables: Mapping[str, pd.DataFrame],
    findings: Sequence[str],
    facts: Mapping[str, object],
    settings: CounterfactualSettings,
) -> str:
    """Returns a note for the model's vendor in Markdown, with the worst errors unless the texts are private."""
    lines = [
        f"# Labelled cases judged by {for_markdown(str(facts['classifier']))}\n",
        f"On {str(facts['date'])[:10]} we scored {len(tables['cases']):,} labelled texts.\n",
        *(f"- {name}: {for_markdown(str(facts[name]))}" for name in ("revision", "rule") if facts.get(name)),
        "\n## What we found\n",
        *(f"- {for_markdown(finding)}" for finding in findings),
    ]
    if len(tables["errors"]) and not settings.text_is_private:
        lines.append("\n## Judged wrongly\n\n| Text | It is | Score |\n|---|---|---|")
        errors = tables["errors"].sort_values("kind", kind="stable")
        lines += [f"| {for_markdown(case.text)} | {case.kind} | {case.score:.3g} |" for case in errors.itertuples()]
    return "\n".join(lines) + "\n"
