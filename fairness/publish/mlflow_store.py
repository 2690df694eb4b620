"""Opens the MLflow store and its runs safely beside other jobs."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import mlflow
from sqlalchemy.engine import make_url

from fairness.folder_swap import drafting
from fairness.mlflow_connection import answering_client, missing_store, quiet_mlflow

DEFAULT_EXPERIMENT = "fairness"


@contextmanager
def opened_store() -> Iterator[Any]:
    """A client of a store that has answered."""
    with quiet_mlflow():
        _make_if_missing(mlflow.get_tracking_uri())
        yield answering_client()


@contextmanager
def new_run(client: Any, experiment: str | None, name: str | None, tags: Mapping[str, str]) -> Iterator[Any]:
    """The run counts as failed until the block ends, since a killed job or a lost server could not mark it so."""
    experiment_id = _experiment_id(client, experiment)

    def start() -> Any:
        run = client.create_run(experiment_id, run_name=name, tags=dict(tags))
        client.set_terminated(run.info.run_id, "FAILED")
        return run

    # A signal interrupts only the main thread, which then waits here for both calls.
    with ThreadPoolExecutor(1) as shelter:
        run = shelter.submit(start).result()
    yield run
    client.set_terminated(run.info.run_id)


def _experiment_id(client: Any, name: str | None) -> str:
    # set_experiment has no public getter, but it also sets MLFLOW_EXPERIMENT_ID.
    if name is None and "MLFLOW_EXPERIMENT_NAME" not in os.environ and "MLFLOW_EXPERIMENT_ID" in os.environ:
        return os.environ["MLFLOW_EXPERIMENT_ID"]
    name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT
    if client.get_experiment_by_name(name) is None:
        try:
            # Without the tag, the UI opens the experiment on its pages for traces, which show no runs.
            return str(client.create_experiment(name, tags={"mlflow.experimentKind": "custom_model_development"}))
        except mlflow.MlflowException as error:
            # Another job may have made it in the meantime.
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
    return str(client.get_experiment_by_name(name).experiment_id)


def _make_if_missing(uri: str) -> None:
    """MLflow builds a store in many steps, and one that two jobs build at once, or one job half, stays broken."""
    store = missing_store(uri)
    if store is None:
        return
    with drafting(store) as draft:
        mlflow.MlflowClient(make_url(uri).set(database=str(draft)).render_as_string())
        # Unlike a rename, a link never replaces the store that another job has made meanwhile.
        # Where there are no links, MLflow builds the store in place.
        with suppress(OSError):
            os.link(draft, store)
