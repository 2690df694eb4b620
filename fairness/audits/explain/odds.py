"""Fits the logit of a yes or no, for each group's odds ratio and average marginal effect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from scipy.special import expit

from fairness.audits.explain.features import Categories
from fairness.audits.explain.model import Model
from fairness.audits.explain.rows import INTERCEPT, Batch, Block, Column
from fairness.stats.estimate import BoolArray, FloatArray
from fairness.stats.logit import Logit, NewtonSums, effect_sums, fit_logit
from fairness.stats.regression import inverse

_State = TypeVar("_State", NewtonSums, FloatArray)
# Under separation, a feature is named if its part in the last step is at least this share of the largest.
_NOTABLE_PART = 0.2
# A coefficient that runs off to infinity moves by about 1 in each step, and any other soon by less than this.
_SETTLED_STEP = 0.01


class AddUp(Protocol):
    """Returns the sum of a function over the batches of some rows."""

    def __call__(self, function: Callable[[Batch], _State], /) -> _State: ...


@dataclass(frozen=True)
class Odds:
    """The logit's figures for each group of a variable, with NaN where one does not exist.

    Attributes:
        coefficients: One for each column of the model, with NaN for one that was not estimated.
        log_odds: The group's coefficient, and `effect` its average marginal effect. Each has its standard error.
        certain: The indicators of features in whose rows the outcome is always the same.
        one_sided: The groups in which the outcome is always the same, and `undefined` any others without figures.
        failure: Why the fit failed, if it did. `separating` are then the positions of the features to blame.
    """

    coefficients: FloatArray
    log_odds: FloatArray
    log_odds_error: FloatArray
    effect: FloatArray
    effect_error: FloatArray
    certain: list[Column]
    one_sided: list[str]
    undefined: list[str] = field(default_factory=list)
    failure: str = ""
    separating: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class _Fitting:
    """Sums a variable's rows for its logit.

    A level or group with only one outcome would get an infinite coefficient. In that limit its rows are fitted exactly
    and say nothing of the other coefficients, so they are left out of the fit.
    """

    model: Model
    certain: list[Column]
    one_sided: list[str]

    def newton_sums(self, coefficients: FloatArray, step: FloatArray, batch: Batch) -> NewtonSums:
        target, nothing = self.model.comparison.group_lines.stop, np.zeros(0)
        total = NewtonSums.of(np.zeros((len(step), 0)), nothing, nothing, coefficients, step)
        for (matrix, frequency, weight, _), _, is_fitted in self._blocks(batch):
            fitted = slice(None) if is_fitted.all() else is_fitted
            matrix = matrix[:, fitted]
            total += NewtonSums.of(matrix, matrix[target], (frequency * weight)[fitted], coefficients, step)
        return total

    def final_sums(self, coefficients: FloatArray, is_weighted: bool, batch: Batch) -> FloatArray:
        """Returns, one under the other, the information, the scores' cross-products and the sums of the effects."""
        groups, size = self.model.comparison.group_lines, len(coefficients)
        sums = np.zeros((2 * size + groups.stop - 1, size + 1))
        for (matrix, frequency, weight, _), is_open, is_fitted in self._blocks(batch):
            total = frequency * weight
            newton = NewtonSums.of(matrix, matrix[groups.stop], total * is_fitted, coefficients, coefficients)
            sums[:size, :size] += newton.information
            if is_weighted:
                residuals = matrix[groups.stop] - expit(coefficients @ matrix)
                scores = matrix * (residuals * weight * np.sqrt(frequency) * is_fitted)
                sums[size : 2 * size, :size] += scores @ scores.T
            sums[2 * size :] += effect_sums(matrix, total * is_open, coefficients, groups)
        return sums

    def _blocks(self, batch: Batch) -> Iterator[tuple[Block, BoolArray, BoolArray]]:
        """Yields each block, with the rows whose features leave the outcome open, and those of them that are fitted."""
        comparison, moments = self.model.comparison, self.model.moments
        is_open, certain = np.ones(len(batch.target), bool), set(self.certain)
        for feature in {column.feature for column in certain}:
            values = batch.features[feature]
            if isinstance(values, Categories):
                is_open &= np.array([Column("level", feature, each) not in certain for each in values.levels])[
                    values.codes
                ]
            else:
                is_open &= ~np.isnan(values)
        one_sided = [comparison.variable.levels.index(level) for level in self.one_sided]
        is_fitted = is_open & ~np.isin(batch.groups[comparison.position], one_sided)
        for block in batch.blocks(comparison, moments.keys, moments.origins):
            yield block, is_open[block.rows], is_fitted[block.rows]


