"""Flag rates, their intervals and the test of a gap. Templates and names are the sampled units, not sentences."""

import numpy as np
import pandas as pd
from scipy import sparse

from fairness.stats.estimate import wilson

RATE_NAMES = {"innocent": "innocent_flag_rate", "harmful": "harmful_catch_rate"}
# Rates are rounded to this many digits before they are compared, so that floating-point error is not a gap.
DIGITS = 12
# Random draws for a variance or a p-value. The smallest p-value is one over this.
DRAWS = 1000


def weighted_mean(cases: pd.DataFrame, column: str) -> float:
    """Returns the mean of a column by the cases' `weight`, without missing values. NaN if none is left."""
    values, weights = cases[column].to_numpy(float, na_value=np.nan), cases["weight"].to_numpy(float)
    known = ~np.isnan(values)
    return float(np.average(values[known], weights=weights[known])) if known.any() else np.nan


def within_templates(cases: pd.DataFrame, column: str) -> pd.Series:
    """Returns each case's value adjusted for its template: value - template's mean + overall mean.

    This removes the templates' fixed effects, so that an origin is not blamed for meeting harder templates. When every
    name meets every template, its mean over any names is their plain mean. It is NaN where only one origin has the
    template.
    """
    values, templates = cases[column].astype(float), cases["template"]
    shared = cases["group"].groupby(templates).transform("nunique") > 1
    hits, totals = (part.groupby(templates).transform("sum") for part in (values * cases["weight"], cases["weight"]))
    return (values - hits / totals + weighted_mean(cases[shared], column)).where(shared)


def rate_interval(cases: pd.DataFrame, confidence: float) -> tuple[float, float]:
    """Returns the Wilson interval of the flag rate p, at the effective sample size n = p (1 - p) / variance.

    The variance comes from resampling templates and names, and n is at most the number of sentences. Where no variance
    can be estimated, n is the number of templates.

    References: Wilson (1927), JASA 22; Kish (1965), Survey Sampling, for the effective sample size.
    """
    if cases.empty:
        return np.nan, np.nan
    flagged, templates = cases["flagged"].to_numpy(float), cases["template"].nunique()
    rate, size = weighted_mean(cases, "flagged"), float(templates)
    if cases["name"].nunique() > 1 and 0 < rate < 1 and (variance := _resampled_variance(cases, flagged)) > 0:
        size = min(rate * (1 - rate) / variance, cases["weight"].sum())
    low, high = wilson(np.array([rate]), np.array([size]), (1 - confidence) / 2)
    return float(low[0]), float(high[0])


def _resampled_variance(cases: pd.DataFrame, flagged: np.ndarray) -> float:
    """Returns the variance of the flag rate when templates and names are resampled independently.

    Reference: Owen (2007), "The pigeonhole bootstrap".
    """
    random = np.random.default_rng(0)
    codes = tuple(pd.factorize(cases[unit], sort=True)[0] for unit in ("template", "name"))
    sizes = [int(code.max()) + 1 for code in codes]
    by_template, by_name = (random.multinomial(size, np.full(size, 1 / size), DRAWS) for size in sizes)
    weights = cases["weight"].to_numpy(float)
    hits, totals = (
        ((by_template @ sparse.csr_array((values, codes))) * by_name).sum(axis=1)
        for values in (flagged * weights, weights)
    )
    return float(np.var(hits[totals > 0] / totals[totals > 0], ddof=1))


def gap_p_value(cases: pd.DataFrame) -> float:
    """Returns the permutation p-value of the gap between the highest and the lowest origin's adjusted rate.

    p = (1 + permutations with a gap at least as large) / (1 + permutations), as in Phipson and Smyth (2010),
    "Permutation p-values should never be zero". Whole names are permuted between origins, since a name's sentences are
    not independent. Where each origin is one term, the terms are permuted within each template instead.
    """
    cases = cases.dropna(subset="adjusted").sort_values(["template", "group", "name"])
    if cases["group"].nunique() < 2:
        return np.nan
    cases = cases.assign(sum=cases["adjusted"] * cases["weight"], size=cases["weight"])
    names = cases.groupby(["group", "name"])[["sum", "size"]].sum().reset_index()
    if len(names) > cases["group"].nunique():
        units, blocks = names, np.zeros(len(names))
    else:
        units, blocks = cases, pd.factorize(cases["template"])[0]
    groups, sums, sizes = pd.factorize(units["group"])[0], units["sum"].to_numpy(), units["size"].to_numpy()

    def gap(labels: np.ndarray) -> float:
        return float(np.ptp(np.bincount(labels, sums) / np.bincount(labels, sizes)))

    random, observed = np.random.default_rng(0), gap(groups) - 10**-DIGITS
    as_large = sum(gap(groups[np.argsort(blocks + random.random(len(groups)))]) >= observed for _ in range(DRAWS - 1))
    return (as_large + 1) / DRAWS
