"""Reads JSON Lines, and files that each hold one JSON array."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from urllib.parse import unquote

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.core.provenance import SourceRecord
from fairness.core.wording import backticked
from fairness.engines.spark.folders import Folder
from fairness.engines.spark.sql_text import literal
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.text.column_types import with_types
from fairness.engines.spark.text.sources import split_bad_rows
from fairness.tables.request import ReadRequest
from fairness.tables.text import json_layouts
from fairness.tables.text.dialect import SAMPLE_ROWS

# The column in which Spark puts a line that it cannot parse.
_CORRUPT = "__line"
_STRING = literal(r'"(?:[^"\\]++|\\.)*+"')
# The end of one object or array and the start of another, with at most a comma between them.
_ADJACENT = literal(r"[}\]][\s,\ufeff]*+[{\[]")
# Patterns cannot count brackets, so this one spells out an object or array that is nested up to this depth.
_MAX_DEPTH = 20
_VALUE = r"[{\[](?:[^{}\[\]]++|" * _MAX_DEPTH + "(?!)" + r")*+[}\]]" * _MAX_DEPTH
# In JSON without its texts: two values with no comma between them, or a second one after the first has ended.
_JOINED = literal(rf"[}}\]][\s\ufeff]*+[{{\[]|^[^{{\[]*+{_VALUE}[^{{\[]*+[{{\[]")


def read_json(folder: Folder, source: SourceRecord, request: ReadRequest) -> SparkTable:
    """Returns the records of a folder's JSON files. Texts that hold numbers become numbers, as in a CSV file."""
    by_layout = json_layouts.group_json_files(folder.samples(), request.text_options)
    frames = []
    for whole_files, files in by_layout.items():
        picked = [sample.address for sample in files] if len(by_layout) > 1 else None
        # A broken array is one broken record, which must not be counted as a single row.
        mode = "FAILFAST" if whole_files else "PERMISSIVE"
        options = {"multiLine": str(whole_files).lower(), "mode": mode, "columnNameOfCorruptRecord": _CORRUPT}
        frames.append(folder.load("json", options, files=picked))
        # A nested object may well have a key of the same name.
        is_flat = not any(isinstance(field.dataType, st.StructType | st.ArrayType) for field in frames[-1].schema)
        keys = [name for name in frames[-1].columns if is_flat and request.is_named(name)]
        _refuse_what_spark_drops(folder, picked, keys, whole_files=whole_files)
    frame = reduce(_union, frames) if frames else None
    names = [name for name in frame.columns if name != _CORRUPT] if frame else []
    if frame is None or not names:
        raise json_layouts.no_records_error(folder.name, has_broken_lines=frame is not None and bool(frame.columns))
    every_name, names = names, [names[place] for place in request.positions_to_read(names)]
    if len(names) < len(every_name):
        frame = frame.select(*map(backticked, [*names, *{_CORRUPT} & set(frame.columns)]))
    places = {name: f"c{place}" for place, name in enumerate(names)}
    line = _CORRUPT if _CORRUPT in frame.columns else "string(NULL)"
    frame = frame.toDF(*(places.get(name, name) for name in frame.columns))
    # Spark refuses a query that reads only the broken lines, so this reads a column too.
    fault = f"if({line} IS NULL, NULL, array('record', {line}, left(string(c0), 0)))"
    frame, skipped = split_bad_rows(frame.selectExpr(*places.values(), f"{fault} AS fault"), names, request)
    texts = [field.name for field in frame.schema if field.dataType == st.StringType()]
    rows = frame.select(*texts).limit(SAMPLE_ROWS).collect() if texts else []
    sample_values = [[row[column] for row in rows] if column in texts else [] for column in places.values()]
    detected = json_layouts.detected_layouts(by_layout)
    table = with_types(frame, skipped, names, sample_values, source | {"detected": detected}, request)
    return replace(table, source_names=every_name)


def _refuse_what_spark_drops(
    folder: Folder, files: list[str] | None, keys: Sequence[str], *, whole_files: bool
) -> None:
    """Raises if the files hold data that Spark would drop in silence.

    Spark reads only the first of several values in a line or arrays in a file, and one spelling of each of `keys`.
    """
    text = folder.load("text", {"wholetext": str(whole_files)}, st.StructType().add("__text", "string"), files)
    # Without its zero bytes, UTF-16 can be searched too.
    value = "replace(__text, char(0))"
    joined = f"if({value} RLIKE {_ADJACENT}, regexp_replace({value}, {_STRING}, '0') RLIKE {_JOINED}, false)"
    spellings = "|".join(f'(?!{key}")(?i:{key})' for key in map(re.escape, keys)) or "(?!)"
    respelled = literal(rf'"({spellings})"\s*:')
    text = text.selectExpr(
        f"{joined} AS joined", f"regexp_extract({value}, {respelled}, 1) AS key", "_metadata.file_name AS file"
    )
    row = text.where("joined OR key != ''").first()
    if row and row.joined:
        raise json_layouts.joined_values_error(folder.name, unquote(row.file))
    if row:
        raise json_layouts.respelled_key_error(folder.name, unquote(row.file), row.key)


def _union(one: DataFrame, other: DataFrame) -> DataFrame:
    """Returns the rows of both frames. A column that is text in either becomes text, as it would within one file."""
    texts = {name for frame in (one, other) for name, kind in frame.dtypes if kind == "string"}

    def with_texts(frame: DataFrame) -> DataFrame:
        columns = {name: sf.col(backticked(name)) for name in frame.columns}
        return frame.select(*(c.cast("string").alias(name) if name in texts else c for name, c in columns.items()))

    return with_texts(one).unionByName(with_texts(other), allowMissingColumns=True)
