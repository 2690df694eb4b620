"""The tables of a search for alternatives. Every figure in them comes from the reporting part."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.mitigate.choosing import Choice, Measured, excess_losses, is_blunted
from fairness.audits.mitigate.deciding import CUTOFF
from fairness.audits.mitigate.measuring import Comparison, favorable_rate_name, group_rates
from fairness.audits.mitigate.trial import CURRENT, Candidate, Goal, Part
from fairness.stats.paired import Change, changes

_FLAGS = ["on_frontier", "recommended", "decides_at_random"]


def _interval(name: str, change: Change) -> dict[str, float]:
    return {name: change.value, f"{name}_low": change.low, f"{name}_high": change.high}


def _figures(comparison: Comparison) -> dict[str, Change]:
    return {
        "metric": comparison.disparities[0].metric,
        "auc": comparison.auc,
        "accuracy": comparison.accuracy,
        "balanced_accuracy": comparison.balanced_accuracy,
        "favorable_rate": comparison.rate,
    }


def _exact_for_current(each: Measured, change: Change) -> Change:
    """Returns the change, without an interval where the current model is set against itself."""
    return replace(change, low=change.value, high=change.value) if each.name == CURRENT else change


def candidates_table(choice: Choice, unscored: Sequence[Candidate], frontier: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each candidate, with the current model first, and those without scores last."""
    on_frontier = set(frontier.loc[frontier["on_frontier"], "candidate"])
    rows = []
    for each in choice.measured:
        candidate, figures = each.rule.candidate, _figures(each.report.baseline)
        status, note = _standing(choice, each)
        row: dict[str, object] = {"candidate": each.name, "method": candidate.method}
        row |= {"metric_value" if name == "metric" else name: change.challenger for name, change in figures.items()}
        row |= {"cutoff": math.nan if each.rule.cutoff is None else each.rule.cutoff, "baseline": each.baseline}
        for name, change in figures.items():
            row |= _interval(f"{name}_change", _exact_for_current(each, change))
        flags = each.name in on_frontier, each is choice.recommended, candidate.decides_at_random
        rows.append(row | dict(zip(_FLAGS, flags, strict=True)) | {"status": status, "note": note})
    for candidate in unscored:
        named = {"candidate": candidate.name, "method": candidate.method, "baseline": "", "note": candidate.failure}
        status = "failed" if candidate.was_tried else "not tried"
        rows.append({**named, **dict.fromkeys(_FLAGS, False), "status": status})
    return pd.DataFrame(rows)


def _standing(choice: Choice, each: Measured) -> tuple[str, str]:
    """Returns what became of a candidate, and why."""
    if each.name == CURRENT:
        return CURRENT, ""
    clauses = list(choice.objections[each.name])
    if each.rule.candidate.decides_at_random:
        clauses.append("it decides at random, at a favourable rate of its own")
    elif not each.rule.keeps_rate and each.rule.candidate.method != CUTOFF:
        clauses.append("no cutoff gives it the current favourable rate, as when scores are tied")
    status = "recommended" if each is choice.recommended else "not confirmed" if each is choice.chosen else "not chosen"
    return status, "; ".join(clauses)


def frontier_table(choice: Choice) -> pd.DataFrame:
    """Returns fairness against performance, and whether no other candidate is as good in both and better in one.

    Cutoffs all have the same AUC, so they are set against each other by accuracy. Refitted models are by AUC. The
    current model is among both. A candidate that gives everyone the same decision is on no frontier.
    """
    current = choice.measured[0]
    rows: list[dict[str, object]] = []
    for performance in ("auc", "accuracy"):
        others = [each for each in choice.measured[1:] if _performance_of(each) == performance]
        members = [current, *others] if others or (performance == "accuracy" and not rows) else []
        points = np.array([_point(each, performance) for each in members])
        for each, point in zip(members, points, strict=True):
            is_beaten = ((points >= point).all(axis=1) & (points > point).any(axis=1)).any()
            figures = _figures(each.report.baseline)
            rows.append(
                {
                    "performance": performance,
                    "candidate": each.name,
                    "value": figures[performance].challenger,
                    "metric_value": figures["metric"].challenger,
                    "on_frontier": bool(not is_beaten and not np.isnan(point).any()),
                    "role": CURRENT if each is current else "recommended" if each is choice.recommended else "",
                }
            )
    return pd.DataFrame(rows)


