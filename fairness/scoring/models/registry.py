"""Fetches a model from MLflow, and pins a registered name to one version first."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException

from fairness.errors import InputError, OutsideError
from fairness.phrases import shortened
from fairness.redaction import redact_text

_REGISTERED = re.compile(r"models:/([^/]+?)(?:@([^/@]+)|/([^/]+))?/?")
_LOGGED_MODEL_ID = re.compile(r"models:/m-[0-9a-f]{32}/?")
_PROGRESS_BAR = "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"


def download(uri: str, folder: Path, described: str) -> tuple[Path, dict[str, Any]]:
    """Where the model now is, and its registered name and version if it has them."""
    with _default_store(uri, described):
        try:
            pinned = {} if _LOGGED_MODEL_ID.fullmatch(uri) else _pinned(uri)
            exact = "models:/{registered_name}/{version}".format(**pinned) if pinned else uri
            return Path(mlflow.artifacts.download_artifacts(exact, dst_path=str(folder))), pinned
        except MlflowException as error:
            said = shortened(redact_text(" ".join(str(error).split())), 300)
            if error.get_http_status_code() in (400, 404) or re.search("not found|No such|path is correct", said):
                raise InputError(f"{described} was not found in MLflow: {said}") from error
            raise OutsideError(f"MLflow could not fetch {redact_text(uri)}: {said}") from error


def _pinned(uri: str) -> dict[str, Any]:
    parts = _REGISTERED.fullmatch(uri)
    if not parts:
        return {}
    name, alias, suffix = parts.groups()
    client = mlflow.MlflowClient()
    if alias:
        version = client.get_model_version_by_alias(name, alias).version
    elif suffix and suffix.isdigit():
        version = suffix
    else:
        stages = None if (suffix or "latest").lower() == "latest" else [suffix]
        versions = [int(found.version) for found in client.get_latest_versions(name, stages)]
        if not versions:
            raise InputError(f"{uri} is registered in MLflow, but has no such version.")
        version = max(versions)
    registered_at = client.get_model_version(name, str(version)).creation_timestamp
    return {"registered_name": name, "version": str(version), "registered_at": registered_at}


@contextmanager
def _default_store(uri: str, described: str) -> Iterator[None]:
    if mlflow.is_tracking_uri_set() or not uri.startswith(("models:", "runs:")):
        yield
        return
    store = Path("mlflow.db").resolve()
    if not store.is_file():
        raise InputError(
            f"{described} was not found: MLFLOW_TRACKING_URI is not set, and the working folder has no mlflow.db."
        )
    mlflow.set_tracking_uri(f"sqlite:///{store}")
    try:
        yield
    finally:
        mlflow.set_tracking_uri(None)


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    logger, progress = logging.getLogger("mlflow"), os.environ.get(_PROGRESS_BAR)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    os.environ[_PROGRESS_BAR] = "false"
    try:
        yield
    finally:
        logger.setLevel(level)
        if progress is None:
            del os.environ[_PROGRESS_BAR]
        else:
            os.environ[_PROGRESS_BAR] = progress
