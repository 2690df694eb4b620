"""Reads the features of a batch, as numbers or as categories."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.audits.explain.settings import ExplainSettings
from fairness.core.text_values import is_missing_mark, level_key
from fairness.core.wording import quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray, IntArray
from fairness.tables.schema import ColumnType, Field

_ISO_DATE = re.compile(r"\s*[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}|\s*$)")


class DatesAsTextError(InputError):
    """Says that the texts of the features at the positions in `args` are dates, as those of a CSV file always are."""


@dataclass(frozen=True)
class Categories:
    """Each row's position in `levels`. The empty text stands for a missing value, and a level may be listed twice."""

    codes: IntArray
    levels: list[str]


Values = FloatArray | Categories
"""A feature's values in a batch. A missing number is NaN."""


@dataclass(frozen=True)
class Feature:
    """A column to adjust for. `levels` has the level of each spelling of a category, once they are all known.

    `is_text` marks a category that is only taken for one because it is text.
    """

    field: Field
    kind: Literal["number", "date", "category"]
    levels: Mapping[str, str] | None = None
    is_text: bool = False

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def column(self) -> BatchColumn:
        """What to ask an engine for."""
        if self.kind == "number":
            return BatchColumn.numbers(self.field, "features")
        return (
            BatchColumn.values(self.field)
            if self.kind == "date" and _is_date(self.field)
            else BatchColumn.text(self.field)
        )

    def read(self, values: pa.Array) -> Values:
        """Returns the values of `column` in a batch. A date becomes the days since 1970."""
        if self.kind == "category":
            coded = values.fill_null("").dictionary_encode()
            spellings = coded.dictionary.to_pylist()
            levels = spellings if self.levels is None else [self.levels.get(each, each) for each in spellings]
            return Categories(coded.indices.to_numpy(), levels)
        if self.kind == "date":
            times = values.to_numpy(zero_copy_only=False) if _is_date(self.field) else self._parsed(values)
            return np.asarray((times.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
        return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))

    def is_dates(self, spellings: Sequence[str]) -> bool:
        """Returns whether some texts of the feature are all dates such as 2026-03-31, so that it is no category."""
        present = [text for text in spellings if not is_missing_mark(text)] if self.is_text else []
        return bool(present) and all(map(_ISO_DATE.match, present))

    def _parsed(self, texts: pa.Array) -> np.ndarray:
        """Returns the times that the texts stand for."""
        coded = texts.fill_null("").dictionary_encode()
        spellings = coded.dictionary.to_pandas().str.strip()
        times = pd.to_datetime(spellings, format="ISO8601", utc=True, errors="coerce")
        for text in spellings[times.isna()]:
            if not is_missing_mark(text):
                raise InputError(
                    f"The feature {quoted(self.name)} holds dates, but {quoted(text)} cannot be read as one. "
                    "Make it missing, or list the feature in categorical."
                )
        return np.asarray(times.dt.tz_localize(None).to_numpy()[coded.indices.to_numpy()])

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
        elif _is_date(field):
            features.append(Feature(field, "date"))
        elif field.holds_numbers:
            features.append(Feature(field, "number"))
        else:
            features.append(Feature(field, "category", is_text=True))
    return tuple(features)


def _is_date(field: Field) -> bool:
    return field.type is ColumnType.DATE or field.type.is_timestamp
