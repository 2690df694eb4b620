"""What a labelled case file shows, and the wording of it."""

from collections.abc import Iterator, Sequence

import pandas as pd

from fairness.audits.counterfactual import findings as of_suites
from fairness.audits.counterfactual.labelled.measures import Judged
from fairness.core.findings import Finding, Severity, Wording
from fairness.core.wording import shortened

_RATE = "Of all {subject} cases, {overall:.1%} are {verb}. "
_GAP = (
    "Of {subject} cases{like}, {worse_rate:.1%} are {verb} for {worse} and {better_rate:.1%} for {better}: "
    "a gap of {points:.1f} points"
)
_ON_ALL = "it flags {innocent_flag_rate:.1%} of innocent cases and catches {harmful_catch_rate:.1%} of harmful ones"
_TEMPLATES = {
    "verdict_fail": "The classifier fails {count:,} of {total:#check}: " + _ON_ALL + "{gap}.",
    "verdict_inconclusive": "No check fails, but these cases cannot settle {count:,} of {total:,}: " + _ON_ALL + ".",
    "verdict_pass": "On these cases the classifier passes all {total:#check}: " + _ON_ALL + ".",
    "treats_worse": ", and it errs more for {worse} than for {better} on like {subject} cases, by {points:.1f} points",
    "rate_fail": _RATE + "The limit of {limit:.10g}% is broken for {rates:first 8}.",
    "rate_pass": _RATE + "The worst rate, for {rates}, meets the limit of {limit:.10g}%.",
    "target_rate": "{subject} ({rate:.1%})",
    "incomplete_note": "met, but {targets:quoted first 5} could not be compared with every other target",
    "unscored_note": "met, but {unscored:#{subject} case} without a score could break the limit",
    "thin_note": "met, but on few like cases for {thin:first 3}",
    "met_but_unscored": "The check {check} is met, but {unscored:#{subject} case} without a score could break its "
    "limit. The table cases gives the error for each.",
    "gap_thin": "No gap on {subject} cases is over {limit:.10g} points, but for {thin:first 3} the gap leaves out most "
    "cases of both targets. Add {subject} cases in the same categories.",
    "rates_note": "{rates:first 5}",
    "pair_note": "{worse} against {better}",
    "no_scores": "No {subject} case has a score.",
    "gap_fail": _GAP + ", more than chance explains (p = {p_adjusted:.3f}).",
    "gap_observed": _GAP + ". The cases are too few for a test, so this is judged as observed and may not generalise.",
    "gap_inconclusive": _GAP + ", which may be chance (p = {p_adjusted:.3f}). More cases would tell.",
    "gap_incomplete": "No gap on {subject} cases is over {limit:.10g} points, but {targets:quoted} could not be "
    "compared with every other target, for lack of like {subject} cases.",
    "gap_pass": "On {subject} cases{like}, no two targets are more than {points:.1f} points apart.",
    "no_like_cases": "No two targets have like {subject} cases, so there is no gap to judge. Add such cases.",
    "like_template": " from the same templates",
    "like_category": " in the same categories",
    "like_": "",
    "weak_category": "In the category {subject}, {wrong:.1%} of {n:#case} are judged wrongly.{example}",
    "wrong_cases": "{count:,} of {total:#{subject} case} got the wrong verdict.{example}",
    "example": " For example: “{text}”",
    "dry_run": "A run would score {texts:#distinct text}.",
    "dry_run_with_calls": "A run would score {texts:#distinct text}, in {calls:#call}.",
    "texts_withheld": "Findings quote no text, since they go to MLflow. Set include_text to allow that.",
    "cases_unscored": "No score for {count:,} of {total:#case}, which count in no rate.",
    "columns_used": "The columns used are {columns}.",
    "column_role": "{subject:quoted} ({role})",
    "no_templates": "Different texts are taken to be independent. If several were made from one template, set "
    "template_column, or the intervals may be too narrow.",
    "no_targets": "The cases have fewer than two targets, so no gap is checked. Set group to the column of targets.",
    "untargeted": "Without a target: {count:,} of {total:#case}. They count overall and by category, and in no gap.",
    "both_labels": "The file labels {count:#text} both harmful and innocent, so no classifier can get all right.",
}
WORDING = Wording({**of_suites.WORDING.templates, **_TEMPLATES})
_MAX_CATEGORIES, _MAX_QUOTED = 3, 200


def verdict(judged: Sequence[Judged], overall: pd.DataFrame) -> Finding:
    """Returns the one sentence that sums up the checks."""
    statuses = [each.status for each in judged]
    worst = next(status for status in ("fail", "inconclusive", "pass") if status in statuses)
    gaps = [each for each in judged if each.finding.kind in ("gap_fail", "gap_observed")]
    widest = max(gaps, key=lambda each: each.value).finding if gaps else None
    gap = widest and Finding("treats_worse", widest.figures, subject=widest.subject)
    figures = {**overall.iloc[0], "count": statuses.count(worst), "total": len(judged), "gap": gap}
    return Finding(f"verdict_{worst}", figures)


def on_errors(cases: pd.DataFrame, categories: pd.DataFrame, *, with_text: bool) -> Iterator[Finding]:
    """Yields the cases without a score, the weakest categories, and the wrong verdicts of each kind."""
    scored = cases[cases["score"].notna()]
    if len(scored) < len(cases):
        yield Finding("cases_unscored", {"count": len(cases) - len(scored), "total": len(cases)}, Severity.DATA_WARNING)
    wrong = scored[~scored["right"]]

    def example(among: pd.DataFrame) -> Finding | None:
        furthest = among["score"].where(among["kind"] == "harmful", -among["score"]).idxmin()
        text = shortened(" ".join(among["text"][furthest].split()), _MAX_QUOTED)
        return Finding("example", {"text": text}) if with_text else None

    # By the upper end of the interval, so that a category of two cases does not lead.
    for row in categories[categories["accuracy"] < 1].nsmallest(_MAX_CATEGORIES, "accuracy_high").itertuples():
        figures = {"wrong": 1 - row.accuracy, "n": row.n, "example": example(wrong[wrong["category"] == row.category])}
        yield Finding("weak_category", figures, Severity.MEASURED, row.category)
    for kind, part in wrong.groupby("kind"):
        figures = {"count": len(part), "total": (scored["kind"] == kind).sum(), "example": example(part)}
        yield Finding("wrong_cases", figures, Severity.MEASURED, kind)
    if len(wrong) and not with_text:
        yield Finding("texts_withheld")
