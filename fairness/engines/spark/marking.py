"""Runs a function that marks rows on Spark's executors. See `fairness.engines.marking`."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
from pyspark.sql.pandas.functions import pandas_udf
from pyspark.sql.types import BooleanType

from fairness.engines.batch_columns import BatchColumns
from fairness.engines.spark.additive import sent_expression
from fairness.engines.spark.appending import with_spark_columns
from fairness.engines.spark.table import SparkTable
from fairness.stats.estimate import BoolArray


def with_marks_on_spark(
    table: SparkTable, name: str, columns: BatchColumns, mark: Callable[[pa.RecordBatch], BoolArray]
) -> SparkTable:
    """Returns the table with the new column. Only `columns` are sent to Python."""
    types = {key: pa.float64() if column.form == "numbers" else pa.string() for key, column in columns.items()}

    def marks(*given: pd.Series) -> pd.Series:
        arrays = [
            pa.array(each.to_numpy(), kind, from_pandas=kind == pa.string())
            for each, kind in zip(given, types.values(), strict=True)
        ]
        return pd.Series(mark(pa.record_batch(arrays, list(types))))

    marked = pandas_udf(marks, BooleanType())(*map(sent_expression, columns.values()))  # type: ignore[call-overload]
    return with_spark_columns(table, [name], [marked])
