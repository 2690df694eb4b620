"""Changes to a table that must not change the answer."""

import numpy as np
import pyarrow as pa
import pytest

from fairness import assess_bias
from tests.audits.assess.row_level import BINARY, assert_same_tables, scored_groups


@pytest.fixture(scope="module")
def table():
    rows = scored_groups(7, 120)
    rows.loc[::17, "p"] = np.nan
    rows.loc[::19, "y"] = np.nan
    return rows.assign(f=np.random.default_rng(7).choice([1, 2, 2.9, 5], len(rows)))


@pytest.fixture(scope="module")
def baseline(engine, table):
    return assess_bias(table, **BINARY, weight="w", frequency="f")


def test_partitioning_and_row_order_do_not_matter(engine, request, table, baseline):
    shuffled = table.sample(frac=1, random_state=0)
    if engine == "spark":
        shuffled = request.getfixturevalue("spark").createDataFrame(shuffled).repartition(7)
    else:
        shuffled = pa.RecordBatchReader.from_stream(pa.table(shuffled).to_reader(max_chunksize=101))
    result = assess_bias(shuffled, **BINARY, weight="w", frequency="f")
    assert_same_tables(result, baseline)
    assert result.findings == baseline.findings


def test_frequency_equals_repeated_rows(table, baseline):
    result = assess_bias(table.loc[table.index.repeat(table.f.astype(int))], **BINARY, weight="w")
    assert_same_tables(result, baseline)
    assert result.findings == baseline.findings


def test_scaling_the_weights_changes_no_rate(table, baseline):
    result = assess_bias(table.assign(w=table.w * 1e-13), **BINARY, weight="w", frequency="f")
    assert_same_tables(result, baseline, ignored=["tp", "fp", "tn", "fn"])
