"""Reads logged audits back from MLflow, for a comparison."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import mlflow
from mlflow.entities import Experiment, Run

from fairness.audits.compare.findings import warning
from fairness.core.findings import Finding
from fairness.core.periods import in_time_order
from fairness.core.redaction import redact_text, redacted_message
from fairness.core.result import Result
from fairness.core.wording import quoted
from fairness.errors import InputError, OutsideError
from fairness.publish.folder import load
from fairness.publish.mlflow_store import opened_store
from fairness.publish.tracking import AUDIT_TAG, CHILD_TAG, DATE_TAG, audits_in
from fairness.storage.mlflow_connection import all_pages

# Databricks refuses a search of runs in more experiments than this.
_MAX_EXPERIMENTS = 100


def download_result(run_id: str) -> tuple[str, Result]:
    """Returns the name of an MLflow run and the one result that was logged to it."""
    with _reading_store() as client, tempfile.TemporaryDirectory() as scratch:
        run = client.get_run(run_id)
        audits = audits_in(run)
        if audits != 1:
            advice = " Download the folder of the one that you mean." if audits else ""
            raise InputError(
                f"The MLflow run {run_id} holds {audits or 'no'} audits, and a comparison needs one.{advice}"
            )
        return run.info.run_name, load(client.download_artifacts(run_id, "fairness/result", scratch))


def find_history(name: str, last: int) -> tuple[list[str], list[Finding]]:
    """Returns the ids of the `last` runs of an audit_name or an experiment, oldest first, and notes on the choice.

    Of several runs for one period, the latest counts.
    """
    audits, notes = finished_audits(), []
    experiments = {run.info.run_id: experiment for run, experiment in audits}
    found = [run for run, _ in audits if run.data.params.get("audit_name") == name]
    found = found or [run for run, experiment in audits if experiment == name]
    if len(names := {run.data.params.get("audit_name", "") for run in found}) > 1:
        raise InputError(f"The experiment {quoted(name)} holds several audits, such as {quoted(max(names))}. Name one.")
    dated = [run for run in found if "period" in run.data.params]
    if len({run.data.params["period"] for run in dated}) > 1 and len(dated) < len(found):
        notes.append(warning("undated_runs", runs=len(found) - len(dated)))
        found = dated
    latest = {run.data.params.get("period", run.info.run_id): run.info.run_id for run in found}
    if len(latest) < 2:
        raise InputError(
            f"history needs two runs to compare, but MLflow has {len(latest)} with {quoted(name)} as audit_name or "
            "experiment. Runs with the same period count as one. Check the name and the tracking URI, or log "
            "another run."
        )
    periods = in_time_order(latest, "period")
    if dated and not periods:
        notes.append(warning("unordered_periods"))
    ids = [latest[period] for period in (periods or list(latest))[-last:]]
    if len(used := sorted({experiments[run_id] for run_id in ids})) > 1:
        notes.append(warning("several_experiments", experiments=used))
    return ids, notes


def finished_audits() -> list[tuple[Run, str]]:
    """Returns each finished run that holds an audit, with its experiment's name, oldest first.

    The models of a comparison are no part of a history, so their runs are left out.
    """
    with _reading_store() as client:
        experiments: Iterator[Experiment] = all_pages(client.search_experiments)
        names = {experiment.experiment_id: experiment.name for experiment in experiments}
        wanted = f"attributes.status = 'FINISHED' AND tags.`{AUDIT_TAG}` != 'compare'"
        ids = list(names)
        runs: list[Run] = []
        for start in range(0, len(ids), _MAX_EXPERIMENTS):
            runs += all_pages(partial(client.search_runs, ids[start : start + _MAX_EXPERIMENTS], wanted))
        # The audit's own date comes first, because an old result can be logged late.
        by_date = sorted(runs, key=lambda run: (run.data.tags.get(DATE_TAG, ""), run.info.start_time))
        return [(run, names[run.info.experiment_id]) for run in by_date if CHILD_TAG not in run.data.tags]


@contextmanager
def _reading_store() -> Iterator[mlflow.MlflowClient]:
    """Yields a client. An unknown run becomes an InputError, and any other error of MLflow's an OutsideError."""
    try:
        with opened_store() as client:
            yield client
    except mlflow.MlflowException as error:
        kind = InputError if error.error_code == "RESOURCE_DOES_NOT_EXIST" else OutsideError
        message = f"MLflow at {mlflow.get_tracking_uri()} said: {redacted_message(error, 400)}"
        raise kind(redact_text(message)) from error
