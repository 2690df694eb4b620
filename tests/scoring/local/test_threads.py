"""Scoring many batches at once gives each row its own prediction, and leaves the process as it was."""

import pickle
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_info

from fairness.engines.local import threads
from fairness.engines.local.read import read_table
from fairness.scoring.local import batches
from tests.scoring.on_engines import predict, score

ROWS = pd.DataFrame({"id": range(2000), "x": np.random.default_rng(0).random(2000)})
X, Y = ROWS[["x"]], ROWS.x > 0.5


@pytest.fixture(autouse=True)
def _many_batches_on_four_threads(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 100)
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)


def test_each_thread_has_its_own_copy_that_starts_no_further_threads(monkeypatch):
    model = make_pipeline(StandardScaler(), RandomForestClassifier(3, n_jobs=3)).fit(X, Y)
    expected, before = model.predict_proba(X)[:, 1], (pickle.dumps(model), threadpool_info(), [*warnings.filters])
    calls, original = set(), RandomForestClassifier.predict_proba

    def spy(forest, rows):
        calls.add((threading.get_ident(), id(forest), forest.n_jobs, max(p["num_threads"] for p in threadpool_info())))
        warnings.warn("A model's warning, which would fail the test.", stacklevel=1)
        return original(forest, rows)

    monkeypatch.setattr(RandomForestClassifier, "predict_proba", spy)
    assert score(read_table(ROWS), model, "True")[0] == pytest.approx(expected)
    used_threads, copies, jobs, native_threads = map(set, zip(*calls, strict=True))
    assert len(calls) == len(used_threads) == len(copies) > 1
    assert jobs == native_threads == {1}
    assert (pickle.dumps(model), threadpool_info(), warnings.filters) == before


def test_the_callers_choice_of_pandas_output_holds_on_other_threads():
    table = pd.DataFrame({"age": np.arange(len(Y)) % 50.0})
    with sklearn.config_context(transform_output="pandas"):
        by_name = make_column_transformer((StandardScaler(), ["age"]))
        model = make_pipeline(SimpleImputer(), by_name, LogisticRegression()).fit(table, Y)
        assert score(read_table(table), model, "True")[0] == pytest.approx(model.predict_proba(table)[:, 1])


def test_a_booster_is_scored_on_threads():
    model = xgboost.XGBClassifier(n_estimators=3).fit(X, Y)
    found, predictions = score(read_table(ROWS), model.get_booster(), "1")
    assert found == pytest.approx(model.predict_proba(X)[:, 1])
    assert predictions.frame.is_thread_safe


def test_a_model_with_the_users_code_scores_one_batch_at_a_time():
    shared = {}

    def through_shared_state(rows):
        shared["rows"] = rows
        time.sleep(0.005)
        return shared["rows"]

    model = make_pipeline(FunctionTransformer(through_shared_state), LogisticRegression()).fit(X, Y)
    assert score(read_table(ROWS), model, "True")[0] == pytest.approx(model.predict_proba(X)[:, 1])


def test_the_callers_object_and_class_stay_as_they_were():
    class Remembering:
        feature_names_in_ = ("x",)

        def predict(self, rows):
            self.last = rows
            return rows.x

    model, method = Remembering(), Remembering.predict
    assert score(read_table(ROWS), model, "1")[0] == pytest.approx(ROWS.x)
    assert not vars(model)
    assert Remembering.predict is method


@pytest.mark.parametrize(("code", "expected"), [("p = x / 2;", ROWS.x / 2), ("p = 0.5;", [0.5] * len(ROWS))])
def test_score_code_keeps_the_order_of_the_rows(code, expected):
    assert predict(read_table(ROWS), ("p",), code=code)[0].tolist() == list(expected)
