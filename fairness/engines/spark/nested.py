"""Takes apart structs, vectors and lists on Spark. `fairness.engines.nested` describes the functions."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from fairness.engines.spark.appending import with_spark_columns
from fairness.engines.spark.errors import refuse_row
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.text_numbers import is_missing_text
from fairness.tables.list_texts import LIST_PATTERN, MEMBER_PATTERN, no_list_problem
from fairness.tables.nested_types import SPARSE, wrong_length_problem
from fairness.tables.schema import ColumnType


def field_paths(table: SparkTable, position: int) -> list[tuple[str, ...]]:
    def paths(kind: st.DataType) -> list[tuple[str, ...]]:
        fields = kind.fields if isinstance(kind, st.StructType) else ()
        return [(field.name, *rest) for field in fields for rest in [(), *paths(field.dataType)]]

    return paths(table.frame.schema[position].dataType)


def with_field(table: SparkTable, position: int, path: Sequence[str], name: str) -> SparkTable:
    return with_spark_columns(table, [name], [reduce(lambda outer, key: outer[key], path, sf.col(f"c{position}"))])


def first_length(table: SparkTable, position: int) -> int | None:
    rows, length, _ = _vectors(table, position)
    first = rows.select(sf.expr(length).alias("length")).where("length IS NOT NULL").first()
    return None if first is None else int(first[0])


def with_items(table: SparkTable, position: int, names: Sequence[str], expected: str) -> SparkTable:
    rows, length, item = _vectors(table, position)
    before, after = wrong_length_problem(table.names[position], expected)
    found = sf.expr(length)
    refusal = refuse_row(before, found.cast("string"), after)
    items = [
        sf.when(found == len(names), sf.expr(item.format(place=place))).when(found.isNotNull(), refusal)
        for place in range(len(names))
    ]
    return with_spark_columns(table, names, items, rows=rows)


def count_members(table: SparkTable, position: int, most: int) -> dict[str | None, int]:
    # Each list gets one null, which counts the lists.
    members = sf.explode(sf.array_union(_as_lists(table, position), sf.expr("array(string(NULL))")))
    counted = table.by_position.select(members.alias("member")).groupBy("member").count()
    return {member: rows for member, rows in counted.limit(most + 2).collect()}  # noqa: C416


def with_members(table: SparkTable, position: int, members: Mapping[str, Collection[str]]) -> SparkTable:
    rows = table.by_position.withColumn("members", _as_lists(table, position))
    flags = [
        reduce(lambda one, other: one | other, (sf.array_contains("members", text) for text in sorted(spellings)))
        for spellings in members.values()
    ]
    return with_spark_columns(table, list(members), flags, rows=rows)


def has_false(table: SparkTable, position: int) -> bool:
    return not table.by_position.where(~sf.col(f"c{position}")).isEmpty()


def _vectors(table: SparkTable, position: int) -> tuple[DataFrame, str, str]:
    """Returns the rows, SQL over them for the length of a list or vector, and SQL for its item at `{place}`."""
    kind, column = table.frame.schema[position].dataType, sf.col(f"c{position}")
    if isinstance(kind, st.UserDefinedType):
        kind, column = kind.sqlType(), sf.unwrap_udt(column)
    rows = table.by_position.withColumn("v", column)
    if not isinstance(kind, st.StructType):
        return rows, "array_size(v)", "get(v, {place})"
    length, item = "array_size(v.values)", "double(get(v.values, {place}))"
    if "indices" not in kind.names:
        return rows, length, item
    stored = "get(v.values, int(array_position(v.indices, {place})) - 1)"
    sparse_item = f"if(array_contains(v.indices, {{place}}), {stored}, 0)"
    return rows, f"if(v.type = {SPARSE}, v.size, {length})", f"if(v.type = {SPARSE}, {sparse_item}, {item})"


def _as_lists(table: SparkTable, position: int) -> Column:
    """Returns the lists with their members as text, and without those that are null."""
    column = sf.col(f"c{position}")
    if table.schema.types[position] is not ColumnType.TEXT:
        return sf.array_compact(column.cast("array<string>"))
    before, after = no_list_problem(table.names[position])
    members = sf.regexp_extract_all(column, sf.lit(MEMBER_PATTERN), 0)
    is_present = ~sf.expr(is_missing_text(f"c{position}"))
    refusal = refuse_row(before, column.substr(1, 60), after)
    return sf.when(column.rlike(rf"\A{LIST_PATTERN}\z"), members).when(is_present, refusal)
