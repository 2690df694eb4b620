"""Has Spark read CSV files, in parallel where their dialect allows it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import types as st

from fairness.engines.spark.errors import row_error_sql
from fairness.engines.spark.folders import Folder
from fairness.engines.spark.session import spark_session
from fairness.engines.spark.sql_text import literal
from fairness.engines.spark.text.decoding import Decoding
from fairness.engines.spark.text.sources import TextSource, rows_where
from fairness.tables.request import ReadOptions, ReadRequest
from fairness.tables.text.dialect import CsvLayout
from fairness.tables.text.layouts import CsvFiles, check_quotes, group_by_layout

# With the columns in use, these tell the rows of a wide file from its titles and from empty rows.
_LEADING_COLUMNS = 10


def csv_sources(folder: Folder, request: ReadRequest) -> list[TextSource]:
    """Returns one source of rows for each layout that the folder's CSV files have."""
    samples = folder.samples()
    groups = group_by_layout(folder.name, samples, request)
    for sample, layout in (file for group in groups for file in group.files):
        if layout.has_line_breaks or sample.is_whole:
            # Spark would let a quote that is never closed swallow the rest of the file.
            check_quotes(sample, layout.dialect)
    # Spark 3.5 counts a row's fields only if it is asked for all of them.
    if "blank_row" in request.overrides.file_traits or spark_session().version.startswith("3."):
        request = replace(request, is_needed=lambda _: True)
    return [_load_files(folder, group, request, takes_all=len(group.files) == len(samples)) for group in groups]


def _load_files(folder: Folder, group: CsvFiles, request: ReadRequest, *, takes_all: bool) -> TextSource:
    """Returns the rows of files that share a layout. `takes_all` says that the folder has no others."""
    layout, options = group.layout, request.text_options
    decoding = Decoding(layout.dialect.encoding, group.encoding_check(request))
    columns = [f"c{place}" for place in range(layout.width)]
    schema = st.StructType([st.StructField(f"__{name}", st.StringType()) for name in (*columns, "line")])
    addresses = None if takes_all else [each.address for each, _ in group.files]
    frame = folder.load("csv", _spark_options(layout, decoding, options), schema, addresses)
    partitions = frame.columns[len(schema) :]
    frame = frame.select("*", "_metadata.file_name", "_metadata.file_path", "_metadata.file_block_start")
    frame = frame.toDF(*columns, "line", *(f"k{place}" for place in range(len(partitions))), "file", "path", "block")
    kept = request.positions_to_read(layout.header.names)
    places = range(layout.width) if len(kept) == len(layout.header.names) else {*range(_LEADING_COLUMNS), *kept}
    frame = _data_rows(frame, sorted(places), group, decoding)
    splits = not layout.has_line_breaks and options.multiline is None and layout.dialect.quote
    frame = frame.selectExpr("*", f"{_misshapen_sql(layout, columns, bool(splits))} AS misshapen")
    return TextSource(group.as_part(), frame, partitions, decoding)


def _spark_options(layout: CsvLayout, decoding: Decoding, options: ReadOptions) -> Mapping[str, str]:
    """Returns the options with which Spark's CSV reader reads a file of this layout."""
    dialect = layout.dialect
    return {
        "sep": dialect.sep.replace("\\", "\\\\"),
        "quote": dialect.quote,
        "escape": dialect.escape,
        "encoding": decoding.spark_charset,
        # This passes over the first row, with any byte-order mark. `_data_rows` removes the rest above the data.
        "header": str(options.header_row != 0),
        "multiLine": str(layout.has_line_breaks),
        "ignoreLeadingWhiteSpace": str(dialect.padded),
        "mode": "PERMISSIVE",
        "columnNameOfCorruptRecord": "__line",
        "enforceSchema": "true",
        # Else Spark would not count the fields of a row of which it reads only some.
        "columnPruning": "false",
    }


def _data_rows(frame: DataFrame, places: Sequence[int], group: CsvFiles, decoding: Decoding) -> DataFrame:
    """Returns `frame` without empty rows, titles and repeated headers, which it tells by their cells at `places`."""

    def bare_sql(text: str) -> str:
        return f"translate({text}, {literal(group.ignored_characters)}, '')"

    firsts, wholes = (map(decoding.as_spark_reads, group.non_data(compared)) for compared in ([0], places))
    # The first cell alone settles nearly every row.
    columns = ", ".join(f"c{place}" for place in places)
    first, whole = bare_sql("coalesce(c0, '')"), bare_sql(f"concat_ws('', {columns})")
    tests = (f"{text} IN ({', '.join(map(literal, known))})" for text, known in ((first, firsts), (whole, wholes)))
    # Only the other columns can tell whether a row that is blank in these is empty, so the scan starts again with all.
    stop_if_blank = f"if({whole} = '', {row_error_sql('blank_row', '', 'line')}, false)"
    dropped = "false" if len(places) == group.layout.width else stop_if_blank
    return rows_where(frame, f"if({' AND '.join(tests)}, {dropped}, true)")


def _misshapen_sql(layout: CsvLayout, columns: list[str], splits_at_lines: bool) -> str:
    """Returns SQL for the whole line of a row with the wrong number of fields, and null for any other row.

    Spark sets the column `line` where it counted another number of fields than `columns` has.
    """
    dialect, named, headed = layout.dialect, len(layout.header.names), len(layout.header.row.cells)
    sep, quote = re.escape(dialect.sep), re.escape(dialect.quote or "\0")
    cases = []
    if splits_at_lines:
        # Half of a row with a quoted line break has an odd number of quotes, or else ends in one.
        odd = f"(length(line) - length(replace(line, {literal(dialect.quote)}))) % 2 = 1"
        closes = f"endswith({columns[named - 1]}, {literal(dialect.quote)})"
        cases.append(f"WHEN {odd} OR {closes} THEN {row_error_sql('line_break', '', 'line')}")
    if max(headed, len(columns)) > named:
        # Spreadsheets write empty columns at the end of some rows only.
        filled_quotes = f"(?<!{quote}){quote}(?:[^{quote}]++|{quote}{quote})++{quote}"
        unquoted = f"regexp_replace(line, {literal(filled_quotes)}, 'x')"
        padding = rf"^(?:[^{sep}]*+{sep}){{{named - 1}}}[^{sep}]*+[{sep}{quote}\s]*+$"
        cases.append(f"WHEN {unquoted} RLIKE {literal(padding)} THEN NULL")
    cases.append("WHEN line IS NOT NULL THEN line")
    if beyond := columns[headed:]:
        whole = f"concat_ws({literal(dialect.sep)}, {', '.join(columns)})"
        cases.append(f"WHEN trim(concat_ws('', {', '.join(beyond)})) != '' THEN {whole}")
    return f"CASE {' '.join(cases)} END"
