"""Scoring and assessing in one job."""

from unittest.mock import Mock

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier

import fairness
from fairness.cli.main import main
from fairness.engines.local import read

TABLE = pd.DataFrame(
    {"g": ["01", "01", "1", "1"], "y": [1, 0, 1, 0], "x": [8, 6, 2, 4], "a.b": ['é,"', None, " z", "z"]}
)
TENTH = "P_y1 = x / 10;"


def assess(table=TABLE, **settings):
    return fairness.assess_bias(table, **{"sensitive_variable": "g", "response": "y", "event": 1, **settings})


def means(result):
    return result.tables["group_metrics"]["mean_prediction"].tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {"sql": "x / 10"},
        {"sql": "cast(x AS double) / 10 as `p, q` -- a comment"},
        {"sql": ["x * 2 AS g", "g / 20 AS p"], "predicted_variables": "P"},
        {"sql": "least(x, 9) / 10 AS p1, 1 - p1 AS p0", "predicted_variables": ["p1", "p0"], "response_levels": [1, 0]},
    ],
)
def test_sql(spark, settings):
    assert means(assess(**settings)) == pytest.approx([0.7, 0.3])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sql": "nope / 10"}, "nope"),
        ({"sql": "explode(array(0.1, 0.9))"}, "several rows"),
        ({"sql": ["x AS a", "x AS b"]}, "Say in predicted_variables"),
        ({"sql": "x AS a", "predicted_variables": "b"}, "does not make 'b'"),
        ({"sql": "x / 10", "event": None, "response_levels": [1, 0]}, "event is required with one predicted"),
    ],
)
def test_bad_sql(spark, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"code": "y = x / 10;", "predicted_variables": "y"}, "both response and a predicted variable"),
        ({"sql": "x", "code": "p = 1;"}, "Keep one"),
        ({"sql": "x", "model_table_type": "none"}, "NONE needs no"),
        ({"predicted_variables": "x", "scored_table": "out/t"}, "needs predictions"),
    ],
)
def test_bad_scoring(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


def test_the_result_records_the_name_that_the_prediction_got():
    assert assess(code=TENTH).settings["predicted_variables"] == ["P_y1"]


def test_a_fraction_after_the_sample_of_a_csv_is_read(engine, tmp_path):
    rows = ["a,1,2"] * 1500 + ["b,0,2.5"]
    (tmp_path / "t.csv").write_text("\n".join(["g,y,x", *rows]))
    assert means(assess(tmp_path / "t.csv", code=TENTH)) == pytest.approx([0.2, 0.25])


def test_a_model_is_loaded_once_though_the_schema_is_corrected(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("\n".join(["g,y,x,other", *["a,1,2,1"] * 1500, "b,0,2.5,0.5"]))
    joblib.dump(LinearRegression().fit(TABLE[["x"]], TABLE.x / 10), tmp_path / "model.joblib")
    load, opened = Mock(wraps=joblib.load), Mock(wraps=read.read_table)
    monkeypatch.setattr(joblib, "load", load)
    monkeypatch.setattr(read, "read_table", opened)
    result = assess(tmp_path / "t.csv", model_table=tmp_path / "model.joblib", scored_table=tmp_path / "out.csv")
    assert means(result) == pytest.approx([0.2, 0.25])
    assert opened.call_count > 1
    assert load.call_count == 1


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        (
            {"model_table": RidgeClassifier().fit(TABLE[["x"]], TABLE.y)},
            "The model gives decisions, not probabilities, so cutoff does not apply and nothing is ranked.",
        ),
        (
            {"model_table": LinearRegression().fit(TABLE[["x"]], TABLE.x / 10)},
            "The model names no classes. Its number was read as the probability of '1'.",
        ),
        (
            {"code": "P_y1 = sum(x / 10, Late); late = 1;"},
            "The score code reads 'Late', which the table does not have, as missing until assigned.",
        ),
        (
            {"code": "X = x / 10;", "predicted_variables": "X"},
            "The new predictions stand in for the table's own 'x'.",
        ),
    ],
)
def test_a_finding_says_how_the_predictions_were_made(settings, sentence):
    assert sentence in assess(**settings).findings


def test_score_code_may_give_decisions_as_text(tmp_path):
    TABLE.assign(y=["bad", "good", "bad", "good"]).to_csv(tmp_path / "t.csv", index=False)
    code = "length d $ 4; if x > 4 then d = 'bad'; else d = 'good';"
    groups = assess(tmp_path / "t.csv", code=code, event="bad", predicted_variables="d").tables["group_metrics"]
    assert dict(zip(groups.level, groups.selection_rate, strict=True)) == {"01": 1, "1": 0}


