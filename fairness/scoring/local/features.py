"""Converts a local table's columns to the kinds of values that a model was trained on."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines.local.columns import as_coded, as_doubles
from fairness.engines.local.machine_zone import as_clock_times
from fairness.engines.local.text_numbers import number_from_text
from fairness.engines.local.value_text import as_spark_writes
from fairness.errors import InputError
from fairness.scoring.local.batches import Input
from fairness.scoring.models.conversions import (
    FALSE_TEXTS,
    SHOWN_CHARACTERS,
    TRUE_TEXTS,
    Conversion,
    conversion_of,
    missing_marks,
    refusal_words,
)
from fairness.scoring.models.training import FeatureKind
from fairness.tables.arrow_types import decoded
from fairness.tables.schema import ColumnType, Field

# The start of a time that Spark reads. pandas would also take 20240131 and 2024/01/31.
_YEAR_FIRST = re.compile(r"\d{4}(-|$)")
_UTC = re.compile(r"\s*(UTC|GMT)$")


def feature_input(field: Field, kind: FeatureKind | None, categories: Collection[object] | None) -> Input:
    """Returns the column as values of `kind`, by default its own. A value that cannot be one fails when it is read."""
    return Input(field, partial(_converted, field, conversion_of(field, kind), missing_marks(categories)))


def plain_values(batch: pa.RecordBatch, field: Field) -> pa.Array:
    """Returns the field's values as they were typed, and not dictionary-encoded."""
    return decoded(batch.column(f"c{field.as_typed_position}"))


def as_text(batch: pa.RecordBatch, field: Field) -> pa.Array:
    """Returns the field's values as they were typed, or else as Spark writes them as text."""
    if field.as_typed_type is ColumnType.TEXT:
        return plain_values(batch, field)
    coded = as_coded(batch, field)
    return pa.array(coded.texts, pa.string()).take(coded.codes)


def _converted(field: Field, conversion: Conversion, marks: list[str], batch: pa.RecordBatch) -> pa.Array:
    """Returns the field's values in a batch, converted. `marks` are the texts that stand for a missing value."""
    match conversion:
        case Conversion.NONE:
            values = plain_values(batch, field)
            return as_clock_times(values) if field.type is ColumnType.TIMESTAMP else values
        case Conversion.TO_DOUBLE | Conversion.READ_NUMBER:
            return pa.array(as_doubles(batch, field))
        case Conversion.TO_TEXT:
            return as_text(batch, field)
        case Conversion.TO_BOOLEAN:
            coded = pc.dictionary_encode(plain_values(batch, field).cast(pa.float64(), safe=False))
            return _as_boolean(pa.array(as_spark_writes(coded.dictionary), pa.string()).take(coded.indices), field)
        case Conversion.READ_NUMBER_OR_BOOLEAN:
            text = as_text(batch, field)
            words = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"]))
            numbers = number_from_text(pc.if_else(words.is_null(), text, None), field.name)
            return pc.coalesce(words.cast(pa.float64()), numbers)
        case Conversion.READ_TEXT:
            return _present_text(batch, field, marks)
        case Conversion.READ_BOOLEAN:
            return _as_boolean(_present_text(batch, field, marks), field)
        case Conversion.READ_TIME:
            return _as_times(_present_text(batch, field, marks), field)


def _present_text(batch: pa.RecordBatch, field: Field, marks: list[str]) -> pa.Array:
    """Returns a text file's column as it was typed, with a null for each of the marks."""
    typed = as_text(batch, field)
    return pc.if_else(pc.is_in(typed, pa.array(marks, pa.string())), None, typed)


def _as_boolean(text: pa.Array, field: Field) -> pa.Array:
    """Returns true, false, 1 and 0 as booleans."""
    places = pc.index_in(pc.utf8_lower(pc.utf8_trim(text, " ")), pa.array([*TRUE_TEXTS, *FALSE_TEXTS]))
    if len(unknown := text.filter(places.is_null()).drop_null()):
        raise _refusal(unknown[0].as_py(), field, "boolean")
    return pc.less(places, len(TRUE_TEXTS))


def _as_times(text: pa.Array, field: Field) -> pa.Array:
    """Returns ISO 8601 dates and times as clock times."""
    # Arrow reads the usual forms at once, but none with a zone or a one-digit month.
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.timestamp("us"))
    coded = pc.dictionary_encode(text)
    times = [_clock_time(each, field) for each in coded.dictionary.to_pylist()]
    return pa.array(times, pa.timestamp("us")).take(coded.indices)


def _clock_time(text: str, field: Field) -> datetime:
    """Returns the time that a text names. One with an offset is moved to this machine's zone, as Spark does."""
    if _YEAR_FIRST.match(text.strip()):
        with suppress(ValueError):
            time: datetime = pd.to_datetime(_UTC.sub("Z", text.strip()), format="ISO8601").to_pydatetime(warn=False)
            return time.astimezone().replace(tzinfo=None) if time.tzinfo else time
    raise _refusal(text, field, "time")


def _refusal(text: str, field: Field, kind: FeatureKind) -> InputError:
    """Returns the error for a text that is no value of `kind`."""
    return InputError(text[:SHOWN_CHARACTERS].join(refusal_words(field, kind)))
