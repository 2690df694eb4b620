"""Builds the table `comparisons`: every group against its variable's reference, in every metric."""

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.gaps import NO_REFERENCE
from fairness.audits.assess.measures.group_tables import per_metric_table
from fairness.audits.assess.measures.metric_values import ABSENT, MetricValues
from fairness.audits.assess.measures.metrics import MEAN_PREDICTION
from fairness.audits.assess.measures.spread import weighted_variance
from fairness.audits.assess.summary import TIE, divide
from fairness.stats import pairs
from fairness.stats.estimate import MIN_ROWS, Estimate, FloatArray, IntArray, finite_or_nan

_UNCERTAINTY = ("difference_low", "difference_high", "ratio_low", "ratio_high", "p_value", "p_adjusted")


def comparison_pairs(measured: MetricValues) -> tuple[IntArray, IntArray]:
    """Returns the positions of each compared group and of its reference: the named one, ABSENT, or the largest."""
    found: list[tuple[int, int]] = []
    for variable in measured.summary.variables:
        if len(members := measured.compared_groups(variable)):
            reference = measured.references.get(variable, members[np.argmax(measured.values["n"][members])])
            found += [(group, reference) for group in members if group != reference]
    groups, references = np.array(found, dtype=np.int64).reshape(-1, 2).T
    return groups, references


def comparisons(measured: MetricValues) -> pd.DataFrame:
    """Returns each group's difference from its reference and its ratio to it, with intervals and p-values.

    `p_adjusted` is Holm's adjustment within each variable and metric.
    """
    summary, (groups, references) = measured.summary, comparison_pairs(measured)
    absent = references == ABSENT
    # A group stands in for its absent reference, and the figures are then blanked.
    bases = np.where(absent, groups, references)
    blocks = {metric: _difference_and_ratio(measured, metric, groups, bases) for metric in measured.compared_metrics}
    if not (summary.design.classifies or summary.is_estimated):
        blocks["standardized_mean_difference"] = _standardized_difference(measured, groups, bases)
    families = [np.isin(groups, members) for members in summary.variables.values()]
    tail = (1 - measured.settings.confidence) / 2
    for metric, block in blocks.items():
        block |= {column: np.full(len(groups), np.nan) for column in _UNCERTAINTY}
        if estimate := measured.estimates.get(metric):
            block |= pair_uncertainty(estimate.take(groups), estimate.take(bases), tail)
            for family in families:
                block["p_adjusted"][family] = pairs.holm(block["p_value"][family])
        for column in ("difference", "ratio", *_UNCERTAINTY):
            block[column][absent] = np.nan
        rows = estimate.rows if estimate else measured.values["n"]
        block["too_small"] = np.minimum(rows[groups], rows[bases]) < MIN_ROWS
        block["note"] = np.where(absent, NO_REFERENCE, block.pop("note"))
    table = per_metric_table(summary, groups, blocks)
    table.insert(2, "reference", np.repeat(np.array(measured.levels(*references), dtype=object), len(blocks)))
    return table


def pair_uncertainty(own: Estimate, base: Estimate, tail: float) -> dict[str, FloatArray]:
    """Returns the limits and the p-value. A ratio has limits only if it is positive and the base is surely above 0."""
    difference, p_value = pairs.difference(own, base, tail)
    ratio = pairs.ratio(own, base, tail)
    return {
        "difference_low": finite_or_nan(difference.low),
        "difference_high": finite_or_nan(difference.high),
        "ratio_low": finite_or_nan(ratio.low),
        "ratio_high": ratio.high,
        "p_value": p_value,
    }


def _difference_and_ratio(
    measured: MetricValues, metric: str, groups: IntArray, bases: IntArray
) -> dict[str, np.ndarray]:
    """Returns each group's value minus that of its reference in `bases`, their ratio, and why either is null."""
    values, reasons = measured.values[metric], np.array(measured.reasons[metric], dtype=object)
    note = np.full(len(groups), "", dtype=object)
    note[values[bases] == 0] = "no ratio: the reference's value is 0"
    note[reasons[bases] != ""] = "in the reference, " + reasons[bases][reasons[bases] != ""]
    note[reasons[groups] != ""] = reasons[groups][reasons[groups] != ""]
    return {"difference": values[groups] - values[bases], "ratio": divide(values[groups], values[bases]), "note": note}


def _standardized_difference(measured: MetricValues, groups: IntArray, bases: IntArray) -> dict[str, np.ndarray]:
    """Returns Cohen's d of the predictions: (mean1 - mean2) / sqrt((n1 variance1 + n2 variance2) / (n1 + n2 - 2))."""
    n, mean = measured.values["n"], measured.values["mean_prediction"]
    sum_of_squares = n * weighted_variance(measured.stats, MEAN_PREDICTION, mean)
    pooled = divide(sum_of_squares[groups] + sum_of_squares[bases], n[groups] + n[bases] - 2)
    varies = np.sqrt(np.maximum(pooled, 0)) > TIE * np.maximum(np.abs(mean[groups]), np.abs(mean[bases]))
    return {
        "difference": (mean[groups] - mean[bases]) / np.sqrt(np.where(varies, pooled, np.nan)),
        "ratio": np.full(len(groups), np.nan),
        "note": np.where(varies, "a difference only", "the predictions do not vary, or are absent").astype(object),
    }
