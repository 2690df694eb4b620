"""Turns a Summary into all that an assessment reports. With `by`, each value is measured alone and then stacked."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from fairness.audits.assess.findings.checks import check_findings
from fairness.audits.assess.findings.controlled import controlled_findings
from fairness.audits.assess.findings.data import data_findings, skipped_rows_finding, totals_findings
from fairness.audits.assess.findings.disparities import disparity_findings, steady_gap_findings
from fairness.audits.assess.findings.gaps import four_fifths_findings, gap_findings
from fairness.audits.assess.findings.misread import event_values, misreading_findings
from fairness.audits.assess.findings.pairs import PairWriter, figure_format
from fairness.audits.assess.findings.selection import select
from fairness.audits.assess.findings.sentences import WORDING
from fairness.audits.assess.layout import layout_of
from fairness.audits.assess.measures import curves, gaps, group_tables
from fairness.audits.assess.measures.across_values import gaps_across_values
from fairness.audits.assess.measures.checks import CHECK_COLUMNS, measurements
from fairness.audits.assess.measures.comparisons import comparisons
from fairness.audits.assess.measures.controlled import WORKING_COLUMNS, controlled_tables
from fairness.audits.assess.measures.cutoff_tradeoff import cutoff_tradeoff
from fairness.audits.assess.measures.disparities import disparities, outcome_of
from fairness.audits.assess.measures.impact import impact
from fairness.audits.assess.measures.metric_values import MetricValues, measure
from fairness.audits.assess.measures.misreading import Misreading, direction_is_unconfirmed, find_misreading
from fairness.audits.assess.measures.overall import overall
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.opening import opening_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import MISSING_LEVEL, Group, Moments, Summary
from fairness.audits.assess.trend import ByValues
from fairness.core.checks import evaluate_checks
from fairness.core.findings import Finding, Severity
from fairness.core.layout import Layout


@dataclass(frozen=True)
class Assessment:
    """The parts of a Result that follow from the Summary. `misread` says why gaps cannot be trusted, if that is so."""

    tables: dict[str, pd.DataFrame]
    findings: list[str]
    layout: Layout
    misread: str


def assessment_of(summary: Summary, settings: AssessSettings) -> Assessment:
    """Measures a Summary, judges the checks and words the findings."""
    references, misreading = reference_levels(summary, settings.reference_level), find_misreading(summary, settings)
    marked = with_small_groups_marked(summary, settings.min_group_size)
    parts = _by_value(marked)
    measured = {value: measure(part, settings, references) for value, part in parts.items()}
    bias = {value: gaps.bias_gaps(each) for value, each in measured.items()}
    # One month's scores can be inverted even though the whole table's are not.
    misread = {value: misreading or _backwards_part(part, settings, len(parts)) for value, part in parts.items()}
    to_judge = [each for value in parts for each in measurements(measured[value], bias[value], misread[value])]
    checks = evaluate_checks(to_judge, ["by_value", *CHECK_COLUMNS])

    # The risk of a false alarm is divided among the variables of each value of `by`, and of all values pooled.
    families = sum(len(part.variables) for part in parts.values()) + (len(summary.variables) if len(parts) > 1 else 0)
    tables_by_value = {value: _tables(each, bias[value], families) for value, each in measured.items()}
    tables = _stacked(tables_by_value) if settings.by else dict(tables_by_value[None])
    tables["checks"] = checks if settings.by else checks.drop(columns="by_value")
    if "controlled" in tables:
        tables["controlled"] = tables["controlled"].drop(columns=WORKING_COLUMNS)
    if settings.by and (unplaced := summary.skipped_by.get(None)):
        skipped = group_tables.data_quality(replace(summary, skipped=unplaced)).tail(len(unplaced))
        skipped = skipped.assign(by_value=MISSING_LEVEL)
        tables["data_quality"] = pd.concat([tables["data_quality"], skipped], ignore_index=True)

    digits = figure_format(tables["disparities"], classifies=summary.design.classifies)
    checks_of = dict(list(checks.groupby("by_value")))
    findings: dict[str | None, list[Finding]] = {None: list(whole_table_findings(summary, settings, misreading))}
    for value, each in measured.items():
        own, writer, found = tables_by_value[value], PairWriter(each, digits), findings.setdefault(value, [])
        found += data_findings(each, misread=misread[value] is not None)
        found += check_findings(writer, bias[value], checks_of.get(value, checks), own["disparities"])
        if misread[value] is not misreading:
            # This value's gaps may be inverted, and must not be mistaken for those of the others.
            found += misreading_findings(summary.design, settings, misread[value])
            continue
        found += [*disparity_findings(writer, own["disparities"], families), *gap_findings(each, families)]
        found += [*controlled_findings(each, own), *four_fifths_findings(own["impact"], own["disparities"])]
    # Some values of `by` may still wait for their outcomes, and the report shows what the others have.
    fullest = max(measured.values(), key=lambda each: len(each.metrics))
    if len(parts) > 1 and not any(misread.values()):
        pooled = gaps_across_values(marked, settings, fullest.metrics[outcome_of(fullest).metric], references)
        findings[None] += steady_gap_findings(PairWriter(fullest, digits), pooled, tables["disparities"], families)
    is_untrusted = misreading is not None and misreading.at_best == "fail"
    chosen = select(findings, settings.by, summary.crossings, untrusted=is_untrusted)

    by = ByValues.of(settings.by, list(map(str, parts)), checks, chosen.by_value) if settings.by else None
    layout = replace(layout_of(fullest, summary, by), opening=opening_of(fullest, tables, chosen, digits, by))
    untrusted = next((each.note for each in misread.values() if each and each.at_best == "fail"), "")
    return Assessment(tables, list(map(WORDING.sentence, chosen.in_order)), settings.titled(layout), untrusted)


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


def _tables(measured: MetricValues, bias: gaps.Gaps, families: int) -> dict[str, pd.DataFrame]:
    """Returns the tables of one Summary in their published order. `checks` only holds its place in that order."""
    max_differences = gaps.gap_table(measured, gaps.largest_differences(measured))
    return {
        "group_metrics": group_tables.group_metrics(measured),
        "group_intervals": group_tables.group_intervals(measured),
        "bias_metrics": gaps.gap_table(measured, bias),
        "max_differences": max_differences.drop(columns=["ci_low", "ci_high"]),
        "comparisons": comparisons(measured),
        **curves.curves(measured),
        "impact": impact(measured),
        "cutoff_tradeoff": cutoff_tradeoff(measured),
        "score_distribution": curves.score_distribution(measured.stats),
        **controlled_tables(measured),
        "crossed": group_tables.crossed(measured),
        "checks": pd.DataFrame(),
        "data_quality": group_tables.data_quality(measured.summary),
        "overall": overall(measured),
        "disparities": disparities(measured, families),
    }


def with_small_groups_marked(summary: Summary, min_group_size: int) -> Summary:
    """Returns the Summary with `too_small` set on the groups that have under `min_group_size` rows to assess."""
    if min_group_size == 1:
        return summary
    groups = zip(summary.groups, (summary.rows_used < min_group_size).tolist(), strict=True)
    marked = tuple(replace(group, too_small=is_small and not group.missing) for group, is_small in groups)
    return replace(summary, groups=marked)


def _by_value(summary: Summary) -> dict[str | None, Summary]:
    """Returns the Summary of each value of `by`, or without `by` the whole Summary under None."""
    positions: dict[str | None, list[int]] = {}
    for position, group in enumerate(summary.groups):
        positions.setdefault(group.by_value, []).append(position)
    if None in positions:
        return {None: summary}
    strata = _by_value(summary.strata) if summary.strata else {}
    parts = {value: replace(summary.take(np.array(at)), strata=strata.get(value)) for value, at in positions.items()}
    parts |= {value: _without_rows(summary, value) for value in sorted(filter(None, summary.skipped_by.keys() - parts))}
    return {value: replace(part, skipped=summary.skipped_by.get(value, {})) for value, part in parts.items()}


def _without_rows(summary: Summary, value: str) -> Summary:
    """Returns the Summary of a value of `by` whose rows were all skipped, so that its checks are still judged."""
    firsts = summary.take(np.array(sorted(groups[0] for groups in summary.variables.values())))
    return replace(
        firsts,
        groups=tuple(Group(group.variable, MISSING_LEVEL, missing=True, by_value=value) for group in firsts.groups),
        sums={term: np.zeros_like(sums) for term, sums in firsts.sums.items()},
        moments={term: Moments(*map(np.zeros_like, astuple(each))) for term, each in firsts.moments.items()},
        left_out={reason: np.zeros_like(rows) for reason, rows in firsts.left_out.items()},
        cells=firsts.cells.take(slice(0)),
        strata=summary.strata and _without_rows(summary.strata, value),
    )


def _stacked(tables_by_value: dict[str | None, dict[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Returns each table with the rows of all values of `by`, which the first column `by_value` tells apart."""
    stacked = {}
    for name in next(iter(tables_by_value.values())):
        tables = [each[name] for each in tables_by_value.values()]
        filled = [table for table in tables if len(table)] or tables[:1]
        # Column by column, since pandas would guess the type of one that is all null in some tables.
        columns = {column: pd.concat([table[column] for table in filled], ignore_index=True) for column in filled[0]}
        values = np.repeat(np.array(list(tables_by_value), dtype=object), [len(table) for table in tables])
        stacked[name] = pd.DataFrame({"by_value": values, **columns})
    return stacked
