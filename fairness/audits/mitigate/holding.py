"""Takes features away from a model by holding them constant, both when it is fitted and when it predicts.

The model then learns nothing from them, while a pipeline that names them, and constraints by position, stay valid. The
steps that do this call only pandas and NumPy, so the fitted model loads without this package.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from fairness.scoring.models.training import HOLDING_STEPS

Features: TypeAlias = pd.DataFrame | np.ndarray
"""The inputs of some rows, in the form that the model takes."""


def holding_steps(
    features: Features, names: Sequence[str], dropped: Collection[str]
) -> list[tuple[str, FunctionTransformer]]:
    """Returns the unfitted pipeline steps that give each dropped feature its most common value in `features`."""
    if not dropped:
        return []
    hold, retype = HOLDING_STEPS
    if isinstance(features, np.ndarray):
        is_held = np.array([name in dropped for name in names])
        values = [_most_common(pd.Series(features[:, at])) if held else 0 for at, held in enumerate(is_held)]
        return [(hold, FunctionTransformer(partial(np.where, is_held, np.array(values, features.dtype))))]
    constants = {name: _most_common(features[name]) for name in dropped}
    steps = [(hold, FunctionTransformer(pd.DataFrame.assign, kw_args=constants))]
    categories = {name: features[name].dtype for name in dropped if features[name].dtype == "category"}
    if categories:
        steps.append((retype, FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": categories})))
    return steps


def _most_common(values: pd.Series) -> Any:
    """Returns the value that occurs most often, or NaN if all are missing."""
    modes = values.mode()
    return modes.iloc[0] if len(modes) else np.nan
