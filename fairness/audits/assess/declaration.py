"""Declares how an assessment's results are stored and compared."""

from functools import partial

import pandas as pd

from fairness.audits.assess.measures.metrics import needs_response
from fairness.audits.assess.parities import BIAS_METRICS, DISPARATE_IMPACT, metrics_behind
from fairness.audits.assess.reading import histograms, reading
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.declaration import GROUP_KEYS, AuditDeclaration, Sampling, Tables, melted
from fairness.core.result import Result


def _against_reference(measure: str, tables: Tables) -> pd.DataFrame:
    """Returns each group's `difference` from its reference group, or its `ratio` to it."""
    names = {measure: "value", f"{measure}_low": "ci_low", f"{measure}_high": "ci_high"}
    return tables["comparisons"].rename(columns=names)


def _row_counts(tables: Tables) -> pd.DataFrame:
    """Returns what each group held whatever the model: its rows, and its events or its mean response."""
    quality, groups = tables["data_quality"], tables["group_metrics"]
    if "missing_response" in quality and quality["missing_response"].sum() == quality["rows_used"].sum():
        # The same rows will have other counts once their outcomes are in.
        return quality.drop(columns="events_read", errors="ignore")
    if "mean_error" not in groups:
        return quality
    keys = [key for key in GROUP_KEYS if key in quality]
    return quality.merge(groups[[*keys, "mean_response"]], how="left", on=keys)


def _by_estimator(result: Result) -> dict[str, pd.DataFrame]:
    """Returns the gaps and the groups' figures under each estimator, if the main tables span both."""
    if not result.settings.get("group_probabilities") or result.settings["group_estimator"] != "both":
        return {}
    tables = [result.tables["proxy_gaps"], result.tables["proxy_estimates"]]
    return {str(name): rows for name, rows in pd.concat(tables, ignore_index=True).groupby("estimator")}


def _set_aside(result: Result, gap: str) -> pd.DataFrame:
    """Returns the groups under `min_group_size`, and for disparate impact also those under `min_impact_share`."""
    groups = result.tables["impact"]
    if gap == DISPARATE_IMPACT.name:
        return groups[groups["set_aside"]]
    return groups[groups["n"] < result.settings["min_group_size"]]


def _is_pending(result: Result, metric: str) -> bool:
    """Returns whether a metric or a gap needs outcomes, and `labels_pending` says that some have yet to come."""
    needs_outcomes = any(map(needs_response, metrics_behind(metric) if metric in BIAS_METRICS else [metric]))
    is_allowed = needs_outcomes and bool(result.settings.get("labels_pending"))
    return is_allowed and bool(result.tables["data_quality"]["missing_response"].any())


ASSESS = AuditDeclaration(
    settings=AssessSettings,
    figures={
        "bias": lambda tables: tables["bias_metrics"],
        "max_difference": lambda tables: tables["max_differences"],
        "group": lambda tables: melted(tables["group_metrics"], tables["group_intervals"]),
        "difference": partial(_against_reference, "difference"),
        "ratio": partial(_against_reference, "ratio"),
        "impact": lambda tables: melted(tables["impact"]),
        "data_quality": lambda tables: melted(tables["data_quality"]),
        "overall": lambda tables: melted(tables.get("overall", pd.DataFrame())),
    },
    stored_kinds=("bias", "max_difference", "group", "difference", "ratio", "impact", "data_quality", "overall"),
    compared_kinds=("bias", "group"),
    overall_kind="overall",
    headline_metrics=("favorable_rate", "selection_rate", "fpr", "fnr", "auc", "mean_error"),
    ratios=(DISPARATE_IMPACT.name,),
    rates_behind=metrics_behind,
    set_aside=_set_aside,
    is_pending=_is_pending,
    sampling=Sampling(
        estimated_metrics=lambda tables: {*tables["bias_metrics"]["metric"], *tables["group_intervals"]["metric"]},
        row_counts=_row_counts,
        data_settings=("where", "table"),
        by_estimator=_by_estimator,
    ),
    task=lambda tables: "classification" if "selection_rate" in tables["group_metrics"] else "regression",
    reading=reading,
    histograms=histograms,
    named_by=("model_table", "table"),
)
