"""Levels pooled into one. The expected values come from a table in which pandas has replaced the levels."""

import numpy as np
import pandas as pd
import pytest

import fairness

SETTINGS = {"sensitive_variable": "race", "response": "y", "event": 1, "predicted_variables": "p"}
MINORITY = {"race": {"Minority": ["Black", "Hispanic"]}}


@pytest.fixture(scope="module")
def people():
    random, rows = np.random.default_rng(5), 1_200
    race = random.choice(["White", "Black", "Hispanic", "Asian", None], rows, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    p = random.beta(2, 2 + 2 * (race == "Black"))
    others = {"sex": random.choice(["F", "M"], rows), "month": random.integers(1, 5, rows)}
    others |= {"dept": random.choice(list("xyz"), rows), "age": random.integers(18, 80, rows)}
    return pd.DataFrame({"race": race, "p": p, "y": (random.random(rows) < p).astype(int), **others})


def assess(table, **settings):
    return fairness.assess_bias(table, **{**SETTINGS, **settings})


def rows_by_level(result):
    return result.tables["group_metrics"].set_index("level")["n"].to_dict()


def test_pools_give_the_tables_of_replaced_levels(engine, people):
    pools = {**MINORITY, "month": {"Q1": [1, 2, 3]}, "dept": {"yz": ["y", "z"]}}
    settings = {"sensitive_variable": ["race", "sex"], "intersections": True, "by": "month", "control_variable": "dept"}
    settings |= {"reference_level": ["minority", "F"], "favorable": "event", "checks": ["disparate_impact >= 0.8"]}
    names = {"Black": "Minority", "Hispanic": "Minority", "y": "yz", "z": "yz"}
    replaced = people.replace(names).assign(month=np.where(people["month"] < 4, "Q1", "4"))
    found, expected = assess(people, pool=pools, **settings), assess(replaced, **settings)
    for name, table in expected.tables.items():
        columns = table.columns.drop("note", errors="ignore")
        pd.testing.assert_frame_equal(found.tables[name][columns], table[columns], obj=name)
    assert set(found.findings) - set(expected.findings) == {
        "race 'Minority' pools 'Black' and 'Hispanic'.",
        "month 'Q1' pools '1', '2' and '3'.",
        "dept 'yz' pools 'y' and 'z'.",
    }


@pytest.mark.parametrize(
    "pool",
    [
        MINORITY,
        "race: Minority=Black,Hispanic",
        ["race: Minority=black", "race: Minority=HISPANIC"],
        {"RACE": {"Minority": ["Black", "Hispanic"]}},
    ],
)
def test_the_ways_to_write_a_pool_agree(people, pool):
    rows = people["race"].replace({"Black": "Minority", "Hispanic": "Minority"}).fillna("(missing)").value_counts()
    assert rows_by_level(assess(people, pool=pool)) == rows.to_dict()


def test_a_pool_takes_every_spelling_and_the_level_of_its_own_name(engine, people):
    table = people.assign(race=people["race"].mask((people["race"] == "Hispanic") & (people["age"] > 70), "hispanic "))
    result = assess(table, pool={"race": {"Black": ["Hispanic"]}})
    assert rows_by_level(result)["Black"] == people["race"].isin(["Black", "Hispanic"]).sum()
    assert any("pools 'Black' and 'Hispanic'; 'Hispanic' joins" in each for each in result.findings)


def test_bands_can_be_pooled(engine, people):
    result = assess(people, bands={"age": [25, 62]}, pool={"age": {"outer": ["<25", ">=62"]}})
    assert rows_by_level(result)["outer"] == (~people["age"].between(25, 61)).sum()


@pytest.mark.parametrize(("name", "missing_level"), [("(missing)", None), ("Unknown", "Unknown")])
def test_levels_that_are_pooled_with_missing_values_count_as_unknown(people, name, missing_level):
    result = assess(people, pool={"race": {name: "Asian"}}, missing_level=missing_level, checks="unknown_share <= 10%")
    unknown = people["race"].isna() | (people["race"] == "Asian")
    assert rows_by_level(result)[name] == unknown.sum()
    assert result.tables["checks"][["value", "status"]].to_numpy().tolist() == [[pytest.approx(unknown.mean()), "fail"]]


def test_a_misspelled_member_is_reported(people):
    result = assess(people, pool={"race": {"Minority": ["Black", "Hispanik"]}})
    assert any("No row of race has 'Hispanik'" in each and "'Hispanic'" in each for each in result.findings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"pool": MINORITY, "reference_level": "black"}, "'black' is part of the pool 'Minority' of race"),
        ({"pool": {"race": {"Minority": ["Blak"]}}}, "race has none of them"),
        ({"pool": {"sex": {"any": ["F", "M"]}}}, "groups no rows"),
        ({"pool": {"rase": {"Minority": ["Black"]}}}, "pool.*'rase'"),
        ({"pool": {"race": {"Minority": ["Black", "(missing)"]}}}, "set missing_level"),
        ({"pool": {"race": {"all": ["White", "Black", "Hispanic", "Asian"]}}}, "two groups or more"),
        ({"pool": {"month": {"a": ["1"], "b": ["1.0"]}}, "by": "month"}, "into both 'a' and 'b'"),
    ],
)
def test_bad_pools_are_refused(people, settings, words):
    with pytest.raises(fairness.InputError, match=words):
        assess(people, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"pool": {"month": {"Q1": [1, 2, 3]}}},
        {"bands": {"month": [2, 4]}, "pool": {"month": {"Q1": ["<2", "2 to <4"]}}},
    ],
)
def test_unreadable_rows_count_against_the_pool_of_their_by_value(engine, people, tmp_path, settings):
    unreadable = people.index % 10 == 0
    people.assign(p=people["p"].astype(str).mask(unreadable, "oops")).to_csv(tmp_path / "in.csv", index=False)
    options = {"read_options": "bad_rows=skip", "checks": "excluded_share <= 5%"}
    checks = assess(tmp_path / "in.csv", by="month", **options, **settings).tables["checks"].set_index("by_value")
    assert len(checks) == 2
    assert checks["value"]["Q1"] == pytest.approx(unreadable[people["month"] < 4].mean())
