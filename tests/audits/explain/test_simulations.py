"""Seeded simulations of coverage, false alarms and misses. Run with `-s` to see the rates."""

import numpy as np
import pandas as pd
import pytest

from fairness.audits.assess.interface import Variable
from fairness.audits.explain.proxies import proxy_aucs, with_strength
from fairness.audits.explain.rows import Batch, Comparison
from fairness.audits.explain.uncertainty import Cautious
from fairness.stats.pairs import holm
from fairness.stats.regression import LeastSquares

pytestmark = pytest.mark.simulation
RUNS, TAIL = 600, 0.025
SIZES = [3_000, 1_200, 300, 100, 40, 10]
GROUP = np.repeat(np.arange(len(SIZES)), SIZES)
INDICATORS = np.arange(1, len(SIZES))[:, None] == GROUP


def skewed(random):
    return random.lognormal(0, 1, len(GROUP)) - np.exp(0.5)


# Each gives a target without any adjusted gap.
TARGETS = {
    "normal": lambda random, x: x + random.normal(size=len(x)),
    "skewed": lambda random, x: x + skewed(random),
    "uneven variance": lambda random, x: x + random.normal(0, (1 + 0.4 * GROUP) * (0.5 + x)),
    "skewed, uneven variance": lambda random, x: x + skewed(random) * (1 + 0.2 * GROUP),
    "rare event": lambda random, x: (random.random(len(x)) < 0.01 + 0.04 * x) * 1.0,
}


def simulated(target, gap=0.0, sigma=0.0):
    """Yields the adjusted gaps and their HC1 errors, with `gap` added to the group of 300 rows."""
    random, lines = np.random.default_rng(0), range(1, len(SIZES))
    for _ in range(RUNS):
        x, weight = random.beta(2 + 0.3 * GROUP, 3), random.lognormal(0, sigma, len(GROUP))
        y = TARGETS[target](random, x) + gap * (GROUP == 2)
        block = np.vstack([np.ones(len(x)), INDICATORS, x, y])
        fit = LeastSquares.fit(block * weight @ block.T, len(block) - 1, [*lines, len(SIZES)], len(lines))
        errors = fit.errors(fit.error_sums(block, np.ones(len(x)), weight))
        gaps = Cautious.of_gaps(fit.coefficients[lines], errors, y.std(), is_binary=target == "rare event")
        yield gaps, np.sqrt(errors.robust_variance)


@pytest.mark.parametrize(("target", "sigma"), [*((name, 0) for name in TARGETS), ("skewed", 1)])
def test_without_a_gap_the_cautious_intervals_cover_and_alarms_are_rare(target, sigma):
    runs = list(simulated(target, sigma=sigma))
    robust = np.mean([np.abs(gaps.value) < 1.96 * error for gaps, error in runs], axis=0)
    cautious = np.mean([np.abs(gaps.value) < gaps.margin(TAIL) for gaps, _ in runs], axis=0)
    alarms = np.mean([holm(gaps.p_value).min() < 2 * TAIL for gaps, _ in runs])
    print(f"{target}, weights {sigma}: HC1 {robust.round(3)}, cautious {cautious.round(3)}, false alarms {alarms:.3f}")
    assert robust[0] > 0.92
    assert cautious.min() > 0.92
    assert alarms < 0.065


@pytest.mark.parametrize(("target", "gap"), [("normal", 0.25), ("skewed", 0.55)])
def test_a_gap_of_a_quarter_of_the_noise_is_found(target, gap):
    found = np.mean([holm(gaps.p_value)[1] < 2 * TAIL for gaps, _ in simulated(target, gap)])
    print(f"{target}: found {found:.3f}")
    assert found > 0.88


@pytest.mark.parametrize("gap", [0.4, -0.4])
def test_a_check_at_the_true_gap_rarely_passes_or_fails(gap):
    runs = [gaps for gaps, _ in simulated("skewed", gap)]
    # Without the two smallest groups, whose wide intervals would rule out a pass by themselves.
    larger = [Cautious(each.value[:2], each.error[:2], each.degrees_of_freedom[:2]) for each in runs]
    assert np.mean([each.largest_size(TAIL)[2] <= abs(gap) for each in larger]) < 0.04
    assert np.mean([each.largest_size(TAIL)[1] > abs(gap) for each in runs]) < 0.04


def proxies_of(random, members, shift):
    """Returns the proxies among four skewed features, of which the first is shifted for the members."""
    groups = (np.arange(400 + members) < members) * 1
    features = [random.lognormal(groups * shift * (at == 0)) for at in range(4)]
    weights = random.lognormal(0, 0.3, len(groups))
    sample = Batch(np.zeros(len(groups)), np.ones(len(groups)), weights, (groups,), features, probabilities={})
    comparison = Comparison(Variable("group", ("many", "few"), (400, members), None), 0, "many")
    return with_strength(proxy_aucs(sample, [comparison], list("abcd")), TAIL)


def test_chance_on_few_rows_is_no_proxy():
    random = np.random.default_rng(0)
    assert pd.concat([proxies_of(random, 30, 0) for _ in range(200)])["strong"].sum() <= 2


def test_a_proxy_with_an_auc_of_four_fifths_is_found_and_covered():
    random = np.random.default_rng(0)
    runs = pd.concat([proxies_of(random, 100, 1.19) for _ in range(200)]).query("feature == 'a'")
    assert runs["strong"].mean() > 0.97
    assert ((runs["ci_low"] < 0.8) & (runs["ci_high"] > 0.8)).mean() > 0.95
