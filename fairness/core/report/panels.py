"""Picks a view's rows and splits them into panels, as many as a page can hold."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from fairness.core.views import BaseView
from fairness.core.wording import shortened

# More would make the page too long to read. The saved tables have every row.
MAX_PANELS = 24


@dataclass(frozen=True)
class Panel:
    """The rows of one chart or table within a view."""

    title: str
    rows: pd.DataFrame


def split_into_panels(view: BaseView, tables: Mapping[str, pd.DataFrame], label: str | None) -> tuple[list[Panel], str]:
    """Returns a view's panels, and a note if some do not fit. `label` is the column that names the groups.

    Panels keep the table's order, except in a column whose order `where` gives. With `size`, a panel's largest groups
    come first.
    """
    rows = tables.get(view.table)
    if rows is None or rows.empty:
        return [], ""
    for column, values in view.where.items():
        rows = rows[rows[column].isin(values)]
    for column, unwanted in view.without.items():
        rows = rows[~rows[column].isin(unwanted)]
    rows = rows.reset_index(drop=True)
    order = pd.DataFrame({name: pd.factorize(rows[name])[0] for name in view.panels}, index=rows.index)
    for column, values in view.where.items():
        order[column] = rows[column].map({value: rank for rank, value in enumerate(values)})
    ranks = list(order)
    if view.size and label:
        keys = [name for name in dict.fromkeys([*view.panels, label]) if name in tables[view.size.table]]
        sizes = tables[view.size.table].groupby(keys, dropna=False)[view.size.column].max().rename("_size")
        order["_size"] = -rows[keys].merge(sizes.reset_index(), how="left", on=keys)["_size"]
    if len(order.columns):
        rows = rows.loc[order.rename_axis("_row").sort_values([*order, "_row"]).index]
    if rows.empty:
        return [], ""
    panel_numbers = order.groupby(ranks[: len(view.panels)]).ngroup() if view.panels else pd.Series(0, index=rows.index)
    count = int(panel_numbers.max()) + 1
    shown = rows[panel_numbers.loc[rows.index] < (view.max_panels or MAX_PANELS)].copy()
    for column, names in view.names.items():
        shown[column] = [names.get(value, value) for value in shown[column]]
    panels = [Panel(_title(view, part), part) for _, part in shown.groupby(panel_numbers)]
    return panels, limit_note(view, len(panels), count, "panels", by_size=False)


def _title(view: BaseView, rows: pd.DataFrame) -> str:
    """Returns a panel's title, made of its values in the view's `panels` columns."""
    parts = (f"{view.prefixes.get(name, '')} {shortened(str(rows[name].iloc[0]))}".strip() for name in view.panels)
    return " · ".join(parts)


def limit_note(view: BaseView, shown: int, total: int, things: str, *, by_size: bool = True) -> str:
    """Returns a sentence that says how many of the `things` are shown, or nothing if all are."""
    if shown >= total:
        return ""
    which = "largest" if view.size and by_size else "first"
    return f"Only the {which} {shown:,} of {total:,} {things} are shown. The table {view.table} has them all."
