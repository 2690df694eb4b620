"""Marks a table's rows with one NumPy function, on either engine."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from fairness.engines.batch_columns import BatchColumns
from fairness.engines.local.additive import batch_of, positions_read
from fairness.engines.local.appending import with_local_columns
from fairness.engines.local.table import LocalTable
from fairness.engines.reader import Opened
from fairness.stats.estimate import BoolArray
from fairness.tables.arrow_types import schema_of

if TYPE_CHECKING:
    from fairness.engines.spark.table import SparkTable


def with_marks(table: Opened, name: str, columns: BatchColumns, mark: Callable[[pa.RecordBatch], BoolArray]) -> Opened:
    """Returns the table with the new boolean column `name`, which is `mark(batch)` in each scan that reads it.

    `columns` and `mark` are as for `add_up`, but each column must be numbers or text.
    """
    if isinstance(table, LocalTable):
        added, reads = schema_of(pa.schema({name: pa.bool_()})), positions_read(columns)
        marked = with_local_columns(table, added, reads, lambda batch: [pa.array(mark(batch_of(batch, columns)))])
        return cast(Opened, marked)
    from fairness.engines.spark.marking import with_marks_on_spark

    return cast(Opened, with_marks_on_spark(cast("SparkTable", table), name, columns, mark))
