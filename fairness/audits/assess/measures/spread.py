"""Computes how the rows behind a mean are spread in each group. Below, x is a row's term and w its weight.

The Summary has the moments of x, except for two classes without weights, where the cells of scores give them.
"""

from collections.abc import Callable

import numpy as np

from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metrics import Mean
from fairness.audits.assess.summary import EVENT, LOG_LOSS_CLIP, NON_EVENT, SumKey, Term, add_up, divide
from fairness.stats.estimate import FloatArray, IntArray
from fairness.stats.skew import Distribution

# With two classes, a row's loss follows from the probability that it gives its true class.
_LOSSES: dict[SumKey, Callable[[FloatArray], FloatArray]] = {
    Term.SQUARED_ERROR: lambda of_truth: (1 - of_truth) ** 2,
    Term.LOG_LOSS: lambda of_truth: -np.log(np.clip(of_truth, LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP)),
}
# A difference of two sums that is below this share of them is rounding, and counts as 0.
_CANCELLATION = 1e-13
# Exported probabilities are often rounded to four decimals, so two of them may miss 1 by this much.
_PROBABILITY_ROUNDING = 1e-4


@np.errstate(over="ignore", invalid="ignore")
def distribution(stats: GroupStatistics, mean: Mean) -> Distribution:
    """Returns the unweighted variance and third central moment of x."""
    summary, cells = stats.summary, stats.summary.cells
    if moments := summary.moments.get(mean.term):
        rows = mean.total(summary.sums[Term.ROWS])
        first, second, third = (
            divide(mean.total(sums), rows) for sums in (moments.first, moments.second, moments.third)
        )
        return Distribution(rows, _difference(second, first**2), third - 3 * first * second + 2 * first**3)
    # Each row is taken to have the mean score of its cell and outcome.
    scores = np.nan_to_num(divide(cells.score, cells.weight))
    if mean.term in _LOSSES:
        losses = _LOSSES[mean.term](np.column_stack([scores[:, EVENT], 1 - scores[:, NON_EVENT]]))
        return distribution_over_cells(losses, cells.rows[:, [EVENT, NON_EVENT]], cells.group, stats.group_count)
    values = scores if mean.term == Term.SCORE else 1 - scores
    return distribution_over_cells(values, cells.rows, cells.group, stats.group_count)


def distribution_over_cells(values: FloatArray, rows: FloatArray, group: IntArray, group_count: int) -> Distribution:
    """Returns each group's distribution when every cell and outcome holds `rows` rows that have the given value."""
    total = add_up(_over_outcomes(rows), group, group_count)

    def mean_of(terms: FloatArray) -> FloatArray:
        return divide(add_up(_over_outcomes(rows * terms), group, group_count), total)

    deviations = values - np.nan_to_num(mean_of(values))[group, None]
    # A cube by multiplication is many times faster than NumPy's power.
    squares = deviations**2
    return Distribution(total, mean_of(squares), mean_of(squares * deviations))


def weighted_variance(stats: GroupStatistics, mean: Mean, value: FloatArray) -> FloatArray:
    """Returns sum(w (x - value)^2) / sum(w) in a regression, where `value` is the weighted mean of x."""
    moments, weight = stats.summary.moments[mean.term], mean.total(stats.summary.sums[Term.WEIGHT])
    return _difference(divide(mean.total(moments.weighted_second), weight), (value - moments.center) ** 2)


def sum_of_squares(stats: GroupStatistics, mean: Mean, value: FloatArray) -> FloatArray:
    """Returns sum(w^2 (x - value)^2), where `value` is the weighted mean of x."""
    moments = stats.summary.moments.get(mean.term)
    if moments is None:
        return _sum_of_squares_from_cells(stats, mean.term, value)
    shift, squares = value - moments.center, mean.total(stats.summary.sums[Term.WEIGHT_SQUARED])
    first, second = mean.total(moments.reweighted_first), mean.total(moments.reweighted_second)
    return _difference(second + shift**2 * squares, 2 * shift * first)


def _sum_of_squares_from_cells(stats: GroupStatistics, term: SumKey, value: FloatArray) -> FloatArray:
    """Returns the sum of squares exactly where each cell holds one score, and otherwise an upper bound on it."""
    cells, mean_score = stats.summary.cells, stats.mean(Term.SCORE)
    if term in _LOSSES:
        per_cell = np.zeros(len(cells))
        for outcome in (EVENT, NON_EVENT):
            ends = [_LOSSES[term](end if outcome == EVENT else 1 - end) for end in (cells.low, cells.high)]
            per_cell += cells.rows[:, outcome] * np.max((ends - value[cells.group]) ** 2, axis=0)
    else:
        center = np.nan_to_num(divide(cells.score, cells.rows))
        # The Bhatia-Davis inequality: a variance is at most (high - mean) (mean - low).
        within = np.maximum((cells.high[:, None] - center) * (center - cells.low[:, None]), 0)
        per_cell = _over_outcomes(cells.rows * (within + (center - mean_score[cells.group, None]) ** 2))
    by_group = add_up(per_cell, cells.group, stats.group_count)
    if term != Term.SCORE and len(columns := stats.summary.design.prediction_terms) > 1:
        # The cells speak for the other class only if the two probabilities add up to 1.
        total = np.sum([stats.mean(column) for column in columns], axis=0)
        by_group[np.abs(total - 1) > _PROBABILITY_ROUNDING] = np.nan
    return by_group


def _over_outcomes(per_outcome: FloatArray) -> FloatArray:
    """Returns each cell's sum over the outcomes. Adding the few columns is much faster than `sum(axis=1)`."""
    return np.asarray(sum(per_outcome.T))


def _difference(larger: FloatArray, smaller: FloatArray) -> FloatArray:
    """Returns larger - smaller, or 0 where that is negative or mere rounding error."""
    return np.where(larger - smaller < _CANCELLATION * larger, 0, larger - smaller)
