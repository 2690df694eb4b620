"""Checks on the last run's changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairness.errors import InputError
from fairness.limits import parse_check
from fairness.phrases import quoted
from fairness.text_values import level_key

_SUFFIX = "_change"
_COLUMNS = {
    **dict.fromkeys(("check", "variable", "status"), object),
    **dict.fromkeys(("value", "ci_low", "ci_high", "limit"), float),
    "note": object,
}


def check_table(changes: pd.DataFrame, texts: Sequence[str], *, separate: bool) -> pd.DataFrame:
    """On the same data there is no interval, and the change itself is judged."""
    rows = []
    for text in texts:
        check = parse_check(text, [metric.lower() + _SUFFIX for metric in changes["metric"].unique()])
        judged = changes[(changes["metric"].str.lower() + _SUFFIX == check.metric) & (changes["level"] != "(missing)")]
        if check.variable:
            judged = judged[judged["variable"].map(level_key) == level_key(check.variable)]
        if judged.empty:
            raise InputError(f"The check {quoted(text)} names a variable that neither run has.")
        for row in judged.itertuples():
            where = ", ".join(filter(None, (row.by_value, row.variable, row.level)))
            low, high = (row.change_low, row.change_high) if separate else (row.change, row.change)
            if np.isnan(row.change):
                thin = row.by_value and judged["change"].notna().any()
                status, note = "inconclusive" if thin else "fail", f"cannot be computed: {row.note}"
            else:
                status, note = check.status(low, high), "no interval is known" if np.isnan(low + high) else ""
            rows.append((text, where, status, row.change, row.change_low, row.change_high, check.limit, note))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
