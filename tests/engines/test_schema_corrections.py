"""A row that contradicts the sample repeats the scan, and nothing else of an audit."""

import pandas as pd
import pytest

import fairness
from fairness.engines.target import Target

pytestmark = pytest.mark.usefixtures("engine")


def test_the_scored_table_is_checked_and_written_once_with_the_assessed_rows(tmp_path, monkeypatch):
    """The assessment never reads `age`, whose fraction and word lie beyond the sample."""
    (tmp_path / "t.csv").write_text("g,y,x,age\n" + "a,1,3,30\nb,0,1,40\n" * 600 + "a,0,2,2.5\nb,1,2,old\n")
    calls = []
    for name in ("check", "write"):

        def counted(self, argument, name=name, method=getattr(Target, name)):  # noqa: B008
            calls.append(name)
            method(self, argument)

        monkeypatch.setattr(Target, name, counted)
    result = fairness.assess_bias(
        tmp_path / "t.csv",
        sensitive_variable="g",
        response="y",
        event=1,
        code="p = x / 4;",
        predicted_variables="p",
        read_options="bad_rows=skip",
        scored_table=str(tmp_path / "scored.parquet"),
    )
    scored = pd.read_parquet(tmp_path / "scored.parquet")
    assert calls == ["check", "write"]
    assert (len(scored), scored["age"].min()) == (1201, 2.5)
    assert (result.provenance["input"]["rows_read"], result.provenance["input"]["rows_used"]) == (1202, 1201)
