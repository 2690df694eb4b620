"""Each group's rates under two models, from the joint counts of both decisions and the outcome."""

from dataclasses import dataclass

import numpy as np

from fairness.stats.estimate import RELIABLE_SIZE, BoolArray, FloatArray, IntArray, PerGroup
from fairness.stats.paired import PairedEstimate

# The champion's decision, the challenger's, and the outcome: non-event, event or unknown.
_CELLS = (2, 2, 3)
_UNKNOWN = 2
# The confusion table by decision and outcome. `un` and `up` hold the rows without a response.
_BOXES = np.array([["tn", "fn", "un"], ["fp", "tp", "up"]])
# The boxes in each rate's numerator, and the further boxes in its denominator.
_RATES = {
    "selection_rate": ("tp fp up", "tn fn un"),
    "non_selection_rate": ("tn fn un", "tp fp up"),
    "tpr": ("tp", "fn"),
    "fnr": ("fn", "tp"),
    "fpr": ("fp", "tn"),
    "tnr": ("tn", "fp"),
    "ppv": ("tp", "fp"),
    "npv": ("tn", "fn"),
    "accuracy": ("tp tn", "fp fn"),
}


@dataclass(frozen=True)
class JointCounts(PerGroup):
    """The sums of 1, w and w^2 over the rows, by group, champion's decision, challenger's decision and outcome.

    A decision is 1 for the event. The outcome is 0 for a non-event, 1 for an event and 2 where it is unknown.
    """

    rows: FloatArray
    weights: FloatArray
    squares: FloatArray

    def __add__(self, other: "JointCounts") -> "JointCounts":
        return JointCounts(self.rows + other.rows, self.weights + other.weights, self.squares + other.squares)


def joint_counts(
    group: IntArray,
    groups: int,
    champion: BoolArray,
    challenger: BoolArray,
    response: FloatArray,
    weight: FloatArray | None = None,
    frequency: FloatArray | None = None,
) -> JointCounts:
    """Counts the rows by their position in `groups` groups. A negative one is left out. `response` is 1, 0 or NaN."""
    outcome = np.where(np.isnan(response), _UNKNOWN, response).astype(np.int64)
    cell = ((np.maximum(group, 0) * 2 + champion) * 2 + challenger) * 3 + outcome
    rows = np.where(group >= 0, 1.0 if frequency is None else frequency, 0.0)
    terms = (rows,) * 3 if weight is None else (rows, rows * weight, rows * weight**2)
    size = groups * int(np.prod(_CELLS))
    return JointCounts(*(np.bincount(cell, term, size)[:size].reshape(groups, *_CELLS).astype(float) for term in terms))


@np.errstate(divide="ignore", invalid="ignore")
def paired_rate(counts: JointCounts, name: str) -> PairedEstimate:
    """Returns a rate such as `tpr` under both models, with linearized variances.

    A row moves a rate r by w (x - r) / sum(w), and a variance is the sum of the squares of these moves. For the
    variances, one row is added to each kind of agreement and disagreement, so that a few disagreements, or none, do
    not pass for certainty. For the change in a plain rate, that is the adjustment of Bonett and Price (2012).
    """
    hits, misses = (np.isin(_BOXES, boxes.split()) for boxes in _RATES[name])
    role = hits.astype(np.int64) - misses
    # Cells that play the same part in both models' rates are one kind of row.
    roles = np.stack(np.broadcast_arrays(role[:, None, :], role[None, :, :]), axis=-1).reshape(-1, 2)
    kinds = np.unique(roles[roles.any(axis=1)], axis=0)
    is_kind = (roles[:, None] == kinds).all(axis=2)
    rows, weights, squares = (
        sums.reshape(-1, len(roles)) @ is_kind for sums in (counts.rows, counts.weights, counts.squares)
    )
    is_hit, is_counted = kinds > 0, kinds != 0
    values = (weights @ is_hit) / (weights @ is_counted)

    # The weight that rows would have if there were only as many as Kish's effective size.
    typical = squares.sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    # A kind with few rows may just have missed the heavy ones.
    squares = np.where(weights**2 / squares >= RELIABLE_SIZE, squares, np.maximum(squares, weights * typical))
    padded = ((weights + typical) @ is_hit) / ((weights + typical) @ is_counted)
    moves = (is_hit - padded[:, None, :] * is_counted) / ((weights + typical / 2) @ is_counted)[:, None, :]

    def variance(move: FloatArray) -> FloatArray:
        return np.asarray(((squares + typical**2) * move**2).sum(axis=1))

    return PairedEstimate(
        champion=values[:, 0],
        challenger=values[:, 1],
        champion_variance=variance(moves[..., 0]),
        challenger_variance=variance(moves[..., 1]),
        change_variance=variance(moves[..., 1] - moves[..., 0]),
        degrees_of_freedom=np.full(len(values), np.inf),
        rows=(rows @ is_counted).min(axis=1),
    )
