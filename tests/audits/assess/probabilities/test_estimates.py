"""The figures of groups that are known as probabilities, against the ordinary assessment and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import fairness
from tests.audits.assess.probabilities.populations import BINARY, COLUMNS, LEVELS, PROBABILITIES, applicants


@pytest.fixture(scope="module")
def certain():
    """Probabilities of 0 and 1, with every kind of prediction, and with something missing in each column."""
    random, frame = np.random.default_rng(1), applicants(rows=900)
    frame[COLUMNS] = np.eye(3)[frame["group"]]
    classes = random.dirichlet([1, 1, 1], len(frame))
    frame = frame.assign(
        score=(300 + 550 * frame["p"]).round(),
        risk=-frame["p"],
        said=np.where(frame["p"] > 0.5, "Approved", "Declined"),
        kind=random.choice(["a", "b", "c"], len(frame)),
        guess=random.choice(["a", "b", "c"], len(frame)),
        amount=1e7 + 100 * frame["p"] + frame["group"],
        paid=1e7 + random.gamma(2, 30, len(frame)),
        **dict(zip(["pa", "pb", "pc"], classes.T, strict=True)),
    )
    frame.loc[::31, [*COLUMNS, "truth"]] = None
    frame.loc[::37, ["p", "score", "risk", "said", "guess", "amount", "pa"]] = None
    frame.loc[::41, ["y", "kind", "paid"]] = None
    frame.loc[::43, "w"] = 0
    frame.loc[::47, "f"] = 0
    return frame


OUTCOME = {"response": "y", "event": 1, "favorable": "event"}
KINDS = {
    "probability": BINARY,
    "no response": {"predicted_variables": "p", "event": 1, "cutoff": 0.3, "favorable": "non_event"},
    "score": {**OUTCOME, "score": "score", "higher_score_means": "event", "cutoff": 600},
    "reversed score": {**OUTCOME, "score": "risk", "higher_score_means": "non_event", "cutoff": -0.5},
    "top within": {**OUTCOME, "score": "score", "higher_score_means": "event", "top": "30%", "top_within": "sex"},
    "decision": {**OUTCOME, "decision": "said", "favorable_decision": "Approved"},
    "classes": {"response": "kind", "response_levels": [*"abc"], "predicted_variables": ["pa", "pb", "pc"]},
    "labels": {"response": "kind", "event": "b", "predicted_variables": "guess"},
    "amount": {"response": "paid", "predicted_variables": "amount", "favorable": "lower"},
}
EVERYTHING = {"weight": "w", "frequency": "f", "by": "month", "reference_level": "Black", "missing_level": "Unknown"}
KEYS = ["by_value", "level", "metric"]


def by_keys(table):
    return table.set_index([key for key in KEYS if key in table]).sort_index()


@pytest.mark.parametrize("more", [{}, EVERYTHING], ids=["plain", "weighted by month"])
@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_of_0_and_1_give_the_ordinary_assessment(certain, kind, more):
    ordinary = fairness.assess_bias(certain, sensitive_variable="truth", **KINDS[kind], **more).tables
    found = fairness.assess_bias(certain, group_probabilities=PROBABILITIES, **KINDS[kind], **more).tables
    for name, columns in {
        "group_metrics": None,
        "data_quality": None,
        "bias_metrics": ["value"],
        "max_differences": ["value"],
        "comparisons": ["difference", "ratio"],
        "impact": ["n", "share", "rate", "impact_ratio", "unknown"],
    }.items():
        own = by_keys(found[name])
        own = own[columns] if columns else own.select_dtypes("number").dropna(axis=1, how="all")
        expected = by_keys(ordinary[name]).loc[own.index, own.columns]
        pd.testing.assert_frame_equal(own, expected, check_dtype=False, rtol=1e-7, atol=1e-7, obj=name)
    lost = set(ordinary["group_metrics"].dropna(axis=1, how="all")) - set(
        found["group_metrics"].dropna(axis=1, how="all")
    )
    assert all(f" {name}" in found["group_metrics"]["note"][0] for name in lost)
    assert not lost & {*ordinary["group_intervals"]["metric"]} - {"auc"}
    estimates = by_keys(found["proxy_estimates"])
    for _, of_estimator in estimates.groupby("estimator"):
        expected = by_keys(ordinary["group_intervals"]).loc[of_estimator.index, "value"]
        assert of_estimator["value"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)
    pd.testing.assert_frame_equal(found["overall"], ordinary["overall"])


def test_probabilities_of_0_and_1_give_wilsons_and_newcombes_intervals(certain):
    ordinary = fairness.assess_bias(certain, sensitive_variable="truth", **BINARY).tables
    found = fairness.assess_bias(certain, group_probabilities=PROBABILITIES, **BINARY).tables
    for name, columns in {
        "group_intervals": ["ci_low", "ci_high"],
        "comparisons": ["difference_low", "difference_high", "ratio_low", "ratio_high"],
    }.items():
        own = by_keys(found[name].query("metric in ['selection_rate', 'fpr', 'ppv', 'f1']"))[columns]
        pd.testing.assert_frame_equal(own, by_keys(ordinary[name]).loc[own.index, columns], atol=1e-7)


def estimates(result, metric, estimator):
    rows = result.tables["proxy_estimates"]
    return rows[(rows["metric"] == metric) & (rows["estimator"] == estimator)].set_index("level").loc[LEVELS]


def test_the_estimators_are_those_of_their_definitions(engine):
    frame = applicants()
    frame.loc[::50, "p"] = None
    result = fairness.assess_bias(
        frame, group_probabilities=PROBABILITIES, sensitive_variable="sex", weight="w", frequency="f", **BINARY
    )
    assert result.provenance["engine"] == engine
    rows = frame.dropna()
    b, weight, selected = rows[COLUMNS], rows["w"] * rows["f"], rows["p"] >= 0.5
    for estimator, mean in {
        "linear": lambda y: sm.WLS(y.astype(float), b, weight).fit().params.to_numpy(),
        "weighted": lambda y: np.array([np.average(y, weights=weight * b[name]) for name in COLUMNS]),
    }.items():
        expected = {
            "selection_rate": mean(selected),
            "fpr": mean(selected & (rows["y"] == 0)) / mean(rows["y"] == 0),
            "ase": mean((rows["p"] - rows["y"]) ** 2),
        }
        for metric, values in expected.items():
            assert estimates(result, metric, estimator)["value"].tolist() == pytest.approx(values, rel=1e-9)
    groups = result.tables["group_metrics"].set_index("level").loc[LEVELS]
    assert groups["n"].tolist() == pytest.approx((rows["f"] @ b).tolist())
    assert groups["fpr"].tolist() == estimates(result, "fpr", "linear")["value"].tolist()


def test_the_interval_of_a_gap_has_the_sandwich_covariance():
    frame = applicants(rows=40_000)
    result = fairness.assess_bias(
        frame, group_probabilities=PROBABILITIES, predicted_variables="p", task="regression", weight="w"
    )
    fit = sm.WLS(frame["p"], frame[COLUMNS], frame["w"]).fit(cov_type="HC0")
    gap, found = fit.t_test([-1, 1, 0]), estimates(result, "mean_prediction", "linear").loc["Black"]
    assert found["difference"] == pytest.approx(gap.effect[0])
    assert found["difference_high"] - found["difference"] == pytest.approx(norm.ppf(0.975) * gap.sd.item(), rel=1e-3)
    # Independent groups would give a margin that is smaller by far more than that tolerance.
    assert np.hypot(*fit.bse[:2]) < 0.95 * gap.sd.item()


@pytest.mark.parametrize("estimator", ["linear", "weighted"])
def test_the_variance_of_a_conditional_rate_is_that_of_the_jackknife(estimator):
    frame = applicants(rows=20_000)
    result = fairness.assess_bias(frame, group_probabilities=PROBABILITIES, **BINARY)
    b, among = frame[COLUMNS].to_numpy(), (frame["y"] == 0).to_numpy()
    values = np.column_stack([among & (frame["p"] >= 0.5), among])
    without_row = b.T @ values - b[:, :, None] * values[:, None, :]
    if estimator == "linear":
        without_row = np.linalg.solve(b.T @ b - b[:, :, None] * b[:, None, :], without_row)
    rates = without_row[..., 0] / without_row[..., 1]
    error = np.sqrt((len(frame) - 1) * np.var(rates[:, 1] - rates[:, 0]))
    found = estimates(result, "fpr", estimator).loc["Black"]
    assert (found["difference_high"] - found["difference_low"]) / 2 == pytest.approx(1.96 * error, rel=0.01)


def test_the_main_tables_show_linear_with_an_interval_that_spans_both():
    def run(**more):
        checks = "disparate_impact >= 0.8"
        frame = applicants(rows=40_000, rates=(0.6, 0.43, 0.6))
        return fairness.assess_bias(frame, group_probabilities=PROBABILITIES, checks=checks, **BINARY, **more)

    both, linear, weighted = run(), run(group_estimator="linear"), run(group_estimator="weighted")
    assert (both.verdict, linear.verdict, weighted.verdict) == ("inconclusive", "fail", "pass")
    for name, value, low, high in (
        ("group_intervals", "value", "ci_low", "ci_high"),
        ("bias_metrics", "value", "ci_low", "ci_high"),
        ("comparisons", "difference", "difference_low", "difference_high"),
        ("comparisons", "ratio", "ratio_low", "ratio_high"),
    ):
        shown, first, second = (each.tables[name] for each in (both, linear, weighted))
        pd.testing.assert_series_equal(shown[value], first[value])
        pd.testing.assert_series_equal(shown[low], np.minimum(first[low], second[low]))
        pd.testing.assert_series_equal(shown[high], np.maximum(first[high], second[high]))
    pd.testing.assert_frame_equal(both.tables["proxy_estimates"], weighted.tables["proxy_estimates"])
    assert both.tables["impact"].set_index("level")["below_four_fifths"].isna()["Black"]
    assert "fails under linear" in weighted.findings[0]


def test_recorded_variables_keep_their_figures_and_the_probabilities_cost_one_pass():
    frame, settings = applicants(), {"sensitive_variable": "sex", "by": "month", "control_variable": "y", **BINARY}
    alone = fairness.assess_bias(frame, **settings)
    two = PROBABILITIES | {"minority": {"yes": ["p_black", "p_asian"], "no": "p_white"}}
    beside = fairness.assess_bias(frame, group_probabilities=two, **settings)
    assert beside.provenance["scans"] == alone.provenance["scans"] + 1
    for name in alone.tables.keys() - {"overall", "disparities"}:
        own = beside.tables[name].query("variable == 'sex'").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.tables[name], check_dtype=False, obj=name)
    january = fairness.assess_bias(frame.query("month == '2025-01'"), group_probabilities=two, **BINARY)
    own = beside.tables["proxy_estimates"].query("by_value == '2025-01'").drop(columns="by_value")
    pd.testing.assert_frame_equal(own, january.tables["proxy_estimates"])
    assert any("control_variable had no effect on race and minority" in finding for finding in beside.findings)


@pytest.mark.spark
def test_the_engines_agree(spark, certain):
    frame = certain.assign(**applicants(rows=len(certain))[COLUMNS])
    frame.loc[::29, "p_black"] = None
    frame["id"] = range(len(frame))
    second = frame[["id", *COLUMNS, "truth"]].iloc[20:]
    settings = {"group_probabilities": PROBABILITIES, "self_reported": "truth", "join_table": second, "join_on": "id"}
    local, on_spark = (
        fairness.assess_bias(
            frame.drop(columns=[*COLUMNS, "truth"]), engine=name, **settings, **KINDS["top within"], **EVERYTHING
        )
        for name in ("local", "spark")
    )
    assert on_spark.findings == local.findings
    for name, table in local.tables.items():
        pd.testing.assert_frame_equal(on_spark.tables[name], table, rtol=1e-6, obj=name)
