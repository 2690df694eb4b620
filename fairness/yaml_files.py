"""Reads YAML files, with every value as it was typed."""

from typing import Any

import yaml

from fairness.errors import InputError
from fairness.phrases import quoted
from fairness.redaction import redact_text
from fairness.submission import find_file


class _TextLoader(yaml.BaseLoader):
    """Keeps each value as typed, for the settings model to read: YAML would make `NO` false and `01` 1."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        # YAML takes the `!` of `where: ! withdrawn` for a tag, and dropping it would pick the opposite rows.
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):
            raise yaml.MarkedYAMLError(
                problem="put a value that starts with '!' in quotes", problem_mark=event.start_mark
            )
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or self.construct_scalar(key) is None:
                raise yaml.MarkedYAMLError(problem="a name must be text", problem_mark=key.start_mark)
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{quoted(key.value)} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(content: bytes | str, path: str) -> Any:
    try:
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(redact_text(f"{path}{line}: {error.problem}.")) from None
    except yaml.YAMLError:
        raise InputError(f"The file {path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"The file {path} is nested too deeply to read.") from None


def read_job_file(path: str) -> dict[str, Any]:
    try:
        settings = parse_yaml(find_file(path).read_bytes(), path)
    except OSError as error:
        raise InputError(f"The job file {path} cannot be read: {error.strerror}.") from None
    if not isinstance(settings, dict):
        raise InputError(f"The job file {path} should hold lines of the form `setting: value`.")
    return settings
