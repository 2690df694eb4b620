"""Estimates a table's rows from Spark's plan, without reading any."""

import math
from contextlib import suppress
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from fairness.engines.spark.errors import SPARK_ERRORS
from fairness.engines.spark.session import is_connected
from fairness.engines.spark.table import SparkTable
from fairness.tables.location import local_path

_ROW_BY_ROW = ("Project", "Filter", "SubqueryAlias", "View")
_SOURCES = ("LogicalRelation", "HiveTableRelation", "DataSourceV2Relation", "Range", "LocalRelation")
# Spark reports this size when it does not know the true one.
_UNKNOWN = 2**63 - 1
# A catalog table of unknown size is taken to be large.
_CATALOG_ROWS = 20_000_000
# About what a stored value takes: less in Parquet, and more as text.
_BYTES_PER_VALUE = 4
# One task soon merges the partial sums of this many rows.
_ROWS_PER_REDUCER = 50_000_000


def estimated_rows(table: SparkTable) -> float | None:
    """Returns roughly how many rows the table's source has, if the table is a plain scan of it.

    It is not if the plan joins or sorts before it gives a row, so that its first rows would be costly to fetch, or if
    the plan is hidden, as under Spark Connect.
    """
    if is_connected(table.frame.sparkSession):
        return None
    with suppress(*SPARK_ERRORS):
        plan = table.frame._jdf.queryExecution().analyzed()
        while (node := plan.nodeName()) in _ROW_BY_ROW:
            plan = plan.child()
        if node not in _SOURCES:
            return None
        if (exact := plan.maxRows()).isDefined():
            return float(exact.get())
        if (size := int(str(plan.stats().sizeInBytes()))) < _UNKNOWN:
            return size / (_parquet_bytes_per_row(table) or _BYTES_PER_VALUE * int(plan.output().size()))
        return _CATALOG_ROWS if table.source["kind"] == "catalog" else None
    return None


def reducers(table: SparkTable, rows: float | None) -> int | None:
    """Returns how many tasks should merge a scan's partial sums, whatever the session's shuffle partitions.

    Spark's default of 200 tasks costs more to schedule than a few sums cost to add. None leaves the choice to Spark.
    """
    spark = table.frame.sparkSession
    if is_connected(spark):
        return None
    cores = spark.sparkContext.defaultParallelism
    return cores if rows is None else min(cores, math.ceil((rows + 1) / _ROWS_PER_REDUCER))


def _parquet_bytes_per_row(table: SparkTable) -> float | None:
    """Returns the size of a row in one of the table's files, if that is a Parquet file on this machine."""
    for file in filter(None, map(local_path, map(unquote, table.frame.inputFiles()[:1]))):
        with suppress(pa.ArrowException, OSError, ZeroDivisionError):
            return file.stat().st_size / int(pq.read_metadata(file).num_rows)
    return None
