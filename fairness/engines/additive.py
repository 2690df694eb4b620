"""Reduces a table's rows to a small state with one NumPy function, on either engine."""

from typing import TYPE_CHECKING, cast

from fairness.engines.batch_columns import BatchColumns, BatchFunction, State
from fairness.engines.local.additive import add_up_locally
from fairness.engines.local.table import LocalTable
from fairness.engines.table import Table

if TYPE_CHECKING:
    from fairness.engines.spark.table import SparkTable


def add_up(table: Table, columns: BatchColumns, function: BatchFunction[State]) -> State | None:
    """Returns the sum of `function(batch)` over the table's batches, in one pass, or None if it has no rows.

    Call it within `TableReader.scan`, which corrects a guessed schema and words the engine's errors.

    Args:
        table: An open table.
        columns: What each batch holds: at least one column. No batch is empty, and their sizes depend on the engine.
        function: Returns a state whose size does not grow with the rows. It runs on several threads at once, or on
            Spark's executors, so it must change nothing outside itself, and both it and the state must be picklable.
            An InputError that it raises reaches the caller as it is.

    Example:
        >>> columns = {"income": BatchColumn.numbers(table.field("income", "features"), "features")}  # doctest: +SKIP
        >>> add_up(table, columns, lambda batch: np.nansum(batch["income"]))  # doctest: +SKIP
    """
    if isinstance(table, LocalTable):
        return add_up_locally(table, columns, function)
    from fairness.engines.spark.additive import add_up_on_spark

    return add_up_on_spark(cast("SparkTable", table), columns, function)
