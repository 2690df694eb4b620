"""Splits the setting `sql` into its expressions and their names, without Spark."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairness.core.text_values import level_key
from fairness.core.wording import quoted
from fairness.errors import InputError

_MAX_CHARACTERS = 1_000_000
"""This and the next limit bound the time that Spark takes to plan the expressions."""
_MAX_EXPRESSIONS = 1_000
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*`?""", re.DOTALL)
"""Matches a quoted string or name. To keep matching linear, an unclosed one runs to the end. Spark refuses it."""
_PIECE = re.compile(rf"{_QUOTED.pattern}|--[^\n]*|/\*.*?(?:\*/|\Z)|\w+|.", re.DOTALL)
_GENERATOR = re.compile(r"\b(?:(?:pos)?explode(?:_outer)?|inline(?:_outer)?|stack)\s*\(", re.IGNORECASE)
"""Matches a call of a Spark function that makes several rows of one."""
_NAMED = re.compile(r"(.*)\bAS\s+(?:(\w+)|`((?:[^`]|``)+)`)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class SqlExpression:
    """One expression of the setting `sql`, and the name after its AS, if it has one."""

    text: str
    name: str | None

    @property
    def makes_rows(self) -> bool:
        """Whether it calls a function that makes several rows of one."""
        return _GENERATOR.search(_QUOTED.sub("", self.text)) is not None


def parse_expressions(given: Sequence[str]) -> list[SqlExpression]:
    """Returns the expressions in the setting `sql`, each item of which may hold several, separated by commas."""
    if (size := sum(map(len, given))) > _MAX_CHARACTERS:
        raise InputError(f"sql has {size:,} characters, and the limit is {_MAX_CHARACTERS:,}.")
    expressions: list[SqlExpression] = []
    for text in (part.strip() for item in given for part in _select_list(item)):
        if len(expressions) == _MAX_EXPRESSIONS:
            raise InputError(f"sql passes the limit of {_MAX_EXPRESSIONS:,} expressions.")
        named = _NAMED.fullmatch(text)
        name = named and (named[2] or named[3].replace("``", "`"))
        expressions.append(SqlExpression(named[1].strip() if named else text, name))
    if any(expression.name is None for expression in expressions[:-1]):
        raise InputError("sql: only the last expression may go without a name. Write each as `expression AS name`.")
    return expressions


def names_in(sql: str) -> set[str]:
    """Returns the `level_key` of each word and each name in backticks: of all that may be a column's name."""
    pieces = re.findall(rf"(?:`[^`]*`)+|{_PIECE.pattern}", sql, re.DOTALL)
    names = (piece[1:-1].replace("``", "`") if piece[0] == "`" else piece for piece in pieces)
    return {level_key(name) for name, piece in zip(names, pieces, strict=True) if re.match(r"[\w`]", piece)}


def _select_list(text: str) -> Iterator[str]:
    """Yields the parts between the commas that are outside brackets and quotes, without comments."""
    depth, part = 0, ""
    for piece in _PIECE.findall(text):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and depth == 0:
            yield part
            part = ""
        elif piece.startswith("/*") and not piece[2:].endswith("*/"):
            raise InputError(f"sql has a comment that is never closed: {quoted(piece)}.")
        else:
            part += " " if piece.startswith(("--", "/*")) else piece
    yield part
