"""The sampling error of each rate, mean and AUC, from the Summary alone."""

from collections.abc import Callable, Iterable

import numpy as np

from fairness.assess.measure import ranking
from fairness.assess.measure.basis import Basis
from fairness.assess.measure.measured import Measured
from fairness.assess.measure.metrics import Mean, Share, favorable_share
from fairness.assess.summary import EVENT, NON_EVENT, Floats, add_up, divide
from fairness.stats.estimate import Estimate, at_most_a_rate, mean, rate

# Without weights, the sum that already holds the squares of another's terms.
_SQUARES = {
    "score": "score_squared",
    "response_sum": "response_squared",
    "error": "squared_error",
    "absolute_error": "squared_error",
}
# With two classes, a row's loss follows from the probability that it gives its true class.
_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "squared_error": lambda of_truth: (1 - of_truth) ** 2,
    "log_loss": lambda of_truth: -np.log(np.clip(of_truth, 1e-10, 1 - 1e-10)),
}


def estimates(measured: Measured, names: Iterable[str]) -> dict[str, Estimate]:
    """For those of the metrics that were measured and have a sampling error here."""
    basis, found = measured.basis, {}
    for name in (name for name in names if name in measured.metrics):
        formula = favorable_share(basis) if name == "favorable_rate" else measured.metrics[name].formula
        if isinstance(formula, Share):
            found[name] = share_estimate(basis, formula, measured.values[name])
        elif isinstance(formula, Mean):
            found[name] = _mean_estimate(basis, formula, measured.values[name])
        elif name == "auc":
            found[name] = _auc_estimate(basis, measured.values[name])
    return found


def share_estimate(basis: Basis, share: Share, value: Floats) -> Estimate:
    rest = tuple(box for box in share.among if box not in share.of)
    squares = (basis.count(boxes, "weight_squared") for boxes in (share.of, rest))
    return rate(value, basis.count(share.among, "rows"), basis.count(share.among), *squares)


def _mean_estimate(basis: Basis, formula: Mean, value: Floats) -> Estimate:
    def total(name: str) -> Floats:
        return basis.total(name, labeled_only=formula.labeled_only)

    name, sums, design = formula.of, basis.summary.sums, basis.summary.design
    rows, weight, squares = total("rows"), total("weight"), total("weight_squared")
    is_rate = name == "misclassified" or (name in ("score", "squared_error") and _scores_are_decisions(basis))
    if name == "misclassified" and np.array_equal(sums[name], sums["squared_error"]):
        name = "squared_error"
    first = total(f"{name}_reweighted" if f"{name}_reweighted" in sums else name)
    if is_rate:
        return rate(value, rows, weight, first, squares - first)
    second = next((known for known in (f"{name}_squares", _SQUARES.get(name, "")) if known in sums), None)
    if second:
        scatter = total(second) - 2 * value * first + value**2 * squares
    else:
        scatter = _scatter_from_cells(basis, name, value)
    if design.classifies:
        bounds = (0.0, np.inf if name == "log_loss" else 1.0)
    else:
        bounds = (-np.inf if name in ("score", "response_sum", "error") else 0.0, np.inf)
    return mean(value, rows, weight, squares, scatter, bounds)


def _scores_are_decisions(basis: Basis) -> bool:
    cells, design = basis.summary.cells, basis.summary.design
    if not design.classifies or len(design.predicted) > 2:
        return False
    return not cells.is_open.any() and bool(np.isin(cells.low, (0, 1)).all())


def _scatter_from_cells(basis: Basis, name: str, value: Floats) -> Floats:
    """For two classes without weights. Exact where cells hold tied scores, and otherwise an upper bound."""
    cells, sums = basis.summary.cells, basis.summary.sums
    if name in _LOSSES:
        scatter = np.zeros(len(cells))
        for outcome in (EVENT, NON_EVENT):
            ends = [_LOSSES[name](end if outcome == EVENT else 1 - end) for end in (cells.low, cells.high)]
            scatter += cells.rows[:, outcome] * np.max((ends - value[cells.group]) ** 2, axis=0)
    else:
        centre = np.nan_to_num(divide(cells.score, cells.rows))
        # The Bhatia-Davis bound on the variance within a range.
        within = np.maximum((cells.high[:, None] - centre) * (centre - cells.low[:, None]), 0)
        scatter = (cells.rows * (within + (centre - basis.mean("score")[cells.group, None]) ** 2)).sum(axis=1)
    by_group = add_up(scatter, cells.group, basis.size)
    for other in (other for other in sums if other.startswith("sum_p") and name != "score"):
        # The cells speak for the other class only if the two probabilities add up to 1.
        by_group[np.abs(basis.mean("score") + basis.mean(other) - 1) > 1e-4] = np.nan
    return by_group


def _auc_estimate(basis: Basis, value: Floats) -> Estimate:
    """DeLong's variance: how much the share of the other class that a row outranks varies, in each class."""
    cells, groups = basis.summary.cells, basis.size
    events, non_events = ranking.class_shares(cells, groups)
    placements = {
        EVENT: ranking.share_below(non_events, cells, groups),
        NON_EVENT: 1 - ranking.share_below(events, cells, groups),
    }
    weight, squares, rows = (basis.summary.sums[name] for name in ("weight", "weight_squared", "rows"))
    sizes = divide(weight**2, squares)
    variance = np.zeros(groups)
    for outcome, placement in placements.items():
        scatter = add_up(cells.weight_squared[:, outcome] * (placement - value[cells.group]) ** 2, cells.group, groups)
        variance += divide(scatter * sizes[:, outcome], weight[:, outcome] ** 2 * (sizes[:, outcome] - 1))
    size, fewer = (np.minimum(counts[:, EVENT], counts[:, NON_EVENT]) for counts in (sizes, rows))
    estimate = Estimate(value, variance, np.full(groups, np.inf), size, fewer, np.zeros(groups, bool), "delong")
    # A perfect ranking shows no variance, though the next rows may well spoil it.
    return at_most_a_rate(estimate, ~(variance > 1e-24) | (fewer < 2))
