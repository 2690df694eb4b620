"""Adds a second table's columns to a table on Spark, which chooses between a broadcast and a shuffle."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.core.text_values import MISSING_MARKS
from fairness.engines import join
from fairness.engines.join import Key, KeyCounts
from fairness.engines.spark.appending import with_spark_columns
from fairness.engines.spark.columns import as_typed_sql, label_sql
from fairness.engines.spark.errors import refuse_row
from fairness.engines.spark.table import SparkTable
from fairness.tables.appending import appended_schema
from fairness.tables.schema import ColumnType

# Nearly always, one of this many rows has a partner, which spares a pass over the table to find one.
_ROWS_TRIED_FIRST = 10_000


class SparkLookup:
    """A `Lookup` on Spark. `in_sql` are the positions of the columns that the user's SQL reads."""

    def __init__(self, other: SparkTable, keys: Sequence[Key], wanted: Sequence[int], in_sql: Collection[int]) -> None:
        self._added, stored = join.added_columns(other.schema, wanted, in_sql)
        self._rows = other.by_position.select(
            _key_value(keys).alias("key"), *(sf.col(f"c{at}").alias(f"o{at}") for at in stored)
        )
        # A text file's values are read here, so that no later scan of the joined table meets a bad one.
        read = [name for name, kind in self._rows.dtypes if "map<" not in kind]
        values = sf.hash(*read) if other.schema.is_guessed else sf.lit(0)
        by_key = self._rows.groupBy("key").agg(sf.count("*").alias("rows"), sf.max(values).alias("values"))
        is_repeated = "key IS NOT NULL AND rows > 1"
        rows, repeated, _ = by_key.selectExpr("sum(rows)", f"count_if({is_repeated})", "max(values)").collect()[0]
        first = by_key.where(is_repeated).orderBy("key").take(join.KEYS_SHOWN) if repeated else []
        self.counts = KeyCounts(rows or 0, repeated, [(str(row["key"]), row["rows"]) for row in first])

    def mismatch(self, table: SparkTable, keys: Sequence[Key]) -> tuple[list[str], list[str]] | None:
        own, others = table.by_position.select(_key_value(keys).alias("key")), self._rows.select("key")
        if any(rows.join(others, "key", "left_semi").take(1) for rows in (own.limit(_ROWS_TRIED_FIRST), own)):
            return None
        return (_first_keys(own), _first_keys(others)) if own.take(1) else None

    def joined(self, table: SparkTable, keys: Sequence[Key]) -> SparkTable:
        partners = self._rows.where("key IS NOT NULL").withColumn("found", sf.lit(True))
        rows = table.by_position.withColumn("key", _key_value(keys)).join(partners, "key", "left")
        values, added = list(map(sf.col, self._rows.columns[1:])), self._added
        values.insert(added.names.index(join.UNMATCHED), sf.col("found").isNull())
        both = with_spark_columns(table, added.names, values, rows=rows, text=added.text, zones=added.zones)
        return replace(both, source_names=appended_schema(table.schema, added).source_names)


def _first_keys(rows: DataFrame) -> list[str]:
    return [str(key) for (key,) in rows.dropna().take(join.KEYS_SHOWN)]


def _key_value(keys: Sequence[Key]) -> Column:
    """Returns each row's key in its one spelling, or a null if any part of it is missing."""
    if join.are_integers(keys):
        return sf.col(as_typed_sql(keys[0].field)).cast("bigint")
    parts = [part for key in keys for part in (sf.lit(join.KEY_SEPARATOR), _key_text(key))]
    return sf.concat(*parts[1:])


def _key_text(key: Key) -> Column:
    """Returns one column of the key in its one spelling."""
    value, kind = sf.col(as_typed_sql(key.field)), key.field.as_typed_type
    if key.exact_below:
        size, (low, high) = sf.abs(value.cast("double")), join.FRACTION_RANGE
        return (
            sf.when(value.isNull() | sf.isnan(value), None)
            .when((size < key.exact_below) & (value == sf.rint(value)), value.cast("bigint").cast("string"))
            .when((size >= low) & (size < high), value.cast("string"))
            .otherwise(refuse_row(key.inexact_message))
        )
    if kind is ColumnType.INTEGER:
        return value.cast("string")
    text = sf.btrim(sf.expr(label_sql(key.field)), sf.lit(join.KEY_PADDING))
    if kind is ColumnType.DECIMAL:
        # Outside ANSI mode, Spark writes a zero with many decimals as 0E-10.
        text = sf.when(value == 0, "0").otherwise(text)
    return (
        sf.when(sf.lower(text).isin(*MISSING_MARKS), None)
        .when(text.rlike(join.MAY_BE_RESPELLED), sf.regexp_replace(text, key.pattern, "$1$2$3"))
        .otherwise(text)
    )
