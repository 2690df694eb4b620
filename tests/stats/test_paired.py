"""The paired statistics, against calculations by hand and textbook formulas."""

import numpy as np
import pytest
from scipy.stats import norm, ttest_rel
from sklearn.metrics import roc_auc_score

from fairness.stats.paired import changes
from fairness.stats.paired_extremes import gap_change, ratio_change
from fairness.stats.paired_means import auc_of_rows, mean_sums, paired_mean
from fairness.stats.paired_rates import joint_counts, paired_rate


def rates(*groups):
    """Each group is its rows selected by neither model, only the challenger, only the champion, and both."""
    count = len(groups)
    first, second = np.tile([False, False, True, True], count), np.tile([False, True, False, True], count)
    group, frequency = np.repeat(np.arange(count), 4), np.ravel(groups).astype(float)
    counts = joint_counts(group, count, first, second, np.full(4 * count, np.nan), frequency=frequency)
    return paired_rate(counts, "selection_rate")


def test_the_change_in_a_rate_has_the_variance_of_bonett_and_price():
    up, down = 31 / 1002, 11 / 1002
    (found,) = changes(rates([560, 30, 10, 400]), 0.05)
    assert (found.champion, found.challenger) == (0.41, 0.43)
    assert found.high - found.value == pytest.approx(
        norm.ppf(0.975) * np.sqrt((up + down - (up - down) ** 2) / 1002), 1e-3
    )


def test_models_that_never_disagree_are_not_known_to_be_equal():
    (found,) = changes(rates([50, 0, 0, 50]), 0.05)
    assert found.low < -0.02 < 0.02 < found.high


def test_a_clear_gap_has_the_plain_paired_interval():
    estimate = rates([200, 30, 30, 740], [400, 30, 30, 540], [600, 90, 10, 300])
    found, margin = gap_change([estimate], 0.05), norm.ppf(0.975) * np.sqrt(estimate.change_variance[[0, 2]].sum())
    assert (found.champion, found.challenger, found.low, found.high) == pytest.approx(
        (0.46, 0.38, -0.08 - margin, -0.08 + margin)
    )
    assert gap_change([estimate], 0.05, reference=1).challenger == pytest.approx(0.2)
    assert ratio_change(estimate, 0.05).challenger == pytest.approx(0.39 / 0.77)
    assert ratio_change(estimate, 0.05, reference=2).challenger == pytest.approx(0.57 / 0.39)


def test_a_figure_without_two_groups_or_a_denominator_is_undefined():
    assert np.isnan(gap_change([rates([5, 5, 5, 5], [0, 0, 0, 0])], 0.05).value)
    assert np.isnan(gap_change([rates([5, 5, 5, 5], [5, 5, 5, 5], [0, 0, 0, 0])], 0.05, reference=2).value)
    assert np.isnan(ratio_change(rates([5, 0, 5, 0], [5, 0, 5, 0]), 0.05).value)


def test_the_change_in_a_mean_is_close_to_the_paired_t_interval():
    rng = np.random.default_rng(0)
    first = rng.normal(1000, 50, 5000)
    second = first + rng.normal(1, 5, 5000)
    (found,) = changes(paired_mean(mean_sums(np.zeros(5000, int), 1, first, second)), 0.05)
    assert (found.low, found.high) == pytest.approx(tuple(ttest_rel(second, first).confidence_interval()), abs=5e-4)


def test_the_auc_has_delongs_variance_also_with_ties_and_frequencies():
    rng = np.random.default_rng(1)
    outcome, copies = rng.integers(0, 2, 1500).astype(float), rng.integers(1, 3, 1500)
    scores = np.round(rng.normal(size=(2, 1500)) + outcome, 1)
    found = auc_of_rows(*scores, outcome, frequency=copies.astype(float))
    scores, outcome = np.repeat(scores, copies, axis=1), np.repeat(outcome, copies)
    wins = [(np.sign(each[outcome == 1, None] - each[outcome == 0]) + 1) / 2 for each in scores]
    gain = wins[1] - wins[0]
    variance = sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1))
    assert [*found.champion, *found.challenger] == pytest.approx([roc_auc_score(outcome, each) for each in scores])
    assert found.change_variance[0] == pytest.approx(variance, rel=0.01)
