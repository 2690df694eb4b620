"""Detects how a column writes its numbers: the decimal mark, thousands separators and currency.

The patterns here mean the same in Python, in Java and in RE2, so an engine can apply them to every row.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from fairness.core.text_values import is_code, is_missing_mark

_SPACES = " \u00a0\u202f\u2009"
MINUS = "\u2212"
# Codes such as 1,2 for two answers, 10.2024 and 12.345.678 fit a mark too, and must not decide for other columns.
_PLAINLY_AMOUNT = re.compile(r"^\s*-?0?[.,][0-9]|%|\.[0-9]{3},|,[0-9]{3}\.")
# A column with more distinct fractions than this holds amounts, not codes.
_MAX_CODES = 20
_THOUSANDS_MARK = {".": ",", ",": "."}
# Unicode's currency signs, a dollar with its country as in R$, and the currencies that are often spelled in letters.
CURRENCY = re.compile(
    "[A-Z]{0,2}[$]|[\u00a2-\u00a5\u0e3f\u20a0-\u20c0\uffe0\uffe1\uffe5]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr|z\u0142|K\u010d"
)


def _digits_pattern(mark: str) -> str:
    """Returns a pattern for digits with the decimal `mark`, grouped in threes or as India's lakhs."""
    group = f"[{_THOUSANDS_MARK[mark]}{_SPACES}'\u2019]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    return rf"(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"


@cache
def number_pattern(mark: str) -> re.Pattern[str]:
    """Returns a pattern for a number with the decimal `mark`, and perhaps a sign, exponent or percent sign."""
    return re.compile(
        rf"^[{_SPACES}]*[+{MINUS}-]?{_digits_pattern(mark)}(?:[eE][+-]?[0-9]+|[{_SPACES}]?%)?[{_SPACES}]*$"
    )


@cache
def money_pattern(mark: str) -> re.Pattern[str]:
    """Returns a pattern for an amount with a currency, or in the brackets that accountants write for a minus."""
    gap, sign, digits = f"[{_SPACES}]*", f"[+{MINUS}-]", _digits_pattern(mark)
    unit = f"{gap}(?:{CURRENCY.pattern}){gap}"
    forms = (
        f"{sign}?{unit}{digits}",
        f"{unit}{sign}{digits}",
        f"{sign}?{digits}{unit}",
        rf"(?:{unit})?\((?:{unit}|{gap}){digits}(?:{unit}|{gap})\)(?:{unit})?",
    )
    return re.compile(f"^{gap}(?:{'|'.join(forms)}){gap}$")


def money_symbols_pattern(mark: str) -> str:
    """Returns a pattern for all but an amount's digits, decimal mark, and minus or opening bracket."""
    return f"[^0-9{mark}({MINUS}-]"


def plain_translation(mark: str) -> tuple[str, str]:
    """Returns the two arguments of SQL's `translate` that make a number with the decimal `mark` plain.

    The characters of the first text that have no counterpart in the second are dropped.
    """
    return f"{mark}{MINUS}{_THOUSANDS_MARK[mark]}{_SPACES}'\u2019", ".-"


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers.

    With `decimal` None, each value is read in the only way that it can be. `1.234` can be read in two ways, unless
    `point_is_decimal`. `currency` is None if the column is not money, and empty if the sample shows no currency.
    """

    decimal: str | None
    point_is_decimal: bool
    currency: str | None = None

    def plain(self, text: str) -> str:
        """Returns a number as in `-1234.5`, and any other text unchanged.

        An ambiguous value is taken either way, because the result only serves to tell numbers from words.
        """
        for mark in self.decimal or ".,":
            if number_pattern(mark).match(text):
                old, new = plain_translation(mark)
                return text.translate(str.maketrans(old[: len(new)], new, old[len(new) :]))
            if self.currency is not None and money_pattern(mark).match(text):
                return re.sub(money_symbols_pattern(mark), "", text).translate(str.maketrans(f"{mark}({MINUS}", ".--"))
        return text


def detect_number_formats(
    columns: Sequence[Sequence[str]],
    given: str | None,
    *,
    point_is_decimal: bool,
    float_columns: Iterable[int] = (),
    money: Collection[int] = (),
) -> list[NumberFormat | None]:
    """Returns the number format of each column's sample, or None for a column of words.

    `given` is the user's decimal mark. A column whose values do not show their mark takes that of the others.
    `float_columns` are a worksheet's columns with number cells, whose mark says nothing of what was typed as text.
    `money` are the columns in which `$5` and `(5)` are numbers.
    """
    shown = [_decimal_marks_shown(values, may_be_money=place in money) for place, values in enumerate(columns)]
    floats = set(float_columns)
    in_file = {
        mark
        for place, marks in enumerate(shown)
        if marks and place not in floats and _are_amounts(columns[place])
        for mark in marks
    }
    found: list[NumberFormat | None] = []
    for place, marks in enumerate(shown):
        if marks is None:
            found.append(None)
            continue
        marks = {given} if given else marks or in_file
        is_known = len(marks) == 1 and (given or place not in floats)
        read = NumberFormat(next(iter(marks)) if is_known else None, point_is_decimal and "," not in marks)
        found.append(replace(read, currency=_commonest_currency(columns[place])) if place in money else read)
    return found


def is_money(text: str) -> bool:
    """Returns whether the text is an amount with a currency or in an accountant's brackets."""
    return any(money_pattern(mark).match(text) for mark in ".,")


def _commonest_currency(values: Sequence[str]) -> str:
    """Returns the commonest currency of the amounts among `values`, or an empty text if they show none."""
    counts = Counter(sign[0] for value in values if (sign := CURRENCY.search(value)) and is_money(value))
    return counts.most_common(1)[0][0] if counts else ""


def _are_amounts(values: Sequence[str]) -> bool:
    """Returns whether the values are surely amounts, so that their decimal mark may decide for other columns."""
    if any(map(_PLAINLY_AMOUNT.search, values)):
        return True
    fractions = {value for value in values if value.count(".") + value.count(",") == 1}
    return len(fractions) > _MAX_CODES and not any(map(is_code, fractions))


def _decimal_marks_shown(values: Sequence[str], *, may_be_money: bool) -> set[str] | None:
    """Returns the decimal marks that some value proves, or None if most values are not numbers."""
    present = {value for value in values if not is_missing_mark(value)}
    patterns = (number_pattern, money_pattern) if may_be_money else (number_pattern,)
    fitting = [[mark for mark in ".," if any(each(mark).match(value) for each in patterns)] for value in present]
    if 2 * sum(map(bool, fitting)) < len(fitting):
        return None
    return {marks[0] for marks in fitting if len(marks) == 1}
