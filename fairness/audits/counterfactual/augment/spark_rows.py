"""Makes the augmented table on Spark."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import types as st
from pyspark.sql.pandas.types import from_arrow_schema

from fairness.audits.counterfactual.augment.rewriting import Rewriter
from fairness.audits.counterfactual.augment.rows import ADDED_COLUMNS, MessageColumns
from fairness.engines.spark.table import SparkTable, read_every_value


def augmented_on_spark(table: SparkTable, columns: MessageColumns, rewriter: Rewriter) -> SparkTable:
    """Returns the augmented table, whose rows are made on the executors, without a shuffle."""
    # A value that contradicts a guessed schema must be found before a catalog table is replaced.
    if table.schema.is_guessed:
        read_every_value(table.frame)

    def batches(given: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in given:
            yield from columns.augmented(batch, rewriter)

    own = table.by_position.select(*table.by_position.columns[: len(table.names)])
    schema = st.StructType([*own.schema.fields, *from_arrow_schema(ADDED_COLUMNS).fields])
    names = [*table.names, *ADDED_COLUMNS.names]
    return SparkTable(own.mapInArrow(batches, schema).toDF(*names), names, table.source)
