"""Finds the figure that each check of an explanation is judged on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fairness.audits.explain.masking import masking_proxies
from fairness.audits.explain.settings import LABELS
from fairness.core.checks import Check, Measurement, evaluate_checks, parse_check
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_COLUMNS = ("check", "variable", "status", "metric", "value", "ci_low", "ci_high", "limit", "side", "base", "compare")
_OF_LOGIT = ("odds_ratio", "marginal_effect")


def planned_checks(texts: Sequence[str], variables: Sequence[str], *, is_binary: bool) -> list[tuple[Check, str]]:
    """Returns each check with each variable that it applies to, or raises if it cannot apply."""
    planned = []
    for check in (parse_check(text, LABELS) for text in dict.fromkeys(texts)):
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


def check_table(planned: Sequence[tuple[Check, str]], tables: Mapping[str, pd.DataFrame], misread: str) -> pd.DataFrame:
    """Returns the table `checks`. `misread` says why the predictions cannot be trusted, if so."""
    largest, measurements = tables["largest_gaps"].set_index(["variable", "metric"]).to_dict("index"), []
    for check, variable in planned:
        figure = largest[variable, check.metric]
        reasons = [misread] if misread else _reasons_for_doubt(check.metric, variable, tables)
        measurements.append(
            Measurement(
                check,
                figure["value"],
                figure["note"],
                (figure["ci_low"], figure["ci_high"]),
                {"variable": variable, "base": figure["base"], "compare": figure["compare"]},
                incomplete=", and ".join(reasons),
            )
        )
    return evaluate_checks(measurements, [*_COLUMNS, "note"])


def _reasons_for_doubt(metric: str, variable: str, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Yields why a figure that meets its limit may be too good."""
    if metric not in ("raw_gap", "proxy_auc"):
        masking = [each for each in masking_proxies(tables) if each.variable == variable]
        if names := dict.fromkeys(name for each in masking for name in each.features):
            yield f"only after adjusting for {listed(map(quoted, names), 3)}, which can stand in for the group"
    rows = tables["proxies" if metric == "proxy_auc" else "adjusted_gaps"]
    rows = rows[rows["variable"] == variable]
    is_small = rows["auc"].isna() if metric == "proxy_auc" else rows["too_small"]
    if is_small.any():
        yield f"there are too few rows to judge {listed(map(quoted, rows['level'][is_small].unique()), 3)}"
    if metric in _OF_LOGIT and (is_unknown := np.isnan(rows[metric])).any():
        yield f"{listed(map(quoted, rows['level'][is_unknown]), 3)} got no {LABELS[metric]}"
