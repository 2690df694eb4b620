"""Loads a model and its provenance from an object, a file, a folder or MLflow."""

import atexit
import hashlib
import importlib
import io
import os
import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle

from fairness.core.provenance import ModelRecord
from fairness.core.redaction import redact_text
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.failures import as_input_errors
from fairness.scoring.models.files import content_hash, read_model_file, refuse_analytic_store
from fairness.storage.spark_submit import find_file
from fairness.storage.uris import is_uri

if TYPE_CHECKING:
    from mlflow.models import Model

NATIVE_FLAVOURS = ("sklearn", "xgboost", "lightgbm")
"""These MLflow flavours are loaded natively, because through pyfunc a classifier gives labels and hides its classes."""
_FILE_NAME = re.compile(r"[/\\]|\.(joblib|pkl|pickle|skops|json|ubj|txt|bin|model|gz)$", re.IGNORECASE)
"""Matches text that is meant as a path, and so is not looked up in the registry."""
_CATALOG_MODEL = re.compile(r"[\w-]+\.[\w-]+\.model")
"""Matches a Unity Catalog name whose third part is "model", which would otherwise look like a file's suffix."""


@dataclass(frozen=True)
class SavedPipeline:
    """The folder of a Spark ML model, which only a Spark session can open."""

    folder: Path
    in_mlflow_format: bool


@dataclass(frozen=True)
class StoredModel:
    """A loaded model.

    Attributes:
        restore: A picklable function that returns a copy of the model in another process. A Spark ML model has none.
        signature: The inputs that MLflow recorded, in order, with its names for their types.
        has_own_code: Whether it came from an MLflow folder whose code or artifacts it needs.
    """

    model: Any
    provenance: ModelRecord
    restore: Callable[[], Any] | None = None
    signature: dict[str, str] = field(default_factory=dict)
    has_own_code: bool = False


def load_model(model: object, setting: str = "model_table") -> StoredModel:
    """Loads a model from an object, a path or text. `setting` is what messages call it.

    Text is a file or folder if one exists, else an MLflow URI, else the name of a registered model.
    """
    if isinstance(model, StoredModel):
        return model
    if not isinstance(model, str | os.PathLike):
        with wrap_model_errors(f"{setting} cannot be copied to the executors"):
            return _from_object(model)
    text = os.fspath(model)
    described = f"{setting} {quoted(redact_text(text))}"
    refuse_analytic_store(redact_text(text))
    path = find_file(text)
    pinned: ModelRecord = {}
    with wrap_model_errors(f"{described} cannot be loaded"):
        if not path.exists():
            if not is_uri(text) and _FILE_NAME.search(text) and not _CATALOG_MODEL.fullmatch(text):
                raise InputError(f"{setting} {redact_text(text)}: there is no such file or folder.")
            from fairness.scoring.models.registry import download

            uri, subject = (text, described) if is_uri(text) else (f"models:/{text}", f"{described} is no file, and")
            path, pinned = download(uri, _scratch_folder(), subject)
        provenance: ModelRecord = {"source": redact_text(text), "sha256": content_hash(path), **pinned}
        return replace(_from_path(path, described), provenance=provenance)


def comes_from(model: object, package: str) -> bool:
    """Returns whether the object's class, or a base class, is from the package, without importing that."""
    return any(f"{kind.__module__}.".startswith(f"{package}.") for kind in type(model).__mro__)


@contextmanager
def wrap_model_errors(what: str) -> Iterator[None]:
    """Turns any error from a model's own code into an InputError that starts with `what`, and hides its warnings."""
    with warnings.catch_warnings(action="ignore"), as_input_errors(what):
        yield


def _from_object(model: Any) -> StoredModel:
    """Wraps a model that is in memory. Its hash is that of its pickle."""
    source = f"{type(model).__name__} object"
    if comes_from(model, "pyspark.ml"):
        return StoredModel(model, {"source": source, "uid": model.uid})
    signature = {}
    if comes_from(model, "mlflow.pyfunc") and hasattr(model, "metadata"):
        signature = _signature(model.metadata)
        if any(flavour in model.metadata.flavors for flavour in NATIVE_FLAVOURS):
            model = model.get_raw_model()
    content = cloudpickle.dumps(model)
    provenance: ModelRecord = {"source": source, "sha256": hashlib.sha256(content).hexdigest()}
    return StoredModel(model, provenance, partial(cloudpickle.loads, content), signature)


def _from_path(path: Path, described: str) -> StoredModel:
    """Loads a model file, an MLflow model's folder or a Spark ML folder."""
    if path.is_file():
        return _from_object(read_model_file(path))
    if (path / "MLmodel").is_file():
        return _from_mlflow_folder(path)
    if (path / "metadata").is_dir():
        return StoredModel(SavedPipeline(path.resolve(), in_mlflow_format=False), {})
    raise InputError(f"{described} is a folder with neither an MLmodel file nor Spark ML's metadata folder.")


def _from_mlflow_folder(folder: Path) -> StoredModel:
    """Loads an MLflow model. One that has code of its own is copied to the executors as a zip archive of its folder."""
    from mlflow.models import Model

    description = Model.load(str(folder))
    signature = _signature(description)
    if "spark" in description.flavors:
        return StoredModel(SavedPipeline(folder.resolve(), in_mlflow_format=True), {}, signature=signature)
    flavour = next((name for name in NATIVE_FLAVOURS if name in description.flavors), "pyfunc")
    model = _load_flavour(flavour, folder)
    if flavour != "pyfunc" and not description.flavors[flavour].get("code"):
        return replace(_from_object(model), signature=signature)
    # The model needs the code and artifacts beside it, and executors may not reach the store.
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for file in sorted(folder.rglob("*")):
            packed.write(file, file.relative_to(folder))
    return StoredModel(model, {}, partial(_unpack, flavour, archive.getvalue()), signature, has_own_code=True)


def _unpack(flavour: str, archive: bytes) -> object:
    """Loads an MLflow model from a zip archive of its folder."""
    folder = _scratch_folder()
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        packed.extractall(folder)
    return _load_flavour(flavour, folder)


def _load_flavour(flavour: str, folder: Path) -> object:
    """Returns the model as `mlflow.<flavour>.load_model` loads it."""
    from fairness.storage.mlflow_connection import quiet_mlflow

    with quiet_mlflow():
        return importlib.import_module(f"mlflow.{flavour}").load_model(str(folder))


def _signature(description: "Model") -> dict[str, str]:
    """Returns the names and types of an MLflow model's inputs, or nothing if they are tensors or unnamed."""
    inputs = description.get_input_schema()
    if inputs is None or inputs.is_tensor_spec() or not inputs.has_input_names():
        return {}
    named = [column for column in inputs.inputs if isinstance(column.name, str)]
    return {column.name: getattr(column.type, "name", "") for column in named}


def _scratch_folder() -> Path:
    """Returns a new folder that lasts as long as the process, since a model may read its files at any time."""
    folder = tempfile.mkdtemp(prefix="fairness-model-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
