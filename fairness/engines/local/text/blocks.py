"""The blocks in which a text table is read, so that each core works on one and memory does not grow with a file."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TextIO

import pyarrow as pa

from fairness.stats.estimate import BoolArray
from fairness.tables.row_errors import RowError
from fairness.tables.text.samples import DECOMPRESSORS, FileSample

# Larger blocks were no faster, and one that Python has to parse takes some 25 times its size in memory.
BLOCK_CHARACTERS = 1 << 21
# A packed file does not tell its full size. Tables of numbers shrink to about a quarter.
_PACKING_RATIO = 4


class Fault(NamedTuple):
    """What is wrong with a whole row: the kind of its RowError, and the text that shows it."""

    kind: str
    value: str


@dataclass(frozen=True)
class Block:
    """Some consecutive data rows of one file.

    Attributes:
        file: The file's place in its folder.
        size: The number of rows.
        columns: The columns that were asked for, by position, as they stand in the file.
        faults: The rows that are misshapen, malformed or totals, by their place in the block.
        to_plain: Given a position and some of that column's values, checks them and writes their numbers plainly.
    """

    file: int
    size: int
    columns: Mapping[int, pa.Array]
    faults: Mapping[int, Fault] = field(default_factory=dict)
    to_plain: Callable[[int, pa.Array], pa.Array] = field(default=lambda _, values: values)

    def refuse_faults(self, tolerated: Collection[str]) -> None:
        """Raises a RowError about the first row whose kind of fault is not `tolerated`, if there is one."""
        if rows := [row for row, fault in self.faults.items() if fault.kind not in tolerated]:
            kind, value = self.faults[min(rows)]
            raise RowError(kind, "", value)

    def values(self, position: int, rows: BoolArray) -> pa.Array:
        """Returns a column's values in the chosen `rows`, with numbers in plain form."""
        column = self.columns[position]
        return self.to_plain(position, column if rows.all() else column.filter(rows))


ReadBlocks = Callable[[Collection[int]], Iterator[Callable[[], Block]]]
"""Reads through a table, and yields for each block a function that parses the columns at the given positions.

Reading must be done in order, but the functions may run on any thread.
"""


def whole_lines(file: TextIO) -> Iterator[str]:
    """Yields a file's text in blocks that each end with a line. Between two, the caller may read lines itself."""
    while text := file.read(BLOCK_CHARACTERS) + file.readline():
        yield text


def estimate_lines(samples: Iterable[FileSample]) -> int:
    """Returns about how many lines some local files have, from their sizes and their first bytes."""
    lines = 0.0
    for sample in samples:
        share = 1.0
        if sample.local and not sample.is_whole:
            is_packed = sample.local.suffix.lower() in DECOMPRESSORS
            share = len(sample.head) / (sample.local.stat().st_size * (_PACKING_RATIO if is_packed else 1))
        lines += max(sample.head.count(b"\n"), sample.head.count(b"\r"), 1) / min(share, 1.0)
    return round(lines)
