"""Matches a column of class labels by value on Spark, so that `1`, `1.0` and `TRUE` are one label."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column
from pyspark.sql import functions as sf

from fairness.core.text_values import MISSING_LABEL, MISSING_MARKS, NUMBER_PATTERN, UNNAMED_LABEL, label_value
from fairness.engines.spark.columns import as_typed_sql
from fairness.tables.schema import ColumnType, Field

# What Python's `strip` removes. No space lies beyond the ideographic one.
_SPACES = "".join(filter(str.isspace, map(chr, range(ord("\u3000") + 1))))


@dataclass(frozen=True)
class Labels:
    """A column of class labels, as a number where the label is one, and as lower-case text.

    So `1`, `1.0` and `TRUE` are the same label. `text` is None for a column of numbers or booleans.
    """

    number: Column
    text: Column | None

    @classmethod
    def of(cls, column: str, kind: ColumnType) -> "Labels":
        """Returns the labels in the column with the SQL name `column`."""
        if kind in (ColumnType.INTEGER, ColumnType.BOOLEAN):
            return cls(sf.expr(f"bigint({column})"), None)
        if kind.is_fractional:
            exact = f"string({column})" if kind is ColumnType.FLOAT else column
            return cls(sf.expr(f"nanvl(double({exact}), null)"), None)
        text = sf.lower(sf.btrim(sf.col(column).cast("string"), sf.lit(_SPACES)))
        number = (
            sf.when(text.isin("1", "true"), 1.0)
            .when(text.isin("0", "false"), 0.0)
            .when(text.rlike(f"^{NUMBER_PATTERN}$"), text.cast("double"))
        )
        return cls(number, text)

    @classmethod
    def of_field(cls, field: Field) -> "Labels":
        """Returns the labels in a table's column, as they were typed."""
        return cls.of(as_typed_sql(field), field.as_typed_type)

    def is_level(self, level: str) -> Column:
        """Returns an expression for whether the label is `level`."""
        value = label_value(level)
        if isinstance(value, float):
            # Spark compares whole numbers faster than doubles. Up to 2**53, a double holds each of them exactly.
            return self.number == (int(value) if value.is_integer() and abs(value) < 2**53 else value)
        forms = sorted({unicodedata.normalize(form, level.strip()) for form in ("NFC", "NFD")})
        return sf.lit(False) if self.text is None else self.text.isin(*(sf.lower(sf.lit(form)) for form in forms))

    def position_in(self, levels: Sequence[str]) -> Column:
        """Returns an expression for the label's position among `levels`, or MISSING_LABEL or UNNAMED_LABEL."""
        case = sf.when((self.number if self.text is None else self.text).isNull(), MISSING_LABEL)
        for position, level in enumerate(levels):
            case = case.when(self.is_level(level), position)
        if self.text is not None:
            case = case.when(self.text.isin(*MISSING_MARKS), MISSING_LABEL)
        return case.otherwise(UNNAMED_LABEL)

    def equals(self, other: "Labels") -> Column:
        """Returns an expression for whether both columns have the same label. It is false if either is missing."""
        same_text = sf.lit(False) if self.text is None or other.text is None else self.text == other.text
        return sf.coalesce(self.number == other.number, same_text, sf.lit(False))
