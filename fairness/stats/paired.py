"""Estimates of one figure under two models on the same rows, and the confidence interval of its change.

The first model is the champion and the second the challenger. `alpha` is the chance that an interval misses: 0.05 for
a 95% interval.
"""

from dataclasses import dataclass

import numpy as np

from fairness.stats.estimate import FloatArray, PerGroup, t_quantile


@dataclass(frozen=True)
class PairedEstimate(PerGroup):
    """A rate, mean or AUC in each group under both models. Different groups are independent.

    Attributes:
        champion_variance: The sampling variance of the champion's value, or NaN where that is unknown.
        challenger_variance: The same for the challenger.
        change_variance: The same for their difference. It is small where the models mostly agree.
        degrees_of_freedom: Those of the t distribution of the difference, or infinity for a normal one.
        rows: The number of rows behind the figure, under the model that has fewer.
        bounds: The least and the greatest value that is possible.
    """

    champion: FloatArray
    challenger: FloatArray
    champion_variance: FloatArray
    challenger_variance: FloatArray
    change_variance: FloatArray
    degrees_of_freedom: FloatArray
    rows: FloatArray
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def covariance(self) -> FloatArray:
        """The covariance of the two models' values in each group."""
        return (self.champion_variance + self.challenger_variance - self.change_variance) / 2


@dataclass(frozen=True)
class Change:
    """A figure under both models, and the confidence limits of its change. What is undefined is NaN."""

    champion: float = np.nan
    challenger: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @property
    def value(self) -> float:
        """The challenger's figure minus the champion's."""
        return self.challenger - self.champion


def changes(estimate: PairedEstimate, alpha: float) -> list[Change]:
    """Returns each group's change, with the limits change +- t sqrt(variance)."""
    value, widest = estimate.challenger - estimate.champion, estimate.bounds[1] - estimate.bounds[0]
    margin = t_quantile(estimate.degrees_of_freedom, alpha / 2) * np.sqrt(estimate.change_variance)
    low, high = np.maximum(value - margin, -widest), np.minimum(value + margin, widest)
    return [Change(*row) for row in np.column_stack([estimate.champion, estimate.challenger, low, high]).tolist()]
