"""Picks what to tell the reader of a search for slices, and puts it into words. Only confirmed slices are named."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairness.audits.assess.interface import ROW_SENTENCES
from fairness.audits.slices.measures import Measured
from fairness.audits.slices.settings import SlicesSettings
from fairness.core.checks import check_label
from fairness.core.findings import Finding, Severity, Wording
from fairness.core.wording import format_number, shortened

# The rows in the denominator of each rate that does not count them all.
_COUNTED = {
    **dict.fromkeys(("tpr", "fnr"), "events"),
    **dict.fromkeys(("fpr", "tnr"), "non-events"),
    **dict.fromkeys(("ppv", "fdr"), "predicted events"),
    **dict.fromkeys(("npv", "false_omission_rate"), "predicted non-events"),
}
WORDING = Wording(
    {
        **ROW_SENTENCES,
        "slice": "Where {slice}, the {metric} is {value} {rows}, against {overall} overall. On held-out rows it is "
        "{difference} {direction} than in the rest ({confidence:g}% interval {low} to {high}).",
        "confirmed": "The {metric} is significantly {direction} in {count:#slice}{clearest} where {slice}: {value} "
        "{rows}, against {overall} overall.",
        "rows": "in {n:#row}",
        "counted_rows": "among the {counted:,} {noun} of its {n:#row}",
        "none": "No slice with a significantly {direction} {metric} was found. {missed}",
        "missed": "Among slices of {shape}, the search could have missed a difference of up to {typical} in one "
        "with {share:.0%} of the rows{smallest}. That says nothing of smaller slices or other sets of rows.",
        "missed_smallest": ", and {difference} in one with {percent:g}%",
        "missed_anything": "With so few rows or so little variation, even a large difference could have been missed.",
        "too_few": "Nothing could be searched: the {metric} rests on {rows:#row}, and no slice is sure to have the "
        "{needed:,} searched rows that it needs, with as many outside it.",
        "untrusted": "No slice can be trusted, since {reason}.",
        "blunt": "The search had too few rows to be thorough: a slice with a tenth of the rows could be twice as bad "
        "as the rest and be missed.",
        "cut_short": "More slices stand out than were tested, since top_k is {top_k}. Raise top_k to see them.",
        "unsearched": "{names:quoted} could not be searched: a slice needs {rows:,} of the searched rows, and "
        "the values are either too rare for that or the same in every row. Lower min_share, or leave it out.",
        "ids": "{names:quoted} looks like an ID. It was cut into ranges like any number, which tells only where in the "
        "numbering the rows lie. Leave it out unless that is meant.",
        "check": "The check {check} {verb}: {reason}.",
    }
)


def verdict_of(measured: Measured, misread: str | None) -> Finding:
    """Returns the one sentence that sums up the search."""
    outcome, confirmed = measured.outcome, measured.slices[measured.slices["confirmed"]]
    named = {"metric": outcome.metric.label, "direction": outcome.direction}
    if misread:
        return Finding("untrusted", {"reason": misread}, Severity.MISREAD_PREDICTIONS, rank=(math.inf,))
    if len(confirmed):
        clearest = ", most clearly" if len(confirmed) > 1 else ","
        figures = _slice_figures(measured, next(confirmed.itertuples())) | {"count": len(confirmed)}
        return Finding("confirmed", {**figures, "clearest": clearest}, Severity.SIGNIFICANT, rank=(-1,))
    if measured.detectable.empty:
        rows = outcome.searched + measured.search["held_out_rows"].iloc[0]
        return Finding("too_few", {**named, "rows": rows, "needed": outcome.min_rows}, Severity.SIGNIFICANT)
    return Finding("none", {**named, "missed": _missed(measured)}, Severity.MEASURED)


def _missed(measured: Measured) -> Finding:
    """Returns how large a difference could have been missed, in a typical slice and in the smallest."""
    typical, smallest = measured.typical, measured.detectable.iloc[0]
    if math.isnan(typical["difference"]):
        return Finding("missed_anything")
    size = "any" if math.isnan(smallest["difference"]) else f"of up to {measured.amount(smallest['difference'])}"
    clause = Finding("missed_smallest", {"difference": size, "percent": 100 * smallest["share"]})
    figures = {"typical": measured.amount(typical["difference"]), "share": typical["share"]}
    figures["shape"] = slice_shape(measured.outcome.longest)
    return Finding("missed", {**figures, "smallest": clause if smallest["share"] < typical["share"] else None})


def slice_shape(longest: int) -> str:
    """Returns which slices of up to `longest` conditions the table `detectable` speaks for."""
    return (f"up to {longest} conditions, each " if longest > 1 else "") + "a single value or range"


def _slice_figures(measured: Measured, row: Any) -> dict[str, object]:
    outcome = measured.outcome
    number_format = ".1%" if outcome.metric.is_rate else ".4g"
    if outcome.metric.is_rate and 0 < min(row.overall, 1 - row.overall) < 0.01:
        number_format = ".2%"
    low, high = sorted((outcome.sign * row.ci_low, outcome.sign * row.ci_high))
    rows = {"n": row.n, "counted": row.counted_n, "noun": _COUNTED.get(outcome.metric.name, "counted rows")}
    return {
        "slice": shortened(row.slice, 300),
        "rows": Finding("counted_rows" if row.counted_n < row.n else "rows", rows),
        "metric": outcome.metric.label,
        "direction": outcome.direction,
        "value": format_number(row.value, number_format),
        "overall": format_number(row.overall, number_format),
        "difference": measured.amount(abs(row.difference)),
        "low": measured.amount(low).removesuffix(" points"),
        "high": measured.amount(high).removesuffix(" points"),
    }


def slice_findings(measured: Measured, confidence: float) -> Iterator[Finding]:
    """Yields a finding for each confirmed slice."""
    for row in measured.slices[measured.slices["confirmed"]].itertuples():
        figures = {**_slice_figures(measured, row), "confidence": 100 * confidence}
        yield Finding("slice", figures, Severity.SIGNIFICANT, rank=(1,))


def search_findings(measured: Measured, checks: pd.DataFrame, settings: SlicesSettings) -> Iterator[Finding]:
    """Yields the findings on the features, on the search's limits, and on the checks that do not pass."""
    outcome = measured.outcome
    for name in outcome.ids:
        yield Finding("ids", {"names": name}, Severity.DATA_WARNING)
    if outcome.unsearched and outcome.candidates:
        yield Finding("unsearched", {"names": outcome.unsearched, "rows": outcome.min_rows}, Severity.DATA_WARNING)
    if outcome.is_cut_short:
        yield Finding("cut_short", {"top_k": settings.top_k}, Severity.SIGNIFICANT)
    if measured.is_blunt and measured.slices["confirmed"].any():
        yield Finding("blunt")
    for row in checks[checks["status"] != "pass"].itertuples():
        is_fail = row.status == "fail"
        verb = "fails" if is_fail else "is inconclusive" + ", which fails this strict run" * settings.strict
        reason = f"the figure is {row.value:.3g}"
        if row.ci_low < row.ci_high:
            reason += f", and could be {row.ci_low:.3g} to {row.ci_high:.3g}"
        if row.note:
            reason = f"it is {row.note}" if row.note.startswith("met") else row.note.replace("cannot", "it cannot", 1)
        severity = Severity.FAILED_CHECK if is_fail or settings.strict else Severity.SIGNIFICANT
        yield Finding("check", {"check": check_label(row.check), "verb": verb, "reason": reason}, severity)
