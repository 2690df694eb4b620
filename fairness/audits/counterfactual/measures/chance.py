"""Exact tests of whether errors fall on some sentences more often than chance explains, and their joint correction.

Chance means that, within a template, the verdict does not depend on the name. Templates may differ in how hard they
are. The errors that a set of names gets in one template are then hypergeometric, and their total over templates is the
convolution of these, as in the exact Cochran-Mantel-Haenszel test (Birch, 1964, JRSS B 26).
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

# Outcomes that are less likely than this are left out of a distribution, which keeps long convolutions short.
_NEGLIGIBLE = 1e-30
# Two p-values that differ by less than this share are the same but for rounding.
_TOLERANCE = 1e-9


class Urn(NamedTuple):
    """One template: its sentences, how many of them are errors, and how many belong to the names under test."""

    sentences: int
    errors: int
    drawn: int


class ExactTest(NamedTuple):
    """A one-sided p-value, and every p-value that the test could have given, in ascending order."""

    p_value: float
    attainable: np.ndarray


class Family:
    """Tests that are corrected together, so that chance makes any of them significant only at the stated level.

    This is Bonferroni's correction for discrete tests: each test adds its own chance of a p-value as small as the one
    at hand, which is none for a test that cannot get there (Westfall and Wolfinger, 1997).
    `families` is the number of families that share the level equally.
    """

    def __init__(self, tests: Iterable[ExactTest], families: int) -> None:
        attainable = [test.attainable for test in tests]
        # Tests with the same distribution share one array.
        copies, distinct = Counter(map(id, attainable)), {id(each): each for each in attainable}
        p_values = np.concatenate([[0.0], *distinct.values()])
        steps = np.concatenate([[0.0], *(copies[key] * np.diff(each, prepend=0) for key, each in distinct.items())])
        order = np.argsort(p_values, kind="stable")
        self._p_values, self._adjusted = p_values[order], families * np.cumsum(steps[order])

    def adjusted(self, test: ExactTest) -> float:
        """Returns the p-value of one of the tests, allowing for all of them and for the other families."""
        place = np.searchsorted(self._p_values, test.p_value * (1 + _TOLERANCE), side="right") - 1
        return min(float(self._adjusted[place]), 1.0)


def against_the_rest(urns: Iterable[Urn], errors: int) -> tuple[ExactTest, ExactTest]:
    """Returns the tests that `errors`, the total over the urns, is more than chance gives, and that it is fewer."""
    fewest, at_least, at_most = _tails(tuple(sorted(Counter(urns).items())))
    above = errors - fewest
    return _at(at_least, len(at_least) - 1 - above), _at(at_most, above)


def above_rate(errors: int, sentences: int, rate: float) -> ExactTest:
    """Returns the binomial test that so many errors are more than a true error rate of `rate` gives."""
    return _at(_binomial_tail(sentences, rate), sentences - errors)


def starkest_p_value(cases: pd.DataFrame, subject: str) -> float:
    """Returns the smallest p-value that a subject could get by being wrong in every template, and nobody else in any.

    It depends on who meets which template, and not on any verdict.
    """
    return float(np.exp(-_log_ways(cases, subject).groupby(subject).sum().max()))


def p_value_of_half(cases: pd.DataFrame, subject: str) -> float:
    """Returns the smallest p-value that a subject could get by being the only one wrong in half of its templates."""
    log_ways = _log_ways(cases, subject).sort_values(ascending=False)
    by_subject = log_ways.groupby(subject)
    half = log_ways[by_subject.cumcount() < np.maximum(by_subject.transform("size") // 2, 1)]
    return float(np.exp(-half.groupby(subject).sum().max()))


def _log_ways(cases: pd.DataFrame, subject: str) -> pd.Series:
    """Returns, for each subject and template, the log of the number of ways to pick that many of its sentences."""
    drawn = cases.groupby([subject, "template"]).size()
    sentences = drawn.groupby("template").transform("sum")
    log_ways = special.gammaln(sentences + 1) - special.gammaln(drawn + 1) - special.gammaln(sentences - drawn + 1)
    return pd.Series(log_ways)


def _at(attainable: np.ndarray, place: int) -> ExactTest:
    """Returns the test whose outcome is the `place`-th most extreme. One before the first is negligibly likely."""
    return ExactTest(0.0 if place < 0 else float(attainable[min(place, len(attainable) - 1)]), attainable)


@lru_cache(maxsize=256)
def _binomial_tail(sentences: int, rate: float) -> np.ndarray:
    """Returns the chance of at least k errors, for k from all sentences down to none."""
    return np.asarray(stats.binom.sf(np.arange(sentences, -1, -1) - 1, sentences, rate))


@lru_cache(maxsize=1024)
def _tails(urns: tuple[tuple[Urn, int], ...]) -> tuple[int, np.ndarray, np.ndarray]:
    """Returns the smallest total of errors, and the ascending chances of at least and of at most each total."""
    fewest, chances = 0, np.ones(1)
    for urn, copies in urns:
        for _ in range(copies):
            chances = np.convolve(chances, _hypergeometric(urn))
            kept = np.flatnonzero(chances > _NEGLIGIBLE)
            fewest, chances = fewest + int(kept[0]), chances[kept[0] : kept[-1] + 1]
    return fewest, np.cumsum(chances[::-1]), np.cumsum(chances)


@lru_cache(maxsize=4096)
def _hypergeometric(urn: Urn) -> np.ndarray:
    """Returns the chance that the names under test get 0, 1, 2 and so on of a template's errors."""
    return np.asarray(np.exp(stats.hypergeom.logpmf(np.arange(min(urn.errors, urn.drawn) + 1), *urn)))
