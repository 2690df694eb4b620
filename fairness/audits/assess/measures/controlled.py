"""Builds the tables `strata` and `controlled`: gaps within each value of `control_variable`, and their average."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.comparisons import comparison_pairs
from fairness.audits.assess.measures.estimates import estimate_of
from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.measures.metrics import MEAN_PREDICTION, Metric, Share, favorable_share
from fairness.audits.assess.measures.spread import distribution
from fairness.audits.assess.summary import TIE, Summary, Term
from fairness.core.wording import counted
from fairness.stats.estimate import MIN_ROWS, BoolArray, Estimate, FloatArray, IntArray
from fairness.stats.pairs import difference
from fairness.stats.stratified import Strata, StratumValues, pooled_means, pooled_rates

# The rates that are compared within strata, each with what its denominator counts. A regression compares means.
_RATES = {"selection_rate": "usable rows", "tpr": "events", "fpr": "non-events"}
_DENOMINATORS = _RATES | {"mean_prediction": "usable rows"}
_NO_INTERVAL = "no interval: too few rows, or no variation"
_POOLED_ESTIMATES = [name + end for name in ("difference", "odds_ratio") for end in ("", "_low", "_high")]
# What the findings need to know of a row of `controlled`. These columns are not published.
WORKING_COLUMNS = ["rows_left_out", "too_small"]


def controlled_tables(measured: MetricValues) -> dict[str, pd.DataFrame]:
    """Returns both tables, or none without a control variable. `controlled` still has its `WORKING_COLUMNS`."""
    if measured.summary.strata is None:
        return {}
    within = GroupStatistics(measured.summary.strata, measured.settings)
    pairs = _pairs(measured)
    parts = _pairs_in_strata(pairs, within.summary)
    metrics = [name for name in _RATES if name in measured.values] or ["mean_prediction"]
    blocks = zip(*(_tables_of_metric(measured, within, metric, pairs, parts) for metric in metrics), strict=True)
    return {
        name: pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
        for name, tables in zip(("strata", "controlled"), blocks, strict=True)
    }


def _pairs(measured: MetricValues) -> pd.DataFrame:
    """Returns each group and its reference by name, and by their positions `group` and `base` in the whole table."""
    groups, bases = comparison_pairs(measured)
    variables = [measured.summary.groups[at].variable for at in groups]
    names = {"variable": variables, "level": measured.levels(*groups), "reference": measured.levels(*bases)}
    return pd.DataFrame(names, dtype=object).assign(group=groups, base=bases)


def _pairs_in_strata(pairs: pd.DataFrame, strata: Summary) -> pd.DataFrame:
    """Returns the same pairs in each stratum that has the group, with `pair` as their row in `pairs`."""
    positions: dict[tuple[str, str], dict[str | None, int]] = {}
    for at, group in enumerate(strata.groups):
        positions.setdefault((group.variable, group.level), {})[group.stratum] = at
    rows = [
        (variable, stratum, level, reference, at, positions.get((variable, reference), {}).get(stratum, ABSENT), pair)
        for pair, variable, level, reference, *_ in pairs.itertuples()
        for stratum, at in positions.get((variable, level), {}).items()
    ]
    table = pd.DataFrame(rows, columns=["variable", "stratum", "level", "reference", "group", "base", "pair"])
    return table.astype(dict.fromkeys(["group", "base", "pair"], np.int64))


def _values_at(values: FloatArray, groups: IntArray) -> FloatArray:
    """Returns the values of these groups, with NaN for an ABSENT one."""
    return np.where(groups == ABSENT, np.nan, values[groups])


def _tables_of_metric(
    measured: MetricValues, within: GroupStatistics, metric: str, pairs: pd.DataFrame, parts: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns one metric's rows of `strata` and of `controlled`. Only strata that have both groups are pooled."""
    groups, bases, pair = parts[["group", "base", "pair"]].to_numpy().T
    estimate, used, strata, pooled = pooled_over_strata(
        within, measured.metrics[metric], groups, bases, pair, len(pairs)
    )
    by_stratum = _by_stratum(estimate, metric, parts, used, measured.settings.confidence)
    return by_stratum, _over_strata(measured, metric, pairs, strata, pooled)


