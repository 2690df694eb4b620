"""A preview of a large table changes no figure, however much it misleads."""

import numpy as np
import pytest

from fairness import assess_bias
from fairness.audits.assess.scan import cell_planning
from fairness.audits.assess.spark_scan import first_scan, preview
from fairness.engines.spark import size
from fairness.engines.spark.read import read_table
from tests.audits.assess.row_level import BINARY, assert_has, binary_metrics, ordinary_scores, scored_groups

# The plan seems to fit, and then does not.
FEW_FETCHED = {
    (first_scan, "_ROWS_PER_CELL"): 0,
    (first_scan, "_FETCHED_IF_PLANNED"): 99,
    (first_scan, "_FETCHED_AT_ONCE"): 99,
}
FEW_CELLS = {(cell_planning, "_FINE_CELLS"): 0, (cell_planning, "_COARSE_CELLS"): 500}


@pytest.mark.parametrize(
    ("is_sorted", "limits", "scans"),
    [(False, {}, 1), (False, FEW_CELLS, 2), (True, {}, 3), (True, FEW_FETCHED, 3)],
    ids=["every level seen", "in coarser cells", "levels missed", "levels missed, and too many sums to fetch"],
)
def test_figures_equal_scikit_learns(spark, tmp_path, monkeypatch, is_sorted, limits, scans):
    monkeypatch.setattr(cell_planning, "SMALL_TABLE_ROWS", 0)
    monkeypatch.setattr(preview, "PREVIEW_ROWS", 200)
    monkeypatch.setattr(preview, "_MIN_ROWS_TO_HASH", 0)
    for (module, name), value in limits.items():
        monkeypatch.setattr(module, name, value)
    table = scored_groups(14, 300).query("g != 'narrow'").sample(frac=1, random_state=0)
    table = table.assign(h=lambda rows: np.arange(len(rows)) % 2)
    table = table.sort_values("g") if is_sorted else table
    table.assign(g=table.g.mask(table.h == 1, table.g.str.upper())).to_parquet(tmp_path / "t.parquet")
    result = assess_bias(tmp_path / "t.parquet", **BINARY | {"sensitive_variable": ["g", "h"]}, weight="w", cutoff=0.33)
    groups = result.tables["group_metrics"].set_index("level").rename(index=str.lower)
    for level, rows in [*table.groupby("g"), *table.groupby("h")]:
        assert_has(groups.loc[str(level)], binary_metrics(rows, 0.33))
    assert result.provenance["scans"] == scans


def test_a_table_that_looks_sorted_costs_no_pass_for_its_names(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "_MIN_ROWS_TO_HASH", 0)
    table = ordinary_scores(3, 120_000).assign(month=np.repeat([1, 2], 60_000), p=lambda rows: rows.p.round(2))
    table.to_parquet(tmp_path / "t.parquet")
    result = assess_bias(tmp_path / "t.parquet", **BINARY, by="month")
    assert result.tables["group_metrics"]["n"].tolist() == table.groupby(["month", "g"]).size().tolist()
    assert result.provenance["scans"] == 1


def test_only_the_rows_of_a_plain_scan_are_estimated(spark, tmp_path):
    scored_groups(14, 1000).to_parquet(tmp_path / "t.parquet")
    stored, large = spark.read.parquet(str(tmp_path)), spark.range(10**8).selectExpr("id % 5 AS g").where("g > 0")
    frames = [stored, large, large.distinct(), large.join(large, "g")]
    estimates = [size.estimated_rows(read_table(frame)) for frame in frames]
    assert estimates == [pytest.approx(stored.count()), 10**8, None, None]
