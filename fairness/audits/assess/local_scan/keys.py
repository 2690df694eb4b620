"""Groups rows by several whole numbers, and adds up their values: SQL's GROUP BY, in NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairness.stats.estimate import FloatArray, IntArray

Columns = dict[str, NDArray[Any]]
"""A small table, as an array for each column."""
# pandas hashes by the low bits, which are all zero in a cell number. An odd factor mixes them and merges no two keys.
_SCRAMBLER = np.int64(0x2545F4914F6CDD1D)
# Up to this many possible combinations need no hashing, since each can have a place in an array.
_FEW_COMBINATIONS = 10_000


def combine(*keys: IntArray) -> tuple[IntArray, IntArray]:
    """Returns a code from 0 up for each row's combination of `keys`, and for each code one row that has it."""
    packed, size = keys[0], 1
    for position, key in enumerate(keys):
        least = int(key.min(initial=0))
        span = int(key.max(initial=0)) - least + 1
        if size * span >= 2**63:
            # The keys no longer fit in one number, but their codes do.
            (packed, earlier), (key, distinct) = pd.factorize(packed), pd.factorize(key)
            size, span, least = len(earlier), len(distinct), 0
        key = key - least if least else key
        if position:
            packed = packed * span
            packed += key
        else:
            packed = key
        size *= span
    if size > _FEW_COMBINATIONS:
        packed, distinct = pd.factorize(packed * _SCRAMBLER, size_hint=len(packed) // 4)
        size = len(distinct)
    examples = np.full(size, -1)
    examples[packed] = np.arange(len(packed))
    occurs = examples >= 0
    return (packed, examples) if occurs.all() else ((np.cumsum(occurs) - 1)[packed], examples[occurs])


def summed_by(keys: Mapping[str, IntArray], values: Mapping[str, FloatArray | None]) -> Columns:
    """Returns a row for each combination of `keys`, with the sums of `values`, where None counts the rows.

    Of a column whose name ends in `low` or `high`, the least or the greatest value is kept instead.
    """
    codes, examples = combine(*keys.values())
    summed: Columns = {name: key.take(examples) for name, key in keys.items()}
    for name, column in values.items():
        if column is not None and name.endswith(("low", "high")):
            summed[name] = column.take(examples)
            (np.minimum if name.endswith("low") else np.maximum).at(summed[name], codes, column)
        else:
            summed[name] = np.bincount(codes, column, len(examples)).astype(np.float64)
    return summed


class RunningSums:
    """Adds up the tables that `summed_by` gives for one batch after another, in memory that does not grow."""

    # Merging costs time for each row, so the tables wait until they have this many more rows than the total.
    _WAITING_ROWS = 400_000

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys, self._parts, self._waiting = keys, list[Columns](), 0
        self.rows = 0
        """The number of rows that the total had when it was last merged."""

    def add(self, part: Columns) -> None:
        self._parts.append(part)
        self._waiting += len(part[self._keys[0]])
        if self._waiting > self._WAITING_ROWS + self.rows:
            self.total()

    def total(self) -> Columns:
        """Returns the sums so far.

        They are not a copy. If the caller changes their keys, the next call merges the rows whose keys are now equal.
        """
        joined = {name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}
        self._parts = []
        with np.errstate(all="ignore"):
            self._parts = [summed_by({name: joined.pop(name) for name in self._keys}, joined)]
        self.rows, self._waiting = len(self._parts[0][self._keys[0]]), 0
        return self._parts[0]
