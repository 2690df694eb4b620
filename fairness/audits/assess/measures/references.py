"""Finds the group that `reference_level` names in each variable."""

from collections.abc import Mapping

from fairness.audits.assess.grouping_settings import CROSS
from fairness.audits.assess.probabilities.settings import REMAINDER
from fairness.audits.assess.scan.pools import Pool, by_key, level_named
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Summary
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted, values_found
from fairness.errors import InputError


def reference_levels(summary: Summary, settings: AssessSettings) -> dict[str, str]:
    """Returns the reference level of each variable that has one, from texts such as `White` and `race=White`.

    A bare level applies to every variable that has it, unless that variable is named in its own right.
    An intersection's reference is the crossing of its variables' references, where they all have one.
    """
    named: dict[str, str] = {}
    bare: dict[str, str] = {}
    known = _levels_by_variable(summary, settings) if settings.reference_level else {}
    for text in settings.reference_level:
        variables, level = _split_variable(known, text)
        found = {
            variable: group
            for variable in variables or known
            if (group := level_named(level, by_key(known[variable]))) is not None
        }
        if not found:
            raise _unknown_level_error(summary, level, {name: known[name] for name in variables or known})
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


def _levels_by_variable(summary: Summary, settings: AssessSettings) -> dict[str, list[str]]:
    """Returns the levels that may be a reference, also of the variables that are known only as probabilities."""
    recorded = {
        variable: [summary.groups[at].level for at in groups if summary.groups[at].compared]
        for variable, groups in summary.variables.items()
        if variable != summary.placeholder
    }
    unnamed = [REMAINDER, *filter(None, [settings.missing_level])]
    return recorded | {variable: [*levels, *unnamed] for variable, levels in settings.group_probabilities.items()}


def _split_variable(known: Mapping[str, list[str]], text: str) -> tuple[list[str], str]:
    """Returns the variable that a text names, if any, and the level. `race=White` names one, and `<=50K` does not."""
    for split in (at for at, character in enumerate(text) if character == "="):
        name = text[:split]
        matches = [variable for variable in known if variable == name] or [
            variable for variable in known if level_key(variable) == level_key(name)
        ]
        if matches:
            return matches[:1], text[split + 1 :]
    return [], text


def _unknown_level_error(summary: Summary, level: str, variables: Mapping[str, list[str]]) -> InputError:
    for group in summary.groups:
        if isinstance(group, Pool) and group.variable in variables and level_named(level, by_key(group.members)):
            return InputError(
                f"reference_level {quoted(level)} is part of the pool {quoted(group.level)} of {group.variable}. "
                "Name the pool, or take the level out of it."
            )
    found = [
        f"{name} has {values_found(summary.rows_by_level(name))}"
        if name in summary.variables
        else f"{name} has {listed((quoted(each) for each in levels if each != REMAINDER), most=20)}"
        for name, levels in variables.items()
    ]
    return InputError(f"reference_level {quoted(level)} is not among the groups: {'; '.join(found)}.")
