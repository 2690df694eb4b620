"""Fits an estimator under a fairness constraint with Fairlearn's exponentiated gradient (Agarwal et al. 2018)."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from sklearn.dummy import DummyClassifier

from fairness.audits.mitigate.estimator import weight_parameter
from fairness.audits.mitigate.holding import Features
from fairness.audits.mitigate.randomized import RandomizedClassifier
from fairness.errors import InputError

if TYPE_CHECKING:
    from fairness.audits.mitigate.fitting import Fitter

_CONSTRAINTS = {
    "disparate_impact": "DemographicParity",
    "demographic_parity": "DemographicParity",
    "equal_opportunity": "TruePositiveRateParity",
    "equalized_odds": "EqualizedOdds",
    "equal_accuracy": "ErrorRateParity",
}
# Each round fits the estimator once or more. Fairlearn's default of 50 would outlast all other candidates together.
_MAX_ROUNDS = 10


def why_no_reduction(metric: str, weight: np.ndarray) -> str | None:
    """Returns why a reduction cannot be tried, or None if it can."""
    if find_spec("fairlearn") is None:
        return "it needs Fairlearn, which pip install 'spark-fairness[reduction]' adds"
    if metric not in _CONSTRAINTS:
        return f"Fairlearn has no constraint for {metric}"
    return "Fairlearn's reduction takes no weights or frequencies" if np.ptp(weight) > 0 else None


def fit_reduction(fitter: "Fitter", estimator: object, features: Features, bound: float) -> RandomizedClassifier:
    """Returns the mix of classifiers in which each group's rate is within `bound` of the rate of all rows."""
    from fairlearn import reductions

    # At these costs the best decision is that of the current cutoff, so the mix decides at about the current rate.
    costs = {"fp": fitter.cutoff, "fn": 1 - fitter.cutoff}
    search = reductions.ExponentiatedGradient(
        estimator,
        getattr(reductions, _CONSTRAINTS[fitter.metric])(difference_bound=bound),
        objective=reductions.ErrorRate(costs=costs),
        max_iter=_MAX_ROUNDS,
        sample_weight_name=weight_parameter(estimator),
    )
    known = fitter.group >= 0
    rows = features[known] if isinstance(features, np.ndarray) else features[known].reset_index(drop=True)
    search.fit(rows, fitter.event[known].astype(int), sensitive_features=fitter.group[known])
    drawn = [at for at in search.weights_.index if search.weights_[at] > 0]
    # Scoring learns the inputs from the first predictor, and a constant one records none.
    drawn.sort(key=lambda at: isinstance(search.predictors_[at], DummyClassifier))
    if isinstance(search.predictors_[drawn[0]], DummyClassifier):
        raise InputError("it met its constraint only by ignoring every feature")
    mix = RandomizedClassifier(fitter.event_position)
    return mix.mixing(list(search.predictors_[drawn]), search.weights_[drawn].to_numpy(), fitter.classes)
