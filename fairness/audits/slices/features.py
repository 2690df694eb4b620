"""Decides from the searched rows how to read each feature, and which conditions to try on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.audits.assess.interface import level_names
from fairness.audits.slices.conditions import Condition, Equal, Missing, Range
from fairness.audits.slices.cuts import COARSE, FINE, cuts_near, round_date, round_number
from fairness.core.text_values import MISSING_LEVEL, is_code, is_missing_mark, is_number, is_percentage, level_key
from fairness.core.wording import listed, quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.local.text_numbers import number_from_text
from fairness.errors import InputError
from fairness.stats.estimate import MIN_ROWS, FloatArray
from fairness.tables.schema import ColumnType, Field

# Categories beyond the commonest so many are pooled, which bounds the size of a table of three features.
MAX_CATEGORIES = 100
# Text without a common value is taken for an ID if it has over this many values, or one for every other row.
_MAX_RARE_VALUES = 1_000
# Python and Spark read this alike.
ISO_DATE = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
# Whole numbers are taken for an ID if none repeats, although this many pairs of measurements would be equal.
_REPEATS_EXPECTED = 20


@dataclass(frozen=True)
class Feature:
    """A column to search.

    Attributes:
        levels: The names of the common categories. The position after them stands for all the rare ones.
        positions: The position of each common category by its `level_key`, and NaN for what means a missing value.
    """

    field: Field
    kind: Literal["number", "date", "category"]
    levels: tuple[str, ...]
    positions: Mapping[str, float]

    @property
    def column(self) -> BatchColumn:
        """What to ask an engine for."""
        return BatchColumn(self.field, "numbers") if self.kind == "number" else column_to_sample(self.field)

    def values(self, column: pa.Array) -> FloatArray:
        """Returns the column's values as conditions take them."""
        if self.kind == "number":
            numbers = number_from_text(column, self.field.name) if pa.types.is_string(column.type) else column
            return np.asarray(numbers.to_numpy(zero_copy_only=False), np.float64)
        if not pa.types.is_string(column.type):
            parts = (part(column).to_numpy(zero_copy_only=False) for part in (pc.year, pc.month, pc.day))
            return np.asarray(np.dot([10_000.0, 100.0, 1.0], list(parts)))
        coded = column.fill_null("").dictionary_encode()
        of_texts = np.array([self.value_of(text) for text in coded.dictionary.to_pylist()], np.float64)
        return np.asarray(of_texts[coded.indices.to_numpy()])

    def value_of(self, text: str) -> float:
        """Returns the value of a category, or of a date that is held as text."""
        if self.kind == "date":
            return float(text[:10].replace("-", "")) if re.match(ISO_DATE, text) else np.nan
        return self.positions.get(level_key(text), len(self.levels))


def column_to_sample(column: Field) -> BatchColumn:
    """Returns the form in which to fetch a feature, before it is known what its text holds."""
    if column.type.is_numeric:
        return BatchColumn.numbers(column, "features")
    is_time = column.type is ColumnType.DATE or column.type.is_timestamp
    return BatchColumn.values(column) if is_time else BatchColumn.text(column)


def feature_of(column: Field, sampled: pa.Array, min_rows: int) -> Feature:
    """Returns how to read a column. A category is common if at least `min_rows` of the `sampled` values have it."""
    if not pa.types.is_string(sampled.type):
        return Feature(column, "number" if column.type.is_numeric else "date", (), {})
    counted = sampled.fill_null("").value_counts()
    rows = dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))
    present = [text for text in rows if not is_missing_mark(text)]
    is_amount = (is_number(text) or is_percentage(text) for text in present)
    if present and column.holds_numbers and all(is_amount) and not _are_codes(present):
        return Feature(column, "number", (), {})
    if present and all(re.match(ISO_DATE, text) for text in present):
        return Feature(column, "date", (), {})
    spellings: dict[str | None, list[str]] = {}
    for text, level in level_names(column, rows).items():
        spellings.setdefault(level, []).append(text)
    sizes = {level: sum(rows[text] for text in texts) for level, texts in spellings.items() if level is not None}
    common = sorted((level for level in sizes if sizes[level] >= min_rows), key=lambda level: (-sizes[level], level))
    if not common and len(sizes) > min(max(sum(sizes.values()) / 2, MIN_ROWS), _MAX_RARE_VALUES):
        raise InputError(
            f"features {quoted(column.name)} has {len(sizes):,} values in {len(sampled):,} searched rows, such as "
            f"{listed(map(quoted, sorted(sizes)[:3]))}, and none is common enough for a slice. It looks like an ID or "
            "free text. Leave it out, or make a number, a date or a coarser category of it with sql."
        )
    levels = tuple(common[:MAX_CATEGORIES])
    positions = {level_key(text): float(at) for at, level in enumerate(levels) for text in spellings[level]}
    missing = dict.fromkeys(map(level_key, ["", MISSING_LEVEL, *spellings.get(None, [])]), np.nan)
    return Feature(column, "category", levels, positions | missing)


