"""Decodes single-byte encodings on Spark, which from version 4 knows only Latin-1 of them.

Spark reads such a file as Latin-1, and SQL then replaces the characters in which the true encoding differs.
"""

from dataclasses import dataclass
from functools import cached_property

from fairness.engines.spark.errors import row_error_sql
from fairness.engines.spark.sql_text import literal
from fairness.tables.row_errors import RowErrorKind


@dataclass(frozen=True)
class Decoding:
    """How Spark decodes a file. `encoding` is Python's name for it, and `check` is from `CsvFiles.encoding_check`."""

    encoding: str = "utf-8"
    check: tuple[str, RowErrorKind] | None = None

    @cached_property
    def _characters(self) -> str | None:
        """The character that each of the 256 bytes stands for, or None if characters may take several bytes."""
        letters = bytes(range(256)).decode(self.encoding, errors="replace")
        pairs = "\u3042\u4e2d\ud55c".encode(self.encoding, errors="ignore")
        return letters if len(letters) == 256 and not pairs else None

    @property
    def spark_charset(self) -> str:
        """The encoding to name to Spark's reader."""
        return "ISO-8859-1" if self._characters else self.encoding.upper().replace("-LE", "LE").replace("-BE", "BE")

    @cached_property
    def _substitutions(self) -> list[tuple[str, str]]:
        """Pairs of a Latin-1 character and the different one that its byte stands for in this encoding."""
        return [(chr(byte), letter) for byte, letter in enumerate(self._characters or "") if letter != chr(byte)]

    def as_spark_reads(self, text: str) -> str:
        """Returns `text` as it is before `decoded_sql` has decoded it."""
        return text.translate({ord(letter): latin for latin, letter in self._substitutions})

    def decoded_sql(self, column: str) -> str:
        """Returns SQL for the true text of a column that was read in `spark_charset`."""
        if not self._substitutions:
            return column
        old, new = (literal("".join(side)) for side in zip(*self._substitutions, strict=True))
        return f"if(length({column}) = octet_length({column}), {column}, translate({column}, {old}, {new}))"

    def checked_sql(self, column: str, name: str) -> str:
        """Returns SQL for the column that stops the scan at a value which shows the encoding to be guessed wrongly."""
        if self.check is None:
            return column
        pattern, kind = self.check
        # Looking for one character is much faster than matching a pattern.
        search = "contains" if len(pattern) == 1 else "rlike"
        return f"if({search}({column}, {literal(pattern)}), {row_error_sql(kind, name, column)}, {column})"
