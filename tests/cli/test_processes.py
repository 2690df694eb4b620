"""The command as a user starts it: in a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import mlflow
import pytest

import fairness

COMPAS = ["--sensitive-variable=race", "--response=two_year_recid", "--event=1", "--predicted-variables=score"]


@pytest.fixture
def run(project, tmp_path):
    def start(*command, **variables):
        # The tests' own session leaves settings for Spark in the environment.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK", "PYSPARK"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = inherited | {"PYTHONPATH": str(project), "PATH": path} | variables
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)

    return start


def only_run(folder):
    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    (logged,) = client.search_runs([client.get_experiment_by_name("fairness").experiment_id])
    return logged


@pytest.mark.parametrize(
    ("flags", "code", "said"), [(["--help"], 0, "--reference-level"), ([*COMPAS, "--cutoff", "7"], 2, "cutoff is '7'")]
)
def test_help_and_settings_errors_import_nothing_slow(flags, code, said, run):
    done = run(sys.executable, "-X", "importtime", "-m", "fairness", "assess", *flags)
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert done.returncode == code
    assert said in done.stdout + done.stderr
    assert "pydantic" in imported
    assert not imported & {"pyspark", "mlflow", "pandas"}


def test_missing_java_is_one_line(run, tmp_path):
    (tmp_path / "a.csv").touch()
    done = run(sys.executable, "-m", "fairness", "assess", "--table", "a.csv", *COMPAS, JAVA_HOME="", PATH="")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "apt install openjdk" in done.stderr


@pytest.mark.slow
def test_spark_submit_gives_propublicas_rates(run, project, data, tmp_path):
    done = run("spark-submit", project / "jobs/assess_bias.py", "--table", data / "compas.csv", *COMPAS)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"African-American .* 44\.85% +27\.99%", done.stdout), done.stdout
    assert re.search(r"Caucasian .* 23\.45% +47\.72%", done.stdout)
    # The launcher may warn about the host's name before any Python runs.
    assert not re.findall(r".*(?:INFO|WARN (?!Utils)|Warning|ERROR).*", done.stdout + done.stderr)
    assert only_run(tmp_path).data.metrics["group/race/African-American/fpr"] == pytest.approx(0.4485, abs=5e-5)


@pytest.mark.slow
def test_demo_finds_the_planted_bias_quietly(run, tmp_path):
    done = run(sys.executable, "-m", "fairness", "demo")
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if not re.search(r"\(\d+ s\)$", line)] == []
    gaps = fairness.load(tmp_path / "demo/result").tables["bias_metrics"].set_index(["variable", "metric"])
    assert "South" in set(gaps.loc[("region", "demographic_parity"), ["base", "compare"]])
    metrics = only_run(tmp_path).data.metrics
    assert metrics["bias/region/demographic_parity"] > 0.15
    assert metrics["bias/sex/demographic_parity"] < 0.02
