"""Opens a table in memory, or a local file, folder or glob, on the local engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from fairness.engines.local.folders import open_folder
from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.errors import InputError
from fairness.tables import location
from fairness.tables.arrow_batches import enlarged
from fairness.tables.arrow_types import schema_of
from fairness.tables.in_memory import MemoryTable, open_in_memory
from fairness.tables.request import ReadRequest
from fairness.tables.sas_files import read_sas


def read_table(given: object, request: ReadRequest | None = None) -> LocalTable:
    """Returns the table that `given` names or is. Unlike `TableReader`, this never corrects a guessed schema."""
    request = request or ReadRequest()
    return _open_files(given, request) if isinstance(given, str) else _from_memory(open_in_memory(given, request))


def _from_memory(table: MemoryTable) -> LocalTable:
    """Returns the table whose batches are slices of the rows in memory."""

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = table.rows.select(positions).rename_columns([f"c{position}" for position in positions])
        return enlarged(wanted.to_batches(BATCH_ROWS), BATCH_ROWS // 4)

    schema = replace(schema_of(table.rows.schema), text=table.text, source_names=table.source_names)
    return LocalTable(schema, table.source, batches, table.rows.num_rows)


def _open_files(path: str, request: ReadRequest) -> LocalTable:
    """Opens a file, folder or glob with the reader for its format. Only that reader is imported."""
    kind = location.named_format(request.format) if request.format else None
    if kind is None and location.local_path(path) is None:
        kind = location.format_of_name(path)
    folder = open_folder(path, kind)
    kind = kind or location.format_of_files(path, map(str, folder.files))
    source = location.path_source(path, kind)
    if kind == "parquet":
        from fairness.engines.local.parquet_files import read_parquet

        return read_parquet(folder, source, request)
    if kind == "csv":
        from fairness.engines.local.text.csv_files import read_csv

        return read_csv(folder, source, request)
    if kind == "json":
        from fairness.engines.local.text.json_files import read_json

        return read_json(folder, source, request)
    if kind == "excel":
        from fairness.engines.local.text.workbooks import read_workbooks

        return read_workbooks(folder.files, source, request)
    if kind == "sas":
        return _from_memory(read_sas(folder.files, source, request))
    raise InputError(f"{folder.name} is in the format {kind}, which needs Spark. Set engine to spark.")
