"""Confidence intervals for the change in the largest gap, and in the lowest ratio, between two models.

Such a change is max a(p) - max b(q) over pairs of groups, and is not smooth where pairs are nearly tied. It is at most
a(p) - b(q) for the pair p that is truly extreme under the challenger, whichever q is. So the upper limit is the highest
of those of a(p) - b(q), over every pair p that could be the extreme one. The lower limit is found in the same way, with
the models exchanged. If the extreme pairs are clear, this is the plain paired interval. Otherwise it is cautious.

With a `reference`, the position of one group, only the pairs with that group count. A group that lacks a value under
either model is left out under both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from fairness.stats.estimate import BoolArray, FloatArray, IntArray, PerGroup, t_quantile
from fairness.stats.paired import Change, PairedEstimate

_CHAMPION, _CHALLENGER = 0, 1
# The square of 1.96, the normal quantile of a 95% interval.
_Z_SQUARED = 3.84
# Where a denominator could be 0, the margin of a ratio grows this many times, which leaves it all but unbounded.
_MAX_STEEPENING = 100


@dataclass(frozen=True)
class _Pairs(PerGroup):
    """Pairs of groups under one model. Every array has one entry per pair.

    Attributes:
        groups: The positions of the two groups.
        value: Their difference, or their ratio negated, so that the highest is always the extreme one.
        slopes: The derivatives of that value by each group's own.
    """

    model: int
    groups: IntArray
    value: FloatArray
    slopes: FloatArray


@dataclass(frozen=True)
class _Groups:
    """Independent groups, with values by model and group, and covariances by two models and group.

    `instability` is the square of a change's variance over its degrees of freedom, as Welch's formula adds it up.
    """

    values: FloatArray
    covariances: FloatArray
    instability: FloatArray
    degrees_of_freedom: FloatArray

    @classmethod
    def of(cls, estimates: Sequence[PairedEstimate]) -> "_Groups":
        """Returns the groups of all these estimates, one after the other."""
        values = [[each.champion, each.challenger] for each in estimates]
        covariances = [
            [[each.champion_variance, each.covariance], [each.covariance, each.challenger_variance]]
            for each in estimates
        ]
        instability = [each.change_variance**2 / each.degrees_of_freedom for each in estimates]
        freedom = [np.where(np.isinf(each.degrees_of_freedom), np.inf, each.rows - 1) for each in estimates]
        return cls(*(np.concatenate(each, axis=-1) for each in (values, covariances, instability, freedom)))

    def covariance(self, first: _Pairs, second: _Pairs) -> FloatArray:
        """Returns the covariance of each pair's value with its counterpart's, by the delta method."""
        shared = first.groups[:, :, None] == second.groups[:, None, :]
        own = first.slopes * self.covariances[first.model, second.model][first.groups]
        return np.asarray((shared * own[:, :, None] * second.slopes[:, None, :]).sum(axis=(1, 2)))

    def upper_limit(self, first: _Pairs, second: _Pairs, tail: float) -> FloatArray:
        """Returns the upper limit of first - second for each pair, or infinity where its variance is unknown."""
        variance = self.covariance(first, first) + self.covariance(second, second) - 2 * self.covariance(first, second)
        freedom = np.minimum(*(self.degrees_of_freedom[each.groups].min(axis=1) for each in (first, second)))
        instability = np.maximum(*(self.instability[each.groups].sum(axis=1) for each in (first, second)))
        freedom = np.maximum(np.where(instability > 0, np.fmin(freedom, variance**2 / instability), freedom), 1)
        limit = first.value - second.value + t_quantile(freedom, tail) * np.sqrt(np.maximum(variance, 0))
        return np.where(np.isnan(limit), np.inf, limit)

    def leaders(self, pairs: _Pairs, tail: float) -> list[_Pairs]:
        """Returns the pair with the highest value, and the one with the highest lower limit."""
        lower = pairs.value + ndtri(tail) * np.sqrt(np.maximum(self.covariance(pairs, pairs), 0))
        return [pairs.take([int(np.argmax(np.nan_to_num(each, nan=-np.inf)))]) for each in (pairs.value, lower)]


def gap_change(estimates: Sequence[PairedEstimate], alpha: float, reference: int | None = None) -> Change:
    """Returns the change in the largest gap in any of these estimates, which must rest on different rows."""
    found = _extreme_change(estimates, alpha, reference, is_ratio=False)
    return _within(found, max(each.bounds[1] - each.bounds[0] for each in estimates))


def ratio_change(estimate: PairedEstimate, alpha: float, reference: int | None = None) -> Change:
    """Returns the change in the lowest rate over the highest, or in the lowest other rate over the reference's."""
    negated = _extreme_change([estimate], alpha, reference, is_ratio=True)
    found = Change(0.0 - negated.champion, 0.0 - negated.challenger, -negated.high, -negated.low)
    return _within(found, 1.0 if reference is None else np.inf)


