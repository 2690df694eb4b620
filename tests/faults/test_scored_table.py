"""`scored_table` on a file system that only Hadoop knows."""

import pandas as pd
import pytest

import fairness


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
