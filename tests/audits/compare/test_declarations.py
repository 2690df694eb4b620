"""A made-up audit is compared and stored through its declaration alone."""

from dataclasses import replace

import pandas as pd
import pytest
from pydantic import Field

import fairness
from fairness.audits.declaration import AuditDeclaration, melted
from fairness.audits.registry import DECLARATIONS
from fairness.core.layout import Layout
from fairness.core.provenance import new_provenance
from fairness.core.settings import Operational, RowFilter, Subject
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.publish.warehouse_rows import METRICS, RUNS, warehouse_rows


class QueueSettings(WarehouseSettings):
    office: Subject[str]
    day: RowFilter[str] = "any"
    threads: Operational[int] = 1
    unit: str = "minutes"
    counters: list[str] = Field(default_factory=lambda: ["front"])


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    declaration = AuditDeclaration(
        settings=QueueSettings,
        figures={"spread": lambda tables: tables["spread"], "wait": lambda tables: melted(tables["waits"])},
        stored_kinds=["wait"],
        compared_kinds=["spread", "wait"],
        headline_metrics=["wait"],
        rates_behind=lambda gap: ["wait"],
        measured_on="these queues",
        named_by=["office"],
    )
    monkeypatch.setitem(DECLARATIONS, "queue", declaration)


def queue_audit(waits, **settings):
    groups = pd.DataFrame({"level": list(waits), "wait": list(waits.values())})
    tables = {
        "waits": groups.assign(wait_low=groups["wait"] - 1, wait_high=groups["wait"] + 1),
        "spread": pd.DataFrame({"metric": ["wait_gap"], "value": [groups["wait"].max() - groups["wait"].min()]}),
        "checks": pd.DataFrame(columns=["check", "status"]),
    }
    recorded = QueueSettings.parse({"office": "North", **settings}).model_dump(mode="json")
    return fairness.Result("queue", tables, [], recorded, new_provenance(), _layout=Layout("Queues", [], []))


def test_two_results_of_a_new_audit_are_compared():
    runs = queue_audit({"a": 10, "b": 14}), queue_audit({"a": 10, "b": 19})
    result = fairness.compare_runs(runs, checks=["wait_gap_change <= 4", "wait_change <= 5"])
    assert result.tables["changes"][["level", "change"]].to_numpy().tolist() == [["", 5], ["a", 0], ["b", 5]]
    assert result.tables["checks"]["status"].tolist() == ["fail", "pass", "pass"]
    assert result.findings == [
        "From run 1 to run 2, the check “change in wait gap ≤ 4” fails, and the wait gap rose from 4 to 9, "
        "a change of +5.",
        "“change in wait gap ≤ 4” fails: the change is +5.",
        "The wait gap rose from 4 to 9, a change of +5.",
        "Nothing is better than in run 1.",
        "Changes are as observed on these queues, and have no intervals.",
    ]
    assert "Wait in each group" in result._report_html()


@pytest.mark.parametrize("ratios", [[], ["wait_gap"]])
def test_a_gap_is_drawn_as_a_ratio_only_if_it_is_declared_one(monkeypatch, ratios):
    monkeypatch.setitem(DECLARATIONS, "queue", replace(DECLARATIONS["queue"], ratios=ratios))
    report = fairness.compare_runs(queue_audit({"a": 10, "b": 14}), queue_audit({"a": 10, "b": 19}))._report_html()
    assert ("Ratios between groups" in report, "Gaps between groups" in report) == (bool(ratios), not ratios)


def test_a_gap_that_lost_a_declared_rate_does_not_pass():
    runs = queue_audit({"a": 10, "b": 11, "c": 30}), queue_audit({"a": 10, "b": 11, "c": None})
    (check,) = fairness.compare_runs(runs, checks="wait_gap_change <= 0").tables["checks"].iloc
    assert (check["status"], check["note"]) == ("inconclusive", "met, but 'c' can no longer be compared")


def test_a_new_audit_gets_warehouse_rows_of_its_stored_kinds_only():
    rows = warehouse_rows(queue_audit({"a": 10, "b": 14}), {"audit_name": "queues", "period": "1", "run_id": "x"})
    assert rows[METRICS][["kind", "level", "metric", "value", "ci_low", "ci_high"]].to_numpy().tolist() == [
        ["wait", "a", "wait", 10, 9, 11],
        ["wait", "b", "wait", 14, 13, 15],
    ]
    assert rows[RUNS]["audit"].tolist() == ["queue"]


def test_a_new_audit_names_its_mlflow_run(mlflow_client):
    assert mlflow_client.get_run(fairness.log_to_mlflow(queue_audit({"a": 1}))).info.run_name == "queue North"


def differing_settings(before, after):
    return fairness.compare_runs(before, after).tables["settings"].iloc[:, 2:].to_numpy().tolist()


def test_each_setting_declares_what_its_change_means():
    before = queue_audit({"a": 1}, period="May", day="1 May")
    after = queue_audit({"a": 1}, period="June", day="1 June", office="South", threads=8, unit="hours")
    assert differing_settings(before, after) == [
        ["period", "May", "June", False],
        ["office", "North", "South", False],
        ["day", "1 May", "1 June", False],
        ["unit", "minutes", "hours", True],
    ]


def test_a_setting_that_an_older_run_lacks_counts_as_its_default():
    older = replace(queue_audit({"a": 1}), settings={"office": "North"})
    assert differing_settings(older, queue_audit({"a": 1})) == []
    assert differing_settings(older, queue_audit({"a": 1}, unit="hours")) == [["unit", "minutes", "hours", True]]


def test_an_audit_of_a_later_release_is_refused():
    unknown = replace(queue_audit({"a": 1}), audit="future")
    with pytest.raises(fairness.InputError, match="does not know the audit 'future'"):
        fairness.compare_runs(unknown, unknown)
