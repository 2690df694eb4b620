"""Opens a table in memory, or a local file, folder or glob, on the local engine."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType, Schema


def read_table(given: object, request: ReadRequest | None = None) -> LocalTable:
    """Returns the table that `given` names or is. Unlike `TableReader`, this never corrects a guessed schema."""
    rows = pq.read_table(given) if isinstance(given, str) else pa.Table.from_pandas(given, preserve_index=False)

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        yield from rows.select(positions).rename_columns([f"c{at}" for at in positions]).to_batches(BATCH_ROWS)

    kinds = {"string": "TEXT", "double": "DOUBLE", "float": "FLOAT", "bool": "BOOLEAN", "null": "NULL"}
    types = [ColumnType[kinds.get(str(kind), "INTEGER")] for kind in rows.schema.types]
    schema = Schema(rows.column_names, types, list(map(str, rows.schema.types)))
    return LocalTable(schema, {"kind": "dataframe", "name": "pandas DataFrame"}, batches, len(rows))
