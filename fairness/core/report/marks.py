"""Prepares dot, bar and waterfall charts, which have one labelled row for each value, for the report's template."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from fairness.core.report.panels import Panel, limit_note
from fairness.core.report.scale import Scale, floats, format_cell, round_scale
from fairness.core.views import AxisView, Waterfall

# Limits for one panel, and for all panels of a view, that keep the page readable and small.
MAX_MARKS = 100
_MAX_MARKS_IN_VIEW = 1_000


@dataclass(frozen=True)
class Mark:
    """One dot or bar. `at` and `span` place its value and interval in percent of the axis, or are None if missing.

    `start` is where a step of a waterfall begins, and `at` then where it ends. It is None for any other mark.
    """

    label: str
    value: str
    interval: str
    at: float | None
    span: tuple[float, float] | None
    doubtful: bool
    start: float | None = None


@dataclass(frozen=True)
class MarkChart:
    """One dot or bar chart. `ticks`, `zero` and `reference` are positions in percent of the axis."""

    title: str
    against: list[str]
    marks: list[Mark]
    ticks: list[tuple[float, str]]
    zero: float
    reference: float | None
    note: str


def mark_charts(view: AxisView, panels: list[Panel]) -> list[MarkChart]:
    """Returns a chart for each panel, or none if every value is missing."""
    limit = min(MAX_MARKS, _MAX_MARKS_IN_VIEW // len(panels))
    if all(panel.rows[view.value].isna().all() for panel in panels):
        return []
    shown = [panel.rows.head(limit) for panel in panels]
    scales = [_scale(view, [rows]) for rows in shown] if view.own_scale else [_scale(view, shown)] * len(shown)
    return [
        MarkChart(
            title=panel.title,
            against=list(panel.rows[view.against].dropna().unique()) if view.against else [],
            marks=list(_marks(view, rows, scale)),
            ticks=scale.labels(view.number_format),
            zero=scale.percent(0),
            reference=None if view.reference is None else scale.percent(view.reference),
            note=limit_note(view, limit, len(panel.rows), "rows"),
        )
        for panel, rows, scale in zip(panels, shown, scales, strict=True)
    ]


def _scale(view: AxisView, parts: list[pd.DataFrame]) -> Scale:
    """Returns an axis that covers zero, the reference, and the values and intervals in all of `parts`."""
    values = [value for rows in parts for name in (view.low, view.high) for value in floats(rows, name)]
    values += [end for rows in parts for _, end in _extents(view, rows)]
    return round_scale([0, view.reference or 0, *values], max_steps=4)


def _extents(view: AxisView, rows: pd.DataFrame) -> Iterator[tuple[float | None, float]]:
    """Yields where each row's mark starts and ends. Only a step of a waterfall has a start."""
    totals = floats(rows, view.total) if isinstance(view, Waterfall) else [1.0] * len(rows)
    reached = 0.0
    for value, is_total in zip(floats(rows, view.value), totals, strict=True):
        start, end = (None, value) if is_total else (reached, reached + value)
        reached = reached if math.isnan(end) else end
        yield start, end


def _marks(view: AxisView, rows: pd.DataFrame, scale: Scale) -> Iterator[Mark]:
    """Yields the dot or bar for each row."""
    columns = (floats(rows, name) for name in (view.value, view.low, view.high, view.doubtful))
    for label, (start, end), value, low, high, doubtful in zip(
        rows[view.label], _extents(view, rows), *columns, strict=True
    ):
        bounded = not (math.isnan(value) or math.isnan(low) or math.isnan(high))
        yield Mark(
            label=str(label),
            value=format_cell(value, view.number_format),
            interval=" to ".join(format_cell(limit, view.number_format) for limit in (low, high)) if bounded else "",
            at=None if math.isnan(value) else scale.percent(end),
            span=(scale.percent(low), scale.percent(high)) if bounded else None,
            doubtful=doubtful == 1,
            start=None if start is None else scale.percent(start),
        )
