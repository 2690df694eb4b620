"""Draws a simple random sample of a table's rows that depends on neither the engine nor the order of the rows.

Think of the rows as sorted by a hash of their values. The seed picks ranks in that order, and the sample is the rows at
those ranks. Identical rows have ranks of their own, so each is as likely as any other row. (Keeping the rows with the
smallest hashes would take all copies of a row, or none.)

The rows are never sorted. A pass counts them in cells of hashes that start with the same bits, which tells the cell of
each picked rank. Further passes split those cells until few rows are left in them, and a last one fetches these.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumns, BatchFunction, State
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray, IntArray

# The counts of a pass then take at most 64 MB.
MAX_SAMPLE_ROWS = 500_000
_HASH_BITS = 63
# A pass counts in about 2**20 cells, or splits each cell in 16 if that makes more.
_BITS_PER_PASS, _MIN_BITS_PER_SPLIT = 20, 4
# The last pass may fetch three times the sample, or this many rows, since that costs less than another pass.
_ROWS_ALWAYS_FETCHED = 200_000
# A table of this many bits of the hash takes 16 MB, and rules out nearly every row faster than a search would.
_FILTER_BITS = 24
# Arbitrary bits that stand for a null.
_NULL = np.uint64(0x9E3779B97F4A7C15)
_NO_ROWS = np.zeros(0, np.int64)
Copies = Callable[[pa.RecordBatch], IntArray]
"""Returns the number of rows that each row of a batch stands for, from its values alone."""


@dataclass(frozen=True)
class Sample:
    """Some of a table's `table_rows` rows. They are in random order, so any slice of them is a random sample too."""

    rows: pa.Table
    table_rows: int
    scans: int


def sample_rows(
    table: Table,
    columns: BatchColumns,
    size: int,
    seed: int,
    copies: Copies | None = None,
    derived: Collection[str] = (),
) -> Sample | None:
    """Returns `size` rows drawn without replacement, all rows if there are no more, or None if there are none.

    The same values in `columns` and the same seed give the same sample. It takes two passes up to a million rows or
    so, and one more for each factor of 16 at most. Call it within `TableReader.scan`.

    With `copies`, the sample is that of the table in which each row is repeated so often, which may be not at all.
    A row can then be drawn several times, and each time stands for one copy.

    `derived` are columns that follow from the others, such as a model's predictions from its features. They play no
    part in the draw, so it does not matter that their last digits depend on the engine.
    """
    if not 1 <= size <= MAX_SAMPLE_ROWS:
        raise InputError(f"A sample can have from 1 to {MAX_SAMPLE_ROWS:,} rows, but {size:,} were asked for.")
    cells = _Cells(np.zeros(1, np.int64), 0, copies, derived=tuple(derived))
    tally = add_up(table, columns, cells.count_parts)
    if tally is None:
        return None
    counts = tally.counts()
    total = int(counts.sum())
    if not total:
        return None
    ranks = np.random.default_rng(seed).choice(total, min(size, total), replace=False)
    rows, passes = _rows_at(table, columns, cells, counts, ranks, size, total)
    return Sample(rows, total, 1 + passes)


@dataclass(frozen=True)
class Strata:
    """A division of a table's rows into `count` parts. `of_rows` gives each row's part, and `copies` its number."""

    count: int
    of_rows: Callable[[pa.RecordBatch], IntArray]
    copies: Copies

    @property
    def bits(self) -> int:
        """The number of bits that tell the parts apart."""
        return (self.count - 1).bit_length()


@dataclass(frozen=True)
class StratifiedSample:
    """Some rows of each stratum. `stands_for` is the number of the table's rows for which each of them stands.

    `passes` is how often the table was read to draw them.
    """

    rows: pa.Table
    stands_for: FloatArray
    passes: int


def sample_strata(
    table: Table, columns: BatchColumns, strata: Strata, size: int, seed: int, along: BatchFunction[State]
) -> tuple[StratifiedSample, State]:
    """Returns `size` rows of each stratum, or all of a smaller one, drawn as `sample_rows` draws them.

    The first pass also adds up `along`, as `add_up` would, which saves the caller a pass. The caller must have seen
    that the table has a row with a copy.
    """
    cells = _Cells(np.zeros(1, np.int64), 0, strata.copies, strata)
    first = add_up(table, columns, lambda batch: _Both(along(batch), cells.count_parts(batch)))
    if first is None or not (counts := first.tally.counts()).any():
        raise _changed_error()
    random, sizes = np.random.default_rng(seed), counts.reshape(1 << strata.bits, -1).sum(axis=1)
    taken, starts = np.minimum(sizes, size), sizes.cumsum() - sizes
    ranks = np.concatenate(
        [random.choice(sizes[at], taken[at], replace=False) + starts[at] for at in taken.nonzero()[0]]
    )
    rows, passes = _rows_at(table, columns, cells, counts, ranks, len(ranks), int(sizes.max()) * len(sizes))
    return StratifiedSample(rows, np.repeat(sizes / taken.clip(min=1), taken), 1 + passes), first.state


