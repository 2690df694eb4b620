"""What a comparison reads from a stored assessment, of this release or an earlier one, beside its gaps."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fairness.audits.assess.measures.metrics import CLASSIFICATION, REGRESSION
from fairness.audits.declaration import GROUP_KEYS, Histograms, Reading
from fairness.core.result import Result
from fairness.core.wording import listed

_GAP_LABELS = {
    "disparate_impact": "disparate impact ratio",
    "demographic_parity": "demographic parity gap",
    "predictive_parity": "gap in mean prediction",
    "equalized_odds": "equalized odds gap",
    "equal_opportunity": "equal opportunity gap",
    "equal_accuracy": "gap in accuracy",
    "precision_parity": "gap in precision",
}
# The gaps in what people get, and those in how often the model is wrong about them.
_FAMILIES = (
    ("disparate_impact", "demographic_parity", "predictive_parity"),
    ("equalized_odds", "equal_opportunity", "equal_accuracy", "precision_parity"),
)
_IDEALS = {"auc": 1, "accuracy": 1, "mae": 0, "mean_error": 0}
_SIGNS = {"higher": 1, "event": 1, "lower": -1, "non_event": -1}
_BOXES = ["tp", "fp", "tn", "fn"]


def reading(result: Result) -> Reading:
    """Returns how a comparison judges and words an assessment's figures."""
    groups = result.tables["group_metrics"]
    classifies = "selection_rate" in groups
    has_favorable = "favorable_rate" in groups and groups["favorable_rate"].notna().any()
    rate = "favorable_rate" if has_favorable else "selection_rate" if classifies else "mean_prediction"
    labels = {metric.name: metric.label for metric in (CLASSIFICATION if classifies else REGRESSION)}
    selected = set(groups["selection_rate"].dropna()) if classifies else set()
    return Reading(
        labels={**labels, **result._layout.labels, **_GAP_LABELS},
        families=_FAMILIES,
        performance=_performance(result, ["auc", "accuracy", rate] if classifies else ["mae", "mean_error", rate]),
        ideals=_IDEALS,
        contrasts=_contrasts(result, rate, "ratio" if classifies else "difference"),
        contrasts_are_ratios=classifies,
        favorable_sign=1 if has_favorable else _SIGNS.get(str(result.settings.get("favorable")), 0),
        degenerate="gives everyone the same decision" if selected in ({0}, {1}) else "",
        caveat=_caveat(result),
        undrawn=["selection_rate"] if has_favorable else [],
        number_format=".3f" if classifies else ".4g",
    )


def _caveat(result: Result) -> str:
    """Returns the sentence that says which groups are estimated, or no text if all are recorded."""
    if not (variables := result.settings.get("group_probabilities")):
        return ""
    chosen = result.settings["group_estimator"]
    shown = "linear" if chosen == "both" else chosen
    spans = " On separate data, its interval spans the changes under both estimators." if chosen == "both" else ""
    estimated = f"The groups of {listed(variables)} are estimated from probabilities."
    return f"{estimated} A change is that of the {shown} estimate.{spans}"


def histograms(result: Result) -> Histograms:
    """Returns the distribution of each group's scores, with the number of unweighted rows that would be as precise."""
    bins, settings = result.tables["score_distribution"], result.settings
    if bins.empty:
        if settings.get("group_probabilities") and not settings["sensitive_variable"]:
            return Histograms(bins, "groups that are known only as probabilities have no histogram")
        has_decisions = "selection_rate" in result.tables["group_metrics"]
        return Histograms(bins, "decisions have no scores" if has_decisions else "a regression keeps no histogram")
    keys = [key for key in GROUP_KEYS if key in bins]
    bins = bins.assign(n=bins.groupby(keys, dropna=False)["n"].transform("sum"))
    if settings.get("weight"):
        rates = result.tables["group_intervals"].query("metric == 'selection_rate'")
        # Wilson's limit L solves (p - L)^2 = z^2 L (1 - L) / n, which gives back the effective n.
        limit = rates["ci_high"].where(rates["value"] < 0.5, rates["ci_low"])
        size = ndtri((1 - settings["confidence"]) / 2) ** 2 * limit * (1 - limit) / (rates["value"] - limit) ** 2
        bins = bins.merge(rates[keys].assign(effective_n=size), how="left", on=keys)
    else:
        bins = bins.assign(effective_n=bins["n"])
    meaning = str(settings.get("higher_score_means")).replace("_", "-")
    return Histograms(bins, f"scores that rise with the {meaning}" if settings.get("score") else "probabilities")


