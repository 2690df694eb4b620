"""Cuts a CSV file into pieces that each end with a row, and proves that its quotes close.

Arrow is lenient: it lets an open quote swallow the rows after it, and drops stray quotes and backslashes. So it gets
only text that a pattern has shown to be regular. Python splits any other piece into rows, many times more slowly.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple, TextIO

import pyarrow as pa

from fairness.engines.local.text.blocks import whole_lines
from fairness.engines.local.text_arrays import matches
from fairness.tables.request import ReadOptions
from fairness.tables.row_errors import RowError
from fairness.tables.text.dialect import CsvLayout, Dialect, UnclosedQuoteError
from fairness.tables.text.layouts import check_quotes, open_text
from fairness.tables.text.samples import FileSample

# A piece that ends within quotes is extended by at most this many lines, since a lone quote may be just an inch mark.
_MAX_LINES_ADDED = 1000


class SplitRow(NamedTuple):
    """A row that Python has split into cells. `text` is how the file has it."""

    text: str
    cells: list[str]


def cut_into_pieces(sample: FileSample, layout: CsvLayout, options: ReadOptions) -> Iterator[bytes | list[SplitRow]]:
    """Yields the rows under a file's header, in pieces that are either regular UTF-8 text or already split.

    Raises:
        UnclosedQuoteError: A quoted value runs on to the end of the file, or into another row.
        RowError: A value has a line break, which the layout does not expect.
    """
    assert sample.local is not None
    dialect = layout.dialect
    # Within quotes, Spark turns the file's own kind of line end into a line feed, and keeps any other kind.
    found = re.search(r"\r\n?|\n", sample.head.decode(dialect.encoding, "replace"))
    line_end = found[0] if found else "\n"
    with open_text(sample.local, dialect.encoding, "" if layout.has_line_breaks else None) as file:
        if layout.header.row.line:
            next(row for row in dialect.rows(file, sample.name) if row.line >= layout.header.row.line)
        # Arrow would drop a byte-order mark at the start of a piece, after the piece had been judged with it.
        for text in filter(None, (lines.lstrip("\ufeff") for lines in whole_lines(file))):
            if layout.has_line_breaks:
                text = (text + _up_to_closing_quote(text, file, dialect.quote)).replace(line_end, "\n")
            if _is_regular(content := text.encode(), layout):
                yield content
                continue
            try:
                rows = list(_split_in_python(text, (line.replace(line_end, "\n") for line in file), dialect))
            except UnclosedQuoteError:
                # Lines are not counted on the way, so the file is read again for the message.
                check_quotes(sample, dialect)
                raise
            yield rows if layout.has_line_breaks else _one_row_a_line(rows, dialect, options)


def _up_to_closing_quote(text: str, file: TextIO, quote: str) -> str:
    """Returns as many of the file's next lines as make the number of quotes in `text` even."""
    quotes, added = text.count(quote) if quote else 0, []
    for line in islice(file, _MAX_LINES_ADDED if quotes % 2 else 0):
        added.append(line)
        if (quotes := quotes + line.count(quote)) % 2 == 0:
            break
    return "".join(added)


def _is_regular(content: bytes, layout: CsvLayout) -> bool:
    """Returns whether Arrow reads these lines as the dialect means them: all quotes enclose whole values."""
    dialect = layout.dialect
    marks = dialect.quote + dialect.escape
    if dialect.padded or len(dialect.sep) > 1 or not (dialect.sep + marks).isascii():
        return False
    if not any(mark.encode() in content for mark in marks):
        return True
    if not dialect.quote:
        return False
    sep, quote, escape = map(re.escape, (dialect.sep, dialect.quote, dialect.escape or dialect.quote))
    line_end, apart = "" if layout.has_line_breaks else r"\n", "" if escape == quote else escape
    quoted = f"{quote}(?:[^{quote}{escape}{line_end}]|{escape}[{quote}{escape}])*{quote}"
    field = rf"(?:{quoted}|[^{quote}{apart}{sep}\r\n][^{apart}{sep}\r\n]*)?"
    return bool(matches(pa.array([content]), rf"\A(?:{field}[{sep}\r\n])*{field}\z")[0])


def _split_in_python(text: str, following: Iterator[str], dialect: Dialect) -> Iterator[SplitRow]:
    """Yields the rows that start in `text`. The last may go on in the `following` lines."""
    lines = io.StringIO(text, newline="").readlines()
    taken, left = list[str](), len(lines)

    def feed() -> Iterator[str]:
        for line in chain(lines, following):
            taken.append(line)
            yield line

    for row in dialect.rows(feed(), ""):
        yield SplitRow("".join(taken).rstrip("\r\n"), row.cells)
        if (left := left - len(taken)) <= 0:
            return
        taken.clear()


def _one_row_a_line(rows: list[SplitRow], dialect: Dialect, options: ReadOptions) -> list[SplitRow]:
    """Returns the rows of a file that should have no quoted line breaks. Only `multiLine=false` tears a row apart."""
    if not any("\n" in row.text for row in rows):
        return rows
    if options.multiline is None:
        raise RowError("line_break")
    return [SplitRow(line, dialect.cells(line)) for row in rows for line in row.text.split("\n")]
