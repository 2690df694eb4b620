"""Reweighing (Kamiran and Calders 2012): weights under which the outcome does not depend on the group."""

import numpy as np

from fairness.stats.estimate import BoolArray, FloatArray, IntArray


def reweighed(weight: FloatArray, group: IntArray, event: BoolArray, strength: float = 1.0) -> FloatArray:
    """Returns each row's weight times P(group) P(outcome) / P(group, outcome), raised to the power `strength`.

    A strength of 0 changes nothing, and one above 1 overcorrects. Rows whose group is -1 keep their weights.

    Example:
        >>> reweighed(np.ones(4), np.array([0, 0, 0, 1]), np.array([True, True, False, False])).tolist()
        [0.75, 0.75, 1.5, 0.5]
    """
    known = group >= 0
    cells = 2 * group[known] + event[known]
    joint = np.bincount(cells, weight[known], 2 * (int(group.max()) + 1)).reshape(-1, 2)
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / joint.sum()
    factors = np.ones(len(weight))
    factors[known] = expected.ravel()[cells] / joint.ravel()[cells]
    return weight * factors**strength
