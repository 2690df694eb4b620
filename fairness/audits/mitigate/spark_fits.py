"""Fits candidates side by side on Spark's executors, one in each task."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import cloudpickle
import pyarrow as pa
from pyspark.sql import SparkSession
from threadpoolctl import threadpool_limits

from fairness.audits.mitigate.fitting import Fit, Fitter, Recipe
from fairness.engines.spark.errors import translate_spark_errors
from fairness.engines.spark.table import SparkTable
from fairness.engines.table import Table
from fairness.scoring.spark.batches import Shipped, ship, task_cores

if TYPE_CHECKING:
    from fairness.audits.mitigate.search import FitAll


@contextmanager
def fitting_on_spark(table: Table, fitter: Fitter) -> Iterator["FitAll"]:
    """Sends the sample to the executors of the table's session, and gives the function that fits recipes there."""
    assert isinstance(table, SparkTable)
    spark = table.by_position.sparkSession
    shipped = ship(spark, lambda: fitter)
    try:
        yield partial(_fit_all, spark, shipped)
    finally:
        shipped.release()


def _fit_all(spark: SparkSession, shipped: Shipped[Fitter], recipes: Sequence[Recipe], deadline: float) -> list[Fit]:
    """Returns the fits in the order of the recipes. A fit's error comes back as its reason, so no task is retried."""

    def fit(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for place in (place for batch in batches for place in batch["id"].to_pylist()):
            with threadpool_limits(task_cores()):
                done = shipped.get().attempt(recipes[place], deadline, task_cores())
            yield pa.record_batch({"place": [place], "fit": [cloudpickle.dumps(done)]})

    with translate_spark_errors("the candidates' fits"):
        tasks = spark.range(0, len(recipes), 1, len(recipes))
        rows = tasks.mapInArrow(fit, "place long, fit binary").collect()
    return [cloudpickle.loads(bytes(content)) for _, content in sorted(rows, key=lambda row: row[0])]
