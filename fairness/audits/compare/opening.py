"""Writes what a comparison opens with: warnings, the verdict, the failed checks, what got worse and what got better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
from scipy.special import ndtri

from fairness.audits.compare.findings import (
    WORDING,
    change_finding,
    check_figures,
    headline_clause,
    inconclusive_findings,
    movement_clause,
    score_shift_finding,
)
from fairness.audits.compare.measures import KEYS
from fairness.audits.compare.movements import CHANCE, PERFORMANCE, Row, distinct
from fairness.audits.compare.score_shifts import NOTABLE_PSI, shifted_groups
from fairness.audits.compare.step import Step
from fairness.core.findings import Finding
from fairness.core.layout import Block
from fairness.core.wording import BETTER, WORSE, format_number

# More sentences of one kind would push the other kinds off the first screen.
_MAX_SENTENCES = 4
# Keeps the last digits of two equal changes from making one the larger.
_ROUNDING = 1 + 1e-9
_T = TypeVar("_T")
_FIGURE = [*KEYS, "reference"]


@dataclass(frozen=True)
class Judged:
    """A step with its judged movements and checks."""

    step: Step
    movements: pd.DataFrame
    checks: pd.DataFrame

    def moved(self, effect: str, among: pd.DataFrame | None = None) -> list[Row]:
        """Returns the distinct movements with this effect: the surest in fairness, then performance, then the rest."""
        rows = self.movements if among is None else among
        rows = distinct(rows[rows["effect"] == effect], self.step.reading).reset_index()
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
    def doubtful(self) -> list[Row]:
        """If nothing surely got worse, the first change whose own interval suggests so."""
        rows = self.movements
        suggestive = rows[(rows["direction"] == WORSE) & ((rows["change_low"] > 0) | (rows["change_high"] < 0))]
        return [] if self.moved(WORSE) else self.moved(CHANCE, suggestive)[:1]

    @property
    def surely(self) -> str:
        """The word that limits "worse" and "better" where changes are tested."""
        return "significantly " if self.step.separate else ""


def opening(warnings: Sequence[Finding], last: Judged, since_first: Judged | None) -> list[Block]:
    """Returns the blocks of sentences. `since_first` is the step from the first run, if that is not the baseline."""
    drifted = _drifted(last, since_first) if since_first else []
    shifted = shifted_groups(last.step.score_shifts, last.step.confidence)
    is_judged = bool(last.step.reading.ideals or not last.step.reading.searched_for)
    worse = _worse(last, _drift(last, since_first, drifted) if since_first else [])
    return [
        Block(heading="Read this first", role="warning", sentences=_words(warnings)),
        Block(role="verdict", sentences=_words([_verdict(last, since_first, drifted, len(shifted))])),
        _block("Failed checks", _failed_checks(last)),
        _block("What got worse", worse if is_judged else []),
        _block("What got better", _better(last) if is_judged else []),
        _block("Whose scores shifted", _score_shifts(last, since_first)),
    ]


def told(last: Judged, since_first: Judged | None) -> tuple[list[int], list[int]]:
    """Returns the labels of the rows that the opening's sentences speak of, in the movements of each step."""
    recent = [*_first_few(last.moved(WORSE)), *last.doubtful, *_first_few(last.moved(BETTER)), *_lost(last)]
    drifted = _first_few(_drifted(last, since_first)) if since_first else []
    return [row["index"] for row in recent], [row["index"] for row in drifted]


def _first_few(items: list[_T]) -> list[_T]:
    """Returns the items that get a sentence. A single one more takes no more room than a pointer to it."""
    return items if len(items) <= _MAX_SENTENCES + 1 else items[:_MAX_SENTENCES]


def _lost(last: Judged) -> list[Row]:
    """Returns the first gap that narrowed as it lost a group, if there is one."""
    rows = last.movements
    return list(distinct(rows[rows["lost"] != ""], last.step.reading).reset_index().to_dict("records")[:1])


def _block(heading: str, findings: Sequence[Finding]) -> Block:
    return Block(heading=heading, sentences=_words(findings))


def _words(findings: Sequence[Finding]) -> list[str]:
    return list(map(WORDING.sentence, findings))


