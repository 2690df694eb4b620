"""A file that is rewritten between the two scans."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairness.audits.assess.run import run_assessment
from fairness.audits.assess.scan import refinement
from fairness.audits.assess.settings import AssessSettings
from fairness.errors import OutsideError

RANDOM = np.random.default_rng(3)
# Scores this close together share a cell of the first scan, however small the table.
SCORES = RANDOM.uniform(0.6e-60, 0.7e-60, 400)
ROWS = pd.DataFrame({"g": ["a", "b"] * 200, "y": RANDOM.integers(0, 2, 400), "p": SCORES, "w": 1.5})


def with_nudged_scores(rows):
    """Every row stays within the range of its cell, so no count changes."""
    return rows.assign(p=rows["p"] + (rows["p"].between(0.64e-60, 0.66e-60)) * 1e-67)


def assess_while(change, file):
    def write(rows):
        # Plain and without statistics, so that the file keeps the length that Spark has noted.
        table = pa.Table.from_pandas(rows, preserve_index=False)
        pq.write_table(table, file, compression="none", use_dictionary=False, write_statistics=False)

    write(ROWS)
    settings = {"sensitive_variable": "g", "response": "y", "event": 1, "predicted_variables": "p", "weight": "w"}
    with patch.object(refinement, "log_step", lambda step: write(change(ROWS)) if step.startswith("Scan 2") else None):
        return run_assessment(AssessSettings.parse({"table": file, **settings}))


@pytest.mark.parametrize(
    "change",
    [lambda rows: rows.assign(y=1), lambda rows: rows.assign(w=[2.0, *rows["w"][1:]]), with_nudged_scores],
    ids=["responses", "one weight", "scores"],
)
def test_a_change_is_refused(engine, tmp_path, change):
    with pytest.raises(OutsideError, match="read a second time"):
        assess_while(change, tmp_path / "rows.parquet")


def test_another_order_of_the_rows_is_no_change(engine, tmp_path):
    assert assess_while(lambda rows: rows[::-1], tmp_path / "rows.parquet").provenance["scans"] == 2
