"""Each slice's `where` selects on Spark the rows that the slice counts."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.audits.slices import outcome
from fairness.audits.slices.search import Finalists
from fairness.engines.spark.read import read_table
from fairness.engines.spark.sql_text import unsubstituted
from fairness.tables.request import ReadRequest

ROWS = 3000
MODEL = {"response": "y", "event": 1, "predicted_variables": "p"}
ODD_TEXTS = ["O'Brien", 'say "hi"', "back\\slash\\", "`tick`", "${x}", "a\nb", "%_", "São", "-- no", "NA"]
ODD_NAME = "it's a `na\\me` ${x}"


def pick(values, seed):
    return [values[at] for at in np.random.default_rng(seed).integers(0, len(values), ROWS)]


def plain_columns():
    """Spellings and categories that are so rare that some occur only in the held-out rows."""
    spelled = pick(["Male", "male", " Male ", "Female", "", " ", None], 1)
    spelled[:8] = ["MALE", "mALE", "MAle ", "maLE", "FEMALE", "female\u00a0", "  ", "(missing)"]
    pooled = [f"rare {at}" if at % 5 == 0 else each for at, each in enumerate(pick(["big", "O'Neil", None], 2))]
    return {"y": pick([0, 1], 3), "p": pick([0.2, 0.8], 4), "g": pick(["a", "b"], 5), "sex": spelled, "pooled": pooled}


@pytest.fixture
def every_condition(monkeypatch):
    """Makes the search return conditions of every kind on each feature, whatever the errors."""

    def search(space, *_):
        picked = [each.conditions if len(each.conditions) < 13 else each.conditions[::4] for each in space.bins]
        return Finalists([(condition,) for conditions in picked for condition in conditions])

    monkeypatch.setattr(outcome, "search", search)


def assert_same_rows(path, features, **settings):
    parts = [fairness.find_slices(path, features=name, **MODEL, **settings).tables["slices"] for name in features]
    slices = pd.concat(parts)
    table = read_table(str(path), ReadRequest(sql="\n".join(slices["where"])))
    counts = table.frame.selectExpr(*(f"count_if({unsubstituted(where)})" for where in slices["where"])).first()
    assert all(map(len, parts))
    assert list(zip(slices["where"], counts, strict=True)) == list(zip(slices["where"], slices["n"], strict=True))
    return set(slices["slice"])


def test_typed_columns(spark, tmp_path, every_condition):
    days = [datetime.date(2023, 1, 1) + datetime.timedelta(days=day) for day in range(0, 700, 1)]
    hours = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=hour) for hour in range(24 * 6)]
    columns = {
        ODD_NAME: pick(ODD_TEXTS, 6),
        "double": pa.array(pick([-np.inf, -1.5, 0.1, 0.3, 2e-9, 1e22, np.inf, np.nan, None], 7)),
        "single": pa.array(pick([0.1, 0.7, 0.8, 0.9, np.nan, None], 8), pa.float32()),
        "singles": pa.array(pick([*np.arange(100) / 100, np.nan], 9), pa.float32()),
        "exact": pa.array(pick([Decimal("0.70"), Decimal("0.10"), Decimal("19.99"), None], 10)),
        "huge": pick([2**62, 2**62 + 1, 2**53 + 1, 3, None], 11),
        "flag": pick([True, False, None], 12),
        "day": pick([*days, *[None] * 50], 13),
        "clock": pick([*hours, *[None] * 20], 14),
        "instant": pa.array(pick(hours, 15), pa.timestamp("us", "Asia/Tokyo")),
        "dot.ted": pick(["l", "r"], 16),
        "user": [
            {"home town": each, "a.b": {"age": at % 3}} if each else None
            for at, each in enumerate(pick(["A", "B", None], 17))
        ],
    }
    pq.write_table(pa.table(plain_columns() | columns), path := tmp_path / "typed.parquet")
    words = assert_same_rows(
        path, ["sex", "pooled", *list(columns)[:-1], "user.home town", "user.a.b.age"], engine="local"
    )
    assert {"single = 0.7", "flag = true", "pooled is a rare value", "sex is missing", "day is missing"} <= words


def test_a_text_file(spark, tmp_path, every_condition):
    columns = {
        ODD_NAME: pick(ODD_TEXTS[:2] + ODD_TEXTS[3:], 6),
        "number": pick(["1.5", "2", " 3 ", "7%", "NA", "", ".", "nan"], 7),
        "whole": pick([*map(str, range(40)), "NULL", ""], 8),
        "code": pick(["01", "1", "002", "NA"], 9),
        "day": pick([*pd.date_range("2023-01-01", periods=400).strftime("%Y-%m-%d"), *["NA", ""] * 20], 10),
        "flag": pick(["TRUE", "true", "False", ""], 11),
    }
    pd.DataFrame(plain_columns() | columns).to_csv(path := tmp_path / "text.csv", index=False)
    words = assert_same_rows(path, ["sex", "pooled", *columns], engine="local")
    assert {"number = 0.07", "number is missing", "code = 01", "code is missing", f"{ODD_NAME} = NA"} <= words
    assert any(each.startswith("day < 2023-") for each in words)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_assessment_with_the_where_has_the_same_rows(spark, tmp_path, suffix):
    rows = pd.DataFrame(plain_columns() | {ODD_NAME: pick(["O'Brien ${x}", "other"], 6), "x": pick([1.5, 9, None], 7)})
    is_weak = rows.sex.str.strip().str.lower().eq("male") & rows[ODD_NAME].ne("other") & rows.x.eq(9)
    rows["risk"] = np.where((rows.y == 1) != is_weak, 0.8, 0.2)
    rows.loc[::50, "risk"] = np.nan
    rows = rows.drop(columns="p")
    path, features = tmp_path / f"rows.{suffix}", ["sex", ODD_NAME, "x"]
    if suffix == "csv":
        rows.to_csv(path, index=False)
    else:
        rows.assign(user=[{"x": x} for x in rows.pop("x")]).to_parquet(path)
        features[-1] = "user.x"
    settings = {**MODEL, "sql": "risk AS p"}
    found = fairness.find_slices(path, features=features, where="g = 'a' OR y = 1 -- why", **settings).tables["slices"]
    assessed = fairness.assess_bias(path, where=found["where"][0], sensitive_variable="g", **settings)
    expected = (is_weak & (rows.g.eq("a") | rows.y.eq(1)) & rows.risk.notna()).sum()
    assert found["n"][0] == assessed.tables["overall"]["n"].item() == expected


def test_a_nested_field_keeps_its_path_when_a_model_scores_the_table():
    rows = pd.DataFrame({"y": pick([0, 1], 1), "z": pick([0.0, 1.0], 2), "x": pick([1, 2], 3)})
    rows["y"] = rows.y.where(rows.x == 2, rows.z.astype(int))
    model = LogisticRegression().fit(rows[["z"]], rows.y)
    table = pa.Table.from_pandas(rows.assign(user=[{"x": x} for x in rows.x]))
    found = fairness.find_slices(table, features="user.x", response="y", event=1, model_table=model)
    assert found.tables["slices"]["where"][0] == "`user`.`x` = 2"
