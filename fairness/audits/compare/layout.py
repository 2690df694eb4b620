"""Lays out a comparison for the report, the terminal and MLflow."""

from functools import partial

import pandas as pd

from fairness.audits.compare.findings import check_words
from fairness.audits.compare.movements import CONTRAST, GAP, PERFORMANCE
from fairness.audits.compare.step import Step
from fairness.core.checks import STATUSES
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.views import Column, Definition, Lines, Section, TableView, View

# The opening's table should fit a screen. The section on changes has every row.
_MAX_SUMMARY_ROWS = 16
_TOLD, _CONTEXT = "told", "context"
_HEADINGS = {"by_value": "for", "level": "group"}
_PSI = Definition(
    "PSI",
    "The population stability index: how far a group's scores moved. By convention, up to 0.1 is stable and over 0.25 "
    "a large shift. It does not say whether the shift is for the worse.",
)
_SIGNIFICANT = Definition(
    "Statistically significant",
    "Unlikely to be chance, allowing for the number of figures compared. An interval makes no such allowance, so it "
    "can exclude zero for a change that may be chance.",
)


def layout_of(last: Step, since_first: Step | None, judged: pd.DataFrame, absent: list[str]) -> Layout:
    """Returns the layout of a comparison that ends with this step. Its opening has the tables only.

    `judged` is the table `checks`, and `absent` are the key columns that these runs do not have.
    """
    keys = [key for key in ("by_value", "variable") if key not in absent]
    variable = [key for key in keys if key != "by_value"]
    has_scores = bool(last.score_shifts["psi"].notna().any())
    differences: list[View] = [
        TableView(
            table="groups",
            title=(last.reading.searched_for or "groups").capitalize(),
            columns=_text("run", "by_value", "variable", "level", "status"),
        ),
        TableView(
            table="settings",
            title="Settings",
            without={"setting": ["period"]},
            columns=_text("run", "setting", "before", "after"),
        ),
        TableView(table="runs", title="Runs", columns=_text("run", "source", "date", "verdict")),
    ]
    tracked = [TrackedMetrics("change", "gap_changes", [*variable, "metric"], value="change")]
    tracked += [TrackedMetrics("psi", "psi", [*variable, "level"], value="psi")] if has_scores else []
    summaries: list[View] = [_summary(last, keys)]
    if since_first:
        columns, title = _movement_columns(since_first, keys), f"Since {since_first.baseline.label}"
        summaries.append(TableView(table="drift", title=title, where={"opening": [_TOLD]}, columns=columns))
    earlier, later = (result.settings.get("audit_name") for result in last.results)
    subject = f" of {later}" if later and earlier == later else ""
    return Layout(
        title=f"Comparison{subject}: {last.run.label} against {last.baseline.label}",
        tracked=tracked,
        shown=[],
        opening=[
            Block(heading="Performance" if last.reading.searched_for else "Performance and fairness", views=summaries)
        ],
        sections=[
            Section("Checks", "Each judges a change in the last run.", [_checks(last, judged)]),
            Section("Trend", "Each figure over the runs.", _trends(last, keys)),
            Section("Changes", f"From {last.baseline.label} to {last.run.label}.", _changes(last, keys)),
            Section(
                "Stability of the scores", "How far each group's scores moved.", [_shifts(last)] if has_scores else []
            ),
            Section("What else differs", "Any of these can move a figure.", differences),
        ],
        definitions=[*([_SIGNIFICANT] if last.separate else []), *([_PSI] if has_scores else [])],
    )


def _text(*names: str) -> list[Column]:
    """Returns text columns that are headed by their own names, in the reader's words."""
    return [Column(name, _HEADINGS.get(name, name)) for name in names]


def _with_interval(heading: str, last: Step) -> str:
    """Returns the heading of a column whose figures have intervals on separate data."""
    return f"{heading} ({100 * last.confidence:g}% interval)" if last.separate else heading


def _checks(last: Step, judged: pd.DataFrame) -> TableView:
    """Returns the table of the checks, the failures first."""
    number_format = ".3f" if last.reading.number_format.endswith("%") else last.reading.number_format
    value = Column("value", _with_interval("value", last), number_format, interval=("ci_low", "ci_high"))
    limit, status = Column("limit", "limit", "g"), Column("status", "status", status=True)
    return TableView(
        table="checks",
        where={"status": [*STATUSES]},
        names={"check": {row["check"]: check_words(row, last.reading) for row in judged.to_dict("records")}},
        columns=[*_text("check"), Column("variable", "for"), value, limit, status, *_text("note")],
    )


def _movement_columns(last: Step, keys: list[str]) -> list[Column]:
    """Returns the columns of a table of movements: each figure before and after, its change and what that means."""
    number_format = last.reading.number_format
    return [
        *_text("figure", *keys),
        Column("before", last.baseline.label, number_format),
        Column("after", last.run.label, number_format),
        Column("change", _with_interval("change", last), f"+{number_format}", interval=("change_low", "change_high")),
        Column("effect", "effect", status=True),
        *_text("note"),
    ]


