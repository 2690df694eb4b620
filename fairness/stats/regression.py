"""Weighted least squares from cross-products that can be added, with heteroscedasticity-robust standard errors.

A block of rows is a matrix with one line for each column of the model and one entry for each row of the table. Its
first line holds ones, for the intercept.

References: MacKinnon and White (1985) for HC1, and Gelbach (2016) for the decomposition of a change in a coefficient.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from fairness.stats.estimate import FloatArray

Key = TypeVar("Key", bound=Hashable)
# A column depends on others if they leave less than this share of its variance. Rounding leaves about 1e-14.
_DEPENDENT = 1e-10
# In standard deviations, a smaller part in such a dependence is rounding.
_NEGLIGIBLE_PART = 1e-4


@dataclass(frozen=True)
class Moments(Generic[Key]):
    """The weighted sums of products of named columns. The first of `keys` is the intercept.

    Two can be added although their columns differ: a column that one of them lacks is zero in all its rows.

    Attributes:
        products: The sum of w (x - origin)(x - origin)' over the rows.
        origins: What was subtracted from each column, so that a large offset costs no digits. It is 0 for an
            indicator, and NaN for a column without any value.
        missing: For a column with missing values, the column that marks them. They count as lying at the origin.
    """

    keys: tuple[Key, ...]
    products: FloatArray
    origins: FloatArray
    missing: Mapping[Key, Key]

    def __add__(self, other: "Moments[Key]") -> "Moments[Key]":
        keys, missing = tuple(dict.fromkeys(self.keys + other.keys)), {**self.missing, **other.missing}
        one, two = self.select(keys), other.select(keys)
        # The origin of more rows is nearer to the mean of all.
        keeps_first = np.isnan(two.origins) | (~np.isnan(one.origins) & (one._present() >= two._present()))
        origins = np.where(keeps_first, one.origins, two.origins)
        return Moments(keys, one._products_around(origins) + two._products_around(origins), origins, missing)

    def select(self, keys: Sequence[Key]) -> "Moments[Key]":
        """Returns the moments of these columns, in this order."""
        positions = {key: at for at, key in enumerate(self.keys)}
        chosen = [positions.get(key, -1) for key in keys]
        products = np.pad(self.products, (0, 1))[np.ix_(chosen, chosen)]
        return Moments(tuple(keys), products, np.append(self.origins, 0)[chosen], self.missing)

    def renamed(self, names: Sequence[Key]) -> "Moments[Key]":
        """Returns the moments with a new name for each column. Indicators that get the same name are added up."""
        positions = {key: at for at, key in enumerate(dict.fromkeys(names))}
        into = np.eye(len(positions))[[positions[name] for name in names]]
        origins = np.zeros(len(positions))
        origins[into.argmax(axis=1)] = self.origins
        return Moments(tuple(positions), into.T @ self.products @ into, origins, self.missing)

    def with_missing_at_means(self) -> "Moments[Key]":
        """Returns the moments in which each missing value lies at its column's mean, whatever the order of the rows."""
        is_moved = np.array([key in self.missing for key in self.keys]) & ~np.isnan(self.origins)
        origins = self.origins + np.divide(self.products[0], self._present(), np.zeros(len(self.keys)), where=is_moved)
        return Moments(self.keys, self._products_around(origins), origins, self.missing)

    def without_origins(self, coefficients: FloatArray) -> FloatArray:
        """Returns the coefficients with the intercept that the columns have as they were given."""
        shifted = self.origins != 0
        return np.append(coefficients[0] - coefficients[shifted] @ self.origins[shifted], coefficients[1:])

    def _present(self) -> FloatArray:
        """Returns the weight of the rows that have a value in each column."""
        weights = np.full(len(self.keys), self.products[0, 0])
        for key, marker in self.missing.items():
            weights[self.keys.index(key)] -= self.products[0, self.keys.index(marker)]
        return weights

    def _products_around(self, origins: FloatArray) -> FloatArray:
        """Returns `products` as they would be with other origins."""
        shift = np.nan_to_num(self.origins - origins)
        change = np.eye(len(self.keys))
        change[0] += shift
        for key, marker in self.missing.items():
            change[self.keys.index(marker), self.keys.index(key)] = -shift[self.keys.index(key)]
        return np.asarray(change.T @ self.products @ change)


def centered(products: FloatArray) -> FloatArray:
    """Returns the sums of products about the means. The intercept's line and column become zero."""
    around_means = products - np.outer(products[0], products[0] / products[0, 0])
    around_means[0], around_means[:, 0] = 0, 0
    return np.asarray(around_means)


