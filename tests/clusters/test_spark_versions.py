"""One scenario under Spark Connect and Spark 3.5, with ANSI mode on and off, against scikit-learn."""

import copy
import os
import pickle
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import mlflow.sklearn
import numpy as np
import pandas as pd
import pyspark
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fairness
from tests.clusters import row_audits

pytestmark = pytest.mark.slow

SCENARIO = Path(__file__).with_name("scenario.py")
PATIENCE = 900


@dataclass(frozen=True)
class Run:
    """`home` is the working folder of Spark's JVM."""

    found: dict
    home: Path
    version: str
    ansi: str = ""

    def result(self, case):
        outcome = self.found[self.ansi][case]
        assert "tables" in outcome, outcome.get("crash") or outcome["refusal"]
        assert outcome["provenance"]["spark_version"].startswith(self.version)
        return outcome


@pytest.fixture(scope="module")
def loans():
    random, rows = np.random.default_rng(7), 240
    debt = random.uniform(0.1, 4, rows).round(3)
    return pd.DataFrame(
        {
            "race": random.choice(["Asian", "Black", "Māori"], rows),
            "sex": random.choice(["F", "M"], rows),
            "region": random.choice(["north", "south"], rows),
            "debt": debt,
            "years": random.integers(0, 5, rows),
            "w": random.uniform(0.5, 3, rows).round(2),
            "p": expit(debt - 2 + random.normal(size=rows)).round(4),
            "bad": (random.random(rows) < expit(debt - 2)).astype(int),
            "loss": (debt * random.uniform(0.5, 1.5, rows)).round(2),
            "grade": random.choice(["A", "B", "C"], rows),
            **dict(zip(["pA", "pB", "pC"], random.dirichlet([2, 2, 2], rows).T, strict=True)),
        }
    )


@pytest.fixture(scope="module")
def large():
    """Enough rows for a preview."""
    random, rows = np.random.default_rng(9), 120_000
    p = random.uniform(0.01, 0.99, rows).round(2)
    return pd.DataFrame({"race": random.choice(["A", "B"], rows), "p": p, "bad": (random.random(rows) < p) * 1})


@pytest.fixture(scope="module")
def many():
    """Scores so crowded that the first scan cannot rank them."""
    random, rows = np.random.default_rng(8), 600
    p = 0.5 + random.uniform(-1e-11, 1e-11, rows)
    return pd.DataFrame({"race": random.choice(["A", "B"], rows), "p": p, "bad": random.integers(0, 2, rows)})


@pytest.fixture(scope="module")
def model(loans):
    return LogisticRegression().fit(loans[["debt", "years"]], loans.bad)


@pytest.fixture(scope="module")
def inputs(loans, large, many, model, empty_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    loans.to_csv(folder / "loans.csv", index=False)
    loans.to_parquet(folder / "loans.parquet")
    loans.assign(p=loans.p.astype(str).mask(loans.index == 9, "O.5")).to_csv(folder / "typo.csv", index=False)
    loans.assign(debt=loans.debt.mask(loans.index == 9)).to_parquet(folder / "gap.parquet")
    (folder / "short.csv").write_text(loans.to_csv(index=False) + "Asian,F\n", encoding="utf-8")
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    (folder / "delta" / "_delta_log").mkdir(parents=True)
    (folder / "delta" / "_delta_log" / f"{0:020}.json").write_text("{}")
    loans.to_parquet(folder / "delta" / "part-0.parquet")
    large.to_parquet(folder / "large.parquet")
    many.to_parquet(folder / "many.parquet")
    mlflow.sklearn.save_model(model, folder / "risk", pip_requirements=[])
    store = f"sqlite:///{shutil.copy(empty_store, folder / 'mlflow.db')}"
    registry = mlflow.MlflowClient(store, store)
    registry.create_registered_model("risk")
    registry.create_model_version("risk", str(folder / "risk"))
    return folder


def environment(python):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "PYSPARK_"))}
    return inherited | {
        "PYSPARK_PYTHON": str(python),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }


def run_python(python, folder, *arguments, **variables):
    variables = environment(python) | variables
    return subprocess.run(
        [python, *arguments], cwd=folder, env=variables, capture_output=True, text=True, timeout=PATIENCE
    )


