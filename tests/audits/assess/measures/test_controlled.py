import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep

from fairness import assess_bias
from tests.audits.assess.measures.from_rows import assessed, decisions, random_rows
from tests.audits.assess.row_level import assert_has, close, indexed

# b does better than a in each department, but applies to the harder one.
SIMPSON = {("a", "easy"): (560, 800), ("a", "hard"): (40, 200), ("b", "easy"): (80, 100), ("b", "hard"): (210, 700)}


def stratified(counts, **settings):
    return assessed(decisions(counts, ("g", "s")), **settings)


def controlled(result, level="b", metric="selection_rate"):
    return indexed(result, "controlled", "level", "metric").loc[level, metric]


def test_a_reversal_is_found_and_agrees_with_statsmodels():
    result = stratified(SIMPSON)
    row, expected = controlled(result), StratifiedTable([[[80, 20], [560, 240]], [[210, 490], [40, 160]]])
    assert_has(row, {"crude_difference": 290 / 800 - 0.6, "difference": 0.1, "odds_ratio": expected.oddsratio_pooled})
    assert [row["odds_ratio_low"], row["odds_ratio_high"]] == close(list(expected.oddsratio_pooled_confint()))
    assert row["p_value"] == close(expected.test_null_odds().pvalue)
    assert row["reversed"]
    assert any("controlling for s reverses the gap in selection rate of b against a" in f for f in result.findings)
    easy = indexed(result, "strata", "stratum", "metric").loc["easy", "selection_rate"]
    interval = confint_proportions_2indep(80, 100, 560, 800, method="newcomb")
    assert [easy["difference_low"], easy["difference_high"]] == close(list(interval))
    assert "no stratum has non-events" in controlled(result, metric="fpr")["note"]


def test_a_gap_that_vanishes_is_accounted_for_and_one_that_stays_is_not():
    vanishing = stratified(SIMPSON | {("b", "easy"): (70, 100), ("b", "hard"): (140, 700)})
    assert not controlled(vanishing)["reversed"]
    assert any("accounts for most" in finding for finding in vanishing.findings)
    staying = stratified(SIMPSON | {("b", "easy"): (200, 400), ("b", "hard"): (5, 100)})
    (finding,) = (finding for finding in staying.findings if "controlling" in finding and "selection rate" in finding)
    assert "does not remove the gap" in finding
    assert finding.endswith("A statistically significant gap remains.")
    assert not any("gap remains" in finding for finding in vanishing.findings)


def test_a_gap_that_remains_within_bands_comes_with_a_warning():
    """The price depends on income alone, and b earns less than a within each band too."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"g": ["a", "b"] * 2000, "income": rng.normal(50, 15, 4000) - [0, 15] * 2000})
    rows["price"] = 10 - 0.1 * rows["income"] + rng.normal(0, 0.2, 4000)
    settings = {"predicted_variables": "price", "task": "regression", "bands": {"income": [45]}}
    result = assess_bias(rows, sensitive_variable="g", control_variable="income", **settings)
    (finding,) = (finding for finding in result.findings if "controlling" in finding)
    assert "A statistically significant gap remains. income is controlled for only in bands." in finding


def test_a_stratum_without_the_reference_is_null_and_is_left_out():
    result = stratified(SIMPSON | {("b", "new"): (5, 9)})
    row = indexed(result, "strata", "stratum", "metric").loc["new", "selection_rate"]
    assert_has(row, {"value": 5 / 9, "difference": np.nan, "difference_low": np.nan})
    assert "the reference has no" in row["note"]
    assert_has(controlled(result), {"difference": 0.1, "strata_used": 2})
    assert "9 rows" in controlled(result)["note"]


def test_too_few_groups_give_no_figures():
    assert stratified(SIMPSON, min_group_size=900).tables["controlled"].empty
    assert stratified(SIMPSON, min_group_size=9000).tables["strata"].empty
    absent = controlled(stratified(SIMPSON, min_group_size=900, reference_level="b"), "a")
    assert_has(absent, {"crude_difference": np.nan, "difference": np.nan})
    assert "controlled" not in assessed(random_rows(0)).tables


@pytest.mark.parametrize("name", ["strata", "controlled", "impact"])
def test_the_scale_of_the_weights_changes_nothing(name):
    rows = random_rows(4).assign(s=["x", "y", "z"] * 200)
    pd.testing.assert_frame_equal(assessed(rows).tables[name], assessed(rows.assign(w=rows.w / 1e4)).tables[name])


def test_a_regression_compares_mean_predictions():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"g": ["a", "a", "b"] * 100, "s": ["x"] * 120 + ["y"] * 180, "p": rng.normal(-5, 3, 300)})
    result = assess_bias(rows, sensitive_variable="g", predicted_variables="p", task="regression", control_variable="s")
    tests = [stats.ttest_ind(s.p[s.g == "b"], s.p[s.g == "a"], equal_var=False) for _, s in rows.groupby("s")]
    found = result.tables["strata"][["difference_low", "difference_high"]].to_numpy()
    assert found == close(np.array([test.confidence_interval() for test in tests]))
    assert controlled(result, metric="mean_prediction")["difference"] == close(found.mean(axis=1) @ [0.4, 0.6])
    assert set(result.tables["impact"]["median"]) == {rows.p.median()}
