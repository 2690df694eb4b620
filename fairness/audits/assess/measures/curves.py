"""Builds the tables that follow each group along the scores: `roc`, `lift`, `calibration` and `score_distribution`."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.group_statistics import LIFT_COLUMNS, GroupStatistics
from fairness.audits.assess.measures.group_tables import per_group_table
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.summary import CALIBRATION_STEP, Summary, Term, divide
from fairness.stats.estimate import FloatArray

# More bins than this would not show in the report's chart.
_MAX_DISTRIBUTION_BINS = 50
_BOXES = ("tp", "fp", "tn", "fn")
# A table's values: the position of each row's group, and then one array for each of its columns.
_Values = Sequence[np.ndarray]


def curves(measured: MetricValues) -> dict[str, pd.DataFrame]:
    """Returns the tables `roc`, `lift` and `calibration`. Each has rows only if the metric that sums it up applies."""
    tables = {
        "roc": ("auc_grid", _roc, ("cutoff", *_BOXES, "tpr", "fpr")),
        "lift": ("lift", _lift, LIFT_COLUMNS),
        "calibration": (
            "calibration_error",
            _calibration,
            ("bin_low", "bin_high", "n", "mean_prediction", "event_rate"),
        ),
    }
    return {
        name: _table(measured.summary, columns, values(measured.stats) if metric in measured.values else None)
        for name, (metric, values, columns) in tables.items()
    }


def score_distribution(stats: GroupStatistics) -> pd.DataFrame:
    """Returns a histogram of each group's probabilities or scores. Its bins end at cutoffs, so its counts are exact."""
    summary, design, columns = stats.summary, stats.summary.design, ("bin_low", "bin_high", "n", "share")
    if not design.classifies or design.hard_decisions:
        return _table(summary, columns, None)
    edges, groups = _distribution_edges(stats), stats.group_count
    # Ranges start at the end of the scale where every row is predicted as the event, which may be the high end.
    starts = edges[:: design.sign][:-1]
    rows, weight = (summary.between(starts, term).sum(axis=2)[:, :: design.sign] for term in (Term.ROWS, Term.WEIGHT))
    share = divide(weight, weight.sum(axis=1, keepdims=True))
    bins = [np.repeat(np.arange(groups), len(starts)), np.tile(edges[:-1], groups), np.tile(edges[1:], groups)]
    return _table(summary, columns, [*bins, rows.ravel(), share.ravel()])


def _distribution_edges(stats: GroupStatistics) -> FloatArray:
    """Returns the rising edges of the histogram's bins. Those of a score include its cutoff."""
    design, settings = stats.summary.design, stats.settings
    if design.scale:
        edges = design.scale.edges
    else:
        edges = np.append(Grid(min(settings.roc_step, CALIBRATION_STEP)).cutoffs, 1.0)
    edges = np.append(edges[: -1 : ceil((len(edges) - 1) / _MAX_DISTRIBUTION_BINS)], edges[-1])
    splits_a_bin = design.scale and not design.cutoff_varies and edges[0] < settings.cutoff < edges[-1]
    return np.union1d(edges, [settings.cutoff]) if splits_a_bin else edges


def _roc(stats: GroupStatistics) -> _Values:
    roc, groups = stats.roc, np.arange(stats.group_count)
    points = [*(roc.boxes[box] for box in _BOXES), roc.tpr, roc.fpr]
    return [np.repeat(groups, len(roc.cutoffs)), np.tile(roc.cutoffs, len(groups)), *(each.ravel() for each in points)]


def _lift(stats: GroupStatistics) -> _Values:
    return [stats.lift[name] for name in ("group", *LIFT_COLUMNS)]


def _calibration(stats: GroupStatistics) -> _Values:
    rows, weight, score, events = stats.calibration
    filled, edges = np.nonzero(rows), np.append(Grid(CALIBRATION_STEP).cutoffs, 1.0)
    means = [divide(sums, weight)[filled] for sums in (score, events)]
    return [filled[0], edges[filled[1]], edges[filled[1] + 1], rows[filled], *means]


def _table(summary: Summary, columns: Sequence[str], values: _Values | None) -> pd.DataFrame:
    """Returns a per-group table with these columns. Without values it has no rows."""
    groups, *filled = values or [np.empty(0)] * (len(columns) + 1)
    return per_group_table(summary, groups.astype(np.int64), dict(zip(columns, filled, strict=True)))
