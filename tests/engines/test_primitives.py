"""The additive batch function and the seeded sample give the same on both engines, however the rows are laid out."""

from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

import fairness
from fairness.engines import sample
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.local import read
from fairness.engines.reader import TableReader
from fairness.engines.sample import sample_rows
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowError

ROWS = 3000
_random = np.random.default_rng(5)
LOANS = pd.DataFrame(
    {
        "g": _random.choice(["a", "é", "", None], ROWS),
        # Half the rows have one of a few values, and so are identical to many others.
        "x": np.where(np.arange(ROWS) % 2, _random.normal(size=ROWS), _random.choice([0, np.nan], ROWS)),
        "n": _random.integers(0, 2, ROWS),
    }
)


def columns_of(table):
    g, x, n = (table.field(name, "features") for name in "gxn")
    return {"g": BatchColumn.text(g), "x": BatchColumn.numbers(x, "features"), "n": BatchColumn.values(n)}


def open_in_parts(read_table, folder, parts, monkeypatch):
    """Returns LOANS, shuffled, in so many partitions on Spark or batches locally."""
    monkeypatch.setattr("fairness.engines.local.parquet_files.BATCH_ROWS", ROWS // parts)
    LOANS.sample(frac=1, random_state=parts).to_parquet(folder / f"{parts}.parquet", index=False)
    table = read_table(str(folder / f"{parts}.parquet"))
    return replace(table, frame=table.frame.repartition(parts)) if hasattr(table, "frame") else table


@pytest.mark.parametrize("parts", [1, 6])
def test_cross_products_equal_numpys(read_table, tmp_path, monkeypatch, parts):
    def products(batch):
        design = np.column_stack([np.nan_to_num(batch["x"]), batch["n"], batch["g"].is_null()])
        # The zeros make the state larger than one of the pieces in which it travels.
        return np.pad(design.T @ design, (0, 100))

    table = open_in_parts(read_table, tmp_path, parts, monkeypatch)
    design = np.column_stack([LOANS.x.fillna(0), LOANS.n, LOANS.g.isna()]).astype(float)
    np.testing.assert_allclose(add_up(table, columns_of(table), products), np.pad(design.T @ design, (0, 100)))


def test_the_function_receives_the_same_types_and_values(read_table):
    noon = datetime(2024, 7, 1, 12)
    given = pa.table(
        {
            "f": pa.array([0.7, None], pa.float32()),
            "d": [Decimal("0.70"), None],
            "i": pa.array([7, None], pa.int16()),
            "s": pa.array(["", None]).dictionary_encode(),
            "b": [True, None],
            "day": [date(2024, 7, 1), None],
            "naive": [noon, None],
            "zoned": pa.array([noon, None], pa.timestamp("us", "Asia/Tokyo")),
        }
    )
    table = read_table(given)
    fields = [table.field(name, "features") for name in given.column_names]
    columns = {each.name: BatchColumn.values(each) for each in fields}
    columns |= {f"{each.name} text": BatchColumn.text(each) for each in fields}
    columns |= {f"{each.name} number": BatchColumn.numbers(each, "features") for each in fields[:3]}
    received = pa.Table.from_batches(add_up(table, columns, lambda batch: [batch])).sort_by("i")

    assert received.select(range(8)) == given.set_column(3, "s", pa.array(["", None]))
    texts = ["0.7", "0.70", "7", "", "true", "2024-07-01", "2024-07-01 12:00:00", "2024-07-01 21:00:00"]
    assert received.columns[8:16] == [pa.chunked_array([[text, None]]) for text in texts]
    assert [(each.type, each.null_count) for each in received.columns[16:]] == [(pa.float64(), 0)] * 3
    np.testing.assert_array_equal(received.columns[16:], [[np.float32(0.7), np.nan], [0.7, np.nan], [7, np.nan]])
    with pytest.raises(fairness.InputError, match="features needs numbers, but column 's' is of type string"):
        BatchColumn.numbers(fields[3], "features")


def test_an_error_of_the_function_reaches_the_caller_unchanged(read_table):
    def refuse(batch):
        raise RowError("number", "x", "two\nlines")

    table = read_table(LOANS)
    with pytest.raises(RowError) as raised, table.translating_errors({}):
        add_up(table, columns_of(table), refuse)
    assert (raised.value.kind, raised.value.column, raised.value.value) == ("number", "x", "two\nlines")


def test_a_word_among_a_text_files_numbers_is_named_with_its_line(read_table, tmp_path):
    (tmp_path / "t.csv").write_text("g,x\n" + "a,1.5\n" * 2000 + "a,many\n")

    def total(table):
        return add_up(table, {"x": BatchColumn.numbers(table.field("x", "x"), "x")}, lambda batch: np.sum(batch["x"]))

    with pytest.raises(RowError, match=r"'x' should hold numbers, but has 'many' \(.*t\.csv, line 2,002\)"):
        TableReader(read_table, str(tmp_path / "t.csv"), ReadRequest()).scan(total)


def test_a_table_without_rows_has_no_sample(read_table, tmp_path):
    pq.write_table(pa.table(LOANS).slice(0, 0), tmp_path / "t.parquet")
    table = read_table(str(tmp_path))
    assert sample_rows(table, columns_of(table), 5, seed=1) is None


def test_spark_collects_no_more_than_its_cap(spark, monkeypatch):
    from fairness.engines.spark import additive
    from fairness.engines.spark.read import read_table

    monkeypatch.setattr(additive, "_MAX_STATE_BYTES", 1000)
    table = read_table(LOANS)
    with pytest.raises(fairness.InputError, match="at most 1,000 are collected"):
        add_up(table, columns_of(table), lambda _: np.zeros(1000))


def test_the_sample_depends_only_on_the_rows_and_the_seed(read_table, tmp_path, monkeypatch):
    whole = read.read_table(LOANS)
    expected = sample_rows(whole, columns_of(whole), 200, seed=1)
    table = open_in_parts(read_table, tmp_path, 3, monkeypatch)
    drawn = sample_rows(table, columns_of(table), 200, seed=1)
    assert (drawn.table_rows, drawn.rows.num_rows, drawn.rows.schema) == (ROWS, 200, expected.rows.schema)
    assert drawn.rows.to_pandas().equals(expected.rows.to_pandas())
    assert not drawn.rows.to_pandas().equals(sample_rows(whole, columns_of(whole), 200, seed=2).rows.to_pandas())


def test_a_sample_larger_than_the_table_is_the_table():
    table = read.read_table(LOANS)
    drawn = sample_rows(table, columns_of(table), ROWS + 1, seed=1).rows.to_pandas()
    pd.testing.assert_frame_equal(*(each.sort_values(list("gxn"), ignore_index=True) for each in (drawn, LOANS)))


@pytest.fixture
def few_cells(monkeypatch):
    """Makes a small table take as many passes as a large one."""
    monkeypatch.setattr(sample, "_BITS_PER_PASS", 4)
    monkeypatch.setattr(sample, "_ROWS_ALWAYS_FETCHED", 0)
    monkeypatch.setattr(sample, "_FILTER_BITS", 6)


def test_further_passes_fetch_few_rows_and_find_the_same(request, monkeypatch):
    table = read.read_table(LOANS)
    expected = sample_rows(table, columns_of(table), 20, seed=3).rows.to_pandas()
    request.getfixturevalue("few_cells")
    monkeypatch.setattr(read, "BATCH_ROWS", 100)
    states = []
    monkeypatch.setattr(sample, "add_up", lambda *given: states.append(add_up(*given)) or states[-1])
    assert sample_rows(table, columns_of(table), 20, seed=3).rows.to_pandas().equals(expected)
    assert len(states) == 4
    assert len(states[-1].merged().rows) <= 60


def test_every_row_is_as_likely_as_any_other_however_many_are_identical(few_cells):
    copies, size, runs = np.array([200, 50, 10, 10, 2, 2, *[1] * 126]), 40, 600
    table = read.read_table(pd.DataFrame({"v": np.arange(len(copies)).repeat(copies)}))
    columns = {"v": BatchColumn.values(table.field("v", "v"))}
    samples = np.array([sample_rows(table, columns, size, seed).rows["v"] for seed in range(runs)])
    counts = np.array([np.bincount(each, minlength=len(copies)) for each in samples])
    assert (counts <= copies).all()
    assert stats.chisquare(counts.sum(axis=0), copies * size * runs / 400).pvalue > 0.01
    # Taking all copies of a row or none would have the right mean too, but many times this variance.
    assert counts[:, 0].var() == pytest.approx(stats.hypergeom(400, 200, size).var(), rel=0.2)
    assert stats.binomtest(int((samples[:, 0] == 0).sum()), runs).pvalue > 0.01


def test_rows_that_change_between_passes_and_a_size_over_the_cap_are_refused():
    tables = iter(read.read_table(LOANS.assign(x=LOANS.x + shift)) for shift in (0, 1))
    table = replace(read.read_table(LOANS), batches=lambda positions: next(tables).batches(positions))
    with pytest.raises(fairness.InputError, match="changed between two passes"):
        sample_rows(table, columns_of(table), 100, seed=1)
    with pytest.raises(fairness.InputError, match="from 1 to 500,000 rows"):
        sample_rows(table, columns_of(table), 500_001, seed=1)
