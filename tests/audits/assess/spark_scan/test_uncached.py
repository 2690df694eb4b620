"""The first scan where Spark refuses to cache its sums."""

from unittest.mock import Mock

import pytest

import fairness
from fairness.audits.assess.spark_scan import first_scan
from fairness.errors import OutsideError


def test_sums_of_different_readings_are_never_mixed(spark, monkeypatch):
    rows = spark.range(0, 20_000, 1, 1).selectExpr("string(id % 4) AS g", "0.25 AS p")
    # Unlike rand(), this has no seed, so each reading gives other rows.
    changing = rows.where("double(java_method('java.lang.Math', 'random')) < 0.5")
    monkeypatch.setattr(type(rows), "persist", Mock(side_effect=RuntimeError("PERSIST TABLE is not supported")))
    monkeypatch.setattr(first_scan, "_FETCHED_AT_ONCE", 1)
    monkeypatch.setattr(first_scan, "_FETCHED_IF_PLANNED", 1)
    with pytest.raises(OutsideError, match="gave other rows") as raised:
        fairness.assess_bias(changing, sensitive_variable="g", predicted_variables="p")
    assert raised.traceback[-1].name == "_regrouped"
