"""Turns the keys that an engine grouped the rows by into the groups of the result."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fairness.audits.assess.grouping_settings import CROSS
from fairness.audits.assess.scan.levels import MAX_COUNTED, SPELLINGS_PER_LEVEL, RankedLevel, levels_of
from fairness.audits.assess.scan.pools import pool_findings
from fairness.audits.assess.scan.roles import Axis, GroupingSet
from fairness.audits.assess.summary import Group
from fairness.core.findings import Finding
from fairness.core.wording import quoted
from fairness.errors import InputError

# Every group has rows in most result tables, which are built in the driver's memory.
MAX_GROUPS = 20_000
# Joins the values of a grouping set's axes into one key. It is ASCII's unit separator.
SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Grouping:
    """The groups, and a table that maps each `variable` and `level` of the scan to its `group`, a position in them.

    `notes` say what was pooled.
    """

    groups: tuple[Group, ...]
    spellings: pd.DataFrame
    notes: tuple[Finding, ...] = ()


def group_levels(found: pd.DataFrame, grouping_sets: Sequence[GroupingSet], missing_level: str | None) -> Grouping:
    """Returns the groups in the order of display, with the different spellings of a level joined.

    `found` has the columns `variable`, a position in `grouping_sets`, `level`, the key, and `rows`.
    """
    levels: dict[Axis, dict[str, RankedLevel]] = {}
    groups: list[Group] = []
    spellings = []
    for variable, grouping_set in enumerate(grouping_sets):
        rows = found[found["variable"] == variable].groupby("level")["rows"].sum().to_dict()
        values = {key: split_key(key, grouping_set) for key in rows}
        for place, axis in enumerate(grouping_set.axes):
            if axis not in levels:
                counts: Counter[str] = Counter()
                for key, count in rows.items():
                    counts[values[key][place]] += count
                levels[axis] = levels_of(axis, counts, missing_level if axis in grouping_set.crossed else None)
        keys: dict[tuple[RankedLevel, ...], list[str]] = defaultdict(list)
        lookups = [levels[axis] for axis in grouping_set.axes]
        for key, parts in values.items():
            keys[tuple(lookup[part] for lookup, part in zip(lookups, parts, strict=True))].append(key)
        for combination in sorted(keys, key=lambda combination: [level.rank for level in combination]):
            spellings += [(variable, key, len(groups)) for key in keys[combination]]
            groups.append(_combine(grouping_set, [level.group for level in combination]))
    if len(spellings) > MAX_GROUPS * SPELLINGS_PER_LEVEL:
        raise too_many_groups(len(spellings))
    if (count := sum(group.compared for group in groups)) > MAX_GROUPS:
        raise too_many_groups(count)
    names = Counter((group.variable, group.level, group.by_value, group.stratum) for group in groups)
    for (name, level, *_), count in names.items():
        if count > 1:
            raise InputError(f"Two groups of {name} would be named {quoted(level)}. Rename the levels with ' x '.")
    notes = [note for axis in levels for note in pool_findings(axis, (each.group for each in levels[axis].values()))]
    return Grouping(tuple(groups), pd.DataFrame(spellings, columns=["variable", "level", "group"]), tuple(notes))


def too_many_groups(count: int) -> InputError:
    """Returns the error for more than `MAX_GROUPS` groups."""
    counted = f"over {MAX_COUNTED:,}" if count > MAX_COUNTED else f"{count:,}"
    return InputError(
        f"The sensitive variables have {counted} groups in all, and the limit is {MAX_GROUPS:,}. "
        "Assess fewer of them at a time, or with fewer intersections, strata or values of by."
    )


def split_key(key: str, grouping_set: GroupingSet) -> list[str]:
    """Returns the value on each axis, from a key that joins them with `SEPARATOR`."""
    parts = key.split(SEPARATOR) if len(grouping_set.axes) > 1 else [key]
    if len(parts) > len(grouping_set.axes):
        name = grouping_set.name
        raise InputError(f"A value of {name}, by or control_variable holds the character U+001F. Remove it.")
    return parts


def _combine(grouping_set: GroupingSet, parts: list[Group]) -> Group:
    """Returns the group of the rows that have one given level on each axis."""
    by_value = parts.pop(0).level if grouping_set.by else None
    stratum = parts.pop().level if grouping_set.control else None
    if len(parts) == 1:
        return replace(parts[0], by_value=by_value, stratum=stratum)
    return Group(
        grouping_set.name,
        CROSS.join(part.level for part in parts),
        missing=any(part.missing for part in parts),
        by_value=by_value,
        stratum=stratum,
        parts=tuple(part.level for part in parts),
        named_missing=any(part.named_missing for part in parts),
    )
