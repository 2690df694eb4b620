"""An assessment from end to end: settings, table, Summary, Result."""

import hashlib
import os
import platform
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np

from fairness.assess.measure.outcome import outcome_of
from fairness.assess.measure.references import find_references
from fairness.assess.scan.summarize import summarize
from fairness.assess.settings import AssessSettings
from fairness.assess.summary import Summary
from fairness.redaction import redact
from fairness.result import Result
from fairness.tables.failures import explained
from fairness.tables.read import read_table
from fairness.tables.table import Table
from fairness.version import VERSION


def assess_bias(table: Any = None, **settings: Any) -> Result:
    """Measures how a model's predictions differ between the groups of sensitive variables.

    Args:
        table: A file, a folder, a catalog table, or a Spark or pandas DataFrame.
        **settings: `sensitive_variable` and `predicted_variables`, usually `response` and `event`,
            and any other setting that `fairness assess --help` lists.

    Returns:
        The tables, findings and provenance. Nothing is printed, saved or logged.

    Raises:
        InputError: The settings or the data are wrong.

    Example:
        >>> result = assess_bias(loans, sensitive_variable="race", response="default", event=1,
        ...                      predicted_variables="p_default")  # doctest: +SKIP
        >>> result.tables["bias_metrics"]  # doctest: +SKIP
    """
    named = isinstance(table, str | os.PathLike)
    parsed = AssessSettings.parse({"table": table if named else None, **settings})
    return run_assessment(parsed, None if named else table)


def run_assessment(
    settings: AssessSettings, frame: object = None, progress: Callable[[str], None] = lambda _: None
) -> Result:
    """`frame` stands in for `settings.table`. `progress` is told of each step as it starts."""
    started = datetime.now(UTC)
    progress("Opening the table")
    table = read_table(
        settings.table if frame is None else frame,
        file_format=settings.format,
        options=settings.read_options,
        is_needed=settings.may_use_column,
    )
    if settings.where:
        table = table.where(settings.where)
    with explained(table.source["name"], settings.read_options):
        summary, scans = summarize(
            table, settings, lambda early: find_references(early, settings.reference_level), progress
        )
    progress("Measuring")
    outcome = outcome_of(summary, settings)
    provenance = {
        "date": started.isoformat(timespec="seconds"),
        "seconds": round((datetime.now(UTC) - started).total_seconds(), 2),
        "fairness_version": VERSION,
        "spark_version": table.frame.sparkSession.version,
        "python_version": platform.python_version(),
        "task": summary.design.task,
        "event": summary.design.event,
        "scans": scans,
        "cells": len(summary.cells),
        "input": _describe_input(table, summary),
    }
    recorded = redact(settings.model_dump(mode="json"))
    return Result("assess", outcome.tables, outcome.findings, recorded, provenance, _layout=outcome.layout)


def _describe_input(table: Table, summary: Summary) -> dict[str, Any]:
    once = next(iter(summary.variables.values()))
    used = summary.sums["rows"]
    read = used + np.sum(list(summary.left_out.values()), axis=0)
    # Six digits, because the last ones of a sum depend on the order of the rows.
    content = [summary.groups, read.tolist(), [f"{total:.6g}" for total in summary.sums["score"].ravel()]]
    columns = table.frame.schema.fields[: len(table.names)]
    return {
        **{key: value for key, value in table.source.items() if key != "columns"},
        "schema": {column.name: column.dataType.simpleString() for column in columns},
        "rows_read": int(read[once].sum()),
        "rows_used": int(used[once].sum()),
        "digest": hashlib.sha256(repr(content).encode()).hexdigest()[:16],
    }
