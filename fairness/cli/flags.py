"""Derives a command's flags from its settings models."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import Any, Literal, NoReturn, get_args, get_origin

from pydantic.fields import FieldInfo

from fairness.audits.assess.settings import SEVERAL_CONTROLS
from fairness.cli.commands import COMMANDS, example_of
from fairness.cli.headings import by_heading
from fairness.core.settings import Settings
from fairness.core.wording import quoted, suggestion
from fairness.errors import InputError

# Lists whose flag, given once for each item, reads better in the singular.
_SINGULAR = {
    name: name[:-1]
    for name in (
        "checks",
        "labels",
        "models",
        "names",
        "templates",
        "harmful_templates",
        "subjects",
        "sentences",
        "targets",
    )
}
# Lists whose flag may also be given without a value, which means "true".
_VALUE_IS_OPTIONAL = ("intersections",)
# What to do instead, for flags that people expect to take several values.
_IF_REPEATED = {"control_variable": f" {SEVERAL_CONTROLS}."}
_EXIT_CODES = "Exit codes: 0 done, 1 Spark, MLflow or a disk failed, 2 bad settings or input,\n3 a check failed."


class Parser(argparse.ArgumentParser):
    """An argument parser that reports a mistake as an InputError, like any other bad setting."""

    def __init__(self, command: str) -> None:
        example = textwrap.indent(example_of(command), "  ")
        super().__init__(
            prog=f"fairness {command}",
            usage="%(prog)s [flags]",
            description=f"{COMMANDS[command].purpose}\n\nexample:\n{example}",
            epilog=_EXIT_CODES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.command = command

    def error(self, message: str) -> NoReturn:
        if "expected one argument" in message:
            message += ". Write a value that starts with '-' as --flag=value"
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse_strictly(self, arguments: Sequence[str]) -> dict[str, object]:
        """Returns the flags' values by name, and refuses unknown arguments with a hint."""
        values, unknown = self.parse_known_args(arguments)
        if unknown and unknown[0].startswith("-"):
            flag = unknown[0].partition("=")[0]
            raise InputError(f"{quoted(flag)} is not a flag.{suggestion(flag, self._option_string_actions)}")
        if unknown:
            raise InputError(f"{quoted(unknown[0])} follows no flag. To give several values, repeat the flag.")
        return vars(values)


class _StoreOnce(argparse.Action):
    """Stores a flag's value, and refuses a second one, where argparse would silently keep the last."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: object, flag: str | None = None
    ) -> None:
        if hasattr(namespace, self.dest):
            raise InputError(f"{flag} takes one value, but is given twice.{_IF_REPEATED.get(self.dest, '')}")
        setattr(namespace, self.dest, values)


def add_flags(parser: Parser, *models: type[Settings], title: str = "settings") -> None:
    """Adds a flag for each field of the models, under its heading, or under `title` if it has none."""
    fields = {name: field for model in models for name, field in model.model_fields.items()}
    for heading, names in by_heading(parser.command, list(fields), title).items():
        group = parser.add_argument_group(heading)
        for name in names:
            _add_flag(group, name, fields[name], listed=name not in COMMANDS[parser.command].refused)


def _add_flag(group: argparse._ArgumentGroup, name: str, field: FieldInfo, *, listed: bool) -> None:
    """Adds a setting's flag. Its value stays text, and if it is not given it stays absent."""
    flags = [f"--{name.replace('_', '-')}"]
    options: dict[str, Any] = {"dest": name, "default": argparse.SUPPRESS, "help": argparse.SUPPRESS}
    if listed:
        options["help"] = _help(field)
    if name in _SINGULAR and _repeats(field):
        flags.insert(0, f"--{_SINGULAR[name].replace('_', '-')}")
    if name in _VALUE_IS_OPTIONAL:
        options |= {"nargs": "?", "const": "true"}
    if field.annotation is bool:
        group.add_argument(*flags, action=argparse.BooleanOptionalAction, **options)
    else:
        options |= {"action": "append" if _repeats(field) else _StoreOnce, "metavar": _metavar(field)}
        group.add_argument(*flags, **options)


def _repeats(field: FieldInfo) -> bool:
    """Returns whether the field's flag may be given several times."""
    one_or_several = any(get_origin(form) is list for form in get_args(field.annotation))
    return one_or_several or get_origin(field.annotation) in (list, dict)


def _metavar(field: FieldInfo) -> str:
    """Returns the placeholder for the flag's value in `--help`."""
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            return "|".join(get_args(kind))
    return "NUMBER" if field.annotation in (int, float) else "TEXT"


def _help(field: FieldInfo) -> str:
    """Returns the flag's help: the field's docstring, and its default if that is a number."""
    words = (field.description or "").split()
    if _repeats(field):
        words.append("Repeat the flag for more.")
    if field.is_required():
        words.append("Required.")
    elif field.annotation in (int, float):
        words.append(f"Default: {field.default}.")
    return " ".join(words).replace("%", "%%")
