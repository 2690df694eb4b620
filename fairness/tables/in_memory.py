"""Turns a DataFrame, an Arrow stream or a dict into an Arrow table of its needed columns, for either engine."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.core.provenance import SourceRecord
from fairness.core.wording import counted, quoted
from fairness.errors import InputError
from fairness.tables.arrow_columns import from_arrow, from_series, translate_arrow_errors
from fairness.tables.arrow_types import mapped_type
from fairness.tables.list_texts import holds_lists
from fairness.tables.request import ReadRequest
from fairness.tables.schema import TextOrigin, same_name

# As many rows as are sampled of a CSV file.
_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class MemoryTable:
    """A table in memory, with at least one row. `source_names` are all its columns, of which `rows` may have some."""

    rows: pa.Table
    source: SourceRecord
    source_names: Sequence[str]
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        if not (self.rows.num_rows or self.may_be_empty):
            raise InputError("The table has no rows.")

    @property
    def text(self) -> TextOrigin:
        """Which text columns hold lists, as they do once pandas has read them back from a CSV file."""
        sample = self.rows.slice(0, _SAMPLE_ROWS)
        texts = [at for at, kind in enumerate(sample.schema.types) if mapped_type(kind) == pa.string()]
        return TextOrigin(lists=[at for at in texts if holds_lists(sample.column(at).to_pylist())])


def open_in_memory(given: Any, request: ReadRequest) -> MemoryTable:
    """Returns the needed columns of a DataFrame, a dict of columns, or anything that offers an Arrow stream.

    A stream may be readable only once, while a table may be scanned several times. So it is read to its end here.

    Raises:
        InputError: `given` is no table, has no rows, or has a needed column that cannot be converted.
    """

    def needed(names: Sequence[str]) -> list[int]:
        return [position for position, name in enumerate(names) if request.is_needed(name)] or [0][: len(names)]

    library, kind = type(given).__module__.partition(".")[0], type(given).__name__
    if isinstance(given, pd.DataFrame | Mapping):
        is_dict = isinstance(given, Mapping)
        columns = _columns_of_dict(given) if is_dict else _columns_and_index(given)
        names = [str(column.name) for column in columns]
        kept = needed(names)
        arrays = [from_series(columns[at], keeps_nesting=request.may_take_apart(names[at])) for at in kept]
        shown = "dict of columns" if is_dict else "pandas DataFrame"
        rows = pa.table(arrays, [names[at] for at in kept])
        return MemoryTable(rows, {"kind": "dataframe", "name": shown}, names, request.may_be_empty)
    if given is None:
        raise InputError("table is required: a file, a folder, a catalog table or a DataFrame.")
    if (library, kind) == ("polars", "LazyFrame"):
        raise InputError("table is a Polars LazyFrame. Call its collect(), or give the path of its files.")
    # A stream of pandas-on-Spark would bring a whole cluster's rows to this machine.
    if not hasattr(given, "__arrow_c_stream__") or library == "pyspark" or kind in ("Series", "ChunkedArray"):
        raise InputError(
            f"table is a {type(given).__module__}.{kind}, but should be a path, a catalog name, "
            "a Spark, pandas or Polars DataFrame, an Arrow table, or a dict of columns."
        )
    source: SourceRecord = {"kind": "dataframe", "name": "Polars DataFrame" if library == "polars" else "Arrow table"}
    with translate_arrow_errors("table"):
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
    rows = pa.table(list(map(from_arrow, rows.columns, rows.column_names)), rows.column_names)
    return MemoryTable(rows, source, names, request.may_be_empty)


def _columns_and_index(frame: pd.DataFrame) -> list[pd.Series]:
    """Returns the columns, followed by the index's levels that have a name which no column has."""
    # pandas would take a level's position for its name, if the names are numbers.
    flat = frame.index.set_names([None] * frame.index.nlevels)
    levels = [
        pd.Series(flat.get_level_values(at), name=name)
        for at, name in enumerate(frame.index.names)
        if name is not None and not any(same_name(str(name), str(column)) for column in frame.columns)
    ]
    return [*(column for _, column in frame.items()), *levels]


def _columns_of_dict(given: Mapping[Any, Any]) -> list[pd.Series]:
    """Returns a dict's columns, which are matched by position. Raises if their lengths or their indexes differ."""
    columns = [_as_series(values, str(name)) for name, values in given.items()]
    indexed = [each for each, values in zip(columns, given.values(), strict=True) if _has_index(values)]
    for column in columns:
        if len(column) != len(columns[0]):
            raise InputError(
                f"The columns of table differ in length: {quoted(columns[0].name)} has "
                f"{counted(len(columns[0]), 'row')}, and {quoted(column.name)} has {len(column):,}."
            )
    for column in indexed:
        if not column.index.equals(indexed[0].index):
            raise InputError(
                f"The columns {quoted(indexed[0].name)} and {quoted(column.name)} have different indexes, so it is "
                "unclear which rows belong together. Give pandas.DataFrame(table) to match them by index, or each "
                "one's to_numpy() to match them by position."
            )
    return columns


def _has_index(values: object) -> bool:
    return isinstance(values, pd.Series | Mapping)


def _rows_of_matrix(matrix: np.ndarray) -> Any:
    """Returns a matrix as a column of lists, or as plain values if it has one column."""
    if matrix.shape[1:] == (1,):
        return matrix[:, 0]
    if matrix.ndim == 2 and matrix.size and matrix.dtype.kind == "f":
        return pa.FixedSizeListArray.from_arrays(pa.array(np.ravel(matrix), from_pandas=True), matrix.shape[1])
    return list(matrix)


def _as_series(values: Any, name: str) -> pd.Series:
    """Returns one of a dict's columns. A matrix, such as `predict_proba` gives, is a column of lists."""
    if isinstance(values, str | bytes | Set | pd.DataFrame) or not pd.api.types.is_list_like(values):
        raise InputError(
            f"table is a dict, so {quoted(name)} should be a list, an array or a Series with a value for each row, "
            f"but it is of type {type(values).__name__}."
        )
    with translate_arrow_errors(f"Column {quoted(name)}"):
        if isinstance(values, np.ndarray) and values.ndim > 1:
            values = _rows_of_matrix(values)
        if not _has_index(values) and (hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")):
            values = pd.arrays.ArrowExtensionArray(
                pa.chunked_array(values if hasattr(values, "__arrow_c_stream__") else [values])
            )
        # As objects, whole numbers stay whole beside a None.
        return pd.Series(values, name=name, dtype=object if isinstance(values, list | tuple) else None)