def test_a_model_scores_each_row_once_and_nothing_stays_cached(engine, request, tmp_path):
    class Counting(LogisticRegression):
        def predict_proba(self, rows):
            with (tmp_path / "calls").open("a") as calls:
                print(len(rows), file=calls)
            return super().predict_proba(rows)

    random = np.random.default_rng(0)
    table = pd.DataFrame({"g": ["a", "b"] * 2500, "y": random.integers(0, 2, 5000), "x": random.normal(size=5000)})
    # These scores lie too close together for one scan to rank them.
    model = Counting().fit(table[["x"]], table.y)
    model.coef_ *= 1e-6
    cached = request.getfixturevalue("spark").sparkContext._jsc.getPersistentRDDs if engine == "spark" else list
    cached_before = len(cached())
    result = assess(table, model_table=model, scored_table=tmp_path / "out")
    assert result.provenance["scans"] > 1
    assert sum(map(int, (tmp_path / "calls").read_text().split())) == 5000
    assert len(cached()) == cached_before


def test_one_model_gives_one_audit_as_object_uri_sql_and_code(engine, data, mlflow_client, tmp_path):
    import mlflow.sklearn

    loans = pd.read_csv(data / "hmeq.csv").dropna(subset=["DELINQ", "CLAGE"])
    model = LogisticRegression().fit(loans[["DELINQ", "CLAGE"]], loans["BAD"])
    with mlflow.start_run():
        uri = mlflow.sklearn.log_model(model, name="model", pip_requirements=[]).model_uri
    a, b, c = (f"{number:.17e}" for number in (*model.intercept_, *model.coef_[0]))
    formula = f"1 / (1 + exp(-({a} + ({b}) * DELINQ + ({c}) * CLAGE)))"
    loans["p"] = model.predict_proba(loans[["DELINQ", "CLAGE"]])[:, 1]
    roles = {"sensitive_variable": "JOB", "response": "BAD"}
    expected = (
        assess(loans, predicted_variables="p", engine="local", **roles).tables["group_metrics"].drop(columns="mean_p")
    )
    loans.to_csv(tmp_path / "complete.csv", index=False)
    rows = {"table": tmp_path / "complete.csv"}
    ways = [{"model_table": model}, {"model_table": uri}, {"code": f"P_BAD1 = {formula};"}]
    if engine == "spark":
        rows = {"table": data / "hmeq.csv", "where": "DELINQ + CLAGE IS NOT NULL"}
        ways[0] = {"sql": formula}
    for way in ways:
        result = assess(**rows, **roles, **way)
        assert result.provenance["engine"] == engine
        pd.testing.assert_frame_equal(result.tables["group_metrics"][expected.columns], expected, rtol=1e-9)


@pytest.mark.slow
def test_a_registered_boosting_model_on_hmeq(data, mlflow_client, tmp_path):
    import mlflow.sklearn
    from sklearn.ensemble import HistGradientBoostingClassifier

    loans = pd.read_csv(data / "hmeq.csv")
    features = loans.drop(columns=["BAD", "JOB", "REASON"])
    model = HistGradientBoostingClassifier(max_iter=30).fit(features, loans["BAD"])
    with mlflow.start_run():
        mlflow.sklearn.log_model(
            model, name="model", registered_model_name="GB", pip_requirements=[], serialization_format="cloudpickle"
        )
    flags = "--model-table GB --sensitive-variable JOB --response BAD --event 1 --cutoff 0.4 --n-bins 50"
    flags += " --roc-step 0.01 --scored-table scored.parquet --output result"
    assert main(["assess", "--table", str(data / "hmeq.csv"), *flags.split()]) == 0
    p = pd.Series(model.predict_proba(features)[:, 1])
    assert pd.read_parquet(tmp_path / "scored.parquet")["P_BAD1"].tolist() == pytest.approx(p.tolist(), abs=1e-12)
    result = fairness.load("result")
    rates = result.tables["group_metrics"].set_index("level")["selection_rate"].drop("(missing)")
    assert rates.to_dict() == pytest.approx((p >= 0.4).groupby(loans["JOB"]).mean().to_dict())
    assert str(result.provenance["model"]["version"]) == "1"
