"""What an audit may ask of an open table, whichever engine reads it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol, Self

from fairness.core.provenance import SourceRecord
from fairness.tables.row_errors import RowError
from fairness.tables.schema import Field, Schema
from fairness.tables.skipped import SkippedValue


class Table(Protocol):
    """A table that is open on an engine. `LocalTable` and `SparkTable` are the two kinds."""

    @property
    def schema(self) -> Schema:
        """The table's columns."""

    @property
    def source(self) -> SourceRecord:
        """Where the table came from, for the provenance."""

    @property
    def locate(self) -> Callable[[RowError], str]:
        """The function that returns the file and line of the row that raised an error, or an empty text."""

    @property
    def skipped(self) -> dict[str, int]:
        """The number of rows that the reader left out, by reason. Counting them costs a pass over the table."""

    def skipped_by(self, column: Field) -> list[SkippedValue]:
        """Returns the counts of `skipped`, split by the rows' values in `column`. This costs another pass."""

    def with_frequency(self, column: Field) -> Self:
        """Returns the table in which each skipped row counts as often as `column` says."""

    def field(self, name: str, setting: str) -> Field:
        """Returns the column that `setting` names. See `Schema.field`."""

    def translating_errors(self, options: Mapping[str, str]) -> AbstractContextManager[None]:
        """Returns a context in which the engine's own failures become short errors, without secrets from `options`."""
