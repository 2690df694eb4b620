"""Declares how the results of `explain` are stored and compared."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Reading, Sampling, Tables, melted
from fairness.audits.explain.settings import LABELS, ExplainSettings
from fairness.core.result import Result

_RENAMED = {"raw": "raw_gap", "adjusted": "adjusted_gap", "ci_low": "adjusted_gap_low", "ci_high": "adjusted_gap_high"}
_RENAMED |= {"raw_low": "raw_gap_low", "raw_high": "raw_gap_high"}


def _groups(tables: Tables) -> pd.DataFrame:
    """Returns each group's rows, gaps, odds ratio and marginal effect."""
    gaps = tables["adjusted_gaps"].rename(columns=_RENAMED)
    figures = [f"{metric}{end}" for metric in LABELS for end in ("", "_low", "_high")]
    return melted(gaps.filter(["variable", "level", "reference", "n", *figures]))


def _by_feature(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Returns a figure of each feature, with the feature's name as the metric."""
    return table.rename(columns={"feature": "metric", column: "value"})


def _reading(result: Result) -> Reading:
    gaps = result.tables["adjusted_gaps"]
    ends = {"adjusted": "value", "cautious_low": "ci_low", "cautious_high": "ci_high"}
    contrasts = gaps[["variable", "level", "reference", *ends]].rename(columns=ends).assign(metric="adjusted_gap")
    families = [("adjusted_gap",), ("raw_gap",), ("proxy_auc",)]
    return Reading(labels=LABELS, families=families, contrasts=contrasts, contrasts_are_own=True)


EXPLAIN = AuditDeclaration(
    settings=ExplainSettings,
    figures={
        "largest_gap": lambda tables: tables["largest_gaps"],
        "group": _groups,
        "contribution": lambda tables: _by_feature(tables["contributions"], "contribution"),
        "proxy": lambda tables: _by_feature(tables["proxies"], "auc"),
        "data_quality": lambda tables: melted(tables["data_quality"]),
    },
    stored_kinds=("largest_gap", "group", "contribution", "proxy", "data_quality"),
    compared_kinds=("largest_gap", "group"),
    headline_metrics=("adjusted_gap", "raw_gap"),
    ratios=("odds_ratio",),
    sampling=Sampling(
        estimated_metrics=lambda tables: set(LABELS),
        row_counts=lambda tables: tables["data_quality"],
        data_settings=("where", "table"),
    ),
    task=lambda tables: "classification" if "odds_ratio" in tables["adjusted_gaps"] else "regression",
    reading=_reading,
    named_by=("model_table", "table"),
)
