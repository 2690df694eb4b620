"""What a comparison of classifiers shows, and the wording of it."""

from collections.abc import Iterator, Mapping

import pandas as pd

from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.several.measures import AT_EQUAL_RATE
from fairness.core.findings import Finding, Severity, Wording
from fairness.core.result import Result
from fairness.core.wording import shortened

_CHANGE = "{challenger:.1%} against {champion:.1%} ({change:+.1P} points, {change_low:+.1P} to {change_high:+.1P}"
_TEMPLATES = {
    "better": "{subject} does better than {first}{overall}: {sides}{equal}.{harmed}",
    "worse": "{subject} does worse than {first}: {sides}{equal}.",
    "trade": "{subject} trades one error for the other against {first}: {sides}{equal}.{harmed}",
    "differs": "{subject} differs from {first}: {sides}{equal}.{harmed}",
    "alike": "Overall, {subject} and {first} differ by no more than chance on either side{groups}{equal}.",
    "overall": " overall",
    "harmed": " But {changes:first 3}.",
    "harmed_group": "for {subject} {side}",
    "in_groups": ", but they do differ for {groups:first 4}",
    "same": "{subject} and {first} give the same verdict on every sentence that both scored{equal}.",
    "innocent_flag_rate_moved": "it flags {more} innocent sentences ({challenger:.1%} against {champion:.1%})",
    "harmful_catch_rate_moved": "it catches {more} harmful sentences ({challenger:.1%} against {champion:.1%})",
    "equal_moved": ". At an equal false-positive rate it catches {points:.1f} points {more}",
    "equal_unsure": ". At an equal false-positive rate, the change in harm caught ({change:+.1P} points) may be chance",
    "innocent_flag_rate": "{subject}: innocent sentences flagged{where}, " + _CHANGE + "{chance}).",
    "harmful_catch_rate": "{subject}: harmful sentences caught{where}, " + _CHANGE + "{chance}).",
    AT_EQUAL_RATE: "{subject}: harmful sentences caught when both flag {equal_fpr:.1%} of innocent ones, "
    + _CHANGE
    + "{chance}).",
    "no_equal_rate": "{subject} cannot be compared at an equal false-positive rate: {note}.",
    "disagree": "{subject} and {first} disagree on {count:,} of {total:#sentence}, and {subject} is right on "
    "{right:,} of those.{example}",
    "example": " For example, only {right} gets this {kind} one right: “{text}”",
    "unpaired": "{subject} or {first} gave no score for {count:#sentence}, which count in no difference.",
    "failed": "{subject} fails {checks}{counts}.",
    "own_finding": "{subject}: {sentence}",
    "gate": "The exit code follows the checks of {gated}.",
    "gate_all": "The exit code follows the checks of every classifier. Set gate to name those that should count.",
}
WORDING = Wording(_TEMPLATES)
_MAX_GROUPS, _MAX_QUOTED = 3, 200


def verdict(name: str, first: str, tables: Mapping[str, pd.DataFrame]) -> Finding:
    """Returns how one classifier compares with the first.

    A gain on one side is `better` only if the other side was no worse as observed, or if the gain holds at an equal
    rate of false positives. Otherwise it may be no more than a stricter cutoff.
    """
    changes = tables["differences"]
    rows = changes[(changes["classifier"] == name) & changes["group"].isna()].set_index("metric")
    gains = _gains(rows.reset_index()).set_axis(rows.index)
    own, at_equal = gains[list(RATE_NAMES.values())], rows.loc[AT_EQUAL_RATE]
    moved = own[rows["significant"][own.index]]
    if moved.empty:
        agree = name not in set(tables["disagreements"]["classifier"]) and own.notna().all()
        kind = "same" if agree else "alike"
    elif moved.max() > 0 > moved.min():
        kind = "trade"
    else:
        sign = 1 if moved.iloc[0] > 0 else -1
        holds = (own * sign >= 0).all() or (at_equal["significant"] and at_equal["change"] * sign > 0)
        reverses = at_equal["significant"] and at_equal["change"] * sign < 0
        kind = "differs" if reverses or not holds else "better" if sign > 0 else "worse"
    sides = [_moved(metric, rows.loc[metric]) for metric in moved.index]
    figures = {**at_equal, "points": 100 * abs(at_equal["change"]), "more": "more" if gains.iloc[-1] > 0 else "less"}
    equal = Finding("equal_moved" if at_equal["significant"] else "equal_unsure", figures)
    known = pd.notna(at_equal["change"]) and (kind != "same" or at_equal["significant"])
    of_groups = changes[(changes["classifier"] == name) & changes["significant"] & changes["group"].notna()]
    groups = of_groups["group"].unique().tolist()
    harmed = _harmed(of_groups[~of_groups["metric"].isin(moved.index[moved < 0])])
    parts = {"first": first, "sides": sides, "equal": equal if known else None, "harmed": harmed}
    parts["overall"] = Finding("overall") if harmed else None
    parts["groups"] = Finding("in_groups", {"groups": groups}) if groups else None
    return Finding(kind, parts, subject=name)


