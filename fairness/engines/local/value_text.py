"""Writes typed values as text in the way that Spark does, so that both engines give a group the same name."""

import pyarrow as pa


def as_spark_writes(values: pa.Array) -> list[str | None]:
    """Returns the text of each value, or None for a null."""
    return list(values.cast(pa.string()).to_pylist())
