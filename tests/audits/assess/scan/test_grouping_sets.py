"""Intersections, bands, by and checks, against pandas on the same rows."""

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness.cli.main import main

pytestmark = pytest.mark.usefixtures("engine")
ROLES = {"response": "y", "event": 1, "predicted_variables": "p"}


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(3)
    rows = pd.DataFrame(
        {
            "race": random.choice(["A", "a ", "B", "C", None], 3000),
            "sex": random.choice(["F", "M"], 3000),
            "age": random.integers(18, 70, 3000),
            "month": random.choice([1, 2], 3000),
            "y": random.integers(0, 2, 3000),
            "p": random.random(3000),
        }
    )
    rows = rows[~((rows.race == "C") & ((rows.sex == "F") | (rows.month == 2)))]
    last = pd.DataFrame({"race": ["B", "B"], "sex": "F", "age": np.nan, "month": [3, 4], "y": 0, "p": [0.9, np.nan]})
    return pd.concat([rows, last], ignore_index=True)


@pytest.fixture(scope="module")
def monthly(engine, people):
    return fairness.assess_bias(
        people,
        sensitive_variable=["race", "sex"],
        intersections="race x sex",
        bands="age=25,45",
        by="month",
        reference_level=["race=C", "sex=M"],
        checks=["race: demographic_parity <= 0.9", {"sex": "rows >= 100"}],
        **ROLES,
    )


def test_each_cut_has_the_rates_of_its_rows(people, monthly):
    rows = people.dropna(subset="p")
    race = rows.race.str.strip().str.upper().fillna("(missing)")
    bands = pd.cut(rows.age, [0, 25, 45, 99], right=False, labels=["<25", "25 to <45", ">=45"])
    cuts = {"race": race, "race x sex": race + " x " + rows.sex, "age": bands.astype(object).fillna("(missing)")}
    groups = monthly.tables["group_metrics"].dropna(subset="selection_rate")
    for variable, level in cuts.items():
        expected = (rows.p >= 0.5).groupby([rows.month.astype(str), level.str.upper()]).mean()
        found = groups[groups.variable == variable]
        rates = dict(zip(zip(found.by_value, found.level.str.upper(), strict=True), found.selection_rate, strict=True))
        assert rates == pytest.approx(expected.to_dict())
    assert monthly.provenance["scans"] <= 2
    assert all("by_value" in table for table in monthly.tables.values())


def test_a_by_value_is_assessed_as_if_alone(people, monthly):
    alone = fairness.assess_bias(people.query("month == 1"), sensitive_variable="sex", reference_level="M", **ROLES)
    for name in ("bias_metrics", "comparisons", "impact"):
        part = monthly.tables[name].query("by_value == '1' and variable == 'sex'").drop(columns="by_value")
        pd.testing.assert_frame_equal(part.reset_index(drop=True), alone.tables[name], check_dtype=False)


def test_an_absent_reference_gives_nulls_and_an_inconclusive_check(monthly):
    parity = monthly.tables["bias_metrics"].query("metric == 'demographic_parity'").set_index(["by_value", "variable"])
    assert parity.loc[("1", "race x sex"), "base"] == "C x M"
    assert np.isnan(parity.loc[("2", "race"), "value"])
    assert "reference" in parity.loc[("2", "race"), "note"]
    statuses = monthly.tables["checks"].groupby("variable")["status"].agg(list).to_dict()
    assert statuses == {"race": ["pass"] + ["inconclusive"] * 3, "sex": ["pass", "pass", "fail", "fail"]}


def test_mlflow_keys_start_with_the_by_value(monthly, mlflow_client):
    run = mlflow_client.get_run(fairness.log_to_mlflow(monthly))
    assert run.data.metrics["by/3/group/race/B/selection_rate"] == 1
    assert run.data.tags["fairness.verdict"] == "fail"


def test_a_typo_blocks_a_gate_unless_min_group_size_is_set():
    rows = pd.DataFrame({"g": ["a", "b"] * 2000 + ["typo"] * 3, "p": [0.9, 0.9, 0.1, 0.1] * 1000 + [0.9] * 3})
    gate = {"sensitive_variable": "g", "predicted_variables": "p", "strict": True}
    blocked = fairness.assess_bias(rows, checks=["demographic_parity <= 0.1", "equal_opportunity <= 1"], **gate)
    assert blocked.tables["checks"][["status", "side"]].to_numpy().tolist() == [
        ["inconclusive", "beyond"],
        ["fail", None],
    ]
    freed = fairness.assess_bias(rows, checks="demographic_parity <= 0.1", min_group_size=10, **gate)
    assert freed.passed
    assert "typo" in freed.tables["group_metrics"]["level"].tolist()


def test_strata_show_a_reversal():
    # Within each department b is admitted more often, and in all less often.
    counts = [("a", "easy", 800, 200), ("b", "easy", 90, 10), ("a", "hard", 10, 90), ("b", "hard", 200, 800)]
    rows = [(g, unit, p, n) for g, unit, yes, no in counts for p, n in ((0.9, yes), (0.1, no))]
    table = pd.DataFrame(rows, columns=["g", "unit", "p", "n"])
    result = fairness.assess_bias(
        table, sensitive_variable="g", predicted_variables="p", frequency="n", control_variable="unit"
    )
    (row,) = result.tables["controlled"].itertuples()
    assert (row.crude_difference, row.difference, row.reversed) == pytest.approx((-520 / 1100, 0.1, True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": "disparate_impact >= 0.8"}, "needs favorable"),
        ({"checks": "age: rows > 1"}, "not assessed"),
        ({"intersections": True}, "two sensitive variables"),
        ({"by": "RACE"}, "cannot be by"),
        ({"by": "p"}, "by 'p' has"),
        ({"bands": {"age": [45, 25]}}, "edges that rise"),
        ({"bands": {"sex": 1}}, "bands needs numbers"),
    ],
)
def test_bad_cuts(people, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        fairness.assess_bias(people, sensitive_variable="race", **ROLES, **settings)


def test_compas_fails_a_check_after_writing_everything(data, tmp_path, capsys):
    flags = "--sensitive-variable race --sensitive-variable sex --intersections --response two_year_recid --event 1"
    flags += " --predicted-variables score --no-mlflow"
    places = ["--table", str(data / "compas.csv"), "--output", str(tmp_path / "out")]
    assert main(["assess", *places, *flags.split(), "--check", "race: equalized_odds <= 0.1"]) == 3
    assert "Verdict: fail" in capsys.readouterr().out
    assert main(["verdict", str(tmp_path / "out")]) == 3
    assert "African-American x Female" in (tmp_path / "out" / "report.html").read_text()
