"""Combines CSV files or worksheets into one table: columns matched by name, and every row accounted for."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fairness.core.provenance import SourceRecord
from fairness.engines.local.folders import LocalFolder
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text.blocks import Block, ReadBlocks
from fairness.engines.local.text.tables import text_table
from fairness.engines.local.text.totals_survey import survey_totals, totals_faults
from fairness.engines.local.text_arrays import matches
from fairness.engines.local.text_numbers import plain_numbers, refuse_first
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowErrorKind
from fairness.tables.text.columns import PartColumns, match_columns
from fairness.tables.text.parts import TextPart, locate
from fairness.tables.text.totals_signs import TotalsSearch


@dataclass(frozen=True)
class TextSource:
    """The rows of the CSV files, or of the worksheet, that share a layout. Every value is still text.

    `read` takes places in the part. `encoding_check` is what `CsvFiles.encoding_check` returns.
    """

    part: TextPart
    read: ReadBlocks
    encoding_check: tuple[str, RowErrorKind] | None = None


def combine_sources(
    sources: Sequence[TextSource], folder: LocalFolder | None, rows: int, source: SourceRecord, request: ReadRequest
) -> LocalTable:
    """Returns all `sources` as one table of about `rows` rows, with the columns of the first and of any partitions."""
    parts, partitions = [each.part for each in sources], folder.partitions.schema if folder else pa.schema([])
    columns = match_columns(parts, partitions.names, request)
    readers = [_by_position(each, matched, request) for each, matched in zip(sources, columns.parts, strict=True)]
    own = len(columns.names) - len(partitions)
    table = text_table(
        pa.schema([*((name, pa.string()) for name in columns.names[:own]), *partitions]),
        lambda positions: (block for read in readers for block in read(positions)),
        folder,
        source | {"detected": columns.detected},
        request,
        columns.sample,
    )
    schema = replace(
        table.schema, text=replace(table.schema.text, money=columns.money), source_names=columns.source_names
    )
    return replace(table, schema=schema, estimated_rows=rows, locate=partial(locate, parts))


def _by_position(source: TextSource, columns: PartColumns, request: ReadRequest) -> ReadBlocks:
    """Returns the function that reads a source by the table's positions, and gives its totals rows their fault."""
    search = TotalsSearch.of(source.part, columns.order, request)
    verdicts = survey_totals(search, source.read, columns.formats) if search.needs_survey else None

    def to_plain(position: int, texts: pa.Array) -> pa.Array:
        place = columns.order[position]
        form, name = columns.formats[place], source.part.names[place]
        if source.encoding_check and not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
            pattern, kind = source.encoding_check
            refuse_first(texts, matches(texts, pattern), kind, name)
        return plain_numbers(form, texts, name) if form else texts

    def finish(parse: Callable[[], Block], positions: Collection[int]) -> Block:
        block = parse()
        faults = {**block.faults, **totals_faults(search, block, verdicts)}
        return Block(
            block.file, block.size, {at: block.columns[columns.order[at]] for at in positions}, faults, to_plain
        )

    def read(positions: Collection[int]) -> Iterator[Callable[[], Block]]:
        places = {columns.order[position] for position in positions}.union(*search.searched)
        return (partial(finish, parse, positions) for parse in source.read(places))

    return read
