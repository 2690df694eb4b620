"""The pooled median of the scores, as far as the cells reveal it, and how much of each cell lies above it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairness.audits.assess.summary import TIE, Cells, Group, add_up, divide
from fairness.stats.estimate import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Medians:
    """For each group: its pool's median, its share of rows strictly above that, and an error bound for each.

    `may_hold` is per cell: whether the order hidden in it has a bearing on any of these.
    """

    median: FloatArray
    median_error_bound: FloatArray
    above: FloatArray
    above_error_bound: FloatArray
    may_hold: BoolArray


def pools_of(groups: Sequence[Group]) -> IntArray:
    """Returns a number for each group, the same for all groups of one variable, value of `by` and stratum."""
    numbers: dict[tuple[str, str | None, str | None], int] = {}
    keys = ((group.variable, group.by_value, group.stratum) for group in groups)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def pooled_medians(cells: Cells, pools: IntArray) -> Medians:
    """Returns the weighted median of each pool, halfway between the least and the most that the cells allow.

    For the share above the median, rows are taken to be spread evenly over their cell.
    """
    weight, pool = cells.weight.sum(axis=1), pools[cells.group]
    # The two middle scores are least with every row at its cell's low end, and most with it at the high end.
    least, most = np.full((2, pools.max(initial=-1) + 1, 2), np.nan)
    for number, members in _members(pool):
        least[number] = _middle_scores(cells.low[members], weight[members])
        most[number] = _middle_scores(cells.high[members], weight[members])
    # No row lies between the middle scores, so to be above the lower one is to be above the median.
    floor, ceiling = least[pool, 0], most[pool, 0]
    guess = (floor + ceiling) / 2
    spread = np.clip(divide(cells.high - guess, cells.high - cells.low), 0, 1)
    above = np.where(cells.is_open, spread, cells.low > guess)
    error_bound = np.maximum(above, 1 - above) * ((cells.low <= ceiling) & (cells.high > floor))
    total = add_up(weight, cells.group, len(pools))
    return Medians(
        median=((least + most) / 2).mean(axis=1)[pools],
        median_error_bound=((most - least) / 2).mean(axis=1)[pools],
        above=divide(add_up(weight * above, cells.group, len(pools)), total),
        above_error_bound=divide(add_up(weight * error_bound, cells.group, len(pools)), total),
        may_hold=cells.is_open & (cells.low <= most[pool, 1]) & (cells.high >= floor),
    )


def negated(cells: Cells) -> Cells:
    """Returns the cells of the scores with the opposite sign, whose share above the median is these cells' below it."""
    return replace(cells, low=-cells.high, high=-cells.low)


def _members(pool: IntArray) -> Iterator[tuple[int, IntArray]]:
    """Returns each pool's number with the positions of its cells."""
    order = np.argsort(pool, kind="stable")
    numbers, starts = np.unique(pool[order], return_index=True)
    return zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)


def _middle_scores(scores: FloatArray, weight: FloatArray) -> FloatArray:
    """Returns the lowest score at which half of the weight is reached, and that at which it is passed."""
    order = np.argsort(scores, kind="stable")
    so_far = np.cumsum(weight[order])
    return np.asarray(scores[order[np.searchsorted(so_far, so_far[-1] / 2 * np.array([1 - TIE, 1 + TIE]))]])
