"""Says how far an adjusted gap can be trusted when the groups are known only as probabilities.

It is unbiased if the features say nothing of the group beyond the probabilities. A feature that does say more is
credited with a part of the group's own effect, so the adjusted gap shrinks.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fairness.audits.explain.fitting import Fitted
from fairness.audits.explain.model import Model
from fairness.core.findings import Finding, Severity
from fairness.stats.estimate import FloatArray
from fairness.stats.regression import centered, inverse

NOT_MEASURED = "it needs each row's group, which is known only as probabilities"
# From this share on, the reader is told how much of a gap the features may have absorbed.
_NOTABLE_SHARE = 0.1


def absorbed_shares(model: Model) -> FloatArray:
    """Returns the matrix A for which the adjusted gaps estimate (I - A) times the true ones.

    That holds if the features depend on the true group, and within it not on the probabilities. A is D S^-1 D' V,
    where D has the features' gaps, S is their covariance given the probabilities, and V is that of the true groups.
    """
    products, groups, features = model.moments.products, model.comparison.group_lines, list(model.feature_lines)
    regressors, around_means = list(range(1, model.comparison.target_line)), centered(products)
    with_features = around_means[np.ix_(regressors, features)]
    gaps = inverse(around_means[np.ix_(regressors, regressors)]) @ with_features
    of_features = around_means[np.ix_(features, features)] - with_features.T @ gaps
    of_groups = np.diag(products[0, groups]) - products[groups, groups]
    gaps = gaps[: len(of_groups)]
    return np.asarray(gaps @ inverse(of_features) @ gaps.T @ of_groups) if features else np.zeros_like(of_groups)


def _largest_share(absorbed: FloatArray) -> float:
    return float(np.abs(np.linalg.eigvals(absorbed)).max())


def doubts_on_adjusted_gap(model: Model, tables: Mapping[str, pd.DataFrame], limit: float) -> Iterator[str]:
    """Yields the reasons for which adjusted gaps that meet a limit may do so only thanks to the features."""
    gaps, parts = (
        tables[name][tables[name]["variable"] == model.comparison.name] for name in ("adjusted_gaps", "contributions")
    )
    adjusted, margin = gaps["adjusted"].to_numpy(), (gaps["cautious_high"] - gaps["adjusted"]).to_numpy()
    if (np.abs(adjusted) + margin).max() > limit:
        return
    # Any feature could be a proxy and the others could offset it, so the two directions are added back apart.
    sides = parts["contribution"].clip(lower=0), parts["contribution"].clip(upper=0)
    uncredited = [adjusted + side.groupby(parts["level"]).sum()[gaps["level"]].to_numpy() for side in sides]
    if (np.abs(uncredited) + margin).max() > limit:
        yield "only after adjusting for features that could not be tested as proxies"
    absorbed = absorbed_shares(model)
    restoring = np.linalg.pinv(np.eye(len(absorbed)) - absorbed)
    if _largest_share(absorbed) >= 1 or (np.abs(restoring @ adjusted) + np.abs(restoring) @ margin).max() > limit:
        yield "the features may have absorbed enough of the gap to meet the limit"


def estimated_group_findings(fitted: Fitted) -> Iterator[Finding]:
    """Yields, for each variable in `group_probabilities`, what its figures assume and which ones it lacks."""
    for model in (fit.model for fit in fitted.fits if fit.model.comparison.variable.probabilities):
        name = model.comparison.name
        if not model.comparison.is_estimated:
            yield Finding("certain_groups", {}, Severity.DATA_WARNING, name)
            continue
        share = _largest_share(absorbed_shares(model))
        size = "all" if share >= 0.995 else f"about {share:.0%}"
        absorbed = Finding("absorbed", {"size": size}) if share >= _NOTABLE_SHARE else None
        yield Finding("estimated_groups", {"absorbed": absorbed}, Severity.DATA_WARNING, name)
        odds = Finding("no_odds") if fitted.is_binary else None
        yield Finding("not_measured", {"odds": odds}, Severity.DATA_WARNING, name)
