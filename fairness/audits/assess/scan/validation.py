"""Refuses a table whose values contradict the settings, showing the values that were found."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.assess.scan.counts import (
    BAD_FREQUENCY,
    BAD_PREDICTION,
    BAD_RESPONSE,
    BAD_WEIGHT,
    Scanner,
    moment_column,
)
from fairness.audits.assess.scan.levels import many_values
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.summarizing import summary_from
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import LEFT_OUT_REASONS, UNLABELED, Grid, Summary, Term
from fairness.core.findings import Finding
from fairness.core.text_values import MISSING_LABEL, UNNAMED_LABEL, is_number, label_value
from fairness.core.wording import counted, listed, quoted, values_found
from fairness.errors import InputError

# A column with more values than this does not hold class labels.
MAX_LABELS = 1_000
# The ROC and lift tables are built in the driver's memory.
_MAX_CURVE_ROWS = 2_000_000
# Counts are doubles, which hold every whole number up to this one.
_MAX_EXACT_COUNT = 2**53
# A mean that is under this share of its terms' sizes may be rounding error.
_ROUNDING = 1e-6


def validated_summary(scanner: Scanner, settings: AssessSettings) -> Summary:
    """Returns the Summary of a first scan, with notes on what is unusual. Raises InputError on what is wrong."""
    counts, roles = scanner.counts, scanner.counts.roles
    if counts.totals.empty:
        raise no_rows(settings)
    # Every variable has all the rows, so the first one is enough.
    totals = counts.totals[counts.totals["group"].isin(counts.grouping.spellings.query("variable == 0")["group"])]
    notes = _check_labels(counts.labels[counts.labels["variable"] == 0], roles, settings)
    _check_numbers(totals, roles)
    if not roles.design.classifies and roles.task_is_inferred:
        _confirm_regression(totals, scanner)
    summary = summary_from(counts, settings)
    _check_groups(summary)
    _check_curve_sizes(summary, settings)
    return replace(summary, notes=tuple(notes))


def no_rows(settings: AssessSettings) -> InputError:
    """Returns the error for a scan that found no row."""
    return InputError(f"No row meets where {quoted(settings.where)}." if settings.where else "The table has no rows.")


def too_many_labels(column: str, count: int, examples: list[str]) -> InputError:
    """Returns the error for a column with more than `MAX_LABELS` class labels."""
    return InputError(
        f"Column {quoted(column)} has {many_values(count, examples)}: too many for "
        f"class labels, of which {MAX_LABELS:,} are allowed. Amounts need a number column, and no event."
    )


def _check_curve_sizes(summary: Summary, settings: AssessSettings) -> None:
    """Raises if a curve would be too long: it has a point for each group and cutoff or bin, however few the rows."""
    if not summary.design.classifies:
        return
    groups = len(summary.groups)
    for points, noun, fix in (
        (len(Grid(settings.roc_step).cutoffs), "cutoff", "Raise roc_step"),
        (settings.n_bins if summary.design.response else 0, "lift bin", "Lower n_bins"),
    ):
        if groups * points > _MAX_CURVE_ROWS:
            raise InputError(
                f"{counted(groups, 'group')} with {counted(points, noun)} each make {groups * points:,} rows of "
                f"results, and the limit is {_MAX_CURVE_ROWS:,}. {fix}, or assess fewer groups at a time."
            )


def _check_groups(summary: Summary) -> None:
    """Raises unless each variable has rows that can be assessed in two groups or more."""
    used = summary.rows_used
    for variable, positions in summary.variables.items():
        if used[positions].sum() > _MAX_EXACT_COUNT:
            raise InputError(f"The frequencies add up to {used[positions].sum():.3g}, too many rows to count exactly.")
        if not used[positions].any():
            lost = {reason: summary.left_out[reason][positions].sum() for reason in LEFT_OUT_REASONS}
            causes = [f"{counted(count, 'row')} with {LEFT_OUT_REASONS[why]}" for why, count in lost.items() if count]
            raise InputError(f"No row can be assessed: the table has {listed(causes)}.")
        levels = {summary.groups[at].level for at in positions if summary.groups[at].compared and used[at] > 0}
        if len(levels) < 2 and variable not in summary.crossings:
            found = values_found(summary.rows_by_level(variable))
            hint = "" if summary.groups[positions[-1]].compared else " Set missing_level to compare missing values."
            raise InputError(
                f"sensitive_variable {quoted(variable)} needs two groups or more to compare, "
                f"but the rows that can be assessed have {found}.{hint}"
            )


def _check_numbers(totals: pd.DataFrame, roles: Roles) -> None:
    """Raises if a frequency, weight, response or prediction lies outside its range."""
    if roles.design.classifies:
        rule = "a probability lies between 0 and 1. Rescale a score, or for an amount set task to regression"
    else:
        rule = "a prediction is a finite number"
    rules = {
        BAD_FREQUENCY: (roles.frequency, "a frequency is finite and not negative"),
        BAD_WEIGHT: (roles.weight, "a weight is finite and not negative"),
        BAD_RESPONSE: (roles.response, "a response is a finite number"),
    } | {BAD_PREDICTION - position: (column, rule) for position, column in enumerate(roles.predicted)}
    for code, (column, rule) in rules.items():
        bad = totals[totals["cell"] == code]
        if column and len(bad):
            low, high = bad["low"].min(), bad["high"].max()
            found = f"the value {low:.10g}" if low == high else f"values from {low:.10g} to {high:.10g}"
            raise InputError(
                f"Column {quoted(column.name)} has {found} in {counted(bad['rows'].sum(), 'row')}, but {rule}."
            )


def _rows_by_label(labels: pd.DataFrame) -> dict[str, float]:
    """Returns the rows per value of the first column, with the spellings of one value joined under the commonest."""
    rows = labels.groupby(labels.columns[0])["rows"].sum().sort_values(ascending=False, kind="stable")
    names: dict[float | str, str] = {}
    joined: dict[str, float] = {}
    for text, count in rows.items():
        name = names.setdefault(label_value(text), text.strip().removesuffix(".0") if is_number(text) else text.strip())
        joined[name] = joined.get(name, 0) + count
    return joined


def _check_labels(labels: pd.DataFrame, roles: Roles, settings: AssessSettings) -> list[Finding]:
    """Raises if the labels contradict `event` or `response_levels`. Returns notes on what is only unusual."""
    found = {}
    for name, column in roles.label_columns.items():
        level = labels[f"{name}_level"]
        if len(spellings := labels[name].dropna().unique()) > MAX_LABELS:
            raise too_many_labels(column.name, len(spellings), [min(filter(None, spellings)), max(spellings)])
        found[name] = _rows_by_label(labels.loc[level != MISSING_LABEL, [name, "rows"]])
        if roles.design.event is None:
            raise _event_required(column.name, found[name])
        if settings.response_levels and (level == UNNAMED_LABEL).any():
            outside = values_found(_rows_by_label(labels.loc[level == UNNAMED_LABEL, [name, "rows"]]))
            raise InputError(
                f"{column.name} has {outside}, outside response_levels {listed(map(quoted, roles.levels))}. "
                "List every value, or leave those rows out with where."
            )
    if not found:
        return []
    fractions = [text for text in found.get("decision", ()) if is_number(text) and 0 < float(text) < 1]
    if set(map(label_value, fractions)) - set(map(label_value, [*roles.levels, *found.get("response", ())])):
        raise InputError(
            f"{roles.predicted[0].name} is not a number column, so it is read as decisions, but it has "
            f"{values_found(found['decision'])}. Cast probabilities to a number type."
        )
    event = roles.design.event or ""
    source, column = next(iter(roles.label_columns.items()))
    if label_value(event) not in map(label_value, found[source]):
        values = f"its values are {values_found(found[source])}" if found[source] else "all its values are missing"
        raise InputError(f"event {quoted(event)} is not a value of {column.name}; {values}.")
    notes = []
    others = {value: rows for value, rows in found[source].items() if label_value(value) != label_value(event)}
    if len(others) > 1 and not settings.response_levels:
        notes.append(Finding("event_against_rest", {"event": event, "others": others}, subject=column.name))
    if len(found) == 2:
        notes += _check_decisions(found["decision"], found["response"], roles)
    return notes


def _check_decisions(decisions: dict[str, float], responses: dict[str, float], roles: Roles) -> list[Finding]:
    """Returns a note on decisions that are no value of the response, or raises if no decision is the event either."""
    known = {label_value(value) for value in (*responses, *roles.levels)}
    foreign = {value: rows for value, rows in decisions.items() if label_value(value) not in known}
    if not foreign:
        return []
    column = roles.predicted[0].name
    if label_value(roles.design.event or "") not in map(label_value, decisions):
        raise InputError(
            f"{column} is not a number column, so it is read as decisions, but it has {values_found(foreign)}, "
            f"while {roles.design.response} has {values_found(responses)}. Use the same labels in both."
        )
    return [Finding("foreign_decisions", {"values": foreign}, subject=column)]


def _event_required(column: str, values: dict[str, float]) -> InputError:
    found = f"has {values_found(values)}" if values else "has only missing values"
    return InputError(f"event is required: {column} {found}. Say which one the model predicts.")


def _confirm_regression(totals: pd.DataFrame, scanner: Scanner) -> None:
    """Raises if the response has only two values, and so is a class. Only unclear sums cost another scan."""
    known = totals[(totals["outcome"] != UNLABELED) & (totals["cell"] >= 0)]
    ends = np.unique(known[["response_low", "response_high"]].to_numpy())
    if len(ends) > 2:
        return
    if len(ends) == 2:
        # Values at the two ends alone give (y - low) * (high - y) a mean of zero.
        mean, square = (
            known[moment_column(Term.RESPONSE, of)].sum() / known["rows"].sum() for of in ("first", "second")
        )
        if mean * ends.sum() - square - ends.prod() > _ROUNDING * (ends**2).sum():
            return
    if len(values := scanner.response_values(limit=3)) <= 2:
        response = scanner.counts.roles.design.response or ""
        raise _event_required(response, {f"{value:.15g}": rows for value, rows in sorted(values.items())})
