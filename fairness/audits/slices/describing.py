"""Writes a slice in words, and as Spark SQL that selects the same rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fairness.audits.slices.conditions import Condition, Equal, Missing, Range, Slice
from fairness.audits.slices.features import ISO_DATE, Feature
from fairness.core.wording import backticked
from fairness.engines.spark.sql_text import literal
from fairness.tables.schema import ColumnType

# Quotes and backslashes mean what a session's settings say, and Spark or a job file would replace `${name}`.
_NEEDS_ESCAPE = re.compile(r"""['\\]|\$\{""")
# From here on, a double does not hold every whole number.
_MAX_EXACT = 2**53


@dataclass(frozen=True)
class Described:
    """A feature, with what its SQL depends on.

    Attributes:
        path: The column's name, followed by the names that lead to a nested field.
        spellings: The ways in which all rows spell the common categories and a missing value.
    """

    feature: Feature
    path: tuple[str, ...]
    spellings: Collection[str]

    def words(self, condition: Condition) -> str:
        """Returns a condition such as "25 ≤ age < 40"."""
        name, levels = self.feature.field.name, self.feature.levels
        if isinstance(condition, Missing):
            return f"{name} is missing"
        if isinstance(condition, Equal):
            if self.feature.kind != "category":
                return f"{name} = {self._shown(condition.value)}"
            is_pool = condition.value == len(levels)
            return f"{name} is a rare value" if is_pool else f"{name} = {levels[int(condition.value)]}"
        low, high = (self._shown(end) if np.isfinite(end) else None for end in (condition.low, condition.high))
        if low and high:
            return f"{low} ≤ {name} < {high}"
        return f"{name} ≥ {low}" if low else f"{name} < {high}" if high else f"{name} is not missing"

    def sql(self, condition: Condition) -> str:
        """Returns SQL that is true for exactly the rows that meet the condition. It can stand beside an AND."""
        if self.feature.kind == "category":
            return self._category_sql(condition)
        column, field = self._column, self.feature.field
        is_text_date = self.feature.kind == "date" and field.type is ColumnType.TEXT
        # Spark takes NaN for the largest of all numbers. A text file's NaN is read as null.
        has_nan = field.type in (ColumnType.FLOAT, ColumnType.DOUBLE) and not field.from_text_file
        if isinstance(condition, Missing):
            other = f"{column} NOT RLIKE '{ISO_DATE}'" if is_text_date else f"isnan({column})" if has_nan else ""
            return f"({column} IS NULL OR {other})" if other else f"{column} IS NULL"
        if isinstance(condition, Equal):
            return f"{column} = {self._constant(condition.value)}"
        ends = ((">=", condition.low), ("<", condition.high))
        tests = [f"{column} {sign} {self._constant(end)}" for sign, end in ends if np.isfinite(end)]
        tests = tests or [f"{column} IS NOT NULL"]
        if is_text_date:
            tests.append(f"{column} RLIKE '{ISO_DATE}'")
        if has_nan and condition.high == np.inf:
            tests.append(f"NOT isnan({column})")
        return " AND ".join(tests)

    @property
    def _column(self) -> str:
        return ".".join(map(backticked, self.path))

    def _category_sql(self, condition: Condition) -> str:
        feature, column = self.feature, self._column
        by_value = {text: feature.value_of(text) for text in sorted({"", *self.spellings})}
        missing = [text for text, value in by_value.items() if np.isnan(value)]
        if feature.field.type is ColumnType.BOOLEAN and not isinstance(condition, Equal):
            return f"{column} IS {'NULL' if isinstance(condition, Missing) else 'NOT NULL'}"
        # A reader refuses a plain comparison with a column that has padded words, since that is usually a mistake.
        is_padded = any(text.strip() not in ("", text) for text in by_value)
        is_plain = feature.field.type is ColumnType.TEXT and not is_padded
        as_text = column if is_plain else f"string({column})"
        if isinstance(condition, Missing):
            return f"({column} IS NULL OR {_among(as_text, missing)})"
        if isinstance(condition, Range) or condition.value == len(feature.levels):
            named = missing if isinstance(condition, Range) else list(by_value)
            return f"{as_text} NOT IN ({', '.join(map(_text, named))})"
        if feature.field.type is ColumnType.BOOLEAN:
            return f"{column} = {feature.levels[int(condition.value)]}"
        return _among(as_text, [text for text, value in by_value.items() if value == condition.value])

    def _shown(self, value: float) -> str:
        """Returns a number without needless digits, or a date as 2024-03-01."""
        if self.feature.kind == "date":
            return f"{int(value) // 10_000:04}-{int(value) // 100 % 100:02}-{int(value) % 100:02}"
        number = np.float32(value) if self.feature.field.type is ColumnType.FLOAT else np.float64(value)
        is_ordinary = value == 0 or 1e-6 <= abs(value) < _MAX_EXACT
        return (np.format_float_positional if is_ordinary else np.format_float_scientific)(number + 0, trim="-")

    def _constant(self, value: float) -> str:
        """Returns SQL for a value, in a type that makes Spark compare as the search did."""
        field, shown = self.feature.field, self._shown(value)
        if self.feature.kind == "date":
            if field.zone:
                return f"TIMESTAMP {_text(f'{shown} 00:00:00 {field.zone}')}"
            return f"'{shown}'" if field.type is ColumnType.TEXT else f"DATE '{shown}'"
        if field.type is ColumnType.FLOAT:
            return f"{shown}F"
        return f"{shown}D" if field.type is ColumnType.DECIMAL and "e" not in shown else shown


def _text(text: str) -> str:
    """Returns SQL for a user's text: in quotes where that is safe, and else in hexadecimal."""
    return f"'{text}'" if text.isprintable() and not _NEEDS_ESCAPE.search(text) else literal(text)


def _among(column: str, texts: Sequence[str]) -> str:
    return f"{column} = {_text(texts[0])}" if len(texts) == 1 else f"{column} IN ({', '.join(map(_text, texts))})"


def in_words(conditions: Slice, features: Sequence[Described]) -> str:
    """Returns a slice such as "purpose = car and age < 25"."""
    return " and ".join(features[each.feature].words(each) for each in conditions)


def as_sql(conditions: Slice, features: Sequence[Described], where: str | None) -> str:
    """Returns the `where` of a slice, which includes the run's own."""
    # A comment reaches to the end of its line.
    own = [f"({where}\n)" if "--" in where else f"({where})"] if where else []
    return " AND ".join([*own, *(features[each.feature].sql(each) for each in conditions)])
