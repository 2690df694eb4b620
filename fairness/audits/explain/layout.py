"""Says how the tables of an explanation are shown in the report, the terminal and MLflow."""

import math
from dataclasses import replace

import pandas as pd

from fairness.audits.explain.findings import Selection, Words
from fairness.audits.explain.proxies import STRONG_AUC
from fairness.audits.explain.sentences import WORDING
from fairness.audits.explain.settings import LABELS, ExplainSettings
from fairness.core.checks import check_label
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Dots, Section, TableView, Waterfall

# The opening should fit a page or two. The sections have the rest.
_MAX_FURTHER, _MAX_TABLES, _MAX_ROWS, _MAX_CHARTS = 5, 6, 15, 4
_GROUP = ["variable", "level"]
_TRACKED = [
    TrackedMetrics("largest", "largest_gaps", ["variable", "metric"], "value"),
    TrackedMetrics("gap", "adjusted_gaps", _GROUP),
    TrackedMetrics("contribution", "contributions", [*_GROUP, "feature"], "contribution"),
    TrackedMetrics("proxy", "proxies", [*_GROUP, "feature"], "auc"),
]
_DEFINITIONS = [
    Definition("raw gap", "A group's mean target minus that of its reference."),
    Definition("adjusted gap", "The gap between rows with the same features, by least squares."),
    Definition(
        "contribution",
        "The part of the raw gap that a feature accounts for: its coefficient times its own gap between the groups. "
        "That does not show that the feature brings the gap about, or that using it is justified.",
    ),
    Definition(
        "proxy AUC",
        "How well a feature tells a group from its reference, on held-out rows: 0.5 is chance and 1 is without error. "
        f"A proxy is strong from {STRONG_AUC} on, if there are enough rows to be sure that this is not chance.",
    ),
    Definition("HC1 interval", "The usual interval that allows rows to differ in their variance."),
    Definition(
        "cautious interval", "The HC1 interval, widened where a gap rests on few rows. Verdicts and checks use it."
    ),
]
_OF_LOGIT = [
    Definition("odds ratio", "A group's odds of the event over those of its reference, with the same features."),
    Definition("marginal effect", "The mean change in a row's probability if it were of the group, not the reference."),
]


def layout_of(settings: ExplainSettings, words: Words, chosen: Selection, adjusted_gaps: pd.DataFrame) -> Layout:
    """Returns the layout, which opens with the warnings, the verdict, the gaps and their waterfalls."""
    gap_format, interval = (
        "+z.1%" if words.is_binary else _amount_format(adjusted_gaps),
        f"{settings.confidence * 100:g}%",
    )
    gaps = _gaps_view(gap_format, interval, settings)
    waterfall = Waterfall(
        table="waterfall",
        caption="Each step subtracts one feature's contribution from the raw gap, so its sign is the opposite of the "
        "contribution's. What is left is the adjusted gap.",
        panels=_GROUP,
        label="step",
        value="value",
        total="is_total",
        low="ci_low",
        high="ci_high",
        against="reference",
        reference=0,
        number_format=gap_format,
    )
    opening = [
        Block(heading="Read this first", role="warning", sentences=list(map(WORDING.sentence, chosen.warnings))),
        Block(
            role="verdict",
            sentences=[WORDING.sentence(chosen.verdict)],
            views=[
                replace(gaps, max_rows=_MAX_ROWS, max_panels=_MAX_TABLES),
                replace(waterfall, where={"has_gap": [True]}, max_panels=_MAX_CHARTS),
            ],
        ),
        Block(heading="Further findings", sentences=list(map(WORDING.sentence, chosen.others[:_MAX_FURTHER]))),
    ]
    sections = [
        _checks_section(settings, interval),
        _gaps_section(gap_format, interval),
        _contributions_section(gap_format),
        _proxies_section(),
        _data_section(),
    ]
    layout = Layout(
        f"What accounts for the gap in {words.target}",
        _TRACKED,
        [],
        sections,
        _DEFINITIONS + _OF_LOGIT * words.is_binary,
        opening=opening,
        labels=LABELS,
    )
    return settings.titled(layout)