def pooled_over_strata(
    within: GroupStatistics, metric: Metric, groups: IntArray, bases: IntArray, pair: IntArray, pairs: int
) -> tuple[Estimate, BoolArray, Strata, Mapping[str, FloatArray]]:
    """Pools the differences between `groups` and `bases` that belong to the same `pair`, of which there are `pairs`.

    Returns:
        Every group's estimate, which of the differences could be used, those as strata, and each pair's figures.
    """
    formula, confidence = metric.formula, within.settings.confidence
    if metric.name == "favorable_rate":
        formula = favorable_share(within)
    estimate = estimate_of(within, metric, formula(within))
    assert estimate is not None
    weight = within.count(formula.among) if isinstance(formula, Share) else within.total(Term.WEIGHT)
    used = ~np.isnan(estimate.value[groups] - _values_at(estimate.value, bases))
    values = StratumValues(estimate.value, estimate.rows, weight, estimate.effective_size)
    sides = groups[used], bases[used]
    strata = Strata(values.take(sides[0]), values.take(sides[1]), pair[used], pairs)
    if isinstance(formula, Share):
        pooled = pooled_rates(strata, confidence)
    else:
        of_one_row, rows = estimate.variance * estimate.effective_size, distribution(within, MEAN_PREDICTION)
        pooled = pooled_means(strata, [of_one_row[at] for at in sides], [rows.take(at) for at in sides], confidence)
    return estimate, used, strata, pooled


def _by_stratum(
    estimate: Estimate, metric: str, parts: pd.DataFrame, used: BoolArray, confidence: float
) -> pd.DataFrame:
    """Returns one metric's rows of `strata`. `used` marks the `parts` in which both groups have a value."""
    groups, bases = parts["group"].to_numpy(), parts["base"].to_numpy()
    own, other = estimate.value[groups], _values_at(estimate.value, bases)
    interval, _ = difference(estimate.take(groups[used]), estimate.take(bases[used]), (1 - confidence) / 2)
    low, high = np.full((2, len(used)), np.nan)
    low[used], high[used] = interval.low, interval.high
    reasons = {
        f"no {_DENOMINATORS[metric]} in this stratum": np.isnan(own),
        f"the reference has no {_DENOMINATORS[metric]} in this stratum": np.isnan(other),
        _NO_INTERVAL: np.isnan(low),
        "too small to judge": estimate.too_small[groups] | estimate.too_small[bases],
    }
    return parts.drop(columns=["group", "base", "pair"]).assign(
        metric=metric,
        n=estimate.rows[groups].astype(np.int64),
        value=own,
        reference_value=other,
        difference=own - other,
        difference_low=low,
        difference_high=high,
        note=np.select(list(reasons.values()), list(reasons), "").astype(object),
    )


def _over_strata(
    measured: MetricValues, metric: str, pairs: pd.DataFrame, strata: Strata, pooled: Mapping[str, FloatArray]
) -> pd.DataFrame:
    """Returns one metric's rows of `controlled`: the difference over all rows beside that pooled over the strata."""
    whole, groups, bases = measured.estimates[metric], pairs["group"].to_numpy(), pairs["base"].to_numpy()
    crude = whole.value[groups] - _values_at(whole.value, bases)
    beyond_rounding = np.minimum(np.abs(crude), np.abs(pooled["difference"])) > TIE * np.abs(whole.value[groups])
    is_reversed = pd.array(beyond_rounding & (crude * pooled["difference"] < 0), dtype="boolean")
    is_reversed[np.isnan(pooled["difference"])] = pd.NA
    own_rows, other_rows = strata.total(strata.first.rows), strata.total(strata.second.rows)
    table = pairs.drop(columns=["group", "base"]).assign(
        metric=metric,
        crude_difference=crude,
        **{name: pooled.get(name, np.nan) for name in _POOLED_ESTIMATES},
        p_value=pooled["p_value"],
        strata_used=np.bincount(strata.pair, minlength=strata.pairs),
        reversed=is_reversed,
        rows_left_out=whole.rows[groups] + whole.rows[bases] - own_rows - other_rows,
        too_small=np.minimum(own_rows, other_rows) < MIN_ROWS,
    )
    return table.assign(note=np.array(["; ".join(_notes(row)) for _, row in table.iterrows()], dtype=object))


def _notes(row: pd.Series) -> Iterator[str]:
    """Yields the notes on a row of `controlled`: why a figure is null, and what it leaves out."""
    if pd.isna(row["reference"]):
        yield "the reference is absent"
        return
    if not row["strata_used"]:
        yield f"no stratum has {_DENOMINATORS[row['metric']]} of both groups"
        return
    if row["rows_left_out"]:
        yield f"leaves out {counted(row['rows_left_out'], 'row')} in strata that have only one of the two groups"
    if row["too_small"]:
        yield "too small to judge"
    if np.isnan(row["difference_low"]):
        yield _NO_INTERVAL
    elif row["metric"] in _RATES and np.isnan(row["odds_ratio_low"]):
        yield "the odds ratio is 0 or unbounded"
