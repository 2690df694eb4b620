"""Matches the columns of a text table's parts by name, and decides how each part writes its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.tables.request import ReadRequest
from fairness.tables.text.number_formats import NumberFormat, detect_number_formats, is_money
from fairness.tables.text.parts import TextPart


@dataclass(frozen=True)
class PartColumns:
    """Where a part has the table's columns, and how it writes them.

    `order` has the place in the part of each column that is read, other than the partitions. `formats` has an item for
    each place in the part, which is None for a column of words.
    """

    order: Sequence[int]
    formats: Sequence[NumberFormat | None]


@dataclass(frozen=True)
class TextColumns:
    """The columns of a table that is made of CSV files or worksheets.

    Attributes:
        names: The columns that are read: some or all of the first part's, and then the partitions.
        source_names: All the columns, read or not.
        parts: An item for each part.
        sample: The first values of each of `names`, with numbers in plain form.
        money: The columns in which amounts such as `$5` are read as numbers.
        detected: How each part is written, for the provenance.
    """

    names: list[str]
    source_names: list[str]
    parts: list[PartColumns]
    sample: list[list[str]]
    money: set[str]
    detected: list[dict[str, object]]


def match_columns(parts: Sequence[TextPart], partitions: Sequence[str], request: ReadRequest) -> TextColumns:
    """Returns the columns of the table that `parts` make, or raises an InputError if they have different ones."""
    first = parts[0]
    every_name = [*first.names, *partitions]
    kept = [place for place in request.positions_to_read(every_name) if place < len(first.names)]
    names = [*(first.names[place] for place in kept), *partitions]
    matched, detected, money = [], [], set[str]()
    sample: list[list[str]] = [[] for _ in names]
    for part in parts:
        columns = [[row.cells[place] for row in part.sample] for place in range(len(part.names))]
        every_place = _matching_positions(part, first)
        order = [every_place[place] for place in kept]
        formats = detect_number_formats(
            columns,
            request.text_options.decimal,
            point_is_decimal=part.point_is_decimal,
            float_columns=part.float_columns,
            money={place for place in order if _may_be_money(part.names[place], columns[place], request)},
        )
        for name, seen, place in zip(names, sample, order, strict=False):
            values, form = columns[place], formats[place]
            plain = {value: form.plain(value) if form else value for value in set(values)}
            seen.extend(map(plain.__getitem__, values))
            if form and form.currency is not None and any(map(is_money, plain)):
                money.add(name)
        matched.append(PartColumns(order, formats))
        detected.append(
            part.detected | {"decimal": sorted({form.decimal for form in formats if form and form.decimal})}
        )
    return TextColumns(names, every_name, matched, sample, money, detected)


def _matching_positions(part: TextPart, first: TextPart) -> list[int]:
    """Returns the position in `part` of each of the first part's columns."""
    if list(part.names) == list(first.names):
        return list(range(len(part.names)))
    keys, wanted = ([level_key(name) for name in each.names] for each in (part, first))
    if sorted(keys) != sorted(wanted) or len(set(keys)) < len(keys):
        odd = [name for name in (*first.names, *part.names) if (level_key(name) in keys) != (level_key(name) in wanted)]
        detail = f"only one of them has {listed(map(quoted, odd))}" if odd else "some names differ only in case"
        raise InputError(f"{first.name} and {part.name} have different columns: {detail}.")
    return [keys.index(key) for key in wanted]


def _may_be_money(name: str, sample: Sequence[str], request: ReadRequest) -> bool:
    """Returns whether `$5` is an amount in this column.

    A column stays as it was typed unless it is used as numbers. SQL can see it in only one of the two forms.
    """
    if not request.is_amount(name):
        return False
    if not request.may_be_text_in_sql(name):
        return True
    if example := next(filter(is_money, sample), None):
        raise InputError(
            f"Column {quoted(name)} is used as numbers, so {quoted(example)} loses its sign, but where or sql may "
            "also use it as text. Use it there only as a number: compare it with one, or write (column + 0)."
        )
    return False
