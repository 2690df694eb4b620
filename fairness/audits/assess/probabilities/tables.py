"""Builds the tables that set the two estimators side by side."""

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.comparisons import comparisons
from fairness.audits.assess.measures.gaps import gap_table
from fairness.audits.assess.measures.group_tables import group_intervals, per_group_table
from fairness.audits.assess.probabilities.measuring import EstimatedValues, EstimatedVariable

_KEYS = ["variable", "level", "metric"]
_AGAINST_REFERENCE = [
    "reference",
    *(f"{name}{end}" for name in ("difference", "ratio") for end in ("", "_low", "_high")),
]
OUTSIDE_RANGE = "outside the range that is possible, and not clipped"


def estimator_tables(estimated: EstimatedVariable) -> dict[str, pd.DataFrame]:
    """Returns `proxy_estimates`, `proxy_gaps` and `proxy_groups`. They have both estimators, whichever is in use."""
    estimates, gaps = [], []
    for name, measured in estimated.by_estimator.items():
        estimates.append(_estimates(measured))
        estimates[-1].insert(3, "estimator", name)
        gaps.append(gap_table(measured, estimated.gaps_by_estimator[name]))
        gaps[-1].insert(2, "estimator", name)
    part, summary = estimated.part, estimated.measured.summary
    groups = {
        "n": summary.rows_used,
        "highest_probability": part.variable.found.survey.highest[part.listed],
        "equivalent_rows": summary.as_counts(part.equivalent_rows),
        "set_aside": np.array([group.too_uncertain for group in summary.groups]),
    }
    return {
        "proxy_estimates": _interleaved(estimates),
        "proxy_gaps": _interleaved(gaps),
        "proxy_groups": per_group_table(summary, np.arange(len(summary.groups)), groups),
    }


def is_outside_range(measured: EstimatedValues, metric: str) -> np.ndarray:
    """Marks the groups whose estimate no true rate or mean could have, such as a rate of 1.03."""
    if metric not in measured.estimates:
        return np.zeros(measured.stats.group_count, bool)
    (low, high), value = measured.estimates[metric].bounds, np.round(measured.values[metric], 9)
    return np.asarray((value < low) | (value > high))


def _estimates(measured: EstimatedValues) -> pd.DataFrame:
    """Returns each group's rates and means under one estimator, by themselves and against the reference."""
    table = group_intervals(measured)[[*_KEYS, "value", "ci_low", "ci_high"]]
    positions = {group.level: at for at, group in enumerate(measured.summary.groups)}
    outside = {name: is_outside_range(measured, name) for name in measured.compared_metrics}
    notes = [
        OUTSIDE_RANGE if outside[metric][positions[level]] else measured.reasons[metric][positions[level]]
        for level, metric in zip(table["level"], table["metric"], strict=True)
    ]
    against = comparisons(measured)[[*_KEYS, *_AGAINST_REFERENCE, "p_value"]]
    table = table.merge(against, how="left", on=_KEYS).assign(note=notes)
    return table.assign(reference=table["reference"].astype(object).where(table["reference"].notna(), None))


def _interleaved(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Returns the tables' first rows, then their second ones, and so on."""
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
