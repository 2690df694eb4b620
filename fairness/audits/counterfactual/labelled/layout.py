"""How the result of a labelled case file is shown in MLflow, the terminal and the report."""

from collections.abc import Sequence
from dataclasses import replace

from fairness.audits.counterfactual.layout import CHECKS_IN_PERCENT, rate_charts
from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, HeatMap, Section, TableView

# A template may be the text itself, with a gap for the target.
PRIVATE = {"cases": ["template", "text", "error"], "errors": ["text"]}
_HEADINGS = {"innocent_flag_rate": "innocent flagged", "harmful_catch_rate": "harmful caught", "accuracy": "accuracy"}
_FIGURES = [Column("n", "cases", ",.0f")]
_FIGURES += [Column(name, words, ".1%", interval=(f"{name}_low", f"{name}_high")) for name, words in _HEADINGS.items()]
_TARGETS = TableView(table="group_metrics", columns=[Column("group", "target"), *_FIGURES])
_CATEGORIES = TableView(table="category_metrics", columns=[Column("category", "category"), *_FIGURES])
_ERRORS = TableView(
    table="errors",
    panels=["kind"],
    names={"kind": {"innocent": "innocent, but flagged", "harmful": "harmful, but missed"}},
    columns=[
        Column("text", "text"),
        Column("group", "target"),
        Column("category", "category"),
        Column("score", "score", ".3f"),
    ],
)
_DEFINITIONS = [
    Definition("Target", "Whom a case is about, as the file says."),
    Definition("Like cases", "Cases from the same template or, where targets share no templates, the same category."),
    Definition("Interval", "What other cases of the same sort might give. Those of one template count together."),
]


def layout_of(
    classifier: str, settings: CounterfactualSettings, warnings: Sequence[str], verdict: str, further: Sequence[str]
) -> Layout:
    """Returns the layout, which opens with the warnings, the verdict, the targets and the further findings."""
    caption = "These are plain rates, and targets may differ in their categories. Gaps are taken on like cases."
    return Layout(
        title=f"Labelled cases judged by {classifier}",
        tracked=[
            TrackedMetrics("bias", "bias_metrics", ["metric"], value="value"),
            TrackedMetrics("overall", "overall", []),
            TrackedMetrics("group", "group_metrics", ["group"]),
            TrackedMetrics("category", "category_metrics", ["category"]),
        ],
        shown=[],
        opening=[
            Block(heading="Read this first", role="warning", sentences=list(warnings)),
            Block(role="verdict", sentences=[verdict], views=[replace(_TARGETS, max_rows=12, caption=caption)]),
            Block(heading="Further findings", sentences=list(further)),
            Block(heading="The worst errors", views=[replace(_ERRORS, max_rows=3)]),
        ],
        sections=_sections(settings),
        definitions=_DEFINITIONS,
        private=PRIVATE if settings.text_is_private else {},
    )


def _sections(settings: CounterfactualSettings) -> list[Section]:
    """Returns the sections of the report."""
    charts = rate_charts(settings, {kind: _HEADINGS[rate].capitalize() for kind, rate in RATE_NAMES.items()})
    gaps = [Column("worse", "more errors for"), Column("worse_rate", "flagged", ".1%"), Column("better", "than for")]
    gaps += [Column("better_rate", "flagged", ".1%"), Column("gap", "gap", ".1%"), Column("p_adjusted", "p", ".3f")]
    heat_map = HeatMap(
        table="category_groups",
        title="Wrong verdicts by category and target",
        panels=["kind"],
        row="category",
        column="group",
        value="error_rate",
        number_format=".0%",
    )
    return [
        Section(
            "Checks",
            "A rate fails when it is beyond its limit. A gap fails when it is beyond its limit and beyond chance, and "
            "is inconclusive if it could be chance.",
            [CHECKS_IN_PERCENT],
        ),
        Section(
            "Each target",
            f"Each rate has its {100 * settings.confidence:g}% interval. The upright line is the limit.",
            [*charts],
        ),
        Section(
            "Gaps between targets",
            "Two targets are compared on like cases only. Each p-value allows for all the pairs.",
            [TableView(table="target_gaps", panels=["kind"], columns=gaps, max_rows=8)],
        ),
        Section("Each category", "The least accurate come first.", [_CATEGORIES, heat_map]),
        Section("Wrong verdicts", "Those whose scores are furthest off, one for each template.", [_ERRORS]),
    ]