def _rows_at(
    table: Table, columns: BatchColumns, cells: "_Cells", counts: IntArray, ranks: IntArray, size: int, total: int
) -> tuple[pa.Table, int]:
    """Returns the rows at `ranks`, and the number of passes that finding them took.

    No range of hashes is fuller than it would be with `total` rows spread evenly.
    """
    passes = 1
    while True:
        cells, ranks, rows_left = cells.narrowed(counts, ranks)
        # Beside its picked row, a cell holds only those distinct rows that the hash puts there by chance.
        distinct_left = min(rows_left, len(cells.starts) * (1 + total / 2**cells.bits))
        if distinct_left <= max(3 * size, _ROWS_ALWAYS_FETCHED):
            break
        passes += 1
        tally = add_up(table, columns, cells.count_parts)
        if tally is None or (counts := tally.counts()).sum() != rows_left:
            raise _changed_error()
    fetched = add_up(table, columns, cells.fetch)
    if fetched is None or fetched.counts.sum() != rows_left:
        raise _changed_error()
    fetched = fetched.merged()
    return fetched.rows.take(np.searchsorted(fetched.counts.cumsum(), ranks, "right")), passes


def _changed_error() -> InputError:
    return InputError("The table's rows changed between two passes over it. Save it first, and use the saved table.")


@dataclass(frozen=True)
class _Tally:
    """How many rows lie in each of `size` parts: those that are `counted`, and those whose parts are `listed`.

    A batch has far fewer rows than there are parts, so its rows are only listed until there are enough to count.
    `copies` has the number of rows that each listed one stands for, unless that is always 1.
    """

    size: int
    listed: tuple[IntArray, ...]
    counted: tuple[IntArray, ...] = ()
    copies: tuple[IntArray, ...] = ()

    def counts(self) -> IntArray:
        """Returns the number of rows in each part."""
        copies = np.concatenate(self.copies) if self.copies else None
        listed = np.bincount(np.concatenate([_NO_ROWS, *self.listed]), copies, self.size)
        return sum(self.counted, listed.astype(np.int64, copy=False))

    def __add__(self, other: "_Tally") -> "_Tally":
        both = _Tally(self.size, self.listed + other.listed, self.counted + other.counted, self.copies + other.copies)
        is_small = sum(map(len, both.listed)) < self.size and len(both.counted) < 2
        return both if is_small else _Tally(self.size, (), (both.counts(),))


@dataclass(frozen=True)
class _Both(Generic[State]):
    """The caller's state and the counts of one pass."""

    state: State
    tally: _Tally

    def __add__(self, other: "_Both[State]") -> "_Both[State]":
        return _Both(self.state + other.state, self.tally + other.tally)


@dataclass(frozen=True)
class _Rows:
    """Rows with their hashes, and how often each occurs. `merged_size` is their number after the last merge."""

    rows: pa.Table
    hashes: IntArray
    counts: IntArray
    merged_size: int = 0

    def merged(self) -> "_Rows":
        """Returns each distinct row once, in the order of the hashes."""
        hashes, firsts, places = np.unique(self.hashes, return_index=True, return_inverse=True)
        return _Rows(self.rows.take(firsts), hashes, np.bincount(places, self.counts).astype(np.int64), len(hashes))

    def __add__(self, other: "_Rows") -> "_Rows":
        both = _Rows(
            pa.concat_tables([self.rows, other.rows]),
            np.concatenate([self.hashes, other.hashes]),
            np.concatenate([self.counts, other.counts]),
            max(self.merged_size, other.merged_size),
        )
        # Merging only once the rows have doubled bounds both their number and the time spent on it.
        return both.merged() if len(both.hashes) > 2 * both.merged_size else both


