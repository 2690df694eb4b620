"""Finds features that reproduce the target. Adjusting for them leaves no gap, whatever the groups were given."""

import numpy as np
from scipy.stats import rankdata

from fairness.audits.explain.features import Categories
from fairness.audits.explain.fitting import Fit, Fitted
from fairness.stats.estimate import MIN_ROWS, FloatArray

# Features reproduce the target if they leave at most this share of its variance.
_ALMOST_NOTHING = 1e-3
# About this many rows of the sample show whether a feature is in the order of the target.
_RANKED_ROWS = 2_000
# Fewer rows of an outcome could all lie at one end of a feature by chance.
_MIN_OUTCOMES = 5


def is_reproduced(fit: Fit) -> bool:
    """Returns whether the features, without the groups, give the target almost exactly."""
    return fit.model.variance_left(fit.model.feature_lines) <= _ALMOST_NOTHING


def likely_copies(fit: Fit, fitted: Fitted) -> list[str]:
    """Returns the numbers that rank the rows as the target does wherever they are known, as its logarithm would."""
    rows, names = np.flatnonzero(fitted.sample.groups[fit.model.comparison.position] >= 0), []
    rows = rows[:: len(rows) // _RANKED_ROWS + 1]
    for feature, values in zip(fitted.features, fitted.sample.features, strict=True):
        if isinstance(values, Categories):
            continue
        known = rows[~np.isnan(values[rows])]
        if _is_in_order(values[known], fitted.sample.target[known], is_binary=fitted.is_binary):
            names.append(feature.name)
    return names


def _is_in_order(numbers: FloatArray, target: FloatArray, *, is_binary: bool) -> bool:
    """Returns whether enough rows show that the numbers rise or fall with the target, almost without exception."""
    if len(target) < MIN_ROWS or not np.ptp(numbers) or not np.ptp(target):
        return False
    if not is_binary:
        return bool(1 - np.corrcoef(rankdata([numbers, target], axis=1))[0, 1] ** 2 <= _ALMOST_NOTHING)
    yes, no = numbers[target == 1], numbers[target == 0]
    return min(len(yes), len(no)) >= _MIN_OUTCOMES and bool(yes.min() > no.max() or yes.max() < no.min())
