"""Implements `fairness slices`."""

from typing import TYPE_CHECKING

from fairness.audits.slices.settings import SlicesSettings
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags
from fairness.cli.table_job import run_table_job, table_job_settings

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, SlicesSettings, "what to search", "A YAML job file, or the run.json of a run to repeat.")


def run(flags: dict[str, object]) -> int:
    """Runs the search, publishes it, and returns the exit code."""
    settings, destination = table_job_settings(SlicesSettings, flags)

    def audit(start: "StartSpark") -> "Result":
        from fairness.audits.slices.run import run_slices

        return run_slices(settings, start=start)

    return run_table_job(audit, settings, destination)
