"""Prints, saves and logs a Result, in the order that loses least if a step fails."""

import shlex
from pathlib import Path

from rich.console import Console

from fairness.cli.destination import Destination, Tracking
from fairness.errors import OutsideError
from fairness.phrases import shortened
from fairness.publish.folder import save
from fairness.publish.terminal import print_summary, say
from fairness.result import Result

CHECK_FAILED = 3


def publish(result: Result, destination: Destination) -> int:
    """Returns the exit code."""
    console = Console(highlight=False)
    try:
        if destination.output:
            save(result, destination.output)
    finally:
        print_summary(result, console)
    if destination.output:
        say(console, f"Results: {Path(destination.output).expanduser().absolute()}")
    if destination.mlflow:
        log(result, destination, destination.output)
    elif not destination.output:
        say(console, "Nothing was saved. Give --output to keep the tables.")
    return exit_code(result)


def exit_code(result: Result) -> int:
    return 0 if result.passed else CHECK_FAILED


def log(result: Result, tracking: Tracking, saved_in: str | None) -> None:
    from fairness.publish.tracking import log_result

    try:
        logged = log_result(result, tracking.experiment, tracking.run_name)
    except Exception as error:
        cause = shortened(" ".join(str(error).split()), 400)
        retry = f" The result is saved: log it later with `fairness log {shlex.quote(saved_in)}`." if saved_in else ""
        raise OutsideError(f"MLflow did not take the run: {cause}.{retry}") from error
    console = Console(highlight=False)
    say(console, f"MLflow:  run {logged.run_id} in experiment {logged.experiment}, at {logged.tracking_uri}")
    for note in logged.notes:
        say(console, note)
