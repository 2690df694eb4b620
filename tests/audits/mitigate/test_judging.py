"""Which candidate is recommended, and what is said of the others."""

from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_ratio, equalized_odds_difference
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from fairness.audits.mitigate.measuring import rate
from fairness.audits.mitigate.trial import Candidate
from tests.audits.mitigate.scored import GOAL, candidate, judged, row, two_parts, variable

BIASED = two_parts(penalty=0.9)
FAIR = candidate("fair", BIASED, lambda people: people.merit)


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [("disparate_impact", demographic_parity_ratio), ("equalized_odds", equalized_odds_difference)],
)
def test_the_figures_are_those_of_the_reporting_part_at_the_current_rate(metric, oracle):
    parts = two_parts(penalty=0.9, sigma=0.5)
    fair = candidate("fair", parts, lambda people: people.merit)
    judgement, (choose, report) = judged(parts, [fair], metric=metric), (people.part for people in parts)
    found, decision, weighted = (
        row(judgement, "fair"),
        fair.report >= judgement.cutoff,
        {"sample_weight": report.weight},
    )
    assert judgement.recommended == "fair"
    rates = np.average([fair.choose >= judgement.cutoff, choose.decision], axis=1, weights=choose.weight)
    assert rates[0] == pytest.approx(rates[1], abs=1e-3)
    expected = oracle(report.event, decision, sensitive_features=report.groups[0], **weighted)
    assert found["metric_value"] == pytest.approx(expected)
    assert found["auc"] == pytest.approx(roc_auc_score(report.event, fair.report, **weighted))
    assert found["accuracy"] == pytest.approx(accuracy_score(report.event, decision, **weighted))
    assert found["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(report.event, decision, **weighted))
    assert found["metric_change"] == pytest.approx(expected - row(judgement, "current")["metric_value"])


def test_the_reporting_part_plays_no_role_in_the_choice():
    lucky = replace(FAIR, name="lucky", report=BIASED[1].part.prediction)
    modest = replace(candidate("modest", BIASED, lambda people: people.current + 0.2 * people.race), report=FAIR.report)
    judgement = judged(BIASED, [lucky, modest])
    assert judgement.recommended is None
    assert judgement.tables["candidates"]["status"].tolist() == ["current", "not confirmed", "not chosen"]
    assert judgement.findings[0].startswith("No less discriminatory alternative was found")
    assert "among 2 reweighed fits" in judgement.findings[0]
    assert judgement.tables["decision"]["missed_gain"][0] > row(judgement, "modest")["metric_change"] > 0.2


@pytest.mark.parametrize(
    ("log_odds", "traits", "reason"),
    [
        (lambda people: 0 * people.merit, {}, "everyone the same decision"),
        (lambda people: people.merit + 2 * people.noise[0], {}, "of AUC"),
        (lambda people: people.merit - 0.6 * people.sex, {}, "significantly less fair by 'sex'"),
        (lambda people: people.merit, {"sees_sensitive": True}, "sensitive variable among its features"),
        (lambda people: people.merit + 3, {"decides_at_random": True}, "of accuracy"),
        (lambda people: people.merit * np.nan, {}, "missing or infinite"),
    ],
)
def test_a_fairer_candidate_is_refused_for_a_reason(log_odds, traits, reason):
    judgement = judged(BIASED, [candidate("other", BIASED, log_odds, **traits)])
    assert judgement.recommended is None
    assert reason in row(judgement, "other")["note"]


def test_tied_scores_that_approve_more_people_pay_in_accuracy():
    tied = candidate("tied", BIASED, lambda people: 1.0 * (people.current > -3))
    found = row(judged(BIASED, [tied], max_loss=0.5), "tied")
    assert found["favorable_rate"] > 0.9
    assert "no cutoff gives it the current favourable rate" in found["note"]
    assert "of accuracy" in row(judged(BIASED, [tied]), "tied")["note"]


def test_a_loss_is_measured_from_the_refit_and_a_weak_refit_gets_a_warning():
    refit = candidate("refit", BIASED, lambda people: people.current + people.noise[0], "refit")
    judgement = judged(BIASED, [refit, candidate("fair", BIASED, lambda people: people.merit + people.noise[0])])
    assert judgement.recommended == "fair"
    assert row(judgement, "fair")["baseline"] == "refit"
    assert judgement.tables["decision"]["auc_change"][0] < -0.01 < row(judgement, "fair")["auc_change"]
    assert judgement.layout.opening[0].sentences[0].startswith("Fitted again without any change")
    report = BIASED[1]
    aucs = [roc_auc_score(report.part.event, scores) for scores in (report.current, report.merit + report.noise[0])]
    assert f"the AUC changes by {aucs[1] - aucs[0]:+.4f} against the current model" in judgement.findings[0]


def test_a_candidate_that_only_another_variable_rules_out_is_named():
    blocked = candidate("blocked", BIASED, lambda people: people.merit - 0.4 * people.sex)
    weak = candidate("weak", BIASED, lambda people: people.merit - 0.4 * people.sex + 2 * people.noise[0])
    assert any(text.startswith("'blocked' would be fairer by race") for text in judged(BIASED, [blocked]).findings)
    assert not any("would be fairer" in text for text in judged(BIASED, [weak]).findings)


def test_a_gain_that_too_few_rows_leave_unproven_is_shown():
    parts = two_parts(rows=200, penalty=0.5)
    judgement = judged(parts, [candidate("fair", parts, lambda people: people.merit)], max_loss=0.1)
    before, after = (row(judgement, name)["metric_value"] for name in ("current", "fair"))
    assert judgement.recommended is None
    assert any(f"from {before:.3f} to {after:.3f}" in text and "more rows" in text for text in judgement.findings)


def test_a_gain_over_the_refit_alone_is_not_enough():
    parts = two_parts()
    refit = candidate("refit", parts, lambda people: people.merit - people.race, "refit")
    judgement = judged(parts, [refit, candidate("same", parts, lambda people: people.merit)])
    assert row(judgement, "same")["metric_change_low"] > 0
    assert judgement.recommended is None


def test_a_refit_that_sees_the_sensitive_variable_need_not_be_beaten():
    refit = replace(FAIR, name="refit", method="refit", sees_sensitive=True)
    assert judged(BIASED, [refit, FAIR], sees_sensitive=True).recommended == "fair"


def test_overshooting_the_reference_is_no_gain():
    reverse = candidate("reverse", BIASED, lambda people: people.merit + 1.2 * people.race)
    judgement = judged(BIASED, [reverse], variables=(variable("race", reference="a"),), max_loss=0.1)
    assert row(judgement, "reverse")["metric_value"] > 1 / row(judgement, "current")["metric_value"]
    assert judgement.recommended is None
    assert judged(BIASED, [FAIR], variables=(variable("race", reference="a"),)).recommended == "fair"


def test_a_candidate_cannot_close_a_gap_in_precision_by_selecting_nobody_of_a_group():
    parts = two_parts(penalty=2, shares=(0.5, 0.05, 0.45))
    hiding = candidate("hiding", parts, lambda people: people.merit - 30 * (people.race == 1))
    judgement = judged(parts, [hiding], metric="precision_parity", variables=(variable("race", 3),), max_loss=0.5)
    assert row(judgement, "hiding")["note"] == "the metric cannot be measured in every group"


def test_a_group_without_reporting_rows_is_named():
    judgement = judged(BIASED, [FAIR], variables=(variable("race", 3),))
    assert "leaves out 'c'" in judgement.layout.opening[0].sentences[0]


def test_nothing_is_recommended_for_predictions_that_are_misread():
    judgement = judged(BIASED, [FAIR], misread="they run backwards")
    assert judgement.recommended is None
    assert judgement.findings[0] == "No alternative can be recommended, since they run backwards."


def test_near_a_tie_the_fewest_dropped_features_win():
    one, two = (replace(FAIR, name=text, method="drop_features", dropped=tuple(text)) for text in ("x", "xy"))
    assert judged(BIASED, [FAIR, two, one]).recommended == "x"


def test_the_frontier_and_the_candidates_without_scores():
    noisy = candidate("noisy", BIASED, lambda people: people.merit + people.noise[0] - 0.5 * people.race)
    flat = candidate("flat", BIASED, lambda people: 0 * people.merit)
    unscored = [
        Candidate("a", "reweigh", failure="it broke"),
        Candidate("b", "reweigh", failure="late", was_tried=False),
    ]
    judgement = judged(BIASED, [*unscored, FAIR, noisy, flat])
    table = judgement.tables["candidates"]
    assert table["candidate"].tolist() == ["current", "fair", "noisy", "flat", "a", "b"]
    assert table["on_frontier"].tolist() == table["recommended"].tolist() == [False, True, False, False, False, False]
    assert table[["status", "note"]].tail(2).to_numpy().tolist() == [["failed", "it broke"], ["not tried", "late"]]
    assert "The candidate 'a' failed: it broke." in judgement.findings


def test_the_rating_prefers_the_fair_scores_and_never_equal_ones():
    choose = BIASED[0].part
    fair, current, flat = (rate(GOAL, choose, each) for each in (FAIR.choose, choose.prediction, 0 * FAIR.choose))
    ratio = demographic_parity_ratio(choose.event, choose.decision, sensitive_features=choose.groups[0])
    assert fair.unfairness < current.unfairness == pytest.approx(1 - ratio)
    assert fair.auc == pytest.approx(roc_auc_score(choose.event, FAIR.choose))
    assert flat.unfairness == np.inf
