"""Decisions and amounts as they were recorded, several events, outcomes that are pending, and the match rate."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairness import assess_bias, compare_runs
from fairness.publish.metric_keys import tracked_metrics
from fairness.publish.terminal import print_summary
from fairness.publish.warehouse_rows import METRICS, warehouse_rows
from tests.audits.assess.row_level import BINARY, close, indexed

DECISION = {"sensitive_variable": "g", "decision": "status", "favorable_decision": ["Approved", "Counteroffer"]}
CHECKS = ["equalized_odds <= 0.9", "demographic_parity <= 0.9"]


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    p = (random.random(2000) * ([0.7, 1] * 1000)).round(3)
    rows = pd.DataFrame({"id": range(2000), "g": ["a", "b"] * 1000, "p": p, "y": (random.random(2000) < p) * 1.0})
    status = np.select([p < 0.4, p < 0.5], ["Approved", "Counteroffer"], "Declined")
    return rows.assign(status=status, rate=(3 + 6 * p).round(1), month=np.repeat([1, 2], 1000))


def test_past_decisions_are_audited_without_a_response(loans):
    result = assess_bias(loans, **DECISION, checks="disparate_impact >= 0.8")
    rates = (loans.status != "Declined").groupby(loans.g).mean()
    groups = result.tables["group_metrics"]
    assert groups["selection_rate"].tolist() == groups["favorable_rate"].tolist() == close(rates.tolist())
    assert result.tables["checks"][["status", "value"]].iloc[0].tolist() == ["fail", close(rates.b / rates.a)]
    assert result._layout.title == "Bias assessment of status (favourable: Approved or Counteroffer)"
    assert result.findings[0].count(f"the rate of Approved or Counteroffer is {rates.b:.1%} for b against")
    assert not any("predict" in finding for finding in result.findings)


def test_decisions_against_an_outcome_are_worded_by_their_values(loans):
    outcome = {"response": "y", "event": 1}
    result = assess_bias(loans, **DECISION, **outcome, favorable="non_event")
    declined = (loans.status == "Declined")[loans.y == 0].groupby(loans.g).mean()
    assert result.tables["group_metrics"]["fpr"].tolist() == close(declined.tolist())
    assert result.tables["group_metrics"]["log_loss"].isna().all()
    assert "the rate of Approved or Counteroffer is" in result.findings[0]
    assert "selection rate" not in result._report_html()
    backwards = assess_bias(loans, **DECISION, **outcome, favorable="event").findings[0]
    assert "status = 'Approved' or 'Counteroffer' was read as predicting y = '1'. Check that favorable_dec" in backwards


def test_a_recorded_decision_is_never_called_unconfirmed(loans):
    rows = loans.assign(status=np.where(loans.p < 0.5, 1, 0), y=np.nan)
    settings = {"response": "y", "event": 0, "favorable": "event", "labels_pending": True}
    result = assess_bias(rows, **DECISION | {"favorable_decision": 1}, **settings)
    assert not any("inverted" in finding for finding in result.findings)


def test_a_value_in_a_heading_cannot_steer_the_terminal(loans, capsys):
    value = "Yes\x1b[2J"
    rows = loans.assign(status=np.where(loans.p < 0.5, value, "No"))
    print_summary(assess_bias(rows, **DECISION | {"favorable_decision": value}))
    assert "\x1b[2J" not in capsys.readouterr().out


@pytest.mark.parametrize(("favorable", "worse_off", "side"), [("lower", "b", "lt"), ("higher", "a", "gt")])
def test_an_amount_goes_by_its_name_and_says_who_is_worse_off(loans, favorable, worse_off, side):
    result = assess_bias(loans, sensitive_variable="g", predicted_variables="rate", favorable=favorable)
    assert result.findings[0].startswith(f"{worse_off} (g) is worse off than ")
    assert f"the mean rate is {loans.rate[loans.g == worse_off].mean():.2f} against" in result.findings[0]
    assert len(result.findings) == 1
    assert "mean prediction" not in result._report_html()
    expected = getattr(loans.rate, side)(loans.rate.median()).groupby(loans.g).mean()
    assert result.tables["impact"]["scoring_rate"].tolist() == close(expected.tolist())


def test_several_events_are_each_quoted(loans):
    rows = loans.assign(y=np.where(loans.y == 1, [30, 30, 90, 90] * 500, [0, 0, 15, 15] * 500), p=1 - loans.p)
    result = assess_bias(rows, **BINARY | {"event": [30, 90]})
    assert "as a prediction of y = 30 or 90" in result._layout.title
    assert (
        "the probability of y = '30' or '90'. If a high value means the opposite, give it as score"
        in result.findings[0]
    )
    assert any(finding.startswith("The event '30' or '90' stands against") for finding in result.findings)


@pytest.fixture(scope="module")
def pending(loans):
    return assess_bias(loans.assign(y=np.nan), **BINARY, labels_pending=True, checks=CHECKS, control_variable="month")


def test_a_batch_without_outcomes_has_the_metrics_that_need_none(loans, pending):
    groups = pending.tables["group_metrics"]
    assert groups["selection_rate"].tolist() == close((loans.p >= 0.5).groupby(loans.g).mean().tolist())
    assert list(groups) == list(assess_bias(loans, **BINARY).tables["group_metrics"])
    assert groups[["tp", "fpr", "auc"]].isna().all(axis=None)
    assert pending.tables["checks"]["status"].tolist() == ["inconclusive", "pass"]
    assert pending.tables["checks"]["note"][0] == "cannot be computed: the outcomes are pending"
    assert pending.findings[0].startswith("The outcomes are pending")
    assert not any(finding.startswith("No response") for finding in pending.findings)
    assert not any(words in pending._report_html() for words in ("ROC", "(no values)", "false positive rate"))


def test_pending_outcomes_excuse_no_other_check(loans):
    settings = {"score": "p", "higher_score_means": "event", "cutoff": 0.5, "predicted_variables": None}
    rows, checks = loans.assign(y=np.nan), ["predictive_parity <= 1", "demographic_parity <= 0.01"]
    result = assess_bias(rows, **BINARY | settings, labels_pending=True, checks=checks)
    assert result.tables["checks"]["status"].tolist() == ["fail", "fail"]
    no_groups = assess_bias(rows, **BINARY, labels_pending=True, checks=CHECKS[0], min_group_size=5000)
    assert no_groups.verdict == "fail"


def test_one_month_may_wait_for_its_outcomes(loans):
    rows = loans.assign(y=loans.y.where(loans.month == 2))
    result = assess_bias(rows, **BINARY, labels_pending=True, checks=CHECKS[0], by="month")
    assert result.tables["checks"]["status"].tolist() == ["inconclusive", "pass"]
    assert "the outcomes are pending" in result.tables["checks"]["note"][0]
    assert set(result.tables["roc"]["by_value"]) == {"2"}
    assert result.tables["cutoff_tradeoff"].groupby("by_value")["equalized_odds"].count().tolist() == [0, 20]
    assert "false positive rate" in result._report_html()


def test_a_change_that_needs_pending_outcomes_is_inconclusive(loans, pending):
    checks = ["equalized_odds_change <= 0.1", "auc_change >= 0", "demographic_parity_change <= 0"]
    result = compare_runs(assess_bias(loans, **BINARY), pending, checks=checks)
    assert result.tables["checks"]["status"].tolist() == ["inconclusive"] * 3 + ["pass"]
    assert "on the same data" in result.findings[-1]


def test_the_match_rate_is_in_data_quality_and_in_the_findings(loans):
    people = loans.loc[loans.id % 10 > 1, ["id", "g"]]
    result = assess_bias(loans.drop(columns="g"), **BINARY, join_table=people, join_on="id")
    quality = indexed(result, "data_quality")
    assert quality["rows_unmatched"].to_dict() == {"a": 0, "b": 0, "(missing)": 400}
    assert quality["match_rate"].tolist() == [0.8] * 3
    assert any(
        each.startswith("1,600 of 2,000 rows used found a partner in join_table") for each in result.findings[:2]
    )


def test_all_rows_together_are_published_and_compared(loans):
    before, after = (assess_bias(loans, **BINARY, cutoff=cutoff) for cutoff in (0.5, 0.6))
    rates = [(loans.p >= cutoff).mean() for cutoff in (0.5, 0.6)]
    assert tracked_metrics(after, [])[0]["overall/selection_rate"] == close(rates[1])
    stored = warehouse_rows(after, {"audit_name": "loans", "period": "1", "run_id": "x"})[METRICS]
    assert stored.query("kind == 'overall' and metric == 'selection_rate'")["value"].tolist() == close(rates[1:])
    changes = compare_runs(before, after).tables["overall_changes"].set_index("metric")
    assert changes["change"]["selection_rate"] == close(rates[1] - rates[0])
    older = replace(before, tables={name: table for name, table in before.tables.items() if name != "overall"})
    assert set(compare_runs(older, after).tables["overall_changes"]["note"]) == {"not in the earlier run"}
    assert compare_runs(older, older).tables["overall_changes"].empty
