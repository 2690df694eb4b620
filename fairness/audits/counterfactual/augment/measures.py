"""Counts what augmenting does to a table's rows, labels and names, and makes the result's tables of that."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import pyarrow as pa

from fairness.audits.counterfactual.augment.rewriting import FATES, Rewriter
from fairness.audits.counterfactual.augment.rows import MessageColumns
from fairness.core.text_values import MISSING_LEVEL
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.tables.schema import Field

# This bounds the counts, and keeps a column of free text from being taken for labels and published.
MAX_LABELS = 50
_STAGES = ("before", "after")


@dataclass(frozen=True)
class Counts:
    """What became of some rows.

    Attributes:
        fates: The input's rows, by each of `FATES` that they met.
        labels: The rows by stage, which is before or after, and label.
        groups: The rows that hold a name of a group, by stage, group and label.
        weights: The sum of `augment_weight` by label, which is the number of the input's rows that were kept.
    """

    fates: Counter[str] = field(default_factory=Counter)
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)
    groups: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    weights: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Counts") -> "Counts":
        labels = self.labels + other.labels
        _check_number_of_labels(len({label for _, label in labels}))
        return Counts(self.fates + other.fates, labels, self.groups + other.groups, self.weights + other.weights)

    def rows(self, stage: str) -> int:
        """Returns the number of rows before or after augmenting."""
        return sum(rows for (each, _), rows in self.labels.items() if each == stage)


def count_rows(table: Table, columns: MessageColumns, response: Field | None, rewriter: Rewriter) -> Counts:
    """Returns the counts of the whole table, in one pass that writes nothing."""
    wanted = {f"c{each.position}": BatchColumn.values(each) for each in columns.keys}
    if response:
        wanted["label"] = BatchColumn.text(response)
    return add_up(table, wanted, partial(_count_batch, columns, rewriter)) or Counts()


def _count_batch(columns: MessageColumns, rewriter: Rewriter, batch: pa.RecordBatch) -> Counts:
    counts = Counts()
    for part, messages in columns.rewritten(batch, rewriter):
        given = part["label"].to_pylist() if "label" in part.schema.names else [None] * part.num_rows
        for label, message in zip((each or MISSING_LEVEL for each in given), messages, strict=True):
            counts.fates.update(message.fates)
            counts.labels["before", label] += 1
            counts.labels["after", label] += len(message.versions)
            counts.weights[label] += bool(message.versions)
            for group in message.groups:
                counts.groups["before", group, label] += 1
            for version in message.versions:
                for group in version.groups:
                    counts.groups["after", group, label] += 1
        _check_number_of_labels(len(counts.weights))
    return counts


def _check_number_of_labels(count: int) -> None:
    if count > MAX_LABELS:
        raise InputError(f"response has more than {MAX_LABELS} values. Name a column of labels, or leave it out.")


def counts_table(counts: Counts) -> pd.DataFrame:
    """Returns one row with the rows read and written, and the number that met each fate."""
    rows = {"rows_read": counts.rows("before"), "rows_written": counts.rows("after")}
    return pd.DataFrame([rows | {fate: counts.fates[fate] for fate in FATES}])


def labels_table(counts: Counts) -> pd.DataFrame:
    """Returns each label's rows and its share of all rows: before, after, and after with `augment_weight`."""
    labels = sorted({label for _, label in counts.labels})
    table = pd.DataFrame({"label": labels})
    for stage in _STAGES:
        table[f"rows_{stage}"] = [counts.labels[stage, label] for label in labels]
        table[f"share_{stage}"] = table[f"rows_{stage}"] / counts.rows(stage)
    return table.assign(share_weighted=[counts.weights[label] / counts.weights.total() for label in labels])


def group_labels_table(counts: Counts, groups: list[str]) -> pd.DataFrame:
    """Returns, for each group and label, the rows that hold a name of the group and the label's share of them.

    `others_share` is the same share among the rows that hold a name of another group, each counted once per group.
    """
    labels = sorted({label for _, label in counts.labels})
    table = pd.DataFrame([(group, label) for group in groups for label in labels], columns=["group", "label"])
    for stage in _STAGES:
        rows = pd.Series([counts.groups[stage, *key] for key in zip(table["group"], table["label"], strict=True)])
        of_group, of_label = (rows.groupby(table[key]).transform("sum") for key in ("group", "label"))
        table[f"n_{stage}"], table[f"share_{stage}"] = of_group, rows / of_group
        table[f"others_share_{stage}"] = (of_label - rows) / (rows.sum() - of_group)
    return table
