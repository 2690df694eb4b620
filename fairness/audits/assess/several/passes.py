"""Lets each model run the assessment's own steps, while one pass over the table serves all that ask for one.

A model's steps run on a thread, but only so that they can wait in the middle: no two threads ever run at once. When
every model has asked for a pass or has finished, a single `add_up` computes what they all asked for. So the table is
read as often as the most demanding model needs, however many models there are.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, Protocol

import numpy as np
import pyarrow as pa

from fairness.audits.assess.scan.counts import table_changed
from fairness.audits.assess.several.blame import Outcome, raise_first
from fairness.audits.assess.several.joint import JointReader, part_of, unscored_by_any
from fairness.audits.assess.shared.reading import RowReader
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumns, State
from fairness.engines.table import Table
from fairness.stats.estimate import BoolArray

_Request = tuple[BatchColumns, Callable[[pa.RecordBatch, BoolArray], Any]]


class AddUp(Protocol):
    """Is to one model what `add_up` is to a table. `function` also gets the marks of the rows that all leave out."""

    def __call__(self, columns: BatchColumns, function: Callable[[pa.RecordBatch, BoolArray], State], /) -> State: ...


@dataclass
class SharedPasses:
    """A table that has rows, a reader of each model's predictions in it, and the number of passes so far."""

    table: Table
    predictions: Sequence[RowReader]
    count: int = 0

    def run(self, steps: Mapping[str, Callable[[AddUp], Outcome]]) -> dict[str, Outcome]:
        """Returns what each model's step returns, or raises the error of the first model that has one."""
        models = {name: _Paused(step) for name, step in steps.items()}
        try:
            while waiting := [(model, model.request) for model in models.values() if model.request]:
                requests = [request for _, request in waiting]
                reader = JointReader.of(self.predictions, [columns for columns, _ in requests])
                self.count += 1
                if (total := add_up(self.table, reader.columns, partial(_states_of, reader, requests))) is None:
                    raise table_changed()
                for (model, _), state in zip(waiting, total.states, strict=True):
                    model.resume(state)
        finally:
            for model in models.values():
                model.stop()
        raise_first({name: model.error for name, model in models.items() if model.error}, len(self.predictions))
        return {name: model.outcome for name, model in models.items()}


@dataclass(frozen=True)
class _States:
    """A state for each request of a pass."""

    states: list[Any]

    def __add__(self, other: "_States") -> "_States":
        return _States([mine + theirs for mine, theirs in zip(self.states, other.states, strict=True)])


@np.errstate(all="ignore")
def _states_of(reader: JointReader, requests: Sequence[_Request], batch: pa.RecordBatch) -> _States:
    batch = reader.encoded(batch)
    unscored = unscored_by_any(reader.rows_of(batch))
    return _States([function(part_of(batch, columns), unscored) for columns, function in requests])


class _AbandonedError(Exception):
    """Ends a step that waits for a pass which has failed."""


class _Paused(Generic[Outcome]):
    """A step that has run until it asked for a pass, which is then its `request`, or until it ended."""

    outcome: Outcome

    def __init__(self, step: Callable[[AddUp], Outcome]) -> None:
        self.error: Exception | None = None
        self._requests, self._states = SimpleQueue[_Request | None](), SimpleQueue[Any]()
        threading.Thread(target=self._run, args=(step,), name="fairness-model", daemon=True).start()
        self.request = self._requests.get()

    def resume(self, state: object) -> None:
        """Gives the step the state that it asked for, and waits until it pauses again."""
        self._states.put(state)
        self.request = self._requests.get()

    def stop(self) -> None:
        """Makes the step end, if it is still waiting."""
        self._states.put(None)

    def _run(self, step: Callable[[AddUp], Outcome]) -> None:
        try:
            self.outcome = step(self._add_up)
        except Exception as error:
            self.error = error
        finally:
            self._requests.put(None)

    def _add_up(self, columns: BatchColumns, function: Callable[[pa.RecordBatch, BoolArray], State]) -> State:
        self._requests.put((columns, function))
        state: State | None = self._states.get()
        if state is None:
            raise _AbandonedError
        return state
