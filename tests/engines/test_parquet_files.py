"""Parquet files stream in flat memory, and files that differ or are damaged are never misread."""

import json
from datetime import date, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fairness
from fairness.engines.local.read import read_table as read_locally
from tests.engines.group_names import group_names, sorted_rows


def write(folder, **files):
    for name, columns in files.items():
        pq.write_table(pa.table(columns), folder / f"{name}.parquet")
    return str(folder)


def test_the_first_file_decides_the_columns(read_table, tmp_path):
    first = {"g": ["a"], "x": [1], "lists": pa.array([[1]], pa.list_(pa.uint8())), "p": [0.5]}
    (tmp_path / "c.parquet").touch()
    table = read_table(write(tmp_path, a=first, b={"extra": [1], "p": pa.nulls(1), "G": ["b"]}))
    assert table.source == {"kind": "path", "name": str(tmp_path), "format": "parquet"}
    assert (table.schema.names, table.schema.type_names) == (
        list(first),
        ["string", "bigint", "array<smallint>", "double"],
    )
    assert sorted_rows(table, "g", "x", "p") == [("a", "1", "0.5"), ("b", "", "")]


def test_types_that_spark_lacks_do_not_keep_a_file_from_opening(read_table, tmp_path):
    for name, values in {"clock": [time(9)], "wide": pa.array([Decimal(1)], pa.decimal256(50))}.items():
        write(tmp_path, **{name: {"x": values, "n": [1]}})
        assert read_table(f"{tmp_path}/{name}.parquet").schema.type_names == ["string", "bigint"]


@pytest.mark.parametrize(
    ("first", "other", "texts"),
    [
        ([1], pa.array([2], pa.int32()), ["1", "2"]),
        ([0.5], pa.array([2], pa.int32()), ["0.5", "2.0"]),
        ([Decimal("1.50")], [Decimal("2.5")], ["1.50", "2.50"]),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string()), ["a", "b"]),
        (
            pa.array([0], pa.timestamp("us", "+01:00")),
            pa.array([1], pa.timestamp("ms", "UTC")),
            ["1970-01-01 01:00:00", "1970-01-01 01:00:00.001"],
        ),
        (pa.array(np.float16([0.5])), pa.array([0.7], pa.float32()), ["0.5", "0.7"]),
    ],
)
def test_a_later_file_may_have_a_narrower_type(tmp_path, first, other, texts):
    assert group_names(read_locally(write(tmp_path, a={"x": first}, b={"x": other})), "x") == [texts]


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ([1], [0.5]),
        ([1], ["1"]),
        (pa.array([1], pa.int32()), [date(2024, 1, 1)]),
        ([Decimal("1.5")], [Decimal("2.55")]),
        (pa.array([1], pa.timestamp("us")), pa.array([1], pa.timestamp("us", "UTC"))),
        (pa.array([1], pa.duration("s")), pa.array([1], pa.duration("ms"))),
    ],
)
def test_any_other_difference_in_type_stops_a_scan_of_that_column(tmp_path, first, other):
    table = read_locally(write(tmp_path, a={"x": first, "n": [1]}, b={"x": other, "n": [2]}))
    assert group_names(table, "n") == [["1", "2"]]
    with pytest.raises(fairness.InputError, match=r"'x' is of type .* in some files of .* in others"):
        group_names(table, "x")


def test_a_number_too_large_for_the_first_files_type_is_refused(engine, tmp_path):
    write(tmp_path, a={"g": pa.array([44], pa.int8()), "p": [0.1]}, b={"g": pa.array([300], pa.int16()), "p": [0.9]})
    with pytest.raises(fairness.InputError, match=r"'g' is of type int8 in some files of .*, and int16 in others"):
        fairness.assess_bias(tmp_path, sensitive_variable="g", predicted_variables="p")


def test_vectors_and_intervals_that_spark_wrote_keep_their_types(tmp_path):
    vector = {"type": "udt", "class": "org.apache.spark.ml.linalg.VectorUDT"}
    noted = {"fields": [{"name": "v", "type": vector}, {"name": "wait", "type": "interval day to second"}]}
    columns = {"v": [{"values": [1.0]}], "wait": [86_400_000_000]}
    rows = pa.table(columns, metadata={"org.apache.spark.sql.parquet.row.metadata": json.dumps(noted)})
    pq.write_table(rows, tmp_path / "t.parquet")
    table = read_locally(str(tmp_path))
    assert table.schema.type_names == ["vector", "interval day to second"]
    assert group_names(table, "wait") == [["INTERVAL '1 00:00:00' DAY TO SECOND"]]


def test_a_file_that_is_cut_short_is_named(read_table, tmp_path):
    path = tmp_path / "b.parquet"
    write(tmp_path, a={"x": [1]}, b={"x": [2]})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(fairness.InputError) as raised:
        group_names(read_table(str(tmp_path)), "x")
    assert str(raised.value) == f"file://{path} cannot be read: it is not a Parquet file, or is cut short."


def test_a_changed_byte_is_noticed_if_the_file_has_checksums(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"g": ["white"]}), path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"white", b"whale", 1))
    with pytest.raises(fairness.InputError, match=r"t\.parquet cannot be read: it is damaged"):
        group_names(read_locally(str(path)), "g")


def test_one_large_row_group_streams_and_only_repeated_text_is_coded(tmp_path):
    rows = 2_000_000
    random = np.random.default_rng(0)
    ids, groups = pa.array(random.permutation(rows)).cast(pa.string()), pa.array(["a", "b"]).take(np.arange(rows) % 2)
    pq.write_table(pa.table({"id": ids, "g": groups, "p": random.random(rows)}), tmp_path / "t.parquet", rows)
    before, most, seen = pa.total_allocated_bytes(), 0, 0
    for batch in read_locally(str(tmp_path)).batches([0, 1, 2]):
        most, seen = max(most, pa.total_allocated_bytes() - before), seen + len(batch)
        assert batch.schema.types == [pa.string(), pa.dictionary(pa.int32(), pa.string()), pa.float64()]
    # The row group's values take 47 MB.
    assert seen == rows
    assert most < 20e6


def test_text_in_delta_encoding_and_a_name_with_a_dot(tmp_path):
    rows = pa.table({"a": [{"b": "inner"}], "a.b": ["outer"], "g": ["x"]})
    pq.write_table(rows, tmp_path / "t.parquet", use_dictionary=False, column_encoding={"g": "DELTA_BYTE_ARRAY"})
    assert group_names(read_locally(str(tmp_path)), "a.b", "g") == [["outer"], ["x"]]
