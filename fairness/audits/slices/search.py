"""Finds the slices of the searched rows in which a value is highest.

Each round scores every conjunction of conditions as z^2 - cost, where z compares the slice with the rows outside it,
and the cost is what the best of so many candidates reaches by chance. A further condition thus has to earn its place.
The best slice is taken, its effect is subtracted from the values, and the next round searches what is left. So a
slice that is bad only because it overlaps a better one is not found, whereas a worse spot inside a bad slice is.

No candidate is counted row by row. One table of sums per combination of features serves all of its conjunctions.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fairness.audits.slices.conditions import Range, Slice, rows_in
from fairness.audits.slices.features import Bins
from fairness.audits.slices.narrow import NarrowRanges
from fairness.audits.slices.residuals import Residuals, standardized
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray

# A round may take this many steps, each a candidate or a row in a combination of features. That is about 15 seconds.
MAX_STEPS = 1_500_000_000
# However few its rows and candidates, a combination of features takes as long as this many steps.
_STEPS_PER_COMBINATION = 10_000
# The candidates of one combination are held in memory at once, several times over.
_MAX_CANDIDATES_AT_ONCE = 12_000_000
# Two slices are near-duplicates if more than this share of the rows in either are in both.
MAX_OVERLAP = 0.5
# Unless this share of a slice's excess is its own, the slices before it could get it confirmed. It then needs a score
# that chance hardly ever reaches.
_OWN_SHARE, _CLEAR_SCORE = 0.8, 8
# The cost of a condition is at least that of one among so many, which asks for a z of about 2.
_MIN_CHOICES = 8
# The end of a range moves to a less round cut only if z^2 grows by this much.
_GAIN_TO_MOVE = 4
# A condition, or one end of a range, is dropped if the slice keeps this share of its z^2 without it.
_KEPT_WITHOUT = 0.9
# Rounding must not decide between slices that are equally good. Of those this close, the first is taken.
_ROUNDING = 1e-9


def cost_of(size: int, conditions: int) -> float:
    """Returns the cost of a slice with `size` of so many conditions: 2 ln(conditions^size / size!)."""
    return 2 * (size * math.log(max(conditions, _MIN_CHOICES)) - math.lgamma(size + 1))


def count_candidates(conditions: Sequence[int], max_conditions: int) -> int:
    """Returns the number of conjunctions, given the number of conditions on each feature."""
    by_size = [1] + [0] * max_conditions
    for count in conditions:
        by_size = [1, *(by_size[size + 1] + by_size[size] * count for size in range(max_conditions))]
    return sum(by_size[1:])


def check_budget(conditions: Sequence[int], max_conditions: int, rows: int) -> None:
    """Raises an InputError if a round would take too long, given the number of conditions on each feature."""
    used = sorted(filter(None, conditions), reverse=True)
    tables = count_candidates([1] * len(used), max_conditions)
    steps = count_candidates(used, max_conditions) + tables * (rows + _STEPS_PER_COMBINATION)
    if steps > MAX_STEPS:
        problem = f"would take at least {steps:,} steps, and the limit is {MAX_STEPS:,}"
    elif (at_once := math.prod(used[:max_conditions])) > _MAX_CANDIDATES_AT_ONCE:
        problem = f"would hold {at_once:,} slices in memory at once, and the limit is {_MAX_CANDIDATES_AT_ONCE:,}"
    else:
        return
    raise InputError(
        f"A search of {len(used):,} features with up to {max_conditions} conditions {problem}. "
        "Lower max_conditions, or name fewer features."
    )


@dataclass(frozen=True)
class Space:
    """The searched rows, and the slices that may be made of them.

    Attributes:
        values: Each feature's values, `bins` its conditions, and `cuts` where the ends of its ranges may move to.
        narrow: The further ranges that are tried as a slice's only condition.
        min_rows: A slice, and the rest, have at least so many rows.
    """

    values: list[FloatArray]
    bins: list[Bins]
    cuts: list[list[float]]
    narrow: list[NarrowRanges]
    min_rows: int
    max_conditions: int

    def rows_in(self, conditions: Slice) -> BoolArray:
        return rows_in(conditions, self.values, len(self.values[0]))

    def cost(self, size: int) -> float:
        return cost_of(size, sum(len(each.conditions) for each in self.bins))

    @property
    def narrow_count(self) -> int:
        return sum(len(each.starts) for each in self.narrow)

    @property
    def narrow_cost(self) -> float:
        return max(cost_of(1, self.narrow_count), self.cost(1))


@dataclass(frozen=True)
class Finalists:
    """The slices to confirm, the best first. `is_cut_short` says that a further one stood out."""

    slices: list[Slice]
    is_cut_short: bool = False


def search(space: Space, value: FloatArray, weight: FloatArray, top_k: int) -> Finalists:
    """Returns at most `top_k` slices in which the weighted mean of `value` is higher than in the other rows.

    The search ends with the first slice whose score is not positive. That one is still returned, to be tested.
    """
    value, weight = standardized(value, weight)
    parts = np.zeros(len(value), np.int64)
    chosen: dict[Slice, BoolArray] = {}
    # A round that finds a near-duplicate adds no slice, so there may be more rounds than slices.
    for _ in range(2 * top_k + 1):
        left = Residuals.of(value, weight, parts, space.min_rows)
        score, best = max(_contenders(space, left), key=lambda each: each[0], default=(0, ()))
        if not best:
            return Finalists(list(chosen))
        inside = space.rows_in(best)
        if len(chosen) == top_k:
            return Finalists(list(chosen), is_cut_short=score > 0)
        excess, unexplained = (weight * value)[inside].sum(), left.residual[inside].sum()
        is_new = all((inside & rows).sum() <= MAX_OVERLAP * (inside | rows).sum() for rows in chosen.values())
        if is_new and excess > 0 and (score > _CLEAR_SCORE or unexplained > _OWN_SHARE * excess):
            chosen[best] = inside
        if score <= 0:
            return Finalists(list(chosen))
        parts = np.unique(2 * parts + inside, return_inverse=True)[1]
    return Finalists(list(chosen), is_cut_short=True)


def _contenders(space: Space, left: Residuals) -> Iterator[tuple[float, Slice]]:
    """Yields the best slice between coarse cuts and the best narrow range, each tidied and with its score."""
    if best := _best_slice(space, left):
        best = _simplified(space, left, _with_ends_moved(space, left, best))
        yield left.strength_of(space.rows_in(best)) - space.cost(len(best)), best
    _, narrow = max((each.best(left) for each in space.narrow), key=lambda each: each[0], default=(0, None))
    if narrow:
        best = _simplified(space, left, (narrow,))
        yield left.strength_of(space.rows_in(best)) - space.narrow_cost, best


def _best_slice(space: Space, left: Residuals) -> Slice | None:
    """Returns the slice with the highest score, or None if no slice is higher than the rest."""
    best, best_score = None, -np.inf
    for used, cells in _combinations(space):
        shape = [each.covers.shape[1] for each in used]

        def sums(term: FloatArray | None, cells: np.ndarray = cells, shape: list[int] = shape) -> FloatArray:
            return np.bincount(cells, term, math.prod(shape)).astype(np.float64, copy=False).reshape(shape)

        counts, tables = sums(None), [None if term is None else sums(term) for term in left.terms]
        # The last feature's conditions are only added to the conjunctions of the others that are large enough.
        partial = _for_all_but_last(counts, used)
        large = np.flatnonzero(partial.sum(axis=1) >= space.min_rows)
        if not len(large):
            continue
        last = used[-1].covers.T
        totals = [None if table is None else (_for_all_but_last(table, used)[large] @ last).ravel() for table in tables]
        cost = space.cost(len(used))
        found, squared_z = left.strengths((partial[large] @ last).ravel(), totals, max(best_score + cost, _ROUNDING))
        highest = squared_z.max(initial=0)
        if len(found) and highest * (1 - _ROUNDING) - cost > best_score:
            row, column = divmod(found[np.argmax(squared_z >= highest * (1 - _ROUNDING))], last.shape[1])
            places = np.unravel_index(large[row] * last.shape[1] + column, [len(each.conditions) for each in used])
            best = tuple(each.conditions[at] for each, at in zip(used, places, strict=True))
            best_score = highest - cost
    return best


def _combinations(space: Space) -> Iterator[tuple[tuple[Bins, ...], np.ndarray]]:
    """Yields each combination of features, the smallest first, with each row's cell in the table of their bins."""
    usable = [each for each in space.bins if each.conditions]
    for size in range(space.max_conditions):
        for firsts in combinations(range(len(usable)), size):
            cells: np.ndarray | int = 0
            for at in firsts:
                cells = cells * usable[at].covers.shape[1] + usable[at].of_rows
            for last in usable[max(firsts, default=-1) + 1 :]:
                yield (*(usable[at] for at in firsts), last), cells * last.covers.shape[1] + last.of_rows


