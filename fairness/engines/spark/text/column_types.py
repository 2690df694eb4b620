"""Turns the text columns that hold numbers into number columns on Spark."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import types as st

from fairness.core.logs import log_sql
from fairness.core.provenance import SourceRecord
from fairness.engines.spark.skipped import KIND, UNREADABLE, SkippedRows
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.text_numbers import is_missing_text, is_no_number, number_from_text, whole_number_from_text
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType
from fairness.tables.text.column_types import number_columns, text_origin
from fairness.tables.text.dialect import SAMPLE_ROWS


def with_types(
    text: DataFrame,
    skipped: DataFrame | None,
    names: list[str],
    sample: Sequence[Sequence[str | None]],
    source: SourceRecord,
    request: ReadRequest,
) -> SparkTable:
    """Returns the table in which each text column whose sample holds numbers is a number column.

    `text` has the columns c0, c1, ..., and `sample` the first values of each. `skipped` has the same columns and KIND.
    A later value that does not fit its column's type stops the scan with a RowError.
    """
    samples = {at: sample[at] for at, column in enumerate(text.schema.fields) if column.dataType == st.StringType()}
    copies, values = number_columns(names, samples, request), list(text.columns)
    for position, kind in copies.items():
        convert = whole_number_from_text if kind is ColumnType.INTEGER else number_from_text
        values[position] = convert(values[position], names[position])

    def read_on(position: int) -> list[str]:
        filled = text.select(f"c{position}").where(f"NOT {is_missing_text(f'c{position}')}")
        return [row[0] for row in filled.limit(SAMPLE_ROWS).collect()]

    values += [f"c{position}" for position in copies]
    log_sql("the types of text columns", *values)
    frame = text.selectExpr(*(f"{value} AS v{place}" for place, value in enumerate(values)))
    columns = [*names, *(f"__as_typed_{position}" for position in copies)]
    if skipped is not None:
        numbers = {*copies, *(position for position, name in enumerate(names) if name in request.overrides.with_text)}
        skipped = _leniently_typed(skipped, values, numbers).toDF(*columns, KIND, UNREADABLE)
    return SparkTable(
        frame=frame.toDF(*columns),
        names=names,
        source=source,
        text=text_origin(len(names), copies, samples, read_on),
        skipped_rows=None if skipped is None else SkippedRows(skipped),
    )


def _leniently_typed(skipped: DataFrame, values: list[str], numbers: set[int]) -> DataFrame:
    """Returns the skipped rows with a null wherever reading a number could stop the scan.

    `values` is the SQL for each column, and `numbers` are the positions of the number columns. Two columns follow: the
    row's kind of fault, and the positions at which it has text in place of a number.
    """
    is_text = {position: is_no_number(f"c{position}") for position in sorted(numbers)}
    lenient = (
        f"if({KIND} != 'number' OR {is_text[place]}, NULL, {value})"
        if place in numbers and value != f"c{place}"
        else value
        for place, value in enumerate(values)
    )
    unreadable = ", ".join(["-1", *(f"if({test}, {position}, -1)" for position, test in is_text.items())])
    return skipped.selectExpr(
        *(f"{value} AS v{place}" for place, value in enumerate(lenient)), KIND, f"array({unreadable})"
    )
