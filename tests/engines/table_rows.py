"""Reads every row of a table that is open on either engine."""

from fairness.engines.local.table import LocalTable


def rows_of(table):
    """Returns a dict for each row, without the copies as typed."""
    names = table.schema.names
    if isinstance(table, LocalTable):
        rows = [row.values() for batch in table.batches(range(len(names))) for row in batch.to_pylist()]
    else:
        rows = [row.asDict(recursive=True).values() for row in table.by_position.collect()]
    return [dict(zip(names, row, strict=False)) for row in rows]
