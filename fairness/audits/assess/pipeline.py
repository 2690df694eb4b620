"""The steps that an assessment shares with the audits that build on it: read, join, score, count, record, write."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import pandas as pd

from fairness.audits.assess.engines import Engine, load_engine
from fairness.audits.assess.joining import Join, join_request
from fairness.audits.assess.measures.checks import planned_checks
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.predictions import ScoredTable, ScoringPlan, already_scored
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.preparing import leaves_where_to_reader, prepare
from fairness.audits.assess.read_request import read_request
from fairness.audits.assess.scan.counts import Counts
from fairness.audits.assess.scan.refinement import refine
from fairness.audits.assess.scan.roles import PredictionColumns
from fairness.audits.assess.scan.validation import validated_summary
from fairness.audits.assess.scanning import first_scan
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.skipped_rows import skipped_by_value
from fairness.audits.assess.summary import Summary, Term
from fairness.audits.assess.top.selecting import select_top
from fairness.core.logs import log_step
from fairness.core.provenance import InputRecord, Provenance, new_provenance, short_digest
from fairness.core.redaction import redact
from fairness.engines.choice import EngineName, choose_engine, need_of_join_table
from fairness.engines.reader import Opened, TableReader
from fairness.engines.table import Table
from fairness.scoring.source import ScoringSource
from fairness.tables.location import is_catalog_name
from fairness.tables.request import ReadRequest

Value = TypeVar("Value")
StartSpark = Callable[[AssessSettings], None]
# Without a sensitive variable, the scan is given one with this name and a single level.
_EVERYONE, _ALL_ROWS = "(all)", "all rows"


class AssessmentProvenance(Provenance):
    """What an assessment also records. `scans` is how often the table was read, and `cells` the Summary's size.

    `spark_version` is None on the local engine.
    """

    seconds: float
    engine: str
    spark_version: str | None
    task: str
    event: str | None
    scans: int
    cells: int


@dataclass(frozen=True)
class Scanned:
    """A table that has its predictions, and has been counted and found to agree with the settings.

    Attributes:
        settings: The settings that describe `table`. They name only its plain columns, and have the cutoff of `top`.
        counts: The sums of the first scan, with the role of each column and the spellings of each group.
        opened: The table before any column was added. Scoring may drop columns that it has.
    """

    table: Table
    settings: AssessSettings
    counts: Counts
    summary: Summary
    opened: Table


@dataclass(frozen=True)
class Run(Generic[Value]):
    """What an audit's work returned, with the provenance, the predictions' columns, and the tables of other steps."""

    value: Value
    provenance: AssessmentProvenance
    predictions: PredictionColumns
    tables: Mapping[str, pd.DataFrame]


def start_spark(settings: AssessSettings, *, show_logs: bool = False) -> None:
    """Starts Spark unless it is running, with a catalog if the settings read from one or write to one."""
    from fairness.engines.spark.session import spark_session

    def in_catalog(*tables: object) -> bool:
        return any(isinstance(name, str) and is_catalog_name(name) for name in tables)

    reads, writes = in_catalog(settings.table, settings.join_table), in_catalog(settings.scored_table)
    spark_session(needs_catalog=reads, writes_catalog=writes, show_logs=show_logs)


def run_pipeline(
    settings: AssessSettings, work: Callable[[Scanned], Value], frame: object, start: StartSpark, *, refines: bool
) -> Run[Value]:
    """Scans `settings.table`, or the DataFrame `frame` if one is given, and calls `work` while the table is open.

    `work` may read the rows again, and is repeated if that corrects the schema. `refines` allows the further scans
    that make the figures on ranks, such as the AUC, accurate.
    `start` starts Spark. It is called only if that is the engine, and one of the tables is a name or a path.
    """
    given, request = settings.table if frame is None else frame, read_request(settings)
    source = ScoringSource(settings)
    engine = load_engine(engine_name(settings, given, request, source))
    if engine.name == "spark" and (settings.table or settings.scored_table or isinstance(settings.join_table, str)):
        start(settings)
    log_step("Opening the table")
    request = request if leaves_where_to_reader(settings) else replace(request, where=None)
    reader = TableReader(engine.read_table, given, request)
    join = None if settings.join_table is None else Join(engine, settings)
    started, at_start = time.monotonic(), new_provenance()
    target = engine.target(settings.scored_table, settings.replace) if settings.scored_table else None
    if target:
        target.check(reader.table)
    if target and join:
        target.check(join.table)
    with ExitStack() as cleanup:

        def read_rows(table: Opened) -> tuple[ScoredTable[Opened], Prepared[Opened], Summary, Value]:
            scored, last, counts, summary = _summarize(engine, table, settings, join, source, cleanup, refines=refines)
            return scored, last, summary, work(Scanned(last.table, last.settings, counts, summary, table))

        scored, last, summary, value = reader.scan(read_rows, join.locate if join else None)
        # Last, so that bad input leaves no table behind.
        if target and scored.output is not None:
            log_step("Writing the scored table")
            target.write(scored.output)
    provenance = describe_run(at_start, started, engine, reader.table, join, summary, last.scans)
    if scored.model:
        provenance["model"] = redact(scored.model)
    return Run(value, provenance, scored.columns, last.tables)


def describe_run(
    at_start: Provenance,
    started: float,
    engine: Engine[Opened],
    table: Opened,
    join: Join[Opened] | None,
    summary: Summary,
    scans: int,
) -> AssessmentProvenance:
    """Returns the provenance of a run, apart from its model. `started` is a time of `time.monotonic`."""
    provenance: AssessmentProvenance = {
        **at_start,
        "seconds": round(time.monotonic() - started, 2),
        "engine": engine.name,
        "spark_version": engine.spark_version(table),
        "task": summary.design.task,
        "event": summary.design.event,
        "scans": scans,
        "cells": len(summary.cells),
    }
    provenance["input"] = _describe_input(table, summary)
    if join:
        provenance["join"] = join.record(summary)
    return provenance


def engine_name(settings: AssessSettings, given: object, request: ReadRequest, source: ScoringSource) -> EngineName:
    """Returns the engine that can read both tables and do the scoring."""
    need = None if settings.join_table is None else need_of_join_table(settings.join_table, join_request(settings))
    # Only a loaded model shows whether it needs Spark, so it is asked last, and not if Spark is chosen anyway.
    is_spark = choose_engine(settings.engine, given, request, need) == "spark"
    return "spark" if is_spark else choose_engine(settings.engine, given, request, source.spark_need())


def _summarize(
    engine: Engine[Opened],
    table: Opened,
    settings: AssessSettings,
    join: Join[Opened] | None,
    source: ScoringSource,
    cleanup: ExitStack,
    *,
    refines: bool,
) -> tuple[ScoredTable[Opened], Prepared[Opened], Counts, Summary]:
    """Scores the rows and reduces them to a Summary. Also returns what was scanned, with the number of all scans.

    The reader repeats this step if it has to correct the schema. `cleanup` releases what scoring has cached.
    """
    cleanup.close()
    width, prepared = len(table.schema.names), prepare(engine, table, settings, join)
    table, settings = prepared.table, prepared.settings
    if settings.way_of_scoring == "NONE":
        scored = already_scored(table, settings)
    else:
        # Of sql, only the predictions are left to make.
        source = source if settings.has_model else ScoringSource(settings)
        scored = engine.add_predictions(table, ScoringPlan(table.schema, settings, width), source, cleanup)
    if not refines or settings.group_probabilities:
        # Probabilities and another audit's own columns play no part in the scan, but a typo should not cost a pass.
        for setting, name in settings.columns_read:
            scored.table.field(name, setting)
    grouped = _with_groups(engine, scored, settings)
    last = select_top(grouped.table, grouped.settings, scored.columns)
    settings = last.settings
    scanner = first_scan(engine, last.table, settings, replace(scored.columns, selected=last.selected))
    summary = validated_summary(scanner, settings, prepared.members | grouped.members)
    summary = replace(summary, placeholder=next(iter(grouped.members), None))
    # These raise on a misspelled level or variable, which is better found before the table is read again.
    reference_levels(summary, settings)
    planned_checks(summary, settings)
    summary, scans = refine(summary, scanner, settings.n_bins) if refines else (summary, scanner.counts.scans)
    if scored.output is not None and table.schema.is_guessed:
        # The scored table has columns that the summary did not read, and both must hold the same rows.
        engine.read_every_value(scored.output)
    if settings.frequency:
        table = table.with_frequency(table.field(settings.frequency, "frequency"))
    summary = replace(summary, notes=prepared.notes + scored.notes + last.notes + summary.notes, skipped=table.skipped)
    summary = replace(summary, skipped_by=skipped_by_value(table, settings, summary))
    return scored, replace(last, scans=prepared.scans + last.scans + scans), scanner.counts, summary


def _with_groups(engine: Engine[Opened], scored: ScoredTable[Opened], settings: AssessSettings) -> Prepared[Opened]:
    """Returns the table as it is, or if the settings name no sensitive variable, with one that holds all rows."""
    if settings.sensitive_variable:
        return Prepared(scored.table, settings)
    name, predicted = (
        _EVERYONE,
        [scored.table.field(each, settings.prediction_setting) for each in scored.columns.names],
    )
    while scored.table.schema.has(name):
        name += "_"
    table = engine.add_constant(scored.table, name, _ALL_ROWS, predicted[0])
    return Prepared(table, settings.model_copy(update={"sensitive_variable": [name]}), members=frozenset([name]))


def _describe_input(table: Table, summary: Summary) -> InputRecord:
    """Returns the provenance of the table."""
    first_variable = next(iter(summary.variables.values()))
    read = summary.sums[Term.ROWS] + summary.all_left_out
    # Six digits, because the last ones of a sum depend on the order of the rows.
    content = [summary.groups, read.tolist(), [f"{total:.6g}" for total in summary.sums[Term.SCORE].ravel()]]
    return {
        **table.source,
        "schema": dict(zip(table.schema.names, table.schema.type_names, strict=True)),
        "rows_read": int(summary.rows_read[first_variable].sum()) + sum(summary.skipped.values()),
        "rows_used": int(summary.rows_used[first_variable].sum()),
        "digest": short_digest(content),
    }
