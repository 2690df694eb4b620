"""What all tests share: the two engines, the public data, and an MLflow store of their own."""

import os
import shutil
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import fairness
from fairness.engines import choice

PROJECT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def project():
    return PROJECT


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("FAIRNESS_TEST_DATA", PROJECT.parent / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"The public data is not in {folder}. Set FAIRNESS_TEST_DATA to its folder.")
    return folder


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "OFF")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        # Tests run many small queries, for which the optimising compiler costs more than it saves.
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(scope="module", params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    """Runs a test once on each engine. It is the engine's name, and what `engine="auto"` then stands for."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    with patch.object(choice, "_prefers_spark", return_value=request.param == "spark"):
        yield request.param


@pytest.fixture(scope="module")
def read_table(engine):
    """The engine's function that opens a table."""
    return import_module(f"fairness.engines.{engine}.read").read_table


@pytest.fixture(autouse=True)
def _engine_of_the_test(request, monkeypatch):
    """A test that asks for `spark` runs on it, and any other does not, even if an earlier test has started it."""
    if "engine" not in request.fixturenames:
        monkeypatch.setattr(choice, "_prefers_spark", lambda _: "spark" in request.fixturenames)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Making a store runs all of MLflow's migrations, so it is done once and copied."""
    import mlflow

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.chdir(folder)
        mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db").search_experiments()
    return folder / "mlflow.db"


@pytest.fixture
def mlflow_client(empty_store, tmp_path, monkeypatch):
    """A client of a new SQLite store, which is also the default store. The test runs in `tmp_path`."""
    import mlflow

    uri = f"sqlite:///{shutil.copy(empty_store, tmp_path / 'mlflow.db')}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    mlflow.set_tracking_uri(uri)
    yield mlflow.MlflowClient()
    while mlflow.active_run():
        mlflow.end_run()
    mlflow.set_tracking_uri(None)
    mlflow.tracking.fluent._active_experiment_id = None
    for name in ("MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def _no_outside_store(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


@pytest.fixture(autouse=True)
def _no_secrets_of_other_tests(monkeypatch):
    monkeypatch.setattr("fairness.core.redaction._registered_secrets", set())


@pytest.fixture(scope="session")
def odd_levels():
    return ["plain", ">50K", "<=50K", "65+", "65", "São Paulo", "Sao Paulo", "=1+1", "../up", "x" * 300, "x" * 301]


@pytest.fixture(scope="session")
def published(odd_levels, tmp_path_factory):
    """Of each level's 20 rows, as many are selected as its position in `odd_levels`, plus one."""
    rows = [
        (level, row % 2, 0.75 if row <= position else 0.25, f"customer-{position}-{row}")
        for position, level in enumerate(odd_levels)
        for row in range(20)
    ]
    path = tmp_path_factory.mktemp("input") / "scored.parquet"
    pd.DataFrame(rows, columns=["group", "y", "p", "name"]).to_parquet(path)
    settings = {"sensitive_variable": "group", "response": "y", "event": 1, "predicted_variables": "p"}
    # The option is only there to be kept secret, so it need not call for Spark.
    with patch.object(choice, "_need_of_name", return_value=None):
        return fairness.assess_bias(path, **settings, read_options={"password": "hunter2"}, engine="local")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
