"""Words the figures of two groups, with the same digits and intervals as the tables of the opening."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.gaps import interval_clause
from fairness.audits.assess.measures.disparities import outcome_of, pair_figures
from fairness.audits.assess.measures.impact import FOUR_FIFTHS
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import is_bare_value
from fairness.core.findings import Finding
from fairness.core.wording import shortened

SENTENCES = {
    "pair": "the {metric} is {value:{format}} for {level:short} against {base:{format}} for {reference:short}, "
    "{size}{shortfall}",
    "ratio": "a ratio of {value:{format}} ({interval})",
    "difference": "a gap of {value:{format}}{points} ({interval})",
    "fewer_decisions": ", or about {fewer:,.0f} fewer favourable decisions among {rows:#row}",
    "on_rows": ", on {rows:#row}",
}
# Two decimals would hide the interval of a ratio that is narrower than this.
_NARROW = 0.02
_MAX_DECIMALS = 10


def figure_format(disparities: pd.DataFrame, *, classifies: bool) -> str:
    """Returns the one format of the ratios, or for amounts of the means and gaps.

    A ratio has three decimals where two would hide its interval, or its side of four fifths. Amounts have as many as
    give the narrowest interval two digits.
    """
    rows = disparities
    if classifies:
        rounds_up = (rows["ratio"] < FOUR_FIFTHS) & (rows["ratio"].round(2) == FOUR_FIFTHS)
        return ".3f" if (rounds_up | (rows["ratio_high"] - rows["ratio_low"] < _NARROW)).any() else ".2f"
    widths = rows["difference_high"] - rows["difference_low"]
    if not (widths > 0).any():
        return ".4g"
    return f",.{int(np.clip(1 - np.floor(np.log10(widths[widths > 0].min())), 0, _MAX_DECIMALS))}f"


def group_names(variable: str, level: str, reference: str) -> dict[str, str]:
    """Returns how a sentence starts with a group, and names its reference: "Black (race)", or "veteran = yes"."""
    variable, level, reference = map(shortened, (variable, level, reference))
    if is_bare_value(level):
        return {"who": f"{variable} = {level}", "against": f"{variable} = {reference}"}
    return {"who": f"{level} ({variable})", "against": reference}


@dataclass(frozen=True)
class PairWriter:
    """Writes the clauses on pairs of groups. `number_format` comes from `figure_format`."""

    measured: MetricValues
    number_format: str

    def position(self, variable: str, level: str) -> int:
        groups = self.measured.summary.variables[variable]
        return int(next(at for at in groups if self.measured.level(at) == level))

    def outcome_clause(self, group: int, base: int) -> Finding:
        """Returns the clause on the outcome: with a ratio for decisions, and with a gap for amounts."""
        classifies = self.measured.summary.design.classifies
        return self.clause(outcome_of(self.measured).metric, group, base, as_ratio=classifies)

    def clause(self, metric: str, group: int, base: int, *, as_ratio: bool) -> Finding:
        """Returns the clause with both groups' values, their ratio or gap with its interval, and the group's rows.

        Its rank is how large the gap surely is.
        """
        measured, outcome = self.measured, outcome_of(self.measured)
        found = pair_figures(measured, metric, np.array([group]), np.array([base]))
        pair = {name: float(values[0]) for name, values in found.items()}
        kind = "ratio" if as_ratio and np.isfinite(pair["ratio_high"]) else "difference"
        variable, rows = measured.summary.groups[group].variable, measured.estimates[metric].rows[group]
        fewer = -pair["difference"] * rows
        # A weighted rate does not turn into a number of rows.
        counts_decisions = metric == outcome.metric == "favorable_rate" and fewer >= 2 and not measured.settings.weight
        figures = {
            **group_names(variable, measured.level(group), measured.level(base)),
            "metric": measured.metrics[metric].label,
            "is_outcome": metric == outcome.metric,
            "level": measured.level(group),
            "reference": measured.level(base),
            "value": measured.values[metric][group],
            "base": measured.values[metric][base],
            "format": ".1%" if self._is_rate(metric) else self._amount_format,
            "size": self.size(metric, kind, pair[kind], pair[f"{kind}_low"], pair[f"{kind}_high"]),
            "shortfall": Finding("fewer_decisions" if counts_decisions else "on_rows", {"fewer": fewer, "rows": rows}),
        }
        at_least = min(abs(pair["difference_low"]), abs(pair["difference_high"]))
        return Finding("pair", figures, subject=variable, rank=(0, -at_least))

    def size(self, metric: str, kind: str, value: float, low: float, high: float) -> Finding:
        """Returns the clause with a `ratio` or a `difference` in this metric, and its interval."""
        is_rate = self._is_rate(metric)
        unit = self.number_format if kind == "ratio" else "+points" if is_rate else f"+{self._amount_format}"
        interval = (
            interval_clause(self.measured, low, high, unit) if np.isfinite(low + high) else Finding("no_interval")
        )
        return Finding(kind, {"value": value, "format": unit, "interval": interval, "points": " points" * is_rate})

    @property
    def _amount_format(self) -> str:
        return ".4g" if self.measured.summary.design.classifies else self.number_format

    def _is_rate(self, metric: str) -> bool:
        return self.measured.metrics[metric].number_format.endswith("%")
