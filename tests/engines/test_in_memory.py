"""Polars and Arrow tables open on both engines with the same types, and their values name groups as Spark does."""

import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fairness
from fairness.engines.local.columns import as_doubles
from fairness.engines.local.read import read_table as read_locally
from fairness.engines.local.table import BATCH_ROWS
from fairness.tables.request import ReadRequest
from tests.engines.group_names import group_names

# The clocks went back an hour in St. John's at 04:30 UTC.
FIRST, SECOND = datetime(2024, 11, 3, 4, tzinfo=UTC), datetime(2024, 11, 3, 5, tzinfo=UTC)
# Each type with Spark's name for it, and the text of some values.
WRITTEN = [
    (
        pa.float64(),
        "double",
        {1.0: "1.0", -0.0: "-0.0", 0.001: "0.001", 0.00099: "9.9E-4", 0.1 + 0.2: "0.30000000000000004"},
    ),
    (pa.float64(), "double", {9999999.5: "9999999.5", 1e7: "1.0E7", -1.25e300: "-1.25E300", 5e-324: "4.9E-324"}),
    (pa.float64(), "double", {np.nan: "NaN", np.inf: "Infinity", -np.inf: "-Infinity"}),
    (pa.float32(), "float", {0.7: "0.7", 0.001: "0.001", 1e-5: "1.0E-5", 1234567.9: "1234567.9", 1.5e7: "1.5E7"}),
    (pa.decimal256(10, 2), "decimal(10,2)", {Decimal("1.5"): "1.50", Decimal(0): "0.00", Decimal(-100): "-100.00"}),
    (pa.bool_(), "boolean", {True: "true", False: "false"}),
    (pa.int8(), "tinyint", {-128: "-128"}),
    (pa.uint32(), "bigint", {2**32 - 1: "4294967295"}),
    (pa.string_view(), "string", {" é ": " é "}),
    (pa.dictionary(pa.int8(), pa.large_string()), "string", {"a": "a", "b": "b"}),
    (pa.null(), "string", {}),
    (pa.date64(), "date", {date(2024, 2, 29): "2024-02-29", date(1, 1, 1): "0001-01-01"}),
    (pa.time32("s"), "string", {time(9): "09:00:00"}),
    (
        pa.timestamp("ns"),
        "timestamp",
        {0: "1970-01-01 00:00:00", -1: "1969-12-31 23:59:59.999999", 10**8: "1970-01-01 00:00:00.1"},
    ),
    (
        pa.timestamp("s", "America/St_Johns"),
        "timestamp",
        {FIRST: "2024-11-03 01:30:00", SECOND: "2024-11-03 01:30:00-03:30"},
    ),
    (
        pa.timestamp("ms", "+05:30"),
        "timestamp",
        {FIRST: "2024-11-03 09:30:00", datetime(9999, 12, 31, 20, tzinfo=UTC): "+10000-01-01 01:30:00"},
    ),
    (
        pa.duration("ns"),
        "interval day to second",
        {
            -timedelta(1, 3723.5): "INTERVAL '-1 01:02:03.5' DAY TO SECOND",
            timedelta(): "INTERVAL '0 00:00:00' DAY TO SECOND",
        },
    ),
]


def test_types_and_the_text_of_values(read_table):
    columns = {f"x{at}": pa.array([*texts, *[None] * 6][:6], kind) for at, (kind, _, texts) in enumerate(WRITTEN)}
    table = read_table(pa.table(columns))
    assert table.source == {"kind": "dataframe", "name": "Arrow table"}
    assert table.schema.type_names == [name for _, name, _ in WRITTEN]
    assert group_names(table, *columns) == [[*texts.values(), *[""] * 6][:6] for _, _, texts in WRITTEN]


def test_a_polars_frame_gives_only_its_needed_columns(read_table):
    frame = pl.DataFrame(
        {
            "^g.*$": pl.Series(["b", None, "a"], dtype=pl.Categorical),
            "size": pl.Series(["S", "L", "S"], dtype=pl.Enum(["S", "M", "L"])),
            "unused": pl.Series([object()] * 3, dtype=pl.Object),
            "tags": [["x"], [], None],
            "point": [{"x": 1.0, "name": "p"}] * 3,
        }
    )
    table = read_table(frame, ReadRequest(is_needed=lambda name: name != "unused"))
    assert table.source == {"kind": "dataframe", "name": "Polars DataFrame"}
    assert table.schema.type_names == ["string", "string", "array<string>", "struct<x:double,name:string>"]
    assert table.schema.source_names == frame.columns
    assert group_names(table, "^g.*$", "size") == [["b", "", "a"], ["S", "L", "S"]]


def test_a_stream_that_can_be_read_once_is_scanned_twice():
    batches = [pa.record_batch({"g": pa.array([name]).dictionary_encode(), "n": [1]}) for name in "abc"]
    stream = pa.RecordBatchReader.from_batches(batches[0].schema, iter(batches))
    table = read_locally(stream)
    assert group_names(table, "g", "g") == [["a", "b", "c"]] * 2
    assert group_names(read_locally(batches[1]), "g") == [["b"]]
    with pytest.raises(fairness.InputError, match="can be read only once"):
        read_locally(stream)


def test_batches_are_neither_tiny_nor_huge():
    numbers = np.arange(3 * BATCH_ROWS)
    chunks = pa.chunked_array([*np.split(numbers[:1000], 100), numbers[:0], numbers[1000:]])
    batches = list(read_locally(pa.table({"n": chunks})).batches([0]))
    assert len(batches) == 3
    assert np.array_equal(np.concatenate([batch["c0"] for batch in batches]), numbers)


def test_a_decimal_becomes_the_nearest_double():
    texts = [f"0.{number:04}" for number in range(10_000)]
    table = read_locally(pa.table({"p": pa.array(map(Decimal, texts), pa.decimal128(38, 18))}))
    assert as_doubles(next(table.batches([0])), table.field("p", "p")).tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pl.LazyFrame({"g": [1]}), r"LazyFrame\. Call its collect\(\)"),
        (pl.Series([1]), "Series, but should be a path"),
        (pd.Series([1]), "Series, but should be a path"),
        ([{"g": [1]}], "list, but should be a path"),
        (pl.DataFrame({"g": [1]}).clear(), "has no rows"),
        (pd.DataFrame(), "has no rows"),
        (pa.table({}), "has no rows"),
        (pa.table({"id": pa.array([2**63], pa.uint64())}), "Column 'id' cannot be read"),
        (pd.DataFrame({"id": [2**70]}), "Column 'id' cannot be read"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_read(read_table, given, message):
    with pytest.raises(fairness.InputError, match=message):
        read_table(given)


def test_reading_imports_neither_polars_nor_spark():
    program = (
        "import sys, pyarrow; from fairness.engines import sample; from fairness.engines.local.read import read_table;"
        "read_table(pyarrow.table({'g': [1]})); print({'polars', 'pyspark', 'pyreadstat', 'openpyxl'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
