"""One engine never answers differently from the other."""

import numpy as np
import pandas as pd
import pytest

from fairness import assess_bias
from tests.audits.assess.row_level import BINARY, assert_same_tables

ROWS = 3000
RANDOM = np.random.default_rng(21)


def drawn(*values):
    return np.array(values, dtype=object)[RANDOM.integers(len(values), size=ROWS)]


def with_gaps(values):
    return np.where(RANDOM.random(ROWS) < 0.03, np.nan, values)


CLASSES = RANDOM.dirichlet([1, 1, 1], ROWS).round(1)
TABLE = pd.DataFrame(
    {
        "g": drawn("north", "North ", "north", "São Paulo", "Sa\u0303o Paulo", "NA", "", None),
        "flag": pd.array(drawn(True, False, None), "boolean"),
        "month": pd.to_datetime(drawn("2026-01-01", "2026-02-01")),
        "age": with_gaps(RANDOM.choice([20.1, 25.1, 44.9, 70], ROWS)).astype("float32"),
        "grade": with_gaps(RANDOM.choice([1, 2.5, 1e7], ROWS)),
        "y": with_gaps(RANDOM.integers(2, size=ROWS)),
        "p": with_gaps(RANDOM.random(ROWS)),
        "p32": RANDOM.choice([0, 0.15, 0.3, 0.5, 0.7, 1], ROWS).astype("float32"),
        "w": with_gaps(RANDOM.lognormal(size=ROWS) * (RANDOM.random(ROWS) > 0.02)),
        "f": with_gaps(RANDOM.choice([0, 0.5, 1, 2.9, 7], ROWS)),
        "label": drawn("low", "Low ", "mid", "\u2003HIGH", "high", "n/a", None),
        "decision": drawn("low", "MID", "high", " high", "refer", "", None),
        "amount": with_gaps(RANDOM.normal(2, 3, ROWS)),
        "estimate": with_gaps(RANDOM.normal(2, 2, ROWS).round(2) * RANDOM.choice([0, 1], ROWS, p=[0.05, 0.95])),
        **{f"p_{name}": CLASSES[:, at] for at, name in enumerate(("low", "mid", "high"))},
    }
)
WEIGHTED = {"weight": "w", "frequency": "f"}
CASES = {
    "every way of grouping": WEIGHTED
    | {"sensitive_variable": ["g", "flag"], "intersections": "g x flag", "bands": {"age": [25.1, 44.9]}}
    | {"by": "month", "control_variable": "grade", "missing_level": "Unknown", "cutoff": 0.33, "roc_step": 0.03},
    "32-bit scores on their cutoffs": {"predicted_variables": "p32", "cutoff": 0.7, "response_levels": [0, 1]},
    "three classes": WEIGHTED
    | {"response": "label", "response_levels": ["low", "mid", "high"], "event": "high"}
    | {"predicted_variables": ["p_low", "p_mid", "p_high"]},
    "decisions": {"response": "label", "event": "high", "predicted_variables": "decision", "weight": "w"},
    "amounts": WEIGHTED
    | {"response": "amount", "event": None, "predicted_variables": "estimate", "control_variable": "flag"},
    "no response": {"response": None, "sensitive_variable": "grade", "favorable": "event"},
}


@pytest.mark.parametrize("settings", CASES.values(), ids=CASES)
def test_tables_findings_and_provenance_are_equal(spark, settings):
    local, on_spark = (assess_bias(TABLE, **BINARY | settings, engine=name) for name in ("local", "spark"))
    assert (local.provenance["engine"], on_spark.provenance["engine"]) == ("local", "spark")
    assert_same_tables(local, on_spark)
    assert local.findings == on_spark.findings
    assert local.provenance["input"] == on_spark.provenance["input"]
