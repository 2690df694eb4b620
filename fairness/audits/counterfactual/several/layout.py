"""How a comparison of classifiers is shown in MLflow, the terminal and the report."""

from collections.abc import Sequence
from dataclasses import replace

from fairness.audits.counterfactual.layout import CHECKS_IN_PERCENT
from fairness.audits.counterfactual.several.measures import AT_EQUAL_RATE
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Dots, Section, TableView
from fairness.core.wording import listed

_METRICS: dict[str, str] = {
    "innocent_flag_rate": "innocent flagged",
    "harmful_catch_rate": "harmful caught",
    AT_EQUAL_RATE: "harmful caught at an equal false-positive rate",
}
_PRIVATE = {"cases": ["template", "text", "error"], "disagreements": ["template", "text"]}
_OVERVIEW = [
    Column("classifier", "classifier"),
    Column("innocent_flag_rate", "innocent flagged", ".1%"),
    Column("harmful_catch_rate", "harmful caught", ".1%"),
    Column("innocent_gap", "innocent gap", ".1%"),
    Column("harmful_gap", "harmful gap", ".1%"),
    Column("verdict", "checks", status=True),
]
_DEFINITIONS = [
    Definition("Champion", "The first classifier. Each other one is a challenger, and is compared with it."),
    Definition("Interval", "What other templates and names of the same sort might give."),
    Definition("Significant", "Beyond chance, allowing for all the changes that were looked at."),
    Definition(
        "Equal false-positive rate",
        "Both cutoffs are set to catch the most harm while flagging as many innocent sentences as the champion does.",
    ),
]


def layout_of(
    names: Sequence[str], warnings: list[str], verdicts: list[str], further: list[str], gate: str, *, private: bool
) -> Layout:
    """Returns the layout, which opens with the warnings, a verdict on each challenger, and the classifiers' rates."""
    overview = TableView(table="classifiers", columns=_OVERVIEW, caption="A gap is the widest between two groups.")
    sentences = [Column("text", "sentence"), Column("kind", "kind"), Column("right", "who is right")]
    sentences += [Column("champion_score", "champion", ".3f"), Column("challenger_score", "challenger", ".3f")]
    disagreements = TableView(table="disagreements", panels=["classifier"], columns=sentences, max_rows=25)
    changes = [Column("metric", "measure"), Column("champion", "champion", ".1%")]
    changes += [Column("challenger", "challenger", ".1%")]
    changes += [Column("change", "change", "+.1%", interval=("change_low", "change_high"))]
    changes += [Column("significant", "significant"), Column("cutoff", "at the cutoff", ".4g"), Column("note", "note")]
    overall = TableView(table="differences", panels=["classifier"], names={"metric": _METRICS}, columns=changes)
    by_group = Dots(
        table="group_differences",
        panels=["classifier", "metric"],
        names={"metric": _METRICS},
        label="group",
        value="change",
        low="change_low",
        high="change_high",
        reference=0,
        number_format="+.1%",
    )
    rules = TableView(table="classifiers", columns=[Column("classifier", "classifier"), Column("rule", "flags when")])
    return Layout(
        title=f"Comparison of {listed(names, most=4)}",
        tracked=[
            TrackedMetrics("classifier", "classifiers", ["classifier"]),
            TrackedMetrics("change", "differences", ["classifier", "metric"], value="change"),
        ],
        shown=[],
        opening=[
            Block(heading="Read this first", role="warning", sentences=warnings),
            Block(role="verdict", sentences=verdicts, views=[overview]),
            Block(heading="Further findings", sentences=further),
            Block(heading="Where they disagree", views=[replace(disagreements, max_rows=4)]),
        ],
        sections=[
            Section("Checks", gate, [CHECKS_IN_PERCENT, rules]),
            Section("Changes", f"Each challenger minus {names[0]}, on the sentences that both scored.", [overall]),
            Section("Changes in each group", "Each interval is for one group.", [by_group]),
            Section("Disagreements", "One sentence of each template comes first.", [disagreements]),
        ],
        definitions=_DEFINITIONS,
        private=_PRIVATE if private else {},
        checks_note=gate,
    )
