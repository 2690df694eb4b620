"""Says whether one challenger is fairer than the champion, how surely, and at what cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairness.audits.models.left_out import left_out_rows, possible_shifts
from fairness.audits.models.measures import GAP, GROUP, OVERALL
from fairness.audits.models.metrics import LABELS, RATES
from fairness.audits.models.pairing import Pairing
from fairness.core.findings import Finding, Severity
from fairness.core.wording import BETTER, WORSE, format_number

# A difference between two groups of this many standard errors is taken as real.
_CLEAR_Z = 2.58
# Further findings of one kind, for each challenger.
_MAX_OF_A_KIND = 2
Row = Mapping[Any, Any]


@dataclass(frozen=True)
class ChallengerReading:
    """One challenger's rows of `differences`. `level` is the confidence level in words."""

    pairing: Pairing
    rows: Sequence[Row]
    level: str

    def verdict(self) -> Finding:
        """Returns whether the challenger is fairer in the headline gaps, how surely, and what it costs."""
        pairing, headline = self.pairing, self._of_kind(GAP, headline=True)
        names = {"champion": pairing.champion.name}
        judged = sorted((row for row in headline if row["mark"]), key=_clarity, reverse=True)
        alike = pairing.treats_all_alike(None, (pairing.outcome,))
        if alike or not judged:
            reason = pairing.misread[0] or alike or headline[0]["note"]
            return Finding("not_judged", names | {"reason": reason}, subject=pairing.challenger.name)
        gain, loss = (next((self._gap(row) for row in judged if row["mark"] == mark), None) for mark in (BETTER, WORSE))
        kind = "mixed" if gain and loss else "fairer" if gain else "less_fair" if loss else "unclear"
        comparisons = len(headline) * (len(pairing.rows.models) - 1)
        clauses: list[object] = list(dict.fromkeys(_caveat(row) for row in headline if row["note"]))
        if gain and (other_rate := self._other_rate()):
            clauses.insert(0, other_rate)
        clauses += self._reversals()
        if gain and not any(self._outlasts_left_out_rows(row) for row in judged if row["mark"] == BETTER):
            clauses.append(f"{left_out_rows(pairing)} could undo the gain")
        figures = {
            "gain": gain,
            "loss": loss,
            "nearest": self._gap(judged[0]),
            "chance": Finding("by_chance", {"count": comparisons}) if _clarity(judged[0]) > 1 else None,
            "caveats": Finding("caveats", {"clauses": clauses}) if clauses else None,
            "cost": self._cost(),
        }
        return Finding(kind, names | figures, subject=pairing.challenger.name)

    def further(self) -> Iterator[Finding]:
        """Yields the warning on a gain that comes with another rate, the significant gaps, and the groups that lose."""
        pairing, model = self.pairing, {"model": self.pairing.challenger.name}
        moved = sorted(
            (row for row in self._of_kind(GAP) if row["mark"] in (BETTER, WORSE)), key=_clarity, reverse=True
        )
        # A rate that `equal_rate` could not match has a warning of its own.
        is_unwarned = pairing.classifies and pairing.challenger.rate_is_matched
        if is_unwarned and any(row["mark"] == BETTER for row in moved) and (other_rate := self._other_rate()):
            yield self._rate_warning(other_rate)
        for rank, mark in ((0, WORSE), (2, BETTER)):
            # The verdict has named the clearest of the headline gaps.
            named = next((row for row in moved if row["headline"] and row["mark"] == mark), None)
            for row in [row for row in moved if row["mark"] == mark and row is not named][:_MAX_OF_A_KIND]:
                figures = model | {"gap": self._gap(row), "mark": mark}
                yield Finding("further_gap", figures, Severity.SIGNIFICANT, rank=(rank,))
        groups = [
            Finding("group", self._figures(row) | {"level": row["level"]}, subject=row["variable"])
            for row in sorted(self._of_kind(GROUP), key=_clarity, reverse=True)
            if row["metric"] == pairing.outcome and row["mark"] == WORSE
        ]
        if groups:
            figures = model | {"label": LABELS[pairing.outcome], "groups": groups}
            yield Finding("group_loses", figures, Severity.SIGNIFICANT, rank=(1,))

    def _of_kind(self, kind: str, *, headline: bool = False) -> list[Row]:
        return [row for row in self.rows if row["kind"] == kind and (row["headline"] or not headline)]

    def _figures(self, row: Row) -> dict[str, object]:
        """Returns a row's numbers as text: rates in percent, amounts in four digits, and the rest in three decimals."""
        style = ".4g" if not self.pairing.classifies else ".1%" if row["metric"] in RATES else ".3f"
        before, after = (format_number(row[name], style) for name in ("champion", "challenger"))
        change, low, high = (_signed(row[name], style) for name in ("change", "change_low", "change_high"))
        has_limits = not np.isnan(row["change_low"] + row["change_high"])
        interval = Finding("interval" if has_limits else "no_interval", {"level": self.level, "low": low, "high": high})
        words = {"label": LABELS[row["metric"]], "unit": " points" if style == ".1%" else ""}
        return words | {"before": before, "after": after, "change": change, "interval": interval}

    def _gap(self, row: Row) -> Finding:
        label = "the gap in mean prediction" if row["metric"] == "predictive_parity" else LABELS[row["metric"]]
        return Finding("gap", self._figures(row) | {"label": label}, subject=row["variable"])

    def _cost(self) -> Finding:
        """Returns what happens to the AUC and accuracy, or to the error of amounts."""
        parts = []
        for row in reversed(self._of_kind(OVERALL, headline=True)):
            if row["metric"] != self.pairing.outcome and row["mark"]:
                parts.append(Finding("performance", self._figures(row) | {"verb": _verb(row)}))
        return Finding("cost", {"parts": parts}) if parts else Finding("cost_unknown")

    def _other_rate(self) -> Finding | None:
        """Returns a clause if the challenger gives people clearly more or less overall than the champion does."""
        pairing, (before, after) = self.pairing, self.pairing.outcomes
        figures = {"label": LABELS[pairing.outcome], "before": before, "after": after}
        kind = "other_rate" if pairing.classifies else "other_level"
        return Finding(kind, figures) if pairing.outcome_differs else None

    def _reversals(self) -> Iterator[Finding]:
        """Yields a clause for each variable whose two extreme groups have clearly changed places. A gap hides that."""
        pairing = self.pairing
        for at, variable in enumerate(pairing.rows.variables):
            own = pairing.estimates[at][pairing.outcome]
            if np.isnan(own.champion).all():
                continue
            low, high = ends = [int(np.nanargmin(own.champion)), int(np.nanargmax(own.champion))]
            before, after = (
                _CLEAR_Z * each[ends].sum() ** 0.5 for each in (own.champion_variance, own.challenger_variance)
            )
            if own.champion[high] - own.champion[low] > before and own.challenger[low] - own.challenger[high] > after:
                figures = {"low": variable.levels[low], "high": variable.levels[high], "label": LABELS[pairing.outcome]}
                yield Finding("reversal", figures, subject=variable.name)

    def _outlasts_left_out_rows(self, row: Row) -> bool:
        """Returns whether a change keeps its sign, whatever the challenger would do with the rows that are left out."""
        down, up = possible_shifts(self.pairing, row)
        return bool(row["change_low"] + down > 0 or row["change_high"] + up < 0)

    def _rate_warning(self, other_rate: Finding) -> Finding:
        pairing, rates = self.pairing, dict[str, Any](other_rate.figures)
        can_move = not pairing.challenger.design.hard_decisions
        figures = rates | {
            "champion": pairing.champion.name,
            "decision": swapped_decision(pairing),
            "direction": "more" if rates["after"] > rates["before"] else "fewer",
            "remedy": "Set equal_rate to compare them at the same rate."
            if can_move
            else "Its rate cannot be matched, so weigh the gain against that difference.",
        }
        return Finding("gain_with_other_rate", figures, Severity.DATA_WARNING, pairing.challenger.name)


