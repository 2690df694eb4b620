"""Prepares line charts for the report's template, as SVG paths in a square of 100 by 100."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.core.report.panels import Panel, limit_note
from fairness.core.report.scale import Scale, floats, format_cell, round_scale
from fairness.core.views import Column, Lines
from fairness.core.wording import shortened

# As many as the style sheet has colours and dashes that anyone can tell apart.
LINES_IN_CHART = 6
# These keep the page small. A chart is about 250 pixels wide, so more points would not show.
_MAX_CHARTS, _MAX_CHARTS_IN_PANEL, _MAX_POINTS = 24, 10, 250
# An axis of text has room for this many labels, of this length.
_TEXT_TICKS, _TICK_LENGTH = 4, 12
_SHORT_TEXT_TICKS, _SHORT_TICK_LENGTH = 12, 3
_MAX_POINTS_WITH_DOTS = 24


@dataclass(frozen=True)
class Line:
    """One line, as three SVG paths: the line itself, its dots and its points' intervals.

    `failures` are the points that failed a check, each with its position and its value of x.
    """

    label: str
    path: str
    dots: str
    intervals: str
    failures: list[tuple[float, float, str]]


@dataclass(frozen=True)
class LineChart:
    """One chart. Ticks are positions with their labels, as is `limit`. `guides` is an SVG path."""

    title: str
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    guides: str
    limit: tuple[float, str] | None
    note: str


_ToX = Callable[[pd.DataFrame, str], list[float]]


@dataclass(frozen=True)
class _Axes:
    """The axes of a chart. `to_x` gives the x positions of some rows' values in a column."""

    to_x: _ToX
    x_ticks: list[tuple[float, str]]
    y_scale: Scale
    guides: str


