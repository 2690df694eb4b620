"""Runs a batch function on local threads, and adds up what it returns. See `fairness.engines.additive`."""

from contextlib import nullcontext

import pyarrow as pa
from threadpoolctl import threadpool_limits

from fairness.engines.batch_columns import BatchColumn, BatchColumns, BatchFunction, State, sum_of
from fairness.engines.local.columns import as_coded, as_doubles
from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.engines.local.threads import in_parallel
from fairness.tables.arrow_types import decoded


def add_up_locally(table: LocalTable, columns: BatchColumns, function: BatchFunction[State]) -> State | None:
    """Returns the sum of the batches' states, which are added in the order of the rows."""

    def state_of(batch: pa.RecordBatch) -> State:
        return function(batch_of(batch, columns))

    # With a batch on every core, the threads of NumPy's linear algebra would only compete.
    with threadpool_limits(1) if table.estimated_rows > BATCH_ROWS else nullcontext():
        return sum_of(in_parallel(state_of, table.batches(positions_read(columns))))


def positions_read(columns: BatchColumns) -> list[int]:
    """Returns the positions in the table that `batch_of` needs."""
    return sorted(
        {each.field.position if each.form == "values" else each.field.as_typed_position for each in columns.values()}
    )


def batch_of(batch: pa.RecordBatch, columns: BatchColumns) -> pa.RecordBatch:
    """Returns a batch of the table as the batch function receives it."""
    return pa.record_batch({name: _in_form(batch, column) for name, column in columns.items()})


def _in_form(batch: pa.RecordBatch, column: BatchColumn) -> pa.Array:
    """Returns the column's values as the batch function receives them."""
    if column.form == "numbers":
        return pa.array(as_doubles(batch, column.field))
    if column.form == "values":
        return decoded(batch.column(f"c{column.field.position}"))
    coded = as_coded(batch, column.field)
    return pa.array(coded.texts, pa.string()).take(coded.codes)
