"""Opens whatever the user gave as a table: a path, a catalog name, a JDBC URL or a DataFrame."""

from dataclasses import replace
from typing import cast

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.core.provenance import SourceRecord
from fairness.core.redaction import redact_text
from fairness.core.wording import backticked, quoted
from fairness.engines.choice import is_spark_dataframe
from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.folders import Folder, has_delta_log, list_files, open_folder, refuse_files_of_a_table
from fairness.engines.spark.jdbc import read_jdbc
from fairness.engines.spark.json_files import read_json
from fairness.engines.spark.parquet_files import read_parquet
from fairness.engines.spark.session import spark_session
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.text.csv_files import csv_sources
from fairness.engines.spark.text.sources import combine_sources, workbook_source
from fairness.engines.spark.transfer import arrow_to_spark
from fairness.errors import InputError
from fairness.tables import location
from fairness.tables.arrow_types import time_zones
from fairness.tables.in_memory import MemoryTable, open_in_memory
from fairness.tables.request import ReadRequest
from fairness.tables.sas_files import read_sas
from fairness.tables.schema import TextOrigin
from fairness.tables.text.samples import local_files


def read_table(given: object, request: ReadRequest | None = None) -> SparkTable:
    """Returns the table that `given` names or is. Unlike `TableReader`, this never corrects a guessed schema."""
    request = request or ReadRequest()
    if isinstance(given, str):
        with translate_spark_errors(redact_text(given), request.options):
            table = _open_named(given, request)
    else:
        table = _open_dataframe(given, request)
    return table.where(request.where) if request.where else table


def _open_dataframe(given: object, request: ReadRequest) -> SparkTable:
    """Returns a Spark DataFrame or a table in memory as a table, and raises an InputError for anything else."""
    if not is_spark_dataframe(given):
        return _from_memory(open_in_memory(given, request))
    frame = cast("DataFrame", given)
    if frame.isStreaming:
        raise InputError("table is a stream. Assess each batch of it, or the table that it writes.")
    return SparkTable(frame, frame.columns, {"kind": "dataframe", "name": "Spark DataFrame"})


def _from_memory(table: MemoryTable) -> SparkTable:
    """Hands a table in memory to Spark."""
    frame, zones = arrow_to_spark(spark_session(), table.rows), time_zones(table.rows.schema)
    return SparkTable(frame, frame.columns, table.source, table.text, zones, table.source_names)


def _open_named(name: str, request: ReadRequest) -> SparkTable:
    """Opens a JDBC URL, a catalog name, or a file, folder or glob, with the reader for its format."""
    if name.startswith("jdbc:") or (request.format or "").lower() == "jdbc":
        return read_jdbc(name, request.options)
    if request.format is None and location.is_catalog_name(name):
        spark = spark_session(needs_catalog=True)
        if not spark.catalog.tableExists(name):
            raise InputError(f"table {quoted(name)} is neither a file, a folder nor a catalog table.")
        frame = spark.read.options(**request.options).table(name)
        return SparkTable(frame, frame.columns, {"kind": "catalog", "name": name})
    kind = location.named_format(request.format) if request.format else _infer_format(name)
    if request.format:
        refuse_files_of_a_table(name, kind)
    source = location.path_source(name, kind)
    if kind not in ("csv", "json", "excel", "sas"):
        return _open_typed_files(open_folder(name, kind, request.options), source, request)
    if kind == "sas":
        return _from_memory(read_sas(local_files(name), source, request))
    if kind == "excel":
        return combine_sources([workbook_source(path, request) for path in local_files(name)], source, request)
    folder = open_folder(name, kind, request.text_options.for_engine)
    if kind == "json":
        table = read_json(folder, source, request)
    else:
        table = combine_sources(csv_sources(folder, request), source, request)
    return replace(table, text=replace(table.text, partitions=folder.text_partitions))


def _open_typed_files(folder: Folder, source: SourceRecord, request: ReadRequest) -> SparkTable:
    """Opens Parquet or another format that records its types.

    A partition column that is kept as text, such as `rate=0.50`, becomes numbers if SQL compares it with a number.
    """
    kind = source["format"]
    frame, zones = read_parquet(folder, request.is_needed) if kind == "parquet" else (folder.load(kind, {}), {})
    names, copies = frame.columns, dict[int, int]()
    if not names:
        raise InputError(f"{source['name']} is empty.")
    for position, name in enumerate(names):
        if folder.text_partitions.get(name) and request.is_compared_with_number(name):
            text = sf.col(backticked(name))
            copies[position] = len(names) + len(copies)
            frame = frame.withColumn(f"__as_typed_{position}", text).withColumn(name, text.cast("decimal(38, 18)"))
    return SparkTable(frame, names, source, TextOrigin(copies, partitions=folder.text_partitions), zones)


def _infer_format(path: str) -> str:
    """Returns the format that a path's name, its Delta log or its files' names show."""
    local, named = location.local_path(path), location.format_of_name(path)
    if local is None and named in ("excel", "sas"):
        return str(named)
    if local is not None and (local / "_delta_log").is_dir():
        return "delta"
    if local is None and not location.is_glob(path) and has_delta_log(spark_session(), path):
        return "delta"
    if named is None or named in ("parquet", "orc"):
        refuse_files_of_a_table(path, None)
    if local is not None:
        return location.format_of_files(path, map(str, location.data_files(local)))
    return named or location.format_of_files(path, list_files(spark_session(), path))
