"""Tells whether a filter changed only in order to follow the period, as `month = 3` does for 2026-03."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

_YEAR = r"((?:19|20)\d\d)"
_DATE = re.compile(rf"{_YEAR}[-/._]?(\d\d?)(?:[-/._]?(\d\d?))?")
_PART_OF_YEAR = re.compile(rf"{_YEAR}(?:[-/._ ]?([HQMW])(\d\d?))?", re.IGNORECASE)
_MONTHS_IN = {"": 12, "H": 6, "Q": 3, "M": 1}
_MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TOKEN = re.compile(rf"{_YEAR}[-/._]\d\d?(?:[-/._]\d\d?)?(?!\d)|\d+(?:\.\d+)?|[^\W\d]+|\S")
# A bare number follows the period only after a name that says so: `month = 3` does in March, and `tier = 3` does not.
_TIME_WORD = re.compile(r".*(year|quarter|month|week|period|date)|day|yr|qtr|mon|mth|mm|wk|dt|[qhmw]")


@dataclass(frozen=True)
class _Span:
    """The first and last day of a period. `months` is its length, or 0 for a week or a day."""

    first: date
    last: date
    months: int = 0

    @property
    def names(self) -> list[int | str]:
        """Its year, half, quarter, month, week and day, in the forms that a filter may use."""
        day, month = self.first, _MONTH_NAMES[self.first.month - 1]
        parts: list[int | str] = [(day.month + 5) // 6, (day.month + 2) // 3, day.month, month, month[:3]]
        return [day.year, *parts, *day.isocalendar()[:2], day.day]


def follows_period(periods: tuple[str, str], old: str, new: str) -> bool:
    """Returns whether two filters differ only in dates, or parts of dates, that moved as the period did."""
    # A period that stands whole in the filter is one token, whatever its form.
    whole = "|".join(rf"(?<![^\W_]){re.escape(each.lower())}(?![^\W_]|[-/.]\d)" for each in periods)
    token = re.compile(f"{whole}|{_TOKEN.pattern}", re.IGNORECASE)
    before, after = ([found[0] for found in token.finditer(text)] for text in (old, new))
    if len(before) != len(after):
        return False
    condition: list[str] = []
    for one, other in zip(before, after, strict=True):
        is_time = any(map(_TIME_WORD.fullmatch, condition))
        if one != other and not _moved_with(periods, one.lower(), other.lower(), is_time=is_time):
            return False
        ends_range = condition.count("between") > condition.count("and")
        word = one.lower()
        condition = [] if word == "or" or (word == "and" and not ends_range) else [*condition, *word.split("_")]
    return True


def _moved_with(periods: tuple[str, str], old: str, new: str, *, is_time: bool) -> bool:
    """Returns whether one value of a filter moved as the period did. `is_time` says that its column names a time."""
    if (old, new) == tuple(map(str.lower, periods)):
        return is_time or not old.isdigit() or _span(old) is not None
    start, end = map(_span, periods)
    if start is None or end is None or old == new:
        return False
    if (one := _span(old)) and (other := _span(new)) and (is_time or one.months != _MONTHS_IN[""]):
        return _date_moved_with(start, end, one, other)
    was, now = (int(each) if each.isdecimal() else each for each in (old, new))
    return (is_time or old.isalpha()) and (was, now) in zip(start.names, end.names, strict=True)


def _date_moved_with(start: _Span, end: _Span, old: _Span, new: _Span) -> bool:
    """Returns whether a date is as far from the period `end` as it was from the period `start`."""
    if old.months == _MONTHS_IN[""]:
        return new.first.year - old.first.year == end.first.year - start.first.year
    if not (start.months and end.months):
        if old.months:
            return _months(old.first, new.first) == _months(start.first, end.first)
        return new.first - old.first == end.first - start.first
    is_month_end = [(each.last + timedelta(1)).day == 1 for each in (old, new)]
    same_day = all(is_month_end) or (not any(is_month_end) and old.first.day == new.first.day)
    return same_day and _months(old.first, new.first) == _months(start.first, end.first)


def _months(start: date, end: date) -> int:
    """Returns the number of calendar months from one date to another."""
    return 12 * (end.year - start.year) + end.month - start.month


def _span(text: str) -> _Span | None:
    """Returns the days that a year, half, quarter, month, week or date covers, or None for any other text."""
    try:
        if found := _PART_OF_YEAR.fullmatch(text):
            year, unit, number = int(found[1]), (found[2] or "").upper(), int(found[3] or 1)
            if unit == "W":
                return _Span(date.fromisocalendar(year, number, 1), date.fromisocalendar(year, number, 7))
            return _whole_months(year, (number - 1) * _MONTHS_IN[unit] + 1, _MONTHS_IN[unit])
        if found := _DATE.fullmatch(text):
            if found[3] is None:
                return _whole_months(int(found[1]), int(found[2]), 1)
            day = date(*map(int, found.groups()))
            return _Span(day, day)
    except ValueError:
        # Such as 2026-13, which only looks like a period.
        return None
    return None


def _whole_months(year: int, first: int, months: int) -> _Span:
    """Returns the span of some months of one year."""
    last = first + months - 1
    return _Span(date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1]), months)
