"""Which ways of scoring need Spark, on a machine without Java."""

import subprocess
import sys

import pandas as pd
import pytest

import fairness
from fairness.engines import choice
from fairness.errors import OutsideError

TABLE = pd.DataFrame({"g": ["a", "b"], "x": [0.2, 0.8]})
ROLES = {"sensitive_variable": "g", "event": 1}


@pytest.fixture(autouse=True)
def _no_java(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr(choice, "spark_is_running", lambda: False)
    (tmp_path / "pipeline" / "metadata").mkdir(parents=True)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"sql": "x"}, "sql is Spark SQL"),
        ({"model_table": "pipeline"}, "model_table is a Spark ML model"),
        ({"code": "P_1 = x;", "scored_table": "risk.scored"}, "scored_table 'risk.scored' .* a catalog table"),
        ({"code": "P_1 = x;", "scored_table": "viewfs://none/scored"}, "scored_table .* is a remote path"),
        ({"code": "P_1 = x;", "scored_table": "scored.orc"}, "scored_table 'scored.orc' is an ORC table"),
    ],
)
def test_the_error_names_the_setting(settings, reason):
    with pytest.raises(OutsideError, match=f"^{reason}, so this run needs Spark"):
        fairness.assess_bias(TABLE, **ROLES, **settings)
    with pytest.raises(fairness.InputError, match=f"^engine is local, but {reason}"):
        fairness.assess_bias(TABLE, **ROLES, **settings, engine="local")


@pytest.mark.slow
def test_a_registered_spark_model_is_known_by_its_flavour(mlflow_client, tmp_path):
    (tmp_path / "logged").mkdir()
    (tmp_path / "logged" / "MLmodel").write_text("flavors:\n  spark:\n    model_data: sparkml\n")
    mlflow_client.create_registered_model("risk")
    mlflow_client.create_model_version("risk", (tmp_path / "logged").as_uri())
    with pytest.raises(OutsideError, match=r"^model_table is a Spark ML model"):
        fairness.assess_bias(TABLE, **ROLES, model_table="models:/risk/1")


@pytest.mark.slow
def test_local_scoring_never_imports_pyspark():
    program = """
import sys, fairness, pandas, sklearn.linear_model
table = pandas.DataFrame({"g": ["a", "b"], "x": [0.2, 0.8]})
model = sklearn.linear_model.LogisticRegression().fit(table[["x"]], [0, 1])
fairness.assess_bias(table, sensitive_variable="g", event=1, model_table=model, scored_table="a.parquet")
fairness.assess_bias(table, sensitive_variable="g", event=1, code="P_1 = x;", scored_table="b.csv")
assert "pyspark" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
