"""Scores on their own scale. The expected values come from pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairness
from fairness.audits.assess.score_scale import ScoreRange, ScoreScale

SCORES = {
    "credit score": (lambda risk: np.clip(680 - 55 * risk, 300, 850).round(), "non_event", 660),
    "logit": (lambda risk: risk - 1, "event", -0.7),
    "32-bit tenths": (lambda risk: (-risk).round(1).astype(np.float32), "non_event", 0.7),
    "odds with a long tail": (lambda risk: np.exp(3 * risk), "event", 2.5),
    "far from zero": (lambda risk: 1e9 + risk, "event", 1e9),
}


def loans(rows, to_score):
    random = np.random.default_rng(1)
    group = random.choice(["a", "b", "c"], rows, p=[0.8, 0.17, 0.03])
    risk = random.normal(0.4 * (group == "b"), 1)
    default = random.random(rows) < 1 / (1 + np.exp(1 - risk))
    return pd.DataFrame(
        {"g": group, "y": default.astype(int), "s": to_score(risk), "w": random.lognormal(0, 0.5, rows)}
    )


def assess(table, means, cutoff, **settings):
    given = {"sensitive_variable": "g", "response": "y", "event": 1, "score": "s", **settings}
    return fairness.assess_bias(table, higher_score_means=means, cutoff=cutoff, **given)


def is_predicted(rows, means, cutoff):
    return (rows["s"] >= rows["s"].to_numpy().dtype.type(cutoff)) == (means == "event")


@pytest.mark.parametrize("name", SCORES)
def test_the_curve_and_the_auc_are_exact_in_a_small_table(engine, name):
    to_score, means, cutoff = SCORES[name]
    table = loans(3_000, to_score)
    tables = assess(table, means, cutoff).tables
    for level, rows in table.groupby("g"):
        found = tables["group_metrics"].set_index("level").loc[level]
        assert found["auc"] == pytest.approx(roc_auc_score(rows["y"], rows["s"] * (1 if means == "event" else -1)))
        assert found["tp"] == (is_predicted(rows, means, cutoff) & (rows["y"] == 1)).sum()
        curve = tables["roc"][tables["roc"]["level"] == level]
        assert cutoff in set(curve["cutoff"])
        assert curve["fp"].tolist() == [
            (is_predicted(rows, means, at) & (rows["y"] == 0)).sum() for at in curve["cutoff"]
        ]


@pytest.mark.parametrize("name", ["credit score", "logit", "odds with a long tail"])
def test_a_large_table_keeps_its_accuracy_for_one_more_scan(engine, name):
    to_score, means, cutoff = SCORES[name]
    table, sign = loans(200_000, to_score), 1 if means == "event" else -1
    result = assess(table, means, cutoff, weight="w")
    for level, rows in table.groupby("g"):
        found = result.tables["group_metrics"].set_index("level").loc[level]
        assert found["auc"] == pytest.approx(
            roc_auc_score(rows["y"], sign * rows["s"], sample_weight=rows["w"]), abs=1e-4
        )
        assert found["selection_rate"] == pytest.approx(
            np.average(is_predicted(rows, means, cutoff), weights=rows["w"])
        )
    as_probability = table.assign(s=(sign * table["s"]).rank(pct=True))
    usual = assess(as_probability, None, None, score=None, predicted_variables="s", weight="w")
    assert result.provenance["scans"] <= usual.provenance["scans"] + 1


def test_strata_split_at_the_cutoff_in_the_scores_direction(engine):
    table = loans(3_000, SCORES["credit score"][0]).assign(c=lambda rows: rows["w"] > 1)
    as_decisions = table.assign(s=(table["s"] < 660).astype(float))
    expected = assess(as_decisions, None, None, score=None, predicted_variables="s", control_variable="c")
    found = assess(table, "non_event", 660, control_variable="c")
    for each in (found, expected):
        each.tables["controlled"].query("metric == 'selection_rate'", inplace=True)
    pd.testing.assert_frame_equal(*(each.tables["controlled"].reset_index(drop=True) for each in (found, expected)))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, 2, np.inf, 4], "the value inf in 1 row, but a prediction is a finite number"),
        ([1, 2, 1e300, 4], "too large to add up"),
        ([np.nan] * 4, "4 rows with a missing prediction"),
    ],
)
def test_scores_that_cannot_be_assessed_are_refused(engine, scores, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(pd.DataFrame({"g": list("aabb"), "y": [0, 1, 0, 1], "s": scores}), "event", 2)


@pytest.mark.parametrize(("cutoff", "selected"), [(5, 1), (5.5, 0), (-100, 1), (100, 0)])
def test_one_score_for_all_and_a_cutoff_outside_the_range(cutoff, selected):
    table = pd.DataFrame({"g": list("aabb"), "y": [0, 1, 0, 1], "s": 5})
    for means, rate in (("event", selected), ("non_event", 1 - selected)):
        assert assess(table, means, cutoff).tables["group_metrics"]["selection_rate"].tolist() == [rate, rate]


@pytest.mark.parametrize(
    ("found", "edges"),
    [
        (ScoreRange(300, 850, True), list(range(300, 876, 25))),
        (ScoreRange(1, 10, True), list(range(1, 12))),
        (ScoreRange(-0.3, 1.7, False), [tenths / 10 for tenths in range(-3, 19)]),
    ],
)
def test_edges_are_round_and_span_the_scores(found, edges):
    assert ScoreScale.of(found, 1, 0.05).edges.tolist() == edges
