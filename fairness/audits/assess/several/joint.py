"""Reads the rows of all the models from one batch, and finds those that some model has no prediction for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.shared.reading import RowReader, RowValues
from fairness.engines.batch_columns import BatchColumn, BatchColumns
from fairness.stats.estimate import BoolArray
from fairness.tables.schema import ColumnType, Field


@dataclass(frozen=True)
class JointReader:
    """Reads the batches of `add_up` for several models at once. It can be sent to Spark's executors.

    Attributes:
        columns: The columns to ask the engine for. One that several models read is asked for once.
        readers: The reader of each model, in order.
    """

    columns: dict[str, BatchColumn]
    readers: tuple[RowReader, ...]

    @classmethod
    def of(cls, readers: Sequence[RowReader], further: Sequence[BatchColumns] = ()) -> Self:
        """Returns the reader of these models, whose batches also hold the `further` columns."""
        wanted = (column for columns in (*(each.columns for each in readers), *further) for column in columns.values())
        return cls({_name(column): column for column in wanted}, tuple(readers))

    def read(self, batch: pa.RecordBatch) -> list[RowValues]:
        """Returns each model's values. A row is usable in all of them or in none."""
        return self.on_common_rows(self.rows_of(self.encoded(batch)))

    def on_common_rows(self, rows: Sequence[Rows]) -> list[RowValues]:
        """Returns what `read` does, from the result of `rows_of`."""
        unscored = unscored_by_any(rows)
        return [
            reader.values_of(replace(own, unscored=unscored)) for reader, own in zip(self.readers, rows, strict=True)
        ]

    def rows_of(self, batch: pa.RecordBatch) -> list[Rows]:
        """Returns each model's rows as it would be assessed alone."""
        return [reader.rows_of(part_of(batch, reader.columns)) for reader in self.readers]

    def encoded(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Returns the batch with its text dictionary-encoded, which each model would otherwise do again."""
        columns = {name: batch[name] for name in self.columns}
        return pa.record_batch(
            {name: pc.dictionary_encode(each) if each.type == pa.string() else each for name, each in columns.items()}
        )


def part_of(batch: pa.RecordBatch, columns: BatchColumns) -> pa.RecordBatch:
    """Returns the batch that `add_up` would have given for only these columns."""
    return pa.record_batch({name: batch[_name(column)] for name, column in columns.items()})


def lacks_prediction(rows: Rows) -> BoolArray:
    """Returns whether each row is without one of the model's predictions."""
    return np.asarray(np.isnan(rows.predictions).any(axis=0))


def unscored_by_any(models: Sequence[Rows]) -> BoolArray:
    """Returns whether some model has no prediction for each row."""
    return np.asarray(np.any([lacks_prediction(rows) for rows in models], axis=0))


def reader_for_scan(roles: Roles, positions: Sequence[Mapping[str, int]] = ({},)) -> RowReader:
    """Returns a reader of all that a scan needs: also the groups, and the marks of the rows without a partner."""
    reader = RowReader.of(roles, np.nan, positions)
    if (marks := roles.unmatched) is None:
        return reader
    at = len(reader.columns)
    in_batch = Field(marks.name, at, marks.type, marks.type_name, at, ColumnType.BOOLEAN)
    columns = reader.columns | {f"c{at}": BatchColumn.text(marks)}
    return replace(reader, columns=columns, roles=replace(reader.roles, unmatched=in_batch))


def _name(column: BatchColumn) -> str:
    """Returns a column's name in a joint batch. Two models may know one column by different names."""
    return f"{column.form}{column.field.position}"
