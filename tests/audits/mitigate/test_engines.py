"""A search gives the same result on Spark, where the executors fit the candidates."""

import os
import subprocess
import sys
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairness
from fairness.audits.mitigate import refitting
from tests.audits.mitigate.applicants import NUMBERS, applicants, candidates, pipeline, search, trained


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_both_engines_draw_the_same_rows_and_fit_the_same_candidates(suffix, spark, tmp_path, monkeypatch):
    rows = applicants(9000, penalty=1.5).assign(n=np.arange(9000) % 2 + 1, owner=np.arange(9000) % 3 == 0)
    rows.loc[::50, ["debt", "channel"]] = np.nan
    getattr(rows, f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    columns = make_column_transformer((SimpleImputer(), NUMBERS), (OneHotEncoder(), ["channel", "owner"]))
    model = make_pipeline(columns, LogisticRegression()).fit(rows, rows["repaid"])
    settings = {"frequency": "n", "sample_rows": 8000, "max_fits": 4, "max_loss": 0.1}
    local = search(path, model, engine="local", **settings)
    monkeypatch.setattr(refitting, "fit_here", lambda *_: pytest.fail("A candidate was fitted on the driver."))
    on_spark = search(path, model, engine="spark", **settings)
    pd.testing.assert_frame_equal(candidates(on_spark), candidates(local), rtol=1e-6)
    assert on_spark.model.predict_proba(rows) == pytest.approx(local.model.predict_proba(rows))


def test_the_warehouse_gets_the_decision_the_candidates_and_the_bounds(spark):
    spark.sql("CREATE DATABASE IF NOT EXISTS searches")
    place = {"warehouse": "searches", "audit_name": "loans", "period": "2026-01"}
    result = search(applicants(), trained(pipeline()), engine="local", max_fits=3, **place)
    stored = spark.table("searches.fairness_metrics").toPandas()
    aucs = stored.query("kind == 'candidate' and metric == 'auc'").set_index("level")["value"]
    assert aucs.to_dict() == candidates(result)["auc"].dropna().to_dict()
    assert stored.query("kind == 'decision' and metric == 'found'")["value"].tolist() == [1]
    assert sorted(stored.query("kind == 'bound'")["value"]) == sorted(result.tables["bounds"]["accuracy"])
    assert [(row.audit, row.verdict) for row in spark.table("searches.fairness_runs").collect()] == [("mitigate", None)]


@pytest.mark.slow
def test_a_boosted_model_of_the_adult_data_under_spark_submit(data, project, tmp_path):
    rows = pd.read_csv(data / "adult.csv")
    features = rows.drop(columns="GE50K")
    features = features.astype(dict.fromkeys(features.select_dtypes(object), "category"))
    model = lightgbm.LGBMClassifier(n_estimators=40, verbose=-1).fit(features, rows["GE50K"])
    joblib.dump(model, tmp_path / "model.joblib")
    flags = [f"--table={data / 'adult.csv'}", "--model-table=model.joblib", "--sensitive-variable=Sex", "--event=1"]
    flags += [
        "--response=GE50K",
        "--favorable=event",
        "--max-loss=0.03",
        "--max-fits=12",
        "--output=out",
        "--no-mlflow",
    ]
    submit = [Path(sys.executable).with_name("spark-submit"), "--master=local[2]", project / "jobs/mitigate_bias.py"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run([*submit, *flags], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    result = fairness.load(tmp_path / "out")
    assert result.provenance["engine"] == "spark"

    def impact(selected):
        rates = pd.Series(selected).groupby(rows["Sex"]).mean()
        return rates["Female"] / rates["Male"]

    selected = result.model.predict_proba(features)[:, 1] >= result._fitted.details["cutoff"]
    assert impact(selected) > impact(model.predict(features)) + 0.1
