"""Reads CSV files on the local engine: parses their pieces, and accounts for every row that is not plain data."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairness.core.provenance import SourceRecord
from fairness.engines.local.folders import LocalFolder
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text.blocks import Block, Fault, estimate_lines
from fairness.engines.local.text.csv_cutting import SplitRow, cut_into_pieces
from fairness.engines.local.text.sources import TextSource, combine_sources
from fairness.engines.local.text_arrays import as_mask, matches, starting_with
from fairness.stats.estimate import IntArray
from fairness.tables.request import ReadRequest
from fairness.tables.text.layouts import CsvFiles, group_by_layout
from fairness.tables.text.samples import sample_files


def read_csv(folder: LocalFolder, source: SourceRecord, request: ReadRequest) -> LocalTable:
    """Returns the rows of a folder's CSV files, with the types that their samples show."""
    samples = sample_files(list(map(str, folder.files)))
    places = {sample.name: place for place, sample in enumerate(samples)}
    sources = [
        TextSource(group.as_part(), _Parser(group, places, request).blocks, group.encoding_check(request))
        for group in group_by_layout(folder.name, samples, request)
    ]
    return combine_sources(sources, folder, estimate_lines(samples), source, request)


@dataclass(frozen=True)
class _Parser:
    """Parses the files that share a layout. `file_places` has the place of each in its folder, by name."""

    group: CsvFiles
    file_places: Mapping[str, int]
    request: ReadRequest

    def blocks(self, places: Collection[int]) -> Iterator[Callable[[], Block]]:
        """Reads the files' data rows. This is a `ReadBlocks`, whose positions are places in the files."""
        for sample, layout in self.group.files:
            for piece in cut_into_pieces(sample, layout, self.request.text_options):
                yield partial(self._data_rows, self.file_places[sample.name], piece, places)

    def _data_rows(self, file: int, piece: bytes | list[SplitRow], places: Collection[int]) -> Block:
        """Returns a piece without its empty rows, titles and repeated headers."""
        layout = self.group.layout
        beyond = range(len(layout.header.row.cells), layout.width)
        block = self._parse(piece, sorted({0, *places, *beyond}))
        non_data = self._non_data_rows(block)
        is_overlong = np.any([matches(block.columns[place], "[^ ]") for place in beyond], axis=0)
        if (len(non_data) or is_overlong.any()) and len(block.columns) < layout.width:
            # Only the other columns can tell a row that is blank in these from an empty one.
            block = self._parse(piece, range(layout.width))
            non_data = self._non_data_rows(block)
        faults = dict(block.faults)
        for row in np.flatnonzero(is_overlong).tolist():
            cells = filter(None, (column[row].as_py() for column in block.columns.values()))
            faults.setdefault(row, Fault("fields", layout.dialect.sep.join(cells)))
        columns = {place: block.columns[place] for place in places}
        if not len(non_data):
            return Block(file, block.size, columns, faults)
        is_data = np.ones(block.size, bool)
        is_data[non_data] = False
        new_rows = np.cumsum(is_data) - 1
        faults = {int(new_rows[row]): fault for row, fault in faults.items() if is_data[row]}
        return Block(file, int(is_data.sum()), {at: each.filter(is_data) for at, each in columns.items()}, faults)

    def _non_data_rows(self, block: Block) -> IntArray:
        """Returns the rows that are like a title, the header or an empty row in all of the block's columns."""
        ignored = self.group.ignored_characters
        # The first letter alone settles nearly every row.
        rows = starting_with(block.columns[0], ignored + "".join(first[:1] for first in self._first_cells))
        for places in ([0], list(block.columns)):
            if len(rows):
                cells = (block.columns[place].take(rows).fill_null("") for place in places)
                bare = pc.replace_substring_regex(
                    pc.binary_join_element_wise(*cells, ""), f"[{re.escape(ignored)}]", ""
                )
                rows = rows[as_mask(pc.is_in(bare, pa.array(self.group.non_data(places))))]
        return rows

    @cached_property
    def _first_cells(self) -> list[str]:
        return self.group.non_data([0])

    def _parse(self, piece: bytes | list[SplitRow], places: Sequence[int]) -> Block:
        """Returns all the rows of a piece. One with too few or too many fields is filled up or cut."""
        if not isinstance(piece, bytes):
            return self._from_cells(piece, places)
        dialect, odd = self.group.layout.dialect, dict[int, str]()

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        names = list(map(str, range(self.group.layout.width)))
        wanted = dict.fromkeys(map(str, places), pa.string())
        table = pyarrow.csv.read_csv(
            pa.BufferReader(piece),
            # Arrow numbers the odd rows only on one thread, and only if empty lines count as rows.
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(piece) + 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.sep,
                quote_char=dialect.quote or False,
                escape_char=False if dialect.escape in (dialect.quote, "") else dialect.escape,
                newlines_in_values=self.group.layout.has_line_breaks,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=wanted,
                include_columns=wanted,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        columns = {place: _one_array(column) for place, column in zip(places, table.columns, strict=True)}
        if not odd:
            return Block(0, len(table), columns)
        others = self._from_cells([SplitRow(text, dialect.cells(text)) for text in odd.values()], places)
        rows, is_odd = list(odd), np.zeros(len(table) + len(odd), bool)
        is_odd[rows] = True
        order = np.where(is_odd, len(table) + np.cumsum(is_odd), np.cumsum(~is_odd)) - 1
        columns = {at: pa.concat_arrays([each, others.columns[at]]).take(order) for at, each in columns.items()}
        return replace(
            others, size=len(order), columns=columns, faults={rows[at]: f for at, f in others.faults.items()}
        )

    def _from_cells(self, rows: Sequence[SplitRow], places: Sequence[int]) -> Block:
        """Returns rows that Python has split as a block. Those with the wrong number of fields have a fault."""
        layout = self.group.layout
        named, width = len(layout.header.names), layout.width
        # Spreadsheets write empty columns at the end of some rows only.
        may_be_padded = max(len(layout.header.row.cells), width) > named
        faults = {
            row: Fault("fields", text)
            for row, (text, cells) in enumerate(rows)
            if len(cells) != width
            and not (may_be_padded and len(cells) >= named and not "".join(cells[named:]).strip())
        }
        columns = {
            at: pa.array([(at < len(cells) and cells[at]) or None for _, cells in rows], pa.string()) for at in places
        }
        return Block(0, len(rows), columns, faults)


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    """Returns a column in one piece. `combine_chunks` would copy even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
