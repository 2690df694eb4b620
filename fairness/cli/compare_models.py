"""Implements `fairness compare-models`."""

from typing import TYPE_CHECKING

from fairness.audits.models.settings import CompareModelsSettings
from fairness.cli.flags import Parser
from fairness.cli.job import add_job_flags, job_settings, parse_job
from fairness.cli.table_job import run_table_job

if TYPE_CHECKING:
    from fairness.audits.assess.interface import StartSpark
    from fairness.core.result import Result


def add_arguments(parser: Parser) -> None:
    config = "A YAML job file, or the run.json of a run to repeat."
    add_job_flags(parser, CompareModelsSettings, "what to compare", config)


def run(flags: dict[str, object]) -> int:
    """Compares the models, publishes the result, and returns the exit code."""
    settings, destination = parse_job(CompareModelsSettings, job_settings(CompareModelsSettings, flags) | flags)

    def audit(start: "StartSpark") -> "Result":
        from fairness.audits.models.run import run_compare_models

        return run_compare_models(settings, start=start)

    return run_table_job(audit, settings, destination)
