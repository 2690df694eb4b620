"""Judges checks such as `equalized_odds_change <= 0.02` and `psi <= 0.1` on the change between two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.compare.measures import estimated_metrics
from fairness.audits.compare.step import Step
from fairness.core.checks import Check, Measurement, evaluate_checks, parse_check
from fairness.core.text_values import MISSING_LEVEL, level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_SUFFIX, _PSI = "_change", "psi"
_COLUMNS = ("check", "variable", "status", "value", "ci_low", "ci_high", "limit", "note", "metric", "group")


def check_table(texts: Sequence[str], step: Step) -> pd.DataFrame:
    """Returns the `checks` table. If a run's predictions cannot be trusted, every check fails.

    The column `group` is for sentences. It repeats the end of `variable` where a check judges one group.
    """
    metrics = [metric.lower() + _SUFFIX for metric in step.changes["metric"].unique()]
    measurements: list[Measurement] = []
    for text in texts:
        check = parse_check(text, [*([_PSI] if step.audit.histograms else []), *metrics])
        found = _psi_measurements(check, step) if check.metric == _PSI else _change_measurements(check, step)
        measurements += [replace(each, labels={**each.labels, "check": text}) for each in found]
    if misread := listed(step.misread):
        measurements = [replace(each, at_best="fail", labels={**each.labels, "note": misread}) for each in measurements]
    return evaluate_checks(measurements, _COLUMNS)


def _named_rows(check: Check, rows: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of the check's variable, without the group that has no sensitive value."""
    rows = rows[rows["level"] != MISSING_LEVEL]
    if check.variable:
        rows = rows[rows["variable"].map(level_key) == level_key(check.variable)]
    if rows.empty:
        raise InputError(f"The check {quoted(check.text)} names a variable that neither run has.")
    return rows


def _psi_measurements(check: Check, step: Step) -> Iterator[Measurement]:
    """Yields a measurement for each group's PSI. One that may be too low cannot pass."""
    shifts = step.score_shifts
    shifts = shifts[~shifts["level"].str.contains(f" x {MISSING_LEVEL}", regex=False)]
    shifts = shifts[~shifts["level"].str.startswith(f"{MISSING_LEVEL} x ")]
    # Without any histogram there is one row, which says why and stands for every variable.
    for row in (_named_rows(check, shifts) if shifts["variable"].any() else shifts).itertuples():
        subject = ", ".join(filter(None, (row.by_value, row.variable, row.level)))
        yield Measurement(
            check,
            row.psi,
            note=row.note if np.isnan(row.psi) else "",
            interval=(row.psi_low, row.psi_high) if step.separate else None,
            labels={"variable": subject, "group": row.level, "ci_low": row.psi_low, "ci_high": row.psi_high},
            family=row.variable,
            incomplete=row.note,
        )


def _change_measurements(check: Check, step: Step) -> Iterator[Measurement]:
    """Yields a measurement for each change that the check names, with its interval if it has sampling error."""
    changes, audit, runs = step.changes, step.audit, step.results
    judged = _named_rows(check, changes[changes["metric"].str.lower() + _SUFFIX == check.metric])
    estimated = estimated_metrics(audit.sampling if step.separate else None, *runs)
    on_interval = check.metric.removesuffix(_SUFFIX) in estimated
    for row in judged.itertuples():
        lost = "" if row.level else step.lost_groups(dict(judged.loc[row.Index]))
        lacks_interval = on_interval and np.isnan(row.change_low + row.change_high)
        lacking = [run for run, value in zip(runs, (row.before, row.after), strict=True) if np.isnan(value)]
        pending = row.note.startswith("undefined") and all(audit.is_pending(run, row.metric) for run in lacking)
        why_not = f"{row.note}, whose outcomes are pending" if pending else row.note
        subject = ", ".join(filter(None, (row.by_value, row.variable, row.level)))
        flattered = step.reading.degenerate and (not row.level or row.metric in audit.headline_metrics)
        incomplete = f"the model {step.reading.degenerate}" if flattered else ""
        yield Measurement(
            check,
            row.change,
            note=why_not if np.isnan(row.change) else "no interval is known" if lacks_interval else "",
            interval=(row.change_low, row.change_high) if on_interval else None,
            # An exact change shows no interval.
            labels={"variable": subject, "group": row.level, "ci_low": row.change_low, "ci_high": row.change_high},
            family=row.variable if row.by_value else None,
            incomplete=lost or incomplete,
            pending=pending,
        )
