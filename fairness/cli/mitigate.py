"""Implements `fairness mitigate`."""

from typing import TYPE_CHECKING

from fairness.audits.mitigate.settings import MitigateSettings
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags
from fairness.cli.table_job import run_table_job, table_job_settings

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, MitigateSettings, "what to search", "A YAML job file, or the run.json of a run to repeat.")


def run(flags: dict[str, object]) -> int:
    """Runs the search, publishes it, and returns the exit code."""
    settings, destination = table_job_settings(MitigateSettings, flags)

    def audit(start: "StartSpark") -> "Result":
        from fairness.audits.mitigate.run import run_mitigate

        return run_mitigate(settings, start=start)

    return run_table_job(audit, settings, destination)