def _within(change: Change, widest: float) -> Change:
    """Returns the change with limits that include its value, and are no further from 0 than is possible."""
    low, high = np.minimum(change.low, change.value), np.maximum(change.high, change.value)
    return replace(change, low=float(np.maximum(low, -widest)), high=float(np.minimum(high, widest)))


@np.errstate(divide="ignore", invalid="ignore")
def _extreme_change(
    estimates: Sequence[PairedEstimate], alpha: float, reference: int | None, *, is_ratio: bool
) -> Change:
    """Returns the change in the highest value of any pair."""
    groups, count = _Groups.of(estimates), len(estimates[0].champion)
    members = [np.flatnonzero(~np.isnan(each.champion + each.challenger)) for each in estimates]
    if any(len(each) < 2 or (reference is not None and reference not in each) for each in members):
        return Change()
    # A pair is ruled out only on strong evidence, since it is held against the best of many.
    screening = alpha / 2 / sum(map(len, members))
    contenders = []
    for model in (_CHAMPION, _CHALLENGER):
        positions = [
            _possible_pairs(groups, model, start + own, None if reference is None else start + reference, screening)
            for start, own in zip(range(0, count * len(members), count), members, strict=True)
        ]
        if reference is not None and is_ratio:
            positions = [each[each[:, 0] == reference] for each in positions]
        pairs = _pairs(groups, model, np.concatenate(positions), is_ratio=is_ratio)
        limits = [groups.upper_limit(pairs, leader, screening) for leader in groups.leaders(pairs, screening)]
        contenders.append(pairs.take(np.flatnonzero((np.min(limits, axis=0) >= 0) | (pairs.value == _highest(pairs)))))
    before, after = contenders
    low, high = -_upper_limit(groups, before, after, alpha / 2), _upper_limit(groups, after, before, alpha / 2)
    return Change(_highest(before), _highest(after), low, high)


def _highest(pairs: _Pairs) -> float:
    """Returns the highest value of the pairs that have one, or NaN."""
    return float(np.fmax.reduce(pairs.value, initial=np.nan))


def _possible_pairs(groups: _Groups, model: int, members: IntArray, reference: int | None, tail: float) -> IntArray:
    """Returns the pairs whose first group could be the highest and whose second the lowest, or is the reference."""
    others = members[members != reference]
    variances = groups.covariances[model, model][others]

    def could_lead(values: FloatArray) -> BoolArray:
        leader = np.argmax(np.nan_to_num(values + ndtri(tail) * np.sqrt(variances), nan=-np.inf))
        return np.asarray(~(values[leader] - values > -ndtri(tail) * np.sqrt(variances + variances[leader])))

    highest, lowest = (others[could_lead(sign * groups.values[model][others])] for sign in (1, -1))
    if reference is not None:
        return np.array([*((reference, low) for low in lowest), *((high, reference) for high in highest)])
    pairs = np.stack(np.meshgrid(highest, lowest), axis=-1).reshape(-1, 2)
    return np.asarray(pairs[pairs[:, 0] != pairs[:, 1]])


def _pairs(groups: _Groups, model: int, positions: IntArray, *, is_ratio: bool) -> _Pairs:
    """Returns the first group's value minus the second's, or the second's over the first's negated."""
    first, second = groups.values[model][positions].T
    if not is_ratio:
        return _Pairs(model, positions, first - second, np.tile([1.0, -1.0], (len(positions), 1)))
    first = np.where(first > 0, first, np.nan)
    # A ratio is steeper where its denominator could be lower. Its margin grows for that as in Fieller's interval.
    noise = _Z_SQUARED * groups.covariances[model, model][positions[:, 0]] / first**2
    slopes = np.column_stack([second / first**2, -1 / first]) / np.maximum(1 - noise, 1 / _MAX_STEEPENING)[:, None]
    return _Pairs(model, positions, -second / first, slopes)


def _upper_limit(groups: _Groups, first: _Pairs, second: _Pairs, tail: float) -> float:
    """Returns the upper limit of the highest of `first` minus the highest of `second`.

    A pair is set against itself where it contends under both models, since most of its error then cancels. Otherwise
    it is set against a leader of `second`, with Bonferroni's correction for having picked that one.
    """
    count = len(groups.degrees_of_freedom)
    own, others = (each.groups @ (count, 1) for each in (first, second))
    _, in_first, in_second = np.intersect1d(own, others, return_indices=True)
    leaders = groups.leaders(second, tail)
    limits = np.min([groups.upper_limit(first, leader, tail / len(second.value)) for leader in leaders], axis=0)
    limits[in_first] = groups.upper_limit(first.take(in_first), second.take(in_second), tail)
    return float(limits.max())
