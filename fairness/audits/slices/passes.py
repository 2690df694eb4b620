"""Reads the table: a sample to search, and then all rows for the slices that the search picked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.assess.interface import AuditRows, RowMetric, RowReader
from fairness.audits.slices.conditions import Slice, rows_in
from fairness.audits.slices.features import Feature, column_to_sample
from fairness.audits.slices.sums import MetricRows, Sums
from fairness.core.text_values import level_key
from fairness.engines.additive import add_up
from fairness.engines.sample import sample_rows
from fairness.errors import InputError
from fairness.stats.estimate import IntArray
from fairness.tables.schema import Field


@dataclass(frozen=True)
class MetricReader:
    """Reads the metric's part of each row. It can be sent to Spark's executors."""

    reader: RowReader
    metric: RowMetric

    def read(self, batch: pa.RecordBatch) -> MetricRows:
        rows, counted, value = self.metric.read(self.reader, batch)
        return MetricRows(rows.frequency, counted, rows.weight, value)

    def copies_counted(self, batch: pa.RecordBatch) -> IntArray:
        rows = self.read(batch)
        return (rows.copies * rows.counted).astype(np.int64)


@dataclass(frozen=True)
class SearchedRows:
    """A random part of the rows that the metric counts, each one copy, with their features and the passes it took."""

    rows: MetricRows
    columns: list[pa.Array]
    scans: int


def draw_rows(table: AuditRows, metric: RowMetric, fields: Sequence[Field], most: int, seed: int) -> SearchedRows:
    """Returns half of the rows that the metric counts, or `most` of them if that is less."""
    reader = MetricReader(table.reader, metric)
    features = {f"f{at}": column_to_sample(field) for at, field in enumerate(fields)}
    size = max(min(most, table.rows_used // 2), 1)
    sample = sample_rows(table.table, table.reader.columns | features, size, seed, reader.copies_counted)
    if sample is None:
        raise InputError(f"No row counts towards the {metric.label}, so it has no slices. Choose another metric.")
    count = max(min(size, sample.table_rows // 2), 1)
    batch = pa.record_batch({name: sample.rows[name].combine_chunks()[:count] for name in sample.rows.column_names})
    read = reader.read(batch)
    rows = MetricRows(np.ones(count), read.counted, read.weight, read.value)
    return SearchedRows(rows, [batch[name] for name in features], sample.scans)


@dataclass(frozen=True)
class Totals:
    """The sums of some slices, and the spellings of the named categories, each with its feature's position."""

    sums: Sums
    spellings: frozenset[tuple[int, str]]

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.sums + other.sums, self.spellings | other.spellings)


def sum_slices(
    table: AuditRows, metric: RowMetric, features: Sequence[Feature], slices: Sequence[Slice], center: float
) -> Totals:
    """Returns the totals of all rows, in one pass that reads only the features which the slices use."""
    reader = MetricReader(table.reader, metric)
    used = {each.feature: features[each.feature] for conditions in slices for each in conditions}

    def totals(batch: pa.RecordBatch) -> Totals:
        values = [used[at].values(batch[f"f{at}"]) if at in used else np.zeros(0) for at in range(len(features))]
        spellings = frozenset(
            (at, text)
            for at, feature in used.items()
            if feature.kind == "category"
            for text in batch[f"f{at}"].drop_null().unique().to_pylist()
            if level_key(text) in feature.positions
        )
        inside = [rows_in(conditions, values, batch.num_rows) for conditions in slices]
        return Totals(Sums.of(reader.read(batch), inside, center), spellings)

    columns = {f"f{at}": feature.column for at, feature in used.items()}
    found = add_up(table.table, table.reader.columns | columns, totals)
    if found is None:
        raise InputError("The table's rows changed between two passes over it. Save it first, and use that.")
    return found
