"""Reads JSON Lines, and files that each hold one JSON array, on the local engine.

As on Spark, a first pass over all the records finds the columns and their types.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from fairness.core.provenance import SourceRecord
from fairness.engines.local.folders import LocalFolder
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text import json_records, json_types
from fairness.engines.local.text.blocks import Block, whole_lines
from fairness.engines.local.text.json_records import Records
from fairness.engines.local.text.tables import text_table
from fairness.engines.local.threads import in_parallel
from fairness.errors import InputError
from fairness.storage.text_files import decode_text
from fairness.tables.request import ReadRequest
from fairness.tables.text import json_layouts
from fairness.tables.text.layouts import open_text
from fairness.tables.text.samples import FileSample, sample_files

# Arrow overflows its stack on a deeply nested record, so it gets no line that opens more brackets than this.
_MAX_BRACKETS = 200


class _Piece(NamedTuple):
    """Some JSON Lines or parsed records of the file at the place `file` in its folder."""

    file: int
    content: str | Records
    is_from_array: bool

    def records(self) -> Records:
        """Returns the records as Python parses them."""
        records = json_records.parse_lines(self.content) if isinstance(self.content, str) else self.content
        if records.faults and self.is_from_array:
            raise json_records.UnreadableError(json_records.MALFORMED)
        return records


def read_json(folder: LocalFolder, source: SourceRecord, request: ReadRequest) -> LocalTable:
    """Returns the records of a folder's JSON files. Texts that hold numbers become numbers, as in a CSV file."""
    by_layout = json_layouts.group_json_files(sample_files(list(map(str, folder.files))), request.text_options)
    files = _JsonFiles(folder, by_layout, request)
    keys, rows = files.infer_columns()
    partitions = folder.partitions.schema
    every_column = [*(key for key in keys if key.name not in partitions.names), *partitions]
    columns = pa.schema([every_column[at] for at in request.positions_to_read([each.name for each in every_column])])
    folder = replace(folder, partitions=folder.partitions.select([n for n in partitions.names if n in columns.names]))
    detected = json_layouts.detected_layouts(by_layout)
    table = text_table(columns, partial(files.blocks, columns), folder, source | {"detected": detected}, request)
    schema = replace(table.schema, source_names=[each.name for each in every_column])
    return replace(table, schema=schema, estimated_rows=rows)


