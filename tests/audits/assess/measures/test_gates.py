"""Inputs on which a gate could pass on a wrong number."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from fairness import assess_bias, compare_runs
from tests.audits.assess.measures.from_rows import assessed, decisions
from tests.audits.assess.row_level import indexed

SCORED = {"sensitive_variable": "g", "predicted_variables": "p"}
IMPACT_CHECK = {"favorable": "event", "checks": ["disparate_impact >= 0.8", "rows >= 1"]}


def test_rows_that_missing_level_names_are_unknown_in_every_table():
    rows = pd.DataFrame({"g": ["a", "b", None, None] * 50, "age": [20, 60, 20, None] * 50, "p": [0.2, 0.8] * 100})
    result = assess_bias(
        rows, **SCORED, bands={"age": [40]}, intersections=True, missing_level="Unknown", checks="unknown_share <= 30%"
    )
    checks = result.tables["checks"].set_index("variable")
    assert checks["value"].to_dict() == {"g": 0.5, "age": 0.25, "g x age": 0.5}
    assert checks["status"].tolist() == ["fail", "pass", "fail"]
    unknown = {"g": 100, "age": 50, "g x age": 100}
    assert result.tables["impact"].groupby("variable")["unknown"].first().to_dict() == unknown
    assert result.tables["data_quality"].groupby("variable")["missing_sensitive"].sum().to_dict() == unknown
    assert result.findings[0].startswith("g is missing or 'Unknown' in 100 rows, 50% of those used.")


def test_three_weighted_rows_count_as_two():
    rows = decisions({"a": (1, 3), "b": (500, 1000)}).assign(w=[10, 1000, 1000] + [100] * 1000)
    result = assessed(rows, **IMPACT_CHECK)
    size = 2010**2 / (10**2 + 2 * 1000**2)
    found = indexed(result, "group_intervals", "level", "metric").loc["a", "selection_rate"]
    assert [found["ci_low"], found["ci_high"]] == pytest.approx(
        proportion_confint(size * 10 / 2010, size, 0.05, "wilson")
    )
    assert result.tables["checks"]["status"][0] == "inconclusive"


def test_a_group_under_min_impact_share_is_set_aside_from_every_impact_ratio():
    rows = decisions({"a": (1000, 5000), "b": (960, 4900), "c": (4, 100)})
    result = assessed(rows, **IMPACT_CHECK, min_impact_share=0.02)
    ratio = (960 / 4900) / (1000 / 5000)
    assert result.tables["impact"]["impact_ratio"].min() == pytest.approx(ratio)
    assert indexed(result, "cutoff_tradeoff", "cutoff").loc[0.5, "disparate_impact"] == pytest.approx(ratio)
    check = result.tables["checks"].iloc[0]
    assert (check["value"], check["status"], check["compare"]) == (pytest.approx(ratio), "pass", "b")
    assert check["note"] == "set aside under min_impact_share: 'c'"
    assert "Set aside from impact ratios for having under 2% of the rows: g 'c'." in result.findings


def test_a_group_that_is_small_only_for_its_lost_rows_keeps_the_check_from_passing():
    rows = pd.DataFrame({"g": list("aabbcc"), "p": [0.9, 0.1] * 2 + [0.1, None], "n": [2000] * 4 + [50, 3000]})
    result = assess_bias(rows, **SCORED, **IMPACT_CHECK, frequency="n", min_impact_share=0.02)
    assert result.tables["checks"]["status"][0] == "inconclusive"


def test_amounts_that_are_huge_beside_their_spread_keep_their_intervals(engine):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"g": ["a", "b"] * 300, "year": np.repeat([0, 1], 300), "p": random.normal(0, 500, 600)})
    rows = rows.assign(
        p=rows.p + [0, 150] * 300, y=random.normal(0, 400, 600), w=random.uniform(1, 2, 600), s=[0, 0, 1] * 200
    )
    offset = 1.7e9 * (1 + rows["year"])
    for settings in ({}, {"weight": "w", "control_variable": "s"}):
        near_zero, shifted = (
            assess_bias(table, **SCORED, response="y", by="year", **settings)
            for table in (rows, rows.assign(p=rows.p + offset, y=rows.y + offset))
        )
        for name in {"comparisons", "controlled"} & set(shifted.tables):
            expected, found = (
                result.tables[name].query("metric != 'msle' and metric != 'rmsle'").filter(regex="^difference|p_value")
                for result in (near_zero, shifted)
            )
            pd.testing.assert_frame_equal(found, expected, rtol=1e-5)
        if not settings:
            first_year = rows[rows.year == 0]
            welch = stats.ttest_ind(*(group.p for _, group in first_year.groupby("g")), equal_var=False)
            assert shifted.tables["comparisons"]["p_value"][0] == pytest.approx(welch.pvalue)


@pytest.fixture(scope="module")
def applicants():
    """A high score means a good payer, and b scores lower."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"g": ["a", "b"] * 500, "score": random.normal([690, 630] * 500, 50)})
    return rows.assign(bad=(random.random(1000) < stats.norm.cdf((620 - rows.score) / 50)).astype(int))


