"""Turns a view's tables into cells of text, for the report, the terminal and MLflow's description."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.core.report.panels import Panel, limit_note
from fairness.core.report.scale import MISSING, format_cell
from fairness.core.views import Column, TableView
from fairness.core.wording import BETTER, QUOTED_PATTERN, WORSE, with_labels

# Limits for one panel, and for all panels of a view, that keep the page readable and small.
MAX_ROWS = 100
_MAX_ROWS_IN_VIEW = 600
# The signs of the values in a status column, so that colour is never the only one.
SIGNS = {"pass": "✓", "fail": "✗", "inconclusive": "?", BETTER: "▲", WORSE: "▼"}
_CLAUSE = re.compile(rf"(?:{QUOTED_PATTERN}|[^;])+")


@dataclass(frozen=True)
class TablePanel:
    """One table, with its cells as text. `shared` says what holds for all its rows, and `note` if some are cut."""

    title: str
    columns: list[Column]
    rows: list[list[str]]
    shared: list[str]
    note: str

    @property
    def footnotes(self) -> list[str]:
        """The sentences that go under the table."""
        return [line for line in (*self.shared, self.note) if line]


@dataclass(frozen=True)
class Tables:
    """The tables of a view. `shared` is what holds for every row of them all."""

    panels: list[TablePanel]
    shared: list[str]


def tables_of(view: TableView, panels: list[Panel], labels: Mapping[str, str]) -> Tables:
    """Returns a table for each panel, without blank columns. `labels` replace the names that its notes use."""
    limit = min(view.max_rows or MAX_ROWS, _MAX_ROWS_IN_VIEW // len(panels))
    present = [column for column in view.columns if column.name in panels[0].rows]
    texts = [{column: _cells(panel.rows.head(limit), column, labels) for column in present} for panel in panels]
    everywhere = _take_shared(texts)
    drawn = []
    for panel, cells in zip(panels, texts, strict=True):
        shared = _take_shared([cells])
        columns = [column for column in present if set(cells[column]) - {"", MISSING}]
        rows = [list(row) for row in zip(*(cells[column] for column in columns), strict=True)]
        note = limit_note(view, limit, len(panel.rows), "rows", by_size=False)
        drawn.append(TablePanel(panel.title, columns, rows, shared, note))
    return Tables(drawn, everywhere)


def _take_shared(tables: list[dict[Column, list[str]]]) -> list[str]:
    """Removes from the cells what every row of these tables says, and returns it in sentences."""
    shared: list[str] = []
    for column in tables[0]:
        if not (column.once or column.name == "note") or sum(len(table[column]) for table in tables) < 2:
            continue
        clauses = [[_clauses(cell, column) for cell in table[column]] for table in tables]
        common = [each for each in clauses[0][0] if all(each in cell for table in clauses for cell in table)]
        for table, cells in zip(tables, clauses, strict=True):
            table[column] = ["; ".join(each for each in cell if each not in common) for cell in cells]
        shared += [(column.once or "For every row: {}.").format("; ".join(common))] if common else []
    return shared


def _clauses(cell: str, column: Column) -> list[str]:
    """Returns the clauses of a note, or the whole of any other cell that is not blank."""
    parts = [part.strip() for part in _CLAUSE.findall(cell)] if column.name == "note" else [cell]
    return [part for part in parts if part not in ("", MISSING)]


def _cells(rows: pd.DataFrame, column: Column, labels: Mapping[str, str]) -> list[str]:
    """Returns a column's cells: numbers in its format, each with its interval if it has one, or else text."""
    if column.name == "note":
        return [with_labels(_text(note), labels) for note in rows["note"]]
    if not column.number_format:
        return list(map(_text, rows[column.name]))
    numbers = [format_cell(value, column.number_format) for value in rows[column.name]]
    if column.interval is None:
        return numbers
    figures = zip(numbers, rows[column.name], rows[column.interval[0]], rows[column.interval[1]], strict=True)
    return [number + _interval(value, low, high, column.number_format) for number, value, low, high in figures]


def _interval(value: float, low: float, high: float, number_format: str) -> str:
    """Returns an interval in brackets, or nothing for a value that is exact or has none."""
    if pd.isna(value) or pd.isna(low) or low == high:
        return ""
    start = format_cell(low, number_format)
    return f" (from {start})" if pd.isna(high) else f" ({start} to {format_cell(high, number_format)})"


def _text(value: object) -> str:
    """Returns a value as text: yes or no for a boolean, and nothing for a missing value."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)
