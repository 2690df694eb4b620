"""Findings on who is worse off in the outcome that people receive, from the table `disparities`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.pairs import PairWriter, group_names
from fairness.audits.assess.measures.disparities import clearest_pair, compared_in_outcome, outcome_of
from fairness.audits.assess.measures.metric_values import ABSENT
from fairness.core.findings import Finding, Severity
from fairness.core.wording import BETTER, WORSE
from fairness.stats.estimate import MIN_ROWS

SENTENCES = {
    "disparity": "{who} {relation} {against}{when}, and the gap is statistically significant: the {metric} is "
    "{value:{format}} against {base:{format}}, {size}{shortfall}.",
    "steady_gap": "{who} {relation} {against} over all values of {by} together, although no single one shows it: "
    "within the same {by}, the {metric} has {size}, which is statistically significant, on {rows:#row}.",
    "worse_off": "is worse off than",
    "reference_worse_off": "is the reference, but is worse off than",
    "worse_off_than_other": "does not differ clearly from the reference, but is worse off than",
    "differs": "differs from",
    "no_clear_gap": "No gap in the {metric} is statistically significant: the largest{among} is by {subject}{when}, "
    "where {pair}, which may be chance.",
    "among_large": " among groups of {rows} rows or more",
    "no_reference": "{subject}: no gap could be measured, since the reference group is absent here or under "
    "min_group_size.",
    "no_gap": "{subject}: no gap could be measured, with {groups:#group} to compare.",
}


def disparity_findings(writer: PairWriter, table: pd.DataFrame, families: int) -> Iterator[Finding]:
    """Yields each variable's significant gap that affects the most people and its severest one, or else its largest.

    The figure `affected` is the group's rows times its gap. The rank is how large the gap surely is.
    """
    measured = writer.measured
    for variable, rows in table.groupby("variable", sort=False):
        # The table has the groups that are worse off first, in the order of the people affected.
        compared, significant = rows[rows["reference"].notna()], rows[rows["significant"].fillna(False)]
        if compared.empty:
            kind = "no_reference" if measured.references.get(variable) == ABSENT else "no_gap"
            groups = int(rows["mark"].eq("not compared").sum())
            yield Finding(kind, {"groups": groups}, Severity.DATA_WARNING, variable, (-1,))
        elif len(significant):
            alike = significant[significant["mark"] == WORSE] if significant["mark"].iloc[0] == WORSE else significant
            at_least = alike[["difference_low", "difference_high"]].abs().min(axis=1).astype(np.float32)
            for _, row in alike.loc[[*dict.fromkeys([alike.index[0], at_least.idxmax()])]].iterrows():
                group, base = (writer.position(variable, row[name]) for name in ("level", "reference"))
                if row["mark"] == BETTER:
                    yield _disparity(writer, base, group, "reference_worse_off")
                else:
                    yield _disparity(writer, group, base, "worse_off" if row["mark"] == WORSE else "differs")
        elif variable in measured.references and (pair := _pair_without_reference(writer, variable, families)):
            yield _disparity(writer, *pair, "worse_off_than_other")
        else:
            yield _largest_gap(writer, variable, compared)


def _pair_without_reference(writer: PairWriter, variable: str, families: int) -> tuple[int, int] | None:
    """Returns two groups that clearly differ although neither differs from a named reference, which may be small."""
    members = compared_in_outcome(writer.measured, variable)
    if len(members) < 3 or not outcome_of(writer.measured).direction:
        return None
    # This is a second look at the same rows, so it gets only part of the risk.
    return clearest_pair(writer.measured, members, 2 * families)[0]


def _disparity(writer: PairWriter, group: int, base: int, relation: str) -> Finding:
    """Returns the finding on a significant gap. `relation` is the kind of clause that joins the two groups."""
    pair, n = writer.outcome_clause(group, base), writer.measured.values["n"]
    gap = abs(writer.measured.values[outcome_of(writer.measured).metric][[group, base]] @ [1, -1])
    # A large reference does not count as affected in full merely because a small group does better.
    rows = min(n[group], n[base]) if relation == "reference_worse_off" else n[group]
    figures = {**pair.figures, "pair": pair, "when": None, "relation": Finding(relation), "affected": rows * gap}
    return Finding("disparity", figures, Severity.SIGNIFICANT, pair.subject, pair.rank)


def _largest_gap(writer: PairWriter, variable: str, rows: pd.DataFrame) -> Finding:
    """Returns the finding on the largest gap. A group that is too small to be precise counts only if all are."""
    sizes = rows["difference"].abs().astype(np.float32)
    is_large = (rows["n"] >= MIN_ROWS) | (rows["n"] < MIN_ROWS).all()
    row = rows.loc[sizes[is_large].idxmax()]
    group, base = (writer.position(variable, row[name]) for name in ("level", "reference"))
    if row["difference"] * outcome_of(writer.measured).direction > 0:
        group, base = base, group
    pair = writer.outcome_clause(group, base)
    among = Finding("among_large", {"rows": MIN_ROWS}) if sizes[is_large].max() < sizes.max() else None
    figures = {"metric": pair.figures["metric"], "pair": pair, "when": None, "among": among}
    return Finding("no_clear_gap", figures, Severity.MEASURED, variable, (-sizes[is_large].max(),))


def steady_gap_findings(
    writer: PairWriter, pooled: pd.DataFrame, table: pd.DataFrame, families: int
) -> Iterator[Finding]:
    """Yields each variable's gap that is significant over all values of `by`, but in none of them alone.

    `pooled` comes from `gaps_across_values`, and `table` is `disparities` for all values.
    """
    measured, outcome = writer.measured, outcome_of(writer.measured)
    significant = table[table["significant"].fillna(False)]
    shown = {(row.variable, frozenset((row.level, row.reference))) for row in significant.itertuples()}
    p_adjusted = pooled["p_value"] * pooled.groupby("variable")["level"].transform("size") * families
    excludes_zero = (pooled["difference_low"] > 0) | (pooled["difference_high"] < 0)
    found = pooled[excludes_zero & (p_adjusted < 1 - measured.settings.confidence)]
    found = found.assign(affected=found[["n", "n_reference"]].min(axis=1) * found["difference"].abs())
    told = set()
    for row in found.sort_values("affected", ascending=False, kind="stable").itertuples():
        if row.variable in told or (row.variable, frozenset((row.level, row.reference))) in shown:
            continue
        told.add(row.variable)
        sign = -1 if row.difference * outcome.direction > 0 else 1
        low, high = sorted([sign * row.difference_low, sign * row.difference_high])
        figures = {
            **group_names(row.variable, *[row.level, row.reference][::sign]),
            "relation": Finding("worse_off" if outcome.direction else "differs"),
            "by": measured.settings.by,
            "metric": measured.metrics[outcome.metric].label,
            "size": writer.size(outcome.metric, "difference", sign * row.difference, low, high),
            "rows": row.n if sign > 0 else row.n_reference,
            "affected": row.affected,
        }
        yield Finding("steady_gap", figures, Severity.SIGNIFICANT, row.variable, (0, -min(abs(low), abs(high))))
