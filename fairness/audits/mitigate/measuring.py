"""Measures a candidate against a baseline on one part of the rows, with paired intervals."""

import math
from dataclasses import dataclass

import numpy as np

from fairness.audits.mitigate.deciding import Decided, equal_rate_cutoff, is_one_decision
from fairness.audits.mitigate.trial import Goal, Part
from fairness.stats.estimate import BoolArray, FloatArray
from fairness.stats.paired import Change, PairedEstimate, changes
from fairness.stats.paired_extremes import gap_change, ratio_change
from fairness.stats.paired_means import auc_of_rows
from fairness.stats.paired_rates import joint_counts, paired_rate

RATIO = "disparate_impact"
# The rates whose largest gap is each of the other metrics.
_RATES = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("tpr",),
    "equalized_odds": ("tpr", "fpr"),
    "equal_accuracy": ("accuracy",),
    "precision_parity": ("ppv",),
}


@dataclass(frozen=True)
class Disparity:
    """The metric of one variable under a baseline and a candidate.

    Attributes:
        gain: The same change, turned so that higher is fairer.
        unmeasured: For each level, whether it lacks a rate under the baseline, and so is left out.
        hides_group: Whether a level has a rate under the baseline, and none under the candidate.
    """

    metric: Change
    gain: Change
    unmeasured: BoolArray
    hides_group: bool


@dataclass(frozen=True)
class Comparison:
    """A candidate against a baseline. `disparities` has an entry for each variable, and `rate` is the favorable one."""

    disparities: tuple[Disparity, ...]
    auc: Change
    accuracy: Change
    balanced_accuracy: Change
    rate: Change
    is_one_decision: bool

    @property
    def gain(self) -> Change:
        """The gain in fairness for the variable that is to be improved."""
        return self.disparities[0].gain


@dataclass(frozen=True)
class Rating:
    """A candidate's AUC, and how far its metric is from equality. That is infinite if it cannot be a merit."""

    unfairness: float
    auc: float


def rate(goal: Goal, choose: Part, scores: FloatArray) -> Rating:
    """Returns the rating of these probabilities of the event, at the current model's favourable rate."""
    decided = Decided(scores, scores >= equal_rate_cutoff(scores, choose))
    found = disparity(goal, choose, 0, choose.decision, decided.decision)
    is_void = is_one_decision(decided, choose) or found.hides_group or math.isnan(found.gain.challenger)
    return Rating(math.inf if is_void else -found.gain.challenger, _auc(goal, choose, scores, scores).challenger)


def compare(goal: Goal, part: Part, baseline: Decided, candidate: Decided) -> Comparison:
    """Returns every figure under both, with the interval of its change."""
    decisions = baseline.decision, candidate.decision
    everyone = joint_counts(np.zeros(len(part.event), np.int64), 1, *decisions, part.event.astype(float), part.weight)
    return Comparison(
        disparities=tuple(disparity(goal, part, at, *decisions) for at in range(len(goal.variables))),
        auc=_auc(goal, part, baseline.score, candidate.score),
        accuracy=changes(paired_rate(everyone, "accuracy"), 1 - goal.confidence)[0],
        # The mean of the true positive and true negative rates is the AUC of the decisions themselves.
        balanced_accuracy=_auc(goal, part, baseline.decision.astype(float), candidate.decision.astype(float)),
        rate=changes(paired_rate(everyone, favorable_rate_name(goal)), 1 - goal.confidence)[0],
        is_one_decision=is_one_decision(candidate, part),
    )


def favorable_rate_name(goal: Goal) -> str:
    """Returns the rate of the favourable decision, or that of the event if neither side is known to be favorable."""
    return "non_selection_rate" if goal.favorable_side == "non_event" else "selection_rate"


def group_rates(goal: Goal, part: Part, at: int, before: BoolArray, after: BoolArray, name: str) -> PairedEstimate:
    """Returns the named rate in each group of the variable at this position, under two sets of decisions."""
    levels = len(goal.variables[at].levels)
    return paired_rate(
        joint_counts(part.groups[at], levels, before, after, part.event.astype(float), part.weight), name
    )


def disparity(goal: Goal, part: Part, at: int, before: BoolArray, after: BoolArray) -> Disparity:
    """Returns the metric of the variable at this position, under two sets of decisions."""
    variable, alpha = goal.variables[at], 1 - goal.confidence
    if len(variable.levels) < 2:
        return Disparity(Change(), Change(), np.zeros(len(variable.levels), bool), False)
    reference = None if variable.reference is None else variable.levels.index(variable.reference)
    names = _RATES.get(goal.metric, (favorable_rate_name(goal),))
    rates = [group_rates(goal, part, at, before, after, name) for name in names]
    if goal.metric == RATIO:
        metric = ratio_change(rates[0], alpha, reference)
        gain = _toward_one(metric, can_exceed_one=reference is not None)
    else:
        metric = gap_change(rates, alpha, reference)
        gain = Change(-metric.champion, -metric.challenger, -metric.high, -metric.low)
    unmeasured = np.isnan([each.champion for each in rates]).any(axis=0)
    hidden = np.isnan([each.challenger for each in rates]).any(axis=0) & ~unmeasured
    return Disparity(metric, gain, np.asarray(unmeasured), bool(hidden.any()))


def _toward_one(ratio: Change, *, can_exceed_one: bool) -> Change:
    """Returns the change in a ratio's closeness to 1, which is 0 at equality. To overshoot a reference is no gain."""
    if not can_exceed_one:
        return Change(ratio.champion - 1, ratio.challenger - 1, ratio.low, ratio.high)

    def closeness(value: float) -> float:
        return (1 / value if value > 1 else value) - 1

    start, (low, high) = closeness(ratio.champion), (ratio.champion + end for end in (ratio.low, ratio.high))
    ends = closeness(low), closeness(high)
    return Change(start, closeness(ratio.challenger), min(ends) - start, (0 if low < 1 < high else max(ends)) - start)


def _auc(goal: Goal, part: Part, before: FloatArray, after: FloatArray) -> Change:
    return changes(auc_of_rows(before, after, part.event.astype(float), part.weight), 1 - goal.confidence)[0]
