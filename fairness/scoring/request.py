"""What every way of scoring is asked for, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from fairness.core.findings import Finding
from fairness.core.provenance import ModelRecord

if TYPE_CHECKING:
    import pyarrow as pa

Task = Literal["classification", "regression"]
Frame = TypeVar("Frame")
Predict = Callable[["pa.RecordBatch"], Sequence["pa.Array"]]
"""A function from a batch of input columns to an array for each predicted variable."""
BATCH_ROWS, BATCH_BYTES = 1 << 16, 32 << 20
"""The size at which a batch is scored. On 10,000 rows, NumPy spends half its time on overhead."""


@dataclass(frozen=True)
class Request:
    """What to predict.

    Attributes:
        names: The predicted variables.
        labels: The class that each of them is the probability of. It is empty if the user named no class. One
            variable with several labels is the sum of their probabilities. For a decision, they are the favorable ones.
        task: The task, if the user stated it.
        keep: The columns that must come out again unchanged, named by position: c0, c1 and so on.
        setting: The setting that names the predictions. A score is a number on any scale, and a decision is a label.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    task: Task | None
    keep: tuple[str, ...]
    setting: str = "predicted_variables"


@dataclass(frozen=True)
class Predictions(Generic[Frame]):
    """The scored table, in the engine's own type of frame.

    Attributes:
        frame: The kept columns, and then a column for each of the request's names, all in order.
        costly: Whether Spark should cache the frame, so that a row is scored once however often it is read.
        task: The task, if the model knows it.
        notes: Warnings to add to the findings.
        release: Frees whatever was sent to the executors.
    """

    frame: Frame
    provenance: ModelRecord
    costly: bool
    task: Task | None = None
    notes: tuple[Finding, ...] = ()
    release: Callable[[], None] = field(default=lambda: None)
