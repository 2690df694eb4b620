"""Holds what the audits' commands share: the job file, the flags that override it, and running the audit.

The commands import pandas, Spark and MLflow only once the settings are valid, so that a mistake is reported at once.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.cli.parameters import refuse_hidden_secrets, with_parameters
from fairness.cli.progress import is_debugging, showing_progress
from fairness.core.settings import Settings, as_list
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.scoring.settings import is_sas_file
from fairness.storage.spark_submit import find_file
from fairness.storage.text_files import check_file_size
from fairness.storage.yaml_files import read_job_file

if TYPE_CHECKING:
    from fairness.core.result import Result

Model = TypeVar("Model", bound=Settings)
# Far above any run.json. It keeps a table that is given by mistake from being read whole.
_MAX_SAVED_BYTES = 50_000_000
# Repeating a saved run, perhaps with another cutoff, must not overwrite what the first one wrote.
_DESTINATIONS = ("warehouse", "scored_table", "augmented_table", "replace")


def add_job_flags(parser: Parser, model: type[Settings], title: str, config: str = "A YAML job file.") -> None:
    """Adds `--config` (whose help is `config`), `--param`, and a flag for each setting and destination."""
    parser.add_argument("--config", metavar="FILE", help=f"{config} Flags override it.")
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="NAME=value",
        help="The value of ${NAME} in the job file, which otherwise comes from the environment. Repeat it for more.",
    )
    add_flags(parser, model, Destination, title=title)


def job_settings(
    model: type[Settings], flags: dict[str, object], read: Callable[[str], dict[str, object]] = read_job_file
) -> dict[str, object]:
    """Removes `config` and `param` from the flags, and returns the job file's settings by field name."""
    path, pairs = flags.pop("config"), list(map(str, as_list(flags.pop("param"))))
    # A job file holds the audit's settings and its destination side by side.
    job_model: type[Settings] = type("Job", (model, Destination), {"__module__": __name__})
    saved = {} if path is None else _saved_settings(str(path))
    if saved:
        saved = {name: value for name, value in saved.items() if name not in _DESTINATIONS}
        refuse_hidden_secrets(saved, flags)
    settings = job_model.by_field_name(read(str(path)) if saved is None else saved)
    # A saved run's values are final, and a SAS call has macro variables of its own.
    if saved is not None or is_sas_file(path):
        return settings | with_parameters({}, pairs, flags)
    return with_parameters(settings, pairs, flags)


def _saved_settings(path: str) -> dict[str, object] | None:
    """Returns the settings of an earlier run if the file is its run.json, and otherwise None."""
    with suppress(OSError, ValueError, RecursionError):
        check_file_size(path, _MAX_SAVED_BYTES, "a saved run")
        saved = json.loads(find_file(path).read_bytes())
        if isinstance(saved, dict) and "format_version" in saved and isinstance(saved.get("settings"), dict):
            return dict(saved["settings"])
    return None


def parse_job(model: type[Model], given: dict[str, object]) -> tuple[Model, Destination]:
    """Splits the given values into the audit's settings and its destination, and validates both."""
    destination = Destination.parse({name: given.pop(name, None) for name in Destination.model_fields})
    return model.parse(given), destination


def run_job(
    audit: Callable[[], "Result"],
    settings: WarehouseSettings,
    destination: Destination,
    before_publishing: Callable[["Result"], None] | None = None,
) -> int:
    """Runs an audit under the progress display, publishes its result, and returns the exit code.

    The warehouse is opened first, so that no work is lost if it refuses.
    """
    from fairness.cli.publishing import publish

    warehouse = None
    if settings.writes_warehouse:
        from fairness.publish.spark_warehouse import open_warehouse

        warehouse = open_warehouse(settings, show_logs=is_debugging())
    with showing_progress():
        result = audit()
    if before_publishing:
        before_publishing(result)
    return publish(result, destination, warehouse)
