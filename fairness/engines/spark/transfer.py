"""Moves small tables between pandas and Spark, through Arrow whatever the session's settings."""

import pandas as pd
import pyarrow as pa
import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from fairness.errors import InputError
from fairness.tables.arrow_columns import from_pandas
from fairness.tables.arrow_types import decoded


def to_driver(frame: DataFrame) -> pd.DataFrame:
    """Returns all rows of a small Spark DataFrame as a pandas one."""
    if hasattr(frame, "toArrow"):
        return frame.toArrow().to_pandas()
    return pd.DataFrame.from_records(frame.collect(), columns=frame.columns)


def to_spark(spark: SparkSession, frame: pd.DataFrame) -> DataFrame:
    """Returns a pandas DataFrame as a Spark one, with the same column names and without its index."""
    return arrow_to_spark(spark, from_pandas(frame))


def arrow_to_spark(spark: SparkSession, rows: pa.Table) -> DataFrame:
    """Returns an Arrow table, whose types are those that both engines have, as a Spark DataFrame."""
    names, arrays = rows.column_names, [decoded(column.combine_chunks()) for column in rows.columns]
    table = pa.table(arrays, names=[f"c{position}" for position in range(len(names))])
    # The client's version counts: a Spark Connect server may be newer.
    if int(pyspark.__version__.partition(".")[0]) >= 4:
        try:
            return spark.createDataFrame(table).toDF(*names)
        except pa.ArrowInvalid as error:
            # Spark places a time without a zone in the session's, where the clocks may have skipped or repeated it.
            raise InputError(f"The table cannot be handed to Spark: {error}. Give its times a zone.") from error
    records = list(zip(*(array.to_pylist() for array in arrays), strict=True))
    return spark.createDataFrame(records, from_arrow_schema(table.schema)).toDF(*names)
