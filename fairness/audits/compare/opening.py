"""Writes what a comparison opens with: warnings, the verdict, the failed checks, what got worse and what got better."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairness.audits.compare.findings import (
    WORDING,
    change_finding,
    check_figures,
    inconclusive_finding,
    movement_clause,
    score_shift_finding,
)
from fairness.audits.compare.measures import KEYS
from fairness.audits.compare.movements import BETTER, CHANCE, PERFORMANCE, WORSE, Row, distinct
from fairness.audits.compare.score_shifts import shifted_groups
from fairness.audits.compare.step import Step
from fairness.core.findings import Finding
from fairness.core.layout import Block
from fairness.core.wording import format_number

# More sentences of one kind would push the other kinds off the first screen.
_MAX_SENTENCES = 4


@dataclass(frozen=True)
class Judged:
    """A step with its judged movements and checks."""

    step: Step
    movements: pd.DataFrame
    checks: pd.DataFrame

    def moved(self, effect: str, among: pd.DataFrame | None = None) -> list[Row]:
        """Returns the distinct movements with this effect: the surest in fairness, then performance, then the rest."""
        rows = self.movements if among is None else among
        rows = distinct(rows[rows["effect"] == effect], self.step.reading)
        is_overall = rows["kind"] == PERFORMANCE
        fairness, performance = rows[~is_overall].to_dict("records"), rows[is_overall].to_dict("records")
        return [*fairness[:1], *performance, *fairness[1:]]

    @property
    def failed(self) -> list[Row]:
        """The failures, in the order of the user's checks, and within a check the furthest from its limit first."""
        rows = self.checks[self.checks["status"] == "fail"]
        order = pd.DataFrame(
            {"check": pd.factorize(rows["check"])[0], "within": -(rows["value"] - rows["limit"]).abs()}
        )
        return list(rows.loc[order.sort_values(["check", "within"]).index].to_dict("records"))

    @property
    def surely(self) -> str:
        """The word that limits "worse" and "better" where changes are tested."""
        return "significantly " if self.step.separate else ""


def opening(warnings: Sequence[Finding], last: Judged, since_first: Judged | None) -> list[Block]:
    """Returns the blocks of sentences. `since_first` is the step from the first run, if that is not the baseline."""
    drifted = _drifted(last, since_first) if since_first else []
    shifted = shifted_groups(last.step.score_shifts, last.step.confidence)
    return [
        Block(heading="Read this first", role="warning", sentences=_words(warnings)),
        Block(role="verdict", sentences=_words([_verdict(last, since_first, drifted, len(shifted))])),
        _block("Failed checks", _failed_checks(last)),
        _block("What got worse", _worse(last, _drift(last, since_first, drifted) if since_first else [])),
        _block("What got better", _better(last)),
        _block("Whose scores shifted", _score_shifts(last, shifted, since_first)),
    ]


def _block(heading: str, findings: Sequence[Finding]) -> Block:
    return Block(heading=heading, sentences=_words(findings))


def _words(findings: Sequence[Finding]) -> list[str]:
    return list(map(WORDING.sentence, findings))


def _capped(findings: list[Finding], table: str) -> list[Finding]:
    """Returns the first few findings, and one that says where the others are."""
    left = len(findings) - _MAX_SENTENCES
    return findings if left <= 1 else [*findings[:-left], Finding("more", {"count": left, "table": table})]


def _verdict(last: Judged, since_first: Judged | None, drifted: list[Row], shifted: int) -> Finding:
    """Returns the one sentence that answers whether the last run is worse. The scores of `shifted` groups moved."""
    step, reading = last.step, last.step.reading
    overall = last.movements[last.movements["kind"] == PERFORMANCE]
    sides = None
    if reading.both_sides:
        shown = {
            side: {
                metric: format_number(value, reading.number_format) if pd.notna(value) else "unknown"
                for metric, value in zip(overall["metric"], overall[side], strict=True)
            }
            for side in ("before", "after")
        }
        sides = Finding("sides", {"text": reading.both_sides.format(**shown)})
    first = since_first.step.baseline.label if since_first else ""
    answer = _answer(last, first, drifted)
    is_quiet = answer.kind in ("verdict_chance", "verdict_slight", "verdict_unchanged")
    clauses = {"sides": sides, "shifted": Finding("shifted", {"groups": shifted}) if shifted and is_quiet else None}
    return Finding("verdict", {"baseline": step.baseline.label, "run": step.run.label, "answer": answer, **clauses})


