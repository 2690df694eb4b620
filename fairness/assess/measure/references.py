"""Finds the group that `reference_level` names in each variable."""

from collections.abc import Sequence

from fairness.assess.summary import Summary, level_key
from fairness.errors import InputError
from fairness.phrases import quoted, values_found
from fairness.text_values import is_number


def find_references(summary: Summary, given: Sequence[str]) -> dict[str, int]:
    """A bare level applies to every variable that has it, unless that variable is named in its own right."""
    named: dict[str, int] = {}
    bare: dict[str, int] = {}
    for text in given:
        variables, level = _addressed(summary, text)
        found = {
            variable: group
            for variable in variables or summary.variables
            if (group := _group_of(summary, variable, level)) is not None
        }
        if not found:
            raise _absent(summary, level, variables or list(summary.variables))
        references = named if variables else bare
        for variable, group in found.items():
            if references.setdefault(variable, group) != group:
                raise InputError(f"reference_level names two levels of {variable}. Give one, as {variable}=level.")
    return bare | named


def _addressed(summary: Summary, text: str) -> tuple[list[str], str]:
    """`race=White` names a variable, whereas `<=50K` is all level."""
    for split in (at for at, character in enumerate(text) if character == "="):
        name = text[:split]
        matches = [variable for variable in summary.variables if variable == name] or [
            variable for variable in summary.variables if level_key(variable) == level_key(name)
        ]
        if matches:
            return matches[:1], text[split + 1 :]
    return [], text


def _group_of(summary: Summary, variable: str, level: str) -> int | None:
    levels = {
        level_key(summary.groups[at].level): int(at)
        for at in summary.variables[variable]
        if summary.groups[at].compared
    }
    whole_number = level.strip().removesuffix(".0") if is_number(level) else level
    return levels.get(level_key(level), levels.get(level_key(whole_number)))


def _absent(summary: Summary, level: str, variables: list[str]) -> InputError:
    rows = summary.sums["rows"].sum(axis=1)
    found = [
        f"{variable} has "
        + values_found(
            {summary.groups[at].level: rows[at] for at in summary.variables[variable] if summary.groups[at].compared}
        )
        for variable in variables
    ]
    return InputError(f"reference_level {quoted(level)} is not among the groups: {'; '.join(found)}.")
