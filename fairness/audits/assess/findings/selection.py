"""Chooses what an assessment opens with: the warnings, one verdict, and a few further findings."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from fairness.core.findings import Finding, Severity, by_importance

MAX_FURTHER = 5
SENTENCES = {
    "in_by_value": "[{by} {by_value:short}{similar_values}] {finding}",
    "when": " in {by} {by_value:short}{similar_values}",
    "other_values": " (and similarly {values:short first 3})",
    "more_warnings": "The report and run.json have {count:#more warning}.",
    "untrusted": "No conclusion can be drawn until the predictions are read as they were meant.",
    "nothing_measured": "No gap could be measured.",
    "nothing_to_report": "No gap by {variables:short} is statistically significant.",
}
_ON_OUTCOME = ("disparity", "steady_gap")


@dataclass(frozen=True)
class Selection:
    """An assessment's findings in the order of reading, and the value of `by` and the variable of the verdict."""

    warnings: list[Finding]
    verdict: Finding
    further: list[Finding]
    others: list[Finding]
    by_value: str | None
    variable: str

    @property
    def in_order(self) -> list[Finding]:
        return [*self.warnings, self.verdict, *self.further, *self.others]


def select(
    findings: Mapping[str | None, Sequence[Finding]], by: str | None, crossings: Collection[str], *, untrusted: bool
) -> Selection:
    """Returns the findings in the order of reading. They are given by value of `by`, or under None if they have none.

    `untrusted` says that all predictions were misread, so that no gap may be presented as a conclusion.
    """
    found = by_importance(_without_repeats(findings))
    warnings = [each for each in found if each.severity <= Severity.DATA_WARNING]
    if count := sum(each.severity == Severity.FURTHER_DATA_WARNING for each in found):
        warnings.append(Finding("more_warnings", {"count": count}))
    candidates = [each for each in found if each.severity > Severity.DATA_WARNING]
    best = min([Finding("nothing_measured"), *candidates], key=_verdict_rank)
    verdict = Finding("untrusted") if untrusted else best
    # A gap that is not significant is reported only as the verdict, when there is nothing else to say.
    rest = [each for each in candidates if each.kind != "no_clear_gap" and each is not verdict]
    last = [] if untrusted else _nothing_to_report([each for of_value in findings.values() for each in of_value])
    further = [] if untrusted else _further(rest, verdict, crossings)[: MAX_FURTHER - len(last)]
    return Selection(
        warnings=[_placed(each, by) for each in warnings],
        verdict=_placed(verdict, by),
        further=[_placed(each, by) for each in further] + last,
        others=[_placed(each, by) for each in rest if not any(each is shown for shown in further)],
        by_value=cast(str | None, best.figures.get("by_value")),
        variable=best.subject,
    )


def _verdict_rank(finding: Finding) -> tuple[int, float]:
    """Returns how well a finding serves as the verdict, the best lowest: first by its kind, then by who it affects."""
    kinds = (
        finding.kind == "check_fails",
        finding.severity == Severity.FAILED_CHECK,
        finding.kind in _ON_OUTCOME,
        finding.kind == "gap" and finding.severity == Severity.SIGNIFICANT,
        finding.kind == "no_clear_gap",
        True,
    )
    return kinds.index(True), -_affected(finding)


def _affected(finding: Finding) -> float:
    """Returns how many people a finding affects, rounded so that the order of the rows decides no tie."""
    return float(f"{cast(float, finding.figures.get('affected', 0)):.9g}")


def _nothing_to_report(findings: list[Finding]) -> list[Finding]:
    """Returns the one sentence on the variables that have no significant gap, unless the verdict says as much."""
    reported = {
        each.subject
        for each in findings
        if each.kind in _ON_OUTCOME
        or (each.kind in ("gap", "controlled") and each.severity == Severity.SIGNIFICANT)
        or _affected(each)
    }
    quiet = [*{each.subject: None for each in findings if each.kind == "no_clear_gap" and each.subject not in reported}]
    return [Finding("nothing_to_report", {"variables": quiet})] if quiet and (reported or len(quiet) > 1) else []


def _further(findings: list[Finding], verdict: Finding, crossings: Collection[str]) -> list[Finding]:
    """Returns the findings that may follow the verdict, worst first. None repeats what an earlier one says."""
    eligible = (each for each in findings if each.severity <= Severity.SIGNIFICANT or each.figures.get("is_news"))
    said, further = {_topic(verdict)}, []
    # An intersection mostly repeats the gaps of its variables, so it comes after them.
    for each in sorted(eligible, key=lambda each: (each.severity, each.subject in crossings)):
        if _topic(each) not in said or each.kind == "check_fails":
            said.add(_topic(each))
            further.append(each)
    return further


def _topic(finding: Finding) -> Hashable:
    """Returns what a finding is about: one group's outcome, a gap in errors, or else its kind within its variable."""
    pair = finding.figures.get("reason", finding.figures.get("pair"))
    if isinstance(pair, Finding) and pair.kind == "pair":
        return finding.subject, *(("outcome", pair.figures["level"]) if pair.figures["is_outcome"] else ("gap", None))
    return finding.subject, finding.kind, finding.figures.get("check")


def _without_repeats(findings: Mapping[str | None, Sequence[Finding]]) -> list[Finding]:
    """Returns one finding in place of those that several values of `by` have in common: the worst of them.

    Its figure `by_value` is the value that it is about, and `similar_values` names the others.
    """
    alike: dict[Hashable, dict[str | None, Finding]] = {}
    for value, of_value in findings.items():
        seen: Counter[Hashable] = Counter()
        for finding in of_value:
            key = (value is None, finding.kind, finding.subject, finding.severity, _names_in(finding))
            seen[key] += 1
            alike.setdefault((key, seen[key]), {})[value] = finding
    found = []
    for same in alike.values():
        value, worst = min(same.items(), key=lambda item: (-_affected(item[1]), item[1].rank))
        # A sentence on "the largest" gap must not claim the same for other values.
        values = [each for each in same if each != value and worst.kind != "no_clear_gap"]
        others = Finding("other_values", {"values": values}) if values else None
        found.append(replace(worst, figures={**worst.figures, "by_value": value, "similar_values": others}))
    return found


def _names_in(finding: Finding) -> Hashable:
    """Returns what two findings of one kind must both name to be alike, such as their groups and their metric."""
    if finding.kind == "check_inconclusive":
        return finding.figures["check"], finding.figures["side"]
    return _texts(finding)


def _texts(figure: object) -> Hashable:
    """Returns the texts among a finding's figures, but not `worst`, the group that a warning cites as its example."""
    if isinstance(figure, Finding):
        return _texts([each for name, each in figure.figures.items() if name != "worst"])
    if isinstance(figure, list):
        return tuple(filter(None, map(_texts, figure)))
    return figure if isinstance(figure, str) else None


def _placed(finding: Finding, by: str | None) -> Finding:
    """Returns the finding with its values of `by`: in its clause `when` if it has one, and otherwise in front."""
    if finding.figures.get("by_value") is None:
        return finding
    figures = {**finding.figures, "by": by}
    if "when" in figures:
        return replace(finding, figures={**figures, "when": Finding("when", figures)})
    return replace(finding, kind="in_by_value", figures={**figures, "finding": finding})
