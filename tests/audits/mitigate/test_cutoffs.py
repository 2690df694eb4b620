"""A search with predictions only: other cutoffs, the bound on cutoffs for each group, and what is published."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.audits.mitigate.deciding import cutoffs_at, round_between
from fairness.audits.registry import DECLARATIONS

SETTINGS = {"sensitive_variable": "group", "response": "y", "event": 1}
ON_P = {**SETTINGS, "predicted_variables": "p", "favorable": "non_event"}


def borrowers(rows=6000, offset=0.0, seed=0):
    """`p` is the true risk of default, which is higher in two of the groups."""
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    p = expit(random.normal(size=rows) + 0.4 * group + offset)
    names = np.array(["a", "b", "<i>c"])[group]
    return pd.DataFrame({"group": names, "p": p.round(3), "y": (random.random(rows) < p).astype(int)})


ROWS = borrowers()


def test_a_cutoff_keeps_ties_together_and_has_few_digits():
    scores = np.array([0.11, 0.42, 0.42, 0.42, 0.87])
    assert cutoffs_at(scores, np.ones(5), [0.0, 0.4, 0.6, 1.0]) == [0.8, 0.8, 0.4, 0.4]
    assert round_between(float(np.float32(0.7)), 0.75) == 0.75
    assert round_between(-2.0, -1.234) == -1.3
    assert round_between(0.5, np.nextafter(0.5, 1)) > 0.5


def test_a_misplaced_cutoff_is_moved_and_its_cost_in_approvals_is_shown():
    result = fairness.mitigate_bias(ROWS, cutoff=0.35, **ON_P)
    table = result.tables["candidates"]
    best = table[table["recommended"]].iloc[0]
    assert best["cutoff"] > 0.35
    assert best["favorable_rate"] == pytest.approx((ROWS.p < best["cutoff"]).mean(), abs=0.02)
    assert f"rate from {table['favorable_rate'][0]:.1%} to {best['favorable_rate']:.1%}" in result.findings[0]
    assert any("favourable decision to more people" in finding for finding in result.findings)
    assert (table["auc_change"] == 0).all()
    assert result.model is None


def test_approving_nearly_everyone_is_no_gain_where_defaults_are_rare():
    table = fairness.mitigate_bias(borrowers(20_000, offset=-3.5), cutoff=0.05, **ON_P).tables["candidates"]
    lenient = table.loc[table["cutoff"].idxmax()]
    assert min(lenient["metric_change_low"], lenient["accuracy_change_low"]) > 0
    assert "of balanced accuracy" in lenient["note"]
    assert (table.loc[table["recommended"], "balanced_accuracy_change"] >= -0.01).all()


def test_a_model_that_approves_nearly_everyone_is_not_told_to_approve_the_rest():
    table = fairness.mitigate_bias(ROWS, cutoff=0.9, **ON_P).tables["candidates"]
    assert not table["recommended"].any()
    assert table["note"].str.contains("lead over chance").any()


def test_a_score_whose_high_end_is_the_non_event_gets_cutoffs_in_its_own_units():
    rows = ROWS.assign(points=(850 - 500 * ROWS.p).round(-1))
    scale = {"score": "points", "higher_score_means": "non_event", "favorable": "non_event"}
    tables = fairness.mitigate_bias(rows, cutoff=620, **SETTINGS, **scale).tables
    for found in tables["candidates"].itertuples():
        assert found.favorable_rate == pytest.approx((rows.points >= found.cutoff).mean(), abs=0.025)
        assert found.auc > 0.7
    for found in tables["group_cutoffs"].itertuples():
        assert found.selection_rate == pytest.approx((rows.points[rows.group == found.level] < found.cutoff).mean())


def test_a_model_that_approves_everyone_is_not_called_fair():
    result = fairness.mitigate_bias(ROWS, cutoff=0.9999, **ON_P)
    assert "gives everyone the same decision" in result.findings[0]
    assert not result.tables["candidates"]["recommended"].any()


@pytest.mark.parametrize("constraint", ["demographic_parity", "equal_opportunity", "equalized_odds"])
def test_the_bound_is_that_of_fairlearn_and_its_mix_reaches_it(constraint):
    table = fairness.mitigate_bias(ROWS, **ON_P).tables["group_cutoffs"].query("constraint == @constraint")
    name = {"equal_opportunity": "true_positive_rate_parity"}.get(constraint, constraint)
    oracle = ThresholdOptimizer(estimator=LogisticRegression(), constraints=name, predict_method="predict_proba")
    chance = oracle.fit(ROWS[["p"]], ROWS.y, sensitive_features=ROWS.group)._pmf_predict
    right = chance(ROWS[["p"]], sensitive_features=ROWS.group)[np.arange(len(ROWS)), ROWS.y]
    accuracies = table.groupby("tolerance")["accuracy"].first()
    assert accuracies[0] == pytest.approx(right.mean(), abs=1e-3)
    assert accuracies.is_monotonic_increasing
    assert set(table["note"]) == {"a bound, never a recommendation"}
    counted = {"demographic_parity": [[0, 1]], "equal_opportunity": [[1]], "equalized_odds": [[0], [1]]}[constraint]
    for tolerance, mix in table.groupby("tolerance"):
        selected = sum(each.mix * ((ROWS.group == each.level) & (ROWS.p >= each.cutoff)) for each in mix.itertuples())
        assert np.where(ROWS.y, selected, 1 - selected).mean() == pytest.approx(accuracies[tolerance])
        for outcomes in counted:
            assert np.ptp(selected[ROWS.y.isin(outcomes)].groupby(ROWS.group).mean()) <= tolerance + 1e-6


@pytest.mark.parametrize("variable", ["race", "sex"])
def test_the_bound_on_the_compas_data_is_that_of_fairlearn(variable, data):
    rows = pd.read_csv(data / "compas.csv")
    scores, outcomes, groups = rows[["score"]], rows["two_year_recid"], {"sensitive_features": rows[variable]}
    settings = ON_P | {"sensitive_variable": variable, "response": "two_year_recid", "predicted_variables": "score"}
    bounds = fairness.mitigate_bias(data / "compas.csv", **settings).tables["bounds"].query("tolerance == 0")
    assert len(bounds) == 3
    for bound in bounds.itertuples():
        name = {"equal_opportunity": "true_positive_rate_parity"}.get(bound.constraint, bound.constraint)
        oracle = ThresholdOptimizer(estimator=LogisticRegression(), constraints=name, predict_method="predict_proba")
        chances = oracle.fit(scores, outcomes, **groups)._pmf_predict(scores, **groups)
        assert bound.accuracy == pytest.approx(chances[np.arange(len(rows)), outcomes].mean(), abs=3e-5)


def test_the_bound_counts_a_frequency_as_that_many_rows():
    rows = ROWS.assign(n=1 + 2 * (ROWS.p > 0.7))
    counted = fairness.mitigate_bias(rows, frequency="n", **ON_P).tables["bounds"]
    repeated = fairness.mitigate_bias(rows.loc[rows.index.repeat(rows.n)], **ON_P).tables["bounds"]
    pd.testing.assert_frame_equal(counted, repeated)


def test_results_are_drawn_stored_and_compared():
    found = fairness.mitigate_bias(ROWS, cutoff=0.35, **ON_P)
    none = fairness.mitigate_bias(ROWS, cutoff=0.9, **ON_P)
    page = found._report_html()
    assert page.count("<circle") == len(found.tables["candidates"])
    assert ">recommended</text>" in page
    assert "<i>c" not in page
    declared = DECLARATIONS["mitigate"]
    stored = declared.long_form(found, declared.stored_kinds).set_index(["kind", "metric"]).sort_index()
    assert (
        stored.loc[("decision", "metric_change"), "ci_low"].item() == found.tables["decision"]["metric_change_low"][0]
    )
    assert stored.loc["bound", "note"].tolist() == ["a bound, never a recommendation"] * 9
    moved = fairness.compare_runs(found, none).tables["movements"].set_index("metric")
    assert moved.loc["found", ["before", "after"]].tolist() == [1, 0]
    assert not moved["effect"].isin(["worse", "better"]).any()
