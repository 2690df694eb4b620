"""Which engine reads a table."""

import os
import re

import pandas as pd
import pytest

import fairness
from fairness.engines.choice import _prefers_spark, choose_engine
from fairness.errors import InputError, OutsideError
from fairness.tables.request import ReadRequest

FRAME = pd.DataFrame({"g": ["a", "b"], "p": [0.2, 0.7]})
NEEDS_SPARK = {
    "table 'db.loans' is no file or folder here": ("db.loans", ReadRequest()),
    "table is read through JDBC": ("jdbc:postgresql://127.0.0.1/db", ReadRequest()),
    "table 's3a://bucket/t.csv' is a remote path": ("s3a://bucket/t.csv", ReadRequest()),
    "where is Spark SQL": (FRAME, ReadRequest(where="p > 0")),
    "format is orc": ("t.orc", ReadRequest()),
    "format is avro": ("t.csv", ReadRequest("avro")),
    "table 'delta' is a Delta table": ("delta", ReadRequest()),
    "table 't.csv.zst' is compressed as .zst": ("t.csv.zst", ReadRequest()),
    "read_options has 'nullValue'": ("t.csv", ReadRequest(options={"sep": ";", "nullValue": "?"})),
}


@pytest.fixture(autouse=True)
def _as_for_a_user(tmp_path, monkeypatch, _engine_of_the_test):
    monkeypatch.setattr("fairness.engines.choice._prefers_spark", _prefers_spark)
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)
    (tmp_path / "delta/_delta_log").mkdir(parents=True)
    for name in ("t.orc", "t.csv.zst"):
        (tmp_path / name).touch()


@pytest.fixture
def no_java(monkeypatch):
    monkeypatch.setattr("fairness.engines.choice.spark_is_running", lambda: False)
    monkeypatch.setenv("JAVA_HOME", os.devnull)


@pytest.mark.parametrize("table", [FRAME, "t.csv", "*.csv", "file:{}/t.csv"], ids=["frame", "file", "glob", "URI"])
def test_what_is_in_memory_or_on_this_machine_needs_no_java(no_java, table, tmp_path):
    table = table.format(tmp_path) if isinstance(table, str) else table
    provenance = fairness.assess_bias(table, sensitive_variable="g", predicted_variables="p").provenance
    assert (provenance["engine"], provenance["spark_version"]) == ("local", None)


@pytest.mark.parametrize("reason", NEEDS_SPARK)
def test_the_error_names_the_setting_that_needs_spark(no_java, reason):
    with pytest.raises(OutsideError, match=f"^{re.escape(reason)}.* needs Java"):
        choose_engine("auto", *NEEDS_SPARK[reason], None)
    with pytest.raises(InputError, match=f"^engine is local, but {re.escape(reason)}"):
        choose_engine("local", *NEEDS_SPARK[reason], None)


@pytest.mark.parametrize(
    ("typed", "meant"), [(ReadRequest("cvs"), "csv"), (ReadRequest(options={"delimeter": ";"}), "delimiter")]
)
def test_a_misspelling_is_not_only_blamed_on_java(no_java, typed, meant):
    with pytest.raises(OutsideError, match=f"Did you mean '{meant}'"):
        choose_engine("auto", "t.csv", typed, None)


def test_asking_to_infer_types_needs_no_spark(no_java):
    settings = {"sensitive_variable": "g", "predicted_variables": "p", "read_options": {"inferSchema": True}}
    assert fairness.assess_bias("t.csv", **settings).tables["group_metrics"]["selection_rate"].tolist() == [0, 1]


def test_asking_for_spark_without_java(no_java):
    with pytest.raises(OutsideError, match=r"^engine is spark.* needs Java"):
        choose_engine("spark", FRAME, ReadRequest(), None)


def test_a_running_session_takes_paths_and_its_own_dataframes(spark):
    tables = ["t.csv", spark.range(1), FRAME]
    assert [choose_engine("auto", table, ReadRequest(), None) for table in tables] == ["spark", "spark", "local"]
    assert choose_engine("local", "t.csv", ReadRequest(), None) == "local"


def test_spark_submit_takes_everything_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "1")
    assert [choose_engine(wanted, FRAME, ReadRequest(), None) for wanted in ("auto", "local")] == ["spark", "local"]
