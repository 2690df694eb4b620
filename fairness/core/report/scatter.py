"""Prepares scatter charts for the report's template, with positions in a square of 100 by 100."""

import math
from dataclasses import dataclass

import pandas as pd

from fairness.core.report.panels import Panel
from fairness.core.report.scale import floats, format_cell, round_scale
from fairness.core.views import Scatter


@dataclass(frozen=True)
class Point:
    """One dot. `tip` gives its name and values, and `called` is the word that stands beside it, if any."""

    x: float
    y: float
    tip: str
    is_joined: bool
    called: str


@dataclass(frozen=True)
class ScatterChart:
    """One chart. Ticks are positions with their labels, and `path` is the SVG path through the joined points."""

    title: str
    points: list[Point]
    path: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    note: str = ""


def scatter_charts(view: Scatter, panels: list[Panel]) -> list[ScatterChart]:
    """Returns a chart for each panel that has a point. They share the x axis, and each has its own y axis."""
    x_scale = round_scale(x for panel in panels for x in floats(panel.rows, view.x.name))
    charts = []
    for panel in panels:
        y_scale, points = round_scale(floats(panel.rows, view.y.name)), []
        for row in panel.rows.to_dict("records"):
            x, y, called = row[view.x.name], row[view.y.name], row.get(view.called)
            if pd.isna(x) or pd.isna(y) or not math.isfinite(x + y):
                continue
            tip = f"{row[view.label]}: {format_cell(x, view.x.number_format)}, {format_cell(y, view.y.number_format)}"
            word = "" if pd.isna(called) else str(called)
            points.append(Point(x_scale.percent(x), y_scale.percent(y), tip, bool(row.get(view.joined)), word))
        if points:
            joined = sorted((point.x, point.y) for point in points if point.is_joined)
            path = "".join(f"{'L' if at else 'M'}{x},{y}" for at, (x, y) in enumerate(joined))
            ticks = x_scale.labels(view.x.number_format), y_scale.labels(view.y.number_format)
            # The points that matter most come last, so that no other is drawn over them.
            points.sort(key=lambda point: (bool(point.called), point.is_joined and not point.called))
            charts.append(ScatterChart(panel.title, points, path, *ticks))
    return charts
