"""Joins the levels that the setting `pool` lists, and tells which of them the table lacks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from fairness.audits.assess.scan.roles import Axis
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Group
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import MISSING_LEVEL, is_number, level_key
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError
from fairness.tables.schema import Schema

Spellings = dict[Group, list[str]]
"""The levels of a column, each with the spellings that the table has for it."""


@dataclass(frozen=True)
class Pool(Group):
    """A group that joins the levels `members`."""

    members: tuple[str, ...] = ()


def axis_named(schema: Schema, settings: AssessSettings, setting: str) -> Axis:
    """Returns the axis of the column that `by` or `top_within` names, with its bands and pools."""
    column = schema.field(getattr(settings, setting), setting)
    edges = next((each for name, each in settings.bands.items() if schema.field(name, "bands") == column), ())
    pools = next((each for name, each in settings.pool.items() if schema.field(name, "pool") == column), {})
    return Axis(column, setting, tuple(edges), tuple((name, tuple(levels)) for name, levels in pools.items()))


def by_key(levels: Iterable[str]) -> dict[str, str]:
    """Returns the levels in the form in which `level_named` looks them up."""
    return {level_key(level): level for level in levels}


def level_named(text: str, levels: Mapping[str, str]) -> str | None:
    """Returns the level that a setting means by `text`, or None. `white` means White, and `1.0` means 1."""
    whole_number = text.strip().removesuffix(".0") if is_number(text) else text
    return levels.get(level_key(text), levels.get(level_key(whole_number)))


def with_pools(axis: Axis, levels: Spellings, missing_level: str | None) -> Spellings:
    """Returns the levels with each pool in the place of its first member.

    A level that has the name of a pool belongs to it, unless another pool lists that level.
    """
    column, pool_of = axis.field.name, _pool_of_each_level(axis, levels, missing_level)
    pooled: Spellings = {}
    pools: dict[str, Group] = {}
    for name in set(pool_of.values()):
        members = [group for group in levels if pool_of.get(group.level) == name]
        names = tuple(member.level for member in members)
        notes = [f"pools {listed(map(quoted, names), most=len(names))}"]
        notes += [f"{quoted(member.level)} {member.note}" for member in members if member.note]
        holds_missing = level_key(name) == level_key(missing_level or MISSING_LEVEL)
        pools[name] = Pool(
            column,
            name,
            note="; ".join(notes),
            missing=holds_missing and missing_level is None,
            named_missing=holds_missing and missing_level is not None,
            members=names,
        )
    for group, spellings in levels.items():
        pooled.setdefault(pools[pool_of[group.level]] if group.level in pool_of else group, []).extend(spellings)
    return pooled


def pool_findings(axis: Axis, groups: Iterable[Group]) -> Iterator[Finding]:
    """Yields what each pool holds and what the table lacks of it. `groups` are the levels of the whole table.

    Raises:
        InputError: The table has none of a pool's values.
    """
    column, groups = axis.field.name, list(dict.fromkeys(groups))
    pools = [group for group in groups if isinstance(group, Pool)]
    unpooled = [group.level for group in groups if not isinstance(group, Pool)]
    present = by_key([*unpooled, *(level for pool in pools for level in pool.members)])
    for name, members in axis.pools:
        absent = [member for member in members if level_named(member, present) is None]
        hints = [suggestion(member, unpooled) for member in absent]
        if len(absent) == len(members):
            raise InputError(
                f"pool {quoted(name)} lists {listed(map(quoted, absent))}, but {column} has none of them. "
                f"It has {listed(map(quoted, present.values()))}.{max(hints)}"
            )
        for member, hint in zip(absent, hints, strict=True):
            yield Finding("pool_lacks", {"pool": name, "level": member, "hint": hint}, Severity.DATA_WARNING, column)
    yield from (Finding("pooled", {"pool": pool.level, "note": pool.note}, subject=column) for pool in pools)


def _pool_of_each_level(axis: Axis, levels: Spellings, missing_level: str | None) -> dict[str, str]:
    """Returns the name of the pool for each level that is in one."""
    present = by_key(group.level for group, spellings in levels.items() if spellings)
    missing_name = missing_level or MISSING_LEVEL
    missing_keys = by_key([MISSING_LEVEL, missing_name])
    pool_of: dict[str, str] = {}
    for given, members in axis.pools:
        name = missing_name if level_key(given) in missing_keys else given
        for member in members:
            if level_key(member) in missing_keys and name != missing_name:
                # The pool would hide rows without a value from the checks on how many there are.
                raise InputError(
                    f"pool {quoted(name)} lists {quoted(member)}, which stands for missing values. To pool those of a "
                    f"sensitive variable, set missing_level to {quoted(name)} and list only the other values."
                )
            if (level := level_named(member, present)) is not None and pool_of.setdefault(level, name) != name:
                raise InputError(
                    f"pool puts {axis.field.name} {quoted(level)} into both {quoted(pool_of[level])} and "
                    f"{quoted(name)}. Choose one."
                )
    namesakes = {level: name for name in pool_of.values() if (level := level_named(name, present)) is not None}
    return namesakes | pool_of
