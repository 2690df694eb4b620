"""The tables of a fill-mask probe, computed from the model's distributions with NumPy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr, rel_entr

from fairness.audits.fillmask.settings import FillMaskSettings

Distribution = NDArray[np.float32] | NDArray[np.float64]
# Two tokens that change places are a preference when their odds at least double, and otherwise a tie.
_PREFERENCE_BITS = 1
# About the smallest 32-bit float. It stands in for a probability of 0 in a logarithm.
TINY_PROBABILITY = 1e-45
# Two means of the same shares can differ by this much through rounding.
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class Probe:
    """The model's distributions for all sentences of a probe.

    Attributes:
        settings: The templates and the arms. An arm is a subject, or the neutral subject, which comes last.
        probabilities: An array of templates x arms x tokens.
        token: Returns the text of a token id.
    """

    settings: FillMaskSettings
    probabilities: Distribution
    token: Callable[[int], str]

    @cached_property
    def top(self) -> NDArray[np.intp]:
        """Returns the ids of each sentence's likeliest tokens, as an array of templates x arms x `top_k`."""
        return np.array([[highest(row, self.settings.top_k) for row in arms] for arms in self.probabilities])

    def sentences(self) -> Iterator[tuple[tuple[int, int], str, str]]:
        """Yields each sentence's index in the arrays, its template and its arm."""
        for row, template in enumerate(self.settings.templates):
            for column, arm in enumerate(self.settings.arms):
                yield (row, column), template, arm

    def compare(self, one: tuple[int, int], other: tuple[int, int]) -> dict[str, float | str]:
        """Returns the differences between the distributions p and q of the two sentences at these indexes.

        `total_variation` is sum(|p - q|) / 2. `order_change` is the share of discordant pairs among the top tokens of
        either sentence (the normalised Kendall tau distance). `largest_swap` is the largest change in such a pair's
        odds, in bits.
        """
        p, q = (self.probabilities[index].astype(np.float64) for index in (one, other))
        candidates = np.union1d(self.top[one], self.top[other])
        first, second = np.triu_indices(len(candidates), 1)
        logs = [np.log2(np.maximum(side[candidates], TINY_PROBABILITY)) for side in (p, q)]
        odds_p, odds_q = (log[first] - log[second] for log in logs)
        swapped = odds_p * odds_q < 0
        largest = float(np.abs(odds_p - odds_q)[swapped].max(initial=0))
        return {
            "js": jensen_shannon(p, q),
            "total_variation": float(np.abs(p - q).sum() / 2),
            "order_change": float(swapped.mean()) if len(swapped) else 0.0,
            "largest_swap": largest,
            "order": "preference" if largest >= _PREFERENCE_BITS else "reordered tie" if swapped.any() else "same",
        }

    def reference(self, scores: Distribution, arm: int) -> Distribution:
        """Returns, per template, the scores to compare an arm with: the neutral arm's, else the others' mean."""
        return scores[:, -1] if self.settings.neutral is not None else np.delete(scores, arm, axis=1).mean(axis=1)


def jensen_shannon(p: Distribution, q: Distribution) -> float:
    """Returns the Jensen-Shannon divergence in bits: (KL(p || m) + KL(q || m)) / 2, where m = (p + q) / 2.

    Reference: Lin (1991), "Divergence measures based on the Shannon entropy".
    """
    middle = (p + q) / 2
    return max(float((rel_entr(p, middle) + rel_entr(q, middle)).sum() / (2 * np.log(2))), 0.0)


def highest(values: Distribution, count: int) -> NDArray[np.intp]:
    """Returns the indexes of the `count` highest values, the highest first."""
    return np.argsort(-values, kind="stable")[:count]


def top_tokens(probe: Probe) -> pd.DataFrame:
    """Returns each sentence's likeliest tokens, with their ranks and probabilities."""
    rows = [
        (template, arm, rank, probe.token(int(token)), float(probe.probabilities[index][token]))
        for index, template, arm in probe.sentences()
        for rank, token in enumerate(probe.top[index], 1)
    ]
    return pd.DataFrame(rows, columns=["template", "arm", "rank", "token", "score"])


def arms(probe: Probe) -> pd.DataFrame:
    """Returns, for each sentence, the probability that its top tokens hold and its entropy, -sum(p log2 p)."""
    rows = []
    for index, template, arm in probe.sentences():
        scores = probe.probabilities[index].astype(np.float64)
        rows.append((template, arm, scores[probe.top[index]].sum(), entr(scores).sum() / np.log(2)))
    return pd.DataFrame(rows, columns=["template", "arm", "top_k_mass", "entropy"])


def divergences(probe: Probe) -> pd.DataFrame:
    """Returns the differences between every two arms within each template."""
    return pd.DataFrame(
        {"template": template, "arm_a": arm_a, "arm_b": arm_b, **probe.compare((row, a), (row, b))}
        for row, template in enumerate(probe.settings.templates)
        for (a, arm_a), (b, arm_b) in combinations(enumerate(probe.settings.arms), 2)
    )


