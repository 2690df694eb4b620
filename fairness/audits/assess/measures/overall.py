"""Builds the table `overall`: the metrics of `group_metrics` for all rows together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.group_statistics import LIFT_COLUMNS, GroupStatistics
from fairness.audits.assess.measures.group_tables import group_metrics
from fairness.audits.assess.measures.metric_values import MetricValues, measure
from fairness.audits.assess.measures.metrics import AGAINST_BACKGROUND
from fairness.audits.assess.overlay import Overlay
from fairness.audits.assess.ranking import with_error_bound
from fairness.audits.assess.summary import EVENT, NON_EVENT, Cells, Summary, add_up, divide
from fairness.stats.estimate import FloatArray


def overall(measured: MetricValues) -> pd.DataFrame:
    """Returns one row, which covers the rows without a sensitive value and those of small groups too."""
    everyone = measure(measured.summary.as_one_group(), measured.settings, {})
    per_group_only = {metric.name for metric in AGAINST_BACKGROUND}
    names = [name for name in everyone.metrics if name not in per_group_only]
    values = {name: everyone.values[name] for name in names}
    reasons = {name: everyone.reasons[name] for name in names}
    if "auc" in values and measured.summary.cells.is_open.any():
        for name, value in _ranking_metrics(everyone, _narrowest_cells(measured.summary)).items():
            values[name] = np.where(np.isnan(values[name]), np.nan, value)
    unavailable = {name: why for name, why in everyone.unavailable.items() if name not in per_group_only}
    table = group_metrics(replace(everyone, values=values, reasons=reasons, unavailable=unavailable))
    return table.drop(columns=["variable", "level"])


def _narrowest_cells(summary: Summary) -> Cells:
    """Returns the cells of the variable that hides least of the order of the rows. Each variable covers all rows."""
    cells = summary.cells
    widths = add_up(cells.rows.sum(axis=1) * (cells.high - cells.low), cells.group, len(summary.groups))
    return cells.take(np.isin(cells.group, min(summary.variables.values(), key=lambda groups: widths[groups].sum())))


def _ranking_metrics(everyone: MetricValues, cells: Cells) -> dict[str, FloatArray]:
    """Returns the AUC and the lift metrics, for which the ranking of `as_one_group` is too rough."""
    overlay, events, non_events = Overlay(cells), cells.weight[:, EVENT], cells.weight[:, NON_EVENT]
    pairs = (overlay.weight_below(non_events) * events).sum(axis=1, keepdims=True)
    auc, error_bound = with_error_bound(divide(pairs, events.sum() * non_events.sum()))
    ranked = GroupStatistics(replace(everyone.summary, cells=overlay.as_cells()), everyone.settings)
    lift = {name: ranked.at_selection_depth(name) for name in LIFT_COLUMNS if name in everyone.values and name != "n"}
    return {"auc": auc, "auc_error_bound": error_bound, **lift}
