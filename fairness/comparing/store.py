"""Reads runs from the MLflow store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import mlflow

from fairness.errors import InputError, OutsideError
from fairness.publish.mlflow_store import opened_store
from fairness.publish.tracking import DATE_TAG
from fairness.redaction import redact_text, said_by


@contextmanager
def store() -> Iterator[Any]:
    try:
        with opened_store() as client:
            yield client
    except mlflow.MlflowException as error:
        kind = InputError if error.error_code == "RESOURCE_DOES_NOT_EXIST" else OutsideError
        said = said_by(error, 400)
        raise kind(redact_text(f"MLflow at {mlflow.get_tracking_uri()} said: {said}")) from error


def finished_audits() -> list[tuple[Any, str]]:
    """Each run that holds an audit, with its experiment's name, oldest first."""
    with store() as client:
        names = {experiment.experiment_id: experiment.name for experiment in _all(client.search_experiments)}
        wanted = "attributes.status = 'FINISHED' AND tags.`fairness.audit` != 'compare'"
        runs = _all(partial(client.search_runs, list(names), wanted, order_by=["attributes.start_time ASC"]))
        # An old result can be logged late.
        by_date = sorted(runs, key=lambda run: run.data.tags.get(DATE_TAG, ""))
        return [(run, names[run.info.experiment_id]) for run in by_date]


def _all(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
