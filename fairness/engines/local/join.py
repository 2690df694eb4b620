"""Adds a second table's columns to a local table. The second table is held in memory, and the first is streamed."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines import join
from fairness.engines.join import Key, KeyCounts
from fairness.engines.local.appending import with_local_columns
from fairness.engines.local.columns import as_coded, positions_of
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text_arrays import changed_where, matches
from fairness.engines.local.text_numbers import is_missing_text
from fairness.errors import InputError
from fairness.stats.estimate import IntArray
from fairness.tables.arrow_types import decoded
from fairness.tables.schema import ColumnType

_ARROW_TYPES = {
    ColumnType.BOOLEAN: pa.bool_(),
    ColumnType.INTEGER: pa.int64(),
    ColumnType.FLOAT: pa.float32(),
    ColumnType.DOUBLE: pa.float64(),
    ColumnType.TEXT: pa.string(),
}


class LocalLookup:
    """A `Lookup` on the local engine, which runs no SQL."""

    def __init__(self, other: LocalTable, keys: Sequence[Key], wanted: Sequence[int], _in_sql: Collection[int]) -> None:
        self._added, stored = join.added_columns(other.schema, wanted)
        found, parts, rows = [], [], 0
        for batch in other.batches(sorted({*stored, *positions_of(key.field for key in keys)})):
            values = _key_values(batch, keys)
            found.append(values.drop_null().to_numpy(zero_copy_only=False))
            parts.append([decoded(batch.column(f"c{at}").filter(values.is_valid())) for at in stored])
            rows += len(batch)
        self._columns = [pa.concat_arrays(chunks) for chunks in zip(*parts, strict=True)]
        if not parts:
            # A table without rows has no batch to take the types from.
            self._columns = [
                pa.nulls(0, _ARROW_TYPES.get(kind, pa.null())) for kind in self._added.types[: len(wanted)]
            ]
        # Unlike Arrow's own lookup, an index keeps its hash table from batch to batch.
        self._index = _index(np.concatenate(found or [[]]))
        repeats = pd.Series() if self._index.is_unique else self._index[self._index.duplicated()].value_counts() + 1
        first = repeats.sort_index()[: join.KEYS_SHOWN] if len(repeats) else repeats
        self.counts = KeyCounts(rows, len(repeats), [(str(key), int(count)) for key, count in first.items()])

    def mismatch(self, table: LocalTable, keys: Sequence[Key]) -> tuple[list[str], list[str]] | None:
        first, has_rows = list[str](), False
        for batch in table.batches(positions_of(key.field for key in keys)):
            values, has_rows = _key_values(batch, keys), True
            if (self._places(values) >= 0).any():
                return None
            first += map(str, values.drop_null()[: join.KEYS_SHOWN - len(first)].to_pylist())
        return (first, list(map(str, self._index[: join.KEYS_SHOWN]))) if has_rows else None

    def joined(self, table: LocalTable, keys: Sequence[Key]) -> LocalTable:
        def compute(batch: pa.RecordBatch) -> list[pa.Array]:
            places = self._places(_key_values(batch, keys))
            rows = pa.array(places, mask=places < 0)
            return [*(column.take(rows) for column in self._columns), rows.is_null()]

        return with_local_columns(table, self._added, positions_of(key.field for key in keys), compute)

    def _places(self, values: pa.Array) -> IntArray:
        """Returns the row of the second table that has each key, or -1."""
        places = np.full(len(values), -1)
        present = _index(values.drop_null().to_numpy(zero_copy_only=False))
        places[values.is_valid().to_numpy(zero_copy_only=False)] = self._index.get_indexer(present)
        return places


def _index(keys: np.ndarray) -> pd.Index:
    """Returns the keys in their own type, which pandas would otherwise infer."""
    return pd.Index(keys, dtype=keys.dtype)


def _key_values(batch: pa.RecordBatch, keys: Sequence[Key]) -> pa.Array:
    """Returns each row's key in its one spelling, or a null if any part of it is missing."""
    if join.are_integers(keys):
        return batch.column(f"c{keys[0].field.position}").cast(pa.int64())
    return pc.binary_join_element_wise(*(_key_texts(batch, key) for key in keys), join.KEY_SEPARATOR)


def _key_texts(batch: pa.RecordBatch, key: Key) -> pa.Array:
    """Returns one column of the key in its one spelling."""
    values, kind = decoded(batch.column(f"c{key.field.as_typed_position}")), key.field.as_typed_type
    if key.exact_below:
        return _float_texts(values, key, key.exact_below)
    if kind is ColumnType.INTEGER:
        return values.cast(pa.string())
    if kind is not ColumnType.TEXT:
        coded = as_coded(batch, key.field)
        values = pa.array(coded.texts, pa.string()).take(coded.codes)
    texts = pc.ascii_trim(values, join.KEY_PADDING)
    respelled = partial(pc.replace_substring_regex, pattern=key.pattern, replacement=r"\1\2\3")
    texts = pc.if_else(is_missing_text(texts), pa.scalar(None, pa.string()), texts)
    return changed_where(texts, matches(texts, join.MAY_BE_RESPELLED), respelled)


def _float_texts(values: pa.Array, key: Key, limit: int) -> pa.Array:
    """Returns floating-point keys as text, or raises if one of them may have lost digits."""
    numbers = values.to_numpy(zero_copy_only=False)
    size, (low, high) = np.abs(numbers.astype(np.float64)), join.FRACTION_RANGE
    is_whole = (size < limit) & (numbers == np.floor(numbers))
    is_fraction = ~is_whole & (size >= low) & (size < high)
    if not (is_whole | is_fraction | np.isnan(numbers)).all():
        raise InputError(key.inexact_message)
    whole = pa.array(np.where(is_whole, numbers, 0).astype(np.int64), mask=~is_whole).cast(pa.string())
    return pc.if_else(is_fraction, values.cast(pa.string()), whole) if is_fraction.any() else whole
