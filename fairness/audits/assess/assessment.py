"""Turns a Summary into all that an assessment reports. With `by`, each value is measured alone and then stacked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fairness.audits.assess.findings.checks import check_findings, repeats_a_row_count
from fairness.audits.assess.findings.controlled import controlled_findings
from fairness.audits.assess.findings.data import data_findings, skipped_rows_finding, totals_findings
from fairness.audits.assess.findings.disparities import disparity_findings, steady_gap_findings
from fairness.audits.assess.findings.gaps import four_fifths_findings, gap_findings
from fairness.audits.assess.findings.misread import event_values, misreading_findings
from fairness.audits.assess.findings.pairs import PairWriter, figure_format
from fairness.audits.assess.findings.selection import select
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.layout import layout_of
from fairness.audits.assess.measures import group_tables
from fairness.audits.assess.measures.across_values import gaps_across_values
from fairness.audits.assess.measures.checks import CHECK_COLUMNS, measurements, planned_checks
from fairness.audits.assess.measures.controlled import WORKING_COLUMNS
from fairness.audits.assess.measures.disparities import outcome_of
from fairness.audits.assess.measures.metric_values import MetricValues, measure
from fairness.audits.assess.measures.misreading import Misreading, direction_is_unconfirmed, find_misreading
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.opening import opening_of
from fairness.audits.assess.part_tables import Part
from fairness.audits.assess.parts import Tables, concatenated, split_by_value, stacked
from fairness.audits.assess.probabilities.findings import (
    estimation_findings,
    estimator_findings,
    probability_findings,
)
from fairness.audits.assess.probabilities.measuring import measure_both
from fairness.audits.assess.probabilities.report_findings import self_report_findings, why_refuted
from fairness.audits.assess.probabilities.scanning import ScannedVariable
from fairness.audits.assess.probabilities.self_reports import SelfReports, self_reports
from fairness.audits.assess.probabilities.summaries import part_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Summary
from fairness.audits.assess.trend import ByValues
from fairness.core.checks import Check, Measurement, evaluate_checks
from fairness.core.findings import Finding, Severity
from fairness.core.layout import Layout
from fairness.core.text_values import MISSING_LEVEL


@dataclass(frozen=True)
class Assessment:
    """The parts of a Result that follow from the Summary. `misread` says why gaps cannot be trusted, if that is so."""

    tables: dict[str, pd.DataFrame]
    findings: list[str]
    layout: Layout
    misread: str


def assessment_of(
    summary: Summary, settings: AssessSettings, probabilities: Sequence[ScannedVariable] = ()
) -> Assessment:
    """Measures a Summary and any variables known as probabilities, judges the checks and words the findings."""
    references, misreading = reference_levels(summary, settings), find_misreading(summary, settings)
    marked, planned = with_small_groups_marked(summary, settings.min_group_size), planned_checks(summary, settings)
    summaries = split_by_value(marked)
    # The risk of a false alarm is divided among the variables of each value of `by`, and of all values pooled.
    counted = [*summaries.values(), *([summary] if len(summaries) > 1 else [])]
    families = sum(len(each.variables.keys() - {each.placeholder}) + len(probabilities) for each in counted)
    parts = {
        value: Part(
            measure(part, settings, references),
            [measure_both(part_of(variable, part, settings), references) for variable in probabilities],
            # One month's scores can be inverted even though the whole table's are not.
            misreading or _backwards_part(part, settings, len(summaries)),
            families,
        )
        for value, part in summaries.items()
    }
    # Some values of `by` may still wait for their outcomes, and the report shows what the others have.
    fullest = max((part.recorded for part in parts.values()), key=lambda each: len(each.metrics))
    reports = [found for variable in probabilities if (found := self_reports(variable, fullest))]
    checks = evaluate_checks(
        list(_measurements(parts.values(), planned, reports, fullest)), ["by_value", *CHECK_COLUMNS]
    )
    tables = _published(parts, checks, summary, settings) | concatenated([found.tables for found in reports])

    digits = figure_format(tables["disparities"], classifies=summary.design.classifies)
    on_reports = [each for found in reports for each in self_report_findings(found, fullest)]
    findings: dict[str | None, list[Finding]] = {None: list(whole_table_findings(summary, settings, misreading))}
    findings[None] += [*estimation_findings(settings), *on_reports]
    findings[None] += [each for variable in probabilities for each in probability_findings(variable)]
    checks_of = dict(list(checks.groupby("by_value")))
    for value, part in parts.items():
        of_part = _part_findings(part, checks_of.get(value, checks), planned, digits, misreading)
        findings.setdefault(value, []).extend(each for each in of_part if each.subject != summary.placeholder)
    if len(parts) > 1 and not any(part.misread for part in parts.values()):
        pooled = gaps_across_values(marked, settings, fullest.metrics[outcome_of(fullest).metric], references)
        findings[None] += steady_gap_findings(PairWriter(fullest, digits), pooled, tables["disparities"], families)
    is_untrusted = misreading is not None and misreading.at_best == "fail"
    chosen = select(findings, settings.by, summary.crossings, untrusted=is_untrusted)

    by = ByValues.of(settings.by, list(map(str, parts)), checks, chosen.by_value) if settings.by else None
    on_estimators = [*estimation_findings(settings), *(each for each in on_reports if each.severity == Severity.NOTE)]
    opening = opening_of(fullest, tables, chosen, digits, by, on_estimators)
    layout = replace(layout_of(fullest, summary, by), opening=opening)
    misread = (part.misread for part in parts.values())
    untrusted = next((each.note for each in misread if each and each.at_best == "fail"), "")
    return Assessment(tables, list(map(WORDING.sentence, chosen.in_order)), settings.titled(layout), untrusted)


def _measurements(
    parts: Iterable[Part], planned: list[tuple[Check, str]], reports: list[SelfReports], fullest: MetricValues
) -> Iterator[Measurement]:
    """Yields what to judge. A check cannot pass on estimates that the self-reported groups contradict."""
    by_variable = {each.variable: each for each in reports}
    refuted = {
        (check, name): why_refuted(by_variable[name], fullest, check.metric)
        for check, name in planned
        if name in by_variable
    }
    for part in parts:
        for measured, bias, _ in part.blocks:
            for each in measurements(planned, measured, bias, part.misread):
                yield replace(each, incomplete=each.incomplete or refuted.get((each.check, each.family or ""), ""))


def _published(
    parts: dict[str | None, Part], checks: pd.DataFrame, summary: Summary, settings: AssessSettings
) -> Tables:
    """Returns the tables of all values of `by` together, as the Result has them."""
    tables = stacked({value: part.tables for value, part in parts.items()}) if settings.by else parts[None].tables
    tables["checks"] = checks if settings.by else checks.drop(columns="by_value")
    if "controlled" in tables:
        tables["controlled"] = tables["controlled"].drop(columns=WORKING_COLUMNS)
    if settings.by and (unplaced := summary.skipped_by.get(None)):
        skipped = group_tables.data_quality(replace(summary, skipped=unplaced)).tail(len(unplaced))
        skipped = skipped.assign(by_value=MISSING_LEVEL)
        tables["data_quality"] = pd.concat([tables["data_quality"], skipped], ignore_index=True)
    return tables


def _part_findings(
    part: Part, checks: pd.DataFrame, planned: list[tuple[Check, str]], digits: str, of_table: Misreading | None
) -> Iterator[Finding]:
    """Yields the findings on one value of `by`. `of_table` is the misreading of the whole table, if there is one."""
    estimated = [each.measured for each in part.estimated]
    yield from data_findings(part.recorded, estimated, misread=part.misread is not None)
    for each in part.estimated:
        yield from estimator_findings(each, planned)
    for measured, bias, own in part.blocks:
        own_checks = checks[checks["variable"].isin(measured.summary.variables) & ~repeats_a_row_count(checks)]
        yield from check_findings(PairWriter(measured, digits), bias, own_checks, own["disparities"])
    if part.misread is not of_table:
        # This value's gaps may be inverted, and must not be mistaken for those of the others.
        yield from misreading_findings(part.recorded.summary.design, part.recorded.settings, part.misread)
        return
    for measured, _, own in part.blocks:
        yield from disparity_findings(PairWriter(measured, digits), own["disparities"], part.families)
        yield from gap_findings(measured, part.families)
        yield from controlled_findings(measured, own)
        yield from four_fifths_findings(own["impact"], own["disparities"])


def whole_table_findings(
    summary: Summary, settings: AssessSettings, misreading: Misreading | None
) -> Iterator[Finding]:
    """Yields the findings that do not belong to one value of `by`."""
    if settings.by and (unplaced := summary.skipped_by.get(None)):
        yield skipped_rows_finding(unplaced, without_by=settings.by)
    yield from misreading_findings(summary.design, settings, misreading)
    if not misreading and direction_is_unconfirmed(summary, settings):
        yield Finding("unconfirmed", {}, Severity.DATA_WARNING, summary.design.predicted[0])
    yield from totals_findings(summary, settings.read_options)
    event = {"event": event_values(summary.design, settings)} if len(settings.events) > 1 else {}
    yield from (replace(note, figures={**note.figures, **event}) for note in summary.notes)


def _backwards_part(part: Summary, settings: AssessSettings, parts: int) -> Misreading | None:
    """Returns the misreading of one of several values of `by`, if its predictions run backwards."""
    misreading = find_misreading(part, settings, tests=parts) if parts > 1 else None
    return misreading if misreading and misreading.backwards_auc is not None else None


def with_small_groups_marked(summary: Summary, min_group_size: int) -> Summary:
    """Returns the Summary with `too_small` set on the groups that have under `min_group_size` rows to assess."""
    if min_group_size == 1:
        return summary
    groups = zip(summary.groups, (summary.rows_used < min_group_size).tolist(), strict=True)
    marked = tuple(replace(group, too_small=is_small and not group.missing) for group, is_small in groups)
    return replace(summary, groups=marked)
