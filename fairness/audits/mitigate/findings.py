"""Picks what to tell the reader of a search for alternatives."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fairness.audits.mitigate.choosing import UNPROVEN, WORSENS, Choice, Measured, costs, worsened
from fairness.audits.mitigate.deciding import CUTOFF
from fairness.audits.mitigate.tables import missed_gain
from fairness.audits.mitigate.trial import LABELS, REFIT, Candidate, Goal, Part
from fairness.core.findings import Finding, Severity
from fairness.core.wording import counted

# What the candidates of each method are called when they are counted.
_NOUNS = {
    CUTOFF: "other cutoff",
    REFIT: "unchanged refit",
    "drop_features": "reduced feature set",
    "reweigh": "reweighed fit",
    "reduction": "constrained fit",
}
# With fewer rows, a group's rate is uncertain by ten points or so, which hides most gains.
_FEW_ROWS = 100
# A smaller change in the metric is not worth a sentence.
_NOTABLE = 0.01


def rate_label(goal: Goal) -> str:
    """Returns the words for `favorable_rate`, which is the rate of the event if no side is known to be favorable."""
    return "favourable rate" if goal.favorable_side else "selection rate"


def verdict_of(goal: Goal, choice: Choice, report: Part, misread: str | None) -> Finding:
    """Returns the one sentence that gives the decision."""
    current = choice.measured[0].report.current
    value = current.disparities[0].metric.champion
    figures: dict[str, object] = {"metric": LABELS[goal.metric], "value": value, "rows": len(report.event)}
    if misread:
        return Finding("untrusted", {"reason": misread}, Severity.MISREAD_PREDICTIONS)
    if choice.recommended:
        kind, figures = "recommended", figures | _recommended(goal, choice.recommended)
    elif current.is_one_decision:
        kind = "one_decision"
    elif math.isnan(value):
        kind = "unmeasurable"
    elif len(choice.measured) == 1:
        kind = "nothing_tried"
    else:
        methods, gain = Counter(each.rule.candidate.method for each in choice.measured[1:]), missed_gain(goal, choice)
        clause = "all_unfit" if math.isnan(gain) else "missed" if gain >= 0.001 else "missed_none"
        clause = "missed_unknown" if choice.is_flattered else clause
        missed = Finding(clause, {"max_loss": goal.max_loss, "gain": max(gain, 0.001)})
        tried = [counted(count, _NOUNS[method]) for method, count in methods.items()]
        kind, figures = "none", figures | {"tried": tried, "missed": missed}
    return Finding(kind, figures, Severity.SIGNIFICANT, goal.variables[0].name)


def _recommended(goal: Goal, each: Measured) -> dict[str, object]:
    """Returns the gain over the current model, and the price against the candidate's baseline."""
    metric, paid, rate = each.report.current.disparities[0].metric, each.report.baseline, each.report.current.rate
    against: str | Finding = " against the unchanged refit" if each.baseline == REFIT else ""
    if against and (auc := each.report.current.auc.value) < -goal.max_loss:
        against = Finding("against_both", {"auc": auc})
    prices = {"auc": paid.auc.value, "accuracy": paid.accuracy.value, "against": against}
    prices |= {"rate": rate_label(goal), "before": rate.champion, "after": rate.challenger}
    return {
        "name": each.name,
        "before": metric.champion,
        "after": metric.challenger,
        "low": metric.low,
        "high": metric.high,
        "confidence": 100 * goal.confidence,
        "price": Finding("refit_price" if each.rule.keeps_rate else "rate_price", prices),
    }


def search_findings(goal: Goal, choice: Choice, unscored: Sequence[Candidate], report: Part) -> Iterator[Finding]:
    """Yields what the reader should know beside the decision."""
    if choice.recommended:
        yield from _caveats(goal, choice.recommended)
    else:
        yield from _near_misses(goal, choice)
    for auc in (each.report.current.auc for each in choice.measured if each.name == REFIT):
        if choice.is_flattered or (auc.high < 0 and auc.value < -goal.max_loss):
            kind = "flattered" if choice.is_flattered else "refit_weaker"
            yield Finding(kind, {"refit": auc.challenger, "current": auc.champion}, Severity.DATA_WARNING)
    if goal.sees_sensitive:
        yield Finding("sees_sensitive", {}, Severity.SIGNIFICANT)
    yield from _on_groups(goal, choice, report)
    for was_tried, verbs in ((True, ("failed", "failed")), (False, ("was not tried", "were not tried"))):
        if found := [each for each in unscored if each.was_tried == was_tried]:
            figures = {"count": len(found), "name": found[0].name, "reason": found[0].failure.rstrip(".")}
            kind = "unscored" if len(found) > 1 else "unscored_one"
            yield Finding(kind, {**figures, "verb": verbs[len(found) > 1]}, Severity.MEASURED)
    if len(goal.variables) > 1:
        others = [variable.name for variable in goal.variables[1:]]
        yield Finding("others", {"others": others}, Severity.MEASURED, goal.variables[0].name)


