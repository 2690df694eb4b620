"""A Spark session as a caller has it, and the least that any assessment on it must do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# These keep the session quiet and on this machine. Everything that bears on speed is Spark's default.
_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def plain_session() -> "SparkSession":
    """Returns the session. PySpark is imported only now, so that it does not count in the local engine's memory."""
    from pyspark.sql import SparkSession

    return SparkSession.getActiveSession() or SparkSession.builder.config(map=dict(_SETTINGS)).getOrCreate()


def floor(path: str) -> object:
    """Sums two columns by group."""
    return plain_session().read.parquet(path).groupBy("group").agg({"y": "sum", "p": "sum"}).collect()
