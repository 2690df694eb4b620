"""Says when controlling for a variable reverses a gap, or accounts for most of it."""

from collections.abc import Iterator, Mapping

import pandas as pd

from fairness.assess.measure.measured import Measured
from fairness.phrases import format_number, shortened

_MOST_PER_VARIABLE = 3


def controlled_findings(measured: Measured, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    if "controlled" not in tables or tables["controlled"].empty:
        return
    keys = ["variable", "level", "metric"]
    overall = tables["comparisons"][[*keys, "difference_low", "difference_high"]]
    table = tables["controlled"].merge(overall, on=keys, suffixes=("", "_overall"))
    crude, low, high = table["crude_difference"], table["difference_low"], table["difference_high"]
    turned = table["reversed"].fillna(False) & ((low > 0) | (high < 0))
    # There must be a gap beyond chance to account for, and the controlled interval must rule it out.
    real = (table["difference_low_overall"] > 0) | (table["difference_high_overall"] < 0)
    halved = real & ((crude < low) | (crude > high)) & (table["difference"].abs() < crude.abs() / 2)
    ranked = table.assign(turned=turned, size=crude.abs())[(turned | halved) & ~table["note"].str.contains("too small")]
    ranked = ranked.sort_values(["turned", "size"], ascending=False, kind="stable")
    settings, is_rate = measured.basis.settings, measured.basis.summary.design.classifies
    for row in ranked.groupby("variable").head(_MOST_PER_VARIABLE).to_dict("records"):
        before, after, start, end = (
            f"{100 * row[name]:+.1f}" if is_rate else format_number(row[name], "+.4g")
            for name in ("crude_difference", "difference", "difference_low", "difference_high")
        )
        effect = "reverses" if row["turned"] else "accounts for most of"
        yield (
            f"{row['variable']}: controlling for {settings.control_variable} {effect} the gap in "
            f"{measured.metrics[row['metric']].label} of {shortened(row['level'])} against "
            f"{shortened(row['reference'])}: {before}{' points' * is_rate} overall, {after} within strata "
            f"({100 * settings.confidence:g}% interval {start} to {end})."
            + (f" The latter {row['note'].split(';')[0]}." if row["note"].startswith("leaves") else "")
        )
