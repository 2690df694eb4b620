"""Runs another audit's work on the rows that an assessment would read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np
import pandas as pd

from fairness.audits.assess.assessment import with_small_groups_marked
from fairness.audits.assess.measures.group_tables import data_quality
from fairness.audits.assess.measures.metric_values import measure
from fairness.audits.assess.measures.misreading import Misreading, find_misreading
from fairness.audits.assess.measures.references import reference_levels
from fairness.audits.assess.pipeline import AssessmentProvenance, Scanned, StartSpark, Value, run_pipeline, start_spark
from fairness.audits.assess.probabilities.measuring import EstimatedVariable
from fairness.audits.assess.settings import GroupSettings
from fairness.audits.assess.shared.findings import row_findings
from fairness.audits.assess.shared.probabilities import estimated_variables
from fairness.audits.assess.shared.reading import NOT_COMPARED, RowReader
from fairness.audits.assess.shared.settings import EVENT_REMEDY, RowAuditSettings
from fairness.audits.assess.shared.variables import Variable, compared_groups, estimated_variable, variable_of
from fairness.audits.assess.summary import Design, Summary, Term
from fairness.core.findings import Finding
from fairness.core.provenance import short_digest
from fairness.core.redaction import redact
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.tables.row_errors import RowError
from fairness.tables.schema import same_name


@dataclass(frozen=True)
class AuditRows:
    """An open table with its predictions, and what a first scan found in it. Counts include frequencies.

    Attributes:
        table: For `add_up` and `sample_rows`. After scoring, a text file's numbers are text that `holds_numbers`.
        opened: The table before any column was added. Scoring may drop columns that it has.
        variables: The recorded ones, in the order of `RowValues.groups`, and then those of `group_probabilities`.
        cutoff: The cutoff in force. It is None for amounts and hard decisions, and where it varies between rows.
        mean_prediction: The weighted mean over the usable rows.
        excluded_share: The share of the rows read that were left out or could not be read.
    """

    table: Table
    opened: Table
    reader: RowReader
    design: Design
    variables: tuple[Variable, ...]
    cutoff: float | None
    rows_read: int
    rows_used: int
    mean_prediction: float
    excluded_share: float


@dataclass(frozen=True)
class Finished(Generic[Value]):
    """What an audit's work returned, and the parts of its Result that concern the rows.

    `provenance["scans"]` does not count the audit's own passes. The findings need `ROW_SENTENCES`.
    """

    value: Value
    provenance: AssessmentProvenance
    settings: dict[str, object]
    findings: list[Finding]
    tables: dict[str, pd.DataFrame]


def run_on_rows(
    settings: RowAuditSettings,
    work: Callable[[AuditRows], Value],
    frame: object = None,
    start: StartSpark = start_spark,
) -> Finished[Value]:
    """Opens, joins and scores `settings.table` or the DataFrame `frame`, and returns what `work` makes of its rows.

    One scan of the predictions, response, weights and groups comes first, and refuses what an assessment refuses.
    `work` runs within `TableReader.scan`, so it is repeated if a row contradicts a guessed schema.
    """

    def on_scanned(scanned: Scanned) -> tuple[Value, pd.DataFrame, list[Finding], Misreading | None]:
        assessed = scanned.settings
        summary = with_small_groups_marked(scanned.summary, assessed.min_group_size)
        references = reference_levels(scanned.summary, assessed)
        estimated = estimated_variables(scanned, summary, references)
        rows = audit_rows(scanned, summary, references, has_groups=summary.placeholder is None)
        of_probabilities = (estimated_variable(each, references) for each in estimated)
        value = work(replace(rows, variables=(*rows.variables, *of_probabilities)))
        misreading = find_misreading(summary, assessed)
        findings = row_findings(measure(summary, assessed, references), estimated, misreading, settings)
        return value, _data_quality(summary, estimated), list(findings), misreading

    try:
        run = run_pipeline(settings.as_assessment(), on_scanned, frame, start, refines=False)
    except InputError as error:
        if (message := _message_of(error, settings)) == str(error):
            raise
        raise InputError(message) from error.__cause__
    value, quality, findings, misreading = run.value
    if isinstance(settings, GroupSettings) and settings.group_probabilities:
        run.provenance["scans"] += 1
        # The first scan's digest knows nothing of the probabilities.
        source = run.provenance["input"]
        source["digest"] = short_digest([source["digest"], *(f"{rows:.6g}" for rows in quality["rows_used"])])
    if misreading and misreading.at_best == "fail":
        run.provenance["misread"] = misreading.note
    tables = {"data_quality": quality, **run.tables}
    return Finished(value, run.provenance, redact(settings.model_dump(mode="json")), findings, tables)


def _data_quality(summary: Summary, estimated: Sequence[EstimatedVariable]) -> pd.DataFrame:
    """Returns the rows of the recorded groups, the skipped rows, and the expected rows of the estimated groups."""
    recorded = data_quality(summary)
    if not estimated:
        return recorded
    expected = (data_quality(replace(each.measured.summary, skipped={})) for each in estimated)
    return pd.concat([recorded[recorded["variable"] != summary.placeholder], *expected], ignore_index=True)


def _message_of(error: InputError, settings: RowAuditSettings) -> str:
    """Returns the error's message in the audit's own words."""
    in_target = isinstance(error, RowError) and same_name(error.column or "", settings.target_column or "")
    if in_target and settings.has_plain_target and not settings.events:
        return f"{error} {EVENT_REMEDY}"
    return settings.in_own_words(str(error))


def audit_rows(scanned: Scanned, summary: Summary, references: dict[str, str], *, has_groups: bool) -> AuditRows:
    """Returns what the audit's work is given. `summary` is that of `scanned`, with its small groups marked."""
    roles, spellings, design = scanned.counts.roles, scanned.counts.grouping.spellings, summary.design
    variables, positions = [], []
    for number, grouping_set in enumerate(roles.grouping_sets if has_groups else ()):
        name, compared = grouping_set.name, compared_groups(summary, grouping_set.name)
        variables.append(variable_of(summary, name, references.get(name), scanned.settings.min_group_size))
        places, own = {at: place for place, at in enumerate(compared)}, spellings[spellings["variable"] == number]
        positions.append(
            {key: places.get(at, NOT_COMPARED) for key, at in zip(own["level"], own["group"], strict=True)}
        )
    everyone, cutoff = next(iter(summary.variables.values())), scanned.settings.cutoff
    read = int(summary.rows_read[everyone].sum()) + sum(summary.skipped.values())
    used = int(summary.rows_used[everyone].sum())
    mean = np.sum(summary.sums[Term.SCORE][everyone]) / np.sum(summary.sums[Term.WEIGHT][everyone])
    has_cutoff = design.classifies and not (design.hard_decisions or design.cutoff_varies)
    return AuditRows(
        table=scanned.table,
        opened=scanned.opened,
        reader=RowReader.of(roles, cutoff, positions),
        design=design,
        variables=tuple(variables),
        cutoff=cutoff if has_cutoff else None,
        rows_read=read,
        rows_used=used,
        mean_prediction=float(design.sign * mean),
        excluded_share=(read - used) / read,
    )
