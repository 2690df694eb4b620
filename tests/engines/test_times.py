"""Times as pandas holds and saves them: in nanoseconds, and in a zone of their own."""

import datetime
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fairness
from fairness.tables import location
from tests.engines.group_names import group_names, sorted_rows

# Berlin's clocks went back from 03:00 to 02:00 at 01:00 UTC on 27 October 2024.
INSTANTS = pd.to_datetime(["2024-01-31 23:00", "2024-10-27 00:30", "2024-10-27 01:30", None], utc=True)
IN_BERLIN = ["2024-02-01 00:00:00", "2024-10-27 02:30:00", "2024-10-27 02:30:00+01:00", ""]
TIMES = pd.DataFrame({"zoned": INSTANTS.tz_convert("Europe/Berlin"), "naive": INSTANTS.tz_localize(None)})


@pytest.mark.parametrize("form", ["frame", "categories", "ns", "us", "remote ns"])
def test_times_are_labelled_in_their_own_zone(engine, read_table, tmp_path, monkeypatch, form):
    if (engine, form) == ("local", "remote ns"):
        pytest.skip("Only Spark reads remote paths.")
    table = TIMES.astype("category") if form == "categories" else TIMES
    if form.endswith(("ns", "us")):
        table = str(tmp_path / "t.parquet")
        TIMES.to_parquet(table, coerce_timestamps="us" if form == "us" else None)
        monkeypatch.setattr(location, "under_connect", lambda: form == "remote ns")
    opened = read_table(table)
    naive = ["2024-01-31 23:00:00", "2024-10-27 00:30:00", "2024-10-27 01:30:00", ""]
    assert group_names(opened, "zoned", "naive") == [IN_BERLIN, naive]
    assert opened.schema.type_names == ["timestamp", "timestamp_ntz" if isinstance(table, str) else "timestamp"]
    assert opened.schema.zones == {"zoned": "Europe/Berlin"}
    if engine == "spark":
        assert opened.where("naive >= '2024-10-27 01:00'").frame.count() == 1


def test_int96_times_reach_beyond_what_nanoseconds_hold(read_table, tmp_path):
    times = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1969, 12, 31, 23, 59, 59, 500000)])
    pq.write_table(pa.table({"end": times}), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    table = read_table(str(tmp_path))
    assert (table.schema.type_names, table.schema.zones) == (["timestamp"], {"end": "UTC"})
    assert group_names(table, "end") == [["9999-12-31 00:00:00", "1969-12-31 23:59:59.5"]]


def test_month_starts_keep_their_zone_through_scoring(engine, tmp_path):
    months = pd.to_datetime(["2024-01-01", "2024-02-01"]).tz_localize("Asia/Tokyo").repeat(2)
    pd.DataFrame({"g": ["a", "b"] * 2, "x": 0.5, "month": months}).to_parquet(tmp_path / "t.parquet")
    model = {"sql": "x AS p"} if engine == "spark" else {"code": "p = x;", "predicted_variables": "p"}
    result = fairness.assess_bias(tmp_path / "t.parquet", sensitive_variable="g", by="month", **model)
    assert result.tables["group_metrics"]["by_value"].tolist() == ["2024-01-01"] * 2 + ["2024-02-01"] * 2


def test_a_type_that_spark_lacks_matters_only_if_it_is_used(read_table, tmp_path):
    odd = {
        "wait": pd.Timedelta(1, "s"),
        "clock": datetime.time(9),
        # Spark 3.5 cannot even parse the footer of a file with 16-bit floats.
        "half": 0.5 if version("pyspark").startswith("3.") else np.float16(0.5),
        "nothing": None,
        "visits": [np.array([0], "datetime64[ns]")] * 4,
    }
    plain = {"small": np.uint8(200), "large": np.uint64(7), "g": pd.Categorical(list("aabb")), "year": [1, 1, 1, 2]}
    TIMES.assign(**odd, **plain).to_parquet(tmp_path, partition_cols=["year"])
    table = read_table(str(tmp_path))
    assert table.schema.type_names[2:] == [
        *("bigint", "string", "double" if type(odd["half"]) is float else "float", "int", "string"),
        *("smallint", "decimal(20,0)", "string", "int"),
    ]
    assert sorted_rows(table, "year", "small", "large", "g")[-1] == ("2", "200", "7", "b")
    with pytest.raises(fairness.InputError, match="'clock' is of type time64"):
        group_names(table, "clock")


def test_files_with_times_in_different_units_are_refused(read_table, tmp_path):
    TIMES.to_parquet(tmp_path / "a.parquet")
    TIMES.to_parquet(tmp_path / "b.parquet", coerce_timestamps="us")
    with pytest.raises(fairness.InputError, match=r"'zoned' is of type timestamp\[ns.*timestamp\[us"):
        group_names(read_table(str(tmp_path)), "zoned")


def test_spark_refuses_a_time_that_the_clocks_skipped_in_its_zone(spark):
    rows = pd.DataFrame({"t": pd.to_datetime(["2020-03-29 02:54", "2020-03-30 02:54"]), "p": 0.5})
    zone = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    try:
        with pytest.raises(fairness.InputError, match="Give its times a zone"):
            fairness.assess_bias(rows, sensitive_variable="t", predicted_variables="p")
    finally:
        spark.conf.set("spark.sql.session.timeZone", zone)
