"""`compare-models` as its users call it: the figures, the verdicts, the gates and the ways to give the models."""

import json
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, mean_absolute_error, precision_score, recall_score, roc_auc_score

import fairness
from fairness import InputError
from fairness.audits.models import run
from fairness.audits.models.left_out import possible_shifts
from fairness.audits.models.verdict import _verb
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
    result = compare(applicants(), lenient, checks="disparate_impact_change >= 0")
    after, before = ((applicants()["biased"] < cutoff).mean() for cutoff in (0.8, 0.5))
    assert list(result.tables["checks"]["note"]) == [f"at a favourable rate of {after:.1%} against {before:.1%}"]
    assert "gives the favourable decision to more people" in result.findings[0]
    assert "though its favourable rate is" in verdict(result)
    matched = compare(applicants(), lenient, equal_rate=True)
    assert "is not shown to be fairer" in verdict(matched)
    assert matched.tables["swaps"]["swapped_in"].sum() == 0
    lowest_declined = applicants().query("biased >= 0.5")["biased"].min()
    assert f"put the cutoff: {lowest_declined:.6g} for 'new'" in matched._layout.opening[1].views[0].caption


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


def test_a_challenger_that_cannot_score_the_rows_it_would_harm_does_not_pass():
    rows = applicants()
    checks = ["disparate_impact_change >= -0.02", "equalized_odds_change <= 0.02", "race: favorable_rate_change >= -2%"]
    assert statuses(compare(rows, BIASED, FAIR, checks=checks[0])) == ["fail"]
    rows["biased"] = rows["fair"].mask((rows["fair"] < 0.5) & (rows["biased"] >= 0.5) & (rows["race"] == "B"))
    result = compare(rows, BIASED, FAIR, checks=checks)
    assert statuses(result) == ["inconclusive", "inconclusive", "pass", "inconclusive"]
    assert f"the {rows['biased'].isna().sum()} rows that not every model scored" in result.tables["checks"]["note"][0]
    assert any("the prediction that they would get in use" in text for text in result.findings)


def test_rows_that_are_left_out_matter_only_if_they_could_undo_the_gain():
    rows, checks = (
        applicants(),
        ["disparate_impact_change >= 0", "auc_change >= -0.01", "predictive_parity_change <= 0"],
    )
    few = compare(rows.assign(fair=rows["fair"].mask(rows.index < 10)), checks=checks)
    many = compare(rows.assign(fair=rows["fair"].mask(rows.index < 1200)), checks=checks)
    # The champion has no decision to lose on the rows that it cannot score.
    of_champion = compare(rows.assign(biased=rows["biased"].mask(rows.index < 1200)), checks=checks)
    assert [statuses(each) for each in (few, of_champion, many)] == [["pass"] * 3] * 2 + [["inconclusive"] * 3]
    assert ["could undo the gain" in verdict(each) for each in (few, of_champion, many)] == [False, False, True]


