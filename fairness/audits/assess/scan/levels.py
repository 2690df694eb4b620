"""Turns the spellings found in a column into levels. `Male`, `male` and `male ` are three spellings of one level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from fairness.audits.assess.scan.pools import Spellings, with_pools
from fairness.audits.assess.scan.roles import Axis
from fairness.audits.assess.summary import Group
from fairness.core.text_values import MISSING_LEVEL, is_missing_mark, is_number, level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.tables.schema import Field

# A column with more levels than this is taken for an ID or a measurement.
MAX_LEVELS = 1_000
# How many spellings of a level, on average, are worth fetching to see whether they merge.
SPELLINGS_PER_LEVEL = 4
# An error counts no further than this, so that a scan can stop at an ID without first holding all its values.
MAX_COUNTED = 100_000
_MIDNIGHT = " 00:00:00"
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0*")


class RankedLevel(NamedTuple):
    """A level of one column, as a group, and its place in the order of display."""

    rank: int
    group: Group


def levels_of(
    axis: Axis, rows: Mapping[str, float], missing_level: str | None, *, limited: bool = True
) -> dict[str, RankedLevel]:
    """Returns the level of each spelling in `rows`, which counts the rows that have it.

    For an axis with bands, a spelling is the number of the band, or an empty text for a missing value.
    Unless `limited` is false, more than `MAX_LEVELS` levels are an error.
    """
    name = axis.field.name
    if axis.edges:
        bands = {Group(name, band): [str(number)] for number, band in enumerate(axis.band_names)}
        is_named = missing_level is not None
        unknown = Group(name, missing_level or MISSING_LEVEL, missing=not is_named, named_missing=is_named)
        return _ranked(with_pools(axis, bands | {unknown: [""]}, missing_level))
    if limited and len(rows) > MAX_LEVELS * SPELLINGS_PER_LEVEL:
        raise too_many_levels(axis, len(rows), [min(filter(None, rows)), max(rows)])
    merged = _in_order(with_pools(axis, _in_order(_merge_spellings(axis.field, rows, missing_level)), missing_level))
    levels = [group.level for group in merged if group.compared]
    if limited and len(levels) > MAX_LEVELS:
        raise too_many_levels(axis, len(levels), levels)
    return _ranked(merged)


def too_many_levels(axis: Axis, count: int, examples: Sequence[str]) -> InputError:
    """Returns the error for a column with more than `MAX_LEVELS` levels."""
    return InputError(
        f"{axis.setting} {quoted(axis.field.name)} has {many_values(count, examples)}, "
        f"and the limit is {MAX_LEVELS:,}. It looks like an ID or a measurement: "
        "choose a column of groups, or set bands."
    )


def many_values(count: int, examples: Sequence[str]) -> str:
    """Returns words such as "2,000 values, such as '1' and '2'". Beyond `MAX_COUNTED`, neither figure is known."""
    if count > MAX_COUNTED:
        return f"over {MAX_COUNTED:,} values"
    return f"{count:,} values, such as {listed(map(quoted, examples[:3]))}"


def _in_order(levels: Spellings) -> Spellings:
    return {group: levels[group] for group in sorted(levels, key=_display_order)}


def _ranked(levels: Spellings) -> dict[str, RankedLevel]:
    return {spelling: RankedLevel(rank, group) for rank, group in enumerate(levels) for spelling in levels[group]}


def _merge_spellings(column: Field, rows: Mapping[str, float], missing_level: str | None) -> Spellings:
    """Returns each level with its spellings. The spelling with the most rows gives the level its name."""
    names = _display_names(column, list(rows))
    by_key: dict[str | None, list[str]] = defaultdict(list)
    for spelling, name in names.items():
        shown = missing_level if name is None else name
        by_key[None if shown is None else level_key(shown)].append(spelling)
    merged = {Group(column.name, MISSING_LEVEL, missing=True): by_key.pop(None, [])}
    for key, members in by_key.items():
        rows_by_name: dict[str, float] = defaultdict(float)
        for spelling in members:
            rows_by_name[names[spelling] or (missing_level or "").strip()] += rows[spelling]
        level = min(rows_by_name, key=lambda name: (-rows_by_name[name], name))
        present = sorted(spelling for spelling in members if names[spelling] is not None)
        parts = [*map(quoted, present), *(["missing values"] if len(present) < len(members) else [])]
        note = f"joins {listed(parts)}" if len(parts) > 1 else ""
        named_missing = missing_level is not None and key == level_key(missing_level)
        merged[Group(column.name, level, note=note, named_missing=named_missing)] = members
    return merged


def _display_names(column: Field, spellings: list[str]) -> dict[str, str | None]:
    """Returns each spelling as it is shown, or None where it means a missing value."""
    # In a text file, `NA` among numbers is missing, and among names it may be Namibia.
    present = [spelling for spelling in spellings if not is_missing_mark(spelling)]
    numbers_as_text = column.from_text_file and bool(present) and all(map(is_number, present))
    numeric = numbers_as_text or column.as_typed_type.is_fractional
    # pandas and Excel hold a date as its midnight.
    dates = column.type.is_timestamp and all(each.endswith(_MIDNIGHT) for each in present)

    def shown(name: str) -> str | None:
        if name in ("", MISSING_LEVEL) or (numeric and is_missing_mark(name)):
            return None
        if dates:
            return name.removesuffix(_MIDNIGHT)
        if numbers_as_text:
            return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name
        return _plain_number(name) if numeric and is_number(name) else name

    return {spelling: shown(unicodedata.normalize("NFC", spelling).strip()) for spelling in spellings}


def _plain_number(text: str) -> str:
    """Returns a number without an exponent or trailing zeros: 10000000 for 1.0E7, and 1 for 1.00."""
    plain = f"{Decimal(text):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def _display_order(group: Group) -> tuple[bool, float, str]:
    """Returns a sort key that puts numbers first, then names, then the missing level."""
    number = float(group.level) if is_number(group.level) else float("inf")
    return not group.compared, number, level_key(group.level)
