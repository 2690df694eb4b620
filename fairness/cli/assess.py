"""`fairness assess`."""

from pathlib import Path
from typing import Any

from fairness.assess.settings import AssessSettings
from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.yaml_files import read_job_file
from fairness.errors import InputError
from fairness.phrases import for_terminal
from fairness.scoring.settings import is_sas_file
from fairness.tables.location import check_location
from fairness.text_files import read_sas_text

_WAYS_OF_SCORING = ("model_table", "code", "sql")


class _Job(AssessSettings, Destination):
    pass


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", help="A YAML job file, or a .sas file with an assessBias call. Flags override it."
    )
    add_flags(parser, AssessSettings, "what to assess")
    add_flags(parser, Destination, "where the result goes")


def run(flags: dict[str, Any], debug: bool) -> int:
    config = flags.pop("config")
    given = _Job.by_field_name(_read_config(config, flags)) if config is not None else {}
    if any(name in flags for name in _WAYS_OF_SCORING):
        replaced = (*_WAYS_OF_SCORING, "model_table_type", *(() if "model_table" in flags else ("features",)))
        given = {name: value for name, value in given.items() if name not in replaced}
    given |= flags
    destination = Destination.parse({name: given.pop(name, None) for name in Destination.model_fields})
    return assess(AssessSettings.parse(given), destination, debug)


def _read_config(path: str, flags: dict[str, Any]) -> dict[str, Any]:
    if not is_sas_file(path):
        return read_job_file(path)
    from fairness.cli.sas_call.call import read_call

    program = read_sas_text(path)
    try:
        settings, notes = read_call(program, flags)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for note in notes:
        print(for_terminal(f"{path}: {note}"), flush=True)
    return settings


def assess(settings: AssessSettings, destination: Destination, debug: bool) -> int:
    if settings.table is None:
        raise InputError("table is required: a file, a folder or a catalog table.")
    check_location(settings.table, settings.format)
    # Imported only now, so that a mistake in the settings is reported at once.
    from fairness.publish.folder import check_output

    if destination.output:
        folder = check_output(destination.output)
        if settings.scored_table and Path(settings.scored_table).expanduser().resolve().is_relative_to(folder):
            raise InputError("scored_table lies in output, which holds only the result. Put it beside that folder.")

    from rich.console import Console

    from fairness.assess.audit import run_assessment, start_spark
    from fairness.cli.progress import showing_progress
    from fairness.cli.publishing import publish
    from fairness.tables.session import task_progress

    start_spark(settings, show_logs=debug)
    with showing_progress(Console(stderr=True), task_progress) as progress:
        result = run_assessment(settings, progress=progress)
    return publish(result, destination)
