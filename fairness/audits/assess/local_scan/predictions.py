"""Adds a model's predictions to the table that is assessed, on the local engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan
from fairness.engines.local.appending import with_local_columns
from fairness.engines.local.spill import Spill
from fairness.engines.local.table import LocalTable
from fairness.scoring.local.score import score
from fairness.scoring.source import ScoringSource
from fairness.tables.arrow_types import schema_of
from fairness.tables.schema import ColumnType, Field, Schema, TextOrigin

_TEXT, _DOUBLE = (ColumnType.TEXT, "string"), (ColumnType.DOUBLE, "double")


def add_predictions(
    table: LocalTable, plan: ScoringPlan, source: ScoringSource, cleanup: ExitStack
) -> ScoredTable[LocalTable]:
    """Returns the table with the source's predictions.

    The first scan scores all the rows into a temporary file, which later scans read and `cleanup` frees.
    """
    predictions = score(table, source, plan.request)
    spill = Spill(predictions.frame.read)
    cleanup.callback(spill.close)
    schema, spilled = table.schema, [*plan.request.keep, *plan.predicted]
    # Beyond the named columns lie their copies as typed, which are text.
    types = {f"c{at}": pair for at, pair in enumerate(zip(schema.types, schema.type_names, strict=True))}
    for name, is_text in zip(plan.predicted, predictions.frame.gives_text, strict=True):
        types[name] = _TEXT if is_text else _DOUBLE

    def selected(names: Mapping[str, str], text: TextOrigin) -> LocalTable:
        """Returns a table of the spilled columns that are keys of `names`, under their new names."""
        places = [spilled.index(name) for name in names]

        def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
            for batch in spill.batches():
                yield pa.record_batch({f"c{position}": batch.column(places[position]) for position in positions})

        kinds, type_names = zip(*(types.get(name, _TEXT) for name in names), strict=True)
        columns = Schema(list(names.values()), kinds, type_names, text, schema.zones, schema.source_names)
        return LocalTable(columns, table.source, batches, table.estimated_rows)

    written = selected(plan.written, TextOrigin()) if source.settings.scored_table else None
    return plan.scored(predictions, selected(plan.assessed, plan.assessed_text), written)


def add_constant(table: LocalTable, name: str, text: str, beside: Field) -> LocalTable:
    """Returns the table with the new column `name`, which is `text` in every row. `beside` is read to count them."""

    def constant(batch: pa.RecordBatch) -> list[pa.Array]:
        return [pa.DictionaryArray.from_arrays(np.zeros(batch.num_rows, np.int32), [text])]

    return with_local_columns(table, schema_of(pa.schema({name: pa.string()})), [beside.as_typed_position], constant)
