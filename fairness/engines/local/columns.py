"""Takes a `Field`'s values from a batch of a `LocalTable`, as numbers, as text or as the labels of groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines.local.text_numbers import number_from_text
from fairness.engines.local.value_text import as_spark_writes
from fairness.stats.estimate import FloatArray, IntArray
from fairness.tables.arrow_types import converted
from fairness.tables.schema import Field

# Whole numbers within this range serve as their own codes, which is several times faster than hashing them.
_FEW_INTEGERS = 100


@dataclass(frozen=True)
class Coded:
    """A batch's values in one column, as each row's position in `texts`. A null is None.

    A text may be listed twice, or although no row has it.
    """

    codes: IntArray
    texts: list[str | None]


def positions_of(fields: Iterable[Field]) -> list[int]:
    """Returns the positions that must be read for `as_doubles` and `as_coded`: those of the values as typed."""
    return sorted({field.as_typed_position for field in fields})


def as_doubles(batch: pa.RecordBatch, field: Field) -> FloatArray:
    """Returns the values of a field that `require_numbers` accepts, with NaN for a missing one.

    Text that is not a number raises a RowError.
    """
    values = batch.column(f"c{field.as_typed_position}")
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if field.is_read_as_text:
        values = number_from_text(values, field.name)
    if pa.types.is_decimal(values.type):
        values = converted(values, pa.float64())
    return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def as_coded(batch: pa.RecordBatch, field: Field) -> Coded:
    """Returns the field's values as they were typed, or else as Spark writes them as text."""
    values = batch.column(f"c{field.as_typed_position}")
    if pa.types.is_signed_integer(values.type) and len(values) and not values.null_count:
        numbers = values.to_numpy()
        least, most = int(numbers.min()), int(numbers.max())
        if most - least < _FEW_INTEGERS:
            return Coded(np.subtract(numbers, least, dtype=np.int64), list(map(str, range(least, most + 1))))
    coded = values if pa.types.is_dictionary(values.type) else pc.dictionary_encode(values)
    texts, codes = as_spark_writes(coded.dictionary), coded.indices
    if codes.null_count:
        texts, codes = [*texts, None], codes.cast(pa.int64()).fill_null(len(texts))
    return Coded(codes.to_numpy().astype(np.int64), texts)
