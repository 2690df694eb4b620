"""The AUCs that rank a group against its background: all other rows (Borkan et al., 2019).

BPSN (background positive, subgroup negative) sets the group's non-events against the background's events, and BNSP
its events against the background's non-events.
"""

from dataclasses import dataclass, replace

import numpy as np

from fairness.audits.assess.median import pools_of
from fairness.audits.assess.overlay import Overlay
from fairness.audits.assess.ranking import share_below, with_error_bound
from fairness.audits.assess.summary import EVENT, NON_EVENT, Cells, Summary, Term, add_up, divide
from fairness.stats.estimate import FloatArray


@dataclass(frozen=True)
class BackgroundAucs:
    """Both AUCs of each group, NaN where they are undefined, and the most that either of them can be off."""

    bpsn: FloatArray
    bnsp: FloatArray
    error_bound: FloatArray


def background_rows(summary: Summary) -> FloatArray:
    """Returns the rows outside each group, per outcome. They include those that have no sensitive value."""
    rows, pools = summary.sums[Term.ROWS], pools_of(summary.groups)
    return np.asarray(add_up(rows, pools, len(rows))[pools] - rows)


def background_aucs(summary: Summary) -> BackgroundAucs:
    """Returns each group's AUCs against the other groups of its variable, in a Summary of one value of `by`."""
    figures = np.full((3, len(summary.groups)), np.nan)
    spans = list(summary.cells.spans(len(summary.groups)))
    for groups in summary.variables.values():
        cells = summary.cells.take(np.r_[tuple(spans[at] for at in groups)])
        cells = replace(cells, group=np.searchsorted(groups, cells.group))
        overlay = Overlay(cells)
        reversed_bpsn, bpsn_bound = _chance_of_outscoring(cells, overlay, len(groups), NON_EVENT, EVENT)
        bnsp, bnsp_bound = _chance_of_outscoring(cells, overlay, len(groups), EVENT, NON_EVENT)
        figures[:, groups] = 1 - reversed_bpsn, bnsp, np.fmax(bpsn_bound, bnsp_bound)
    return BackgroundAucs(*figures)


def _chance_of_outscoring(
    cells: Cells, overlay: Overlay, groups: int, inside: int, outside: int
) -> tuple[FloatArray, FloatArray]:
    """Returns the chance that a row of each group outscores one of its background, and the error bound of that.

    The first row has the outcome `inside`, and the second the outcome `outside`.
    """
    weight, totals = cells.weight[:, outside], add_up(cells.weight, cells.group, groups)
    # A background is all rows less the group's own, so one ranking serves any number of groups.
    own = share_below(weight, cells, groups) + np.outer([-0.5, 0, 0.5], weight * cells.is_open)
    below, background = overlay.weight_below(weight) - own, totals[:, outside].sum() - totals[:, outside]
    # That subtraction would leave only rounding errors for a group that has nearly all of the weight.
    for group in np.flatnonzero(background < totals[:, outside] / 100):
        members = cells.group == group
        below[:, members] = overlay.weight_below(weight * ~members)[:, members]
        background[group] = weight[~members].sum()
    pairs = add_up((below * cells.weight[:, inside]).T, cells.group, groups).T
    return with_error_bound(divide(pairs, totals[:, inside] * background))
