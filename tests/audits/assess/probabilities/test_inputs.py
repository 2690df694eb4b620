"""Probabilities as people really have them, and what the result says of them."""

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness.cli.main import main
from tests.audits.assess.probabilities.populations import BINARY, COLUMNS, LEVELS, PROBABILITIES, applicants

GATE = {"checks": "disparate_impact >= 0.5"}


def assess(frame, probabilities=PROBABILITIES, **settings):
    return fairness.assess_bias(frame, group_probabilities=probabilities, **BINARY | settings)


def finding(result, words):
    (found,) = (each for each in result.findings if words in each)
    return found


def groups(result, table="group_metrics"):
    return result.tables[table].set_index("level")


@pytest.mark.parametrize(
    "given",
    [
        "race: White=p_white, Black=p_black,Asian=p_asian",
        ["race:White=p_white", "race: Black=p_black", "race=Asian=p_asian"],
        {"race": "White=p_white,Black=p_black,Asian=p_asian"},
    ],
)
def test_each_way_of_writing_the_setting(given):
    assert assess(applicants(rows=200), given).settings["group_probabilities"] == {
        "race": {level: [column] for level, column in PROBABILITIES["race"].items()}
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group_probabilities": "p_white"}, "write each one as in race: White=p_white"),
        ({"group_probabilities": "race: A=p_white,B=p_white"}, "the column 'p_white' twice"),
        ({"group_probabilities": {"race": {"A": "p_white", "a": "p_black"}}}, "the group 'a' twice"),
        ({"group_probabilities": {"race": {"(other)": "p_white"}}}, "kept for rows in no named group"),
        ({"group_probabilities": {"race": [f"p{at}" for at in range(13)]}}, "13 groups, and the limit is 12"),
        ({"group_probabilities": "race: A=p_whit"}, "p_whit.*Did you mean 'p_white'"),
        ({"group_probabilities": "race: A=sex"}, "group_probabilities needs numbers"),
        ({"sensitive_variable": "race"}, "cannot be in sensitive_variable too"),
        ({"pool": "race: Minority=Black,Asian"}, "give one group several columns"),
        ({"intersections": "race x sex"}, "give that column as by"),
        ({"intersections": True}, "cannot be crossed"),
        ({"control_variable": "sex"}, "give it as a feature"),
        ({"missing_level": "white"}, "is also a group of race"),
        ({"reference_level": "Whit"}, "race has 'White', 'Black' and 'Asian'"),
        ({"checks": "sex: equalized_odds <= 0.1"}, "Those are 'race'.$"),
        ({"self_reported": "sex=truth"}, "which of 'race' the column 'truth' reports"),
        ({"self_reported": "sex"}, "It has 'F' and 'M', and the groups are 'White'"),
        ({"group_probabilities": None, "sensitive_variable": "sex", "self_reported": "truth"}, "needs group_prob"),
        ({"group_probabilities": None}, "sensitive_variable is required"),
    ],
)
def test_settings_that_are_refused(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        fairness.assess_bias(applicants(rows=200), **{"group_probabilities": PROBABILITIES, **BINARY, **settings})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda b: 100 * b, "If these are percentages, divide each column by 100"),
        (lambda b: b.mask(b < 1e-4, -9), "values from -9 to .* make it a missing value"),
        (lambda b: b.mask(b > 0.99, np.inf), "to inf"),
        (lambda b: b.assign(p_asian=b["p_black"] + b["p_asian"]), "add up to more than 1 in .* as much as 2"),
        (lambda b: b.assign(p_asian=np.nan), "'p_asian', which no row has a value in"),
    ],
)
def test_numbers_that_are_no_probabilities(change, message):
    frame = applicants()
    frame[COLUMNS] = change(frame[COLUMNS])
    with pytest.raises(fairness.InputError, match=message):
        assess(frame)


def test_rounded_probabilities_make_no_remainder():
    frame = applicants()
    result = assess(frame.round(dict.fromkeys(COLUMNS, 2)), checks="rows >= 3000")
    assert list(groups(result).index) == LEVELS
    assert groups(result)["fpr"].tolist() == pytest.approx(groups(assess(frame))["fpr"].tolist(), abs=0.005)
    assert result.verdict == "pass"


def test_a_remainder_is_the_group_that_was_left_out():
    frame = applicants()
    result = assess(frame, "race: White=p_white,Black=p_black")
    assert list(groups(result).index) == ["White", "Black", "(other)"]
    assert groups(result)["fpr"].tolist() == pytest.approx(groups(assess(frame))["fpr"].tolist())
    assert f"(other), with {frame['p_asian'].mean():.1%} of the rows" in result.findings[0]


