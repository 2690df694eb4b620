"""Judges what the self-reported groups show: on the calibration, on each estimator, and so on a check that is met."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.parities import BIAS_METRICS, metrics_behind
from fairness.audits.assess.probabilities.findings import number_format_of
from fairness.audits.assess.probabilities.self_reports import SelfReports
from fairness.audits.assess.settings import CHECKED, AssessSettings
from fairness.core.checks import parse_check
from fairness.core.findings import Finding, Severity
from fairness.stats.estimate import MIN_ROWS
from fairness.stats.group_probabilities import ESTIMATORS


def self_report_findings(reports: SelfReports, measured: MetricValues) -> Iterator[Finding]:
    """Yields how well the probabilities are calibrated, and which estimator gives the reported groups' figures."""
    name, settings = reports.variable, measured.settings
    others = {"rows": reports.other_rows, "values": list(reports.other_values), "column": reports.column}
    if reports.is_ambiguous:
        yield Finding("reports_unclear", others, Severity.DATA_WARNING, name)
        return
    if reports.other_values:
        yield Finding("reports_as_remainder" if reports.has_remainder else "reports_left_out", others, subject=name)
    if len(off := _significant(reports.miscalibration, settings)):
        bins = reports.calibration[reports.calibration["level"].isin(off["level"])]
        surplus = bins["n"] * (bins["reported_share"] - bins["mean_probability"]) ** 2
        figures = {**bins.loc[surplus.astype(np.float32).idxmax()], "rows": reports.rows, "levels": list(off["level"])}
        yield Finding("miscalibrated", figures, Severity.DATA_WARNING, name)
    else:
        kind = "calibrated" if reports.miscalibration["p_value"].notna().any() else "calibration_untested"
        yield Finding(kind, {"rows": reports.rows}, subject=name)
    yield _which_estimator(reports, measured)


def why_refuted(reports: SelfReports, measured: MetricValues, check_metric: str) -> str:
    """Returns why a check on this gap cannot pass, if the reports contradict what it rests on. Otherwise no text."""
    if check_metric not in BIAS_METRICS:
        return ""
    refuted = set(_missed_by_all_in_use(reports, measured)["metric"])
    is_refuted = not refuted.isdisjoint(_as_shown(metrics_behind(check_metric), measured))
    return "the self-reported groups contradict the estimates" if is_refuted else ""


def _as_shown(metrics: Sequence[str], measured: MetricValues) -> list[str]:
    """Returns the metrics with the outcome in the place of the selection rate, of which it may be the complement."""
    return [outcome_of(measured).metric if name == "selection_rate" else name for name in metrics]


def _tested(reports: SelfReports, measured: MetricValues) -> pd.DataFrame:
    """Returns the rows of `proxy_validation` that have a test, for the outcome and the metrics behind the checks."""
    checks = (parse_check(text, CHECKED) for text in measured.settings.checks)
    behind = [metric for check in checks if check.metric in BIAS_METRICS for metric in metrics_behind(check.metric)]
    rows = reports.validation.dropna(subset="p_value")
    return rows[rows["metric"].isin(_as_shown(["selection_rate", *behind], measured))]


def _missed(reports: SelfReports, measured: MetricValues, estimator: str) -> pd.DataFrame:
    """Returns the figures in which an estimator has a significant error."""
    tested = _tested(reports, measured)
    return _significant(tested[tested["estimator"] == estimator], measured.settings)


def _missed_by_both(reports: SelfReports, measured: MetricValues) -> pd.DataFrame:
    """Returns the figures that both estimators miss on the same side, so that the truth is not between them."""
    linear, weighted = (_missed(reports, measured, name) for name in ESTIMATORS)
    both = linear.merge(weighted, on=["level", "metric"])
    return both[both["error_x"] * both["error_y"] > 0]


def _missed_by_all_in_use(reports: SelfReports, measured: MetricValues) -> pd.DataFrame:
    chosen = measured.settings.group_estimator
    return _missed_by_both(reports, measured) if chosen == "both" else _missed(reports, measured, chosen)


def _which_estimator(reports: SelfReports, measured: MetricValues) -> Finding:
    """Returns the finding on which estimators miss the reported groups' figures. It warns if all in use do."""
    tested = _tested(reports, measured)
    if set(tested["estimator"]) != set(ESTIMATORS):
        return Finding("too_few_reports", {"rows": MIN_ROWS}, subject=reports.variable)
    fitting = [name for name in ESTIMATORS if _missed(reports, measured, name).empty]
    clauses = {}
    for name, own in tested.groupby("estimator"):
        row = own.loc[own["p_value"].astype(np.float32).idxmin()]
        words = {"metric": measured.metrics[row["metric"]].label, "format": number_format_of(measured, row["metric"])}
        clauses[str(name)] = Finding("estimator_fits" if name in fitting else "estimator_misses", {**row, **words})
    if fitting:
        conclusion = "both_fit" if len(fitting) > 1 else "one_fits"
    else:
        conclusion = "truth_between" if _missed_by_both(reports, measured).empty else "truth_outside"
    figures = {
        "metrics": [measured.metrics[name].label for name in tested["metric"].unique()],
        "conclusion": Finding(conclusion, {"estimator": fitting, "other": [*set(ESTIMATORS) - set(fitting)]}),
        **clauses,
    }
    severity = Severity.NOTE if _missed_by_all_in_use(reports, measured).empty else Severity.DATA_WARNING
    return Finding("self_reports", figures, severity, reports.variable)


def _significant(tests: pd.DataFrame, settings: AssessSettings) -> pd.DataFrame:
    """Returns the rows whose `p_value` is significant after Bonferroni's correction."""
    return tests[tests["p_value"] * tests["p_value"].count() < 1 - settings.confidence]
