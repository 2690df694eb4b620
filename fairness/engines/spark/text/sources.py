"""Combines CSV files or worksheets into one table: columns matched by name, and every row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path

import pandas as pd
from pyspark.sql import DataFrame

from fairness.core.provenance import SourceRecord
from fairness.engines.spark.errors import raise_row_error_sql
from fairness.engines.spark.session import spark_session
from fairness.engines.spark.skipped import KIND
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.text.column_types import with_types
from fairness.engines.spark.text.decoding import Decoding
from fairness.engines.spark.text.totals_survey import TotalsSurvey
from fairness.engines.spark.text_numbers import is_no_number, lenient_number_sql, plain_number_sql
from fairness.engines.spark.transfer import to_spark
from fairness.tables.request import ReadRequest
from fairness.tables.text.columns import PartColumns, match_columns
from fairness.tables.text.number_formats import NumberFormat
from fairness.tables.text.parts import TextPart, locate, read_workbook
from fairness.tables.text.totals_signs import TotalsSearch


@dataclass(frozen=True)
class TextSource:
    """The rows of the CSV files, or of the worksheet, that share a layout. Every value is still text.

    Attributes:
        frame: The columns c0, c1, ...; a folder's partition columns as k0, k1, ...; `file`, `path` and `block`, which
            tell the row's file and where the piece of it that one task reads begins; and `misshapen`, which is the
            whole line if that has the wrong number of fields.
        partitions: The names of the partition columns.
        decoding: How to decode the columns of a CSV file.
    """

    part: TextPart
    frame: DataFrame
    partitions: Sequence[str] = ()
    decoding: Decoding = field(default_factory=Decoding)


def workbook_source(path: Path, request: ReadRequest) -> TextSource:
    """Reads a worksheet on the driver, and returns its rows as text on Spark."""
    part, rows = read_workbook(path, request)
    frame = to_spark(spark_session(), pd.DataFrame(rows, dtype="string").add_prefix("c"))
    return TextSource(
        part, frame.selectExpr("*", "'' AS file", "'' AS path", "0 AS block", "string(NULL) AS misshapen")
    )


def combine_sources(sources: Sequence[TextSource], source: SourceRecord, request: ReadRequest) -> SparkTable:
    """Returns the rows of all `sources` as one table, with the columns of the first and the types of their samples."""
    parts = [each.part for each in sources]
    columns = match_columns(parts, sources[0].partitions, request)
    frames = [_select_columns(each, matched, request) for each, matched in zip(sources, columns.parts, strict=True)]
    frame, skipped = split_bad_rows(reduce(lambda one, other: one.union(other), frames), columns.names, request)
    table = with_types(frame, skipped, columns.names, columns.sample, source | {"detected": columns.detected}, request)
    origin = replace(table.text, money=columns.money)
    return replace(table, text=origin, source_names=columns.source_names, locate=partial(locate, parts))


def _select_columns(source: TextSource, columns: PartColumns, request: ReadRequest) -> DataFrame:
    """Returns the table's columns and the partitions as c0, c1, ..., and then `fault`."""
    partitions = [f"k{place}" for place in range(len(source.partitions))]
    texts = (f"{source.decoding.decoded_sql(f'c{place}')} AS c{place}" for place in columns.order)
    frame = source.frame.selectExpr(*texts, *partitions, f"{_fault_sql(source, columns, request)} AS fault")
    values = [*(_value_sql(source, place, columns.formats[place]) for place in columns.order), *partitions]
    return frame.selectExpr(*(f"{value} AS c{place}" for place, value in enumerate(values)), "fault")


def _value_sql(source: TextSource, place: int, form: NumberFormat | None) -> str:
    """Returns SQL for the column at `place`, with its numbers in plain form and its encoding checked."""
    column, name = f"c{place}", source.part.names[place]
    value = source.decoding.checked_sql(column, name)
    return plain_number_sql(form, column, name, otherwise=value) if form else value


def _fault_sql(source: TextSource, columns: PartColumns, request: ReadRequest) -> str:
    """Returns SQL for null, or else a row's kind of fault, the value that shows it, and its file."""
    cases = [f"WHEN misshapen IS NOT NULL THEN array('fields', {source.decoding.decoded_sql('misshapen')}, file)"]
    search = TotalsSearch.of(source.part, columns.order, request)
    texts = [source.decoding.decoded_sql(f"c{place}") for place in range(len(source.part.names))]
    survey = TotalsSurvey(search, texts)
    if search.needs_survey:
        numbers = {
            place: lenient_number_sql(form, texts[place]) if (form := columns.formats[place]) else f"c{place}"
            for place in search.surveyed
        }
        cases += survey.surveyed_cases(source.frame, numbers)
    else:
        cases += survey.unsurveyed_cases()
    return f"CASE {' '.join(cases)} END"


def split_bad_rows(frame: DataFrame, names: Sequence[str], request: ReadRequest) -> tuple[DataFrame, DataFrame | None]:
    """Returns the sound rows of `frame`, and under `bad_rows=skip` also the others, with their KIND of fault.

    `frame` has a column `fault`. Without `bad_rows=skip`, the first row that has a fault stops the scan.
    """
    if not request.text_options.skips_bad_rows:
        stop = raise_row_error_sql("fault[0]", "''", "fault[1]", "fault[2]")
        return rows_where(frame, f"if(fault IS NULL, true, {stop})").drop("fault"), None
    with_text = [is_no_number(f"c{place}") for place, name in enumerate(names) if name in request.overrides.with_text]
    kind = f"coalesce(fault[0], if({' OR '.join(with_text) or 'false'}, 'number', NULL))"
    frame = frame.selectExpr("*", f"{kind} AS {KIND}").drop("fault")
    return rows_where(frame, f"{KIND} IS NULL").drop(KIND), rows_where(frame, f"{KIND} IS NOT NULL")


def rows_where(frame: DataFrame, condition: str) -> DataFrame:
    """Returns the rows that meet `condition`, through a filter that Spark's optimizer leaves alone.

    Spark takes the filter for random, so it neither moves the user's `where` ahead of it nor infers constraints from
    it. That inference takes twice as long for each column that a condition names, and never ends for a wide file.
    """
    return frame.where(f"if(spark_partition_id() < 0, false, {condition})")
