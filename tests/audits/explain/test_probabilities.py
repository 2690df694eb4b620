"""`explain` with groups that are known only as probabilities."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fairness
from fairness.errors import InputError

LEVELS = {"White": "p_white", "Black": "p_black", "Asian": "p_asian"}
RACE = {"race": LEVELS}
FEATURES = ["income", "debt"]


def make_people(rows=3_000, seed=0, gap=0.5, revealed=0.0, slope=1.0):
    """Calibrated probabilities. Income follows them, or with `revealed` differs that much between the true groups."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet([0.9, 0.45, 0.15], rows)
    race = (random.random(rows)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    income = random.normal(size=rows) - (revealed * (race == 1) if revealed else 0.5 * chances[:, 1])
    price = gap * (race == 1) - slope * income + random.normal(size=rows)
    return pd.DataFrame(chances, columns=list(LEVELS.values())).assign(
        income=income,
        debt=random.normal(size=rows),
        sex=random.choice(["F", "M"], rows),
        price=price,
        denied=(price > 1).astype(int),
        w=random.lognormal(0, 0.5, rows),
        copies=random.integers(0, 4, rows),
    )


def explain(table, **settings):
    defaults = {"group_probabilities": RACE, "target": "price", "features": FEATURES}
    return fairness.explain_gap(table, **defaults | settings)


def gaps_of(result):
    return result.tables["adjusted_gaps"].set_index("level")


def assert_equals_statsmodels(gaps, table, regressors, target="price", weights=1.0):
    compared = {level: LEVELS.get(level, level) for level in gaps.index}
    for value, low, columns in (("raw", "raw_low", regressors), ("adjusted", "ci_low", [*regressors, *FEATURES])):
        fit = sm.WLS(table[target], sm.add_constant(table[columns]), weights).fit(cov_type="HC1")
        np.testing.assert_allclose(gaps[value], fit.params[list(compared.values())], rtol=1e-8)
        np.testing.assert_allclose(gaps[low], fit.conf_int()[0][list(compared.values())], rtol=1e-8)


@pytest.mark.parametrize("rows", [2_000, 12_000])
@pytest.mark.parametrize("target", [{"target": "price"}, {"target": "denied", "event": 1}])
def test_gaps_equal_statsmodels_and_contributions_add_up(rows, target):
    table = make_people(rows)
    table.loc[:49, list(LEVELS.values())] = np.nan
    result = explain(table, weight="w", frequency="copies", reference_level="Black", **target)
    known, gaps = table.loc[table.index.repeat(table["copies"])].dropna(), gaps_of(result)
    assert_equals_statsmodels(gaps, known, ["p_white", "p_asian"], target["target"], known["w"])
    np.testing.assert_allclose(gaps["n"], known[["p_white", "p_asian"]].sum())
    parts = result.tables["contributions"].groupby("level")["contribution"].sum()[gaps.index]
    np.testing.assert_allclose(parts, gaps["raw"] - gaps["adjusted"], atol=1e-12)


@pytest.mark.parametrize("more", [{}, {"min_group_size": 400}, {"missing_level": "Unknown", "weight": "w"}])
def test_probabilities_of_0_and_1_give_the_ordinary_tables(make_loans, more):
    loans = make_loans()
    loans = loans.assign(**{column: (loans["race"] == level) * 1.0 for level, column in LEVELS.items()})
    loans.loc[:99, ["race", *LEVELS.values()]] = None
    settings = {"target": "denied", "event": 1, "features": ["income", "debt", "purpose"], **more}
    found, expected = explain(loans, **settings), fairness.explain_gap(loans, sensitive_variable="race", **settings)
    for name, keys in (("adjusted_gaps", ["level"]), ("contributions", ["level", "feature"])):
        one, two = (each.tables[name].set_index(keys).sort_index() for each in (found, expected))
        sampled = ["proxy_auc"] * (name == "contributions")
        pd.testing.assert_frame_equal(one.drop(columns=sampled), two.drop(columns=sampled), check_dtype=False)
        # The sample's halves depend on the columns that are read, as they do on the seed.
        np.testing.assert_allclose(one[sampled], two[sampled], atol=0.1)
    assert "taken as known" in found.findings[0]


def test_a_group_that_says_too_little_stays_a_regressor_and_raw_is_the_assessments():
    table = make_people()
    table["p_rare"] = np.random.default_rng(1).uniform(0, 0.02, len(table)) * table["p_white"]
    table["p_white"] -= table["p_rare"]
    groups = {"race": {**LEVELS, "Rare": "p_rare"}}
    result = explain(table, group_probabilities=groups, checks="raw_gap <= 100")
    gaps = gaps_of(result)
    assert list(gaps.index) == ["Black", "Asian"]
    assert_equals_statsmodels(gaps, table, ["p_black", "p_asian", "p_rare"])
    assessed = fairness.assess_bias(table, group_probabilities=groups, predicted_variables="price", task="regression")
    means = assessed.tables["group_metrics"].set_index("level")["mean_prediction"]
    np.testing.assert_allclose(gaps["raw"], means[gaps.index] - means["White"])
    assert result.tables["checks"]["status"].tolist() == ["inconclusive"]
    assert any("too uninformative" in finding and "Rare" in finding for finding in result.findings)
    with pytest.raises(InputError, match="say too little of reference_level 'Rare'"):
        explain(table, group_probabilities=groups, reference_level="Rare")


def test_groups_set_aside_may_repeat_each_other():
    table = make_people().assign(half=lambda table: table["p_asian"] / 2, rest=lambda table: table["half"])
    groups = {"race": {"White": "p_white", "Black": "p_black", "One": "half", "Two": "rest"}}
    assert_equals_statsmodels(gaps_of(explain(table, group_probabilities=groups)), table, ["p_black", "p_asian"])


def test_the_remainder_and_the_missing_rows_can_be_groups():
    table = make_people()
    table.loc[:299, "p_black"] = np.nan
    groups = {"race": {"White": "p_white", "Black": "p_black"}}
    result = explain(table, group_probabilities=groups, missing_level="Unknown", checks="unknown_share <= 5%")
    unknown = table["p_black"].isna()
    lines = {"p_black": table["p_black"].fillna(0), "(other)": table["p_asian"] * ~unknown, "Unknown": unknown * 1.0}
    assert list(gaps_of(result).index) == ["Black", "(other)", "Unknown"]
    assert_equals_statsmodels(gaps_of(result), table.assign(**lines), list(lines))
    assert result.tables["checks"][["status", "value"]].to_numpy().tolist() == [["fail", pytest.approx(0.1)]]
    assert result.tables["data_quality"]["rows_used"].sum() == pytest.approx(len(table))


def test_figures_that_need_each_rows_group_are_null_and_cannot_pass():
    checks, table = ["odds_ratio <= 100", "marginal_effect <= 1", "proxy_auc <= 1"], make_people()
    result = explain(table, sensitive_variable="sex", target="denied", event=1, checks=checks)
    by_variable = result.tables["checks"].groupby("variable")
    assert by_variable["status"].agg(set).to_dict() == {"race": {"fail"}, "sex": {"pass"}}
    assert by_variable.get_group("race")["note"].str.contains("known only as probabilities").all()
    alone = fairness.explain_gap(table, sensitive_variable="sex", target="denied", event=1, features=FEATURES)
    for column in ("adjusted", "odds_ratio"):
        assert gaps_of(result)[column].iloc[0] == pytest.approx(gaps_of(alone)[column].iloc[0])


def test_the_report_opens_with_the_assumptions_and_has_no_placeholder(tmp_path):
    table = make_people()
    table.loc[:499, "price"] = np.nan
    result = explain(table)
    assert "linear estimator alone" in result.findings[0]
    assert "stay calibrated given the features" in result.findings[0]
    assert not any("(all)" in finding for finding in result.findings)
    assert {name for each in result.tables.values() for name in each.get("variable", ())} == {"race"}
    fairness.save(result, tmp_path / "out")
    assert "linear estimator alone" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("people", "limit", "status", "note"),
    [
        ({"gap": 0, "slope": 0}, 0.3, "pass", ""),
        ({"gap": 1}, 0.3, "fail", ""),
        # The whole gap runs through a feature that stands in for the group.
        ({"gap": 0, "revealed": 3}, 0.3, "inconclusive", "could not be tested as proxies"),
        # The raw and the adjusted gap are both small, although the true adjusted gap is 1.
        ({"gap": 1, "revealed": 8, "slope": -0.125}, 0.5, "inconclusive", "may have absorbed"),
    ],
)
def test_a_check_does_not_pass_thanks_to_the_features(people, limit, status, note):
    [check] = explain(make_people(20_000, **people), checks=f"adjusted_gap <= {limit}").tables["checks"].itertuples()
    assert check.status == status
    assert note in check.note


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"features": ["income", "P_Black"]}, "holds probabilities of race"),
        ({"income": lambda table: 2 * table["p_black"]}, {}, "give the probability of 'race' 'Black' exactly"),
        ({"p_black": lambda table: 100 * table["p_black"]}, {}, "percentages"),
        ({"p_white": 0.5, "p_black": 0.3, "p_asian": 0.2}, {}, "fewer than two groups to compare"),
        ({}, {"sensitive_variable": "sex", "intersections": "race x sex"}, r"in intersections too\.$"),
        ({}, {"min_group_size": 500, "reference_level": "Asian"}, "fewer than min_group_size"),
    ],
)
def test_bad_input_is_refused(change, settings, message):
    with pytest.raises(InputError, match=message):
        explain(make_people().assign(**change), **settings)


