"""Decides which cells another scan should split, and into how many pieces.

A cell hides the order of its rows, which the AUC, the lift and the median depend on. The aim is to bring the error of
each within `TOLERANCE` with as few new cells as possible. Every plan is an array with the number of pieces for each
cell, where 1 leaves a cell as it is.
"""

from bisect import bisect_right

import numpy as np

from fairness.audits.assess.median import pooled_medians
from fairness.audits.assess.ranking import auc_error_bounds, class_shares, lift_bins
from fairness.audits.assess.summary import EVENT, NON_EVENT, Cells, add_up, divide
from fairness.stats.estimate import BoolArray, FloatArray, IntArray

# The error allowed in the AUC, the share of the events that a lift bin captures, the median, and the share above it.
TOLERANCE = 1e-4
# A group with no more rows than this gets a cell for each distinct score, and so has no error at all.
EXACT_UP_TO_ROWS = 10_000
# As a number of pieces: one for each distinct score.
EVERY_SCORE = np.inf
# The least positive double. It gives a score of 0 a logarithm, in a cell that is split on a log scale.
TINY = 5e-324

# The cells that the driver holds after the second scan, and after later ones, which need room of their own.
CELL_BUDGET = 500_000
_FINAL_CELL_BUDGET = CELL_BUDGET * 1.1
# The cells that one scan may add to find the medians.
_MEDIAN_BUDGET = 100_000
# A scan is costly and a piece is cheap, so a scan for a median or a cluster narrows a cell at least this many times.
_MIN_PIECES = 1000.0
# The most that a single cell may move the AUC, so that a few such cells together stay within the tolerance.
_CELL_TOLERANCE = TOLERANCE / 5
# How many standard deviations of the error from a random order of rows must fit in the tolerance.
_AUC_SIGMAS, LIFT_SIGMAS = 5, 4
# Rows do not spread evenly over a cell's pieces, so it gets this many times the pieces that an even spread needs.
_AUC_MARGIN, _LIFT_MARGIN, _MEDIAN_MARGIN = 4, 3, 20
# Events are scarce in a group where this many of them make up more than the tolerance.
_FEW_EVENTS = 5
# A cell whose mean is this many times nearer to 0 than its far end has most of its rows near 0.
_SKEW_FOR_LOG_SCALE = 8


def plan_splits(cells: Cells, groups: int, n_bins: int) -> FloatArray:
    """Returns the plan of the second scan for the AUC and the lift, within `CELL_BUDGET`."""
    rows = cells.rows.sum(axis=1)
    for_auc = np.maximum(_pieces_for_random_auc_error(cells, groups), _pieces_for_worst_auc_error(cells, groups))
    for_lift, room = _pieces_for_lift(cells, groups, n_bins), CELL_BUDGET - len(cells)
    wanted = np.maximum(for_auc, for_lift)
    exact = _exact_groups(cells, groups, np.minimum(wanted, rows) - 1, room)[cells.group] & cells.is_open
    wanted[exact] = for_lift[exact] = 1
    room -= (rows[exact] - 1).sum()
    # Lift may depend on a few cells and the AUC on all, so lift has first claim on half of the room.
    pieces = _fit_to_budget(wanted, rows, room, _fit_to_budget(for_lift, rows, room / 2))
    pieces[exact] = EVERY_SCORE
    return pieces


def plan_further_splits(cells: Cells, groups: int, n_bins: int, clustered: BoolArray) -> FloatArray:
    """Returns the plan of a later scan, which splits only `clustered` cells: those that the last one left too full."""
    needed = np.maximum(_pieces_for_worst_auc_error(cells, groups), _pieces_for_lift(cells, groups, n_bins))
    wanted = np.where(clustered & (needed > 1), np.maximum(needed, _MIN_PIECES), 1)
    return _fit_to_budget(wanted, cells.rows.sum(axis=1), _FINAL_CELL_BUDGET - len(cells))


def plan_median_splits(cells: Cells, pools: IntArray) -> FloatArray:
    """Returns a plan that splits the cells that may hold a median whose error bound exceeds the tolerance.

    `pools` numbers the groups so that those that share a median have the same number.
    """
    found, rows = pooled_medians(cells, pools), cells.rows.sum(axis=1)
    pool, count = pools[cells.group], int(pools.max(initial=-1)) + 1
    small = add_up(rows, cells.group, len(pools)) <= EXACT_UP_TO_ROWS
    all_small = np.bincount(pools, ~small, count)[pools] == 0
    share_is_rough = found.above_error_bound > TOLERANCE * ~small
    median_is_rough = found.median_error_bound > TOLERANCE * np.abs(found.median) * ~all_small
    split = found.may_hold & (np.bincount(pools, share_is_rough | median_is_rough, count) > 0)[pool]
    # One group's wide pieces would blur the median for all, so a pool's cells are cut equally finely.
    pieces = np.full(count, _MIN_PIECES)
    np.fmax.at(pieces, pools, np.ceil(_MEDIAN_MARGIN * found.above_error_bound / TOLERANCE))
    pieces[add_up(rows * split, pool, count) <= EXACT_UP_TO_ROWS] = EVERY_SCORE
    return _fit_to_budget(np.where(split, pieces[pool], 1), rows, _MEDIAN_BUDGET)


def needs_log_scale(cells: Cells) -> BoolArray:
    """Marks the cells to split on a log scale, because even pieces would leave nearly all rows in the one nearest 0."""
    mean = divide(cells.score.sum(axis=1), cells.weight.sum(axis=1))
    positive = (cells.low >= 0) & (mean < cells.high / _SKEW_FOR_LOG_SCALE)
    return positive | ((cells.high <= 0) & (mean > cells.low / _SKEW_FOR_LOG_SCALE))


