"""Declares how the results of a search for slices are stored and compared."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Reading, Sampling, Tables, melted
from fairness.audits.slices.settings import SlicesSettings

_VARIABLE = "slices"
_READING = Reading(
    labels={"difference": "difference of the worst slice", "confirmed_slices": "number of confirmed slices"},
    families=[("difference", "confirmed_slices")],
)


def _search(tables: Tables) -> pd.DataFrame:
    """Returns the number of confirmed slices, and the largest difference with its interval."""
    figures = tables["search"][["confirmed_slices", "difference", "difference_low", "difference_high"]]
    return melted(figures.assign(variable=_VARIABLE))


def _confirmed(tables: Tables) -> pd.DataFrame:
    """Returns the size, value and difference of each confirmed slice, with its SQL as the note."""
    slices = tables["slices"][tables["slices"]["confirmed"].astype(bool)]
    named = slices.rename(columns={"slice": "level", "where": "note"}).assign(variable=_VARIABLE)
    keys = ["variable", "level", "note"]
    tested = named[[*keys, "ci_low", "ci_high", "p_value", "p_adjusted"]]
    difference = tested.assign(metric="slice_difference", value=named["difference"])
    return pd.concat([melted(named[[*keys, "n", "value"]]), difference], ignore_index=True)


def _row_counts(tables: Tables) -> pd.DataFrame:
    return tables["data_quality"].filter(["rows_read", "events_read"]).assign(variable=_VARIABLE)


SLICES = AuditDeclaration(
    settings=SlicesSettings,
    figures={"search": _search, "slice": _confirmed},
    stored_kinds=("search", "slice"),
    compared_kinds=("search", "slice"),
    headline_metrics=("slice_difference",),
    sampling=Sampling(
        estimated_metrics=lambda tables: ("difference", "slice_difference", "value"),
        row_counts=_row_counts,
        data_settings=("table", "where"),
    ),
    task=lambda tables: f"search for a {tables['search']['direction'].iloc[0]} {tables['search']['metric'].iloc[0]}",
    reading=lambda result: _READING,
    named_by=("table",),
)