def run_scenario(python, folder, inputs, *arguments):
    shutil.copy(inputs / "mlflow.db", folder)
    done = run_python(python, folder, SCENARIO, inputs, *arguments)
    assert done.returncode == 0, done.stderr[-4000:]
    return pickle.loads((folder / "outcomes.pickle").read_bytes())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The URL and the working folder of a Connect server."""
    home = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
    }
    spark_home, log = Path(pyspark.__file__).parent, home / "server.log"
    command = [
        spark_home / "bin" / "spark-submit",
        "--master=local[2]",
        "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
        *(f"--conf={name}={value}" for name, value in settings.items()),
        "spark-internal",
    ]
    variables = environment(sys.executable) | {"SPARK_HOME": str(spark_home)}
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=home, env=variables, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE
        while "Spark Connect server started" not in log.read_text():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"sc://127.0.0.1:{port}", home
    finally:
        process.terminate()
        process.wait(PATIENCE)


@pytest.fixture(scope="module")
def connect(server, inputs, loans, tmp_path_factory):
    url, home = server
    client = tmp_path_factory.mktemp("client")
    # The client has another table where the server will write and read its own.
    decoy = client / "scored" / "ansi-true" / "part-0.parquet"
    decoy.parent.mkdir(parents=True)
    loans.assign(squared=0.1).to_parquet(decoy)
    return Run(run_scenario(sys.executable, client, inputs, url, "true", "false"), home, "4.")


@pytest.fixture(scope="module")
def spark3_python(project):
    if not (project / ".venv-spark3" / "installed").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Spark 3.5 is not installed. Run make spark3.")
    return project / ".venv-spark3" / "bin" / "python"


@pytest.fixture(scope="module")
def spark3(spark3_python, inputs, tmp_path_factory):
    home = tmp_path_factory.mktemp("spark3")
    return Run(run_scenario(spark3_python, home, inputs, "local[2]", "true", "false"), home, "3.5.")


# All the other tests run on Spark 4 without Connect, with ANSI mode on.
@pytest.fixture(scope="module", params=["connect ansi", "connect legacy", "spark3 ansi", "spark3 legacy"])
def run(request):
    name, mode = request.param.split()
    whole = request.getfixturevalue(name)
    return Run(whole.found, whole.home, whole.version, "true" if mode == "ansi" else "false")


@pytest.mark.parametrize("platform", ["connect", "spark3"])
def test_explain_slices_joins_and_tops_agree_with_the_local_engine(request, tmp_path, platform):
    if platform == "connect":
        python, address = sys.executable, request.getfixturevalue("server")[0]
    else:
        python, address = request.getfixturevalue("spark3_python"), "local[2]"
    done = run_python(python, tmp_path, row_audits.__file__, address)
    assert done.returncode == 0, done.stderr[-4000:]
    found = pickle.loads((tmp_path / "tables.pickle").read_bytes())
    for table, expected in zip(found, row_audits.tables("local"), strict=True):
        assert len(expected)
        pd.testing.assert_frame_equal(table, expected, rtol=1e-8)


def classified(rows):
    truth, flagged, weighted = rows.bad, rows.p >= 0.5, {"sample_weight": rows.get("weight")}
    tn, fp, fn, tp = metrics.confusion_matrix(truth, flagged, **weighted).ravel()
    return {
        "n": len(rows),
        **{"tp": tp, "fp": fp, "tn": tn, "fn": fn},
        "tpr": metrics.recall_score(truth, flagged, **weighted),
        "accuracy": metrics.accuracy_score(truth, flagged, **weighted),
        "selection_rate": np.average(flagged, weights=rows.get("weight")),
        "mean_prediction": np.average(rows.p, weights=rows.get("weight")),
        "auc": metrics.roc_auc_score(truth, rows.p, **weighted),
        "ase": metrics.brier_score_loss(truth, rows.p, **weighted),
        "log_loss": metrics.log_loss(truth, rows.p, **weighted),
    }


def graded(rows):
    p = rows[["pA", "pB", "pC"]]
    return {
        "mean_prediction": rows.pA.mean(),
        "auc": metrics.roc_auc_score(rows.grade == "A", rows.pA),
        "mce": 1 - metrics.accuracy_score(rows.grade, p.idxmax(axis=1).str[1]),
        "log_loss": metrics.log_loss(rows.grade, p),
    }


def regressed(rows):
    return {
        "n": len(rows),
        "mean_prediction": rows.debt.mean(),
        "ase": metrics.mean_squared_error(rows.loss, rows.debt),
        "mae": metrics.mean_absolute_error(rows.loss, rows.debt),
        "msle": metrics.mean_squared_log_error(rows.loss, rows.debt),
    }


def assert_measures(tables, rows, variable="race", measure=classified):
    expected = pd.DataFrame({level: measure(group) for level, group in rows.groupby(variable)}).T
    groups, gaps = (tables[name][tables[name].variable == variable] for name in ("group_metrics", "bias_metrics"))
    found = groups.set_index("level").sort_index()[expected.columns].astype(float)
    pd.testing.assert_frame_equal(found, expected, check_names=False, check_index_type=False, rtol=1e-9, atol=0)
    gap = gaps.set_index("metric").value["predictive_parity"]
    assert gap == pytest.approx(np.ptp(expected.mean_prediction.to_numpy()), rel=1e-9)


def test_csv_with_weights(run, loans):
    assert_measures(run.result("csv")["tables"], loans.assign(weight=loans.w))


def test_parquet_by_region(run, loans):
    tables = run.result("parquet")["tables"]
    for region, rows in loans.groupby("region"):
        assert_measures({name: table[table.by_value == region] for name, table in tables.items()}, rows)


def test_bands(run, loans):
    tables = {name: table[table.by_value == "north"] for name, table in run.result("parquet")["tables"].items()}
    north = loans[loans.region == "north"]
    assert_measures(tables, north.assign(debt=np.where(north.debt < 2, "<2", ">=2")), "debt")


def test_three_classes(run, loans):
    assert_measures(run.result("multiclass")["tables"], loans, measure=graded)


def test_a_table_that_is_large_enough_for_a_preview(run, large):
    assert_measures(run.result("large")["tables"], large)


def test_second_scan(run, many):
    result = run.result("second_scan")
    assert result["provenance"]["scans"] > 1
    assert_measures(result["tables"], many)


def test_pandas_frame_with_intersections(run, loans):
    crossed = loans.assign(**{"race x sex": loans.race + " x " + loans.sex})
    for variable in ("race", "sex", "race x sex"):
        assert_measures(run.result("pandas")["tables"], crossed, variable)


def test_spark_frame_with_a_regression(run, loans):
    assert_measures(run.result("regression")["tables"], loans, measure=regressed)


def test_sql(run, loans):
    assert_measures(run.result("sql")["tables"], loans.assign(p=loans.p**2))


def test_scored_table_is_written_and_read_where_spark_runs(run, loans):
    written = pd.read_parquet(run.home / "scored" / f"ansi-{run.ansi}")
    pd.testing.assert_frame_equal(written, loans.assign(squared=loans.p**2))
    assert_measures(run.result("scored_table")["tables"], loans.assign(p=loans.p**2))


def test_data_step_in_sql(run, loans):
    result = run.result("data_step_sql")
    assert result["provenance"]["model"]["engine"] == "sql"
    ratio = (loans.debt / loans.years).where(loans.years > 0, 0.5)
    assert_measures(result["tables"], loans.assign(p=expit(ratio - 1)))


def test_data_step_in_numpy(run, loans):
    result = run.result("data_step_numpy")
    assert result["provenance"]["model"]["engine"] == "numpy"
    p = (loans.debt / loans.years).where(loans.years > 0, 0.45)
    while (p > 0.9).any():
        p = p.mask(p > 0.9, p / 3)
    assert_measures(result["tables"], loans.assign(p=p))


@pytest.mark.parametrize("case", ["scikit_learn", "mlflow_uri"])
def test_scikit_learn_model(run, case, loans, model):
    p = model.predict_proba(loans[["debt", "years"]])[:, 1]
    assert_measures(run.result(case)["tables"], loans.assign(p=p))


@pytest.mark.parametrize("case", ["spark_ml", "spark_ml_in_mlflow"])
def test_spark_ml_pipeline(run, case, loans):
    intercept, per_debt, for_men = run.found["coefficients"]
    p = expit(intercept + per_debt * loans.debt + for_men * (loans.sex == "M"))
    assert_measures(run.result(case)["tables"], loans.assign(p=p))


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("no_table", "absent.csv"),
        ("delta_without_its_jar", "data source: delta"),
        ("no_probability", "a probability lies between 0 and 1"),
        ("no_number", "O.5"),
        ("short_line", "more or fewer fields than the header: Asian,F"),
        ("bad_sql", "dept"),
        ("failing_model", "NaN"),
        ("failing_pipeline", "'debt' has a missing value"),
        ("existing_output", " exists"),
        ("output_is_input", "lies in the input"),
    ],
)
def test_bad_input_is_refused_in_one_line(run, case, cause):
    outcome = run.found[run.ansi][case]
    assert "refusal" in outcome, outcome.get("crash", "It gave a result.")
    assert cause in outcome["refusal"]
    assert "\n" not in outcome["refusal"]


def test_division_by_zero_stops_the_job_or_is_counted(run, loans):
    if run.ansi == "true":
        assert "Division by zero" in run.found["true"]["division_by_zero"]["refusal"]
        return
    result = run.result("division_by_zero")
    assert_measures(result["tables"], loans[loans.years > 0])
    assert result["provenance"]["input"]["rows_read"] == len(loans)


@pytest.mark.parametrize("client", ["spark4", "spark3"])
def test_a_session_that_refuses_caching_and_settings(client, server, inputs, loans, many, model, tmp_path, request):
    python = request.getfixturevalue("spark3_python") if client == "spark3" else sys.executable
    store = f"sqlite:///{shutil.copy(inputs / 'mlflow.db', tmp_path)}"
    script = SCENARIO.with_name("serverless.py")
    done = run_python(python, tmp_path, script, inputs, server[0], client, MLFLOW_TRACKING_URI=store)
    assert done.returncode == 0, done.stderr[-4000:]
    found = pickle.loads((tmp_path / "outcomes.pickle").read_bytes())
    p = model.predict_proba(loans[["debt", "years"]])[:, 1]
    assert_measures(found["model"], loans.assign(p=p))
    assert sorted(row["P_bad1"] for row in found["scored"]) == pytest.approx(sorted(p))
    assert_measures(found["second_scan"], many)
    assert_measures(found["regrouped"], loans)
    # The last audit took the place of the first in the warehouse.
    gap = pytest.approx(np.ptp(loans.groupby("race").p.mean().to_numpy()))
    assert found["stored_gaps"] == [gap]
    assert mlflow.MlflowClient(store).get_run(found["run_id"]).data.metrics["bias/race/predictive_parity"] == gap


def assess_command(url, folder, table, *flags):
    roles = ["--sensitive-variable=race", "--response=bad", "--event=1"]
    command = ["-m", "fairness", "assess", f"--table={table}", *roles, "--output=result", "--no-mlflow", *flags]
    return run_python(sys.executable, folder, *command, SPARK_REMOTE=url, JAVA_HOME=str(folder / "no-java"))


def test_command_needs_only_spark_remote(server, inputs, loans, model, tmp_path):
    flags = [f"--model-table={inputs / 'model.pickle'}", "--check=rows >= 241"]
    done = assess_command(server[0], tmp_path, inputs / "loans.csv", *flags)
    assert done.returncode == 3, done.stderr
    p = model.predict_proba(loans[["debt", "years"]])[:, 1]
    assert_measures(fairness.load(tmp_path / "result").tables, loans.assign(p=p))


def test_model_too_large_for_connect(server, inputs, model, tmp_path):
    large = copy.copy(model)
    large.ballast = np.random.default_rng(0).bytes(130 << 20)
    (tmp_path / "large.pickle").write_bytes(pickle.dumps(large))
    done = assess_command(server[0], tmp_path, inputs / "loans.parquet", "--model-table=large.pickle")
    assert done.returncode == 1, done.stderr
    assert "larger than one Spark Connect message" in done.stderr


@pytest.mark.parametrize("folders", [["model[1]"], ["model[1]", "model1"]], ids=["nothing", "another model"])
def test_spark_ml_folder_that_the_server_does_not_share(server, inputs, tmp_path, folders):
    # Spark takes the brackets for a pattern, so it sees something else at that path, as another machine would.
    for name in folders:
        (tmp_path / name / "metadata").mkdir(parents=True)
        (tmp_path / name / "metadata" / "part-00000").write_text(f'{{"class": "PipelineModel", "uid": "{name}"}}')
    done = assess_command(server[0], tmp_path, inputs / "loans.parquet", "--model-table=model[1]")
    assert done.returncode == 2, done.stderr
    assert "server cannot open the Spark ML model" in done.stderr


@pytest.mark.parametrize(
    ("url", "code", "cause"),
    [("sc://127.0.0.1:{}/;password=hunter2", 1, "gave no answer"), ("sc://127.0.0.1:{}/;hunter2", 2, "should be like")],
)
def test_wrong_spark_remote_ends_in_one_line(tmp_path, url, code, cause):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = assess_command(url.format(deaf.getsockname()[1]), tmp_path, "loans.csv", "--predicted-variables=p")
    assert done.returncode == code, done.stderr
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line