def summary_places(step: Step, told: list[int]) -> pd.Series:
    """Returns why each movement is in the opening's table, if it is.

    It is `told` in a sentence, or is `context`: the model's performance, and the leading gap of each family.
    """
    rows = step.movements
    gaps = list(dict.fromkeys(rows.loc[rows["kind"] == GAP, "metric"]))
    leading = [next((name for name in family if name in gaps), "") for family in step.reading.families] or gaps
    is_context = (rows["kind"] == PERFORMANCE) | ((rows["kind"] == GAP) & rows["metric"].isin(leading))
    if step.reading.contrasts_are_own:
        # The largest gap is one of the contrasts, and is not listed again beside it.
        sizes = pd.MultiIndex.from_frame(rows[["variable", "metric"]].join(rows[["before", "after"]].abs().round(10)))
        is_context &= ~sizes.isin(sizes[rows.index.isin(told)])
    return is_context.map({True: _CONTEXT, False: ""}).mask(rows.index.isin(told), _TOLD)


def _summary(last: Step, keys: list[str]) -> TableView:
    """Returns the opening's table, which starts with the rows that its sentences speak of."""
    reading = last.reading
    caption = "Changes are in percentage points." if reading.number_format.endswith("%") else ""
    if reading.searched_for:
        caption = (
            "Worse and better mark changes that are statistically significant. The intervals allow for what either "
            f"search could have missed. The number of {reading.searched_for} varies by chance, and is not judged."
        )
    elif last.separate:
        caption = (
            "Worse and better mark changes that are statistically significant, given how many were tested. "
            "A gap's interval allows for picking the furthest of the groups, so a gap may be chance where one "
            "group's change is not."
        )
    elif last.audit.sampling:
        caption = "Both runs assessed the same rows, so a change is exact for those rows and is not tested for chance."
    return TableView(
        table="movements",
        where={"opening": [_TOLD, _CONTEXT]},
        columns=_movement_columns(last, keys),
        caption=caption,
        max_rows=_MAX_SUMMARY_ROWS,
    )


def _changes(last: Step, keys: list[str]) -> list[View]:
    """Returns the tables of all movements in fairness, with a panel for each variable."""
    table = partial(TableView, table="movements", panels=keys, columns=_movement_columns(last, []))
    if last.reading.searched_for:
        return []
    left_out = "A group is left out if it is too small to judge, or was not set against the same group in both runs."
    return [
        table(title="Each group against its reference", where={"kind": [CONTRAST]}, caption=left_out),
        table(title="The largest gaps", where={"kind": [GAP]}),
    ]


def _shifts(last: Step) -> TableView:
    """Returns the table of each group's PSI."""
    columns = [
        *_text("by_value", "variable", "level"),
        Column("n_before", f"rows in {last.baseline.label}", ",.0f"),
        Column("n_after", f"rows in {last.run.label}", ",.0f"),
        Column("psi", _with_interval("PSI", last), ".3f", interval=("psi_low", "psi_high")),
        Column("noise", "expected by chance", ".3f"),
    ]
    return TableView(table="psi", columns=[*columns, *_text("note")])


def _trends(last: Step, keys: list[str]) -> list[View]:
    """Returns the charts of the gaps and of the groups' headline metrics. A line needs two points."""
    reading, present = last.reading, list(dict.fromkeys(last.changes["metric"]))
    gaps = [name for family in reading.families for name in family if name in present] or present
    trend = partial(
        Lines,
        table="history",
        x=Column("run", "run"),
        names={"metric": {name: reading.label(name) for name in present}},
    )
    if reading.searched_for:
        drawn = [name for name in present if name not in reading.undrawn]
        y = [Column("value", "value", ".3g")]
        return [
            trend(y=y, where={"has_trend": [True], "metric": [*drawn]}, panels=["metric"], low="ci_low", high="ci_high")
        ]
    unknown = [level for level in last.changes["level"].unique() if MISSING_LEVEL in level]
    views: list[View] = []
    # Panels share a scale, on which a ratio near 1 would flatten the gaps.
    for title, is_ratio in (("Ratios between groups", True), ("Gaps between groups", False)):
        names = [name for name in gaps if (name in last.audit.ratios) == is_ratio]
        where: dict[str, list[str | bool | int | float]] = {"has_trend": [True], "level": [""], "metric": [*names]}
        y = [Column("value", "ratio (1 is parity)" if is_ratio else "gap (0 is parity)", ".3g")]
        views.append(trend(title=title, y=y, where=where, panels=[*keys, "metric"], low="ci_low", high="ci_high"))
    for name in last.audit.headline_metrics:
        if name in present and name not in reading.undrawn:
            label = reading.label(name)
            title = f"{label[0].upper()}{label[1:]} in each group"
            views.append(
                trend(
                    title=title,
                    y=[Column("value", label, ".3g")],
                    where={"has_trend": [True], "metric": [name]},
                    without={"level": unknown},
                    panels=keys,
                    label="level",
                )
            )
    return views