@pytest.mark.parametrize("sql", ["score >= 660 AS approve", "int(score < 660) AS decline", "1 - score / 1000 AS p_bad"])
def test_predictions_that_run_backwards_fail_every_parity_check(spark, applicants, sql):
    settings = IMPACT_CHECK | {"checks": ["disparate_impact >= 0", "rows >= 1"]}
    result = assess_bias(applicants, sensitive_variable="g", response="bad", event=0, sql=sql, **settings)
    assert result.findings[0].startswith("The predictions run backwards")
    assert result.tables["checks"]["status"].tolist() == ["fail", "pass"]
    assert "the predictions run backwards" in result.tables["checks"]["note"][0]
    assert compare_runs(result, result, checks="demographic_parity_change <= 1").verdict == "fail"


def test_one_month_that_runs_backwards_fails_alone(applicants):
    rows = applicants.assign(month=np.repeat([1, 2, 3, 4], 250), p=1 - applicants.score / 1000)
    rows.loc[rows.month == 4, "p"] = rows.score / 1000
    result = assess_bias(rows, **SCORED, response="bad", event=1, by="month", checks="predictive_parity <= 0.5")
    assert result.findings[0].startswith("[month 4] The predictions run backwards")
    assert result.tables["checks"]["status"].tolist() == ["pass", "pass", "pass", "fail"]
    assert compare_runs(result, result, checks="predictive_parity_change <= 1").verdict == "fail"


def test_zeros_and_ones_for_the_event_zero_pass_no_check_until_they_are_labels(spark):
    rows = pd.DataFrame({"g": list("aabb"), "p": [1, 0, 1, 0], "n": [950, 50, 990, 10]})
    settings = {"sensitive_variable": "g", "event": 0, "frequency": "n", **IMPACT_CHECK}
    result = assess_bias(rows, predicted_variables="p", **settings)
    assert result.findings[0].startswith("p holds only 0 and 1 and was read as the probability of the event 0")
    assert result.tables["checks"]["status"].tolist() == ["fail", "pass"]
    assert "Give it as decision" in result.findings[0]
    recorded = assess_bias(rows, sensitive_variable="g", frequency="n", decision="p", favorable_decision=0)
    assert recorded.tables["group_metrics"]["favorable_rate"].tolist() == [0.05, 0.01]
    mended = assess_bias(rows, predicted_variables="p", sql="string(int(p)) AS p", **settings)
    assert mended.tables["group_metrics"]["favorable_rate"].tolist() == [0.05, 0.01]
    assert mended.findings[0].startswith("p is read as the predicted outcome")
    coded = assess_bias(rows, predicted_variables="denied", code="denied = p;", **settings)
    assert coded.findings[0].startswith("denied holds only 0 and 1")


def test_zeros_and_ones_that_the_response_bears_out_are_inconclusive(applicants):
    rows = applicants.assign(p=(applicants.score >= 660).astype(int))
    result = assess_bias(rows, **SCORED, response="bad", event=0, checks="demographic_parity <= 0.9")
    assert (result.verdict, result.passed) == ("inconclusive", True)


def test_classes_that_are_numbers_are_not_taken_for_amounts_in_silence():
    rows = pd.DataFrame({"g": ["a", "b"] * 30, "y": [0, 1, 2] * 20, "p": [0, 1, 2, 2] * 15})
    finding = assess_bias(rows, **SCORED, response="y").findings[0]
    assert finding.startswith("y holds a few whole numbers, and was assessed as an amount")
    assert "If they are classes, set event." in finding
    mended = assess_bias(rows, **SCORED, response="y", event=2)
    assert mended.tables["group_metrics"]["selection_rate"].tolist() == [0.5, 0.5]
    for classes in (rows.assign(y=rows.y * 50), rows.assign(p=rows.p / 3)):
        assert "whole numbers" in assess_bias(classes, **SCORED, response="y").findings[0]
    for amounts, settings in ((rows, {"task": "regression"}), (rows.assign(p=rows.p + 0.5), {})):
        assert not any(
            "whole numbers" in each for each in assess_bias(amounts, **SCORED, response="y", **settings).findings
        )


def test_the_month_that_failed_leads_the_findings_of_twenty():
    """Every month also warns of missing values, which must not push the failure off the terminal either."""
    counts = [
        (month, g, p, 20 if (month, g, p) == (20, "b", 0.9) else 500)
        for month in range(1, 21)
        for g in ("a", "b", None)
        for p in (0.9, 0.1)
    ]
    rows = pd.DataFrame(counts, columns=["month", "g", "p", "n"])
    findings = assess_bias(rows, **SCORED, **IMPACT_CHECK, frequency="n", by="month").findings
    assert findings[0].startswith("[month 20] g is missing in 1,000 rows, 40%")
    assert findings[1].startswith("[month 1 (and similarly 2, 3, 4 and 15 more)] g is missing in 1,000 rows, 33%")
    assert "fails for g in month 20: the favourable rate is 3.8% for b against 50.0% for a" in findings[2]
    assert sum("g is missing" in finding for finding in findings) == 2
