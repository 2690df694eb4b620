"""Appends computed columns to a table that is open on Spark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.engines.spark.table import SparkTable
from fairness.tables.appending import appended_order, appended_schema
from fairness.tables.schema import Schema, TextOrigin


def with_spark_columns(
    table: SparkTable,
    names: Sequence[str],
    values: Sequence[Column],
    *,
    rows: DataFrame | None = None,
    text: TextOrigin | None = None,
    zones: Mapping[str, str] | None = None,
) -> SparkTable:
    """Returns the table with the columns `names` after its own. It keeps its source and its skipped rows.

    The copies as typed move, so a `Field` of `table` does not serve for the result.

    Args:
        table: The table to add to.
        names: The names of the new columns, which must be new.
        values: An expression over `rows` for each name, followed by the copies as typed that `text` describes.
        rows: `table.by_position`, which is the default, or that frame with more columns, as after a join.
        text: What is known of new columns that come from a text file. Its positions count from the first of `names`.
        zones: The time zones of new columns.
    """
    added = Schema(names, (), (), text or TextOrigin(), zones or {})
    schema, order = appended_schema(table.schema, added), appended_order(table.schema, added)
    columns = [values[at] if is_added else sf.col(f"c{at}") for is_added, at in order]
    copies = [f"__as_typed_{position}" for position in range(len(schema.names), len(order))]
    return replace(
        table,
        frame=(table.by_position if rows is None else rows).select(*columns).toDF(*schema.names, *copies),
        names=list(schema.names),
        text=schema.text,
        zones=schema.zones,
        source_names=schema.source_names,
        as_read=table.as_read or table.schema,
    )
