"""Demographics in a second table."""

import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.cli.main import main

RANDOM = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {"id": RANDOM.integers(0, 150, 400), "y": RANDOM.integers(0, 2, 400), "p": RANDOM.random(400).round(3)}
)
PEOPLE = pd.DataFrame({"id": range(120), "race": RANDOM.choice(["a", "b"], 120), "age": RANDOM.integers(18, 70, 120)})
MERGED = LOANS.merge(PEOPLE, how="left", on="id", validate="many_to_one")
ROLES = {"sensitive_variable": "race", "response": "y", "event": 1, "predicted_variables": "p"}


def assess(table=LOANS, **settings):
    return fairness.assess_bias(table, **{**ROLES, "join_table": PEOPLE, "join_on": "id", **settings})


def sizes(result):
    groups = result.tables["group_metrics"]
    return dict(zip(groups.level, groups.n, strict=True))


def partners(own, other):
    """Returns the place in `other` of the partner of each key in `own`, or None."""
    table = pa.table({"id": own, "p": [place / 100 for place in range(len(own))], "row": list(range(len(own)))})
    people = pa.table({"id": other, "race": list(map(str, range(len(other))))})
    groups = assess(table, join_table=people, response=None, by="row", missing_level="none").tables["group_metrics"]
    return [None if level == "none" else int(level) for level in groups[groups.n > 0].level]


def test_a_join_gives_what_pandas_merge_gives(engine, tmp_path):
    PEOPLE.rename(columns={"id": "person"}).to_csv(tmp_path / "people.txt", sep=":", index=False)
    second = {"join_table": tmp_path / "people.txt", "join_format": "csv", "join_options": {"sep": ":"}}
    result = assess(**second, join_on="id=person", bands={"age": [40]})
    expected = fairness.assess_bias(MERGED, **ROLES, bands={"age": [40]}, engine="local")
    for name in ("group_metrics", "bias_metrics"):
        pd.testing.assert_frame_equal(result.tables[name], expected.tables[name])
    record, unmatched = result.provenance["join"], MERGED.race.isna().sum()
    assert (record["rows_read"], record["rows_unmatched"], record["rows_matched"]) == (120, unmatched, 400 - unmatched)
    assert record["match_rate"] == pytest.approx(MERGED.race.notna().mean())
    assert (record["name"], list(record["schema"])) == (str(tmp_path / "people.txt"), ["race", "age"])
    assert any(f"the other {unmatched}." in finding and "join_table" in finding for finding in result.findings)
    assert list(result.provenance["input"]["schema"]) == ["id", "y", "p"]


LONG = 2**53


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ([1, 7, 0, -3, None, 5], ["007", " 1.0 ", "0", "-3", None, "", "NA", "x"], [1, 0, 2, 3, None, None]),
        ([1.0, 2.5, 1e10, float("nan"), None], ["10000000000", "2.50", "1", "nan"], [2, 1, 0, None, None]),
        ([LONG, LONG + 1, LONG + 2], [str(LONG + 1), str(LONG)], [1, 0, None]),
        (["007", "7", "07", "a", "A", "8.0", "NA"], ["7", "007", "a ", "8", "NA"], [1, 0, None, 2, None, 3, None]),
    ],
)
def test_keys_match_across_types(engine, own, other, expected):
    assert partners(own, other) == expected


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ([LONG, LONG + 1, None], [LONG + 1, None, None], [None, 0, None]),
        (pa.array([Decimal(0), Decimal(100), Decimal(10**20 + 1)], pa.decimal128(38, 10)), [100, 0], [1, 0, None]),
        ([date(2024, 1, 31), date(2024, 2, 1)], pd.to_datetime(["2024-02-01"]), [None, 0]),
        (pa.array(["b", "a", None]).dictionary_encode(), ["a", "b"], [1, 0, None]),
    ],
)
def test_keys_of_rarer_types(engine, own, other, expected):
    assert partners(own, other) == expected


def test_nested_keys_and_a_joined_list_of_identities():
    loans = pa.table({"user": [{"id": key} for key in (1, 2, 3, 3)], "p": [0.1, 0.2, 0.6, 0.7], "y": [0, 1, 0, 1]})
    people = pa.table({"id": [1, 2, 3], "race": [["a", "b"], ["a"], []]})
    groups = assess(loans, join_table=people, join_on="user.id=id").tables["group_metrics"].query("level == 'true'")
    assert dict(zip(groups.variable, groups.n, strict=True)) == {"race: a": 2, "race: b": 1}


def test_a_key_of_several_columns():
    loans = pd.DataFrame({"id": [1, 1, 11, 1], "year": ["11", "12", "1", None], "p": 0.5, "y": [0, 1, 0, 1]})
    people = pd.DataFrame({"id": [1, 1, 1], "year": [11, 12, None], "race": ["a", "b", "c"]})
    assert sizes(assess(loans, join_table=people, join_on=["id", "year"])) == {"a": 1, "b": 1, "(missing)": 2}


