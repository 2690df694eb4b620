"""Turns scores into decisions: the current model at other cutoffs, and refitted models at its favourable rate.

Every cutoff is set on the choosing part. So on the reporting part, each candidate is a rule that was fixed beforehand.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

import numpy as np
from scipy.special import expit, logit

from fairness.audits.mitigate.trial import CURRENT, Candidate, Goal, Part
from fairness.stats.estimate import BoolArray, FloatArray

CUTOFF = "cutoff"
# How far other cutoffs move the log-odds of a high score, each way. At a rate of a half, that is 2.5 to 32 points.
_STEPS = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.5)
# Two rates count as equal within this many points, and within this share of the rarer decision's rate.
_SAME_RATE, _SAME_SHARE = 0.005, 0.1


@dataclass(frozen=True)
class Decided:
    """A candidate's scores on one part, with the high end meaning the event, and whether it predicts the event."""

    score: FloatArray
    decision: BoolArray


@dataclass(frozen=True)
class Rule:
    """A candidate that decides, with its decisions on both parts.

    Attributes:
        cutoff: In the units of its scores. It is None if it has no single one, or decides at random.
        keeps_rate: Whether it gives the favourable decision as often as the current model does.
    """

    candidate: Candidate
    choose: Decided
    report: Decided
    cutoff: float | None
    keeps_rate: bool


def share(flags: BoolArray, part: Part) -> float:
    """Returns the weighted share of the part's rows that are flagged."""
    return float(np.average(flags, weights=part.weight))


def cutoffs_at(scores: FloatArray, weight: FloatArray, shares: Sequence[float]) -> list[float]:
    """Returns, for each share, the cutoff with the nearest to that share of the weight at or above it.

    Tied rows stay together, and some rows stay on either side unless all are tied.
    """
    distinct, rank = np.unique(scores, return_inverse=True)
    if len(distinct) == 1:
        return [float(distinct[0])] * len(shares)
    above = 1 - np.cumsum(np.bincount(rank, weight))[:-1] / weight.sum()
    places = (int(np.abs(above - wanted).argmin()) for wanted in shares)
    return [round_between(distinct[at], distinct[at + 1]) for at in places]


def round_between(below: float, upper: float) -> float:
    """Returns a number with few digits that is over `below`, also as a 32-bit float, and not over `upper`."""
    exact = Decimal(repr(float(upper)))
    for digits in range(1, 10):
        rounded = float(exact.quantize(Decimal(1).scaleb(exact.adjusted() + 1 - digits), ROUND_FLOOR))
        with np.errstate(over="ignore"):
            if np.float32(rounded) > np.float32(below):
                return rounded
    return float(upper)


def current_decisions(goal: Goal, part: Part, cutoff: float | None = None) -> Decided:
    """Returns the current model's scores with its decisions, or with those at another cutoff."""
    decision = part.decision if cutoff is None else (part.prediction >= cutoff) == goal.high_is_event
    return Decided(part.prediction if goal.high_is_event else -part.prediction, decision)


def current_rule(goal: Goal, choose: Part, report: Part) -> Rule:
    """Returns the model as it is."""
    candidate = Candidate(CURRENT, CURRENT, sees_sensitive=goal.sees_sensitive)
    return Rule(candidate, current_decisions(goal, choose), current_decisions(goal, report), goal.cutoff, True)


def other_cutoffs(goal: Goal, choose: Part, report: Part) -> list[Rule]:
    """Returns the current model at each cutoff nearby that changes some decision, from the lowest to the highest."""
    high = np.clip(share(choose.decision == goal.high_is_event, choose), 0.01, 0.99)
    shares = [expit(logit(high) + side * step) for side in (-1, 1) for step in _STEPS]
    rules = []
    for cutoff in sorted(set(cutoffs_at(choose.prediction, choose.weight, shares))):
        chosen, reported = (current_decisions(goal, part, cutoff) for part in (choose, report))
        if (chosen.decision != choose.decision).any() and not is_one_decision(chosen, choose):
            candidate = Candidate(f"cutoff {cutoff!r}".removesuffix(".0"), CUTOFF, sees_sensitive=goal.sees_sensitive)
            rules.append(Rule(candidate, chosen, reported, cutoff, False))
    return rules


def equal_rate_cutoff(scores: FloatArray, choose: Part) -> float:
    """Returns the cutoff at which these probabilities predict the event as often as the current model does."""
    return cutoffs_at(scores, choose.weight, [share(choose.decision, choose)])[0]


def refitted_rule(goal: Goal, candidate: Candidate, choose: Part) -> Rule:
    """Returns a fitted candidate at the current rate. One that decides at random keeps its own, with seeded draws."""
    scores, cutoff = (np.asarray(candidate.choose, float), np.asarray(candidate.report, float)), None
    if candidate.decides_at_random:
        # The stream differs from that of the bare seed, which may have divided the rows.
        random = np.random.default_rng([goal.seed, 1])
        chosen, reported = (Decided(each, random.random(len(each)) < each) for each in scores)
    else:
        cutoff = equal_rate_cutoff(scores[0], choose)
        chosen, reported = (Decided(each, each >= cutoff) for each in scores)
    wanted = share(choose.decision, choose)
    is_near = abs(share(chosen.decision, choose) - wanted) <= min(_SAME_RATE, _SAME_SHARE * min(wanted, 1 - wanted))
    return Rule(candidate, chosen, reported, cutoff, is_near and cutoff is not None)


def is_one_decision(decided: Decided, part: Part) -> bool:
    """Returns whether every row that has a weight gets the same decision."""
    return len(np.unique(decided.decision[part.weight > 0])) < 2
