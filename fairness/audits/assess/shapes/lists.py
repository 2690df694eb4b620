"""Turns a list column into a sensitive variable for each member, and rewrites the settings that name the column."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, islice, product

from fairness.audits.assess.grouping_settings import ALL_CROSSINGS, CROSS, crossed_names
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.settings import CHECKED, MAX_VARIABLES, AssessSettings
from fairness.audits.assess.shapes.members import Member, Members
from fairness.core.checks import parse_check
from fairness.core.findings import Finding
from fairness.core.text_values import level_key
from fairness.core.wording import quoted
from fairness.engines.nested import nested_functions
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.tables.nested_types import is_plain_list, outer_names, shape_hint
from fairness.tables.schema import Schema, same_name

_LEVELS = ("true", "false")
# The variables that a name stands for, by its `level_key`: all the members of a list, or one.
_Variables = Mapping[str, Sequence[Member]]


def unpack_lists(table: Opened, settings: AssessSettings) -> Prepared[Opened]:
    """Returns the table with a column `column: member` for each member that is used. Each list costs one pass."""
    schema, notes, variables = table.schema, list[Finding](), dict[str, list[Member]]()
    uses, pools = _uses_of_lists(schema, settings), dict(settings.pool)
    in_every_row = set[str]()
    for position, named in uses.items():
        column = schema.names[position]
        of_column = [pools.pop(name) for name in list(pools) if same_name(name, column)]
        members = Members.of(table, position, {pool: parts for each in of_column for pool, parts in each.items()})
        used = dict[str, Member]()
        for setting, name, member in named:
            found = variables[level_key(name)] = members.every() if member is None else [members.named(member, setting)]
            used |= {each.variable: each for each in found}
        if taken := next(filter(schema.has, used), None):
            raise InputError(f"The table has both the list {quoted(column)} and a column {quoted(taken)}. Rename one.")
        spellings = {variable: each.spellings for variable, each in used.items()}
        functions = nested_functions(table)
        table = functions.with_members(table, position, spellings)
        for variable, each in used.items():
            if each.may_be_in_every_row and not functions.has_false(table, table.schema.position(variable, "")):
                in_every_row.add(variable)
        if level_key(column) in variables:
            notes.append(Finding("list_as_variables", {"members": len(used)}, subject=column))
    if not uses:
        return Prepared(table, settings)
    single = {name: getattr(settings, name) for name in ("response", "by", "control_variable", "top_within")}
    update = {
        **{setting: _names(name, variables)[0] for setting, name in single.items() if name},
        "sensitive_variable": [each for name in settings.sensitive_variable for each in _names(name, variables)],
        "intersections": _intersections(settings, variables),
        "reference_level": _references(settings, variables, in_every_row),
        "checks": [each for text in settings.checks for each in _checks(text, variables)],
        "pool": pools,
    }
    members_used = frozenset(member.variable for found in variables.values() for member in found)
    return Prepared(table, settings.model_copy(update=update), tuple(notes), scans=len(uses), members=members_used)


def _uses_of_lists(schema: Schema, settings: AssessSettings) -> dict[int, list[tuple[str, str, str | None]]]:
    """Returns for the position of each list its uses: a setting, the name in it, and the member, or None for all."""
    uses: dict[int, list[tuple[str, str, str | None]]] = {}
    pooled = dict[int, str]()
    for setting, name in settings.columns_read:
        candidates = (name, *(each for each in outer_names(name) if name[len(each)] == ":"))
        if (column := next(filter(schema.has, candidates), None)) is None:
            continue
        position = schema.position(column, setting)
        if not (is_plain_list(schema.type_names[position]) or position in schema.text.lists):
            continue
        member = None if column == name else name[len(column) + 1 :]
        if member is None and setting not in ("sensitive_variable", "intersections", "pool"):
            if setting == "response" and position in schema.text.lists:
                # A label such as ['spam'] is still a label.
                continue
            hint = shape_hint(name, "array<string>" if position in schema.text.lists else schema.type_names[position])
            raise InputError(f"{setting} needs one value in each row, but column {quoted(name)} holds lists.{hint}")
        if setting == "pool":
            pooled[position] = name
        else:
            uses.setdefault(position, []).append((setting, name, member))
    if unused := [name for position, name in pooled.items() if position not in uses]:
        raise InputError(f"pool names {quoted(unused[0])}, which groups no rows. Add it to sensitive_variable.")
    return uses


def _names(name: str, variables: _Variables) -> list[str]:
    """Returns the variables that a name stands for."""
    return [member.variable for member in variables.get(level_key(name), ())] or [name]


def _crossed(names: Sequence[str], variables: _Variables) -> list[str]:
    """Returns the intersections that some names make. There are one too many for the limit, at most."""
    crossings = product(*(_names(name, variables) for name in names))
    return list(islice(map(CROSS.join, crossings), MAX_VARIABLES + 1))


def _intersections(settings: AssessSettings, variables: _Variables) -> list[str]:
    """Returns the intersections with each member in place of its list. A list is not crossed with itself."""
    crossings: Sequence[Sequence[str]] = list(map(crossed_names, settings.intersections))
    if settings.intersections == [ALL_CROSSINGS]:
        others = [*settings.sensitive_variable, settings.by or "", settings.control_variable or ""]
        banded = [name for name in settings.bands if not any(same_name(name, other) for other in others)]
        if len(singles := [*settings.sensitive_variable, *banded]) < 2:
            raise InputError(
                "intersections needs two sensitive variables or more. "
                "To cross the members of one list, name them, as in column: one x column: other."
            )
        crossings = [*islice(combinations(singles, 2), MAX_VARIABLES), singles]
    return list(dict.fromkeys(each for names in crossings for each in _crossed(names, variables)))


def _references(settings: AssessSettings, variables: _Variables, in_every_row: Collection[str]) -> list[str]:
    """Returns `reference_level`, in which a member has the level that is given for it or its list, or else false."""
    compared = {level_key(name): variables.get(level_key(name), ()) for name in settings.sensitive_variable}
    # By the key of each variable or list, and under the empty text for a level that applies to all that have it.
    kept, levels = [], {"": "false"}
    for text in settings.reference_level:
        name, _, level = map(level_key, text.rpartition("="))
        if level in _LEVELS:
            levels[name] = level
        elif compared.get(name):
            raise InputError(
                f"reference_level {quoted(text)} names a list, each of whose members is a variable with the levels "
                "true and false. Give one of those, or leave it out to compare with false."
            )
        if not compared.get(name):
            kept.append(text)
    for name, members in compared.items():
        for member in members:
            level = levels.get(level_key(member.variable)) or levels.get(name) or levels[""]
            if not (member.variable in in_every_row and level == "false"):
                kept.append(f"{member.variable}={level}")
    return kept


def _checks(text: str, variables: _Variables) -> Iterator[str]:
    """Yields the check, or if it names a list, the same check for each member."""
    check = parse_check(text, CHECKED)
    names = (check.variable or "").split(CROSS)
    if not any(level_key(name) in variables for name in names):
        yield text
        return
    for variable in _crossed(names, variables):
        yield f"{variable}: {check.metric} {check.operator} {repr(check.limit).removesuffix('.0')}"
