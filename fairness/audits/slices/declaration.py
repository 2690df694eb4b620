"""Declares how the results of a search for slices are stored and compared."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Reading, Sampling, Tables, melted
from fairness.audits.slices.direction import ideal_of
from fairness.audits.slices.settings import SlicesSettings
from fairness.core.result import Result

_VARIABLE = "slices"
_ESTIMATED = ("worst_value", "overall")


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


def _summary(tables: Tables) -> pd.DataFrame:
    """Returns the figures that are compared. A difference is not among them, since it falls if the rest gets worse."""
    estimates = [f"{name}{end}" for name in _ESTIMATED for end in ("", "_low", "_high")]
    return melted(tables["search"][[*estimates, "confirmed_slices"]])


def _sizes(tables: Tables) -> pd.DataFrame:
    return _confirmed(tables).query("metric == 'n'").drop(columns="variable")


def _reading(result: Result) -> Reading:
    search, figures = result.tables["search"].iloc[0], _summary(result.tables)
    label, ideal = search["label"], ideal_of(search["metric"], search["direction"])
    worst = f"{label} of the {'highest' if search['direction'] == 'higher' else 'lowest'} slice"
    labels = {"worst_value": worst, "overall": f"overall {label}", "confirmed_slices": "number of confirmed slices"}
    notes = {} if search["confirmed_slices"] else {"worst_value": "that of all rows where no slice is confirmed"}
    return Reading(
        labels=labels,
        performance=figures.assign(note=[notes.get(name, "") for name in figures["metric"]]),
        ideals={} if ideal is None else dict.fromkeys(_ESTIMATED, ideal),
        undrawn=("confirmed_slices", "n"),
        searched_for="confirmed slices",
    )


SLICES = AuditDeclaration(
    settings=SlicesSettings,
    figures={"search": _search, "slice": _confirmed, "summary": _summary, "size": _sizes},
    stored_kinds=("search", "slice"),
    compared_kinds=("summary", "size"),
    sampling=Sampling(estimated_metrics=lambda tables: _ESTIMATED, row_counts=None),
    task=lambda tables: f"search for a {tables['search']['direction'].iloc[0]} {tables['search']['metric'].iloc[0]}",
    reading=_reading,
    named_by=("table",),
)