def _are_codes(texts: list[str]) -> bool:
    """Returns whether whole numbers have leading zeros or too many digits, for which a reader keeps them as text."""
    return any(map(is_code, texts)) and not any("." in text for text in texts)


def looks_like_id(feature: Feature, values: FloatArray) -> bool:
    """Returns whether the values are whole numbers that lie too close together to differ all by chance."""
    known = values[np.isfinite(values)]
    if feature.kind != "number" or len(known) < 2 or (known % 1).any() or len(np.unique(known)) < len(known):
        return False
    return bool(len(known) ** 2 / 2 / np.ptp(known) > _REPEATS_EXPECTED)


def cuts_of(feature: Feature, values: FloatArray, quantiles: tuple[float, ...] = FINE) -> list[float]:
    """Returns the round values at which a number or date is cut, and none for categories."""
    if feature.kind == "category":
        return []
    known = np.sort(values[np.isfinite(values)])
    if feature.kind == "date":
        return cuts_near(known, quantiles, round_date)
    if feature.field.type is not ColumnType.FLOAT:
        return cuts_near(known, quantiles, round_number)

    # The 32-bit 0.7 is a little less than 0.7, and must still lie in the range that starts there.
    def round_as_written(*window: float) -> float:
        return float(np.float32(round_number(*(float(str(np.float32(value))) for value in window))))

    return cuts_near(known, quantiles, round_as_written)


@dataclass(frozen=True)
class Bins:
    """A feature's searched rows, in bins that no condition cuts through.

    Attributes:
        of_rows: The bin of each row.
        covers: For each of the `conditions` and each bin, 1 if the bin meets it and else 0.
        blur: The largest share of the rows in a bin that holds several values.
    """

    of_rows: np.ndarray
    conditions: list[Condition]
    covers: FloatArray
    blur: float


def bins_of(position: int, feature: Feature, values: FloatArray, min_rows: int) -> Bins:
    """Returns the bins of the feature at `position`, and each condition that `min_rows` rows meet, but not all."""
    cuts = list(map(float, range(1, len(feature.levels) + 1))) or cuts_of(feature, values, COARSE)
    codes = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values, side="right"))
    _, firsts, of_rows, sizes = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    examples = values[firsts]
    is_mixed = (np.bincount(of_rows, values != examples[of_rows]) > 0) & ~np.isnan(examples)
    tried: list[Condition] = [Missing(position)]
    if feature.kind == "category":
        tried += [Equal(position, float(level)) for level in range(len(feature.levels) + 1)]
    elif feature.kind == "number":
        tried += [Equal(position, value) for value in examples[~is_mixed & np.isfinite(examples)].tolist()]
    tried.append(Range(position))
    if feature.kind != "category":
        ranges = [Range(position, low, high) for low, high in combinations([-np.inf, *cuts, np.inf], 2)]
        tried += sorted(ranges, key=lambda each: int(np.isfinite([each.low, each.high]).sum()))
    # Of several conditions that pick the same rows, the first is the simplest.
    by_cover: dict[tuple[bool, ...], Condition] = {}
    for condition in tried:
        cover = condition.holds(examples)
        if sizes[cover].sum() >= min_rows and not cover.all():
            by_cover.setdefault(tuple(cover), condition)
    covers = np.array(list(by_cover), np.float64).reshape(-1, len(sizes))
    return Bins(of_rows, list(by_cover.values()), covers, (sizes * is_mixed).max() / len(values))
