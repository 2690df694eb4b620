"""Fits one candidate and scores the rows that it has not seen. This runs on the driver, or on Spark's executors."""

import io
import time
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
import sklearn
from sklearn.pipeline import Pipeline

from fairness.audits.mitigate.estimator import weight_parameter
from fairness.audits.mitigate.holding import Features, holding_steps
from fairness.audits.mitigate.reduction import fit_reduction
from fairness.audits.mitigate.reweighing import reweighed
from fairness.errors import InputError
from fairness.scoring.models.loading import wrap_model_errors
from fairness.stats.estimate import BoolArray, FloatArray, IntArray

OUT_OF_TIME = "max_minutes had passed"
# Of a larger model only the scores are kept, and it is fitted once more if it is recommended.
_MAX_KEPT_BYTES = 10_000_000


@dataclass(frozen=True)
class Recipe:
    """How one candidate is made. `strength` is the power of reweighing's factors, or the bound of a reduction."""

    name: str
    method: str
    dropped: tuple[str, ...] = ()
    strength: float = 0.0


@dataclass(frozen=True)
class Fit:
    """What came of a recipe: the event's probability on the choosing and reporting rows, or the reason for none."""

    recipe: Recipe
    scores: tuple[FloatArray, ...] = ()
    pickled: bytes | None = None
    failure: str = ""
    was_tried: bool = True


@dataclass(frozen=True)
class Fitter:
    """All that a fit needs. It can be sent to Spark's executors.

    Attributes:
        event_position: The position of the event in `classes`.
        features: The inputs of the fitting rows, which `event`, `weight` and `group` also describe.
        held_out: The inputs of the choosing rows and of the reporting rows.
        cutoff: The probability from which the current model predicts the event.
        output_form: The kind of table that the caller has told scikit-learn's transformers to give.
    """

    template: Any
    classes: np.ndarray
    event_position: int
    names: tuple[str, ...]
    features: Features
    event: BoolArray
    weight: FloatArray
    group: IntArray
    held_out: tuple[Features, ...]
    metric: str
    cutoff: float
    output_form: str | None = None

    def attempt(
        self, recipe: Recipe, deadline: float, threads: int | None = None, max_bytes: float = _MAX_KEPT_BYTES
    ) -> Fit:
        """Returns the recipe's scores, or why there are none.

        It starts no fit once `time.time()` is past `deadline`. `threads` overrides the estimator's own `n_jobs`.
        """
        if time.time() > deadline:
            return Fit(recipe, failure=OUT_OF_TIME, was_tried=False)
        options = {"transform_output": self.output_form, "enable_metadata_routing": False}
        try:
            with wrap_model_errors("the fit failed"), sklearn.config_context(**options), redirect_stdout(io.StringIO()):
                model = self._fitted(recipe, threads)
                scores = tuple(self._scores(model, features) for features in self.held_out)
                pickled = cloudpickle.dumps(model)
        except InputError as error:
            return Fit(recipe, failure=str(error).rstrip("."))
        except MemoryError:
            return Fit(recipe, failure="the fit ran out of memory, so lower sample_rows")
        return Fit(recipe, scores, pickled if len(pickled) <= max_bytes else None)

    def _fitted(self, recipe: Recipe, threads: int | None) -> Any:
        """Returns the fitted model, behind the steps that hold its dropped features constant."""
        if set(recipe.dropped) >= set(self.names):
            raise InputError("no feature would be left")
        # A copy, since a step of the user's may change its input.
        features, steps = self.features.copy(), holding_steps(self.features, self.names, recipe.dropped)
        for _, step in steps:
            features = step.fit_transform(features)
        model = sklearn.clone(self.template)
        jobs = {name: value for name, value in model.get_params().items() if name.rpartition("__")[2] == "n_jobs"}
        model.set_params(**dict.fromkeys(jobs, threads) if threads else {})
        if recipe.method == "reduction":
            model = fit_reduction(self, model, features, recipe.strength)
        else:
            weight = self.weight
            if recipe.method == "reweigh":
                weight = reweighed(weight, self.group, self.event, recipe.strength)
            # At a mean of 1, weights leave the strength of a penalty as it is.
            weights = {weight_parameter(model): weight / weight.mean()} if np.ptp(weight) > 0 else {}
            outcomes = self.classes[np.where(self.event, self.event_position, 1 - self.event_position)]
            model.fit(features, outcomes, **weights)
            # The model will run elsewhere, where one task's share of the cores means nothing.
            model.set_params(**jobs)
        return Pipeline([*steps, ("model", model)]) if steps else model

    def _scores(self, model: Any, features: Features) -> FloatArray:
        """Returns the probability of the event, whose class is found by its label."""
        position = list(model.classes_).index(self.classes[self.event_position])
        scores = np.asarray(model.predict_proba(features.copy()), np.float64)[:, position].copy()
        if not ((scores >= 0) & (scores <= 1)).all():
            raise InputError("it gave values that are not probabilities")
        return scores
