"""What a user of `slices` is told: findings, checks, errors, and what is published."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.cli.demo_loans import make_loans
from fairness.cli.main import main

MODEL = {"response": "y", "event": 1, "predicted_variables": "p"}


def table(rows, excess=0.0, seed=0):
    """The error rate is 10%, and `excess` more where a = x."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {name: random.choice(list("xyzw"), rows) for name in "ab"} | {"y": random.integers(0, 2, rows)}
    )
    wrong = random.random(rows) < 0.1 + excess * frame.a.eq("x")
    return frame.assign(p=np.where((frame.y == 1) != wrong, 0.8, 0.2))


def search(rows, **settings):
    return fairness.find_slices(rows, **{"features": ["a", "b"], **MODEL, **settings})


def test_the_job_file_names_the_weak_spot_of_the_demo(project, tmp_path, mlflow_client, capsys):
    (tmp_path / "demo").mkdir()
    (loans := make_loans()).to_parquet("demo/loans.parquet")
    assert main(["slices", "--config", str(project / "conf/slices.yaml")]) == 3
    result = fairness.load("results/slices")
    found = result.tables["slices"].set_index("slice").loc["purpose = business and channel = broker"]
    inside = loans.query("purpose == 'business' and channel == 'broker'").dropna(subset="p_default")
    assert (found["confirmed"], found["n"]) == (True, len(inside))
    assert found["value"] == pytest.approx(((inside.p_default >= 0.3) != inside.defaulted).mean())
    assert found.name in capsys.readouterr().out
    assert found.name in (tmp_path / "results/slices/report.html").read_text()
    (run,) = mlflow_client.search_runs([each.experiment_id for each in mlflow_client.search_experiments()])
    assert run.data.metrics["search/confirmed_slices"] == 2
    assert main(["slices", "--config", "results/slices/run.json", "--output", "again", "--no-mlflow"]) == 3
    pd.testing.assert_frame_equal(fairness.load("again").tables["slices"], result.tables["slices"])


def test_a_slice_that_is_not_confirmed_is_no_finding_and_the_verdict_says_what_could_be_missed():
    result = search(table(20_000))
    slices, missed = result.tables["slices"], result.tables["detectable"].set_index("share")["difference"]
    assert len(slices)
    assert not slices["confirmed"].any()
    assert len(result.findings) == 1
    assert result.findings[0].startswith("No slice with a significantly higher error rate was found.")
    assert f"up to {missed[0.1] * 100:.1f} points in one with 10%" in result.findings[0]
    assert "slices of up to 2 conditions, each a single value or range" in result.findings[0]
    assert missed.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("rows", "excess", "check", "settings", "status"),
    [
        (20_000, 0, "confirmed_slices <= 0", {}, "pass"),
        (20_000, 0.1, "confirmed_slices <= 0", {}, "fail"),
        (1000, 0, "confirmed_slices <= 0", {}, "inconclusive"),
        (100, 0.5, "confirmed_slices <= 0", {}, "fail"),
        (100, 0, "difference <= 0.9", {}, "fail"),
        (20_000, 0.2, "difference <= 0.05", {}, "fail"),
        (20_000, 0.2, "difference <= 0.05", {"metric": "accuracy"}, "fail"),
        (20_000, 0, "difference <= 0.05", {}, "inconclusive"),
        (100_000, 0, "difference <= 0.05", {"min_share": 0.05}, "pass"),
        (100_000, 0.05, "difference <= 0.05", {"min_share": 0.05}, "inconclusive"),
        (100_000, 0.05, "difference <= 0.15", {"min_share": 0.05}, "pass"),
        (1000, 0, "excluded_share <= 0", {}, "pass"),
    ],
)
def test_a_check_passes_only_if_a_breach_would_have_shown(rows, excess, check, settings, status):
    result = search(table(rows, excess), checks=check, strict=True, **settings)
    assert (result.verdict, result.passed) == (status, status == "pass")


@pytest.mark.parametrize("rows", [5, 61, 119, 130, 200])
def test_a_tiny_table_is_never_called_clean(rows):
    result = search(table(rows), checks=["confirmed_slices <= 0", "difference <= 0.1"])
    assert "pass" not in result.tables["checks"]["status"].tolist()
    assert "could" in " ".join(result.findings)
    assert result._repr_html_()


def test_a_rate_of_some_rows_names_both_counts_and_differences_are_in_points():
    rows = table(8000, 0.3)
    result, inside = search(rows, metric="fpr"), rows[rows.a == "x"]
    assert f"among the {(inside.y == 0).sum():,} non-events of its {len(inside):,} rows" in result.findings[0]
    assert f"{result.tables['slices']['difference'][0] * 100:+.1f} (+" in result._report_html()
    assert "difference in points" in result._report_html()


