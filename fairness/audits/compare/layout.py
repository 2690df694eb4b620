"""Lays out a comparison for the report, the terminal and MLflow."""

from functools import partial

from fairness.audits.declaration import AuditDeclaration
from fairness.core.layout import Layout, ShownTable, TrackedMetrics
from fairness.core.views import Column, Dots, Lines, Section, TableView


def _text(*names: str) -> list[Column]:
    """Returns text columns that are headed by their own names."""
    return [Column(name, name.replace("_", " ")) for name in names]


def _change_columns(value: str, interval: str) -> list[Column]:
    """Returns the columns of a change and of its interval's ends, `<interval>_low` and `<interval>_high`."""
    headings = {value: "change", f"{interval}_low": "from", f"{interval}_high": "to"}
    return [Column(name, heading, "+.3g") for name, heading in headings.items()]


def layout(
    audit: str, baseline: str, last: str, metrics: set[str], declared: AuditDeclaration, absent: list[str]
) -> Layout:
    """Returns the layout for a comparison whose last two runs have these `metrics`.

    The groups' trend is drawn for each headline metric. `absent` are the key columns that these runs do not have.
    """
    keys = [key for key in ("by_value", "variable") if key not in absent]
    variable = [key for key in keys if key != "by_value"]
    run, value = Column("run", "run"), Column("value", "value", ".3g")
    checks = [*_text("check", "variable"), Column("status", "status", status=True)]
    checks += [*_change_columns("value", "ci"), *_text("note")]
    gaps = Dots(
        table="gap_changes",
        panels=keys,
        label="metric",
        value="change",
        low="change_low",
        high="change_high",
        reference=0,
        number_format="+.3g",
    )
    # Panels share a scale, on which a ratio near 1 would flatten the gaps.
    ratios = metrics.intersection(declared.ratios)
    trend = partial(Lines, table="history", panels=[*keys, "metric"], x=run, y=[value])
    trends = [
        trend(title=title, where={"level": [""], "metric": [*sorted(names)]}, low="ci_low", high="ci_high")
        for title, names in (("Gaps between groups", metrics - ratios), ("Ratios between groups", ratios))
    ]
    drawn = [name for name in declared.headline_metrics if name in metrics]
    trends += [trend(title=f"{name} in each group", where={"metric": [name]}, label="level") for name in drawn]
    differences = [
        TableView(table="groups", title="Groups", columns=_text("run", "by_value", "variable", "level", "status")),
        TableView(table="settings", title="Settings", columns=_text("run", "setting", "before", "after")),
        TableView(table="runs", title="Runs", columns=_text("run", "source", "date", "verdict")),
    ]
    shown = [Column("before", "before", ".3g"), Column("after", "after", ".3g"), *_change_columns("change", "change")]
    overall = TableView(
        table="overall_changes",
        title="All rows together",
        where={"metric": [*drawn]},
        columns=[*_text("by_value", "metric"), *shown, *_text("note")],
    )
    return Layout(
        title=f"Comparison of {audit} runs: {last} against {baseline}",
        tracked=[TrackedMetrics("change", "gap_changes", [*variable, "metric"], value="change")],
        shown=[ShownTable("gap_changes", variable, "metric", "after", shown)],
        sections=[
            Section("Checks", "Each judges a change in the last run.", [TableView(table="checks", columns=checks)]),
            Section(
                "Changes",
                "The last run minus its baseline. A rise is for the worse in a gap, and for the better in a ratio.",
                [gaps, overall],
            ),
            Section("Trend", "Each figure over the runs.", [*trends]),
            Section("What else differs", "Any of these can move a figure.", [*differences]),
        ],
    )