def fit_odds(model: Model, sample: Batch, table: AddUp | None, *, is_weighted: bool) -> Odds:
    """Returns the figures of a variable's logit.

    The fit to the `sample` is where the fit to the `table` starts, which saves passes. Without a table, the sample has
    all the rows. The standard errors are the classical ones, or with weights the sandwich's.
    """
    comparison, groups = model.comparison, model.comparison.group_lines
    unknown = np.full(groups.stop - 1, np.nan)
    no_figures = np.full(len(model.moments.keys), np.nan), unknown, unknown, unknown, unknown
    if comparison.is_estimated:
        # A row's chance is a mixture of the groups' logits, and a logit on the probabilities estimates none of them.
        return Odds(*no_figures, [], [])
    fitting = _Fitting(model, _certain_columns(model), _one_sided_groups(model))
    without_figures = partial(Odds, *no_figures, fitting.certain, fitting.one_sided)
    if comparison.reference in fitting.one_sided or len(fitting.one_sided) == len(unknown):
        return without_figures()

    def in_sample(function: Callable[[Batch], _State]) -> _State:
        return function(sample)

    start, rate = np.zeros(len(model.moments.keys)), model.events[INTERCEPT] / model.rows[INTERCEPT]
    start[0] = np.log(rate / (1 - rate))
    fit = _fit(fitting, in_sample, start)
    if table:
        # A rare level may have only one outcome in the sample alone. Its coefficient has not settled, and starts anew.
        is_settled = np.abs(fit.last_step * _scale(model)) < _SETTLED_STEP
        fit = _fit(fitting, table, np.where(is_settled, fit.coefficients, start) if is_settled[0] else start)
    if fit.status != "converged":
        parts = np.abs(fit.last_step * _scale(model))[model.feature_lines]
        blamed = [model.feature_lines[at] for at in np.argsort(-parts) if parts[at] > _NOTABLE_PART * parts.max()]
        features = dict.fromkeys(model.moments.keys[line].feature for line in blamed)
        return without_figures(failure=fit.status, separating=list(features))

    size, free = len(start), np.ix_(fit.estimated, fit.estimated)
    sums = (table or in_sample)(partial(fitting.final_sums, fit.coefficients, is_weighted))
    covariance = np.zeros((size, size))
    covariance[free] = inverse(sums[:size][free])
    if is_weighted:
        covariance = covariance @ sums[size : 2 * size, :size] @ covariance
    effects = sums[2 * size :] / model.moments.products[0, 0]
    gradients = effects[:, :-1]
    figures = np.array(
        [
            fit.coefficients[groups],
            np.sqrt(np.diag(covariance)[groups]),
            effects[:, -1],
            np.sqrt(((gradients @ covariance) * gradients).sum(axis=1)),
        ]
    )
    entangled = {line for column, others in fit.dependent.items() for line in (column, *others)}
    lost = [line - 1 for line in range(1, groups.stop) if line in entangled]
    figures[:, lost] = np.nan
    undefined = [comparison.levels[at] for at in lost if comparison.levels[at] not in fitting.one_sided]
    coefficients = fit.coefficients.copy()
    coefficients[list(entangled)] = np.nan
    log_odds, log_odds_error, effect, effect_error = figures
    return Odds(
        coefficients, log_odds, log_odds_error, effect, effect_error, fitting.certain, fitting.one_sided, undefined
    )


def _fit(fitting: _Fitting, add_up: AddUp, start: FloatArray) -> Logit:
    model = fitting.model
    order = [*model.feature_lines, *range(1, model.comparison.group_lines.stop)]
    return fit_logit(lambda *point: add_up(partial(fitting.newton_sums, *point)), start, order, _scale(model))


def _scale(model: Model) -> FloatArray:
    """Returns a typical change in each column: a number's standard deviation, and 1 for an indicator."""
    return np.where([column.kind == "number" for column in model.moments.keys], model.spreads, 1)


def _certain_columns(model: Model) -> list[Column]:
    """Returns the features' indicators that mark only events, or only non-events."""
    return sorted(each for each, rows in model.rows.items() if each.feature >= 0 and model.events[each] in (0, rows))


def _one_sided_groups(model: Model) -> list[str]:
    """Returns the groups, with the reference, that have only events or only non-events."""
    columns = {level: Column("group", level=level) for level in model.comparison.levels}
    counts = {level: np.array([model.rows[column], model.events[column]]) for level, column in columns.items()}
    counts[model.comparison.reference] = np.array([model.rows[INTERCEPT], model.events[INTERCEPT]]) - sum(
        counts.values()
    )
    return [level for level, (rows, events) in counts.items() if events in (0, rows)]
