"""The two promises to users of the first release: their programs keep working, and what they stored still opens.

`pin.py` made `format_1/` with that release. Never make it again: add a folder for a later release instead.
"""

import json
import shutil
import sqlite3
import sys
import tarfile
import uuid
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow.db import commands as database_commands

import fairness
from tests.released.interface import current_interface, run_command

RELEASE = Path(__file__).parent / "format_1"
PINNED = json.loads((RELEASE / "release.json").read_text())
RUNS = PINNED["runs"]
FUNCTIONS = {
    "assess": fairness.assess_bias,
    "counterfactual": fairness.audit_counterfactuals,
    "fill-mask": fairness.probe_fill_mask,
    "compare": fairness.compare_runs,
}
# Spellings that the release took beside each setting's own name and its camelCase form.
OTHER_SPELLINGS = {
    "assess": ["freq", "check"],
    "counterfactual": ["label"],
    "fill-mask": ["template", "subject", "target", "check"],
    "compare": ["check"],
}
# A corrected result is no break: intervals, tests, and the count of rows that missing_level names.
# Every other number must stay as it was.
CORRECTED = r"^(ci|difference|ratio|odds_ratio|change)_(low|high)$|^p_(value|adjusted)$|^z$|^missing_sensitive$"


def unpack(folder):
    """The release's working folder, moved to `folder`."""
    shutil.copytree(RELEASE / "jobs", folder, dirs_exist_ok=True)
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with sqlite3.connect(folder / "mlflow.db") as store:
        for table, column in (("runs", "artifact_uri"), ("experiments", "artifact_location")):
            store.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (PINNED["working_folder"], str(folder))
            )
    database_commands(["upgrade", f"sqlite:///{folder}/mlflow.db"], standalone_mode=False)
    return folder


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))


@pytest.fixture
def client(stored, monkeypatch):
    """A client of the release's MLflow store, in the release's working folder."""
    monkeypatch.chdir(stored)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{stored}/mlflow.db")
    monkeypatch.setattr(sys, "path", [str(stored), *sys.path])
    return mlflow.MlflowClient()


def logged_run(client, name, experiment="fairness"):
    experiment_id = client.get_experiment_by_name(experiment).experiment_id
    (run,) = client.search_runs([experiment_id], f"attributes.run_name = '{name}'")
    return run


def artifact_paths(client, run, folder=None):
    for artifact in client.list_artifacts(run.info.run_id, folder):
        yield from artifact_paths(client, run, artifact.path) if artifact.is_dir else [artifact.path]


def assert_has_every_key(client, run, released):
    for kind in ("params", "metrics", "tags"):
        assert set(getattr(released.data, kind)) <= set(getattr(run.data, kind)), kind
    assert set(artifact_paths(client, released)) <= set(artifact_paths(client, run))
    assert len(run.inputs.dataset_inputs) == len(released.inputs.dataset_inputs)


def manifest(stored, name):
    return json.loads((stored / "results" / name / "run.json").read_text())


@pytest.mark.parametrize("kind", PINNED["interface"])
def test_nothing_has_left_the_interface(kind):
    assert set(PINNED["interface"][kind]) - set(current_interface()[kind]) == set()


@pytest.mark.parametrize("name", ["january", "names", "probe", "comparison"])
def test_every_setting_is_still_taken_in_each_spelling(stored, name):
    saved = manifest(stored, name)
    camel_case = [setting.title().replace("_", "") for setting in saved["settings"]]
    for setting in [*saved["settings"], *camel_case, *OTHER_SPELLINGS[saved["audit"]]]:
        # With nothing else given, the complaint must be about what is missing.
        with pytest.raises(fairness.InputError, match=r"is required|Name two runs"):
            FUNCTIONS[saved["audit"]](**{setting[0].lower() + setting[1:]: None})


@pytest.mark.parametrize("name", RUNS)
def test_a_result_folder_opens_whole_and_can_be_saved_again(stored, tmp_path, name):
    folder, saved = stored / "results" / name, manifest(stored, name)
    fairness.save(fairness.load(folder), tmp_path / "again")
    for result in (fairness.load(folder), fairness.load(tmp_path / "again")):
        for attribute in ("audit", "findings", "settings", "provenance", "verdict", "passed"):
            assert getattr(result, attribute) == saved[attribute], attribute
        assert list(result.tables) == saved["tables"]
        for table in saved["tables"]:
            pd.testing.assert_frame_equal(result.tables[table], pd.read_parquet(folder / f"{table}.parquet"))
        assert result.documents == {name: (folder / name).read_text() for name in saved["documents"]}
    assert set(saved["files"]) <= {path.name for path in (tmp_path / "again").iterdir()}
    redrawn = (tmp_path / "again" / "report.html").read_text()
    assert redrawn.count("<svg") >= (folder / "report.html").read_text().count("<svg")
    assert run_command("verdict", folder) == RUNS[name]["exit_code"]


