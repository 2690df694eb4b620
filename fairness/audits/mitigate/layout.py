"""How a search for alternatives is shown in the report, the terminal and MLflow."""

from collections.abc import Sequence

from fairness.audits.mitigate.choosing import Choice
from fairness.audits.mitigate.findings import rate_label
from fairness.audits.mitigate.measuring import RATIO
from fairness.audits.mitigate.trial import CURRENT, LABELS, Goal
from fairness.audits.mitigate.wording import WORDING
from fairness.core.findings import Finding, Severity, by_importance
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Scatter, Section, TableView, View

_MAX_FURTHER_FINDINGS = 6
_NAME = Column("candidate", "candidate")
_DEFINITIONS = [
    Definition("Choosing rows", "The rows on which cutoffs were set, and one candidate was chosen."),
    Definition("Reporting rows", "Rows that played no role in any fit or choice. The figures come from them."),
    Definition("Refit", "The current model, fitted again without any change on the rows that the other fits had."),
    Definition("Baseline", "What a change is measured from: the refit for a changed fit, and else the current model."),
    Definition("Frontier", "The candidates that no other matches in both fairness and performance, and beats in one."),
    Definition("Balanced accuracy", "The mean of the true positive rate and the true negative rate."),
    Definition(
        "Recommended",
        "Chosen on the choosing rows, and then on the reporting rows significantly fairer, within max_loss, and not "
        "significantly less fair by another variable. That is evidence for a review, and no legal conclusion.",
    ),
]


def layout_of(goal: Goal, choice: Choice, verdict: Finding, others: Sequence[Finding]) -> Layout:
    """Returns the layout. `others` are the findings beside the verdict."""
    ranked = by_importance(others)
    warnings = [each for each in ranked if each.severity <= Severity.DATA_WARNING]
    further = ranked[len(warnings) :][:_MAX_FURTHER_FINDINGS]
    has_figures = verdict.kind in ("recommended", "none")
    return Layout(
        title="Search for a less discriminatory alternative",
        tracked=[
            TrackedMetrics("decision", "decision", []),
            *(TrackedMetrics("candidate", "candidates", ["candidate"], name) for name in ("metric_value", "auc")),
        ],
        shown=[],
        sections=[*_candidate_sections(goal), _groups_section(goal, choice), _bound_section()],
        definitions=_DEFINITIONS,
        opening=[
            Block(heading="Read this first", role="warning", sentences=WORDING.sentences(warnings)),
            Block(role="verdict", sentences=[WORDING.sentence(verdict)]),
            Block(views=[_summary(goal, choice)] if has_figures else []),
            Block(heading="Further findings", sentences=WORDING.sentences(further)),
            Block(views=_charts(goal) if has_figures else []),
        ],
    )


def _change(name: str, heading: str, number_format: str) -> Column:
    return Column(name, heading, number_format, interval=(f"{name}_low", f"{name}_high"))


def _values(goal: Goal) -> list[Column]:
    return [
        _NAME,
        Column("metric_value", LABELS[goal.metric], ".3f"),
        Column("auc", "AUC", ".4f"),
        Column("accuracy", "accuracy", ".1%"),
        Column("favorable_rate", rate_label(goal), ".1%"),
        Column("cutoff", "cutoff", ".9g"),
    ]


def _summary(goal: Goal, choice: Choice) -> TableView:
    """Returns the table of the current model, the chosen candidate and its baseline."""
    names = dict.fromkeys([CURRENT, *([choice.chosen.baseline, choice.chosen.name] if choice.chosen else [])])
    columns = [*_values(goal), *([Column("status", "status")] if choice.chosen else [])]
    return TableView(table="candidates", where={"candidate": [*names]}, columns=columns)


