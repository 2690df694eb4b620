"""The columns of a table and their types, in terms that do not depend on the engine that reads it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted, shortened, suggestion
from fairness.errors import InputError
from fairness.tables.nested_types import shape_hint

_MAX_COLUMNS_LISTED = 30


class ColumnType(Enum):
    """The type of a column's values.

    FLOAT has 32 bits and DOUBLE 64. A TIMESTAMP is an instant, and a LOCAL_TIMESTAMP a clock time without a zone.
    NULL is a column of nulls alone. COMPLEX covers arrays, maps, structs, vectors and bytes, which are no `Field`.
    """

    BOOLEAN = auto()
    INTEGER = auto()
    FLOAT = auto()
    DOUBLE = auto()
    DECIMAL = auto()
    TEXT = auto()
    DATE = auto()
    TIMESTAMP = auto()
    LOCAL_TIMESTAMP = auto()
    NULL = auto()
    COMPLEX = auto()
    OTHER = auto()

    @property
    def is_fractional(self) -> bool:
        return self in (ColumnType.FLOAT, ColumnType.DOUBLE, ColumnType.DECIMAL)

    @property
    def is_numeric(self) -> bool:
        return self is ColumnType.INTEGER or self.is_fractional

    @property
    def is_timestamp(self) -> bool:
        return self in (ColumnType.TIMESTAMP, ColumnType.LOCAL_TIMESTAMP)


@dataclass(frozen=True)
class Field:
    """One column of a table.

    A text file's number column is kept twice: as numbers, and "as typed", that is, as the text in the file. As a
    group, `01` is not `1`. For any other column, the value as typed is the value itself.

    Attributes:
        position: The column's place in the table, from 0.
        type_name: The engine's own name for the type, such as `decimal(10,2)`, for messages.
        as_typed_position: The place of the column that holds the values as typed.
        as_typed_type: The type of that column.
        from_text_file: Whether the values were read from text, so that `NA` may mean a missing number.
        holds_numbers: Whether the column is numeric, or is text from a file and mostly numbers.
        zone: The time zone that the source records for a timestamp.
        is_money: Whether amounts such as `$5` were read as numbers. Even the copy as typed then lacks their signs.
    """

    name: str
    position: int
    type: ColumnType
    type_name: str
    as_typed_position: int
    as_typed_type: ColumnType
    from_text_file: bool = False
    holds_numbers: bool = False
    zone: str | None = None
    is_money: bool = False

    @property
    def is_read_as_text(self) -> bool:
        """Whether the column's numbers, if it has any, must be parsed from text."""
        return self.from_text_file or (self.holds_numbers and self.as_typed_type is ColumnType.TEXT)

    def require_numbers(self, setting: str) -> None:
        """Raises if the column's type rules out numbers. A text file's column can only be judged value by value."""
        if not (self.holds_numbers or self.from_text_file):
            raise InputError(
                f"{setting} needs numbers, but column {quoted(self.name)} is of type {self.type_name}. Cast it first."
            )

    def require_text_as_typed(self, setting: str) -> None:
        """Raises if the column's currency signs were dropped, so that its text is no longer what was typed."""
        if self.is_money:
            raise InputError(
                f"{setting} {quoted(self.name)} is text, but another setting uses that column as numbers, which drops "
                "its currency signs. Give the table a separate column for each use."
            )


