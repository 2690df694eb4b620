"""Reads cases from a table on either engine: cases that are already scored, or real messages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from fairness.audits.counterfactual.messages import cases_from_messages
from fairness.audits.counterfactual.rows import RowReader
from fairness.audits.counterfactual.scored_cases import read_scored_cases
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import Suite
from fairness.core.findings import Finding, Severity
from fairness.core.provenance import SourceRecord
from fairness.engines.choice import EngineName, choose_engine
from fairness.engines.reader import Opened, TableReader
from fairness.tables.request import ReadRequest
from fairness.tables.schema import Schema


@dataclass(frozen=True)
class TableCases:
    """A table's cases, notes on them, where the table came from, and the engine that read it."""

    cases: pd.DataFrame
    notes: list[Finding]
    source: SourceRecord
    engine: EngineName


def read_cases(table: object, suite: Suite | None, settings: CounterfactualSettings) -> TableCases:
    """Returns a table's messages with the suite's names swapped in, or without a suite, its scored cases."""
    named = ("template", "kind", "group", settings.score) if settings.score else (settings.text, settings.response)

    def make_cases(schema: Schema, reader: RowReader) -> tuple[pd.DataFrame, list[Finding]]:
        if suite is None:
            return read_scored_cases(schema, reader, settings), []
        return cases_from_messages(schema, reader, suite, settings)

    return read_on_either_engine(table, named, make_cases, settings, skipped_rows=Severity.NOTE)


def read_on_either_engine(
    table: object,
    columns: Iterable[str | None],
    make_cases: Callable[[Schema, RowReader], tuple[pd.DataFrame, list[Finding]]],
    settings: CounterfactualSettings,
    *,
    skipped_rows: Severity,
) -> TableCases:
    """Opens the table, and returns the cases and notes that `make_cases` makes of it.

    `columns` are those that the settings name. `skipped_rows` is the severity of a finding on unreadable rows.
    """
    request = ReadRequest(settings.format, settings.read_options, list(filter(None, columns)))
    engine = choose_engine(settings.engine, table, request, None)

    def read(opened: Opened, rows_of: Callable[[Opened], RowReader]) -> TableCases:
        cases, notes = make_cases(opened.schema, rows_of(opened))
        skipped = [
            Finding("skipped_rows", {"rows": rows, "reason": why}, skipped_rows) for why, rows in opened.skipped.items()
        ]
        return TableCases(cases, [*skipped, *notes], opened.source, engine)

    # Only the chosen engine is imported, so that a local run never loads PySpark.
    if engine == "local":
        from fairness.audits.counterfactual.local_rows import LocalRows
        from fairness.engines.local.read import read_table as read_locally

        return TableReader(read_locally, table, request).scan(lambda opened: read(opened, LocalRows))
    from fairness.audits.counterfactual.spark_rows import SparkRows
    from fairness.engines.spark.read import read_table

    return TableReader(read_table, table, request).scan(lambda opened: read(opened, SparkRows))
