"""Writes a local table to a Parquet, CSV or JSON path, in the layout that Spark gives it."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fairness.engines.local.machine_zone import as_instants
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text_lines import csv_lines, json_lines
from fairness.engines.local.threads import in_parallel
from fairness.engines.target import Target
from fairness.storage.atomic_folders import drafting, swap_in
from fairness.tables import folders
from fairness.tables.arrow_types import decoded
from fairness.tables.schema import ColumnType


class LocalTarget(Target[LocalTable]):
    """A `Target` on this machine: a folder of Parquet, or one CSV or JSON file."""

    def _write(self, table: LocalTable) -> None:
        assert self._local, "Any other target needs Spark."
        with drafting(self._local) as draft:
            if self._format == "parquet":
                _write_parquet(table, draft)
            else:
                self._write_lines(table, draft)
            swap_in(draft, self._local)

    def _reads_any(self, source: LocalTable, files: list[Path]) -> bool:
        if source.source["kind"] != "path":
            return False
        name = source.source["name"]
        return not set(files).isdisjoint(map(Path.resolve, folders.files_under(name, folders.local_roots(name))))

    def _write_lines(self, table: LocalTable, file: Path) -> None:
        """Writes the table as a CSV file with a header, or as JSON Lines."""
        lines = partial(csv_lines, separator=self._separator) if self._format == "csv" else json_lines
        with self._open_text_file(file) as stream:
            if self._format == "csv":
                names = list(table.schema.names)
                stream.write(lines(pa.record_batch([pa.array([name]) for name in names], names)))
            stream.writelines(in_parallel(lines, _named_batches(table, with_zones=True)))


def _write_parquet(table: LocalTable, folder: Path) -> None:
    """Writes the table as a folder with one file, under the names by which either engine knows it for its own."""
    folder.mkdir()
    file, writer = folder / f"part-00000-{uuid.uuid4()}-c000.snappy.parquet", None
    with ExitStack() as cleanup:
        for batch in _named_batches(table):
            writer = writer or cleanup.enter_context(pq.ParquetWriter(file, batch.schema, compression="snappy"))
            writer.write_batch(batch)
    (folder / "_SUCCESS").touch()


def _named_batches(table: LocalTable, *, with_zones: bool = False) -> Iterator[pa.RecordBatch]:
    """Yields the table's rows under the user's names. `with_zones` gives a zone to the instants that have none."""
    for batch in table.batches(range(len(table.schema.names))):
        pairs = zip(map(decoded, batch.columns), table.schema.types, strict=True)
        columns = [as_instants(each) if with_zones and kind is ColumnType.TIMESTAMP else each for each, kind in pairs]
        yield pa.record_batch(columns, list(table.schema.names))
