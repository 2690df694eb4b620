"""A result's children: saved and opened with it, and logged as child runs."""

import json
import zipfile
from dataclasses import replace

import mlflow
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.cli.main import main
from fairness.publish.mlflow_history import finished_audits

ROWS = pd.DataFrame({"group": list("aaaabbbb"), "y": [0, 1] * 4, "p": [0.2, 0.9, 0.6, 0.8, 0.1, 0.7, 0.3, 0.4]})
SETTINGS = {"sensitive_variable": "group", "response": "y", "event": 1}
NAMES = ["champion", "../<b>new</b> é"]
GAP = "bias/group/demographic_parity"


@pytest.fixture(scope="module")
def family():
    """At the cutoff 0.5, 3 of a and 1 of b are selected. At 0.35, 3 of a and 2 of b are."""
    old, new = (fairness.assess_bias(ROWS, **SETTINGS, predicted_variables="p", cutoff=each) for each in (0.5, 0.35))
    return replace(old, children=dict(zip(NAMES, (old, new), strict=True)))


def children_of(client, run_id):
    experiment = client.get_run(run_id).info.experiment_id
    runs = client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{run_id}'")
    return {run.info.run_name: run for run in runs}


def assert_logged(client, run_id):
    runs = children_of(client, run_id)
    assert {name: run.data.metrics[GAP] for name, run in runs.items()} == dict(zip(NAMES, (0.5, 0.25), strict=True))
    new = runs[NAMES[1]]
    assert (new.info.status, new.data.params["model_name"], new.data.params["cutoff"]) == ("FINISHED", NAMES[1], "0.35")


def test_children_are_saved_replaced_and_opened(family, tmp_path):
    for _ in range(2):
        fairness.save(family, tmp_path / "out")
    opened = fairness.load(tmp_path / "out")
    assert list(opened.children) == NAMES
    for name, table in family.children[NAMES[1]].tables.items():
        pd.testing.assert_frame_equal(opened.children[NAMES[1]].tables[name], table)
    assert "Bias assessment" in (tmp_path / "out" / "model-2-report.html").read_text()
    with zipfile.ZipFile(tmp_path / "out" / "model-2.zip") as archive:
        archive.extractall(tmp_path / "alone")
    assert fairness.load(tmp_path / "alone").settings["cutoff"] == 0.35
    assert "children" not in json.loads((tmp_path / "alone" / "run.json").read_text())


def test_a_changed_child_is_noticed(family, tmp_path):
    fairness.save(family, tmp_path / "out")
    (tmp_path / "out" / "model-2.zip").write_bytes((tmp_path / "out" / "model-1.zip").read_bytes())
    with pytest.raises(fairness.InputError, match=r"model-2\.zip has changed"):
        fairness.load(tmp_path / "out")


def test_children_are_child_runs_and_no_part_of_a_history(family, mlflow_client):
    run_id = fairness.log_to_mlflow(family)
    assert_logged(mlflow_client, run_id)
    assert [run.info.run_id for run, _ in finished_audits()] == [run_id]
    runs = children_of(mlflow_client, run_id)
    assert fairness.compare_runs([runs[name].info.run_id for name in NAMES]).audit == "compare"


def test_children_go_under_an_active_run_which_stays_active(family, mlflow_client):
    with mlflow.start_run() as active:
        assert fairness.log_to_mlflow(family) == active.info.run_id == mlflow.active_run().info.run_id
    assert_logged(mlflow_client, active.info.run_id)


def test_a_saved_folder_is_logged_with_its_children(family, mlflow_client, tmp_path):
    fairness.save(family, tmp_path / "out")
    assert main(["log", str(tmp_path / "out")]) == 0
    ((run, _),) = finished_audits()
    assert_logged(mlflow_client, run.info.run_id)


def test_a_child_run_leaves_its_registered_models_verdict_alone(family, mlflow_client):
    with mlflow.start_run():
        model = LogisticRegression().fit(ROWS[["p"]], ROWS["y"])
        mlflow.sklearn.log_model(model, name="model", registered_model_name="gb", pip_requirements=[])
    scored = SETTINGS | {"model_table": "models:/gb/1"}
    gate = fairness.log_to_mlflow(fairness.assess_bias(ROWS, **scored, checks="rows >= 100"))
    run_id = fairness.log_to_mlflow(replace(family, children={"gb": fairness.assess_bias(ROWS, **scored)}))
    tags = mlflow_client.get_model_version("gb", "1").tags
    assert (tags["fairness.assess.verdict"], tags["fairness.assess.run_id"]) == ("fail", gate)
    assert children_of(mlflow_client, run_id)["gb"].data.tags["fairness.model"] == "models:/gb/1"
