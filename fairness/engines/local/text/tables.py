"""Makes a table of the blocks that a reader of text yields: adds partitions, leaves out bad rows, reads numbers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa

from fairness.core.provenance import SourceRecord
from fairness.engines.local.folders import LocalFolder
from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.engines.local.text.blocks import Block, ReadBlocks
from fairness.engines.local.text.skipped import SOUND, SkippedTextRows, kinds_of_fault
from fairness.engines.local.text_numbers import is_missing_text, number_from_text, whole_number_from_text
from fairness.engines.local.threads import in_parallel
from fairness.tables.arrow_types import schema_of
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType
from fairness.tables.text.column_types import number_columns, text_origin
from fairness.tables.text.dialect import SAMPLE_ROWS

_NUMBER_TYPES = {
    ColumnType.INTEGER: (pa.int64(), whole_number_from_text),
    ColumnType.DOUBLE: (pa.float64(), number_from_text),
}


def text_table(
    columns: pa.Schema,
    read: ReadBlocks,
    folder: LocalFolder | None,
    source: SourceRecord,
    request: ReadRequest,
    sample: Sequence[Sequence[str]] | None = None,
) -> LocalTable:
    """Returns the table in which each text column whose sample holds numbers is a number column.

    `columns` end with the folder's partitions, and `read` reads the others. `sample` has the first values of each
    column, and is read here if it is None. The caller sets `estimated_rows`.
    """
    names = columns.names
    if folder and folder.partitions.num_columns:
        read = _with_partitions(read, len(names) - folder.partitions.num_columns, folder.partitions)
    with_text = [position for position, name in enumerate(names) if name in request.overrides.with_text]
    rows = _SoundRows(read, names, with_text, request.text_options.skips_bad_rows)
    texts = [position for position, kind in enumerate(columns.types) if kind == pa.string()]
    samples = rows.first_values(texts) if sample is None else {position: sample[position] for position in texts}
    numbers = number_columns(names, samples, request)
    origin = text_origin(len(names), numbers, samples, rows.first_present_values)
    for position, kind in numbers.items():
        columns = columns.set(position, pa.field(names[position], _NUMBER_TYPES[kind][0]))
    return LocalTable(
        replace(schema_of(columns), text=replace(origin, partitions=folder.text_partitions if folder else {})),
        source,
        partial(rows.batches, numbers=numbers),
        estimated_rows=0,
        skipped_rows=SkippedTextRows(read, {*numbers, *with_text}, with_text) if rows.skips_bad_rows else None,
    )


@dataclass(frozen=True)
class _SoundRows:
    """The rows that have no fault. Unless `skips_bad_rows`, the first row that has one stops the scan."""

    read: ReadBlocks
    names: Sequence[str]
    with_text: Collection[int]
    skips_bad_rows: bool

    def batches(self, positions: Sequence[int], numbers: Mapping[int, ColumnType]) -> Iterator[pa.RecordBatch]:
        """Yields the batches of a `LocalTable`. `numbers` has the type of each number column, by position."""
        # The copies as typed follow the table's own columns.
        origins = [*range(len(self.names)), *numbers]
        needed = {origins[position] for position in positions}

        def to_batch(parse: Callable[[], Block]) -> pa.RecordBatch:
            block = parse()
            if not self.skips_bad_rows:
                block.refuse_faults(tolerated=())
            is_sound = kinds_of_fault(block, self.with_text) == SOUND
            values = {origin: block.values(origin, is_sound) for origin in sorted(needed)}
            columns = {f"c{position}": values[origins[position]] for position in positions}
            for position in sorted(numbers.keys() & positions):
                columns[f"c{position}"] = _NUMBER_TYPES[numbers[position]][1](values[position], self.names[position])
            return pa.record_batch(columns)

        for batch in in_parallel(to_batch, self.read({*needed, *self.with_text})):
            yield from (batch.slice(start, BATCH_ROWS) for start in range(0, len(batch), BATCH_ROWS))

    def first_values(self, positions: Sequence[int]) -> dict[int, Sequence[str | None]]:
        """Returns the sample of each column at `positions`."""
        batches = self.batches(positions, {}) if positions else ()
        rows = list(islice(chain.from_iterable(batch[:SAMPLE_ROWS].to_pylist() for batch in batches), SAMPLE_ROWS))
        return {position: [row[f"c{position}"] for row in rows] for position in positions}

    def first_present_values(self, position: int) -> list[str]:
        """Returns as many values as a sample has, of those in a column that are not missing."""
        columns = (batch.column(0) for batch in self.batches([position], {}))
        present = (texts.filter(~is_missing_text(texts))[:SAMPLE_ROWS].to_pylist() for texts in columns)
        return list(islice(chain.from_iterable(present), SAMPLE_ROWS))


def _with_partitions(read: ReadBlocks, first: int, partitions: pa.Table) -> ReadBlocks:
    """Returns the function that also reads partition columns, which start at the position `first`."""

    def finish(parse: Callable[[], Block], positions: Collection[int]) -> Block:
        block = parse()
        added = {at: pa.repeat(partitions[at - first][block.file], block.size) for at in positions if at >= first}
        return replace(
            block,
            columns={**block.columns, **added},
            to_plain=lambda at, values: values if at in added else block.to_plain(at, values),
        )

    return lambda positions: (
        partial(finish, parse, positions) for parse in read([at for at in positions if at < first])
    )
