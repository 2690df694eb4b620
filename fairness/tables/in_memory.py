"""Turns a pandas, Polars or Arrow table into an Arrow table of its needed columns, in types that both engines have."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from fairness.core.provenance import SourceRecord
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.tables.arrow_types import converted, mapped_type

# What pandas infers of the columns of objects that Arrow has no type for. They are read as text.
_KINDS_READ_AS_TEXT = ("mixed", "mixed-integer", "interval", "period", "empty", "unknown-array")


@dataclass(frozen=True)
class MemoryTable:
    """A table in memory, with at least one row. `source_names` are all its columns, of which `rows` may have some."""

    rows: pa.Table
    source: SourceRecord
    source_names: Sequence[str]

    def __post_init__(self) -> None:
        if not self.rows.num_rows:
            raise InputError("The table has no rows.")


def open_in_memory(given: Any, is_needed: Callable[[str], bool]) -> MemoryTable:
    """Returns the needed columns of a DataFrame, an Arrow table, or anything that offers an Arrow stream.

    A stream may be readable only once, while a table may be scanned several times. So it is read to its end here.

    Raises:
        InputError: `given` is no table, has no rows, or has a needed column that cannot be converted.
    """

    def needed(names: Sequence[str]) -> list[int]:
        return [position for position, name in enumerate(names) if is_needed(name)] or [0][: len(names)]

    library, kind = type(given).__module__.partition(".")[0], type(given).__name__
    if isinstance(given, pd.DataFrame):
        names = [str(name) for name in given.columns]
        return MemoryTable(from_pandas(given, needed(names)), {"kind": "dataframe", "name": "pandas DataFrame"}, names)
    if given is None:
        raise InputError("table is required: a file, a folder, a catalog table or a DataFrame.")
    if (library, kind) == ("polars", "LazyFrame"):
        raise InputError("table is a Polars LazyFrame. Call its collect(), or give the path of its files.")
    # A stream of pandas-on-Spark would bring a whole cluster's rows to this machine.
    if not hasattr(given, "__arrow_c_stream__") or library == "pyspark" or kind in ("Series", "ChunkedArray"):
        raise InputError(
            f"table is a {type(given).__module__}.{kind}, but should be a path, a catalog name, "
            "a Spark, pandas or Polars DataFrame, or an Arrow table."
        )
    source: SourceRecord = {"kind": "dataframe", "name": "Polars DataFrame" if library == "polars" else "Arrow table"}
    with _translate_arrow_errors("table"):
        if library == "polars":
            names = given.columns
            rows = pa.table(given[:, needed(names)])
        else:
            stream = pa.RecordBatchReader.from_stream(given)
            names = stream.schema.names
            kept = needed(names)
            rows = pa.Table.from_batches(
                (batch.select(kept) for batch in stream), pa.schema(stream.schema[at] for at in kept)
            )
    if not rows.num_rows and isinstance(given, pa.RecordBatchReader):
        raise InputError("The table has no rows. An Arrow stream can be read only once: keep its read_all() instead.")
    return MemoryTable(pa.table(list(map(_column, rows.columns, rows.column_names)), rows.column_names), source, names)


def from_pandas(frame: pd.DataFrame, positions: Sequence[int] | None = None) -> pa.Table:
    """Returns a DataFrame's columns, or those at `positions`, without its index. NaN becomes null."""
    columns = [frame.iloc[:, at] for at in (range(frame.shape[1]) if positions is None else positions)]
    names = [str(column.name) for column in columns]
    return pa.table([_column(_from_series(column), str(column.name)) for column in columns], names)


def _from_series(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Returns the values in the type that Arrow infers, or as text if they have none in common."""
    if isinstance(column.dtype, pd.SparseDtype):
        # As an object, the 32-bit 0.7 would become 0.699999988.
        column = column.astype("float32" if column.dtype.subtype in ("float16", "float32") else object)
    with _translate_arrow_errors(f"Column {quoted(str(column.name))}"):
        if isinstance(column.dtype, pd.CategoricalDtype):
            # An unused category must not decide the type.
            used = column if column.cat.categories.inferred_type == "string" else column.cat.remove_unused_categories()
            codes, distinct = used.cat.codes.to_numpy(), _from_series(pd.Series(used.cat.categories, name=column.name))
            distinct = distinct.combine_chunks() if isinstance(distinct, pa.ChunkedArray) else distinct
            return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), distinct)
        has_objects = column.dtype == object or isinstance(column.dtype, pd.IntervalDtype | pd.PeriodDtype)
        if has_objects and pd.api.types.infer_dtype(column, skipna=True) in _KINDS_READ_AS_TEXT:
            column = column.astype(object).map(str, na_action="ignore").astype("string")
        return pa.array(column, from_pandas=True)


def _column(values: pa.Array | pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Returns the values in the nearest type that both engines have."""
    kind = mapped_type(values.type)
    with _translate_arrow_errors(f"Column {quoted(name)}"):
        chunks = [
            converted(chunk, kind) for chunk in (values.chunks if isinstance(values, pa.ChunkedArray) else [values])
        ]
        if len({chunk.type for chunk in chunks}) > 1:
            chunks = [chunk.cast(kind) for chunk in chunks]
        return pa.chunked_array(chunks, None if chunks else kind)


@contextmanager
def _translate_arrow_errors(subject: str) -> Iterator[None]:
    """Turns a failure to convert values within the block into an InputError about `subject`."""
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(f"{subject} cannot be read: {error}") from error
