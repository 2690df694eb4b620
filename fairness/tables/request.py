"""What an audit asks of a reader: the format, the rows, and how it will use the columns."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairness.core.text_values import level_key
from fairness.core.wording import backticked, listed, quoted
from fairness.errors import InputError
from fairness.tables.row_errors import SchemaOverrides

_OPERATOR = r"(?:[<>=!]{1,3}|(?:not\s+)?(?:between\b|like\b|in\s*\())"
# A name in backticks, which is captured, or else a quoted text or a comment.
_NAME_OR_PROSE = re.compile(r"""(`[^`]*`)|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|--[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
# 31.01.2024, 1/31/24, 31JAN2024, 31-Jan-24 and 2024/1/31.
_LOCAL_DATE = re.compile(r"\s*(?:\d\d?(?:[./-]\d\d?[./-]|[ -]?[A-Za-z]{3}[ -]?)\d\d(?:\d\d)?|\d{4}/\d\d?/\d\d?)(?!\d)")
# Spark takes time to plan each column, used or not. A narrower table is kept whole, so its schema is recorded in full.
_MAX_COLUMNS_READ_IN_FULL = 50
_ALIASES = {"delimiter": "sep", "charset": "encoding", "sheet_name": "sheet"}
_CHOICES = {
    "decimal": (".", ","),
    "bad_rows": ("refuse", "skip"),
    "totals": ("refuse", "keep"),
    "header": ("true", "false"),
    "multiline": ("true", "false"),
    "mode": ("failfast", "dropmalformed"),
}
_FREE_TEXT = ("sep", "encoding", "quote", "escape", "sheet", "header_row")
OPTION_NAMES = (*_CHOICES, *_FREE_TEXT, *_ALIASES)


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading a text, Excel or SAS file. None means that the value is detected from the file.

    `header_row` counts from 1, and is 0 for a file without a header. `for_engine` has all the options not known here.
    """

    sep: str | None = None
    encoding: str | None = None
    quote: str = '"'
    escape: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    multiline: bool | None = None
    skips_bad_rows: bool = False
    keeps_totals: bool = False
    for_engine: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadRequest:
    """How to read a table. The use that is made of a text file's columns decides whether they are text or numbers.

    Attributes:
        format: The setting `format`. None leaves it to the file's name.
        options: The setting `read_options`.
        expected: The columns that settings name. They tell the header from the titles above it.
        is_needed: Returns False for a column that nothing can refer to, and which therefore need not be read.
        sql: All of the user's SQL over the table, `where` included.
        amounts: The columns that settings use as numbers, in which `$5` is therefore 5.
        where: A SQL condition that picks the rows.
        overrides: What earlier scans showed of the rows beyond the sample.
        may_be_empty: Whether a table in memory may have no rows.
    """

    format: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    expected: Collection[str] = ()
    is_needed: Callable[[str], bool] = field(default=lambda _: True)
    sql: str = ""
    amounts: Collection[str] = ()
    where: str | None = None
    overrides: SchemaOverrides = field(default_factory=SchemaOverrides)
    may_be_empty: bool = False

    @cached_property
    def text_options(self) -> ReadOptions:
        """`options` as the readers of CSV, JSON, Excel and SAS files understand them."""
        return _parse_options(self.options)

    def positions_to_read(self, names: Sequence[str]) -> list[int]:
        """Returns the positions to read: all of a narrow table's, or else the needed ones, and at least the first."""
        is_narrow = len(names) <= _MAX_COLUMNS_READ_IN_FULL
        return [position for position, name in enumerate(names) if is_narrow or self.is_needed(name)] or [0]

    def is_amount(self, name: str) -> bool:
        """Returns whether a setting uses the column as numbers, or SQL plainly does."""
        is_listed = level_key(name) in map(level_key, self.amounts)
        return is_listed or bool(re.search(_number_use_pattern(name), self._sql_code, re.IGNORECASE))

    def may_be_text_in_sql(self, name: str) -> bool:
        """Returns whether SQL mentions the column anywhere that does not plainly take a number."""
        column = _column_pattern(name)
        harmless = rf"{_number_use_pattern(name)}|{column}\s+is\s+(?:not\s+)?null\b|\bas\s+{column}"
        return any(found[1] for found in re.finditer(f"{harmless}|({column})", self._sql_code, re.IGNORECASE))

    def is_named(self, name: str) -> bool:
        """Returns whether a setting names the column."""
        return level_key(name) in map(level_key, self.expected)

    def may_take_apart(self, name: str) -> bool:
        """Returns whether a setting or SQL may name the column or a part of it, such as `user.race` of `user`."""
        return any(level_key(name) in level_key(text) for text in (*self.expected, self.sql))

    def is_compared_with_number(self, name: str) -> bool:
        """Returns whether SQL compares the column with a number, or computes with both.

        Such a column must be read as numbers. Spark 3.5 would round its text, and take words for null.
        """
        operator = rf"(?:{_OPERATOR}|[-+*/])"
        return self._sql_matches(
            rf"{_column_pattern(name)}\s*{operator}\s*[-.]*\d|(?<![\w.])[\d.]+\s*{operator}\s*{_column_pattern(name)}"
        )

    def check_text_comparisons(self, name: str, sample: Sequence[str]) -> None:
        """Raises if SQL compares a text column whose sample has dates such as 31.01.2024, or padded words."""
        if not self._sql_matches(rf"{_column_pattern(name)}\s*{_OPERATOR}"):
            return
        with_date = self._sql_matches(
            rf"{_column_pattern(name)}\s*(?:[<>]|(?:not\s+)?between\b|{_OPERATOR}\s*['\"]\d{{4}}-)"
        )
        for value in sample:
            if with_date and _LOCAL_DATE.match(value):
                raise InputError(
                    f"Column {quoted(name)} has dates such as {quoted(value)}, which SQL would compare as text. "
                    "Say how to read them, as in to_date(column, 'd/M/yyyy') >= '2024-01-31'."
                )
            if value != value.strip() and any(f"{quote}{value.strip()}{quote}" in self.sql for quote in "'\""):
                raise InputError(
                    f"Column {quoted(name)} has spaces around {quoted(value.strip())}, so SQL would not match it. "
                    "Compare trim(column) instead."
                )

    @cached_property
    def _sql_code(self) -> str:
        """`sql` with its quoted texts and comments emptied."""
        return _NAME_OR_PROSE.sub(lambda found: found[1] or " '' ", self.sql)

    def _sql_matches(self, pattern: str) -> bool:
        return bool(self.sql and re.search(pattern, self.sql, re.IGNORECASE))


def _column_pattern(name: str) -> str:
    """Returns a pattern for the column's name in SQL, with or without backticks."""
    bare = rf"|(?<![\w'\"`]){name}(?![\w'\"`])" if name.isidentifier() else ""
    return f"(?:{re.escape(backticked(name))}{bare})"


def _number_use_pattern(name: str) -> str:
    """Returns a pattern for the column in arithmetic, in a common function of numbers, or compared with a number."""
    column = _column_pattern(name)
    before = rf"[-+*/]|(?<![\w.])[\d.]+\s*{_OPERATOR}|\b(?:abs|exp|ln|log|log10|log1p|round|sqrt)\s*\("
    return rf"(?:{before})\s*{column}|{column}(?=\s*(?:[-+*/]|{_OPERATOR}\s*[-.]*\d))"


def _parse_options(given: Mapping[str, str]) -> ReadOptions:
    """Returns the setting `read_options` as typed values. Option names match in any letter case."""
    ours, for_engine = {}, {}
    for key, text in given.items():
        name = _ALIASES.get(key.lower(), key.lower())
        if name in _CHOICES and text.lower() not in _CHOICES[name]:
            raise _invalid(f"{key} is {quoted(text)}, but takes {listed(map(quoted, _CHOICES[name]))}")
        if name in _CHOICES or name in _FREE_TEXT:
            ours[name] = text.lower() if name in _CHOICES else text
        else:
            for_engine[key] = text
    row = ours.get("header_row")
    if row is not None and not (row.isascii() and row.isdigit() and int(row) > 0):
        raise _invalid(f"header_row is {quoted(row)}, but counts rows from 1")
    if ours.get("sep") == "" or any(len(ours.get(name, "")) > 1 for name in ("quote", "escape")):
        raise _invalid("sep cannot be empty, and quote and escape take one character")
    return ReadOptions(
        sep="\t" if ours.get("sep") in (r"\t", "tab") else ours.get("sep"),
        encoding=ours.get("encoding"),
        quote=ours.get("quote", '"'),
        escape=ours.get("escape"),
        decimal=ours.get("decimal"),
        sheet=ours.get("sheet"),
        header_row=0 if ours.get("header") == "false" else int(row) if row else None,
        multiline=ours["multiline"] == "true" if "multiline" in ours else None,
        skips_bad_rows=ours.get("bad_rows") == "skip" or ours.get("mode") == "dropmalformed",
        keeps_totals=ours.get("totals") == "keep",
        for_engine=for_engine,
    )


def _invalid(problem: str) -> InputError:
    return InputError(f"Please check format and read_options: {problem}.")
