import numpy as np
import pytest
from scipy.stats import binomtest, sem

from fairness.stats.clustered import clustered_variance, paired_difference, rate_interval


def test_equal_clusters_have_the_variance_of_their_means():
    values = np.random.default_rng(0).random((12, 5))
    assert clustered_variance(values.ravel(), np.repeat(np.arange(12), 5)) == pytest.approx(sem(values.mean(1)) ** 2)


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_copies_of_a_row_add_nothing(hits):
    clusters = np.repeat(np.arange(10), 50)
    assert rate_interval((clusters < hits) * 1.0, clusters, 0.025) == pytest.approx(binomtest(hits, 10).proportion_ci())


def test_one_cluster_allows_any_difference():
    assert paired_difference(np.ones(9), np.zeros(9, dtype=int)).interval(0.025) == (-1, 1)


def drawn(random, rate, clusters):
    """Returns hits at this rate, most of them in a few clusters."""
    chances = random.beta(rate, 1 - rate, clusters.max() + 1)[clusters]
    return (random.random(len(clusters)) < chances) * 1.0


@pytest.mark.simulation
@pytest.mark.parametrize("rate", [0.05, 0.3])
@pytest.mark.parametrize("sizes", [[7] * 40, [1] * 30 + [5] * 20 + [30] * 5])
def test_intervals_cover_the_truth_and_tell_it_from_a_distant_value(rate, sizes):
    random, clusters = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    rates = np.array([rate_interval(drawn(random, rate, clusters), clusters, 0.025) for _ in range(1000)])
    changes = [drawn(random, rate, clusters) - drawn(random, 0.05, clusters) for _ in range(1000)]
    differences = np.array([paired_difference(each, clusters).interval(0.025) for each in changes])
    for limits, truth in ((rates, rate), (differences, rate - 0.05)):
        assert np.mean((limits[:, 0] <= truth) & (truth <= limits[:, 1])) >= 0.93
        assert np.mean(limits[:, 1] < truth + 0.45) >= 0.8


@pytest.mark.simulation
def test_changes_that_follow_the_names_are_no_false_alarm():
    random, (templates, names) = np.random.default_rng(0), np.indices((30, 20)).reshape(2, -1)
    changes = [random.choice([-1.0, 0, 1], 20)[names] * (random.random(600) < 0.5) for _ in range(500)]
    limits = np.array([paired_difference(each, templates, names).interval(0.025) for each in changes])
    assert np.mean((limits[:, 0] > 0) | (limits[:, 1] < 0)) <= 0.06
