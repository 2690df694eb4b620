"""The pooled median through real scans."""

import numpy as np
import pandas as pd
import pytest

import fairness
from tests.audits.assess.row_level import close


def assert_median(table, rows, tolerance):
    median = float(np.quantile(rows.p, 0.5, weights=rows.w, method="inverted_cdf"))
    assert table["median"].tolist() == pytest.approx([median] * 3, rel=tolerance)
    for row in table.itertuples():
        own = rows[rows.g == row.level]
        assert row.above_median_error_bound <= (tolerance if len(own) > 10_000 else 0)
        expected = np.average(own.p > median, weights=own.w)
        assert row.above_median_rate == close(expected, row.above_median_error_bound + 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_each_by_value_has_its_own_median(engine, tmp_path, task):
    rng, size = np.random.default_rng(0), 40_001
    shapes = {
        "smooth": rng.random(size),
        "narrow": 0.31 + rng.random(size) * 1e-6,
        "tie in a crowd": np.where(rng.random(size) < 0.3, 0.4203, rng.normal(0.4203, 1e-4, size)),
        "magnitudes": 10 ** rng.uniform(-90, -20, size),
    }
    rows = pd.concat(pd.DataFrame({"shape": name, "p": p}) for name, p in shapes.items())
    rows["g"] = rng.choice(["a", "b", "c"], len(rows), p=[0.6, 0.39, 0.01])
    rows["w"] = rng.lognormal(0, 0.5, len(rows))
    if task == "regression":
        rows["p"] *= np.where(rows["shape"] == "narrow", 1e7, -1e4)
    rows.to_parquet(tmp_path / "rows.parquet", index=False)
    settings = {"sensitive_variable": "g", "predicted_variables": "p", "weight": "w", "by": "shape", "task": task}
    table = fairness.assess_bias(table=str(tmp_path / "rows.parquet"), **settings).tables["impact"]
    for name in shapes:
        assert_median(table[table["by_value"] == name], rows[rows["shape"] == name], 1e-4)


def test_compas_has_46_percent_strictly_above_its_tied_median(engine, data):
    rows = pd.read_csv(data / "compas.csv")
    settings = {"sensitive_variable": "race", "predicted_variables": "score", "task": "classification"}
    table = fairness.assess_bias(data / "compas.csv", **settings).tables["impact"].set_index("level")
    expected = (rows.score > rows.score.median()).groupby(rows.race).mean()
    assert table["above_median_rate"].to_dict() == close(expected.to_dict())
    assert table["above_median_rate"] @ table["share"] == close(0.46, 0.005)
