"""Joins files or worksheets of text into one table: columns matched by name, and every row accounted for."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import islice
from typing import Any

from pyspark.sql import DataFrame

from fairness.errors import InputError
from fairness.phrases import listed, quoted
from fairness.tables.failures import any_fault_sql
from fairness.tables.faults import SKIPPED, Lessons, RowError
from fairness.tables.options import ReadOptions
from fairness.tables.sql_text import literal
from fairness.tables.table import Table
from fairness.tables.text.header import Row
from fairness.tables.text.marks import Marks, marks_of
from fairness.tables.text.typed import with_types
from fairness.tables.text_numbers import is_no_number
from fairness.text_values import level_key

_TOTAL = r"(?:totals?|totale|totaal|total ge[nr]\w+|sum|summe|gesamt(?:summe|ergebnis)?)"
_TOTALS = re.compile(rf"(?i)^\s*((?:grand|sub)[ -]?)?{_TOTAL}\s*(?:[:(].{{0,30}})?$")
# Finding a fault's line reads the file again, in Python.
_MOST_ROWS_SEARCHED = 5_000_000
_STOP_AT_MISSHAPEN = any_fault_sql("'fields'", "''", "misshapen", "file")


@dataclass(frozen=True)
class Part:
    """Rows that share a header.

    `frame` has the text columns c0, c1, ..., then `file`, then `misshapen`, which is the whole line if it has the
    wrong number of fields, then a folder's partition columns as k0, k1, ..., whose names are `partitions`.
    `checked` gives the SQL that decodes a column of words. `rows_again` reads the rows in Python, each with its place.
    """

    name: str
    frame: DataFrame
    names: Sequence[str]
    sample: list[Row]
    detected: dict[str, Any]
    rows_again: Callable[[], Iterator[tuple[str, Row]]]
    favors_point: bool
    with_floats: Sequence[int] = ()
    partitions: Sequence[str] = ()
    checked: Callable[[str, str], str] = field(default=lambda column, name: column)

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.sample if len(row.cells) >= len(self.names)]


def joined(parts: Sequence[Part], source: dict[str, Any], options: ReadOptions, lessons: Lessons) -> Table:
    first = parts[0]
    names = [*first.names, *first.partitions]
    frames, detected = [], []
    sample: list[list[str]] = [[] for _ in names]
    for part in parts:
        columns = [part.column(place) for place in range(len(part.names))]
        marks = marks_of(columns, options.decimal, favors_point=part.favors_point, with_floats=part.with_floats)
        order = _order(part, first)
        values = [_value(part, place, marks[place]) for place in order]
        if not options.skips_bad_rows:
            # Spark may apply `where` first, which must not pass over a row because its values have shifted.
            values = [f"if(misshapen IS NULL, {value}, {_STOP_AT_MISSHAPEN})" for value in values]
        values += [f"k{place}" for place in range(len(part.partitions))]
        frames.append(
            part.frame.selectExpr(
                *(f"{value} AS c{place}" for place, value in enumerate(values)),
                f"{_fault(part, columns, options)} AS fault",
            )
        )
        for seen, place in zip(sample, order, strict=False):
            seen += map(mark.plain, columns[place]) if (mark := marks[place]) else columns[place]
        detected.append(part.detected | {"decimal": sorted({mark.decimal for mark in marks if mark and mark.decimal})})
    frame, skipped = screened(reduce(lambda one, other: one.union(other), frames), names, options, lessons)
    table = with_types(frame, names, sample, source | {"detected": detected}, lessons)
    return replace(table, skipped=skipped, locate=partial(_locate, parts))


def _order(part: Part, first: Part) -> list[int]:
    """Where `part` has each of the first part's columns."""
    if list(part.names) == list(first.names):
        return list(range(len(part.names)))
    keys, wanted = ([level_key(name) for name in each.names] for each in (part, first))
    if sorted(keys) != sorted(wanted) or len(set(keys)) < len(keys):
        odd = [name for name in (*first.names, *part.names) if (level_key(name) in keys) != (level_key(name) in wanted)]
        raise InputError(
            f"{first.name} and {part.name} have different columns: "
            + (f"only one of them has {listed(map(quoted, odd))}." if odd else "some names differ only in case.")
        )
    return [keys.index(key) for key in wanted]


