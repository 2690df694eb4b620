"""Builds the tables `differences`, `swaps` and `psi`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fairness.audits.models.metrics import AUC, DIRECTIONS, RATIO, UNCLEAR
from fairness.audits.models.pairing import Pairing
from fairness.audits.models.sums import BINS
from fairness.core.wording import BETTER, WORSE
from fairness.stats.estimate import FloatArray, finite_or_nan
from fairness.stats.paired import Change, changes
from fairness.stats.paired_extremes import gap_change, ratio_change
from fairness.stats.paired_stability import paired_stability

OVERALL, GAP, GROUP = "overall", "gap", "group"
_KEYS = ["model", "variable", "level"]
_FIGURES = ["champion", "challenger", "change", "change_low", "change_high"]
_DIFFERENCES = [*_KEYS, "metric", *_FIGURES, "n", "kind", "headline", "significant", "mark", "note"]
_SWAPS = ["n", "swapped_in", "swapped_out", "net", "swapped_in_share", "swapped_out_share"]
_SWAPS += ["swapped_in_event_rate", "swapped_out_event_rate"]
_PERFORMANCE = (AUC, "accuracy", "mae")
_ABOVE_ONE = "above 1 the reference is the worst off, so a higher ratio is not a fairer one"
Row = dict[str, object]


def differences(pairings: Sequence[Pairing], alpha: float) -> pd.DataFrame:
    """Returns each challenger's change in every figure: over all rows, in the gaps, and in each group.

    The limits have the risk `alpha` each. `significant` divides it among the challengers and the figures of a kind.
    """
    rows = [
        {"model": pairing.challenger.name, "variable": "", "level": "", "headline": False, "note": ""} | row
        for pairing in pairings
        for part in (_overall_rows, _gap_rows, _group_rows)
        for row in part(pairing, alpha, alpha / len(pairings))
    ]
    table = pd.DataFrame(rows, columns=_DIFFERENCES)
    return table.assign(**{name: finite_or_nan(table[name]) for name in _FIGURES})


def _row(metric: str, plain: Change, adjusted: Change, direction: int, doubt: str = "") -> Row:
    """Returns a change with its mark. One that is in `doubt` gets no mark."""
    significant = bool(adjusted.low > 0 or adjusted.high < 0) and bool(plain.low > 0 or plain.high < 0)
    words = {1: (BETTER, WORSE), -1: (WORSE, BETTER), 0: ("higher", "lower")}[direction]
    mark = "" if doubt or np.isnan(plain.value) else words[plain.value < 0] if significant else UNCLEAR
    figures = zip(_FIGURES, (plain.champion, plain.challenger, plain.value, plain.low, plain.high), strict=True)
    return {"metric": metric, **dict(figures), "significant": significant, "mark": mark}


def _direction(pairing: Pairing, metric: str) -> int:
    """Returns 1 if more of a group's figure is better, -1 if less is, and otherwise 0."""
    if metric == pairing.outcome and not pairing.classifies:
        return {"event": 1, "non_event": -1}.get(pairing.champion.favorable_side or "", 0)
    return DIRECTIONS.get(metric, 0)


def _overall_rows(pairing: Pairing, alpha: float, risk: float) -> Iterator[Row]:
    """Yields the changes over all rows. To give more people the favourable outcome is no merit of a model."""
    estimates, misread = pairing.estimates[None], pairing.misread[0]
    performance = [name for name in _PERFORMANCE if name in estimates]
    for metric, estimate in estimates.items():
        family = len(performance if metric in performance else estimates)
        direction = 0 if metric == pairing.outcome else _direction(pairing, metric)
        row = _row(metric, changes(estimate, alpha)[0], changes(estimate, risk / family)[0], direction, misread)
        yield row | {"n": estimate.rows[0], "kind": OVERALL, "headline": metric in (*performance, pairing.outcome)}


def _gap_rows(pairing: Pairing, alpha: float, risk: float) -> Iterator[Row]:
    """Yields the changes in the rows of `bias_metrics`. The `headline` ones decide whether a challenger is fairer."""
    for at, variable in enumerate(pairing.rows.variables):
        plain = {name: _gap(pairing, at, name, alpha) for name in pairing.gaps}
        headline = _headline_gaps(pairing, at, plain)
        for name in dict.fromkeys([*headline, *plain]):
            metrics = pairing.gaps[name]
            family = len(pairing.rows.variables) * len(headline if name in headline else plain)
            direction = DIRECTIONS[name] if name != RATIO or RATIO in headline else 0
            doubt = pairing.treats_all_alike(at, metrics)
            row = _row(
                name, plain[name], _gap(pairing, at, name, risk / family), direction, doubt or pairing.misread[0]
            )
            undefined = "too few groups have a value under both models, or the reference has none"
            notes = (
                doubt,
                undefined if np.isnan(plain[name].value) and not doubt else "",
                _ABOVE_ONE if name == RATIO and max(plain[name].champion, plain[name].challenger) > 1 else "",
                pairing.groups_lacking(at, metrics),
            )
            about = {"variable": variable.name, "n": sum(variable.rows), "kind": GAP, "headline": name in headline}
            yield row | about | {"note": "; ".join(filter(None, notes))}


