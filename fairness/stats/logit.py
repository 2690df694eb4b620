"""Weighted logistic regression by Newton's method, from sums over blocks of rows that can be added.

Blocks are laid out as in `fairness.stats.regression`, with the intercept first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from fairness.stats.estimate import FloatArray
from fairness.stats.regression import dependent_columns, inverse

# Each step is a pass over the table. A fit that exists takes five to ten.
MAX_STEPS = 30
# Newton's method doubles the correct digits, so after a step this small about ten are right.
_LAST_STEP = 1e-5
# A log likelihood that has shrunk to this share of the intercept's means that nearly every row is predicted exactly.
_NEARLY_EXACT = 1e-3
# A step separates the outcomes if it improves some row's log odds by the first amount, and harms none by the second.
_LEAST_GAIN, _MOST_LOSS = 0.5, 1e-4


@dataclass(frozen=True)
class NewtonSums:
    """The log likelihood of some rows with its derivatives, and how the last step changed those rows.

    Attributes:
        outcomes: The weights of the non-events and of the events.
        worst: The smallest change that the step made to a row's log odds of its own outcome, and `best` the largest.
        misclassified: The number of rows whose own outcome gets a probability of at most a half.
    """

    log_likelihood: float
    gradient: FloatArray
    information: FloatArray
    outcomes: FloatArray
    worst: float
    best: float
    misclassified: int

    @classmethod
    def of(
        cls, block: FloatArray, events: FloatArray, weight: FloatArray, coefficients: FloatArray, step: FloatArray
    ) -> "NewtonSums":
        """Returns the sums of a block whose rows have `events` of 0 or 1."""
        sign = 2 * events - 1
        margin, change = sign * (coefficients @ block), sign * (step @ block)
        miss = expit(-margin)
        scaled = block * np.sqrt(weight * miss * (1 - miss))
        return cls(
            -float(weight @ np.logaddexp(0, -margin)),
            block @ (weight * sign * miss),
            scaled @ scaled.T,
            np.array([weight @ (1 - events), weight @ events]),
            float(change.min(initial=np.inf)),
            float(change.max(initial=-np.inf)),
            int(np.count_nonzero(margin <= 0)),
        )

    def __add__(self, other: "NewtonSums") -> "NewtonSums":
        return NewtonSums(
            self.log_likelihood + other.log_likelihood,
            self.gradient + other.gradient,
            self.information + other.information,
            self.outcomes + other.outcomes,
            min(self.worst, other.worst),
            max(self.best, other.best),
            self.misclassified + other.misclassified,
        )

    @property
    def shows_separation(self) -> bool:
        """Whether the likelihood can rise without end, because some columns tell the outcome of some rows for sure."""
        null = float(self.outcomes @ np.log(self.outcomes / self.outcomes.sum()))
        is_exact = not self.misclassified or self.log_likelihood > _NEARLY_EXACT * null
        return is_exact or (self.best > _LEAST_GAIN and self.worst > -_MOST_LOSS)


@dataclass(frozen=True)
class Logit:
    """The outcome of a fit.

    Attributes:
        coefficients: One for each column. With any status but `converged` they mean nothing.
        estimated: The columns that were estimated. Each other one depends on these, and has kept its starting value.
        dependent: For each of those others, the columns that it depends on.
        last_step: Under separation, it is large for the columns that cause it.
    """

    status: Literal["converged", "separated", "not_converged"]
    coefficients: FloatArray
    estimated: list[int]
    dependent: dict[int, list[int]]
    last_step: FloatArray


def fit_logit(
    sums_at: Callable[[FloatArray, FloatArray], NewtonSums], start: FloatArray, order: Sequence[int], scale: FloatArray
) -> Logit:
    """Returns the coefficients with the greatest likelihood.

    Args:
        sums_at: Returns the sums over all rows, given the coefficients and the step that led to them.
        start: The first coefficients.
        order: The columns beside the intercept. Of several that depend on each other, the last is not estimated.
        scale: A typical change in each column, by which the size of a step is judged.
    """
    coefficients, step = start, np.zeros(len(start))
    sums = sums_at(coefficients, step)
    if not sums.outcomes.all():
        return Logit("separated", coefficients, [], {}, step)
    dependent = dependent_columns(sums.information, order)
    free = [0, *(column for column in order if column not in dependent)]
    reached = -np.inf
    for _ in range(MAX_STEPS):
        if sums.shows_separation:
            return Logit("separated", coefficients, free, dependent, step if step.any() else coefficients)
        if sums.log_likelihood < reached * (1 + 1e-10):
            step = step / 2
            coefficients = coefficients - step
        else:
            try:
                covariance = inverse(sums.information[np.ix_(free, free)])
            except ValueError:
                # The probabilities of all the rows that tell two columns apart have reached 0 or 1.
                return Logit("separated", coefficients, free, dependent, step)
            reached, step = sums.log_likelihood, np.zeros(len(start))
            step[free] = covariance @ sums.gradient[free]
            coefficients = coefficients + step
            if np.abs(step * scale).max() < _LAST_STEP:
                return Logit("converged", coefficients, free, dependent, step)
        sums = sums_at(coefficients, step)
    return Logit("not_converged", coefficients, free, dependent, step)


def effect_sums(block: FloatArray, weight: FloatArray, coefficients: FloatArray, groups: slice) -> FloatArray:
    """Returns the weighted sum of each group's discrete change over a block, with its gradient.

    The change is a row's probability as a member of the group, minus that as a member of the reference. The result has
    a line for each of the columns `groups`: the gradient by coefficient, and then the sum itself.
    """
    as_reference = block.copy()
    as_reference[groups] = 0
    log_odds = coefficients @ as_reference
    base, member = expit(log_odds), expit(log_odds + coefficients[groups, None])
    slopes = member * (1 - member) * weight
    gradients = (slopes - base * (1 - base) * weight) @ as_reference.T
    gradients[:, groups] = np.diag(slopes.sum(axis=1))
    return np.column_stack([gradients, (member - base) @ weight])