def _gains(changes: pd.DataFrame) -> pd.Series:
    """Returns the changes, with the sign that makes fewer errors positive."""
    return changes["change"].mask(changes["metric"] == RATE_NAMES["innocent"], -changes["change"])


def _moved(metric: str, row: pd.Series) -> Finding:
    """Returns the clause that says which way one rate moved."""
    return Finding(f"{metric}_moved", {**row, "more": "more" if row["change"] > 0 else "fewer"})


def _harmed(of_groups: pd.DataFrame) -> Finding | None:
    """Returns the sentence on the groups that get more errors, the worst first. An overall gain can hide them."""
    gains = _gains(of_groups).sort_values(kind="stable")
    losses = [
        Finding("harmed_group", {"side": _moved(row["metric"], row)}, subject=row["group"])
        for _, row in of_groups.loc[gains.index[gains < 0]].iterrows()
    ]
    return Finding("harmed", {"changes": losses}) if losses else None


def on_pair(
    name: str, first: str, tables: Mapping[str, pd.DataFrame], total: int, *, with_text: bool
) -> Iterator[Finding]:
    """Yields one classifier's changes, overall and in the groups where they are largest, and its disagreements."""
    changes = tables["differences"][tables["differences"]["classifier"] == name]
    in_groups = changes[changes["group"].notna() & changes["significant"]]
    largest = in_groups.sort_values("change", key=abs, ascending=False, kind="stable").head(_MAX_GROUPS)
    for row in [*changes[changes["group"].isna()].to_dict("records"), *largest.to_dict("records")]:
        if pd.notna(row["change"]):
            where = f" for {row['group']}" if row["group"] else ""
            excludes_zero = row["change_low"] > 0 or row["change_high"] < 0
            chance = "; among so many changes, that may be chance" if excludes_zero and not row["significant"] else ""
            yield Finding(row["metric"], {**row, "where": where, "chance": chance}, Severity.MEASURED, name)
        elif row["metric"] == AT_EQUAL_RATE:
            yield Finding("no_equal_rate", {"note": row["note"]}, Severity.MEASURED, name)
    found = tables["disagreements"][tables["disagreements"]["classifier"] == name]
    if len(found):
        case = found.iloc[0]
        text, right = shortened(" ".join(case["text"].split()), _MAX_QUOTED), case["right"] == "challenger"
        example = Finding("example", {"right": name if right else first, "kind": case["kind"], "text": text})
        figures = {"first": first, "count": len(found), "total": total, "right": (found["right"] == "challenger").sum()}
        yield Finding("disagree", figures | {"example": example if with_text else None}, Severity.SIGNIFICANT, name)


def on_own_result(name: str, result: Result, *, gates: bool) -> Iterator[Finding]:
    """Yields the warnings of one classifier's own test, and the checks that it fails."""
    for block in result._layout.opening:
        for sentence in block.sentences if block.role == "warning" else ():
            yield Finding("own_finding", {"sentence": sentence}, Severity.DATA_WARNING, name)
    checks = result.tables["checks"]
    if failed := checks["check"][checks["status"] == "fail"].tolist():
        counts = "" if gates else ", which does not decide the exit code"
        yield Finding("failed", {"checks": failed, "counts": counts}, Severity.FAILED_CHECK, name)
