"""Finds out what a fitted model recorded about the columns that it was trained on."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.models.loading import comes_from

if TYPE_CHECKING:
    import lightgbm
    import xgboost
    from sklearn.base import BaseEstimator

FeatureKind = Literal["number", "text", "boolean", "time"]
_TAKE_ONLY_NUMBERS = re.compile(
    r"sklearn\.(linear_model|tree|svm|neural_network|neighbors|naive_bayes|ensemble\._(forest|gb)|preprocessing\._data)"
)
"""Matches the modules of scikit-learn's estimators whose every input is a number."""
HOLDING_STEPS = ("hold_dropped_features", "keep_their_categories")
"""The names of the steps with which `mitigate` takes features from a model. They keep the columns and their types."""


@dataclass(frozen=True)
class TrainedInput:
    """What a model expects of one input.

    Attributes:
        kind: The kind of values. If it is None, the table's type decides.
        dtype: The NumPy type that an MLflow signature asks for.
        categories: The values seen in training.
        categorical: Whether the model needs a pandas Categorical of exactly those categories.
        refuses_unseen: Whether a value outside the categories is an error.
        missing_is_none: Whether missing text was None in training, and not NaN.
    """

    kind: FeatureKind | None = None
    dtype: str | None = None
    categories: Collection[object] | None = None
    categorical: bool = False
    refuses_unseen: bool = False
    missing_is_none: bool = False


def feature_names(model: object) -> list[str]:
    """Returns the names of the model's inputs, or none if it was trained on an array."""
    first = _first_step(model)
    if comes_from(first, "xgboost"):
        return list(_booster(first).feature_names or ())
    if comes_from(first, "lightgbm"):
        names = list(_booster(first).feature_name())
        return [] if names == [f"Column_{position}" for position in range(len(names))] else names
    return [str(name) for name in getattr(first, "feature_names_in_", getattr(model, "feature_names_in_", ()))]


def feature_count(model: object) -> int | None:
    """Returns the number of the model's inputs, if it records that."""
    for counter in ("num_features", "num_feature"):
        if callable(getattr(model, counter, None)):
            return int(getattr(model, counter)())
    return getattr(model, "n_features_in_", None)


def unused_positions(model: object) -> set[int]:
    """Returns the positions of the columns that a leading ColumnTransformer drops, and does not need by name."""
    first = _first_step(model)
    if not hasattr(first, "_transformer_to_input_indices") or not hasattr(first, "feature_names_in_"):
        return set()
    used = {position for _, positions in _branches(first) for position in positions}
    return set(range(first.n_features_in_)) - used


def trained_inputs(model: "BaseEstimator", count: int) -> list[TrainedInput]:
    """Returns what the model expects of each of its `count` inputs."""
    model = _unwrapped(model)
    if hasattr(model, "steps"):
        return _through_steps(working_steps(model), count)
    if hasattr(model, "_transformer_to_input_indices"):
        inputs = [TrainedInput()] * count
        for branch, positions in _branches(model):
            for position, found in zip(positions, trained_inputs(branch, len(positions)), strict=True):
                inputs[position] = found if inputs[position].kind is None else inputs[position]
        return inputs
    if comes_from(model, "xgboost"):
        return _xgboost_inputs(_booster(model), count)
    if comes_from(model, "lightgbm"):
        return _lightgbm_inputs(_booster(model), count)
    if comes_from(model, "sklearn.preprocessing") and len(getattr(model, "categories_", ())) == count:
        return [_from_categories(categories) for categories in model.categories_]
    if getattr(model, "_preprocessor", None) is not None:  # Histogram boosting encodes its own categories.
        return trained_inputs(model._preprocessor, count)
    return [TrainedInput("number" if _TAKE_ONLY_NUMBERS.match(type(model).__module__) else None)] * count


def _through_steps(steps: Sequence["BaseEstimator"], count: int) -> list[TrainedInput]:
    """Returns the inputs of a pipeline, from its first step or, past an imputer, from the next."""
    first, *rest = steps
    if not (comes_from(first, "sklearn.impute") and hasattr(first, "statistics_")):
        return trained_inputs(first, count)
    keeps_columns = rest and feature_count(rest[0]) == count and not first.add_indicator
    inputs = _through_steps(rest, count) if keeps_columns else [TrainedInput()] * count
    if first.strategy in ("mean", "median"):
        return [TrainedInput("number")] * count
    return [replace(one, missing_is_none=True) if first.missing_values is None else one for one in inputs]


