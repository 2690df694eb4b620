"""The `comparisons` table: every group against its variable's reference."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairness.assess.measure.gaps import compared_groups
from fairness.assess.measure.group_tables import group_columns
from fairness.assess.measure.measured import Measured
from fairness.assess.summary import Ints, divide


def comparison_pairs(measured: Measured, references: Mapping[str, int]) -> tuple[Ints, Ints]:
    """Each compared group and its reference, which is the largest group unless one is named."""
    groups, bases = [], []
    for variable in measured.basis.summary.variables:
        members = compared_groups(measured, variable)
        reference = references.get(variable, members[np.argmax(measured.values["n"][members])])
        groups += [group for group in members if group != reference]
        bases += [reference] * (len(members) - 1)
    return np.array(groups, dtype=np.int64), np.array(bases, dtype=np.int64)


def comparisons(measured: Measured, references: Mapping[str, int]) -> pd.DataFrame:
    groups, bases = comparison_pairs(measured, references)
    blocks = {metric: _compare(measured, metric, groups, bases) for metric in measured.compared}
    if not measured.basis.summary.design.classifies:
        blocks["standardized_mean_difference"] = _standardized(measured, groups, bases)
    summary = measured.basis.summary
    by_group = {
        column: np.stack([block[column] for block in blocks.values()], axis=1).ravel()
        for column in next(iter(blocks.values()))
    }
    return pd.DataFrame(
        {
            **group_columns(summary, np.repeat(groups, len(blocks))),
            "reference": group_columns(summary, np.repeat(bases, len(blocks)))["level"],
            "metric": np.tile(np.array(list(blocks), dtype=object), len(groups)),
            **by_group,
        }
    )


def _compare(measured: Measured, metric: str, groups: Ints, bases: Ints) -> dict[str, np.ndarray]:
    values, reasons = measured.values[metric], np.array(measured.reasons[metric], dtype=object)
    note = np.full(len(groups), "", dtype=object)
    note[values[bases] == 0] = "no ratio: the reference's value is 0"
    note[reasons[bases] != ""] = "in the reference, " + reasons[bases][reasons[bases] != ""]
    note[reasons[groups] != ""] = reasons[groups][reasons[groups] != ""]
    return {"difference": values[groups] - values[bases], "ratio": divide(values[groups], values[bases]), "note": note}


def _standardized(measured: Measured, groups: Ints, bases: Ints) -> dict[str, np.ndarray]:
    """Cohen's d of the predictions: the difference of the means over the pooled standard deviation."""
    n, mean = measured.values["n"], measured.values["mean_prediction"]
    square = measured.basis.mean("score_squared")
    scatter = n * (square - mean**2)
    pooled = divide(scatter[groups] + scatter[bases], n[groups] + n[bases] - 2)
    # Below this, the variance is what rounding left of two nearly equal sums.
    varies = pooled > 1e-11 * np.maximum(square[groups], square[bases])
    note = np.where(varies, "a difference only", "the predictions vary too little for their size, or are absent")
    return {
        "difference": (mean[groups] - mean[bases]) / np.sqrt(np.where(varies, pooled, np.nan)),
        "ratio": np.full(len(groups), np.nan),
        "note": note.astype(object),
    }
