"""What MLflow, the terminal and the report show of an assessment."""

from dataclasses import replace

from fairness.audits.assess.measures.applicable import mean_score_name, metrics_for
from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.impact import FOUR_FIFTHS
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import CHECKS_NOTE, GAP_NAMES, better_scores, left_out_reasons, title_of
from fairness.audits.assess.parities import BIAS_METRICS
from fairness.audits.assess.probabilities.layout import estimator_section, self_report_section
from fairness.audits.assess.score_sections import SIZE, score_sections
from fairness.audits.assess.summary import Summary
from fairness.audits.assess.trend import ByValues, for_each_value, gaps_section
from fairness.core.checks import check_label
from fairness.core.layout import Layout, ShownTable, TrackedMetrics
from fairness.core.views import Bars, Column, Definition, Dots, HeatMap, Section, TableView, View

_VARIABLE, _GROUP = Column("variable", "variable"), Column("level", "group")
_ESTIMATE = Column("value", "figure (interval)", ".3g", interval=("ci_low", "ci_high"))
# What the metrics mean, in words for a reader who is no statistician.
_MEANINGS = {
    "selection_rate": "The share of a group predicted as the event.",
    "favorable_rate": "The share of a group that gets the decision which is good for the person.",
    "tpr": "Of those who had the event, the share predicted to have it.",
    "fpr": "Of those who did not have the event, the share predicted to have it.",
    "fnr": "Of those who had the event, the share not predicted to have it.",
    "ppv": "Of those predicted to have the event, the share who had it.",
    "auc": "The chance that a row with the event scores higher than one without. 0.5 is a coin toss.",
    "mean_error": "The prediction minus the true amount, on average. Above 0, the model predicts too much.",
    "mae": "How far the prediction is from the true amount, on average, in either direction.",
}

# The other names that the tables' notes use.
_OTHER_LABELS = {
    "impact_ratio": "impact ratio",
    "above_median_ratio": "ratio above the median",
    "scoring_ratio": "ratio on the favourable side of the median",
    "min_group_size": "the minimum group size",
    "min_impact_share": "the minimum share",
}


def layout_of(measured: MetricValues, whole: Summary, by: ByValues | None) -> Layout:
    """Returns an assessment's title, MLflow metrics and report sections. With `by`, `measured` is a part of `whole`."""
    design, settings = measured.summary.design, measured.settings
    mean_score = mean_score_name(design)
    if not design.classifies:
        shown = ["mean_prediction", "mean_response", "mean_error", "mae"]
    else:
        shown = [
            outcome_of(measured).metric,
            *(["fpr", "fnr", "ppv", "auc"] if "auc" in measured.metrics else [mean_score]),
        ]
    shown = [name for name in shown if name in measured.metrics]
    metrics = [measured.metrics[name] for name in ("n", *shown)]
    columns = [Column(metric.name, metric.label, metric.number_format) for metric in metrics]
    charted = [name for name in shown if not design.classifies or name not in ("auc", mean_score)]
    figures = TableView(table="group_metrics", panels=["variable"], columns=[_GROUP, *columns, Column("note", "note")])
    everyone = TableView(table="overall", title="All rows together", columns=columns)
    sections = [
        _checks_section(measured),
        _impact_section(measured),
        *([estimator_section()] if settings.group_probabilities else []),
        *_rate_sections(measured, charted),
        _gaps_section(measured),
        *([] if design.hard_decisions else score_sections(measured)),
        Section("Figures by group", "The table group_metrics has these and every other measure.", [figures, everyone]),
        _left_out_section(measured),
    ]
    unknown_crossings = sorted({group.level for group in whole.groups if group.missing and group.parts})
    sections = [replace(each, views=[_without(view, unknown_crossings) for view in each.views]) for each in sections]
    if by:
        sections = [replace(each, views=[for_each_value(view, by) for view in each.views]) for each in sections]
        sections.insert(1, gaps_section(measured, by))
    if settings.self_reported:
        sections.insert(-2, self_report_section(measured))
    labels = {name: metric.label for name, metric in metrics_for(design, settings).items()}
    return Layout(
        title=title_of(design, settings),
        tracked=[
            TrackedMetrics("bias", "bias_metrics", ["variable", "metric"], value="value"),
            TrackedMetrics("group", "group_metrics", ["variable", "level"]),
            TrackedMetrics("overall", "overall", []),
        ],
        shown=[ShownTable("group_metrics", ["variable"], "level", "n", columns)] if design.response and not by else [],
        sections=sections,
        definitions=_glossary(measured),
        labels=labels | GAP_NAMES | _OTHER_LABELS,
        checks_note=CHECKS_NOTE
        if any(name in text.lower() for text in settings.checks for name in BIAS_METRICS)
        else "",
    )


