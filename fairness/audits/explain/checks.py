"""Finds the figure that each check of an explanation is judged on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairness.audits.explain.copies import is_reproduced, likely_copies
from fairness.audits.explain.estimated_groups import doubts_on_adjusted_gap
from fairness.audits.explain.fitting import Fit, Fitted
from fairness.audits.explain.masking import Credit, proxy_credits
from fairness.audits.explain.settings import CHECKED, LABELS, ROW_SHARES
from fairness.core.checks import Check, Measurement, evaluate_checks, parse_check
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_COLUMNS = ("check", "variable", "status", "metric", "value", "ci_low", "ci_high", "limit", "side", "base", "compare")
_OF_LOGIT = ("odds_ratio", "marginal_effect")


def planned_checks(texts: Sequence[str], variables: Sequence[str], *, is_binary: bool) -> list[tuple[Check, str]]:
    """Returns each check with each variable that it applies to, or raises if it cannot apply."""
    planned = []
    for check in (parse_check(text, CHECKED) for text in dict.fromkeys(texts)):
        named = [name for name in variables if level_key(name) == level_key(check.variable or name)]
        if not named:
            raise InputError(
                f"The check {quoted(check.text)} names a variable that is not explained. "
                f"Those are {listed(map(quoted, variables))}."
            )
        if check.metric in _OF_LOGIT and not is_binary:
            raise InputError(f"The check {quoted(check.text)} needs a yes or no as the target. Set event or cutoff.")
        planned += [(check, name) for name in named]
    return planned


def check_table(
    planned: Sequence[tuple[Check, str]], fitted: Fitted, tables: Mapping[str, pd.DataFrame], misread: str
) -> pd.DataFrame:
    """Returns the table `checks`. `misread` says why the predictions cannot be trusted, if so."""
    largest, measurements = tables["largest_gaps"].set_index(["variable", "metric"]).to_dict("index"), []
    fits = {fit.model.comparison.name: fit for fit in fitted.fits}
    for check, variable in planned:
        if check.metric in ROW_SHARES:
            share = fits[variable].model.comparison.variable.shares[check.metric]
            measurements.append(Measurement(check, share, labels={"variable": variable, "base": None, "compare": None}))
            continue
        figure, reasons = largest[variable, check.metric], list(_groups_lacking(check.metric, fits[variable], tables))
        if check.metric not in ("raw_gap", "proxy_auc"):
            reasons = [*_doubtful_features(check, fits[variable], fitted, tables), *reasons]
        measurements.append(
            Measurement(
                check,
                figure["value"],
                figure["note"],
                (figure["ci_low"], figure["ci_high"]),
                {"variable": variable, "base": figure["base"], "compare": figure["compare"]},
                incomplete=misread or ", and ".join(reasons),
            )
        )
    return evaluate_checks(measurements, [*_COLUMNS, "note"])


def _doubtful_features(check: Check, fit: Fit, fitted: Fitted, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Yields how the features may have made an adjusted figure too good."""
    variable = fit.model.comparison.name
    gaps = tables["adjusted_gaps"].set_index(["variable", "level"]).loc[variable].to_dict("index")
    credits = [each for each in proxy_credits(tables) if each.variable == variable]
    credits = [each for each in credits if _rests_on(check, each, gaps[each.level])]
    if names := dict.fromkeys(name for each in credits for name in each.features):
        yield f"only after adjusting for {listed(map(quoted, names), 3)}, which can stand in for the group"
    elif credits:
        yield "only after adjusting for features that together can stand in for the group"
    if fit.model.comparison.is_estimated and check.metric == "adjusted_gap":
        yield from doubts_on_adjusted_gap(fit.model, tables, check.limit)
    if likely_copies(fit, fitted) or is_reproduced(fit):
        yield "the features reproduce the target, so hardly any gap could have remained"


def _rests_on(check: Check, credit: Credit, gap: Mapping[Any, Any]) -> bool:
    """Returns whether a check may be met only because proxies are credited with a part of a group's gap."""
    if check.metric == "odds_ratio":
        # A contribution is in the units of the linear gap, and cannot be added to an odds ratio.
        return credit.masks
    figure = "cautious" if check.metric == "adjusted_gap" else check.metric
    size = max(abs(gap[f"{figure}_{end}"] + credit.contribution) for end in ("low", "high"))
    return credit.masks_raw_gap or size > check.limit


def _groups_lacking(metric: str, fit: Fit, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Yields the groups that a figure says too little of. Any of them could break the limit."""
    variable = fit.model.comparison.variable
    if variable.lost_levels:
        yield f"{listed(map(quoted, variable.lost_levels), 3)} could not be compared"
    if fit.model.comparison.is_estimated and metric in (*_OF_LOGIT, "proxy_auc"):
        return
    rows = tables["proxies" if metric == "proxy_auc" else "adjusted_gaps"]
    rows = rows[rows["variable"] == variable.name]
    is_small = rows["auc"].isna() if metric == "proxy_auc" else rows["too_small"]
    if is_small.any():
        yield f"there are too few rows to judge {listed(map(quoted, rows['level'][is_small].unique()), 3)}"
    if metric in _OF_LOGIT and (is_unknown := np.isnan(rows[metric])).any():
        yield f"{listed(map(quoted, rows['level'][is_unknown]), 3)} got no {LABELS[metric]}"
