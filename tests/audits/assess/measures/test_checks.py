"""Gates that broken data must not pass."""

from dataclasses import replace

import numpy as np
import pytest

from fairness.audits.assess.assessment import assessment_of
from fairness.audits.assess.settings import AssessSettings
from tests.audits.assess.measures.from_rows import assessed, decisions, summary_of
from tests.audits.assess.row_level import BINARY

EQUAL = {"a": (1000, 2000), "b": (1000, 2000)}


def checks_of(summary, **settings):
    return assessment_of(summary, AssessSettings.parse(BINARY | settings)).tables["checks"]


def test_a_group_without_responses_keeps_a_check_from_passing():
    rows = decisions(EQUAL | {"c": (1000, 2000)})
    rows.loc[rows.g == "c", "y"] = np.nan
    checks = assessed(rows, checks=["equal_opportunity <= 0.1", "demographic_parity <= 0.1"]).tables["checks"]
    assert checks["status"].tolist() == ["inconclusive", "pass"]
    assert "could not be compared" in checks["note"][0]


@pytest.mark.parametrize(("lost", "status"), [(0, "pass"), (2000, "inconclusive")])
def test_min_group_size_does_not_excuse_a_group_that_lost_its_rows(lost, status):
    summary = summary_of(decisions(EQUAL | {"c": (0, 3)}))
    left_out = summary.left_out | {next(iter(summary.left_out)): np.diag([0, 0, lost])}
    checks = checks_of(replace(summary, left_out=left_out), checks="demographic_parity <= 0.1", min_group_size=30)
    assert checks["status"].tolist() == [status]


@pytest.mark.parametrize(("months", "statuses"), [("112", ["pass", "inconclusive"]), ("123", ["fail"] * 3)])
def test_a_check_fails_when_no_by_value_can_be_judged(months, statuses):
    summary = summary_of(decisions(EQUAL | {"c": (1000, 2000)}))
    groups = tuple(replace(group, by_value=month) for group, month in zip(summary.groups, months, strict=True))
    checks = checks_of(replace(summary, groups=groups), checks="demographic_parity <= 0.1", by="month")
    assert checks["status"].tolist() == statuses


@pytest.mark.parametrize("extremes", [{"c": (2, 2), "d": (1, 4)}, {"c": (19, 20)}])
def test_the_verdict_lends_no_certainty_to_a_tiny_pair(extremes):
    findings = assessed(decisions({"a": (1600, 2000), "b": (800, 2000)} | extremes), favorable="event").findings
    assert findings[0].startswith("b (g) is worse off than a, and the gap is statistically significant")