@pytest.mark.parametrize("name", RUNS)
def test_a_result_folder_is_logged_under_the_same_keys(client, name):
    assert run_command("log", f"results/{name}", "--experiment", "logged again", "--run-name", name) == 0
    again, released = logged_run(client, name, "logged again"), logged_run(client, name)
    assert_has_every_key(client, again, released)
    assert released.data.metrics.items() <= again.data.metrics.items()


def test_mlflow_runs_are_found_and_compared(stored, client):
    expected = pd.read_parquet(stored / "results/comparison/gap_changes.parquet")["change"]
    run_ids = [logged_run(client, name).info.run_id for name in ("january", "february")]
    for comparison in (fairness.compare_runs(*run_ids), fairness.compare_runs(history="loans")):
        pd.testing.assert_series_equal(comparison.tables["gap_changes"]["change"], expected)


@pytest.fixture
def warehouse(spark, tmp_path):
    """A schema with the tables that the release made, and the rows that it wrote."""
    schema = f"released_{uuid.uuid4().hex[:8]}"
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "tables", filter="data")
    spark.sql(f"CREATE SCHEMA {schema} LOCATION '{tmp_path}/schema'")
    for table, statement in PINNED["warehouse"].items():
        definition = statement.replace("spark_catalog.default.", f"{schema}.")
        spark.sql(f"{definition} LOCATION '{tmp_path}/tables/spark-warehouse/{table}'")
        spark.catalog.recoverPartitions(f"{schema}.{table}")
    return schema


def warehouse_rows(spark, schema):
    tables = {table: spark.table(f"{schema}.{table}") for table in PINNED["warehouse"]}
    return {table: pd.DataFrame(rows.collect(), columns=rows.columns) for table, rows in tables.items()}


def assert_only_this_period_was_replaced(before, after, audit_name, period):
    is_this_period = f"audit_name == '{audit_name}' and period == '{period}'"
    old, new = before.query(is_this_period), after.query(is_this_period)
    assert sorted(before.drop(old.index).to_csv(index=False).splitlines()) == sorted(
        after.drop(new.index).to_csv(index=False).splitlines()
    )
    assert len(old)
    assert set(old["run_id"]).isdisjoint(new["run_id"])
    keys = old.columns.intersection(["audit", "kind", "check_text", "variable", "level", "metric"])
    assert set(old[keys].itertuples(index=False)) <= set(new[keys].itertuples(index=False))


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_job_file_gives_the_same_figures_under_the_same_names(spark, stored, client, request, name):
    saved = manifest(stored, name)
    flags = ["--output", f"again/{name}", "--experiment", "run again", "--run-name", name]
    if writes_warehouse := saved["settings"].get("warehouse"):
        schema = request.getfixturevalue("warehouse")
        flags += ["--warehouse", schema]
        rows_before = warehouse_rows(spark, schema)

    assert run_command(*RUNS[name]["command"].split(), *flags) == RUNS[name]["exit_code"]

    released, again = fairness.load(f"results/{name}"), fairness.load(f"again/{name}")
    for setting in released.settings.keys() - {"warehouse", "model"}:
        assert again.settings[setting] == released.settings[setting], setting
    assert set(released.provenance) <= set(again.provenance)
    assert set(released.documents) <= set(again.documents)
    # A language model computes in 32 bits, and processors round those differently.
    error = 1e-5 if name == "probe" else 1e-6
    for table, expected in released.tables.items():
        found = again.tables[table][list(expected)]
        if name == "names" and table == "checks":
            # Later checks follow the released ones.
            found = found.head(len(expected))
        if name == "probe" and table == "checks":
            # A corrected result: the tiny model answers with no words, so its probe can no longer pass a check.
            expected = expected.assign(status="inconclusive")
        assert found.dtypes.to_dict() == expected.dtypes.to_dict(), table
        figures = expected.select_dtypes("number").columns.difference(expected.filter(regex=CORRECTED).columns)
        keys = expected.columns.intersection(["by_value", "variable", "level", "metric", "check", "status"])
        pd.testing.assert_frame_equal(found[[*keys, *figures]], expected[[*keys, *figures]], atol=error, obj=table)
    assert_has_every_key(client, logged_run(client, name, "run again"), logged_run(client, name))
    if name != "comparison":
        assert not fairness.compare_runs(released, again).tables["settings"]["changes_meaning"].any()
    if writes_warehouse:
        for table, rows in warehouse_rows(spark, schema).items():
            assert_only_this_period_was_replaced(
                rows_before[table], rows, released.settings["audit_name"], released.settings["period"]
            )


@pytest.mark.slow
def test_a_saved_run_repeats_from_its_manifest(spark, client):
    assert run_command("assess", "--config", "results/amounts/run.json", "--no-mlflow", "--output", "repeated") == 0
    changes = fairness.compare_runs("results/amounts", "repeated").tables["gap_changes"]
    assert changes["change"].tolist() == [0]


def test_the_exit_codes_of_failures(stored, monkeypatch):
    assert run_command("verdict", stored / "results/sas_call", "--since", "2999-01-01") == 1
    assert run_command("assess", "--cutoff", "many") == 2

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(pd, "read_parquet", interrupted)
    assert run_command("verdict", stored / "results/sas_call") == 130