def line_charts(view: Lines, panels: list[Panel]) -> list[LineChart]:
    """Returns the charts of all panels, on shared axes. A panel with many lines becomes several charts."""
    rows = pd.concat([panel.rows for panel in panels])
    columns = [column for column in view.y if column.name in rows and rows[column.name].notna().any()]
    if not columns:
        return []
    shared, number_format = _axes_of(view, rows, rows, columns), columns[0].number_format
    charts_in_panel = max(1, min(_MAX_CHARTS_IN_PANEL, _MAX_CHARTS // len(panels)))
    charts = []
    for panel in panels:
        axes = _axes_of(view, rows, panel.rows, columns) if view.own_scale else shared
        y_ticks, height = axes.y_scale.labels(number_format), floats(panel.rows, view.limit)[0]
        limit = None if math.isnan(height) else (axes.y_scale.percent(height), format_cell(height, number_format))
        lines, note = _panel_lines(view, panel.rows, columns, axes, charts_in_panel * LINES_IN_CHART)
        parts = [lines[start : start + LINES_IN_CHART] for start in range(0, len(lines), LINES_IN_CHART)]
        for number, part in enumerate(parts, 1):
            title = f"{panel.title} ({number} of {len(parts)})" if len(parts) > 1 else panel.title
            is_last = number == len(parts)
            charts.append(LineChart(title, part, axes.x_ticks, y_ticks, axes.guides, limit, note if is_last else ""))
    return charts


def _axes_of(view: Lines, rows: pd.DataFrame, on_y: pd.DataFrame, columns: list[Column]) -> _Axes:
    """Returns axes on which x covers `rows`, and y the values, intervals and limits of the rows `on_y`.

    With a diagonal reference, x has the same scale as y.
    """
    names = [*(column.name for column in columns), view.low, view.high, view.limit]
    covered = [*([] if view.own_scale else [0]), *(y for name in names for y in floats(on_y, name))]
    if view.reference is None:
        y_scale, guides = round_scale(covered), ""
    elif view.reference == "diagonal":
        y_scale, guides = round_scale([*covered, *floats(rows, view.x.name)]), "M0,0L100,100"
    else:
        y_scale = round_scale([*covered, view.reference])
        guides = f"M0,{y_scale.percent(view.reference)}H100"
    to_x, x_ticks, x_scale = _x_axis(view, rows, y_scale if view.reference == "diagonal" else None)
    if view.x_reference is not None and x_scale:
        guides += f"M{x_scale.percent(view.x_reference)},0V100"
    return _Axes(to_x, x_ticks, y_scale, guides)


def _panel_lines(
    view: Lines, rows: pd.DataFrame, columns: list[Column], axes: _Axes, limit: int
) -> tuple[list[Line], str]:
    """Returns a line for each value of the view's `label` and each column, up to `limit`, and a note on omissions."""
    labeled = rows.groupby(rows[view.label].astype(str), sort=False) if view.label else [("", rows)]
    series = [(label, points, column) for label, points in labeled for column in columns]
    lines, thinning_note = [], ""
    for label, points, column in series[:limit]:
        if len(points) > _MAX_POINTS:
            points = points.iloc[np.linspace(0, len(points) - 1, _MAX_POINTS).round().astype(int)]
            thinning_note = f"Long lines are drawn through {_MAX_POINTS} of their points."
        name = " · ".join(filter(None, [label, column.heading if len(view.y) > 1 else ""]))
        lines.append(_line(view, name, points, column.name, axes))
    return lines, " ".join(filter(None, [limit_note(view, limit, len(series), "lines"), thinning_note]))


def _x_axis(view: Lines, rows: pd.DataFrame, given: Scale | None) -> tuple[_ToX, list[tuple[float, str]], Scale | None]:
    """Returns a function from rows and a column to x positions, the ticks, and the scale (None if x is text)."""
    if pd.api.types.is_numeric_dtype(rows[view.x.name]):
        marked = [] if view.x_reference is None else [view.x_reference]
        scale = given or round_scale([*floats(rows, view.x.name), *floats(rows, view.x_end), *marked])
        return lambda part, name: _positions(part, name, scale), scale.labels(view.x.number_format), scale
    names = list(rows[view.x.name].sort_index().astype(str).unique())
    if view.x.name in view.where:
        names.sort(key=view.where[view.x.name].index)
    positions = {name: round((at + 0.5) / len(names) * 100, 2) for at, name in enumerate(names)}
    # Counted from the end, since the latest period matters most.
    step = math.ceil(len(names) / (_TEXT_TICKS if max(map(len, names)) > _SHORT_TICK_LENGTH else _SHORT_TEXT_TICKS))
    ticks = [(position, shortened(name, _TICK_LENGTH)) for name, position in positions.items()]
    return lambda part, name: [positions[value] for value in part[name].astype(str)], ticks[::-step][::-1], None


def _positions(rows: pd.DataFrame, column: str | None, scale: Scale) -> list[float]:
    """Returns where a column's values lie on the axis, in percent. A missing value stays NaN."""
    return [scale.percent(value) if not math.isnan(value) else value for value in floats(rows, column)]


def _line(view: Lines, label: str, points: pd.DataFrame, column: str, axes: _Axes) -> Line:
    """Returns the SVG paths of one column's points. A missing value breaks the line."""
    xs = axes.to_x(points, view.x.name)
    ends = axes.to_x(points, view.x_end) if view.x_end else xs
    ys, lows, highs = (_positions(points, name, axes.y_scale) for name in (column, view.low, view.high))
    path, dots, intervals, joined, last = [], [], [], False, math.nan
    for x, end, y, low, high in zip(xs, ends, ys, lows, highs, strict=True):
        if math.isnan(x + y):
            joined = False
            continue
        # A range that the table skips has no step, so none is drawn across it.
        joined = joined and (not view.x_end or x == last)
        path.append(f"{'L' if joined else 'M'}{x},{y}" + (f"H{end}" if view.x_end else ""))
        if not view.x_end and (len(xs) <= _MAX_POINTS_WITH_DOTS or not joined):
            dots.append(f"M{x},{y}h0")
        if not math.isnan(low + high):
            intervals.append(f"M{x},{low}V{high}")
        joined, last = True, end
    failed = points[view.status] == "fail" if view.status else [False] * len(points)
    names = (shortened(str(name), _TICK_LENGTH) for name in points[view.x.name])
    failures = [(x, y, name) for x, y, name, fails in zip(xs, ys, names, failed, strict=True) if fails and y >= 0]
    return Line(label if path else f"{label} (no values)", "".join(path), "".join(dots), "".join(intervals), failures)
