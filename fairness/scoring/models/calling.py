"""Calls each kind of Python model, and works out what its output means."""

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fairness.core.text_values import is_number
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.scoring.failures import MODEL_FAILED, as_input_errors
from fairness.scoring.models.features import FeatureLayout
from fairness.scoring.models.loading import comes_from
from fairness.scoring.models.outputs import OutputMapping, map_decisions, map_number, map_probabilities
from fairness.scoring.request import Predict, Request

if TYPE_CHECKING:
    import lightgbm
    import xgboost

SAMPLE_ROWS = 1000
"""Enough rows to tell labels from scores, and few enough to score at once."""
_SEVERAL_RESPONSES = "The model predicts several responses at once. Give a model of one."


def require_fitted(model: object) -> None:
    """Raises an error unless the object is a model that can predict."""
    if not (hasattr(model, "predict") or hasattr(model, "predict_proba")):
        raise InputError(f"model_table holds a {type(model).__name__}, which is not a model: it has no predict method.")
    if comes_from(model, "sklearn") and type(model).__module__.startswith(("sklearn.", "xgboost.", "lightgbm.")):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(model)


def model_predictor(
    restore: Callable[[], object],
    layout: FeatureLayout,
    mapping: OutputMapping,
    output_form: str | None,
    count_cores: Callable[[], int],
) -> Predict:
    """Loads a copy of the model in this process, and returns the function that scores a batch of its features.

    `restore` returns the copy, and `count_cores` the number of threads that it may use. `output_form` is
    the caller's `transformer_output_form`, which scikit-learn does not hand on to other threads or processes.
    """
    model, threads = restore(), count_cores()
    cap_threads(model, threads, set())

    def predict(batch: pa.RecordBatch) -> list[pa.Array]:
        with import_module("sklearn").config_context(transform_output=output_form) if output_form else nullcontext():
            output = call_model(model, layout.arrange(batch), threads, decides=mapping.holds == "decisions")
            return _as_arrays(output, mapping, batch.num_rows)

    return predict


def transformer_output_form() -> str | None:
    """Returns the kind of table, such as "pandas", that scikit-learn's transformers were told to give, if any."""
    form = sys.modules["sklearn"].get_config()["transform_output"] if "sklearn" in sys.modules else "default"
    return None if form == "default" else str(form)


def output_mapping(model: Any, request: Request, sample_output: Callable[[], object]) -> OutputMapping:
    """Returns how the model's output becomes the predicted variables.

    `sample_output` scores a few rows. It is called only for a model that does not describe its output.
    """
    if _is_booster(model, "xgboost"):
        return _xgboost_mapping(model, request)
    if _is_booster(model, "lightgbm"):
        return _lightgbm_mapping(model, request)
    if hasattr(model, "classes_"):
        if any(np.ndim(name) for name in model.classes_):
            raise InputError(_SEVERAL_RESPONSES)
        classes = [str(name) for name in model.classes_]
        decides = not hasattr(model, "predict_proba") or (request.setting == "decision" and hasattr(model, "predict"))
        return (map_decisions if decides else map_probabilities)(classes, request)
    if comes_from(model, "sklearn"):
        from sklearn.base import is_regressor

        if is_regressor(model):
            return map_number(request)
    return _mapping_from_sample(sample_output(), request)


def predicted_columns(output: object, request: Request, rows: int) -> list[pa.Array]:
    """Returns an array for each predicted variable, given the output of a model that was called on all `rows` rows."""
    return _as_arrays(output, _mapping_from_sample(output, request), rows)


def score_sample(model: object, layout: FeatureLayout, rows: pa.Table | None) -> object:
    """Returns the model's output for the features of a table's first rows, which are None if it has no rows."""
    if rows is None:
        raise InputError("The table has no rows to score.")
    with as_input_errors(MODEL_FAILED):
        return call_model(model, layout.arrange(rows), 1)


