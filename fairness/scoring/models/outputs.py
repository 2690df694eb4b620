"""Matches what a model gives to what was asked for. A class is found by its label, never by its position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairness.core.findings import Finding
from fairness.core.text_values import label_value
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.scoring.request import Request, Task


@dataclass(frozen=True)
class OutputMapping:
    """How a model's output becomes the predicted variables.

    Attributes:
        holds: What the output's values are.
        positions: The output column for each of the request's names.
        notes: Warnings to add to the findings.
        single: Whether the output must have exactly one column.
        summed: Whether the columns at `positions` add up to the one predicted variable.
    """

    holds: Literal["probabilities", "decisions", "amounts"]
    positions: tuple[int, ...] = (0,)
    notes: tuple[Finding, ...] = ()
    single: bool = True
    summed: bool = False

    @property
    def task(self) -> Task:
        """The task that this kind of output implies."""
        return "regression" if self.holds == "amounts" else "classification"


def map_probabilities(classes: Sequence[str], request: Request) -> OutputMapping:
    """Returns the mapping for a model that gives a probability for each of these classes, in order."""
    if request.setting == "decision":
        raise InputError(
            "The model gives probabilities and takes no decision. Leave out decision and favorable_decision, "
            "and set event with cutoff or top."
        )
    positions = _class_positions(classes, request)
    return OutputMapping("probabilities", positions, single=False, summed=len(positions) > len(request.names))


def map_decisions(classes: Sequence[str] | None, request: Request) -> OutputMapping:
    """Returns the mapping for a model that gives a class label. `classes` is None if it does not list them."""
    if request.setting == "score":
        raise InputError("The model gives labels and no score. Name its output as decision, with favorable_decision.")
    if classes is not None:
        _class_positions(classes, request)
    _require_one_name(request, "a decision and no probabilities")
    notes = () if request.setting == "decision" else (Finding("model_gives_decisions"),)
    return OutputMapping("decisions", notes=notes)


def map_number(request: Request) -> OutputMapping:
    """Returns the mapping for a model that gives one number: an amount, or the probability of the event if set."""
    _require_one_name(request, "one number a row")
    if request.setting == "decision":
        raise InputError("The model gives a number and takes no decision. Name its output as score, with a cutoff.")
    if request.setting == "score" or request.task == "regression" or not (request.labels or request.task):
        return OutputMapping("amounts")
    if not request.labels:
        raise InputError(
            "task is classification, but the model predicts a number. If that is a probability, set event."
        )
    event = " or ".join(request.labels)
    if label_value(event) == 0:
        raise InputError(
            f"The model gives one number and names no class. That is seldom the probability of {quoted(event)}: "
            "set event to the class that it scores."
        )
    return OutputMapping("probabilities", notes=(Finding("number_as_probability", {"event": event}),))


def _class_positions(classes: Sequence[str], request: Request) -> tuple[int, ...]:
    """Returns the position of each requested label among the classes. An exact match wins over 1.0 for 1."""
    known = listed(map(quoted, classes))
    if request.task == "regression":
        raise InputError(f"task is regression, but the model is a classifier of {known}. Set event instead.")
    if not request.labels:
        raise InputError(f"The model is a classifier of {known}. Set event to the class of interest.")
    positions = []
    for label in request.labels:
        exact = [position for position, name in enumerate(classes) if name == label]
        matches = exact or [at for at, name in enumerate(classes) if label_value(name) == label_value(label)]
        if len(matches) != 1:
            raise InputError(
                f"The model has {'more than one' if matches else 'no'} class {quoted(label)}: its classes are {known}."
            )
        positions.append(matches[0])
    return tuple(positions)


def _require_one_name(request: Request, gives: str) -> None:
    """Raises unless exactly one predicted variable is asked for. `gives` describes the model's output."""
    if len(request.names) != 1:
        raise InputError(
            f"The model gives {gives}, so it cannot fill {listed(map(quoted, request.names))}. "
            "Name one predicted variable."
        )
