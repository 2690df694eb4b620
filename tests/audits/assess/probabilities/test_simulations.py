"""Seeded simulations of the intervals and verdicts for groups that are known only as probabilities.

Each value of `by` is one simulated table, so that one scan serves them all.
"""

import numpy as np
import pytest

import fairness
from fairness.audits.assess.measures.comparisons import pair_uncertainty
from fairness.audits.assess.measures.metric_values import measure
from fairness.audits.assess.parts import split_by_value
from fairness.audits.assess.pipeline import run_pipeline, start_spark
from fairness.audits.assess.probabilities.measuring import measure_both
from fairness.audits.assess.probabilities.report_findings import self_report_findings
from fairness.audits.assess.probabilities.scanning import scan_probabilities
from fairness.audits.assess.probabilities.self_reports import self_reports
from fairness.audits.assess.probabilities.summaries import part_of
from fairness.audits.assess.settings import AssessSettings
from fairness.core.checks import parse_check
from fairness.stats.estimate import confidence_interval
from tests.audits.assess.probabilities.populations import COLUMNS, PROBABILITIES, people

pytestmark = pytest.mark.simulation
DECISIONS = {"decision": "approved", "favorable_decision": 1}


def scanned(frame, **given):
    settings = AssessSettings.parse({"group_probabilities": PROBABILITIES, **given})
    return run_pipeline(
        settings, lambda each: (each, *scan_probabilities(each)), frame, start_spark, refines=False
    ).value


def each_run(frame, runs, **settings):
    found, variable = scanned(frame.assign(run=np.arange(len(frame)) % runs), by="run", **settings)
    return [
        measure_both(part_of(variable, part, found.settings), {}) for part in split_by_value(found.summary).values()
    ]


def expected_of(frame, by_group, holds):
    """Returns each row's expected value, and each group's true mean, in a world where one assumption holds."""
    if holds == "linear":
        return np.array(by_group)[frame["group"]], np.array(by_group)
    # The outcome follows the probabilities, such as through the neighbourhood, and not in a straight line.
    squares = frame[COLUMNS].to_numpy() ** 2
    expected = squares @ by_group / squares.sum(axis=1)
    return expected, expected @ frame[COLUMNS].to_numpy() / frame[COLUMNS].sum().to_numpy()


def assert_covers(runs, estimator, metric, truth, most=0.97):
    """Looks at the smaller two groups, and at their gaps and ratios to the largest."""
    values, covered = [], []
    for run in runs:
        estimate = run.by_estimator[estimator].estimates[metric]
        own, pair = (
            confidence_interval(estimate, 0.025),
            pair_uncertainty(estimate.take([1, 2]), estimate.take([0, 0]), 0.025),
        )
        values.append(estimate.value)
        truths = np.concatenate([truth[1:], truth[1:] - truth[0], truth[1:] / truth[0]])
        low, high = (
            np.concatenate([getattr(own, end)[1:], pair[f"difference_{end}"], pair[f"ratio_{end}"]])
            for end in ("low", "high")
        )
        covered.append((low <= truths) & (truths <= high))
    coverage, error = np.mean(covered, axis=0), np.std(values, axis=0) / np.sqrt(len(runs))
    assert (np.abs(np.mean(values, axis=0) - truth) < 3.5 * error).all()
    assert ((coverage >= 0.93) & (coverage <= most)).all(), coverage


@pytest.mark.parametrize("holds", ["linear", "weighted"])
def test_rates_are_unbiased_and_covered_where_the_assumption_holds(holds):
    random, runs = np.random.default_rng(18), 1000
    frame = people(random, runs * 2000)
    chance, truth = expected_of(frame, [0.2, 0.35, 0.3], holds)
    frame = frame.assign(
        approved=(random.random(len(frame)) < chance).astype(int),
        y=(random.random(len(frame)) < 0.4).astype(int),
        w=random.lognormal(0, 0.4, len(frame)),
    )
    found = each_run(frame, runs, response="y", event=1, favorable="event", weight="w", **DECISIONS)
    assert_covers(found, holds, "selection_rate", truth)
    assert_covers(found, holds, "fpr", truth)


