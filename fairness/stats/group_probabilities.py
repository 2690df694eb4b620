"""Estimates each group's mean when every row has only a probability for each group.

Below, b is a row's probabilities, which add up to 1, y its value, w its weight, and d is 1 if the row counts in the
mean and otherwise 0. Both estimators are a ratio m(y) / m(d), where y is 0 wherever d is:

    weighted:  m(y) = sum(w b y) / sum(w b)
    linear:    m(y) = the weighted least-squares coefficients of y on b, without an intercept

The groups share their rows, so their estimates are correlated. The covariance is the sandwich, with the delta method
for the ratio. It needs the residuals, which are unknown until all rows are read. So one pass sums the products of up
to four probabilities, from which the sum of squares of any residual follows.
"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from fairness.stats.estimate import BoolArray, FloatArray

Estimator = Literal["linear", "weighted"]
ESTIMATORS: tuple[Estimator, ...] = ("linear", "weighted")
# A block of this many numbers stays in the processor's cache.
_BLOCK_NUMBERS = 300_000
# Probabilities count as collinear from this condition number on. Those stored in 32 bits differ by about 1e-7.
_COLLINEAR = 1e-11


@dataclass(frozen=True)
class ProbabilitySums:
    """Sums over rows, for several values y. A pair is the product of two probabilities, each pair once.

    Attributes:
        products: sum(w b b'), per group and group.
        values: sum(w y b), per value and group.
        powers: sum(w y^2) and sum(w y^3), per value.
        pairs_by_square: sum(w^2 y^2 pair), per value and pair.
        triples: sum(w^2 y b pair), per value, group and pair.
        quadruples: sum(w^2 pair pair), per pair and pair.
    """

    products: FloatArray
    values: FloatArray
    powers: FloatArray
    pairs_by_square: FloatArray
    triples: FloatArray
    quadruples: FloatArray

    @classmethod
    def of(
        cls, probabilities: FloatArray, values: FloatArray, frequency: FloatArray, weight: FloatArray
    ) -> "ProbabilitySums":
        """Returns the sums. `probabilities` and `values` have a line for each group or value, and the rows across."""
        groups, (first, second) = len(probabilities), np.triu_indices(len(probabilities))
        size = max(_BLOCK_NUMBERS // (groups * (len(values) + groups)), 100)

        def of_block(rows: slice) -> ProbabilitySums:
            b, y, once = probabilities[:, rows], values[:, rows], frequency[rows] * weight[rows]
            pairs, squares = b[first] * b[second], y * y
            weighted, weighted_pairs = (b * once).T, (pairs * (once * weight[rows])).T
            by_value = (y[:, None] * b).reshape(len(y) * groups, -1)
            triples = (by_value @ weighted_pairs).reshape(len(y), groups, len(pairs))
            powers = np.column_stack([squares @ once, (squares * y) @ once])
            return cls(b @ weighted, y @ weighted, powers, squares @ weighted_pairs, triples, pairs @ weighted_pairs)

        blocks = (of_block(slice(start, start + size)) for start in range(size, len(weight), size))
        return sum(blocks, of_block(slice(size)))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.add, vars(self).values(), vars(other).values()))

    @property
    def weights(self) -> FloatArray:
        """sum(w b) for each group."""
        return np.asarray(self.products.sum(axis=1))

    @cached_property
    def _pair_of(self) -> np.ndarray:
        """The position of each group and group among the pairs."""
        positions = np.zeros(self.products.shape, np.int64)
        positions[np.triu_indices(len(positions))] = np.arange(len(self.quadruples))
        return np.asarray(np.maximum(positions, positions.T))

    def cubes(self, combination: FloatArray) -> FloatArray:
        """Returns sum(w^2 y b b b) per three groups, where y is a combination of the values."""
        return np.asarray(np.tensordot(combination, self.triples, 1)[:, self._pair_of])

    def score_products(self, mean: "Ratio") -> FloatArray:
        """Returns sum(w^2 u u') for u = (y b, d b, b b'). Every estimate's error is a sum over rows of w c'u."""
        groups = len(self.products)
        of_y, of_d = self.cubes(mean.numerator), self.cubes(mean.denominator)
        # The probabilities add up to 1, so a sum over one group takes one factor b away.
        y_times_d, d_squared = of_y.sum(axis=2), of_d.sum(axis=2)
        y_squared = (mean.numerator**2 @ self.pairs_by_square)[self._pair_of]
        of_y, of_d, pairs = of_y.reshape(groups, -1), of_d.reshape(groups, -1), self._pair_of.ravel()
        quadruples = self.quadruples[np.ix_(pairs, pairs)]
        return np.block([[y_squared, y_times_d, of_y], [y_times_d, d_squared, of_d], [of_y.T, of_d.T, quadruples]])


@dataclass(frozen=True)
class Ratio:
    """A mean, by how much of each value goes into y and into d. At most one of y's values is not 0 in any row."""

    numerator: FloatArray
    denominator: FloatArray


@dataclass(frozen=True)
class GroupMeans:
    """One mean in each group.

    Attributes:
        value: The estimate, or NaN where m(d) is not above 0.
        coefficients: The c of `ProbabilitySums.score_products`, per group.
        covariance: The covariance of the estimates.
        own_size: One over the part of the variance that the group's own members add for each unit of theirs. With
            probabilities of 0 and 1 it is Kish's effective size.
        denominator_noise: The relative variance of m(d), beyond what a known group of `own_size` would have.
    """

    value: FloatArray
    coefficients: FloatArray
    covariance: FloatArray
    own_size: FloatArray
    denominator_noise: FloatArray


@dataclass(frozen=True)
class Fit:
    """One estimator on some sums. Groups that are not `used` are left out of the regression."""

    sums: ProbabilitySums
    estimator: Estimator
    used: BoolArray

    @cached_property
    @np.errstate(divide="ignore", invalid="ignore")
    def _regression(self) -> tuple[FloatArray, BoolArray]:
        """The pseudo-inverse of sum(w b b'), and which groups' coefficients it determines."""
        norms = np.sqrt(np.diag(self.sums.products))
        scale = np.where(self.used & (norms > 0), 1 / norms, 0)
        scaled = self.sums.products * np.outer(scale, scale)
        inverse = np.linalg.pinv(scaled, _COLLINEAR, hermitian=True)
        return inverse * np.outer(scale, scale), np.diag(inverse @ scaled) > 1 - 1e-4

    @property
    @np.errstate(divide="ignore", invalid="ignore")
    def information(self) -> FloatArray:
        """What a group's expected row is worth to the linear estimator: 1 if groups are known, and 0 if collinear."""
        inverse, is_determined = self._regression
        return np.where(is_determined, 1 / (np.diag(inverse) * self.sums.weights), 0)

    @cached_property
    @np.errstate(divide="ignore")
    def _projection(self) -> FloatArray:
        """The matrix that turns sum(w b y) into m(y)."""
        if self.estimator == "linear":
            return self._regression[0]
        return np.diag(np.where(self.used & (self.sums.weights > 0), 1 / self.sums.weights, 0))

    @cached_property
    def means(self) -> FloatArray:
        """m(y) per value and group. It is NaN where the regression does not determine it."""
        is_determined = self._regression[1] | (self.estimator == "weighted")
        return np.where(is_determined, self.sums.values @ self._projection, np.nan)

    @np.errstate(divide="ignore", invalid="ignore")
    def estimate(self, mean: Ratio) -> GroupMeans:
        """Returns a mean in each group, with its covariance."""
        project, groups = self._projection, len(self.used)
        of_y, of_d = (each @ self.sums.values @ project for each in (mean.numerator, mean.denominator))
        is_defined = mean.denominator @ self.means > 0
        value, per_d = np.where(is_defined, of_y / of_d, 0), project * np.where(is_defined, 1 / of_d, 0)[:, None]

        def less_fitted(fitted: FloatArray) -> FloatArray:
            """Returns the coefficients of b b' that make a residual. The weighted estimator fits nothing."""
            return -(per_d[:, :, None] * fitted[..., None, :]).reshape(groups, -1) * (self.estimator == "linear")

        products = self.sums.score_products(mean)
        coefficients = np.hstack([per_d, -value[:, None] * per_d, less_fitted(of_y - value[:, None] * of_d)])
        of_denominator = np.hstack([np.zeros_like(per_d), per_d, less_fitted(of_d)])
        # A row is in group k with the chance b_k, and moves its estimate by w (per_d[k] @ b) times its residual. So
        # `own` sums the squares of those factors over the group's expected members.
        own = np.einsum("ki,kj,ijk->k", per_d, per_d, self.sums.cubes(mean.denominator))
        noise = np.einsum("ki,ij,kj->k", of_denominator, products, of_denominator) - own
        return GroupMeans(
            value=np.where(is_defined, value, np.nan),
            coefficients=coefficients,
            covariance=coefficients @ products @ coefficients.T,
            own_size=np.where(is_defined & (own > 0), 1 / own, np.nan),
            denominator_noise=np.maximum(noise, 0) * (self.estimator == "linear"),
        )


@np.errstate(divide="ignore", invalid="ignore")
def errors_against_known(
    estimated: GroupMeans, mean: Ratio, by_group: Mapping[int, ProbabilitySums]
) -> tuple[FloatArray, FloatArray]:
    """Returns each group's true mean, and the variance of its estimate minus that mean.

    `by_group` splits the rows behind `estimated` by their true group. Both figures come from the same rows, so much of
    their sampling error cancels.
    """
    groups = len(estimated.value)
    known, variance = np.full(groups, np.nan), np.zeros(groups)
    for group, sums in by_group.items():
        total, weight = (np.sum(each @ sums.values) for each in astuple(mean))
        coefficients = estimated.coefficients.copy()
        if weight > 0:
            known[group] = total / weight
            coefficients[group, : 2 * groups] -= np.repeat([1, -known[group]], groups) / weight
        variance += np.einsum("ki,ij,kj->k", coefficients, sums.score_products(mean), coefficients)
    return known, np.maximum(variance, 0)