def _pieces_for_worst_auc_error(cells: Cells, groups: int) -> FloatArray:
    """Returns the pieces that keep each piece's error bound under `_CELL_TOLERANCE`, in groups that need it.

    One of k even pieces has 1 / k of the events and of the non-events, and so 1 / k^2 of the cell's bound.
    """
    bound = auc_error_bounds(cells, groups)
    too_rough = (add_up(bound, cells.group, groups)[cells.group] > TOLERANCE) & (bound > _CELL_TOLERANCE)
    return np.where(too_rough, np.ceil(_AUC_MARGIN * np.sqrt(bound / _CELL_TOLERANCE)), 1)


def _pieces_for_random_auc_error(cells: Cells, groups: int) -> FloatArray:
    """Returns the pieces that keep the AUC's error within the tolerance if rows are in random order within cells.

    A cell with m events and n non-events then has an AUC of its own with a variance of about (1 / m + 1 / n) / 12
    (Mann and Whitney, 1947). Its weight in the group's AUC is twice its error bound.
    """
    bound = auc_error_bounds(cells, groups)
    variance = (2 * bound) ** 2 * _inverse_class_sizes(cells) / 12
    excess = (_AUC_SIGMAS**2 * add_up(variance, cells.group, groups) / TOLERANCE**2)[cells.group]
    return np.where((excess > 1) & (bound > 0), np.ceil(_AUC_MARGIN * excess), 1)


def _pieces_for_lift(cells: Cells, groups: int, n_bins: int) -> FloatArray:
    """Returns the pieces for the cells in which a lift bin ends, if they are likely to move it beyond the tolerance."""
    boundary = np.zeros(len(cells), dtype=bool)
    for span in cells.spans(groups):
        if cells.is_open[span].any() and (bins := lift_bins(cells, span, n_bins)):
            boundary[bins.cell[bins.error_bound > TOLERANCE]] = True
    event_share, _ = class_shares(cells, groups)
    boundary &= _likely_lift_error(cells, event_share) > TOLERANCE
    weight, squared = (add_up(sums[:, EVENT], cells.group, groups) for sums in (cells.weight, cells.weight_squared))
    # Where events are scarce, the boundary's piece should hold none, so the pieces grow steeply: with the cube.
    scarcity = np.maximum(1, np.nan_to_num(_FEW_EVENTS / TOLERANCE * divide(squared, weight**2))) ** 3
    return np.where(boundary, np.ceil(_LIFT_MARGIN * event_share / TOLERANCE * scarcity[cells.group]), 1)


def _likely_lift_error(cells: Cells, event_share: FloatArray) -> FloatArray:
    """Returns the likely error in the captured share of events, for a bin that ends in the middle of each cell.

    It is the larger of two: `LIFT_SIGMAS` hypergeometric standard deviations, for rows in random order, and the
    error from a trend, which shows as a difference between the mean scores of the cell's events and non-events.
    """
    events, non_events = cells.weight[:, EVENT], cells.weight[:, NON_EVENT]
    mixed = event_share * divide(non_events, events + non_events)
    sigma = mixed / 2 * np.sqrt(_inverse_class_sizes(cells))
    mean = divide(cells.score, cells.weight)
    trend = divide(np.abs(mean[:, EVENT] - mean[:, NON_EVENT]), cells.high - cells.low)
    return np.nan_to_num(np.maximum(LIFT_SIGMAS * sigma, 2 * trend * mixed))


def _inverse_class_sizes(cells: Cells) -> FloatArray:
    """Returns 1 / events + 1 / non-events per cell, with Kish's effective size (sum w)^2 / sum w^2 for each."""
    inverse = np.nan_to_num(divide(cells.weight_squared, cells.weight**2))
    return inverse[:, EVENT] + inverse[:, NON_EVENT]


def _exact_groups(cells: Cells, groups: int, cost_of_accuracy: FloatArray, room: float) -> BoolArray:
    """Marks the small groups that get a cell per score, smallest first. The others keep up to half of the room.

    `cost_of_accuracy` is the number of new cells that each cell needs merely to meet the tolerance.
    """
    rows = cells.rows.sum(axis=1)
    labeled = add_up(cells.rows[:, EVENT] + cells.rows[:, NON_EVENT], cells.group, groups)
    order = np.argsort(labeled, kind="stable")
    small = order[(labeled[order] > 0) & (labeled[order] <= EXACT_UP_TO_ROWS)]
    spent = np.cumsum(add_up((rows - 1) * cells.is_open, cells.group, groups)[small])
    still_needed = cost_of_accuracy.sum() - np.cumsum(add_up(cost_of_accuracy, cells.group, groups)[small])
    affordable = np.flatnonzero(spent + np.minimum(still_needed, room / 2) <= room)
    return np.isin(np.arange(groups), small[: affordable.max(initial=-1) + 1])


def _fit_to_budget(wanted: FloatArray, rows: FloatArray, room: float, least: FloatArray | float = 1) -> FloatArray:
    """Returns the plan under the highest cap on pieces that adds at most `room` cells, found by bisection.

    The cap does not apply to a cell's `least` pieces. A cell never yields more pieces than it has rows.
    """
    cost, least = np.minimum(wanted, rows), np.minimum(least, rows)
    caps_above_one = range(2, int(cost.max(initial=1)) + 1)
    affordable = bisect_right(caps_above_one, room, key=lambda cap: (np.clip(cap, least, cost) - 1).sum())
    pieces = np.clip(1 + affordable, least, cost)
    return np.where((pieces >= rows) & (wanted > 1), EVERY_SCORE, pieces)
