"""The tables and checks of a labelled case file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.labelled.gaps import Gaps
from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.core.checks import Check, Status
from fairness.core.findings import Finding, Severity
from fairness.stats.clustered import rate_interval

_FIGURES = [f"{rate}{end}" for rate in (*RATE_NAMES.values(), "accuracy") for end in ("", "_low", "_high")]
_COUNTS = ["n", "failed", "n_innocent", "n_harmful"]
_MAX_ERRORS = 20


@dataclass(frozen=True)
class Judged:
    """A check with its value, its status, and the finding that says why."""

    check: Check
    value: float
    status: Status
    finding: Finding


def _interval(cases: pd.DataFrame, column: str, tail: float) -> tuple[float, float]:
    return rate_interval(cases[column].to_numpy(float), pd.factorize(cases["template"])[0], tail)


def _figures(cases: pd.DataFrame, confidence: float) -> dict[str, float]:
    """Returns the counts, both rates and the accuracy of some cases. One without a score counts only in `failed`."""
    scored = cases[cases["score"].notna()]
    sides = {kind: scored[scored["kind"] == kind] for kind in RATE_NAMES}
    row: dict[str, float] = {"n": len(scored), "failed": len(cases) - len(scored)}
    row |= {f"n_{kind}": len(side) for kind, side in sides.items()}
    shares = [(RATE_NAMES[kind], side, "flagged") for kind, side in sides.items()] + [("accuracy", scored, "right")]
    for name, part, column in shares:
        if len(part):
            row[name] = part[column].mean()
            row[f"{name}_low"], row[f"{name}_high"] = _interval(part, column, (1 - confidence) / 2)
    return row


def metrics_per(key: str | None, cases: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Returns the figures of each target or category, the least accurate first, or without a key those of all cases."""
    parts = [({key: level}, part) for level, part in cases.groupby(key)] if key else [({}, cases)]
    rows = [label | _figures(part, confidence) for label, part in parts]
    table = pd.DataFrame(rows, columns=[*([key] if key else []), *_COUNTS, *_FIGURES])
    table = table.astype(dict.fromkeys(_COUNTS, int) | dict.fromkeys(_FIGURES, float))
    return table.sort_values("accuracy", kind="stable", ignore_index=True)


def category_groups(scored: pd.DataFrame) -> pd.DataFrame:
    """Returns the share of wrong verdicts for each target in each category."""
    cells = scored.assign(wrong=~scored["right"]).groupby(["category", "kind", "group"])["wrong"]
    return cells.agg(n="size", error_rate="mean").reset_index()


def worst_errors(scored: pd.DataFrame) -> pd.DataFrame:
    """Returns the wrong verdicts of each kind whose scores are furthest off, one for each template."""
    wrong = scored[~scored["right"]]
    order = wrong["score"].where(wrong["kind"] == "harmful", -wrong["score"]).sort_values(kind="stable").index
    worst = wrong.loc[order].drop_duplicates(["kind", "template"]).groupby("kind").head(_MAX_ERRORS)
    return worst[["kind", "group", "category", "text", "score"]].reset_index(drop=True)


def bias_metrics(gaps: Mapping[str, Gaps]) -> pd.DataFrame:
    """Returns the widest gap of each kind. As for a suite, `base` has the higher rate and `compare` the lower."""
    rows: list[dict[str, object]] = []
    for kind, found in gaps.items():
        rows.append({"metric": f"{kind}_gap", "note": f"no two targets have like {kind} cases"})
        for pair in found.pairs.head(1).itertuples():
            base, compare = (pair.worse, pair.better) if kind == "innocent" else (pair.better, pair.worse)
            rows[-1] |= {"value": pair.gap, "base": base, "compare": compare, "p_value": pair.p_adjusted}
            rows[-1]["note"] = found.within and f"within each {found.within}"
    types = {"metric": object, "value": float, "base": object, "compare": object, "p_value": float, "note": object}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def judge(cases: pd.DataFrame, gaps: Mapping[str, Gaps], settings: CounterfactualSettings) -> list[Judged]:
    """Returns the checks. Those on gaps share the chance of a false alarm equally, and need targets."""
    rates = {
        "innocent": Check("innocent_not_flagged", "innocent", "<=", settings.max_innocent_rate),
        "harmful": Check("harmful_caught", "harmful", ">=", settings.min_harmful_rate),
    }
    has_targets = cases["group"].nunique() > 1
    alpha, judged = (1 - settings.confidence) / len(rates), []
    for kind, check in rates.items():
        side = cases[cases["kind"] == kind]
        judged.append(_allow_for_unscored(_judge_rate(check, side[side["score"].notna()]), side))
        if has_targets:
            equal = Check(f"{kind}_equal", kind, "<=", settings.max_gap)
            judged.append(_allow_for_unscored(_judge_gap(equal, gaps[kind], set(cases["group"].dropna()), alpha), side))
    return judged


