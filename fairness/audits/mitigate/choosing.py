"""Chooses one candidate on the choosing part, and recommends it only if the reporting part confirms it.

The reporting part tests that one candidate alone, so its intervals need no correction for the size of the search.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from fairness.audits.mitigate.deciding import CUTOFF, Rule
from fairness.audits.mitigate.measuring import Comparison, compare
from fairness.audits.mitigate.trial import REFIT, Goal, Part
from fairness.core.wording import quoted
from fairness.stats.paired import Change

# How two of the objections to a candidate begin.
UNPROVEN, WORSENS = "it is not significantly fairer", "it is significantly less fair"
# A loss that equals max_loss but for rounding is within it.
_ROUNDING = 1e-12
# The share of its decisions' lead over chance that a candidate may give up by moving the favourable rate.
_MAX_SHARE_OF_LEAD = 0.2
# A model whose AUC surely leads that of its refit by this much has most likely learned these very rows.
_SUSPECT_LEAD = 0.05
# When candidates are about equally good, one that drops features is preferred, and the fewer it drops the better.
# Such a model can be fitted without the sensitive variable.
_BONUS_FOR_DROPPING, _PER_DROPPED_FEATURE = 1.4, 0.96


@dataclass(frozen=True)
class Evidence:
    """A candidate on one part, against its baseline and against the current model. These may be the same."""

    baseline: Comparison
    current: Comparison


@dataclass(frozen=True)
class Measured:
    """A candidate with the name of its baseline, and its figures on both parts."""

    rule: Rule
    baseline: str
    choose: Evidence
    report: Evidence

    @property
    def name(self) -> str:
        return self.rule.candidate.name


@dataclass(frozen=True)
class Choice:
    """All candidates that could be measured, the current model first, and what became of them.

    Attributes:
        chosen: The one that went on to the reporting part, if any.
        objections: By name, why a candidate was not chosen, or why the chosen one was not confirmed.
        is_flattered: Whether the current model seems to have been trained on these rows, and to overfit them.
    """

    measured: Sequence[Measured]
    chosen: Measured | None
    objections: dict[str, list[str]]
    is_flattered: bool = False

    @property
    def recommended(self) -> Measured | None:
        return None if self.chosen is None or self.objections[self.chosen.name] else self.chosen


def measure(goal: Goal, rules: Sequence[Rule], choose: Part, report: Part) -> list[Measured]:
    """Measures each rule, of which the first is the current model.

    The baseline of a changed fit is the unchanged one, which had the same rows to learn from.
    """
    current = rules[0]
    refit = next((rule for rule in rules if rule.candidate.method == REFIT), current)
    measured = []
    for rule in rules:
        baseline = current if rule is current or rule is refit or rule.candidate.method == CUTOFF else refit
        against = [baseline] if baseline is current else [baseline, current]
        chosen = [compare(goal, choose, other.choose, rule.choose) for other in against]
        reported = [compare(goal, report, other.report, rule.report) for other in against]
        evidence = Evidence(chosen[0], chosen[-1]), Evidence(reported[0], reported[-1])
        measured.append(Measured(rule, baseline.candidate.name, *evidence))
    return measured


def choose_and_confirm(goal: Goal, measured: Sequence[Measured], misread: str | None) -> Choice:
    """Returns the choice among `measured`, of which the first is the current model."""
    if misread:
        return Choice(measured, None, {each.name: ["the predictions cannot be trusted"] for each in measured[1:]})
    objections = {each.name: list(_objections(goal, each, each.choose, confirms=False)) for each in measured[1:]}
    is_flattered = any(each.name == REFIT and each.choose.current.auc.high < -_SUSPECT_LEAD for each in measured)
    for each in measured:
        if is_flattered and each.rule.candidate.method == CUTOFF:
            objections[each.name] = ["the current model seems to have been trained on these rows"]
    eligible = [each for each in measured[1:] if not objections[each.name]]
    chosen = max(eligible, key=lambda each: _promise(goal, each) * _preference(each.rule), default=None)
    if chosen:
        objections |= {each.name: ["another candidate was preferred"] for each in eligible}
        objections[chosen.name] = list(_objections(goal, chosen, chosen.report, confirms=True))
    return Choice(measured, chosen, objections, is_flattered)


def costs(rule: Rule, comparison: Comparison) -> dict[str, Change]:
    """Returns the figures whose fall counts against `max_loss`.

    The AUC does not see how many are approved, and approving everyone looks perfectly fair. So where the rate moves,
    the decisions are judged too. Balanced accuracy sees the loss that plain accuracy hides when the event is rare.
    """
    decisions = {"accuracy": comparison.accuracy, "balanced accuracy": comparison.balanced_accuracy}
    return {"AUC": comparison.auc} | ({} if rule.keeps_rate else decisions)


def excess_losses(goal: Goal, rule: Rule, comparison: Comparison) -> dict[str, Change]:
    """Returns the costs that are beyond `max_loss` or unknown. At an equal rate, accuracy counts if it surely is."""
    limit = -goal.max_loss - _ROUNDING
    found = {name: change for name, change in costs(rule, comparison).items() if not change.value >= limit}
    return found | ({"accuracy": comparison.accuracy} if comparison.accuracy.high < limit else {})


def is_blunted(rule: Rule, comparison: Comparison) -> bool:
    """Returns whether a moved rate costs much of what the decisions tell apart.

    A model that already approves nearly everyone has little accuracy to lose, so `max_loss` would let it approve all.
    """
    found = comparison.balanced_accuracy
    return not rule.keeps_rate and -found.value > _MAX_SHARE_OF_LEAD * max(found.champion - 0.5, 0)


def worsened(goal: Goal, each: Measured, evidence: Evidence) -> list[str]:
    """Returns the other variables by which a candidate is significantly less fair."""
    rivals = _rivals(goal, each, evidence).values()
    return [
        variable.name
        for at, variable in enumerate(goal.variables[1:], 1)
        if any(comparison.disparities[at].gain.high < 0 for comparison in rivals)
    ]


def _rivals(goal: Goal, each: Measured, evidence: Evidence) -> dict[str, Comparison]:
    """Returns the comparisons that a candidate must win. A refit that sees a sensitive variable is left out."""
    refit = {"the refit": evidence.baseline} if each.baseline == REFIT and not goal.sees_sensitive else {}
    return refit | {"the current model": evidence.current}


def _objections(goal: Goal, each: Measured, evidence: Evidence, *, confirms: bool) -> Iterator[str]:
    """Yields what speaks against a candidate on one part. To be confirmed, its gain must also be significant."""
    comparisons = _rivals(goal, each, evidence)
    if each.rule.candidate.sees_sensitive:
        yield "it has a sensitive variable among its features"
    if evidence.baseline.is_one_decision:
        yield "it gives everyone the same decision"
        return
    if math.isnan(evidence.baseline.gain.value) or any(found.hides_group for found in evidence.baseline.disparities):
        yield "the metric cannot be measured in every group"
        return
    for name, comparison in comparisons.items():
        if not (comparison.gain.low if confirms else comparison.gain.value) > 0:
            yield f"{UNPROVEN if confirms else 'it is not fairer'} than {name}"
            break
    losses = excess_losses(goal, each.rule, evidence.baseline)
    if not losses and is_blunted(each.rule, evidence.baseline):
        yield "its decisions lose over a fifth of their lead over chance"
    for name, change in losses.items():
        yield f"its {name} is unknown" if math.isnan(change.value) else f"it loses {-change.value:.4f} of {name}"
    for name in worsened(goal, each, evidence):
        yield f"{WORSENS} by {quoted(name)}"


def _preference(rule: Rule) -> float:
    if rule.candidate.method != "drop_features":
        return 1.0
    return max(1.0, _BONUS_FOR_DROPPING * _PER_DROPPED_FEATURE ** len(rule.candidate.dropped))


def _promise(goal: Goal, each: Measured) -> float:
    """Returns a candidate's gain on the choosing part, times the rough chance that as many new rows confirm it.

    The largest gain within `max_loss` tends to lie just at that limit, and would miss it again half of the time.
    """
    quantile = -ndtri((1 - goal.confidence) / 2)

    def chance(margin: float, change: Change) -> float:
        # The new estimate has an error of its own, as large as that of this one.
        error = math.sqrt(2) * (change.value - change.low) / quantile
        return float(ndtr(margin / error)) if 0 < error < math.inf else float(margin >= 0)

    gain = min((found.gain for found in _rivals(goal, each, each.choose).values()), key=lambda change: change.low)
    affordable = min(
        chance(goal.max_loss + cost.value, cost) for cost in costs(each.rule, each.choose.baseline).values()
    )
    return each.choose.current.gain.value * chance(gain.low, gain) * affordable
