"""Vectors, arrays and nested fields, and the forms that a table in memory may take."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.cli.main import main
from tests.audits.assess.row_level import BINARY, close, indexed

RANDOM, N = np.random.default_rng(0), 300
FLAT = pd.DataFrame(
    {
        "g": RANDOM.choice(["a", "b"], N),
        "y": RANDOM.integers(0, 2, N),
        "p": RANDOM.integers(0, 65, N) / 64,
        "sex": RANDOM.choice(["f", "m", "x"], N),
        "age": RANDOM.integers(18, 70, N),
        "month": RANDOM.choice(["May", "June"], N),
        "w": RANDOM.integers(1, 4, N),
    }
)
MATRIX = np.column_stack([1 - FLAT.p, FLAT.p])
NESTED = pd.DataFrame({"user": [{**row, "home": {"g": row["g"]}} for row in FLAT.to_dict("records")]})


def assess(table, **settings):
    return fairness.assess_bias(table, **{**BINARY, **settings})


def assert_measures(result, rows=FLAT, variable="g"):
    groups = indexed(result, "group_metrics", variable=variable)
    assert groups.n.to_dict() == rows.groupby("g").size().to_dict()
    for level, part in rows.groupby("g"):
        assert groups.auc[level] == close(metrics.roc_auc_score(part.y, part.p))
        assert groups.tpr[level] == close(metrics.recall_score(part.y, part.p >= 0.5))


def figures(result, table):
    """Returns a table without the columns that are named after the predictions."""
    return result.tables[table].filter(regex="^(?!mean_)|mean_prediction")


@pytest.mark.parametrize("features", ["vector", "array"])
def test_what_a_spark_classifier_returns(spark, features, tmp_path):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler
    from pyspark.ml.functions import vector_to_array

    rows = VectorAssembler(inputCols=["p", "age"], outputCol="features").transform(spark.createDataFrame(FLAT))
    scored = LogisticRegression(labelCol="y", maxIter=3).fit(rows).transform(rows)
    if features == "array":
        scored = scored.withColumn("probability", vector_to_array("probability"))
    collected = scored.toPandas()
    expected = collected.assign(p=[vector[1] for vector in collected.probability])
    scored.write.parquet(path := str(tmp_path / "scored"))
    for table, engine in ((scored, "spark"), (path, "spark"), (path, "local"), (collected, "local")):
        assert_measures(assess(table, predicted_variables="probability", engine=engine), expected)
    with pytest.raises(fairness.InputError, match="rawPrediction"):
        assess(scored, predicted_variables="rawPrediction")
    with pytest.raises(fairness.InputError, match="predicted_variables"):
        assess(scored, predicted_variables=[], score="probability", higher_score_means="event", cutoff=0.5)


def test_sparse_and_missing_vectors(spark, tmp_path):
    from pyspark.ml.linalg import Vectors

    def vector(row, p):
        stored = {place: value for place, value in enumerate([1 - p, p]) if value}
        return None if row < 5 else Vectors.sparse(2, stored) if row % 3 else Vectors.dense(1 - p, p)

    rows = spark.createDataFrame(
        [(row.g, row.y, vector(row.Index, row.p)) for row in FLAT.itertuples()], ["g", "y", "p"]
    )
    rows.write.parquet(path := str(tmp_path / "parquet"))
    rows.write.json(text := str(tmp_path / "json"))
    for table, engine in ((rows, "spark"), (path, "local"), (text, "local"), (text, "spark")):
        assert_measures(assess(table, engine=engine), FLAT[5:])


@pytest.mark.parametrize("form", ["arrays", "lists", "tuples", "float32", "fixed", "polars", "parquet", "json"])
def test_a_column_of_probabilities_for_each_level(engine, form, tmp_path):
    lists = FLAT.assign(p=MATRIX.tolist())
    lists.to_parquet(tmp_path / "t.parquet")
    lists.to_json(tmp_path / "t.json", orient="records", lines=True)
    table = {
        "arrays": FLAT.assign(p=list(MATRIX)),
        "lists": lists,
        "tuples": FLAT.assign(p=list(map(tuple, MATRIX))),
        "float32": FLAT.assign(p=list(MATRIX.astype("float32"))),
        "fixed": pa.table({"g": FLAT.g, "y": FLAT.y, "p": pa.FixedSizeListArray.from_arrays(MATRIX.ravel(), 2)}),
        "polars": pl.DataFrame({"g": FLAT.g.tolist(), "y": FLAT.y.tolist(), "p": MATRIX}),
    }.get(form, tmp_path / f"t.{form}")
    result = assess(table)
    assert_measures(result)
    assert "were read as the levels 0 and 1" in " ".join(result.findings)


def test_response_levels_name_the_positions():
    matrix = RANDOM.dirichlet([1, 1, 1], N)
    levels = ["x", "f", "m"]
    result = assess(FLAT.assign(p=list(matrix)), response="sex", response_levels=levels, event="m")
    separate = FLAT.assign(**dict(zip(levels, matrix.T, strict=True)))
    expected = assess(separate, response="sex", response_levels=levels, predicted_variables=levels, event="m")
    for level, part in separate.groupby("g"):
        assert indexed(result, "group_metrics").auc[level] == close(metrics.roc_auc_score(part.sex == "m", part.m))
    pd.testing.assert_frame_equal(figures(result, "group_metrics"), figures(expected, "group_metrics"))


def test_without_an_event_a_warning_says_that_it_is_the_first_position():
    result = assess(FLAT.assign(p=list(MATRIX)), event=None)
    assert_measures(result, FLAT.assign(y=1 - FLAT.y, p=1 - FLAT.p))
    assert "If the model predicts 1, set event=1" in " ".join(result.findings)


def test_a_list_of_one_number_is_that_number(engine):
    assert_measures(assess(FLAT.assign(p=[[p] for p in FLAT.p])))


def test_rows_without_a_list_are_left_out_and_counted(engine):
    result = assess(FLAT.assign(p=[None, np.nan, [None, None], *MATRIX[3:].tolist()]))
    assert_measures(result, FLAT[3:])
    assert (result.provenance["input"]["rows_read"], result.provenance["input"]["rows_used"]) == (N, N - 3)


@pytest.mark.parametrize(
    ("last", "settings", "message"),
    [
        ([0.2, 0.3, 0.5], {}, "predicted_variables 'p' has a row of length 3, but its first row has length 2"),
        ([], {}, "has a row of length 0"),
        ([0.5, 0.5], {"response_levels": [0, 1, 2]}, "length 2, but response_levels has 3 values"),
        ([0.5, 0.5], {"event": "yes"}, "List the response's values in response_levels"),
        ([0.5, 0.5], {"event": None, "favorable": "event"}, "set event"),
        ([0.5, 0.5], {"event": None, "task": "regression"}, "an amount is one number"),
        ([0.5, 0.5], {"response": "sex"}, "response_levels"),
        ([-1.0, 2.0], {}, r"p\[[01]\]"),
    ],
)
def test_lists_that_do_not_fit(engine, last, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(FLAT.assign(p=[*MATRIX[:-1].tolist(), last]), **settings)


@pytest.mark.parametrize(
    "settings",
    [
        lambda at: {"weight": at("w"), "by": at("month"), "control_variable": at("sex"), "bands": {at("age"): [40]}},
        lambda at: {
            "sensitive_variable": [at("g"), at("sex")],
            "frequency": at("w"),
            "intersections": f"{at('g')} x {at('sex')}",
            "pool": {at("sex"): {"other": ["m", "x"]}},
            "reference_level": {at("g"): "b"},
            "checks": [f"{at('sex')}: equal_opportunity <= 0.5"],
        },
        lambda at: {
            "predicted_variables": [],
            "score": at("age"),
            "higher_score_means": "event",
            "top": "20%",
            "top_within": at("month"),
        },
        lambda at: {"predicted_variables": [], "decision": at("sex"), "favorable_decision": "f", "favorable": "event"},
    ],
)
def test_a_nested_field_serves_wherever_a_column_does(engine, settings):
    def run(table, at, **more):
        roles = {"sensitive_variable": at("g"), "response": at("y"), "predicted_variables": at("p")}
        return assess(table, **roles | settings(at), **more)

    result, expected = run(NESTED, "user.{}".format), run(FLAT, str, engine="local")
    assert list(result.tables) == list(expected.tables)
    for name in ("group_metrics", "bias_metrics"):
        found = figures(result, name).replace(r"user\.", "", regex=True)
        pd.testing.assert_frame_equal(found, figures(expected, name))


@pytest.mark.parametrize("form", ["pandas", "polars", "parquet", "json"])
def test_fields_at_any_depth_and_in_any_letter_case(engine, form, tmp_path):
    rows = FLAT[["y"]].assign(user=[None, {"home": None}, *NESTED.user[2:]], model=[{"p": p} for p in MATRIX.tolist()])
    rows.to_parquet(tmp_path / "t.parquet")
    rows.to_json(tmp_path / "t.json", orient="records", lines=True)
    table = {"pandas": rows, "polars": pl.read_parquet(tmp_path / "t.parquet")}.get(form, tmp_path / f"t.{form}")
    result = assess(table, sensitive_variable="User.Home.G", predicted_variables="model.p", missing_level="none")
    groups = indexed(result, "group_metrics", variable="user.home.g")
    assert groups.n.to_dict() == {**FLAT[2:].g.value_counts(), "none": 2}
    assert groups.auc["a"] == close(metrics.roc_auc_score(*FLAT[2:].query("g == 'a'")[["y", "p"]].T.to_numpy()))


def test_a_column_with_a_dot_in_its_name_wins_over_a_field():
    table = FLAT.assign(user=[{"g": "other"}] * N, **{"user.g": FLAT.g})
    assert_measures(assess(table, sensitive_variable="user.g"), variable="user.g")


def test_nested_fields_as_keys_and_in_a_joined_table(engine):
    loans = FLAT[["y", "p"]].assign(loan=[{"id": row} for row in range(N)])
    people = NESTED.assign(person=[{"id": row} for row in range(N)])[::-1]
    result = assess(loans, sensitive_variable="user.g", join_table=people, join_on="loan.id=person.id")
    assert_measures(result, variable="user.g")


def test_a_stored_model_reads_nested_features(engine, tmp_path):
    import mlflow.sklearn

    model = LogisticRegression().fit(FLAT[["age"]].add_prefix("user."), FLAT.y)
    mlflow.sklearn.save_model(model, tmp_path / "model", pip_requirements=[], serialization_format="cloudpickle")
    roles = {"sensitive_variable": "user.g", "response": "user.y", "predicted_variables": [], "features": "user.age"}
    result = assess(NESTED, **roles, model_table=str(tmp_path / "model"))
    assert_measures(result, FLAT.assign(p=model.predict_proba(FLAT[["age"]].add_prefix("user."))[:, 1]), "user.g")


def test_where_and_sql_read_nested_fields(spark):
    table = FLAT[["y"]].assign(user=NESTED.user, probability=list(MATRIX))
    result = assess(table, sensitive_variable="user.g", where="user.age > 30", sql="probability[1] AS p")
    assert_measures(result, FLAT[FLAT.age > 30], "user.g")
    result = assess(table, predicted_variables="probability", sql="user.home.g AS g")
    assert_measures(result)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensitive_variable": "user"}, r"Name one of its fields, as in 'user\.g'"),
        ({"sensitive_variable": "user.home"}, r"Name one of its fields, as in 'user\.home\.g'"),
        ({"sensitive_variable": "user.sexx"}, r"sensitive_variable 'user\.sexx' is not a field of 'user'.*user\.sex"),
        ({"weight": "list"}, "weight needs one value in each row.*predicted_variables"),
        ({"by": "list.first"}, "is no struct. Make a column of that part with sql"),
        ({"predicted_variables": ["list", "p"], "response_levels": [0, 1]}, "the one column of predicted_variables"),
    ],
)
def test_errors_name_what_takes_the_column(engine, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(FLAT.assign(user=NESTED.user, list=list(MATRIX)), **settings)


def test_the_saved_settings_run_again(tmp_path):
    FLAT[["y"]].assign(user=NESTED.user, p=list(MATRIX)).to_parquet(path := tmp_path / "t.parquet")
    first = assess(path, sensitive_variable="user.g")
    fairness.save(first, tmp_path / "first")
    assert json.loads((tmp_path / "first/run.json").read_text())["settings"]["predicted_variables"] == ["p"]
    assert main(["assess", "--config", str(tmp_path / "first/run.json"), "--output", str(tmp_path / "second")]) == 0
    assert_measures(fairness.load(tmp_path / "second"), variable="user.g")


class Stream:
    """A DataFrame of some other library."""

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table(FLAT).__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(FLAT.set_index("g"), id="index"),
        pytest.param(FLAT.set_index(["y", "g"]), id="levels"),
        pytest.param(FLAT.set_index(FLAT.sex.rename("G")), id="column before level"),
        pytest.param(Stream(), id="stream"),
        pytest.param(FLAT.to_dict("list"), id="lists"),
        pytest.param(FLAT.to_dict(), id="dicts"),
        pytest.param({"g": pl.Series(FLAT.g.tolist()), "y": pa.array(FLAT.y), "p": MATRIX}, id="libraries"),
        pytest.param({**FLAT, "p": np.asfortranarray(MATRIX)}, id="matrix by columns"),
        pytest.param({"g": FLAT.g.set_axis(range(N, 0, -1)), "y": FLAT.y.values, "p": MATRIX[:, 1:]}, id="split"),
    ],
)
def test_tables_in_memory(table):
    assert_measures(assess(table))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": FLAT.y[1:]}, "differ in length: 'g' has 300 rows, and 'y' has 299"),
        ({"y": FLAT.y[::-1]}, "different indexes"),
        ({"y": 1}, "'y' should be a list"),
        ({"y": "01"}, "'y' should be a list"),
    ],
)
def test_a_dict_whose_columns_do_not_line_up(columns, message):
    with pytest.raises(fairness.InputError, match=message):
        assess({**FLAT, **columns})