def test_rows_without_probabilities_are_listed_and_counted():
    frame = applicants()
    frame.loc[:299, COLUMNS], frame.loc[300:309, "p_black"], frame.loc[310:316, COLUMNS] = np.nan, np.nan, 0
    result = assess(frame, checks="unknown_share <= 10%")
    assert groups(result).loc["(missing)", ["n", "selection_rate"]].tolist() == pytest.approx(
        [310, (frame["p"][:310] >= 0.5).mean()]
    )
    assert finding(result, "race is missing in 310 rows")
    assert finding(result, "missing, but not all, in 10 rows")
    assert finding(result, "Every probability of race is 0 in 7 rows")
    assert result.verdict == "fail"


def with_faint_group(frame, highest=0.03):
    faint = np.random.default_rng(2).uniform(0, highest, len(frame))
    return frame.assign(**frame[COLUMNS].mul(1 - faint, axis=0), p_faint=faint)


@pytest.mark.parametrize("estimator", ["both", "weighted"])
def test_a_group_whose_probabilities_say_too_little_is_set_aside_and_holds_back_a_pass(estimator):
    frame, named = with_faint_group(applicants()), {"race": PROBABILITIES["race"] | {"Faint": "p_faint"}}
    result = assess(frame, named, group_estimator=estimator, **GATE)
    assert "'Faint' is never above 0.03" in finding(result, "never above")
    assert "'Faint'" in finding(result, "too uninformative")
    assert result.tables["checks"]["note"][0].startswith("met, but 'Faint' could not be compared")
    assert result.verdict == "inconclusive"
    assert assess(frame, named, min_group_size=100, **GATE).verdict == "pass"
    assert assess(frame, **GATE).verdict == "pass"


@pytest.mark.parametrize("named", [PROBABILITIES, "race: White=p_white,Asian=p_asian"], ids=["named", "remainder"])
def test_a_gross_gap_is_not_set_aside_for_uninformative_probabilities(named):
    frame = applicants(rows=400, rates=(0.8, 0.03, 0.8), shares=(0.55, 0.15, 0.3), concentration=1.5)
    result = assess(frame, named, checks="disparate_impact >= 0.8")
    level = "Black" if named is PROBABILITIES else "(other)"
    assert groups(result, "proxy_groups").loc[level, "equivalent_rows"] < 30
    assert result.tables["checks"].loc[0, ["status", "compare"]].tolist() == ["fail", level]


def test_an_uninformative_reference_is_refused():
    named = {"race": PROBABILITIES["race"] | {"Faint": "p_faint"}}
    with pytest.raises(fairness.InputError, match="say too little of reference_level 'Faint'"):
        assess(with_faint_group(applicants()), named, reference_level="Faint")


def test_a_comparison_knows_the_same_rows_and_judges_separate_ones_under_each_estimator():
    check = {"checks": "disparate_impact_change >= -0.05"}
    frame = applicants(rows=30_000).round(dict.fromkeys(COLUMNS, 3))
    harsher = frame.assign(p=frame["p"].mask((frame["truth"] == "Black") & (frame.index % 5 == 0), 0.1))
    before = assess(frame)
    same_rows = fairness.compare_runs(before, assess(harsher), **check)
    assert same_rows.verdict == "fail"
    assert same_rows.tables["checks"]["ci_low"].isna().all()
    later = assess(applicants(1, rows=30_000, rates=(0.6, 0.3, 0.55)))
    separate = fairness.compare_runs(before, later, **check)
    assert separate.verdict == "fail"
    assert finding(separate, "estimated from probabilities")


def test_probabilities_that_are_the_same_for_everyone_cannot_pass():
    result = assess(applicants().assign(p_white=0.6, p_black=0.3, p_asian=0.1), group_estimator="weighted", **GATE)
    assert result.verdict == "fail"
    linear = result.tables["proxy_estimates"].query("estimator == 'linear'")
    assert linear["value"].isna().all()
    assert set(linear["note"]) == {"its probabilities follow from those of other groups"}


def test_a_linear_estimate_outside_its_range_is_reported_and_not_clipped():
    frame = applicants()
    frame["p"] = np.where(frame["p_black"] > 0.4, 0.1, 0.9)
    result = assess(frame, **GATE)
    expected = np.linalg.lstsq(frame[COLUMNS], frame["p"] > 0.5)[0]
    assert expected[1] < 0
    assert groups(result)["favorable_rate"].tolist() == pytest.approx(expected)
    assert "not clipped" in finding(result, "The linear estimate of the favourable rate is")
    assert result.verdict == "fail"


def test_what_needs_the_order_of_the_scores_is_null_with_the_reason():
    result = assess(applicants())
    assert groups(result)[["auc", "lift", "calibration_error"]].isna().all(axis=None)
    assert "group probabilities give only rates and means: no auc" in groups(result)["note"]["White"]
    assert result.tables["overall"]["auc"].notna().all()
    assert result.tables["roc"].empty
    assert "(all)" not in result._report_html()


