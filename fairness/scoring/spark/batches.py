"""Sends a model to Spark's executors, builds it once in each Python worker, and runs it on Arrow batches."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import types as st
from threadpoolctl import threadpool_limits

from fairness.core.wording import shortened
from fairness.engines.spark.errors import as_refusal
from fairness.engines.spark.session import is_connected
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError
from fairness.scoring.failures import MODEL_FAILED, as_input_errors
from fairness.scoring.request import BATCH_ROWS, Predict
from fairness.tables.arrow_batches import enlarged

if TYPE_CHECKING:
    from pyspark import Broadcast

Built = TypeVar("Built")
_built: dict[str, Any] = {}
"""What this worker last built, by key. Workers outlive tasks, so keeping more would fill them with models."""


@dataclass(frozen=True)
class Shipped(Generic[Built]):
    """A pickled function on its way to the executors.

    `key` is its hash. `payload` is a broadcast, or the bytes themselves under Spark Connect, which has no broadcasts.
    """

    key: str
    payload: "bytes | Broadcast[bytes]"

    def get(self) -> Built:
        """Returns the function's result, which is computed once in each worker."""
        if self.key not in _built:
            _built.clear()
            content = self.payload if isinstance(self.payload, bytes) else self.payload.value
            _built[self.key] = cloudpickle.loads(content)()
        built: Built = _built[self.key]
        return built

    def release(self) -> None:
        """Frees the executors' copies of the broadcast."""
        if not isinstance(self.payload, bytes):
            self.payload.destroy()


def ship(spark: SparkSession, build: Callable[[], Built]) -> Shipped[Built]:
    """Pickles `build` and makes it available to the executors."""
    content = cloudpickle.dumps(build)  # type: ignore[no-untyped-call]
    payload = content if is_connected(spark) else spark.sparkContext.broadcast(content)
    return Shipped(hashlib.sha256(content).hexdigest(), payload)


def predict_in_batches(
    table: SparkTable,
    keep: Sequence[str],
    inputs: Sequence[Column],
    build: Callable[[], Predict],
    output_types: Sequence[st.DataType],
) -> tuple[DataFrame, Callable[[], None]]:
    """Returns a frame of the kept columns and the outputs, and the function that frees the executors' copies.

    `build` runs once in each worker. The function that it returns sees only `inputs`, which are expressions over
    `table.by_position`: the table with its columns named c0, c1 and so on.
    """
    given = table.by_position.select(*keep, *(column.alias(f"in{position}") for position, column in enumerate(inputs)))
    outputs = [st.StructField(f"out{position}", kind) for position, kind in enumerate(output_types)]
    schema = st.StructType([*given.schema.fields[: len(keep)], *outputs])
    shipped, kept, names = ship(given.sparkSession, build), len(keep), schema.names

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _report_model_errors("The model cannot be loaded on the executors"):
            predict = shipped.get()
        with threadpool_limits(task_cores()):
            for batch in enlarged(batches, BATCH_ROWS):
                with _report_model_errors(MODEL_FAILED):
                    predicted = predict(batch.select(range(kept, batch.num_columns)))
                yield pa.RecordBatch.from_arrays([*batch.columns[:kept], *predicted], names)

    return given.mapInArrow(run, schema), shipped.release


def task_cores() -> int:
    """Returns the number of cores that the current Spark task may use, or 1 outside a task."""
    task = TaskContext.get()
    return task.cpus() if task else 1


@contextmanager
def _report_model_errors(what: str) -> Iterator[None]:
    """Turns an error on an executor into one that the driver shows as a short message, without a stack trace."""
    try:
        with warnings.catch_warnings(action="ignore"), as_input_errors(what):
            yield
    except InputError as error:
        raise RuntimeError(as_refusal(shortened(" ".join(str(error).split()), 600))) from None
