"""Decisions as they were recorded, numbered classes, several events and pending outcomes, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score

import fairness

ROWS = 600


@pytest.fixture
def table():
    random = np.random.default_rng(3)
    probabilities = random.dirichlet([4, 2, 2], ROWS)
    late = np.array([0, 30, 90])[(random.random((ROWS, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)]
    action = np.select(
        [probabilities[:, 0] > 0.55, probabilities[:, 0] > 0.45], ["Approved", "Counteroffer"], "Declined"
    )
    columns = {"g": random.choice(["a", "b"], ROWS), "late": late, "y": (late > 0).astype(int), "action": action}
    return pd.DataFrame(columns | dict(zip(["p0", "p30", "p90"], probabilities.T, strict=True)))


def assess(table, **settings):
    return fairness.assess_bias(table, sensitive_variable="g", **settings)


def assert_counts(result, table, is_event, is_predicted):
    expected = [
        confusion_matrix(is_event[rows], is_predicted[rows]).ravel() for rows in (table["g"] == g for g in "ab")
    ]
    assert result.tables["group_metrics"][["tn", "fp", "fn", "tp"]].to_numpy().tolist() == np.array(expected).tolist()


@pytest.mark.parametrize(
    ("codes", "good"),
    [(["Approved", "Counteroffer", "Declined"], ["approved", "Counteroffer"]), ([1, 1, -1], 1), ([2, 2, 1], 2)],
)
def test_a_favourable_decision_predicts_the_favourable_outcome(engine, table, codes, good):
    table["d"] = table["action"].map(dict(zip(["Approved", "Counteroffer", "Declined"], codes, strict=True)))
    declined, given = table["action"] == "Declined", {"response": "y", "decision": "d", "favorable_decision": good}
    result = assess(table, event=1, favorable="non_event", **given)
    assert_counts(result, table, table["y"] == 1, declined)
    errors = (declined != table["y"]).groupby(table["g"]).mean()
    assert result.tables["group_metrics"]["mce"].tolist() == pytest.approx(errors.tolist())
    assert_counts(assess(table, event=0, favorable="event", **given), table, table["y"] == 0, ~declined)


def test_decisions_alone_give_the_favourable_rate_and_name_what_counts_against_it(engine, table):
    result = assess(table, decision="action", favorable_decision=["Approved", "Aproved"])
    expected = (table["action"] == "Approved").groupby(table["g"]).mean().tolist()
    for metric in ("selection_rate", "favorable_rate"):
        assert result.tables["group_metrics"][metric].tolist() == pytest.approx(expected)
    findings = " ".join(result.findings)
    assert "No row of action has 'Aproved'" in findings
    assert "all count as unfavourable: 'Declined'" in findings


def test_classes_that_are_numbers_give_what_their_text_gives(engine, table):
    table["c"] = np.array([0, 30, 90])[table[["p0", "p30", "p90"]].to_numpy().argmax(axis=1)]
    given = {"response": "late", "event": 90, "predicted_variables": "c"}
    numbers, texts = assess(table, **given), assess(table.astype({"c": str}), **given)
    assert_counts(numbers, table, table["late"] == 90, table["c"] == 90)
    pd.testing.assert_frame_equal(numbers.tables["group_metrics"], texts.tables["group_metrics"])


def test_zeros_and_ones_among_three_classes_bring_a_warning(table):
    table = table.assign(k=table["late"].map({0: 0, 30: 1, 90: 2}), c=(table["p0"] < 0.5).astype(int))
    findings = assess(table, response="k", event=2, predicted_variables="c").findings
    assert any("If it holds the predicted classes 0 and 1 of k" in finding for finding in findings)


def test_several_values_are_one_event(engine, table):
    table["p"], is_late = table["p30"] + table["p90"], table["late"] > 0
    one = assess(table, response="late", event=[30, 90], predicted_variables="p")
    each = assess(
        table, response="late", event=[30, 90], response_levels=[0, 30, 90], predicted_variables=["p0", "p30", "p90"]
    )
    for result in (one, each):
        assert_counts(result, table, is_late, table["p"] >= 0.5)
        expected = [roc_auc_score(rows["y"], rows["p"]) for _, rows in table.groupby("g")]
        assert result.tables["group_metrics"]["auc"].tolist() == pytest.approx(expected)
    losses = [log_loss(rows["late"], rows[["p0", "p30", "p90"]]) for _, rows in table.groupby("g")]
    assert each.tables["group_metrics"]["log_loss"].tolist() == pytest.approx(losses)


def test_probabilities_that_add_up_to_the_cutoff_meet_it(engine):
    table = pd.DataFrame({"g": list("ab"), "p0": 0.2, "p1": 0.1, "p2": 0.7})
    given = {"event": [1, 2], "response_levels": [0, 1, 2], "predicted_variables": ["p0", "p1", "p2"], "cutoff": 0.8}
    assert assess(table, **given).tables["group_metrics"]["selection_rate"].tolist() == [1, 1]


@pytest.mark.parametrize("known", [[], [0]])
def test_pending_outcomes_may_be_all_missing_or_all_the_same(engine, table, tmp_path, known):
    table["y"] = pd.Series(known, dtype=float)
    table.to_csv(tmp_path / "batch.csv", index=False)
    result = assess(tmp_path / "batch.csv", response="y", event=1, predicted_variables="p90", labels_pending=True)
    expected = (table["p90"] >= 0.5).groupby(table["g"]).mean().tolist()
    assert result.tables["group_metrics"]["selection_rate"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"predicted_variables": "action"}, "give the column as decision, with favorable_decision"),
        ({"predicted_variables": "decile"}, "values from 2 to .*give the column as score"),
        ({"predicted_variables": "sign"}, "the value -1 .*give the column as decision"),
        ({"predicted_variables": "decile", "response": "ends", "event": 2}, "neither probabilities nor all classes"),
        ({"predicted_variables": "p90", "response": "none"}, "set labels_pending"),
        ({"predicted_variables": "p90", "event": "yes", "labels_pending": True}, "event 'yes' is not a value of y"),
        ({"decision": "action", "favorable_decision": "OK", "favorable": "non_event"}, "'OK' is not a value of action"),
        ({"score": "action", "higher_score_means": "event", "cutoff": 1}, "score"),
    ],
)
def test_an_error_names_the_setting_that_takes_the_table(table, settings, message):
    table = table.assign(decile=np.arange(ROWS) % 10 + 1, sign=2 * table["y"] - 1, ends=2 + 8 * table["y"], none=np.nan)
    with pytest.raises(fairness.InputError, match=message):
        assess(table, **{"response": "y", "event": 1, **settings})


SCORE = {"score": "s", "higher_score_means": "event"}
DECISION = {"decision": "d", "favorable_decision": "yes"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"predicted_variables": "p", "cutoff": 660}, "cutoff is 660.*give the column as score"),
        ({**SCORE, "cutoff": 1, "predicted_variables": "p"}, "predicted_variables and score each say"),
        ({"score": "s", "cutoff": 1}, "score needs higher_score_means"),
        (SCORE, "score needs a cutoff"),
        ({**SCORE, "cutoff": 0.5, "top": "5%"}, "top and cutoff each say"),
        ({**SCORE, "top": 0.2}, "neither a share, such as 20%, nor a number of rows"),
        ({**SCORE, "top": "120%"}, "up to 100%"),
        ({**SCORE, "cutoff": 1, "top_within": "job"}, "top_within needs top"),
        ({**SCORE, "cutoff": 1, "favorable": "lower"}, "favorable lower is for amounts"),
        ({**SCORE, "cutoff": 1, "task": "regression"}, "score means classification"),
        ({"decision": "d"}, "decision needs favorable_decision"),
        ({**DECISION, "cutoff": 0.5}, "decision holds them"),
        ({**DECISION, "response": "y", "event": 1}, "needs favorable"),
        ({**DECISION, "favorable": "non_event"}, "describe the response, but none is given"),
        ({**DECISION, "labels_pending": True}, "labels_pending needs response"),
        ({**DECISION, "join_on": "id"}, "join_on needs join_table"),
        ({**DECISION, "pool": {"g": {"x": ["a"], "y": ["A"]}}}, "the level 'A' twice"),
        ({"predicted_variables": "p", "event": [0, 1], "response_levels": [0, 1]}, "no row would be a non-event"),
    ],
)
def test_contradictions_are_refused_before_the_table_is_opened(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess("no such file.csv", **settings)
