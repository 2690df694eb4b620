"""Splits a Summary by the values of `by`, and puts the tables of the parts together again."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.summary import Group, Moments, Summary
from fairness.core.text_values import MISSING_LEVEL

Tables = dict[str, pd.DataFrame]


def split_by_value(summary: Summary) -> dict[str | None, Summary]:
    """Returns the Summary of each value of `by`, or without `by` the whole Summary under None."""
    positions: dict[str | None, list[int]] = {}
    for position, group in enumerate(summary.groups):
        positions.setdefault(group.by_value, []).append(position)
    if None in positions:
        return {None: summary}
    strata = split_by_value(summary.strata) if summary.strata else {}
    parts = {value: replace(summary.take(np.array(at)), strata=strata.get(value)) for value, at in positions.items()}
    parts |= {value: _without_rows(summary, value) for value in sorted(filter(None, summary.skipped_by.keys() - parts))}
    return {value: replace(part, skipped=summary.skipped_by.get(value, {})) for value, part in parts.items()}


def _without_rows(summary: Summary, value: str) -> Summary:
    """Returns the Summary of a value of `by` whose rows were all skipped, so that its checks are still judged."""
    firsts = summary.take(np.array(sorted(groups[0] for groups in summary.variables.values())))
    return replace(
        firsts,
        groups=tuple(Group(group.variable, MISSING_LEVEL, missing=True, by_value=value) for group in firsts.groups),
        sums={term: np.zeros_like(sums) for term, sums in firsts.sums.items()},
        moments={term: Moments(*map(np.zeros_like, astuple(each))) for term, each in firsts.moments.items()},
        left_out={reason: np.zeros_like(rows) for reason, rows in firsts.left_out.items()},
        cells=firsts.cells.take(slice(0)),
        strata=summary.strata and _without_rows(summary.strata, value),
    )


def stacked(tables_by_value: Mapping[str | None, Tables]) -> Tables:
    """Returns each table with the rows of all values of `by`, which the first column `by_value` tells apart."""
    tables = concatenated(list(tables_by_value.values()))
    values = np.array(list(tables_by_value), dtype=object)
    return {
        name: pd.DataFrame(
            {"by_value": np.repeat(values, [len(each[name]) for each in tables_by_value.values()]), **table}
        )
        for name, table in tables.items()
    }


def concatenated(parts: Sequence[Tables]) -> Tables:
    """Returns each table with the rows of all the parts that have it."""
    found = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        tables = [part[name] for part in parts if name in part]
        first, *others = filled = [table for table in tables if len(table)] or tables[:1]
        # Column by column, since pandas would guess the type of one that is all null in some tables.
        columns = {
            column: pd.concat([table[column] for table in filled], ignore_index=True) for column in first if others
        }
        found[name] = pd.DataFrame(columns) if others else first.reset_index(drop=True)
    return found
