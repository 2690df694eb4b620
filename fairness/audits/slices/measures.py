"""Computes the tables of a search for slices, and the figures that its checks are judged on."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.slices.confirming import Tests, compare_sides
from fairness.audits.slices.outcome import Outcome
from fairness.audits.slices.power import Spread, detectable_difference, smallest_sure_share
from fairness.audits.slices.settings import CHECKED, SlicesSettings
from fairness.audits.slices.sums import Sums
from fairness.core.checks import Check, Measurement, evaluate_checks, parse_check
from fairness.core.wording import format_number, listed, quoted
from fairness.stats.estimate import BoolArray, confidence_interval, finite_or_nan

# The table `detectable` has these sizes of slice, beside the smallest. A clean result is judged at a tenth.
_SHARES, TYPICAL_SHARE = (0.05, 0.1, 0.25), 0.1
# However rare the errors are, a search that would see a rate rise by this much is sharp enough for a check to pass.
_SMALL_DIFFERENCE_OF_RATES = 0.02
_CHECK_COLUMNS = ("check", "status", "metric", "value", "ci_low", "ci_high", "limit", "note")


@dataclass(frozen=True)
class Measured:
    """The tables `slices`, `search` and `detectable`, and what they were made from."""

    outcome: Outcome
    spread: Spread
    slices: pd.DataFrame
    search: pd.DataFrame
    detectable: pd.DataFrame

    @property
    def typical(self) -> pd.Series:
        """The row of `detectable` for a tenth of the rows, or for the smallest slice if that is larger."""
        return self.detectable[self.detectable["share"] >= TYPICAL_SHARE].iloc[0]

    @property
    def is_blunt(self) -> bool:
        """Whether a `typical` slice could be twice as bad as all rows and be missed.

        For a rate, that is twice its rarer side, and for values of either sign, one standard deviation more.
        """
        mean = self.spread.mean
        if self.spread.is_rate:
            twice = max(min(mean, 1 - mean), _SMALL_DIFFERENCE_OF_RATES)
        else:
            twice = self.spread.deviation if self.spread.is_signed else mean
        return self.detectable.empty or not self.typical["difference"] <= twice

    def amount(self, difference: float) -> str:
        """Returns the size of a difference in the metric, in words."""
        return f"{difference * 100:.1f} points" if self.spread.is_rate else format_number(difference, ".3g")


def measure(outcome: Outcome, confidence: float) -> Measured:
    """Returns the figures of the slices, and what the search could have missed."""
    held_out = Sums(outcome.held_out.n[1:], outcome.held_out.by_size[1:])
    tests = compare_sides(held_out, outcome.center, confidence, is_rate=outcome.metric.is_rate)
    spread, slices = _spread(outcome), _slices(outcome, tests, confidence)
    # With `direction` lower, the ends of an interval change places.
    ends = np.sort(outcome.sign * np.array([tests.joint.low, tests.joint.high]), axis=0)
    is_known = ~np.isnan(tests.joint.value)
    low, high = np.where(is_known, ends, [[-np.inf], [np.inf]]).max(axis=1) if is_known.any() else (np.nan, np.nan)
    largest = (outcome.sign * tests.joint.value[is_known]).max() if is_known.any() else np.nan
    search = {
        "metric": outcome.metric.name,
        "label": outcome.metric.label,
        "direction": outcome.direction,
        "n": int(outcome.all_rows.n[0]),
        "overall": spread.mean,
        "searched_rows": outcome.searched,
        "held_out_rows": int(outcome.held_out.total(0, 0)[0, 0]),
        "candidates": outcome.candidates,
        "tested_slices": len(slices),
        "confirmed_slices": int(slices["confirmed"].sum()),
        "difference": largest,
        "difference_low": low,
        "difference_high": high,
    }
    detectable = _detectable(outcome, spread, confidence)
    search |= _compared_values(outcome, tests, detectable, confidence)
    return Measured(outcome, spread, slices, pd.DataFrame([search]), detectable)


def _compared_values(outcome: Outcome, tests: Tests, detectable: pd.DataFrame, confidence: float) -> dict[str, float]:
    """Returns the interval of the overall value, and the worst held-out value of a confirmed slice with its interval.

    Without a confirmed slice the worst value is the overall one. Its interval reaches as far as a slice that the
    search could have missed, so that a slice which only one of two searches finds is not taken for a change.
    """
    tail, is_rate, confirmed = (1 - confidence) / 2, outcome.metric.is_rate, _is_confirmed(outcome, tests, confidence)
    everyone = compare_sides(outcome.all_rows, outcome.center, confidence, is_rate=is_rate).inside.take([0])
    overall = confidence_interval(everyone, tail)
    slices = confidence_interval(tests.inside, tail / max(len(confirmed), 1)).take(np.flatnonzero(confirmed))
    value, *ends = (
        outcome.sign * np.append(getattr(overall, name), getattr(slices, name)) for name in ("value", "low", "high")
    )
    missed = detectable["difference"].fillna(np.inf).iloc[0] if len(detectable) else np.inf
    near, far = np.minimum(*ends).max(), max(np.maximum(*ends).max(), value.max() + missed)
    low, high = np.clip(np.sort(outcome.sign * np.array([near, far])), *everyone.bounds)
    return {
        "overall_low": overall.low[0],
        "overall_high": overall.high[0],
        "worst_value": outcome.sign * value.max(),
        "worst_value_low": float(finite_or_nan(low)),
        "worst_value_high": float(finite_or_nan(high)),
    }


def _is_confirmed(outcome: Outcome, tests: Tests, confidence: float) -> BoolArray:
    return (tests.p_adjusted < 1 - confidence) & (outcome.sign * tests.difference.value > 0)


def _slices(outcome: Outcome, tests: Tests, confidence: float) -> pd.DataFrame:
    """Returns the table `slices`: the confirmed ones first, and otherwise in the order in which they were found."""
    n, value = outcome.all_rows.n, outcome.center + outcome.all_rows.mean_distance()[:, 0]
    table = pd.DataFrame(
        {
            "slice": pd.Series(outcome.words, dtype=object),
            "where": pd.Series(outcome.sql, dtype=object),
            "n": n[1:].astype(np.int64),
            "counted_n": outcome.all_rows.total(0, 0)[1:, 0].astype(np.int64),
            "share": n[1:] / n[0],
            "value": value[1:],
            "overall": value[0],
            "held_out_n": tests.inside.rows.astype(np.int64),
            "held_out_value": tests.inside.value,
            "held_out_rest": tests.outside.value,
            "difference": tests.difference.value,
            "ci_low": tests.difference.low,
            "ci_high": tests.difference.high,
            "p_value": tests.p_value,
            "p_adjusted": tests.p_adjusted,
            "confirmed": _is_confirmed(outcome, tests, confidence),
        }
    )
    return table.sort_values("confirmed", ascending=False, kind="stable", ignore_index=True)


def _spread(outcome: Outcome) -> Spread:
    sums, metric = outcome.all_rows, outcome.metric
    rows, weight, squares = (sums.total(power, 0)[0, 0] for power in range(3))
    mean, (plain, second, third) = sums.mean_distance()[0, 0], (sums.total(0, at)[0, 0] / rows for at in (1, 2, 3))
    variance = max(second - plain**2, 0)
    skewness = (third - 3 * plain * second + 2 * plain**3) / variance**1.5 if variance else 0
    # Heavy rows may vary more than the others.
    weighted = (sums.total(2, 2)[0, 0] - 2 * mean * sums.total(2, 1)[0, 0]) / squares + mean**2
    deviation, efficiency = math.sqrt(max(variance, weighted)), weight**2 / squares / rows
    return Spread(
        outcome.center + mean, deviation, skewness, outcome.skewness, efficiency, metric.is_rate, metric.is_signed
    )


def _detectable(outcome: Outcome, spread: Spread, confidence: float) -> pd.DataFrame:
    """Returns, for slices of several sizes, the difference that would have been found. It is null if none would."""
    smallest = smallest_sure_share(outcome.min_rows, outcome.searched)
    shares = [smallest, *(share for share in _SHARES if share > smallest)]
    shares = shares if outcome.candidates and smallest <= 0.5 else []
    tail = (1 - confidence) / 2
    found = [
        detectable_difference(spread, each, outcome.searched, outcome.cost, outcome.blur, tail, outcome.sign)
        for each in shares
    ]
    table = pd.DataFrame({"share": shares, "difference": found}, dtype=float)
    return table.replace(np.inf, np.nan)


def check_table(measured: Measured, settings: SlicesSettings, misread: str | None) -> pd.DataFrame:
    """Returns the `checks` table. If the predictions cannot be trusted, every check fails."""
    found = [_measurement(parse_check(text, CHECKED), measured) for text in settings.checks]
    return evaluate_checks(
        [replace(each, at_best="fail", note=misread) if misread else each for each in found], _CHECK_COLUMNS
    )


def _measurement(check: Check, measured: Measured) -> Measurement:
    """Returns a check's figure, with the reason if the search was not thorough enough for it to pass."""
    outcome, search = measured.outcome, measured.search.iloc[0]
    if check.metric == "excluded_share":
        return Measurement(check, outcome.excluded_share)
    if measured.detectable.empty and not search["confirmed_slices"]:
        return Measurement(check, math.nan, "no slice of these features has enough rows")
    incomplete = ""
    if outcome.is_cut_short:
        incomplete = "more slices stand out than top_k lets the search test"
    elif outcome.unsearched:
        incomplete = f"{listed(map(quoted, outcome.unsearched))} could not be searched"
    if check.metric == "confirmed_slices":
        if measured.is_blunt:
            incomplete = "there are too few rows to rule out a large slice that is twice as bad"
        return Measurement(check, search["confirmed_slices"], incomplete=incomplete)
    # A slice that was not found may lie where the confirmed ones overlap, and be a little worse still.
    known = (outcome.sign * measured.slices["difference"])[measured.slices["confirmed"]].sum()
    hidden = known + measured.detectable["difference"].iloc[0] if len(measured.detectable) else math.nan
    if math.isnan(hidden) or not check.is_met(hidden):
        size = "any difference" if math.isnan(hidden) else f"a difference of {measured.amount(hidden)}"
        incomplete = f"{size} in a small slice could have been missed; raise min_share or search_rows"
    if not search["tested_slices"]:
        return Measurement(check, 0, "no slice is worse than the rest", incomplete=incomplete)
    interval = (search["difference_low"], search["difference_high"])
    note = "no held-out row lies in a slice" if math.isnan(search["difference"]) else ""
    return Measurement(check, search["difference"], note, interval, incomplete=incomplete)
