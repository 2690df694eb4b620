"""Turns a Result's figures into MLflow metrics, under keys that every store accepts and no two names share."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from fairness.core.layout import TrackedMetrics
from fairness.core.periods import in_time_order
from fairness.core.result import Result
from fairness.core.text_values import MISSING_LEVEL

# Four parts of this length, with their prefixes, stay within MLflow's 250 characters.
_MAX_PART_LENGTH = 58
_PLAIN = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_ .-]*[A-Za-z0-9_])?")
_HASH_DIGITS = 10
_LOOKS_HASHED = re.compile(rf".*--[0-9a-f]{{{_HASH_DIGITS}}}", re.IGNORECASE)
# Beyond some tens of thousands of metrics, the store and its UI slow to a crawl. A group's row gives dozens of them,
# and a gap's row gives one.
MAX_GROUP_ROWS, MAX_GAP_ROWS = 1_100, 20_000


@lru_cache(maxsize=4096)
def key_part(name: str) -> str:
    """Returns a plain name as it is, and any other as its readable letters, two dashes and its hash."""
    if len(name) <= _MAX_PART_LENGTH and _PLAIN.fullmatch(name) and not _LOOKS_HASHED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    readable = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[: _MAX_PART_LENGTH - _HASH_DIGITS - 2]
    return f"{readable or '_'}--{short_hash(name)}"


def short_hash(name: str) -> str:
    """Returns the first digits of the name's SHA-256."""
    return hashlib.sha256(name.encode()).hexdigest()[:_HASH_DIGITS]


def tracked_metrics(result: Result, periods: list[str]) -> tuple[dict[str, float], pd.DataFrame, list[str]]:
    """Returns the metrics by key, a table of what each key stands for, and notes on the rows that were left out."""
    metrics: dict[str, float] = {}
    legend, notes = [], []
    for tracked in result._layout.tracked:
        table = result.tables[tracked.table]
        limit = MAX_GAP_ROWS if tracked.value else MAX_GROUP_ROWS
        if len(table) > limit:
            notes.append(
                f"Only {limit:,} of the {len(table):,} rows of {tracked.table} are MLflow metrics: "
                f"{'the latest periods first, then ' if periods else ''}those behind a check that did not pass, "
                "then the largest. The artifacts have them all."
            )
            table = _by_importance(result, tracked, periods).head(limit)
        numbers = table[[tracked.value]] if tracked.value else table.select_dtypes("number")
        by = ["by_value"] if "by_value" in table else []
        for names, values in zip(table[by + tracked.keys].to_numpy(), numbers.to_numpy(np.float64), strict=True):
            parts = list(map(key_part, names))
            stem = "/".join([*(["by", parts.pop(0)] if by else []), tracked.prefix, *parts])
            legend.append((stem, tracked.table, " / ".join(names)))
            for column, value in zip(numbers.columns, values, strict=True):
                if np.isfinite(value):
                    metrics[stem if tracked.value else f"{stem}/{key_part(column)}"] = float(value)
    return metrics, pd.DataFrame(legend, columns=["key", "table", "stands_for"]), notes


def _by_importance(result: Result, tracked: TrackedMetrics, periods: list[str]) -> pd.DataFrame:
    """Returns the table's rows, starting with those that a reader would miss most."""
    table = result.tables[tracked.table].reset_index(drop=True)
    order = pd.DataFrame(index=table.index)
    if periods:
        order["step"] = table["by_value"].map({period: step for step, period in enumerate(periods)})
    order["checked"] = _named_by_unmet_check(table, ["by_value", *tracked.keys], result.tables.get("checks"))
    if tracked.value:
        # Gaps in different metrics have different scales, so each is ranked among its own kind.
        sizes = table[tracked.value].astype(float).abs()
        order["size"] = sizes.groupby(table["metric"]).rank(pct=True) if "metric" in table else sizes
    elif "n" in table:
        order["size"] = table["n"]
    return table.loc[order.sort_values(list(order), ascending=False, kind="stable").index]


def _named_by_unmet_check(table: pd.DataFrame, keys: list[str], checks: pd.DataFrame | None) -> list[bool]:
    """Returns, for each row, whether a check that failed or was inconclusive names its gap or its group."""
    if checks is None or checks.empty:
        return [False] * len(table)
    checks = checks[checks["status"] != "pass"]
    if "base" in checks:
        checks = pd.concat([checks.assign(level=checks[side]) for side in ("base", "compare")])
    shared = [key for key in keys if key in table and key in checks]
    named = set(map(tuple, checks[shared].to_numpy()))
    return [tuple(row) in named for row in table[shared].to_numpy()]


def period_steps(result: Result) -> list[str]:
    """Returns the values of `by` in the order of time if they are periods, and otherwise an empty list."""
    tables = (result.tables[tracked.table] for tracked in result._layout.tracked)
    values = {value for table in tables for value in table.get("by_value", ())} - {MISSING_LEVEL}
    column = result.settings.get("by")
    return (column and len(values) > 1 and in_time_order(values, column)) or []


def stepped_metrics(metrics: dict[str, float], periods: list[str]) -> list[tuple[str, float, int]]:
    """Returns each period's metrics again without `by/<value>/`, with the period's position as the step.

    MLflow shows a metric's last step as its value. So a metric that the latest period lacks gets no steps, or an
    older figure would pass for the current one.
    """
    steps = {key_part(period): step for step, period in enumerate(periods)}
    keys = (key.split("/", 2) for key in metrics if key.startswith("by/"))
    return [
        (rest, metrics[f"by/{period}/{rest}"], steps[period])
        for _, period, rest in keys
        if period in steps and f"by/{key_part(periods[-1])}/{rest}" in metrics
    ]
