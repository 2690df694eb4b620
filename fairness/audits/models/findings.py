"""Picks what to tell the reader: a verdict on each challenger, and then what stands behind it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.audits.models.left_out import left_out_rows
from fairness.audits.models.pairing import Pairing
from fairness.audits.models.settings import CompareModelsSettings
from fairness.audits.models.verdict import ChallengerReading, swapped_decision
from fairness.core.findings import Finding, Severity, by_importance
from fairness.stats.estimate import MIN_ROWS


@dataclass(frozen=True)
class Selection:
    """The findings in the order in which they are read. There is one verdict for each challenger."""

    warnings: list[Finding]
    verdicts: list[Finding]
    others: list[Finding]


def select_findings(
    pairings: Sequence[Pairing],
    tables: Mapping[str, pd.DataFrame],
    settings: CompareModelsSettings,
    of_rows: Sequence[Finding],
) -> Selection:
    """Returns all findings. `of_rows` are those of the assessments on the rows and the set-up."""
    verdicts, others, level = [], list(of_rows), f"{settings.confidence * 100:g}%"
    for pairing in pairings:
        own = {name: tables[name][tables[name]["model"] == pairing.challenger.name] for name in tables}
        reading = ChallengerReading(pairing, own["differences"].to_dict("records"), level)
        verdicts.append(reading.verdict())
        others += [*reading.further(), *_of_swaps(pairing, own["swaps"]), *_of_checks(pairing, own["checks"])]
    for variable in pairings[0].rows.variables:
        if small := [level for level, rows in zip(variable.levels, variable.rows, strict=True) if rows < MIN_ROWS]:
            figures = {"levels": small, "least": MIN_ROWS}
            others.append(Finding("small_groups", figures, Severity.SIGNIFICANT, variable.name))
    left_out = left_out_rows(pairings[0])
    if any(left_out in note for note in tables["checks"]["note"]):
        others.append(Finding("left_out_rows", {"rows": left_out}, Severity.DATA_WARNING))
    counts = {"challengers": len(pairings), "variables": len(pairings[0].rows.variables)}
    ranked = by_importance([*others, Finding("allowance", counts)])
    warnings = [each for each in ranked if each.severity <= Severity.DATA_WARNING]
    return Selection(warnings, verdicts, ranked[len(warnings) :])


def _of_swaps(pairing: Pairing, swaps: pd.DataFrame) -> Iterator[Finding]:
    """Yields how many of all rows are swapped in and out, and how those turned out."""
    for row in swaps.head(1).to_dict("records"):
        rates = {"rate_in": row["swapped_in_event_rate"], "rate_out": row["swapped_out_event_rate"]}
        outcomes = None if np.isnan(sum(rates.values())) else Finding("swap_outcomes", rates)
        figures = {name: row[name] for name in ("swapped_in", "swapped_out")} | {"outcomes": outcomes}
        names = {"champion": pairing.champion.name, "decision": swapped_decision(pairing)}
        yield Finding("swaps", figures | names, Severity.MEASURED, pairing.challenger.name)


def _of_checks(pairing: Pairing, checks: pd.DataFrame) -> Iterator[Finding]:
    """Yields one finding for each check that fails, and one for each that is inconclusive."""
    for rank, (status, verb) in enumerate((("fail", "fails"), ("inconclusive", "is inconclusive"))):
        for text, rows in checks[checks["status"] == status].groupby("check", sort=False):
            variables = [name or "all rows" for name in rows["variable"]]
            where = Finding("checked_in", {"variables": variables}) if rows["variable"].any() else None
            figures = {"check": text, "verb": verb, "where": where}
            yield Finding("checks", figures, Severity.FAILED_CHECK, pairing.challenger.name, (rank,))