def _performance_of(each: Measured) -> str:
    return "accuracy" if each.rule.candidate.method == CUTOFF else "auc"


def _point(each: Measured, performance: str) -> tuple[float, float]:
    """Returns a candidate's fairness and performance, higher being better, or NaN if its fairness is no merit."""
    found = each.report.baseline
    is_void = found.is_one_decision or found.disparities[0].hides_group
    return math.nan if is_void else found.gain.challenger, _figures(found)[performance].challenger


def variables_table(goal: Goal, choice: Choice) -> pd.DataFrame:
    """Returns the metric of every variable under every candidate, with its change from the current model."""
    return pd.DataFrame(
        {
            "candidate": each.name,
            "variable": variable.name,
            "current": found.metric.champion,
            "metric_value": found.metric.challenger,
            **_interval("metric_change", _exact_for_current(each, found.metric)),
        }
        for each in choice.measured
        for variable, found in zip(goal.variables, each.report.current.disparities, strict=True)
    )


def groups_table(goal: Goal, choice: Choice, report: Part) -> pd.DataFrame:
    """Returns each group's favourable rate under the current model, and under the recommended one if there is one."""
    return pd.DataFrame(_group_rows(goal, choice.recommended, report))


def _group_rows(goal: Goal, recommended: Measured | None, report: Part) -> Iterator[dict[str, object]]:
    after = recommended.rule.report.decision if recommended else report.decision
    for at, variable in enumerate(goal.variables):
        if not variable.levels:
            continue
        rates = group_rates(goal, report, at, report.decision, after, favorable_rate_name(goal))
        for level, rows, change in zip(variable.levels, rates.rows, changes(rates, 1 - goal.confidence), strict=True):
            shown = change if recommended else Change()
            named = {"variable": variable.name, "level": level, "n": int(rows), "current_rate": change.champion}
            yield {**named, "recommended_rate": shown.challenger, **_interval("change", shown)}


def missed_gain(goal: Goal, choice: Choice) -> float:
    """Returns the highest upper limit of the gain of any candidate that may be affordable, or NaN if there is none.

    It is also NaN where the gap of the current model, from which gains are measured, cannot be believed.
    """
    if choice.is_flattered:
        return math.nan
    limits = [
        min(each.report.current.gain.high, -each.report.current.gain.champion)
        for each in choice.measured[1:]
        if not (each.rule.candidate.sees_sensitive or each.report.baseline.is_one_decision)
        and any(_is_affordable(goal, each, part.baseline) for part in (each.choose, each.report))
    ]
    return float(np.fmax.reduce(limits, initial=np.nan))


def _is_affordable(goal: Goal, each: Measured, comparison: Comparison) -> bool:
    return not (excess_losses(goal, each.rule, comparison) or is_blunted(each.rule, comparison))


def decision_table(goal: Goal, choice: Choice, choose: Part, report: Part) -> pd.DataFrame:
    """Returns one row: what was sought, and the recommended candidate against the current model."""
    recommended, current = choice.recommended, _figures(choice.measured[0].report.current)
    row: dict[str, object] = {"variable": goal.variables[0].name, "metric": goal.metric}
    row |= {"candidate": recommended.name if recommended else "", "found": recommended is not None}
    for name, change in current.items():
        after = _figures(recommended.report.current)[name] if recommended else Change()
        row |= {f"current_{name}": change.champion, f"recommended_{name}": after.challenger}
        row |= _interval(f"{name}_change", after)
    row["missed_gain"] = math.nan if recommended else missed_gain(goal, choice)
    counts = {
        "tried": len(choice.measured) - 1,
        "choosing_rows": len(choose.event),
        "reporting_rows": len(report.event),
    }
    return pd.DataFrame([row | counts])
