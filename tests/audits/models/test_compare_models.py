"""`compare-models` as its users call it: the figures, the verdicts, the gates and the ways to give the models."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, mean_absolute_error, precision_score, recall_score, roc_auc_score

import fairness
from fairness import InputError
from fairness.cli.main import main
from fairness.publish.warehouse_rows import warehouse_rows

SHARED = {"sensitive_variable": "race", "response": "y", "event": 1, "favorable": "non_event"}
BIASED, FAIR = {"predicted_variables": "biased"}, {"predicted_variables": "fair"}
FLAGS = ["--sensitive-variable", "race", "--response", "y", "--event", "1", "--favorable", "non_event", "--no-mlflow"]


def applicants(rows=4000, seed=0):
    """All groups default alike, and `biased` adds 1 to the log-odds of group B."""
    rng = np.random.default_rng(seed)
    race, risk = rng.choice(["A", "B"], rows, p=[0.6, 0.4]), rng.normal(-0.5, 1.5, rows)
    fair = risk + rng.normal(0, 0.3, rows)
    columns = {"race": race, "sex": rng.choice(["F", "M"], rows), "y": (rng.random(rows) < expit(risk)).astype(int)}
    columns |= {"biased": expit(risk + (race == "B")), "fair": expit(fair), "points": np.round(600 - 40 * fair)}
    return pd.DataFrame(columns | {"w": rng.gamma(3, size=rows), "copies": rng.integers(1, 4, rows), "risk": risk})


def compare(table, challenger=FAIR, champion=BIASED, **settings):
    return fairness.compare_models(table, models={"old": champion, "new": challenger}, **SHARED | settings)


def figure(result, metric, variable="", level=""):
    return result.tables["differences"].set_index(["metric", "variable", "level"]).loc[metric, variable, level]


def verdict(result):
    return next(block for block in result._layout.opening if block.role == "verdict").sentences[0]


def statuses(result):
    return list(result.tables["checks"]["status"])


def test_the_figures_equal_scikit_learns_on_the_common_rows_of_a_csv_file(engine, tmp_path):
    rows = applicants(1500)
    rows.loc[:49, "points"], rows.loc[50:199, "y"] = np.nan, np.nan
    rows.astype({"y": "Int64"}).to_csv(tmp_path / "rows.csv", index=False)
    score = {"score": "points", "higher_score_means": "non_event", "cutoff": 600}
    result = compare(tmp_path / "rows.csv", score, weight="w", frequency="copies")
    assert result.provenance["engine"] == engine
    rows = rows[50:].assign(old=rows["biased"] >= 0.5, new=rows["points"] < 600, mass=rows["w"] * rows["copies"])
    known = rows.dropna()
    of_b = known[known["race"] == "B"]
    for side, name, scores in (("champion", "old", known["biased"]), ("challenger", "new", -known["points"])):
        auc = roc_auc_score(known["y"], scores, sample_weight=known["mass"])
        assert figure(result, "auc")[side] == pytest.approx(auc)
        for metric, oracle in (("tpr", recall_score), ("ppv", precision_score), ("accuracy", accuracy_score)):
            expected = oracle(of_b["y"], of_b[name], sample_weight=of_b["mass"])
            assert figure(result, metric, "race", "B")[side] == pytest.approx(expected)
        approved = [np.average(~each[name], weights=each["mass"]) for _, each in rows.groupby("race")]
        assert figure(result, "disparate_impact", "race")[side] == pytest.approx(min(approved) / max(approved))
    swaps = result.tables["swaps"].set_index("level")
    assert swaps.loc["B", "swapped_in"] == rows.query("race == 'B' and old and not new")["copies"].sum()
    assert swaps.loc["", "swapped_out"] == rows.query("new and not old")["copies"].sum()


@pytest.mark.parametrize(
    "settings", [{}, {"reference_level": "B"}, {"favorable": None}, {"intersections": "race x sex"}]
)
def test_each_gap_equals_that_of_the_models_own_assessment(settings):
    result = compare(applicants(), **settings)
    for side, name in (("champion", "old"), ("challenger", "new")):
        for gap in result.children[name].tables["bias_metrics"].itertuples():
            assert figure(result, gap.metric, gap.variable)[side] == pytest.approx(gap.value)
    assert "is significantly fairer than 'old'" in verdict(result)


def test_a_biased_challenger_is_less_fair_and_fails_its_gate():
    result = compare(applicants(), BIASED, FAIR, checks=["disparate_impact_change >= -0.02", "auc_change >= -0.05"])
    assert "is significantly less fair" in verdict(result)
    assert "AUC falls significantly" in verdict(result)
    assert statuses(result) == ["fail", "pass"]
    assert not result.passed


def test_a_bias_that_moves_to_another_variable_is_not_called_fairer():
    rows = applicants()
    result = compare(rows.assign(fair=expit(rows["risk"] + (rows["sex"] == "F"))), sensitive_variable=["race", "sex"])
    assert "fairer than 'old' in one way and less fair in another" in verdict(result)


def test_a_gain_from_approving_more_people_is_named_and_equal_rate_removes_it():
    lenient = BIASED | {"cutoff": 0.8}
    result = compare(applicants(), lenient)
    assert "gives the favourable decision to more people" in result.findings[0]
    assert "though its favourable rate is" in verdict(result)
    matched = compare(applicants(), lenient, equal_rate=True)
    assert "is not shown to be fairer" in verdict(matched)
    assert matched.tables["swaps"]["swapped_in"].sum() == 0


@pytest.mark.parametrize("cutoff", [0, 1])
def test_one_decision_for_everyone_is_neither_fairer_nor_passes(cutoff):
    checks = ["equalized_odds_change <= 0.02", "disparate_impact_change >= 0"]
    result = compare(applicants(), FAIR | {"cutoff": cutoff}, checks=checks)
    assert "cannot be judged: 'new' gives everyone the same decision" in verdict(result)
    assert "pass" not in statuses(result)


def test_predictions_that_run_backwards_fail():
    backwards = {"score": "points", "higher_score_means": "event", "cutoff": 600}
    result = compare(applicants(), backwards, checks="equalized_odds_change <= 0.5")
    assert "cannot be judged" in verdict(result)
    assert statuses(result) == ["fail"]


def test_a_group_that_the_challenger_cannot_score_keeps_a_check_from_passing():
    rows = applicants()
    rows.loc[:299, ["race", "fair"]] = "C", np.nan
    result = compare(rows, checks=["equalized_odds_change <= 0.02", "excluded_share <= 1%"])
    assert statuses(result) == ["inconclusive", "fail"]
    assert "'C' could not be compared" in verdict(result)


def test_a_tiny_group_makes_a_check_inconclusive_and_the_remedy_is_named():
    rows = applicants()
    rows.loc[:4, "race"] = "C"
    result = compare(rows, checks="disparate_impact_change >= 0", strict=True)
    assert (result.verdict, result.passed) == ("inconclusive", False)
    assert any("raise min_group_size" in text for text in result.findings)
    assert compare(rows, checks="disparate_impact_change >= 0", min_group_size=30).verdict == "pass"


def test_a_check_applies_to_the_rows_that_it_names():
    checks = ["accuracy_change >= -1", "overall: accuracy_change >= -1", "RACE: accuracy_change >= -1"]
    judged = compare(applicants(), checks=checks).tables["checks"]
    assert list(judged["variable"]) == ["", "race, A", "race, B", "", "race, A", "race, B"]


def test_without_a_response_the_cost_is_unknown_and_a_check_that_needs_one_fails():
    result = compare(applicants(), response=None, checks="equalized_odds_change <= 0.02")
    assert "performance is unknown" in verdict(result)
    assert statuses(result) == ["fail"]


def test_the_psi_equals_that_of_the_champions_deciles():
    rows = applicants()
    result, of_b = compare(rows, checks="race: psi <= 0.1"), rows[rows["race"] == "B"]
    edges = np.quantile(rows["biased"], np.arange(1, 10) / 10, method="inverted_cdf")
    old, new = (np.bincount(np.searchsorted(edges, of_b[name])) / len(of_b) for name in ("biased", "fair"))
    assert result.tables["psi"].set_index("level").loc["B", "psi"] == pytest.approx(
        np.sum((new - old) * np.log(new / old))
    )
    assert statuses(result) == ["pass", "fail"]


def test_amounts_are_compared_and_a_constant_one_is_not_fairer():
    rows = applicants().assign(y=lambda rows: rows["risk"], constant=1.5)
    rows = rows.assign(biased=rows["y"] + 2 * (rows["race"] == "B"), fair=rows["y"] + rows["w"] / 4)
    amounts = {"event": None, "favorable": "lower", "checks": "predictive_parity_change <= 0"}
    result = compare(rows, **amounts)
    assert figure(result, "mae")["challenger"] == pytest.approx(mean_absolute_error(rows["y"], rows["fair"]))
    assert [figure(result, "mean_prediction", "race", level)["mark"] for level in "AB"] == ["worse", "better"]
    assert (result.verdict, len(result.tables["swaps"])) == ("pass", 0)
    assert compare(rows, {"predicted_variables": "constant"}, **amounts).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": "equalized_odds <= 0.1"}, "Write equalized_odds_change"),
        ({"checks": "age: psi <= 0.1"}, "not compared. Those are 'race'"),
        ({"checks": "race: auc_change >= 0"}, "compared over all rows"),
        ({"checks": "disparate_impact_change >= 0", "favorable": None}, "needs favorable"),
        ({"group_probabilities": {"g": {"a": "fair"}}}, "assess each model with group_probabilities"),
    ],
)
def test_a_mistake_names_its_remedy(settings, message):
    with pytest.raises(InputError, match=message):
        compare(applicants(200), **settings)


def test_flags_give_twenty_models_and_the_saved_run_repeats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    applicants(600).to_parquet("rows.parquet")
    names = ["sas", "<b>new</b>", *(f"m{at}" for at in range(18))]
    models = [f"--model={name}: {{predicted_variables: fair, cutoff: 0.{50 + at}}}" for at, name in enumerate(names)]
    assert main(["compare-models", "--table", "rows.parquet", *FLAGS, *models, "--output", "one"]) == 0
    assert main(["compare-models", "--config", "one/run.json", "--no-mlflow", "--output", "two"]) == 0
    first, second = fairness.load("one"), fairness.load("two")
    pd.testing.assert_frame_equal(first.tables["differences"], second.tables["differences"])
    assert list(first.tables["swaps"]["model"].unique()) == names[1:]
    assert "<b>new" not in (tmp_path / "one" / "report.html").read_text()
    with pytest.raises(InputError, match="Compare the assessments of its models"):
        fairness.compare_runs(first, second)


def test_a_secret_may_go_only_in_a_model_table_and_reaches_no_output(tmp_path, monkeypatch, capsys):
    import joblib
    from sklearn.linear_model import LogisticRegression

    monkeypatch.chdir(tmp_path)
    rows, secret = applicants(300), "hunter2hunter2"
    rows.to_parquet("rows.parquet")
    joblib.dump(LogisticRegression().fit(rows[["risk"]], rows["y"]), f"{secret}.joblib")
    command = ["compare-models", "--config", "job.json", "--param", f"TOKEN={secret}", *FLAGS, "--output", "out"]
    for challenger, code in (({"predicted_variables": "${TOKEN}"}, 2), ({"model_table": "${TOKEN}.joblib"}, 0)):
        job = {"table": "rows.parquet", "models": {"old": BIASED, "new": challenger}}
        (tmp_path / "job.json").write_text(json.dumps(job))
        assert main(command) == code
    assert secret not in "".join(capsys.readouterr())
    assert not [path for path in (tmp_path / "out").rglob("*.*") if secret.encode() in path.read_bytes()]
    assert main(["compare-models", "--config", "out/run.json", "--no-mlflow"]) == 2
    assert "held a secret" in capsys.readouterr().err


def test_the_warehouse_and_mlflow_tell_the_challengers_apart(mlflow_client):
    models = {"old": BIASED, "new": FAIR, "a/b>c": BIASED | {"cutoff": 0.4}}
    result = fairness.compare_models(applicants(600), models=models, checks="auc_change >= -0.01", **SHARED)
    stored = warehouse_rows(result, {"audit_name": "a", "period": "p", "run_id": "r"})
    changes = stored["fairness_metrics"].query("kind == 'change' and metric == 'auc'")
    assert list(changes["by_value"]) == list(stored["fairness_checks"]["by_value"]) == ["new", "a/b>c"]
    logged = mlflow_client.get_run(fairness.log_to_mlflow(result)).data.metrics
    assert logged["change/new/all rows/auc"] == pytest.approx(changes["value"].iloc[0])


@pytest.mark.simulation
def test_equally_fair_challengers_are_rarely_told_apart_and_a_fairer_one_is_found():
    """The two equal challengers have the champion's bias and its amount of noise. `equal_rate` sets their cutoffs."""
    alarms, found, runs = 0, 0, 20
    for seed in range(runs):
        rows, rng = applicants(2000, seed), np.random.default_rng(seed + 1000)
        noisy = {name: expit(rows["risk"] + (rows["race"] == "B") + rng.normal(0, 0.5, 2000)) for name in "abc"}
        models = {name: {"predicted_variables": name} for name in (*noisy, "fair")}
        table = fairness.compare_models(rows.assign(**noisy), models=models, equal_rate=True, **SHARED).tables[
            "headline"
        ]
        gaps = table[table["variable"] != ""]
        alarms += gaps[gaps["model"] != "fair"]["significant"].any()
        found += (gaps[gaps["model"] == "fair"]["mark"] == "better").any()
    assert alarms <= 0.1 * runs
    assert found >= 0.95 * runs
