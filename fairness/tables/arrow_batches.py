"""Joins small Arrow batches, since NumPy's overhead for each call would outweigh the work on them."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from fairness.tables.arrow_types import decoded

# Enough for a batch of wide rows, whatever their number.
_ENOUGH_BYTES = 32 << 20


def enlarged(batches: Iterable[pa.RecordBatch], enough_rows: int) -> Iterator[pa.RecordBatch]:
    """Yields the same rows in order, with small batches joined until they have `enough_rows`. None is empty."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in filter(len, batches):
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= enough_rows or size >= _ENOUGH_BYTES:
            yield _joined(waiting)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield _joined(waiting)


def _joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Returns the batches as one. Text stays dictionary-encoded only where it is so in all of them."""
    if len(batches) == 1:
        return batches[0]
    columns = [
        pa.concat_arrays(parts if len({part.type for part in parts}) == 1 else list(map(decoded, parts)))
        for parts in zip(*(batch.columns for batch in batches), strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, batches[0].schema.names)
