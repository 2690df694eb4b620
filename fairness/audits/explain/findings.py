"""Picks what to tell the reader of an explanation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairness.audits.explain.copies import is_reproduced, likely_copies
from fairness.audits.explain.estimated_groups import estimated_group_findings
from fairness.audits.explain.fitting import Fitted
from fairness.audits.explain.masking import Credit, masking_proxies
from fairness.audits.explain.measures import favorable_sign
from fairness.audits.explain.model_findings import model_findings
from fairness.audits.explain.settings import ALL_FEATURES, ROW_SHARES, ExplainSettings
from fairness.core.findings import Finding, Severity, by_importance
from fairness.core.wording import WORSE, counted, format_number, quoted
from fairness.stats.estimate import MIN_ROWS

Row = Mapping[Any, Any]
# A sentence names this many features, and none with a smaller share of the gap.
_NAMED_FEATURES, _NAMED_SHARE = 3, 0.05
# Each kind of sentence is said of at most this many groups of a variable. The tables have them all.
_GROUPS_TOLD = 3
# An odds ratio beyond this comes from an outcome that is nearly certain for most rows.
_EXTREME_ODDS = 100


@dataclass(frozen=True)
class Words:
    """How the target is spoken of: `target` is the figure whose gap is explained, and `event` what is counted."""

    target: str
    event: str
    is_binary: bool

    @classmethod
    def of(cls, fitted: Fitted, settings: ExplainSettings) -> "Words":
        design = fitted.design
        name = design.predicted[design.event_position]
        if not fitted.is_binary:
            return cls(quoted(name), "", is_binary=False)
        if settings.has_plain_target:
            event = f"{quoted(name)} = {' or '.join(map(quoted, settings.events))}"
        elif design.favorable_decisions and not design.response:
            event = "a favourable decision"
        else:
            event = f"being predicted as {quoted(design.event)}" if design.event else "being selected"
        return cls(f"the rate of {event}", event, is_binary=True)

    def number(self, gap: float, sign: str = "") -> str:
        return format_number(gap * 100 if self.is_binary else gap, f"{sign}.3g")

    def amount(self, gap: float, sign: str = "") -> str:
        """Returns a gap with its unit, which for a rate is points."""
        return self.number(gap, sign) + " points" * self.is_binary


@dataclass(frozen=True)
class Selection:
    """The findings of an explanation, each list with the most important first."""

    warnings: list[Finding]
    verdict: Finding
    others: list[Finding]


def select_findings(
    fitted: Fitted, tables: Mapping[str, pd.DataFrame], settings: ExplainSettings, of_rows: Sequence[Finding]
) -> Selection:
    """Returns the findings, with those `of_rows` that the reading of the table gave. Doubtful features lead."""
    words, gaps, masking = Words.of(fitted, settings), tables["adjusted_gaps"], masking_proxies(tables)
    sign = favorable_sign(fitted, settings)
    estimated = {fit.model.comparison.name for fit in fitted.fits if fit.model.comparison.is_estimated}
    verdicts, found = (
        [],
        [*of_rows, *model_findings(fitted, tables["features"], words.target), *_checks(tables["checks"])],
    )
    for variable, rows in gaps.groupby("variable", sort=False):
        masked = [each for each in masking if each.variable == variable]
        features = counted(len(fitted.features), "feature")
        features = quoted(fitted.features[0].name) if len(fitted.features) == 1 else features
        verdicts.append(
            _verdict(rows, words, sign, masked, features=features, confidence=f"{settings.confidence * 100:g}%")
        )
        found += _of_groups(rows, tables["contributions"], words)
        if variable not in estimated:
            found += _proxies(rows, tables["proxies"][tables["proxies"]["variable"] == variable], masked)
    verdict, *further = by_importance(verdicts)
    ranked = by_importance([*further, *found])
    warnings = [each for each in ranked if each.severity <= Severity.DATA_WARNING]
    # One for each variable leads. The same proxy often masks the gaps of its other groups too.
    leading = list({each.variable: each for each in reversed(masking)}.values())
    leading.sort(key=masking.index)
    others = [*ranked[len(warnings) :], *(_masking(each, words) for each in masking if each not in leading)]
    doubts = [*_copies(fitted, words), *(_masking(each, words) for each in leading)]
    return Selection([*doubts, *estimated_group_findings(fitted), *warnings], verdict, others)


def _masking(credit: Credit, words: Words) -> Finding:
    is_one = len(credit.features) == 1
    figures = vars(credit) | {
        "accounts": "accounts" if is_one else "together account",
        "it": "it" if is_one else "them",
    }
    if credit.masks_raw_gap:
        kind, figures["share"] = "masking", _share(credit.share)
    else:
        kind, figures["uncredited"] = "hiding", words.amount(credit.uncredited, "+")
    return Finding(kind if credit.features else f"joint_{kind}", figures, subject=credit.variable)


def _copies(fitted: Fitted, words: Words) -> Iterator[Finding]:
    """Yields one warning if the features reproduce the target in any variable's model."""
    names = list(dict.fromkeys(name for fit in fitted.fits for name in likely_copies(fit, fitted)))
    if names or any(map(is_reproduced, fitted.fits)):
        suspects = Finding("suspects", {"features": names}) if names else None
        yield Finding("reproduced", {"target": words.target, "suspects": suspects})


def _share(share: float) -> str:
    return "all" if share >= 1 else "none" if share <= 0 else f"{share:.0%}"


