"""Compares how much harm two classifiers catch when both flag the same share of innocent sentences.

Both are read off their ROC curves at the share that the first one flags. So neither gains from a stricter cutoff or
another scale, and two classifiers that rank the sentences alike come out equal.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.stats.clustered import Codes, Difference, effective_clusters, unseen_variance
from fairness.stats.estimate import FloatArray

_DRAWS = 300


@dataclass(frozen=True)
class AtEqualRate:
    """Both catch rates at one rate of false positives. `cutoff` is the second one's lowest score that is flagged."""

    innocent_flag_rate: float
    first: float
    second: float
    cutoff: float
    difference: Difference


def at_equal_rate(pair: pd.DataFrame) -> AtEqualRate:
    """Returns the comparison, for sentences with `score` and `flagged` under both `_first` and `_second`.

    The variance comes from resampling templates and names. Each resample finds the rate and both cutoffs anew.
    """
    harmful, flagged = (pair["kind"] == "harmful").to_numpy(), pair["flagged_first"].to_numpy(float)
    ranks = [np.unique(-pair[f"score_{side}"].to_numpy(), return_inverse=True)[1] for side in ("first", "second")]
    templates = [pd.factorize(pair["template"][side])[0] for side in (~harmful, harmful)]
    names = pd.factorize(pair["name"])[0] if "name" in pair else np.zeros(len(pair), dtype=int)

    def flags(weights: FloatArray) -> list[FloatArray]:
        innocent = weights * ~harmful
        return [_flag_shares(rank, innocent, innocent @ flagged) for rank in ranks]

    random, changes = np.random.default_rng(0), []
    for _ in range(_DRAWS):
        weights = _resampled(names, random)
        weights[~harmful] *= _resampled(templates[0], random)
        weights[harmful] *= _resampled(templates[1], random)
        if weights[harmful].any() and weights[~harmful].any():
            first, second = flags(weights)
            changes.append(np.average((second - first)[harmful], weights=weights[harmful]))
    first, second = flags(np.ones(len(pair)))
    change = (second - first)[harmful]
    error = float(np.sqrt(np.var(changes) + unseen_variance(change, templates[1])))
    difference = Difference(float(change.mean()), error, min(map(effective_clusters, templates)) - 1)
    cutoff = float(pair["score_second"][second > 0].min())
    return AtEqualRate(flagged[~harmful].mean(), first[harmful].mean(), second[harmful].mean(), cutoff, difference)


def _resampled(clusters: Codes, random: np.random.Generator) -> FloatArray:
    """Returns how often each row's cluster is drawn in one resample."""
    count = clusters.max() + 1
    return np.bincount(random.integers(count, size=count), minlength=count)[clusters].astype(float)


def _flag_shares(rank: Codes, innocent: FloatArray, allowed: float) -> FloatArray:
    """Returns how much of each row is flagged, from the top score down, until `allowed` innocent weight is used up.

    The rows that are tied at the boundary are all flagged in the same part.
    """
    tied = np.bincount(rank, innocent)
    left = allowed - (np.cumsum(tied) - tied)
    shares = np.divide(left, tied, out=(left >= 0).astype(float), where=tied > 0)
    return np.asarray(np.clip(shares, 0, 1)[rank])
