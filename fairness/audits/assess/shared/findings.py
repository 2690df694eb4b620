"""Passes an assessment's findings on the rows and the set-up to an audit that builds on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairness.audits.assess.assessment import whole_table_findings
from fairness.audits.assess.findings.data import data_findings
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.measures.misreading import Misreading
from fairness.audits.assess.probabilities.measuring import EstimatedVariable
from fairness.audits.assess.settings import GroupSettings
from fairness.audits.assess.shared.probabilities import estimated_findings
from fairness.audits.assess.shared.settings import RowAuditSettings
from fairness.core.findings import Finding

ROW_SENTENCES = {"of_the_rows": "{sentence}"}
"""What an audit adds to its own wording, for the findings that come already in words."""
_ON_DECISIONS = ("one_decision", "one_recorded_decision", "outcomes_of_one_decision")


def row_findings(
    measured: MetricValues,
    estimated: Sequence[EstimatedVariable],
    misreading: Misreading | None,
    settings: RowAuditSettings,
) -> Iterator[Finding]:
    """Yields the findings that hold whatever is then measured, each with its sentence and its severity."""
    whole = whole_table_findings(measured.summary, measured.settings, misreading)
    of_data = data_findings(measured, [each.measured for each in estimated], misread=misreading is not None)
    has_decisions = settings.uses_decisions or measured.summary.design.hard_decisions
    for finding in (*whole, *of_data, *estimated_findings(estimated, measured.settings, uses_decisions=has_decisions)):
        if settings.uses_decisions or finding.kind not in _ON_DECISIONS:
            sentence = WORDING.sentence(_adapted(finding, settings)).strip()
            yield replace(finding, kind="of_the_rows", figures={"sentence": sentence})


def _adapted(finding: Finding, settings: RowAuditSettings) -> Finding:
    """Returns the finding without words on groups that the audit lacks, or on decisions that are a plain target."""
    figures = {
        name: _adapted(value, settings) if isinstance(value, Finding) else value
        for name, value in finding.figures.items()
    }
    if "worst" in figures and not isinstance(settings, GroupSettings):
        figures["worst"] = None
    if settings.has_plain_target and finding.kind == "unfavorable_decisions":
        return replace(finding, kind="event_against_rest", figures=figures | {"event": tuple(settings.events)})
    if settings.has_plain_target and finding.kind == "absent_values":
        figures["setting"] = "event"
    return replace(finding, figures=figures)
