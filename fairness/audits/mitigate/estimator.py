"""Turns the current model into an estimator that can be fitted again, or says why it cannot be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairness.audits.mitigate.boosters import untrained_booster
from fairness.errors import InputError
from fairness.scoring.models import training
from fairness.scoring.models.loading import StoredModel, comes_from, wrap_model_errors


@dataclass(frozen=True)
class Estimator:
    """The current model without its training.

    Attributes:
        template: The unfitted estimator. Each fit takes a clone of it.
        classes: The model's two classes, as it spells them.
        notes: Sentences on what had to be assumed.
    """

    template: Any
    classes: np.ndarray
    notes: tuple[str, ...]


def untrained(stored: StoredModel, seed: int) -> Estimator:
    """Returns the model as an unfitted estimator. Raises InputError with the reason, as a clause, if there is none."""
    model = stored.model
    if stored.restore is None:
        raise InputError("it is a Spark ML model")
    is_booster = comes_from(model, "xgboost") or comes_from(model, "lightgbm")
    if not (is_booster and not hasattr(model, "get_params")):
        if not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise InputError(f"a {type(model).__name__} is not a scikit-learn-compatible estimator")
        if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
            raise InputError("it is no fitted classifier with predict_proba")
    classes = np.asarray(getattr(model, "classes_", [0, 1]))
    if classes.shape != (2,):
        raise InputError("it has more than two classes")
    notes: list[str] = []
    with wrap_model_errors("it cannot be copied without its training"):
        template = _without_training(model, notes)
        unseeded = [name for name, value in template.get_params().items() if value is None]
        template.set_params(**{name: seed for name in unseeded if name.rpartition("__")[2] == "random_state"})
    return Estimator(template, classes, tuple(notes))


def weight_parameter(estimator: Any) -> str:
    """Returns the argument of `fit` that takes the rows' weights. Raises InputError if they would be ignored."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_parameter(last)}"
    inner = estimator.estimator if isinstance(estimator, CalibratedClassifierCV) else None
    # With any other estimator inside, the calibration alone would use the weights.
    reaches_inner = inner is None or has_fit_parameter(inner, "sample_weight")
    if not (has_fit_parameter(estimator, "sample_weight") and reaches_inner):
        raise InputError(f"{type(estimator).__name__} takes no sample weights")
    return "sample_weight"


def _without_training(model: Any, notes: list[str], *, is_first: bool = True) -> Any:
    """Returns an unfitted copy. A search for parameters gives way to the best that it found."""
    if isinstance(getattr(model, "cv", None), str) and model.cv == "prefit":
        raise InputError("it builds on models that were fitted elsewhere")
    if hasattr(model, "best_estimator_"):
        notes.append(f"The refits keep the parameters that {type(model).__name__} chose, and do not search again.")
        return _without_training(model.best_estimator_, notes, is_first=is_first)
    if isinstance(model, Pipeline):
        first = training.working_steps(model)[0]
        steps = [
            (name, _without_training(step, notes, is_first=is_first and step is first))
            for name, step in model.steps
            if step not in (None, "passthrough")
        ]
        return clone(model).set_params(steps=steps)
    if comes_from(model, "xgboost") or comes_from(model, "lightgbm"):
        template, note = untrained_booster(model)
        notes.extend(filter(None, [note]))
        return template
    if isinstance(model, CalibratedClassifierCV) and hasattr(model, "calibrated_classifiers_"):
        inner = _without_training(model.calibrated_classifiers_[0].estimator, notes, is_first=is_first)
        return clone(model).set_params(estimator=inner)
    if comes_from(model, "sklearn.frozen") and hasattr(model, "predict"):
        raise InputError("it is a FrozenEstimator, which ignores fit")
    if is_first and isinstance(model, ColumnTransformer) and hasattr(model, "feature_names_in_"):
        return _selecting_by_name(model)
    if getattr(model, "is_categorical_", None) is not None and isinstance(model.categorical_features, str):
        # Histogram boosting knew its categories by their pandas type, which a table's columns do not have.
        return clone(model).set_params(categorical_features=model.is_categorical_)
    return clone(model)


def _selecting_by_name(fitted: Any) -> Any:
    """Returns an unfitted ColumnTransformer that takes the same columns by name.

    The columns that it drops are not read, which would shift positions, and a column's type may differ from training.
    """

    def selection(name: str, given: object) -> str | Sequence[str]:
        names = [str(fitted.feature_names_in_[at]) for at in fitted._transformer_to_input_indices[name]]
        return names[0] if isinstance(given, str | int) else names

    copy = clone(fitted)
    kept = [(name, step, selection(name, given)) for name, step, given in copy.transformers if step != "drop"]
    return copy.set_params(transformers=kept)
