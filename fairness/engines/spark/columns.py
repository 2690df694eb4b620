"""Spark expressions for a `Field`. They refer to the columns of `SparkTable.by_position`: c0, c1, ..."""

from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.engines.spark.sql_text import literal, local_time_sql
from fairness.engines.spark.text_numbers import number_from_text
from fairness.tables.schema import ColumnType, Field


def value_sql(field: Field) -> str:
    """Returns the name of the column that holds the field's values."""
    return f"c{field.position}"


def as_typed_sql(field: Field) -> str:
    """Returns the name of the column that holds the field's values as a text file spells them, such as `01`."""
    return f"c{field.as_typed_position}"


def as_text(field: Field, setting: str) -> Column:
    """Returns the field's values as they were typed, or raises if their currency signs were dropped."""
    field.require_text_as_typed(setting)
    return sf.col(as_typed_sql(field)).cast("string")


def label_sql(field: Field) -> str:
    """Returns SQL for the value as the label of a group. A null is the empty text."""
    if field.type is ColumnType.TIMESTAMP:
        zone = literal(field.zone) if field.zone else "current_timezone()"
        return f"coalesce({local_time_sql(value_sql(field), zone)}, '')"
    return f"coalesce(string({as_typed_sql(field)}), '')"


def as_doubles(field: Field, setting: str) -> Column:
    """Returns the field's values as doubles. Text that is not a number stops the scan with a `RowError`."""
    field.require_numbers(setting)
    if field.is_read_as_text:
        return sf.expr(number_from_text(as_typed_sql(field), field.name))
    return sf.col(value_sql(field)).cast("double")
