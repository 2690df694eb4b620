"""The figures of `explain` against statsmodels and published ones, on both engines."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.audits.explain import fitting, proxies
from fairness.engines import sample
from fairness.engines.local import additive
from fairness.stats.regression import Moments

FEATURES = ["income", "debt", "purpose", "owner"]
GROUPS = ["Asian", "Black"]
PRICE = {"sensitive_variable": "race", "target": "price", "features": FEATURES}
DENIAL = {**PRICE, "target": "denied", "event": 1}


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    """Keeps the tables out of the sample, so that the engines make every pass."""
    monkeypatch.setattr(proxies, "_ROWS_PER_GROUP", 150)


def matrix_of(loans, variable="race", groups=GROUPS):
    columns = {
        "const": 1,
        **{group: loans[variable] == group for group in groups},
        "income": loans["income"] / 1000,
        "debt": loans["debt"].fillna(0),
        "debt missing": loans["debt"].isna(),
        **{f"purpose {name}": loans["purpose"].fillna("none") == name for name in ("home", "boat", "none")},
        "owner": loans["owner"],
    }
    return pd.DataFrame(columns).astype(float)


def repeated(loans):
    return loans.loc[loans.index.repeat(loans["copies"])].reset_index(drop=True)


def assert_linear(gaps, target, matrix, weights=1.0, groups=GROUPS):
    full, short = (sm.WLS(target, x, weights).fit(cov_type="HC1") for x in (matrix, matrix[["const", *groups]]))
    gaps = gaps.set_index("level").loc[groups]
    expected = pd.concat([full.params, full.bse, full.conf_int()], axis=1).loc[groups]
    assert_allclose(gaps[["adjusted", "standard_error", "ci_low", "ci_high"]], expected, rtol=1e-8)
    assert_allclose(gaps["p_value"], full.pvalues[groups], rtol=1e-6)
    expected = pd.concat([short.params, short.conf_int()], axis=1).loc[groups]
    assert_allclose(gaps[["raw", "raw_low", "raw_high"]], expected, rtol=1e-8)
    return full


def assert_logit(gaps, fit, matrix, weights):
    gaps = gaps.set_index("level").loc[GROUPS]
    expected = np.exp(pd.concat([fit.params, fit.conf_int()], axis=1).loc[GROUPS])
    assert_allclose(gaps[["odds_ratio", "odds_ratio_low", "odds_ratio_high"]], expected, rtol=1e-8)
    for group in GROUPS:
        reference = matrix.assign(Asian=0.0, Black=0.0)
        member = reference.assign(**{group: 1.0})

        def effect(coefficients, rows=(member, reference)):
            one, other = (1 / (1 + np.exp(-each.to_numpy() @ coefficients)) for each in rows)
            return np.average(one - other, weights=weights)

        gradient = sm.tools.numdiff.approx_fprime_cs(fit.params.to_numpy(), effect)
        margin = 1.959963984540054 * np.sqrt(gradient @ fit.cov_params() @ gradient)
        found = gaps.loc[group, ["marginal_effect", "marginal_effect_low", "marginal_effect_high"]].astype(float)
        assert_allclose(found, effect(fit.params.to_numpy()) + np.array([0, -margin, margin]), rtol=1e-8)


def test_hmda_gives_the_published_logit(engine, data):
    settings = {"sensitive_variable": "afam", "target": "deny", "event": "yes", "features": "pirat"}
    result = fairness.explain_gap(data / "hmda.csv", **settings)
    local = fairness.explain_gap(data / "hmda.csv", **settings, engine="local")
    assert local.provenance["engine"] == "local"
    gap, coefficients = result.tables["adjusted_gaps"].iloc[0], result.tables["coefficients"]
    assert result.provenance["engine"] == engine
    # The sample has 150 rows of each group, so another sample would give other AUCs.
    pd.testing.assert_frame_equal(result.tables["proxies"], local.tables["proxies"])
    assert list(local.tables["proxies"]["n"]) == [150, 150]
    assert_allclose(coefficients["logit"], [-4.125558, 1.272782, 5.370362], atol=5e-7)
    assert gap["raw"] == pytest.approx(0.2832 - 0.0926, abs=1e-4)
    assert gap["odds_ratio"] == pytest.approx(3.5708, abs=5e-5)
    assert np.log(gap["odds_ratio_high"] / gap["odds_ratio"]) / 1.959964 == pytest.approx(0.146198, abs=5e-7)
    assert gap["marginal_effect"] == pytest.approx(0.166402, abs=5e-7)
    table = pd.read_csv(data / "hmda.csv")
    matrix = sm.add_constant(pd.DataFrame({"afam": (table["afam"] == "yes") * 1.0, "pirat": table["pirat"]}))
    effects = sm.Logit(table["deny"] == "yes", matrix).fit(disp=False, tol=1e-12).get_margeff(dummy=True)
    assert_allclose([gap["marginal_effect_low"], gap["marginal_effect_high"]], effects.conf_int()[0], rtol=1e-8)
    assert "the rate of 'deny' = 'yes' is 17.7 points higher for 'yes' than for 'no'" in result.findings[0]


def test_weights_and_frequencies_agree_with_least_squares_on_repeated_rows(engine, make_loans):
    loans = make_loans()
    result, rows = fairness.explain_gap(loans, **PRICE, weight="w", frequency="copies"), repeated(loans)
    matrix = matrix_of(rows)
    full = assert_linear(result.tables["adjusted_gaps"], rows["price"], matrix, rows["w"])
    means = {
        level: np.average(part, axis=0, weights=rows["w"][part.index]) for level, part in matrix.groupby(rows["race"])
    }
    found = result.tables["contributions"].set_index(["level", "feature"])["contribution"]
    for gap in result.tables["adjusted_gaps"].itertuples():
        parts = (full.params * (means[gap.level] - means["White"])).groupby(lambda name: name.split()[0]).sum()
        assert_allclose(found[gap.level][FEATURES], parts[FEATURES], rtol=1e-8)
        assert found[gap.level].sum() == pytest.approx(gap.raw - gap.adjusted, abs=1e-13)
    assert list(result.tables["features"]["missing"]) == list(rows[FEATURES].isna().sum())
    assert any(f"'debt' ({rows['debt'].isna().sum()} rows)" in finding for finding in result.findings)


def test_a_weighted_logit_has_the_sandwich_errors(engine, make_loans):
    loans = make_loans()
    gaps = fairness.explain_gap(loans, **DENIAL, weight="w", frequency="copies").tables["adjusted_gaps"]
    rows = repeated(loans)
    matrix = matrix_of(rows)
    assert_linear(gaps, rows["denied"], matrix, rows["w"])
    model = sm.GLM(rows["denied"], matrix, sm.families.Binomial(), var_weights=rows["w"])
    assert_logit(gaps, model.fit(cov_type="HC0", tol=1e-13), matrix, rows["w"])


@pytest.mark.parametrize("sampled", [150, 5_000])
def test_an_unweighted_logit_has_the_classical_errors(make_loans, monkeypatch, sampled):
    monkeypatch.setattr(proxies, "_ROWS_PER_GROUP", sampled)
    loans = make_loans()
    gaps, rows = fairness.explain_gap(loans, **DENIAL, frequency="copies").tables["adjusted_gaps"], repeated(loans)
    assert_logit(gaps, sm.Logit(rows["denied"], matrix_of(rows)).fit(disp=False, tol=1e-12), matrix_of(rows), None)


def test_a_rare_level_with_one_outcome_leaves_the_odds_ratio_of_the_other_rows(make_loans):
    loans = make_loans()
    loans.loc[:4, ["purpose", "denied"]] = ["plane", 0]
    result, rest = fairness.explain_gap(loans, **DENIAL), loans[5:]
    fit = sm.Logit(rest["denied"], matrix_of(rest)).fit(disp=False, tol=1e-12)
    assert_allclose(result.tables["adjusted_gaps"]["odds_ratio"], np.exp(fit.params[GROUPS]), rtol=1e-8)
    assert any("'purpose' = 'plane' (5 rows) (separation)" in finding for finding in result.findings)


def test_each_variable_has_its_own_rows(make_loans):
    loans = make_loans()
    loans.loc[:199, "race"], loans.loc[150:249, "price"] = None, np.nan
    result = fairness.explain_gap(loans, **{**PRICE, "sensitive_variable": ["race", "sex"]}, reference_level="sex=M")
    gaps, quality = result.tables["adjusted_gaps"], result.tables["data_quality"]
    assert_linear(gaps, loans["price"][250:], matrix_of(loans[250:]))
    known = loans.dropna(subset="price")
    assert_linear(gaps, known["price"], matrix_of(known, "sex", ["F"]), groups=["F"])
    assert quality.groupby("variable")["missing_prediction"].sum().tolist() == [100, 100]
    assert any("100" in finding for finding in result.findings)
    assert any("race" in finding and "missing" in finding for finding in result.findings)


def test_offsets_and_late_levels_and_missing_values_lose_nothing(engine, make_loans, tmp_path):
    """The rows are sorted, so that a file may lack a level, have no missing debt, or have no debt at all."""
    loans = make_loans().sort_values(["debt", "purpose"], ignore_index=True)
    loans = loans.assign(price=(loans["price"] * 1024).round() / 1024, debt=(loans["debt"] * 2**20).round() / 2**20)
    shifted = loans.assign(
        price=loans["price"] + 1e9,
        debt=loans["debt"] + 1e9,
        income=pd.Timestamp("2025-01-01") + pd.to_timedelta(loans["income"].round(), "ms"),
    ).astype({"income": "datetime64[us]"})
    table = pa.Table.from_pandas(shifted)
    for at, (start, rows) in enumerate([(0, 3), (3, 997), (1_000, 950), (1_950, 50)]):
        pq.write_table(table.slice(start, rows), tmp_path / f"part-{at}.parquet")
    gaps = fairness.explain_gap(tmp_path, **PRICE).tables["adjusted_gaps"]
    assert_linear(gaps, loans["price"], matrix_of(loans.assign(income=loans["income"].round())))


def test_small_batches_give_the_figures_of_one(make_loans, monkeypatch):
    """In sorted rows, a batch may have no known group, no debt, or a level that no other has."""
    loans = make_loans().assign(race=lambda rows: rows["race"].where(rows.index >= 300))
    loans = loans.assign(debt=(loans["debt"] * 2**20).round() / 2**20, known=loans["race"].notna())
    rows = loans.sort_values(["known", "debt", "purpose"]).assign(debt=lambda rows: rows["debt"] + 1e9)
    expected = fairness.explain_gap(rows, **DENIAL).tables

    def in_small_batches(function, batches):
        return (function(batch.slice(start, 97)) for batch in batches for start in range(0, len(batch), 97))

    monkeypatch.setattr(additive, "in_parallel", in_small_batches)
    found = fairness.explain_gap(rows, **DENIAL).tables
    assert_linear(found["adjusted_gaps"], loans["denied"][300:], matrix_of(loans[300:]))
    for name in ("adjusted_gaps", "contributions", "proxies", "features"):
        pd.testing.assert_frame_equal(found[name], expected[name], rtol=1e-8, atol=1e-12)
    with pytest.raises(fairness.InputError, match="the feature 'w' has at least"):
        fairness.explain_gap(rows, **{**DENIAL, "features": "w"}, categorical="w")


def test_moments_with_other_origins_and_columns_add_up():
    def moments(values, origin):
        is_missing = np.isnan(values)
        block = np.array([np.ones(len(values)), np.where(is_missing, 0, values - origin), is_missing])
        whole = Moments(
            ("1", "x", "m"), block @ block.T, np.array([0, origin, 0]), {"x": "m"} if is_missing.any() else {}
        )
        return whole if is_missing.any() else whole.select(["1", "x"])

    parts = [1e9 + np.array(each) for each in ([np.nan, np.nan], [1, 2, np.nan], [5, 6, 7, 9.0])]
    total = moments(parts[0], np.nan) + moments(parts[1], 1e9 + 1) + moments(parts[2], 1e9 + 7)
    assert_allclose(total.with_missing_at_means().products, [[9, 0, 3], [0, 46, 0], [3, 0, 3]], atol=1e-12)


def test_codes_dates_and_spellings_in_a_text_file(engine, make_loans, tmp_path):
    loans = make_loans().assign(income=lambda rows: rows["income"] // 100)
    codes = loans["purpose"].map({"car": "10", "home": "30", "boat": "20"}).fillna("NA")
    days = (pd.Timestamp("2020-01-01") + pd.to_timedelta(loans["income"], "D")).dt.date
    owner = np.where(loans["owner"], np.where(loans.index % 2, "Yes", "yes "), "no")
    loans.assign(purpose=codes, income=days, owner=owner).to_csv(tmp_path / "loans.csv", index=False)
    result = fairness.explain_gap(tmp_path / "loans.csv", **PRICE, categorical="purpose")
    assert_linear(result.tables["adjusted_gaps"], loans["price"], matrix_of(loans))
    assert list(result.tables["features"]["kind"]) == ["date", "number", "category", "category"]
    assert list(result.tables["features"]["missing"]) == list(loans[FEATURES].isna().sum())


def test_features_that_are_missing_together_get_the_same_contributions_in_any_order_of_rows(make_loans):
    loans = make_loans().assign(income=lambda rows: rows["income"].where(rows["debt"].notna()))
    one, other = (fairness.explain_gap(rows, **PRICE).tables for rows in (loans, loans.sort_values("price")))
    assert_allclose(one["contributions"]["contribution"], other["contributions"]["contribution"], rtol=1e-9)
    pd.testing.assert_frame_equal(one["proxies"], other["proxies"])


@pytest.mark.parametrize("cutoff", [None, 0.3])
def test_the_target_may_be_a_models_prediction_or_its_decision(make_loans, cutoff):
    loans = make_loans().assign(noise=lambda rows: rows["price"] - 5)
    model = LogisticRegression().fit(loans[["noise", "owner"]], loans["denied"])
    settings = {"sensitive_variable": "race", "features": FEATURES, "response": "denied", "event": 1, "cutoff": cutoff}
    gaps = fairness.explain_gap(loans, **settings, model_table=model).tables["adjusted_gaps"]
    predicted = pd.Series(model.predict_proba(loans[["noise", "owner"]])[:, 1])
    assert_linear(gaps, predicted if cutoff is None else (predicted >= cutoff) * 1.0, matrix_of(loans))
    assert ("odds_ratio" in gaps) == (cutoff is not None)


def test_a_linear_model_takes_two_passes_beside_the_sample(make_loans, monkeypatch):
    passes = []
    for module in (fitting, sample):
        monkeypatch.setattr(module, "add_up", lambda *given, real=module.add_up: passes.append(1) or real(*given))
    result = fairness.explain_gap(make_loans(), **{**PRICE, "sensitive_variable": ["race", "sex"]})
    # The groups are counted, the sample takes two passes, and the errors one.
    assert result.provenance["scans"] == 1 + len(passes) == 4
