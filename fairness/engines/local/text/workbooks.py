"""Reads Excel workbooks on the local engine. Their cells are held in memory, as text."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from fairness.core.provenance import SourceRecord
from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.engines.local.text.blocks import Block
from fairness.engines.local.text.sources import TextSource, combine_sources
from fairness.tables.request import ReadRequest
from fairness.tables.text.parts import read_workbook


def read_workbooks(paths: Sequence[Path], source: SourceRecord, request: ReadRequest) -> LocalTable:
    """Returns the rows of one sheet from each workbook, with the types that their samples show."""
    sources, total_rows = [], 0
    for file, path in enumerate(paths):
        part, rows = read_workbook(path, request)
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        sources.append(TextSource(part, partial(_blocks, file, columns)))
        total_rows += len(rows)
    return combine_sources(sources, None, total_rows, source, request)


def _blocks(file: int, columns: Sequence[pa.Array], places: Collection[int]) -> Iterator[Callable[[], Block]]:
    for start in range(0, len(columns[0]), BATCH_ROWS):
        rows = slice(start, start + BATCH_ROWS)
        yield partial(Block, file, len(columns[0][rows]), {place: columns[place][rows] for place in places})
