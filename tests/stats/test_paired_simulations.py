"""Coverage and power of the paired intervals, on two models whose true rates are known exactly."""

import numpy as np
import pytest
from scipy.stats import norm

from fairness.stats.paired import changes
from fairness.stats.paired_extremes import gap_change, ratio_change
from fairness.stats.paired_means import auc_of_rows, mean_sums, paired_mean
from fairness.stats.paired_rates import JointCounts, joint_counts, paired_rate
from fairness.stats.paired_stability import paired_stability

pytestmark = pytest.mark.simulation
RUNS = 1000
BASE_RATE = 0.4


def two_scores(rng, rows, correlation):
    first = rng.normal(size=rows)
    return first, correlation * first + np.sqrt(1 - correlation**2) * rng.normal(size=rows)


def simulate(sizes, before, after, correlation=0.85, sigma=0.0, reference=None, runs=RUNS):
    """Returns each figure's true change and intervals. A model selects where noise + shift + outcome is over 0.5."""
    rng, group = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    shifts = np.array([before, after], float)
    tpr, fpr = norm.cdf(shifts + 0.5), norm.cdf(shifts - 0.5)
    rate = BASE_RATE * tpr + (1 - BASE_RATE) * fpr

    def gap(values):
        return np.ptp(values, axis=1) if reference is None else np.abs(values - values[:, [reference]]).max(axis=1)

    lowest = (rate if reference is None else np.delete(rate, reference, axis=1)).min(axis=1)
    truth = {
        "rate": rate[:, -1],
        "accuracy": (BASE_RATE * tpr + (1 - BASE_RATE) * (1 - fpr))[:, -1],
        "precision": (BASE_RATE * tpr / rate)[:, -1],
        "parity": gap(rate),
        "odds": np.maximum(gap(tpr), gap(fpr)),
        "ratio": lowest / (rate.max(axis=1) if reference is None else rate[:, reference]),
    }
    sums, found = [], []
    for _ in range(runs):
        outcome = (rng.random(len(group)) < BASE_RATE).astype(float)
        decisions = np.array(two_scores(rng, len(group), correlation)) + shifts[:, group] + outcome > 0.5
        counts = joint_counts(group, len(sizes), *decisions, outcome, rng.lognormal(0, sigma, len(group)))
        sums.append((counts.rows, counts.weights, counts.squares))
    # A group's estimate does not depend on the others, so one call serves all the runs.
    counts = JointCounts(*np.concatenate(sums, axis=1))
    estimates = {name: paired_rate(counts, name) for name in ("selection_rate", "accuracy", "ppv", "tpr", "fpr")}
    for groups in np.arange(runs * len(sizes)).reshape(runs, -1):
        of = {name: estimate.take(groups) for name, estimate in estimates.items()}
        row = [changes(of[name], 0.05)[-1] for name in ("selection_rate", "accuracy", "ppv")]
        row.append(gap_change([of["selection_rate"]], 0.05, reference))
        row.append(gap_change([of["tpr"], of["fpr"]], 0.05, reference))
        row.append(ratio_change(of["selection_rate"], 0.05, reference))
        found.append([(each.low, each.high) for each in row])
    limits = np.array(found).transpose(1, 2, 0)
    return {name: (value[1] - value[0], *limits[at]) for at, (name, value) in enumerate(truth.items())}


def coverage(truth, low, high):
    """Returns the share of the intervals that hold the truth. An undefined one claims nothing."""
    return 1 - np.mean((low > truth) | (high < truth))


ORDINARY = {
    "two groups": {"sizes": [2000, 1000], "before": [0.9, 0.2], "after": [0.9, 0.45]},
    "no change": {"sizes": [2000, 1000], "before": [0.9, 0.2], "after": [0.9, 0.2]},
    "a reference": {"sizes": [1500] * 3, "before": [1, 0.8, 0.2], "after": [1, 0.8, 0.3], "reference": 0},
    "weights": {"sizes": [2500, 2000], "before": [0.9, 0.2], "after": [0.9, 0.4], "sigma": 0.5},
}
HARD = {
    "no true gap": {"sizes": [400] * 4, "before": [0] * 4, "after": [0] * 4},
    "the gap closes": {"sizes": [400] * 4, "before": [0, 0, 0, -0.5], "after": [0] * 4},
    "nearly tied": {"sizes": [400] * 4, "before": [0, 0.05, -0.4, -0.45], "after": [0.05, 0, -0.35, -0.3]},
    "other groups": {"sizes": [300] * 6, "before": [0.4, 0.4, -0.4, -0.4, 0, 0], "after": [0, 0, 0, 0, 0.4, -0.4]},
    "small groups": {"sizes": [1000, 60, 35], "before": [0, -0.3, -0.8], "after": [0, -0.2, -0.4]},
    "a tiny group": {"sizes": [600, 400, 2], "before": [0, -0.7, 0], "after": [0, 0, 0], "correlation": 0.95},
    "heavy weights": {"sizes": [600, 200], "before": [0, -0.6], "after": [0, -0.3], "sigma": 2.0},
    "nearly the same": {"sizes": [600, 300], "before": [0, -0.6], "after": [0, -0.56], "correlation": 1.0},
    "rare selection": {"sizes": [600, 300], "before": [-1.9, -2.4], "after": [-1.9, -2.1]},
    "small reference": {"sizes": [40, 600], "before": [-0.5, -1], "after": [-0.8, -0.8], "reference": 0},
}


