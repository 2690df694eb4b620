"""Says how the result of augmenting is shown."""

from fairness.audits.counterfactual.augment.findings import WORDING
from fairness.core.findings import Finding, Severity
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Section, TableView

_COUNTS = TableView(
    table="counts",
    columns=[
        Column("rows_read", "rows read", ",d"),
        Column("rows_written", "rows written", ",d"),
        Column("with_names", "with a name", ",d"),
        Column("copied", "copied", ",d"),
        Column("not_swappable", "not swappable", ",d"),
        Column("held_out_names", "with a held-out name", ",d"),
        Column("held_out_templates", "held-out templates", ",d"),
        Column("held_out_unreplaced", "left out for a held-out name", ",d"),
    ],
)
_LABELS = TableView(
    table="labels",
    columns=[
        Column("label", "label"),
        Column("rows_before", "rows before", ",d"),
        Column("rows_after", "rows after", ",d"),
        Column("share_before", "share before", ".1%"),
        Column("share_after", "share after", ".1%"),
        Column("share_weighted", "weighted", ".1%"),
    ],
)
_GROUP_LABELS = TableView(
    table="group_labels",
    caption="The label's share of the rows that hold a name of the group. Where it differs, a name predicts the label.",
    panels=["label"],
    columns=[
        Column("group", "group"),
        Column("n_before", "rows before", ",d"),
        Column("share_before", "share before", ".1%"),
        Column("n_after", "rows after", ",d"),
        Column("share_after", "share after", ".1%"),
    ],
)


def layout_of(summary: Finding, others: list[Finding], *, has_labels: bool) -> Layout:
    """Returns the layout, which opens with the warnings, what was written, the labels and the further findings."""
    warnings = [finding for finding in others if finding.severity == Severity.DATA_WARNING]
    opening = [
        Block(role="warning", sentences=WORDING.sentences(warnings)),
        Block(role="verdict", sentences=[WORDING.sentence(summary)], views=[_LABELS]),
        Block(sentences=WORDING.sentences(finding for finding in others if finding not in warnings)),
    ]
    tracked, sections = (
        [TrackedMetrics("counts", "counts", [])],
        [Section("Rows", "What became of the input's rows.", [_COUNTS])],
    )
    if has_labels:
        tracked.append(TrackedMetrics("labels", "labels", ["label"]))
        sections.append(Section("Names and labels", "Which labels go with each group's names.", [_GROUP_LABELS]))
    return Layout("Augmented training table", tracked, [], sections, opening=opening)
