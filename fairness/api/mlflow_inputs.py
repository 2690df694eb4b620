"""Turns what `mlflow.models.evaluate` hands an evaluator into the settings of an assessment."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import mlflow
import pandas as pd
import pyarrow as pa
from mlflow.data.evaluation_dataset import EvaluationDataset

from fairness.audits.assess.predictions import refuse_overwriting, request_of
from fairness.audits.assess.settings import AssessSettings
from fairness.core.settings import as_list
from fairness.core.text_values import label_value
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.scoring.failures import MODEL_FAILED, as_input_errors
from fairness.scoring.models.calling import looks_like_labels, predicted_columns
from fairness.scoring.models.loading import NATIVE_FLAVOURS
from fairness.scoring.models.training import feature_names

_TASKS = {"classifier": "classification", "regressor": "regression", None: None}
_NAMING_PREDICTIONS = ("predicted_variables", "score", "decision")
_MAKING_PREDICTIONS = ("model_table", "code")
# The names of the columns for which MLflow has none.
_TARGET, _PREDICTION = "target", "prediction"


def assessment_settings(
    config: Mapping[str, object],
    model_type: str | None,
    dataset: EvaluationDataset,
    run_id: str,
    model: Any,
    output_name: str | None,
) -> dict[str, Any]:
    """Returns the arguments of `assess_bias`: the user's settings, completed from the data and the model."""
    if model_type not in _TASKS:
        raise InputError(f"The evaluator fairness assesses a classifier or a regressor, not {quoted(str(model_type))}.")
    settings = _given_settings(config)
    if settings.setdefault("task", _TASKS[model_type]) != _TASKS[model_type] and model_type:
        raise InputError(f"task contradicts model_type, which is {model_type}. Leave task out.")
    if dataset.has_targets:
        settings.setdefault("response", dataset.targets_name or _TARGET)
    if "table" not in settings:
        _refuse_first_rows_only(dataset, run_id)
        settings["table"] = _rows_of(dataset)
    if model is not None:
        return _with_model(settings, model, dataset, output_name)
    return _with_static_predictions(settings, dataset) if dataset.has_predictions else settings


def _given_settings(config: object) -> dict[str, Any]:
    """Returns the settings that the user gave, under their own names."""
    where = 'Beside other evaluators, write evaluator_config={"fairness": {...}, "default": {...}}.'
    if not isinstance(config, Mapping) or not config:
        raise InputError(
            f"The evaluator fairness needs settings in evaluator_config, such as sensitive_variable. {where}"
        )
    if list(config) == ["fairness"]:
        # MLflow unwraps this form only if `evaluators` is a list or is not given.
        return _given_settings(config["fairness"])
    try:
        named = AssessSettings.by_field_name({str(key): value for key, value in config.items()})
    except InputError as error:
        raise InputError(f"In evaluator_config, {error} {where}") from None
    return {name: value for name, value in named.items() if value is not None}


def _refuse_first_rows_only(dataset: EvaluationDataset, run_id: str) -> None:
    """Raises if MLflow may have cut the data short, as it does to a Spark DataFrame without a warning."""
    limit = EvaluationDataset.SPARK_DATAFRAME_LIMIT
    if len(dataset.features_data) != limit or not isinstance(dataset.features_data, pd.DataFrame):
        return
    # The run's record of a pandas DataFrame has its exact number of rows. That of a Spark DataFrame does not.
    logged = (each.dataset for each in mlflow.get_run(run_id).inputs.dataset_inputs)
    if not any(
        json.loads(one.profile or "{}").get("num_rows") == limit for one in logged if one.digest == dataset.digest
    ):
        raise InputError(
            f"MLflow gives an evaluator only the first {limit:,} rows of a Spark DataFrame, and those may not be "
            "typical. To assess every row, also give the DataFrame as table in evaluator_config."
        )


def _rows_of(dataset: EvaluationDataset) -> pd.DataFrame:
    """Returns the features, targets and predictions, which MLflow has taken apart, as one table again."""
    rows = pd.DataFrame(dataset.features_data, copy=False).set_axis(dataset.feature_names, axis="columns")
    if dataset.has_targets:
        if dataset.targets_name is None and _TARGET in rows:
            raise InputError(f"The targets become the column {quoted(_TARGET)}, which is a feature. Rename that one.")
        rows[dataset.targets_name or _TARGET] = dataset.labels_data
    if dataset.has_predictions:
        rows[dataset.predictions_name] = dataset.predictions_data
    return rows