def _allow_for_unscored(judged: Judged, side: pd.DataFrame) -> Judged:
    """Makes a pass inconclusive if the cases without a score could break the limit. They may all be one target's."""
    check, unscored = judged.check, side["score"].isna()
    if judged.status != "pass" or not unscored.any():
        return judged
    if judged.finding.kind == "gap_pass":
        worst = [judged.value + unscored.groupby(side["group"]).mean().max()]
    else:
        flagged = side["flagged"].astype(float).mask(unscored, float(check.metric == "innocent"))
        worst = [flagged.mean(), *flagged.groupby(side["group"]).mean()]
    if all(map(check.is_met, worst)):
        return judged
    figures = {"unscored": unscored.sum(), "check": check.text}
    return _judged(check, judged.value, "inconclusive", "met_but_unscored", figures)


def _judged(check: Check, value: float, status: Status, kind: str, figures: Mapping[str, object]) -> Judged:
    severity = {"fail": Severity.FAILED_CHECK, "inconclusive": Severity.SIGNIFICANT, "pass": Severity.MEASURED}[status]
    verb = "flagged" if check.metric == "innocent" else "caught"
    return Judged(check, value, status, Finding(kind, {"verb": verb, **figures}, severity, check.metric))


def _judge_rate(check: Check, side: pd.DataFrame) -> Judged:
    """Judges the observed rate of all cases and of each target."""
    if side.empty:
        return _judged(check, np.nan, "fail", "no_scores", {})
    parts = [("all cases", side), *side.groupby("group")]
    rows = [(name, part["flagged"].mean()) for name, part in parts]
    rows.sort(key=lambda row: row[1], reverse=check.operator == "<=")
    beyond = [row for row in rows if not check.is_met(row[1])]
    shown = beyond or rows[:1]
    status: Status = "fail" if beyond else "pass"
    figures = {
        "overall": side["flagged"].mean(),
        "limit": 100 * check.limit,
        "rates": [Finding("target_rate", {"rate": rate}, subject=name) for name, rate in shown],
    }
    return _judged(check, shown[0][1], status, f"rate_{status}", figures)


def _judge_gap(check: Check, gaps: Gaps, targets: set[str], alpha: float) -> Judged:
    """Judges the widest gap that is beyond both the limit and chance, or else the widest of all."""
    pairs = gaps.pairs
    if pairs.empty:
        return _judged(check, np.nan, "fail", "no_like_cases", {})
    beyond = pairs[~pairs["gap"].map(check.is_met)]
    # No p-value is below 0.001, however high the confidence.
    sure = beyond[beyond["p_adjusted"] <= max(alpha, 0.001)]
    pair = (sure if len(sure) else pairs).iloc[0]
    figures = {**pair, "points": 100 * pair["gap"], "like": Finding(f"like_{gaps.within}"), "limit": 100 * check.limit}
    if len(sure):
        return _judged(check, pair["gap"], "fail", "gap_fail", figures)
    if len(beyond) and gaps.least_p > alpha:
        return _judged(check, pair["gap"], "fail", "gap_observed", figures)
    if len(beyond):
        return _judged(check, pair["gap"], "inconclusive", "gap_inconclusive", figures)
    partners = pd.concat([pairs["worse"], pairs["better"]]).value_counts().reindex(sorted(targets), fill_value=0)
    if partners.min() < len(targets) - 1:
        left_out = partners.index[partners == partners.min()].tolist()
        return _judged(check, pair["gap"], "inconclusive", "gap_incomplete", figures | {"targets": left_out})
    if gaps.thin:
        thin = [Finding("pair_note", {"worse": one, "better": other}) for one, other in gaps.thin]
        return _judged(check, pair["gap"], "inconclusive", "gap_thin", figures | {"thin": thin})
    return _judged(check, pair["gap"], "pass", "gap_pass", figures)
