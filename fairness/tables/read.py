"""Opens whatever the user gave as a table."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from fairness.errors import InputError
from fairness.phrases import quoted
from fairness.redaction import redact_text
from fairness.tables import location
from fairness.tables.delimited import read_delimited
from fairness.tables.failures import explained
from fairness.tables.session import spark_session
from fairness.tables.table import Table
from fairness.tables.transfer import to_spark


def read_table(
    table: object,
    *,
    file_format: str | None = None,
    options: Mapping[str, str] | None = None,
    is_needed: Callable[[str], bool] = lambda _: True,
) -> Table:
    """`is_needed` picks the columns of a pandas DataFrame that are worth copying to Spark."""
    if isinstance(table, str):
        with explained(redact_text(table), options):
            return _read_named(table, file_format, options or {})
    if isinstance(table, pd.DataFrame):
        return _from_pandas(table, is_needed)
    # Under Spark 3.5, a Spark Connect DataFrame is no subclass of DataFrame.
    if type(table).__name__ == "DataFrame" and type(table).__module__.startswith("pyspark.sql"):
        frame: Any = table
        if frame.isStreaming:
            raise InputError("table is a stream. Assess each batch of it, or the table that it writes.")
        return _typed(frame, {"kind": "dataframe", "name": "Spark DataFrame"})
    if table is None:
        raise InputError("table is required: a file, a folder, a catalog table or a DataFrame.")
    raise InputError(
        f"table is a {type(table).__module__}.{type(table).__name__}, but should be a path, "
        "a catalog name, or a Spark or pandas DataFrame."
    )


def _typed(frame: DataFrame, source: dict[str, Any]) -> Table:
    return Table(frame, frame.columns, source)


def _from_pandas(table: pd.DataFrame, is_needed: Callable[[str], bool]) -> Table:
    if table.empty:
        raise InputError("The table has no rows.")
    names = [str(name) for name in table.columns]
    needed = [position for position, name in enumerate(names) if is_needed(name)] or [0]
    frame = to_spark(spark_session(), table.iloc[:, needed])
    return _typed(frame, {"kind": "dataframe", "name": "pandas DataFrame", "columns": names})


def _read_named(table: str, file_format: str | None, options: Mapping[str, str]) -> Table:
    if file_format is None and location.is_catalog_name(table):
        spark = spark_session(needs_catalog=True)
        if not spark.catalog.tableExists(table):
            raise InputError(f"table {quoted(table)} is neither a file, a folder nor a catalog table.")
        return _typed(spark.read.options(**options).table(table), {"kind": "catalog", "name": table})
    path, local = location.spark_path(table), location.local_path(table)
    file_format = file_format.lower() if file_format else _infer_format(table)
    spark = spark_session()
    source = {"kind": "path", "name": redact_text(str(local or table)), "format": file_format}
    if file_format == "csv":
        return read_delimited(spark, path, options, source)
    strict = {"mode": "FAILFAST"} if file_format == "json" else {}
    frame = spark.read.format(file_format).options(**strict).options(**options).load(path)
    if not frame.columns:
        raise InputError(f"{source['name']} is empty.")
    return _typed(frame, source)


def _infer_format(table: str) -> str:
    local = location.local_path(table)
    if local is None:
        return location.format_of_name(table) or location.format_of_files(table, _list(spark_session(), table))
    return location.local_format(table, local)


def _list(spark: SparkSession, path: str) -> list[str]:
    return spark.read.format("binaryFile").load(path).inputFiles()
