"""The best accuracy that a cutoff for each group could reach under a constraint: a bound, never a recommendation.

A group's decisions can be any random mix of its cutoffs, so its rates can be any point within the convex hull of its
ROC curve. Accuracy and the constraints are linear in the mix, as in Hardt, Price and Srebro (2016).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

from fairness.audits.mitigate.deciding import round_between
from fairness.audits.mitigate.trial import Goal, Part
from fairness.stats.estimate import BoolArray, FloatArray

TOLERANCES = (0.0, 0.02, 0.05)
# For each constraint, the rates that must be nearly equal, by whether they count the non-events and the events.
_CONSTRAINTS = {
    "demographic_parity": [(1, 1)],
    "equal_opportunity": [(0, 1)],
    "equalized_odds": [(0, 1), (1, 0)],
}
_COLUMNS = ["constraint", "tolerance", "accuracy", "current_accuracy", "variable", "level"]
_COLUMNS += ["cutoff", "mix", "selection_rate", "note"]
_NOTE = "a bound, never a recommendation"
# The solver leaves shares of this size where it means none.
_NO_SHARE = 1e-9


@dataclass(frozen=True)
class _Hull:
    """The cutoffs of one group that are worth mixing.

    Attributes:
        selected: For each, the weights of the non-events and of the events that it predicts as the event.
    """

    level: str
    cutoffs: list[float]
    selected: FloatArray

    @property
    def totals(self) -> FloatArray:
        return np.asarray(self.selected[-1])


def group_cutoffs(goal: Goal, parts: Sequence[Part]) -> pd.DataFrame:
    """Returns the bound for the first variable on the current model's scores, with a row for each cutoff in a mix."""
    variable = goal.variables[0]
    weight, event, prediction, decision = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("weight", "event", "prediction", "decision")
    )
    group = np.where(weight > 0, np.concatenate([part.groups[0] for part in parts]), -1)
    compared = group >= 0
    hulls = [
        _hull(goal, variable.levels[at], prediction[group == at], event[group == at], weight[group == at])
        for at in np.unique(group[compared])
    ]
    if len(hulls) < 2:
        return pd.DataFrame(columns=_COLUMNS)
    rows = [row for name in _CONSTRAINTS for tolerance in TOLERANCES for row in _best_mix(hulls, name, tolerance)]
    current = np.average((decision == event)[compared], weights=weight[compared])
    return pd.DataFrame(rows).assign(current_accuracy=current, variable=variable.name, note=_NOTE)[_COLUMNS]


def _hull(goal: Goal, level: str, prediction: FloatArray, event: BoolArray, weight: FloatArray) -> _Hull:
    """Returns the corners of the upper convex hull of a group's ROC curve, from selecting nobody to everyone."""
    distinct, rank = np.unique(prediction, return_inverse=True)
    steps = np.column_stack([np.bincount(rank, weight * (event == side)) for side in (False, True)])
    selected = np.vstack([[0.0, 0.0], np.cumsum(steps[::-1] if goal.high_is_event else steps, axis=0)])
    points, corners = selected.tolist(), [0]
    for at, (x, y) in enumerate(points[1:], 1):
        while len(corners) > 1:
            (x0, y0), (x1, y1) = points[corners[-2]], points[corners[-1]]
            if (x1 - x0) * (y - y0) < (y1 - y0) * (x - x0):
                break
            corners.pop()
        corners.append(at)

    def cutoff(below: int) -> float:
        """Returns a cutoff that has this many of the distinct predictions below it."""
        if below in (0, len(distinct)):
            return np.inf if below else -np.inf
        return round_between(distinct[below - 1], distinct[below])

    return _Hull(level, [cutoff(len(distinct) - at if goal.high_is_event else at) for at in corners], selected[corners])


def _best_mix(hulls: Sequence[_Hull], constraint: str, tolerance: float) -> Iterator[dict[str, object]]:
    """Yields the rows of the most accurate mix in which no two groups' rates differ by more than the tolerance.

    The unknowns are each corner's share in its group's mix, and the lower end of the band of each rate.
    """
    kinds, total = _CONSTRAINTS[constraint], sum(hull.totals.sum() for hull in hulls)
    correct = np.concatenate([hull.totals[0] + hull.selected @ (-1, 1) for hull in hulls]) / total
    blocks = []
    for number, kind in enumerate(kinds):
        # A group without events, say, has no true positive rate to constrain.
        sizes = np.array([hull.totals @ kind for hull in hulls])
        rates = [[hull.selected @ kind / (size or 1)] for hull, size in zip(hulls, sizes, strict=True)]
        band = np.tile(-np.eye(len(kinds))[number], (len(hulls), 1))
        blocks.append(sparse.hstack([sparse.block_diag(rates), band], format="csr")[sizes > 0])
    above_band = sparse.vstack(blocks)
    mixes = sparse.block_diag([np.ones((1, len(hull.cutoffs))) for hull in hulls])
    solved = linprog(
        np.concatenate([-correct, np.zeros(len(kinds))]),
        A_ub=sparse.vstack([above_band, -above_band]),
        b_ub=np.repeat([tolerance, 0.0], above_band.shape[0]),
        A_eq=sparse.hstack([mixes, np.zeros((len(hulls), len(kinds)))]),
        b_eq=np.ones(len(hulls)),
    )
    if not solved.success:
        raise RuntimeError(f"The linear program of group_cutoffs was not solved: {solved.message}")
    corners = ((hull, at) for hull in hulls for at in range(len(hull.cutoffs)))
    for (hull, at), mix in zip(corners, solved.x[: len(correct)], strict=True):
        if mix > _NO_SHARE:
            yield {
                "constraint": constraint,
                "tolerance": tolerance,
                "accuracy": -solved.fun,
                "level": hull.level,
                "cutoff": hull.cutoffs[at],
                "mix": mix,
                "selection_rate": hull.selected[at].sum() / hull.totals.sum(),
            }
