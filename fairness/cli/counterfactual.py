"""Implements `fairness counterfactual`."""

from typing import TYPE_CHECKING

from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.cli.destination import check_destination
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags, job_settings, parse_job, run_job
from fairness.core.wording import for_terminal
from fairness.tables.location import check_location

if TYPE_CHECKING:
    from fairness.core.result import Result


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, CounterfactualSettings, "what to test")


def run(flags: dict[str, object]) -> int:
    """Runs the test, publishes it, and returns the exit code. A dry run logs nothing to MLflow."""
    settings, destination = parse_job(CounterfactualSettings, job_settings(CounterfactualSettings, flags) | flags)
    if table := settings.cases or settings.table:
        check_location(table, settings.format)
    check_destination(destination, to_warehouse=settings.writes_warehouse, dry_run=settings.dry_run)

    from fairness.audits.counterfactual.run import run_counterfactuals

    if settings.dry_run:
        destination = destination.updated(mlflow=False)
    show = _print_sentences if settings.dry_run and not destination.output else None
    return run_job(lambda: run_counterfactuals(settings), settings, destination, show)


def _print_sentences(result: "Result") -> None:
    """Prints the sentences of a dry run that has no output folder to save them in."""
    print(*map(for_terminal, result.tables["cases"]["text"]), sep="\n", end="\n\n", flush=True)
