"""The quantities that several metrics share, computed once from a Summary: confusion counts, ROC, calibration, lift."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairness.audits.assess import background_auc, ranking
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import (
    CALIBRATION_STEP,
    EVENT,
    NON_EVENT,
    TIE,
    UNLABELED,
    SumKey,
    Summary,
    Term,
    divide,
)
from fairness.stats.estimate import BoolArray, FloatArray

# The boxes of the confusion table, each as (1 if predicted as the event, outcome). Beside true and false positives and
# negatives, `up` and `un` are the unlabelled positives and negatives: rows that have no response.
BOXES = {
    "tp": (1, EVENT),
    "fp": (1, NON_EVENT),
    "up": (1, UNLABELED),
    "fn": (0, EVENT),
    "tn": (0, NON_EVENT),
    "un": (0, UNLABELED),
}
LIFT_COLUMNS = ("depth", "n", "lift", "cum_lift", "captured_pct", "cum_captured_pct", "gain", "error_bound")


def labeled(per_outcome: FloatArray) -> FloatArray:
    """Returns the sum over the rows that have a response, from an array whose last axis is the outcome."""
    return per_outcome[..., EVENT] + per_outcome[..., NON_EVENT]


@dataclass(frozen=True)
class Roc:
    """The ROC curves. `boxes` has the weight in each box of the confusion table, per group and cutoff."""

    cutoffs: FloatArray
    boxes: dict[str, FloatArray]

    @property
    def tpr(self) -> FloatArray:
        return divide(self.boxes["tp"], self.boxes["tp"] + self.boxes["fn"])

    @property
    def fpr(self) -> FloatArray:
        return divide(self.boxes["fp"], self.boxes["fp"] + self.boxes["tn"])

    @property
    def area(self) -> FloatArray:
        """The area under each curve by the trapezoid rule, with the curve closed at (0, 0)."""
        tpr, fpr = (np.pad(rate, ((0, 0), (0, 1))) for rate in (self.tpr, self.fpr))
        return np.asarray((-np.diff(fpr) * (tpr[:, 1:] + tpr[:, :-1]) / 2).sum(axis=1))

    @property
    def ks(self) -> FloatArray:
        """The Kolmogorov-Smirnov statistic: the largest tpr - fpr at any of the cutoffs."""
        return np.asarray((self.tpr - self.fpr).max(axis=1))

    @property
    def error_at_ks(self) -> FloatArray:
        """The error rate at the lowest cutoff that reaches `ks`."""
        lowest = np.argmax(self.tpr - self.fpr >= self.ks[:, None] - TIE, axis=1)
        tp, fp, tn, fn = (self.boxes[box][np.arange(len(lowest)), lowest] for box in ("tp", "fp", "tn", "fn"))
        return divide(fp + fn, tp + fp + tn + fn)


@dataclass(frozen=True)
class GroupStatistics:
    """A Summary with the settings that it is measured under. Every array here has one entry per group."""

    summary: Summary
    settings: AssessSettings

    @property
    def group_count(self) -> int:
        return len(self.summary.groups)

    def total(self, term: SumKey, *, labeled_only: bool = False) -> FloatArray:
        """Returns the sum of a term over all rows, or over those that have a response."""
        sums = self.summary.sums[term]
        return labeled(sums) if labeled_only else sums.sum(axis=1)

    def mean(self, term: SumKey, *, labeled_only: bool = False) -> FloatArray:
        """Returns the weighted mean of a term over the same rows as `total`."""
        return divide(self.total(term, labeled_only=labeled_only), self.total(Term.WEIGHT, labeled_only=labeled_only))

    def count(self, boxes: tuple[str, ...], term: Term = Term.WEIGHT) -> FloatArray:
        """Returns the weight, rows or squared weight in some boxes of the confusion table at the setting `cutoff`."""
        return np.asarray(sum(self._confusion[term][:, *BOXES[box]] for box in boxes))

    @cached_property
    def _confusion(self) -> dict[Term, FloatArray]:
        terms = (Term.ROWS, Term.WEIGHT, Term.WEIGHT_SQUARED)
        return {term: self.summary.decided(self.settings.cutoff, term) for term in terms}

    def share_of_known(self, rows: FloatArray) -> FloatArray:
        """Returns each group's share of these rows, among its variable's groups that are not (missing)."""
        share = np.empty(self.group_count)
        for groups in self.summary.variables.values():
            share[groups] = divide(rows[groups], sum(rows[at] for at in groups if not self.summary.groups[at].missing))
        return share

    @cached_property
    def under_min_impact_share(self) -> BoolArray:
        """Marks the groups that every impact ratio sets aside for their small share of the rows."""
        compared = np.array([group.compared for group in self.summary.groups])
        return np.asarray(compared & (self.share_of_known(self.summary.rows_used) < self.settings.min_impact_share))

    @cached_property
    def roc(self) -> Roc:
        """The confusion tables at the curve's cutoffs, from the one at which every row is predicted as the event."""
        cutoffs = self.summary.design.curve_cutoffs(self.settings.roc_step, self.settings.cutoff)
        weight = self.summary.between(cutoffs, Term.WEIGHT)
        below = np.pad(np.cumsum(weight, axis=1)[:, :-1], ((0, 0), (1, 0), (0, 0)))
        sides = below, np.cumsum(weight[:, ::-1], axis=1)[:, ::-1]
        return Roc(cutoffs, {box: sides[side][..., outcome] for box, (side, outcome) in BOXES.items()})

    @cached_property
    def calibration(self) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """The labelled rows, their weight, their scores and their events, summed per group and calibration bin."""
        edges = Grid(CALIBRATION_STEP).cutoffs
        rows, weight, score = (self.summary.between(edges, term) for term in (Term.ROWS, Term.WEIGHT, Term.SCORE))
        return labeled(rows), labeled(weight), labeled(score), weight[..., EVENT]

    @cached_property
    def background_rows(self) -> FloatArray:
        """The rows outside each group, per outcome."""
        return background_auc.background_rows(self.summary)

    @cached_property
    def background_aucs(self) -> background_auc.BackgroundAucs:
        return background_auc.background_aucs(self.summary)

    @cached_property
    def lift(self) -> dict[str, FloatArray]:
        """The `LIFT_COLUMNS`, with one entry per group and bin, and the `group` that each entry belongs to."""
        cells = self.summary.cells
        parts: list[FloatArray] = [np.empty((len(LIFT_COLUMNS) + 1, 0))]
        for group, span in enumerate(cells.spans(self.group_count)):
            if bins := ranking.lift_bins(cells, span, self.settings.n_bins):
                so_far = 100 * bins.captured
                in_bin, cum_lift = np.diff(so_far, prepend=0), so_far / bins.depth
                lift, error_bound = in_bin * len(in_bin) / 100, 100 * bins.error_bound
                columns = [bins.depth, bins.rows, lift, cum_lift, in_bin, so_far, cum_lift - 1, error_bound]
                parts.append(np.array([np.full(len(in_bin), group), *columns]))
        return dict(zip(("group", *LIFT_COLUMNS), np.concatenate(parts, axis=1), strict=True))

    def at_selection_depth(self, column: str) -> FloatArray:
        """Returns a lift column in the last bin whose depth is at most `selection_depth`, or else in the first bin."""
        owners = self.lift["group"].astype(np.int64)
        groups, first = np.unique(owners, return_index=True)
        # The margin is for depths such as 100 / 3, which are not exact.
        within = np.bincount(owners, self.lift["depth"] <= self.settings.selection_depth + 1e-9)[groups]
        values = np.full(self.group_count, np.nan)
        values[groups] = self.lift[column][first + np.maximum(within.astype(np.int64) - 1, 0)]
        return values
