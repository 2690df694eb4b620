"""The scan that adds up every row, one batch at a time."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import pandas as pd

from fairness.audits.assess.local_scan.keys import Columns, RunningSums, combine, summed_by
from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.local_scan.scanner import LocalScanner, read_rows
from fairness.audits.assess.local_scan.sums import addends
from fairness.audits.assess.scan.cell_numbers import COARSENINGS, FINEST, CellPlan
from fairness.audits.assess.scan.cell_planning import PREVIEW_ROWS, plan_from_preview, plan_if_small
from fairness.audits.assess.scan.counts import MAX_CELLS, Counts, counts_from, too_many_cells
from fairness.audits.assess.scan.groups import group_levels
from fairness.audits.assess.scan.labels import too_many_labels
from fairness.audits.assess.scan.levels import MAX_COUNTED
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.terms import cell_sums, group_sums
from fairness.audits.assess.scan.validation import no_rows
from fairness.audits.assess.settings import AssessSettings
from fairness.core.logs import log_step
from fairness.engines.local.table import LocalTable
from fairness.engines.local.threads import in_parallel
from fairness.stats.estimate import FloatArray

_KEYS = ("level", "outcome", "cell")


@dataclass(frozen=True)
class BatchSums:
    """The sums of one batch and grouping set, as in `Counts`. Their column `level` is a position in `levels`."""

    levels: list[str]
    totals: Columns
    cells: Columns


def first_scan(table: LocalTable, roles: Roles, settings: AssessSettings) -> LocalScanner:
    """Adds up all rows per group, outcome and cell. Returns a scanner that holds the sums and can scan again."""
    log_step("Scan 1: counting")
    batches = read_rows(table, roles, settings)
    if (first := next(batches, None)) is None:
        raise no_rows(settings)
    plan = plan_if_small(table.estimated_rows, roles) or previewed_plan(first, table.estimated_rows, settings)
    sums = TableSums(roles, settings, plan)
    for labels, parts in in_parallel(lambda rows: sum_batch(rows, plan, settings), chain([first], batches)):
        sums.add(labels, parts)
    return LocalScanner(sums.counts(), table, settings)


def previewed_plan(first: Rows, estimated_rows: int, settings: AssessSettings) -> CellPlan:
    """Returns how wide the cells should be, given the table's first batch."""
    preview = first.part(0, PREVIEW_ROWS)
    sums = TableSums(first.roles, settings, CellPlan(FINEST))
    sums.add(*sum_batch(preview, sums.plan, settings))
    return plan_from_preview(sums.named(sums.cells.total()), preview.batch.num_rows, estimated_rows, first.roles)


LabelRows = dict[tuple[str | int | None, ...], float]
"""The rows that have each combination of labels. A key has the text and the level of each of the label columns."""


@np.errstate(all="ignore")
def sum_batch(rows: Rows, plan: CellPlan, settings: AssessSettings) -> tuple[LabelRows, list[BatchSums]]:
    """Returns a batch's rows per label, and its sums for each grouping set. Bad values are found in the sums."""
    roles, parts = rows.roles, []
    per_cell = addends(rows, cell_sums(roles)) | {"low": rows.score, "high": rows.score}
    if rows.amount is not None:
        per_cell |= {"response_low": rows.amount, "response_high": rows.amount}
    per_group = addends(rows, group_sums(roles))
    for variable, grouping_set in enumerate(roles.grouping_sets):
        codes, levels = rows.levels(grouping_set)
        if grouping_set.control:
            cell = rows.stratum_cell(settings.cutoff)
        else:
            bits = np.array([plan.bits_of(variable, level) for level in levels])
            cell = plan.window.narrowed(rows.cell, bits.take(codes))
        if rows.status is not None:
            cell = np.where(rows.status == 0, cell, rows.status)
        summed = summed_by({"level": codes, "outcome": rows.outcome, "cell": cell}, per_cell | per_group)
        keys = {name: summed.pop(name) for name in _KEYS}
        totals = summed_by(keys | {"cell": np.minimum(keys["cell"], 0)}, summed)
        parts.append(BatchSums(levels, totals, keys | {name: summed[name] for name in per_cell}))
    return _count_labels(rows, per_cell["rows"]) if rows.labels else {}, parts


def _count_labels(rows: Rows, copies: FloatArray | None) -> LabelRows:
    """Returns the batch's rows per combination of labels. `copies` is how often each row counts, if not once."""
    found = summed_by({name: each.coded.codes for name, each in rows.labels.items()}, {"rows": copies})
    columns = [
        np.array(column, dtype=object)[found[name]]
        for name, each in rows.labels.items()
        for column in (each.coded.texts, each.positions_of_texts(rows.roles.levels_of(name)))
    ]
    labels: LabelRows = defaultdict(float)
    for *key, label_rows in zip(*columns, found["rows"].tolist(), strict=True):
        labels[tuple(key)] += label_rows
    return labels