def _caveat(row: Row) -> str:
    """Returns what a headline gap with a note lacks, as a clause."""
    if np.isnan(row["change"]):
        return f"{LABELS[row['metric']]} by {row['variable']} is undefined"
    return f"in {row['variable']}, {row['note']}"


def _verb(row: Row) -> str:
    """Returns what a figure does, in words that agree with the interval shown beside them."""
    verb = "rises" if row["change"] > 0 else "falls"
    if row["significant"]:
        return f"{verb} significantly"
    return f"{verb}, but not significantly" if _clarity(row) > 1 else "shows no clear change"


def _signed(value: float, style: str) -> str:
    """Returns a change with its sign. That of a rate is in points."""
    return ("+" if value > 0 else "") + format_number(value, {".1%": ".2P"}.get(style, style))


def _clarity(row: Row) -> float:
    """Returns a change over its margin on the side of 0. Above 1, its interval leaves out 0."""
    margin = row["change"] - row["change_low"] if row["change"] > 0 else row["change_high"] - row["change"]
    return float(abs(row["change"]) / margin) if margin > 0 else 0.0


def swapped_decision(pairing: Pairing) -> str:
    """Returns what a row gains by being swapped in, in words."""
    return "the favourable decision" if pairing.champion.favorable_side else "a prediction of the event"