def call_model(model: Any, features: object, threads: int, *, decides: bool = False) -> object:
    """Returns the model's output for the features: a probability for each class if it has them, unless it `decides`."""
    if _is_booster(model, "xgboost"):
        import xgboost

        output = model.predict(xgboost.DMatrix(features, enable_categorical=True, nthread=threads))
        return _both_classes(output) if _xgboost_learner(model)["objective"]["name"] == "binary:logistic" else output
    if _is_booster(model, "lightgbm"):
        output = model.predict(features, num_threads=threads)
        return _both_classes(output) if _lightgbm_objective(model) == "binary" else output
    if hasattr(model, "classes_") and hasattr(model, "predict_proba") and not decides:
        return model.predict_proba(features)
    return model.predict(features)


def _as_arrays(output: object, mapping: OutputMapping, rows: int) -> list[pa.Array]:
    """Checks the model's output for a batch of `rows` rows, and returns an array for each predicted variable."""
    if isinstance(output, np.ndarray) and output.ndim == 2:
        width, columns = output.shape[1], [output[:, position] for position in mapping.positions]
    else:
        frame = pd.DataFrame(output)
        width, columns = frame.shape[1], [frame.iloc[:, position].to_numpy() for position in mapping.positions]
    if len(columns[0]) != rows:
        raise InputError(f"The model gave {len(columns[0]):,} predictions for {rows:,} rows.")
    if width > 1 and mapping.single:
        raise InputError(f"The model gave {width} values a row, where one was expected.")
    if mapping.holds == "decisions":
        if columns[0].dtype.kind == "f" and not _all_whole(columns[0]):
            raise InputError(
                "The model gave only whole numbers for the first rows, as labels are, but fractions later."
            )
        return [pa.array(columns[0], from_pandas=True).cast(pa.string())]
    numbers = [np.ascontiguousarray(column, dtype="float64") for column in columns]
    for column in numbers if mapping.holds == "probabilities" else ():
        if (outside := (column < 0) | (column > 1)).any():
            raise InputError(
                f"The model predicted {column[outside][0]:g}, which is no probability. "
                "For a regressor, leave out event and set task to regression. For a score, name it as score."
            )
    if mapping.summed:
        # Rounding may carry the sum just past 1.
        numbers = [np.minimum(np.sum(numbers, axis=0), 1)]
    return [pa.array(column, from_pandas=True) for column in numbers]


def cap_threads(model: Any, threads: int, seen: set[int]) -> None:
    """Limits the threads of a model and of its fitted parts. `seen` has the ids of the parts already visited.

    `set_params` would reach only the unfitted estimators that those parts were cloned from.
    """
    if id(model) in seen:
        return
    seen.add(id(model))
    parts: list[object] = []
    if isinstance(model, list | tuple):
        parts = list(model)
    elif _is_booster(model, "xgboost"):
        model.set_param("nthread", threads)
    elif hasattr(model, "get_params") or comes_from(model, "sklearn.calibration"):
        own = getattr(model, "__dict__", {})
        if "n_jobs" in own and not isinstance(model, type):
            model.n_jobs = threads
        parts = list(own.values())
    for part in parts:
        cap_threads(part, threads, seen)