class TableSums:
    """The sums of all batches so far. It stops the scan, or widens the cells, before they can fill the memory."""

    def __init__(self, roles: Roles, settings: AssessSettings, plan: CellPlan) -> None:
        self._roles, self._settings, self.plan = roles, settings, plan
        self.totals, self.cells = RunningSums(_KEYS), RunningSums(_KEYS)
        self._labels: LabelRows = defaultdict(float)
        # The column `level` of the sums has the number of a grouping set's position and key.
        self._numbers: dict[tuple[int, str], int] = defaultdict(count().__next__)
        self._widened_to, self._checked_rows = FINEST, MAX_CELLS

    def add(self, labels: LabelRows, parts: list[BatchSums]) -> None:
        for key, rows in labels.items():
            self._labels[key] += rows
        for variable, part in enumerate(parts):
            numbers, present = np.zeros(len(part.levels), np.int64), np.unique(part.totals["level"]).tolist()
            numbers[present] = [self._numbers[variable, part.levels[code]] for code in present]
            self.totals.add(part.totals | {"level": numbers[part.totals["level"]]})
            self.cells.add(self._widened(part.cells | {"level": numbers[part.cells["level"]]}))
        self._refuse_identifiers()
        if self.cells.rows > self._checked_rows:
            self.fitted_cells()

    def counts(self) -> Counts:
        """Returns the sums, with the spellings of each level joined into groups."""
        totals, cells = self.named(self.totals.total()), self.named(self.fitted_cells())
        grouping = group_levels(totals, self._roles.grouping_sets, self._settings.missing_level)
        return counts_from(self._roles, grouping, self.labels(), totals, cells, self.plan)

    def as_batch(self) -> tuple[LabelRows, list[BatchSums], int]:
        """Returns the sums as `add` takes them, and the bits that have been cleared in the cell numbers."""
        variables, levels = zip(*self._numbers, strict=True)
        tables, parts = (self.totals.total(), self.cells.total()), []
        for variable in range(len(self._roles.grouping_sets)):
            own = [(sums, (np.array(variables) == variable)[sums["level"]]) for sums in tables]
            totals, cells = ({name: column[kept] for name, column in sums.items()} for sums, kept in own)
            parts.append(BatchSums(list(levels), totals, cells))
        return dict(self._labels), parts, self._widened_to

    def widen(self, bits: int) -> None:
        """Clears at least this many bits in the cell numbers, as another part of the table has had to."""
        if bits > self._widened_to:
            self._widened_to, self.plan = bits, CellPlan(bits)
            if self._numbers:
                self._widened(self.cells.total())

    def fitted_cells(self) -> Columns:
        """Returns the sums per cell, after widening the cells until there are no more than `MAX_CELLS`."""
        cells = self.cells.total()
        # A cell has a row for each outcome.
        while self.cells.rows > MAX_CELLS and len(combine(cells["level"], cells["cell"])[1]) > MAX_CELLS:
            wider = [bits for bits in COARSENINGS if bits > self._widened_to and bits >= self.plan.default_bits]
            if not wider:
                raise too_many_cells()
            self._widened_to, self.plan = wider[0], CellPlan(wider[0])
            self._widened(cells)
            cells = self.cells.total()
        self._checked_rows = max(self.cells.rows, MAX_CELLS)
        return cells

    def named(self, sums: Columns) -> pd.DataFrame:
        """Returns the sums with the columns `variable` and `level` in place of each level's number."""
        variables, levels = zip(*self._numbers, strict=True)
        names = {"variable": np.array(variables)[sums["level"]], "level": np.array(levels, object)[sums["level"]]}
        return pd.DataFrame(sums | names)

    def labels(self) -> pd.DataFrame:
        """Returns the table that `Counts.labels` describes."""
        names = [key for name in self._roles.label_columns for key in (name, f"{name}_level")]
        found = [(*key, rows, 0) for key, rows in self._labels.items()]
        return pd.DataFrame(found, columns=[*names, "rows", "variable"])

    def _refuse_identifiers(self) -> None:
        """Raises as soon as there are more levels or labels than an error would count."""
        if len(self._numbers) > MAX_COUNTED:
            group_levels(self.named(self.totals.total()), self._roles.grouping_sets, self._settings.missing_level)
        if len(self._labels) > MAX_COUNTED:
            for name, column in self._roles.label_columns.items():
                if (distinct := self.labels()[name].nunique()) > MAX_COUNTED:
                    raise too_many_labels(column.name, distinct, [])

    def _widened(self, cells: Columns) -> Columns:
        """Clears the bits that are no longer kept in the cell numbers, in place, and returns `cells`."""
        if self._widened_to:
            numbers = cells["cell"]
            cells["cell"] = np.where(numbers < 0, numbers, numbers >> self._widened_to << self._widened_to)
        return cells
