"""Judges checks such as `equalized_odds_change <= 0.02` for each challenger, on the paired intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairness.audits.assess.interface import BIAS_METRICS, ComparedRows
from fairness.audits.models.left_out import left_out_rows, possible_shifts
from fairness.audits.models.metrics import AUC, CHANGE_SUFFIX, LABELS, MEANS, PSI, RATIO, SHARES
from fairness.audits.models.pairing import Pairing
from fairness.core.checks import Check, Measurement, evaluate_checks
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.stats.stability import MAX_BIN_SHARE

# In the place of a variable, this names all rows together.
_ALL_ROWS = "overall"
_COLUMNS = ("check", "model", "variable", "status", "metric", "value", "ci_low", "ci_high", "limit", "side", "note")
# A check with the variables that it applies to. An empty name stands for all rows.
Planned = tuple[Check, list[str]]


def planned_checks(checks: Sequence[Check], rows: ComparedRows) -> list[Planned]:
    """Returns each check with its variables. Raises InputError if no result could ever meet one."""
    planned, names = [], [variable.name for variable in rows.variables]
    for check in checks:
        metric, subject = check.metric.removesuffix(CHANGE_SUFFIX), f"The check {quoted(check.text)}"
        possible = [""] if metric == AUC else names if metric in (*BIAS_METRICS, *SHARES) else ["", *names]
        if metric in (RATIO, "favorable_rate") and rows.models[0].favorable_side is None:
            raise InputError(f"{subject} needs favorable: is the event or the non_event good for the person?")
        key = level_key(check.variable or "")
        named = [name for name in names if level_key(name) == key] or [""] * (key == _ALL_ROWS)
        if check.variable and not named:
            raise InputError(
                f"{subject} names a variable that is not compared. Those are {listed(map(quoted, names))}."
            )
        if not set(named) <= set(possible):
            where = "over all rows" if metric == AUC else "for each variable"
            raise InputError(f"{subject} names {check.variable}, but {metric} is compared {where}. Leave the name out.")
        planned.append((check, named or possible))
    return planned


def check_table(
    planned: Sequence[Planned], pairings: Sequence[Pairing], tables: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """Returns the `checks` table. It repeats `model` as `by_value`, by which the warehouse tells its rows apart."""
    measurements = []
    for pairing in pairings:
        misread, at_best = pairing.misread
        for check, variables in planned:
            for found in _measurements(check, variables, pairing, tables):
                note = "; ".join(filter(None, (misread, found.note)))
                labels = {**found.labels, "model": pairing.challenger.name}
                measurements.append(replace(found, labels=labels, note=note, at_best=at_best))
    table = evaluate_checks(measurements, _COLUMNS)
    return table.assign(by_value=table["model"])


def _measurements(
    check: Check, variables: list[str], pairing: Pairing, tables: Mapping[str, pd.DataFrame]
) -> Iterator[Measurement]:
    """Yields what to judge of one challenger: a gap of each variable, or a figure of all rows and of each group."""
    metric, known = check.metric.removesuffix(CHANGE_SUFFIX), pairing.rows.variables
    if metric in SHARES:
        for own in (each for each in known if each.name in variables):
            yield Measurement(check, own.shares[metric], labels={"variable": own.name})
        return
    table = tables[PSI] if metric == PSI else tables["differences"][tables["differences"]["metric"] == metric]
    table = table[table["model"] == pairing.challenger.name]
    if table.empty:
        yield Measurement(check, np.nan, note=_why_absent(metric, pairing), labels={"variable": ""})
        return
    figure = PSI if metric == PSI else "change"
    for variable in variables:
        rows = table[table["variable"] == variable]
        doubt = _doubt(pairing, pairing.position_of(variable), metric)
        if rows.empty:
            yield Measurement(check, np.nan, note="no group could be compared", labels={"variable": variable})
        for row in rows.to_dict("records"):
            interval = row[f"{figure}_low"], row[f"{figure}_high"]
            yield Measurement(
                check,
                row[figure],
                note=row.get("note", "") if np.isnan(row[figure]) else _other_rate(pairing, metric),
                interval=interval,
                labels={"variable": ", ".join(filter(None, (variable, row["level"])))},
                family=f"{pairing.at} {variable}" if row["level"] else None,
                incomplete=doubt or _doubt_of_row(check, pairing, row, interval),
            )


def _doubt(pairing: Pairing, variable: int | None, metric: str) -> str:
    """Returns why a figure that meets its limit proves nothing, or no text."""
    behind = pairing.gaps.get(metric, ())
    alike = pairing.treats_all_alike(variable, behind or (pairing.outcome,)) if metric not in (AUC, PSI) else ""
    is_unmatched = not pairing.challenger.rate_is_matched and metric not in (AUC, PSI)
    unmatched = "equal_rate could not match the champion's rate" if is_unmatched else ""
    return alike or ("" if variable is None else pairing.groups_lacking(variable, behind)) or unmatched


def _doubt_of_row(check: Check, pairing: Pairing, row: Mapping[Any, Any], interval: tuple[float, float]) -> str:
    """Returns why this row of `differences` or `psi` proves nothing by meeting the limit, or no text."""
    if check.status(*interval) != "pass":
        return ""
    if row.get("largest_bin", 0) > MAX_BIN_SHARE:
        return "most predictions lie in one bin, where a shift would not show"
    if row.get("metric") == RATIO and row["challenger"] > 1:
        # Turned over, a ratio above 1 says how the reference fares against the next group.
        before = 1 / row["champion"] if row["champion"] > 1 else row["champion"]
        if not check.is_met(1 / (row["champion"] + interval[1]) - before):
            return "the ratio is above 1, where a rise leaves the reference further behind"
    down, up = possible_shifts(pairing, row)
    if check.status(interval[0] + down, interval[1] + up) != "pass":
        return f"{left_out_rows(pairing)} could change that"
    return ""


def _other_rate(pairing: Pairing, metric: str) -> str:
    """Returns a note for a gap in decisions that the models make at different rates, or no text."""
    if not (pairing.classifies and pairing.outcome_differs) or metric not in pairing.gaps.keys() - {
        "predictive_parity"
    }:
        return ""
    before, after = pairing.outcomes
    return f"at a {LABELS[pairing.outcome]} of {after:.1%} against {before:.1%}"


def _why_absent(metric: str, pairing: Pairing) -> str:
    """Returns why the two models have no such figure."""
    if pairing.classifies and metric in (PSI, "mean_prediction", "predictive_parity"):
        return "it needs a probability from both models"
    if pairing.classifies == (metric in MEANS):
        return "it is for amounts" if pairing.classifies else "amounts have no decisions"
    if metric == AUC and pairing.champion.design.response:
        return "it needs scores from both models, and both outcomes"
    return "it needs a response"