def _for_all_but_last(table: FloatArray, used: Sequence[Bins]) -> FloatArray:
    """Returns a table's sums for each conjunction of all features but the last, and each bin of the last."""
    table = table.reshape(1, -1)
    for each in used[:-1]:
        table = each.covers @ table.reshape(len(table), each.covers.shape[1], -1)
        table = table.reshape(-1, table.shape[2])
    return table


def _simplified(space: Space, left: Residuals, best: Slice) -> Slice:
    """Returns the slice without the conditions and ends that add little, which in a large sample pay their cost."""
    # Without the allowance for skew, z^2 falls in proportion to the ordinary rows that a slice takes in.
    left = replace(left, tail=0)
    needed = _KEPT_WITHOUT * left.strength_of(space.rows_in(best))
    while True:
        simpler = [best[:at] + best[at + 1 :] for at in range(len(best)) if len(best) > 1]
        for at, each in enumerate(best):
            if isinstance(each, Range) and np.isfinite([each.low, each.high]).all():
                opened = (replace(each, low=-np.inf), replace(each, high=np.inf))
                simpler += [(*best[:at], one_ended, *best[at + 1 :]) for one_ended in opened]
        squared_z = [left.strength_of(space.rows_in(each)) for each in simpler]
        if max(squared_z, default=0) <= needed:
            return best
        best = simpler[int(np.argmax(squared_z))]


