"""Declares every per-group metric, once. The tables, the findings and the manual all draw on these declarations.

Rates are written in the boxes of the confusion table: tp, fp, fn and tn, and `up` and `un` for the rows without a
response that are and are not predicted as the event.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairness.audits.assess import ranking
from fairness.audits.assess.measures.group_statistics import GroupStatistics, labeled
from fairness.audits.assess.summary import EVENT, NON_EVENT, SumKey, Term, add_up, divide
from fairness.stats.estimate import BoolArray, FloatArray

SELECTED, NOT_SELECTED = ("tp", "fp", "up"), ("fn", "tn", "un")
LABELED = ("tp", "fp", "fn", "tn")
Formula = Callable[[GroupStatistics], FloatArray]


@dataclass(frozen=True)
class Requirement:
    """Something that a group must have for a metric to be defined. `reason` says what is missing when it does not."""

    reason: str
    is_met: Callable[[GroupStatistics], BoolArray]


def _any_row_in(reason: str, *boxes: str) -> Requirement:
    """Returns the requirement that a group has a row in one of these boxes of the confusion table."""
    return Requirement(reason, lambda stats: stats.count(boxes, Term.ROWS) > 0)


ROWS = Requirement("no rows could be used", lambda stats: stats.total(Term.ROWS) > 0)
RESPONSE = Requirement("no row has a response", lambda stats: stats.total(Term.ROWS, labeled_only=True) > 0)
EVENTS = _any_row_in("no events", "tp", "fn")
NON_EVENTS = _any_row_in("no non-events", "fp", "tn")
POSITIVES = _any_row_in("no labelled row is predicted as the event", "tp", "fp")
NEGATIVES = _any_row_in("every labelled row is predicted as the event", "fn", "tn")
ANY_EVENT = _any_row_in("no events, true or predicted", "tp", "fp", "fn")
LOGARITHMS = Requirement(
    "a response or prediction is -1 or less", lambda stats: stats.total(Term.WITHOUT_LOGARITHM, labeled_only=True) == 0
)
FAVORABLE = Requirement(
    "favorable is not set", lambda stats: np.full(stats.group_count, stats.settings.favorable_side is not None)
)
OTHER_EVENTS = Requirement("no events outside the group", lambda stats: stats.background_rows[:, EVENT] > 0)
OTHER_NON_EVENTS = Requirement("no non-events outside the group", lambda stats: stats.background_rows[:, NON_EVENT] > 0)
BACKGROUND_AUC = Requirement(
    "nothing to rank against other groups", lambda stats: ~np.isnan(stats.background_aucs.error_bound)
)


@dataclass(frozen=True)
class Metric:
    """A column of `group_metrics`.

    `label` is its name in findings and reports, `definition` its entry in the manual, and `sas` its name in SAS.
    `formula` gives its value in every group. `compared` is false for counts and error bounds, whose gaps between
    groups say nothing of the model. One that `needs_probability` is null for a `score`, and all but `mce` are null
    for a `decision`. One that `needs_distribution` of the scores is null for groups known only as probabilities.
    """

    name: str
    label: str
    definition: str
    formula: Formula
    requires: tuple[Requirement, ...] = (ROWS,)
    sas: str = ""
    compared: bool = True
    number_format: str = ".4g"
    needs_probability: bool = False
    needs_distribution: bool = False

    @property
    def needs_response(self) -> bool:
        return RESPONSE in self.requires


@dataclass(frozen=True)
class Share:
    """The formula of a rate: the weight in the boxes `of`, over the weight in the boxes `among`."""

    of: tuple[str, ...]
    among: tuple[str, ...]

    def __call__(self, stats: GroupStatistics) -> FloatArray:
        return divide(stats.count(self.of), stats.count(self.among))

    def from_boxes(self, boxes: Mapping[str, FloatArray]) -> FloatArray:
        """Returns the rate from the weights in any confusion tables, such as those at other cutoffs."""
        return divide(sum(boxes[box] for box in self.of), sum(boxes[box] for box in self.among))


@dataclass(frozen=True)
class Mean:
    """The formula of a weighted mean of one of the Summary's terms, over the rows with a response or over all.

    `sign` is -1 for a score that the Summary holds negated, because a higher one means the non-event.
    """

    term: SumKey
    labeled_only: bool = True
    sign: int = 1

    def __call__(self, stats: GroupStatistics) -> FloatArray:
        return self.sign * stats.mean(self.term, labeled_only=self.labeled_only)

    def total(self, sums: FloatArray) -> FloatArray:
        """Adds up sums per group and outcome over the outcomes that this mean covers."""
        return labeled(sums) if self.labeled_only else sums.sum(axis=1)


SELECTION_RATE = Share(SELECTED, SELECTED + NOT_SELECTED)
# F1 is 2j / (1 + j) for this index j, and takes its limits from it.
JACCARD = Share(("tp",), ("tp", "fp", "fn"))
ACCURACY = Share(("tp", "tn"), LABELED)
MEAN_PREDICTION = Mean(Term.SCORE, labeled_only=False)


def _with_response(
    name: str, label: str, definition: str, formula: Formula, *requires: Requirement, sas: str = ""
) -> Metric:
    """Declares a metric that needs rows with a response, and whatever else it `requires`."""
    number_format = ".2%" if isinstance(formula, Share) else ".4g"
    return Metric(name, label, definition, formula, (ROWS, RESPONSE, *requires), sas, number_format=number_format)


def _rate(name: str, label: str, of: str, among: str, *requires: Requirement, sas: str = "") -> Metric:
    """Declares a rate from its numerator and denominator, each written as a sum of boxes such as "tp + fn"."""
    definition = " / ".join(f"({boxes})" if "+" in boxes else boxes for boxes in (of, among))
    share = Share(tuple(of.split(" + ")), tuple(among.split(" + ")))
    return _with_response(name, label, definition, share, *requires, sas=sas)


def _confusion_count(name: str, label: str, definition: str) -> Metric:
    """Declares the weight in the box `name` of the confusion table."""
    metric = _with_response(name, label, definition, lambda stats: stats.count((name,)), sas=f"_{name}_")
    return replace(metric, compared=False)


def _square_root(name: str, of: Metric, sas: str) -> Metric:
    """Declares the square root of another metric."""
    label, definition = f"root {of.label}", f"The square root of `{of.name}`"
    return Metric(name, label, definition, lambda stats: np.sqrt(of.formula(stats)), of.requires, sas)


def _of_probabilities(*metrics: Metric) -> list[Metric]:
    """Declares metrics that need a probability."""
    return [replace(metric, needs_probability=True) for metric in metrics]


def _of_distribution(metric: Metric) -> Metric:
    """Declares a metric that follows from no rates or means, since it orders the rows or puts them into bins."""
    return replace(metric, needs_distribution=True)


def _lift_metric(name: str, label: str, definition: str, sas: str) -> Metric:
    """Declares the column `name` of the lift table, read at `selection_depth`."""
    definition = f"{definition}, at `selection_depth`"
    metric = _with_response(name, label, definition, lambda stats: stats.at_selection_depth(name), EVENTS, sas=sas)
    return _of_distribution(metric)


def _ranking_metric(name: str, label: str, definition: str, formula: Formula, sas: str = "") -> Metric:
    """Declares a metric of how well the scores tell events from non-events."""
    return _of_distribution(_with_response(name, label, definition, formula, EVENTS, NON_EVENTS, sas=sas))


def favorable_share(stats: GroupStatistics) -> Share:
    """Returns the formula of the favourable rate, which is the selection rate unless the non-event is favourable."""
    return Share(NOT_SELECTED if stats.settings.favorable_side == "non_event" else SELECTED, SELECTED + NOT_SELECTED)


def rate_or_mean(metric: Metric, stats: GroupStatistics) -> Share | Mean | None:
    """Returns a metric's formula if it is that of a rate or a mean."""
    formula = favorable_share(stats) if metric.name == "favorable_rate" else metric.formula
    return formula if isinstance(formula, Share | Mean) else None


