"""Every expected value is what the model's own library gives for the training frame."""

import hashlib
import pickle

import joblib
import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fairness.engines.local.read import read_table as read_locally
from fairness.errors import InputError
from fairness.scoring.models.calling import cap_threads
from fairness.scoring.models.loading import load_model
from tests.scoring.on_engines import score

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS = ["debt ratio", "age"]


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"id": range(300), "age": random.integers(18, 70, 300), "debt ratio": random.normal(size=300)})
    frame["job"] = random.choice(np.array(["office", "sales", "self", np.nan], dtype=object), 300)
    frame["branch"] = random.choice(["01", "02", "10"], 300)
    frame["kids"] = random.choice([0, 2, 5, np.nan], 300)
    risk = frame["debt ratio"] + 2 * (frame.job == "self") + (frame.branch == "02") + random.normal(size=300)
    return frame.assign(bad=(risk > 0).astype(int), outcome=np.where(risk > 0, "default", "paid"))


@pytest.fixture(scope="module")
def path(loans, tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    loans.to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def table(path):
    """The loans on the local engine, for the tests of what both engines share."""
    return read_locally(path)


def test_pipeline_gets_its_training_types_and_classes_by_label(read_table, path, loans):
    encode = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    prepare = make_column_transformer((encode, ["job", "branch"]), (SimpleImputer(), ["kids", "debt ratio"]))
    model = make_pipeline(prepare, LogisticRegression()).fit(loans.assign(unused=0), loans.outcome)
    expected = model.predict_proba(loans)[:, ::-1]
    for source in (read_table(path), read_table(loans)):
        assert score(source, model, "Paid", "default")[0] == pytest.approx(expected, abs=1e-12)
    with pytest.raises(InputError, match=r"trained on text in 'branch'.*int"):
        score(read_table(loans.astype({"branch": int})), model, "paid")


@pytest.mark.parametrize(
    "save", [joblib.dump, skops.io.dump, lambda model, path: path.write_bytes(pickle.dumps(model))]
)
def test_files_are_told_by_content(loans, tmp_path, save):
    model = LogisticRegression().fit(loans[NUMBERS], loans.bad)
    save(model, tmp_path / "model")
    stored = load_model(str(tmp_path / "model"))
    assert (stored.restore().coef_ == model.coef_).all()
    assert stored.provenance["sha256"] == hashlib.sha256((tmp_path / "model").read_bytes()).hexdigest()


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosted_trees_with_categories(table, loans, tmp_path, library):
    given = loans[["job", *NUMBERS, "branch", "kids"]].astype({"branch": "category"})
    given["job"] = pd.Categorical(given.job, ["self", "office", "sales"])
    given["age"] = (given.age).astype("category")
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1).fit(given, loans.bad)
        booster, path = model.get_booster(), tmp_path / "model.ubj"
        model.save_model(path)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=8, min_data_per_group=5, verbose=-1, n_jobs=1).fit(
            given, loans.bad
        )
        booster, path = model.booster_, tmp_path / "model.txt"
        booster.save_model(path)
    for form in (model, booster, str(path)):
        assert score(table, form, "0")[0] == pytest.approx(model.predict_proba(given)[:, 0], abs=1e-6)


def test_regressor_trained_on_an_array(table, loans):
    model = LinearRegression().fit(loans[NUMBERS].to_numpy(), loans.id)
    amounts, predictions = score(table, model, features=NUMBERS)
    assert amounts == pytest.approx(model.predict(loans[NUMBERS].to_numpy()))
    assert predictions.task == "regression"
    with pytest.raises(InputError, match="List them in features"):
        score(table, model)
    with pytest.raises(InputError, match="which is no probability"):
        score(table, model, "1", features=NUMBERS)


def test_classifier_without_probabilities_gives_decisions(read_table, path, loans):
    model = RidgeClassifier().fit(loans[NUMBERS], loans.outcome)
    decisions, predictions = score(read_table(path), model, "paid")
    assert list(decisions) == list(model.predict(loans[NUMBERS]))
    assert [note.kind for note in predictions.notes] == ["model_gives_decisions"]


@pytest.mark.parametrize(
    ("columns", "labels", "settings", "message"),
    [
        (NUMBERS, (), {}, "classifier of '0' and '1'. Set event"),
        (NUMBERS, ("yes",), {}, "no class 'yes'"),
        (NUMBERS, (), {"task": "regression"}, "task is regression"),
        (NUMBERS, ("1",), {"features": ["age", "id"]}, "was trained on 'debt ratio' and 'age'"),
        (["income"], ("1",), {}, "feature 'income' is not a column"),
    ],
)
def test_refusals(table, loans, columns, labels, settings, message):
    model = LogisticRegression().fit(pd.DataFrame(dict.fromkeys(columns, loans.age)), loans.bad)
    with pytest.raises(InputError, match=message):
        score(table, model, *labels, **settings)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("outcome", "^Column 'outcome' should hold numbers"),
        ("kids", "^The model failed: ValueError: Input X contains NaN"),
    ],
)
def test_a_row_that_cannot_be_scored_stops_the_run(read_table, path, loans, column, message):
    model = LogisticRegression().fit(pd.DataFrame({column: loans.age}), loans.bad)
    with pytest.raises(InputError, match=message):
        score(read_table(path), model, "1")


