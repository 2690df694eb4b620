"""Turns a batch into the lines of a CSV or JSON Lines file, with each value spelled as Spark's writers spell it."""

import base64
import json
from collections.abc import Callable, Iterable
from datetime import timedelta, timezone
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines.local.machine_zone import as_clock_times, utc_offsets
from fairness.engines.local.value_text import as_spark_writes

# Java writes the numbers between these without an exponent, and so does Arrow.
_PLAIN_FROM, _PLAIN_BELOW = 1e-3, 1e7
_json_string = partial(json.dumps, ensure_ascii=False)


def csv_lines(batch: pa.RecordBatch, separator: str) -> pa.Buffer:
    """Returns a line for each row. A null is an empty field, and an empty text is a pair of quotes."""
    fields = []
    for place, values in enumerate(batch.columns):
        texts = _texts(values)
        # At the start of a line, some readers take # for a comment.
        needs_quotes = pc.match_substring_regex(texts, rf'^$|["\r\n{separator}]' + ("" if place else "|^#"))
        if pc.any(needs_quotes).as_py():
            texts = pc.if_else(needs_quotes, _joined('"', pc.replace_substring(texts, '"', '""'), '"'), texts)
        fields.append(texts.fill_null(""))
    return _as_lines(pc.binary_join_element_wise(*fields, separator))


def json_lines(batch: pa.RecordBatch) -> pa.Buffer:
    """Returns an object for each row, without the fields that are null."""
    return _as_lines(_json_objects(batch.schema.names, batch.columns))


def _json_objects(names: Iterable[str], columns: Iterable[pa.Array]) -> pa.Array:
    """Returns the JSON object of each row of the columns."""
    pairs = zip(names, columns, strict=True)
    members = [_joined(f",{_json_string(name)}:", _json_values(values)).fill_null("") for name, values in pairs]
    return _joined("{", pc.utf8_ltrim(_joined(*members), ","), "}")


def _json_values(values: pa.Array) -> pa.Array:
    """Returns each value as JSON, or a null."""
    kind = values.type
    if pa.types.is_struct(kind):
        return pc.if_else(values.is_null(), None, _json_objects([field.name for field in kind], values.flatten()))
    if pa.types.is_map(kind):
        keys, items = _each(_texts(values.keys), _json_string), _json_values(values.items).fill_null("null")
        return _enclosed(values, _joined(keys, ":", items), "{}")
    if pa.types.is_list(kind):
        return _enclosed(values, _json_values(values.values).fill_null("null"), "[]")
    if pa.types.is_binary(kind):
        return _each(values, lambda data: f'"{base64.b64encode(data).decode()}"')
    texts = _texts(values)
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_finite(values), texts, _joined('"', texts, '"'))
    is_bare = pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind)
    return texts if is_bare else _each(texts, _json_string)


def _enclosed(lists: pa.ListArray, items: pa.Array, brackets: str) -> pa.Array:
    """Returns each list's items, given as text, with commas between them and brackets around them."""
    inside = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, items), ",")
    return pc.if_else(lists.is_null(), None, _joined(brackets[0], inside, brackets[1]))


def _texts(values: pa.Array) -> pa.Array:
    """Returns plain values as text."""
    kind = values.type
    if pa.types.is_floating(kind):
        return _float_texts(values)
    if pa.types.is_binary(kind):
        return _each(values, lambda data: f"[{data.hex(' ').upper()}]")
    if pa.types.is_timestamp(kind):
        return _time_texts(values)
    return pa.array(as_spark_writes(values), pa.string()) if pa.types.is_duration(kind) else values.cast(pa.string())


def _time_texts(times: pa.Array) -> pa.Array:
    """Returns times in ISO 8601, to the millisecond. An instant is this machine's clock time, with its offset."""

    def offset_text(offset: timedelta) -> str:
        return timezone(offset).tzname(None).removeprefix("UTC") or "Z"

    clock = pc.floor_temporal(as_clock_times(times), unit="millisecond").cast(pa.timestamp("ms"))
    texts = pc.strftime(clock, "%Y-%m-%dT%H:%M:%S")
    return _joined(texts, _each(utc_offsets(times), offset_text)) if times.type.tz else texts


def _float_texts(values: pa.Array) -> pa.Array:
    """Returns numbers as Java writes them. Only the rare ones with an exponent are written one by one."""
    texts, sizes = values.cast(pa.string()), pc.abs(values)
    texts = pc.if_else(pc.equal(values, pc.trunc(values)), _joined(texts, ".0"), texts)
    is_plain = pc.or_(pc.equal(sizes, 0), pc.and_(pc.greater_equal(sizes, _PLAIN_FROM), pc.less(sizes, _PLAIN_BELOW)))
    others = pc.invert(is_plain).fill_null(False)
    return pc.replace_with_mask(texts, others, pa.array(as_spark_writes(values.filter(others)), pa.string()))


def _each(values: pa.Array, text_of: Callable[[Any], str]) -> pa.Array:
    """Returns the text of each value that is not null. `text_of` is called once for each distinct one."""
    coded = pc.dictionary_encode(values)
    return pa.array(map(text_of, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _joined(*parts: pa.Array | str) -> pa.Array:
    """Returns the parts end to end in each row, or a null where one of them is null."""
    return pc.binary_join_element_wise(*parts, "")


def _as_lines(texts: pa.Array) -> pa.Buffer:
    """Returns the bytes of all the texts, each followed by a line break."""
    lines = _joined(texts, "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()