def _calibration_error(stats: GroupStatistics) -> FloatArray:
    """Returns the expected calibration error: the sum over bins of |predicted - observed events|, over the weight."""
    _, weight, score, events = stats.calibration
    return divide(np.abs(score - events).sum(axis=1), weight.sum(axis=1))


def _auc_error_bound(stats: GroupStatistics) -> FloatArray:
    """Returns the most that the unknown order of rows within cells can move each group's AUC."""
    cells = stats.summary.cells
    return add_up(ranking.auc_error_bounds(cells, stats.group_count), cells.group, stats.group_count)


_ALL = " + ".join(LABELED)
_N = Metric(
    "n", "rows", "Rows used, each counted `frequency` times", lambda stats: stats.total(Term.ROWS),
    requires=(), sas="_nobs_", compared=False, number_format=",.0f",
)  # fmt: skip
_N_LABELED = replace(
    _N, name="n_labeled", label="labelled rows", definition="Those of them with a response",
    formula=lambda stats: stats.total(Term.ROWS, labeled_only=True), sas="",
)  # fmt: skip
_TPR = _rate("tpr", "true positive rate", "tp", "tp + fn", EVENTS, sas="_tpr_")
_FPR = _rate("fpr", "false positive rate", "fp", "fp + tn", NON_EVENTS, sas="_fpr_")
_SQUARED_ERROR = Mean(Term.SQUARED_ERROR)
_ASE = _with_response(
    "ase", "average squared error", "Squared error, averaged over rows and classes", _SQUARED_ERROR, sas="_ase_"
)
_MAE = _with_response(
    "mae", "mean absolute error", "Mean of the absolute error", Mean(Term.ABSOLUTE_ERROR), sas="_mae_"
)
_MSLE = _with_response(
    "msle", "mean squared log error", "Mean squared difference of ln(1 + x)", Mean(Term.SQUARED_LOG_ERROR),
    LOGARITHMS, sas="_msle_",
)  # fmt: skip

