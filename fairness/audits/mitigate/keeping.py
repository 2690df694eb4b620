"""Prepares the recommended model for the Result, from which it is saved and logged."""

import math
import platform
from importlib.metadata import distributions

import cloudpickle
import numpy as np
import pandas as pd

from fairness.audits.mitigate import randomized
from fairness.audits.mitigate.fitting import Fit, Fitter
from fairness.core.fitted_model import FittedModel, ModelDetails
from fairness.core.logs import log_step
from fairness.errors import InputError
from fairness.scoring.models.features import SIGNATURE_TYPES, FeatureLayout

_ALWAYS_REQUIRED = ("scikit-learn", "pandas", "numpy", "cloudpickle")
# Each library that a model may need, with the module by which its pickle shows that.
_SOMETIMES_REQUIRED = {
    "xgboost": b"xgboost.",
    "xgboost-cpu": b"xgboost.",
    "lightgbm": b"lightgbm.",
    "catboost": b"catboost.",
    "imbalanced-learn": b"imblearn.",
}
# Sums in single precision differ by about this much when the number of threads does.
_SAME_SCORE = 1e-5


def keep(fit: Fit, fitter: Fitter, layout: FeatureLayout, cutoff: float | None) -> FittedModel:
    """Returns the model of a fit. One that was too large to hold is fitted again, and must give the same scores."""
    pickled = fit.pickled
    if pickled is None:
        log_step("Fitting the recommended model once more")
        again = fitter.attempt(fit.recipe, math.inf, max_bytes=math.inf)
        if again.pickled is None or not np.allclose(again.scores[-1], fit.scores[-1], rtol=0, atol=_SAME_SCORE):
            raise InputError(again.failure or "a second fit gave other scores, so the estimator needs a fixed seed")
        pickled = again.pickled
    estimator = cloudpickle.loads(pickled)
    # The code of a reduction's model goes with it, so that it loads without this package.
    cloudpickle.register_pickle_by_value(randomized)
    try:
        pickled = cloudpickle.dumps(estimator)
    finally:
        cloudpickle.unregister_pickle_by_value(randomized)
    details: ModelDetails = {
        "candidate": fit.recipe.name,
        "inputs": _input_types(fitter, layout),
        "ignored": list(fit.recipe.dropped),
        "event": str(fitter.classes[fitter.event_position]),
        "cutoff": cutoff,
        "python_version": platform.python_version(),
        "requirements": _requirements(pickled),
    }
    return FittedModel(pickled, details, estimator)


def _input_types(fitter: Fitter, layout: FeatureLayout) -> dict[str, str]:
    """Returns MLflow's name for the type of each input."""
    by_kind = {(each.kind, each.dtype): name for name, each in SIGNATURE_TYPES.items()}
    dtypes = pd.DataFrame(fitter.features).dtypes
    return {
        name: by_kind.get((each.kind, each.dtype or str(dtype))) or by_kind.get((each.kind, None), "double")
        for name, each, dtype in zip(layout.names, layout.inputs, dtypes, strict=True)
    }


def _requirements(pickled: bytes) -> list[str]:
    """Returns the libraries that the model needs, each with the version that it was fitted with."""
    names = [*_ALWAYS_REQUIRED, *(name for name, module in _SOMETIMES_REQUIRED.items() if module in pickled)]
    return [f"{name}=={found.version}" for name in names for found in list(distributions(name=name))[:1]]
