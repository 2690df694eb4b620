"""`scored_table` has the same guards, layout and values on both engines."""

import gzip
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fairness

TABLE = pd.DataFrame({"g": ["01", "01", "1", "1"], "x": [8, 6, 2, 4], "a.b": ['é,"', None, " z", "z"]})
TYPED = {
    "g": ["#a", 'q"r,\n', "b"],
    "x": [1, 5, None],
    "text": ["", " é\\", None],
    "double": [1e7, float("nan"), 1e-4],
    "float": pa.array([0.7, -0.0, None], pa.float32()),
    "flag": [True, False, None],
    "price": [Decimal("1.50"), None, None],
    "day": [date(2020, 1, 2), None, None],
    "clock": [datetime(1969, 12, 31, 23, 59, 59, 999999), None, None],
}
NESTED = {
    "list": [[1.5, None], [], None],
    "struct": [{"a": 1, "b": None}, None, {"a": None, "b": "x"}],
    "map": pa.array([[("k", 1), ("z", None)], None, []], pa.map_(pa.string(), pa.int32())),
    "bytes": [b"ab", None, None],
}


def assess(table=TABLE, code="p = x / 10;", **settings):
    return fairness.assess_bias(table, sensitive_variable="g", event=1, predicted_variables="p", code=code, **settings)


def parquet(tmp_path, columns):
    pq.write_table(pa.table(columns), tmp_path / "input.parquet")
    return tmp_path / "input.parquet"


@pytest.mark.parametrize("name", ["scored", "scored.csv"])
def test_it_has_the_input_and_is_replaced_only_on_request(tmp_path, name):
    target = tmp_path / name
    assess(code="p = x / 20;", scored_table=target)
    with pytest.raises(fairness.InputError, match="Set replace"):
        assess(scored_table=target)
    with pytest.raises(fairness.InputError, match="between 0 and 1"):
        assess(code="p = x;", scored_table=target, replace=True)
    assess(scored_table=target, replace=True)
    written = pd.read_csv(target, dtype={"g": str}) if "." in name else pd.read_parquet(target)
    pd.testing.assert_frame_equal(written.fillna("-"), TABLE.assign(p=TABLE.x / 10).fillna("-"))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_each_engine_reads_and_replaces_what_the_other_wrote(spark, tmp_path):
    for writer, reader in [("local", "spark"), ("spark", "local")]:
        assess(scored_table=tmp_path / "scored", replace=True, engine=writer)
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "scored"), TABLE.assign(p=TABLE.x / 10))
        found = assess(tmp_path / "scored", code=None, engine=reader).tables["group_metrics"]
        assert dict(zip(found.level, found.mean_prediction, strict=True)) == pytest.approx({"01": 0.7, "1": 0.3})
    assess(scored_table=tmp_path / "scored", replace=True, engine="local")


def test_the_spelling_of_a_csv_file(engine, tmp_path):
    assess(parquet(tmp_path, TYPED), scored_table=tmp_path / "scored.csv.gz")
    assert gzip.decompress((tmp_path / "scored.csv.gz").read_bytes()).decode() == (
        "g,x,text,double,float,flag,price,day,clock,p\n"
        '"#a",1,"",1.0E7,0.7,true,1.50,2020-01-02,1969-12-31T23:59:59.999,0.1\n'
        '"q""r,\n",5, é\\,NaN,-0.0,false,,,,0.5\n'
        "b,,,1.0E-4,,,,,,\n"
    )


def test_the_spelling_of_a_json_file(engine, tmp_path):
    assess(parquet(tmp_path, TYPED | NESTED), scored_table=tmp_path / "scored.jsonl")
    assert (tmp_path / "scored.jsonl").read_text().splitlines() == [
        '{"g":"#a","x":1,"text":"","double":1.0E7,"float":0.7,"flag":true,"price":1.50,"day":"2020-01-02",'
        '"clock":"1969-12-31T23:59:59.999","list":[1.5,null],"struct":{"a":1},"map":{"k":1,"z":null},"bytes":"YWI=",'
        '"p":0.1}',
        r'{"g":"q\"r,\n","x":5,"text":" é\\","double":"NaN","float":-0.0,"flag":false,"list":[],"p":0.5}',
        '{"g":"b","double":1.0E-4,"struct":{"b":"x"},"map":{}}',
    ]


