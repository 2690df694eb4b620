"""Tells what a value that was typed as text stands for: a number, a missing value, a class label or a group."""

import re
import unicodedata

# How exports write a missing number, in lower case.
MISSING_MARKS = ("", ".", "na", "n/a", "#n/a", "#n/b", "#n/d", "#nv", "null", "\\n", "nan", "<na>")
# The name of the group, or the value of `by`, of the rows in which that column is missing.
MISSING_LEVEL = "(missing)"
# What stands for the position of a class label in a list of levels, if it is missing or is none of them.
MISSING_LABEL, UNNAMED_LABEL = -1, -2
# Read alike by Python and by Java.
DIGITS_PATTERN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
NUMBER_PATTERN = rf"{DIGITS_PATTERN}(?:[eE][+-]?[0-9]+)?"
PERCENT_PATTERN = rf"{DIGITS_PATTERN} ?%"
# A whole number that a double holds exactly, without leading zeros.
SHORT_WHOLE_PATTERN = r"^\s*[+-]?(?:0|[1-9][0-9]{0,14})\s*$"
_NUMBER, _PERCENT = re.compile(NUMBER_PATTERN), re.compile(PERCENT_PATTERN)
CODE_PATTERN = r"\s*[+-]?(0[0-9]|[0-9]{16,}\s*$)"
_CODE = re.compile(CODE_PATTERN)


def is_code(text: str) -> bool:
    """Returns whether digits must stay text, because a number would lose their leading zeros or last digits."""
    return _CODE.match(text) is not None


def is_number(text: str) -> bool:
    """Returns whether the text is a plain number, such as -1.5 or 2e3. Words such as `inf` are not."""
    return _NUMBER.fullmatch(text.strip()) is not None


def is_percentage(text: str) -> bool:
    """Returns whether the text is a number followed by a percent sign."""
    return _PERCENT.fullmatch(text.strip()) is not None


def is_missing_mark(text: str) -> bool:
    """Returns whether the text is one of the ways in which exports write a missing number, such as `NA`."""
    return text.strip().lower() in MISSING_MARKS


def label_value(text: str) -> float | str:
    """Returns a class label's value: `1`, `1.0`, ` 1` and `TRUE` all give 1.0, and `Yes ` gives `yes`."""
    folded = unicodedata.normalize("NFC", text).strip().lower()
    if folded in ("true", "false"):
        return float(folded == "true")
    return float(folded) if is_number(folded) else folded


def level_key(level: str) -> str:
    """Returns the key that all spellings of a group share: letter case, outer spaces and Unicode form do not count."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", level.strip().replace("\u00a0", " ")).casefold())