def _capped(findings: list[Finding], table: str) -> list[Finding]:
    """Returns the first few findings, and one that says where the others are."""
    kept = _first_few(findings)
    left = len(findings) - len(kept)
    return [*kept, Finding("more", {"count": left, "table": table})] if left else kept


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
    answer = _answer(last, since_first, drifted)
    is_quiet = answer.kind in ("verdict_chance", "verdict_slight", "verdict_unchanged")
    clauses = {"sides": sides, "shifted": Finding("shifted", {"groups": shifted}) if shifted and is_quiet else None}
    lost = [{**row, "by": f" ({row['variable']})" if row["variable"] else ""} for row in _lost(last)]
    clauses["lost"] = Finding("lost", lost[0]) if lost else None
    return Finding("verdict", {"baseline": step.baseline.label, "run": step.run.label, "answer": answer, **clauses})


def _answer(last: Judged, since_first: Judged | None, drifted: list[Row]) -> Finding:
    """Returns the verdict's main clause, on the gravest thing that happened."""
    reading, worse = last.step.reading, last.moved(WORSE)
    first = since_first.step.baseline.label if since_first else ""
    drift = {"first": first, "change": headline_clause(drifted[0], since_first.step)} if since_first and drifted else {}

    def headline(row: Row) -> Finding:
        earlier = [format_number(each["before"], reading.number_format) for each in drifted if _key(each) == _key(row)]
        at_first = Finding("at_first", {"before": earlier[0], "first": first}) if earlier else None
        return headline_clause(row, last.step, at_first)

    def about(rows: list[Row]) -> dict[str, object]:
        kinds = dict.fromkeys("performance" if row["kind"] == PERFORMANCE else "fairness" for row in rows)
        # A verdict that gives both sides of performance anyway does not give one of them twice.
        is_given = reading.both_sides and rows[0]["kind"] == PERFORMANCE
        change = None if is_given else Finding("detail", {"change": headline(rows[0])})
        return {"what": " and ".join(kinds), "change": change, "surely": last.surely}

    if failed := last.failed:
        figures = check_figures(failed[0], reading)
        others = Finding("other_failures", {"count": len(failed)}) if len(failed) > 1 else None
        is_told = worse and not last.step.misread and not (reading.both_sides and worse[0]["kind"] == PERFORMANCE)
        worst = Finding("and_worst", {"change": headline(worse[0])}) if is_told else None
        if drift and not worse and not last.step.misread:
            worst = Finding("and_drift", drift)
        return Finding("verdict_failed", {**figures, "others": others, "worst": worst})
    if last.step.misread:
        return Finding("verdict_untrusted")
    if reading.degenerate:
        return Finding("verdict_degenerate", {"reason": reading.degenerate})
    if worse:
        gains = [row for row in last.moved(BETTER) if not (reading.both_sides and row["kind"] == PERFORMANCE)]
        gain = Finding("gain", {"change": movement_clause(gains[0], last.step)}) if gains else None
        return Finding("verdict_worse", {**about(worse), "gain": gain})
    if drift:
        return Finding("verdict_drift", {**drift, "surely": last.surely})
    if better := last.moved(BETTER):
        return Finding("verdict_better", about(better))
    if _lost(last):
        return Finding("verdict_no_worse", {"surely": last.surely})
    if reading.searched_for:
        named = " nor ".join(f"the {reading.label(metric)}" for metric in reading.ideals)
        return Finding("verdict_figures_chance", {"figures": named}) if named else Finding("verdict_unjudged")
    gaps = last.step.changes.loc[last.step.changes["level"] == "", "change"].dropna()
    if gaps.empty:
        return Finding("verdict_no_common_gap")
    if last.step.separate:
        return Finding("verdict_chance")
    return Finding("verdict_slight" if gaps.any() else "verdict_unchanged")


def _failed_checks(last: Judged) -> list[Finding]:
    """Returns a sentence for each failure, and one for each check that is inconclusive."""
    if last.checks.empty:
        return []
    reading = last.step.reading
    failed = [Finding("failed_check", check_figures(row, reading)) for row in last.failed]
    unsure = last.checks[last.checks["status"] == "inconclusive"]
    found = _capped(failed, "checks") or [Finding("no_failure")]
    return [*found, *_capped(list(inconclusive_findings(unsure, reading)), "checks")]


