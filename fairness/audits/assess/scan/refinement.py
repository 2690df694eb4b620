"""Refines the Summary of a first scan with further scans, where it is too coarse. Ordinary scores need none."""

from dataclasses import replace

import numpy as np

from fairness.audits.assess.median import pools_of
from fairness.audits.assess.scan.cell_numbers import STANDARD
from fairness.audits.assess.scan.cell_planning import SMALL_TABLE_ROWS, fine_cells
from fairness.audits.assess.scan.counts import Scanner, cells_from, sum_per_group, table_changed
from fairness.audits.assess.scan.splitting import plan_further_splits, plan_median_splits, plan_splits
from fairness.audits.assess.scan.summarizing import moments_from
from fairness.audits.assess.summary import Cells, Summary, Term, add_up, divide
from fairness.core.logs import log_step
from fairness.stats.estimate import FloatArray, IntArray

# After this many scans, the error bounds that remain are reported as they are.
_MAX_SCANS = 8
# A piece holds a cluster of scores if it has this many times an even share of its parent's rows, and some rows more,
# which keeps chance from making a cluster of a small piece.
_CLUSTER_FACTOR, _CLUSTER_EXTRA_ROWS = 4, 30
# With a standard deviation under this share of the mean, rounding leaves only about four digits of a third moment.
_MIN_RELATIVE_SPREAD = 1e-4
# Two scans may differ in a sum by this share of its terms' sizes, and by a rounding error for each row.
_SUM_TOLERANCE = 1e-12


def refine(summary: Summary, scanner: Scanner, n_bins: int) -> tuple[Summary, int]:
    """Returns the refined Summary, and the number of scans that it took in all."""
    scans = scanner.counts.scans
    if _needs_centering(summary):
        scans += 1
        log_step(f"Scan {scans}: measuring the spread of large amounts")
        summary = _with_centered_moments(summary, scanner)
    groups, pools, classifies = len(summary.groups), pools_of(summary.groups), summary.design.classifies
    # The strata's groups come last, and their cells are never split.
    cells, keys = summary.cells, scanner.counts.histogram[1][: len(summary.cells)]

    def second_scan(of: Cells) -> FloatArray:
        return np.maximum(plan_splits(of, groups, n_bins) if classifies else 1, plan_median_splits(of, pools))

    needed = _only_as_fine_as_needed(summary, keys)
    if needed is not None and not (second_scan(needed) > 1).any():
        return replace(summary, cells=needed), scans
    pieces = second_scan(cells)
    while (pieces > 1).any() and scans < _MAX_SCANS:
        scans += 1
        log_step(f"Scan {scans}: ranking scores more finely")
        split, kept = np.flatnonzero(pieces > 1), np.flatnonzero(pieces <= 1)
        parents = cells.take(split)
        children, _ = cells_from(scanner.split_cells(parents, keys[split], pieces[split]), "parent", "piece")
        if not _add_up_to(children, parents):
            raise table_changed()
        parent = children.group
        even_share = (parents.rows.sum(axis=1) / pieces[split])[parent]
        overfull = children.rows.sum(axis=1) > _CLUSTER_FACTOR * even_share + _CLUSTER_EXTRA_ROWS
        cells = cells.take(kept).followed_by(replace(children, group=parents.group[parent]))
        order = np.lexsort((cells.low, cells.group))
        cells, keys = cells.take(order), np.concatenate([keys[kept], keys[split][parent]])[order]
        clustered = np.concatenate([np.zeros(len(kept), bool), overfull])[order] & cells.is_open
        for_ranking = plan_further_splits(cells, groups, n_bins, clustered) if classifies and clustered.any() else 1
        pieces = np.maximum(for_ranking, plan_median_splits(cells, pools))
    return replace(summary, cells=cells), scans


def _only_as_fine_as_needed(summary: Summary, numbers: IntArray) -> Cells | None:
    """Returns the cells at the widths that the whole table calls for, or None if they should stay as they are.

    The scan's own widths came from a preview, which depends on the engine and on the order of the rows. These do not,
    so interpolated figures come out the same.
    """
    cells, pools = summary.cells, pools_of(summary.groups)
    if summary.design.hard_decisions or summary.rows_used.sum() <= SMALL_TABLE_ROWS:
        return None
    fine = fine_cells(*cells.joined(numbers >> STANDARD << STANDARD), pools, ranks=summary.design.classifies)
    return None if fine is None else cells.joined(fine.window.narrowed(numbers, fine.bits[cells.group]))[0]


def _add_up_to(children: Cells, parents: Cells) -> bool:
    """Returns whether the pieces add up to the cells that they were split from, as they do if no row has changed."""
    if not np.array_equal(add_up(children.rows, children.group, len(parents)), parents.rows):
        return False
    rounding = _SUM_TOLERANCE + 2 * np.finfo(float).eps * parents.rows
    scores = parents.weight * np.maximum(np.abs(parents.low), np.abs(parents.high))[:, None]
    sizes = {Term.WEIGHT: parents.weight, Term.WEIGHT_SQUARED: parents.weight_squared, Term.SCORE: scores}
    for term, size in sizes.items():
        again = add_up(getattr(children, term), children.group, len(parents))
        if (np.abs(again - getattr(parents, term)) > rounding * size + np.finfo(float).tiny).any():
            return False
    return True


def _needs_centering(summary: Summary) -> bool:
    """Returns whether rounding has spoiled the moments of a regression's amounts in any group or stratum.

    A variance from sums of x and x squared is the difference of two nearly equal numbers for values such as timestamps.
    """
    if summary.design.classifies:
        return False
    rows = summary.sums[Term.ROWS]
    for moments in summary.moments.values():
        mean, mean_square = divide(moments.first, rows), divide(moments.second, rows)
        if ((rows > 1) & (mean_square < mean**2 * (1 + _MIN_RELATIVE_SPREAD**2))).any():
            return True
    return summary.strata is not None and _needs_centering(summary.strata)


def _with_centered_moments(summary: Summary, scanner: Scanner) -> Summary:
    """Reads the table again, and returns the Summary with moments around each group's and stratum's own means."""
    parts = [summary, summary.strata] if summary.strata else [summary]
    centers = {key: np.concatenate([part.unweighted_mean(key) for part in parts]) for key in summary.moments}
    rows = np.concatenate([part.sums[Term.ROWS] for part in parts])
    found = scanner.centered_sums(centers)
    if not np.array_equal(sum_per_group(found, Term.ROWS, len(rows)), rows):
        raise table_changed()
    moments = {key: moments_from(found, key, center) for key, center in centers.items()}
    of_groups, of_strata = (
        {key: each.take(positions) for key, each in moments.items()}
        for positions in np.split(np.arange(len(rows)), [len(summary.groups)])
    )
    return replace(summary, moments=of_groups, strata=summary.strata and replace(summary.strata, moments=of_strata))
