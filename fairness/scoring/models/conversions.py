"""Decides how a column becomes the kind of values that a model was trained on. Each engine carries that out."""

from collections.abc import Collection
from enum import Enum, auto

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.models.features import FEATURE_SETTING, default_kind
from fairness.scoring.models.training import FeatureKind
from fairness.tables.schema import ColumnType, Field

SHOWN_CHARACTERS = 60
"""How much of a refused value an error shows."""
TRUE_TEXTS, FALSE_TEXTS = ("true", "1", "1.0"), ("false", "0", "0.0")
_PANDAS_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None")
"""What pandas reads from a CSV file as missing, and so what a model trained on that file never saw as text."""
_WANTED = {"number": "numbers", "text": "text", "boolean": "true and false", "time": "dates or times"}


class Conversion(Enum):
    """What an engine does to a column. Those named READ take a text file's values as pandas would read them."""

    NONE = auto()
    TO_DOUBLE = auto()
    TO_TEXT = auto()
    TO_BOOLEAN = auto()
    READ_NUMBER = auto()
    READ_NUMBER_OR_BOOLEAN = auto()
    """As READ_NUMBER, but true is 1 and false is 0."""
    READ_TEXT = auto()
    READ_BOOLEAN = auto()
    READ_TIME = auto()


def conversion_of(field: Field, kind: FeatureKind | None) -> Conversion:
    """Returns what turns the column into values of `kind`, by default its own, or raises if its type forbids that."""
    found = default_kind(field)
    kind = kind or found
    if field.from_text_file:
        if kind == "number" and field.holds_numbers:
            return Conversion.READ_NUMBER
        field.require_text_as_typed(FEATURE_SETTING)
        return Conversion.READ_NUMBER_OR_BOOLEAN if kind == "number" else Conversion[f"READ_{kind.upper()}"]
    if kind == "number" and found in ("number", "boolean"):
        return Conversion.NONE if field.type in (ColumnType.INTEGER, ColumnType.FLOAT) else Conversion.TO_DOUBLE
    if kind == found or field.type is ColumnType.NULL:
        return Conversion.TO_TEXT if kind == "text" else Conversion.NONE
    if (kind, found) == ("boolean", "number"):
        return Conversion.TO_BOOLEAN
    raise InputError(
        f"The model was trained on {_WANTED[kind]} in {quoted(field.name)}, "
        f"but that column is of type {field.type_name}. Cast it first."
    )


def missing_marks(categories: Collection[object] | None) -> list[str]:
    """Returns the texts that stand for a missing value in a text file. A training category is never one of them."""
    known = [] if categories is None else list(categories)
    return [mark for mark in _PANDAS_MISSING if mark not in known]


def refusal_words(field: Field, kind: FeatureKind) -> tuple[str, str]:
    """Returns the words before and after the value, in the error for one that is no boolean or no time."""
    wanted = "true or false" if kind == "boolean" else "dates or times such as 2024-01-31 09:30:00"
    return f"Column {quoted(field.name)} should hold {wanted}, but has '", "'."
