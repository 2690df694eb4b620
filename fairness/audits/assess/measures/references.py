"""Finds the group that `reference_level` names in each variable."""

from collections.abc import Sequence

from fairness.audits.assess.grouping_settings import CROSS
from fairness.audits.assess.scan.pools import Pool, by_key, level_named
from fairness.audits.assess.summary import Summary
from fairness.core.text_values import level_key
from fairness.core.wording import quoted, values_found
from fairness.errors import InputError


def reference_levels(summary: Summary, given: Sequence[str]) -> dict[str, str]:
    """Returns the reference level of each variable that has one, from texts such as `White` and `race=White`.

    A bare level applies to every variable that has it, unless that variable is named in its own right.
    An intersection's reference is the crossing of its variables' references, where they all have one.
    """
    named: dict[str, str] = {}
    bare: dict[str, str] = {}
    for text in given:
        variables, level = _split_variable(summary, text)
        found = {
            variable: group
            for variable in variables or summary.variables
            if (group := _matching_level(summary, variable, level)) is not None
        }
        if not found:
            raise _unknown_level_error(summary, level, variables or list(summary.variables))
        references = named if variables else bare
        for variable, group in found.items():
            if references.setdefault(variable, group) != group:
                raise InputError(f"reference_level names two levels of {variable}. Give one, as {variable}=level.")
    levels = bare | named
    crossed = {
        name: CROSS.join(levels[part] for part in parts)
        for name, parts in summary.crossings.items()
        if all(part in levels for part in parts)
    }
    return crossed | levels


def _split_variable(summary: Summary, text: str) -> tuple[list[str], str]:
    """Returns the variable that a text names, if any, and the level. `race=White` names one, and `<=50K` does not."""
    for split in (at for at, character in enumerate(text) if character == "="):
        name = text[:split]
        matches = [variable for variable in summary.variables if variable == name] or [
            variable for variable in summary.variables if level_key(variable) == level_key(name)
        ]
        if matches:
            return matches[:1], text[split + 1 :]
    return [], text


def _matching_level(summary: Summary, variable: str, level: str) -> str | None:
    """Returns a level as the variable spells it, or None if it has no such group."""
    groups = (summary.groups[at] for at in summary.variables[variable])
    return level_named(level, by_key(group.level for group in groups if group.compared))


def _unknown_level_error(summary: Summary, level: str, variables: list[str]) -> InputError:
    for group in summary.groups:
        if isinstance(group, Pool) and group.variable in variables and level_named(level, by_key(group.members)):
            return InputError(
                f"reference_level {quoted(level)} is part of the pool {quoted(group.level)} of {group.variable}. "
                "Name the pool, or take the level out of it."
            )
    found = [f"{variable} has {values_found(summary.rows_by_level(variable))}" for variable in variables]
    return InputError(f"reference_level {quoted(level)} is not among the groups: {'; '.join(found)}.")