def _value(part: Part, place: int, marks: Marks | None) -> str:
    column, name = f"c{place}", part.names[place]
    value = part.checked(column, name)
    return marks.plain_sql(column, name, otherwise=value) if marks else value


def _fault(part: Part, columns: list[list[str]], options: ReadOptions) -> str:
    """Null, or a row's kind of fault, the value that shows it, and its file."""
    cases = ["WHEN misshapen IS NOT NULL THEN array('fields', misshapen, file)"]
    for column in () if options.keeps_totals else _totals_columns(columns):
        is_total = f"octet_length({column}) BETWEEN 3 AND 50 AND {column} RLIKE {literal(_TOTALS.pattern)}"
        cases.append(f"WHEN {is_total} THEN array('totals', {column}, file)")
    return f"CASE {' '.join(cases)} END"


def _totals_columns(columns: list[list[str]]) -> Iterator[str]:
    """A label stands at the start of its row, or in place of a group. A word that comes often is a group itself."""

    def is_open(values: list[str]) -> bool:
        return sum(bool(found and not found[1]) for found in map(_TOTALS.match, values)) < 2

    if leading := [f"c{place}" for place, values in enumerate(columns[:3]) if is_open(values)]:
        yield f"coalesce({', '.join(leading)})"
    for place, values in list(enumerate(columns))[1:]:
        words = [value for value in values if value.strip()[:1].isalpha()]
        if words and len(set(words)) <= max(len(values) / 2, 10) and is_open(values):
            yield f"c{place}"


def screened(
    frame: DataFrame, names: Sequence[str], options: ReadOptions, lessons: Lessons
) -> tuple[DataFrame, dict[str, int]]:
    """The sound rows, and how many others there are of each kind. Unless they are allowed, the first stops the scan."""
    if not options.skips_bad_rows:
        stop = any_fault_sql("fault[0]", "''", "fault[1]", "fault[2]")
        return frame.where(f"if(fault IS NULL, true, {stop})").drop("fault"), {}
    with_text = [is_no_number(f"c{place}") for place, name in enumerate(names) if name in lessons.with_text]
    kind = f"coalesce(fault[0], if({' OR '.join(with_text) or 'false'}, 'number', NULL))"
    frame = frame.selectExpr("*", f"{kind} AS kind")
    counts = frame.where("kind IS NOT NULL").groupBy("kind").count().collect()
    return frame.where("kind IS NULL").drop("fault", "kind"), {SKIPPED[row[0]]: row[1] for row in sorted(counts)}


def _locate(parts: Sequence[Part], fault: RowError) -> str:
    for part in parts:
        keys = [level_key(name) for name in part.names]
        for place, row in islice(part.rows_again(), _MOST_ROWS_SEARCHED):
            if _shows(fault, row.cells, keys):
                return place
    return ""


def _shows(fault: RowError, cells: list[str], keys: list[str]) -> bool:
    if fault.kind == "fields":
        return _letters("".join(cells))[:100] == _letters(fault.value)[:100] and len(cells) != len(keys)
    if fault.kind == "totals":
        return fault.value in cells
    key = level_key(fault.column)
    cell = cells[keys.index(key)] if key in keys[: len(cells)] else ""
    if fault.kind == "encoding":
        return not cell.isascii() and _letters(cell)[:100] == _letters(fault.value)[:100]
    return cell[:100] == fault.value[:100]


def _letters(text: str) -> str:
    """What is left of a value however it was quoted or decoded."""
    return re.sub(r"[^A-Za-z0-9.]+", "", text)