def _amount_format(gaps: pd.DataFrame) -> str:
    """Returns the format that gives the largest gap, or end of an interval, three digits."""
    largest = gaps[["raw", "cautious_low", "cautious_high"]].abs().to_numpy().max()
    return f"+z,.{max(2 - math.floor(math.log10(largest)), 0)}f"


def _gaps_view(gap_format: str, interval: str, settings: ExplainSettings) -> TableView:
    caption = (
        "Each interval compares one group with its reference, and is widened if it rests on few rows. "
        "“Significant” also allows for the number of groups."
    )
    return TableView(
        table="adjusted_gaps",
        panels=["variable"],
        columns=[
            Column("level", "group"),
            Column("reference", "reference"),
            Column("n", "rows", ",.0f"),
            Column("raw", "raw gap", gap_format),
            Column(
                "adjusted",
                f"adjusted gap ({interval} interval)",
                gap_format,
                interval=("cautious_low", "cautious_high"),
            ),
            Column("odds_ratio", "odds ratio", ".3g"),
            Column("significant", "significant"),
            Column("mark", "result", status=True),
        ],
        caption=caption + ("" if settings.favorable_side else " Set favorable to see who is worse off."),
    )


def _checks_section(settings: ExplainSettings, interval: str) -> Section:
    columns = [
        Column("check", "check"),
        Column("variable", "variable"),
        Column("status", "result", status=True),
        Column("value", f"value ({interval} interval)", ".3g", interval=("ci_low", "ci_high")),
        Column("compare", "higher group"),
        Column("base", "lower group"),
        Column("note", "note"),
    ]
    names = {"check": {text.strip(): check_label(text, LABELS) for text in settings.checks}}
    sentence = "A check is judged on the largest size among a variable's groups. It passes if its whole interval does."
    return Section("Checks", sentence, [TableView(table="checks", columns=columns, names=names)])


def _gaps_section(gap_format: str, interval: str) -> Section:
    columns = [
        Column("level", "group"),
        Column("raw", "raw gap", gap_format, interval=("raw_low", "raw_high")),
        Column("adjusted", "adjusted gap", gap_format, interval=("ci_low", "ci_high")),
        Column("p_value", "p", ".2g"),
        Column("odds_ratio", "odds ratio", ".3g", interval=("odds_ratio_low", "odds_ratio_high")),
        Column(
            "marginal_effect", "marginal effect", gap_format, interval=("marginal_effect_low", "marginal_effect_high")
        ),
    ]
    sentence = (
        f"These are the figures as a statistics package gives them, with {interval} intervals for one pair of groups. "
        "The gaps have HC1 standard errors. A logit has the classical ones, or with weights the sandwich's."
    )
    return Section("Regressions", sentence, [TableView(table="adjusted_gaps", panels=["variable"], columns=columns)])


def _contributions_section(gap_format: str) -> Section:
    columns = [
        Column("feature", "feature"),
        Column("contribution", "contribution", gap_format),
        Column("share", "share of raw gap", "z.0%"),
        Column("proxy_auc", "proxy AUC", ".2f"),
    ]
    sentence = "A group's contributions add up to its raw gap minus its adjusted gap."
    return Section("Contributions", sentence, [TableView(table="contributions", panels=_GROUP, columns=columns)])


def _proxies_section() -> Section:
    view = Dots(
        table="proxies",
        panels=_GROUP,
        label="feature",
        value="auc",
        low="ci_low",
        high="ci_high",
        against="reference",
        reference=0.5,
        number_format=".2f",
    )
    sentence = "The AUC says how well a feature tells a group from its reference. At the dashed line it tells nothing."
    return Section("Proxies", sentence, [view])


def _data_section() -> Section:
    features = [
        Column("feature", "feature"),
        Column("kind", "read as"),
        Column("columns", "model columns", ",.0f"),
        Column("missing", "missing", ",.0f"),
        Column("note", "note"),
    ]
    rows = [
        Column("level", "group"),
        Column("rows_read", "rows read", ",.0f"),
        Column("rows_used", "rows used", ",.0f"),
    ]
    views = [
        TableView(table="features", title="Features", panels=["variable"], columns=features),
        TableView(table="data_quality", title="Rows", panels=["variable"], columns=rows),
    ]
    return Section(
        "Data", "Each variable has a model of its own, of the rows that have a group and a target.", [*views]
    )
