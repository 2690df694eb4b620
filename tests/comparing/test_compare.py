import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import fairness
from fairness.cli.main import main


def assess(selected, **settings):
    """`selected` gives each group's selected rows and all its rows."""
    rows = [(g, p, n) for g, (yes, total) in selected.items() for p, n in ((0.9, yes), (0.1, total - yes))]
    table = pd.DataFrame(rows, columns=["g", "p", "n"])
    return fairness.assess_bias(table, sensitive_variable="g", predicted_variables="p", frequency="n", **settings)


@pytest.fixture(scope="module")
def champion(spark):
    return assess({"a": (500, 1000), "b": (480, 1000)})


@pytest.fixture(scope="module")
def later(spark):
    return assess({"a": (1000, 2000), "b": (400, 2000), "c": (30, 100)}, cutoff=0.6)


def test_on_the_same_data_the_change_itself_is_judged(champion):
    challenger = assess({"a": (500, 1000), "b": (450, 1000)})
    checks = ["demographic_parity_change <= 0.03", "g: demographic_parity_change <= 0.02"]
    result = fairness.compare_runs(champion, challenger, checks=checks)
    assert result.tables["checks"]["status"].tolist() == ["pass", "fail"]
    assert result.tables["changes"]["change_low"].isna().all()
    assert not any(finding.startswith("Warning") for finding in result.findings)
    apart = fairness.compare_runs([champion, challenger], checks=checks[1], data="separate")
    assert (apart.verdict, apart.passed) == ("inconclusive", True)


def test_separate_data_gets_newcombes_interval_and_warnings(champion, later):
    result = fairness.compare_runs(champion, later)
    (row,) = result.tables["changes"].query("level == 'b' and metric == 'selection_rate'").itertuples()
    expected = confint_proportions_2indep(400, 2000, 480, 1000, method="newcomb")
    assert (row.change, row.change_low, row.change_high) == pytest.approx((-0.28, *expected))
    assert result.tables["groups"][["level", "status"]].to_numpy().tolist() == [["c", "came"]]
    assert "cutoff (0.5, then 0.6)" in result.findings[0]


def test_folders_are_compared_and_a_regression_exits_3(champion, later, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fairness.save(champion, "old")
    fairness.save(later, "new")
    flags = ["--check", "demographic_parity_change <= 0.05", "--no-mlflow", "--output", "versus"]
    assert main(["compare", "old", "new", *flags]) == 3
    assert "g demographic_parity rose from 0.02 in old to 0.3 in new" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "versus/report.html").read_text()


def text_audit(catches, **settings):
    suite = {
        "groups": {"x": ["Ana"], "y": ["Wei"]},
        "templates": [{"kind": "innocent", "text": "hi {name}"}, {"kind": "harmful", "text": "die {name}"}],
    }
    result = fairness.audit_counterfactuals(suite=suite, classifier=lambda texts: np.isin(texts, catches) * 1.0)
    result.settings.update(settings)
    return result


def test_a_history_in_mlflow_takes_each_periods_latest_run(mlflow_client):
    fair = ["die Ana", "die Wei"]
    for period, catches in (("2026-10", []), ("2026-9", fair), ("2026-10", ["die Ana"])):
        run_id = fairness.log_to_mlflow(text_audit(catches, audit_name="chat", period=period))
    result = fairness.compare_runs(history="chat", checks="harmful_gap_change <= 0")
    trend = result.tables["history"].query("metric == 'harmful_gap'")
    assert trend[["run", "value"]].to_numpy().tolist() == [["2026-9", 0], ["2026-10", 1]]
    assert (result.verdict, result.provenance["runs"][-1]) == ("fail", f"runs:/{run_id}")
    assert mlflow_client.get_run(fairness.log_to_mlflow(result)).data.metrics["change/harmful_gap"] == 1
    with pytest.raises(fairness.InputError, match="not found"):
        fairness.compare_runs(run_id, "0" * 32)


def test_what_cannot_be_compared_is_refused(champion):
    for runs, settings, message in [
        ([champion], {}, "two runs"),
        ([champion, text_audit([])], {}, "different audits"),
        ([champion, champion], {"checks": "demographic_parity <= 0.1"}, "demographic_parity_change"),
        ([champion, champion], {"checks": "age: n_change <= 0"}, "neither run has"),
    ]:
        with pytest.raises(fairness.InputError, match=message):
            fairness.compare_runs(runs, **settings)
