"""AUC and lift from a Summary's cells, with bounds on the error from not knowing the order of rows within a cell.

The measures report these figures, and the scan uses the bounds to decide which cells to split.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from fairness.audits.assess.summary import EVENT, NON_EVENT, TIE, Cells, add_up, divide
from fairness.stats.estimate import FloatArray, IntArray


def class_shares(cells: Cells, groups: int) -> tuple[FloatArray, FloatArray]:
    """Returns each cell's share of its group's events, and of its non-events."""
    shares = np.nan_to_num(divide(cells.weight, add_up(cells.weight, cells.group, groups)[cells.group]))
    return shares[:, EVENT], shares[:, NON_EVENT]


def share_below(shares: FloatArray, cells: Cells, groups: int) -> FloatArray:
    """Returns the share of a class that scores below each cell, counting half of the cell itself."""
    below = np.empty_like(shares)
    for span in cells.spans(groups):
        below[span] = np.cumsum(shares[span]) - shares[span] / 2
    return below


def auc(cells: Cells, groups: int) -> FloatArray:
    """Returns each group's AUC: P(an event outscores a non-event) + P(tie) / 2 (Hanley and McNeil, 1982).

    Rows in the same cell count as tied.
    """
    events, non_events = class_shares(cells, groups)
    return np.minimum(add_up(events * share_below(non_events, cells, groups), cells.group, groups), 1.0)


def auc_error_bounds(cells: Cells, groups: int) -> FloatArray:
    """Returns the most that the order within each cell can move the AUC: event share * non-event share / 2.

    The cell's pairs of an event and a non-event are counted as half, and the truth lies between 0 and 1.
    """
    events, non_events = class_shares(cells, groups)
    return events * non_events / 2 * cells.is_open


def with_error_bound(chances: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Returns an AUC and the most that it can be off, from three rows: its least value, its estimate and its most."""
    least, likely, most = np.clip(chances, 0, 1)
    error_bound = np.maximum(likely - least, most - likely)
    return likely, np.where(error_bound < TIE, 0, error_bound)


@dataclass(frozen=True)
class LiftBins:
    """One group's lift bins, from the highest scores down. `captured` is the cumulative share of the events.

    `cell` is the cell that the bin ends in, and `error_bound` the most that its hidden order can move `captured`.
    """

    rows: FloatArray
    captured: FloatArray
    cell: IntArray
    error_bound: FloatArray

    @property
    def depth(self) -> FloatArray:
        """The nominal percentage of the rows in each bin and those before it."""
        return 100 * np.arange(1, len(self.rows) + 1, dtype=np.float64) / len(self.rows)


def lift_bins(cells: Cells, span: slice, n_bins: int) -> LiftBins | None:
    """Returns the lift bins of the group whose cells are at `span`, or None if it has no labelled row.

    Each bin takes ceil(n / bins) of the n labelled rows, until none are left.
    """
    rows = cells.rows[span, EVENT] + cells.rows[span, NON_EVENT]
    falling = np.flatnonzero(rows)[::-1] + span.start
    if not len(falling):
        return None
    n = round(rows.sum())
    bins = min(n_bins, n)
    rows_so_far = np.minimum(np.arange(1, bins + 1) * float(ceil(n / bins)), n)
    events = cells.weight[falling, EVENT]
    weight = events + cells.weight[falling, NON_EVENT]
    weight_so_far, events_so_far = np.cumsum(weight), np.cumsum(events)
    ends = rows_so_far * (weight_so_far[-1] / n)
    last = np.minimum(np.searchsorted(weight_so_far, ends), len(falling) - 1)
    beyond = np.where(rows_so_far == n, 0, np.clip(weight_so_far[last] - ends, 0, weight[last]))
    last[rows_so_far == n] = len(falling) - 1
    # Rows tied across a boundary share their events in proportion.
    events_beyond = events[last] * (beyond / weight[last])
    fewest = np.maximum(0, events[last] - (weight[last] - beyond))
    most = np.minimum(events[last], beyond)
    error_bound = np.maximum(most - events_beyond, events_beyond - fewest) * cells.is_open[falling[last]]
    return LiftBins(
        rows=np.diff(rows_so_far, prepend=0),
        captured=divide(events_so_far[last] - events_beyond, events_so_far[-1]),
        cell=falling[last],
        error_bound=divide(error_bound, events_so_far[-1]),
    )
