"""What the report, the terminal and MLflow's description of an assessment start with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from fairness.audits.assess.findings.selection import Selection
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import good_decisions
from fairness.audits.assess.probabilities.layout import estimators_block
from fairness.audits.assess.trend import ByValues, failing_values_block, trend_views
from fairness.core.findings import Finding
from fairness.core.layout import Block
from fairness.core.views import Column, TableView
from fairness.core.wording import shortened

# The opening should fit a page or two. The table `disparities` has every row.
_MAX_TABLES, _MAX_ROWS = 6, 15


def opening_of(
    measured: MetricValues,
    tables: Mapping[str, pd.DataFrame],
    chosen: Selection,
    number_format: str,
    by: ByValues | None,
    on_estimators: Sequence[Finding] = (),
) -> list[Block]:
    """Returns the warnings, the verdict, a table for each variable and the further findings.

    With `by`, the trend and the values that fail follow the verdict, and only the featured values get tables.
    `on_estimators` are the findings for a block on the variables that are known only as probabilities.
    """

    def sentences(*findings: Finding) -> list[str]:
        return [WORDING.sentence(finding) for finding in findings]

    groups = _groups_view(measured, number_format, _variables_in_order(tables["disparities"], chosen.variable))
    verdict = Block(role="verdict", sentences=sentences(chosen.verdict))
    if chosen.verdict.kind == "untrusted":
        middle = [verdict]
    elif by is None:
        middle = [replace(verdict, views=[groups])]
    else:
        middle = [replace(verdict, views=trend_views(measured, tables, by)), failing_values_block(tables["checks"], by)]
        for value, heading in by.featured.items():
            caption = groups.caption if value == [*by.featured][-1] else ""
            view = replace(groups, where={**groups.where, "by_value": [value]}, caption=caption)
            middle.append(Block(heading=heading, views=[view]))
    if on_estimators and chosen.verdict.kind != "untrusted":
        middle.append(estimators_block(measured, sentences(*on_estimators), by))
    return [
        Block(heading="Read this first", role="warning", sentences=sentences(*chosen.warnings)),
        *middle,
        Block(heading="Further findings", sentences=sentences(*chosen.further)),
    ]


def _variables_in_order(disparities: pd.DataFrame, first: str) -> list[str]:
    """Returns the variables, starting with `first`. If not all fit, those with a significant gap come next."""
    has_gap = disparities.groupby("variable", sort=False)["significant"].any()
    return sorted(has_gap.index, key=lambda name: (name != first, len(has_gap) > _MAX_TABLES and not has_gap[name]))


def _groups_view(measured: MetricValues, number_format: str, variables: list[str]) -> TableView:
    """Returns the tables with each group's outcome against its reference."""
    design, settings, outcome = measured.summary.design, measured.settings, outcome_of(measured)
    label, interval = measured.metrics[outcome.metric].label, f"{settings.confidence * 100:g}% interval"
    if design.classifies:
        counted = good_decisions(design) or ("favourable" if outcome.direction else "selected")
        figures = [
            Column("count", shortened(counted, 30), ",.0f"),
            Column("value", label, ".1%"),
            Column("ratio", f"ratio ({interval})", number_format, interval=("ratio_low", "ratio_high")),
        ]
    else:
        gap = Column(
            "difference", f"gap ({interval})", f"+{number_format}", interval=("difference_low", "difference_high")
        )
        figures = [Column("value", label, number_format), gap]
    caption = [
        "Each interval is for one pair of groups. “Significant” allows for all the pairs that were looked at"
        + (f", in every value of {settings.by}." if settings.by else "."),
        "" if outcome.direction else "Set favorable to see who is worse off.",
        "Rates and means are weighted, and counts are not." if settings.weight else "",
    ]
    return TableView(
        table="disparities",
        panels=["variable"],
        where={"variable": [*variables]},
        columns=[
            Column("level", "group"),
            Column("reference", "reference"),
            Column("n", "rows", ",.0f"),
            *figures,
            Column("significant", "significant"),
            Column("mark", "result", status=True),
        ],
        caption=" ".join(filter(None, caption)),
        max_rows=_MAX_ROWS,
        max_panels=_MAX_TABLES,
    )
