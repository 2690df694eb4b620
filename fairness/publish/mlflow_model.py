"""Logs the model that an audit fitted as an MLflow model. It is neither unpickled nor registered."""

import tempfile
from pathlib import Path

import yaml
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, LoggedModelStatus, Run
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema

from fairness.core.fitted_model import MODEL_FILE, FittedModel

MODEL_TAG = "fairness.recommended_model"
_NAME, _REQUIREMENTS, _PYTHON_ENV, _CONDA_ENV = "recommended", "requirements.txt", "python_env.yaml", "conda.yaml"


def log_fitted_model(client: MlflowClient, run: Run, fitted: FittedModel | None) -> list[str]:
    """Logs the model, if there is one, as an output of the run. Returns a note that says how to assess it."""
    if fitted is None:
        return []
    details, run_id = fitted.details, run.info.run_id
    params = {"candidate": details["candidate"][:250], "event": details["event"], "cutoff": str(details["cutoff"])}
    model_id = client.create_logged_model(run.info.experiment_id, _NAME, run_id, params=params).model_id
    status = LoggedModelStatus.FAILED
    try:
        with tempfile.TemporaryDirectory() as folder:
            _write_model(Path(folder), fitted, run_id, model_id)
            client.log_model_artifacts(model_id, folder)
        status = LoggedModelStatus.READY
    finally:
        client.finalize_logged_model(model_id, status)
    uri = f"models:/{model_id}"
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    client.set_tag(run_id, MODEL_TAG, uri)
    if details["cutoff"] is None:
        return [f"The recommended model is {uri}. It gives the chance of each decision, and is not registered."]
    flags = f"--model-table {uri} --cutoff {details['cutoff']!r}"
    return [f"The recommended model is logged, and not registered. Assess it with {flags}"]


def _write_model(folder: Path, fitted: FittedModel, run_id: str, model_id: str) -> None:
    """Writes the folder of MLflow's scikit-learn flavour around the pickle. `save_model` would need it unpickled."""
    details = fitted.details
    python, requirements = details["python_version"], ["mlflow", *details["requirements"]]
    columns = Schema([ColSpec(kind, name) for name, kind in details["inputs"].items()])
    metadata = {name: value for name, value in details.items() if name in ("candidate", "ignored", "event", "cutoff")}
    model = Model(run_id=run_id, model_id=model_id, signature=ModelSignature(columns), metadata=metadata)
    model.add_flavor("sklearn", pickled_model=MODEL_FILE, serialization_format="cloudpickle", code=None)
    # An estimator's own predict would use a cutoff of 0.5.
    model.add_flavor(
        "python_function",
        loader_module="mlflow.sklearn",
        model_path=MODEL_FILE,
        predict_fn="predict_proba",
        python_version=python,
        env={"virtualenv": _PYTHON_ENV, "conda": _CONDA_ENV},
    )
    model.save(str(folder / "MLmodel"))
    (folder / MODEL_FILE).write_bytes(fitted.pickled)
    (folder / _REQUIREMENTS).write_text("\n".join(requirements))
    environments = {
        _PYTHON_ENV: {"python": python, "build_dependencies": ["pip"], "dependencies": [f"-r {_REQUIREMENTS}"]},
        _CONDA_ENV: {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": requirements}]},
    }
    for name, environment in environments.items():
        (folder / name).write_text(yaml.safe_dump(environment))
