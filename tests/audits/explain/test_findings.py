"""What `explain` says: proxies, verdicts, checks, and the messages for awkward input."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import fairness
from fairness.audits.explain.declaration import EXPLAIN
from fairness.audits.explain.proxies import weighted_auc
from fairness.cli.demo_loans import make_loans as make_demo
from fairness.cli.main import main

PRICE = {"sensitive_variable": "race", "target": "price", "features": ["income", "debt", "purpose", "owner"]}
DENIAL = {**PRICE, "target": "denied", "event": 1}


def said(result, text):
    return any(text in finding for finding in result.findings)


def aucs(result):
    return result.tables["proxies"].set_index(["level", "feature"])["auc"]


@pytest.fixture(scope="module")
def demo():
    features = ["income", "debt_ratio", "late_payments", "purpose", "branch_distance"]
    checks = ["adjusted_gap <= 0.1", "proxy_auc <= 0.75"]
    return fairness.explain_gap(
        make_demo(), sensitive_variable="region", target="interest_rate", features=features, checks=checks
    )


def test_the_planted_proxy_is_the_first_finding_and_keeps_a_check_from_passing(demo):
    assert demo.findings[0].startswith("region: 'branch_distance' can stand in for 'South' against 'North'")
    assert "no statistically significant gap remains" in demo.findings[1]
    assert "'branch_distance' can stand in" in demo.findings[1]
    assert "could still be as large as" in demo.findings[1]
    checks = demo.tables["checks"]
    assert list(checks["status"]) == ["inconclusive", "fail"]
    assert checks["note"][0].startswith("met, but only after adjusting for 'branch_distance'")
    assert not re.search(r"\bcaus", demo._report_html())


def test_the_waterfall_runs_from_the_raw_gap_to_the_adjusted_one(demo):
    steps = demo.tables["waterfall"].query("level == 'South'")
    assert list(steps["step"].iloc[[0, 1, -1]]) == ["raw gap", "branch_distance (proxy)", "adjusted gap"]
    assert steps["value"][:-1].sum() == pytest.approx(steps["value"].iloc[-1], abs=1e-12)
    chart = demo._report_html().split('class="panels waterfall"')[1].split("</figure>")[0]
    bars = re.findall(r'class="bar" style="left:([\d.]+)%;width:([\d.]+)%', chart)
    ends = [(float(left), float(left) + float(width)) for left, width in bars]
    assert len(ends) == len(steps)
    assert ends[1][1] == pytest.approx(ends[0][1], abs=0.02)


def test_a_saved_result_opens_logs_and_compares(make_loans, tmp_path, mlflow_client):
    loans = make_loans(4_000)
    worse = loans.assign(price=loans["price"] + (loans["race"] == "Black"))
    first, second = (fairness.explain_gap(rows, **PRICE) for rows in (loans, worse))
    fairness.save(first, tmp_path / "first")
    assert fairness.load(tmp_path / "first")._report_html() == first._report_html()
    logged = mlflow_client.get_run(fairness.log_to_mlflow(first)).data.metrics
    assert logged["largest/race/adjusted_gap"] == pytest.approx(first.tables["adjusted_gaps"]["adjusted"].abs().max())
    moved = fairness.compare_runs([tmp_path / "first", second]).tables["movements"]
    assert moved.query("level == 'Black'")[["change", "effect"]].to_numpy().tolist() == [[pytest.approx(1), "worse"]]


def test_the_warehouse_gets_each_figure_with_its_interval(demo):
    stored = EXPLAIN.long_form(demo, EXPLAIN.stored_kinds).query("level == 'South'").set_index(["kind", "metric"])
    gap = demo.tables["adjusted_gaps"].set_index("level").loc["South"]
    assert list(stored.loc[("group", "adjusted_gap"), ["value", "ci_low"]]) == [gap["adjusted"], gap["ci_low"]]
    assert stored.loc[("proxy", "branch_distance"), "value"] == aucs(demo)["South", "branch_distance"]


def test_the_adjusted_gaps_are_read_back_from_a_warehouse(make_loans, spark):
    spark.sql("CREATE DATABASE IF NOT EXISTS explain_audits")
    stored_as = {"warehouse": "explain_audits", "audit_name": "prices", "period": "2026-01"}
    gaps = fairness.explain_gap(make_loans(), **PRICE, engine="local", **stored_as).tables["adjusted_gaps"]
    metrics = spark.table("explain_audits.fairness_metrics")
    stored = metrics.where("kind = 'group' AND metric = 'adjusted_gap'").toPandas()
    assert sorted(stored["level"]) == ["Asian", "Black"]
    assert dict(stored[["level", "value"]].to_numpy()) == dict(gaps[["level", "adjusted"]].to_numpy())


def test_the_command_gates_and_repeats_a_saved_run(make_loans, tmp_path, capsys):
    make_loans().to_csv(tmp_path / "loans.csv", index=False)
    flags = ["--sensitive-variable=race", "--target=denied", "--event=1", "--features=income", "--no-mlflow"]
    flags += [f"--table={tmp_path / 'loans.csv'}", "--check=odds_ratio <= 1.1", f"--output={tmp_path / 'one'}"]
    assert main(["explain", *flags]) == 3
    assert "a statistically significant gap remains" in capsys.readouterr().out
    assert (
        main(["explain", f"--config={tmp_path / 'one/run.json'}", f"--output={tmp_path / 'two'}", "--no-mlflow"]) == 3
    )
    assert fairness.load(tmp_path / "one").findings == fairness.load(tmp_path / "two").findings


@pytest.mark.parametrize(
    ("settings", "worse"),
    [
        ({**PRICE, "favorable": "lower"}, "Black"),
        ({**PRICE, "favorable": "higher"}, "White"),
        ({**DENIAL, "favorable": "non_event"}, "Black"),
        ({**DENIAL, "event": 0, "favorable": "event"}, "Black"),
        ({**PRICE, "target": None, "decision": "denied", "favorable_decision": 0}, "Black"),
        (
            {
                **PRICE,
                "target": None,
                "score": "price",
                "higher_score_means": "non_event",
                "cutoff": 5,
                "favorable": "event",
            },
            "Black",
        ),
    ],
)
def test_the_verdict_says_who_is_worse_off(make_loans, settings, worse):
    assert said(
        fairness.explain_gap(make_loans(4_000).query("race != 'Asian'"), **settings), f"so '{worse}' is worse off"
    )


@pytest.mark.parametrize("event", [0, 1])
def test_a_check_judges_the_size_whichever_way_the_gap_runs(make_loans, event):
    checks = [
        f"{metric} <= {limit}"
        for metric, limits in (("adjusted_gap", (0.02, 0.09, 0.3)), ("odds_ratio", (1.1, 3)))
        for limit in limits
    ]
    result = fairness.explain_gap(make_loans(8_000), **{**DENIAL, "event": event}, checks=checks)
    assert list(result.tables["checks"]["status"]) == ["fail", "inconclusive", "pass", "fail", "pass"]


def test_a_tiny_group_is_flagged_and_cannot_pass(make_loans):
    loans = make_loans()
    loans.loc[:7, "race"] = "Other"
    result = fairness.explain_gap(loans, **PRICE, checks=["adjusted_gap <= 50", "proxy_auc <= 0.95"])
    assert list(result.tables["checks"]["status"]) == ["inconclusive"] * 2
    assert said(result, "the gaps of 'Other' rest on too few rows")
    assert said(result, "proxies were not measured for 'Other'")
    assert aucs(result)["Other"].isna().all()


def test_the_auc_is_that_of_scikit_learn():
    random = np.random.default_rng(0)
    scores, is_member, weights = random.integers(0, 9, 300) * 1.0, random.random(300) < 0.3, random.random(300)
    assert weighted_auc(scores, is_member, weights) == pytest.approx(
        roc_auc_score(is_member, scores, sample_weight=weights)
    )


def test_proxies_of_every_shape_are_found_for_a_rare_group():
    random, rows = np.random.default_rng(0), 300_000
    is_rare = np.arange(rows) < 1_500
    north = random.normal(size=rows)
    table = pd.DataFrame(
        {
            "group": np.where(is_rare, "rare", "common"),
            "price": random.normal(size=rows),
            "shifted": random.normal(-1.0 * is_rare),
            "spread": random.normal(0, 1 + 3 * is_rare),
            "blank": np.where(random.random(rows) < 0.1 + 0.6 * is_rare, np.nan, 1),
            "town": random.integers(0, 200, rows).astype(str),
            "north": north,
            "east": np.abs(random.normal(size=rows)) * np.sign(north) * np.where(is_rare, 1, -1),
        }
    )
    result = fairness.explain_gap(table, sensitive_variable="group", target="price", features=list(table)[2:])
    expected = [norm.cdf(0.5**0.5), 2 / np.pi * np.arctan(4), 0.8, 0.5, 0.5, 0.5, 1]
    assert list(aucs(result)["rare"]) == pytest.approx(expected, abs=0.03)
    assert result.tables["proxies"][["n", "reference_n"]].iloc[0].tolist() == [1_500, 5_000]
    assert said(result, "'spread', 'blank' and 'shifted' can stand in for 'rare'")


def test_a_table_of_counts_gives_the_auc_of_its_repeated_rows():
    counts = pd.DataFrame(
        {"group": list("aabb"), "zone": list("xyxy"), "price": [1, 2, 1.5, 3], "n": [8e5, 2e5, 3e4, 7e4]}
    )
    result = fairness.explain_gap(counts, sensitive_variable="group", target="price", features="zone", frequency="n")
    assert aucs(result)["b", "zone"] == pytest.approx(0.75, abs=0.015)


@pytest.mark.parametrize(
    ("extra", "text"),
    [
        (lambda rows: 0.1, "A constant feature accounts for nothing, and is left out: 'extra'"),
        (lambda rows: "same", "left out: 'extra'"),
        (lambda rows: np.nan, "left out: 'extra'"),
        (lambda rows: rows["income"] / 12 + 3 * rows["owner"], "'extra' is collinear with 'income' and 'owner'"),
        (lambda rows: rows["purpose"] == "boat", "'extra' is collinear with 'purpose'"),
    ],
)
def test_a_redundant_feature_is_named_and_changes_nothing(make_loans, extra, text):
    loans = make_loans(500).assign(extra=extra)
    result = fairness.explain_gap(loans, **{**DENIAL, "features": [*PRICE["features"], "extra"]})
    assert said(result, text)
    pd.testing.assert_frame_equal(
        result.tables["adjusted_gaps"], fairness.explain_gap(loans, **DENIAL).tables["adjusted_gaps"]
    )


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"denied": lambda rows: (rows["income"] < 30_000) * 1}, "because of separation: 'income' can tell"),
        ({"income": lambda rows: rows["denied"] * (rows.index % 7 == 0) * rows["w"]}, "separation: 'income' can tell"),
        ({"denied": lambda rows: rows["denied"] * (rows["race"] != "White")}, "never varies within 'White'"),
    ],
)
def test_separation_keeps_the_linear_figures_and_fails_a_check_on_the_odds(make_loans, change, text):
    result = fairness.explain_gap(make_loans().assign(**change), **DENIAL, checks="odds_ratio <= 100")
    gaps = result.tables["adjusted_gaps"]
    assert said(result, text), result.findings
    assert gaps["odds_ratio"].isna().all()
    assert gaps["adjusted"].notna().all()
    assert result.verdict == "fail"


def test_a_group_without_events_costs_only_its_own_odds_ratio(make_loans):
    loans = make_loans().assign(denied=lambda rows: rows["denied"] * (rows["race"] != "Asian"))
    result = fairness.explain_gap(loans, **DENIAL, checks="odds_ratio <= 100")
    without = fairness.explain_gap(loans.query("race != 'Asian'"), **DENIAL).tables["adjusted_gaps"]["odds_ratio"][0]
    assert list(result.tables["adjusted_gaps"]["odds_ratio"]) == pytest.approx([np.nan, without], nan_ok=True)
    assert result.verdict == "inconclusive"


def test_rounding_is_no_gap_where_the_features_determine_the_target(make_loans):
    result = fairness.explain_gap(make_loans().assign(price=lambda rows: rows["income"] / 7 + rows["owner"]), **PRICE)
    assert said(result, "determine 'price' exactly")
    assert not result.tables["adjusted_gaps"]["significant"].any()
    assert (result.tables["adjusted_gaps"]["p_value"] > 0.9).all()


def test_a_counter_is_called_an_id(make_loans):
    result = fairness.explain_gap(make_loans().assign(income=lambda rows: rows.index + 1_000), **PRICE)
    assert "'income' has another whole number in every row, like an ID" in result.findings[0]


@pytest.mark.parametrize(
    ("change", "settings", "text"),
    [
        ({}, {"features": ["Price"]}, "'Price' is the target"),
        ({}, {"features": ["race"]}, "'race' is a sensitive variable"),
        ({}, {"features": ["debt", "debt"]}, "lists 'debt' twice"),
        ({}, {"features": ["dept"]}, "Did you mean 'debt'"),
        ({}, {"categorical": "sex"}, "not in features"),
        ({}, {"checks": "odds_ratio <= 2"}, "needs a yes or no"),
        ({}, {"checks": "odds_ratio >= 0.8"}, "must be an upper limit"),
        ({}, {"checks": "age: adjusted_gap <= 1"}, "not explained"),
        ({}, {"categorical": "income"}, "more than 500 columns: the feature 'income' has at least"),
        (
            {"owner": lambda rows: rows["race"] == "Black"},
            {},
            "'owner' is a perfect proxy for 'race': the group 'Black'",
        ),
        ({"owner": lambda rows: rows["race"] == "White"}, {}, "'owner' is a perfect proxy for 'race'"),
        (
            {"purpose": lambda rows: "id" + (rows.index % 400).astype(str)},
            {},
            "400 values in 700 rows, so it looks like an ID",
        ),
        ({"income": lambda rows: rows["income"].where(rows.index != 5, np.inf)}, {}, "'income' has an infinite"),
        ({"price": 2.5}, {}, "The target is the same in all rows"),
        ({"denied": 1}, DENIAL, "The target is the same in all rows"),
        ({"price": lambda rows: rows["price"].where(rows.index < 6)}, {}, "too few for"),
    ],
)
def test_bad_input_gets_a_clear_message(make_loans, change, settings, text):
    with pytest.raises(fairness.InputError, match=re.escape(text)):
        fairness.explain_gap(make_loans(700).assign(**change), **{**PRICE, **settings})
