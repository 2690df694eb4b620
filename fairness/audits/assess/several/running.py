"""Assesses several models on the same rows, and runs another audit's work on those rows."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from fairness.audits.assess.assessment import with_small_groups_marked
from fairness.audits.assess.measures.group_tables import data_quality
from fairness.audits.assess.measures.misreading import Misreading
from fairness.audits.assess.pipeline import (
    StartSpark,
    Value,
    describe_run,
    start_spark,
)
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.findings import cutoff_findings, of_models, unscored_findings
from fairness.audits.assess.several.joint import JointReader
from fairness.audits.assess.several.one_model import own_result, read_alone
from fairness.audits.assess.several.opening import open_table
from fairness.audits.assess.several.passes import SharedPasses
from fairness.audits.assess.several.placements import Placements
from fairness.audits.assess.several.scanning import ScannedModel, scan_models
from fairness.audits.assess.several.scoring import score_models
from fairness.audits.assess.several.settings import SeveralModelsSettings
from fairness.audits.assess.several.survey import Survey
from fairness.audits.assess.several.tables import cutoffs_table, unscored_table
from fairness.audits.assess.shared.running import Finished
from fairness.audits.assess.shared.variables import Variable
from fairness.audits.assess.summary import Design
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
    describe = partial(describe_run, new_provenance(), time.monotonic(), opened.engine)

    def read_rows(table: Table) -> Finished[Value]:
        with ExitStack() as cleanup:
            joint = score_models(opened, table, given, cleanup)
            scanned, passes, survey = scan_models(opened, joint, equal_rate=settings.equal_rate)
            tables, findings = _tables_and_findings(scanned, passes, survey, settings)
            skipped = _skipped(joint.prepared.table, opened.common)
            scanned = {
                name: replace(one, summary=replace(one.summary, skipped=skipped)) for name, one in scanned.items()
            }
            provenance_of = partial(describe, table, opened.join, scans=joint.prepared.scans + passes.count)
            log_step("Measuring")
            results = {
                name: own_result(
                    name, joint.models[name], model, provenance_of(model.summary), settings, tables["unscored"]
                )
                for name, model in scanned.items()
            }
            rows, on_rows = _compared_rows(scanned, results, passes.table, tables)
            value = work(rows)
        summary = next(iter(scanned.values())).summary
        provenance = provenance_of(summary)
        for each in reversed(rows.models):
            if each.misreading and each.misreading.at_best == "fail":
                provenance["misread"] = f"in model {quoted(each.name)}, {each.misreading.note}"
        tables = {"data_quality": data_quality(with_small_groups_marked(summary, settings.min_group_size)), **tables}
        return Finished(value, provenance, redact(settings.model_dump(mode="json")), findings + on_rows, tables)

    return opened.reader.scan(read_rows, opened.join.locate if opened.join else None)


def _tables_and_findings(
    scanned: Mapping[str, ScannedModel], passes: SharedPasses, survey: Survey, settings: SeveralModelsSettings
) -> tuple[dict[str, pd.DataFrame], list[Finding]]:
    """Returns the tables `unscored` and `cutoffs`, and what they show."""
    champion, tables = next(iter(scanned.values())), {"unscored": unscored_table(scanned, passes, survey)}
    findings = list(unscored_findings(tables["unscored"], champion.summary.crossings))
    if champion.summary.design.classifies:
        tables["cutoffs"] = cutoffs_table(scanned, settings)
        findings += cutoff_findings(tables["cutoffs"], knows_favorable=bool(champion.settings.favorable_side))
    return tables, findings


def _compared_rows(
    scanned: Mapping[str, ScannedModel], results: Mapping[str, Result], table: Table, tables: Mapping[str, pd.DataFrame]
) -> tuple[ComparedRows, list[Finding]]:
    """Returns what the audit's work is given, and the findings on the rows and on how each model was read."""
    cutoffs, lacking = tables.get("cutoffs"), set(tables["unscored"].query("unscored > 0")["model"])
    unmatched = set() if cutoffs is None else set(cutoffs.loc[cutoffs["note"] != "", "model"])
    models, alone, findings = [], [], {}
    for name, model in scanned.items():
        rows, misreading, findings[name] = read_alone(model, table, scores_all=name not in lacking)
        alone.append(rows)
        models.append(
            AssessedModel(
                name=name,
                result=results[name],
                design=rows.design,
                favorable_side=model.settings.favorable_side,
                cutoff=rows.cutoff,
                misreading=misreading,
                placements=Placements.from_summary(model.summary),
                rate_is_matched=name not in unmatched,
            )
        )
    first, reader = alone[0], JointReader.of([each.reader for each in alone])
    counts = (first.rows_read, first.rows_used, first.excluded_share)
    return ComparedRows(table, reader, tuple(models), first.variables, *counts), list(of_models(findings))


def _skipped(table: Table, settings: AssessSettings) -> dict[str, int]:
    """Returns the rows that the reader left out, by reason."""
    return (table.with_frequency(table.field(settings.frequency, "frequency")) if settings.frequency else table).skipped
