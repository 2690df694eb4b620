"""Runs a batch function on Spark's executors, and adds up what it returns. See `fairness.engines.additive`.

Each task adds up its own batches, a few more tasks add up those sums, and the driver adds up theirs. So what the
driver receives does not grow with the number of tasks. A sum travels as the pieces of its pickle.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.engines.batch_columns import BatchColumn, BatchColumns, BatchFunction, State, sum_of
from fairness.engines.spark.columns import as_doubles, as_typed_sql, label_sql, value_sql
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError
from fairness.tables.arrow_batches import enlarged
from fairness.tables.arrow_types import converted
from fairness.tables.schema import ColumnType

# Together they stay below the 1 GiB that Spark lets a driver collect by default.
_MAX_SUMS_COLLECTED, _MAX_STATE_BYTES = 4, 250_000_000
# Spark puts 10,000 rows into a batch however large they are, and a batch holds at most 2 GB.
_PIECE_BYTES = 1 << 13
_PIECES = "task int, piece int, content binary"
# On the 10,000 rows that Spark sends at a time, NumPy spends much of its time on overhead.
_BATCH_ROWS = 60_000


def add_up_on_spark(table: SparkTable, columns: BatchColumns, function: BatchFunction[State]) -> State | None:
    """Returns the sum of the batches' states. They are added in a fixed order, so that a second run rounds alike."""
    names, forms, max_bytes = list(columns), list(columns.values()), _MAX_STATE_BYTES

    def add_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        named = (
            pa.record_batch(list(map(_in_form, batch.columns, forms)), names)
            for batch in enlarged(batches, _BATCH_ROWS)
        )
        return _pickled_sum(map(function, named), max_bytes)

    def add_sums(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        pieces = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        return _pickled_sum(_unpickled(pieces), max_bytes)

    given = table.by_position.select(*(sent_expression(column).alias(f"in{at}") for at, column in enumerate(forms)))
    by_task = given.mapInArrow(add_batches, _PIECES).repartition(_MAX_SUMS_COLLECTED, "task")
    pieces = by_task.sortWithinPartitions("task", "piece").mapInArrow(add_sums, _PIECES).collect()
    total: State | None = sum_of(_unpickled(pieces))
    return total


def sent_expression(column: BatchColumn) -> Column:
    """Returns what Spark is to send of a column."""
    field = column.field
    value = sf.col(value_sql(field))
    if column.form == "numbers":
        return as_doubles(field, field.name)
    if column.form == "text":
        return sf.when(sf.col(as_typed_sql(field)).isNotNull(), sf.expr(label_sql(field)))
    return value.cast("timestamp_ntz") if field.type is ColumnType.TIMESTAMP and not field.zone else value


def _in_form(values: pa.Array, column: BatchColumn) -> pa.Array:
    """Returns what Spark sent in the type that the local engine gives, whatever the session's settings."""
    if column.form == "numbers":
        return values.fill_null(np.nan)
    if column.form == "values" and column.field.zone:
        return values.cast(pa.timestamp("us", column.field.zone))
    return converted(values, pa.string()) if pa.types.is_large_string(values.type) else values


def _pickled_sum(states: Iterable[State], max_bytes: int) -> Iterator[pa.RecordBatch]:
    """Yields the sum of `states` in pieces, or nothing if there are none.

    An InputError takes the place of the sum. If it were raised here, Spark would retry the task and keep only its text.
    """
    try:
        total = sum_of(states)
        content = b"" if total is None else cloudpickle.dumps(total)  # type: ignore[no-untyped-call]
        if len(content) > max_bytes:
            raise InputError(
                f"The rows were reduced to {len(content):,} bytes, and at most {max_bytes:,} are collected "
                "from Spark. Use fewer columns, or a smaller sample."
            )
    except InputError as error:
        content = cloudpickle.dumps(error)  # type: ignore[no-untyped-call]
    if content:
        pieces = [content[start : start + _PIECE_BYTES] for start in range(0, len(content), _PIECE_BYTES)]
        task = TaskContext.get()
        tasks = np.full(len(pieces), task.partitionId() if task else 0, np.int32)
        yield pa.record_batch({"task": tasks, "piece": np.arange(len(pieces), dtype=np.int32), "content": pieces})


def _unpickled(pieces: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """Yields the sum of each task, whose rows of `_PIECES` come together and in order, or raises its InputError."""
    for _, rows in groupby(pieces, itemgetter(0)):
        state = cloudpickle.loads(b"".join(row[2] for row in rows))
        if isinstance(state, InputError):
            raise state
        yield state
