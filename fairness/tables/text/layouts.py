"""Groups a folder's CSV files by how they are written, and reads a local one in Python."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TextIO

from fairness.errors import InputError
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowErrorKind
from fairness.tables.text.dialect import CsvLayout, Dialect, detect_layout
from fairness.tables.text.header import TextRow
from fairness.tables.text.parts import TextPart
from fairness.tables.text.samples import DECOMPRESSORS, FileSample, open_unpacked

# Each layout is a branch of Spark's plan.
_MAX_LAYOUTS = 100
# Column types are guessed from the samples of this many files of each layout.
_MAX_FILES_SAMPLED = 20
# The end of a file is searched for its last line. A file that is sampled only in part is at least this long.
_TAIL_BYTES = 1 << 16
# What shows that a value is not in the encoding: a byte that cannot be read, or the commonest accents and quotes of
# UTF-8 as they look in Windows-1252.
_GARBLED = {"utf-8": "\ufffd", "cp1252": "[\u00c2\u00c3][\u00a0-\u00bf]|\u00e2\u20ac|\u00ef\u00bf\u00bd"}


@dataclass(frozen=True)
class CsvFiles:
    """CSV files that share a dialect and a header. `files` pairs the sample of each with what that shows."""

    files: Sequence[tuple[FileSample, CsvLayout]]

    @property
    def layout(self) -> CsvLayout:
        return self.files[0][1]

    @property
    def ignored_characters(self) -> str:
        """The characters that do not count when a row is compared with a title, the header or an empty row."""
        return f"\ufeff \t\r\n{self.layout.dialect.quote}"

    def non_data(self, places: Sequence[int]) -> list[str]:
        """Returns the cells at `places` of each title, header and empty row, joined and without ignored characters.

        Such rows are recognised by this text wherever they stand, since files are often joined end to end.
        """
        rows = (row.cells for _, layout in self.files for row in (*layout.header.titles, layout.header.row))
        ignored = dict.fromkeys(map(ord, self.ignored_characters))
        return sorted({"", *("".join(row[at] for at in places if at < len(row)).translate(ignored) for row in rows)})

    def encoding_check(self, request: ReadRequest) -> tuple[str, RowErrorKind] | None:
        """Returns a pattern for values that show a detected encoding to be wrong, and the error that they raise.

        Otherwise a garbled value would become a group of its own.
        """
        pattern = _GARBLED.get(self.layout.dialect.encoding)
        has_mark_of_its_own = any("\ufffd".encode() in sample.head for sample, _ in self.files)
        if pattern is None or request.text_options.encoding is not None or has_mark_of_its_own:
            return None
        rest_is_unknown = any(layout.is_ascii and not sample.is_whole for sample, layout in self.files)
        return pattern, "not_utf8" if rest_is_unknown and self.layout.dialect.encoding == "utf-8" else "encoding"

    def as_part(self) -> TextPart:
        """Returns the files as a part of a table."""
        dialect, header = self.layout.dialect, self.layout.header
        first_rows = (row for _, layout in self.files[:_MAX_FILES_SAMPLED] for row in layout.rows)
        return TextPart(
            name=self.files[0][0].name,
            names=header.names,
            sample=[row for row in first_rows if row.cells != header.row.cells and len(row.cells) >= len(header.names)],
            detected={
                **{name: value for name, value in asdict(dialect).items() if name in ("encoding", "sep", "escape")},
                "header_row": header.row.line,
                "multiLine": self.layout.has_line_breaks,
                "files": len(self.files),
            },
            reread=self._rows_with_places,
            point_is_decimal=dialect.sep == ",",
        )

    def _rows_with_places(self) -> Iterator[tuple[str, TextRow]]:
        """Yields each data row of the local files, paired with a text that names its file and line."""
        for sample, layout in self.files:
            for row in _read_locally(sample, layout.dialect):
                if row.line > layout.header.row.line:
                    yield f"{sample.name}, line {row.line:,}", row


def group_by_layout(name: str, samples: Sequence[FileSample], request: ReadRequest) -> list[CsvFiles]:
    """Returns the files of the table `name` that are not empty, in one group for each layout."""
    by_layout: dict[object, list[tuple[FileSample, CsvLayout]]] = {}
    for sample in samples:
        layout = detect_layout(sample, request)
        if layout is None:
            continue
        if layout.is_ascii and "not_utf8" in request.overrides.file_traits and not sample.is_whole:
            layout = replace(layout, dialect=replace(layout.dialect, encoding="cp1252"))
        layout = replace(layout, has_line_breaks=_needs_multiline(sample, layout, request))
        key = (layout.dialect, tuple(layout.header.row.cells), layout.width, layout.has_line_breaks)
        by_layout.setdefault(key, []).append((sample, layout))
    if not by_layout:
        raise InputError(f"{name} is empty.")
    if len(by_layout) > _MAX_LAYOUTS:
        raise InputError(f"The files of {name} come in {len(by_layout):,} layouts. The limit is {_MAX_LAYOUTS}.")
    return list(map(CsvFiles, by_layout.values()))


def check_quotes(sample: FileSample, dialect: Dialect) -> None:
    """Reads a local file in Python, and raises an UnclosedQuoteError with the line of a quote that never closes."""
    deque(_read_locally(sample, dialect), maxlen=0)


@contextmanager
def open_text(path: Path, encoding: str, newline: str | None = None) -> Iterator[TextIO]:
    """Opens a local text file, packed or not. A wrong byte becomes U+FFFD, and `newline` is as for `open`."""
    with open_unpacked(path) as file:
        yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, "replace", newline)


def _read_locally(sample: FileSample, dialect: Dialect) -> Iterator[TextRow]:
    """Yields all the rows of a file that Python can read, and none of any other."""
    if sample.local:
        with open_text(sample.local, dialect.encoding, newline="") as lines:
            yield from dialect.rows((line.removeprefix("\ufeff") for line in lines), sample.name)


def _needs_multiline(sample: FileSample, layout: CsvLayout, request: ReadRequest) -> bool:
    """Returns whether the file must be read from its start to know where its rows end.

    A file can be split among tasks only if every line end, and nothing else, ends a row.
    """
    if layout.dialect.encoding.startswith(("utf-16", "utf-32")):
        return True
    if request.text_options.multiline is not None:
        return request.text_options.multiline
    seen_in_scan = "line_break" in request.overrides.file_traits
    return layout.has_line_breaks or seen_in_scan or _ends_within_quotes(sample, layout.dialect)


def _ends_within_quotes(sample: FileSample, dialect: Dialect) -> bool:
    """Returns whether a local file's last line has an odd number of quotes, a sign of a row that spans lines."""
    if sample.is_whole or sample.local is None or sample.local.suffix.lower() in DECOMPRESSORS or not dialect.quote:
        return False
    with sample.local.open("rb") as file:
        file.seek(-_TAIL_BYTES, os.SEEK_END)
        return b"".join(file.read().rstrip().splitlines()[-1:]).count(dialect.quote.encode()) % 2 == 1
