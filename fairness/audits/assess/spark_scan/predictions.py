"""Adds a model's predictions to the table that is assessed, on Spark."""

from collections.abc import Mapping
from contextlib import ExitStack

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan
from fairness.engines.spark.caching import cached_if_allowed
from fairness.engines.spark.table import SparkTable
from fairness.scoring.source import ScoringSource
from fairness.scoring.spark.score import score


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


def _renamed(frame: DataFrame, names: Mapping[str, str]) -> DataFrame:
    """Returns only the columns that are keys of `names`, under their new names."""
    return frame.select(*(sf.col(column).alias(name) for column, name in names.items()))