# fmt: off
# Each of these sets a group against the others already, so a gap between two groups in them is not reported.
AGAINST_BACKGROUND = tuple(map(_of_distribution, (
    Metric("bpsn_auc", "BPSN AUC", "The AUC of the group's non-events and everyone else's events",
           lambda stats: stats.background_aucs.bpsn, (ROWS, RESPONSE, NON_EVENTS, OTHER_EVENTS),
           compared=False, number_format=".3f"),
    Metric("bnsp_auc", "BNSP AUC", "The AUC of the group's events and everyone else's non-events",
           lambda stats: stats.background_aucs.bnsp, (ROWS, RESPONSE, EVENTS, OTHER_NON_EVENTS),
           compared=False, number_format=".3f"),
    Metric("background_auc_error_bound", "BPSN and BNSP error bound",
           "The most that `bpsn_auc` or `bnsp_auc` can be off; 0 when they are exact",
           lambda stats: stats.background_aucs.error_bound, (ROWS, RESPONSE, BACKGROUND_AUC), compared=False),
)))
CLASSIFICATION = (
    _N,
    _N_LABELED,
    Metric("selection_rate", "selection rate", "Share predicted as the event",
           SELECTION_RATE, sas="INTO_EVENT", number_format=".2%"),
    Metric("favorable_rate", "favourable rate", "Share given the `favorable` decision",
           lambda stats: favorable_share(stats)(stats), (ROWS, FAVORABLE), number_format=".2%"),
    Metric("mean_prediction", "mean prediction", "Mean probability of the event",
           MEAN_PREDICTION, sas="PREDICTED_EVENT", needs_probability=True),
    _rate("base_rate", "base rate", "tp + fn", _ALL),
    _confusion_count("tp", "true positives", "Weight of the events predicted as the event"),
    _confusion_count("fp", "false positives", "Weight of the non-events predicted as the event"),
    _confusion_count("tn", "true negatives", "Weight of the non-events not predicted as the event"),
    _confusion_count("fn", "false negatives", "Weight of the events not predicted as the event"),
    _TPR,
    _FPR,
    _rate("tnr", "true negative rate", "tn", "fp + tn", NON_EVENTS, sas="_tnr_"),
    _rate("fnr", "false negative rate", "fn", "tp + fn", EVENTS, sas="_fnr_"),
    _rate("ppv", "precision", "tp", "tp + fp", POSITIVES),
    _rate("fdr", "false discovery rate", "fp", "tp + fp", POSITIVES, sas="_fdr_"),
    _rate("npv", "negative predictive value", "tn", "tn + fn", NEGATIVES),
    _rate("false_omission_rate", "false omission rate", "fn", "tn + fn", NEGATIVES),
    _rate("accuracy", "accuracy", "tp + tn", _ALL, sas="_acc_"),
    _rate("error_at_cutoff", "error rate", "fp + fn", _ALL, sas="_misccutoff_"),
    _with_response("f1", "F1 score", "2 tp / (2 tp + fp + fn)",
                   lambda stats: divide(stats.count(("tp", "tp")), stats.count(("tp", "tp", "fp", "fn"))),
                   ANY_EVENT, sas="_f1_"),
    replace(_ranking_metric("auc", "AUC", "The chance that an event outscores a non-event, ties counting half",
            lambda stats: ranking.auc(stats.summary.cells, stats.group_count)), number_format=".3f"),
    replace(_ranking_metric("auc_error_bound", "AUC error bound", "The most that `auc` can be off; 0 when it is exact",
            _auc_error_bound), compared=False),
    _ranking_metric("auc_grid", "AUC on the grid", "Trapezoids over the `roc` table, closed at (0, 0)",
                    lambda stats: stats.roc.area, "_c_"),
    _ranking_metric("gini_grid", "Gini on the grid", "2 `auc_grid` - 1",
                    lambda stats: 2 * stats.roc.area - 1, "_gini_"),
    _ranking_metric("ks_grid", "KS on the grid", "The largest signed `tpr` - `fpr` in the `roc` table",
                    lambda stats: stats.roc.ks, "_ks_"),
    _with_response("ks_at_cutoff", "KS at the cutoff", "`tpr` - `fpr`",
                   lambda stats: _TPR.formula(stats) - _FPR.formula(stats), EVENTS, NON_EVENTS, sas="_kscut_"),
    _ranking_metric("error_at_ks", "error rate at the best KS",
                    "The error rate at the lowest cutoff that reaches `ks_grid`",
                    lambda stats: stats.roc.error_at_ks, "_miscks_"),
    *_of_probabilities(
        _with_response("mce", "misclassification rate",
                       "Share whose most probable class is not the true one; a tie goes to the first listed",
                       Mean(Term.MISCLASSIFIED), sas="_mce_"),
        _ASE,
        _square_root("rase", _ASE, "_rase_"),
        _with_response("log_loss", "log loss", "Mean of -ln p(true class), with p clipped to [1e-10, 1 - 1e-10]",
                       Mean(Term.LOG_LOSS), sas="_mcll_"),
        _of_distribution(_with_response(
            "calibration_error", "calibration error",
            "Weighted mean, over the `calibration` bins, of the distance between prediction and event rate",
            _calibration_error)),
    ),
    _lift_metric("lift", "lift", "The bin's share of the events over its nominal share of the rows", "_lift_"),
    _lift_metric("cum_lift", "cumulative lift", "`cum_captured_pct` over the depth", "_cumlift_"),
    _lift_metric("gain", "gain", "`cum_lift` - 1", "_gain_"),
    _lift_metric("captured_pct", "events captured", "Percent of the events in the bin", "_resp_"),
    _lift_metric("cum_captured_pct", "events captured so far", "Percent of the events down to the bin", "_cumresp_"),
    *AGAINST_BACKGROUND,
)
REGRESSION = (
    _N,
    _N_LABELED,
    Metric("mean_prediction", "mean prediction", "Mean predicted amount", MEAN_PREDICTION, sas="_avgyhat_"),
    _with_response("mean_response", "mean response", "Mean true amount", Mean(Term.RESPONSE)),
    _with_response("mean_error", "mean error", "Mean of prediction minus response", Mean(Term.ERROR)),
    replace(_ASE, definition="Mean of the squared error"),
    _square_root("rase", _ASE, "_rase_"),
    _MAE,
    _square_root("rmae", _MAE, "_rmae_"),
    _MSLE,
    _square_root("rmsle", _MSLE, "_rmsle_"),
)
# fmt: on


def needs_response(name: str) -> bool:
    """Returns whether the metric of this name needs rows with a response."""
    return any(metric.name == name and metric.needs_response for metric in (*CLASSIFICATION, *REGRESSION))
