"""A store that is down or shared, and a job that is stopped while it logs."""

import shutil
import signal
import time
from unittest.mock import Mock

import mlflow
import pytest

import fairness
from fairness.cli.destination import Destination
from fairness.cli.main import main
from fairness.cli.publishing import publish
from fairness.errors import OutsideError
from tests.faults import jobs

pytestmark = pytest.mark.slow


def statuses(client, experiment="fairness"):
    return [run.info.status for run in client.search_runs([client.get_experiment_by_name(experiment).experiment_id])]


@pytest.mark.parametrize("silent", [False, True], ids=["refused", "never answers"])
def test_an_unreachable_server_costs_no_result(silent, closed_port, audit, start, mlflow_client, tmp_path, capsys):
    if silent:
        closed_port.listen()
    uri = f"http://me:hunter2@127.0.0.1:{closed_port.getsockname()[1]}"
    job = (jobs.command, *audit, "--output=out", "--experiment=nightly", "--debug")
    code, said = start(job, MLFLOW_TRACKING_URI=uri)()
    assert time.time() - (tmp_path / "out/run.json").stat().st_mtime < 60
    assert (code, fairness.load("out").passed) == (1, False)
    assert "`fairness log out --experiment=nightly`" in said
    assert "hunter2" not in said
    assert main(["verdict", "out"]) == 1
    assert "fairness log" in capsys.readouterr().err
    assert main(["log", "out", "--experiment=nightly"]) == 0
    assert statuses(mlflow_client, "nightly") == ["FINISHED"]
    assert main(["verdict", "out"]) == 3


@pytest.mark.parametrize(
    ("call", "number", "code"),
    [("set_terminated", signal.SIGTERM, 143), ("log_batch", signal.SIGTERM, 143), ("log_batch", signal.SIGKILL, -9)],
)
def test_a_stopped_job_leaves_no_run_running(call, number, code, audit, start, mlflow_client):
    assert start((jobs.signalled_before, call, number), (jobs.command, *audit, "--output=out"))()[0] == code
    assert statuses(mlflow_client) == ["FAILED"]
    assert main(["verdict", "out"]) == 1


def test_an_audit_that_fails_leaves_no_run(audit, start, mlflow_client, tmp_path):
    (tmp_path / "unfair_to_wei.py").write_text("def score(texts):\n    raise OSError('down')")
    assert start((jobs.command, *audit))()[0] in (1, 2)
    assert mlflow_client.search_runs([each.experiment_id for each in mlflow_client.search_experiments()]) == []


@pytest.mark.parametrize("new", [True, False], ids=["new store", "existing store"])
def test_two_jobs_at_once_both_succeed(new, audit, start, forks, empty_store, tmp_path):
    if new:
        assert start((jobs.killed_while_building_the_store,), (jobs.command, *audit))()[0] == -signal.SIGKILL
    else:
        shutil.copy(empty_store, tmp_path)
    together = forks.Barrier(2)
    running = [start((jobs.wait_for, together), (jobs.command, *audit, "--output=out")) for _ in range(2)]
    done = [finish() for finish in running]
    assert [code for code, _ in done] == [3, 3], done
    assert statuses(mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")) == ["FINISHED", "FINISHED"]
    assert main(["verdict", str(tmp_path / "out")]) == 3
    assert not list(tmp_path.glob(".*"))


def test_a_failed_warehouse_spares_mlflow_and_outlasts_fairness_log(mlflow_client):
    warehouse = Mock(**{"write.side_effect": OutsideError("The metastore is down.")})
    with pytest.raises(OutsideError, match="metastore"):
        publish(jobs.made("new"), Destination(output="out"), warehouse)
    assert statuses(mlflow_client) == ["FINISHED"]
    assert [main([name, "out"]) for name in ("verdict", "log", "verdict")] == [1, 0, 1]


@pytest.mark.parametrize("uri", ["models:/risk@champion", f"runs:/{'0' * 32}/model"])
def test_a_model_in_a_silent_store_is_given_up(uri, closed_port, audit, start):
    closed_port.listen()
    store = f"http://me:hunter2@127.0.0.1:{closed_port.getsockname()[1]}"
    job = (jobs.command, *audit[:2], f"--classifier=mlflow:{uri}", "--debug")
    code, said = start(job, MLFLOW_TRACKING_URI=store, MLFLOW_HTTP_REQUEST_TIMEOUT="1")()
    assert code == 1
    assert "did not answer in 2 seconds" in said
    assert "hunter2" not in said