def test_a_model_without_errors_passes():
    rows = table(50_000)
    result = search(rows.assign(p=0.1 + 0.8 * rows.y), checks="confirmed_slices <= 0")
    assert result.verdict == "pass"
    assert result.tables["slices"].empty


def test_predictions_that_run_backwards_pass_no_check():
    result = search(table(20_000).eval("p = 1 - p"), checks="confirmed_slices <= 5")
    assert result.verdict == "fail"
    assert any("No slice can be trusted" in each for each in result.findings)


def test_a_search_that_stops_at_top_k_says_so():
    rows = table(40_000, 0.3)
    rows["p"] = rows.p.where(rows.b.ne("y") | (rows.index % 4 > 0), 1 - rows.p)
    result = search(rows, top_k=1, checks="confirmed_slices <= 1")
    assert len(result.tables["slices"]) == 1
    assert result.verdict == "inconclusive"
    assert any("Raise top_k" in each for each in result.findings)


def test_features_that_cannot_tell_anything_are_named():
    rows = table(5000).assign(number=range(5000), same="one", empty=None)
    findings = " ".join(search(rows, features=["a", "number", "same", "empty"]).findings)
    assert "'number' looks like an ID" in findings
    assert "'same' and 'empty' could not be searched" in findings


@pytest.mark.parametrize(
    ("metric", "settings", "slice_"),
    [
        ("accuracy", {}, "a = x"),
        ("fnr", {}, "a = x"),
        ("favorable_rate", {"favorable": "event"}, "b = y"),
        ("selection_rate", {"favorable": "event"}, "b = y"),
    ],
)
def test_the_worse_side_is_searched_by_default(metric, settings, slice_):
    rows = table(20_000, 0.3)
    rows = rows[rows.b.ne("y") | rows.y.eq(0) | (rows.index % 3 == 0)]
    first = search(rows, metric=metric, max_conditions=1, **settings).tables["slices"].iloc[0]
    assert (first["slice"], first["confirmed"], first["difference"] > 0) == (slice_, True, metric == "fnr")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "name"}, "'name' has 500 values.*looks like an ID"),
        ({"features": "aa"}, "features 'aa' is not a column"),
        ({"features": ["a", "A"]}, "names 'a' twice"),
        ({"features": "y"}, "is the response"),
        ({"features": "list"}, "holds lists"),
        ({"features": "list: 1"}, "is a list.*with sql"),
        ({"features": []}, "features"),
        ({"features": [f"x{at}" for at in range(200)]}, "200 features.*Lower max_conditions"),
        ({"features": [f"n{at}" for at in range(60)]}, "60 features.*Lower max_conditions"),
        ({"features": [f"n{at}" for at in range(5)], "max_conditions": 5}, "in memory at once"),
        ({"metric": "auc"}, "not a rate or a mean. Here it can be selection_rate"),
        ({"metric": "mae"}, "does not apply to a classification"),
        ({"metric": "fprr"}, "Did you mean 'fpr'"),
        ({"metric": "favorable_rate"}, "needs favorable"),
        ({"metric": "base_rate"}, "Set direction"),
        ({"metric": "selection_rate"}, "Set direction.*favorable"),
        ({"response": None, "event": None}, "needs response"),
        ({"metric": "ppv", "cutoff": 0.9}, "No row counts towards the precision"),
        ({"checks": "difference >= -0.1"}, "only < or <="),
        ({"checks": "a: difference <= 0.1"}, "names a variable"),
        ({"response": "n0", "event": None, "predicted_variables": "n1", "metric": "msle"}, "-1 or less"),
    ],
)
def test_bad_input_names_its_cause(settings, message):
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 60))).add_prefix("n")
    rows = table(1000).assign(name=[f"customer {at}" for at in range(1000)], list=[[1]] * 1000).join(numbers)
    with pytest.raises(fairness.InputError, match=message):
        search(rows, **settings)


def test_a_text_file_is_searched_after_a_model_has_scored_it(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=8000), "age": random.integers(18, 80, 8000)})
    model = LogisticRegression().fit(rows[["x"]], (rows.x > 0).astype(int))
    rows["y"] = ((rows.x > 0) != ((rows.age >= 60) & (random.random(8000) < 0.5))).astype(int)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    result = search(tmp_path / "rows.csv", features="age", predicted_variables=None, model_table=model)
    assert result.tables["slices"].loc[0, ["where", "n"]].tolist() == ["`age` >= 60", (rows.age >= 60).sum()]


def test_the_warehouse_gets_the_confirmed_slices(spark):
    spark.sql("CREATE DATABASE IF NOT EXISTS slice_audits")
    result = search(table(5000, 0.3), engine="local", warehouse="slice_audits", audit_name="loans", period="2026-01")
    stored = spark.table("slice_audits.fairness_metrics").where("metric = 'slice_difference'").toPandas()
    assert stored[["level", "value"]].to_numpy().tolist() == [["a = x", result.tables["slices"]["difference"][0]]]
