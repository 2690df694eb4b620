"""Fills `${NAME}` in a job file's values, once it is parsed, so that no value can change its structure."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from fairness.core.redaction import names_a_secret, redact, register_secret
from fairness.core.settings import as_list
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(rf"(?P<literal>\$\$\{{)|\$\{{(?:(?P<name>{_NAME})\}})?")
# A long value that is used many times must not fill the memory.
_MAX_CHARACTERS = 10_000_000
# Other settings become labels of the result, in which nothing could be hidden.
_MAY_HOLD_SECRETS = (
    "table",
    "read_options",
    "model_table",
    "classifier",
    "json_request",
    "scored_table",
    "augmented_table",
    "output",
)


def with_parameters(
    settings: Mapping[str, object], pairs: Sequence[str], overridden: Collection[str]
) -> dict[str, object]:
    """Returns the settings with each `${NAME}` filled from `pairs`, the --param flags, or from the environment.

    Settings that a flag has `overridden` need no values, and are left out. A value that looks like a secret is
    registered for redaction, and is refused in a setting that would show it.
    """
    given = _parse(pairs)
    uses = {setting: _names(value, setting) for setting, value in settings.items()}
    used = {name for names in uses.values() for name in names}
    for name in given.keys() - used:
        raise InputError(f"--param {name} is given, but no YAML job file uses ${{{name}}}.{suggestion(name, used)}")
    kept = {setting: value for setting, value in settings.items() if setting not in overridden}
    values = {name: _value(name, setting, given) for setting in kept for name in uses[setting]}
    if sum(len(values[name]) for setting in kept for name in uses[setting]) > _MAX_CHARACTERS:
        raise InputError(f"The values of the job file's parameters pass the limit of {_MAX_CHARACTERS:,} characters.")
    places = _with_model_tables_apart(kept)
    for name, value in values.items():
        users = [setting for setting, held in places.items() if name in _names(held, setting)]
        redactable = {setting: places[setting] for setting in users if setting in _MAY_HOLD_SECRETS}
        if names_a_secret(name) or _is_used_as_secret(name, redactable):
            register_secret(value)
            if exposed := [setting for setting in users if setting not in redactable]:
                raise InputError(
                    f"${{{name}}} is taken for a secret, and {exposed[0]} would show it. "
                    f"Secrets may go in {listed(_MAY_HOLD_SECRETS, most=10)}. If it is none, rename it."
                )
    return {setting: _filled(value, setting, values.__getitem__) for setting, value in kept.items()}


def _with_model_tables_apart(settings: Mapping[str, object]) -> Mapping[str, object]:
    """Returns the settings with each `model_table` taken out of `models`, since only those may hold a secret."""
    models = settings.get("models")
    if not isinstance(models, Mapping) or not all(isinstance(model, Mapping) for model in models.values()):
        return settings
    tables = [model.get("model_table") for model in models.values()]
    return {**settings, "model_table": tables, "models": [{**model, "model_table": None} for model in models.values()]}


def refuse_hidden_secrets(saved: Mapping[str, object], overridden: Collection[str]) -> None:
    """Raises if a saved run holds *** in place of a secret, since sending *** as the password can lock an account."""
    for setting in (*_MAY_HOLD_SECRETS, "models"):
        if setting not in overridden and "***" in str(saved.get(setting)):
            raise InputError(
                f"The saved run's {setting} held a secret, which was not saved. "
                f"Use the job file, or give --{setting.replace('_', '-')} again."
            )


def _parse(pairs: Sequence[str]) -> dict[str, str]:
    """Returns the values of the --param flags by name."""
    given: dict[str, str] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals or not re.fullmatch(_NAME, name):
            raise InputError("Write each --param as NAME=value, with letters, digits and '_' in the name.")
        if name in given:
            raise InputError(f"--param {name} is given twice.")
        given[name] = value
    return given


def _value(name: str, setting: str, given: Mapping[str, str]) -> str:
    """Returns a parameter's value. A --param flag wins over the environment."""
    value = given.get(name, os.environ.get(name))
    # An empty value is most often a scheduler's variable that was never set.
    if not value:
        raise InputError(
            f"{setting} uses ${{{name}}}, which is {'not set' if value is None else 'empty'}. Give --param "
            f"{name}=value or set it in the environment. For the text itself, write $${{{name}}}."
        )
    return value


def _names(value: object, setting: str) -> list[str]:
    """Returns the names of the parameters that a setting's value uses, with repeats."""
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return ""

    _filled(value, setting, note)
    return names


def _is_used_as_secret(name: str, settings: Mapping[str, object]) -> bool:
    """Returns whether the parameter stands where a password goes, by seeing if redaction hides a marker put there."""
    mark = "MarkOfTheParameter"
    marked = {key: _filled(value, key, lambda used: mark if used == name else "x") for key, value in settings.items()}
    if isinstance(marked.get("read_options"), str | list):
        marked["read_options"] = dict(str(pair).partition("=")[::2] for pair in as_list(marked["read_options"]))
    return repr(redact(marked)).count(mark) < repr(marked).count(mark)


def _filled(value: object, setting: str, look_up: Callable[[str], str]) -> Any:
    """Returns the value with each `${NAME}` in it, at any depth, replaced by `look_up(NAME)`. `$${` stands for `${`."""

    def fill(found: re.Match[str]) -> str:
        if found["literal"]:
            return "${"
        if not found["name"]:
            raise InputError(f"{setting} has a ${{ that is not of the form ${{NAME}}. For the text itself, write $${{.")
        return look_up(found["name"])

    if isinstance(value, Mapping):
        for key in value:
            if "${" in key:
                raise InputError(f"{setting} has a parameter in the name {quoted(key)}. Only values take them.")
        return {key: _filled(item, setting, look_up) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, setting, look_up) for item in value]
    return _REFERENCE.sub(fill, value) if isinstance(value, str) else value
