"""Talks to MLflow quietly, and without waiting long for a store that is down."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import mlflow
from sqlalchemy.engine import make_url

from fairness.errors import InputError, OutsideError
from fairness.redaction import redact_text

Answer = TypeVar("Answer")

_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
# Left alone, MLflow tries a silent server for 20 minutes. With these it gives up in 47 seconds.
_DEFAULTS = {
    _TIMEOUT: "15",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Opening a new store logs each step of making it, and resets log levels on the way."""
    logger = logging.getLogger("mlflow")
    level, disabled = logger.level, logging.root.manager.disable
    logger.setLevel(logging.CRITICAL)
    logging.disable(max(disabled, logging.WARNING))
    added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        logging.disable(disabled)
        logger.setLevel(level)
        for name in added:
            os.environ.pop(name, None)


def missing_store(uri: str) -> Path | None:
    """The file of a SQLite store that does not exist yet."""
    if not uri.startswith("sqlite:"):
        return None
    url = make_url(uri)
    if url.database in (None, "", ":memory:") or "uri" in url.query:
        return None
    store = Path(str(url.database)).resolve()
    return None if store.exists() else store


def require_store(uri: str, described: str) -> None:
    """MLflow would make an empty store to look in."""
    if store := missing_store(uri):
        raise InputError(
            f"{described} was not found: there is no {store.name} in {store.parent}. Is MLFLOW_TRACKING_URI right?"
        )


def answering_client() -> Any:
    """A client of a tracking store that has answered."""

    def ask() -> Any:
        client = mlflow.MlflowClient()
        try:
            client.get_experiment("0")
        except mlflow.MlflowException as error:
            # "No such experiment" and "not yours" are answers too.
            if error.get_http_status_code() >= 500:
                raise
        return client

    return in_time(ask, mlflow.get_tracking_uri())


def in_time(call: Callable[[], Answer], uri: str) -> Answer:
    """A database's driver heeds none of MLflow's timeouts, so a first call is made where it can be abandoned."""
    if uri.startswith("sqlite:"):
        return call()
    answer: Future[Answer] = Future()

    def ask() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    seconds = 2 * int(os.environ.get(_TIMEOUT, _DEFAULTS[_TIMEOUT]))
    if not wait([answer], seconds).done:
        raise OutsideError(f"{redact_text(uri)} did not answer in {seconds} seconds")
    return answer.result()
