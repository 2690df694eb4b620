"""Measures one of several models by itself, as an assessment and as an audit that builds on one would."""

from dataclasses import replace
from typing import cast

import pandas as pd

from fairness.audits.assess.assessment import assessment_of, whole_table_findings, with_small_groups_marked
from fairness.audits.assess.findings.data import data_findings
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.measures.metric_values import measure
from fairness.audits.assess.measures.misreading import Misreading, find_misreading
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.naming import left_out_reasons
from fairness.audits.assess.pipeline import AssessmentProvenance, Run, Scanned
from fairness.audits.assess.run import result_of
from fairness.audits.assess.several.scanning import ScannedModel
from fairness.audits.assess.several.scoring import ScoredModel
from fairness.audits.assess.several.settings import SeveralModelsSettings
from fairness.audits.assess.shared.running import AuditRows, audit_rows
from fairness.core.findings import Finding
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.engines.table import Table


def own_result(
    name: str,
    scored: ScoredModel,
    model: ScannedModel,
    provenance: AssessmentProvenance,
    settings: SeveralModelsSettings,
    unscored: pd.DataFrame,
) -> Result:
    """Returns the model's ordinary assessment. Its settings have the shared `sql`, and any moved cutoff."""
    given, notes = settings.assessment(name), list(model.summary.notes)
    recorded = given.model_copy(update={"sql": [*settings.sql, *given.sql]})
    if unscored.loc[unscored["model"] != name, "unscored"].any():
        notes.append(Finding("rows_of_comparison"))
    if model.is_moved:
        notes.append(Finding("cutoff_of_comparison"))
        recorded = recorded.model_copy(update={"cutoff": model.settings.cutoff})
    if scored.record:
        provenance["model"] = redact(scored.record)
    assessment = assessment_of(replace(model.summary, notes=tuple(notes)), model.settings)
    return result_of(Run(assessment, provenance, scored.columns, model.tables), recorded)


def read_alone(
    model: ScannedModel, table: Table, *, scores_all: bool
) -> tuple[AuditRows, Misreading | None, list[Finding]]:
    """Returns what an audit of this model would be given, and the worded findings on its rows and its set-up."""
    settings = model.settings
    summary = with_small_groups_marked(model.summary, settings.min_group_size)
    references, misreading = reference_levels(model.summary, settings), find_misreading(summary, settings)
    scanned = Scanned(table, settings, model.counts, model.summary, table)
    on_data = [
        _without_blame(each, model, scores_all=scores_all)
        for each in data_findings(measure(summary, settings, references), misread=misreading is not None)
    ]
    findings = [
        replace(each, kind="of_the_rows", figures={"sentence": WORDING.sentence(each).strip()})
        for each in (*whole_table_findings(summary, settings, misreading), *on_data)
    ]
    return audit_rows(scanned, summary, references, has_groups=True), misreading, findings


def _without_blame(finding: Finding, model: ScannedModel, *, scores_all: bool) -> Finding:
    """Returns a finding on the rows left out so that it does not blame a model's column for another model's blanks."""
    if finding.kind == "blank_decisions" and scores_all:
        finding = replace(
            finding, kind="left_out", figures=cast(Finding, finding.figures["finding"]).figures, subject=""
        )
    if finding.kind != "left_out":
        return finding
    own = left_out_reasons(model.summary.design, model.settings)["missing_prediction"]

    def shared(cause: object) -> object:
        if isinstance(cause, Finding):
            return replace(cause, figures={**cause.figures, "reason": shared(cause.figures["reason"])})
        return "a missing prediction" if cause == own else cause

    causes = cast(list[object], finding.figures["causes"])
    return replace(finding, figures={**finding.figures, "causes": list(map(shared, causes))})
