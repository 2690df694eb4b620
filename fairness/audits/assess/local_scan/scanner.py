"""Reads a table's rows, and makes the scans that may follow the first. `scan.counts.Scanner` says what each returns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.audits.assess.local_scan.keys import Columns, RunningSums, summed_by
from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.local_scan.sums import addends
from fairness.audits.assess.scan.cell_numbers import STANDARD, cutoffs_of
from fairness.audits.assess.scan.counts import Counts, table_changed
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.splitting import EVERY_SCORE, TINY, needs_log_scale
from fairness.audits.assess.scan.terms import Product, cell_sums, group_sums, moment_sums
from fairness.audits.assess.score_scale import ScoreRange
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import UNLABELED, Cells, SumKey, Term
from fairness.engines.local.columns import as_doubles, positions_of
from fairness.engines.local.table import LocalTable
from fairness.engines.local.threads import in_parallel
from fairness.stats.estimate import BoolArray, FloatArray, IntArray
from fairness.tables.schema import Field

# The values that one thread works on at a time, which take about 40 MB.
_VALUES_AT_ONCE = 5_000_000


def read_rows(table: LocalTable, roles: Roles, settings: AssessSettings) -> Iterator[Rows]:
    """Yields the table's rows in batches, with only the columns that have a role."""
    cutoffs = cutoffs_of(roles, settings)
    for batch in table.batches(positions_of(roles.fields)):
        yield from in_parts(Rows(batch, roles, cutoffs))


def in_parts(rows: Rows) -> Iterator[Rows]:
    """Yields a batch in parts. With very many variables or classes, the arrays for all of it would fill the memory."""
    roles = rows.roles
    size = _VALUES_AT_ONCE // (len(roles.grouping_sets) + len(roles.predicted) + len(group_sums(roles)))
    return (rows.part(start, size) for start in range(0, rows.batch.num_rows, size))


def score_range(table: LocalTable, column: Field) -> ScoreRange | None:
    """Reads one column, and returns the range of its finite scores, or None if it has none."""

    def of_batch(batch: pa.RecordBatch) -> ScoreRange | None:
        scores = as_doubles(batch, column)
        scores = scores[np.isfinite(scores)]
        return ScoreRange.of_scores(scores) if len(scores) else None

    return ScoreRange.of_parts(filter(None, in_parallel(of_batch, table.batches(positions_of([column])))))


@dataclass
class BatchScanner(ABC):
    """The scans that follow the first, as functions of a batch of rows. They may be sent to Spark's executors."""

    counts: Counts

    def split_cells(self, parents: Cells, keys: IntArray, pieces: FloatArray) -> pd.DataFrame:
        """Finds each row's cell among the few that are to be split, and sums the rows per piece."""
        bits = max(STANDARD, self.counts.plan.default_bits)
        wanted, lows = np.unique(keys >> bits), np.unique(parents.low)
        # Cells are ordered by group and then by score, and so are these numbers.
        order = parents.group * len(lows) + np.searchsorted(lows, parents.low)
        by_logarithm, numbers = needs_log_scale(parents), self._group_numbers

        def split(rows: Rows) -> Iterator[Columns]:
            near = _assessed(rows, pd.Index(rows.cell >> bits).isin(wanted))
            if near is None:
                return
            score, values = near.score, addends(near, cell_sums(near.roles)) | {"low": near.score, "high": near.score}
            rank = np.searchsorted(lows, score, side="right") - 1
            for group in _groups(near, numbers):
                parent = np.searchsorted(order, group * len(lows) + rank, side="right") - 1
                found = (
                    (parents.group[parent] == group) & (parents.low[parent] <= score) & (score <= parents.high[parent])
                )
                at, start, stop = (
                    np.where(by_logarithm[parent], np.log(np.abs(each) + TINY), each)
                    for each in (score, parents.low[parent], parents.high[parent])
                )
                piece = np.minimum(np.floor((at - start) / (stop - start) * pieces[parent]), pieces[parent] - 1)
                piece = np.where(pieces[parent] == EVERY_SCORE, score, piece + 0.0)
                sums = {name: None if each is None else each[found] for name, each in values.items()}
                # `summed_by` takes only whole numbers as keys, so the piece's 64 bits are read as one, and back below.
                by = {"parent": parent, "piece": piece.view(np.int64), "outcome": near.outcome}
                yield summed_by({name: key[found] for name, key in by.items()}, sums)

        summed = self._scan(split, ("parent", "piece", "outcome"))
        return summed.assign(piece=summed["piece"].to_numpy().view(np.float64))

    def centered_sums(self, centers: dict[SumKey, FloatArray]) -> pd.DataFrame:
        """Sums the powers of each row's distances from its group's centers."""
        sums = {Term.ROWS.value: Product(), **moment_sums(self.counts.roles)}
        numbers = self._group_numbers

        def centered(rows: Rows) -> Iterator[Columns]:
            if assessed := _assessed(rows):
                for group in _groups(assessed, numbers):
                    values = addends(assessed, sums, lambda key, group=group: centers[key][group])  # type: ignore[misc]
                    yield summed_by({"group": group, "outcome": assessed.outcome}, values)

        return self._scan(centered, ("group", "outcome"))

    @abstractmethod
    def _scan(self, sum_rows: Callable[[Rows], Iterator[Columns]], keys: Sequence[str]) -> pd.DataFrame:
        """Reads the table again, and returns the total of what `sum_rows` yields for each batch."""

    @cached_property
    def _group_numbers(self) -> dict[tuple[int, str], int]:
        return dict(self.counts.grouping.spellings.set_index(["variable", "level"])["group"].to_dict())


