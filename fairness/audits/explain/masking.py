"""Finds the proxies that account for much of a gap, so that adjusting for them may hide it."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

# Strong proxies mask a gap if together they account for this share of it.
_MASKED_SHARE = 0.25
# Of those, one with less than this part of their joint share is not named.
_NAMED_PART = 0.1


@dataclass(frozen=True)
class Masking:
    """The strong proxies for a group, with the best `auc` among them and their joint `share` of its raw gap."""

    variable: str
    level: str
    reference: str
    features: list[str]
    auc: float
    share: float


def masking_proxies(tables: Mapping[str, pd.DataFrame]) -> list[Masking]:
    """Returns the groups whose significant raw gap is masked, the one with the strongest proxy first."""
    keys, gaps = ["variable", "level", "reference"], tables["adjusted_gaps"]
    parts = tables["contributions"].merge(gaps.loc[gaps["raw_significant"], keys])
    found = []
    for (variable, level, reference), rows in parts[parts["strong_proxy"] & (parts["share"] > 0)].groupby(keys):
        if rows["share"].sum() >= _MASKED_SHARE:
            named = rows[rows["share"] >= min(_NAMED_PART * rows["share"].sum(), rows["share"].max())]
            figures = float(named["proxy_auc"].max()), float(named["share"].sum())
            found.append(Masking(str(variable), str(level), str(reference), list(named["feature"]), *figures))
    return sorted(found, key=lambda each: -each.auc)
