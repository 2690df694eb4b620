"""Builds the table `disparities`: how each group fares against its reference in the outcome that people receive."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.comparisons import pair_uncertainty
from fairness.audits.assess.measures.gaps import first_highest
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.measures.metrics import favorable_share
from fairness.audits.assess.summary import Term, divide
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import BETTER, WORSE
from fairness.stats.estimate import BoolArray, FloatArray, IntArray

# A reference that the user has not named is looked for among this many of the largest groups.
_MAX_CANDIDATES = 10
_FIGURES = ("ratio", "ratio_low", "ratio_high", "difference", "difference_low", "difference_high", "p_value")


@dataclass(frozen=True)
class Outcome:
    """What people receive: a metric, and `direction` 1 if more of it is better, -1 if less, or 0 if that is unknown."""

    metric: str
    direction: int


def outcome_of(measured: MetricValues) -> Outcome:
    """Returns the favourable rate, or without `favorable` the selection rate, or for amounts their mean."""
    settings = measured.settings
    if not measured.summary.design.classifies:
        return Outcome("mean_prediction", {"higher": 1, "lower": -1}.get(settings.favorable or "", 0))
    return Outcome("favorable_rate", 1) if settings.favorable_side else Outcome("selection_rate", 0)


def pair_figures(measured: MetricValues, metric: str, groups: IntArray, bases: IntArray) -> dict[str, FloatArray]:
    """Returns each group's ratio to its base and its difference from it, as the table `comparisons` would give them."""
    estimate, values = measured.estimates[metric], measured.values[metric]
    limits = pair_uncertainty(estimate.take(groups), estimate.take(bases), (1 - measured.settings.confidence) / 2)
    return {"ratio": divide(values[groups], values[bases]), "difference": values[groups] - values[bases], **limits}


def compared_in_outcome(measured: MetricValues, variable: str) -> IntArray:
    """Returns the groups that are compared. For decisions, those under `min_impact_share` are not."""
    classifies = measured.summary.design.classifies
    groups = measured.impact_groups(variable) if classifies else measured.compared_groups(variable)
    return np.asarray(groups[measured.values["n"][groups] > 0])


def disparities(measured: MetricValues, families: int) -> pd.DataFrame:
    """Returns a row for each group: the reference first, then those that are worse off, then the rest by size.

    `p_adjusted` is Bonferroni's, for the pairs that were looked at in the variable, times `families`: the number of
    variables, counted for each value of `by` and once more for all together.
    The rows without a sensitive value share one last row.
    """
    summary, outcome, n = measured.summary, outcome_of(measured), measured.values["n"]
    columns = {name: np.full(len(n), np.nan) for name in (*_FIGURES, "p_adjusted")}
    bases, mark = np.full(len(n), ABSENT), np.where(n > 0, "set aside", "no rows").astype(object)
    for variable in summary.variables:
        members = compared_in_outcome(measured, variable)
        reference, pairs = _reference(measured, outcome, variable, members, families)
        mark[members] = "not compared"
        if reference in members and len(others := members[members != reference]):
            bases[others], mark[reference] = reference, "reference"
            for name, values in pair_figures(measured, outcome.metric, others, bases[others]).items():
                columns[name][others] = values
            columns["p_adjusted"][others] = np.minimum(columns["p_value"][others] * pairs * families, 1)

    compared, is_higher = bases != ABSENT, columns["difference"] > 0
    significant = _is_significant(measured, columns, columns["p_adjusted"])
    words = {1: (BETTER, WORSE), -1: (WORSE, BETTER), 0: ("higher", "lower")}[outcome.direction]
    mark[compared] = np.where(significant, np.where(is_higher, *words), "no clear gap")[compared]
    table = pd.DataFrame(
        {
            "variable": [group.variable for group in summary.groups],
            "level": [group.level for group in summary.groups],
            "reference": pd.Series(measured.levels(*bases), dtype=object),
            "metric": outcome.metric,
            "n": summary.as_counts(n),
            "count": _decisions_counted(measured, outcome),
            "value": measured.values[outcome.metric],
            **columns,
            "shortfall": -outcome.direction * n * columns["difference"] if outcome.direction else np.nan,
            "significant": pd.Series(significant, dtype="boolean").mask(~compared),
            "mark": mark,
        }
    )
    # This table has no interval for a group by itself, and without one such an estimate would mislead.
    table.loc[[group.too_uncertain for group in summary.groups], ["count", "value"]] = np.nan
    missing = np.array([group.missing for group in summary.groups])
    table = pd.concat([table[~missing], _unknown_rows(table[missing], measured.stats.total(Term.WEIGHT)[missing])])
    return _in_reading_order(table, list(summary.variables))


