"""A look at a large table's first rows, which makes its scans fewer and cheaper, and changes none of their sums."""

from dataclasses import dataclass

import pandas as pd

from fairness.audits.assess.scan.cell_numbers import CellPlan
from fairness.audits.assess.scan.cell_planning import PREVIEW_ROWS, plan_from_preview
from fairness.audits.assess.scan.groups import SEPARATOR
from fairness.audits.assess.spark_scan.rows import PreparedRows
from fairness.audits.assess.spark_scan.sums import COPIES

# In fewer rows, grouping by hashes saves less time than naming a level that the preview missed would cost.
_MIN_ROWS_TO_HASH = 4_000_000


@dataclass(frozen=True)
class Preview:
    """What a table's first rows show: the `plan` for its cells, and the `names` of the levels seen, by their hash.

    `names` is empty if the scan should group by the levels' text, because the table is small or looks sorted.
    """

    names: dict[int, str]
    plan: CellPlan


def preview_of(rows: PreparedRows, estimated_rows: float) -> Preview | None:
    """Returns what the first rows show, or None if there are none or a variable looks like an ID.

    The values of an ID must be counted in Spark, by name.
    """
    roles, variables = rows.roles, range(len(rows.roles.grouping_sets))
    columns = {"outcome": "outcome", "cell": "fine", "score": "score"}
    columns |= ({"rows": COPIES} if roles.frequency else {}) | ({"w": "w"} if roles.weight else {})
    columns |= {name: name for at in variables for name in (f"level{at}", f"hash{at}")}
    # Unlike Arrow's route, `collect` starts with one task, however many the table has.
    fetched = rows.per_row.selectExpr(*columns.values()).limit(PREVIEW_ROWS).collect()
    first = pd.DataFrame(dict(zip(columns, zip(*fetched, strict=True), strict=False)))
    if first.empty or max(first[f"hash{at}"].nunique() for at in variables) > PREVIEW_ROWS / 2:
        return None
    copies, weight = first.get("rows", 1.0), first.get("w", 1.0)
    sums = first[["outcome", "cell", "score"]].assign(
        rows=copies, weight=copies * weight, weight_squared=copies * weight**2, low=first["score"], high=first["score"]
    )
    per_variable = pd.concat(sums.assign(variable=at, level=first[f"level{at}"]) for at in variables)
    names = {key: name for at in variables for key, name in zip(first[f"hash{at}"], first[f"level{at}"], strict=True)}
    # A column with one value so far shows a sorted table, and the levels that were missed would cost a pass to name.
    keys = ([key.split(SEPARATOR) for key in first[f"level{at}"].unique()] for at in variables)
    axes = (axis for parts in keys for axis in zip(*parts, strict=False))
    is_worth_hashing = estimated_rows >= _MIN_ROWS_TO_HASH and all(len(set(axis)) > 1 for axis in axes)
    return Preview(
        names if is_worth_hashing else {}, plan_from_preview(per_variable, len(first), estimated_rows, roles)
    )