@dataclass(frozen=True)
class TextOrigin:
    """What a reader knows of the columns that it read from text.

    Attributes:
        as_typed_positions: For the position of each number column, the position of its copy as typed.
        mostly_numbers: Tells whether the text column at a position holds mostly numbers. It may read rows. It is None
            for a table whose format has types of its own.
        partitions: The partition columns that are kept as the folder names spell them, and whether each has only
            numbers.
        money: The columns in which amounts such as `$5` were read as numbers.
        not_from_text: The positions of columns that were not read from a text file, in a table that also has such.
        lists: The positions of the text columns whose sample holds lists, such as `['a', 'b']`.
    """

    as_typed_positions: Mapping[int, int] = field(default_factory=dict)
    mostly_numbers: Callable[[int], bool] | None = None
    partitions: Mapping[str, bool] = field(default_factory=dict)
    money: Collection[str] = ()
    not_from_text: Collection[int] = ()
    lists: Collection[int] = ()

    def is_from_text_file(self, position: int) -> bool:
        """Returns whether the column at `position` came from a text file, or from a partition of one."""
        return self.mostly_numbers is not None and position not in self.not_from_text


@dataclass(frozen=True)
class Schema:
    """The columns of a table. `names`, `types` and `type_names` have one item for each, in order.

    `source_names` are all the columns of the source, if only some of them were read. `zones` are time zones by name.
    """

    names: Sequence[str]
    types: Sequence[ColumnType]
    type_names: Sequence[str]
    text: TextOrigin = field(default_factory=TextOrigin)
    zones: Mapping[str, str] = field(default_factory=dict)
    source_names: Sequence[str] = ()

    @property
    def is_guessed(self) -> bool:
        """Whether the types come from a sample of a text file, so that a later row may contradict them."""
        return self.text.mostly_numbers is not None

    def field(self, name: str, setting: str) -> Field:
        """Returns the column that `setting` names. An exact match wins over one that differs in case.

        Raises:
            InputError: No column or several have that name, or its values are not plain.
        """
        position = self.position(name, setting)
        kind, type_name = self.types[position], self.type_names[position]
        if kind is ColumnType.COMPLEX:
            raise InputError(
                f"{setting} needs plain values, but column {quoted(name)} is of type {shortened(type_name, 200)}."
                + shape_hint(name, type_name)
            )
        name, text = self.names[position], self.text
        is_text = kind is ColumnType.TEXT or position in text.as_typed_positions
        from_text_file = is_text and text.is_from_text_file(position) and name not in text.partitions
        return Field(
            name=name,
            position=position,
            type=kind,
            type_name=type_name,
            as_typed_position=text.as_typed_positions.get(position, position),
            as_typed_type=ColumnType.TEXT if is_text else kind,
            from_text_file=from_text_file,
            holds_numbers=kind.is_numeric
            or kind is ColumnType.NULL
            or bool(from_text_file and text.mostly_numbers and text.mostly_numbers(position))
            or text.partitions.get(name, False),
            zone=self.zones.get(name),
            is_money=name in text.money,
        )

    def has(self, name: str) -> bool:
        """Returns whether a column has that name, in any letter case."""
        return any(same_name(column, name) for column in self.names)

    def position(self, name: str, setting: str) -> int:
        """Returns the position of the column that `setting` names, whatever its type. It raises as `field` does."""
        matches = [position for position, column in enumerate(self.names) if column == name] or [
            position for position, column in enumerate(self.names) if same_name(column, name)
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            twins = listed(quoted(self.names[position]) for position in matches)
            raise InputError(f"{setting} {quoted(name)} fits several columns: {twins}. Rename all but one.")
        columns = list(self.source_names or self.names)
        hint = suggestion(name, columns)
        if len(columns) == 1:
            hint = " If it has more, name their separator in read_options, as in sep=:"
        elif re.search(r"\w\(.*\)", name) and setting != "join_on":
            hint += " An expression needs a column: an assessment makes one with sql, as expression AS name."
        elif "," in name:
            hint = " To give several, repeat the flag or use a list."
        raise InputError(
            f"{setting} {quoted(name)} is not a column of the table, "
            f"which has {listed(map(quoted, columns), most=_MAX_COLUMNS_LISTED)}.{hint}"
        )


def same_name(one: str, other: str) -> bool:
    """Returns whether two column names differ at most in case, outer spaces and Unicode form."""
    return level_key(one) == level_key(other)