def _from_categories(categories: Collection[object]) -> TrainedInput:
    """Returns the input that these training categories imply."""
    present = [value for value in categories if not pd.isna(value)]
    kinds: dict[str, FeatureKind] = {"string": "text", "boolean": "boolean", "integer": "number", "floating": "number"}
    kind = kinds.get(pd.api.types.infer_dtype(present))
    return TrainedInput(kind, categories=categories, missing_is_none=any(value is None for value in categories))


def _xgboost_inputs(booster: "xgboost.Booster", count: int) -> list[TrainedInput]:
    """Returns an XGBoost model's inputs: numbers, except for the categorical features that it recorded."""
    inputs = [TrainedInput("number")] * count
    categorical = [position for position, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not categorical or not booster.feature_names:
        return inputs
    saved = booster.get_categories(export_to_arrow=True) if hasattr(booster, "get_categories") else None
    by_name = {} if saved is None or saved.empty() else dict(saved.to_arrow())
    for position in categorical:
        name = booster.feature_names[position]
        if (recorded := by_name.get(name)) is None:
            raise InputError(
                f"This XGBoost model does not record the categories of {quoted(name)}, so their codes are unknown. "
                "Train it with XGBoost 3.1 or later, or put an encoder before it in a pipeline."
            )
        categories = pd.Index(recorded.to_numpy(zero_copy_only=False))
        inputs[position] = replace(_from_categories(categories), categorical=True, refuses_unseen=True)
    return inputs


def _lightgbm_inputs(booster: "lightgbm.Booster", count: int) -> list[TrainedInput]:
    """Returns a LightGBM model's inputs: numbers, except for the pandas categories that it recorded."""
    inputs = [TrainedInput("number")] * count
    saved = booster.pandas_categorical or []
    if not saved:
        return inputs
    listing = re.search(r"^\[categorical_feature: ([0-9,]+)\]", booster.model_to_string(num_iteration=1), re.MULTILINE)
    positions = sorted(map(int, listing[1].split(","))) if listing else []
    if len(positions) != len(saved):
        # Ordered categories are not listed. LightGBM recodes the text columns, and checks their number.
        return [TrainedInput(categorical=True)] * count
    for position, categories in zip(positions, saved, strict=True):
        inputs[position] = replace(_from_categories(pd.Index(categories)), categorical=True)
    return inputs


def _booster(model: object) -> Any:
    """Returns the XGBoost or LightGBM Booster inside a scikit-learn wrapper, or the model if it is one already."""
    return model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)


def _branches(transformer: "BaseEstimator") -> list[tuple["BaseEstimator", list[int]]]:
    """Returns each transformer that a ColumnTransformer uses, with the positions of its columns."""
    positions = transformer._transformer_to_input_indices
    used = [(name, step) for name, step, _ in transformer.transformers_ if step != "drop"]
    return [(step, positions[name]) for name, step in used if positions[name]]


def working_steps(pipeline: "BaseEstimator") -> list["BaseEstimator"]:
    """Returns the steps of a pipeline that do something, other than hand on their input in the same form."""
    return [step for name, step in pipeline.steps if step not in (None, "passthrough") and name not in HOLDING_STEPS]


def _first_step(model: "BaseEstimator") -> "BaseEstimator":
    """Returns the estimator that first sees the model's input."""
    model = _unwrapped(model)
    return _first_step(working_steps(model)[0]) if hasattr(model, "steps") else model


def _unwrapped(model: "BaseEstimator") -> "BaseEstimator":
    """Returns the model that a search, a calibration or a similar wrapper passes its input to."""
    if hasattr(model, "calibrated_classifiers_"):
        return _unwrapped(model.calibrated_classifiers_[0].estimator)
    if type(model).__name__ == "RandomizedClassifier" and hasattr(model, "predictors_"):
        return _unwrapped(model.predictors_[0])
    if comes_from(model, "sklearn.frozen"):
        return _unwrapped(model.estimator)
    if comes_from(model, "sklearn.model_selection") or comes_from(model, "sklearn.compose"):
        for name in ("best_estimator_", "estimator_", "regressor_"):
            if hasattr(model, name):
                return _unwrapped(getattr(model, name))
    return model
