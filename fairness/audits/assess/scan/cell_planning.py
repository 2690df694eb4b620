"""Chooses how wide each group's cells are, so that the first scan is usually the only one.

Lift needs narrower cells the smaller a group is, and those cost little, since few rows fall in them. The median needs
very narrow cells, but only around itself. A plan that turns out too coarse changes no figure: it costs a second scan.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairness.audits.assess.scan.cell_numbers import COARSENINGS, FINEST, POSITION_BITS, STANDARD, CellPlan, Window
from fairness.audits.assess.scan.counts import cells_from
from fairness.audits.assess.scan.groups import SEPARATOR
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.splitting import EXACT_UP_TO_ROWS, LIFT_SIGMAS, TOLERANCE
from fairness.audits.assess.summary import EVENT, NON_EVENT, Cells, add_up, divide
from fairness.stats.estimate import FloatArray, IntArray

# Enough rows to see every level that is not rare, and few enough to fetch in a moment.
PREVIEW_ROWS = 10_000
# A table whose rows, times its variables, are no more than this gets a cell for each score.
SMALL_TABLE_ROWS = 100_000
# The most cells that are worth spending to save a second scan.
_FINE_CELLS = 300_000
# The cells to aim at where there are many groups. With fewer, the second scan would split all of them, for the AUC.
_COARSE_CELLS = 450_000
# How many standard errors of a preview's counts and median to allow for.
_PREVIEW_SIGMAS = 2.5
# An engine's estimate of the rows may be too high by this factor.
_ROWS_MARGIN = 1.1
# With fewer rows than this in a cell, a cell for each score costs little more, and leaves nothing to chance.
_MIN_ROWS_PER_CELL = 4
# The rows of a cell vary by chance, as a Poisson count does. This many standard deviations are allowed for.
_CELL_SIGMAS = 2
# Half of the rows lie between the quartiles. As densely as at their centre, this share would.
_PEAK_DENSITY = 0.6
# The highest bins of a model for a rare event have about this many times its overall rate.
_TOP_LIFT = 3
# A preview's window has this many times the cells that seem needed, so that the whole table does not call for more.
_WINDOW_MARGIN = 1.25
# The share of the rows that a cell at the median may hold. Half of the tolerance is left for chance.
_SHARE_AT_MEDIAN = TOLERANCE / 2
# In a group of up to this many rows, a single row at the median is too many, so a cell there should seldom hold one.
_FEW_ROWS, _CHANCE_AT_MEDIAN = 5 * EXACT_UP_TO_ROWS, 0.02


class FineCells(NamedTuple):
    """The `bits` to clear in each group and the `window` that make one scan enough, and how many `cells` that is."""

    bits: IntArray
    window: Window
    cells: float


def plan_if_small(estimated_rows: float, roles: Roles) -> CellPlan | None:
    """Returns the plan that gives each score a cell, or None if the table is too large for that and needs a preview."""
    cells = estimated_rows * sum(not each.control for each in roles.grouping_sets)
    return CellPlan(FINEST, expected_cells=cells) if cells <= SMALL_TABLE_ROWS * _ROWS_MARGIN else None


def plan_from_preview(first: pd.DataFrame, previewed: int, estimated_rows: float, roles: Roles) -> CellPlan:
    """Returns the plan for a table, given the sums of its first `previewed` rows.

    `first` is like `Counts.cells`, with `variable` and `level` in place of `group`, and with the finest cells.
    """
    plain = [at for at, each in enumerate(roles.grouping_sets) if not each.control]
    first = first[first["variable"].isin(plain) & (first["cell"] >= 0)]
    if first.empty:
        return CellPlan()
    grouped = first.groupby(["variable", "level"])
    levels: list[tuple[int, str]] = list(grouped.size().index)
    cells, numbers = cells_from(first.assign(group=grouped.ngroup()), "group", "cell")
    has_by = roles.grouping_sets[0].by is not None
    pools = pd.factorize(pd.Series([(at, has_by and level.partition(SEPARATOR)[0]) for at, level in levels]))[0]
    scale = max(estimated_rows / previewed, 1)
    if fine := fine_cells(cells, numbers, pools, ranks=roles.design.classifies, preview_scale=scale):
        return CellPlan(STANDARD, dict(zip(levels, fine.bits.tolist(), strict=True)), fine.window, fine.cells)
    # If even the last of these is too fine, the first scan coarsens further: it knows which cells each group fills.
    for bits in COARSENINGS[:-1]:
        if (count := len(levels) * len(np.unique(numbers >> bits))) <= _COARSE_CELLS:
            break
    return CellPlan(bits, expected_cells=count)


def fine_cells(
    cells: Cells, numbers: IntArray, pools: IntArray, *, ranks: bool, preview_scale: float | None = None
) -> FineCells | None:
    """Returns the widths of cells that make one scan enough, or None if they would be too many.

    Args:
        cells: The table's scores, in cells of standard width or less.
        numbers: The number of each cell.
        pools: A number for each group, the same for those that share a median.
        ranks: Whether the AUC and lift are needed.
        preview_scale: The table's rows over those of `cells`, if these are only a preview. The plan then errs on the
            side of narrow cells.
    """
    groups, is_preview = len(pools), preview_scale is not None

    def at_least(seen: FloatArray) -> FloatArray:
        """Returns a low estimate of a count in the whole table."""
        if preview_scale is None:
            return seen
        return np.asarray(np.maximum(seen - _PREVIEW_SIGMAS * np.sqrt(seen), 0) * preview_scale / _ROWS_MARGIN)

    seen = add_up(cells.rows, cells.group, groups)
    rows = at_least(seen.sum(axis=1))
    bits = np.where(rows <= EXACT_UP_TO_ROWS, FINEST, STANDARD)
    if ranks:
        labeled = seen[:, EVENT] + seen[:, NON_EVENT]
        for_lift = _bits_for_lift(cells, numbers, at_least(labeled), np.nan_to_num(divide(seen[:, EVENT], labeled)))
        bits = np.where(labeled > 0, for_lift, bits)
    window, share = _median_window(cells, numbers, pools, rows, is_preview=is_preview)
    all_rows = seen.sum(axis=1) * (preview_scale or 1)
    outside = np.minimum(all_rows, len(np.unique(numbers >> STANDARD)) * 2.0 ** (STANDARD - bits))
    within = np.minimum(all_rows * share, window.width / 2.0**window.bits)
    count = float(outside.sum() + within.sum())
    return FineCells(bits, window, count) if count <= _FINE_CELLS else None


def _bits_for_lift(cells: Cells, numbers: IntArray, rows: FloatArray, event_rate: FloatArray) -> IntArray:
    """Returns the bits to clear in groups with these labelled `rows`, so that their lift meets the tolerance.

    A bin that ends within a cell of r rows in random order, with the event rate q, captures a number of events whose
    standard deviation is at most sqrt(r q (1 - q)) / 2. That must be a small enough share of the group's events.
    """
    groups = len(rows)
    weight, squared = (add_up(sums.sum(axis=1), cells.group, groups) for sums in (cells.weight, cells.weight_squared))
    # Kish's design effect: unequal weights raise the variance by this factor.
    design_effect = divide(squared * add_up(cells.rows.sum(axis=1), cells.group, groups), weight**2)
    variance = np.minimum(0.25, _TOP_LIFT * event_rate) * design_effect
    allowed = np.nan_to_num(divide((2 * TOLERANCE / LIFT_SIGMAS * rows * event_rate) ** 2, variance))
    allowed -= _CELL_SIGMAS * np.sqrt(allowed)
    lower, upper = _quantiles(numbers % 2**POSITION_BITS, cells.rows.sum(axis=1), (0.25, 0.75))
    width = divide(allowed, rows) * (upper - lower + 1) / _PEAK_DENSITY
    return np.where((allowed < _MIN_ROWS_PER_CELL) | (rows <= EXACT_UP_TO_ROWS), FINEST, _bits_for_width(width))


def _median_window(
    cells: Cells, numbers: IntArray, pools: IntArray, rows: FloatArray, *, is_preview: bool
) -> tuple[Window, float]:
    """Returns the window that holds the median of every pool, and the share of the weight that lies in it."""
    weight, squared, pool = cells.weight.sum(axis=1), cells.weight_squared.sum(axis=1), pools[cells.group]
    ends: list[float] = []
    for number in np.unique(pool):
        members = pool == number
        # The share below a sample's median has the standard error 1 / (2 sqrt(n)), with Kish's effective size for n.
        error = math.sqrt(squared[members].sum()) / weight[members].sum() / 2
        reach = min(_PREVIEW_SIGMAS * error, 0.5) if is_preview else TOLERANCE
        ends += _quantiles(numbers[members] >> STANDARD, weight[members], (0.5 - reach, 0.5 + reach))
    start, stop = int(min(ends)) << STANDARD, int(max(ends)) + 1 << STANDARD
    inside = (numbers >= start) & (numbers < stop)
    share = weight[inside].sum() / weight.sum()
    few = add_up(rows * (rows <= _FEW_ROWS), pools, pools.max() + 1).max()
    share_per_cell = min(_SHARE_AT_MEDIAN, _CHANCE_AT_MEDIAN / max(few, 1))
    low, high = cells.low[inside].min(), cells.high[inside].max()
    relative_range = np.nan_to_num(divide(high - low, min(abs(low), abs(high)) * (low * high > 0)), nan=np.inf)
    pieces = max(share / share_per_cell, relative_range / TOLERANCE) * (_WINDOW_MARGIN if is_preview else 1)
    return Window(start, stop, int(_bits_for_width(np.array(Window(start, stop).width / pieces)))), share


def _bits_for_width(width: FloatArray) -> IntArray:
    """Returns the most bits to clear, up to STANDARD, that leave cells no wider than `width` positions."""
    return np.log2(np.clip(np.nan_to_num(width), 1, 2.0**STANDARD)).astype(np.int64)


def _quantiles(values: IntArray, weight: FloatArray, shares: tuple[float, float]) -> list[float]:
    """Returns the least values up to which these shares of the weight lie."""
    order = np.argsort(values, kind="stable")
    so_far = np.cumsum(weight[order])
    return list(values[order[np.searchsorted(so_far, so_far[-1] * np.array(shares))]].tolist())
