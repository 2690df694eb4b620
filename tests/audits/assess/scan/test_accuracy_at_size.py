"""Groups too large, or too many, for a cell per score."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairness import InputError, assess_bias
from fairness.audits.assess.local_scan import first_scan as local_scan
from fairness.audits.assess.local_scan.keys import RunningSums
from fairness.audits.assess.scan import cell_planning, splitting
from fairness.audits.assess.spark_scan import first_scan
from tests.audits.assess.row_level import (
    BINARY,
    assert_has,
    assert_same_tables,
    binary_metrics,
    close,
    indexed,
    lift_table,
    ordinary_scores,
    scored_groups,
)


def assessed(table, folder, **settings):
    table.to_parquet(folder / "scored.parquet")
    return assess_bias(folder / "scored.parquet", **BINARY | settings)


def assert_accurate(result, table, lift_tolerance=0.01):
    groups, lift = indexed(result, "group_metrics"), indexed(result, "lift")
    for level, rows in table.groupby("g"):
        error = abs(groups.loc[level, "auc"] - roc_auc_score(rows.y, rows.p, sample_weight=rows.w))
        assert error <= min(1e-4, groups.loc[level, "auc_error_bound"] + 1e-11), level
        errors = np.abs(lift.loc[level, "cum_captured_pct"].to_numpy() - lift_table(rows).cum_captured_pct.to_numpy())
        allowed = np.minimum(lift_tolerance, lift.loc[level, "error_bound"] + 1e-9)
        assert (errors <= allowed).all(), (level, errors.max())


def test_groups_past_the_exact_size_are_accurate(engine, tmp_path):
    table = scored_groups(9, 12_000)
    assert_accurate(assessed(table, tmp_path, weight="w"), table)


@pytest.mark.slow
@pytest.mark.parametrize("weight", [None, "w"])
def test_large_groups_are_accurate_in_two_scans(engine, tmp_path, weight):
    # Scores that pile up at 1 are crowded, and may take a third scan.
    table = scored_groups(10, 200_000).query("g != 'near_one'")
    result = assessed(table, tmp_path, weight=weight)
    assert_accurate(result, table if weight else table.assign(w=1.0))
    assert result.provenance["scans"] <= 2


@pytest.mark.slow
def test_crowded_scores_are_accurate(engine, tmp_path):
    rng = np.random.default_rng(11)
    rank = rng.random(100_000)
    shapes = {
        "lump_among_others": np.where(rng.random(len(rank)) < 0.1, rng.random(len(rank)), 0.3137 + rank * 1e-11),
        "many_magnitudes": 10 ** (-60 * (1 - rank)),
        "piled_up_at_one": 1 - (1 - rank) ** 4 * 1e-4,
        "mostly_zero": np.maximum(rank - 0.8, 0) * 1e-12,
        "heavy_tails": 0.42 + np.tan((rank - 0.5) * 3.1415) * 1e-9,
        "two_lumps": 0.61 + (rank > 0.5) * 1e-5 + rank * 1e-10,
    }
    parts = [
        pd.DataFrame({"g": name, "p": scores, "y": (rng.random(len(rank)) < rank) * 1.0, "w": 1.0})
        for name, scores in shapes.items()
    ]
    table = pd.concat(parts, ignore_index=True)
    assert_accurate(assessed(table, tmp_path), table)


def test_ordinary_scores_are_accurate_in_one_scan_whatever_the_order_of_the_rows(engine, tmp_path):
    table = ordinary_scores(15, 1_200_000)
    result = assessed(table, tmp_path)
    assert_accurate(result, table)
    assert result.provenance["scans"] == 1
    impact = indexed(result, "impact")
    assert impact["median"].tolist() == pytest.approx([table.p.median()] * 6, rel=1e-4)
    assert impact["above_median_rate"].to_dict() == close(
        dict((table.p > table.p.median()).groupby(table.g).mean()), 1e-4
    )
    assert_same_tables(result, assess_bias(table[::-1], **BINARY, engine="local"))


@pytest.mark.slow
def test_one_scan_is_the_rule_and_never_costs_accuracy():
    """Half of the tables have weights, and the sizes put groups on both sides of the exact size."""
    scans = []
    for seed, rows in enumerate([130_000, 300_000, 700_000, 2_000_000] * 5):
        table = ordinary_scores(seed, rows)
        if is_weighted := seed >= 10:
            table["w"] = np.random.default_rng(seed).lognormal(0, 0.4, rows)
        result = assess_bias(table, **BINARY, weight="w" if is_weighted else None)
        assert_accurate(result, table)
        scans.append(result.provenance["scans"])
    assert scans.count(1) >= 17, scans


@pytest.mark.parametrize("order", ["g", "p"])
def test_a_preview_that_misleads_costs_a_scan_and_no_accuracy(order):
    table = ordinary_scores(16, 400_000).sort_values(order)
    # The rare spelling gets narrower cells than the common one.
    result = assess_bias(table.assign(g=table.g.mask(table.index % 50 == 0, table.g.str.upper())), **BINARY)
    assert_accurate(result, table)
    assert result.provenance["scans"] == 2


def test_cells_that_are_widened_to_fit_in_memory_stay_exact(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(first_scan, "_FETCHED_AT_ONCE", 100)
    monkeypatch.setattr(first_scan, "_FETCHED_IF_PLANNED", 100)
    monkeypatch.setattr(first_scan, "_FIRST_SCAN_CELLS", 100)
    monkeypatch.setattr(local_scan, "MAX_CELLS", 400)
    monkeypatch.setattr(RunningSums, "_WAITING_ROWS", 0)
    table = scored_groups(12, 300)
    table.loc[::11, "p"] = np.nan
    table.loc[::13, "y"] = np.nan
    spelled = table.assign(g=table.g.mask(table.index % 5 == 0, table.g.str.upper()))
    result = assessed(spelled, tmp_path, weight="w", cutoff=0.33)
    groups = indexed(result, "group_metrics")
    assert result.provenance["scans"] > 1
    for level, rows in table.dropna(subset="p").groupby("g"):
        assert_has(groups.loc[level], binary_metrics(rows, 0.33))


@pytest.mark.slow
def test_a_thousand_small_groups_are_exact(engine, tmp_path):
    rng = np.random.default_rng(13)
    table = pd.DataFrame({"g": rng.integers(1000, size=300_000).astype(str), "p": rng.random(300_000), "w": 1.0})
    table["y"] = (rng.random(len(table)) < table.p) * 1.0
    result = assessed(table, tmp_path)
    groups = indexed(result, "group_metrics")
    expected = {level: roc_auc_score(rows.y, rows.p) for level, rows in table.groupby("g")}
    assert groups["auc"].to_dict() == close(expected)
    assert groups["tp"].to_dict() == (table.y * (table.p >= 0.5)).groupby(table.g).sum().to_dict()
    assert result.provenance["scans"] <= 2


def test_the_limit_on_cells_counts_both_outcomes_of_a_cell_once(monkeypatch):
    """Two groups fill all 20 ranges between the cutoffs, with events and non-events."""
    table = pd.DataFrame({"g": np.repeat(["a", "b"], 200), "y": [0, 1] * 200, "p": np.tile(np.arange(200) / 200, 2)})
    monkeypatch.setattr(local_scan, "MAX_CELLS", 40)
    assert indexed(assess_bias(table, **BINARY), "group_metrics")["tp"].tolist() == [50, 50]
    monkeypatch.setattr(local_scan, "MAX_CELLS", 39)
    with pytest.raises(InputError, match="Raise roc_step"):
        assess_bias(table, **BINARY)


@pytest.mark.slow
def test_the_auc_stays_accurate_where_lift_alone_could_use_up_the_cells():
    """The scores are so close together that every cell of the first scan holds the end of a lift bin."""
    rng = np.random.default_rng(50)
    table = pd.DataFrame({"g": rng.integers(30, size=700_000).astype(str), "p": rng.normal(0.95, 0.002, 700_000)})
    table = table.assign(y=(rng.random(len(table)) < 0.87) * 1.0, w=rng.lognormal(0, 1, len(table)))
    # With the budget of cells used up, lift keeps only its error bound.
    assert_accurate(assess_bias(table, **BINARY, weight="w"), table, lift_tolerance=np.inf)


def test_lift_stays_accurate_where_the_groups_are_too_many_for_a_cell_per_score(monkeypatch):
    monkeypatch.setattr(splitting, "CELL_BUDGET", 100_000)
    monkeypatch.setattr(cell_planning, "_FINE_CELLS", 60_000)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": rng.integers(40, size=200_000).astype(str), "p": rng.beta(2, 5, 200_000), "w": 1.0})
    table["y"] = (rng.random(len(table)) < table.p) * 1.0
    result = assess_bias(table, **BINARY)
    assert_accurate(result, table)
    assert (result.tables["group_metrics"]["auc_error_bound"] > 0).any()
