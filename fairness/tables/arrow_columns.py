"""Converts the columns of pandas and Arrow to Arrow types that both engines have."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.tables.arrow_types import converted, mapped_type

# What pandas infers of the columns of objects that Arrow has no type for. They are read as text.
_KINDS_READ_AS_TEXT = ("mixed", "mixed-integer", "interval", "period", "empty", "unknown-array")


def from_pandas(frame: pd.DataFrame) -> pa.Table:
    """Returns a DataFrame's columns, without its index. NaN becomes null."""
    return pa.table([from_series(column) for _, column in frame.items()], [str(name) for name in frame.columns])


def from_series(column: pd.Series, *, keeps_nesting: bool = False) -> pa.ChunkedArray:
    """Returns a pandas column. Cells that hold lists or dicts become text, unless `keeps_nesting`."""
    with translate_arrow_errors(f"Column {quoted(str(column.name))}"):
        return from_arrow(_inferred(column, keeps_nesting=keeps_nesting), str(column.name))


def _inferred(column: pd.Series, *, keeps_nesting: bool = False) -> pa.Array:
    """Returns the values in the type that Arrow infers, or as text if they have none in common."""
    if isinstance(column.dtype, pd.SparseDtype):
        # As an object, the 32-bit 0.7 would become 0.699999988.
        column = column.astype("float32" if column.dtype.subtype in ("float16", "float32") else object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        # An unused category must not decide the type.
        used = column if column.cat.categories.inferred_type == "string" else column.cat.remove_unused_categories()
        codes, distinct = used.cat.codes.to_numpy(), _inferred(pd.Series(used.cat.categories))
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), _in_one_piece(distinct))
    has_objects = column.dtype == object or isinstance(column.dtype, pd.IntervalDtype | pd.PeriodDtype)
    if has_objects and pd.api.types.infer_dtype(column, skipna=True) in _KINDS_READ_AS_TEXT:
        if keeps_nesting and (nested := _nested(column)) is not None:
            return nested
        column = column.astype(object).map(str, na_action="ignore").astype("string")
    return pa.array(column, from_pandas=True)


def _nested(column: pd.Series) -> pa.Array | None:
    """Returns a column of dicts as structs and one of lists as lists, or None for any other."""

    def inner(values: Sequence[Any]) -> pa.Array:
        return _in_one_piece(_inferred(pd.Series(values, dtype=object), keeps_nesting=True))

    is_missing = column.isna().to_numpy()
    cells = list(map(_plain_cell, column[~is_missing]))
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        if not (keys := list(dict.fromkeys(chain.from_iterable(cells)))):
            return None
        fields = [inner([cell.get(key) for cell in cells]) for key in keys]
        present = pa.StructArray.from_arrays(fields, list(map(str, keys)))
    elif _are_lists(cells):
        is_numpy = all(isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind == "f" for cell in cells)
        items = pa.array(np.concatenate(cells), from_pandas=True) if is_numpy else inner([*chain.from_iterable(cells)])
        present = pa.ListArray.from_arrays(pa.array(accumulate(map(len, cells), initial=0), pa.int32()), items)
    else:
        return None
    return present.take(pa.array(np.cumsum(~is_missing) - 1, mask=is_missing))


def _plain_cell(cell: Any) -> Any:
    """Returns Spark's vectors and rows, as `toPandas` leaves them, as arrays and dicts."""
    if type(cell).__module__.startswith("pyspark."):
        return cell.toArray() if hasattr(cell, "toArray") else cell.asDict() if hasattr(cell, "asDict") else cell
    return cell.item() if isinstance(cell, np.ndarray) and not cell.ndim else cell


def _are_lists(cells: Sequence[Any]) -> bool:
    """Returns whether the cells are lists. Tuples of one length, such as (race, sex), are the names of groups."""
    if all(isinstance(cell, tuple) and len(cell) == len(cells[0]) for cell in cells):
        return bool(cells) and all(isinstance(item, float | np.floating) for cell in cells for item in cell)
    return all(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in cells)


def _in_one_piece(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def from_arrow(values: pa.Array | pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Returns the values in the nearest type that both engines have."""
    kind = mapped_type(values.type)
    with translate_arrow_errors(f"Column {quoted(name)}"):
        chunks = [
            converted(chunk, kind) for chunk in (values.chunks if isinstance(values, pa.ChunkedArray) else [values])
        ]
        if len({chunk.type for chunk in chunks}) > 1:
            chunks = [chunk.cast(kind) for chunk in chunks]
        return pa.chunked_array(chunks, None if chunks else kind)


@contextmanager
def translate_arrow_errors(subject: str) -> Iterator[None]:
    """Turns a failure to convert values within the block into an InputError about `subject`."""
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{subject} cannot be read: {error}") from error
