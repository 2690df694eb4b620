"""Implements `fairness explain`."""

from typing import TYPE_CHECKING

from fairness.audits.explain.settings import ExplainSettings
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags
from fairness.cli.table_job import run_table_job, table_job_settings

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result


def add_arguments(parser: Parser) -> None:
    add_job_flags(parser, ExplainSettings, "what to explain", "A YAML job file, or the run.json of a run to repeat.")


def run(flags: dict[str, object]) -> int:
    """Explains the gaps, publishes the result, and returns the exit code."""
    settings, destination = table_job_settings(ExplainSettings, flags)

    def audit(start: "StartSpark") -> "Result":
        from fairness.audits.explain.run import run_explain

        return run_explain(settings, start=start)

    return run_table_job(audit, settings, destination)
