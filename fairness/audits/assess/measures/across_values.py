"""Pools each group's gap in the outcome over the values of `by`, since a steady gap may be too small to show in one."""

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.controlled import pooled_over_strata
from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metrics import Metric
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Summary


def gaps_across_values(
    summary: Summary, settings: AssessSettings, metric: Metric, references: dict[str, str]
) -> pd.DataFrame:
    """Returns each level's `difference` from its reference within the same value of `by`, with its interval and test.

    The reference is the named one, or else the largest over all values. `n` and `n_reference` are the rows compared.
    """
    groups = pd.DataFrame(
        [(at, each.variable, each.level, each.by_value) for at, each in enumerate(summary.groups) if each.compared],
        columns=["at", "variable", "level", "by_value"],
    ).astype({"at": np.int64})
    groups = groups.assign(n=summary.rows_used[groups["at"]]).query("n > 0")
    sizes = groups.groupby(["variable", "level"], sort=False, as_index=False)["n"].sum()
    largest = sizes.sort_values("n", ascending=False, kind="stable").drop_duplicates("variable")
    reference = groups["variable"].map(dict(zip(largest["variable"], largest["level"], strict=True)) | references)
    is_reference = groups["level"] == reference
    parts = groups[~is_reference].merge(groups[is_reference], on=["variable", "by_value"], suffixes=("", "_reference"))
    by_pair = parts.rename(columns={"level_reference": "reference"}).groupby(["variable", "level", "reference"])
    pairs = by_pair[["n", "n_reference"]].sum().reset_index()
    own, bases, pair = (each.to_numpy(np.int64) for each in (parts["at"], parts["at_reference"], by_pair.ngroup()))
    *_, pooled = pooled_over_strata(GroupStatistics(summary, settings), metric, own, bases, pair, len(pairs))
    return pairs.assign(
        **{name: pooled[name] for name in ("difference", "difference_low", "difference_high", "p_value")}
    )
