"""Detects how a CSV file is written, from its first bytes: its encoding, separator, quoting and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from fairness.errors import InputError
from fairness.storage.text_files import decode_text
from fairness.tables.request import ReadRequest
from fairness.tables.text.header import Header, TextRow, check_header, find_header
from fairness.tables.text.samples import FileSample

SAMPLE_ROWS = 1000
"""The number of first rows from which a file's dialect and column types are detected."""
_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[ ;,\t]*(?:\r|\n)', re.IGNORECASE)
_MAX_FIELD_CHARACTERS = 10_000_000


class UnclosedQuoteError(InputError):
    """A quoted value runs on to the end of the file, or into another row."""


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is written. `padded` says that spaces come between a separator and a quote."""

    encoding: str
    sep: str
    quote: str
    escape: str
    padded: bool = False
    comment: str = ""

    def rows(self, lines: Iterable[str], file: str) -> Iterator[TextRow]:
        """Yields the rows that `lines` hold, each with the number of its first line. `file` is for messages."""
        row_lines: list[str] = []

        def feed() -> Iterator[str]:
            for line in lines:
                is_comment = not row_lines and self.comment and line.startswith(self.comment)
                row_lines.append("\n" if is_comment else line)
                yield row_lines[-1].replace(self.sep, self._delimiter)

        csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
        reader, line = self._reader(feed()), 1
        while True:
            try:
                cells = next(reader)
                is_odd = len(self.sep) > 1 or any(map("".join(row_lines).count, self._odd_marks))
            except StopIteration:
                return
            except csv.Error as error:
                # Within one line, a stray quote is just a character. Across lines it would swallow rows.
                if len(row_lines) > 1 or "expected after" not in str(error):
                    raise UnclosedQuoteError(
                        f"{file} has a quote in line {line:,} that is never properly closed, so it is cut short or "
                        f"damaged: {row_lines[0][:200].strip()}"
                    ) from None
                is_odd = True
            yield TextRow(line, self.cells("".join(row_lines)) if is_odd else cells)
            line += len(row_lines)
            row_lines.clear()

    def cells(self, row: str) -> list[str]:
        """Returns the cells of one row, however odd, as Spark reads them.

        Python's reader drops stray quotes, and backslashes that escape nothing. Here they are kept.
        """
        field, escaped = self._patterns
        cells = []
        for whole, start, rest in field.findall(self.sep + row.removesuffix("\n").removesuffix("\r")):
            cells.append(escaped.sub(r"\1", whole) + start[:1] + escaped.sub(r"\1", start[1:-1]) + start[-1:] + rest)
        return cells

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """Patterns for a field and for an escaped character.

        The first captures what is within quotes that enclose the field, or else any quoted start and the rest.
        """
        sep, quote, escape = (re.escape(mark or "\0") for mark in (self.sep, self.quote, self.escape or self.quote))
        inside, blanks = f"(?:{escape}[{quote}{escape}]|[^{quote}])*+", rf"(?:(?!{sep})[ \t])*+"
        field = rf"{quote}({inside})(?:{quote}{blanks}|\Z)|({quote}{inside}{quote})?(.*?)"
        return (
            re.compile(rf"{sep}{blanks * self.padded}(?:{field})(?={sep}|\Z)", re.DOTALL),
            re.compile(f"{escape}([{quote}{escape}])"),
        )

    @cached_property
    def _odd_marks(self) -> str:
        """The characters that Python's reader and Spark's may take differently."""
        return self.escape.replace(self.quote, "") + "\t" * self.padded

    @cached_property
    def _delimiter(self) -> str:
        """The separator as one character, since Python's reader takes no longer one."""
        return self.sep if len(self.sep) == 1 else "\x1f"

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self._delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=None if self.escape in (self.quote, "") else self.escape,
            skipinitialspace=self.padded,
            strict=True,
        )


