"""Puts together all that an assessment reports of a Summary."""

from dataclasses import dataclass

import pandas as pd

from fairness.assess.measure import gaps, group_tables
from fairness.assess.measure.basis import Basis
from fairness.assess.measure.comparisons import comparisons
from fairness.assess.measure.findings import findings
from fairness.assess.measure.measured import Measured, measure
from fairness.assess.measure.references import find_references
from fairness.assess.settings import AssessSettings
from fairness.assess.summary import Summary
from fairness.result import Layout, ShownColumn, ShownTable, TrackedMetrics


@dataclass(frozen=True)
class Outcome:
    tables: dict[str, pd.DataFrame]
    findings: list[str]
    layout: Layout


def outcome_of(summary: Summary, settings: AssessSettings) -> Outcome:
    measured = measure(Basis(summary, settings))
    references = find_references(summary, settings.reference_level)
    bias = gaps.bias_gaps(measured, references)
    tables = {
        "group_metrics": group_tables.group_metrics(measured),
        "bias_metrics": gaps.gap_table(measured, bias),
        "max_differences": gaps.gap_table(measured, gaps.largest_differences(measured)),
        "comparisons": comparisons(measured, references),
        **group_tables.curves(measured.basis),
        "data_quality": group_tables.data_quality(summary),
    }
    return Outcome(tables, findings(measured, references, bias), _layout(measured))


def _layout(measured: Measured) -> Layout:
    design, settings = measured.basis.summary.design, measured.basis.settings
    title = f"Bias assessment of {design.predicted[design.event_position]}"
    if design.response:
        title += f" as a prediction of {design.response}" + (f" = {design.event}" if design.event else "")
    if design.classifies and not design.hard_decisions:
        title += f", at cutoff {settings.cutoff:g}"
    if not design.classifies:
        shown = ["mean_prediction", "mean_response", "mean_error", "mae"]
    else:
        shown = (
            ["selection_rate", "fpr", "fnr", "ppv", "auc"] if design.response else ["selection_rate", "mean_prediction"]
        )
    metrics = [measured.metrics[name] for name in ("n", *shown) if name in measured.metrics]
    columns = [ShownColumn(metric.name, metric.label, metric.number_format) for metric in metrics]
    return Layout(
        title=title,
        tracked=[
            TrackedMetrics("bias", "bias_metrics", ["variable", "metric"], value="value"),
            TrackedMetrics("group", "group_metrics", ["variable", "level"]),
        ],
        shown=[ShownTable("group_metrics", ["variable"], "level", "n", columns)],
    )
