"""Prepares heat maps for the report's template."""

import math
from dataclasses import dataclass

import numpy as np

from fairness.core.report.panels import Panel, limit_note
from fairness.core.report.scale import floats, format_cell
from fairness.core.report.tables import MAX_ROWS
from fairness.core.views import HeatMap

# Limits for one panel, and for all panels of a view, that keep the page readable and small.
MAX_HEAT_COLUMNS = 16
_MAX_CELLS_IN_VIEW = 4_000
_WHITE, _BLUE, _BROWN = np.array([247, 250, 252]), np.array([8, 69, 130]), np.array([127, 59, 8])
# From this depth of colour on, white text is easier to read than black.
_DARK_DEPTH = 0.68


@dataclass(frozen=True)
class HeatCell:
    """One cell of a heat map. `dark` says that its background needs light text."""

    value: str
    count: str
    color: str
    dark: bool


@dataclass(frozen=True)
class HeatMapPanel:
    """One heat map. Each row is a label and its cells, with None where the table has no such cell."""

    title: str
    columns: list[str]
    rows: list[tuple[str, list[HeatCell | None]]]
    note: str


def heat_map_panels(view: HeatMap, panels: list[Panel]) -> list[HeatMapPanel]:
    """Returns a heat map for each panel. All share one colour scale and one order of columns."""
    values = [value for panel in panels for value in floats(panel.rows, view.value)]
    darkest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    # One order for all panels, even where one lacks a column's first cell.
    order = dict.fromkeys(name for panel in panels for name in panel.rows[view.column].astype(str))
    drawn = []
    for panel in panels:
        rows, columns = (panel.rows[name].astype(str).tolist() for name in (view.row, view.column))
        figures = zip(floats(panel.rows, view.value), floats(panel.rows, view.count), strict=True)
        cells = dict(zip(zip(rows, columns, strict=True), figures, strict=True))
        rows, present = list(dict.fromkeys(rows)), set(columns)
        columns = [name for name in order if name in present]
        shown = columns[:MAX_HEAT_COLUMNS]
        limit = min(MAX_ROWS, _MAX_CELLS_IN_VIEW // len(panels) // len(shown))
        shades = [
            (row, [_heat_cell(view, *cells[row, each], darkest) if (row, each) in cells else None for each in shown])
            for row in rows[:limit]
        ]
        notes = [
            limit_note(view, limit, len(rows), "rows", by_size=False),
            limit_note(view, len(shown), len(columns), "columns", by_size=False),
        ]
        drawn.append(HeatMapPanel(panel.title, shown, shades, " ".join(filter(None, notes))))
    return drawn


def _heat_cell(view: HeatMap, value: float, count: float, darkest: float) -> HeatCell:
    """Returns a cell that is blue if positive and brown if negative, at full depth where |value| is `darkest`."""
    depth = 0 if math.isnan(value) else min(abs(value) / darkest, 1)
    red, green, blue = (_WHITE + depth * ((_BROWN if value < 0 else _BLUE) - _WHITE)).round().astype(int)
    rows = "" if math.isnan(count) else f"n = {count:,.0f}"
    color = f"#{red:02x}{green:02x}{blue:02x}"
    return HeatCell(format_cell(value, view.number_format), rows, color, dark=depth > _DARK_DEPTH)
