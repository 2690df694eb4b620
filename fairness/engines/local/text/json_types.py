"""Infers the types of JSON values as Spark does, and converts values that Python has parsed to those types."""

import json
from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa

from fairness.engines.local.text.json_records import Fraction

_PLAIN_TYPES = {bool: pa.bool_(), float: pa.float64(), Fraction: pa.float64(), type(None): pa.null()}
# Spark makes a whole number beyond 64 bits a decimal of its own length, and counts this many digits for any other.
_LONG_DIGITS, _MAX_DIGITS = 20, 38


def type_of(values: Sequence[Any]) -> pa.DataType:
    """Returns the narrowest type that holds all of some parsed values. An empty text fits any type, as a null does."""
    types = []
    for kind in set(map(type, values)):
        alike: list[Any] = [value for value in values if type(value) is kind]
        if kind is dict:
            keys = dict.fromkeys(chain.from_iterable(alike))
            types.append(pa.struct([(key, type_of([each.get(key) for each in alike])) for key in keys]))
        elif kind is list:
            types.append(pa.list_(type_of(list(chain.from_iterable(alike)))))
        elif kind is int:
            types += map(_whole_number_type, (min(alike), max(alike), min(alike, key=abs)))
        else:
            types.append(_PLAIN_TYPES.get(kind, pa.string() if any(alike) else pa.null()))
    return reduce(widest, types, pa.null())


def widest(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Returns the type of a column that has values of both types. Only numbers mix without becoming text."""
    if one == other or pa.null() in (one, other):
        return other if one == pa.null() else one
    both = (one, other)
    if all(map(pa.types.is_struct, both)):
        fields = {each.name: each.type for each in one}
        return pa.struct(fields | {each.name: widest(fields.get(each.name, pa.null()), each.type) for each in other})
    if all(map(pa.types.is_list, both)):
        return pa.list_(widest(one.value_type, other.value_type))
    if not all(each in (pa.int64(), pa.float64()) or pa.types.is_decimal(each) for each in both):
        return pa.string()
    if pa.float64() in both:
        return pa.float64()
    return pa.decimal128(max(getattr(each, "precision", _LONG_DIGITS) for each in both))


def settled(kind: pa.DataType) -> pa.DataType | None:
    """Returns the type that a table gets for `kind`, or None for objects without keys, which are left out.

    Keys are in alphabetical order. Nulls alone are text, and so is what Arrow has taken for a time.
    """
    if pa.types.is_struct(kind):
        fields = [(each.name, inner) for each in kind if (inner := settled(each.type)) is not None]
        return pa.struct(sorted(fields)) if fields else None
    if pa.types.is_list(kind):
        return None if (inner := settled(kind.value_type)) is None else pa.list_(inner)
    return pa.string() if kind == pa.null() or pa.types.is_timestamp(kind) else kind


def to_array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Returns parsed values as an array of a `settled` type that holds them."""
    if kind == pa.string():
        # Half of a surrogate pair becomes a question mark, as in Java.
        return pa.array([None if each is None else _as_text(each).encode(errors="replace") for each in values], kind)
    values = [None if value == "" else value for value in values]
    if pa.types.is_nested(kind):
        is_null = pa.array([value is None for value in values], pa.bool_())
        if pa.types.is_list(kind):
            offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
            items = to_array([item for value in values for item in value or ()], kind.value_type)
            return pa.ListArray.from_arrays(offsets, items, mask=is_null)
        children = [to_array([(value or {}).get(each.name) for value in values], each.type) for each in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=is_null)
    if kind == pa.float64() or pa.types.is_decimal(kind):
        # Through Decimal, a whole number that is too large for a double becomes infinite instead of raising.
        exact = [Decimal(value) if type(value) is int else value for value in values]
        values = [None if value is None else float(value) for value in exact] if kind == pa.float64() else exact
    return pa.array(values, kind)


def _whole_number_type(number: int) -> pa.DataType:
    if -(2**63) <= number < 2**63:
        return pa.int64()
    return pa.decimal128(digits) if (digits := len(str(abs(number)))) <= _MAX_DIGITS else pa.float64()


def _as_text(value: object) -> str:
    """Returns a value of a column of text, in which a number or an object stays as JSON writes it."""
    if isinstance(value, str | Fraction):
        return value.text if isinstance(value, Fraction) else value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
