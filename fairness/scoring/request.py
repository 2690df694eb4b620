"""What every way of scoring is asked for, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from pyspark.sql import DataFrame

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Request:
    """`names` are the predicted variables, and `labels` the class of each, or empty when no class was named.

    `keep` lists the columns of `Table.by_position` that must come out again, unchanged.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    task: Task | None
    keep: tuple[str, ...]


@dataclass(frozen=True)
class Predictions:
    """`frame` has the kept columns, then one column for each of the request's names, all in order.

    `costly` asks that a row be scored once however often it is read. `task` is set when the model knows it.
    `notes` join the findings, and `release` frees whatever was sent to the executors.
    """

    frame: DataFrame
    provenance: dict[str, Any]
    costly: bool
    task: Task | None = None
    notes: tuple[str, ...] = ()
    release: Callable[[], None] = field(default=lambda: None)
