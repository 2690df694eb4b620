"""Decimal marks and thousands separators: which a column has, and its numbers rewritten without them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from fairness.tables.failures import fault_sql
from fairness.tables.sql_text import literal
from fairness.text_values import is_code, is_missing_mark

_SPACES = " \u00a0\u202f\u2009"
_MINUS = "\u2212"
# Codes such as 1,2 for two answers, 10.2024 and 12.345.678 fit a mark too, and must not decide for other columns.
_PLAINLY_AMOUNT = re.compile(r"^\s*-?0?[.,][0-9]|%|\.[0-9]{3},|,[0-9]{3}\.")
_MOST_CODES = 20
_OTHER = {".": ",", ",": "."}


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    """Read alike by Python and by Java. Groups of two are for India's lakhs."""
    group = f"[{_OTHER[mark]}{_SPACES}'\u2019]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return re.compile(rf"^[{_SPACES}]*[+{_MINUS}-]?{digits}(?:[eE][+-]?[0-9]+|[{_SPACES}]?%)?[{_SPACES}]*$")


def _translation(mark: str) -> tuple[str, str]:
    """The characters beyond the second text are dropped."""
    return f"{mark}{_MINUS}{_OTHER[mark]}{_SPACES}'\u2019", ".-"


@dataclass(frozen=True)
class Marks:
    """With `decimal` unknown, each value is read the only way it can be. `1.234` can be two, unless `favors_point`."""

    decimal: str | None
    favors_point: bool

    def plain(self, text: str) -> str:
        """An ambiguous value is taken either way here: this only tells numbers from words."""
        for mark in self.decimal or ".,":
            if _pattern(mark).match(text):
                old, new = _translation(mark)
                return text.translate(str.maketrans(old[: len(new)], new, old[len(new) :]))
        return text

    def plain_sql(self, text: str, name: str, otherwise: str) -> str:
        fits = {mark: f"{text} RLIKE {literal(_pattern(mark).pattern)}" for mark in self.decimal or ".,"}
        # Far cheaper than the patterns, and true of nearly every value.
        cases = [f"WHEN rtrim('0123456789-{'.' * (self.decimal == '.')}', {text}) = '' THEN {text}"]
        if self.decimal is None:
            doubtful = f"{text} RLIKE '[,{'.' * (not self.favors_point)}]'"
            cases.append(f"WHEN {doubtful} AND {' AND '.join(fits.values())} THEN {fault_sql('ambiguous', name, text)}")
        for mark, test in fits.items():
            cases.append(f"WHEN {test} THEN translate({text}, {', '.join(map(literal, _translation(mark)))})")
        return f"CASE {' '.join(cases)} ELSE {otherwise} END"


def marks_of(
    columns: Sequence[Sequence[str]], given: str | None, *, favors_point: bool, with_floats: Iterable[int] = ()
) -> list[Marks | None]:
    """None for a column of words. One whose values do not show their mark has that of the other columns.

    `with_floats` are a worksheet's columns with number cells, whose mark says nothing of what was typed as text.
    """
    shown = [_marks_shown(values) for values in columns]
    floats = set(with_floats)
    in_file = {
        mark
        for place, marks in enumerate(shown)
        if marks and place not in floats and _are_amounts(columns[place])
        for mark in marks
    }
    found: list[Marks | None] = []
    for place, marks in enumerate(shown):
        if marks is None:
            found.append(None)
            continue
        marks = {given} if given else marks or in_file
        is_known = len(marks) == 1 and (given or place not in floats)
        found.append(Marks(next(iter(marks)) if is_known else None, favors_point and "," not in marks))
    return found


def _are_amounts(values: Sequence[str]) -> bool:
    if any(map(_PLAINLY_AMOUNT.search, values)):
        return True
    fractions = {value for value in values if value.count(".") + value.count(",") == 1}
    return len(fractions) > _MOST_CODES and not any(map(is_code, fractions))


def _marks_shown(values: Sequence[str]) -> set[str] | None:
    present = [value for value in values if not is_missing_mark(value)]
    fitting = [[mark for mark in ".," if _pattern(mark).match(value)] for value in set(present)]
    if 2 * sum(map(bool, fitting)) < len(fitting):
        return None
    return {marks[0] for marks in fitting if len(marks) == 1}
