"""Set-ups that give a fair-looking figure for an unfair decision. The expected values come from pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

import fairness

SCORE = {"score": "fico", "higher_score_means": "non_event", "cutoff": 660, "favorable": "non_event"}
OUTCOME = {"response": "bad", "event": 1}
IMPACT = "disparate_impact >= 0.8"


def loans(rows=3_000, seed=1):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"id": range(rows), "g": random.choice(["a", "b"], rows)})
    table["fico"] = (random.normal(690, 60, rows) - 40 * (table["g"] == "b")).round()
    table["p"] = 1 / (1 + np.exp((table["fico"] - 620) / 35))
    table["bad"] = (random.random(rows) < table["p"]).astype(int)
    table["action"] = np.where(table["fico"] >= 660, "Approved", "Declined")
    return table


LOANS = loans()
APPROVED = LOANS["action"] == "Approved"


def assess(table=LOANS, **settings):
    return fairness.assess_bias(table, **{"sensitive_variable": "g", **settings})


def says(result, words):
    return any(words in finding for finding in result.findings)


def statuses(result):
    return result.tables["checks"]["status"].tolist()


def assert_favorable_rates(result, is_favorable):
    expected = is_favorable.groupby(LOANS["g"]).mean().tolist()
    assert result.tables["group_metrics"]["favorable_rate"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"score": "rank", "higher_score_means": "non_event", "favorable": "event"}, "event"),
        ({"predicted_variables": "rank", "favorable": "non_event"}, "non_event"),
    ],
)
def test_a_top_that_gets_the_unfavourable_decision_is_reported_and_its_remedy_works(settings, remedy):
    table = LOANS.assign(rank=LOANS["p"].rank(method="first") / len(LOANS))
    result = assess(table, top=300, **settings)
    assert says(result, "All the others, 90% of the rows, get the favourable one")
    assert says(result, f"its negative as score, with higher_score_means={remedy}.")
    mended = assess(table.assign(s=-table["rank"]), top=300, score="s", higher_score_means=remedy, favorable=remedy)
    assert_favorable_rates(mended, table["rank"] <= 0.1)
    assert not says(mended, "unfavourable decision")


@pytest.mark.spark
def test_the_sql_that_the_manual_and_the_warnings_propose_works():
    lowest = {"sql": "-p AS safety", "score": "safety", "higher_score_means": "non_event", "favorable": "non_event"}
    assert_favorable_rates(assess(**lowest, top=150), LOANS["p"].rank(method="min") <= 150)
    filled = {"sql": "if(hired = 'Y', 'yes', 'no') AS offer", "decision": "offer", "favorable_decision": "yes"}
    assert_favorable_rates(assess(LOANS.assign(hired=np.where(APPROVED, "Y", None)), **filled), APPROVED)
    with pytest.raises(fairness.InputError, match="kept_c") as raised:
        assess(**SCORE, sql="kept_c + 1 AS q", by="q")
    assert "__" not in str(raised.value)


def test_blank_refusals_do_not_pass_and_the_warning_says_what_to_do():
    table = LOANS.assign(hired=np.where(APPROVED, "Y", None))
    result = assess(table, decision="hired", favorable_decision="Y", checks=[IMPACT])
    assert statuses(result) == ["inconclusive"]
    assert any(f"{(~APPROVED).sum():,} rows" in each and "in hired means no" in each for each in result.findings)
    assert not says(assess(LOANS.assign(fico=LOANS["fico"].where(APPROVED)), **SCORE), "means no")


@pytest.mark.parametrize("cutoff", [0, 1])
def test_one_decision_for_all_passes_no_check_on_decisions(cutoff):
    checks = ["demographic_parity <= 0.1", "equalized_odds <= 0.1", "predictive_parity <= 0.5", "rows >= 10"]
    result = assess(predicted_variables="p", cutoff=cutoff, **OUTCOME, checks=checks)
    assert statuses(result) == ["inconclusive", "inconclusive", "pass", "pass"]
    assert "gets the same decision" in result.tables["checks"]["note"][0]


def test_one_decision_for_all_known_groups_does_not_pass():
    assert statuses(assess(LOANS.assign(g=LOANS["g"].where(APPROVED)), **SCORE, checks=[IMPACT])) == ["inconclusive"]


def test_outcomes_of_approved_loans_alone_pass_no_check_that_needs_outcomes():
    checks = ["equalized_odds <= 0.5", "equal_opportunity <= 0.5", "equal_accuracy <= 0.5", "demographic_parity <= 0.5"]
    result = assess(LOANS.assign(bad=LOANS["bad"].where(APPROVED)), **SCORE, **OUTCOME, checks=checks)
    assert statuses(result) == ["inconclusive"] * 3 + ["pass"]
    assert says(result, f"known for {APPROVED.sum():,} rows, all with the same decision")
    complete = assess(**SCORE, **OUTCOME, checks=checks)
    assert statuses(complete) == ["pass"] * 4
    assert not says(complete, "same decision")


def test_unmatched_rows_that_are_mostly_declines_are_reported():
    known = (APPROVED & (LOANS["id"] % 10 > 0)) | (LOANS["id"] % 50 == 1)
    result = assess(LOANS.drop(columns="g"), **SCORE, join_table=LOANS.loc[known, ["id", "g"]], join_on="id")
    assert says(
        result, f"favourable rate is {APPROVED[~known].mean():.1%}, against {APPROVED[known].mean():.1%} where g"
    )


@pytest.mark.parametrize("unknown", [15, 150])
def test_rows_that_are_unknown_at_random_are_seldom_reported_and_unknown_declines_always(unknown):
    false_alarms = found = 0
    for seed in range(15):
        table = loans(600, seed).assign(w=np.random.default_rng(seed).lognormal(0, 0.5, 600))
        at_random = table.assign(g=table["g"].mask(table.index < unknown))
        false_alarms += says(assess(at_random, **SCORE, weight="w"), "where g is known")
        declines = table.index.isin(table.index[table["action"] == "Declined"][:unknown])
        found += says(assess(table.assign(g=table["g"].mask(declines)), **SCORE, weight="w"), "where g is known")
    assert (false_alarms, found) == (0, 15)


CLASSES = LOANS.assign(c=np.digitize(-LOANS["fico"], [-660, -600]), y=np.nan)
PENDING = {"response": "y", "labels_pending": True}


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (CLASSES, {"event": 2}),
        (CLASSES, {"event": 2, **PENDING}),
        (CLASSES.assign(y=np.where(CLASSES["id"] < 5, 0, np.nan)), {"event": 2, **PENDING}),
        (CLASSES.assign(c=CLASSES["c"] + 1), {"event": 3, "response_levels": [1, 2, 3]}),
        (CLASSES.assign(c=CLASSES["c"] + 1), {"event": 3, "response_levels": [1, 2, 3], **PENDING}),
    ],
)
def test_numbered_classes_need_no_outcomes(table, settings):
    assert_favorable_rates(
        assess(table, predicted_variables="c", favorable="non_event", **settings), LOANS["fico"] > 600
    )


def test_a_batch_that_lacks_the_numbered_event_is_not_misread_in_silence():
    assert says(assess(CLASSES[CLASSES["c"] < 2], predicted_variables="c", event=2, **PENDING), "holds only 0 and 1")


@pytest.mark.parametrize(
    ("levels", "are_lists"),
    [
        *(([between.join(["muslim", "gay"]), "muslim", "gay"], True) for between in (";", ", ", "|")),
        (["a;b", "b;c", "a;c", "a;b;c"], True),
        (["White, non-Hispanic", "Black, non-Hispanic", "White, Hispanic", "Black, Hispanic", "Hispanic"], False),
        (["White, non-Hispanic", "White, Hispanic", "Hispanic, any race", "White"], False),
        (["Asian/Pacific Islander", "Asian", "Pacific Islander"], False),
        (["1,5", "1", "5", "[18, 25]", "[25, 45]"], False),
    ],
)
def test_groups_that_look_like_delimited_lists_are_reported(levels, are_lists):
    assert says(assess(LOANS.assign(g=np.resize(levels, len(LOANS))), **SCORE), "look like lists") == are_lists


@pytest.mark.parametrize("earlier", [0, 20])
def test_outcomes_in_a_second_table_may_all_be_pending(engine, earlier):
    outcomes = LOANS[["id", "bad"]].assign(id=-1 - LOANS["id"])[:earlier]
    job = {**SCORE, **OUTCOME, "join_on": "id", "labels_pending": True, "checks": ["equalized_odds <= 0.1"]}
    result = assess(LOANS.drop(columns="bad"), join_table=outcomes, **job)
    assert_favorable_rates(result, APPROVED)
    assert statuses(result) == ["inconclusive"]
    assert says(result, "The outcomes are pending")
    with pytest.raises(fairness.InputError, match="No row has a partner"):
        assess(LOANS.drop(columns=["bad", "g"]), join_table=outcomes.assign(g="a"), **job)


@pytest.mark.parametrize("kind", [int, float, bool, object, "category"])
@pytest.mark.parametrize("name", ["outcomes.csv", "outcomes.parquet"])
def test_a_file_of_outcomes_may_still_be_empty(tmp_path, name, kind):
    empty = LOANS[["id", "bad"]][:0].astype({"bad": kind})
    (empty.to_csv if name.endswith("csv") else empty.to_parquet)(tmp_path / name, index=False)
    job = {**SCORE, **OUTCOME, "join_table": tmp_path / name, "join_on": "id", "labels_pending": True}
    assert_favorable_rates(assess(LOANS.drop(columns="bad"), **job), APPROVED)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"predicted_variables": "action", "event": "Approved", "top": "5%"}, "leave out top"),
        ({"predicted_variables": "fico"}, "set favorable to lower or higher"),
        ({"predicted_variables": "decile", "event": 2}, "list them all in response_levels"),
        ({"predicted_variables": "decile", "event": 1}, "list them all in response_levels"),
        ({"response": "action", "event": "Approved"}, "give it as decision instead of response, with favorable_dec"),
        ({**SCORE, "response": "bad", "event": "0,1"}, "use a list"),
        ({**SCORE, "response": "bad", "event": "0,1", "response_levels": [0, 1, 2]}, "use a list"),
        ({"decision": "action", "favorable_decision": "Approved,Counteroffer"}, "use a list"),
        ({**SCORE, "by": "quarter(day)"}, "with sql"),
        ({**SCORE, **OUTCOME, "pool": {"bad": {"late": [1]}}}, "list them all in event"),
        ({"predicted_variables": "few_vectors", **OUTCOME}, "lists of numbers that were saved as text"),
        ({"predicted_variables": "vectors", **OUTCOME}, "lists of numbers that were saved as text"),
        ({"predicted_variables": "p", "response": "bad", "response_levels": [1, 0]}, "event is required"),
    ],
)
def test_an_error_names_the_setting_that_takes_the_table(tmp_path, settings, words):
    vectors = [str([1 - p, p]) for p in np.linspace(0, 1, len(LOANS)).tolist()]
    table = LOANS.assign(decile=LOANS["id"] % 10 + 1, vectors=vectors, few_vectors=np.resize(vectors[:9], len(LOANS)))
    table.to_csv(tmp_path / "loans.csv", index=False)
    with pytest.raises(fairness.InputError, match=words):
        assess(tmp_path / "loans.csv", **settings)


def test_a_model_without_probabilities_has_no_top():
    with pytest.raises(fairness.InputError, match="gives classes, not probabilities, so top"):
        assess(model_table=LinearSVC().fit(LOANS[["p"]], LOANS["bad"]), **OUTCOME, top="5%")


def test_a_cutoff_beside_predicted_classes_is_not_ignored_in_silence():
    table = pd.DataFrame({"g": [*"aabb"] * 10, "y": ["yes", "no"] * 20, "said": ["yes", "no"] * 20})
    settings = {"sensitive_variable": "g", "response": "y", "event": "yes", "predicted_variables": "said"}
    assert "cutoff had no effect" in fairness.assess_bias(table, cutoff=0.3, **settings).findings[0]
    assert "cutoff" not in " ".join(fairness.assess_bias(table, **settings).findings)
