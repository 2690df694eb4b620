"""Appends computed columns to a table that is open on the local engine."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from fairness.engines.local.table import LocalTable
from fairness.tables.appending import appended_order, appended_schema
from fairness.tables.schema import Schema


def with_local_columns(
    table: LocalTable,
    added: Schema,
    reads: Collection[int],
    compute: Callable[[pa.RecordBatch], Sequence[pa.Array]],
) -> LocalTable:
    """Returns the table with the columns `added` after its own. It keeps its source and its skipped rows.

    The copies as typed move, so a `Field` of `table` does not serve for the result.

    Args:
        table: The table to add to.
        added: The new columns, such as `schema_of(pa.schema({"selected": pa.bool_()}))`. Their names must be new.
        reads: The positions in `table` that `compute` needs, at least one.
        compute: Takes a batch of `table`, and returns an array for each of `added`, followed by the copies as typed
            that `added.text` describes. It runs in each scan that reads one of them.
    """
    order = appended_order(table.schema, added)

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = {f"c{position}": order[position] for position in positions}
        computes = any(is_added for is_added, _ in wanted.values())
        own = {at for is_added, at in wanted.values() if not is_added}
        for batch in table.batches(sorted(own.union(reads) if computes else own)):
            new = compute(batch) if computes else ()
            yield pa.record_batch(
                {name: new[at] if is_added else batch.column(f"c{at}") for name, (is_added, at) in wanted.items()}
            )

    schema = appended_schema(table.schema, added)
    return replace(table, schema=schema, batches=batches, as_read=table.as_read or table.schema)
