"""Says which columns a batch function receives, and in what form. The types are the same on both engines."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, Self, TypeVar

import pyarrow as pa

from fairness.tables.schema import Field


@dataclass(frozen=True)
class BatchColumn:
    """A column of the batches that a function receives. Make one with `numbers`, `text` or `values`."""

    field: Field
    form: Literal["numbers", "text", "values"]

    @classmethod
    def numbers(cls, field: Field, setting: str) -> "BatchColumn":
        """Returns the field as doubles, with NaN for a missing value. `setting` names the column's role, for errors."""
        field.require_numbers(setting)
        return cls(field, "numbers")

    @classmethod
    def text(cls, field: Field) -> "BatchColumn":
        """Returns the field as strings, written as the names of groups are, with a null for a missing value."""
        return cls(field, "text")

    @classmethod
    def values(cls, field: Field) -> "BatchColumn":
        """Returns the field in its own type. A time is in the field's zone, or else is a clock time without one."""
        return cls(field, "values")


class Additive(Protocol):
    """A summary of some rows, such as a NumPy array of sums. The sum of two is the summary of the rows of both."""

    def __add__(self, other: Self, /) -> Self: ...


State = TypeVar("State", bound=Additive)
BatchFunction = Callable[[pa.RecordBatch], State]
BatchColumns = Mapping[str, BatchColumn]
"""The columns of a batch, by the names that they have in it."""


def sum_of(states: Iterable[State]) -> State | None:
    """Returns the sum of the states, or None if there are none."""
    total: State | None = None
    for state in states:
        total = state if total is None else total + state
    return total
