"""Builds all the tables of one value of `by`, or without `by` of the whole table."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fairness.audits.assess.measures import curves, gaps, group_tables
from fairness.audits.assess.measures.comparisons import comparisons
from fairness.audits.assess.measures.controlled import controlled_tables
from fairness.audits.assess.measures.cutoff_tradeoff import cutoff_tradeoff
from fairness.audits.assess.measures.disparities import disparities
from fairness.audits.assess.measures.impact import impact
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.measures.misreading import Misreading
from fairness.audits.assess.measures.overall import overall
from fairness.audits.assess.parts import Tables, concatenated
from fairness.audits.assess.probabilities.measuring import EstimatedVariable
from fairness.audits.assess.probabilities.tables import estimator_tables


@dataclass(frozen=True)
class Part:
    """One value of `by`: its recorded variables together, each estimated one, and why its gaps cannot be trusted."""

    recorded: MetricValues
    estimated: list[EstimatedVariable]
    misread: Misreading | None
    families: int

    @cached_property
    def blocks(self) -> list[tuple[MetricValues, gaps.Gaps, Tables]]:
        """The metrics, gaps and tables of the recorded variables, and then of each estimated one."""
        found = [
            (self.recorded, gaps.bias_gaps(self.recorded)),
            *((each.measured, each.gaps) for each in self.estimated),
        ]
        return [(measured, bias, _tables(measured, bias, self.families)) for measured, bias in found]

    @property
    def tables(self) -> Tables:
        tables = concatenated([*(own for _, _, own in self.blocks), *map(estimator_tables, self.estimated)])
        if (placeholder := self.recorded.summary.placeholder) is None:
            return tables
        return {
            name: table[table["variable"] != placeholder].reset_index(drop=True) if "variable" in table else table
            for name, table in tables.items()
        }


def _tables(measured: MetricValues, bias: gaps.Gaps, families: int) -> Tables:
    """Returns the tables of one Summary in their published order. `checks` only holds its place in that order."""
    summary, max_differences = measured.summary, gaps.gap_table(measured, gaps.largest_differences(measured))
    of_gaps = {
        "group_metrics": group_tables.group_metrics(measured),
        "group_intervals": group_tables.group_intervals(measured),
        "bias_metrics": gaps.gap_table(measured, bias),
        "max_differences": max_differences.drop(columns=["ci_low", "ci_high"]),
        "comparisons": comparisons(measured),
    }
    if summary.is_estimated:
        # The skipped rows are listed once, with the recorded variables.
        quality = group_tables.data_quality(replace(summary, skipped={}))
        return {
            **of_gaps,
            "impact": impact(measured),
            "data_quality": quality,
            "disparities": disparities(measured, families),
        }
    return {
        **of_gaps,
        **curves.curves(measured),
        "impact": impact(measured),
        "cutoff_tradeoff": cutoff_tradeoff(measured),
        "score_distribution": curves.score_distribution(measured.stats),
        **controlled_tables(measured),
        "crossed": group_tables.crossed(measured),
        "checks": pd.DataFrame(),
        "data_quality": group_tables.data_quality(summary),
        "overall": overall(measured),
        "disparities": disparities(measured, families),
    }
