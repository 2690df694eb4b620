"""Confidence intervals for the largest gap and the lowest ratio among several groups.

Bonferroni's correction divides the risk `alpha` among all pairs of groups. The intervals then hold for all pairs at
once, and so also for whichever pair turned out to be extreme. With a `reference`, the position of one group, only the
pairs with that group count. Every group must have a value.
"""

from dataclasses import dataclass

import numpy as np

from fairness.stats.estimate import Estimate, IntArray, Interval, confidence_interval, spanning
from fairness.stats.pairs import difference_interval, ratio_interval

# With more groups, the risk is divided among the groups instead, which needs no list of all pairs.
_MAX_PAIRED_GROUPS = 200


@dataclass(frozen=True)
class LargestGap:
    """The limits of the largest gap. `clearest` is the pair of groups that gives `low`, the higher group first."""

    low: float
    high: float
    clearest: tuple[int, int]


def largest_gap(estimate: Estimate, alpha: float, reference: int | None = None) -> LargestGap:
    """Returns the interval of the highest value minus the lowest, or of the largest distance from the reference."""
    groups = len(estimate.value)
    if reference is None and groups > _MAX_PAIRED_GROUPS:
        own = confidence_interval(estimate, alpha / (2 * groups), exact=True)
        top, bottom = int(np.argmax(own.low)), int(np.argmin(own.high))
        return LargestGap(max(own.low[top] - own.high[bottom], 0.0), own.high.max() - own.low.min(), (top, bottom))
    first, second = _ordered_pairs(groups, reference)
    by_estimator = (confidence_interval(each, alpha / len(first), exact=True) for each in estimate.by_each_estimator)
    gaps = spanning([difference_interval(own.take(first), own.take(second)) for own in by_estimator])
    # Rounded, so that a tie goes to the first pair whatever the order of the rows was.
    best = int(np.argmax(np.round(gaps.low, 12)))
    return LargestGap(max(gaps.low[best], 0.0), gaps.high.max(), (int(first[best]), int(second[best])))


@np.errstate(divide="ignore")
def lowest_ratio(estimate: Estimate, alpha: float, reference: int | None = None) -> tuple[float, float]:
    """Returns the limits of the lowest rate over the highest, or of the lowest other rate over the reference's."""
    groups = len(estimate.value)
    if reference is None and groups > _MAX_PAIRED_GROUPS:
        own = confidence_interval(estimate, alpha / (2 * groups), exact=True)
        return own.low.min() / own.high.max(), min(own.high.min() / own.low.max(), 1.0)
    first, second = _ordered_pairs(groups, reference)
    own = confidence_interval(estimate, alpha / len(first), exact=True)
    # A rate that is estimated from group probabilities can be negative, whereas the true one cannot.
    own = Interval(np.maximum(own.value, 0), np.maximum(own.low, 0), np.maximum(own.high, 0), own.shared_rows)
    if reference is not None:
        first, second = first[: groups - 1], second[: groups - 1]
    ratios = ratio_interval(own.take(first), own.take(second))
    return ratios.low.min(), min(ratios.high.min(), 1.0 if reference is None else np.inf)


def _ordered_pairs(groups: int, reference: int | None) -> tuple[IntArray, IntArray]:
    """Returns the positions of each pair in both orders. Pairs that have the reference second come first."""
    if reference is None:
        first, second = np.nonzero(~np.eye(groups, dtype=bool))
        return first, second
    others, same = np.delete(np.arange(groups), reference), np.full(groups - 1, reference)
    return np.concatenate([others, same]), np.concatenate([same, others])
