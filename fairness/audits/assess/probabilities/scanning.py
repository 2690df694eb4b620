"""Makes the one pass over the table that all variables in `group_probabilities` share, on either engine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from operator import add
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.local_scan.sums import addends
from fairness.audits.assess.pipeline import Scanned
from fairness.audits.assess.probabilities.columns import MISSING_AT, REMAINDER_AT, ProbabilityColumns, Survey
from fairness.audits.assess.probabilities.report_reading import ReportReader, Reports
from fairness.audits.assess.probabilities.row_terms import BOX_COUNT, RowTerms, box_of
from fairness.audits.assess.scan.counts import LEFT_OUT, table_changed
from fairness.audits.assess.scan.groups import split_key
from fairness.audits.assess.scan.roles import GroupingSet
from fairness.audits.assess.scan.terms import Product
from fairness.audits.assess.shared.reading import RowReader
from fairness.audits.assess.summary import OUTCOMES, add_up, divide
from fairness.core.logs import log_step
from fairness.engines import additive
from fairness.engines.batch_columns import Additive, BatchColumn
from fairness.stats.estimate import FloatArray, IntArray
from fairness.stats.group_probabilities import ProbabilitySums

State = TypeVar("State", bound=Additive)
# A row is counted under its box of the confusion table, or else under why it is left out and its outcome.
_KINDS_OF_ROW = BOX_COUNT + len(LEFT_OUT) * OUTCOMES


@dataclass(frozen=True)
class PartSums:
    """One variable's sums over the rows of one value of `by`.

    `rows` are the expected rows of each kind and group, and `rescaled_rows` the same if each row's remainder is shared
    out among the named groups. `unmatched` are the expected rows that were used without a partner in a join.
    """

    sums: ProbabilitySums
    rows: FloatArray
    rescaled_rows: FloatArray
    unmatched: FloatArray

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class VariableSums:
    """All that a pass finds of one variable. `parts` are keyed by the position of the value of `by`.

    With `self_reported`, `by_report` has the sums of the rows that report each group.
    """

    survey: Survey
    parts: Mapping[int, PartSums]
    by_report: Mapping[int, ProbabilitySums]
    reports: Reports | None

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.survey + other.survey,
            _merged(self.parts, other.parts),
            _merged(self.by_report, other.by_report),
            self.reports and other.reports and self.reports + other.reports,
        )


def _merged(first: Mapping[int, State], second: Mapping[int, State]) -> dict[int, State]:
    return {**first, **{key: first[key] + state if key in first else state for key, state in second.items()}}


@dataclass(frozen=True)
class _TableSums:
    variables: tuple[VariableSums, ...]

    def __add__(self, other: Self) -> Self:
        return type(self)(tuple(own + others for own, others in zip(self.variables, other.variables, strict=True)))


@dataclass(frozen=True)
class ScannedVariable:
    """A variable whose probabilities were read and found sound. `by_values` names the keys of `found.parts`."""

    columns: ProbabilityColumns
    terms: RowTerms
    found: VariableSums
    by_values: list[str | None]


def scan_probabilities(scanned: Scanned) -> list[ScannedVariable]:
    """Returns the sums of each variable in `group_probabilities`. Without any, the table is not read."""
    table, settings, roles = scanned.table, scanned.settings, scanned.counts.roles
    if not (variables := ProbabilityColumns.all_of(table, settings)):
        return []
    reader, by_values = _reader_of_by(scanned)
    terms = RowTerms.of(scanned.summary, settings)
    reports = [ReportReader.of(table, each, settings) for each in variables]
    columns = dict(reader.columns)
    for each, report in zip(variables, reports, strict=True):
        columns |= each.columns | (report.columns if report else {})
    if roles.unmatched:
        columns["unmatched"] = BatchColumn.text(roles.unmatched)
    log_step("Adding up the group probabilities")
    total = additive.add_up(table, columns, _BatchAdder(reader, terms, variables, reports))
    if total is None:
        raise table_changed()
    for each, found in zip(variables, total.variables, strict=True):
        each.refuse_bad_values(found.survey)
    return [
        ScannedVariable(each, terms, found, by_values) for each, found in zip(variables, total.variables, strict=True)
    ]


def _reader_of_by(scanned: Scanned) -> tuple[RowReader, list[str | None]]:
    """Returns a reader whose one variable is `by`, and the values of that. Without `by` it reads no groups."""
    roles, grouping, cutoff = scanned.counts.roles, scanned.counts.grouping, scanned.settings.cutoff
    first = roles.grouping_sets[0]
    if first.by is None:
        return RowReader.of(roles, cutoff, []), [None]
    spellings = grouping.spellings[grouping.spellings["variable"] == 0]
    value_of = {
        split_key(key, first)[0]: grouping.groups[group].by_value
        for key, group in zip(spellings["level"], spellings["group"], strict=True)
    }
    places = {value: at for at, value in enumerate(dict.fromkeys(value_of.values()))}
    positions = {spelling: places[value] for spelling, value in value_of.items()}
    return RowReader.of(replace(roles, grouping_sets=[GroupingSet((first.by,))]), cutoff, [positions]), list(places)


@dataclass(frozen=True)
class _BatchAdder:
    """The function of a batch that `add_up` runs."""

    reader: RowReader
    terms: RowTerms
    variables: list[ProbabilityColumns]
    reports: list[ReportReader | None]

    def __call__(self, batch: pa.RecordBatch) -> _TableSums:
        rows, everyone = self.reader.rows_of(batch), np.zeros(batch.num_rows, np.int64)
        values = self.reader.values_of(rows)
        terms, kinds = self.terms.read(rows, values), _kinds(rows, box_of(rows, values))
        copies = addends(rows, {"rows": Product()})["rows"]
        copies = np.ones(batch.num_rows) if copies is None else copies
        is_unmatched = np.asarray(batch["unmatched"]) == "true" if "unmatched" in batch.schema.names else False
        unmatched = values.frequency * is_unmatched
        parts = dict(_rows_by_key(self.reader.levels_of(rows, 0) if self.reader.positions else everyone))

        def of_variable(columns: ProbabilityColumns, report: ReportReader | None) -> VariableSums:
            probabilities = columns.read(batch)
            scaled = np.nan_to_num(divide(copies, 1 - probabilities[REMAINDER_AT]))

            def sums(at: IntArray | slice) -> ProbabilitySums:
                return ProbabilitySums.of(probabilities[:, at], terms[:, at], values.frequency[at], values.weight[at])

            def part(at: IntArray | slice) -> PartSums:
                expected, rescaled = (
                    add_up((probabilities[:, at] * each[at]).T, kinds[at], _KINDS_OF_ROW) for each in (copies, scaled)
                )
                return PartSums(sums(at), expected, rescaled, probabilities[:, at] @ unmatched[at])

            survey, by_value = (
                columns.survey(batch, probabilities, copies),
                {key: part(at) for key, at in parts.items()},
            )
            if report is None:
                return VariableSums(survey, by_value, {}, None)
            reported, counts = report.read(batch, probabilities, values.frequency * (probabilities[MISSING_AT] == 0))
            return VariableSums(survey, by_value, {key: sums(at) for key, at in _rows_by_key(reported)}, counts)

        return _TableSums(tuple(map(of_variable, self.variables, self.reports)))


def _kinds(rows: Rows, boxes: IntArray) -> IntArray:
    """Returns the kind under which each row is counted."""
    if rows.status is None:
        return boxes
    reasons = [rows.status == code for code in LEFT_OUT.values()]
    return np.select(reasons, [BOX_COUNT + at * OUTCOMES + rows.outcome for at in range(len(reasons))], boxes)


def _rows_by_key(keys: IntArray) -> Iterator[tuple[int, IntArray | slice]]:
    """Yields each key that is not negative, with the places of its rows."""
    if keys.min() == keys.max() >= 0:
        yield int(keys[0]), slice(None)
        return
    order = np.argsort(keys, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        if keys[places[0]] >= 0:
            yield int(keys[places[0]]), places
