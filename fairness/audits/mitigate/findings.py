"""Picks what to tell the reader of a search for alternatives, and puts it into words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fairness.audits.assess.interface import ROW_SENTENCES
from fairness.audits.mitigate.choosing import Choice, Measured, costs
from fairness.audits.mitigate.deciding import CUTOFF
from fairness.audits.mitigate.tables import missed_gain
from fairness.audits.mitigate.trial import LABELS, REFIT, Candidate, Goal, Part
from fairness.core.findings import Finding, Severity, Wording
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
WORDING = Wording(
    {
        **ROW_SENTENCES,
        "recommended": "The candidate {name:quoted} is recommended: on rows that played no role in the choice, it "
        "takes the {metric} by {subject:short} from {before:.3f} to {after:.3f} ({confidence:g}% interval of the "
        "change {low:+.3f} to {high:+.3f}), {price}.",
        "refit_price": "and changes the AUC by {auc:+.4f}{against}",
        "rate_price": "and changes the {rate} from {before:.1%} to {after:.1%} and the accuracy by {accuracy:+.1P} "
        "points{against}",
        "none": "No less discriminatory alternative was found for the {metric} by {subject:short}, now {value:.3f}, "
        "among {tried}; {missed}.",
        "missed": "at a loss within {max_loss:g}, a gain of up to {gain:.3f} could have been missed among them",
        "missed_none": "at a loss within {max_loss:g}, none of them is likely to gain over {gain:.3f}",
        "all_unfit": "each loses more than max_loss, {max_loss:g}, or cannot be recommended for another reason",
        "nothing_tried": "No alternative could be tried, so it is not known whether the {metric} by {subject:short}, "
        "now {value:.3f}, can be improved.",
        "unmeasurable": "No alternative could be judged: the {metric} by {subject:short} cannot be measured on the "
        "{rows:#reporting row}, since it needs two groups that have the rate, and among them any reference.",
        "one_decision": "No alternative could be judged: the current model gives everyone the same decision, which "
        "leaves no gap to close. Check its cutoff.",
        "untrusted": "No alternative can be recommended, since {reason}.",
        "unconfirmed": "{name:quoted} looked best on the choosing rows, but on the reporting rows {reasons}.",
        "not_equal": "The recommended candidate is fairer, but its disparate impact of {value:.3f} is still under four "
        "fifths.",
        "loss_unsure": "The recommended candidate's loss of {cost} is {loss:.4f}, but could be as much as {most:.4f}, "
        "which is over max_loss.",
        "moves_rate": "The recommended candidate gives the favorable decision to {direction} people. That is a change "
        "of policy, whose cost accuracy may not capture: price it before you adopt it.",
        "at_random": "The recommended candidate decides at random: the same person can get another decision next time.",
        "refit_weaker": "Fitted again without any change, the model has an AUC of {refit:.3f}, against {current:.3f} "
        "as it is. Either it was trained on these rows, which flatters its accuracy and can hide its gaps, or it "
        "learned from more rows than the search had. Losses are measured from the refit, so confirm on new rows "
        "before you replace the model.",
        "sees_sensitive": "The current model has a sensitive variable among its features, so neither another cutoff "
        "for it nor its unchanged refit is ever recommended.",
        "others": "Only {subject:short} is improved, as the first sensitive variable. A candidate is refused if it is "
        "significantly less fair by {others:short}.",
        "other_worse": "Under the recommended candidate, the {metric} by {subject:short} goes from {before:.3f} to "
        "{after:.3f}. That is less fair, though not significantly.",
        "unmeasured": "{subject:short}: the {metric} leaves out {levels:quoted}, for lack of reporting rows with the "
        "rate. Nothing is known of what a candidate does there. Raise sample_rows, or join levels with pool.",
        "unguarded": "The {metric} by {subject:short} cannot be measured, so a candidate may worsen it unseen.",
        "few_rows": "{subject:short}: {levels:quoted} had under {most} of the reporting rows, which widens every "
        "interval of the gain. Raise sample_rows, join levels with pool, or raise min_group_size.",
        "unscored": "{count:#candidate} {verb}, such as {name:quoted}: {reason}. The table candidates has each reason.",
        "unscored_one": "The candidate {name:quoted} {verb}: {reason}.",
    }
)


def rate_label(goal: Goal) -> str:
    """Returns the words for `favorable_rate`, which is the rate of the event if no side is known to be favorable."""
    return "favorable rate" if goal.favorable_side else "selection rate"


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
        missed = Finding(clause, {"max_loss": goal.max_loss, "gain": max(gain, 0.001)})
        tried = [counted(count, _NOUNS[method]) for method, count in methods.items()]
        kind, figures = "none", figures | {"tried": tried, "missed": missed}
    return Finding(kind, figures, Severity.SIGNIFICANT, goal.variables[0].name)


def _recommended(goal: Goal, each: Measured) -> dict[str, object]:
    """Returns the gain over the current model, and the price against the candidate's baseline."""
    metric, paid, rate = each.report.current.disparities[0].metric, each.report.baseline, each.report.current.rate
    against = " against the unchanged refit" if each.baseline == REFIT else ""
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
    elif choice.chosen:
        reasons = choice.objections[choice.chosen.name]
        yield Finding("unconfirmed", {"name": choice.chosen.name, "reasons": reasons}, Severity.SIGNIFICANT)
    for each in choice.measured:
        auc = each.report.current.auc
        if each.rule.candidate.method == REFIT and auc.high < 0 and auc.value < -goal.max_loss:
            yield Finding("refit_weaker", {"refit": auc.challenger, "current": auc.champion}, Severity.DATA_WARNING)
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
        if other.gain.value <= -0.01:
            figures = {"metric": LABELS[goal.metric], "before": other.metric.champion, "after": other.metric.challenger}
            yield Finding("other_worse", figures, Severity.MEASURED, variable.name)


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
