"""Opens the MLflow store: quietly, without waiting long for one that is down, and safely beside other jobs."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import mlflow
from sqlalchemy.engine import make_url

from fairness.errors import OutsideError
from fairness.folder_swap import drafting
from fairness.redaction import redact_text

DEFAULT_EXPERIMENT = "fairness"
_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
# Left alone, MLflow tries a silent server for 20 minutes. With these it gives up in 47 seconds.
_DEFAULTS = {
    _TIMEOUT: "15",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@contextmanager
def opened_store() -> Iterator[Any]:
    """A client of a store that has answered."""
    with quiet_mlflow():
        uri = mlflow.get_tracking_uri()
        if uri.startswith("sqlite:"):
            _make_if_missing(uri)
            yield mlflow.MlflowClient()
        else:
            yield _answering_client(2 * int(os.environ[_TIMEOUT]))


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Opening a new store logs each step of making it, and resets log levels on the way."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.WARNING))
    added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        logging.disable(before)
        for name in added:
            os.environ.pop(name, None)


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


def _answering_client(seconds: int) -> Any:
    """A database's driver heeds none of MLflow's timeouts, so the first call is made where it can be abandoned."""
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            client = mlflow.MlflowClient()
            try:
                client.get_experiment("0")
            except mlflow.MlflowException as error:
                # "No such experiment" and "not yours" are answers too.
                if error.get_http_status_code() >= 500:
                    raise
            answer.set_result(client)
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not wait([answer], seconds).done:
        raise OutsideError(f"{redact_text(mlflow.get_tracking_uri())} did not answer in {seconds} seconds")
    return answer.result()


def _make_if_missing(uri: str) -> None:
    """MLflow builds a store in many steps, and one that two jobs build at once, or one job half, stays broken."""
    url = make_url(uri)
    if url.database in (None, "", ":memory:") or "uri" in url.query:
        return
    store = Path(str(url.database)).resolve()
    if store.exists():
        return
    with drafting(store) as draft:
        mlflow.MlflowClient(url.set(database=str(draft)).render_as_string())
        # Unlike a rename, a link never replaces the store that another job has made meanwhile.
        # Where there are no links, MLflow builds the store in place.
        with suppress(OSError):
            os.link(draft, store)
