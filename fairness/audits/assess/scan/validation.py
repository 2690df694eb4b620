"""Refuses a table whose values contradict the settings, showing the values that were found."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.assess.prediction_settings import CLASSES_REMEDY, DECISION_REMEDY, SCORE_REMEDY
from fairness.audits.assess.scan.counts import (
    BAD_FREQUENCY,
    BAD_PREDICTION,
    BAD_RESPONSE,
    BAD_WEIGHT,
    Scanner,
    moment_column,
)
from fairness.audits.assess.scan.labels import check_labels, event_required
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.summarizing import summary_from
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import LEFT_OUT_REASONS, UNLABELED, Summary, Term
from fairness.core.wording import counted, listed, quoted, values_found
from fairness.errors import InputError

# The ROC and lift tables are built in the driver's memory.
_MAX_CURVE_ROWS = 2_000_000
# Counts are doubles, which hold every whole number up to this one.
_MAX_EXACT_COUNT = 2**53
# A mean that is under this share of its terms' sizes may be rounding error.
_ROUNDING = 1e-6


def validated_summary(scanner: Scanner, settings: AssessSettings, members: Collection[str] = ()) -> Summary:
    """Returns the Summary of a first scan, with notes on what is unusual. Raises InputError on what is wrong."""
    counts, roles = scanner.counts, scanner.counts.roles
    if counts.totals.empty:
        raise no_rows(settings)
    # Every variable has all the rows, so the first one is enough.
    totals = counts.totals[counts.totals["group"].isin(counts.grouping.spellings.query("variable == 0")["group"])]
    only_0_and_1 = bool(counts.cells[["low", "high"]].isin([0, 1]).all(axis=None))
    notes = check_labels(counts.labels[counts.labels["variable"] == 0], roles, settings, only_0_and_1=only_0_and_1)
    _check_numbers(totals, roles)
    if not roles.design.classifies and roles.task_is_inferred:
        _confirm_regression(totals, scanner)
    summary = summary_from(counts, settings)
    _check_groups(summary, members)
    _check_curve_sizes(summary, settings)
    return replace(summary, notes=(*notes, *counts.grouping.notes))


def no_rows(settings: AssessSettings) -> InputError:
    """Returns the error for a scan that found no row."""
    return InputError(f"No row meets where {quoted(settings.where)}." if settings.where else "The table has no rows.")


def _check_curve_sizes(summary: Summary, settings: AssessSettings) -> None:
    """Raises if a curve would be too long: it has a point for each group and cutoff or bin, however few the rows."""
    if not summary.design.classifies:
        return
    groups = len(summary.groups)
    for points, noun, fix in (
        (len(summary.design.curve_cutoffs(settings.roc_step, settings.cutoff)), "cutoff", "Raise roc_step"),
        (settings.n_bins if summary.design.response else 0, "lift bin", "Lower n_bins"),
    ):
        if groups * points > _MAX_CURVE_ROWS:
            raise InputError(
                f"{counted(groups, 'group')} with {counted(points, noun)} each make {groups * points:,} rows of "
                f"results, and the limit is {_MAX_CURVE_ROWS:,}. {fix}, or assess fewer groups at a time."
            )


def _check_groups(summary: Summary, members: Collection[str]) -> None:
    """Raises unless each variable has rows that can be assessed in two groups or more, or is one of `members`."""
    used = summary.rows_used
    for variable, positions in summary.variables.items():
        if used[positions].sum() > _MAX_EXACT_COUNT:
            raise InputError(f"The frequencies add up to {used[positions].sum():.3g}, too many rows to count exactly.")
        if not used[positions].any():
            lost = {reason: summary.left_out[reason][positions].sum() for reason in LEFT_OUT_REASONS}
            causes = [f"{counted(count, 'row')} with {LEFT_OUT_REASONS[why]}" for why, count in lost.items() if count]
            raise InputError(f"No row can be assessed: the table has {listed(causes)}.")
        levels = {summary.groups[at].level for at in positions if summary.groups[at].compared and used[at] > 0}
        if len(levels) < 2 and variable not in summary.crossings and variable not in members:
            found = values_found(summary.rows_by_level(variable))
            hint = "" if summary.groups[positions[-1]].compared else " Set missing_level to compare missing values."
            raise InputError(
                f"sensitive_variable {quoted(variable)} needs two groups or more to compare, "
                f"but the rows that can be assessed have {found}.{hint}"
            )


def _check_numbers(totals: pd.DataFrame, roles: Roles) -> None:
    """Raises if a frequency, weight, response or prediction lies outside its range."""
    rule = "a prediction is a finite number"
    if roles.design.has_one_probability:
        remedies = (
            f"{SCORE_REMEDY} {DECISION_REMEDY} {CLASSES_REMEDY} "
            "For an amount such as an interest rate, set favorable to lower or higher, or set task to regression"
        )
        rule = f"a probability lies between 0 and 1. {remedies}"
    elif roles.design.has_probabilities:
        rule = f"a probability lies between 0 and 1. {SCORE_REMEDY.removesuffix('.')}"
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
        raise event_required(response, {f"{value:.15g}": rows for value, rows in sorted(values.items())})