@dataclass(frozen=True)
class _JsonFiles:
    """A folder's JSON files. `by_layout` is what `group_json_files` returns."""

    folder: LocalFolder
    by_layout: Mapping[bool, Sequence[FileSample]]
    request: ReadRequest

    def infer_columns(self) -> tuple[pa.StructType, int]:
        """Reads all the files, and returns their keys, each with its type, and the number of rows."""
        found, rows, has_broken_lines, spellings = pa.struct([]), 0, False, dict[str, str]()
        for file, keys, block in in_parallel(self._infer, self._pieces()):
            for key in (each.name for each in keys):
                if spellings.setdefault(key.lower(), key) != key and self.request.is_named(key):
                    raise json_layouts.respelled_key_error(self.folder.name, self.folder.files[file].name, key)
            found, rows = json_types.widest(found, keys), rows + block.size
            has_broken_lines |= bool(block.faults)
        if (columns := json_types.settled(found)) is None:
            raise json_layouts.no_records_error(self.folder.name, has_broken_lines=has_broken_lines)
        return columns, rows

    def blocks(self, columns: pa.Schema, positions: Collection[int]) -> Iterator[Callable[[], Block]]:
        """Reads the files' records. Given the table's `columns`, this is a `ReadBlocks`."""
        return (partial(self._parse, piece, {at: columns[at] for at in positions}) for piece in self._pieces())

    def _pieces(self) -> Iterator[_Piece]:
        places = {str(path): place for place, path in enumerate(self.folder.files)}
        for is_one_value, samples in self.by_layout.items():
            for sample in samples:
                place = places[sample.name]
                _, encoding = decode_text(sample.head, sample.name, self.request.text_options.encoding)
                with self._naming(place), open_text(Path(sample.name), encoding) as file:
                    pieces = json_records.parse_one_value(file) if is_one_value else whole_lines(file)
                    yield from (_Piece(place, piece, is_one_value) for piece in pieces)

    def _infer(self, piece: _Piece) -> tuple[int, pa.StructType, Block]:
        """Returns a piece's file, its keys with their types, and its rows without any columns."""
        file, content, _ = piece
        table = _parse_with_arrow(content, None)
        if table is not None and all(map(_is_typed_as_on_spark, table.columns)):
            types = (pa.string() if pa.types.is_timestamp(kind) else kind for kind in table.schema.types)
            return file, pa.struct(zip(table.column_names, types, strict=True)), Block(file, len(table), {})
        with self._naming(file):
            records = piece.records()
            return file, json_types.type_of([{}, *records.rows]), Block(file, len(records.rows), {}, records.faults)

    def _parse(self, piece: _Piece, fields: Mapping[int, pa.Field]) -> Block:
        file, content, _ = piece
        table = _parse_with_arrow(content, pa.schema(fields.values()))
        if table is not None:
            return Block(file, len(table), {at: table[each.name].combine_chunks() for at, each in fields.items()})
        with self._naming(file):
            records = piece.records()
            values = {at: [row.get(each.name) for row in records.rows] for at, each in fields.items()}
            columns = {at: json_types.to_array(values[at], each.type) for at, each in fields.items()}
        return Block(file, len(records.rows), columns, records.faults)

    @contextmanager
    def _naming(self, place: int) -> Iterator[None]:
        """Turns the parser's errors within the block into InputErrors that name the file at `place`."""
        path = self.folder.files[place]
        try:
            yield
        except json_records.JoinedValuesError:
            raise json_layouts.joined_values_error(self.folder.name, path.name) from None
        except json_records.UnreadableError as error:
            raise InputError(f"{path} cannot be read: {error}.") from None
        except (RecursionError, UnicodeEncodeError):
            raise InputError(f"{path} cannot be read: {json_records.MALFORMED}.") from None


def _parse_with_arrow(content: str | Records, schema: pa.Schema | None) -> pa.Table | None:
    """Returns the columns `schema`, or all columns, if each line is one sound record that fits them, and else None.

    Arrow pays no heed to line ends. No JSON value can hold `}`, a line end and `{`, so counting those proves that
    each line is whole, and counting the rows proves that none has two records.
    """
    if not (isinstance(content, str) and content.startswith("{")):
        return None
    text = content.rstrip().encode()
    characters = np.frombuffer(text, np.uint8)
    line_ends = np.append(np.flatnonzero(characters == ord("\n")), len(text))
    brackets = np.flatnonzero((characters == ord("{")) | (characters == ord("[")))
    lines, most_brackets = len(line_ends), np.diff(np.searchsorted(brackets, line_ends), prepend=0).max()
    if text.count(b"}\n{") + 1 == lines and most_brackets <= _MAX_BRACKETS:
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        parsing = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="infer" if schema is None else "ignore")
        with suppress(pa.ArrowException):
            if len(table := pyarrow.json.read_json(pa.BufferReader(text), reading, parsing)) == lines:
                return table
    return None


def _is_typed_as_on_spark(column: pa.ChunkedArray) -> bool:
    """Returns whether Arrow has inferred the type that Spark would. A time counts as the text that it was."""
    if pa.types.is_struct(column.type):
        return all(map(_is_typed_as_on_spark, column.flatten()))
    if pa.types.is_list(column.type):
        return _is_typed_as_on_spark(pc.list_flatten(column))
    if column.type == pa.float64():
        # Arrow rounds a whole number beyond 64 bits to a double.
        return not (pc.max(pc.abs(column)).as_py() or 0) >= 2**63
    return column.type != pa.string() or bool(pc.max(pc.binary_length(column)).as_py())