@dataclass(frozen=True)
class CsvLayout:
    """What a sample shows of a CSV file.

    `rows` are the first ones under the header. With `is_ascii`, the rest of the file may still be in any encoding.
    `has_line_breaks` says that some quoted value spans lines.
    """

    dialect: Dialect
    header: Header
    rows: list[TextRow]
    is_ascii: bool
    has_line_breaks: bool

    @property
    def width(self) -> int:
        """The number of fields in a row, which differs from the header's at most by empty fields at the end."""
        named = len(self.header.names)
        widths = Counter(len(row.cells) for row in self.rows if not any(map(str.strip, row.cells[named:])))
        commonest = widths.most_common(1)[0][0] if widths else 0
        return commonest if commonest >= named else len(self.header.row.cells)


def detect_layout(sample: FileSample, request: ReadRequest) -> CsvLayout | None:
    """Returns the dialect and header that fit the sample best, or None for an empty file.

    Each likely separator is tried. Whatever the request's options state is taken as it is.
    """
    options, file = request.text_options, sample.name
    text, encoding = decode_text(sample.head, file, options.encoding)
    if "\0" in text:
        raise InputError(f"{file} is not a text file, or is damaged: it holds zero bytes.")
    lines = io.StringIO(text, newline="").readlines()
    if not sample.is_whole and len(lines) > 1:
        lines.pop()
    declared = _SEP_LINE.match(text)
    comment = next((text for name, text in options.for_engine.items() if name.lower() == "comment"), "")
    present = [sep for sep in _SEPARATORS if sep in text]
    guesses, failure = [], None
    for sep in [options.sep] if options.sep else [declared[1]] if declared else present or [","]:
        quote = re.escape(options.quote or "\0")
        padded = re.search(rf"{re.escape(sep)} +{quote}[^{quote}]*{quote} *({re.escape(sep)}|$)", text, re.MULTILINE)
        dialect = Dialect(encoding, sep, options.quote, options.escape or options.quote, bool(padded), comment)
        if options.escape is None and _escapes_with_backslash(text, sep):
            dialect = replace(dialect, escape="\\")
        try:
            guesses.append(_read_sample(dialect, lines, sample, request, has_sep_line=bool(declared)))
        except InputError as error:
            failure = failure or error
    best = max(filter(None, guesses), key=_fitness, default=None)
    if failure and (best is None or len(best.header.names) == 1):
        raise failure
    if best:
        check_header(best.header, file, request.expected, chosen_by_user=options.header_row is not None)
    return best


def _escapes_with_backslash(text: str, sep: str) -> bool:
    """Returns whether quotes within values follow a backslash, as Spark writes them.

    A folder name that ends in a backslash, just before the closing quote and a separator, is no sign of it.
    """
    return bool(re.search(rf'[^\\]\\"[^"\r\n{re.escape(sep)}]', text)) and not re.search(r'[^\\]""\w', text)


def _read_sample(
    dialect: Dialect, lines: list[str], sample: FileSample, request: ReadRequest, *, has_sep_line: bool
) -> CsvLayout | None:
    """Returns the layout that `lines` have when they are parsed in `dialect`, or None if no row is filled.

    `has_sep_line` says that the first line is Excel's `sep=;`, which then counts as a title.
    """
    header_row, rows = request.text_options.header_row, list[TextRow]()
    try:
        rows.extend(islice(dialect.rows(lines, sample.name), SAMPLE_ROWS + (header_row or 0)))
    except UnclosedQuoteError:
        # A sample of a longer file may end within a quoted value.
        if sample.is_whole:
            raise
    header = find_header(rows[has_sep_line:], request.expected, header_row)
    if header is None:
        return None
    return CsvLayout(
        dialect,
        header=replace(header, titles=(*rows[:has_sep_line], *header.titles)),
        rows=[row for row in rows if row.line > header.row.line and row.filled],
        is_ascii=sample.head.isascii() and dialect.encoding == "utf-8",
        has_line_breaks=any("\n" in cell or "\r" in cell for row in rows for cell in row.cells),
    )


def _fitness(guess: CsvLayout) -> tuple[int, bool, float, int]:
    """Returns a key that ranks layouts: by expected names found, several columns, even rows, and an early header."""
    width = guess.width
    even = sum(len(row.cells) == width for row in guess.rows) / max(len(guess.rows), 1)
    return guess.header.found, len(guess.header.names) > 1, round(even, 1), -guess.header.row.line