@pytest.mark.parametrize(
    ("people", "message"),
    [
        (
            pd.concat([PEOPLE, PEOPLE.iloc[[9, 3, 3]]]),
            r"repeats 2 keys, such as '3' \(3 rows\) and '9' \(2 rows\), so",
        ),
        (
            PEOPLE.assign(id="C" + PEOPLE.id.astype(str)),
            "No row has a partner .* such as '127', '95' and '76', and join_table has keys such as 'C0', 'C1' and 'C2'",
        ),
        (PEOPLE.assign(id=PEOPLE.id + 1e17), "join_table: The key 'id' is of type double, and has values too long"),
    ],
)
def test_keys_that_cannot_be_joined(engine, people, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(join_table=people)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"join_table": PEOPLE.assign(Y=1)}, "Both the table and join_table have 'Y'"),
        ({"join_table": PEOPLE.assign(id=["01", "1", *map(str, range(2, 120))])}, r"such as '1' \(2 rows\)"),
        ({"join_table": PEOPLE.assign(id=None)}, "join_table has no keys"),
        ({"join_on": "id=person"}, "join_table: join_on 'person' is not a column"),
        ({"join_on": "person=id"}, "^join_on 'person' is not a column"),
        ({"sensitive_variable": "rase"}, "which has 'id', 'y', 'p', 'race' and 'age'. Did you mean 'race'"),
        ({"join_table": "nowhere/people.csv"}, "^join_table.*nowhere"),
        ({"join_table": [1, 2]}, "^join_table is a"),
        ({"join_table": "hr.people", "engine": "local"}, "but join_table 'hr.people' is no file"),
        ({"join_table": "people.csv", "join_options": {"comment": "#"}, "engine": "local"}, "but join_options has"),
    ],
)
def test_a_bad_join(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


def test_a_column_that_no_setting_names_may_be_in_both_tables():
    assert sizes(assess(LOANS.assign(age=1))) == MERGED.race.fillna("(missing)").value_counts().to_dict()


def test_each_csv_keeps_its_own_spellings_and_bad_rows(tmp_path):
    people = ["id,race,w", *(f"{key},1.1,1" for key in range(1500)), "A1,1.10,2.5", "A2,NA,1"]
    (tmp_path / "people.csv").write_text("\n".join(people))
    (tmp_path / "loans.csv").write_text("\n".join(["id,y,p", *["1,0,0.2"] * 1500, "A1,1,0.7", "A2,1,0.7", "2,1"]))
    files = {"table": tmp_path / "loans.csv", "join_table": tmp_path / "people.csv", "weight": "w"}
    files["read_options"] = {"bad_rows": "skip"}
    result = assess(**files)
    assert sizes(result) == {"1.1": 1500, "1.10": 1, "(missing)": 1}
    assert (result.provenance["input"]["rows_read"], result.provenance["join"]["match_rate"]) == (1503, 1)
    (tmp_path / "people.csv").write_text("\n".join([*people, "A3,1"]))
    with pytest.raises(fairness.InputError, match=r"join_table: This row has .*people.csv.* in join_options"):
        assess(**files)
    assert assess(**files, join_options={"bad_rows": "skip"}).provenance["join"]["rows_read"] == 1503
    (tmp_path / "people.csv").write_text("\n".join([*people[:-1], "A2,1.1,heavy"]))
    with pytest.raises(fairness.InputError, match=r"'heavy' \(in join_table: .*people.csv"):
        assess(**files)


def test_where_and_sql_read_joined_columns(spark, tmp_path):
    people = pd.concat([pd.DataFrame({"id": range(1000, 2500), "race": "a", "age": 1}), PEOPLE]).astype({"age": object})
    people.iloc[-1, 2] = 40.5
    people.to_csv(tmp_path / "people.csv", index=False)
    settings = {"where": "age > 40 AND y >= 0", "sql": "upper(race) AS g", "sensitive_variable": "g"}
    result = assess(join_table=tmp_path / "people.csv", **settings)
    assert sizes(result) == LOANS.merge(people).query("age > 40").race.str.upper().value_counts().to_dict()
    assert any("where reads 'age' from join_table" in finding for finding in result.findings)


def test_a_spark_dataframe_as_join_table_calls_for_spark(spark, monkeypatch):
    monkeypatch.setattr("fairness.engines.choice._prefers_spark", lambda _: False)
    result = assess(join_table=spark.createDataFrame(PEOPLE))
    assert result.provenance["engine"] == "spark"
    assert sizes(result) == MERGED.race.fillna("(missing)").value_counts().to_dict()


def test_a_model_reads_joined_columns_and_the_scored_table_has_none(engine, tmp_path):
    known = MERGED.dropna()
    model = LogisticRegression().fit(known[["p", "age"]], known.y)
    settings = {"predicted_variables": "q", "model_table": model, "scored_table": tmp_path / "scored.csv"}
    result = assess(known[["id", "y", "p"]], **settings)
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert list(scored.columns) == ["id", "y", "p", "q"]
    assert sorted(scored.q) == pytest.approx(sorted(model.predict_proba(known[["p", "age"]])[:, 1]))
    assert (sizes(result), result.provenance["join"]["match_rate"]) == (known.race.value_counts().to_dict(), 1)


def test_the_scored_table_cannot_replace_join_table(tmp_path):
    PEOPLE.to_csv(path := tmp_path / "people.csv", index=False)
    with pytest.raises(fairness.InputError, match="is, holds or lies in the input"):
        assess(join_table=path, code="p = 0.5;", scored_table=path, replace=True)


def test_the_command_logs_both_tables_to_mlflow(mlflow_client, tmp_path):
    LOANS.to_csv("loans.csv", index=False)
    PEOPLE.to_parquet("people.parquet")
    flags = "--table loans.csv --join-table people.parquet --join-on id --sensitive-variable race --response y"
    assert main(["assess", *flags.split(), "--event=1", "--predicted-variables=p", "--mlflow", "--output=out"]) == 0
    (run,) = mlflow_client.search_runs([each.experiment_id for each in mlflow_client.search_experiments()])
    rows = {each.dataset.name: json.loads(each.dataset.profile)["num_rows"] for each in run.inputs.dataset_inputs}
    assert rows == {"loans.csv": 400, "people.parquet": 120}
    assert fairness.load("out").provenance["join"]["keys"] == ["id"]
