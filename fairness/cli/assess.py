"""`fairness assess`."""

from typing import Any

from fairness.assess.settings import AssessSettings
from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.cli.job_file import read_job_file
from fairness.errors import InputError
from fairness.tables.location import check_location, is_catalog_name


class _Job(AssessSettings, Destination):
    pass


def add_arguments(parser: Parser) -> None:
    parser.add_argument("--config", metavar="FILE", help="A YAML job file. Flags override it.")
    add_flags(parser, AssessSettings, "what to assess")
    add_flags(parser, Destination, "where the result goes")


def run(flags: dict[str, Any], debug: bool) -> int:
    config = flags.pop("config")
    given = (_Job.by_field_name(read_job_file(config)) if config is not None else {}) | flags
    destination = Destination.parse({name: given.pop(name, None) for name in Destination.model_fields})
    return assess(AssessSettings.parse(given), destination, debug)


def assess(settings: AssessSettings, destination: Destination, debug: bool) -> int:
    if settings.table is None:
        raise InputError("table is required: a file, a folder or a catalog table.")
    check_location(settings.table, settings.format)
    # Imported only now, so that a mistake in the settings is reported at once.
    from fairness.publish.folder import check_output

    if destination.output:
        check_output(destination.output)

    from rich.console import Console

    from fairness.assess.audit import run_assessment
    from fairness.cli.progress import showing_progress
    from fairness.cli.publishing import publish
    from fairness.tables.session import spark_session, task_progress

    spark_session(needs_catalog=is_catalog_name(settings.table), show_logs=debug)
    with showing_progress(Console(stderr=True), task_progress) as progress:
        result = run_assessment(settings, progress=progress)
    return publish(result, destination)
