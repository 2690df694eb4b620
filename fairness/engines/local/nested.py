"""Takes apart structs, vectors and lists on the local engine. `fairness.engines.nested` describes the functions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.core.text_values import is_missing_mark
from fairness.core.wording import shortened
from fairness.engines.local.appending import with_local_columns
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text_arrays import as_mask
from fairness.engines.local.value_text import as_spark_writes
from fairness.errors import InputError
from fairness.stats.estimate import IntArray
from fairness.tables.arrow_types import decoded, schema_of
from fairness.tables.list_texts import is_list_text, no_list_problem, quoted_members
from fairness.tables.nested_types import SPARSE, wrong_length_problem


def field_paths(table: LocalTable, position: int) -> list[tuple[str, ...]]:
    def paths(kind: pa.DataType) -> list[tuple[str, ...]]:
        fields = kind if pa.types.is_struct(kind) else ()
        return [(field.name, *rest) for field in fields for rest in [(), *paths(field.type)]]

    return paths(_first_row(table, position).type)


def with_field(table: LocalTable, position: int, path: Sequence[str], name: str) -> LocalTable:
    return _with_parts(table, position, [name], lambda values: [pc.struct_field(values, list(path))])


def first_length(table: LocalTable, position: int) -> int | None:
    lengths = (_lengths(values).drop_null() for values in _values(table, position))
    return next((int(found[0].as_py()) for found in lengths if len(found)), None)


def with_items(table: LocalTable, position: int, names: Sequence[str], expected: str) -> LocalTable:
    before, after = wrong_length_problem(table.schema.names[position], expected)

    def items(values: pa.Array) -> list[pa.Array]:
        lengths = _lengths(values)
        if len(wrong := lengths.filter(pc.not_equal(lengths, len(names)))):
            raise InputError(f"{before}{wrong[0]}{after}")
        is_missing = as_mask(lengths.is_null())
        if pa.types.is_struct(values.type):
            return [pa.array(column, mask=is_missing) for column in _dense(values, len(names))]
        flat, starts = values.flatten(), (np.cumsum(~is_missing) - 1) * len(names)
        return [flat.take(pa.array(starts + place, mask=is_missing)) for place in range(len(names))]

    return _with_parts(table, position, names, items)


def count_members(table: LocalTable, position: int, most: int) -> dict[str | None, int]:
    counts = Counter[str | None]()
    for values in _values(table, position):
        lists = _as_lists(values, table.schema.names[position])
        rows, codes, texts = _members(lists)
        counts[None] += len(lists) - lists.null_count
        # A list may have a member twice.
        distinct = pc.unique(rows * len(texts) + codes).to_numpy()
        for text, count in zip(texts, np.bincount(distinct % max(len(texts), 1)), strict=True):
            counts[text] += int(count)
        if len(counts) > most + 1:
            break
    return counts


def with_members(table: LocalTable, position: int, members: Mapping[str, Collection[str]]) -> LocalTable:
    def flags(values: pa.Array) -> list[pa.Array]:
        lists = _as_lists(values, table.schema.names[position])
        (rows, codes, texts), is_missing = _members(lists), as_mask(lists.is_null())
        found = np.zeros((len(members), len(lists)), bool)
        for has_member, spellings in zip(found, members.values(), strict=True):
            has_member[rows[np.array([text in spellings for text in texts], bool)[codes]]] = True
        return [pa.array(has_member, mask=is_missing) for has_member in found]

    return _with_parts(table, position, list(members), flags)


def has_false(table: LocalTable, position: int) -> bool:
    return any(values.false_count for values in _values(table, position))


def _with_parts(
    table: LocalTable, position: int, names: Sequence[str], parts: Callable[[pa.Array], list[pa.Array]]
) -> LocalTable:
    """Appends the columns that `parts` makes of the one at `position`. The first row shows their types."""
    added = schema_of(pa.record_batch(parts(_first_row(table, position)), names).schema)
    return with_local_columns(table, added, [position], lambda batch: parts(batch.column(f"c{position}")))


def _values(table: LocalTable, position: int) -> Iterator[pa.Array]:
    return (batch.column(0) for batch in table.batches([position]))


def _first_row(table: LocalTable, position: int) -> pa.Array:
    for values in _values(table, position):
        return values[:1]
    raise InputError("The table has no rows.")


def _lengths(values: pa.Array) -> pa.Array:
    """Returns the length of each list or stored vector."""
    if not pa.types.is_struct(values.type):
        return pc.list_value_length(values)
    stored = pc.list_value_length(pc.struct_field(values, "values"))
    if "size" not in values.type.names:
        return stored
    return pc.if_else(pc.equal(pc.struct_field(values, "type"), SPARSE), pc.struct_field(values, "size"), stored)


def _dense(vectors: pa.StructArray, length: int) -> np.ndarray:
    """Returns stored vectors as a matrix that has a column for each of them."""
    rows, numbers = _flattened(pc.struct_field(vectors, "values"))
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    is_sparse = as_mask(pc.equal(pc.struct_field(vectors, "type"), SPARSE))
    if "indices" in vectors.type.names:
        places[is_sparse[rows]] = pc.struct_field(vectors, "indices").filter(is_sparse).flatten().to_numpy()
    matrix = np.zeros((length, len(vectors)))
    matrix[places, rows] = numbers.to_numpy(zero_copy_only=False)
    return matrix


def _flattened(lists: pa.Array) -> tuple[IntArray, pa.Array]:
    """Returns the row of each item of the lists, and the items."""
    return np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy()), lists.flatten()


def _members(lists: pa.Array) -> tuple[IntArray, IntArray, list[str | None]]:
    """Returns the row and the code of each member that is not null, and the text of each code."""
    rows, items = _flattened(lists)
    coded = pc.dictionary_encode(items.drop_null())
    return rows[as_mask(items.is_valid())], coded.indices.to_numpy().astype(np.int64), as_spark_writes(coded.dictionary)


def _as_lists(values: pa.Array, name: str) -> pa.Array:
    """Returns lists as they are, and lists that were saved as text with their members in quotes."""
    if pa.types.is_list(values.type):
        return values

    def parsed(text: str) -> list[str] | None:
        if is_missing_mark(text):
            return None
        if not is_list_text(text):
            raise InputError(shortened(text).join(no_list_problem(name)))
        return quoted_members(text)

    coded = pc.dictionary_encode(decoded(values))
    return pa.array(map(parsed, coded.dictionary.to_pylist()), pa.list_(pa.string())).take(coded.indices)
