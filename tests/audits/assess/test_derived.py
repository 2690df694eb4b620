"""Columns that `sql` makes, and a model's predictions as scores, decisions and several events."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier

import fairness
from fairness.cli.main import main

RANDOM = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "g": RANDOM.choice(["a", "b"], 300),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(0, 180, 300), "D"),
        "late": RANDOM.choice([0, 30, 90], 300),
        "x": RANDOM.normal(size=300).round(4),
    }
).assign(y=lambda rows: (rows.x + RANDOM.normal(size=300) > 0).astype(int), p=lambda rows: 1 / (1 + np.exp(-rows.x)))
X, ROLES = LOANS[["x"]], {"sensitive_variable": "g", "response": "y", "event": 1}
QUARTER = "concat(year(day), '-Q', quarter(day)) AS quarter"
QUARTERS = LOANS.assign(quarter="2024-Q" + LOANS.day.dt.quarter.astype(str))
MODEL, POINTS = LogisticRegression().fit(X, LOANS.y), LinearRegression().fit(X, 600 - 50 * LOANS.x)
APPROVAL = {"decision": "d", "favorable_decision": 0, "favorable": "non_event"}
SCORE = {"score": "s", "higher_score_means": "non_event", "cutoff": 610}


def assess(table=LOANS, **settings):
    return fairness.assess_bias(table, **ROLES | settings)


def assert_same(result, expected):
    found, wanted = (each.tables["group_metrics"] for each in (result, expected))
    pd.testing.assert_frame_equal(*(table.filter(regex="^(?!mean_P_)") for table in (found, wanted)))


def by_group(result, metric):
    return result.tables["group_metrics"][metric].tolist()


def test_derived_columns_serve_in_every_role(spark, tmp_path):
    LOANS.to_csv(tmp_path / "loans.csv", index=False)
    roles = {"by": "quarter", "sensitive_variable": "G2", "response": "bad", "weight": "w", "bands": {"size": [1]}}
    roles |= {"control_variable": "old", **SCORE}
    sql = [QUARTER, "upper(g) AS g2, late > 0 AS bad, 1 + y AS w, abs(x) AS size, y AS old, 600 - 50 * x AS s"]
    made = QUARTERS.assign(
        g2=LOANS.g.str.upper(), bad=LOANS.late > 0, w=1 + LOANS.y, size=LOANS.x.abs(), old=LOANS.y, s=600 - 50 * LOANS.x
    )
    result = assess(tmp_path / "loans.csv", sql=sql, where="size < 2", **roles)
    assert_same(result, assess(made.query("size < 2"), engine="local", **roles))
    assert result.settings["sql"] == sql


@pytest.mark.parametrize(
    "settings",
    [
        {"sql": QUARTER, "predicted_variables": "p"},
        {"sql": [QUARTER, "1 / (1 + exp(-x))"]},
        {"sql": ["1 / (1 + exp(-x)) AS p", QUARTER]},
        {"sql": [QUARTER, "-x AS minus"], "code": "P_y1 = 1 / (1 + exp(minus));"},
    ],
)
def test_a_quarter_is_one_expression(spark, settings):
    result, expected = assess(by="quarter", **settings), QUARTERS.groupby(["quarter", "g"]).p.mean()
    assert by_group(result, "mean_prediction") == pytest.approx(expected.tolist())
    assert ("model" in result.provenance) == ("predicted_variables" not in settings)


def test_columns_and_predictions_share_random_numbers_and_only_predictions_are_written(spark, tmp_path):
    sql = "rand() < 0.5 AS arm, if(arm, 0.75, 0.25) AS q"
    result = assess(sql=sql, sensitive_variable="arm", scored_table=tmp_path / "out.parquet")
    assert by_group(result, "mean_prediction") == pytest.approx([0.25, 0.75])
    assert list(pd.read_parquet(tmp_path / "out.parquet").columns) == [*LOANS.columns, "q"]


def test_a_finding_says_that_settings_read_the_column_whose_name_sql_takes(spark):
    result = assess(sql="upper(g) AS g, p AS q", predicted_variables="q")
    assert by_group(result, "level") == ["a", "b"]
    assert any(finding.startswith("sql makes 'g', but the table has") for finding in result.findings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sql": "x / 10 AS q", "predicted_variables": "p"}, "does not make 'p', and no setting uses 'q'"),
        ({"sql": "upper(g) AS g", "predicted_variables": "p"}, "which the table already has"),
        ({"sql": "month(day) AS m, m > 3 AS q", "by": "q"}, "Say in predicted_variables, score or decision"),
        ({"sql": "x AS p", "model_table": MODEL, "predicted_variables": "p"}, "Both sql and the model"),
        ({"sql": "y AS q", "by": "q", "predicted_variables": "p", "scored_table": "a/b"}, "needs predictions"),
    ],
)
def test_unclear_sql(spark, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


def test_a_flag_for_derived_columns_keeps_the_job_files_model(spark, tmp_path):
    LOANS.to_parquet(tmp_path / "t.parquet")
    job = f"table: {tmp_path}/t.parquet\nsensitive_variable: g\npredicted_variables: p\nevent: 1\ncode: p = 0.25;\n"
    (tmp_path / "job.yaml").write_text(job)
    flags = ["--config", str(tmp_path / "job.yaml"), "--sql", QUARTER, "--by", "quarter"]
    assert main(["assess", *flags, "--output", str(tmp_path / "out")]) == 0
    assert by_group(fairness.load(tmp_path / "out"), "mean_prediction") == [0.25] * 4


def test_several_events_sum_their_probabilities(engine):
    model = LogisticRegression().fit(X, LOANS.late)
    roles = {"response": "late", "event": [30, 90], "cutoff": 0.66, "predicted_variables": "q"}
    expected = assess(LOANS.assign(q=1 - model.predict_proba(X)[:, 0]), engine="local", **roles)
    assert_same(assess(model_table=model, **roles), expected)


class Scorecard:
    """A model that describes nothing of its output, and gives whole points."""

    def predict(self, rows):
        return (600 - 50 * rows[:, 0]).astype(int)


@pytest.mark.parametrize(
    ("way", "roles", "values"),
    [
        ({"model_table": POINTS}, SCORE, POINTS.predict(X)),
        ({"model_table": Scorecard(), "features": "x"}, SCORE, Scorecard().predict(X.to_numpy())),
        ({"code": "s = 600 - 50 * x;"}, SCORE, 600 - 50 * LOANS.x),
        ({"model_table": MODEL}, SCORE | {"higher_score_means": "event", "cutoff": 0.3}, MODEL.predict_proba(X)[:, 1]),
        ({"model_table": MODEL}, APPROVAL, MODEL.predict(X)),
        ({"code": "d = x > 0;"}, APPROVAL, (LOANS.x > 0).astype(int)),
        ({"model_table": MODEL}, {"predicted_variables": "s", "top": "20%"}, MODEL.predict_proba(X)[:, 1]),
        (
            {"model_table": MODEL},
            {"predicted_variables": "s", "top": 9, "top_within": "late"},
            MODEL.predict_proba(X)[:, 1],
        ),
    ],
)
def test_made_predictions_are_assessed_as_stored_ones_are(way, roles, values):
    assert_same(assess(**way, **roles), assess(LOANS.assign(s=values, d=values), **roles))


def test_a_spark_ml_model_gives_decisions_and_several_events(spark):
    from pyspark.ml import Pipeline, classification, feature

    rows = spark.createDataFrame(LOANS.assign(label=LOANS.late.map({0: 0, 30: 1, 90: 2})).drop(columns="day"))
    stages = [
        feature.VectorAssembler(inputCols=["x"], outputCol="features"),
        classification.LogisticRegression(maxIter=3),
    ]
    model = Pipeline(stages=stages).fit(rows)
    scored = model.transform(rows).toPandas()
    summed = assess(rows, model_table=model, response="label", event=[1, 2])
    expected = scored.probability.map(lambda each: each[1] + each[2]).groupby(scored.g).mean()
    assert by_group(summed, "mean_prediction") == pytest.approx(expected.tolist())
    decided = assess(rows, model_table=model, response=None, event=None, decision="d", favorable_decision=0)
    assert by_group(decided, "selection_rate") == pytest.approx(
        (scored.prediction == 0).groupby(scored.g).mean().tolist()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_table": MODEL, **SCORE}, "probability of the event, but higher_score_means is non_event"),
        ({"model_table": RidgeClassifier().fit(X, LOANS.y), **SCORE}, "gives labels and no score"),
        ({"model_table": POINTS, **APPROVAL}, "takes no decision"),
        ({"model_table": MODEL, **APPROVAL, "favorable_decision": "Approved"}, "no class 'Approved'"),
        ({"model_table": MODEL, "response": "late", "event": [1, 90]}, "no class '90'"),
    ],
)
def test_a_model_that_does_not_give_what_is_named(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)
