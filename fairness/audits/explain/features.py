"""Reads the features of a batch, as numbers or as categories."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from fairness.audits.explain.settings import ExplainSettings
from fairness.core.text_values import level_key
from fairness.core.wording import quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray, IntArray
from fairness.tables.schema import ColumnType, Field


@dataclass(frozen=True)
class Categories:
    """Each row's position in `levels`. The empty text stands for a missing value, and a level may be listed twice."""

    codes: IntArray
    levels: list[str]


Values = FloatArray | Categories
"""A feature's values in a batch. A missing number is NaN."""


@dataclass(frozen=True)
class Feature:
    """A column to adjust for. `levels` has the level of each spelling of a category, once they are all known."""

    field: Field
    kind: Literal["number", "date", "category"]
    levels: Mapping[str, str] | None = None

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def column(self) -> BatchColumn:
        """What to ask an engine for."""
        if self.kind == "number":
            return BatchColumn.numbers(self.field, "features")
        return BatchColumn.values(self.field) if self.kind == "date" else BatchColumn.text(self.field)

    def read(self, values: pa.Array) -> Values:
        """Returns the values of `column` in a batch. A date becomes a number in its own unit."""
        if self.kind == "category":
            coded = values.fill_null("").dictionary_encode()
            spellings = coded.dictionary.to_pylist()
            levels = spellings if self.levels is None else [self.levels.get(each, each) for each in spellings]
            return Categories(coded.indices.to_numpy(), levels)
        if self.kind == "date":
            values = values.cast(pa.int32() if values.type.bit_width == 32 else pa.int64())
        return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))

    def infinite_error(self) -> InputError:
        return InputError(
            f"The feature {quoted(self.name)} has an infinite or enormous value. Make it missing, or leave its rows "
            "out with where."
        )


def features_of(table: Table, settings: ExplainSettings) -> tuple[Feature, ...]:
    """Returns the features that the settings name, each with the kind that its column calls for."""
    categorical, features = set(map(level_key, settings.categorical)), []
    for name in settings.features:
        field = table.field(name, "features")
        if level_key(name) in categorical:
            features.append(Feature(field, "category"))
        elif field.type is ColumnType.DATE or field.type.is_timestamp:
            features.append(Feature(field, "date"))
        else:
            features.append(Feature(field, "number" if field.holds_numbers else "category"))
    return tuple(features)
