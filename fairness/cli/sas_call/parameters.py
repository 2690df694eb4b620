"""Parses an action's parameters, in the CAS language, into text, lists and mappings."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput
from lark.exceptions import UnexpectedToken

from fairness.cli.sas_call.statements import STRING, unquoted
from fairness.errors import InputError
from fairness.phrases import quoted

_GRAMMAR = r"""
    start: ((pair | "/") ","?)*
    pair: NAME "=" value
    ?value: text | NUMBER -> number | NAME -> word | "{" ((pair | value) ","?)* "}" -> braces
    text: STRING ("||" STRING)*
    NAME: /[^\W\d]\w*/
    NUMBER: /[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?/
    STRING: /'(?:[^']|'')*+'/ | /"(?:[^"]|"")*+"/
    %ignore /\s+/
"""
_MOST_UNQUOTED = 200_000


class Word(str):
    """An unquoted name: true, false, or a variable of the CAS language."""


class _Values(Transformer[Token, Any]):
    def text(self, strings: list[Token]) -> str:
        return "".join(map(unquoted, strings))

    def number(self, tokens: list[Token]) -> str:
        return str(tokens[0])

    def word(self, tokens: list[Token]) -> Word:
        return Word(tokens[0])

    def pair(self, parts: list[Any]) -> tuple[str, Any]:
        return str(parts[0]), parts[1]

    def start(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        named = {}
        for name, value in pairs:
            if name.lower() in named:
                raise InputError(f"{name} is given twice.")
            named[name.lower()] = value
        return named

    def braces(self, items: list[Any]) -> Any:
        pairs = [item for item in items if isinstance(item, tuple)]
        if pairs and len(pairs) < len(items):
            raise InputError(f"the braces around {pairs[0][0]}= also hold a value without a name.")
        return self.start(pairs) if pairs else items


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Values())


def parse_parameters(text: str, first_line: int) -> dict[str, Any]:
    """Names come back in lower case."""
    if len(re.sub(STRING, "'", text)) > _MOST_UNQUOTED:
        raise InputError(f"line {first_line}: the call passes the limit of {_MOST_UNQUOTED:,} unquoted characters.")
    try:
        parameters: Any = _parser().parse(text)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        rest = text[error.pos_in_stream or 0 :].partition("\n")[0]
        hint = (
            " Set that macro variable with %LET in this file, outside %IF and %MACRO." if rest.startswith("&") else ""
        )
        problem = "the call ends too soon." if ended else f"the call cannot be read at {quoted(rest)}.{hint}"
        raise InputError(f"line {first_line + max(error.line, 1) - 1}: {problem}") from None
    return dict(parameters)
