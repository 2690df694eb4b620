"""What an assessment with `by` shows across its values: the trend, those that fail, and those to show in full."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.impact import FOUR_FIFTHS
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import CHECKS_NOTE, GAP_NAMES
from fairness.audits.assess.parities import BIAS_METRICS, DISPARATE_IMPACT
from fairness.core.checks import check_label, worst_first
from fairness.core.layout import Block
from fairness.core.periods import in_time_order
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.views import Column, Dots, Lines, Section, TableView, View
from fairness.core.wording import shortened

# The opening has at most this many charts, listed failures, and failing values with tables of their own.
_MAX_CHARTS, _MAX_FAILURES, _MAX_FAILING_VALUES = 6, 12, 2
# Up to this many values, the report's sections cover them all. More would bury the featured ones.
_MAX_DETAILED_VALUES = 4


@dataclass(frozen=True)
class ByValues:
    """The values of the column `name`.

    Attributes:
        periods: The values from earliest to latest, or None if they are not periods.
        featured: The values that the opening shows in full, each with its heading.
    """

    name: str
    values: list[str]
    periods: list[str] | None
    featured: dict[str, str]

    @classmethod
    def of(cls, name: str, values: list[str], checks: pd.DataFrame, of_verdict: str | None) -> "ByValues":
        """Returns the values, and picks those to show in full: the verdict's, one more that fails, and the latest."""
        periods = in_time_order((value for value in values if value != MISSING_LEVEL), name) or None
        failed = set(checks["by_value"][checks["status"] == "fail"])
        latest_first = [value for value in reversed(periods or values) if value in failed]
        worst = [*dict.fromkeys(filter(None, (of_verdict, *latest_first)))][:_MAX_FAILING_VALUES]
        latest, featured = periods[-1:] if periods else [], {}
        for value in (*worst, *latest):
            reasons = [why for why, holds in (("fails", value in failed), ("is the latest", value in latest)) if holds]
            featured[value] = f"{name} {shortened(value)}" + (f", which {' and '.join(reasons)}" if reasons else "")
        return cls(name, values, periods, featured)

    @property
    def detailed(self) -> list[str]:
        """The values that the report's sections cover."""
        return self.values if len(self.values) <= _MAX_DETAILED_VALUES else [*self.featured]


def trend_views(measured: MetricValues, tables: Mapping[str, pd.DataFrame], by: ByValues) -> list[View]:
    """Returns charts of the checked gaps against their limits, the worst first, or else of the gap in the outcome."""
    checks = worst_first(tables["checks"])
    checks = checks[checks["value"].notna() & (checks["metric"].isin(BIAS_METRICS) | (checks["status"] == "fail"))]
    if checks.empty:
        is_rate = measured.summary.design.classifies
        view = _gap_view(by, [DISPARATE_IMPACT.name if is_rate else "predictive_parity"], measured)
        has_rule = is_rate and outcome_of(measured).direction
        caption = "The line across is four fifths." if has_rule else ""
        return [replace(view, reference=FOUR_FIFTHS if has_rule else None, caption=caption, max_panels=_MAX_CHARTS)]
    where = {name: [*checks[name].unique()] for name in ("check", "variable")}
    names = {"check": {text: check_label(text) for text in where["check"]}}
    shared = _across_values(by, "checks", ["check", "variable"], where, names)
    if isinstance(shared, Lines):
        caption = "Each point has its interval, and ✗ marks one that fails: its whole interval is beyond the limit."
        return [replace(shared, limit="limit", status="status", caption=caption, max_panels=_MAX_CHARTS)]
    limits = checks.drop_duplicates("check").head(_MAX_CHARTS // 2)
    return [
        replace(
            shared,
            where={**where, "check": [text]},
            reference=limit,
            max_panels=2,
            caption="The dashed line is the limit.",
        )
        for text, limit in zip(limits["check"], limits["limit"], strict=True)
    ]


def failing_values_block(checks: pd.DataFrame, by: ByValues) -> Block:
    """Returns the list of the values that fail a check, the latest first."""
    view = TableView(
        table="checks",
        where={"status": ["fail"], "by_value": [*dict.fromkeys([*reversed(by.periods or []), *by.values])]},
        names={"check": {text: check_label(text) for text in checks["check"].unique()}},
        columns=[
            Column("by_value", by.name),
            Column("variable", "variable"),
            Column("check", "check"),
            Column("value", "figure (interval)", ".3g", interval=("ci_low", "ci_high")),
            Column("compare", "between"),
            Column("base", "and"),
            Column("status", "status", status=True),
        ],
        caption=CHECKS_NOTE,
        max_rows=_MAX_FAILURES,
    )
    return Block(heading=f"Values of {by.name} that fail", views=[view])


def gaps_section(measured: MetricValues, by: ByValues) -> Section:
    """Returns the section that follows the main gaps across the values."""
    shown = ("demographic_parity", "equalized_odds", "predictive_parity")
    gaps = _gap_view(by, [name for name in shown if not measured.why_no_gap(BIAS_METRICS[name].metrics)], measured)
    sentence = f"Each value of {by.name} is assessed by itself. At 0 the groups are equal."
    if by.detailed != by.values:
        sentence += " The sections further down show only the values of the opening, and the saved tables have all."
    return Section(f"Gaps by {by.name}", sentence, [replace(gaps, reference=0)])


def for_each_value(view: View, by: ByValues) -> View:
    """Returns the view with a panel for each value in detail, or for a plain table with a column."""
    if isinstance(view, TableView) and not view.panels:
        return replace(view, columns=[Column("by_value", by.name), *view.columns])
    where = dict(view.where)
    where["by_value"] = [*by.detailed]
    return replace(view, panels=["by_value", *view.panels], prefixes={"by_value": by.name}, where=where)


def _gap_view(by: ByValues, gaps: list[str], measured: MetricValues) -> Lines | Dots:
    """Returns the charts of these rows of `bias_metrics` for each variable."""
    names = dict(GAP_NAMES)
    if not measured.summary.design.classifies:
        names["predictive_parity"] = f"gap in {measured.metrics['mean_prediction'].label}"
    return _across_values(by, "bias_metrics", ["variable", "metric"], {"metric": gaps}, {"metric": names})


def _across_values(
    by: ByValues, table: str, panels: list[str], where: Mapping[str, list[str]], names: dict[str, dict[str, str]]
) -> Lines | Dots:
    """Returns charts of a table's `value` with its interval: lines through periods, or else a dot for each value."""
    kept: dict[str, list[str | bool | int | float]] = {column: [*values] for column, values in where.items()}
    if by.periods is None:
        return Dots(
            table=table, panels=panels, where=kept, names=names, own_scale=True,
            label="by_value", value="value", low="ci_low", high="ci_high",
        )  # fmt: skip
    return Lines(
        table=table, panels=panels, where={**kept, "by_value": [*by.periods]}, names=names, own_scale=True,
        x=Column("by_value", by.name), y=[Column("value", "", ".3g")], low="ci_low", high="ci_high",
    )  # fmt: skip
