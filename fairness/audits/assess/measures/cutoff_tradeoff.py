"""Builds the table `cutoff_tradeoff`: what `bias_metrics` would say at other cutoffs."""

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.measures.metrics import ACCURACY, SELECTION_RATE, Share, favorable_share
from fairness.audits.assess.parities import BIAS_METRICS, DISPARATE_IMPACT, PARITIES
from fairness.audits.assess.summary import divide
from fairness.stats.estimate import FloatArray, IntArray

_OF_ALL_ROWS = {"accuracy": ACCURACY, "selection_rate": SELECTION_RATE}


def cutoff_tradeoff(measured: MetricValues) -> pd.DataFrame:
    """Returns each variable's gaps at each cutoff of the ROC curve, with the overall accuracy and selection rate."""
    if not measured.summary.design.classifies or measured.summary.design.hard_decisions:
        numbers = ["cutoff", *_OF_ALL_ROWS, *BIAS_METRICS]
        return pd.DataFrame(columns=["variable", *numbers]).astype(dict.fromkeys(numbers, float))
    roc = measured.stats.roc
    parities = [parity for parity in PARITIES if all(metric in measured.values for metric in parity.metrics)]
    undefined = [parity for parity in PARITIES if measured.why_no_gap(parity.metrics)]
    values = {metric: _at_each_cutoff(measured, metric) for parity in parities for metric in parity.metrics}
    favorable_rate = favorable_share(measured.stats).from_boxes(roc.boxes)
    blocks = []
    for variable, everyone in measured.summary.variables.items():
        groups, reference = measured.compared_groups(variable), measured.references.get(variable)
        overall = {box: weight[everyone].sum(axis=0) for box, weight in roc.boxes.items()}
        block = {"cutoff": roc.cutoffs} | {name: share.from_boxes(overall) for name, share in _OF_ALL_ROWS.items()}
        block |= {parity.name: np.nan * roc.cutoffs for parity in PARITIES if parity in (*parities, *undefined)}
        for parity in parities:
            extremes = (_extremes(values[metric], groups, reference) for metric in parity.metrics)
            block[parity.name] = np.max([np.maximum(base - low, high - base) for base, low, high in extremes], axis=0)
        base, lowest, _ = _extremes(favorable_rate, measured.impact_groups(variable), reference)
        blocks.append(pd.DataFrame({"variable": variable, **block, DISPARATE_IMPACT.name: divide(lowest, base)}))
    return pd.concat(blocks, ignore_index=True)


def _at_each_cutoff(measured: MetricValues, metric: str) -> FloatArray:
    """Returns a metric per group and cutoff. Only the rates of the confusion table move with the cutoff."""
    formula, roc = measured.metrics[metric].formula, measured.stats.roc
    if isinstance(formula, Share):
        return formula.from_boxes(roc.boxes)
    return np.repeat(measured.values[metric][:, None], len(roc.cutoffs), axis=1)


def _extremes(values: FloatArray, groups: IntArray, reference: int | None) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Returns three values per cutoff: the base, and the lowest and the highest of the groups set against it.

    The base is the reference's value, or without a reference the highest. It is NaN if there is nothing to compare.
    """
    others = values[groups if reference is None else groups[groups != reference]]
    lowest, highest = (extreme.reduce(others, axis=0, initial=np.nan) for extreme in (np.fmin, np.fmax))
    if reference is None:
        return np.where((~np.isnan(others)).sum(axis=0) > 1, highest, np.nan), lowest, highest
    return values[reference] if reference in groups else np.full_like(lowest, np.nan), lowest, highest
