"""Every job file in conf/ runs as it is."""

import shutil
from pathlib import Path

import pytest

import fairness
from fairness.cli.main import main

CONF = Path(__file__).parents[1] / "conf"


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    """A working folder like a clone in which the demo has run."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(CONF, folder / "conf")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["demo", "--no-mlflow"]) == 0
    return folder


@pytest.mark.parametrize("job", sorted(path.name for path in CONF.glob("assess*")))
def test_an_assessment_finds_the_planted_bias(folder, job, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", f"conf/{job}", "--no-mlflow", "--output", "results/example"]) == 0
    gaps = fairness.load("results/example").tables["max_differences"].set_index(["variable", "metric"])
    assert "South" in gaps.loc[("region", "mean_prediction"), ["base", "compare"]].tolist()


def test_the_nightly_job_fills_the_warehouse(folder, spark, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/nightly.yaml", "--param", "RUN_DATE=2026-03-31", "--no-mlflow"]) == 0
    stored = spark.table("fairness_runs").select("audit_name", "period", "verdict").collect()
    for name in ("runs", "metrics", "checks"):
        spark.sql(f"DROP TABLE fairness_{name}")
    assert stored == [("loans", "2026-03-31", fairness.load("results/nightly/2026-03-31").verdict)]
