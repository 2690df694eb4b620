"""Assesses several models on the same rows, and runs another audit's work on those rows."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from fairness.audits.assess.assessment import assessment_of, whole_table_findings, with_small_groups_marked
from fairness.audits.assess.findings.data import data_findings
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.measures.group_tables import data_quality
from fairness.audits.assess.measures.metric_values import measure
from fairness.audits.assess.measures.misreading import Misreading, find_misreading
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.pipeline import (
    AssessmentProvenance,
    Run,
    Scanned,
    StartSpark,
    Value,
    describe_run,
    start_spark,
)
from fairness.audits.assess.run import result_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.findings import cutoff_findings, of_models, unscored_findings
from fairness.audits.assess.several.joint import JointReader
from fairness.audits.assess.several.opening import open_table
from fairness.audits.assess.several.placements import Placements
from fairness.audits.assess.several.scanning import ScannedModel, scan_models
from fairness.audits.assess.several.scoring import ScoredModel, score_models
from fairness.audits.assess.several.settings import SeveralModelsSettings
from fairness.audits.assess.several.tables import cutoffs_table, unscored_table
from fairness.audits.assess.shared.running import AuditRows, Finished, Variable, _audit_rows
from fairness.audits.assess.summary import Design, Summary
from fairness.core.findings import Finding
from fairness.core.logs import log_step
from fairness.core.provenance import new_provenance
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.core.wording import quoted
from fairness.engines.table import Table


@dataclass(frozen=True)
class AssessedModel:
    """One model on the common rows.

    Attributes:
        result: Its ordinary assessment, in which the other models' unscored rows count as without a prediction.
        favorable_side: `event`, `non_event`, or None if that is unknown. It is the same for all the models.
        cutoff: The cutoff in force. It is None for amounts and hard decisions, and where it varies between rows.
        misreading: The signs that its predictions were read the wrong way round.
        placements: What DeLong's variance needs. It is None unless there are events and non-events.
        rate_is_matched: False if `equal_rate` could not bring it close to the champion's rate.
    """

    name: str
    result: Result
    design: Design
    favorable_side: str | None
    cutoff: float | None
    misreading: Misreading | None
    placements: Placements | None
    rate_is_matched: bool


@dataclass(frozen=True)
class ComparedRows:
    """An open table with the predictions of all the models, the champion first. The rest is as in `AuditRows`."""

    table: Table
    reader: JointReader
    models: tuple[AssessedModel, ...]
    variables: tuple[Variable, ...]
    rows_read: int
    rows_used: int
    excluded_share: float


def run_on_models(
    settings: SeveralModelsSettings,
    work: Callable[[ComparedRows], Value],
    frame: object = None,
    start: StartSpark = start_spark,
) -> Finished[Value]:
    """Assesses each model on the rows that all can score, and returns what `work` makes of those rows.

    `work` runs within `TableReader.scan`, so it is repeated if a row contradicts a guessed schema. The tables that
    come with its value are `data_quality`, `unscored`, and for classifiers `cutoffs`.
    """
    given = settings.assessments()
    opened = open_table(settings, given, frame, start)
    started, at_start = time.monotonic(), new_provenance()

    def read_rows(table: Table) -> Finished[Value]:
        with ExitStack() as cleanup:
            joint = score_models(opened, table, given, cleanup)
            scanned, passes, survey = scan_models(opened, joint, equal_rate=settings.equal_rate)
            tables = {"unscored": unscored_table(scanned, passes, survey)}
            champion, unmatched = next(iter(scanned.values())), set()
            findings = list(unscored_findings(tables["unscored"], champion.summary.crossings))
            if champion.summary.design.classifies:
                cutoffs = tables["cutoffs"] = cutoffs_table(scanned, settings)
                findings += cutoff_findings(cutoffs, knows_favorable=bool(champion.settings.favorable_side))
                unmatched = set(cutoffs.loc[cutoffs["note"] != "", "model"])
            skipped, scans = _skipped(joint.prepared.table, champion.settings), joint.prepared.scans + passes.count

            def provenance_of(summary: Summary) -> AssessmentProvenance:
                return describe_run(at_start, started, opened.engine, table, opened.join, summary, scans)

            log_step("Measuring")
            models, rows, on_rows = [], [], {}
            for name, model in scanned.items():
                model = scanned[name] = replace(model, summary=replace(model.summary, skipped=skipped))
                recorded = _as_recorded(given[name], model, settings)
                result = _result(model, joint.models[name], recorded, provenance_of(model.summary))
                own, misreading, on_rows[name] = _read_as_audit(model, passes.table, table)
                rows.append(own)
                side, placements = model.settings.favorable_side, Placements.from_summary(model.summary)
                models.append(
                    AssessedModel(
                        name, result, own.design, side, own.cutoff, misreading, placements, name not in unmatched
                    )
                )
            first, reader = rows[0], JointReader.of([each.reader for each in rows])
            counts = (first.rows_read, first.rows_used, first.excluded_share)
            value = work(ComparedRows(passes.table, reader, tuple(models), first.variables, *counts))
        summary = next(iter(scanned.values())).summary
        provenance = provenance_of(summary)
        for each in reversed(models):
            if each.misreading and each.misreading.at_best == "fail":
                provenance["misread"] = f"in model {quoted(each.name)}, {each.misreading.note}"
        tables = {"data_quality": data_quality(with_small_groups_marked(summary, settings.min_group_size)), **tables}
        return Finished(
            value, provenance, redact(settings.model_dump(mode="json")), [*findings, *of_models(on_rows)], tables
        )

    return opened.reader.scan(read_rows, opened.join.locate if opened.join else None)


def _skipped(table: Table, settings: AssessSettings) -> dict[str, int]:
    """Returns the rows that the reader left out, by reason."""
    return (table.with_frequency(table.field(settings.frequency, "frequency")) if settings.frequency else table).skipped


def _as_recorded(given: AssessSettings, model: ScannedModel, settings: SeveralModelsSettings) -> AssessSettings:
    """Returns the settings with which the model could be assessed alone: with the shared sql, and its moved cutoff."""
    moved = {"cutoff": model.settings.cutoff} if model.is_moved else {}
    return given.model_copy(update={"sql": [*settings.sql, *given.sql], **moved})


def _result(
    model: ScannedModel, scored: ScoredModel, recorded: AssessSettings, provenance: AssessmentProvenance
) -> Result:
    """Returns the model's ordinary assessment."""
    if scored.record:
        provenance["model"] = redact(scored.record)
    return result_of(
        Run(assessment_of(model.summary, model.settings), provenance, scored.columns, model.tables), recorded
    )


def _read_as_audit(
    model: ScannedModel, table: Table, opened: Table
) -> tuple[AuditRows, Misreading | None, list[Finding]]:
    """Returns what an audit of this model alone would be given, and the worded findings on its rows and its set-up."""
    settings = model.settings
    summary = with_small_groups_marked(model.summary, settings.min_group_size)
    references, misreading = reference_levels(model.summary, settings), find_misreading(summary, settings)
    rows = _audit_rows(
        Scanned(table, settings, model.counts, model.summary, opened), summary, references, has_groups=True
    )
    on_data = data_findings(measure(summary, settings, references), misread=misreading is not None)
    findings = [
        replace(each, kind="of_the_rows", figures={"sentence": WORDING.sentence(each).strip()})
        for each in (*whole_table_findings(summary, settings, misreading), *on_data)
    ]
    return rows, misreading, findings