def _headline_gaps(pairing: Pairing, at: int, gaps: Mapping[str, Change]) -> list[str]:
    """Returns the gaps that decide whether a challenger is fairer in the variable at this position.

    The ratio to a named reference overlooks the groups that fare better than it, whereas demographic parity does not.
    """
    if not pairing.classifies:
        return ["predictive_parity"]
    names = ["demographic_parity"]
    if pairing.champion.favorable_side and max(gaps[RATIO].champion, gaps[RATIO].challenger) <= 1:
        rates, reference = pairing.estimates[at][pairing.outcome].challenger, pairing.reference_of(at)
        names = [RATIO, *names] if reference is not None and (rates > rates[reference]).any() else [RATIO]
    return [name for name in (*names, "equalized_odds") if name in gaps]


def _gap(pairing: Pairing, at: int, name: str, alpha: float) -> Change:
    """Returns the change in one row of `bias_metrics` for the variable at this position."""
    estimates, reference = [pairing.estimates[at][each] for each in pairing.gaps[name]], pairing.reference_of(at)
    return ratio_change(estimates[0], alpha, reference) if name == RATIO else gap_change(estimates, alpha, reference)


def _group_rows(pairing: Pairing, alpha: float, risk: float) -> Iterator[Row]:
    """Yields each group's changes. The risk is divided among the groups of all variables."""
    family, misread = max(sum(len(each.levels) for each in pairing.rows.variables), 1), pairing.misread[0]
    for at, variable in enumerate(pairing.rows.variables):
        for metric, estimate in pairing.estimates[at].items():
            found = zip(variable.levels, changes(estimate, alpha), changes(estimate, risk / family), strict=True)
            for (level, plain, adjusted), rows in zip(found, estimate.rows, strict=True):
                note = "no rows count in it under one of the models" if np.isnan(plain.value) else ""
                about = {"variable": variable.name, "level": level, "n": rows, "kind": GROUP, "note": note}
                yield _row(metric, plain, adjusted, _direction(pairing, metric), misread) | about


def _groups(pairing: Pairing) -> Iterator[tuple[int | None, dict[str, object]]]:
    """Yields all rows and then each variable, as its position and the key columns of its groups."""
    yield None, {"model": pairing.challenger.name, "variable": "", "level": [""]}
    for at, variable in enumerate(pairing.rows.variables):
        yield at, {"model": pairing.challenger.name, "variable": variable.name, "level": list(variable.levels)}


@np.errstate(divide="ignore", invalid="ignore")
def swaps(pairings: Sequence[Pairing]) -> pd.DataFrame:
    """Returns who gains and who loses the favourable decision, or without `favorable`, the event. Amounts have none."""
    parts = []
    for pairing in (each for each in pairings if each.classifies):
        good = int(pairing.champion.favorable_side != "non_event")
        for at, keys in _groups(pairing):
            counts, columns = pairing.counts(at), dict[str, FloatArray]()
            for name, before, after in (("swapped_in", 1 - good, good), ("swapped_out", good, 1 - good)):
                weights = counts.weights[:, before, after]
                columns[name] = counts.rows[:, before, after].sum(axis=1).astype(np.int64)
                columns[f"{name}_share"] = weights.sum(axis=1) / counts.weights.sum(axis=(1, 2, 3))
                columns[f"{name}_event_rate"] = weights[:, 1] / weights[:, :2].sum(axis=1)
            n, net = counts.rows.sum(axis=(1, 2, 3)).astype(np.int64), columns["swapped_in"] - columns["swapped_out"]
            parts.append(pd.DataFrame(keys | columns | {"n": n, "net": net}))
    return _stacked(parts, _SWAPS)


def score_shifts(pairings: Sequence[Pairing], alpha: float) -> pd.DataFrame:
    """Returns the PSI of each challenger's predictions against the champion's, where its bins were counted."""
    parts = []
    for pairing in pairings:
        for at, keys in _groups(pairing):
            if (sums := pairing.sums.arrays.get((pairing.at, at, BINS))) is not None:
                found, weights = paired_stability(sums[0], sums[1], alpha), sums[0]
                largest = np.diagonal(weights, axis1=1, axis2=2).max(axis=1) / weights.sum(axis=(1, 2))
                figures = {"psi": found.value, "psi_low": found.low, "psi_high": found.high, "largest_bin": largest}
                parts.append(pd.DataFrame(keys | figures))
    return _stacked(parts, ["psi", "psi_low", "psi_high", "largest_bin"])


def _stacked(parts: list[pd.DataFrame], numbers: list[str]) -> pd.DataFrame:
    """Returns the parts as one table, which has its columns even without rows."""
    empty = pd.DataFrame(columns=[*_KEYS, *numbers]).astype(dict.fromkeys(numbers, float))
    return pd.concat(parts, ignore_index=True)[list(empty)] if parts else empty