def test_nested_values_stay_with_their_rows_in_later_batches(tmp_path, monkeypatch):
    table = pa.table(TYPED | NESTED)
    assess(table, scored_table=tmp_path / "one.json")
    monkeypatch.setattr("fairness.scoring.local.batches.BATCH_ROWS", 1)
    assess(table, scored_table=tmp_path / "many.json")
    assess(table, scored_table=tmp_path / "many")
    assert (tmp_path / "many.json").read_text() == (tmp_path / "one.json").read_text()
    assert pq.read_table(tmp_path / "many").select(NESTED).to_pydict() == pa.table(NESTED).to_pydict()


@pytest.mark.parametrize(
    ("zone", "winter", "summer"),
    [
        ("UTC", "2020-01-02T03:00:00.000Z", "2020-07-02T00:00:00.000Z"),
        ("Europe/Paris", "2020-01-02T04:00:00.000+01:00", "2020-07-02T00:00:00.000+02:00"),
    ],
)
def test_a_time_is_written_in_the_machines_zone(tmp_path, zone, winter, summer):
    table = pd.DataFrame(
        {"g": ["a", "b"], "x": 1, "at": datetime(2020, 1, 2, 3, tzinfo=UTC), "clock": datetime(2020, 7, 2)}
    )
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            assess(table, scored_table=tmp_path / "scored.tsv")
    finally:
        time.tzset()
    assert (tmp_path / "scored.tsv").read_text().splitlines()[1] == f"a\t1\t{winter}\t{summer}\t0.1"


@pytest.mark.parametrize(
    ("columns", "name", "message"),
    [
        (NESTED, "scored.csv", "cannot hold the column 'list' of type array<double>"),
        ({"Flag": [1, 2, 3]}, "scored", "cannot hold several columns named 'flag'"),
        ({}, "scored.xlsx", "cannot be an Excel or SAS file"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(tmp_path, columns, name, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(pa.table(TYPED | columns), scored_table=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_it_never_takes_the_place_of_its_input_or_of_other_files(engine, tmp_path):
    folder, links = tmp_path / "in", tmp_path / "links"
    folder.mkdir()
    links.mkdir()
    TABLE.to_parquet(folder / "part-0.parquet")
    (tmp_path / "link").symlink_to(folder)
    (links / "one.parquet").symlink_to(folder / "part-0.parquet")
    for table, target in [("in", "link"), ("in", "in/more"), ("in", "."), ("in/*.parquet", "in"), ("links", "in")]:
        with pytest.raises(fairness.InputError, match="the input"):
            assess(tmp_path / table, scored_table=tmp_path / target, replace=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(fairness.InputError, match="Spark did not write"):
        assess(scored_table=folder, replace=True)


def test_it_never_takes_the_place_of_a_dataframes_files(spark, tmp_path):
    folder = tmp_path / "my loans"
    folder.mkdir()
    TABLE.to_parquet(folder / "part-0.parquet")
    frame = spark.read.parquet(str(folder))
    with pytest.raises(fairness.InputError, match="the input"):
        assess(frame, scored_table=folder, replace=True)
    try:
        with pytest.raises(fairness.InputError, match="the input"):
            assess(frame.cache().where("x > 0"), scored_table=folder, replace=True)
    finally:
        frame.unpersist()


def test_in_the_catalog(spark):
    try:
        assess(scored_table="scored")
        assert sorted(row.p for row in spark.table("scored").collect()) == [0.2, 0.4, 0.6, 0.8]
        with pytest.raises(fairness.InputError, match="the input"):
            assess("default.SCORED", scored_table="scored", replace=True)
    finally:
        spark.sql("DROP TABLE IF EXISTS scored")
