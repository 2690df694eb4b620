"""Parses JSON in Python: files that hold one array, and the blocks of JSON Lines that Arrow cannot be trusted with."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self, TextIO

import pyarrow as pa

from fairness.core.wording import quoted
from fairness.engines.local.text.blocks import BLOCK_CHARACTERS, Fault
from fairness.engines.local.text_arrays import matches

# A record of an array that has not ended after this many characters is taken for a broken one.
_MAX_RECORD_CHARACTERS = 1 << 26
_BLANK = " \t\r\n\ufeff"
_SPACE = re.compile(f"[{_BLANK}]*")
_AFTER_RECORD = re.compile(rf"[{_BLANK}]*([,\]])")
# A text in double quotes, or one in single quotes, whose content is captured. Either may be cut short.
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|'((?:[^'\\]|\\.)*+)'|'.*""", re.DOTALL)
# Records that each end in a comma, and have no other braces than their own two, even in a text.
_FLAT_RECORDS = r"""\A(?:\s*\{(?:[^"'{}]|"(?:[^"\\{}\n]|\\[^{}])*")*\},)+\z"""
MALFORMED = "it holds a malformed record"
_REQUOTED = {"\\'": "'", '"': '\\"'}


class JoinedValuesError(Exception):
    """A line, or a file that should be one array, holds several JSON values."""


class UnreadableError(Exception):
    """A file cannot be read at all. The message says why."""


class Fraction(float):
    """A number with a point or an exponent, which keeps its `text` in case its column also holds words."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


@dataclass(frozen=True)
class Records:
    """Some consecutive records. A malformed line is an empty record, with a fault under its place."""

    rows: list[dict[str, object]] = field(default_factory=list)
    faults: dict[int, Fault] = field(default_factory=dict)


def parse_lines(text: str) -> Records:
    """Returns the records of some JSON Lines. A line may also hold an array of them."""
    records = Records()
    for line in text.split("\n"):
        if line.strip(_BLANK):
            rows = _records_in(line)
            if rows is None:
                records.faults[len(records.rows)] = Fault("record", line)
            records.rows.extend([{}] if rows is None else rows)
    return records


def parse_one_value(file: TextIO) -> Iterator[Records | str]:
    """Yields the records of a file that is one array or one record, a block at a time.

    Flat records are only rewritten as JSON Lines, for Arrow, and may still be malformed. Any other flaw raises an
    UnreadableError, since such a file has no lines that could be skipped.
    """
    text = file.read(BLOCK_CHARACTERS).lstrip(_BLANK)
    if not re.match(rf"\[(?![{_BLANK}]*\])", text):
        rows = _records_in(text + file.read(_MAX_RECORD_CHARACTERS)) if text else []
        if rows is None:
            raise UnreadableError(MALFORMED)
        yield Records(rows)
        return
    text = text[1:]
    while True:
        at, records = text.rfind("},") + 2, Records()
        if matches(pa.array([text[:at].encode()]), _FLAT_RECORDS)[0]:
            yield re.sub(r"\},\s*", "}\n", text[:at].lstrip().replace("\n", " "))
        else:
            at = 0
        record, end = _value_at(text, at)
        while isinstance(record, dict) and (after := _AFTER_RECORD.match(text, end)):
            records.rows.append(record)
            if after[1] == "]":
                _check_nothing_follows(text[after.end() :] + file.read(BLOCK_CHARACTERS))
                yield records
                return
            record, end = _value_at(text, at := after.end())
        # The record may only be cut by the end of the block.
        rest, more = _with_double_quotes(text[at:]), file.read(BLOCK_CHARACTERS)
        if rest == text[at:] and (not more or len(rest) > _MAX_RECORD_CHARACTERS):
            raise UnreadableError(MALFORMED)
        yield records
        text = rest + more


def _records_in(text: str) -> list[dict[str, object]] | None:
    """Returns the record, or the array of records, that `text` holds, or None if it is malformed."""
    value, end = _value_at(text, 0)
    if value is None and "'" in text:
        value, end = _value_at(text := _with_double_quotes(text), 0)
    rows: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(row, dict) for row in rows):
        return None
    _check_nothing_follows(text[end:])
    return rows


def _value_at(text: str, at: int) -> tuple[object, int]:
    """Returns the value that starts at `at`, perhaps after white space, and where it ends. A malformed one is None."""
    try:
        return _DECODER.raw_decode(text, space.end() if (space := _SPACE.match(text, at)) else at)
    except (ValueError, RecursionError):
        return None, at


def _check_nothing_follows(rest: str) -> None:
    """Raises if the text after a value holds another. Like Spark, this lets a stray comma pass."""
    if "{" in rest or "[" in rest:
        raise JoinedValuesError


def _with_double_quotes(text: str) -> str:
    """Returns JSON with double quotes in place of single ones, which Python prints and Spark accepts."""

    def requoted(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return '"' + re.sub(r'\\.|"', lambda mark: _REQUOTED.get(mark[0], mark[0]), found[1]) + '"'

    return _STRING.sub(requoted, text)


def _to_record(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Returns an object's keys and values, or raises if a key comes twice, since one value would be lost."""
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise UnreadableError(f"a record has the key {quoted(key)} twice")
    return record


_DECODER = json.JSONDecoder(parse_float=Fraction, object_pairs_hook=_to_record)
