"""Findings on who is worse off in the outcome that people receive, from the table `disparities`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.gaps import interval_clause
from fairness.audits.assess.measures.disparities import (
    BETTER,
    NO_CLEAR_GAP,
    SIGNIFICANT_MARKS,
    WORSE,
    outcome_of,
    pair_figures,
)
from fairness.audits.assess.measures.impact import FOUR_FIFTHS
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.core.findings import Finding, Severity
from fairness.stats.estimate import MIN_ROWS

SENTENCES = {
    "worse": "{level:short} ({subject}) is worse off than {reference:short}{when}, and the gap is statistically "
    "significant: the {metric} is {value:{format}} against {base:{format}}, {size}{shortfall}.",
    "reference_is_worse": "{reference:short} ({subject}), the reference, is worse off than {level:short}{when}, and "
    "the gap is statistically significant: {pair}.",
    "differs": "{level:short} ({subject}) differs from {reference:short}{when}, and the gap is statistically "
    "significant: the {metric} is {value:{format}} against {base:{format}}, {size}{shortfall}.",
    "no_clear_gap": "No gap in the {metric} is statistically significant: the largest is in {subject}{when}, where "
    "{pair}, which may be chance.",
    "pair": "the {metric} is {value:{format}} for {level:short} against {base:{format}} for {reference:short}, "
    "{size}{shortfall}",
    "ratio": "a ratio of {ratio:{format}} ({interval})",
    "difference": "a gap of {difference:{format}}{points} ({interval})",
    "fewer_decisions": ", or about {fewer:,.0f} fewer favourable decisions among {rows:#row}",
    "on_rows": ", on {rows:#row}",
    "no_reference": "{subject}: no gap could be measured, since the reference group is absent here or under "
    "min_group_size.",
    "no_gap": "{subject}: no gap could be measured with {groups:#group} to compare; bias_metrics says why.",
}
# Two decimals would hide an interval that is narrower than this.
_NARROW = 0.02


@dataclass(frozen=True)
class PairWriter:
    """Words the figures of two groups, as the opening's table shows them. Ratios have the format `ratio_format`."""

    measured: MetricValues
    ratio_format: str

    def position(self, variable: str, level: str) -> int:
        groups = self.measured.summary.variables[variable]
        return int(next(at for at in groups if self.measured.level(at) == level))

    def clause(self, metric: str, group: int, base: int, *, as_ratio: bool) -> Finding:
        """Returns the clause with both groups' values, their ratio or gap with its interval, and the group's rows."""
        measured, outcome = self.measured, outcome_of(self.measured)
        found = pair_figures(measured, metric, np.array([group]), np.array([base]))
        pair = {name: float(values[0]) for name, values in found.items()}
        is_rate = measured.metrics[metric].number_format.endswith("%")
        kind = "ratio" if as_ratio and np.isfinite(pair["ratio_high"]) else "difference"
        unit = self.ratio_format if kind == "ratio" else "+points" if is_rate else "+.4g"
        low, high = pair[f"{kind}_low"], pair[f"{kind}_high"]
        interval = interval_clause(measured, low, high, unit) if np.isfinite(low + high) else Finding("no_interval")
        rows = measured.estimates[metric].rows[group]
        fewer = -pair["difference"] * rows
        # A weighted rate does not turn into a number of rows.
        counts_decisions = metric == outcome.metric == "favorable_rate" and fewer >= 2 and not measured.settings.weight
        figures = {
            "metric": measured.metrics[metric].label,
            "is_outcome": metric == outcome.metric,
            "level": measured.level(group),
            "reference": measured.level(base),
            "value": measured.values[metric][group],
            "base": measured.values[metric][base],
            "format": ".1%" if is_rate else ".4g",
            "size": Finding(kind, {**pair, "format": unit, "interval": interval, "points": " points" * is_rate}),
            "shortfall": Finding("fewer_decisions" if counts_decisions else "on_rows", {"fewer": fewer, "rows": rows}),
        }
        return Finding("pair", figures)


def ratio_format(rows: pd.DataFrame) -> str:
    """Returns two decimals, or three where two would hide an interval, or a ratio's side of four fifths."""
    rounds_up = (rows["ratio"] < FOUR_FIFTHS) & (rows["ratio"].round(2) == FOUR_FIFTHS)
    return ".3f" if (rounds_up | (rows["ratio_high"] - rows["ratio_low"] < _NARROW)).any() else ".2f"


def disparity_findings(writer: PairWriter, table: pd.DataFrame) -> Iterator[Finding]:
    """Yields one finding for each variable: its significant gap that affects the most people, or else its largest.

    The finding's figure `affected` is the group's rows times its gap, and its rank is how large the gap surely is.
    """
    measured, outcome = writer.measured, outcome_of(writer.measured)
    for variable, rows in table.groupby("variable", sort=False):
        # The table has the significant gaps first, in the order of the people affected.
        compared = rows[rows["mark"].isin([*SIGNIFICANT_MARKS, NO_CLEAR_GAP])]
        if compared.empty:
            kind = "no_reference" if measured.references.get(variable) == ABSENT else "no_gap"
            groups = int(rows["mark"].eq("not compared").sum())
            yield Finding(kind, {"groups": groups}, Severity.MEASURED, variable, (-np.inf,))
            continue
        row = compared.iloc[0] if compared["significant"].any() else _largest_gap(compared)
        group, base = (writer.position(variable, row[name]) for name in ("level", "reference"))
        pair = writer.clause(outcome.metric, group, base, as_ratio=measured.summary.design.classifies)
        figures = {**pair.figures, "pair": pair, "when": None}
        if row["significant"]:
            kind = {WORSE: "worse", BETTER: "reference_is_worse"}.get(row["mark"], "differs")
            # Those who are worse off than a small group gain no more from being equal to it than it has rows.
            rows_affected = min(row["n"], measured.values["n"][base]) if row["mark"] == BETTER else row["n"]
            figures["affected"] = rows_affected * abs(row["difference"])
            at_least = min(abs(row["difference_low"]), abs(row["difference_high"]))
            yield Finding(kind, figures, Severity.SIGNIFICANT, variable, (0, -at_least))
        else:
            yield Finding("no_clear_gap", figures, Severity.MEASURED, variable, (-abs(row["difference"]),))


def _largest_gap(rows: pd.DataFrame) -> pd.Series:
    """Returns the row with the largest gap. A group that is too small to be precise counts only if all are."""
    large_enough = rows[rows["n"] >= MIN_ROWS] if (rows["n"] >= MIN_ROWS).any() else rows
    return large_enough.iloc[int(np.argmax(large_enough["difference"].abs().astype(np.float32)))]
