"""Moves small tables between pandas and Spark, through Arrow whatever the session's settings."""

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from fairness.errors import InputError
from fairness.phrases import quoted


def to_driver(frame: DataFrame) -> pd.DataFrame:
    if hasattr(frame, "toArrow"):
        return frame.toArrow().to_pandas()
    return pd.DataFrame.from_records(frame.collect(), columns=frame.columns)


def to_spark(spark: SparkSession, frame: pd.DataFrame) -> DataFrame:
    names = [str(name) for name in frame.columns]
    arrays = [_as_arrow(frame.iloc[:, position]) for position in range(len(names))]
    table = pa.table(arrays, names=[f"c{position}" for position in range(len(names))])
    if int(spark.version.partition(".")[0]) >= 4:
        return spark.createDataFrame(table).toDF(*names)
    rows = list(zip(*(array.to_pylist() for array in arrays), strict=True))
    return spark.createDataFrame(rows, from_arrow_schema(table.schema)).toDF(*names)


def _as_arrow(column: pd.Series) -> pa.Array:
    """The column in a type that Spark has."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype):
        known = column.dtype.categories.dtype if hasattr(column.dtype, "categories") else None
        column = column.astype(object) if known != "float32" else column.astype("float32")
    if column.dtype == object or isinstance(column.dtype, pd.IntervalDtype | pd.PeriodDtype):
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind in ("mixed", "mixed-integer", "interval", "period", "empty", "unknown-array"):
            column = column.astype(object).map(str, na_action="ignore").astype("string")
    try:
        array = pa.array(column, from_pandas=True)
        if pa.types.is_unsigned_integer(array.type):
            return array.cast(pa.int64())
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"Column {quoted(str(column.name))} cannot be handed to Spark: {error}") from error
    if pa.types.is_null(array.type) or pa.types.is_large_string(array.type):
        return array.cast(pa.string())
    if pa.types.is_timestamp(array.type):
        return array.cast(pa.timestamp("us", array.type.tz), safe=False)
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array