def _worse(last: Judged, drift: list[Finding]) -> list[Finding]:
    """Returns what got worse. If nothing surely did, it gives a change whose own interval suggests so."""
    if worse := last.moved(WORSE):
        return [*_capped([change_finding(row, last.step) for row in worse], "movements"), *drift]
    doubtful = [change_finding(row, last.step) for row in last.doubtful]
    none = Finding("none_worse", {"surely": last.surely, "baseline": last.step.baseline.label})
    return [none, *drift, *doubtful]


def _better(last: Judged) -> list[Finding]:
    """Returns what got better, and what that cost in performance."""
    reading = last.step.reading
    if reading.degenerate:
        return [Finding("no_repair", {"reason": reading.degenerate})]
    if not (better := last.moved(BETTER)):
        return [Finding("none_better", {"surely": last.surely, "baseline": last.step.baseline.label})]
    found = _capped([change_finding(row, last.step) for row in better], "movements")
    price = [movement_clause(row, last.step) for row in last.moved(WORSE) if row["kind"] == PERFORMANCE]
    return [*found, Finding("at_a_price", {"changes": price})] if price else found


def _key(row: Row) -> tuple[str, ...]:
    return tuple(row[key] for key in _FIGURE)


def _drifted(last: Judged, since_first: Judged) -> list[Row]:
    """Returns what is worse than in the first run, unless the last step alone accounts for it."""
    rows = last.movements
    recent = {_key(row): abs(row["change"]) for row in rows[rows["effect"] == WORSE].to_dict("records")}

    def least(row: Row) -> float:
        return float(min(abs(row[name]) for name in ("change", "change_low", "change_high") if pd.notna(row[name])))

    return [row for row in since_first.moved(WORSE) if least(row) > recent.get(_key(row), 0) * _ROUNDING]


def _drift(last: Judged, since_first: Judged, drifted: list[Row]) -> list[Finding]:
    """Returns the findings against the first run: its movements, and the changes that add up to more than a limit."""
    step, known = since_first.step, {(row["check"], row["variable"]) for row in last.failed}
    runs = {"first": step.baseline.label, "baseline": last.step.baseline.label}
    checks = [
        Finding("drift_check", check_figures(row, step.reading) | runs)
        for row in since_first.failed
        if row["metric"] != "psi" and (row["check"], row["variable"]) not in known and _is_sure(row, since_first)
    ]
    moved = [change_finding(row, step, runs["first"]) for row in drifted]
    return [*_capped(moved, "drift"), *checks[:_MAX_SENTENCES]]


def _is_sure(failure: Row, judged: Judged) -> bool:
    """Returns whether a change is still beyond its limit if its interval allows for the number of figures checked."""
    if pd.isna(failure["value"]) or judged.step.misread:
        return False
    tail = (1 - judged.step.confidence) / 2
    widening = ndtri(tail / (judged.checks["metric"] != "psi").sum()) / ndtri(tail)
    margin = abs(failure["value"] - failure["ci_low" if failure["value"] > failure["limit"] else "ci_high"])
    return bool(pd.isna(margin) or abs(failure["value"] - failure["limit"]) > margin * widening)


def _score_shifts(last: Judged, since_first: Judged | None) -> list[Finding]:
    """Returns the groups whose scores shifted, in the last step or else since the first run. Each is told once.

    A group whose failed check gives its PSI is left out. A check's limit counts for drift if it is the lower one.
    """
    known = {row["variable"] for row in _first_few(last.failed) if row["metric"] == "psi"}
    limits = [(last.step, NOTABLE_PSI)]
    if since_first:
        exceeded = [row["limit"] for row in since_first.failed if row["metric"] == "psi"]
        limits.append((since_first.step, min([NOTABLE_PSI, *exceeded])))
    found = []
    for step, limit in limits:
        groups = shifted_groups(step.score_shifts, step.confidence, limit)
        names = pd.Series([", ".join(filter(None, row)) for row in groups[KEYS[:-1]].to_numpy()], groups.index, object)
        if len(groups := groups[~names.isin(known)]):
            found.append(score_shift_finding(groups, step.baseline.label, limit))
        known.update(names)
    return found
