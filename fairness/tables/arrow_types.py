"""Brings Arrow's many types down to those that both engines have, and gives them Spark's names."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from fairness.tables.schema import ColumnType, Schema

# The precision of Spark's widest decimal.
MAX_DIGITS = 38
_PLAIN_TYPES = {
    pa.bool_(): (ColumnType.BOOLEAN, "boolean"),
    pa.int8(): (ColumnType.INTEGER, "tinyint"),
    pa.int16(): (ColumnType.INTEGER, "smallint"),
    pa.int32(): (ColumnType.INTEGER, "int"),
    pa.int64(): (ColumnType.INTEGER, "bigint"),
    pa.float32(): (ColumnType.FLOAT, "float"),
    pa.float64(): (ColumnType.DOUBLE, "double"),
    pa.string(): (ColumnType.TEXT, "string"),
    pa.date32(): (ColumnType.DATE, "date"),
    pa.null(): (ColumnType.NULL, "void"),
    pa.binary(): (ColumnType.COMPLEX, "binary"),
    pa.duration("us"): (ColumnType.OTHER, "interval day to second"),
}
_NEAREST = {
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    **dict.fromkeys((pa.null(), pa.large_string(), pa.string_view()), pa.string()),
    **dict.fromkeys((pa.large_binary(), pa.binary_view()), pa.binary()),
}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def nearest_type(kind: pa.DataType) -> pa.DataType:
    """Returns the type that both engines have and that is closest to `kind`, which has no types within it."""
    if pa.types.is_unsigned_integer(kind):
        return pa.int64()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_decimal(kind):
        return pa.decimal128(kind.precision, kind.scale) if kind.precision <= MAX_DIGITS else pa.float64()
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    return pa.string() if pa.types.is_time(kind) else _NEAREST.get(kind, kind)


def mapped_type(kind: pa.DataType, convert: Callable[[pa.DataType], pa.DataType] = nearest_type) -> pa.DataType:
    """Returns `kind` without dictionaries and extensions, and with `convert` applied to each plain type within it."""
    if isinstance(kind, pa.BaseExtensionType):
        return mapped_type(kind.storage_type, convert)
    if pa.types.is_dictionary(kind):
        return mapped_type(kind.value_type, convert)
    if pa.types.is_map(kind):
        return pa.map_(mapped_type(kind.key_type, convert), mapped_type(kind.item_type, convert))
    if isinstance(kind, _LISTS):
        return pa.list_(mapped_type(kind.value_type, convert))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, mapped_type(field.type, convert)) for field in kind])
    return convert(kind)


def converted(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """Returns the values as `kind`, except that dictionary-encoded text stays so. Times are cut to microseconds."""
    if values.type == kind:
        return values
    if isinstance(values, pa.ExtensionArray):
        return converted(values.storage, kind)
    if pa.types.is_dictionary(values.type):
        distinct = converted(values.dictionary, kind)
        if kind != pa.string() or distinct.null_count:
            return distinct.take(values.indices)
        return pa.DictionaryArray.from_arrays(values.indices.cast(pa.int32()), distinct, safe=False)
    if pa.types.is_timestamp(values.type) and values.type.unit == "ns":
        # A cast would round the times before 1970 up.
        values = pc.floor_temporal(values.view(pa.timestamp("ns")), unit="microsecond")
    if pa.types.is_decimal(values.type) and pa.types.is_floating(kind):
        # Arrow's own cast is not always the nearest double, so 0.7 could fall below a cutoff of 0.7.
        values = values.cast(pa.string())
    if pa.types.is_nested(kind):
        # Arrow cannot decode a dictionary of string views, which is how Polars holds categories in a list or a struct.
        values = values.cast(_with_plain_dictionaries(values.type))
    cuts_time = pa.types.is_nested(kind) or pa.types.is_duration(kind)
    return values.cast(options=pc.CastOptions(kind, allow_time_truncate=cuts_time))


def _with_plain_dictionaries(kind: pa.DataType) -> pa.DataType:
    """Returns `kind` with strings in place of string views in the dictionaries of its lists and structs."""
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return pa.dictionary(kind.index_type, pa.string())
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_plain_dictionaries(field.type)) for field in kind])
    if isinstance(kind, _LISTS) and (inner := _with_plain_dictionaries(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    return kind


def decoded(values: pa.Array) -> pa.Array:
    """Returns the values without dictionary encoding."""
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def describe_type(kind: pa.DataType, naive: ColumnType = ColumnType.TIMESTAMP) -> tuple[ColumnType, str]:
    """Returns the ColumnType of one of the `mapped_type`s, and Spark's name for it.

    `naive` is what a time without a zone counts as. Spark takes one from memory or from a folder's name for an instant
    in the session's zone, and one from Parquet for a LOCAL_TIMESTAMP.
    """

    def name(inner: pa.DataType) -> str:
        return describe_type(inner, naive)[1]

    if pa.types.is_dictionary(kind):
        return describe_type(kind.value_type)
    if pa.types.is_timestamp(kind):
        is_instant = kind.tz or naive is ColumnType.TIMESTAMP
        return (ColumnType.TIMESTAMP, "timestamp") if is_instant else (naive, "timestamp_ntz")
    if pa.types.is_decimal(kind):
        return ColumnType.DECIMAL, f"decimal({kind.precision},{kind.scale})"
    if pa.types.is_map(kind):
        return ColumnType.COMPLEX, f"map<{name(kind.key_type)},{name(kind.item_type)}>"
    if pa.types.is_list(kind):
        return ColumnType.COMPLEX, f"array<{name(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return ColumnType.COMPLEX, f"struct<{','.join(f'{field.name}:{name(field.type)}' for field in kind)}>"
    return _PLAIN_TYPES.get(kind, (ColumnType.COMPLEX, str(kind)))


def time_zones(fields: pa.Schema) -> dict[str, str]:
    """Returns the time zone of each column that has one."""
    return {field.name: field.type.tz for field in fields if pa.types.is_timestamp(field.type) and field.type.tz}


def schema_of(fields: pa.Schema) -> Schema:
    """Returns the Schema of an Arrow table in memory, whose types are `mapped_type`s."""
    described = [describe_type(kind) for kind in fields.types]
    types, type_names = [kind for kind, _ in described], [name for _, name in described]
    return Schema(fields.names, types, type_names, zones=time_zones(fields))