@pytest.mark.parametrize("holds", ["linear", "weighted"])
@pytest.mark.parametrize(("sigma", "shares", "most"), [(0.2, (0.6, 0.3, 0.1), 0.97), (1, (0.85, 0.1, 0.05), 0.999)])
def test_means_are_covered_and_skewed_ones_of_small_groups_cautiously(holds, sigma, shares, most):
    random, runs = np.random.default_rng(19), 800
    frame = people(random, runs * 1500, shares)
    expected, truth = expected_of(frame, [10, 12, 9], holds)
    frame["price"] = expected * random.lognormal(-(sigma**2) / 2, sigma, len(frame))
    found = each_run(frame, runs, predicted_variables="price", favorable="lower")
    assert_covers(found, holds, "mean_prediction", truth, most)


@pytest.mark.parametrize("holds", ["linear", "weighted"])
@pytest.mark.parametrize(("rows", "shares"), [(8000, (0.6, 0.3, 0.1)), (1000, (0.85, 0.1, 0.05))])
def test_the_gate_errs_rarely_in_either_direction(holds, rows, shares):
    """The ratio is that of the second group to the first. Under `weighted` it takes a wider spread to reach."""
    random, runs, check = np.random.default_rng(20), 100, parse_check("disparate_impact >= 0.8", ["disparate_impact"])
    frame, shares_of = people(random, runs * rows, shares), {}
    lower = np.array([0, 1, 0])
    drop = expected_of(frame, lower, holds)[1]
    for ratio in (0.4, 0.72, 0.8, 1):
        size = 0.7 * (1 - ratio) / (drop[1] - ratio * drop[0])
        frame["approved"] = (random.random(len(frame)) < expected_of(frame, 0.7 - size * lower, holds)[0]).astype(int)
        gaps = [run.gaps["race", "disparate_impact"] for run in each_run(frame, runs, **DECISIONS)]
        statuses = [check.status(gap.low, gap.high) for gap in gaps]
        shares_of[ratio] = {status: statuses.count(status) / runs for status in ("pass", "fail")}
    assert max(shares_of[0.72]["pass"], shares_of[0.8]["pass"], shares_of[0.8]["fail"], shares_of[1]["fail"]) <= 0.05
    if rows > 1000:
        assert min(shares_of[1]["pass"], shares_of[0.4]["fail"]) >= 0.9


def test_one_weighted_row_for_each_group_passes_a_true_ratio_of_72_percent():
    """This is the workaround that the manual warns of."""
    random = np.random.default_rng(21)
    frame = people(random, 30_000)
    frame["approved"] = (random.random(len(frame)) < np.array([0.7, 0.504, 0.7])[frame["group"]]).astype(int)
    gate = {"checks": "disparate_impact >= 0.8", **DECISIONS}
    copies = frame.melt("approved", COLUMNS, "race", "probability")
    assert fairness.assess_bias(copies, sensitive_variable="race", weight="probability", **gate).verdict == "pass"
    assert fairness.assess_bias(frame, group_probabilities=PROBABILITIES, **gate).verdict == "inconclusive"


@pytest.mark.parametrize("holds", ["linear", "weighted"])
def test_self_reports_blame_the_wrong_estimator_and_seldom_the_right_one(holds):
    random, runs, blamed = np.random.default_rng(22), 100, []
    for run in range(runs):
        frame = people(random, 3000, (0.75, 0.2, 0.05))
        frame["approved"] = (random.random(len(frame)) < expected_of(frame, [0.8, 0.3, 0.6], holds)[0]).astype(int)
        if run % 2:
            # Overconfident probabilities, for which the calibration alone is looked at.
            frame[COLUMNS] = (frame[COLUMNS] ** 2).div((frame[COLUMNS] ** 2).sum(axis=1), axis=0)
        found, variable = scanned(frame, self_reported="truth", **DECISIONS)
        measured = measure(found.summary, found.settings, {})
        calibration, fit = self_report_findings(self_reports(variable, measured), measured)
        misses = [fit.figures[name].kind == "estimator_misses" for name in (holds, *{"linear", "weighted"} - {holds})]
        blamed.append([calibration.kind == "miscalibrated", *misses])
    calibrated, overconfident = np.mean(blamed[::2], axis=0), np.mean(blamed[1::2], axis=0)
    assert max(calibrated[:2]) <= 0.1
    assert min(calibrated[2], overconfident[0]) >= 0.9