@pytest.mark.parametrize("case", ORDINARY)
def test_coverage_is_near_95_percent_in_ordinary_cases(case):
    found = {name: coverage(*each) for name, each in simulate(**ORDINARY[case]).items()}
    print(case, found)
    # The gaps in tpr and fpr are close to each other, which makes the interval of the larger one cautious.
    assert found.pop("odds") >= 0.93
    assert all(0.93 <= share <= 0.97 for share in found.values()), found


@pytest.mark.parametrize("case", HARD)
def test_coverage_holds_in_hard_cases(case):
    found = {name: coverage(*each) for name, each in simulate(**HARD[case], runs=500).items()}
    print(case, found)
    assert min(found.values()) >= 0.925, found


def test_a_gap_that_narrows_by_five_points_is_found():
    found = simulate([2000, 1000], [0.3, -0.4], [0.3, -0.25], runs=300)
    assert found["parity"][0] == pytest.approx(-0.05, abs=0.003)
    print("power", np.mean(found["parity"][2] < 0), np.mean(found["ratio"][1] > 0))
    assert np.mean(found["parity"][2] < 0) > 0.85
    assert np.mean(found["ratio"][1] > 0) > 0.85


@pytest.mark.parametrize(
    ("rows", "share", "sigma", "most", "power"),
    [(1500, 0.3, 0, 0.97, 0.95), (1500, 0.3, 0.5, 0.97, 0.9), (400, 0.05, 0, 0.99, 0), (400, 0.3, 1.5, 1, 0)],
)
def test_the_change_in_auc_is_covered_and_found(rows, share, sigma, most, power):
    rng, found = np.random.default_rng(2), []
    for _ in range(RUNS):
        outcome, (first, second) = (rng.random(rows) < share).astype(float), two_scores(rng, rows, 0.9)
        estimate = auc_of_rows(first + outcome, second + 1.15 * outcome, outcome, rng.lognormal(0, sigma, rows))
        found += [(each.low, each.high) for each in changes(estimate, 0.05)]
    low, high = np.array(found).T
    covered = coverage(norm.cdf(1.15 / np.sqrt(2)) - norm.cdf(1 / np.sqrt(2)), low, high)
    print("auc", covered, np.mean(low > 0))
    assert 0.93 <= covered <= most
    assert np.mean(low > 0) >= power


@pytest.mark.parametrize(("sizes", "skew", "most"), [([1000, 500], 0.2, 0.97), ([2000, 40], 1, 1), ([2000, 150], 1, 1)])
def test_the_change_in_a_gap_of_skewed_amounts_is_covered(sizes, skew, most):
    rng, group, found = np.random.default_rng(3), np.repeat([0, 1], sizes), []
    for _ in range(RUNS):
        amount = rng.lognormal(-(skew**2) / 2, skew, len(group))
        before, after = amount * np.array([300, 100])[group], amount * np.array([300, 150])[group]
        estimate = paired_mean(mean_sums(group, 2, before, after + rng.normal(0, 10, len(group))))
        found.append([(each.low, each.high) for each in (changes(estimate, 0.05)[1], gap_change([estimate], 0.05))])
    of_mean, of_gap = np.array(found).transpose(1, 2, 0)
    print("amounts", coverage(50, *of_mean), coverage(-50, *of_gap))
    assert 0.925 <= coverage(50, *of_mean) <= most
    assert 0.925 <= coverage(-50, *of_gap) <= most


@pytest.mark.parametrize(("rows", "shift", "correlation"), [(300, 0, 0.5), (300, 0.3, 0.9), (5000, 0.5, 0.9)])
def test_the_psi_is_covered_and_a_clear_one_is_told_from_its_limit(rows, shift, correlation):
    rng, edges = np.random.default_rng(4), norm.ppf(np.arange(1, 10) / 10)
    after = np.diff(norm.cdf(edges - shift), prepend=0, append=1)
    counts = np.zeros((RUNS, 10, 10))
    for run in counts:
        first, second = two_scores(rng, rows, correlation)
        np.add.at(run, (np.searchsorted(edges, first), np.searchsorted(edges, second + shift)), 1)
    found = paired_stability(counts, counts, 0.05)
    truth = np.sum((after - 0.1) * np.log(after / 0.1))
    print("psi", truth, coverage(truth, found.low, found.high))
    assert coverage(truth, found.low, found.high) >= 0.93
    assert np.mean(found.low > 0.1) > 0.95 if truth > 0.2 else np.mean(found.low > 0.1) < 0.025
