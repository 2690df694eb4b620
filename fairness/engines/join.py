"""What both engines know of a left join: when two keys are the same, and what a second table offers.

Each key is brought to one spelling, by the rules here. Whole numbers never pass through a double, so long IDs stay
exact.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from fairness.core.wording import quoted
from fairness.engines.reader import Opened
from fairness.tables.schema import ColumnType, Field, Schema, TextOrigin

# The added column that marks the rows without a partner.
UNMATCHED = "__unmatched"
# Joins the parts of a key of several columns.
KEY_SEPARATOR = "\x1f"
KEY_PADDING = " \t\r\n"
KEYS_SHOWN = 3
# Between these sizes, both engines write a fraction with the same digits.
FRACTION_RANGE = (1e-3, 1e7)
# The patterns are read alike by Arrow and by Java. A key that does not match the first is never rewritten.
MAY_BE_RESPELLED = r"^[-+0]|[.:]"
_PLAIN_NUMBER = r"^\+?(-?)0*([0-9]+)(?:(\.[0-9]*[1-9])0*|\.0*)?\z"
# pandas writes a whole number as 7.0 if its column has gaps, and holds a date as its midnight.
_PLAIN_TEXT = r"^(?:(-?[0-9]+)\.0+|([0-9]{4})(-[0-9]{2}-[0-9]{2}) 00:00:00)\z"


@dataclass(frozen=True)
class Key:
    """A key column, and the column of the other table that it is matched with."""

    field: Field
    other: Field

    @property
    def pattern(self) -> str:
        """The pattern whose three groups together are a key's one spelling.

        A column of numbers has no leading zeros, so they count only if neither column holds numbers.
        """
        return _PLAIN_NUMBER if self.field.type.is_numeric or self.other.type.is_numeric else _PLAIN_TEXT

    @property
    def exact_below(self) -> int | None:
        """The size from which a floating-point column no longer tells whole numbers apart. None for other types."""
        return {ColumnType.FLOAT: 2**24, ColumnType.DOUBLE: 2**53}.get(self.field.as_typed_type)

    @property
    def inexact_message(self) -> str:
        """The error for a value that a floating-point column cannot hold exactly."""
        return (
            f"The key {quoted(self.field.name)} is of type {self.field.type_name}, and has values too long for that "
            "type to hold exactly, so different keys may have become one. Store it as text or as whole numbers."
        )


@dataclass(frozen=True)
class KeyCounts:
    """A second table's rows, the number of keys that it has more than once, and the first of those with their rows."""

    rows: int
    repeated: int
    examples: Sequence[tuple[str, int]]


class Lookup(Protocol[Opened]):
    """The wanted columns of a second table, by key. Making it reads that table, and raises on its bad rows."""

    counts: KeyCounts

    def mismatch(self, table: Opened, keys: Sequence[Key]) -> tuple[list[str], list[str]] | None:
        """Returns the first keys of `table` and of the second table if the former has rows, but none with a partner."""

    def joined(self, table: Opened, keys: Sequence[Key]) -> Opened:
        """Returns `table` with the wanted columns and UNMATCHED. No key of the second table may be repeated."""


def are_integers(keys: Sequence[Key]) -> bool:
    """Returns whether the key is one column of integers in both tables, so that it need not become text."""
    return len(keys) == 1 and {keys[0].field.as_typed_type, keys[0].other.as_typed_type} == {ColumnType.INTEGER}


def added_columns(schema: Schema, wanted: Sequence[int], in_sql: Collection[int] = ()) -> tuple[Schema, list[int]]:
    """Returns the schema of the `wanted` columns and UNMATCHED, and where `schema` stores all of those but UNMATCHED.

    Only SQL needs a text file's numbers in both forms. Those that are not `in_sql` come only as they were typed.
    """
    text, names = schema.text, [schema.names[at] for at in wanted]
    typed = {at: text.as_typed_positions[at] for at in wanted if at in text.as_typed_positions}
    copied = [at for at in typed if at in in_sql]
    stored = [at if at in in_sql else typed.get(at, at) for at in wanted]
    kinds = [
        (schema.types[at], schema.type_names[at]) if at < len(schema.names) else (ColumnType.TEXT, "string")
        for at in stored
    ]
    mostly_numbers = text.mostly_numbers
    origin = TextOrigin(
        {wanted.index(at): len(wanted) + 1 + place for place, at in enumerate(copied)},
        mostly_numbers and (lambda place: wanted[place] in typed or mostly_numbers(wanted[place])),
        {name: value for name, value in text.partitions.items() if name in names},
        [name for name in text.money if name in names],
        not_from_text=[len(wanted)],
        lists=[place for place, at in enumerate(wanted) if at in text.lists],
    )
    types, type_names = zip(*kinds, (ColumnType.BOOLEAN, "boolean"), strict=True)
    zones = {name: zone for name, zone in schema.zones.items() if name in names}
    added = Schema([*names, UNMATCHED], types, type_names, origin, zones, schema.source_names or schema.names)
    return added, [*stored, *(typed[at] for at in copied)]
