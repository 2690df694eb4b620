"""Makes one table of the predictions of several models, on the local engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import pyarrow as pa

from fairness.audits.assess.predictions import text_of
from fairness.audits.assess.several.blame import for_each
from fairness.audits.assess.several.scoring_job import ScoringJob, prediction_columns
from fairness.engines.local.spill import Spill
from fairness.engines.local.table import LocalTable
from fairness.scoring.local.batches import ScoredBatches
from fairness.scoring.local.score import score
from fairness.scoring.request import Predictions
from fairness.tables.schema import ColumnType, Field, Schema

_TEXT, _DOUBLE = (ColumnType.TEXT, "string"), (ColumnType.DOUBLE, "double")


def add_joint_predictions(
    table: LocalTable, kept: Sequence[Field], jobs: Mapping[str, ScoringJob], cleanup: ExitStack
) -> tuple[LocalTable, dict[str, Predictions[Any]]]:
    """Returns a table of the `kept` columns as typed and of all the predictions, and what scoring says of each model.

    The first scan scores each batch with all the models, into a temporary file that `cleanup` frees.
    """
    found = for_each(jobs, lambda job: score(table, job.source, job.request))
    models = [each.frame for each in found.values()]
    gives_text = [is_text for model in models for is_text in model.gives_text]
    stored = [field.as_typed_position for field in kept]
    inputs, is_thread_safe = [each for model in models for each in model.inputs], all(m.is_thread_safe for m in models)
    keep = [f"c{position}" for position in stored]
    spill = Spill(ScoredBatches(table, keep, inputs, partial(_predict, models), gives_text, is_thread_safe).read)
    cleanup.callback(spill.close)

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        if models:
            return (pa.record_batch({f"c{at}": batch.column(at) for at in positions}) for batch in spill.batches())
        read = table.batches(sorted(stored[at] for at in positions))
        return (pa.record_batch({f"c{at}": batch.column(keep[at]) for at in positions}) for batch in read)

    types = [(each.type, each.type_name) if each.position == each.as_typed_position else _TEXT for each in kept]
    kinds, type_names = zip(*types, *(_TEXT if is_text else _DOUBLE for is_text in gives_text), strict=True)
    names, own = [*(field.name for field in kept), *prediction_columns(jobs)], table.schema
    schema = Schema(names, kinds, type_names, text_of(own, kept, len(gives_text)), own.zones, own.source_names)
    return LocalTable(schema, table.source, batches, table.estimated_rows), dict(found)


def _predict(models: Sequence[ScoredBatches], inputs: pa.RecordBatch) -> list[pa.Array]:
    """Returns the outputs of one model after another, from a batch that has their inputs in the same order."""
    outputs: list[pa.Array] = []
    start = 0
    for model in models:
        own = inputs.columns[start : start + len(model.inputs)] or [pa.nulls(len(inputs))]
        outputs += model.predict(pa.RecordBatch.from_arrays(own, [f"in{place}" for place in range(len(own))]))
        start += len(model.inputs)
    return outputs
