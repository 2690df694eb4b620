"""Tests a variable's probabilities, and both estimators, on the rows that report their own group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.measures.metrics import rate_or_mean
from fairness.audits.assess.probabilities.columns import MISSING_AT, REMAINDER_AT
from fairness.audits.assess.probabilities.report_reading import BINS
from fairness.audits.assess.probabilities.scanning import ScannedVariable
from fairness.audits.assess.probabilities.settings import self_reported_column
from fairness.audits.assess.summary import divide
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.stats.estimate import MIN_ROWS, ROUNDING, FloatArray, wilson
from fairness.stats.group_probabilities import ESTIMATORS, Fit, errors_against_known

# A bin counts in the test of calibration from this variance of its count on, which the chi-square needs.
_MIN_VARIANCE = 5
# If a group's reports and expected rows are this many times apart, values that name no group are the likely cause.
_MISMATCH = 2


@dataclass(frozen=True)
class SelfReports:
    """What the reporting rows show of one variable, over all values of `by`.

    Attributes:
        column: The column with the reports.
        calibration: The rows of the table `proxy_calibration`, and `validation` those of `proxy_validation`.
        miscalibration: Each `level` with a `p_value` over all its bins.
        rows: The rows that were used.
        other_rows: The rows whose value names none of the groups, and `other_values` some of those values. They count
            as the remainder if the variable `has_remainder`, and are otherwise not used.
        is_ambiguous: Those values seem to mean something else than they would count as, so nothing was tested.
    """

    variable: str
    column: str
    calibration: pd.DataFrame
    validation: pd.DataFrame
    miscalibration: pd.DataFrame
    rows: float
    other_rows: float
    other_values: tuple[str, ...]
    has_remainder: bool
    is_ambiguous: bool

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"proxy_calibration": self.calibration, "proxy_validation": self.validation}


def self_reports(variable: ScannedVariable, measured: MetricValues) -> SelfReports | None:
    """Returns the tests of a variable, or None if it has no column in `self_reported`. `measured` lists the metrics."""
    reports, levels = variable.found.reports, variable.columns.levels
    if reports is None:
        return None
    # The sums are by reported group, group, bin and power. Any one group's bins hold all the rows.
    rows_by_report, expected = reports.calibration[:, 0, :, 0].sum(axis=1), reports.calibration[..., 1].sum(axis=(0, 2))
    name, has_remainder = variable.columns.variable, variable.found.survey.under_one > 0
    column = self_reported_column(measured.settings, name) or ""
    if not rows_by_report[:REMAINDER_AT].any():
        found = f"It has {listed(map(quoted, reports.other_values))}" if reports.other_values else "It is empty there"
        raise InputError(
            f"self_reported names no group of {name} in any row that is assessed and has probabilities. {found}, and "
            f"the groups are {listed(map(quoted, levels[:REMAINDER_AT]), most=20)}. Use pool to say which values of "
            f"{column} belong to each group."
        )
    groups = len(levels[: MISSING_AT if has_remainder else REMAINDER_AT])
    calibration, miscalibration = _calibration(variable, reports.calibration[:groups, :groups], measured)
    validation = pd.concat(_validation(variable, rows_by_report[:groups], measured), ignore_index=True)
    other_rows = rows_by_report[REMAINDER_AT]
    lacks_a_group = (expected > _MISMATCH * rows_by_report + MIN_ROWS)[:REMAINDER_AT].any()
    crowds_remainder = has_remainder and other_rows > _MISMATCH * expected[REMAINDER_AT] + MIN_ROWS
    if is_ambiguous := bool(reports.other_values and (lacks_a_group or crowds_remainder)):
        calibration, validation = calibration[:0], validation[:0]
    return SelfReports(
        name, column, calibration, validation, miscalibration, rows_by_report[:groups].sum(),
        other_rows, reports.other_values, has_remainder, is_ambiguous,
    )  # fmt: skip


def _calibration(
    variable: ScannedVariable, sums: FloatArray, measured: MetricValues
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the share of each bin of a group's probability that reports the group, and a test for each group.

    The test adds (reported - expected)^2 / variance over the bins, as Hosmer and Lemeshow's does.
    """
    levels = np.array(variable.columns.levels[: len(sums)], dtype=object)
    rows, expected, squares = np.moveaxis(sums.sum(axis=0), -1, 0)
    of_members = sums[np.arange(len(sums)), np.arange(len(sums))]
    members, expected_of_members, _ = np.moveaxis(of_members, -1, 0)
    # The observed spread counts too, since probabilities of 0 and 1 claim that there is none.
    variance = np.maximum(expected - squares, members - 2 * expected_of_members + squares)
    is_tested = variance >= _MIN_VARIANCE
    statistic = np.where(is_tested, divide((members - expected) ** 2, variance), 0).sum(axis=1)
    p_values = np.where(is_tested.any(axis=1), chdtrc(np.maximum(is_tested.sum(axis=1), 1), statistic), np.nan)
    tests = {"level": levels, "p_value": p_values}

    group, place = np.nonzero(rows)
    rows, share = rows[group, place], divide(members, rows)[group, place]
    low, high = wilson(share, rows, (1 - measured.settings.confidence) / 2)
    table = {
        "variable": variable.columns.variable,
        "level": levels[group],
        "bin_low": place / BINS,
        "bin_high": (place + 1) / BINS,
        "n": rows.astype(np.int64),
        "mean_probability": expected[group, place] / rows,
        "reported_share": share,
        "ci_low": np.clip(low, 0, share),
        "ci_high": np.clip(high, share, 1),
    }
    return pd.DataFrame(table), pd.DataFrame(tests)


def _validation(variable: ScannedVariable, rows: FloatArray, measured: MetricValues) -> Iterator[pd.DataFrame]:
    """Yields each estimator's figures beside those of the reported groups, on the same rows."""
    groups, levels = len(rows), variable.columns.levels
    by_report = {group: sums for group, sums in variable.found.by_report.items() if group < groups}
    everyone, z = reduce(add, by_report.values()), -ndtri((1 - measured.settings.confidence) / 2)
    fits = [Fit(everyone, name, np.arange(len(levels)) < groups) for name in ESTIMATORS]
    for name in measured.compared_metrics:
        if (formula := rate_or_mean(measured.metrics[name], measured.stats)) is None:
            continue
        ratio, offset = variable.terms.as_ratio(formula)
        # The share of a group's weight that is in the denominator says roughly how many of its rows are.
        counted = np.zeros(groups)
        for group, sums in by_report.items():
            counted[group] = rows[group] * (ratio.denominator @ sums.values).sum() / sums.weights.sum()
        for fit in fits:
            estimated = fit.estimate(ratio)
            known, variance = (each[:groups] for each in errors_against_known(estimated, ratio, by_report))
            value = estimated.value[:groups]
            is_rounding = np.abs(value - known) <= np.sqrt(ROUNDING) * (np.abs(known) + np.sqrt(variance))
            error = np.where(is_rounding, 0, value - known)
            spread = np.where(np.round(counted) >= MIN_ROWS, np.sqrt(variance), np.nan)
            statistic = np.where((error == 0) & (spread >= 0), 0, divide(np.abs(error), spread))
            yield pd.DataFrame(
                {
                    "variable": variable.columns.variable,
                    "level": np.array(levels[:groups], dtype=object),
                    "metric": name,
                    "estimator": fit.estimator,
                    "n": rows.astype(np.int64),
                    "reported": known + offset,
                    "estimate": value + offset,
                    "error": error,
                    "error_low": error - z * spread,
                    "error_high": error + z * spread,
                    "p_value": 2 * ndtr(-statistic),
                }
            )
