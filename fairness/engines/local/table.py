"""A table that is open on the local engine: a stream of Arrow batches, their schema, and where they came from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import pyarrow as pa

from fairness.core.provenance import SourceRecord
from fairness.tables.appending import field_as_read
from fairness.tables.row_errors import RowError
from fairness.tables.schema import Field, Schema
from fairness.tables.skipped import SkippedValue, with_unreadable

# The fastest size: smaller batches leave more partial sums to merge, and larger ones no longer fit in the cache.
BATCH_ROWS = 1 << 18
ReadBatches = Callable[[Sequence[int]], Iterator[pa.RecordBatch]]
"""Reads the columns at some distinct positions, of which there is at least one, from the table's first row on."""


class SkippedRows(Protocol):
    """The rows that a reader leaves out. Each counts as often as its `frequency` says, where that can be read."""

    def counts(self, frequency: Field | None) -> dict[str, int]:
        """Returns the number of rows for each reason."""

    def by_value(self, column: Field, frequency: Field | None, counts: dict[str, int]) -> list[SkippedValue]:
        """Splits `counts` by the rows' values in `column`."""


@dataclass(frozen=True)
class LocalTable:
    """A table on the local engine. It is a `Table`, which describes the methods.

    Attributes:
        batches: Yields batches of the wanted columns, each named after its position: c0, c1, ... No batch is empty, or
            much longer than `BATCH_ROWS`. Text may be dictionary-encoded. Positions beyond the schema's names hold the
            copies as typed that `Schema.text` describes.
        estimated_rows: The number of rows, or an estimate of it from a text file's size.
        skipped_rows: The rows that the reader leaves out under `bad_rows=skip`.
        frequency: The column that says how often a skipped row counts.
        as_read: The columns that the reader gave, if others were appended. Skipped rows have only these.
    """

    schema: Schema
    source: SourceRecord
    batches: ReadBatches
    estimated_rows: int
    skipped_rows: SkippedRows | None = None
    frequency: Field | None = None
    locate: Callable[[RowError], str] = field(default=lambda _: "")
    as_read: Schema | None = None

    @cached_property
    def skipped(self) -> dict[str, int]:
        return self.skipped_rows.counts(self.frequency) if self.skipped_rows else {}

    def skipped_by(self, column: Field) -> list[SkippedValue]:
        read = field_as_read(column, self.as_read)
        if self.skipped_rows is None or read is None:
            return with_unreadable([], self.skipped)
        return self.skipped_rows.by_value(read, self.frequency, self.skipped)

    def with_frequency(self, column: Field) -> "LocalTable":
        return replace(self, frequency=field_as_read(column, self.as_read))

    def field(self, name: str, setting: str) -> Field:
        return self.schema.field(name, setting)

    def translating_errors(self, options: Mapping[str, str]) -> AbstractContextManager[None]:
        """The local readers raise the package's own errors, so there is nothing to translate."""
        return nullcontext()
