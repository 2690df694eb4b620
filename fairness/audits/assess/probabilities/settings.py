"""The forms in which `group_probabilities` and `self_reported` may be written, and what they cannot be used with."""

import csv
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BeforeValidator

from fairness.audits.assess.grouping_settings import ALL_CROSSINGS, crossed_names
from fairness.core.settings import Text, Texts, as_list, as_text
from fairness.core.text_values import MISSING_LEVEL, level_key
from fairness.core.wording import listed, quoted

if TYPE_CHECKING:
    from fairness.audits.assess.settings import AssessSettings

REMAINDER = "(other)"
"""The group that has whatever a row's probabilities leave of 1."""
# The work for each row grows with the fourth power of the groups.
MAX_GROUPS, MAX_VARIABLES = 12, 10
_EXAMPLE = "race: White=p_white,Black=p_black"


def _as_probabilities(value: object) -> object:
    """Returns each variable's groups with their columns, from a mapping or from texts such as `_EXAMPLE`."""
    if isinstance(value, Mapping):
        return {name: each if isinstance(each, Mapping) else _groups_in(each) for name, each in value.items()}
    by_variable: dict[str, list[str]] = {}
    for text in as_list(value):
        if not (parts := re.fullmatch("([^:=]+)[:=](.+)", str(text))):
            raise ValueError(f"write each one as in {_EXAMPLE}")
        by_variable.setdefault(parts[1].strip(), []).append(parts[2])
    return {name: _groups_in(texts) for name, texts in by_variable.items()}


def _groups_in(texts: object) -> dict[str, list[str]]:
    """Returns the columns of each group in texts such as `White=p_white,Black=p_black`.

    A group that comes twice has both columns, and a bare column names its own group.
    """
    groups: dict[str, list[str]] = {}
    for text in as_list(texts):
        if not isinstance(text, str) or "\n" in text.strip():
            raise ValueError("give each group its column, as in {race: {White: p_white, Black: p_black}}")
        for item in next(csv.reader([text.strip()], skipinitialspace=True)):
            level, _, column = item.rpartition("=")
            groups.setdefault((level or column).strip(), []).append(column.strip())
    return groups


def _check_probabilities(variables: dict[str, dict[str, list[str]]]) -> dict[str, dict[str, list[str]]]:
    if len(variables) > MAX_VARIABLES:
        raise ValueError(f"it has {len(variables):,} variables, and the limit is {MAX_VARIABLES}")
    _refuse_twins("variable", list(variables))
    for variable, groups in variables.items():
        columns = [column for of_group in groups.values() for column in of_group]
        if not (groups and all(groups.values()) and all(text.strip() for text in (variable, *groups, *columns))):
            raise ValueError(f"each variable needs a name, and each group a name and a column, as in {_EXAMPLE}")
        if len(groups) > MAX_GROUPS:
            raise ValueError(
                f"{variable} has {len(groups):,} groups, and the limit is {MAX_GROUPS}. "
                "Give one group several columns, or leave the smallest groups out"
            )
        if taken := [level for level in groups if level_key(level) in (REMAINDER, MISSING_LEVEL)]:
            raise ValueError(f"the name {quoted(taken[0])} is kept for rows in no named group. Choose another")
        _refuse_twins("group", list(groups))
        _refuse_twins("column", columns)
    return variables


def _refuse_twins(kind: str, names: list[str]) -> None:
    keys = list(map(level_key, names))
    if twins := [name for at, name in enumerate(names) if keys[at] in keys[:at]]:
        raise ValueError(f"it has the {kind} {quoted(twins[0])} twice")


def _as_self_reported(value: object) -> object:
    """Returns each variable's column. A column without a variable is kept under the empty name."""
    if isinstance(value, Mapping):
        return value
    pairs = [str(as_text(text)).rpartition("=") for text in as_list(value)]
    if len({variable.strip() for variable, _, _ in pairs}) < len(pairs):
        raise ValueError("give one column for each variable, as in race=reported_race")
    return {variable.strip(): column.strip() for variable, _, column in pairs}


GroupProbabilities = Annotated[
    dict[Text, dict[Text, Texts]], BeforeValidator(_as_probabilities), AfterValidator(_check_probabilities)
]
SelfReported = Annotated[dict[Text, Text], BeforeValidator(_as_self_reported)]


def self_reported_column(settings: "AssessSettings", variable: str) -> str | None:
    """Returns the column in which rows report their group of this variable, if one is named."""
    named = settings.self_reported.items()
    return next((column for name, column in named if level_key(name or variable) == level_key(variable)), None)


def probability_conflicts(settings: "AssessSettings") -> Iterator[str]:
    """Yields a message for each setting that does not go with `group_probabilities`, or that needs it."""
    variables = {level_key(name): name for name in settings.group_probabilities}
    if not variables:
        if settings.self_reported or settings.group_estimator != "both":
            setting = "self_reported" if settings.self_reported else "group_estimator"
            yield f"{setting} needs group_probabilities: the columns with each group's probability."
        return
    crossed = [name for text in settings.intersections for name in crossed_names(text)]
    reported = set(map(level_key, settings.self_reported.values()))
    within = "To compare its groups within each level of another column, give that column as by."
    for setting, names, remedy in (
        ("sensitive_variable", settings.sensitive_variable, "Give the probabilities' variable another name."),
        ("bands", list(settings.bands), "Give the probabilities' variable another name."),
        (
            "pool",
            [name for name in settings.pool if level_key(name) not in reported],
            "To pool groups, give one group several columns in group_probabilities.",
        ),
        ("intersections", crossed, within),
    ):
        for name in (name for name in names if level_key(name) in variables):
            yield f"{quoted(name)} is known only as probabilities, so it cannot be in {setting} too. {remedy}"
    if settings.control_variable and not (settings.sensitive_variable or settings.bands or crossed):
        yield (
            "control_variable does not apply to group_probabilities. To adjust their gaps for a column, give it "
            "as a feature to `fairness explain`, or in Python to explain_gap."
        )
    if ALL_CROSSINGS in settings.intersections and not settings.sensitive_variable:
        yield f"intersections needs recorded groups, since group_probabilities cannot be crossed. {within}"
    for name, column in settings.self_reported.items():
        if not column.strip():
            yield "self_reported is empty. Give it a column or leave it out."
        if level_key(name) not in variables and (name or len(variables) > 1 or len(settings.self_reported) > 1):
            yield (
                f"self_reported must say which of {listed(map(quoted, variables.values()))} the column "
                f"{quoted(column)} reports, as in {next(iter(variables.values()))}={column}."
            )
    for variable, groups in settings.group_probabilities.items():
        if settings.missing_level and level_key(settings.missing_level) in {REMAINDER, *map(level_key, groups)}:
            yield f"missing_level {quoted(settings.missing_level)} is also a group of {variable}. Choose another name."
