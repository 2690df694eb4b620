"""Finds the k-th highest score among the rows with each key, exactly, in memory that does not grow with the rows.

A pass counts the rows per key and cell. A cell is one distinct score until there are too many, and then a range of
scores that share their first bits. If the k-th score lies in such a range, the next pass counts only that range.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.local_scan.keys import Columns, summed_by
from fairness.audits.assess.scan.counts import table_changed
from fairness.audits.assess.scan.levels import MAX_COUNTED
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray, IntArray

# Up to this many distinct scores are counted one by one. They take 32 bytes each.
MAX_CELLS = 1_000_000
# Ranges are fewer by this factor, since they cost another pass anyway and fewer are faster to add.
_FEWER_RANGES = 16
# With this many ranges for each key, every pass narrows the search.
_RANGES_PER_KEY = 16
_NO_CELLS: Columns = {"key": np.empty(0, np.int64), "rows": np.empty(0), "low": np.empty(0), "high": np.empty(0)}


@dataclass(frozen=True)
class ScoreCounts:
    """The rows per key and cell in a part of a table. Two can be added.

    Attributes:
        rows: For each key, the rows that were read and the rows that are ranked.
        max_cells: The number of cells that may be kept.
        deepest: No cell matters that has this many rows of its key above it.
        parts: Tables of cells, of which the first is merged and the others wait. `key` is a position in `rows`.
        shift: The number of last bits in which the scores of one cell may differ.
    """

    rows: dict[str, tuple[float, float]]
    max_cells: int
    deepest: float
    parts: tuple[Columns, ...] = (_NO_CELLS,)
    shift: int = 0

    def with_rows(self, key: IntArray, score: FloatArray, copies: FloatArray) -> "ScoreCounts":
        """Returns the counts with a batch's ranked rows, which `rows` already includes."""
        if len(self.rows) == 1 and len(score) > self.deepest:
            # Each row counts once at least, so the lower scores cannot matter, and need no sorting later.
            kept = score >= np.partition(score, -int(self.deepest))[-int(self.deepest)]
            key, score, copies = key[kept], score[kept], copies[kept]
        return replace(self, parts=(*self.parts, _summed({"key": key, "rows": copies, "low": score, "high": score}, 0)))

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        rows = dict(self.rows)
        for key, (read, ranked) in other.rows.items():
            read_before, ranked_before = rows.get(key, (0, 0))
            rows[key] = (read_before + read, ranked_before + ranked)
        _refuse_identifiers(len(rows))
        numbers = {key: number for number, key in enumerate(rows)}
        renumbered = np.array([numbers[key] for key in other.rows])
        parts = (*self.parts, *(part | {"key": renumbered[part["key"]]} for part in other.parts if len(part["key"])))
        total = replace(self, rows=rows, parts=parts, shift=max(self.shift, other.shift))
        return total.merged() if sum(len(part["key"]) for part in parts[1:]) > self.max_cells else total

    def merged(self) -> "ScoreCounts":
        """Returns the counts as one table, with cells as wide as it takes to keep them few."""
        _refuse_identifiers(len(self.rows))
        shift = self.shift
        cells = _summed({name: np.concatenate([part[name] for part in self.parts]) for name in _NO_CELLS}, shift)
        least = _RANGES_PER_KEY * len(self.rows)
        ranges = max(self.max_cells // _FEWER_RANGES, least)
        limit = ranges if shift else max(self.max_cells, least)
        if len(cells["key"]) > limit:
            order = np.lexsort((-cells["low"], cells["key"]))
            order = order[_rows_above(cells["key"][order], cells["rows"][order]) < self.deepest]
            cells = {name: column[order] for name, column in cells.items()}
        if len(cells["key"]) > limit:
            bits, starts_key = _ordered_bits(cells["low"]), np.diff(cells["key"]) != 0
            while np.count_nonzero(starts_key | (np.diff(bits >> shift) != 0)) >= ranges:
                shift += 1
            cells = _summed(cells, shift)
        return replace(self, parts=(cells,), shift=shift)


def _refuse_identifiers(keys: int) -> None:
    """Raises if there are too many keys for each to have a top of its own."""
    if keys > MAX_COUNTED:
        raise InputError(
            f"top_within and by split the rows in over {MAX_COUNTED:,} ways, which is the limit. One of them looks "
            "like an ID or a measurement: choose a column such as the job, or assess fewer rows at a time."
        )


def boundaries(
    counts: ScoreCounts,
    group_of: dict[str, int],
    wanted: Sequence[float],
    count_between: Callable[[FloatArray, FloatArray], ScoreCounts],
) -> tuple[FloatArray, FloatArray]:
    """Returns each group's `wanted`-th highest score, and the number of its rows that have at least that score.

    Args:
        counts: The counts of all rows.
        group_of: Each key's position in `wanted`. It does not matter for a key without ranked rows.
        wanted: For each group, a number from 1 to that of its rows.
        count_between: Reads the table again, and counts each group's rows from a lowest to a highest score.
    """
    low, high, above, inside = np.zeros((4, len(wanted)))
    is_open, needed = np.ones(len(wanted), bool), np.array(wanted, np.float64)
    while True:
        counts = counts.merged()
        (cells,) = counts.parts
        cells = _summed(cells | {"key": np.array([group_of[key] for key in counts.rows])[cells["key"]]}, counts.shift)
        order = np.lexsort((-cells["low"], cells["key"]))
        group, rows = cells["key"][order], cells["rows"][order]
        higher = above[group] + _rows_above(group, rows)
        holds = (higher < needed[group]) & (higher + rows >= needed[group])
        if not np.array_equal(group[holds], np.flatnonzero(is_open)):
            raise table_changed()
        low[is_open], high[is_open] = cells["low"][order[holds]], cells["high"][order[holds]]
        above[is_open], inside[is_open] = higher[holds], rows[holds]
        is_open = low < high
        if not is_open.any():
            return low, above + inside
        earlier, counts = counts.rows, count_between(np.where(is_open, low, np.inf), high)
        if counts.rows != earlier:
            raise table_changed()


def _ordered_bits(scores: FloatArray) -> IntArray:
    """Returns whole numbers that are in the same order as the scores."""
    bits = scores.view(np.int64)
    return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))


def _summed(cells: Columns, shift: int) -> Columns:
    """Joins the cells of a key whose scores differ only in their last `shift` bits."""
    if not len(cells["key"]):
        return cells
    # Codes, because the bits span too wide a range to be combined with the key.
    keys = {"key": cells["key"], "cell": pd.factorize(_ordered_bits(cells["low"]) >> shift)[0]}
    summed = summed_by(keys, {name: cells[name] for name in ("rows", "low", "high")})
    return {name: summed[name] for name in _NO_CELLS}


def _rows_above(key: IntArray, rows: FloatArray) -> FloatArray:
    """Returns the rows in the earlier cells of the same key."""
    return np.asarray(pd.Series(rows).groupby(key, sort=False).cumsum() - rows)