@dataclass
class LocalScanner(BatchScanner):
    """The first scan's `counts`, and the table and settings behind them."""

    table: LocalTable
    settings: AssessSettings

    def response_values(self, limit: int) -> dict[float, float]:
        """Counts the rows of each value of the response, and stops once it has found `limit` values."""
        found: Counter[float] = Counter()
        for rows in read_rows(self.table, self.counts.roles, self.settings):
            found.update(responses_among(rows, limit))
            if len(found) >= limit:
                break
        return dict(list(found.items())[:limit])

    def _scan(self, sum_rows: Callable[[Rows], Iterator[Columns]], keys: Sequence[str]) -> pd.DataFrame:
        @np.errstate(all="ignore")
        def sum_batch(rows: Rows) -> list[Columns]:
            return list(sum_rows(rows))

        total, is_empty = RunningSums(keys), True
        for parts in in_parallel(sum_batch, read_rows(self.table, self.counts.roles, self.settings)):
            for part in parts:
                total.add(part)
                is_empty = False
        if is_empty:
            raise table_changed()
        return pd.DataFrame(total.total())


def responses_among(rows: Rows, limit: int) -> Counter[float]:
    """Returns the rows of each of the lowest `limit` values of a regression's response."""
    copies = addends(rows, {"rows": Product()})["rows"]
    labeled = pd.DataFrame({"y": rows.amount, "rows": 1 if copies is None else copies})[rows.outcome != UNLABELED]
    return Counter(labeled.groupby("y")["rows"].sum().head(limit).to_dict())


def _groups(rows: Rows, numbers: dict[tuple[int, str], int]) -> Iterator[IntArray]:
    """Yields each row's group in one grouping set after another. Raises if the first scan never saw its level."""
    for variable, grouping_set in enumerate(rows.roles.grouping_sets):
        codes, levels = rows.levels(grouping_set)
        groups = np.array([numbers.get((variable, level), -1) for level in levels])[codes]
        if (groups < 0).any():
            raise table_changed()
        yield groups


def _assessed(rows: Rows, wanted: BoolArray | bool = True) -> Rows | None:
    """Returns those of the `wanted` rows that are assessed, or None if there are none."""
    kept = np.broadcast_to(wanted if rows.status is None else wanted & (rows.status == 0), rows.batch.num_rows)
    return Rows(rows.batch.filter(kept), rows.roles, rows.cutoffs) if kept.any() else None
