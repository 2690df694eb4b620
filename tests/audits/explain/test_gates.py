"""The ways in which a gap could go unseen, none of which may give a clean pass."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import fairness

ROWS = 4_000
GATE = {"sensitive_variable": "group", "target": "price", "checks": "adjusted_gap <= 0.2"}


def make_table(seed=0):
    """Returns a table whose price depends on income alone. The zones 19 and 20 hold both groups."""
    random = np.random.default_rng(seed)
    is_b = random.random(ROWS) < 0.3
    income, noise = random.normal(size=ROWS), random.normal(0, 0.3, ROWS)
    columns = {"group": np.where(is_b, "B", "A"), "is_b": is_b, "income": income, "noise": noise}
    columns["zone"] = np.where(is_b, random.integers(1, 21, ROWS), random.integers(19, 39, ROWS))
    columns |= {"proxy": random.normal(3 * is_b), "risk": random.normal(-0.5 * is_b), "price": 5 + income + noise}
    columns |= {f"score{at}": random.normal(0.5 * is_b) for at in range(3)}
    return pd.DataFrame(columns)


def note(result):
    return result.tables["checks"]["note"][0]


@pytest.mark.parametrize(("column", "value"), [("price", np.nan), ("w", 0.0)])
@pytest.mark.parametrize(("min_group_size", "status"), [(1, "inconclusive"), (200, "inconclusive"), (201, "pass")])
def test_a_group_that_is_lost_keeps_a_check_from_passing(column, value, min_group_size, status):
    table = make_table().assign(w=1.0)
    table.loc[:199, ["group", column]] = ["C", value]
    table.loc[200:299, "group"] = None
    checks = ["adjusted_gap <= 0.2", "raw_gap <= 1", "proxy_auc <= 0.9", "excluded_share <= 4%", "unknown_share <= 4%"]
    settings = {**GATE, "checks": checks, "min_group_size": min_group_size}
    result = fairness.explain_gap(table, **settings, features="income", weight="w")
    assert list(result.tables["checks"]["status"]) == [status] * 3 + ["fail", "pass"]
    assert list(result.tables["checks"]["value"][3:]) == pytest.approx([200 / 4_000, 100 / 3_800])
    assert ("'C' could not be compared" in note(result)) == (status == "inconclusive")


@pytest.mark.parametrize(("offset", "others"), [(0, []), (0, ["proxy"]), (2, [])])
def test_a_proxy_that_is_split_into_indicators_is_found(offset, others):
    table = make_table().assign(price=lambda rows: (rows["zone"] < 20) + offset * rows["risk"] + rows["noise"])
    zones = pd.get_dummies(table["zone"], prefix="zone", drop_first=True)
    result = fairness.explain_gap(table.join(zones), **GATE, features=[*zones, "risk", *others])
    assert result.findings[0].startswith("group: the features together can stand in for 'B' against 'A'")
    assert result.verdict == "inconclusive"
    assert "features that together can stand in" in note(result)


@pytest.mark.parametrize("others", [[], ["proxy"]])
def test_ordinary_features_pass_also_beside_a_proxy_that_accounts_for_nothing(others):
    scores = ["score0", "score1", "score2"]
    table = make_table().assign(price=lambda rows: rows[scores].sum(axis=1) + rows["noise"])
    result = fairness.explain_gap(table, **GATE, features=scores + others)
    # Three independent shifts of 0.5 give an AUC of Phi(0.5 * sqrt(3 / 2)).
    assert result.tables["proxies"]["auc_without_strong"].iloc[-1] == pytest.approx(0.73, abs=0.03)
    assert result.verdict == "pass"
    assert not any("may hide" in finding for finding in result.findings)


@pytest.mark.parametrize("of_risk", [1.2, -5])
@pytest.mark.parametrize(("limit", "status"), [(0.2, "inconclusive"), (1, "pass")])
def test_a_proxy_is_judged_whatever_the_raw_gap_is(of_risk, limit, status):
    table = make_table().assign(price=lambda rows: 0.2 * rows["proxy"] + of_risk * rows["risk"] + rows["noise"])
    result = fairness.explain_gap(table, **{**GATE, "checks": f"adjusted_gap <= {limit}"}, features=["proxy", "risk"])
    assert result.findings[0].startswith("group: 'proxy' can stand in")
    assert float(result.findings[0].split("would be ")[1].split(". ")[0]) == pytest.approx(0.6, abs=0.03)
    assert result.verdict == status


def test_a_proxy_without_an_effect_rarely_gets_a_warning_and_an_offset_one_always():
    def warnings(effect):
        tables = (make_table(seed)[:500] for seed in range(30))
        for rows in tables:
            price = effect * (rows["proxy"] + 6 * rows["risk"]) + np.exp(2 * rows["noise"])
            result = fairness.explain_gap(rows.assign(price=price), **GATE, features=["proxy", "risk"])
            yield "may hide" in result.findings[0]

    assert sum(warnings(0)) <= 3
    assert all(warnings(0.3))


@pytest.mark.parametrize(
    "copy",
    [
        lambda rows: (rows["price"] * 100).round(),
        lambda rows: np.exp(rows["price"] / 2),
        lambda rows: rows["price"].where(rows.index % 10 > 0),
        lambda rows: rows["price"] - rows["income"],
    ],
)
def test_features_that_reproduce_the_target_get_the_first_warning_and_no_pass(copy):
    result = fairness.explain_gap(make_table().assign(copy=copy), **GATE, features=["income", "copy"])
    assert result.findings[0].startswith("The features reproduce 'price'")
    assert result.verdict == "inconclusive"
    assert "reproduce the target" in note(result)


def test_a_number_that_gives_away_a_yes_or_no_gets_the_first_warning_and_no_pass():
    table = make_table().assign(denied=lambda rows: (rows["price"] > 6) * 1)
    result = fairness.explain_gap(table, **{**GATE, "target": "denied"}, event=1, features="price")
    assert "Look first at 'price'" in result.findings[0]
    assert result.verdict == "inconclusive"


def test_a_linear_model_may_be_explained_by_its_inputs():
    table, inputs = make_table(), ["income", "risk"]
    model = LinearRegression().fit(table[inputs], table["price"] + table["risk"])
    result = fairness.explain_gap(table, sensitive_variable="group", model_table=model, features=inputs)
    assert "as a model's prediction is from its inputs, this is expected" in result.findings[0]


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"features": ["income", "cents"]}, "'cents' is a copy of the target"),
        ({"target": "denied", "event": 1, "features": "answer"}, "'answer' is a copy of the target"),
        ({"target": "denied", "favorable": "non_event"}, "say in event which value is the yes"),
        (
            {"target": None, "predicted_variables": "price", "task": "regression", "favorable": "event"},
            "higher or lower",
        ),
        ({"model_table": "model.joblib"}, "target and model_table each say what to explain"),
        ({"code": "price = 2 * risk;", "task": "regression"}, "target and code each say what to explain"),
        ({"checks": "excluded_share <= 5"}, "a share under 100%"),
    ],
)
def test_an_unclear_or_copied_target_is_refused(settings, text):
    table = make_table().assign(cents=lambda rows: 7 - 100 * rows["price"], denied=lambda rows: (rows["price"] > 6) * 1)
    table["answer"] = table["denied"].map({0: "no", 1: "yes"})
    with pytest.raises(fairness.InputError, match=text):
        fairness.explain_gap(table, **{**GATE, "features": "income", "engine": "local", **settings})


@pytest.mark.parametrize(
    ("first", "in_file", "categorical", "kind", "is_warned"),
    [
        ("1", False, [], "category", True),
        ("n/a", False, [], "category", True),
        ("n/a", False, ["zone"], "category", False),
        ("n/a", True, [], "number", False),
        ("unknown", False, [], "category", True),
    ],
)
def test_numbers_as_text_are_no_category_in_silence(tmp_path, first, in_file, categorical, kind, is_warned):
    table = make_table().astype({"zone": str})
    table.loc[0, "zone"] = first
    table.to_csv(tmp_path / "table.csv", index=False)
    given = tmp_path / "table.csv" if in_file else table
    result = fairness.explain_gap(given, **GATE, features="zone", categorical=categorical)
    assert result.tables["features"]["kind"][0] == kind
    assert any("'zone' holds numbers as text" in finding for finding in result.findings) == is_warned
