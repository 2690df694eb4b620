"""Prints, saves and logs a Result, in the order that loses least if a step fails."""

import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fairness.cli.destination import Destination, Tracking
from fairness.cli.quick_start import without_unused_libraries
from fairness.core.redaction import redacted_message
from fairness.core.result import Result
from fairness.errors import OutsideError
from fairness.publish.folder import open_store, save_marked
from fairness.publish.manifest import result_files
from fairness.publish.result_store import pending_mark, redacted_location
from fairness.publish.terminal import print_line, print_summary

if TYPE_CHECKING:
    from fairness.publish.spark_warehouse import Warehouse

# The exit code of a run that worked, but whose result did not pass.
CHECK_FAILED = 3


def publish(result: Result, destination: Destination, warehouse: "Warehouse | None" = None) -> int:
    """Saves the result, prints its summary, writes it to the warehouse and MLflow, and returns the exit code.

    The folder gets an empty marker file for each of the last two steps, which is deleted once the step succeeds. While
    one is there, `fairness verdict` exits 1, as this job would. Each step is tried even if the one before failed.
    """
    steps = {"warehouse": warehouse, "mlflow": destination.mlflow}
    marks = {step: pending_mark(step) for step, wanted in steps.items() if wanted}
    try:
        store = open_store(destination.output) if destination.output else None
        files = result_files(result) if store else {}
        if store:
            with _unwinding_on_sigterm():
                save_marked(files, store, marks.values())
    finally:
        print_summary(result)
    if store:
        print_line(f"Results: {store}")
    elif not marks:
        print_line("Nothing was saved. Give --output to keep the tables.")
    failures = []
    for step, mark in marks.items():
        try:
            if warehouse and step == "warehouse":
                warehouse.write(result)
                print_line(f"Warehouse: {warehouse.schema}, as {warehouse.audit_name} for {warehouse.period}")
            else:
                log_and_report(result, destination, destination.output, files)
            if store:
                store.remove(mark)
        except OutsideError as error:
            failures.append(error)
    if failures:
        raise OutsideError(" ".join(map(str, failures))) from failures[0]
    return exit_code(result)


def exit_code(result: Result) -> int:
    """Returns 0 if the result passed its checks, and otherwise 3."""
    return 0 if result.passed else CHECK_FAILED


def log_and_report(result: Result, tracking: Tracking, saved_in: str | None, files: Mapping[str, bytes]) -> None:
    """Logs the result to MLflow and prints where it went. A failure says how to log it later from `saved_in`.

    `files` are the result's files if they have been built already, and are otherwise empty.
    """
    try:
        with without_unused_libraries(), _unwinding_on_sigterm():
            from fairness.publish.tracking import log_result

            logged = log_result(result, tracking.experiment, tracking.run_name, files)
    except Exception as error:
        cause = redacted_message(error, 400)
        retry = f" The result is saved: log it later with `{_log_command(saved_in, tracking)}`." if saved_in else ""
        raise OutsideError(f"MLflow did not take the run: {cause}.{retry}") from error
    print_line(f"MLflow:  run {logged.run_id} in experiment {logged.experiment}, at {logged.tracking_uri}")
    for note in logged.notes:
        print_line(note)


def _log_command(folder: str, tracking: Tracking) -> str:
    """Returns the shell command that logs a saved result."""
    flags = {"--experiment": tracking.experiment, "--run-name": tracking.run_name}
    given = [f"{flag}={value}" for flag, value in flags.items() if value]
    return shlex.join(["fairness", "log", redacted_location(folder), *given])


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM, with which schedulers stop a job, into SystemExit, so that `finally` blocks still run."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)
