import os
import subprocess
import sys

import pandas as pd
import pytest

from fairness.cli.quick_start import quick_start


def jvm_options(table):
    with quick_start(str(table), logs_to_mlflow=False):
        return os.environ.get("SPARK_SUBMIT_OPTS")


def test_only_a_small_file_gets_a_brief_jvm_and_the_users_options_win(tmp_path, monkeypatch):
    monkeypatch.delenv("SPARK_SUBMIT_OPTS", raising=False)
    (tmp_path / "small.csv").write_bytes(b"x")
    (tmp_path / "large.csv").write_bytes(b"x" * 3_000_000)
    tables = [tmp_path / "small.csv", tmp_path / "large.csv", tmp_path, "risk.loans"]
    assert list(map(jvm_options, tables)) == ["-XX:TieredStopAtLevel=1", None, None, None]
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", "-Dmine=1")
    assert jvm_options(tables[0]) == "-Dmine=1"


def loaded_by(call, tmp_path, *flags):
    """Returns the modules of a new process after it has assessed a small table through `call`."""
    table = pd.DataFrame({"g": list("aabb"), "y": [0, 1, 0, 1], "p": [0.1, 0.9, 0.6, 0.7]})
    table.to_parquet(tmp_path / "t.parquet")
    program = f"import sys; from fairness.cli.main import main; assert {call} == 0; print(*sys.modules)"
    job = "assess --table t.parquet --sensitive-variable g --response y --event 1 --predicted-variables p --output out"
    printed = subprocess.check_output([sys.executable, "-c", program, *job.split(), *flags], cwd=tmp_path, text=True)
    return set(printed.splitlines()[-1].split())


def test_a_local_command_loads_no_large_library_that_it_does_not_need(tmp_path):
    assert not loaded_by("main()", tmp_path, "--no-mlflow") & {"pyspark", "mlflow", "sklearn", "scipy.stats", "httpx"}


@pytest.mark.parametrize(("call", "loads_pyspark"), [("main()", False), ("main(sys.argv[1:])", True)])
def test_pyspark_is_hidden_from_mlflow_only_in_the_commands_own_process(mlflow_client, tmp_path, call, loads_pyspark):
    assert ("pyspark" in loaded_by(call, tmp_path)) == loads_pyspark
    (run,) = mlflow_client.search_runs([mlflow_client.get_experiment_by_name("fairness").experiment_id])
    assert run.info.status == "FINISHED"