def _glossary(measured: MetricValues) -> list[Definition]:
    """Returns the definitions of the report's terms, and of those metrics and gaps that this assessment has."""
    metrics = measured.metrics
    gaps = [gap for gap in BIAS_METRICS.values() if gap.metrics[0] in metrics]
    design, meanings = measured.summary.design, dict(_MEANINGS)
    mean = metrics["mean_prediction"].label if "mean_prediction" in metrics else ""
    if design.sign < 0:
        meanings["auc"] = meanings["auc"].replace("higher", "lower")
    rate = metrics[outcome_of(measured).metric].label
    if measured.settings.favorable_side:
        del meanings["selection_rate"]
    else:
        del meanings["favorable_rate"]
    return [
        Definition(
            f"{measured.settings.confidence * 100:g}% interval",
            "The values that fit the data, allowing for chance in which rows were observed. "
            "It does not allow for wrong labels, or for rows unlike those the model will meet.",
        ),
        Definition(
            "statistically significant",
            "Too large to put down to chance, after allowing for the number of gaps that were looked at. "
            "It says that a gap is there, and not that it is large or unlawful.",
        ),
        Definition(
            "reference group",
            "The group that others are measured against. Unless it is named, the opening takes the better-off side "
            "of the significant gap that concerns the most people, and other tables take the largest group.",
        ),
        Definition(
            "gap",
            "The highest group minus the lowest, or the largest distance from a named reference group. "
            "It shows that groups differ, and not why.",
        ),
        *(Definition(metrics[name].label, meaning) for name, meaning in meanings.items() if name in metrics),
        *(
            Definition(
                GAP_NAMES[gap.name], gap.definition.replace("mean prediction", mean).replace("selection rate", rate)
            )
            for gap in gaps
        ),
    ]


def _without(view: View, levels: list[str]) -> View:
    """Returns a chart of groups without these levels. A table keeps them."""
    is_chart_of_groups = not isinstance(view, TableView | HeatMap) and view.label == "level"
    return replace(view, without={"level": levels}) if is_chart_of_groups and levels else view


# fmt: off
def _checks_section(measured: MetricValues) -> Section:
    checks = TableView(
        table="checks", where={"status": ["fail", "inconclusive", "pass"]},
        names={"check": {text.strip(): check_label(text) for text in measured.settings.checks}},
        columns=[_VARIABLE, Column("check", "check"), _ESTIMATE, Column("compare", "between"), Column("base", "and"),
                 Column("status", "status", status=True), Column("note", "note")],
    )
    return Section("Checks", f"A check passes when its whole {measured.settings.confidence * 100:g}% interval meets "
                   "the limit, and fails when the whole interval breaks it. Otherwise the data cannot tell. "
                   f"{CHECKS_NOTE}", [checks])


def _gaps_section(measured: MetricValues) -> Section:
    gaps = TableView(
        table="bias_metrics", panels=["variable"], names={"metric": GAP_NAMES},
        columns=[Column("metric", "measure"), replace(_ESTIMATE, number_format=".3f"),
                 Column("base", "between"), Column("compare", "and"), Column("note", "note")],
    )
    return Section("Largest gaps", f"Each {measured.settings.confidence * 100:g}% interval here is the cautious one "
                   "that checks use. It allows for having picked the two groups furthest apart, so it is wider than "
                   "that of the same pair elsewhere in this report. Equal groups would have gaps of 0, and a "
                   "disparate impact of 1.", [gaps])


