"""The compiled form of score code: typed expressions, in numbered steps that name their successors.

An expression's kind is number, text or truth (a boolean). A step's `then` is the index of the step that follows it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from fairness.core.findings import Finding

Kind = Literal["number", "text", "truth"]
Value = float | str
Options = tuple[Value, ...]


@dataclass(frozen=True)
class Constant:
    """A literal value. A missing number is NaN."""

    value: Value
    kind: Kind
    width: int | None = None


@dataclass(frozen=True)
class Variable:
    """A variable, known by its `key`, which is its name in lower case.

    Text is padded to `width`. A table's text has no known width, and is neither cut nor padded.
    """

    key: str
    kind: Kind
    width: int | None = None


@dataclass(frozen=True)
class OperationCall:
    """An operation of the engines, such as "add", applied to its arguments.

    `options` are further arguments that are known when compiling. `size` counts the nodes of the expression.
    """

    operation: str
    arguments: tuple["Expression", ...]
    kind: Kind
    width: int | None = None
    options: Options = ()
    size: int = 1


Expression = Constant | Variable | OperationCall
MISSING = Constant(float("nan"), "number")


@dataclass(frozen=True)
class Assign:
    """A step that stores a value in a variable."""

    target: Variable
    value: Expression
    then: int


@dataclass(frozen=True)
class Branch:
    """A step that goes to `then` if the condition holds, and to `otherwise` if not."""

    condition: Expression
    then: int
    otherwise: int


@dataclass(frozen=True)
class Jump:
    """A step that only goes to another step."""

    then: int


@dataclass(frozen=True)
class Fail:
    """A step that raises an error if any row reaches it."""

    message: str


Step = Assign | Branch | Jump | Fail


@dataclass(frozen=True)
class Program:
    """Compiled score code. A row starts at step `start` and ends at `len(steps)`.

    Attributes:
        inputs: The variables that come from the table.
        initial: The first values of the other variables that may be read before they are set.
        carried: The variables in which SAS would keep the previous row's value, each with the error for reading it.
        notes: Warnings for the user.
    """

    steps: tuple[Step, ...]
    start: int
    inputs: tuple[Variable, ...]
    initial: Mapping[str, Constant]
    carried: Mapping[str, str]
    outputs: tuple[Variable, ...]
    notes: tuple[Finding, ...]

    def loop_ends(self) -> dict[int, int]:
        """Returns the index of each loop's last step, by the index of its first."""
        return {first: last for last, step in enumerate(self.steps) for first in successors(step) if first <= last}


def successors(step: Step) -> tuple[int, ...]:
    """Returns the indexes of the steps that can follow this one."""
    if isinstance(step, Branch):
        return step.then, step.otherwise
    return () if isinstance(step, Fail) else (step.then,)


def variables_read(part: Step | Expression) -> Iterator[Variable]:
    """Yields the variables that a step or an expression reads."""
    if isinstance(part, Variable):
        yield part
    elif isinstance(part, OperationCall):
        for argument in part.arguments:
            yield from variables_read(argument)
    elif isinstance(part, Assign | Branch):
        yield from variables_read(part.value if isinstance(part, Assign) else part.condition)


def number(value: float) -> Constant:
    """Returns a numeric constant."""
    return Constant(float(value), "number")


def text(value: str) -> Constant:
    """Returns a text constant. In SAS, an empty text is one blank."""
    return Constant(value or " ", "text", len(value) or 1)


def missing_value(variable: Variable) -> Constant:
    """Returns SAS's missing value for the variable: blanks for text, and NaN for a number."""
    return text(" " * (variable.width or 1)) if variable.kind == "text" else MISSING