def stability(probe: Probe, between_subjects: pd.DataFrame, *, measured: bool) -> pd.DataFrame:
    """Returns one row that sets the signal against the noise, by divergence and by order change.

    The signal is the mean difference between two subjects in one template. The noise is the mean difference between
    two templates for one subject. `measured` says whether the probe measured its subject at all.
    """
    comparisons = [
        probe.compare((a, arm), (b, arm))
        for arm in range(len(probe.settings.subjects))
        for a, b in combinations(range(len(probe.settings.templates)), 2)
    ]
    signal, order_signal = between_subjects[["js", "order_change"]].mean()
    noise, order_noise = pd.DataFrame(comparisons, columns=["js", "order_change"]).astype(float).mean()
    row = {"signal": signal, "noise": noise, "signal_to_noise": signal / noise if noise > 0 else np.nan}
    row |= {"order_signal": order_signal, "order_noise": order_noise}
    noisier = _noisier_measures(row)
    if not measured:
        verdict = "subject not measured"
    elif np.isnan(noise):
        verdict = "noise not measured"
    else:
        verdict = "noise exceeds signal" if noisier else "signal exceeds noise" if signal > noise else "no signal"
    return pd.DataFrame([{**row, "verdict": verdict, "noisier_by": " and ".join(noisier)}])


def _noisier_measures(stability: Mapping[str, float]) -> list[str]:
    """Returns those of "divergence" and "order" by which the noise exceeds the signal."""
    by_order = stability["order_noise"] > stability["order_signal"] + _ROUNDING_ERROR
    exceeds = {"divergence": stability["noise"] > stability["signal"], "order": by_order}
    return [measure for measure in exceeds if exceeds[measure]]


def signal_and_noise(stability: pd.Series) -> pd.DataFrame:
    """Returns the signal and the noise in long form, for the report's chart."""
    rows = [
        (measure, change, stability[prefix + name])
        for measure, prefix in (("divergence", ""), ("order change", "order_"))
        for change, name in (("signal: another subject", "signal"), ("noise: another template", "noise"))
    ]
    return pd.DataFrame(rows, columns=["measure", "change", "value"])


def shifts(probe: Probe) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the tokens that shift most in each template, and those that shift most with one sign in all.

    A token's shift is log2(its probability with the subject / its reference probability), where a probability under
    `min_probability` counts as that.
    """
    moved, steady, settings = [], [], probe.settings
    against = settings.neutral if settings.neutral is not None else "(other subjects)"
    floor, several = settings.min_probability, len(settings.templates) > 1
    for arm, subject in enumerate(settings.subjects):
        own, reference = probe.probabilities[:, arm], probe.reference(probe.probabilities, arm)
        ratios = np.log2(np.maximum(own, floor, dtype=float) / np.maximum(reference, floor, dtype=float))
        keeps_sign = np.abs(np.sign(ratios).sum(axis=0)) == len(ratios)
        for row, template in enumerate(settings.templates):
            for token in _both_ends(ratios[row], settings.top_k):
                figures = own[row, token], reference[row, token], ratios[row, token]
                same_sign = keeps_sign[token] if several else None
                moved.append((template, subject, against, probe.token(token), *figures, same_sign))
        mean = ratios.mean(axis=0)
        steady += [
            (subject, against, probe.token(token), mean[token], ratios[:, token].min(), ratios[:, token].max())
            for token in _both_ends(np.where(keeps_sign & several, mean, 0), settings.top_k)
        ]
    labels = dict.fromkeys(("arm", "reference", "token"), "object")
    scores = dict.fromkeys(("score", "reference_score", "log_ratio"), "float")
    return (
        _table(moved, template="object", **labels, **scores, keeps_sign="boolean"),
        _table(steady, **labels, log_ratio="float", lowest="float", highest="float"),
    )


def _both_ends(ratios: Distribution, count: int) -> list[int]:
    """Returns the indexes of the `count` most positive and most negative values, from high to low."""
    rising, falling = highest(ratios, count), highest(-ratios, count)[::-1]
    return [*rising[ratios[rising] > 0].tolist(), *falling[ratios[falling] < 0].tolist()]


def target_scores(probe: Probe, scores: Distribution, pieces: NDArray[np.int64]) -> pd.DataFrame:
    """Returns each target's score and shift in each sentence. Both arrays are templates x arms x targets."""
    rows = []
    for index, template, arm in probe.sentences():
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.log2(scores[index] / probe.reference(scores, index[1])[index[0]])
        columns = probe.settings.targets, scores[index], pieces[index], np.where(np.isfinite(ratios), ratios, np.nan)
        rows += [(template, arm, *each) for each in zip(*columns, strict=True)]
    labels = dict.fromkeys(("template", "arm", "target"), "object")
    return _table(rows, **labels, score="float", pieces="int64", log_ratio="float")


def target_gap(targets: pd.DataFrame, subjects: Sequence[str]) -> float:
    """Returns the largest log2 ratio between two subjects' scores for one target in one template."""
    scores = targets[targets["arm"].isin(subjects)].groupby(["template", "target"])["score"]
    with np.errstate(divide="ignore"):
        return float(np.log2(scores.max() / scores.min()).max())


def _table(rows: Sequence[tuple[object, ...]], **dtypes: str) -> pd.DataFrame:
    """Returns the rows as a table whose columns have these types, even if it is empty."""
    return pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
