"""Parses expressions, with SAS's order of operators."""

import math
import operator
import sys
from dataclasses import dataclass
from datetime import datetime

from fairness.phrases import quoted
from fairness.scoring.datastep import functions
from fairness.scoring.datastep.builder import Builder
from fairness.scoring.datastep.program import MISSING, Constant, Expression, number, text
from fairness.scoring.datastep.tokens import LONGEST_TEXT, Cursor, Token

BRACKETS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST = 100
_NOT = ("not", "^", "~", "¬")
_OR, _AND, _COMPARISON, _JOIN, _SUM, _PRODUCT, _POWER = range(7)
_SPELLINGS = {
    _OR: {"or": "or | !"},
    _AND: {"and": "and &"},
    _COMPARISON: {
        "eq": "eq =",
        "ne": "ne ^= ~= ¬=",
        "lt": "lt <",
        "le": "le <= =<",
        "gt": "gt >",
        "ge": "ge >= =>",
        "in": "in",
        "notin": "notin not ^ ~",
    },
    _JOIN: {"join": "|| !!"},
    _SUM: {"add": "+", "subtract": "-"},
    _PRODUCT: {"multiply": "*", "divide": "/"},
    _POWER: {"power": "**"},
}
_OPERATORS = {
    word: (rank, name) for rank, names in _SPELLINGS.items() for name, words in names.items() for word in words.split()
}
_FOLDED = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}


@dataclass
class Expressions:
    cursor: Cursor
    build: Builder
    depth: int = 0

    def parse(self, lowest: int = _OR) -> Expression:
        cursor, build = self.cursor, self.build
        self.depth += 1
        if self.depth > _DEEPEST:
            raise cursor.peek().error(f"the expression is nested more than {_DEEPEST} deep.")
        left = self._operand()
        compared: Expression | None = None
        while (found := _OPERATORS.get(cursor.peek().word)) and found[0] >= lowest:
            (rank, name), token = found, cursor.take()
            if name in ("in", "notin"):
                if token.word in _NOT:
                    cursor.expect("in")
                left = self._among(left)
                left, compared = left if name == "in" else build.call("not", "truth", left), None
            elif rank == _COMPARISON:
                right = self._compared()
                link = build.compare(name, compared or left, right)
                left, compared = build.call("and", "truth", left, link) if compared else link, right
            else:
                left, compared = self._combine(name, left, self.parse(min(rank + 1, _POWER))), None
        self.depth -= 1
        return left

    def arguments(self) -> list[Expression]:
        self.cursor.expect("(")
        found: list[Expression] = []
        while not self.cursor.accept(")"):
            if found and not self.cursor.accept(","):
                raise self.cursor.unexpected("',' or ')'")
            found.append(self.parse())
        return found

    def reference(self, name: Token) -> Expression:
        """A variable, or an element of an array."""
        if name.key not in self.build.arrays:
            if self.cursor.peek().word in BRACKETS:
                raise name.error(f"{quoted(name.text)} is not a declared array.")
            return self.build.variable(name)
        if self.cursor.peek().word not in BRACKETS:
            raise name.error(f"the array {name.text} needs a subscript.")
        closing = BRACKETS[self.cursor.take().word]
        indexes = [self.parse()]
        while self.cursor.accept(","):
            indexes.append(self.parse())
        self.cursor.expect(closing)
        return self.build.element(name, indexes)

    def constants(self) -> list[Constant]:
        """A list in parentheses, split by commas or spaces."""
        self.cursor.expect("(")
        found: list[Constant] = []
        while not self.cursor.accept(")"):
            found.append(self._constant())
            self.cursor.accept(",")
        return found

    def _constant(self) -> Constant:
        cursor = self.cursor
        sign = -1 if cursor.peek().word == "-" else 1
        signed = cursor.accept("-", "+")
        token = cursor.peek()
        if token.kind == "number":
            if math.isinf(float(token.text)):
                raise token.error(f"the number {quoted(token.text)} is too large.")
            return number(sign * float(cursor.take().text))
        if token.kind == "text" and not signed:
            return text(cursor.take().text)
        if token.kind == "date":
            try:
                return number(sign * (datetime.strptime(cursor.take().text, "%d%b%Y").date() - functions.EPOCH).days)
            except ValueError:
                raise token.error(f"{quoted(token.text)} is not a date like 31DEC2020.") from None
        if cursor.accept("."):
            return MISSING
        raise cursor.unexpected("a value")

    def _operand(self) -> Expression:
        cursor, build = self.cursor, self.build
        if cursor.accept("("):
            inside = self.parse()
            cursor.expect(")")
            return inside
        if cursor.accept("-"):
            return self._combine("multiply", number(-1), self.parse(_POWER))
        if cursor.accept("+"):
            return build.number(self.parse(_POWER))
        if cursor.accept(*_NOT):
            return build.call("not", "truth", build.truth(self.parse(_POWER)))
        if cursor.peek().kind != "name":
            return self._constant()
        name = cursor.take()
        if name.word in ("first", "last") and cursor.peek().text.startswith("."):
            raise name.error(f"{name.text.upper()}. is not supported: it depends on other rows.")
        if cursor.peek().word == "(" and name.key not in build.arrays:
            return self._function(name)
        return number(build.counters[name.key]) if name.key in build.counters else self.reference(name)

    def _function(self, name: Token) -> Expression:
        cursor = self.cursor
        if name.word == "dim" and cursor.peek(1).key in self.build.arrays:
            cursor.expect("(")
            _, size = self.build.arrays[cursor.take().key].bounds[0]
            cursor.expect(")")
            return number(size)
        if name.word != "put":
            functions.check_known(name)
            return functions.apply(self.build, name, self.arguments())
        cursor.expect("(")
        value = self.parse()
        cursor.expect(",")
        where, spelled = cursor.peek(), ""
        while cursor.peek().word not in (")", ";"):
            spelled += cursor.take().text
        cursor.expect(")")
        return functions.put(self.build, value, where, spelled)

    def _compared(self) -> Expression:
        if self.cursor.peek().kind == "special":
            # .A to .Z lie between the ordinary missing value and every number.
            self.cursor.take()
            return number(-sys.float_info.max)
        return self.parse(_JOIN)

    def _among(self, value: Expression) -> Expression:
        build, where, choices = self.build, self.cursor.peek(), self.constants()
        if len({choice.kind for choice in choices}) != 1:
            raise where.error("IN needs a list of numbers or a list of texts.")
        build.used(value, choices[0].kind)
        if choices[0].kind == "number":
            return build.call("among", "truth", build.number(value), options=tuple(each.value for each in choices))
        texts = tuple(str(each.value).rstrip(" ") for each in choices)
        if value.kind == "text":
            return build.call("among_text", "truth", value, options=texts)
        value = build.hold(value)
        found = build.compare("eq", value, choices[0])
        for choice in choices[1:]:
            found = build.call("or", "truth", found, build.compare("eq", value, choice))
        return found

    def _combine(self, name: str, left: Expression, right: Expression) -> Expression:
        build = self.build
        if name in ("and", "or"):
            return build.call(name, "truth", build.truth(left), build.truth(right))
        if name == "join":
            left, right = build.text(left), build.text(right)
            width = min(left.width + right.width, LONGEST_TEXT) if left.width and right.width else None
            return build.call(name, "text", left, right, width=width)
        match left, right:
            case Constant(value=float(one)), Constant(value=float(other)) if name in _FOLDED:
                result = _FOLDED[name](one, other)
                return number(result) if math.isfinite(result) else MISSING
        return build.arithmetic(name, left, right)
