"""What was logged, read back from a real store."""

import json
from dataclasses import replace
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow.utils.validation import _validate_metric_name
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.cli.main import main
from fairness.publish.metric_keys import key_part


def test_params_metrics_dataset_and_tables(published, odd_levels, mlflow_client, capfd):
    run_id = fairness.log_to_mlflow(published, experiment="loans", run_name="march")
    assert capfd.readouterr() == ("", "")
    run = mlflow_client.get_run(run_id)
    assert (run.info.status, run.info.run_name) == ("FINISHED", "march")
    assert mlflow_client.get_experiment(run.info.experiment_id).name == "loans"
    assert mlflow.active_run() is None
    assert {"cutoff": "0.5", "sensitive_variable": "group", "event": "1"}.items() <= run.data.params.items()
    assert run.data.metrics["bias/group/demographic_parity"] == pytest.approx(11 / 20 - 1 / 20)
    assert run.data.metrics["group/group/plain/n"] == 20

    (used,) = run.inputs.dataset_inputs
    assert used.dataset.name == "scored.parquet"
    assert json.loads(used.dataset.profile)["num_rows"] == 220
    assert mlflow.data.get_source(used).to_dict()["path"].endswith("/scored.parquet")

    rates = {level: (position + 1) / 20 for position, level in enumerate(odd_levels)}
    mlflow.set_experiment("loans")
    groups = mlflow.load_table("fairness/group_metrics.json", run_ids=[run_id])
    assert dict(zip(groups["level"], groups["selection_rate"], strict=True)) == pytest.approx(rates)
    legend = mlflow.load_table("fairness/metric_keys.json", run_ids=[run_id])
    keys = dict(zip(legend["stands_for"], legend["key"], strict=True))
    assert {level: run.data.metrics[f"{keys[f'group / {level}']}/selection_rate"] for level in rates} == rates


def test_no_rows_and_no_secrets_reach_the_store(published, mlflow_client, tmp_path):
    fairness.log_to_mlflow(published)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    stored = b"".join(
        pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes() for path in files
    )
    assert {"mlflow.db", "run.json"} <= {path.name for path in files}
    assert b"password" in stored
    assert b"hunter2" not in stored
    assert b"customer-" not in stored


def test_the_callers_run_is_used_and_left_as_it_was(published, mlflow_client):
    with mlflow.start_run() as active:
        mlflow.log_param("cutoff", "mine")
        mlflow.log_table({"a": [1]}, "mine.json")
        assert fairness.log_to_mlflow(published) == fairness.log_to_mlflow(published) == active.info.run_id
        run = mlflow_client.get_run(active.info.run_id)
        assert run.info.status == "RUNNING"
    assert (run.data.params["cutoff"], run.data.params["fairness.cutoff"]) == ("mine", "0.5")
    assert [point.step for point in mlflow_client.get_metric_history(run.info.run_id, "group/group/plain/n")] == [0, 1]
    tables = {table["path"] for table in json.loads(run.data.tags["mlflow.loggedArtifacts"])}
    assert {"mine.json", "fairness/roc.json", "fairness-2/roc.json"} <= tables


def test_log_command_uses_the_experiment_set_in_mlflow(published, mlflow_client, capsys):
    experiment = mlflow.set_experiment("chosen")
    fairness.save(published, "saved")
    assert main(["log", "saved", "--run-name", "later"]) == 0
    (run,) = mlflow_client.search_runs([experiment.experiment_id])
    assert run.info.run_name == "later"
    assert run.data.metrics["group/group/plain/selection_rate"] == 1 / 20
    assert run.info.run_id in capsys.readouterr().out
    Path("saved/roc.csv").write_text("edited")
    assert main(["log", "saved"]) == 2


