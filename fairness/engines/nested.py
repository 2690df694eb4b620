"""Takes apart the columns that hold structs, vectors and lists, on either engine."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from fairness.engines.local import nested as local_nested
from fairness.engines.local.table import LocalTable
from fairness.engines.table import Table


class Nested(Protocol):
    """An engine's functions for the column at `position` of one of its tables. Those named `with_` append columns."""

    def field_paths(self, table: Any, position: int) -> list[tuple[str, ...]]:
        """Returns the names that lead to each field of a struct, at any depth."""

    def with_field(self, table: Any, position: int, path: Sequence[str], name: str) -> Any:
        """Appends one of the `field_paths`. It is null where any struct around it is."""

    def first_length(self, table: Any, position: int) -> int | None:
        """Returns the length of the first vector or list that is not null, if there is one."""

    def with_items(self, table: Any, position: int, names: Sequence[str], expected: str) -> Any:
        """Appends the items of a vector or list. A row of another length stops the scan, and `expected` says why."""

    def count_members(self, table: Any, position: int, most: int) -> dict[str | None, int]:
        """Returns the number of lists that have each member, and under None that of all lists. This reads the table.

        It may stop once it has over `most` members. In a list that was saved as text, they keep their quotes.
        """

    def with_members(self, table: Any, position: int, members: Mapping[str, Collection[str]]) -> Any:
        """Appends for each name whether the list has any of its spellings. That is null where the list is."""

    def has_false(self, table: Any, position: int) -> bool:
        """Returns whether a column that `with_members` made is false in any row. It reads up to the first."""


def nested_functions(table: Table) -> Nested:
    """Returns the functions of the table's engine."""
    if isinstance(table, LocalTable):
        return local_nested
    from fairness.engines.spark import nested as spark_nested

    return spark_nested
