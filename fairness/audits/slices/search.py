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
# The cost of a condition is at least that of one among so many, which asks for a z of about 2.
_MIN_CHOICES = 8
# The end of a range moves to a less round cut only if z^2 grows by this much.
_GAIN_TO_MOVE = 4
# A condition, or one end of a range, is dropped if the slice keeps this share of its z^2 without it.
_KEPT_WITHOUT = 0.9
# A part's variance leans towards that of all rows, as if it had this many rows more.
_PRIOR_ROWS = 10
# So many of the most extreme values are pulled in, since a single outlier would otherwise decide the search.
_OUTLIERS = 5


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
        min_rows: A slice, and the rest, have at least so many rows.
    """

    values: list[FloatArray]
    bins: list[Bins]
    cuts: list[list[float]]
    min_rows: int
    max_conditions: int

    def rows_in(self, conditions: Slice) -> BoolArray:
        return rows_in(conditions, self.values, len(self.values[0]))

    def cost(self, size: int) -> float:
        return cost_of(size, sum(len(each.conditions) for each in self.bins))


@dataclass(frozen=True)
class Finalists:
    """The slices to confirm, the best first. `is_cut_short` says that a further one stood out."""

    slices: list[Slice]
    is_cut_short: bool = False


def search(space: Space, value: FloatArray, weight: FloatArray, top_k: int) -> Finalists:
    """Returns at most `top_k` slices in which the weighted mean of `value` is higher than in the other rows.

    The search ends with the first slice whose score is not positive. That one is still returned, to be tested, unless
    it owes its high values mostly to the slices before it.
    """
    value, weight = _without_outliers(value), weight / weight.mean()
    value = value - np.average(value, weights=weight)
    value = value / (np.abs(value).max() or 1)
    parts = np.zeros(len(value), np.int64)
    chosen: dict[Slice, BoolArray] = {}
    # A round that finds a near-duplicate adds no slice, so there may be more rounds than slices.
    for _ in range(2 * top_k + 1):
        left = _Residuals.of(value, weight, parts)
        best = _best_slice(space, left)
        if best is None:
            return Finalists(list(chosen))
        best = _simplified(space, left, _with_ends_moved(space, left, best))
        inside = space.rows_in(best)
        stands_out = left.squared_z_of(inside, space.min_rows) > space.cost(len(best))
        if len(chosen) == top_k:
            return Finalists(list(chosen), stands_out)
        excess, unexplained = (weight * value)[inside].sum(), left.residual[inside].sum()
        is_new = all((inside & rows).sum() <= MAX_OVERLAP * (inside | rows).sum() for rows in chosen.values())
        if is_new and excess > 0 and (stands_out or unexplained > excess * 2 / 3):
            chosen[best] = inside
        if not stands_out:
            return Finalists(list(chosen))
        parts = np.unique(2 * parts + inside, return_inverse=True)[1]
    return Finalists(list(chosen), is_cut_short=True)


def _without_outliers(value: FloatArray) -> FloatArray:
    """Returns the values with the most extreme ones pulled in, unless nothing else varies."""
    ordered = np.sort(value)
    low, high = ordered[_OUTLIERS], ordered[-1 - _OUTLIERS]
    return np.clip(value, low, high) if low < high else value


@dataclass(frozen=True)
class _Residuals:
    """What the slices so far leave unexplained.

    Attributes:
        residual: Each row's weight times the distance of its value from the mean of its part.
        weight: Each row's weight, or None if all are 1.
        variance: The variance of each residual, or None if all have `total_variance` / rows.
    """

    residual: FloatArray
    weight: FloatArray | None
    variance: FloatArray | None
    total_variance: float

    @classmethod
    def of(cls, value: FloatArray, weight: FloatArray, parts: np.ndarray) -> "_Residuals":
        """Returns the residuals within `parts`. The rows of a part lie in the same slices. The mean weight is 1."""
        distance = value - (np.bincount(parts, weight * value) / np.bincount(parts, weight))[parts]
        squares = np.bincount(parts, distance**2) + _PRIOR_ROWS * np.mean(value**2)
        variance = weight**2 * (squares / (np.bincount(parts) + _PRIOR_ROWS))[parts]
        is_weighted = bool(np.ptp(weight))
        is_uneven = is_weighted or parts.any()
        return cls(weight * distance, weight if is_weighted else None, variance if is_uneven else None, variance.sum())

    @property
    def terms(self) -> list[FloatArray | None]:
        """What `squared_z` needs the sums of, beside the number of rows."""
        return [self.residual, self.weight, self.variance]

    @np.errstate(divide="ignore", invalid="ignore")
    def squared_z(self, rows: FloatArray, sums: Sequence[FloatArray | None], min_rows: int) -> FloatArray:
        """Returns z^2 from each slice's sums of the `terms`, or 0 where the slice is too small, too large or low.

        With the share f of the weight, the sum of a slice's residuals has the variance (1 - f)^2 inside + f^2 outside.
        """
        (residual, weight, inside), count = sums, len(self.residual)
        assert residual is not None
        share = (rows if weight is None else weight) / count
        if inside is None:
            variance = share * (1 - share) * self.total_variance
        else:
            variance = inside * (1 - 2 * share) + share * share * self.total_variance
        is_allowed = (rows >= min_rows) & (rows <= count - min_rows) & (residual > 0)
        return np.where(is_allowed, residual * residual / variance, 0)

    def squared_z_of(self, inside: BoolArray, min_rows: int) -> float:
        sums = [None if term is None else np.array(term @ inside) for term in self.terms]
        return float(self.squared_z(np.array(float(inside.sum())), sums, min_rows))


def _best_slice(space: Space, left: _Residuals) -> Slice | None:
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
        totals = [None if table is None else _for_all_but_last(table, used)[large] @ last for table in tables]
        squared_z = left.squared_z(partial[large] @ last, totals, space.min_rows)
        # Rounding must not decide between slices that are equally good, so the first of them is taken.
        highest = squared_z.max()
        score = highest - space.cost(len(used))
        if highest > 1e-9 and score > best_score + 1e-9 * highest:
            row, column = divmod(int(np.argmax(squared_z >= highest * (1 - 1e-9))), last.shape[1])
            places = np.unravel_index(large[row] * last.shape[1] + column, [len(each.conditions) for each in used])
            best, best_score = tuple(each.conditions[at] for each, at in zip(used, places, strict=True)), score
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


def _simplified(space: Space, left: _Residuals, best: Slice) -> Slice:
    """Returns the slice without the conditions and ends that add little, which in a large sample pay their cost."""
    needed = _KEPT_WITHOUT * left.squared_z_of(space.rows_in(best), space.min_rows)
    while True:
        simpler = [best[:at] + best[at + 1 :] for at in range(len(best)) if len(best) > 1]
        for at, each in enumerate(best):
            if isinstance(each, Range) and np.isfinite([each.low, each.high]).all():
                opened = (replace(each, low=-np.inf), replace(each, high=np.inf))
                simpler += [(*best[:at], one_ended, *best[at + 1 :]) for one_ended in opened]
        squared_z = [left.squared_z_of(space.rows_in(each), space.min_rows) for each in simpler]
        if max(squared_z, default=0) <= needed:
            return best
        best = simpler[int(np.argmax(squared_z))]


def _with_ends_moved(space: Space, left: _Residuals, best: Slice) -> Slice:
    """Returns the slice after moving the ends of its ranges, one at a time, to finer cuts where that clearly helps."""
    while True:
        needed = left.squared_z_of(space.rows_in(best), space.min_rows) + _GAIN_TO_MOVE
        moves = [move for at in range(len(best)) for move in _moves(space, left, best, at)]
        squared_z, moved = max(moves, key=lambda move: move[0], default=(0, best))
        if squared_z <= needed:
            return best
        best = moved


def _moves(space: Space, left: _Residuals, best: Slice, at: int) -> Iterator[tuple[float, Slice]]:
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
        sums = [None if term is None else np.array(term @ inside) for term in terms]
        squared_z = left.squared_z(np.array(float(inside.sum())), sums, space.min_rows)
        yield float(squared_z), (*best[:at], each, *best[at + 1 :])