def test_a_store_that_fails_midway_leaves_a_failed_run(published, mlflow_client, capsys):
    Path("blocked").touch()
    experiment = mlflow_client.create_experiment("broken", artifact_location=str(Path("blocked/below").absolute()))
    fairness.save(published, "saved")
    assert main(["log", "saved", "--experiment", "broken"]) == 1
    assert "fairness log saved" in capsys.readouterr().err
    assert [run.info.status for run in mlflow_client.search_runs([experiment])] == ["FAILED"]


def test_keys_are_legal_and_distinct(odd_levels):
    names = [*odd_levels, ".", "..", "a/b", "a_b", "a b", "a:b", "中", "文", "(missing)", "a\n", "a", key_part("65+")]
    keys = [f"group/{key_part('v' * 300)}/{key_part(name)}/{key_part('m' * 300)}" for name in names]
    for key in keys:
        _validate_metric_name(key)
        assert len(key) <= 250
    assert len(set(keys)) == len(names)
    assert key_part("African-American") == "African-American"


def test_periods_become_steps_in_the_order_of_time(mlflow_client):
    selected = {"2026-10": 3, "2026-9": 1, "2027-1": 2, None: 4}
    rows = [
        (month, g, float(g == "a" and row < n), "north" if n > 2 else "south")
        for month, n in selected.items()
        for g in "ab"
        for row in range(4)
    ]
    table = pd.DataFrame(rows, columns=["month", "g", "p", "region"])
    monthly, regional = (
        fairness.assess_bias(table, sensitive_variable="g", predicted_variables="p", by=by)
        for by in ("month", "region")
    )
    key = "bias/g/demographic_parity"
    with mlflow.start_run():
        run_id = fairness.log_to_mlflow(monthly)
        fairness.log_to_mlflow(monthly)
    for logged in (key, f"fairness-2/{key}"):
        points = sorted((point.step, point.value) for point in mlflow_client.get_metric_history(run_id, logged))
        assert points == [(0, 0.25), (1, 0.75), (2, 0.5)]
    assert mlflow_client.get_run(run_id).data.tags["fairness.steps"] == "0: 2026-9, 1: 2026-10, 2: 2027-1"
    assert key not in mlflow_client.get_run(fairness.log_to_mlflow(regional)).data.metrics


def test_a_run_and_the_model_version_point_to_each_other(mlflow_client):
    table = pd.DataFrame({"g": list("aabb"), "x": [0.0, 1, 2, 3], "y": [0, 1, 0, 1]})
    model = LogisticRegression().fit(table[["x"]], table["y"])
    with mlflow.start_run():
        logged = mlflow.sklearn.log_model(model, name="m", registered_model_name="loans", pip_requirements=[])
    mlflow_client.set_registered_model_alias("loans", "champion", 1)
    result = fairness.assess_bias(
        table,
        model_table="models:/loans@champion",
        sensitive_variable="g",
        response="y",
        event=1,
        predicted_variables="p",
        checks="rows >= 5",
    )
    run = mlflow_client.get_run(fairness.log_to_mlflow(result))
    assert (run.info.run_name, run.data.tags["fairness.model"]) == ("assess models:/loans@champion", "models:/loans/1")
    assert [used.model_id for used in run.inputs.model_inputs] == [logged.model_id]
    marks = {"fairness.assess.run_id": run.info.run_id, "fairness.assess.verdict": "fail"}
    marks["fairness.assess.date"] = result.provenance["date"]
    assert mlflow_client.get_model_version("loans", 1).tags == marks

    earlier_pass = replace(
        result,
        tables=result.tables | {"checks": result.tables["checks"].assign(status="pass")},
        provenance=result.provenance | {"date": "2020-01-01T00:00:00+00:00"},
    )
    fairness.log_to_mlflow(earlier_pass)
    assert mlflow_client.get_model_version("loans", 1).tags == marks

    mlflow_client.delete_registered_model("loans")
    assert mlflow_client.get_run(fairness.log_to_mlflow(result)).info.status == "FINISHED"
    mlflow.register_model(logged.model_uri, "loans")
    fairness.log_to_mlflow(result)
    assert mlflow_client.get_model_version("loans", 1).tags == {}