def _contrasts(result: Result, metric: str, measure: str) -> pd.DataFrame:
    """Returns each group's `ratio` to its reference or `difference` from it, without groups too small to judge."""
    rows = result.tables["comparisons"]
    rows = rows[(rows["metric"] == metric) & ~rows["too_small"].astype(bool)]
    return rows.rename(columns={measure: "value", f"{measure}_low": "ci_low", f"{measure}_high": "ci_high"})


def _performance(result: Result, metrics: list[str]) -> pd.DataFrame:
    """Returns these metrics over all rows, for each value of `by`."""
    tables = {name: result.tables.get(name, pd.DataFrame()) for name in ("group_metrics", "group_intervals", "overall")}
    groups, intervals, overall = (each if "by_value" in each else each.assign(by_value="") for each in tables.values())
    # Every variable covers all rows, and the recorded one with the fewest groups has the best intervals.
    sizes = groups["variable"].value_counts(sort=False)
    recorded = sizes.drop(list(result.settings.get("group_probabilities") or ()), errors="ignore")
    groups = groups[groups["variable"] == (recorded if len(recorded) else sizes).idxmin()]
    found, is_weighted = [], bool(result.settings.get("weight"))
    for metric in (name for name in metrics if name in groups):
        limits = intervals.loc[intervals["metric"] == metric, ["by_value", "variable", "level", "ci_low", "ci_high"]]
        stored = dict(zip(overall["by_value"], overall[metric], strict=True)) if metric in overall else {}
        for by_value, part in groups.merge(limits, how="left").groupby("by_value", sort=False):
            rows = part["n_labeled" if metric in _IDEALS else "n"].astype(float)
            has_weights = metric in ("auc", "accuracy")
            weights = part.reindex(columns=_BOXES).sum(axis=1) if has_weights else rows
            if not rows.any() or not weights.any():
                continue
            is_mean_of_groups = metric != "auc" and (has_weights or not is_weighted)
            derived = (part[metric] * weights).sum(min_count=1) / weights.sum() if is_mean_of_groups else np.nan
            value = stored.get(by_value, derived)
            low, high = _margins(
                part, metric, weights, ndtri((1 - result.settings["confidence"]) / 2) ** 2 / rows.sum()
            )
            note = "" if stored or is_mean_of_groups else "an earlier release did not store it"
            if note or pd.notna(value):
                found.append((by_value, metric, value, value - low, value + high, note))
    return pd.DataFrame(found, columns=["by_value", "metric", "value", "ci_low", "ci_high", "note"])


def _margins(groups: pd.DataFrame, metric: str, weights: pd.Series, spread_factor: float) -> tuple[float, float]:
    """Returns the margins below and above a metric of all rows, as those of a weighted mean of the groups' values.

    The groups that have an interval stand in for those that have none. The spread between the groups is added, since
    their shares vary by chance too: `spread_factor` is z^2 over the number of rows.
    """
    known = groups[[metric, "ci_low", "ci_high"]].notna().all(axis=1)
    if not known.any():
        return np.nan, np.nan
    values, shares = groups.loc[known, metric], weights[known] / weights[known].sum()
    between = spread_factor * (shares * (values - (shares * values).sum()) ** 2).sum()
    covered = weights[known].sum() / weights.sum()
    low, high = (((shares * (groups.loc[known, end] - values)) ** 2).sum() for end in ("ci_low", "ci_high"))
    return float(np.sqrt(covered * low + between)), float(np.sqrt(covered * high + between))
