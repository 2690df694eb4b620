"""Findings on predictions that were probably misread, each with the setting that reads them as they were meant."""

from collections.abc import Iterator

from fairness.audits.assess.measures.misreading import Misreading
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Design
from fairness.core.findings import Finding, Severity


def misreading_findings(design: Design, settings: AssessSettings, misreading: Misreading | None) -> Iterator[Finding]:
    """Yields a finding if the predictions were probably read the wrong way round, or classes were read as amounts."""
    column, severity = design.predicted[design.event_position], Severity.MISREAD_PREDICTIONS
    zeros_and_ones = Finding("zeros_and_ones", {}, severity, column)
    if misreading and misreading.backwards_auc is not None:
        figures = {
            "auc": misreading.backwards_auc,
            "remedy": zeros_and_ones if misreading.zeros_and_ones else reversal_remedy(design, settings),
        }
        yield Finding("backwards", figures, severity, column)
    elif misreading:
        yield zeros_and_ones
    elif design.looks_like_classes:
        yield Finding("classes_as_amounts", {"response": design.response}, severity, column)


def reversal_remedy(design: Design, settings: AssessSettings) -> Finding:
    """Returns the sentences that say how the predictions were read, and which setting reads them the other way."""
    figures: dict[str, object] = {"response": design.response, "event": event_values(design, settings)}
    if design.scale:
        sides = ("event", "non_event")[:: design.sign]
        kind, figures = "reverse_score", figures | {"means": sides[0], "opposite": sides[1]}
        figures["side"] = "high" if design.sign > 0 else "low"
    elif design.favorable_decisions:
        kind, figures = "reverse_decision", figures | {"values": design.favorable_decisions}
        figures["relation"] = "=" if settings.favorable_side == "event" else "other than"
    else:
        kind = "reverse_labels" if design.hard_decisions else "reverse_probability"
    return Finding(kind, figures, subject=design.predicted[design.event_position])


def event_values(design: Design, settings: AssessSettings) -> tuple[str, ...]:
    """Returns the values that are the event, which a sentence gives as '30' or '90'."""
    return tuple(settings.events) if len(settings.events) > 1 else (design.event or "",)
