"""Findings on what `top` selected: its decision, ties, rounding, jobs with too few rows, and rows without a job."""

import math
from collections.abc import Iterator

import pandas as pd

from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import quoted
from fairness.tables.schema import same_name

# If this share of the selected rows is there for another reason than its rank, the conclusions may change.
_MANY = 0.05
# A top that may be the wrong end of the scores comes before all other warnings on the data.
_FIRST = (-3,)

SENTENCES = {
    "top_is_unfavorable": "The top {top} are the rows with the highest {subject}, and they get the unfavourable "
    "decision. All the others, {share:share} of the rows, get the favourable one. If you meant to pick the lowest "
    "{subject}, as with a rank or a risk, these figures describe another decision: give its negative as score, with "
    "higher_score_means={favorable}.",
    "top_ties": "Rows that tie with the last one in the top {top} are all included, so it has {selected:#row} instead "
    "of {places:,}{most}. If ties were broken when the decisions were made, assess those with decision.",
    "top_most_ties": ". Ties add the most for {where}: {rows:#row}",
    "top_rounded": "The top {top} is rounded up to whole rows for each {columns}, which makes it {share:share} of the "
    "rows used.",
    "top_takes_all": "The top {top} takes every row{where}, so the scores decide nothing for {rows:#row}, "
    "{share:share} of those used.",
    "top_in": " for {contests:first 3}",
    "top_within_missing": "{subject} is missing in {rows:#row}, {share:share} of those used. They compete with each "
    "other for a top {top} of their own. To leave them out, use where.",
    "top_within_group": "The top is taken within each {subject}, which is also compared. Its selection rates then "
    "follow from that rule, and say nothing of the scores.",
    "top_unweighted": "The top {top} counts rows, whatever their weight. The rates are weighted, so the overall rate "
    "may differ from it.",
}


def top_findings(cutoffs: pd.DataFrame, settings: AssessSettings, roles: Roles) -> Iterator[Finding]:
    """Yields what is unusual in the table `top_cutoffs`. It is a warning if it concerns many of the selected rows."""
    selected, used = int(cutoffs["selected"].sum()), int(cutoffs["rows"].sum())
    named = {"by_value": settings.by, "within_value": settings.top_within}
    columns = {column: name for column, name in named.items() if name}

    def finding(kind: str, affected: float, subject: str = "", **figures: object) -> Finding:
        severity = Severity.DATA_WARNING if affected >= _MANY * selected else Severity.NOTE
        return Finding(kind, {"top": settings.top, **figures}, severity, subject, (-affected / selected,))

    def where(at: int) -> str:
        return ", ".join(f"{name} {quoted(cutoffs[column][at])}" for column, name in columns.items())

    if settings.favorable_side not in (None, settings.higher_score_means or "event"):
        column = roles.design.predicted[roles.design.event_position]
        figures = {"top": settings.top, "share": 1 - selected / used, "favorable": settings.favorable_side}
        yield Finding("top_is_unfavorable", figures, Severity.DATA_WARNING, column, _FIRST)
    tied = (cutoffs["selected"] - cutoffs["wanted"]).clip(lower=0)
    if added := int(tied.sum()):
        most = Finding("top_most_ties", {"where": where(int(tied.argmax())), "rows": tied.max()}) if columns else None
        yield finding("top_ties", added, selected=selected, places=selected - added, most=most)
    wanted = int(cutoffs["wanted"].sum())
    if settings.top_share and (added := wanted - math.ceil(settings.top_share * used)) >= _MANY * selected:
        yield finding("top_rounded", added, columns=list(columns.values()), share=wanted / used)
    whole = cutoffs[cutoffs["wanted"] >= cutoffs["rows"]]
    if rows := int(whole["rows"].sum()):
        some = Finding("top_in", {"contests": list(map(where, whole.index))}) if len(whole) < len(cutoffs) else None
        yield finding("top_takes_all", rows, where=some, rows=rows, share=rows / used)
    if within := settings.top_within:
        missing = cutoffs[cutoffs["within_value"] == MISSING_LEVEL]
        if rows := int(missing["rows"].sum()):
            yield finding("top_within_missing", missing["selected"].sum(), within, rows=rows, share=rows / used)
        if any(same_name(within, axis.field.name) for each in roles.grouping_sets for axis in each.crossed):
            yield finding("top_within_group", selected, within)
    if roles.weight and settings.top_share:
        yield finding("top_unweighted", 0)