def test_threads_are_capped_in_the_fitted_parts(loans):
    forest = make_pipeline(RandomForestClassifier(2, n_jobs=2))
    search = GridSearchCV(forest, {}, cv=2).fit(loans[NUMBERS], loans.bad)
    cap_threads(search, 1, set())
    assert search.best_estimator_[0].n_jobs == 1


def test_what_is_not_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("hello")
    messages = {"a.sasast": "Export DATA-step code", "a.pkl": "no such file", "risk": "no mlflow.db", "notes": "notes"}
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            load_model(name)


@pytest.mark.slow
def test_registry(table, loans, mlflow_client, monkeypatch, capfd):
    models = [LogisticRegression(C=strength).fit(loans[NUMBERS], loans.bad) for strength in (0.01, 1)]
    for model in models:
        with mlflow.start_run() as run:
            mlflow.sklearn.log_model(model, name="model", registered_model_name="risk", pip_requirements=[])
    mlflow_client.set_registered_model_alias("risk", "champion", "1")
    mlflow.set_tracking_uri(None)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    capfd.readouterr()
    for uri, version in {"risk": "2", "models:/risk@champion": "1", f"runs:/{run.info.run_id}/model": None}.items():
        scores, predictions = score(table, uri, "1")
        assert scores == pytest.approx(models[version != "1"].predict_proba(loans[NUMBERS])[:, 1])
        assert predictions.provenance.get("version") == version
    for uri in ("other", "models:/risk/9", "models:/risk@other", f"runs:/{run.info.run_id}/other"):
        with pytest.raises(InputError, match="not found"):
            load_model(uri)
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_pyfunc_labels_are_never_probabilities(read_table, path, saved, loans):
    labels = score(read_table(path), saved("labels", lambda age: (age > 40) * 1.0), "0")[0]
    assert list(labels) == ["1" if age > 40 else "0" for age in loans.age]


@pytest.fixture
def saved(loans, tmp_path):
    def saved(name, answer):
        signature = mlflow.models.infer_signature(loans[["age"]])
        mlflow.pyfunc.save_model(
            tmp_path / name,
            python_model=lambda model_input: answer(model_input.age),
            signature=signature,
            pip_requirements=[],
        )
        return str(tmp_path / name)

    return saved


@pytest.mark.slow
def test_a_pyfunc_gives_one_number_or_columns_named_after_classes(table, saved, loans):
    assert score(table, saved("one", lambda age: age / 100), "1")[0] == pytest.approx(loans.age / 100)
    named = saved("named", lambda age: pd.DataFrame({"1": age / 100, "0": 1 - age / 100}))
    assert score(table, named, "1")[0] == pytest.approx(loans.age / 100)
    with pytest.raises(InputError, match="no class '1'"):
        score(table, saved("other", lambda age: pd.DataFrame({"0": age / 100})), "1")
    with pytest.raises(InputError, match="2 unnamed columns"):
        score(table, saved("unnamed", lambda age: np.column_stack([age, age]) / 100), "1")


@pytest.mark.slow
def test_spark_pipeline_follows_the_indexer(spark, path, loans, tmp_path):
    from pyspark.ml import Pipeline, classification, feature

    from fairness.engines.spark.read import read_table

    table = read_table(path)
    stages = [
        feature.StringIndexer(inputCol="bad", outputCol="label"),
        feature.StringIndexer(inputCol="branch", outputCol="code", handleInvalid="skip"),
        feature.VectorAssembler(inputCols=["code", *NUMBERS], outputCol="features"),
        classification.LogisticRegression(maxIter=3),
    ]
    model = Pipeline(stages=stages).fit(table.frame)
    assert model.stages[0].labels == ["1", "0"]
    expected = [row.probability[0] for row in model.transform(table.frame).orderBy("id").collect()]
    model.save(str(tmp_path / "saved"))
    mlflow.spark.save_model(model, str(tmp_path / "logged"), pip_requirements=[])
    for form in (model, str(tmp_path / "saved"), str(tmp_path / "logged")):
        assert score(table, form, "1")[0] == pytest.approx(expected)
    with pytest.raises(InputError, match=r"'branch' has '.*', which the model never saw"):
        score(read_table(table.frame.withColumn("branch", table.frame.outcome)), model, "1")
