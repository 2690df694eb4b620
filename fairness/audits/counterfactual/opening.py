"""What the report, the terminal and MLflow's description of a counterfactual test start with."""

from collections.abc import Iterable

from fairness.core.findings import Finding, Severity, Wording, by_importance
from fairness.core.layout import Block
from fairness.core.views import TableView

_MAX_FINDINGS = 6
# These notes put every figure in doubt.
_WARNINGS = {"too_small", "weak_tests", "unseen_labels", "every_text_flagged", "no_text_flagged", "softmax_assumed"}
# The verdict already says that all checks pass, and random errors alone make a template "depend on the name".
_LEFT_OUT = {"all_pass", "depends on the name"}


def opening(verdict: Finding, findings: Iterable[Finding], wording: Wording, rates: TableView) -> list[Block]:
    """Returns the warnings, the verdict with each origin's rates, and the findings that matter most."""
    ranked = by_importance(findings)
    warnings = [each for each in ranked if each.severity <= Severity.DATA_WARNING or each.kind in _WARNINGS]
    further = [each for each in ranked if each.severity < Severity.NOTE and each.kind not in _LEFT_OUT]
    further = [each for each in further if each not in warnings]
    return [
        Block(heading="Read this first", role="warning", sentences=wording.sentences(warnings)),
        Block(role="verdict", sentences=[wording.sentence(verdict)], views=[rates]),
        Block(heading="Findings", sentences=wording.sentences(further[:_MAX_FINDINGS])),
    ]