def dependent_columns(products: FloatArray, order: Sequence[int]) -> dict[int, list[int]]:
    """Returns each column that is a linear function of those before it in `order`, with the ones that it depends on.

    A constant column depends on none. This is a Cholesky factorisation that skips the columns without a pivot.
    """
    around_means = centered(products)
    spread = np.sqrt(np.diag(around_means).clip(min=0))
    factor, kept, dependent = np.zeros((len(order), len(order))), list[int](), dict[int, list[int]]()
    for column in order:
        if spread[column] ** 2 <= _DEPENDENT * 1e-3 * products[column, column]:
            dependent[column] = []
            continue
        lower, correlations = factor[: len(kept), : len(kept)], around_means[kept, column] / spread[kept]
        line = solve_triangular(lower, correlations / spread[column], lower=True) if kept else np.zeros(0)
        if (left := 1 - line @ line) < _DEPENDENT:
            parts = solve_triangular(lower, line, lower=True, trans="T")
            dependent[column] = [kept[at] for at in np.flatnonzero(np.abs(parts) > _NEGLIGIBLE_PART)]
        else:
            factor[len(kept), : len(kept) + 1] = [*line, np.sqrt(left)]
            kept.append(column)
    return dependent


def inverse(products: FloatArray) -> FloatArray:
    """Returns the inverse of a positive definite matrix, whatever the units of its columns."""
    scale = np.outer(*[np.sqrt(np.diag(products))] * 2)
    return np.asarray(cho_solve(cho_factor(products / scale), np.eye(len(products))) / scale)


@dataclass(frozen=True)
class LeastSquares:
    """A regression of one column on some others. Both arrays have an entry for every column of the moments.

    Attributes:
        coefficients: Zero for a column that is not a regressor, and -1 for the target. So their product with a block
            of rows gives minus the residuals.
        influence: The lines of the inverse of X'WX that belong to the coefficients of interest.
        parameters: The number of coefficients, with the intercept.
    """

    coefficients: FloatArray
    influence: FloatArray
    parameters: int

    @classmethod
    def fit(cls, products: FloatArray, target: int, regressors: Sequence[int], interest: int) -> "LeastSquares":
        """Regresses `target` on an intercept and `regressors`, of which the first `interest` are to get errors."""
        columns, around_means, means = list(regressors), centered(products), products[0] / products[0, 0]
        bread = inverse(around_means[np.ix_(columns, columns)])
        coefficients, influence = np.zeros(len(products)), np.zeros((interest, len(products)))
        coefficients[columns], coefficients[target] = bread @ around_means[columns, target], -1
        coefficients[0] = -coefficients @ means
        influence[:, columns] = bread[:interest]
        influence[:, 0] = -influence @ means
        return cls(coefficients, influence, len(columns) + 1)

    def error_sums(self, block: FloatArray, frequency: FloatArray, weight: FloatArray) -> FloatArray:
        """Returns the sums over a block of rows that `errors` needs. Those of several blocks can be added."""
        squared = (self.coefficients @ block) ** 2
        # A coefficient is a weighted sum of the rows' targets, and these are the squares of those weights.
        shares = (self.influence @ block * weight) ** 2
        totals = [frequency.sum(), frequency @ weight, (frequency * weight) @ squared]
        of_each = [shares @ (frequency * squared), shares @ frequency, shares**2 @ frequency]
        return np.array([*of_each, *np.outer(totals, np.ones(len(shares)))])

    def errors(self, sums: FloatArray) -> "Errors":
        """Returns the sampling error of the coefficients of interest, from the total of `error_sums`."""
        sandwich, shares, squared_shares, rows, weight, residuals = sums
        correction = rows / (rows - self.parameters)
        return Errors(correction * sandwich, correction * shares * residuals / weight, shares**2 / squared_shares)


@dataclass(frozen=True)
class Errors:
    """The sampling error of some coefficients.

    Attributes:
        robust_variance: HC1, n / (n - k) (X'WX)^-1 X'W diag(e^2) WX (X'WX)^-1.
        pooled_variance: The variance if all rows had the same residual variance.
        effective_rows: On how many equally important rows each coefficient rests, after Satterthwaite (1946). For a
            small group against a large one, it is about the size of the small one.
    """

    robust_variance: FloatArray
    pooled_variance: FloatArray
    effective_rows: FloatArray


def contributions(products: FloatArray, full: LeastSquares, short: LeastSquares, added: Sequence[int]) -> FloatArray:
    """Returns how much each `added` column moves each coefficient of interest, with a line for each coefficient.

    That is the column's coefficient in the `full` model times the coefficient that it would get as the target of the
    `short` one. A line adds up to the short model's coefficient minus the full model's.
    """
    columns = list(added)
    return np.asarray(short.influence @ products[:, columns] * full.coefficients[columns])
