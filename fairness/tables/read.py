"""Opens whatever the user gave as a table."""

from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import types as st

from fairness.errors import InputError
from fairness.phrases import quoted
from fairness.redaction import redact_text
from fairness.tables import location
from fairness.tables.delimited import strict_options, with_types
from fairness.tables.failures import explained
from fairness.tables.folders import folder_layout, has_delta_log, list_files
from fairness.tables.jdbc import is_jdbc, read_jdbc
from fairness.tables.session import spark_session
from fairness.tables.table import Table
from fairness.tables.transfer import to_spark


def read_table(
    table: object,
    *,
    file_format: str | None = None,
    options: Mapping[str, str] | None = None,
    is_needed: Callable[[str], bool] = lambda _: True,
    fractional: Collection[str] = (),
) -> Table:
    """`is_needed` picks the columns of a pandas DataFrame that are worth copying to Spark.

    `fractional` names columns of a text file that hold fractions, though their first rows show none.
    """
    if isinstance(table, str):
        with explained(redact_text(table), options):
            return _read_named(table, file_format, options or {}, fractional)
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


def _read_named(table: str, file_format: str | None, options: Mapping[str, str], fractional: Collection[str]) -> Table:
    if is_jdbc(table, file_format):
        return read_jdbc(table, options)
    if file_format is None and location.is_catalog_name(table):
        spark = spark_session(needs_catalog=True)
        if not spark.catalog.tableExists(table):
            raise InputError(f"table {quoted(table)} is neither a file, a folder nor a catalog table.")
        return _typed(spark.read.options(**options).table(table), {"kind": "catalog", "name": table})
    local = location.local_path(table)
    file_format = file_format.lower() if file_format else _infer_format(table)
    source = {"kind": "path", "name": redact_text(str(local or table)), "format": file_format}
    strict = {"csv": strict_options(table, options), "json": {"mode": "FAILFAST"}}.get(file_format, {})
    frame = _load(table, file_format, {**strict, **options})
    if file_format == "csv" and any(name == f"_c{position}" for position, name in enumerate(frame.columns)):
        # pandas and R leave the index's name blank, which fails Spark's comparison of the files' headers.
        if len(frame.inputFiles()) > 1:
            raise InputError(f"{source['name']} has a column without a name, so its files cannot be matched. Name it.")
        frame = _load(table, file_format, {**strict, "enforceSchema": "true", **options})
    if not frame.columns:
        raise InputError(f"{source['name']} is empty.")
    return with_types(frame, source, fractional) if file_format == "csv" else _typed(frame, source)


def _load(table: str, file_format: str, options: Mapping[str, str]) -> DataFrame:
    chosen_by_user = any(name.lower() in ("recursivefilelookup", "pathglobfilter", "basepath") for name in options)
    plain_files = file_format in ("parquet", "orc", "csv", "json") and not chosen_by_user
    layout = folder_layout(redact_text(table), _files_within(table) if plain_files else [])
    nested = {"recursiveFileLookup": "true"} if layout.nested else {}
    reader = spark_session().read.format(file_format).options(**{**nested, **options})
    frame = reader.load(location.spark_path(table))
    if not layout.coded:
        return frame
    fields = [st.StructField(old.name, st.StringType()) if old.name in layout.coded else old for old in frame.schema]
    return reader.schema(st.StructType(fields)).load(location.spark_path(table))


def _infer_format(table: str) -> str:
    local = location.local_path(table)
    if local is None:
        if not location.is_glob(table) and has_delta_log(spark_session(), table):
            return "delta"
        return location.format_of_name(table) or location.format_of_files(table, list_files(spark_session(), table))
    return location.local_format(table, local)


def _files_within(table: str) -> list[str]:
    """Nothing for a glob, whose files the user has picked."""
    if local := location.local_path(table):
        return [file.relative_to(local).as_posix() for file in location.data_files(local)]
    if location.is_glob(table):
        return []
    folder = urlsplit(table).path.rstrip("/") + "/"
    return [unquote(urlsplit(file).path).partition(folder)[2] for file in list_files(spark_session(), table)]