@dataclass(frozen=True)
class _Cells:
    """Ranges of hashes, in order. Each has the hashes whose first `bits` bits are one of `starts`.

    With `strata`, a hash starts with the row's stratum, so that the rows of a stratum have neighbouring ranks.
    """

    starts: IntArray
    bits: int
    copies: Copies | None
    strata: Strata | None = None
    derived: tuple[str, ...] = ()

    @property
    def bits_of_split(self) -> int:
        """The number of further bits by which the next pass tells the rows of a cell apart."""
        return max(_BITS_PER_PASS - (len(self.starts) - 1).bit_length(), _MIN_BITS_PER_SPLIT)

    def count_parts(self, batch: pa.RecordBatch) -> _Tally:
        """Returns the number of the batch's rows in each part of each cell."""
        rows, hashes, cells = self._rows_within(batch)
        split = self.bits_of_split
        parts = (hashes >> (_HASH_BITS - self.bits - split)) % (1 << split)
        copies = (self.copies(batch)[rows],) if self.copies else ()
        return _Tally(len(self.starts) << split, ((cells << split) + parts,), copies=copies)

    def narrowed(self, counts: IntArray, ranks: IntArray) -> tuple["_Cells", IntArray, int]:
        """Returns the parts that hold `ranks`, the same ranks among the rows of only those, and the rows' number."""
        split, ends = self.bits_of_split, counts.cumsum()
        parts, places = np.unique(np.searchsorted(ends, ranks, "right"), return_inverse=True)
        kept_ends = counts[parts].cumsum()
        cells = replace(
            self, starts=(self.starts[parts >> split] << split) + parts % (1 << split), bits=self.bits + split
        )
        return cells, ranks - (ends[parts] - kept_ends)[places], int(kept_ends[-1])

    def fetch(self, batch: pa.RecordBatch) -> _Rows:
        """Returns the batch's rows that lie in the cells."""
        rows, hashes, _ = self._rows_within(batch)
        copies = self.copies(batch)[rows] if self.copies else np.ones(len(rows), np.int64)
        kept = copies > 0
        return _Rows(pa.table(batch.take(rows[kept])), hashes[kept], copies[kept]).merged()

    def _rows_within(self, batch: pa.RecordBatch) -> tuple[IntArray, IntArray, IntArray]:
        """Returns the positions of the rows that lie in the cells, their hashes, and the positions of their cells."""
        hashes = _row_hashes(batch.select([name for name in batch.schema.names if name not in self.derived]))
        if self.strata:
            hashes = (self.strata.of_rows(batch) << (_HASH_BITS - self.strata.bits)) + (hashes >> self.strata.bits)
        rows = np.flatnonzero(self._filter[hashes >> (_HASH_BITS - min(self.bits, _FILTER_BITS))])
        starts = hashes[rows] >> (_HASH_BITS - self.bits)
        cells = np.searchsorted(self.starts, starts).clip(max=len(self.starts) - 1)
        is_within = self.starts[cells] == starts
        return rows[is_within], hashes[rows[is_within]], cells[is_within]

    @cached_property
    def _filter(self) -> BoolArray:
        """Whether some cell starts with each pattern of `_FILTER_BITS` bits, or of as many as the cells have."""
        is_start = np.zeros(1 << min(self.bits, _FILTER_BITS), bool)
        is_start[self.starts >> max(self.bits - _FILTER_BITS, 0)] = True
        return is_start


def _row_hashes(batch: pa.RecordBatch) -> IntArray:
    """Returns a hash of each row's values, which is the same in every process."""
    hashes = np.full(len(batch), _NULL)
    for values in batch.columns:
        hashes = pd.util.hash_array(hashes + _value_bits(values))
    return (hashes >> np.uint64(64 - _HASH_BITS)).astype(np.int64)


def _value_bits(values: pa.Array) -> np.ndarray:
    """Returns 64 bits for each value, which differ for different values."""
    kind = values.type
    if pa.types.is_floating(kind):
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        # NaN has many bit patterns, of which Java keeps only one.
        bits = np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
    elif pa.types.is_integer(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        bits = values.cast(pa.int64()).fill_null(0).to_numpy().view(np.uint64)
    else:
        coded = values.cast(pa.string()).fill_null("").view(pa.binary()).dictionary_encode()
        distinct = coded.dictionary.to_numpy(zero_copy_only=False)
        bits = pd.util.hash_array(distinct, categorize=False)[coded.indices.to_numpy()]
    return np.where(values.is_null().to_numpy(zero_copy_only=False), _NULL, bits) if values.null_count else bits
