"""The cautious intervals that verdicts and checks rest on.

HC1 estimates a group's variance from that group's own residuals. Those of a small group with skewed values usually
lack the rare large one, so its interval is too narrow just when its mean is furthest off.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr

from fairness.stats.estimate import MAX_DEGREES_OF_FREEDOM, FloatArray, t_quantile
from fairness.stats.regression import Errors

# A gap that rests on fewer effective rows gets at least the pooled variance.
_TRUSTED_ROWS = 1_000
# Where the features determine the target, a gap under this share of the target's spread is rounding.
_ROUNDING = 1e-9
# As in Agresti and Coull's interval (1998), a rate's variance allows for this many events that were not seen.
_UNSEEN_EVENTS = 2


@dataclass(frozen=True)
class Cautious:
    """A figure for each group, with a standard error that does not run short and its degrees of freedom."""

    value: FloatArray
    error: FloatArray
    degrees_of_freedom: FloatArray

    @classmethod
    def of_gaps(cls, value: FloatArray, errors: Errors, spread: float, *, is_binary: bool) -> Self:
        """Returns the gaps of a linear model, whose target has the standard deviation `spread`."""
        rows = errors.effective_rows
        variance = np.maximum(errors.robust_variance, errors.pooled_variance * (rows < _TRUSTED_ROWS))
        variance = variance + is_binary * _UNSEEN_EVENTS / rows**2
        error = np.maximum(np.sqrt(variance), _ROUNDING * spread)
        return cls(value, error, (rows - 1).clip(1, MAX_DEGREES_OF_FREEDOM))

    @property
    def p_value(self) -> FloatArray:
        """The two-sided p-value of each figure against zero."""
        return np.asarray(2 * stdtr(self.degrees_of_freedom, -np.abs(self.value) / self.error))

    def margin(self, tail: float) -> FloatArray:
        """Returns half the width of the interval whose each end is wrong with the chance `tail`."""
        return self.error * t_quantile(self.degrees_of_freedom, tail)

    def largest_size(self, tail: float) -> tuple[int, float, float]:
        """Returns the group whose figure is furthest from zero, and the interval of the largest true distance.

        The lower end allows for the number of groups, after Bonferroni. The upper end need not: it is wrong only if
        that of the group with the truly largest distance is.
        """
        size = np.abs(self.value)
        low = np.nanmax(size - self.margin(tail / np.count_nonzero(~np.isnan(size))))
        return int(np.nanargmax(size)), max(float(low), 0), float(np.nanmax(size + self.margin(tail)))
