"""Describes the parts of a text table, which are worksheets or CSV files, and finds the row that raised an error."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairness.core.text_values import level_key
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowError
from fairness.tables.text.dialect import SAMPLE_ROWS
from fairness.tables.text.header import TextRow
from fairness.tables.text.sheets import read_sheet

# Finding a fault's line reads the file again, in Python.
_MAX_ROWS_SEARCHED = 5_000_000
# An error carries only the start of a long value, so only this many characters are compared.
_PREFIX = 100


@dataclass(frozen=True)
class TextPart:
    """What is known of a worksheet, or of the CSV files that share a layout, before an engine reads the rows.

    Attributes:
        sample: The first data rows, without those that have fewer cells than there are `names`.
        detected: How the files are written, for the provenance.
        reread: Reads the rows again in Python, each with its file and line.
        point_is_decimal: Whether `1.234` is a fraction where nothing else shows the decimal mark.
        float_columns: The positions of a worksheet's columns that have number cells with fractions.
    """

    name: str
    names: Sequence[str]
    sample: list[TextRow]
    detected: dict[str, object]
    reread: Callable[[], Iterator[tuple[str, TextRow]]]
    point_is_decimal: bool
    float_columns: Sequence[int] = ()


def read_workbook(path: Path, request: ReadRequest) -> tuple[TextPart, list[list[str | None]]]:
    """Returns a workbook's sheet as a part of a table, and the cells of all its rows, with None for a blank."""
    sheet = read_sheet(path, request)
    place = f"{path}, sheet {quoted(sheet.name)}"
    if not sheet.rows:
        raise InputError(f"{place} has no rows.")
    part = TextPart(
        name=str(path),
        names=sheet.header.names,
        sample=sheet.rows[:SAMPLE_ROWS],
        detected={"sheet": sheet.name, "header_row": sheet.header.row.line},
        reread=lambda: ((f"{place}, row {row.line:,}", row) for row in sheet.rows),
        point_is_decimal=True,
        float_columns=sheet.float_columns,
    )
    return part, [[cell or None for cell in row.cells] for row in sheet.rows]


def locate(parts: Sequence[TextPart], fault: RowError) -> str:
    """Returns the file and line of the first row that could have raised `fault`, or an empty text."""
    for part in parts:
        keys = [level_key(name) for name in part.names]
        for place, row in islice(part.reread(), _MAX_ROWS_SEARCHED):
            if _row_shows_error(fault, row.cells, keys):
                return place
    return ""


def _row_shows_error(fault: RowError, cells: list[str], keys: list[str]) -> bool:
    """Returns whether a row has the value that `fault` reports. `keys` are the folded column names."""
    if fault.kind == "fields":
        return _letters("".join(cells))[:_PREFIX] == _letters(fault.value)[:_PREFIX] and len(cells) != len(keys)
    if fault.kind in ("totals", "maybe_totals"):
        return fault.value in cells
    key = level_key(fault.column)
    cell = cells[keys.index(key)] if key in keys[: len(cells)] else ""
    if fault.kind == "encoding":
        return not cell.isascii() and _letters(cell)[:_PREFIX] == _letters(fault.value)[:_PREFIX]
    return cell[:_PREFIX] == fault.value[:_PREFIX]


def _letters(text: str) -> str:
    """Returns the ASCII letters, digits and points of a value, which no quoting or decoding changes."""
    return re.sub(r"[^A-Za-z0-9.]+", "", text)
