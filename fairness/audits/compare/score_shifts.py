"""Measures how far each group's scores moved between two runs: the table `psi`."""

import numpy as np
import pandas as pd
from scipy.special import chndtr

from fairness.audits.compare.measures import KEYS, with_common_spellings
from fairness.audits.declaration import Histograms
from fairness.core.text_values import MISSING_LEVEL
from fairness.stats.estimate import FloatArray
from fairness.stats.pairs import holm
from fairness.stats.stability import MAX_BIN_SHARE, MIN_BIN_ROWS, population_stability

# By convention, a PSI above this is a shift to look into.
NOTABLE_PSI = 0.1
_GROUP = KEYS[:-1]
_NUMBERS = ["n_before", "n_after", "psi", "psi_low", "psi_high", "noise", "bins"]


def no_score_shifts() -> pd.DataFrame:
    """Returns the table for an audit that keeps no scores."""
    return pd.DataFrame(columns=[*_GROUP, *_NUMBERS, "note"]).astype(dict.fromkeys(_NUMBERS, float))


def score_shifts(before: Histograms, after: Histograms, confidence: float, *, separate: bool) -> pd.DataFrame:
    """Returns each group's PSI. A `note` says why there is none, or else why it may be too low."""
    why_not = next((side.scale for side in (after, before) if side.bins.empty), "")
    if not why_not and before.scale != after.scale:
        why_not = f"one run has {before.scale} and the other {after.scale}"
    sides = [side.bins.reindex(columns=side.bins.columns.union(_GROUP), fill_value="") for side in (before, after)]
    old, new = (dict(iter(side[side["n"] > 0].groupby(_GROUP, sort=False))) for side in with_common_spellings(sides))
    rows = []
    for key in new | old:
        absent = "not in the earlier run" if key not in old else "not in the later run" if key not in new else ""
        sizes = {f"n_{name}": side[key]["n"].iloc[0] for name, side in (("before", old), ("after", new)) if key in side}
        found = {"note": why_not or absent} if why_not or absent else _shift(old[key], new[key], confidence)
        rows.append(dict(zip(_GROUP, key, strict=True)) | sizes | found)
    table = pd.DataFrame(rows or [dict.fromkeys(_GROUP, "") | {"note": why_not}], columns=[*_GROUP, *_NUMBERS, "note"])
    table = table.astype(dict.fromkeys(_NUMBERS, float))
    return table if separate else table.assign(psi_low=np.nan, psi_high=np.nan, noise=np.nan)


def shifted_groups(shifts: pd.DataFrame, confidence: float, limit: float = NOTABLE_PSI) -> pd.DataFrame:
    """Returns the groups whose PSI is above the limit, the surest first.

    On separate data it must be significantly above it, given the number of groups.
    """
    shifts = shifts[~shifts["level"].astype(str).str.contains(MISSING_LEVEL, regex=False)]
    degrees_of_freedom = shifts["bins"] - 1
    scale = degrees_of_freedom / shifts["noise"]
    p_adjusted = holm(1 - chndtr(scale * shifts["psi"], degrees_of_freedom, scale * limit).to_numpy())
    least = shifts["psi_low"].fillna(shifts["psi"])
    least = least[(least > limit) & ~(p_adjusted >= (1 - confidence) / 2)]
    return shifts.loc[least.sort_values(ascending=False, kind="stable").index]


def _shift(before: pd.DataFrame, after: pd.DataFrame, confidence: float) -> dict[str, object]:
    """Returns one group's row, from its two histograms."""
    old, new = _in_common_bins(before, after)
    sizes = before["effective_n"].iloc[0], after["effective_n"].iloc[0]
    if not all(size >= 2 * MIN_BIN_ROWS for size in sizes):
        return {"note": "too few rows"}
    largest = np.minimum(old, new).max()
    coarse = f"{largest:.0%} of the scores lie in one of the stored bins"
    found = population_stability(old, new, sizes, confidence)
    if found is None:
        return {"note": coarse if largest > MAX_BIN_SHARE else "too few rows"}
    figures = {"psi": found.psi, "psi_low": found.low, "psi_high": found.high, "noise": found.noise, "bins": found.bins}
    return figures | {"note": f"{coarse}, where a shift would not show" if largest > MAX_BIN_SHARE else ""}


def _in_common_bins(before: pd.DataFrame, after: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Returns both histograms' shares between the edges that split a filled bin of neither, so no share is guessed."""
    sides = [[side[name].to_numpy(float) for name in ("bin_low", "bin_high", "share")] for side in (before, after)]
    edges = np.union1d(sides[0][0], sides[1][0])
    for low, high, share in sides:
        edges = edges[~((low < edges[:, None]) & (edges[:, None] < high) & (share > 0)).any(axis=1)]
    old, new = (np.bincount(np.searchsorted(edges, low, "right") - 1, share, len(edges)) for low, _, share in sides)
    return old.astype(float), new.astype(float)
