"""Decides the types in which both engines read the columns of a Parquet file."""

import pyarrow as pa
import pyarrow.parquet as pq

from fairness.core.wording import quoted
from fairness.tables.arrow_types import MAX_DIGITS, mapped_type, nearest_type

# Spark reads an unsigned number only into the next wider type. A column of nulls is stored as 32-bit numbers.
_READ_AS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint64(): pa.decimal128(20),
    pa.null(): pa.int32(),
}


def stored_schema(file: pq.ParquetFile) -> pa.Schema:
    """Returns a file's schema, in which the INT96 times of Spark and Hive are instants in UTC."""
    int96 = {column.path for column in file.schema if column.physical_type == "INT96"}
    instant = pa.timestamp("us", "UTC")
    return pa.schema(field.with_type(instant) if field.name in int96 else field for field in file.schema_arrow)


def read_type(stored: pa.DataType) -> pa.DataType | None:
    """Returns the type in which a column is read, or None if Spark has none for it."""
    is_too_wide = pa.types.is_decimal(stored) and stored.precision > MAX_DIGITS
    has_inner_nanos = pa.types.is_nested(stored) and "[ns" in str(stored)
    if pa.types.is_time(stored) or stored == pa.uuid() or is_too_wide or has_inner_nanos:
        return None
    # Parquet has no durations, and stores their number of units.
    return mapped_type(
        stored, lambda kind: pa.int64() if pa.types.is_duration(kind) else _READ_AS.get(kind) or nearest_type(kind)
    )


def is_nanos(kind: pa.DataType) -> bool:
    """Returns whether `kind` is a time in nanoseconds."""
    return bool(pa.types.is_timestamp(kind) and kind.unit == "ns")


def unreadable_type_problem(name: str, stored: pa.DataType) -> str:
    """Returns the message for the use of a column that has no `read_type`."""
    remedy = "32-bit floats" if stored == pa.float16() else "text"
    return f"Column {quoted(name)} is of type {stored}, which Spark cannot read. Save it as {remedy}."


def mixed_types_problem(name: str, folder: str, one: pa.DataType, other: pa.DataType) -> str:
    """Returns the message for a column whose type differs between the files of a folder."""
    return (
        f"Column {quoted(name)} is of type {one} in some files of {folder}, and {other} in others. "
        "Write them all with one type."
    )
