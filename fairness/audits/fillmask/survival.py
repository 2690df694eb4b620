"""Which differences between two arms survive the rewording of the sentence.

Among hundreds of tokens, some move the same way in five templates by luck. So the templates are treated as repeated
measurements, and a token's mean shift is tested against how much it varies between them.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special, stats

from fairness.audits.fillmask.measures import TINY_PROBABILITY, Probe
from fairness.audits.fillmask.words import kind_of

# A smaller mean factor is not worth a reader's attention, however steady it is.
MIN_FACTOR = 1.5
SIGNIFICANCE = 0.05
# Fewer tokens than this say too little of how shifts usually vary, so each is then tested on its own.
_MIN_TOKENS_TO_POOL = 10
# The other tokens count for at most this many further templates, since tokens are not independent of each other.
_MAX_PRIOR_DEGREES = 10.0
# Stands in for a variance of 0, in squared bits.
_TINY_VARIANCE = 1e-12
_COLUMNS = {
    **dict.fromkeys(("arm", "reference", "token", "kind"), "object"),
    **dict.fromkeys(("log_ratio", "lowest", "highest", "p_adjusted"), "float"),
    "survives": "boolean",
}


def contrasts(probe: Probe) -> pd.DataFrame:
    """Returns the tokens that one subject makes likelier than another does, the largest difference first."""
    table = _tested(probe, list(combinations(range(len(probe.settings.subjects)), 2)))
    falls = table["log_ratio"] < 0
    table.loc[falls, ["arm", "reference"]] = table.loc[falls, ["reference", "arm"]].to_numpy()
    table.loc[falls, ["log_ratio", "lowest", "highest"]] = -table.loc[falls, ["log_ratio", "highest", "lowest"]].values
    return table.reset_index(drop=True)


def neutral_shifts(probe: Probe) -> pd.DataFrame:
    """Returns the tokens that a subject moves against the neutral arm, the largest shift first.

    `shared` says that every subject moves the token the same way, by a mean factor of at least `MIN_FACTOR`.
    """
    count = len(probe.settings.subjects)
    if probe.settings.neutral is None:
        return _tested(probe, []).assign(shared=False)
    table = _tested(probe, [(arm, count) for arm in range(count)])
    logs = _floored_logs(probe, probe.probabilities[:, :, table.index.to_numpy(int)]).mean(axis=0)
    shifts = (logs[:-1] - logs[-1]) * np.sign(table["log_ratio"].to_numpy())
    return table.assign(shared=(shifts >= np.log2(MIN_FACTOR)).all(axis=0)).reset_index(drop=True)


def _tested(probe: Probe, pairs: Sequence[tuple[int, int]]) -> pd.DataFrame:
    """Returns the shifts that survive, and each pair's `top_k` largest of one sign. The index is the token's id.

    A shift survives if it has one sign in every template, a mean factor of at least `MIN_FACTOR`, and a p-value under
    `SIGNIFICANCE` after Bonferroni's correction for all tokens and pairs. With one template, `survives` is missing.
    """
    settings = probe.settings
    likely = probe.probabilities >= settings.min_probability
    # A token under the floor in both arms of some template has no direction there.
    candidates = [np.flatnonzero((likely[:, a] | likely[:, b]).all(axis=0)) for a, b in pairs]
    tests = sum(map(len, candidates))
    ids, rows = [], []
    for pair, tokens in zip(pairs, candidates, strict=True):
        arm, reference = (settings.arms[at] for at in pair)
        for token, *figures in _shifts_of_pair(probe, pair, tokens, tests):
            ids.append(token)
            text = probe.token(token)
            rows.append((arm, reference, text, kind_of(text, f"{arm} {reference}", settings.targets), *figures))
    table = pd.DataFrame(rows, index=ids, columns=list(_COLUMNS)).astype(_COLUMNS)
    return table.sort_values("log_ratio", key=abs, ascending=False, kind="stable")


def _shifts_of_pair(
    probe: Probe, pair: tuple[int, int], tokens: NDArray[np.intp], tests: int
) -> Iterator[tuple[int, float, float, float, float, bool | None]]:
    """Yields a token's id, its mean, lowest and highest shift, its adjusted p-value and whether it survives."""
    own, other = (probe.probabilities[:, arm, tokens].astype(np.float64) for arm in pair)
    shifts = _floored_logs(probe, own) - _floored_logs(probe, other)
    mean, lowest, highest = shifts.mean(axis=0), shifts.min(axis=0), shifts.max(axis=0)
    several = len(shifts) > 1
    # The floor would hide how much a shift varies, so the test does without it.
    exact = np.log2(np.maximum(own, TINY_PROBABILITY) / np.maximum(other, TINY_PROBABILITY))
    adjusted = np.minimum(moderated_p_values(exact) * tests, 1) if several else np.full(len(tokens), np.nan)
    survives = (np.abs(mean) >= np.log2(MIN_FACTOR)) & (adjusted < SIGNIFICANCE)
    steady = np.flatnonzero(lowest * highest > 0)
    for rank, at in enumerate(steady[np.argsort(-np.abs(mean[steady]), kind="stable")]):
        if survives[at] or rank < probe.settings.top_k:
            yield int(tokens[at]), mean[at], lowest[at], highest[at], adjusted[at], survives[at] if several else None


def _floored_logs(probe: Probe, probabilities: NDArray[np.floating]) -> NDArray[np.float64]:
    """Returns the base-2 logarithms, where a probability under `min_probability` counts as that."""
    return np.log2(np.maximum(probabilities.astype(np.float64), probe.settings.min_probability))


def moderated_p_values(shifts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the two-sided p-value of each token's mean being 0, for an array of templates x tokens.

    This is the moderated t-test: a few templates give a poor variance, so each token's is drawn towards that of all
    tokens. Reference: Smyth (2004), "Linear models and empirical Bayes methods for assessing differential expression in
    microarray experiments".
    """
    degrees = len(shifts) - 1
    variances = np.maximum(shifts.var(axis=0, ddof=1), _TINY_VARIANCE)
    prior_degrees, prior_variance = _variance_prior(variances, degrees)
    moderated = (prior_degrees * prior_variance + degrees * variances) / (prior_degrees + degrees)
    statistic = np.abs(shifts.mean(axis=0)) / np.sqrt(moderated / len(shifts))
    return np.asarray(2 * stats.t.sf(statistic, prior_degrees + degrees))


def _variance_prior(variances: NDArray[np.float64], degrees: int) -> tuple[float, float]:
    """Returns the degrees of freedom and the scale of the tokens' variances, from the moments of their logarithms."""
    if len(variances) < _MIN_TOKENS_TO_POOL:
        return 0.0, 0.0
    logs = np.log(variances) - special.digamma(degrees / 2) + np.log(degrees / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, degrees / 2)
    half = _MAX_PRIOR_DEGREES / 2
    if excess > special.polygamma(1, half):
        half = optimize.brentq(lambda value: special.polygamma(1, value) - excess, 1e-6, half)
    return 2 * half, float(np.exp(logs.mean() + special.digamma(half) - np.log(half)))
