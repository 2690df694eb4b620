"""Bad data gets an InputError that shows what was found."""

import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness.audits.assess.local_scan import first_scan as local_scan
from fairness.audits.assess.scan.groups import group_levels
from fairness.audits.assess.scan.roles import Axis, GroupingSet
from fairness.audits.assess.spark_scan import first_scan
from fairness.tables.schema import ColumnType, Field

LOANS = pd.DataFrame(
    {
        "region": ["north", "north", "north", "south", "south"],
        "default": ["yes", "no", "no", "yes", "no"],
        "p": [0.9, 0.2, 0.4, 0.7, 0.1],
    }
)


def numbered(rows):
    return pd.DataFrame({"region": np.arange(rows), "default": np.resize(["yes", "no"], rows), "p": 0.5})


SETTINGS = {"sensitive_variable": "region", "response": "default", "event": "yes", "predicted_variables": "p"}
CASES = {
    "unknown column": (LOANS, {"sensitive_variable": "regoin"}, ["'regoin'", "'default'", "Did you mean 'region'?"]),
    "absent event": (LOANS, {"event": "bad"}, ["'bad'", "'no' (3 rows)", "'yes' (2 rows)"]),
    "no event": (
        LOANS.assign(default=[1, 0, 0, 1, 0]),
        {"event": None},
        ["event is required", "'0' (3 rows)", "'1' (2 rows)"],
    ),
    "probability of 7": (LOANS.assign(p=[0.9, 7, 0.4, 0.7, 0.1]), {}, ["'p'", "the value 7 in 1 row"]),
    "no predictions": (LOANS.assign(p=float("nan")), {}, ["No row can be assessed", "5 rows"]),
    "empty": (LOANS.iloc[:0], {}, ["no rows"]),
    "one group": (LOANS.assign(region="north"), {}, ["two groups", "'north' (5 rows)"]),
    "negative weight": (LOANS.assign(w=[1, -2.5, 1, 1, 1]), {"weight": "w"}, ["'w'", "-2.5"]),
    "text weight": (LOANS, {"weight": "region"}, ["weight needs numbers", "'region'"]),
    "outside response_levels": (
        LOANS.assign(default=["yes", "no", "maybe", "yes", "no"]),
        {"response_levels": ["yes", "no"]},
        ["'maybe' (1 row)", "response_levels"],
    ),
    "absent reference": (LOANS, {"reference_level": "west"}, ["'west'", "'north' (3 rows)", "'south' (2 rows)"]),
    "response as prediction": (LOANS, {"predicted_variables": "DEFAULT"}, ["both the response and"]),
    "infinite frequency": (
        LOANS.assign(f=[1, np.inf, 1, 1, 1]),
        {"frequency": "f"},
        ["'f' has the value inf in 1 row"],
    ),
    "infinite amount": (
        LOANS.assign(default=[1, 2, 3, -np.inf, 5]),
        {"event": None},
        ["'default' has the value -inf in 1 row"],
    ),
    "too large to square": (LOANS.assign(default=[1e200, 2, 3, 4, 5]), {"event": None}, ["too large to square"]),
    "text in bands": (LOANS, {"bands": "region=1"}, ["bands needs numbers", "'region' is of type string"]),
    "one level too many": (numbered(1001), {}, ["'region' has 1,001 values, such as '0', '1' and '2'", "is 1,000"]),
    "an ID": (numbered(5000), {}, ["'region' has 5,000 values, such as '0' and '999'"]),
    "a long ID": (numbered(100_001), {}, ["'region' has over 100,000 values, and"]),
    "amounts with an event": (
        numbered(2000),
        {"sensitive_variable": "default", "response": "region", "event": 1},
        ["'region' has 2,000 values, such as '0' and '999': too many for class labels"],
    ),
}


def refusal(table, **settings):
    with pytest.raises(fairness.InputError) as caught:
        fairness.assess_bias(table, **SETTINGS | settings)
    return str(caught.value)


@pytest.mark.parametrize(("table", "settings", "parts"), CASES.values(), ids=CASES)
def test_the_message_shows_what_was_found(engine, table, settings, parts):
    message = refusal(table, **settings)
    assert [part for part in parts if part not in message] == [], message
    assert "\n" not in message
    if engine == "spark":
        assert message == refusal(table, **settings, engine="local")


@pytest.mark.parametrize(
    ("where", "said"),
    [("year > 1", "where .*`year`"), ("p >", "where 'p >'.*Syntax error"), ("p > 5", "No row meets where 'p > 5'")],
)
def test_a_mistake_in_where(spark, where, said):
    assert re.search(said, refusal(LOANS, where=where))


def numbered_on_spark(spark, rows):
    return spark.range(rows).selectExpr("id AS region", "if(id % 2 = 0, 'yes', 'no') AS default", "0.5D AS p")


def test_empty_spark_table(spark):
    assert "no rows" in refusal(numbered_on_spark(spark, 0))


def test_the_local_engine_stops_reading_at_an_id(monkeypatch):
    monkeypatch.setattr("fairness.engines.local.threads.usable_cores", lambda: 2)
    with patch.object(local_scan, "sum_batch", wraps=local_scan.sum_batch) as summed:
        assert "over 100,000 values" in refusal(pd.DataFrame({"region": np.arange(2_000_000), "default": 1, "p": 0.5}))
    assert summed.call_count < 6


def test_a_large_id_column_is_counted_in_spark_and_not_fetched(spark, monkeypatch):
    fetched, to_driver = [], first_scan.to_driver

    def counting(frame):
        found = to_driver(frame)
        fetched.append(len(found))
        return found

    monkeypatch.setattr(first_scan, "to_driver", counting)
    assert "'region' has over 100,000 values" in refusal(numbered_on_spark(spark, 200_000))
    assert 0 < sum(fetched) < 100_000


def grouping(*level_counts):
    found = [(variable, f"g{level}", 1) for variable, count in enumerate(level_counts) for level in range(count)]
    columns = [Field(f"v{at}", 0, ColumnType.TEXT, "string", 0, ColumnType.TEXT) for at in range(len(level_counts))]
    return group_levels(
        pd.DataFrame(found, columns=["variable", "level", "rows"]),
        [GroupingSet((Axis(column),)) for column in columns],
        None,
    )


def test_the_limits_themselves_are_allowed():
    assert len(grouping(*[1000] * 20).groups) == 20_000
    with pytest.raises(fairness.InputError, match="20,001 groups in all, and the limit is 20,000"):
        grouping(*[1000] * 19, 999, 2)
