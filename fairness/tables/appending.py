"""Works out the schema of a table that gets more columns, for both engines."""

from dataclasses import replace

from fairness.tables.schema import Field, Schema, TextOrigin


def appended_schema(own: Schema, added: Schema) -> Schema:
    """Returns the columns of `own` and then those of `added`, followed by their copies as typed in the same order."""
    width, more, first, second = len(own.names), len(added.names), own.text, added.text
    copies = {position: copy + more for position, copy in first.as_typed_positions.items()}
    copies |= {position + width: copy + stored_width(own) for position, copy in second.as_typed_positions.items()}

    def mostly_numbers(position: int) -> bool:
        origin, place = (first, position) if position < width else (second, position - width)
        return bool(origin.mostly_numbers and origin.mostly_numbers(place))

    from_text = [*map(first.is_from_text_file, range(width)), *map(second.is_from_text_file, range(more))]
    text = TextOrigin(
        as_typed_positions=copies,
        mostly_numbers=mostly_numbers if any(from_text) else None,
        partitions={**first.partitions, **second.partitions},
        money={*first.money, *second.money},
        not_from_text={position for position, is_from_text in enumerate(from_text) if not is_from_text},
        lists={*first.lists, *(position + width for position in second.lists)},
    )
    # An error that lists the columns leaves out our own helpers.
    offered = added.source_names or [name for name in added.names if not name.startswith("__")]
    return Schema(
        [*own.names, *added.names],
        [*own.types, *added.types],
        [*own.type_names, *added.type_names],
        text,
        {**own.zones, **added.zones},
        list(dict.fromkeys([*(own.source_names or own.names), *offered])),
    )


def appended_order(own: Schema, added: Schema) -> list[tuple[bool, int]]:
    """Returns, for each position of `appended_schema`, whether it is an added one, and its position in its schema."""
    both = ((False, own), (True, added))
    named = [(is_added, at) for is_added, each in both for at in range(len(each.names))]
    return named + [(is_added, at) for is_added, each in both for at in range(len(each.names), stored_width(each))]


def stored_width(schema: Schema) -> int:
    """Returns the number of a table's columns, counting the copies as typed."""
    return len(schema.names) + len(schema.text.as_typed_positions)


def field_as_read(column: Field, as_read: Schema | None) -> Field | None:
    """Returns a column as it was in `as_read`, before others were appended, or None if it is one of those."""
    if as_read is None:
        return column
    if column.position >= len(as_read.names):
        return None
    return replace(column, as_typed_position=as_read.text.as_typed_positions.get(column.position, column.position))