@pytest.mark.parametrize("reference", [None, "A"])
def test_the_worst_case_of_the_rows_left_out_is_that_of_every_way_to_decide_them(reference):
    rows = applicants(300).assign(race=lambda rows: rows["race"].mask(rows.index % 4 == 0, "C"))
    missing, settings = rows.index[:6], {"weight": "w", "reference_level": reference}
    with patch.object(run, "check_table", wraps=run.check_table) as spy:
        result = compare(rows.assign(fair=rows["fair"].drop(missing)), **settings)
    (pairing,), y, w = spy.call_args.args[1], rows["y"].to_numpy() == 1, rows["w"].to_numpy()
    groups = np.array([rows["race"] == level for level in "ABC"])

    def figures(declined):
        def rates(hit, among=True):
            return groups @ (w * hit * among) / (groups @ (w * among))

        def gap(values):
            return np.abs(values - values[0]).max() if reference else np.ptp(values)

        approved = rates(~declined)
        ratio = approved[1:].min() / approved[0] if reference else approved.min() / approved.max()
        odds = max(gap(rates(declined, y)), gap(rates(declined, ~y)))
        return np.array([ratio, odds, rates(y, declined)[2], np.average(declined == y, weights=w)])

    ways = [np.concatenate([way, rows["fair"][6:] >= 0.5]) for way in product((False, True), repeat=6)]
    possible = np.array([figures(way) for way in ways]) - figures(rows["biased"].to_numpy() >= 0.5)
    keys = [
        ("disparate_impact", "race", ""),
        ("equalized_odds", "race", ""),
        ("ppv", "race", "C"),
        ("accuracy", "", ""),
    ]
    for key, changes in zip(keys, possible.T, strict=True):
        row = dict(zip(("metric", "variable", "level"), key, strict=True)) | figure(result, *key).to_dict()
        shifts = min(changes.min() - row["change"], 0), max(changes.max() - row["change"], 0)
        assert possible_shifts(pairing, row) == pytest.approx(shifts), key


def test_a_ratio_that_rises_above_one_does_not_pass_but_one_that_reaches_it_does():
    rows, check = applicants(), "disparate_impact_change >= -0.02"
    harmed = compare(rows, BIASED, FAIR, reference_level="B", checks=check)
    assert figure(harmed, "disparate_impact", "race")["change"] > 0.3
    assert statuses(harmed) == ["inconclusive"]
    assert "is significantly less fair" in verdict(harmed)
    mended = compare(
        rows.assign(fair=expit(rows["risk"] - 0.2 * (rows["race"] == "B"))), reference_level="A", checks=check
    )
    assert figure(mended, "disparate_impact", "race")["challenger"] > 1
    assert statuses(mended) == ["pass"]


def test_a_group_that_pulls_ahead_of_the_reference_is_not_overlooked():
    rows = applicants().assign(race=lambda rows: rows["race"].mask(rows.index % 3 == 0, "C"))
    of_b, of_c = rows["race"] == "B", rows["race"] == "C"
    rows = rows.assign(biased=expit(rows["risk"] + 0.8 * of_b), fair=expit(rows["risk"] + 0.4 * of_b - 4 * of_c))
    assert "less fair in another" in verdict(compare(rows, reference_level="A", response=None))


def test_the_words_on_the_cost_agree_with_the_interval_beside_them():
    row = {"change": -0.009, "change_low": -0.017, "change_high": -0.001, "significant": False}
    assert _verb(row) == "falls, but not significantly"
    assert _verb(row | {"change_high": 0.001}) == "shows no clear change"


def test_a_gap_that_changes_sides_is_named():
    rows = applicants()
    flipped = compare(rows.assign(fair=expit(rows["risk"] - 0.6 * (rows["race"] == "B"))))
    assert "changes sides: 'B' now has a higher favourable rate than 'A'" in verdict(flipped)
    assert "changes sides" not in verdict(compare(rows))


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


def test_flags_give_twenty_models_and_a_saved_run_repeats(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    applicants(600).to_parquet("rows.parquet")
    names = ["sas", "<b>new</b>", *(f"m{at}" for at in range(18))]
    models = [f"--model={name}: {{predicted_variables: fair, cutoff: 0.{50 + at}}}" for at, name in enumerate(names)]
    assert main(["compare-models", "--table", "rows.parquet", *FLAGS, *models]) == 0
    assert "Comparison of 19 challengers with sas" in capsys.readouterr().out
    assert main(["compare-models", "--table", "rows.parquet", *FLAGS, *models[:3], "--output", "one"]) == 0
    assert main(["compare-models", "--config", "one/run.json", "--no-mlflow", "--output", "two"]) == 0
    first, second = fairness.load("one"), fairness.load("two")
    pd.testing.assert_frame_equal(first.tables["differences"], second.tables["differences"])
    assert list(first.tables["swaps"]["model"].unique()) == names[1:3]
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