def _near_misses(goal: Goal, choice: Choice) -> Iterator[Finding]:
    """Yields the candidate that was not confirmed, and the fairest one that only another variable ruled out."""
    if chosen := choice.chosen:
        reasons, found = choice.objections[chosen.name], chosen.report.current.disparities[0]
        gain = min(found.gain.value, chosen.report.baseline.gain.value)
        lacks_proof = gain >= _NOTABLE and len(reasons) == 1 and reasons[0].startswith(UNPROVEN)
        figures: dict[str, object] = {"name": chosen.name, "reasons": reasons, "metric": LABELS[goal.metric]}
        figures |= {"before": found.metric.champion, "after": found.metric.challenger}
        yield Finding("too_few" if lacks_proof else "unconfirmed", figures, Severity.SIGNIFICANT)
    blocked = [
        each
        for each in choice.measured[1:]
        if each is not chosen and each.choose.current.gain.value >= _NOTABLE
        if all(reason.startswith(WORSENS) for reason in choice.objections[each.name])
    ]
    if blocked:
        each = max(blocked, key=lambda each: each.choose.current.gain.value)
        others = worsened(goal, each, each.choose)
        yield Finding("blocked", {"name": each.name, "others": others}, Severity.SIGNIFICANT, goal.variables[0].name)


def _caveats(goal: Goal, each: Measured) -> Iterator[Finding]:
    """Yields what qualifies a recommendation."""
    found = each.report.current
    if each.rule.candidate.decides_at_random:
        yield Finding("at_random", {}, Severity.SIGNIFICANT)
    if not each.rule.keeps_rate and goal.favorable_side and found.rate.low * found.rate.high > 0:
        yield Finding("moves_rate", {"direction": "more" if found.rate.value > 0 else "fewer"}, Severity.SIGNIFICANT)
    name, cost = min(costs(each.rule, each.report.baseline).items(), key=lambda item: item[1].low)
    if cost.low < -goal.max_loss:
        figures = {"cost": name, "loss": max(0.0, -cost.value), "most": -cost.low}
        yield Finding("loss_unsure", figures, Severity.SIGNIFICANT)
    if goal.metric == "disparate_impact" and (value := found.disparities[0].metric.challenger) < 0.8:
        yield Finding("not_equal", {"value": value}, Severity.SIGNIFICANT)
    for variable, other in zip(goal.variables[1:], found.disparities[1:], strict=True):
        if other.gain.value <= -_NOTABLE:
            figures = {"metric": LABELS[goal.metric], "before": other.metric.champion, "after": other.metric.challenger}
            figures |= {"low": other.metric.low, "high": other.metric.high}
            yield Finding("other_worse", figures, Severity.SIGNIFICANT, variable.name)


def _on_groups(goal: Goal, choice: Choice, report: Part) -> Iterator[Finding]:
    """Yields the groups and variables of which the reporting part says little or nothing."""
    metric = LABELS[goal.metric]
    for at, (variable, found) in enumerate(
        zip(goal.variables, choice.measured[0].report.current.disparities, strict=True)
    ):
        if at and math.isnan(found.metric.champion):
            yield Finding("unguarded", {"metric": metric}, Severity.DATA_WARNING, variable.name)
        elif levels := [variable.levels[place] for place in np.flatnonzero(found.unmeasured)]:
            yield Finding("unmeasured", {"metric": metric, "levels": levels}, Severity.DATA_WARNING, variable.name)
    variable, groups = goal.variables[0], report.groups[0]
    rows = np.bincount(groups[groups >= 0], minlength=len(variable.levels))
    levels = [level for level, count in zip(variable.levels, rows, strict=True) if 0 < count < _FEW_ROWS]
    if levels and not choice.recommended:
        yield Finding("few_rows", {"levels": levels, "most": _FEW_ROWS}, Severity.SIGNIFICANT, variable.name)
