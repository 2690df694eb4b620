"""Runs a comparison: from the opened results to the Result that holds their changes."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fairness.audits.compare import measures
from fairness.audits.compare.checks import check_table
from fairness.audits.compare.findings import WORDING, difference_findings, warning
from fairness.audits.compare.layout import layout_of, summary_places
from fairness.audits.compare.movements import judged
from fairness.audits.compare.opening import Judged, opening, told
from fairness.audits.compare.settings import CompareSettings
from fairness.audits.compare.step import LabeledRun, Step
from fairness.audits.declaration import AuditDeclaration
from fairness.audits.registry import DECLARATIONS
from fairness.core.findings import MAX_LEADING_WARNINGS, Finding
from fairness.core.provenance import Provenance, new_provenance
from fairness.core.result import Result
from fairness.core.wording import listed, quoted
from fairness.errors import InputError


class ComparisonProvenance(Provenance):
    """`compared` is the name of the runs' audit, and `runs` lists their sources."""

    compared: str
    runs: list[str]


def run_comparison(runs: Sequence[LabeledRun], settings: CompareSettings, notes: Sequence[Finding] = ()) -> Result:
    """Compares two or more runs with distinct labels, the oldest first. `notes` say how the runs were chosen.

    The tables cover every run. The checks and the findings on changes concern the last run and its baseline, and those
    on drift the last run and the first.
    """
    audit = _shared_declaration(runs)
    figures = measures.with_common_spellings([measures.compared_figures(run.result, audit) for run in runs])

    def step(start: int, end: int) -> Step:
        return Step(audit, runs[start], runs[end], (figures[start], figures[end]), settings.data)

    steps = [step(end - 1 if settings.against == "previous" else 0, end) for end in range(1, len(runs))]
    last = steps[-1]
    tables = _tables(runs, figures, steps)
    recent, *since_first = _judge([last, *([step(0, -1)] if last.baseline is not runs[0] else [])], settings.checks)
    drift = next(iter(since_first), None)
    names = ("movements", "psi"), ("drift", "drift_psi")
    for each, spoken_of, (moved, psi) in zip((recent, *since_first), told(recent, drift), names, strict=False):
        rows = each.movements.assign(opening=summary_places(each.step, spoken_of))
        tables[moved] = _labeled(rows.drop(columns=["strength", "direction", "lost"]), each.step)
        if audit.histograms:
            tables[psi] = _labeled(each.step.score_shifts, each.step)

    warnings, further = _warnings(last, notes, tables)
    blocks = opening(warnings, recent, drift)
    basis = "no_sampling" if audit.sampling is None else "separate_data" if last.separate else "same_data"
    basis = "redrawn" if audit.sampling and audit.sampling.is_redrawn else basis
    further.append(Finding(basis, {"measured_on": audit.measured_on}))
    unused = [key for key in ("by_value", "variable") if not tables["history"][key].any()]
    tables = {name: table.drop(columns=unused, errors="ignore") for name, table in tables.items()}
    laid_out = layout_of(last, drift.step if drift else None, recent.checks, unused)
    return Result(
        "compare",
        tables | {"checks": recent.checks.drop(columns="group")},
        [*(sentence for block in blocks for sentence in block.sentences), *map(WORDING.sentence, further)],
        settings.model_dump(mode="json"),
        ComparisonProvenance(**new_provenance(), compared=last.run.result.audit, runs=[run.source for run in runs]),
        _layout=settings.titled(replace(laid_out, opening=[*blocks, *laid_out.opening])),
    )


def _tables(runs: Sequence[LabeledRun], figures: list[pd.DataFrame], steps: list[Step]) -> dict[str, pd.DataFrame]:
    """Returns the tables of the runs' figures and of what changed in each step."""
    last = steps[-1]
    changes = _labeled(last.changes, last)
    history = _stacked([table.assign(run=run.label)[["run", *table]] for run, table in zip(runs, figures, strict=True)])
    described = [(run.label, run.source, run.result.provenance["date"], run.result.verdict) for run in runs]
    tables = {
        "gap_changes": changes[changes["level"] == ""].drop(columns="level").reset_index(drop=True),
        "changes": _stacked([_labeled(each.changes, each) for each in steps]),
        "groups": _stacked([_labeled(measures.group_changes(*each.figures), each) for each in steps]),
        "settings": _stacked([_labeled(measures.setting_changes(*each.results, each.audit), each) for each in steps]),
        "history": history.assign(has_trend=history.groupby(measures.KEYS)["value"].transform("count") > 1),
        "runs": pd.DataFrame(described, columns=["run", "source", "date", "verdict"]),
    }
    if last.audit.overall_kind:
        tables["overall_changes"] = measures.overall_changes(*last.results, last.audit)
    return tables


def _judge(steps: list[Step], checks: Sequence[str]) -> list[Judged]:
    """Judges the last step and, if one is given, that from the first run. They share the risk of a false alarm."""
    found = [(each.movements, each.separate) for each in steps]
    moved = judged(found, steps[0].confidence, degenerate=bool(steps[0].reading.degenerate))
    tables = [check_table(checks, steps[0])]
    for since_first in steps[1:]:
        tables.append(check_table([text for text in checks if _can_judge(text, since_first)], since_first))
    return [Judged(*each) for each in zip(steps, moved, tables, strict=True)]


def _can_judge(check: str, step: Step) -> bool:
    """Returns whether either run of the step has the metric and the variable that a check names."""
    try:
        check_table([check], step)
    except InputError:
        return False
    return True


def _warnings(
    last: Step, notes: Sequence[Finding], tables: dict[str, pd.DataFrame]
) -> tuple[list[Finding], list[Finding]]:
    """Returns the warnings that open the comparison, the latest run's first, and the others."""
    found = [warning("misread", reasons=last.misread)] if last.misread else []
    if last.reading.degenerate:
        found.append(warning("degenerate", run=last.run.label, reason=last.reading.degenerate))
    elif reason := last.baseline_reading.degenerate:
        found.append(warning("degenerate_baseline", run=last.baseline.label, reason=reason))
    found += [*notes, *([warning("caveat", sentence=last.reading.caveat)] if last.reading.caveat else [])]
    further: list[Finding] = []
    for finding in sorted(
        difference_findings(tables["settings"], tables["groups"], last.reading),
        key=lambda each: each.figures["run"] != last.run.label,
    ):
        # A group that came or went in an earlier run does not bear on the last change.
        is_past = finding.kind in ("groups_differ", "found_differ") and finding.figures["run"] != last.run.label
        (further if is_past else found).append(finding)
    return found[:MAX_LEADING_WARNINGS], [*found[MAX_LEADING_WARNINGS:], *further]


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
    if not audit.compared_kinds:
        raise InputError(f"A run of {names[0]} {audit.why_not_compared}")
    if len(tasks := {f"a {audit.task(run.result.tables)}" for run in runs}) > 1:
        raise InputError(f"The runs assess {listed(sorted(tasks))}, whose figures are in different units.")
    return audit


def _labeled(table: pd.DataFrame, step: Step) -> pd.DataFrame:
    """Returns the table with the names of the step's two runs in front."""
    return table.assign(baseline=step.baseline.label, run=step.run.label)[["baseline", "run", *table]]


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Returns the tables' rows as one table. Empty ones are left out, since they would change its column types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
