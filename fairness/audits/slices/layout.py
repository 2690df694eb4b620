"""How a search for slices is shown in the report, the terminal and MLflow."""

from collections.abc import Sequence

from fairness.audits.slices.findings import WORDING, slice_shape
from fairness.audits.slices.measures import Measured
from fairness.audits.slices.settings import SlicesSettings
from fairness.core.checks import check_label
from fairness.core.findings import Finding, Severity, by_importance
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Dots, Section, TableView

_MAX_FURTHER_FINDINGS = 5
_DEFINITIONS = [
    Definition("Slice", "The rows that meet a few conditions on the features."),
    Definition("Held-out rows", "The rows that the search did not see. Only they decide whether a slice is confirmed."),
    Definition("Difference", "The metric in a slice's held-out rows, minus that in the other held-out rows."),
    Definition(
        "Confirmed",
        "The difference is statistically significant, after Holm's adjustment for all the slices that were tested. "
        "That says nothing of its cause.",
    ),
    Definition("Rare value", "Any value of a feature that is too rare to be a slice by itself."),
]


def layout_of(measured: Measured, settings: SlicesSettings, verdict: Finding, others: Sequence[Finding]) -> Layout:
    """Returns the layout. `others` are the findings beside the verdict and the slices, which have a table."""
    outcome, ranked = measured.outcome, by_importance(others)
    warnings = [each for each in ranked if each.severity <= Severity.DATA_WARNING]
    further = ranked[len(warnings) :][:_MAX_FURTHER_FINDINGS]
    value_format, difference_format = (".1%", "+.1P") if outcome.metric.is_rate else (".4g", "+.3g")
    interval = f"{settings.confidence * 100:g}% interval"
    heading = "difference in points" if outcome.metric.is_rate else "difference"
    is_partial = (measured.slices["counted_n"] < measured.slices["n"]).any()
    name = Column("slice", "slice")
    difference = Column("difference", f"{heading} ({interval})", difference_format, interval=("ci_low", "ci_high"))
    confirmed = TableView(
        table="slices",
        where={"confirmed": [True]},
        columns=[
            name,
            Column("n", "rows", ",.0f"),
            Column("share", "share", ".1%"),
            *([Column("counted_n", "rows in the rate", ",.0f")] if is_partial else []),
            Column("value", outcome.metric.label, value_format),
            difference,
        ],
        caption="The difference is against the rows outside the slice, among rows that the search did not see.",
    )
    tested = TableView(
        table="slices",
        columns=[
            name,
            Column("held_out_n", "held-out rows", ",.0f"),
            Column("held_out_value", "inside", value_format),
            Column("held_out_rest", "outside", value_format),
            Column("p_adjusted", "adjusted p", ".2g"),
            Column("confirmed", "confirmed"),
        ],
    )
    chart = Dots(
        table="slices",
        label="slice",
        value="difference",
        low="ci_low",
        high="ci_high",
        reference=0,
        number_format=difference_format,
        caption=f"Each line is the {interval} of one slice's {heading}.",
    )
    sections = [
        _checks_section(settings),
        Section(
            "Slices that were tested",
            f"{outcome.candidates:,} slices were considered on {outcome.searched:,} rows, and these were tested on the "
            f"other {measured.search['held_out_rows'].iloc[0]:,}. One that is not confirmed may be chance.",
            [chart, tested],
        ),
        Section(
            "Selecting a slice",
            "Give its condition to an assessment as the setting where, or use it in Spark SQL. "
            "Copy a long one from the table slices, which has it in full.",
            [TableView(table="slices", where={"confirmed": [True]}, columns=[name, Column("where", "condition")])],
        ),
        Section(
            "What could have been missed",
            "A slice of this size is found in at least four of five searches if it differs from the rest by this much. "
            f"That holds for slices of {slice_shape(outcome.longest)}. A smaller difference can be missed, "
            "and so can a smaller slice or any other set of rows.",
            [
                TableView(
                    table="detectable",
                    columns=[
                        Column("share", "share of the rows", ".2%"),
                        Column("difference", heading, difference_format.lstrip("+")),
                    ],
                )
            ],
        ),
    ]
    return Layout(
        title=f"Slices with a {outcome.direction} {outcome.metric.label}",
        tracked=[TrackedMetrics("search", "search", []), TrackedMetrics("slice", "slices", ["slice"], "difference")],
        shown=[],
        sections=sections,
        definitions=_DEFINITIONS,
        opening=[
            Block(heading="Read this first", role="warning", sentences=WORDING.sentences(warnings)),
            Block(
                role="verdict", sentences=[WORDING.sentence(verdict)], views=[confirmed] * (verdict.kind == "confirmed")
            ),
            Block(heading="Further findings", sentences=WORDING.sentences(further)),
        ],
    )


def _checks_section(settings: SlicesSettings) -> Section:
    view = TableView(
        table="checks",
        names={"check": {text.strip(): check_label(text) for text in settings.checks}},
        columns=[
            Column("check", "check"),
            Column("value", "figure", ".3g"),
            Column("status", "status", status=True),
            Column("note", "note"),
        ],
    )
    return Section("Checks", "A check passes only if the search was thorough enough to have shown a breach.", [view])
