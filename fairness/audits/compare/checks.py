"""Judges checks such as `equalized_odds_change <= 0.02` on the last run's changes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.declaration import AuditDeclaration
from fairness.core.checks import Measurement, evaluate_checks, parse_check
from fairness.core.result import Result
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_SUFFIX = "_change"
# The level of the rows without a sensitive value, which no check judges.
_MISSING = "(missing)"
_GROUP_COLUMNS = ["by_value", "variable", "level"]
_COLUMNS = ("check", "variable", "status", "value", "ci_low", "ci_high", "limit", "note")


def change_measurements(
    text: str, changes: pd.DataFrame, audit: AuditDeclaration, estimated: Collection[str], runs: tuple[Result, Result]
) -> Iterator[Measurement]:
    """Yields a measurement for each change that the check `text` names.

    The metrics in `estimated`, in lower case, are judged on their intervals, and others on the change itself.
    `runs` are the earlier and the later result.
    """
    check = parse_check(text, [metric.lower() + _SUFFIX for metric in changes["metric"].unique()])
    judged = changes[(changes["metric"].str.lower() + _SUFFIX == check.metric) & (changes["level"] != _MISSING)]
    if check.variable:
        judged = judged[judged["variable"].map(level_key) == level_key(check.variable)]
    if judged.empty:
        raise InputError(f"The check {quoted(text)} names a variable that neither run has.")
    on_interval = check.metric.removesuffix(_SUFFIX) in estimated
    before, after = (_group_keys(audit.set_aside(run, judged["metric"].iloc[0])) for run in runs)
    newly_set_aside = after - before
    for row in judged.itertuples():
        lost = []
        if not row.level:
            groups = changes[(changes["by_value"] == row.by_value) & (changes["variable"] == row.variable)]
            lost = _lost_groups(groups, audit.rates_behind(row.metric), newly_set_aside)
        lacks_interval = on_interval and np.isnan(row.change_low + row.change_high)
        lacking = [run for run, value in zip(runs, (row.before, row.after), strict=True) if np.isnan(value)]
        pending = row.note.startswith("undefined") and all(audit.is_pending(run, row.metric) for run in lacking)
        why_not = f"{row.note}, whose outcomes are pending" if pending else row.note
        subject = ", ".join(filter(None, (row.by_value, row.variable, row.level)))
        yield Measurement(
            check,
            row.change,
            note=why_not if np.isnan(row.change) else "no interval is known" if lacks_interval else "",
            interval=(row.change_low, row.change_high) if on_interval else None,
            # An exact change shows no interval.
            labels={"check": text, "variable": subject, "ci_low": row.change_low, "ci_high": row.change_high},
            family=row.variable if row.by_value else None,
            incomplete=f"{listed(map(quoted, lost))} can no longer be compared" if lost else "",
            pending=pending,
        )


def check_table(measurements: Sequence[Measurement], misread: str) -> pd.DataFrame:
    """Returns the `checks` table. If `misread` says why a run's predictions cannot be trusted, every check fails."""
    if misread:
        measurements = [replace(each, at_best="fail", labels={**each.labels, "note": misread}) for each in measurements]
    return evaluate_checks(measurements, _COLUMNS)


def _group_keys(groups: pd.DataFrame) -> set[tuple[str, ...]]:
    """Returns each group's value of `by`, variable and level, in a form that ignores their spelling."""
    names = groups.reindex(columns=_GROUP_COLUMNS, fill_value="")
    return {tuple(map(level_key, row)) for row in names.itertuples(index=False)}


def _lost_groups(changes: pd.DataFrame, rates: Collection[str], newly_set_aside: set[tuple[str, ...]]) -> list[str]:
    """Returns the groups that counted in a gap in the earlier run only. In the later run they might have widened it."""
    groups = changes[~changes["level"].isin(["", _MISSING]) & changes["metric"].isin(rates) & changes["before"].notna()]
    is_set_aside = [tuple(map(level_key, row)) in newly_set_aside for row in groups[_GROUP_COLUMNS].to_numpy()]
    return list(groups.loc[groups["after"].isna() | np.array(is_set_aside, dtype=bool), "level"].unique())
