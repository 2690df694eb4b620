"""Opens the MLflow store and its runs safely beside other jobs."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
from mlflow.entities import Run
from mlflow.tracking import fluent
from mlflow.tracking.context.default_context import DefaultRunContext
from sqlalchemy.engine import make_url

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.storage.atomic_folders import drafting
from fairness.storage.mlflow_connection import connected_client, missing_store, quiet_mlflow

DEFAULT_EXPERIMENT = "fairness"


@contextmanager
def opened_store() -> Iterator[mlflow.MlflowClient]:
    """Yields a client of the tracking store, once that has answered. A missing SQLite store is made first."""
    with quiet_mlflow():
        _make_if_missing(mlflow.get_tracking_uri())
        yield connected_client()


@contextmanager
def opened_run(client: mlflow.MlflowClient, experiment: str | None, name: str) -> Iterator[Run]:
    """Yields the caller's run, which stays open, or else a new run with this name."""
    if callers_run := _callers_run_id():
        yield client.get_run(callers_run)
        return
    with new_run(client, _experiment_id(client, experiment), name, {}) as run:
        yield run


@contextmanager
def new_run(client: mlflow.MlflowClient, experiment_id: str, name: str, tags: dict[str, str]) -> Iterator[Run]:
    """Yields a new run.

    It is marked as failed until the block ends, since a killed job or a lost server could not mark it so.
    """
    tags = DefaultRunContext().tags() | {"mlflow.source.name": Path(sys.argv[0]).name} | tags

    def start() -> Run:
        run = client.create_run(experiment_id, run_name=name, tags=tags)
        client.set_terminated(run.info.run_id, "FAILED")
        return run

    # A signal interrupts only the main thread, which then waits here for both calls.
    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(start).result()
    yield run
    client.set_terminated(run.info.run_id)


def _callers_run_id() -> str | None:
    """Returns the id of the active run, or of the one that `mlflow run` hands over through the environment."""
    active = mlflow.active_run()
    return str(active.info.run_id) if active else os.environ.get("MLFLOW_RUN_ID")


def check_experiment(name: str | None) -> None:
    """Raises if the store is sure to refuse the experiment that a new run would go to. It makes no request."""
    if not mlflow.get_tracking_uri().startswith("databricks") or _callers_run_id() or _chosen_id(name):
        return
    if not (name := _chosen_name(name)).startswith("/"):
        raise InputError(
            f"On Databricks an experiment is named by its path in the workspace, and {quoted(name)} is not one. "
            "Set experiment to a path such as /Shared/fairness or /Users/you@example.com/fairness."
        )


def _chosen_id(name: str | None) -> str | None:
    """Returns the experiment id that MLflow has been given, or None if there is none or a name takes precedence.

    The order is MLflow's: `name`, then set_experiment, then MLFLOW_EXPERIMENT_NAME, then MLFLOW_EXPERIMENT_ID.
    """
    if name:
        return None
    from_environment = None if os.environ.get("MLFLOW_EXPERIMENT_NAME") else os.environ.get("MLFLOW_EXPERIMENT_ID")
    # set_experiment has no public getter.
    return fluent._active_experiment_id or from_environment


def _chosen_name(name: str | None) -> str:
    """Returns the experiment's name: the given one, else that in the environment, else the default."""
    return name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT


def _experiment_id(client: mlflow.MlflowClient, name: str | None) -> str:
    """Returns the id of the experiment that a new run goes to, making the experiment if it is missing."""
    if chosen := _chosen_id(name):
        return chosen
    name = _chosen_name(name)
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
    """Makes a missing SQLite store in one step. MLflow takes many, and a store that is half built stays broken.

    The finished draft is hard-linked into place: unlike a rename, that never replaces a store that another job has made
    meanwhile. On a file system without links, MLflow builds the store in place.
    """
    store = missing_store(uri)
    if store is None:
        return
    with drafting(store) as draft:
        mlflow.MlflowClient(make_url(uri).set(database=str(draft)).render_as_string())
        with suppress(OSError):
            os.link(draft, store)
