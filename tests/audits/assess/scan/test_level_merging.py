"""Which rows form a group, and what it is called."""

import pandas as pd
import pytest

from fairness import assess_bias
from tests.audits.assess.row_level import BINARY, close, indexed

ROWS = [
    ("São Paulo", 1.0, "1", 0.51),
    ("São Paulo", 1.0, "0", 0.510002),
    (" são paulo ", 1.0, " 1", 0.510003),
    ("Sa\u0303o Paulo", 2.5, "0.0", 0.510001),
    ("Rio", 2.5, "1.0", 0.9),
    ("Rio", 2.5, "0", 0.1),
    (None, None, "1", 0.2),
    ("  ", 1.0, "0", 0.3),
]


@pytest.fixture(scope="module")
def table(engine):
    return pd.DataFrame(ROWS, columns=["g", "band", "y", "p"])


def test_spellings_merge_and_missing_values_stay_out_of_gaps(table):
    result = assess_bias(table, **BINARY | {"sensitive_variable": ["G", "band"]}, reference_level={"band": 2.5})
    groups = indexed(result, "group_metrics")
    assert groups["n"].to_dict() == {"São Paulo": 4, "Rio": 2, "(missing)": 2}
    assert groups.loc["São Paulo", "auc"] == close(0.5)
    assert "são paulo" in groups.loc["São Paulo", "note"]
    assert indexed(result, "bias_metrics", "metric").loc["demographic_parity", "value"] == close(0.5)
    assert indexed(result, "group_metrics", variable="band")["n"].to_dict() == {"1": 4, "2.5": 3, "(missing)": 1}
    assert set(indexed(result, "comparisons", variable="band")["reference"]) == {"2.5"}


def test_missing_level_makes_an_ordinary_group(table):
    gaps = indexed(assess_bias(table, **BINARY, missing_level="Unknown"), "bias_metrics", "metric")
    assert tuple(gaps.loc["demographic_parity", ["value", "base", "compare"]]) == (1, "São Paulo", "Unknown")
