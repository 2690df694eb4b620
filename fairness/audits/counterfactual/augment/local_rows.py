"""Makes the augmented table on the local engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from fairness.audits.counterfactual.augment.rewriting import Rewriter
from fairness.audits.counterfactual.augment.rows import ADDED_COLUMNS, MessageColumns
from fairness.engines.local.table import LocalTable
from fairness.tables.appending import appended_schema
from fairness.tables.arrow_types import schema_of
from fairness.tables.schema import TextOrigin


def augmented_locally(table: LocalTable, columns: MessageColumns, rewriter: Rewriter) -> LocalTable:
    """Returns the augmented table, whose rows are made as they are read."""

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        for batch in table.batches(range(len(table.schema.names))):
            yield from (rows.select(list(positions)) for rows in columns.augmented(batch, rewriter))

    schema = appended_schema(replace(table.schema, text=TextOrigin()), schema_of(ADDED_COLUMNS))
    return LocalTable(schema, table.source, batches, table.estimated_rows)
