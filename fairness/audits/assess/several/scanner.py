"""Makes one model's scans as the local engine does, but within passes that it shares, on either engine."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
import pyarrow as pa

from fairness.audits.assess.local_scan.first_scan import BatchSums, LabelRows, TableSums, previewed_plan, sum_batch
from fairness.audits.assess.local_scan.keys import Columns, RunningSums
from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.local_scan.scanner import BatchScanner, in_parts, responses_among
from fairness.audits.assess.scan.cell_numbers import FINEST, CellPlan, Cutoffs, cutoffs_of
from fairness.audits.assess.scan.cell_planning import plan_if_small
from fairness.audits.assess.scan.counts import table_changed
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.joint import part_of, reader_for_scan
from fairness.audits.assess.several.passes import AddUp
from fairness.audits.assess.several.survey import Survey
from fairness.engines.batch_columns import State, sum_of
from fairness.stats.estimate import BoolArray

# The cells of all the models together. Their sums then stay within what `add_up` collects from Spark.
_MAX_CELLS_OF_ALL = 1_200_000
# The sums of this many batches wait to be merged. Each model has its own, so they may not pile up as for one.
_WAITING_BATCHES = 8


@dataclass
class SharedScanner(BatchScanner):
    """The first scan's `counts`, and the means to scan again."""

    add_up: AddUp
    cutoffs: Cutoffs

    def response_values(self, limit: int) -> dict[float, float]:
        """Counts the rows of up to `limit` values of the response."""
        found = _scan(
            self.add_up, self.counts.roles, self.cutoffs, lambda rows: _Few(responses_among(rows, limit), limit)
        )
        return dict(found.rows)

    def _scan(self, sum_rows: Callable[[Rows], Iterator[Columns]], keys: Sequence[str]) -> pd.DataFrame:
        found = _scan(self.add_up, self.counts.roles, self.cutoffs, lambda rows: _Keyed(keys, list(sum_rows(rows))))
        if not found.parts:
            raise table_changed()
        return pd.DataFrame(found.merged().parts[0])


def first_scan(add_up: AddUp, survey: Survey, roles: Roles, settings: AssessSettings) -> SharedScanner:
    """Adds up the common rows per group, outcome and cell. Returns a scanner that holds the sums and can scan again."""
    # These may be large, or impossible to send to Spark's executors, and the scan has no use for them.
    settings = settings.model_copy(update={"model_table": None, "code": None, "join_table": None})
    cutoffs, plan = cutoffs_of(roles, settings), _plan(survey, roles, settings)
    new = partial(TableSums, roles, settings, plan)
    found = _scan(add_up, roles, cutoffs, lambda rows: _FirstSums(new, (*sum_batch(rows, plan, settings), FINEST)))
    return SharedScanner(found.total().counts(), add_up, cutoffs)


def _plan(survey: Survey, roles: Roles, settings: AssessSettings) -> CellPlan:
    """Returns how wide the cells should be. Standard ones may cost a further scan, but change no figure."""
    if small := plan_if_small(survey.common, roles):
        return small
    if roles.design.hard_decisions:
        return CellPlan()
    # The marks of a top came after the survey, and have no bearing on the cells.
    reader = reader_for_scan(replace(roles, design=replace(roles.design, cutoff_varies=False), selected=None))
    preview = Rows(part_of(survey.preview, reader.columns), reader.roles, cutoffs_of(roles, settings))
    plan = previewed_plan(preview, survey.common, settings)
    return CellPlan() if plan.level_bits and plan.expected_cells * len(survey.ranges) > _MAX_CELLS_OF_ALL else plan


def _scan(add_up: AddUp, roles: Roles, cutoffs: Cutoffs, state_of: Callable[[Rows], State]) -> State:
    """Returns the sum of the states of all the table's rows."""
    reader = reader_for_scan(roles)

    def of_batch(batch: pa.RecordBatch, unscored: BoolArray) -> State:
        state = sum_of(map(state_of, in_parts(Rows(batch, reader.roles, cutoffs, unscored))))
        assert state is not None, "No batch is empty."
        return state

    return add_up(reader.columns, of_batch)


class _FirstSums:
    """The first scan's sums of a part of the table. Adding changes the left one, which saves copying all its cells."""

    def __init__(self, new: Callable[[], TableSums], batch: tuple[LabelRows, list[BatchSums], int]) -> None:
        self._new, self._batch, self._added = new, batch, 0
        self._total: TableSums | None = None

    def total(self) -> TableSums:
        if self._total is None:
            self._total = self._new()
            self._add(*self._batch)
        return self._total

    def __add__(self, other: "_FirstSums") -> "_FirstSums":
        self._add(*other._as_batch())
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _FirstSums, (self._new, self._as_batch())

    def _as_batch(self) -> tuple[LabelRows, list[BatchSums], int]:
        return self._batch if self._total is None else self._total.as_batch()

    def _add(self, labels: LabelRows, parts: list[BatchSums], bits: int) -> None:
        total = self.total()
        total.widen(bits)
        total.add(labels, parts)
        self._added += 1
        if self._added % _WAITING_BATCHES == 0:
            total.fitted_cells()


@dataclass(frozen=True)
class _Keyed:
    """Tables of sums that have the same keys."""

    keys: Sequence[str]
    parts: list[Columns]

    def __add__(self, other: "_Keyed") -> "_Keyed":
        both = _Keyed(self.keys, self.parts + other.parts)
        return both.merged() if len(both.parts) > _WAITING_BATCHES else both

    def merged(self) -> "_Keyed":
        total = RunningSums(self.keys)
        for part in self.parts:
            total.add(part)
        return _Keyed(self.keys, [total.total()])


@dataclass(frozen=True)
class _Few:
    """The rows of the lowest values, up to a limit."""

    rows: Counter[float]
    limit: int

    def __add__(self, other: "_Few") -> "_Few":
        return _Few(Counter(dict(sorted((self.rows + other.rows).items())[: self.limit])), self.limit)
