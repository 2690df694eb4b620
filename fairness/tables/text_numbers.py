"""Numbers in text files."""

from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.errors import InputError
from fairness.phrases import quoted
from fairness.tables.failures import refuse_row
from fairness.text_values import MISSING_MARKS, NUMBER_PATTERN

_LATE_FRACTION = "Whole numbers give way to others in column "


def number_from_text(text: Column, name: str) -> Column:
    """A double, or null for a missing mark. Anything else stops the scan, where a cast would give null."""
    return (
        sf.when(text.rlike(rf"^\s*{NUMBER_PATTERN}\s*$"), text.cast("double"))
        .when(is_missing_text(text), None)
        .otherwise(refuse_row(f"Column {quoted(name)} should hold numbers, but has '", sf.substring(text, 1, 60), "'."))
    )


def whole_number_from_text(text: Column, name: str) -> Column:
    """So that SQL sees the postcode 10001, not 10001.0."""
    number = number_from_text(text, name)
    refusal = refuse_row(f"{_LATE_FRACTION}{name}")
    return sf.when((number % 1 != 0) | (sf.abs(number) >= 2.0**53), refusal).otherwise(number.cast("bigint"))


def is_missing_text(text: Column) -> Column:
    return text.isNull() | sf.lower(sf.trim(text)).isin(*MISSING_MARKS)


def column_with_late_fraction(error: InputError) -> str | None:
    """The column that `whole_number_from_text` stopped at, which should be read again as fractions."""
    return str(error).partition(_LATE_FRACTION)[2] or None