def _answer(last: Judged, first: str, drifted: list[Row]) -> Finding:
    """Returns the verdict's main clause, on the gravest thing that happened."""
    reading, worse = last.step.reading, last.moved(WORSE)

    def about(rows: list[Row]) -> dict[str, object]:
        kinds = dict.fromkeys("performance" if row["kind"] == PERFORMANCE else "fairness" for row in rows)
        # A verdict that gives both sides of performance anyway does not give one of them twice.
        is_given = reading.both_sides and rows[0]["kind"] == PERFORMANCE
        change = None if is_given else Finding("detail", {"change": movement_clause(rows[0], reading)})
        return {"what": " and ".join(kinds), "change": change, "surely": last.surely}

    if failed := last.failed:
        figures = check_figures(failed[0], reading)
        others = Finding("other_failures", {"count": len(failed)}) if len(failed) > 1 else None
        is_told = worse and not last.step.misread and not (reading.both_sides and worse[0]["kind"] == PERFORMANCE)
        worst = Finding("and_worst", {"change": movement_clause(worse[0], reading)}) if is_told else None
        return Finding("verdict_failed", {**figures, "others": others, "worst": worst})
    if last.step.misread:
        return Finding("verdict_untrusted")
    if reading.degenerate:
        return Finding("verdict_degenerate", {"reason": reading.degenerate})
    if worse:
        gains = [row for row in last.moved(BETTER) if not (reading.both_sides and row["kind"] == PERFORMANCE)]
        gain = Finding("gain", {"change": movement_clause(gains[0], reading)}) if gains else None
        return Finding("verdict_worse", {**about(worse), "gain": gain})
    if drifted:
        change = movement_clause(drifted[0], reading)
        return Finding("verdict_drift", {"first": first, "change": change, "surely": last.surely})
    if better := last.moved(BETTER):
        return Finding("verdict_better", about(better))
    gaps = last.step.changes.loc[last.step.changes["level"] == "", "change"].dropna()
    if gaps.empty:
        return Finding("verdict_no_common_gap")
    if last.step.separate:
        return Finding("verdict_chance")
    return Finding("verdict_slight" if gaps.any() else "verdict_unchanged")


def _failed_checks(last: Judged) -> list[Finding]:
    """Returns a sentence for each failed check, and one for all that are inconclusive."""
    if last.checks.empty:
        return []
    reading = last.step.reading
    failed = [Finding("failed_check", check_figures(row, reading)) for row in last.failed]
    unsure = last.checks[last.checks["status"] == "inconclusive"]
    found = _capped(failed, "checks") or [Finding("no_failure")]
    return [*found, inconclusive_finding(unsure, reading)] if len(unsure) else found


def _worse(last: Judged, drift: list[Finding]) -> list[Finding]:
    """Returns what got worse. If nothing surely did, it gives a change whose own interval suggests so."""
    reading, rows = last.step.reading, last.movements
    if worse := last.moved(WORSE):
        return [*_capped([change_finding(row, reading) for row in worse], "movements"), *drift]
    suggestive = rows[(rows["direction"] == WORSE) & ((rows["change_low"] > 0) | (rows["change_high"] < 0))]
    doubtful = [change_finding(row, reading) for row in last.moved(CHANCE, suggestive)[:1]]
    none = Finding("none_worse", {"surely": last.surely, "baseline": last.step.baseline.label})
    return [none, *drift, *doubtful]


def _better(last: Judged) -> list[Finding]:
    """Returns what got better, and what that cost in performance."""
    reading = last.step.reading
    if reading.degenerate:
        return [Finding("no_repair", {"reason": reading.degenerate})]
    if not (better := last.moved(BETTER)):
        return [Finding("none_better", {"surely": last.surely, "baseline": last.step.baseline.label})]
    found = _capped([change_finding(row, reading) for row in better], "movements")
    price = [movement_clause(row, reading) for row in last.moved(WORSE) if row["kind"] == PERFORMANCE]
    return [*found, Finding("at_a_price", {"changes": price})] if price else found


def _drifted(last: Judged, since_first: Judged) -> list[Row]:
    """Returns what is worse than in the first run, unless the last step alone shows it or a look-alike of it."""
    told = last.movements[last.movements["effect"] == WORSE]
    known = set(told[KEYS].itertuples(index=False, name=None))
    return [row for row in since_first.moved(WORSE) if tuple(row[key] for key in KEYS) not in known]


def _drift(last: Judged, since_first: Judged, drifted: list[Row]) -> list[Finding]:
    """Returns the findings against the first run: its movements, and the checks that fail against it alone."""
    reading, first = last.step.reading, since_first.step.baseline.label
    known = {(row["check"], row["variable"]) for row in last.failed}
    checks = [
        Finding("drift_check", {**check_figures(row, reading), "first": first, "baseline": last.step.baseline.label})
        for row in since_first.failed
        if pd.notna(row["value"]) and (row["check"], row["variable"]) not in known and not since_first.step.misread
    ]
    return [*_capped([change_finding(row, reading, first) for row in drifted], "drift"), *checks[:_MAX_SENTENCES]]


def _score_shifts(last: Judged, shifted: pd.DataFrame, since_first: Judged | None) -> list[Finding]:
    """Returns the groups whose scores shifted in the last step, and then those that did so only since the first run."""
    found = [score_shift_finding(shifted, last.step.baseline.label)] if len(shifted) else []
    if since_first:
        slow, keys = shifted_groups(since_first.step.score_shifts, last.step.confidence), KEYS[:-1]
        slow = slow[~slow.set_index(keys).index.isin(shifted.set_index(keys).index)]
        found += [score_shift_finding(slow, since_first.step.baseline.label)] if len(slow) else []
    return found
