"""Puts together all that an assessment reports of a Summary."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from fairness.assess.measure import gaps, group_tables
from fairness.assess.measure.across_scores import cutoff_tradeoff, score_distribution
from fairness.assess.measure.basis import Basis
from fairness.assess.measure.checks import check_table
from fairness.assess.measure.comparisons import comparisons
from fairness.assess.measure.controlled import controlled_tables
from fairness.assess.measure.controlled_findings import controlled_findings
from fairness.assess.measure.crossed import crossed
from fairness.assess.measure.findings import findings
from fairness.assess.measure.impact import impact, impact_findings
from fairness.assess.measure.intervals import group_intervals
from fairness.assess.measure.layout import layout_of
from fairness.assess.measure.measured import measure
from fairness.assess.measure.references import find_references, reference_levels
from fairness.assess.settings import AssessSettings
from fairness.assess.summary import Summary
from fairness.result import Layout


@dataclass(frozen=True)
class Outcome:
    tables: dict[str, pd.DataFrame]
    findings: list[str]
    layout: Layout


def outcome_of(summary: Summary, settings: AssessSettings, levels: Mapping[str, str] | None = None) -> Outcome:
    """`levels` are the references, when they were found in more than this Summary."""
    measured = measure(Basis(summary, settings))
    references = find_references(
        summary, reference_levels(summary, settings.reference_level) if levels is None else levels
    )
    bias = gaps.bias_gaps(measured, references)
    tables = {
        "group_metrics": group_tables.group_metrics(measured),
        "group_intervals": group_intervals(measured),
        "bias_metrics": gaps.bias_table(measured, bias),
        "max_differences": gaps.gap_table(measured, gaps.largest_differences(measured)),
        "comparisons": comparisons(measured, references),
        **group_tables.curves(measured.basis),
        "impact": impact(measured.basis),
        "cutoff_tradeoff": cutoff_tradeoff(measured, references),
        "score_distribution": score_distribution(measured.basis),
        **controlled_tables(measured, references),
        "crossed": crossed(measured),
        "checks": check_table(measured, bias),
        "data_quality": group_tables.data_quality(summary),
    }
    further = [*controlled_findings(measured, tables), *impact_findings(tables["impact"])]
    return Outcome(tables, findings(measured, references, bias, further), layout_of(measured))
