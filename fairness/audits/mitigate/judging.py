"""Judges the candidates of a search from end to end: decide, measure, choose, confirm, and put into words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.mitigate import tables
from fairness.audits.mitigate.choosing import choose_and_confirm, measure
from fairness.audits.mitigate.deciding import CUTOFF, Rule, current_rule, other_cutoffs, refitted_rule
from fairness.audits.mitigate.findings import search_findings, verdict_of
from fairness.audits.mitigate.group_cutoffs import group_cutoffs
from fairness.audits.mitigate.layout import layout_of
from fairness.audits.mitigate.trial import Candidate, Goal, Part
from fairness.audits.mitigate.wording import WORDING
from fairness.core.findings import Finding
from fairness.core.layout import Layout


@dataclass(frozen=True)
class Judgement:
    """The parts of a Result, and the recommended candidate if there is one.

    Attributes:
        recommended: Its name. `method` is `cutoff` if it is the current model at another cutoff.
        cutoff: In the units of its scores, which for a refitted model are the probability of the event. It is None if
            the candidate decides at random.
    """

    tables: dict[str, pd.DataFrame]
    findings: list[str]
    layout: Layout
    recommended: str | None = None
    method: str | None = None
    cutoff: float | None = None


def judge(
    goal: Goal,
    choose: Part,
    report: Part,
    candidates: Sequence[Candidate],
    others: Sequence[Finding] = (),
    misread: str | None = None,
) -> Judgement:
    """Judges the fitted `candidates`, and other cutoffs of the current model.

    `others` are further findings to show, and `misread` says why the current predictions cannot be trusted.
    """
    entries = list(_entries(goal, choose, report, candidates))
    rules = [each for each in entries if isinstance(each, Rule)]
    unscored = [each for each in entries if isinstance(each, Candidate)]
    choice = choose_and_confirm(goal, measure(goal, rules, choose, report), misread)
    frontier, bound = tables.frontier_table(choice), group_cutoffs(goal, [choose, report])
    verdict = verdict_of(goal, choice, report, misread)
    findings = [*others, *search_findings(goal, choice, unscored, report)]
    bounds = bound[["constraint", "tolerance", "accuracy", "current_accuracy", "note"]].drop_duplicates()
    judgement = Judgement(
        {
            "decision": tables.decision_table(goal, choice, choose, report),
            "candidates": tables.candidates_table(choice, unscored, frontier),
            "frontier": frontier,
            "variables": tables.variables_table(goal, choice),
            "groups": tables.groups_table(goal, choice, report),
            "bounds": bounds.reset_index(drop=True),
            "group_cutoffs": bound,
        },
        [WORDING.sentence(verdict), *WORDING.sentences(findings)],
        layout_of(goal, choice, verdict, findings),
    )
    if best := choice.recommended:
        return replace(judgement, recommended=best.name, method=best.rule.candidate.method, cutoff=best.rule.cutoff)
    return judgement


def _entries(goal: Goal, choose: Part, report: Part, candidates: Sequence[Candidate]) -> Iterator[Rule | Candidate]:
    """Yields the current model and then each candidate: as a Rule if it decides, and otherwise with the reason."""
    yield current_rule(goal, choose, report)
    for candidate in candidates:
        if candidate.failure or candidate.choose is None or candidate.report is None:
            yield candidate
        elif not (np.isfinite(candidate.choose).all() and np.isfinite(candidate.report).all()):
            yield replace(candidate, failure="some of its predictions are missing or infinite")
        else:
            yield refitted_rule(goal, candidate, choose)
    if not goal.tries_cutoffs:
        return
    if goal.cutoff is None:
        reason = "the current decisions do not come from one cutoff on a score"
    elif rules := other_cutoffs(goal, choose, report):
        yield from rules
        return
    else:
        reason = "the scores have too few distinct values for another cutoff"
    yield Candidate("other cutoffs", CUTOFF, failure=reason, was_tried=False)