def test_self_reports_give_the_calibration_and_the_true_rates():
    frame = applicants(rows=30_000)
    frame["said"] = frame["truth"].str.upper().where(frame.index % 3 == 0).mask(frame.index % 300 == 0, "Declined")
    result, rows = assess(frame, self_reported="said"), frame[(frame.index % 3 == 0) & (frame.index % 300 > 0)]
    calibration = result.tables["proxy_calibration"].query("level == 'Black'")
    bins = rows.assign(is_black=rows["truth"] == "Black").groupby((rows["p_black"] * 10).clip(upper=9).astype(int))
    assert calibration["n"].tolist() == bins.size().tolist()
    assert calibration["reported_share"].tolist() == pytest.approx(bins["is_black"].mean().tolist())
    assert calibration["mean_probability"].tolist() == pytest.approx(bins["p_black"].mean().tolist())
    linear = result.tables["proxy_validation"].query("metric == 'favorable_rate' and estimator == 'linear'")
    assert linear["reported"].tolist() == pytest.approx(
        (rows["p"] >= 0.5).groupby(rows["truth"]).mean()[LEVELS].tolist()
    )
    assert linear["estimate"].tolist() == pytest.approx(np.linalg.lstsq(rows[COLUMNS], rows["p"] >= 0.5)[0])
    assert "'Declined'" in finding(result, "In 100 rows, the reported race is none of the groups")
    assert finding(result, "contradict the weighted estimator's assumption, and not the linear one's")
    committed = assess(frame, self_reported="said", group_estimator="weighted", **GATE)
    assert "contradict the weighted" in committed.findings[0]
    assert committed.tables["checks"]["note"][0].startswith("met, but the self-reported groups contradict")
    assert assess(frame, self_reported="said", group_estimator="linear", **GATE).verdict == "pass"


def test_a_check_cannot_pass_where_the_reports_lie_outside_both_estimates():
    frame = applicants(rows=40_000)
    frame.loc[:24_999, COLUMNS] = frame.loc[:24_999, COLUMNS].to_numpy()[::-1]
    assert assess(frame, checks="disparate_impact >= 0.8").verdict == "pass"
    assert assess(frame, checks="disparate_impact >= 0.8", self_reported="truth").verdict == "inconclusive"


@pytest.mark.parametrize(("spelled", "meaning"), [("African American", "Black"), ("Not provided", "(missing)")])
def test_reports_in_other_words_are_not_guessed_at_and_pool_says_what_they_mean(spelled, meaning):
    frame = applicants(rows=10_000)
    frame.loc[0, COLUMNS] = [0.5, 0.2, 0.1]
    frame["said"] = frame["truth"].mask(
        frame["truth"] == "Black" if meaning == "Black" else frame.index % 2 == 0, spelled
    )
    unclear = assess(frame, self_reported="said")
    assert spelled in finding(unclear, "was not used to test the estimates")
    assert unclear.tables["proxy_validation"].empty
    pooled = assess(frame, self_reported="said", pool=f"said: {meaning}={spelled}")
    clean = assess(frame.replace({"said": {spelled: meaning}}), self_reported="said")
    pd.testing.assert_frame_equal(pooled.tables["proxy_validation"], clean.tables["proxy_validation"])
    assert finding(pooled, "no statistically significant miscalibration")


def test_probabilities_cut_at_a_threshold_are_found_to_be_miscalibrated():
    frame = applicants()
    frame[COLUMNS] = np.eye(3)[frame[COLUMNS].to_numpy().argmax(axis=1)]
    assert "do not match the reports" in assess(frame, self_reported="truth").findings[0]


def test_a_saved_run_is_logged_opened_and_compared(mlflow_client, tmp_path):
    flags = ["--response=y", "--event=1", "--predicted-variables=p", "--favorable=event", "--self-reported=truth"]
    for name, rates in (("before", (0.6, 0.6, 0.6)), ("after", (0.6, 0.2, 0.6))):
        applicants(len(name), rows=8000, rates=rates).to_csv(tmp_path / f"{name}.csv", index=False)
        probabilities = "--group-probabilities=race: White=p_white,Black=p_black,Asian=p_asian"
        assert main(["assess", f"--table={name}.csv", probabilities, *flags, f"--output={name}"]) == 0
    after = fairness.load("after")
    (run, _) = mlflow_client.search_runs([each.experiment_id for each in mlflow_client.search_experiments()])
    assert run.data.metrics["group/race/Black/n"] == pytest.approx(pd.read_csv("after.csv")["p_black"].sum())
    assert "The weighted estimator assumes" in after._report_html()
    assert "worse" in fairness.compare_runs("before", after).findings[1]
