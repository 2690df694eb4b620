"""Adds up each variable's cross-products in one pass, before the features' levels and missing values are known."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.explain.features import Categories, DatesAsTextError, Feature
from fairness.audits.explain.rows import TARGET, Batch, BatchReader, Column, Comparison
from fairness.audits.explain.settings import MAX_COLUMNS
from fairness.core.text_values import level_key
from fairness.core.wording import counted, quoted
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray
from fairness.stats.regression import Moments

# Several spellings may turn out to be one level, but each needs a column until they are merged.
_MAX_SPELLINGS = 4 * MAX_COLUMNS
# The median of about this many values is a column's origin.
_VALUES_FOR_ORIGIN = 64


@dataclass(frozen=True)
class CrossProducts:
    """A variable's moments. For each indicator, `rows` counts the rows that it marks and `events` their events."""

    moments: Moments[Column]
    rows: Counter[Column]
    events: Counter[Column]

    def __add__(self, other: "CrossProducts") -> "CrossProducts":
        return CrossProducts(self.moments + other.moments, self.rows + other.rows, self.events + other.events)


@dataclass(frozen=True)
class AllCrossProducts:
    """The cross-products of each variable. Adding them stops as soon as a model has too many columns."""

    features: tuple[Feature, ...]
    by_variable: tuple[CrossProducts, ...]

    def __add__(self, other: "AllCrossProducts") -> "AllCrossProducts":
        pairs = list(zip(self.by_variable, other.by_variable, strict=True))
        for one, two in pairs:
            refuse_many_columns({*one.moments.keys, *two.moments.keys}, self.features)
        return AllCrossProducts(self.features, tuple(one + two for one, two in pairs))


def cross_products(
    reader: BatchReader, comparisons: Sequence[Comparison], is_binary: bool, batch: pa.RecordBatch
) -> AllCrossProducts:
    """Returns the cross-products of a batch, with a column for every spelling and missing value that it has."""
    rows = reader.read(batch)
    texts = {at: values.levels for at, values in enumerate(rows.features) if isinstance(values, Categories)}
    if dates := [at for at, spellings in texts.items() if reader.features[at].is_dates(spellings)]:
        raise DatesAsTextError(*dates)
    return AllCrossProducts(
        reader.features, tuple(_of_variable(rows, reader.features, each, is_binary) for each in comparisons)
    )


@np.errstate(over="ignore", invalid="ignore")
def _of_variable(batch: Batch, features: Sequence[Feature], comparison: Comparison, is_binary: bool) -> CrossProducts:
    used, origins = batch.rows_in(comparison), dict.fromkeys(comparison.leading_columns, 0.0)
    origins[TARGET] = 0.0 if is_binary else _origin(batch.target[used])
    missing = {}
    for feature, values in enumerate(batch.features):
        if isinstance(values, Categories):
            present = np.flatnonzero(np.bincount(values.codes[used]))
            origins |= {Column("level", feature, values.levels[code]): 0.0 for code in present[: _MAX_SPELLINGS + 1]}
            continue
        numbers = values[used]
        if (is_missing := np.isnan(numbers)).any():
            missing[Column("number", feature)], numbers = Column("missing", feature), numbers[~is_missing]
        origins[Column("number", feature)] = _origin(numbers)
        if np.isinf(origins[Column("number", feature)]):
            raise features[feature].infinite_error()
    origins |= dict.fromkeys(missing.values(), 0.0)
    refuse_many_columns(origins, features)

    columns, shifts = tuple(origins), np.array(list(origins.values()))
    products, counts = np.zeros((len(columns), len(columns))), np.zeros((len(columns), 2))
    for matrix, frequency, weight, rows in batch.blocks(comparison, columns, shifts):
        counts += matrix @ np.column_stack([frequency, frequency * batch.target[rows] * is_binary])
        if ((total := frequency * weight) != 1).any():
            matrix *= np.sqrt(total)
        products += matrix @ matrix.T
    for column, squares in zip(columns, np.diag(products), strict=True):
        if column.kind == "number" and not np.isfinite(squares):
            raise features[column.feature].infinite_error()
    rows_marked, events = (
        Counter({column: int(count) for column, count in zip(columns, each, strict=True) if _is_indicator(column)})
        for each in counts.T
    )
    return CrossProducts(Moments(columns, products, shifts, missing), rows_marked, events)


def _is_indicator(column: Column) -> bool:
    return column.kind not in ("number", "target")


def _origin(numbers: FloatArray) -> float:
    """Returns a typical one of the numbers, or NaN if there are none. A constant less its origin is exactly zero."""
    some = np.sort(numbers[:: len(numbers) // _VALUES_FOR_ORIGIN + 1])
    return float(some[len(some) // 2]) if len(some) else np.nan


def refuse_many_columns(columns: Collection[Column], features: Sequence[Feature]) -> None:
    """Raises if the model would have more than `MAX_COLUMNS` beside the intercept, naming what needs the most."""
    if len(columns) <= MAX_COLUMNS:
        return
    distinct = {each._replace(level=level_key(each.level)) for each in columns if each.kind == "level"}
    levels = Counter(column.feature for column in distinct)
    others = Counter(column.kind for column in columns if column.kind in ("group", "number", "missing"))
    # A category's commonest level needs no column.
    needed = levels.total() - len(levels) + others.total()
    if needed <= MAX_COLUMNS and len(columns) <= _MAX_SPELLINGS:
        return
    start = f"The model would have more than {MAX_COLUMNS} columns"
    feature, most = next(iter(levels.most_common(1)), (0, 0))
    if others["group"] > max(most, others["number"]):
        raise InputError(f"{start}, of which the groups need {others['group']:,}. Use pool or bands to have fewer.")
    if most < max(others["number"], 2):
        raise InputError(f"{start}, since a number with missing values needs two. Use fewer features.")
    raise InputError(
        f"{start}: the feature {quoted(features[feature].name)} has at least {counted(most, 'value')}, and each needs "
        "one. If it is an ID, take it out of features. Otherwise give it fewer categories, or write it as numbers "
        "or as dates such as 2026-03-31."
    )
