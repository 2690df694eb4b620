"""The manual's examples and the job files in conf/ run as they are. The text audits test their own job files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import fairness
from fairness.cli.main import main
from tests.manual.commands import blocks

PROJECT = Path(__file__).parents[1]
CONF = PROJECT / "conf"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A working folder like a clone in which the demo has run."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(CONF, folder / "conf")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["demo", "--no-mlflow"]) == 0
    return folder


NEEDS_SPARK = ("assess_call.sas", "assess_decisions.yaml", "assess_sql.yaml")
JOBS = [
    pytest.param(path.name, marks=[pytest.mark.spark] * (path.name in NEEDS_SPARK))
    for path in sorted(CONF.glob("assess*"))
]


@pytest.mark.parametrize("job", JOBS)
def test_an_assessment_finds_the_planted_bias(folder, job, monkeypatch, request):
    if job in NEEDS_SPARK:
        request.getfixturevalue("spark")
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", f"conf/{job}", "--no-mlflow", "--output", "results/example"]) == 0
    result = fairness.load("results/example")
    assert result.provenance["engine"] == ("spark" if job in NEEDS_SPARK else "local")
    gaps = result.tables["max_differences"].set_index(["variable", "metric"])
    metric = "favorable_rate" if result.settings["decision"] else "mean_prediction"
    assert "South" in gaps.loc[("region", metric), ["base", "compare"]].tolist()


def test_the_lending_job_gives_the_approval_rates_of_the_joined_tables(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/lending.yaml", "--no-mlflow"]) == 3
    rows = pd.read_parquet("demo/applications.parquet").merge(
        pd.read_csv("demo/demographics.csv"), left_on="application_id", right_on="id"
    )
    expected = (rows["credit_score"] >= 660).groupby(rows["race"]).mean()
    groups = fairness.load("results/lending").tables["group_metrics"].set_index(["variable", "level"]).loc["race"]
    assert groups["favorable_rate"][expected.index].tolist() == pytest.approx(expected.tolist())
    assert expected.idxmin() == "Black"


def test_the_hiring_job_gives_the_selection_rates_of_each_jobs_top_fifth(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/hiring.yaml", "--no-mlflow"]) == 0
    rows = pd.read_csv("demo/candidates.csv")
    scores = rows.groupby("job")["fit_score"]
    selected = scores.rank(method="min", ascending=False) <= -(-scores.transform("size") // 5)
    expected = selected.groupby(rows["sex"]).mean()
    impact = fairness.load("results/hiring").tables["impact"].set_index(["variable", "level"])
    assert impact.loc[("sex", "Female"), "impact_ratio"] == pytest.approx(expected["Female"] / expected["Male"])
    assert impact.loc[("sex", "Female"), "below_four_fifths"]


def test_the_monthly_job_fails_in_december_alone(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/monthly.yaml", "--no-mlflow"]) == 3
    result = fairness.load("results/monthly")
    assert result.tables["checks"].query("status != 'pass'")["by_value"].tolist() == ["2025-12"]
    assert "fails for sex in month 2025-12" in result.findings[0]


def test_the_probabilities_job_finds_the_ratio_of_the_recorded_race(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/probabilities.yaml", "--no-mlflow"]) == 0
    rows = pd.read_parquet("demo/applications.parquet").merge(
        pd.read_csv("demo/demographics.csv"), left_on="application_id", right_on="id"
    )
    rates, result = (rows["credit_score"] >= 660).groupby(rows["race"]).mean(), fairness.load("results/probabilities")
    linear, weighted = result.tables["proxy_gaps"].query("metric == 'disparate_impact'").itertuples()
    assert linear.ci_low < rates["Black"] / rates["White"] < linear.ci_high < 0.8 < weighted.ci_low
    assert result.verdict == "inconclusive"


def test_the_explain_job_names_the_planted_proxy(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["explain", "--config", "conf/explain.yaml", "--no-mlflow"]) == 3
    assert "'branch_distance' can stand in for 'South'" in fairness.load("results/explain").findings[0]


def test_the_mitigate_job_recommends_a_model_without_the_region(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["mitigate", "--config", "conf/mitigate.yaml", "--no-mlflow"]) == 0
    loans = pd.read_parquet("demo/loans.parquet")[["income", "debt_ratio", "late_payments", "region"]]
    model = fairness.load("results/mitigate").model
    assert (model.predict_proba(loans) == model.predict_proba(loans.assign(region="South"))).all()


def test_the_challenger_job_finds_the_model_without_the_region_fairer(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["compare-models", "--config", "conf/challenger.yaml", "--no-mlflow"]) == 0
    result = fairness.load("results/challenger")
    assert result.verdict == "pass"
    assert any(text.startswith("'without_region' is significantly fairer") for text in result.findings)


def test_the_nightly_job_fills_the_warehouse(folder, spark, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["assess", "--config", "conf/nightly.yaml", "--param", "RUN_DATE=2026-03-31", "--no-mlflow"]) == 0
    stored = spark.table("fairness_runs").select("audit_name", "period", "verdict").collect()
    for name in ("runs", "metrics", "checks"):
        spark.sql(f"DROP TABLE fairness_{name}")
    assert stored == [("loans", "2026-03-31", fairness.load("results/nightly/2026-03-31").verdict)]


def test_every_job_file_is_run_by_some_test():
    others = {"counterfactual.yaml", "fill_mask.yaml", "nightly.yaml", "lending.yaml", "hiring.yaml", "monthly.yaml"}
    others |= {"challenger.yaml", "explain.yaml", "slices.yaml", "probabilities.yaml"}
    others |= {"mitigate.yaml", "monitor.yaml", "quarterly.yaml"}
    assert {path.name for path in CONF.glob("*.yaml") if not path.name.startswith("assess")} == others


def test_the_readmes_python(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec("".join(blocks("README.md", "python")), names)
    assert "South" in names["result"].tables["bias_metrics"]["base"].tolist()


def test_the_checkable_metric_in_the_contributors_page_needs_only_its_two_declarations(tmp_path):
    """A copy of the package gets the page's two lines, and then judges a check on the new gap."""
    metric, parity = blocks("docs/internals/development.md", "python")[:2]
    package = shutil.copytree(PROJECT / "fairness", tmp_path / "fairness") / "audits/assess"
    for file, opening, line in (
        ("measures/metrics.py", "CLASSIFICATION = (", metric),
        ("parities.py", "PARITIES = (", parity),
    ):
        (package / file).write_text((package / file).read_text().replace(opening, f"{opening}{line},"))
    program = """
import pandas as pd
from tests.audits.assess.measures.from_rows import assessed
rows = pd.DataFrame({"g": list("aaaabb"), "y": [1.0, 0, 0, 0, 1, 0], "p": 0.9})
tables = assessed(rows, checks="threat_parity <= 0.1").tables
print(tables["checks"]["value"][0], tables["cutoff_tradeoff"]["threat_parity"][0], tables["checks"]["ci_low"][0])
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(PROJECT)])}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    # The threat scores are 1 / 4 and 1 / 2, and with six rows their gap may be 0.
    assert printed.split() == ["0.25", "0.25", "0.0"]
