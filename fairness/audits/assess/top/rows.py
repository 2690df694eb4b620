"""Reads, for `top`, each row's score and the key of the rows that it competes with, on either engine."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.cell_numbers import Cutoffs
from fairness.audits.assess.scan.counts import table_changed
from fairness.audits.assess.scan.roles import Axis, GroupingSet, Roles
from fairness.audits.assess.score_scale import ScoreRange, ScoreScale
from fairness.audits.assess.top.cells import ScoreCounts
from fairness.engines.batch_columns import BatchColumn
from fairness.stats.estimate import BoolArray, IntArray
from fairness.tables.schema import ColumnType, Field

Windows = dict[str, tuple[float, float]]
"""For each key, the lowest and the highest score that is counted."""


@dataclass(frozen=True)
class TopRows:
    """The `columns` to ask an engine for, and their `roles` in its batches.

    The scan's own `Rows` reads those batches, so the rows that are ranked are exactly those that are assessed.
    """

    columns: dict[str, BatchColumn]
    roles: Roles

    @classmethod
    def of(cls, roles: Roles, axes: list[Axis], *, is_score: bool) -> Self:
        """Returns the reader of a table whose rows compete if they agree on all `axes`."""
        columns: dict[str, BatchColumn] = {}

        def in_batch(column: Field, *, numbers: bool = True) -> Field:
            at = len(columns)
            columns[f"c{at}"] = BatchColumn(column, "numbers" if numbers else "text")
            return Field(column.name, at, column.type, column.type_name, at, ColumnType.DOUBLE)

        # Any scale tells a score from a probability. This one leaves it as it was given.
        scale = ScoreScale.of(ScoreRange(0, 0, whole=True), 1, 1) if is_score else None
        keys = tuple(replace(axis, field=in_batch(axis.field, numbers=bool(axis.edges))) for axis in axes)
        roles = replace(
            roles,
            design=replace(roles.design, scale=scale),
            grouping_sets=[GroupingSet(keys)] if keys else [],
            predicted=[in_batch(column) for column in roles.predicted],
            frequency=roles.frequency and in_batch(roles.frequency),
            weight=roles.weight and in_batch(roles.weight),
        )
        return cls(columns, roles)

    def count(
        self, empty: ScoreCounts, windows: Windows | None, batch: pa.RecordBatch, unscored: BoolArray | None = None
    ) -> ScoreCounts:
        """Returns the counts of a batch, with the limits of `empty`. With `windows`, other scores get no cells."""
        rows, codes, keys = self._read(batch, unscored)
        given = np.ones(batch.num_rows) if rows.frequency is None else rows.frequency
        copies = np.where((given >= 1) & (given < np.inf), np.floor(given), 1)
        kept = np.ones(batch.num_rows, bool) if rows.status is None else rows.status == 0
        read, ranked = (np.bincount(codes, each, len(keys)).tolist() for each in (copies, copies * kept))
        if windows is not None:
            low, high = np.array([windows.get(key, (np.inf, 0)) for key in keys]).T
            kept &= (rows.score >= low[codes]) & (rows.score <= high[codes])
        counts = replace(empty, rows=dict(zip(keys, zip(read, ranked, strict=True), strict=True)))
        return counts.with_rows(codes[kept], rows.score[kept], copies[kept])

    def predicts_event(self, cutoffs: dict[str, float], top_is_event: bool, batch: pa.RecordBatch) -> BoolArray:
        """Returns whether each row is predicted as the event, given the lowest score in the top for each key."""
        rows, codes, keys = self._read(batch)
        if not all(key in cutoffs for key in keys):
            raise table_changed()
        return np.asarray((rows.score >= np.array([cutoffs[key] for key in keys])[codes]) == top_is_event)

    def _read(self, batch: pa.RecordBatch, unscored: BoolArray | None = None) -> tuple[Rows, IntArray, list[str]]:
        """Returns the rows, each one's position in a list of the distinct keys that occur, and that list."""
        rows = Rows(batch, self.roles, Cutoffs([], [], after_half=False), unscored)
        if not self.roles.grouping_sets:
            return rows, np.zeros(batch.num_rows, np.int64), [""]
        codes, texts = rows.levels(self.roles.grouping_sets[0])
        keys: dict[str, int] = {}
        numbers = np.zeros(len(texts), np.int64)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            numbers[code] = keys.setdefault(texts[code], len(keys))
        return rows, numbers[codes], list(keys)
