"""Finds what strong proxies are credited with, and where adjusting for them may hide a gap."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairness.audits.explain.proxies import JOINT_AUC
from fairness.audits.explain.settings import ALL_FEATURES

# Strong proxies mask a gap if together they account for this share of it.
_MASKED_SHARE = 0.25
# Of those, one with less than this part of their joint contribution is not named.
_NAMED_PART = 0.1


@dataclass(frozen=True)
class Credit:
    """The part of a group's gap that is credited to strong proxies.

    Attributes:
        features: The proxies. There are none if it is the features together that stand in for the group.
        auc: The best among them.
        share: Their share of the raw gap.
        uncredited: The adjusted gap plus their `contribution`.
        masks_raw_gap: Whether they account for much of a significant raw gap.
        masks: Whether they do, or account for much of an `uncredited` gap that is beyond chance.
    """

    variable: str
    level: str
    reference: str
    features: list[str]
    auc: float
    share: float
    contribution: float
    uncredited: float
    masks_raw_gap: bool
    masks: bool


def masking_proxies(tables: Mapping[str, pd.DataFrame]) -> list[Credit]:
    """Returns one credit for each group whose gap is masked, the one with the strongest proxy first."""
    found: dict[tuple[str, str], Credit] = {}
    for credit in proxy_credits(tables):
        if credit.masks:
            found.setdefault((credit.variable, credit.level), credit)
    return sorted(found.values(), key=lambda each: -each.auc)


def proxy_credits(tables: Mapping[str, pd.DataFrame]) -> Iterator[Credit]:
    """Yields for each group what its single strong proxies are credited with, and then the features together."""
    keys, proxies = ["variable", "level"], tables["proxies"]
    by_group, joint = tables["contributions"].groupby(keys), proxies[proxies["feature"] == ALL_FEATURES]
    joint = joint[[*keys, "auc", "strong", "auc_without_strong"]]
    for gap in tables["adjusted_gaps"].merge(joint).to_dict("records"):
        parts = by_group.get_group((gap["variable"], gap["level"]))
        if parts["strong_proxy"].any():
            yield _of_single_proxies(gap, parts[parts["strong_proxy"]])
        if gap["strong"] and gap["auc_without_strong"] >= JOINT_AUC:
            yield _of_all_features(gap, parts)


def _of_single_proxies(gap: Mapping[Any, Any], strong: pd.DataFrame) -> Credit:
    widening = strong[strong["share"] > 0]
    masks_raw_gap = gap["raw_significant"] and widening["share"].sum() >= _MASKED_SHARE
    credited = widening if masks_raw_gap else strong
    sizes = credited["contribution"].abs()
    named = credited[sizes >= min(_NAMED_PART * sizes.sum(), sizes.max())]
    contribution = (named if masks_raw_gap else strong)["contribution"].sum()
    return _credit(gap, list(named["feature"]), named["proxy_auc"].max(), contribution, masks_raw_gap=masks_raw_gap)


def _of_all_features(gap: Mapping[Any, Any], parts: pd.DataFrame) -> Credit:
    contributions = parts["contribution"]
    if gap["raw_significant"] and parts["share"].sum() >= _MASKED_SHARE:
        return _credit(gap, [], gap["auc"], contributions.sum(), masks_raw_gap=True)
    # It is not known which features stand in for the group, and the others may offset them.
    sides = contributions.clip(lower=0).sum(), contributions.clip(upper=0).sum()
    return _credit(gap, [], gap["auc"], max(sides, key=lambda side: abs(gap["adjusted"] + side)), masks_raw_gap=False)


def _credit(
    gap: Mapping[Any, Any], features: list[str], auc: float, contribution: float, *, masks_raw_gap: bool
) -> Credit:
    uncredited = gap["adjusted"] + contribution
    is_clear = abs(uncredited) > gap["cautious_high"] - gap["adjusted"]
    is_hidden = is_clear and abs(gap["adjusted"]) <= (1 - _MASKED_SHARE) * abs(uncredited)
    share = contribution / gap["raw"] if masks_raw_gap else float("nan")
    group = gap["variable"], gap["level"], gap["reference"]
    return Credit(*group, features, auc, share, contribution, uncredited, masks_raw_gap, masks_raw_gap or is_hidden)
