"""Matches a batch's class labels by value, so that `1`, `1.0` and `TRUE` are one label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.core.text_values import MISSING_LABEL, MISSING_MARKS, UNNAMED_LABEL, label_value
from fairness.engines.local.columns import Coded, as_coded
from fairness.stats.estimate import BoolArray, IntArray
from fairness.tables.schema import Field


@dataclass(frozen=True)
class Labels:
    """A batch's class labels. `values` has the `label_value` of each of `coded.texts`, or None for a null or NaN."""

    coded: Coded
    values: list[float | str | None]

    @classmethod
    def of_field(cls, batch: pa.RecordBatch, field: Field) -> "Labels":
        """Returns the labels in a table's column, as they were typed."""

        def value(text: str) -> float | str | None:
            if not field.as_typed_type.is_fractional:
                return label_value(text)
            return None if math.isnan(float(text)) else float(text)

        coded = as_coded(batch, field)
        return cls(coded, [None if text is None else value(text) for text in coded.texts])

    def positions_of_texts(self, levels: Sequence[str]) -> IntArray:
        """Returns the position among `levels` of each of `coded.texts`, or MISSING_LABEL or UNNAMED_LABEL."""
        missing: dict[float | str | None, int] = dict.fromkeys((None, *MISSING_MARKS), MISSING_LABEL)
        known = missing | {label_value(level): position for position, level in enumerate(levels)}
        return np.array([known.get(value, UNNAMED_LABEL) for value in self.values], dtype=np.int64)

    def position_in(self, levels: Sequence[str]) -> IntArray:
        """Returns the position of each row's label among `levels`, or MISSING_LABEL or UNNAMED_LABEL."""
        return self.positions_of_texts(levels)[self.coded.codes]

    def equals(self, other: "Labels") -> BoolArray:
        """Returns whether each row has the same label in both columns. It is false if either is null."""
        numbers: dict[object, int] = {value: number for number, value in enumerate(self.values) if value is not None}
        mine = np.array([numbers.get(value, -1) for value in self.values])
        theirs = np.array([numbers.get(value, -2) for value in other.values])
        return np.asarray(mine[self.coded.codes] == theirs[other.coded.codes])
