"""Each group's mean under two models, and the AUC of both, from sums over the rows that can be added."""

from math import comb

import numpy as np

from fairness.stats.estimate import RELIABLE_SIZE, FloatArray, IntArray
from fairness.stats.paired import PairedEstimate

# The sums of w^i a^j d^k that are kept, as (i, j, k), for the champion's value a and the row's change d.
_POWERS = (
    (0, 0, 0),
    *((1, 0, 0), (1, 1, 0), (1, 0, 1), (1, 0, 2)),
    *((2, 0, 0), (2, 1, 0), (2, 2, 0), (2, 1, 1), (2, 0, 1), (2, 0, 2)),
    *((degree, 0, power) for degree in (3, 4) for power in range(degree + 1)),
)
# Student's t has no variance with fewer degrees of freedom.
_MIN_DEGREES_OF_FREEDOM = 2
# By the Cornish-Fisher expansion, a skewness s moves a 95% limit by s (2 z^2 + 1) / (6 z) of its margin.
_WIDENING_BY_SKEWNESS = 0.74


def mean_sums(
    group: IntArray,
    groups: int,
    champion: FloatArray,
    challenger: FloatArray,
    weight: FloatArray | None = None,
    frequency: FloatArray | None = None,
) -> FloatArray:
    """Returns what `paired_mean` needs, with a line for each group. Rows whose `group` is negative are left out."""
    kept = group >= 0
    group, first = group[kept], champion[kept].astype(np.float64)
    change, count = challenger[kept] - first, np.ones(len(group)) if frequency is None else frequency[kept]
    of_weight = {power: count if weight is None else count * weight[kept] ** power for power in range(5)}
    square = change * change
    of_first, of_change = (1, first, first * first), (1, change, square, square * change, square * square)
    terms = (of_weight[i] * of_first[j] * of_change[k] for i, j, k in _POWERS)
    return np.column_stack([np.bincount(group, term, groups) for term in terms]).astype(np.float64)


@np.errstate(divide="ignore", invalid="ignore")
def paired_mean(sums: FloatArray, *, pool: bool = True) -> PairedEstimate:
    """Returns the weighted means of both models, with linearized variances.

    The degrees of freedom are Satterthwaite's, from the kurtosis of the changes, so they are few where a handful of
    rows carry the change, and skewed changes widen the variance. A small group may have missed such rows altogether.
    So with `pool`, the changes in a group under `RELIABLE_SIZE` are taken to vary at least as much as those within all
    groups.
    """
    total = dict(zip(_POWERS, sums.T, strict=True))
    weight, squares = total[1, 0, 0], total[2, 0, 0]
    first, change, size = total[1, 1, 0] / weight, total[1, 0, 1] / weight, weight**2 / squares
    of_first = np.maximum(total[2, 2, 0] - 2 * first * total[2, 1, 0] + first**2 * squares, 0)
    of_change = np.maximum(total[2, 0, 2] - 2 * change * total[2, 0, 1] + change**2 * squares, 0)
    of_both = total[2, 1, 1] - first * total[2, 0, 1] - change * total[2, 1, 0] + first * change * squares
    third, fourth = (sum(comb(n, k) * total[n, 0, k] * (-change) ** (n - k) for k in range(n + 1)) for n in (3, 4))
    freedom = np.fmin(2 / np.maximum(fourth / of_change**2 - 1 / size, 0), size - 1)

    scale = np.where(total[0, 0, 0] > 1, size / (size - 1) / weight**2, np.nan)
    spread = np.maximum(total[1, 0, 2] - change**2 * weight, 0)
    row_variance = np.maximum(spread / weight, np.nansum(spread) / weight.sum() if pool else 0)
    added = np.where(size < RELIABLE_SIZE, np.maximum(row_variance / size - of_change * scale, 0), 0)
    # The skewness of a mean cannot pass 1, unless rounding is all that varies.
    skewness = np.minimum(np.nan_to_num(np.abs(third) / of_change**1.5), 1)
    added += (of_change * scale + added) * ((1 + _WIDENING_BY_SKEWNESS * skewness) ** 2 - 1)
    return PairedEstimate(
        champion=first,
        challenger=first + change,
        champion_variance=of_first * scale + added / 2,
        challenger_variance=np.maximum(of_first + 2 * of_both + of_change, 0) * scale + added / 2,
        change_variance=of_change * scale + added,
        degrees_of_freedom=np.fmax(freedom, np.fmin(_MIN_DEGREES_OF_FREEDOM, np.fmax(size - 1, 1))),
        rows=total[0, 0, 0],
        bounds=(-np.inf, np.inf),
    )


@np.errstate(divide="ignore", invalid="ignore")
def paired_auc(sums: FloatArray) -> PairedEstimate:
    """Returns both AUCs as one group, with the variances of DeLong, DeLong and Clarke-Pearson (1988).

    `sums` are the `mean_sums` of the rows' placements, for the non-events and then the events. An event's placement is
    the share of the non-events that it outscores, and a non-event's is the share of the events that outscore it.
    """
    sides = paired_mean(sums, pool=False)
    variance = sides.change_variance.sum(keepdims=True)
    freedom = variance**2 / (sides.change_variance**2 / sides.degrees_of_freedom).sum()
    has_both = 1.0 if (sides.rows > 0).all() else np.nan
    return PairedEstimate(
        champion=sides.champion[1:] * has_both,
        challenger=sides.challenger[1:] * has_both,
        champion_variance=sides.champion_variance.sum(keepdims=True),
        challenger_variance=sides.challenger_variance.sum(keepdims=True),
        change_variance=variance,
        degrees_of_freedom=np.where(variance > 0, freedom, np.inf),
        rows=sides.rows.min(keepdims=True),
    )


@np.errstate(divide="ignore", invalid="ignore")
def placements(non_events: FloatArray, events: FloatArray) -> FloatArray:
    """Returns the placement of a non-event and of an event at each score, from their weights at the ascending scores.

    The result has one line for each outcome. Ties count half.
    """
    below = [(np.cumsum(weights) - weights / 2) / weights.sum() for weights in (non_events, events)]
    return np.stack([1 - below[1], below[0]])


def auc_of_rows(
    champion: FloatArray,
    challenger: FloatArray,
    response: FloatArray,
    weight: FloatArray | None = None,
    frequency: FloatArray | None = None,
) -> PairedEstimate:
    """Returns `paired_auc` for rows in memory. A high score means the event, and `response` is 1, 0 or NaN."""
    outcome = np.where(np.isnan(response), -1, response).astype(np.int64)
    mass = (1.0 if weight is None else weight) * (1.0 if frequency is None else frequency)

    def placed(scores: FloatArray) -> FloatArray:
        distinct, rank = np.unique(scores, return_inverse=True)
        weights = (np.bincount(rank, mass * (outcome == side), len(distinct)).astype(float) for side in (0, 1))
        return np.asarray(placements(*weights)[outcome, rank])

    return paired_auc(mean_sums(outcome, 2, placed(champion), placed(challenger), weight, frequency))
