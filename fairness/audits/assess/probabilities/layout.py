"""What the report shows of variables that are known only as probabilities."""

from collections.abc import Sequence
from dataclasses import replace

from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import GAP_NAMES
from fairness.audits.assess.parities import DISPARATE_IMPACT
from fairness.audits.assess.probabilities.sentences import ASSUMPTIONS
from fairness.audits.assess.score_sections import SIZE
from fairness.audits.assess.trend import ByValues, for_each_value
from fairness.core.layout import Block
from fairness.core.views import Column, Dots, Lines, Section, TableView, View

_GROUP, _ESTIMATOR = Column("level", "group"), Column("estimator", "estimator")


# fmt: off
def estimators_block(measured: MetricValues, sentences: Sequence[str], by: ByValues | None) -> Block:
    """Returns the part of the opening that sets the outcome under the two estimators side by side."""
    outcome, classifies = outcome_of(measured).metric, measured.summary.design.classifies
    chart = Dots(
        table="proxy_estimates", where={"metric": [outcome]}, panels=["variable", "metric", "estimator"], size=SIZE,
        names=_metric_names(measured), label="level", value="value", low="ci_low", high="ci_high",
        number_format=".1%" if classifies else ".4g",
    )
    gaps = replace(_gaps_view(), where={"metric": [DISPARATE_IMPACT.name if classifies else "predictive_parity"]})
    views: list[View] = [chart, gaps]
    if by:
        featured = replace(by, values=[*by.featured][:1], featured={})
        views = [for_each_value(view, featured) for view in views]
    return Block(heading="Estimated groups", sentences=[*sentences[:1], ASSUMPTIONS, *sentences[1:]], views=views)


def estimator_section() -> Section:
    """Returns the section with every gap under each estimator, and with how much the probabilities say."""
    groups = TableView(
        table="proxy_groups", title="How much the probabilities say", panels=["variable"],
        columns=[_GROUP, Column("n", "expected rows", ",.0f"),
                 Column("highest_probability", "highest probability", ".2f"),
                 Column("equivalent_rows", "worth this many known members", ",.0f"), Column("set_aside", "set aside")],
    )
    return Section("The two estimators", f"{ASSUMPTIONS} Both assume that the probabilities are calibrated. The table "
                   "proxy_estimates has every rate and mean under each.", [_gaps_view(), groups])


def self_report_section(measured: MetricValues) -> Section:
    """Returns the section on the rows that report their group. It covers all values of `by` together."""
    calibration = Lines(
        table="proxy_calibration", title="Calibration of the probabilities", panels=["variable", "level"],
        caption="On the diagonal, a probability of 30% means that 30% of such people report the group.",
        x=Column("mean_probability", "mean probability", ".0%"),
        y=[Column("reported_share", "report the group", ".0%")], low="ci_low", high="ci_high", reference="diagonal",
    )
    level, change = (".1%", "+.1%") if measured.summary.design.classifies else (".4g", "+.3g")
    errors = TableView(
        table="proxy_validation", title="Each estimator against the reported groups", panels=["variable", "metric"],
        where={"metric": [outcome_of(measured).metric]}, names=_metric_names(measured),
        columns=[_GROUP, _ESTIMATOR, Column("n", "rows", ",.0f"), Column("reported", "as reported", level),
                 Column("estimate", "estimated", level),
                 Column("error", "error (interval)", change, interval=("error_low", "error_high"))],
    )
    return Section("Self-reported groups", "Where people report their group, the estimates can be held against the "
                   "truth. These figures use only those rows.", [errors, calibration])


def _gaps_view() -> TableView:
    return TableView(
        table="proxy_gaps", panels=["variable"], names={"metric": GAP_NAMES},
        columns=[Column("metric", "measure"), _ESTIMATOR,
                 Column("value", "figure (interval)", ".3f", interval=("ci_low", "ci_high")),
                 Column("compare", "between"), Column("base", "and")],
    )
# fmt: on


def _metric_names(measured: MetricValues) -> dict[str, dict[str, str]]:
    return {"metric": {name: metric.label for name, metric in measured.metrics.items()}}