@pytest.mark.simulation
def test_intervals_cover_the_true_adjusted_gaps_of_a_skewed_target():
    runs = []
    for seed in range(60):
        table = make_people(seed=seed)
        table["price"] += np.random.default_rng(seed + 1_000).lognormal(size=len(table))
        runs.append(gaps_of(explain(table)).assign(truth=[0.5, 0]))
    gaps = pd.concat(runs)
    coverage, found = (
        gaps["truth"].between(gaps["ci_low"], gaps["ci_high"]).mean(),
        gaps.groupby("level")["significant"],
    )
    print(f"coverage {coverage:.3f}, significant {found.mean().to_dict()}")
    assert 0.89 <= coverage <= 0.99
    assert found.mean()["Asian"] <= 0.1
    assert found.mean()["Black"] >= 0.7


@pytest.mark.simulation
@pytest.mark.parametrize("revealed", [0.5, 1, 2, 4])
def test_the_stated_share_is_what_a_revealing_feature_absorbs(revealed):
    result = explain(make_people(200_000, gap=1, revealed=revealed))
    gap = gaps_of(result).loc["Black"]
    # Given the probabilities, being Black has the variance E[b (1 - b)] = 0.3 * 0.7 * 1.5 / 2.5.
    share = 0.126 * revealed**2 / (1 + 0.126 * revealed**2)
    assert gap["raw"] == pytest.approx(1 + revealed, abs=0.08)
    assert gap["adjusted"] == pytest.approx(1 - share, abs=0.03)
    stated = [float(text[:2]) / 100 for text in result.findings[0].split("could absorb about ")[1:]]
    assert stated == ([pytest.approx(share, abs=0.03)] if share > 0.1 else [])


@pytest.mark.spark
def test_spark_gives_the_local_tables(spark, tmp_path):
    table, path = make_people(6_000), str(tmp_path / "people.parquet")
    table.loc[:49, "p_black"] = np.nan
    table.to_parquet(path)
    found, expected = (explain(each, weight="w") for each in (spark.read.parquet(path).repartition(2), table))
    assert found.provenance["engine"] == "spark"
    for name in ("adjusted_gaps", "contributions", "data_quality"):
        pd.testing.assert_frame_equal(found.tables[name], expected.tables[name])
