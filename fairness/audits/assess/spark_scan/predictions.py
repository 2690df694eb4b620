"""Adds a model's predictions, and the columns that SQL makes, to the table that is assessed on Spark."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan
from fairness.engines.spark.appending import with_spark_columns
from fairness.engines.spark.caching import cached_if_allowed
from fairness.engines.spark.table import SparkTable
from fairness.scoring.request import Request
from fairness.scoring.source import ScoringSource
from fairness.scoring.spark.score import score
from fairness.scoring.spark.sql import score_sql


def add_predictions(
    table: SparkTable, plan: ScoringPlan, source: ScoringSource, cleanup: ExitStack
) -> ScoredTable[SparkTable]:
    """Returns the table with the source's predictions. What is cached or broadcast is freed when `cleanup` closes."""
    predictions = score(table, source, plan.request)
    cleanup.callback(predictions.release)
    frame = predictions.frame.toDF(*plan.request.keep, *plan.predicted)
    if predictions.costly:
        cleanup.enter_context(cached_if_allowed(frame, blocking=True))
    names = list(plan.assessed.values())
    assessed = SparkTable(
        _renamed(frame, plan.assessed), names, table.source, plan.assessed_text, table.zones, table.source_names
    )
    if not source.settings.scored_table:
        return plan.scored(predictions, assessed, None)
    written = SparkTable(_renamed(frame, plan.written), list(plan.written.values()), table.source)
    return plan.scored(predictions, assessed, written)


def add_sql_columns(table: SparkTable, sql: Sequence[str], outputs: Mapping[str, str]) -> SparkTable:
    """Returns the table with a column for each key of `outputs`, whose value is the name of an expression."""
    own, new = table.by_position.columns, [f"s{place}" for place in range(len(outputs))]
    rows = score_sql(table, sql, Request(tuple(outputs.values()), (), None, tuple(own))).frame.toDF(*own, *new)
    return with_spark_columns(table, list(outputs), list(map(sf.col, new)), rows=rows)


def add_constant(table: SparkTable, name: str, text: str) -> SparkTable:
    """Returns the table with the new column `name`, which is `text` in every row."""
    return with_spark_columns(table, [name], [sf.lit(text)])


def where(table: SparkTable, condition: str) -> SparkTable:
    """Returns the rows that meet a condition. Skipped rows lack any added columns, so any of them might meet it."""
    if table.as_read is None:
        return table.where(condition)
    return replace(replace(table, skipped_rows=None).where(condition), skipped_rows=table.skipped_rows)


def _renamed(frame: DataFrame, names: Mapping[str, str]) -> DataFrame:
    """Returns only the columns that are keys of `names`, under their new names."""
    return frame.select(*(sf.col(column).alias(name) for column, name in names.items()))
