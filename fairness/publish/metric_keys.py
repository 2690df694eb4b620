"""MLflow metric keys: legal on every store, the same in every run, and never shared by two names."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from fairness.periods import in_time_order
from fairness.result import Result

# Four parts of this length, with their prefixes, stay within MLflow's 250 characters.
_LONGEST_PART = 58
_PLAIN = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_ .-]*[A-Za-z0-9_])?")
_HASH_DIGITS = 10
_LOOKS_HASHED = re.compile(rf".*--[0-9a-f]{{{_HASH_DIGITS}}}", re.IGNORECASE)
# Beyond this many rows of one table, the store and its UI slow to a crawl.
MOST_TRACKED_ROWS = 1_100


@lru_cache(maxsize=4096)
def key_part(name: str) -> str:
    """A plain name as it is. Any other as its readable letters, two dashes and its hash."""
    if len(name) <= _LONGEST_PART and _PLAIN.fullmatch(name) and not _LOOKS_HASHED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    readable = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[: _LONGEST_PART - _HASH_DIGITS - 2]
    return f"{readable or '_'}--{hashlib.sha256(name.encode()).hexdigest()[:_HASH_DIGITS]}"


def tracked_metrics(result: Result) -> tuple[dict[str, float], pd.DataFrame, list[str]]:
    """The metrics by key, a table of what each key stands for, and notes on rows that got none."""
    metrics: dict[str, float] = {}
    legend, notes = [], []
    for tracked in result._layout.tracked:
        table = result.tables[tracked.table]
        if len(table) > MOST_TRACKED_ROWS:
            kept = table.nlargest(MOST_TRACKED_ROWS, "n") if "n" in table else table.head(MOST_TRACKED_ROWS)
            notes.append(
                f"Only the {'largest' if 'n' in table else 'first'} {len(kept):,} of the {len(table):,} rows of "
                f"{tracked.table} are MLflow metrics. The artifacts have them all."
            )
            table = kept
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


def period_steps(result: Result) -> list[str]:
    """The values of `by` in the order of time, if they are periods."""
    tables = (result.tables[tracked.table] for tracked in result._layout.tracked)
    values = {value for table in tables for value in table.get("by_value", ())} - {"(missing)"}
    column = result.settings.get("by")
    return (column and len(values) > 1 and in_time_order(values, column)) or []


def stepped_metrics(metrics: dict[str, float], periods: list[str]) -> list[tuple[str, float, int]]:
    """Each period's metrics again without `by/<value>/`, with the period's position as the step."""
    steps = {key_part(period): step for step, period in enumerate(periods)}
    keys = (key.split("/", 2) for key in metrics if key.startswith("by/"))
    return [(rest, metrics[f"by/{period}/{rest}"], steps[period]) for _, period, rest in keys if period in steps]