def _with_ends_moved(space: Space, left: Residuals, best: Slice) -> Slice:
    """Returns the slice after moving the ends of its ranges, one at a time, to finer cuts where that clearly helps."""
    while True:
        needed = left.strength_of(space.rows_in(best)) + _GAIN_TO_MOVE
        moves = [move for at in range(len(best)) for move in _moves(space, left, best, at)]
        squared_z, moved = max(moves, key=lambda move: move[0], default=(0, best))
        if squared_z <= needed:
            return best
        best = moved


def _moves(space: Space, left: Residuals, best: Slice, at: int) -> Iterator[tuple[float, Slice]]:
    """Yields z^2 and the slice for each other place of one end of the condition `at`, if that is a range."""
    condition = best[at]
    if not isinstance(condition, Range):
        return
    others, cuts = space.rows_in(best[:at] + best[at + 1 :]), space.cuts[condition.feature]
    values = space.values[condition.feature][others]
    terms = [None if term is None else term[others] for term in left.terms]
    moved = [replace(condition, low=cut) for cut in cuts if np.isfinite(condition.low) and cut < condition.high]
    moved += [replace(condition, high=cut) for cut in cuts if np.isfinite(condition.high) and cut > condition.low]
    for each in moved:
        inside = each.holds(values)
        sums = [None if term is None else np.array([term @ inside]) for term in terms]
        _, squared_z = left.strengths(np.array([float(inside.sum())]), sums)
        yield float(squared_z.sum()), (*best[:at], each, *best[at + 1 :])