def _decisions_counted(measured: MetricValues, outcome: Outcome) -> FloatArray | float:
    """Returns the rows behind each group's rate. For estimated groups they follow from it, unless it is weighted."""
    if not measured.summary.design.classifies:
        return np.nan
    if measured.summary.is_estimated:
        return np.nan if measured.settings.weight else measured.values["n"] * measured.values[outcome.metric]
    return measured.stats.count(favorable_share(measured.stats).of, Term.ROWS)


def _is_significant(measured: MetricValues, figures: dict[str, FloatArray], p_adjusted: FloatArray) -> BoolArray:
    """Returns where the adjusted test rejects equality, and the interval agrees."""
    excludes_zero = (figures["difference_low"] > 0) | (figures["difference_high"] < 0)
    return np.asarray(excludes_zero & (p_adjusted < 1 - measured.settings.confidence))


def _reference(
    measured: MetricValues, outcome: Outcome, variable: str, members: IntArray, families: int
) -> tuple[int, int]:
    """Returns a variable's reference, and the number of pairs that were looked at to choose it and compare with it.

    Unless it is named, it is the better-off group of the `clearest_pair`, or else the largest group.
    """
    named = measured.references.get(variable)
    if named is not None or len(members) < 2:
        return ABSENT if named is None else named, len(members) - 1
    largest = int(members[np.argmax(measured.values["n"][members])])
    if not outcome.direction:
        return largest, len(members) - 1
    pair, looked_at = clearest_pair(measured, members, families)
    return pair[1] if pair else largest, looked_at


def clearest_pair(measured: MetricValues, members: IntArray, families: int) -> tuple[tuple[int, int] | None, int]:
    """Returns the worse-off and the better-off group of the weightiest significant gap, and the pairs looked at.

    A gap weighs n1 n2 / (n1 + n2) times its size, which is what either group would gain or lose at their pooled rate.
    So neither a small group with a high rate, nor a large group that is itself worse off, becomes the yardstick.
    """
    n, outcome = measured.values["n"], outcome_of(measured)
    candidates = members[np.argsort(-n[members], kind="stable")[:_MAX_CANDIDATES]]
    groups, bases = (each.ravel() for each in np.meshgrid(members, candidates))
    groups, bases = groups[groups != bases], bases[groups != bases]
    pairs = len(groups) - len(candidates) * (len(candidates) - 1) // 2
    figures = pair_figures(measured, outcome.metric, groups, bases)
    weight = -outcome.direction * figures["difference"] * n[groups] * n[bases] / (n[groups] + n[bases])
    weight[~_is_significant(measured, figures, figures["p_value"] * pairs * families)] = 0
    best = first_highest(weight)
    return (int(groups[best]), int(bases[best])) if weight[best] > 0 else None, pairs


def _unknown_rows(rows: pd.DataFrame, weights: FloatArray) -> pd.DataFrame:
    """Returns one row for each variable's groups without a sensitive value, of which an intersection has many."""
    parts = rows.assign(weight=weights, value=rows["value"] * weights).groupby("variable", sort=False)
    sums = parts[["n", "count", "value", "weight"]].transform("sum", min_count=1)
    sums["value"] = divide(sums["value"].to_numpy(float), sums.pop("weight").to_numpy(float))
    joined = rows.assign(**sums, level=MISSING_LEVEL, mark="unknown").astype(rows.dtypes)
    return joined.drop_duplicates("variable")


def _in_reading_order(table: pd.DataFrame, variables: list[str]) -> pd.DataFrame:
    """Returns the rows in such an order that a table cut short keeps the reference and the significant gaps."""
    place = table["mark"].map({"reference": 0, WORSE: 1, BETTER: 2, "lower": 2, "higher": 2, "unknown": 4})
    # Rounded, so that equal gaps keep their order whatever the order of the rows was.
    affected = (table["n"] * table["difference"].abs()).where(place < 3, 0).fillna(0).astype(np.float32)
    order = np.lexsort((-table["n"], -affected, place.fillna(3), table["variable"].map(variables.index)))
    return table.iloc[order].reset_index(drop=True)
