"""A look at a large table's first rows, which makes its scans fewer and cheaper, and changes none of their sums."""

from dataclasses import dataclass

import pandas as pd

from fairness.audits.assess.scan.cell_numbers import CellPlan
from fairness.audits.assess.scan.cell_planning import PREVIEW_ROWS, plan_from_preview
from fairness.audits.assess.spark_scan.rows import PreparedRows
from fairness.audits.assess.spark_scan.sums import COPIES


@dataclass(frozen=True)
class Preview:
    """`names` are the levels that were seen, by their hash."""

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
    return Preview(names, plan_from_preview(per_variable, len(first), estimated_rows, roles))
