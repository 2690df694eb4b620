"""Reads each row's weight, prediction, decision, response and groups from a batch, just as an assessment does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.cell_numbers import Cutoffs
from fairness.audits.assess.scan.counts import table_changed
from fairness.audits.assess.scan.levels import levels_of
from fairness.audits.assess.scan.roles import Axis, GroupingSet, Roles
from fairness.audits.assess.summary import EVENT, UNLABELED
from fairness.engines.batch_columns import BatchColumn
from fairness.stats.estimate import BoolArray, FloatArray, IntArray
from fairness.tables.schema import ColumnType, Field

NOT_COMPARED = -1


@dataclass(frozen=True)
class RowValues:
    """A value for each row of a batch. A row counts for `frequency * weight`, which is 0 unless it is usable.

    Attributes:
        usable: Whether the row has a prediction, a weight and a frequency. If not, its other values mean nothing.
        frequency: The whole number of times that the row occurs.
        prediction: The event's probability, the score in its own units, the amount, or 1 and 0 for hard decisions.
        decision: Whether the row is predicted as the event. It is false for amounts.
        response: 1 for the event and 0 for any other class, or the amount. It is NaN where it is not known.
        groups: For each variable, the position of the row's level, or -1 if the row is not compared.
    """

    usable: BoolArray
    frequency: FloatArray
    weight: FloatArray
    prediction: FloatArray
    decision: BoolArray
    response: FloatArray
    groups: tuple[IntArray, ...]


@dataclass(frozen=True)
class RowReader:
    """Reads the batches of `add_up` and the rows of `sample_rows`. It can be sent to Spark's executors.

    Attributes:
        columns: The columns to ask the engine for. They are named c0, c1, ..., and a batch may have others too.
        roles: The part that each of them plays.
        cutoff: The setting of that name, or what `top` made of it.
        positions: For each variable, the position of the level that each key of the scan belongs to.
    """

    columns: dict[str, BatchColumn]
    roles: Roles
    cutoff: float
    positions: Sequence[Mapping[str, int]]

    @classmethod
    def of(cls, roles: Roles, cutoff: float, positions: Sequence[Mapping[str, int]]) -> Self:
        """Returns the reader of a table whose columns have these roles. Without `positions`, it reads no groups."""
        places: dict[BatchColumn, int] = {}

        def in_batch(column: Field, *, numbers: bool = True) -> Field:
            at = places.setdefault(BatchColumn(column, "numbers" if numbers else "text"), len(places))
            kind = ColumnType.DOUBLE if numbers else column.as_typed_type
            return Field(column.name, at, column.type, column.type_name, at, kind)

        def axis_in_batch(axis: Axis) -> Axis:
            return replace(axis, field=in_batch(axis.field, numbers=bool(axis.edges)))

        grouping_sets = roles.grouping_sets if positions else []
        roles = replace(
            roles,
            grouping_sets=[GroupingSet(tuple(map(axis_in_batch, each.crossed))) for each in grouping_sets],
            predicted=[in_batch(column, numbers=not roles.design.hard_decisions) for column in roles.predicted],
            response=roles.response and in_batch(roles.response, numbers=not roles.design.classifies),
            frequency=roles.frequency and in_batch(roles.frequency),
            weight=roles.weight and in_batch(roles.weight),
            selected=roles.selected and in_batch(roles.selected, numbers=False),
            unmatched=None,
        )
        return cls({f"c{at}": column for column, at in places.items()}, roles, cutoff, positions)

    def read(self, batch: pa.RecordBatch | pa.Table) -> RowValues:
        """Returns the values of the rows, in their order."""
        return self.values_of(self.rows_of(batch))

    def rows_of(self, batch: pa.RecordBatch | pa.Table) -> Rows:
        """Returns the rows as the assessment's local scan sees them."""
        if isinstance(batch, pa.Table):
            batch = pa.record_batch({name: batch[name].combine_chunks() for name in self.columns})
        return Rows(batch, self.roles, Cutoffs([], [], after_half=False))

    def values_of(self, rows: Rows) -> RowValues:
        """Returns what `read` does, from the result of `rows_of`."""
        design = self.roles.design
        usable = np.ones(rows.batch.num_rows, bool) if rows.status is None else rows.status == 0
        response = np.where(rows.outcome == UNLABELED, np.nan, rows.outcome == EVENT) if rows.amount is None else None
        return RowValues(
            usable=usable,
            frequency=np.where(usable, 1.0 if rows.frequency is None else np.floor(rows.frequency), 0.0),
            weight=np.where(usable, 1.0 if rows.weight is None else rows.weight, 0.0),
            prediction=rows.score if design.sign > 0 else 0.0 - rows.score,
            decision=self._predicts_event(rows) & usable,
            response=np.asarray(rows.amount if response is None else response),
            groups=tuple(np.where(usable, self.levels_of(rows, at), NOT_COMPARED) for at in range(len(self.positions))),
        )

    def _predicts_event(self, rows: Rows) -> BoolArray:
        design = self.roles.design
        if self.roles.selected:
            return rows.is_true(self.roles.selected)
        return np.asarray((rows.score >= design.as_stored(design.decision_cutoff(self.cutoff))) & design.classifies)

    def levels_of(self, rows: Rows, variable: int) -> IntArray:
        """Returns the position of each row's level in one variable, also where the row is not usable."""
        codes, keys = rows.levels(self.roles.grouping_sets[variable])
        known, positions = self.positions[variable], np.zeros(len(keys), np.int64)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            if keys[code] not in known:
                raise table_changed()
            positions[code] = known[keys[code]]
        return positions[codes]


def level_names(column: Field, rows_by_spelling: Mapping[str, float]) -> dict[str, str | None]:
    """Returns the level of each spelling, as an assessment names it, or None if it is missing. A null is empty."""
    levels = levels_of(Axis(column), rows_by_spelling, None, limited=False)
    return {spelling: None if level.group.missing else level.group.level for spelling, level in levels.items()}
