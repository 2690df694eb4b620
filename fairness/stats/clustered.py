"""Intervals for rates and paired differences where rows come in clusters, such as the sentences of one template.

`tail` is the chance that the truth lies beyond one end of an interval: 0.025 for a 95% interval.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri, stdtrit

from fairness.stats.estimate import FloatArray

Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Difference:
    """A difference of two rates, with its standard error and the degrees of freedom of its t distribution."""

    value: float
    error: float
    degrees_of_freedom: float

    def interval(self, tail: float) -> tuple[float, float]:
        """Returns value +- t error, within -1 and 1. With a single cluster, any difference is possible."""
        margin = -stdtrit(self.degrees_of_freedom, tail) * self.error if self.degrees_of_freedom > 0 else np.inf
        return float(max(self.value - margin, -1)), float(min(self.value + margin, 1))


def effective_clusters(clusters: Codes) -> float:
    """Returns the number of equal clusters that these are worth: (sum of sizes)^2 / sum of squared sizes."""
    return float(len(clusters) ** 2 / np.square(np.bincount(clusters)).sum())


def clustered_variance(values: FloatArray, clusters: Codes) -> float:
    """Returns the cluster-robust variance of the mean, with Bell and McCaffrey's correction for large clusters."""
    shares = np.bincount(clusters) / len(values)
    totals = np.bincount(clusters, values - values.mean()) / len(values)
    return float((totals**2 / (1 - shares)).sum()) if shares.max() < 1 else 0.0


def rate_interval(hits: FloatArray, clusters: Codes, tail: float) -> tuple[float, float]:
    """Returns Clopper and Pearson's interval of a rate p at the effective size p (1 - p) / variance.

    The variance allows for one unseen cluster that is all the other way, since rare errors often come in few clusters.
    As Korn and Graubard propose, the size shrinks by (z / t)^2 for an estimated variance. It lies between the
    effective number of clusters, which also serves for a rate of 0 or 1, and the number of rows.
    """
    rate, size = hits.mean(), effective_clusters(clusters)
    if 0 < rate < 1 and size > 1:
        variance = max(clustered_variance(hits, clusters), rate * (1 - rate) / len(hits)) + 1 / size**2
        size = max(size, rate * (1 - rate) / variance * (ndtri(tail) / stdtrit(size - 1, tail)) ** 2)
    count = rate * size
    low = betaincinv(count, size - count + 1, tail) if rate > 0 else 0
    high = betaincinv(count + 1, size - count, 1 - tail) if rate < 1 else 1
    return float(low), float(high)


def unseen_variance(changes: FloatArray, clusters: Codes) -> float:
    """Returns the variance that two more clusters would add to the mean change, one in each direction.

    Each is as large as the largest that was seen, or 1 if nothing changed. Without them, a few clusters that agree
    would give an interval of no width. For clusters of one row, this is close to Bonett and Price's adjustment.
    """
    largest = np.abs(np.bincount(clusters, changes) / np.maximum(np.bincount(clusters), 1)).max()
    return float(2 * ((largest or 1) / effective_clusters(clusters)) ** 2)


def paired_difference(changes: FloatArray, clusters: Codes, crossed: Codes | None = None) -> Difference:
    """Returns the mean of each row's change. `crossed` is a second clustering, such as the name in each sentence.

    The second clustering adds whatever variance it has beyond that of independent rows.
    """
    variance = clustered_variance(changes, clusters) + unseen_variance(changes, clusters)
    if crossed is not None:
        variance += max(clustered_variance(changes, crossed) - clustered_variance(changes, np.arange(len(changes))), 0)
    return Difference(float(changes.mean()), float(np.sqrt(variance)), effective_clusters(clusters) - 1)
