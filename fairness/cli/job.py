"""What the audits' commands share: a job file, the flags that override it, and where the result goes."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.cli.lasting import require_lasting_result
from fairness.settings import Settings
from fairness.yaml_files import read_job_file

Model = TypeVar("Model", bound=Settings)


def add_job_flags(parser: Parser, model: type[Settings], title: str, config: str = "A YAML job file.") -> None:
    parser.add_argument("--config", metavar="FILE", help=f"{config} Flags override it.")
    add_flags(parser, model, title)
    add_flags(parser, Destination, "where the result goes")


def job_settings(
    model: type[Settings], flags: dict[str, Any], read: Callable[[str], dict[str, Any]] = read_job_file
) -> dict[str, Any]:
    """Takes `config` out of the flags, and returns its settings under our names."""
    config = flags.pop("config")
    both: type[Settings] = type("Job", (model, Destination), {"__module__": __name__})
    return {} if config is None else both.by_field_name(_saved_settings(config) or read(config))


def _saved_settings(path: str) -> dict[str, Any] | None:
    """Those of an earlier run, if the file is its run.json."""
    with suppress(OSError, ValueError):
        saved = json.loads(Path(path).expanduser().read_bytes())
        if isinstance(saved, dict) and "format_version" in saved and isinstance(saved.get("settings"), dict):
            return dict(saved["settings"])
    return None


def parse_job(model: type[Model], given: dict[str, Any]) -> tuple[Model, Destination]:
    destination = Destination.parse({name: given.pop(name, None) for name in Destination.model_fields})
    return model.parse(given), destination


def check_destination(destination: Destination) -> Path | None:
    """Before the work, so that none of it is lost."""
    require_lasting_result(destination)
    if not destination.output:
        return None
    # Imported only now, so that a mistake in the settings is reported at once.
    from fairness.publish.folder import check_output

    return check_output(destination.output)
