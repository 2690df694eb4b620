from dataclasses import replace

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
def champion():
    return assess({"a": (500, 1000), "b": (480, 1000)})


@pytest.fixture(scope="module")
def later():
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
    assert "g: the selection rate for 'b' fell from 0.960 to 0.400 times that for 'a'" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "versus/report.html").read_text()


def text_audit(catches, **settings):
    suite = {
        "groups": {"x": ["Ana"], "y": ["Wei"]},
        "templates": [{"kind": "innocent", "text": "hi {name}"}, {"kind": "harmful", "text": "die {name}"}],
    }
    result = fairness.audit_counterfactuals(suite=suite, classifier=lambda texts: np.isin(texts, catches) * 1.0)
    result.settings.update(settings)
    return result


def test_a_history_of_one_period_says_what_is_missing(mlflow_client):
    fairness.log_to_mlflow(text_audit([], audit_name="chat", period="2026-10"))
    with pytest.raises(fairness.InputError, match="needs two runs to compare, but MLflow has 1 with 'chat'"):
        fairness.compare_runs(history="chat")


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


def altered(result, provenance=None, **settings):
    return replace(result, settings=result.settings | settings, provenance=result.provenance | (provenance or {}))


def test_a_gap_that_fell_because_a_group_went_does_not_pass(champion, later):
    small = assess({"a": (500, 1000), "b": (480, 1000), "c": (1, 5)}, min_group_size=10)
    for after in (champion, small):
        (check,) = fairness.compare_runs(later, after, checks="demographic_parity_change <= 0").tables["checks"].iloc
        assert check["value"] == pytest.approx(0.02 - 0.3)
        assert (check["status"], check["note"]) == ("inconclusive", "met, but 'c' can no longer be compared")


def test_a_figure_without_an_interval_can_fail_on_separate_data(champion, later):
    checks = fairness.compare_runs(later, champion, checks="n_change >= -500").tables["checks"]
    assert checks[["value", "status"]].to_numpy().tolist()[:2] == [[-1000, "fail"], [-1000, "fail"]]


def test_a_nightly_filter_brings_no_warning_and_a_new_model_version_shows(champion):
    def night(day, version, more=""):
        where = f"day BETWEEN '2026-03-01' AND '{day}'{more}"
        return altered(champion, {"model": {"version": version}}, period=day, where=where)

    result = fairness.compare_runs(night("2026-03-01", "1"), night("2026-03-02", "2"))
    differing = result.tables["settings"].set_index("setting")
    assert not differing["changes_meaning"].any()
    assert differing.loc["model's version", ["before", "after"]].tolist() == ["1", "2"]
    # Equal group sizes on two days do not make the rows the same.
    assert result.tables["gap_changes"]["change_low"].notna().any()
    filtered = fairness.compare_runs(night("2026-03-01", "1"), night("2026-03-02", "1", " AND age > 30"))
    assert filtered.findings[0].startswith("Warning")


def test_a_regression_is_not_compared_with_a_classification(champion):
    amounts = pd.DataFrame({"g": list("aabb"), "p": [10.0, 20, 30, 50], "y": [11.0, 19, 35, 42]})
    regression = fairness.assess_bias(amounts, sensitive_variable="g", predicted_variables="p", response="y")
    with pytest.raises(fairness.InputError, match="different units"):
        fairness.compare_runs(champion, regression)


def test_a_history_outlasts_late_logging_and_stray_runs(mlflow_client, capfd):
    audit = text_audit(["die Ana"], audit_name="chat")
    ids = [
        fairness.log_to_mlflow(altered(audit, {"date": f"2026-04-0{day}T00:00:00+00:00"}, period=period), experiment=to)
        for period, day, to in (("2026-03", 2, "a"), ("2026-03", 1, "a"), ("2026-02", 3, "b"), (None, 4, "a"))
    ]
    result = fairness.compare_runs(history="chat")
    assert result.provenance["runs"] == [f"runs:/{ids[2]}", f"runs:/{ids[0]}"]
    assert result.findings[:2] == [
        "Left out of the history for lack of a period: 1 run.",
        "Warning: the runs come from the experiments 'a' and 'b'.",
    ]
    assert "Downloading" not in capfd.readouterr().err


def test_rounding_is_no_change(champion):
    gaps = champion.tables["bias_metrics"]
    again = replace(champion, tables=champion.tables | {"bias_metrics": gaps.assign(value=gaps["value"] + 1e-16)})
    assert fairness.compare_runs(champion, again, checks="demographic_parity_change <= 0").verdict == "pass"


def test_folders_of_one_name_are_told_apart(champion, tmp_path):
    folders = [tmp_path / model / "result" for model in ("old", "new")]
    for folder in folders:
        fairness.save(champion, folder)
    assert fairness.compare_runs(folders).tables["runs"]["run"].tolist() == ["old/result", "new/result"]


def test_a_group_is_the_same_in_any_letter_case(champion):
    shouted = assess({"A ": (500, 1000), "B": (450, 1000)})
    result = fairness.compare_runs(champion, shouted, checks="selection_rate_change >= -0.04")
    assert result.tables["groups"].empty
    assert result.tables["checks"][["variable", "status"]].to_numpy().tolist() == [["g, A", "pass"], ["g, B", "pass"]]
    assert "on the same data" in result.findings[-1]


def is_taken_for_separate_data(before, after):
    return fairness.compare_runs(before, after).tables["gap_changes"]["change_low"].notna().any()


def test_equal_group_sizes_do_not_make_other_responses_the_same_data():
    rows = pd.DataFrame({"g": ["a", "b"] * 4, "p": [10.0, 20, 30, 50, 12, 22, 32, 52], "y": np.arange(8.0)})
    first, other_model, other_rows = (
        fairness.assess_bias(table, sensitive_variable="g", predicted_variables="p", response="y")
        for table in (rows, rows.assign(p=rows.p * 2), rows.assign(y=rows.y + 1))
    )
    assert not is_taken_for_separate_data(first, other_model)
    assert is_taken_for_separate_data(first, other_rows)


def test_without_outcomes_two_files_are_separate_data(champion):
    assert is_taken_for_separate_data(altered(champion, table="january.csv"), altered(champion, table="february.csv"))
    assert not is_taken_for_separate_data(altered(champion, table="all.csv"), altered(champion, table="all.csv"))


def test_balanced_samples_of_two_periods_are_separate_data():
    rows = pd.DataFrame({"g": list("aabb") * 5, "y": [0, 1] * 10, "p": np.linspace(0.1, 0.9, 20)})
    january, february = (
        fairness.assess_bias(
            table, sensitive_variable="g", predicted_variables="p", response="y", event=1, period=period
        )
        for period, table in (("2026-01", rows), ("2026-02", rows.assign(p=rows.p / 2)))
    )
    assert is_taken_for_separate_data(january, february)
    assert not is_taken_for_separate_data(january, altered(february, period="2026-01"))


def test_a_ratio_that_rose_because_its_worst_group_was_set_aside_does_not_pass():
    before, after = (
        assess({"a": (1000, 5000), "b": (960, 4900), "c": small}, favorable="event", min_impact_share=0.02)
        for small in ((25, 250), (0, 190))
    )
    (check,) = fairness.compare_runs(before, after, checks="disparate_impact_change >= -0.05").tables["checks"].iloc
    assert (check["status"], check["note"]) == ("inconclusive", "met, but 'c' can no longer be compared")