def _verdict(gaps: pd.DataFrame, words: Words, sign: int, masked: Sequence[Credit], **figures: object) -> Finding:
    """Returns a variable's largest significant gap, one against a group first, or else how large a gap may remain."""
    figures, significant = {**figures, "target": words.target}, gaps[gaps["significant"]]
    if significant.empty:
        allowed = gaps[["cautious_low", "cautious_high"]].abs().max(axis=1)
        gap: Row = gaps.iloc[int(allowed.argmax())].to_dict()
        proxies = list(dict.fromkeys(name for each in masked for name in each.features))
        figures |= {
            "size": words.amount(allowed.max()),
            "masked": Finding("masked" if proxies else "jointly_masked", {"features": proxies}) if masked else None,
        }
        return Finding(
            "none_remains", {**gap, **figures}, Severity.MEASURED, gap["variable"], (0, not masked, -allowed.max())
        )
    gap, *others = sorted(significant.to_dict("records"), key=lambda row: (row["mark"] != WORSE, -abs(row["adjusted"])))
    low, high = sorted(abs(gap[end]) for end in ("cautious_low", "cautious_high"))
    clauses = [Finding("other", {"level": row["level"], "size": words.number(row["adjusted"], "+")}) for row in others]
    worse = gap["level"] if gap["mark"] == WORSE else gap["reference"]
    figures |= {
        "size": words.amount(abs(gap["adjusted"])),
        "direction": "higher" if gap["adjusted"] > 0 else "lower",
        "low": words.number(low),
        "high": words.number(high),
        "raw": f"{words.number(abs(gap['raw']))} {'higher' if gap['raw'] > 0 else 'lower'}",
        "worse": Finding("worse", {"group": worse}) if sign else None,
        "others": Finding("others", {"groups": clauses}) if others else None,
    }
    rank = gap["mark"] != WORSE, -abs(gap["adjusted"])
    return Finding("remains", {**gap, **figures}, Severity.SIGNIFICANT, gap["variable"], rank)


def _of_groups(gaps: pd.DataFrame, contributions: pd.DataFrame, words: Words) -> Iterator[Finding]:
    """Yields what accounts for a variable's largest raw gaps, their odds ratios, and which groups are too small."""
    variable = gaps["variable"].iloc[0]
    told = gaps[gaps["raw_significant"] | gaps["significant"]].sort_values("raw", key=abs, ascending=False)
    told = told.sort_values("too_small", kind="stable")
    for place, gap in enumerate(told.head(_GROUPS_TOLD).to_dict("records")):
        parts = contributions[(contributions["variable"] == variable) & (contributions["level"] == gap["level"])]
        named = parts[parts["share"] >= _NAMED_SHARE].head(_NAMED_FEATURES).to_dict("records")
        if gap["raw_significant"] and named:
            clauses = [Finding("part", {**part, "size": words.number(part["contribution"], "+")}) for part in named]
            figures = {**gap, "raw": words.amount(gap["raw"], "+"), "parts": clauses}
            yield Finding("accounts", figures, Severity.MEASURED, variable, (place - 0.5,))
        if pd.notna(gap.get("odds_ratio")):
            figures = {**gap, "event": words.event, "effect": words.amount(gap["marginal_effect"], "+")}
            is_extreme = not 1 / _EXTREME_ODDS < gap["odds_ratio"] < _EXTREME_ODDS
            figures["extreme"] = Finding("extreme_odds") if is_extreme else None
            yield Finding("odds", figures, Severity.MEASURED, variable, (place + 0.25,))
    if gaps["too_small"].any():
        yield Finding("too_small", {"levels": list(gaps["level"][gaps["too_small"]])}, Severity.DATA_WARNING, variable)


def _proxies(gaps: pd.DataFrame, proxies: pd.DataFrame, masked: Sequence[Credit]) -> Iterator[Finding]:
    """Yields a variable's strong proxies that mask no gap, and the groups for which none could be measured."""
    variable, strong = gaps["variable"].iloc[0], proxies[proxies["strong"]].sort_values("auc", ascending=False)
    for level, rows in list(strong.groupby("level", sort=False))[:_GROUPS_TOLD]:
        told = [ALL_FEATURES, *(name for each in masked if each.level == level for name in each.features)]
        gap, untold = gaps[gaps["level"] == level].to_dict("records")[0], rows[~rows["feature"].isin(told)]
        pair = {"level": level, "reference": gap["reference"]}
        if len(untold):
            figures = {**pair, "features": list(untold["feature"]), "auc": untold["auc"].max()}
            yield Finding("proxy", figures, Severity.MEASURED, variable, (-1,))
        elif list(rows["feature"]) == [ALL_FEATURES] and all(each.level != level for each in masked):
            share = _share(1 - gap["adjusted"] / gap["raw"]) if gap["raw_significant"] else None
            figures = {
                **pair,
                "auc": rows["auc"].max(),
                "share": Finding("joint_share", {"share": share}) if share else None,
            }
            yield Finding("joint_proxy", figures, Severity.MEASURED, variable, (-1,))
    if levels := list(proxies["level"][proxies["auc"].isna()].unique()):
        yield Finding("too_few_for_proxies", {"levels": levels, "rows": MIN_ROWS}, Severity.MEASURED, variable, (1,))


def _checks(checks: pd.DataFrame) -> Iterator[Finding]:
    for check in checks[checks["status"] != "pass"].to_dict("records"):
        kind = "check_share" if check["metric"] in ROW_SHARES else "check_figures"
        figures = {
            "check": check["check"],
            "status": "fails" if check["status"] == "fail" else "is inconclusive",
            "figures": Finding(kind, {str(name): each for name, each in check.items()})
            if pd.notna(check["value"])
            else None,
            "note": f": {check['note']}" if check["note"] else "",
        }
        yield Finding("check", figures, Severity.FAILED_CHECK, check["variable"], (check["status"] != "fail",))
