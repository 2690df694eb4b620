"""Implements `fairness augment`."""

from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.cli.destination import check_destination
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags, job_settings, parse_job, run_job
from fairness.errors import InputError
from fairness.tables.location import check_location


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, AugmentSettings, "what to augment")


def run(flags: dict[str, object]) -> int:
    """Writes the augmented table, publishes the counts, and returns the exit code."""
    settings, destination = parse_job(AugmentSettings, job_settings(AugmentSettings, flags) | flags)
    if settings.table:
        check_location(settings.table, settings.format)
    check_destination(destination, to_warehouse=settings.writes_warehouse)

    from fairness.audits.counterfactual.augment.run import run_augment
    from fairness.publish.folder import is_inside

    if destination.output and is_inside(settings.augmented_table, destination.output):
        raise InputError("augmented_table lies in output, which holds only the result. Put it beside that folder.")
    return run_job(lambda: run_augment(settings), settings, destination)
