"""Runs a function that predicts on each batch of a local table."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from threadpoolctl import ThreadpoolController

from fairness.engines.local.columns import positions_of
from fairness.engines.local.table import LocalTable
from fairness.engines.local.threads import in_parallel
from fairness.scoring.failures import MODEL_FAILED, as_input_errors
from fairness.scoring.request import BATCH_BYTES, BATCH_ROWS, Predict
from fairness.tables.schema import Field


@dataclass(frozen=True)
class Input:
    """A column that a model reads, and the function that takes the model's form of it from a batch of the table."""

    field: Field
    values: Callable[[pa.RecordBatch], pa.Array]


@dataclass(frozen=True)
class ScoredBatches:
    """A table's rows with their predictions, which are computed as they are read.

    Attributes:
        keep: The columns that come out again unchanged, named by position: c0, c1 and so on.
        predict: Sees only the `inputs`.
        gives_text: Whether each of its outputs is text. The others are doubles.
        is_thread_safe: Whether `predict` may run on several threads at once.
    """

    table: LocalTable
    keep: Sequence[str]
    inputs: Sequence[Input]
    predict: Predict
    gives_text: Sequence[bool]
    is_thread_safe: bool = True

    def read(self) -> Generator[pa.RecordBatch, None, None]:
        """Yields batches of the kept columns and the outputs. All warnings are hidden until the generator is closed."""
        # The filters of warnings belong to the process, so no scoring thread may set and restore them.
        with warnings.catch_warnings(action="ignore"):
            yield from self._on_all_cores() if self.is_thread_safe else map(self._scored, self._slices())

    def _on_all_cores(self) -> Iterator[pa.RecordBatch]:
        """Scores a batch on each core, and stops native libraries from starting further threads for each of them."""
        libraries = ThreadpoolController()
        openmp = libraries.select(user_api="openmp")

        def score(batch: pa.RecordBatch) -> pa.RecordBatch:
            # OpenMP has a limit for each thread, where BLAS has one for the process.
            with openmp.limit(limits=1):
                return self._scored(batch)

        with libraries.limit(limits=1):
            yield from in_parallel(score, self._slices())

    def _slices(self) -> Iterator[pa.RecordBatch]:
        """Yields the columns that scoring needs, in batches that are small enough for a model."""
        positions = {*(int(name[1:]) for name in self.keep), *positions_read(self.inputs)}
        for batch in self.table.batches(sorted(positions)):
            pieces = max(-(-len(batch) // BATCH_ROWS), -(-batch.nbytes // BATCH_BYTES))
            rows = -(-len(batch) // pieces)
            yield from (batch.slice(first, rows) for first in range(0, len(batch), rows))

    def _scored(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Returns a batch's kept columns and its outputs."""
        given = input_batch(batch, self.inputs)
        with as_input_errors(MODEL_FAILED):
            outputs = self.predict(given)
        names = [*self.keep, *(f"out{place}" for place in range(len(outputs)))]
        return pa.RecordBatch.from_arrays([*map(batch.column, self.keep), *outputs], names)


def positions_read(inputs: Sequence[Input]) -> list[int]:
    """Returns the positions of the table's columns that the inputs come from."""
    return positions_of(each.field for each in inputs)


def input_batch(batch: pa.RecordBatch, inputs: Sequence[Input]) -> pa.RecordBatch:
    """Returns the inputs' values in a batch of the table."""
    # A batch with no columns would have no row count.
    columns = [each.values(batch) for each in inputs] or [pa.nulls(len(batch))]
    return pa.RecordBatch.from_arrays(columns, [f"in{place}" for place in range(len(columns))])
