"""Goes through the rows of scored cases or real messages on Spark. `RowReader` describes the methods."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.audits.counterfactual.rows import MAX_LABELS, MAX_MESSAGE_LENGTH, LabelCount, Messages, may_hold_flags
from fairness.core.logs import log_sql
from fairness.engines.spark.columns import as_doubles, as_typed_sql, value_sql
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.transfer import to_driver
from fairness.tables.schema import ColumnType, Field


@dataclass(frozen=True)
class SparkRows:
    """The `RowReader` of a table on Spark."""

    table: SparkTable

    def first_rows(self, texts: Mapping[str, Field], scores: Mapping[str, Field], limit: int) -> pd.DataFrame:
        columns = [_as_text(field).alias(name) for name, field in texts.items()]
        columns += [_as_scores(field).alias(name) for name, field in scores.items()]
        log_sql("reading scored cases", *map(str, columns))
        return to_driver(self.table.by_position.select(*columns).limit(limit))

    def count_labels(self, messages: Messages) -> list[LabelCount]:
        log_sql("finding names in messages", messages.pattern)
        counts = self._marked(messages).groupBy("label").agg(sf.count("*"), sf.count_if("is_usable"))
        return [LabelCount(*row) for row in counts.orderBy("label").limit(MAX_LABELS).collect()]

    def pick_messages(self, messages: Messages, labels: Collection[str], limit: int) -> list[str]:
        usable = self._marked(messages).where(sf.col("label").isin(*labels) & sf.col("is_usable"))
        picked = usable.select("text").distinct().orderBy(sf.xxhash64("text"), "text").limit(limit)
        return [text for (text,) in picked.collect()]

    def _marked(self, messages: Messages) -> DataFrame:
        """Returns each message's `text` and `label`, and whether it `is_usable`."""
        text = _as_text(messages.text)
        return self.table.by_position.select(
            text.alias("text"),
            sf.coalesce(_as_text(messages.label), sf.lit("")).alias("label"),
            ((sf.length(text) <= MAX_MESSAGE_LENGTH) & text.rlike(messages.pattern)).alias("is_usable"),
        )


def _as_text(field: Field) -> Column:
    """Returns a column's values as they were typed."""
    return sf.col(as_typed_sql(field)).cast("string")


def _as_scores(field: Field) -> Column:
    """Returns a column of scores as doubles."""
    if may_hold_flags(field):
        text = sf.lower(sf.trim(_as_text(field)))
        other = as_doubles(field, "score") if field.from_text_file else sf.lit(None)
        return sf.when(text == "true", 1.0).when(text == "false", 0.0).otherwise(other)
    if field.type is ColumnType.FLOAT:
        return sf.expr(f"double(string({value_sql(field)}))")
    return as_doubles(field, "score")
