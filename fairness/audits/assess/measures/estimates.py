"""Computes the sampling error of each group's rates, means and AUC, from the Summary alone."""

from dataclasses import replace

import numpy as np

from fairness.audits.assess import ranking
from fairness.audits.assess.measures import spread
from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metrics import Mean, Metric, Share, rate_or_mean
from fairness.audits.assess.median import pools_of
from fairness.audits.assess.summary import EVENT, NON_EVENT, Design, Term, add_up, divide
from fairness.stats.estimate import (
    ROUNDING,
    Estimate,
    FloatArray,
    mean_estimate,
    rate_estimate,
    treated_as_share,
    variance_of_mean,
)
from fairness.stats.skew import Distribution, skewness_from_weights, variances_for_limits

# The terms that can be negative in a regression, or for a score.
_SIGNED_TERMS = (Term.SCORE, Term.RESPONSE, Term.ERROR)


def estimate_of(stats: GroupStatistics, metric: Metric, value: FloatArray) -> Estimate | None:
    """Returns a metric's values with their sampling error, or None for a metric, such as lift, that has no interval."""
    formula = rate_or_mean(metric, stats)
    if isinstance(formula, Share):
        return share_estimate(stats, formula, value)
    if isinstance(formula, Mean):
        estimate = _estimate_of_mean(stats, formula, formula.sign * value)
        return estimate if formula.sign > 0 else _negated(estimate)
    return auc_estimate(stats, value) if metric.name == "auc" else None


def share_estimate(stats: GroupStatistics, share: Share, value: FloatArray) -> Estimate:
    """Returns the estimate of a rate from the confusion table, whose values are `value`."""
    rest = tuple(box for box in share.among if box not in share.of)
    squares = (stats.count(boxes, Term.WEIGHT_SQUARED) for boxes in (share.of, rest))
    return rate_estimate(value, stats.count(share.among, Term.ROWS), stats.count(share.among), *squares)


def auc_estimate(stats: GroupStatistics, value: FloatArray) -> Estimate:
    """Returns the AUC with the variance of DeLong, DeLong and Clarke-Pearson (1988).

    A row's placement is the share of the other class that it ranks on the right side of. The AUC is the mean
    placement in either class, and its variance is the sum of the variances of those two means.
    """
    cells, groups = stats.summary.cells, stats.group_count
    events, non_events = ranking.class_shares(cells, groups)
    placements = {
        EVENT: ranking.share_below(non_events, cells, groups),
        NON_EVENT: 1 - ranking.share_below(events, cells, groups),
    }
    weight, squares, rows = (stats.summary.sums[term] for term in (Term.WEIGHT, Term.WEIGHT_SQUARED, Term.ROWS))
    sizes = divide(weight**2, squares)
    variances = np.zeros((3, groups))
    for outcome, placement in placements.items():
        squared_deviations = cells.weight_squared[:, outcome] * (placement - value[cells.group]) ** 2
        sum_of_squares = add_up(squared_deviations, cells.group, groups)
        own = spread.distribution_over_cells(placement[:, None], cells.rows[:, [outcome]], cells.group, groups)
        variance = variance_of_mean(weight[:, outcome], squares[:, outcome], sum_of_squares, own.rows, own.variance)
        variances += [variance, *_allowing_for_skew(stats, variance, sizes[:, outcome], own, np.zeros(groups))]
    size, smaller_class = (np.minimum(counts[:, EVENT], counts[:, NON_EVENT]) for counts in (sizes, rows))
    (variance, below, above), normal = variances, np.full(groups, np.inf)
    estimate = Estimate(value, variance, below, above, normal, size, smaller_class, np.zeros(groups, bool), "delong")
    # A perfect ranking shows no variance, though the next rows may well spoil it.
    return treated_as_share(estimate, ~(variance > ROUNDING**2) | (smaller_class < 2))


def bounds_of_mean(design: Design, mean: Mean) -> tuple[float, float]:
    """Returns the least and the greatest value that a mean can have."""
    if design.classifies and not design.scale:
        return 0.0, np.inf if mean.term == Term.LOG_LOSS else 1.0
    return -np.inf if mean.term in _SIGNED_TERMS else 0.0, np.inf


def _negated(mean: Estimate) -> Estimate:
    """Returns the estimate of an unbounded mean for the values with the opposite sign."""
    return replace(mean, value=-mean.value, variance_below=mean.variance_above, variance_above=mean.variance_below)


def _estimate_of_mean(stats: GroupStatistics, mean: Mean, value: FloatArray) -> Estimate:
    """Returns a t estimate, or that of a rate where every row's term is 0 or 1."""
    summary, design = stats.summary, stats.summary.design
    rows, weight, squares = (mean.total(summary.sums[term]) for term in (Term.ROWS, Term.WEIGHT, Term.WEIGHT_SQUARED))
    within_0_and_1 = design.classifies and not design.scale
    scores_are_decisions = within_0_and_1 and len(design.predicted) <= 2 and summary.cells.hold_only_0_and_1
    if mean.term == Term.MISCLASSIFIED or (scores_are_decisions and mean.term in (Term.SCORE, Term.SQUARED_ERROR)):
        moments = summary.moments.get(mean.term)
        squares_in = mean.total(moments.reweighted_first if moments else summary.sums[mean.term])
        return rate_estimate(value, rows, weight, squares_in, squares - squares_in)
    own = spread.distribution(stats, mean)
    variance = variance_of_mean(weight, squares, spread.sum_of_squares(stats, mean, value), rows, own.variance)
    estimate = mean_estimate(value, variance, divide(weight**2, squares), rows, bounds_of_mean(design, mean))
    shift = np.zeros(len(value))
    if moments := summary.moments.get(mean.term):
        shift = value - moments.center - divide(mean.total(moments.first), rows)
    below, above = _allowing_for_skew(stats, estimate.variance, estimate.effective_size, own, shift)
    return replace(estimate, variance_below=below, variance_above=above)


def _allowing_for_skew(
    stats: GroupStatistics, variance: FloatArray, size: FloatArray, own: Distribution, shift: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Returns the variances for the lower and upper limit. The groups of one variable and stratum are pooled.

    `shift` is the weighted mean minus the unweighted one.
    """
    pools = pools_of(stats.summary.groups)
    pooled = own.pooled(pools, len(np.unique(pools))).take(pools)
    return variances_for_limits(variance, size, own, pooled, skewness_from_weights(shift, size, own))
