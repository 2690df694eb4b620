"""Ranks the rows of several groups together, although each group has cells of its own width.

The rows of a cell are taken to be spread evenly from its least score to its greatest. A cell that holds a single score
needs no such guess, so the ranking is exact where all cells do.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairness.audits.assess.summary import CELL_TERMS, Cells, add_up
from fairness.stats.estimate import FloatArray, IntArray


class _Blocks(NamedTuple):
    """Blocks of 1, 2, 4 or more neighbouring gaps, all of one such size, and the cells that are partly made of them.

    `cell`, `block` and `share` have an entry for each such part: `share` is the block's width over the cell's.
    `of_pair` is each block's share of the width of the block of twice the size that it lies in.
    """

    cell: IntArray
    block: IntArray
    share: FloatArray
    of_pair: FloatArray


class Overlay:
    """Cells that may overlap, laid on one scale. It has an edge wherever a cell starts or ends, and gaps between them.

    A cell may cover thousands of gaps, so it is described by a few blocks of them, as in a segment tree. A running sum
    of densities would be shorter, but loses all its digits where some cells are 1e-15 wide and others 1e-3.
    """

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._edges, places = np.unique(np.concatenate([cells.low, cells.high]), return_inverse=True)
        self._first, self._last = np.split(places, 2)
        self._blocks = list(self._split_into_blocks())

    def weight_below(self, weight: FloatArray) -> FloatArray:
        """Returns how much of a weight per cell lies below the average row of each cell, with ties counting half.

        The three rows of the result are the least that the cells allow, the estimate, and the most.
        """
        below = _below(self._spread(weight))
        likely = np.where(self._cells.is_open, self._mean_over_cells(below[1::2]), below[2 * self._first])
        least = _below(add_up(weight, self._last, len(self._edges)))[self._first]
        most = _below(add_up(weight, self._first, len(self._edges)))[self._last]
        return np.array([least, likely, most])

    def as_cells(self) -> Cells:
        """Returns the cells of one group that holds all rows. Their sums are estimates, and need not be whole."""
        filled = np.flatnonzero(self._spread(self._cells.rows.sum(axis=1)))
        terms = (getattr(self._cells, term) for term in CELL_TERMS)
        sums = (np.stack([self._spread(column)[filled] for column in term.T], axis=-1) for term in terms)
        return Cells(np.zeros(len(filled), np.int64), self._edges[filled // 2], self._edges[(filled + 1) // 2], *sums)

    def _split_into_blocks(self) -> Iterator[_Blocks]:
        """Yields the blocks of each size, from single gaps upwards. A cell has at most two of a size."""
        cell, cell_widths = np.flatnonzero(self._cells.is_open), self._cells.high - self._cells.low
        start, stop, widths = self._first[cell], self._last[cell], np.diff(self._edges)
        while len(cell):
            odd_start, odd_stop = np.flatnonzero(start & 1), np.flatnonzero(stop & 1)
            owner = np.concatenate([cell[odd_start], cell[odd_stop]])
            block = np.concatenate([start[odd_start], stop[odd_stop] - 1])
            pairs = _sum_of_pairs(widths)
            yield _Blocks(owner, block, widths[block] / cell_widths[owner], widths / pairs.repeat(2)[: len(widths)])
            start, stop, widths = (start + 1) >> 1, stop >> 1, pairs
            unfinished = np.flatnonzero(start < stop)
            cell, start, stop = cell[unfinished], start[unfinished], stop[unfinished]

    def _spread(self, sums: FloatArray) -> FloatArray:
        """Returns how much of a sum per cell falls on the first edge, in the gap after it, on the next, and so on."""
        spread = add_up(sums * ~self._cells.is_open, 2 * self._first, 2 * len(self._edges))[:-1]
        if self._blocks and sums.any():
            in_blocks = np.zeros(len(self._blocks[-1].of_pair))
            for cell, block, share, of_pair in reversed(self._blocks):
                in_blocks = in_blocks.repeat(2)[: len(of_pair)] * of_pair
                in_blocks += np.bincount(block, sums[cell] * share, len(of_pair))
            spread[1::2] = in_blocks
        return spread

    def _mean_over_cells(self, per_gap: FloatArray) -> FloatArray:
        """Returns the mean of a value per gap over the width of each cell, or 0 for a cell that has no width."""
        means, per_block = np.zeros(len(self._cells)), per_gap
        for cell, block, share, of_pair in self._blocks:
            means += np.bincount(cell, per_block[block] * share, len(means))
            per_block = _sum_of_pairs(per_block * of_pair)
        return means


def _below(weight: FloatArray) -> FloatArray:
    """Returns the weight before each place, and half of its own."""
    return np.asarray(np.cumsum(weight) - weight / 2)


def _sum_of_pairs(values: FloatArray) -> FloatArray:
    """Adds the first value to the second, the third to the fourth, and so on. An odd one at the end stays alone."""
    sums = values[::2].copy()
    sums[: len(values) // 2] += values[1::2]
    return sums
