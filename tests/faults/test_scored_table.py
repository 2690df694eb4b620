"""`scored_table` on a file system that only Hadoop knows, and on a disk that fills up."""

import resource
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness.errors import OutsideError


@pytest.fixture
def mounted(spark, tmp_path):
    """viewfs is Hadoop's mount table: here it shows `tmp_path`, at a URI that is no local path."""
    link = "fs.viewfs.mounttable.faults.link./data"
    spark.conf.set(link, tmp_path.as_uri())
    spark._jsc.hadoopConfiguration().set(link, tmp_path.as_uri())
    yield "viewfs://faults/data"
    spark.conf.unset(link)
    spark._jsc.hadoopConfiguration().unset(link)


def test_it_is_written_there_and_never_replaced_in_place(mounted, tmp_path):
    table = pd.DataFrame({"group": ["a", "b"], "x": [1, 3]})
    settings = {"sensitive_variable": "group", "task": "regression", "scored_table": f"{mounted}/scored"}
    fairness.assess_bias(table, sql="x / 4 AS p", **settings)
    with pytest.raises(fairness.InputError, match="Name a new place"):
        fairness.assess_bias(table, sql="x / 8 AS p", replace=True, **settings)
    assert sorted(pd.read_parquet(tmp_path / "scored")["p"]) == [0.25, 0.75]


@contextmanager
def limit_files():
    """Makes a write fail once its file has a megabyte, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def assess_random(rows, **settings):
    table = pd.DataFrame({"group": np.arange(rows) % 2, "x": np.random.default_rng(0).random(rows)})
    fairness.assess_bias(table, sensitive_variable="group", event=1, code="P_1 = x;", **settings)


@pytest.mark.parametrize("name", ["scored", "scored.csv"])
def test_the_earlier_table_stays_if_the_new_one_cannot_be_written(tmp_path, name):
    assess_random(3, scored_table=tmp_path / name)
    with pytest.raises(OSError, match="too large"), limit_files():
        assess_random(200_000, scored_table=tmp_path / name, replace=True)
    assert len((pd.read_csv if "." in name else pd.read_parquet)(tmp_path / name)) == 3
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_full_temporary_folder_is_named():
    with pytest.raises(OutsideError, match="Set TMPDIR"), limit_files():
        assess_random(2_000_000)
