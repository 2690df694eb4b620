"""Scores on their own scale: every figure is in the score's units, and what needs a probability is null."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from fairness import assess_bias, compare_runs
from tests.audits.assess.row_level import close, indexed

OUTCOME = {"sensitive_variable": "g", "response": "bad", "event": 1, "favorable": "non_event"}
SCORECARD = OUTCOME | {"score": "fico", "higher_score_means": "non_event", "cutoff": 663}
OF_PROBABILITIES = ["mean_prediction", "mce", "ase", "rase", "log_loss", "calibration_error"]


@pytest.fixture(scope="module")
def loans():
    """A high score means a good payer, b scores lower, and many rows sit on the cutoff and on the median."""
    random = np.random.default_rng(0)
    fico = random.normal([690, 640] * 1500, 50).round().clip(300, 850)
    bad = (random.random(3000) < stats.norm.cdf((620 - fico) / 50)).astype(int)
    return pd.DataFrame({"g": ["a", "b"] * 1500, "fico": fico, "bad": bad, "w": random.uniform(1, 3, 3000)})


@pytest.fixture(scope="module")
def scorecard(loans):
    return assess_bias(loans, **SCORECARD, checks=["predictive_parity <= 1000", "disparate_impact >= 0.1"])


def test_the_deciles_of_compas_give_the_rates_that_propublica_published(engine, data):
    settings = {"response": "two_year_recid", "event": 1, "score": "decile_score", "higher_score_means": "event"}
    result = assess_bias(data / "compas.csv", sensitive_variable="race", cutoff=5, **settings)
    groups = indexed(result, "group_metrics", variable="race").loc[["African-American", "Caucasian"]]
    assert groups[["tn", "fp", "fn", "tp"]].to_numpy().tolist() == [[990, 805, 532, 1369], [1139, 349, 461, 505]]
    assert groups["fpr"].tolist() == close([0.4485, 0.2345], 5e-5)
    assert groups["fnr"].tolist() == close([0.2799, 0.4772], 5e-5)
    assert indexed(result, "roc", variable="race").loc["Caucasian", "cutoff"].tolist() == list(range(1, 11))
    assert "decile_score as a prediction of two_year_recid = 1, at cutoff 5;" in result._layout.title


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_scorecard_and_the_equivalent_probability_give_the_same_figures(loans, weight):
    rows = loans.assign(p=1 - loans.fico / 1000)
    by_score = assess_bias(rows, **SCORECARD, weight=weight)
    by_probability = assess_bias(rows, **OUTCOME, predicted_variables="p", cutoff=0.3375, weight=weight)
    same = ["tp", "fp", "tn", "fn", "favorable_rate", "auc", "cum_lift", "bpsn_auc", "bnsp_auc"]
    for table, columns in (("group_metrics", same), ("impact", ["impact_ratio", "scoring_rate", "scoring_ratio"])):
        pd.testing.assert_frame_equal(by_score.tables[table][columns], by_probability.tables[table][columns])
    assert by_score.tables["overall"]["auc"][0] == close(
        roc_auc_score(rows.bad, -rows.fico, sample_weight=rows.w if weight else None)
    )


@pytest.mark.parametrize("means", ["event", "non_event"])
def test_the_curves_are_in_the_units_of_the_score_and_include_the_cutoff(loans, means):
    rows = loans if means == "non_event" else loans.assign(bad=1 - loans.bad)
    result = assess_bias(rows, **SCORECARD | {"higher_score_means": means})
    predicts_event = rows.fico.ge if means == "event" else rows.fico.lt
    roc, tradeoff, bins = (result.tables[name] for name in ("roc", "cutoff_tradeoff", "score_distribution"))
    assert 663 in set(roc.cutoff) & set(tradeoff.cutoff) & set(bins.bin_low)
    for point in roc.itertuples():
        taken = rows[predicts_event(point.cutoff) & (rows.g == point.level)]
        assert (point.tp, point.fp) == (taken.bad.sum(), (1 - taken.bad).sum())
    for point in tradeoff.itertuples():
        rates = predicts_event(point.cutoff).groupby(rows.g).mean()
        assert point.demographic_parity == close(rates.max() - rates.min())
    for each in bins.itertuples():
        assert each.n == rows.fico[rows.g == each.level].between(each.bin_low, each.bin_high, inclusive="left").sum()
    assert bins.n.sum() == len(rows)


def test_the_mean_and_its_interval_are_in_the_units_of_the_score(loans, scorecard):
    a, b = (group.fico for _, group in loans.groupby("g"))
    mean = indexed(scorecard, "group_intervals", "level", "metric").loc["b", "mean_fico"]
    assert mean["value"] == close(b.mean())
    assert [mean["ci_low"], mean["ci_high"]] == close(list(stats.ttest_1samp(b, 0).confidence_interval()), 0.1)
    gap = indexed(scorecard, "comparisons", "metric").loc["mean_fico"]
    welch = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert [gap["difference_low"], gap["difference_high"]] == close(list(welch), 0.1)


def test_a_skewed_score_has_the_interval_of_the_same_amount_in_either_direction():
    rows = pd.DataFrame({"g": ["a", "b"] * 40, "x": np.random.default_rng(1).lognormal(3, 1.5, 80)})
    intervals = [
        assess_bias(rows, sensitive_variable="g", **settings).tables["group_intervals"].query("metric == 'mean_x'")
        for settings in (
            {"predicted_variables": "x", "task": "regression"},
            {"score": "x", "cutoff": 20, "higher_score_means": "event"},
            {"score": "x", "cutoff": 20, "higher_score_means": "non_event"},
        )
    ]
    for found in intervals[1:]:
        np.testing.assert_allclose(found[["ci_low", "ci_high"]], intervals[0][["ci_low", "ci_high"]])


@pytest.mark.parametrize(
    ("means", "favorable", "good"),
    [
        ("non_event", "non_event", "gt"),
        ("non_event", "event", "lt"),
        ("event", "event", "gt"),
        ("event", "non_event", "lt"),
    ],
)
def test_the_scoring_rate_is_on_the_favourable_side_of_the_median(loans, means, favorable, good):
    settings = {"score": "fico", "cutoff": 660, "higher_score_means": means, "favorable": favorable}
    impact, median = assess_bias(loans, sensitive_variable="g", **settings).tables["impact"], loans.fico.median()
    expected = getattr(loans.fico, good)(median).groupby(loans.g).mean()
    assert impact["median"].tolist() == [median] * 2
    assert impact["above_median_rate"].tolist() == close(loans.fico.gt(median).groupby(loans.g).mean().tolist())
    assert impact["scoring_rate"].tolist() == close(expected.tolist())
    assert impact["scoring_ratio"].tolist() == close((expected / expected.max()).tolist())


def test_what_needs_a_probability_is_null_with_that_reason_and_passes_no_check(scorecard):
    for table in (scorecard.tables["group_metrics"], scorecard.tables["overall"]):
        assert table[OF_PROBABILITIES].isna().all(axis=None)
        assert table["note"].str.contains(f"a score is not a probability: no {', '.join(OF_PROBABILITIES)}").all()
    assert scorecard.tables["calibration"].empty
    assert scorecard.tables["checks"]["status"].tolist() == ["fail", "pass"]
    assert scorecard.tables["checks"]["note"][0] == "cannot be computed: a score is not a probability"
    assert compare_runs(scorecard, scorecard, checks="log_loss_change <= 1").verdict == "fail"
    report = scorecard._report_html()
    assert "Calibration" not in report
    assert "The upright line is 663," in report


def test_a_score_that_runs_backwards_names_the_setting_that_turns_it(loans, scorecard):
    result = assess_bias(loans, **SCORECARD | {"higher_score_means": "event"}, checks="disparate_impact >= 0")
    assert result.findings[0].startswith("The predictions run backwards")
    assert result.findings[0].endswith("set higher_score_means=non_event.")
    assert result.verdict == "fail"
    assert "misread" not in scorecard.provenance


def test_a_cutoff_beyond_all_scores_gives_their_range(loans):
    result = assess_bias(loans, **SCORECARD | {"cutoff": 900})
    scores = f"scores run from {loans.fico.min():g} to {loans.fico.max():g}"
    assert result.findings[0].startswith(f"Every row is predicted as the event at cutoff 900: {scores}.")
    assert result.tables["score_distribution"]["n"].sum() == len(loans)


def test_the_top_is_named_in_the_title(loans):
    settings = {name: value for name, value in SCORECARD.items() if name != "cutoff"} | {"top": "20%"}
    boundary = loans.fico.nlargest(600).min()
    assert f"for the top 20% (cutoff {boundary:g})" in assess_bias(loans, **settings)._layout.title
    within = assess_bias(loans.assign(job=np.repeat(["x", "y"], 1500)), **settings, top_within="job")
    assert "for the top 20% within each job;" in within._layout.title
    assert "upright line" not in within._report_html()
    assert "Cutoffs of the top" in within._report_html()


def test_the_share_below_the_median_of_a_large_table_is_within_its_bound():
    random = np.random.default_rng(2)
    rows = pd.DataFrame({"g": random.choice(["a", "b", "c"], 300_000, p=[0.7, 0.29, 0.01])})
    rows["risk"] = random.normal((rows.g == "b") * 30, 100).round(1)
    settings = {"score": "risk", "cutoff": 50, "higher_score_means": "event", "favorable": "non_event"}
    impact = assess_bias(rows, sensitive_variable="g", **settings).tables["impact"]
    errors = impact["scoring_rate"] - rows.risk.lt(rows.risk.median()).groupby(rows.g).mean().to_numpy()
    assert (errors.abs() <= impact["scoring_error_bound"] + 1e-12).all()
    assert impact["scoring_error_bound"].max() <= 1e-4
