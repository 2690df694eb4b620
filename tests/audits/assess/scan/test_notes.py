"""What the scan finds unusual in the labels reaches the findings as values, which one table words."""

import pandas as pd

from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.scan.labels import check_labels
from fairness.audits.assess.scan.roles import PredictionColumns, assign_roles
from fairness.audits.assess.settings import AssessSettings
from fairness.core.text_values import UNNAMED_LABEL
from fairness.tables.schema import ColumnType, Schema


def test_other_responses_and_foreign_decisions_are_named_with_their_rows():
    given = {"sensitive_variable": "g", "response": "y", "event": "bad", "predicted_variables": "d"}
    settings, schema = AssessSettings.parse(given), Schema(["g", "y", "d"], [ColumnType.TEXT] * 3, ["string"] * 3)
    roles = assign_roles(schema, settings, PredictionColumns(("d",), None))
    labels = pd.DataFrame({"response": ["bad", "good", "late"], "decision": ["bad", "good", "{x}"], "rows": [5, 9, 1]})
    labels["response_level"] = labels["decision_level"] = [0, UNNAMED_LABEL, UNNAMED_LABEL]
    assert WORDING.sentences(check_labels(labels, roles, settings)) == [
        "The event 'bad' stands against every other value of y: 'good' (9 rows) and 'late' (1 row). "
        "To count more of them as the event, list them all in event.",
        "d has '{x}' (1 row), which the response lacks: they count as not the event. "
        "If they are recorded decisions, give the column as decision, with favorable_decision.",
    ]