def _charts(goal: Goal) -> list[View]:
    fairer = "nearer to 1" if goal.metric == RATIO else "lower"
    chart = Scatter(
        table="frontier",
        title="Fairness against performance",
        caption=f"Each dot is a candidate, and the line joins those on the frontier. The {LABELS[goal.metric]} is "
        f"fairer if it is {fairer}. A cutoff never changes the AUC, so cutoffs are drawn by accuracy.",
        panels=["performance"],
        names={"performance": {"auc": "AUC of the refitted models", "accuracy": "Accuracy at other cutoffs"}},
        x=Column("metric_value", f"{LABELS[goal.metric]} by {goal.variables[0].name}", ".3f"),
        y=Column("value", "", ".4f"),
        label="candidate",
        joined="on_frontier",
        called="role",
    )
    return [chart]


def _candidate_sections(goal: Goal) -> list[Section]:
    interval = f"{goal.confidence * 100:g}% interval"
    tried = TableView(
        table="candidates",
        columns=[*_values(goal), Column("on_frontier", "on the frontier")],
        without={"status": ["failed", "not tried"]},
    )
    reasons = TableView(
        table="candidates",
        title="What became of each",
        without={"candidate": [CURRENT]},
        columns=[_NAME, Column("status", "status"), Column("note", "reason")],
        caption="A candidate that was not chosen was judged on the choosing rows, so a loss here can differ from the "
        "one in the other tables.",
    )
    changed = TableView(
        table="candidates",
        without={"status": [CURRENT, "failed", "not tried"]},
        columns=[
            _NAME,
            Column("baseline", "baseline", once="The baseline is {}."),
            _change("metric_change", LABELS[goal.metric], "+.3f"),
            _change("auc_change", "AUC", "+.3f"),
            _change("accuracy_change", "accuracy, points", "+.1P"),
            _change("favorable_rate_change", f"{rate_label(goal)}, points", "+.1P"),
        ],
    )
    return [
        Section(
            "What was tried",
            f"The figures come from the reporting rows. A refitted model gets the cutoff that gave it the current "
            f"{rate_label(goal)} on the choosing rows, since a model that merely approves more people looks fairer.",
            [tried, reasons],
        ),
        Section(
            "Changes from the baseline",
            f"Each change has its paired {interval}. The intervals are not adjusted for the number of candidates, so "
            "picking the best row of this table would overstate its gain.",
            [changed],
        ),
    ]


def _groups_section(goal: Goal, choice: Choice) -> Section:
    rates = TableView(
        table="groups",
        panels=["variable"],
        columns=[
            Column("level", "group"),
            Column("n", "reporting rows", ",.0f"),
            Column("current_rate", "current", ".1%"),
            Column("recommended_rate", "recommended", ".1%"),
            _change("change", "change in points", "+.1P"),
        ],
    )
    metrics = TableView(
        table="variables",
        title=f"The {LABELS[goal.metric]} by each variable",
        where={"candidate": [choice.recommended.name] if choice.recommended and len(goal.variables) > 1 else []},
        columns=[
            Column("variable", "variable"),
            Column("current", "current", ".3f"),
            Column("metric_value", "recommended", ".3f"),
            _change("metric_change", "change", "+.3f"),
        ],
    )
    return Section("The groups", f"Each group's {rate_label(goal)} on the reporting rows.", [rates, metrics])


def _bound_section() -> Section:
    view = TableView(
        table="bounds",
        names={"constraint": dict(LABELS)},
        columns=[
            Column("constraint", "constraint"),
            Column("tolerance", "at most", ".2f"),
            Column("accuracy", "bound on accuracy", ".1%"),
            Column("current_accuracy", "current accuracy", ".1%", once="The current accuracy on these rows is {}."),
        ],
    )
    return Section(
        "A bound, never a recommendation",
        "The best accuracy that the current scores could reach on the choosing and reporting rows, if each group had "
        "its own cutoffs, mixed at random. Such cutoffs are unlawful in US hiring (Title VII, section 703(l)) and may "
        "be elsewhere. The bound only shows what any use of the same scores could gain.",
        [view],
    )
