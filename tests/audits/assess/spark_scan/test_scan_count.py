"""How often the table is read, counted as its rows go by, and what the caller's session is left with."""

import numpy as np
import pytest

from fairness import assess_bias
from tests.audits.assess.row_level import BINARY, ordinary_scores, scored_groups


def scans_of(spark, table, **settings):
    rows_read = spark.sparkContext.accumulator(0)

    def counted(batches):
        for batch in batches:
            rows_read.add(batch.num_rows)
            yield batch

    frame = spark.createDataFrame(table).coalesce(1)
    result = assess_bias(frame.mapInArrow(counted, frame.schema), **settings)
    assert result.provenance["scans"] == rows_read.value / len(table)
    return rows_read.value / len(table)


@pytest.fixture(scope="module")
def table():
    rows = scored_groups(8, 400)
    return rows.assign(**{f"v{size}": np.arange(len(rows)) % size for size in (2, 30, 200)})


@pytest.mark.parametrize("variables", [["v2"], ["g", "v2", "v30", "v200"]], ids=["2 groups", "238 groups"])
def test_a_plan_of_unknown_size_takes_two_scans_at_most(spark, table, variables):
    assert scans_of(spark, table, **BINARY | {"sensitive_variable": variables}) <= 2


def test_a_regression_takes_a_second_scan_for_its_median(spark, table):
    assert scans_of(spark, table, sensitive_variable=["v2", "v30"], response="w", predicted_variables="p") == 2


def test_amounts_that_hardly_vary_in_a_group_take_a_third_for_their_spread(spark, table):
    assert scans_of(spark, table, sensitive_variable="g", response="w", predicted_variables="p") == 3


def test_no_stage_has_a_task_for_each_shuffle_partition(spark, tmp_path):
    """Without adaptive execution, Spark would merge the sums in 200 tasks."""
    ordinary_scores(1, 200_000).to_parquet(tmp_path / "t.parquet")
    own = spark.newSession()
    own.conf.set("spark.sql.shuffle.partitions", "200")
    own.conf.set("spark.sql.adaptive.enabled", "false")
    context, tracker = spark.sparkContext, spark.sparkContext.statusTracker()
    context.setJobGroup("counted", "")
    try:
        assert assess_bias(own.read.parquet(str(tmp_path)), **BINARY).provenance["scans"] == 1
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
    stages = [stage for job in tracker.getJobIdsForGroup("counted") for stage in tracker.getJobInfo(job).stageIds]
    assert max(tracker.getStageInfo(stage).numTasks for stage in stages) <= 2


def test_the_session_of_the_caller_is_left_as_it_was(spark, table):
    def state():
        views = [view.name for view in spark.catalog.listTables()]
        stored = set(spark.sparkContext._jsc.getPersistentRDDs())
        return dict(spark.sql("SET").collect()), views, stored, frame.storageLevel.useMemory

    frame = spark.createDataFrame(table).cache()
    try:
        frame.count()
        before = state()
        assess_bias(frame, **BINARY)
        assert state() == before
    finally:
        frame.unpersist()
