"""Runs a comparison: from the opened results to the Result that holds their changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairness.audits.compare import measures
from fairness.audits.compare.checks import change_measurements, check_table
from fairness.audits.compare.findings import WORDING, change_findings, difference_findings
from fairness.audits.compare.layout import layout
from fairness.audits.compare.settings import CompareSettings
from fairness.audits.declaration import AuditDeclaration
from fairness.audits.registry import DECLARATIONS
from fairness.core.findings import Finding, Severity
from fairness.core.provenance import Provenance, new_provenance
from fairness.core.result import Result
from fairness.core.wording import listed, quoted
from fairness.errors import InputError


@dataclass(frozen=True)
class LabeledRun:
    """A result to compare, with its name in the comparison's tables and where it was found."""

    label: str
    source: str
    result: Result


class ComparisonProvenance(Provenance):
    """`compared` is the name of the runs' audit, and `runs` lists their sources."""

    compared: str
    runs: list[str]


def run_comparison(runs: Sequence[LabeledRun], settings: CompareSettings, notes: Sequence[Finding] = ()) -> Result:
    """Compares two or more runs with distinct labels, the oldest first. `notes` say how the runs were chosen.

    The tables cover every run. The checks and the findings on changes concern the last run and its baseline.
    """
    audit = _shared_declaration(runs)
    aligned = measures.with_common_spellings([measures.compared_figures(run.result, audit) for run in runs])
    figures = {run.label: table for run, table in zip(runs, aligned, strict=True)}
    parts: dict[str, list[pd.DataFrame]] = {}
    for position, run in enumerate(runs[1:]):
        baseline = runs[position if settings.against == "previous" else 0]
        separate = measures.on_separate_data(baseline.result, run.result, audit.sampling, settings.data)
        sides = figures[baseline.label], figures[run.label]
        found = {
            "changes": measures.figure_changes(*sides, separate=separate),
            "groups": measures.group_changes(*sides),
            "settings": measures.setting_changes(baseline.result, run.result, audit),
        }
        for name, table in found.items():
            parts.setdefault(name, []).append(_labeled(table, baseline=baseline.label, run=run.label))
    parts["history"] = [_labeled(table, run=label) for label, table in figures.items()]

    last = parts["changes"][-1]
    pair = baseline.result, run.result
    estimated = measures.estimated_metrics(audit.sampling if separate else None, *pair)
    judged = [each for text in settings.checks for each in change_measurements(text, last, audit, estimated, pair)]
    misread = [f"in {each.label}, {why}" for each in (baseline, run) if (why := each.result.provenance.get("misread"))]
    described = [(each.label, each.source, each.result.provenance["date"], each.result.verdict) for each in runs]
    tables = {
        "gap_changes": last[last["level"] == ""].drop(columns="level").reset_index(drop=True),
        **{name: _stacked(found) for name, found in parts.items()},
        "runs": pd.DataFrame(described, columns=["run", "source", "date", "verdict"]),
    }
    if audit.overall_kind:
        tables["overall_changes"] = measures.overall_changes(*pair, audit)

    basis = "no_sampling" if audit.sampling is None else "separate_data" if separate else "same_data"
    findings = [
        *([Finding("misread", {"reasons": misread}, Severity.MISREAD_PREDICTIONS)] if misread else []),
        *notes,
        *difference_findings(tables["settings"], tables["groups"]),
        *change_findings(tables["gap_changes"]),
        Finding(basis, {"measured_on": audit.measured_on}),
    ]
    unused = [key for key in ("by_value", "variable") if not tables["history"][key].any()]
    tables = {name: table.drop(columns=unused, errors="ignore") for name, table in tables.items()}
    name, sources = run.result.audit, [each.source for each in runs]
    return Result(
        "compare",
        tables | {"checks": check_table(judged, listed(misread))},
        WORDING.sentences(findings),
        settings.model_dump(mode="json"),
        ComparisonProvenance(**new_provenance(), compared=name, runs=sources),
        _layout=layout(name, baseline.label, run.label, set(last["metric"]), audit, unused),
    )


def _shared_declaration(runs: Sequence[LabeledRun]) -> AuditDeclaration:
    """Returns the declaration of the runs' audit, or raises InputError if they cannot be compared."""
    names = list(dict.fromkeys(run.result.audit for run in runs))
    if len(names) > 1:
        raise InputError(f"The runs are of different audits: {listed(names)}.")
    for run in runs:
        if run.result.audit == "compare" or run.result.settings.get("dry_run"):
            raise InputError(f"{run.label} is a comparison or a dry run, and has no figures of its own.")
    if (audit := DECLARATIONS.get(names[0])) is None:
        raise InputError(f"This release does not know the audit {quoted(names[0])}. Upgrade spark-fairness.")
    if len(tasks := {f"a {audit.task(run.result.tables)}" for run in runs}) > 1:
        raise InputError(f"The runs assess {listed(sorted(tasks))}, whose figures are in different units.")
    return audit


def _labeled(table: pd.DataFrame, **labels: str) -> pd.DataFrame:
    """Returns the table with a constant column for each label in front."""
    return table.assign(**labels)[[*labels, *table.columns]]


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Returns the tables' rows as one table. Empty ones are left out, since they would change its column types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