def _rate_sections(measured: MetricValues, metrics: list[str]) -> list[Section]:
    """Returns the sections that chart these metrics: by group, against the reference, within strata and crossed."""
    settings, classifies = measured.settings, measured.summary.design.classifies
    names = {"metric": {name: metric.label for name, metric in measured.metrics.items()}}
    level, change = (".1%", "+.1%") if classifies else (".4g", "+.4g")
    points = " Differences are in percentage points." if classifies else ""
    values = Dots(
        table="group_intervals", where={"metric": [*metrics]}, panels=["variable", "metric"], names=names, size=SIZE,
        label="level", value="value", low="ci_low", high="ci_high", doubtful="too_small", number_format=level,
        caption="A hollow dot and † mark a figure that rests on fewer than 30 rows: too few to judge.",
        own_scale=not classifies,
    )
    differences = replace(
        values, table="comparisons", value="difference", low="difference_low", high="difference_high", reference=0,
        against="reference", number_format=change, own_scale=True,
    )
    controlled = replace(differences, table="controlled", caption="", doubtful=None)
    outcome = outcome_of(measured).metric
    if classifies:
        # Controlled gaps are in the selection rate, whichever decision is favourable.
        controlled = replace(controlled, where={"metric": [*dict.fromkeys(["selection_rate", *metrics])]})
    # The opening has the outcome, perhaps against another reference.
    differences = replace(differences, where={"metric": [name for name in metrics if name != outcome]})
    crude = TableView(
        table="controlled", title="Gaps that change direction", where={"reversed": [True]}, names=names,
        columns=[_VARIABLE, _GROUP, Column("reference", "against"), Column("metric", "measure"),
                 Column("crude_difference", "overall", change), Column("difference", "within strata", change)],
    )
    crossed = HeatMap(
        table="crossed", panels=["variable", "metric"], names=names, row="row", column="column", value="value",
        count="n", number_format=level,
    )
    return [
        Section("Each group", f"The dot is what was measured, and the line its {settings.confidence * 100:g}% "
                "interval.", [values]),
        Section("Against the reference", "Each group minus the reference group. Where an interval crosses the dashed "
                "line, the data fit no difference too. Each interval is for one comparison: among many, a few miss "
                f"the line by chance.{points}", [differences]),
        Section(f"Allowing for {settings.control_variable}", "The same differences among rows with the same "
                f"{settings.control_variable}, pooled.{points}", [controlled, crude]),
        Section("Intersections", "An even average can hide an uneven crossing. Darker is higher, and n is the "
                "crossing's rows: a cell with few is mostly noise.", [crossed]),
    ]


def _impact_section(measured: MetricValues) -> Section:
    design = measured.summary.design
    better, classifies = better_scores(design, measured.settings), design.classifies
    side = "below" if better == "lower" else "above"
    rate, ratio = ("scoring_rate", "scoring_ratio") if better else ("above_median_rate", "above_median_ratio")
    ratios = Bars(
        table="impact", panels=["variable"], size=SIZE, label="level", value="impact_ratio", reference=FOUR_FIFTHS,
        number_format=".3f", caption="The dashed line is four fifths.",
    )
    what = measured.metrics[outcome_of(measured).metric].label
    if not classifies:
        what = f"share {side} the median" + (", which is the favourable side," if better else "")
        ratios = replace(ratios, value=ratio) if better else ratios
    figures = TableView(
        table="impact", panels=["variable"],
        columns=[_GROUP, Column("n", "rows", ",.0f"), Column("share", "share", ".1%"), Column("rate", "rate", ".1%"),
                 Column("impact_ratio", "impact ratio", ".3f"), Column("below_four_fifths", "below 4/5"),
                 Column("z", "z", ".2f"), Column(rate, f"{side} median", ".1%"),
                 Column(ratio, f"ratio {side} median", ".3f"),
                 Column("unknown", "unknown", ",.0f", once="Rows of unknown group, which are in no ratio: {}."),
                 Column("note", "note")],
    )
    return Section("Impact ratios", f"Each group's {what} over the highest group's. These figures "
                   "are no finding of legal compliance.", [figures, ratios])


def _left_out_section(measured: MetricValues) -> Section:
    reasons = left_out_reasons(measured.summary.design, measured.settings)
    counts = {"rows_read": "read", "rows_used": "used", "rows_left_out": "left out",
              **{reason: f"for {words}" for reason, words in reasons.items()},
              "missing_response": "used without a response", "rows_unmatched": "not in join_table"}
    rows = TableView(
        table="data_quality", panels=["variable"],
        columns=[_GROUP, *(Column(name, heading, ",.0f") for name, heading in counts.items()),
                 Column("excluded_share", "share left out", ".1%")],
    )
    return Section("Rows left out", "Rows lost unevenly between groups can make a gap, or hide one.", [rows])
# fmt: on