def _with_static_predictions(settings: dict[str, Any], dataset: EvaluationDataset) -> dict[str, Any]:
    """Returns the settings for the column that MLflow knows as `predictions`, which may hold labels or numbers."""
    name, values = dataset.predictions_name, pd.Series(dataset.predictions_data).infer_objects()
    are_labels = settings["task"] != "regression" and looks_like_labels(values)
    named = as_list(settings.get("predicted_variables"))
    is_other_way = any(setting in settings for setting in ("score", "decision", *_MAKING_PREDICTIONS))
    if is_other_way or ("predicted_variables" in settings and not (are_labels and named == [name])):
        return settings
    settings = settings | {"predicted_variables": name}
    if isinstance(table := settings["table"], pd.DataFrame):
        return _with_output(settings, _columns(table, [name])[name].to_numpy())
    # An assessment reads numbers as probabilities. The labels 0 and 1 agree with that only for the event 1.
    agree = list(map(label_value, _parsed(settings).events)) == [1] and values.dropna().isin([0, 1]).all()
    if are_labels and values.dtype.kind in "iuf" and not agree:
        raise InputError(
            f"{quoted(name)} holds whole numbers, which would be read as probabilities. If they are labels, cast the "
            "column to text in table, or give it as decision, with favorable_decision."
        )
    return settings


def _with_model(
    settings: dict[str, Any], model: Any, dataset: EvaluationDataset, output_name: str | None
) -> dict[str, Any]:
    """Returns the settings for a model, which is a pyfunc or MLflow's wrapper of a function."""
    if given := [name for name in _MAKING_PREDICTIONS if name in settings]:
        raise InputError(f"model and {given[0]} each say how to score. Keep one.")
    if output_name and not any(name in settings for name in _NAMING_PREDICTIONS):
        settings = settings | {"predicted_variables": output_name}
    metadata, table = getattr(model, "metadata", None), settings["table"]
    is_loaded_here = metadata is not None and type(model).__name__ != "_ServedPyFuncModel"
    is_native = is_loaded_here and any(flavour in model.metadata.flavors for flavour in NATIVE_FLAVOURS)
    if is_native or not isinstance(table, pd.DataFrame):
        # Scoring asks these flavours for probabilities, where pyfunc gives labels, and reads a table of any size.
        if metadata is not None and not is_loaded_here:
            raise InputError("A model in its own environment scores only pandas data. Use env_manager='local'.")
        scorer = (
            model if is_loaded_here else _Function(model, as_list(settings.get("features") or dataset.feature_names))
        )
        names_features = _signature_names(metadata) or (is_native and feature_names(model.get_raw_model()))
        return {"features": None if names_features else dataset.feature_names, **settings, "model_table": scorer}
    settings = dict(settings)
    features = as_list(settings.pop("features", None) or _signature_names(metadata) or dataset.feature_names)
    if not any(name in settings for name in _NAMING_PREDICTIONS):
        settings["predicted_variables"] = _PREDICTION
    _parsed(settings)  # A mistake in the settings should not cost a call of the model.
    inputs = _columns(table, features)
    with as_input_errors(MODEL_FAILED):
        # It is called once, on the columns in their own types, just as MLflow's evaluators call it.
        output = model.predict(inputs if isinstance(dataset.features_data, pd.DataFrame) else inputs.to_numpy())
    return _with_output(settings, output)


def _with_output(settings: dict[str, Any], output: object) -> dict[str, Any]:
    """Returns the settings with a model's output in their table. Labels become text, which is never a probability."""
    parsed, table = _parsed(settings), settings["table"]
    refuse_overwriting(parsed, parsed.prediction_names)
    columns = predicted_columns(output, request_of(parsed, parsed.prediction_names), len(table))
    if "cutoff" in settings and any(pa.types.is_string(column.type) for column in columns):
        raise InputError(
            "The predictions are labels, so cutoff cannot be applied. Give the probability of the event in their "
            "place, or leave cutoff out to assess the labels as they are. For a score in whole numbers, set score."
        )
    named = {
        name: column.to_numpy(zero_copy_only=False)
        for name, column in zip(parsed.prediction_names, columns, strict=True)
    }
    return settings | {"table": table.assign(**named)}


def _parsed(settings: Mapping[str, object]) -> AssessSettings:
    return AssessSettings.parse({**settings, "table": None})


def _signature_names(metadata: Any) -> list[object]:
    """Returns the names of the inputs in a model's signature, if it has one with named columns."""
    inputs = metadata and metadata.get_input_schema()
    return inputs.input_names() if inputs and inputs.has_input_names() and not inputs.is_tensor_spec() else []


def _columns(table: pd.DataFrame, names: Sequence[object]) -> pd.DataFrame:
    """Returns a copy of these columns."""
    if absent := [quoted(str(name)) for name in names if name not in table]:
        raise InputError(f"The table has no column {listed(absent)}. It has {listed(map(quoted, map(str, table)))}.")
    return table[list(names)].copy()


class _Function:
    """A function as a model that names its features, so that scoring calls it with a DataFrame and not an array."""

    def __init__(self, wrapper: Any, features: list[object]) -> None:
        self.predict, self.feature_names_in_ = wrapper.predict, features