def _mapping_from_sample(output: object, request: Request) -> OutputMapping:
    """Infers the mapping from the column names and values of the model's output for a few rows."""
    frame = pd.DataFrame(output).infer_objects()
    names = [str(name) for name in frame.columns]
    if frame.shape[1] > 1:
        if isinstance(frame.columns, pd.RangeIndex):
            raise InputError(
                f"The model gives {len(names)} unnamed columns, so their classes are unknown. "
                "Have it return a DataFrame whose columns are named after the classes."
            )
        if not set(request.names) <= set(names):
            return map_probabilities(names, request)
        positions = tuple(map(names.index, request.names))
        if len(positions) > 1:
            if any(frame.dtypes.iloc[position].kind != "f" for position in positions):
                raise InputError(f"The model's {listed(map(quoted, request.names))} are not all probabilities.")
            return OutputMapping("probabilities", positions, single=False)
        if request.setting != "predicted_variables":
            return replace(_named_mapping(frame.iloc[:, positions[0]], request), positions=positions, single=False)
        if not looks_like_labels(frame.iloc[:, positions[0]]):
            return OutputMapping("probabilities" if request.labels else "amounts", positions, single=False)
        return OutputMapping("decisions", positions, map_decisions(None, request).notes, single=False)
    values = frame.iloc[:, 0].dropna()
    if not isinstance(frame.columns, pd.RangeIndex) and is_number(names[0]) and not looks_like_labels(values):
        return map_probabilities(names, request)  # Its one column is named after a class.
    if request.setting != "predicted_variables":
        return _named_mapping(values, request)
    if not looks_like_labels(values) or (request.task == "regression" and values.dtype.kind in "iuf"):
        return map_number(request)
    if request.task == "regression" or not request.labels:
        raise InputError(
            f"The model gives labels, such as {listed((quoted(str(value)) for value in values.unique()), most=5)}. "
            "Set event to the class of interest, or if these are amounts, set task to regression."
        )
    return map_decisions(None, request)


def _named_mapping(values: pd.Series, request: Request) -> OutputMapping:
    """Returns the mapping for an output that the user calls a score or a decision. Whole numbers may be either."""
    is_amount = values.dtype.kind in "iuf" if request.setting == "score" else not looks_like_labels(values)
    return map_number(request) if is_amount else map_decisions(None, request)


def looks_like_labels(values: pd.Series) -> bool:
    """Returns whether the values are anything but fractional numbers."""
    return values.dtype.kind != "f" or _all_whole(values.to_numpy(dtype="float64", na_value=np.nan))


def _all_whole(numbers: NDArray[np.float64]) -> bool:
    """Returns whether every number is whole or missing."""
    return bool((np.isnan(numbers) | (numbers == np.round(numbers))).all())


def _xgboost_mapping(booster: "xgboost.Booster", request: Request) -> OutputMapping:
    """Returns the mapping that an XGBoost Booster's objective implies. Its classes are 0, 1 and so on."""
    learner = _xgboost_learner(booster)
    objective = learner["objective"]["name"]
    classes = [str(position) for position in range(max(2, int(learner["learner_model_param"]["num_class"])))]
    if objective in ("binary:logistic", "multi:softprob"):
        return map_probabilities(classes, request)
    if objective in ("binary:hinge", "multi:softmax"):
        return map_decisions(classes, request)
    if objective == "binary:logitraw":
        raise InputError("The model's objective is binary:logitraw, which gives no probability. Use binary:logistic.")
    return map_number(request)


def _lightgbm_mapping(booster: "lightgbm.Booster", request: Request) -> OutputMapping:
    """Returns the mapping that a LightGBM Booster's objective implies. Its classes are 0, 1 and so on."""
    count = 2 if _lightgbm_objective(booster) == "binary" else booster.num_model_per_iteration()
    return map_probabilities([str(code) for code in range(count)], request) if count > 1 else map_number(request)


def _xgboost_learner(booster: "xgboost.Booster") -> Any:
    """Returns the part of a Booster's configuration that has its objective and number of classes."""
    return json.loads(booster.save_config())["learner"]


def _lightgbm_objective(booster: "lightgbm.Booster") -> str:
    """Returns the name of a Booster's objective, such as "binary", without its parameters."""
    return str(booster.dump_model(num_iteration=1).get("objective", "")).partition(" ")[0]


def _is_booster(model: object, library: str) -> bool:
    """Returns whether the model is the library's own Booster, and not its scikit-learn wrapper."""
    return comes_from(model, library) and not hasattr(model, "get_params")


def _both_classes(event: NDArray[np.float32]) -> NDArray[np.float64]:
    """Returns the probabilities of the classes 0 and 1, given those of 1."""
    if event.ndim > 1:
        raise InputError(_SEVERAL_RESPONSES)
    return np.column_stack([1 - event.astype("float64"), event])
