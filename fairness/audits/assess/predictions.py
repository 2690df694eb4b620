"""Decides what a model is asked to predict for an assessment, and which columns go with that, on either engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from fairness.audits.assess.scan.roles import PredictionColumns
from fairness.audits.assess.settings import EVENT_REQUIRED, AssessSettings
from fairness.core.findings import Finding
from fairness.core.provenance import ModelRecord
from fairness.core.wording import listed, quoted
from fairness.engines.join import UNMATCHED
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.scoring.request import Predictions, Request
from fairness.scoring.sql import parse_expressions
from fairness.tables.schema import Field, Schema, TextOrigin, same_name


@dataclass(frozen=True)
class ScoredTable(Generic[Opened]):
    """A table with predictions.

    Attributes:
        table: The columns that the assessment reads.
        columns: Which of them hold the predictions, and the task if it is stated.
        model: The provenance of the model, if the predictions were made here.
        notes: What the reader should know of how the predictions were made.
        output: The whole input with its predictions, if `scored_table` asks for it.
    """

    table: Opened
    columns: PredictionColumns
    model: ModelRecord | None = None
    notes: tuple[Finding, ...] = ()
    output: Opened | None = None


def already_scored(table: Opened, settings: AssessSettings) -> ScoredTable[Opened]:
    """Returns the ScoredTable of a table that came with its predictions."""
    columns = PredictionColumns(tuple(settings.prediction_names), settings.task, unmatched=_unmatched(settings))
    return ScoredTable(table, columns)


class ScoringPlan:
    """The columns that go through scoring, and the two tables that are made of them.

    Within an engine, the table's columns are named c0, c1, ... and the predictions s0, s1, ... Each mapping here goes
    from those names to the user's. Only the first `width` columns are the table's own, and go to the scored table.

    Attributes:
        needed: The columns that the assessment reads beside the predictions, each once.
        carried: The positions of the columns that the scored table gets beside the predictions.
        predicted: The predictions.
        assessed: The needed columns, as they were typed, and the predictions.
        written: The carried columns and the predictions.
    """

    def __init__(self, schema: Schema, settings: AssessSettings, width: int | None = None) -> None:
        self._schema, self._settings = schema, settings
        names = tuple(settings.prediction_names or _default_names(schema, settings))
        self.needed = _needed_fields(schema, settings, names)
        self.carried = [position for position, name in enumerate(schema.names[:width]) if not _is_among(name, names)]
        needed = {f"c{field.as_typed_position}": field.name for field in self.needed}
        carried = {f"c{position}": schema.names[position] for position in self.carried}
        self.predicted = {f"s{place}": name for place, name in enumerate(names)}
        self.assessed: Mapping[str, str] = needed | self.predicted
        self.written: Mapping[str, str] = carried | self.predicted
        keep = needed | carried if settings.scored_table else needed
        self.request = request_of(settings, names, tuple(keep))

    @property
    def assessed_text(self) -> TextOrigin:
        """What is known of the text in the assessed columns."""
        return text_of(self._schema, self.needed, len(self.predicted))

    def scored(self, predictions: Predictions[Any], assessed: Opened, written: Opened | None) -> ScoredTable[Opened]:
        """Returns the ScoredTable, given what scoring returned and the two tables that the engine made of it."""
        settings, request = self._settings, self.request
        if predictions.task == "classification" and settings.higher_score_means == "non_event":
            raise InputError(
                "The model gives the probability of the event, but higher_score_means is non_event. Set it to event."
            )
        # With no response or event to infer the task from, only the model knows that it predicts amounts.
        tells_task = settings.response or request.labels or settings.score or settings.top
        task = "regression" if predictions.task == "regression" and not tells_task else settings.task
        notes = predictions.notes
        if replaced := [name for name in self._schema.names if _is_among(name, request.names)]:
            notes += (Finding("replaced_columns", {"names": replaced}),)
        columns = PredictionColumns(request.names, task, unmatched=_unmatched(settings))
        model: ModelRecord = {"type": settings.way_of_scoring, **predictions.provenance}
        return ScoredTable(assessed, columns, model, notes, written)


def request_of(settings: AssessSettings, names: Sequence[str], keep: tuple[str, ...] = ()) -> Request:
    """Returns what a model is asked for, in order to fill the predicted variables `names`."""
    labels = settings.response_levels if len(names) > 1 else settings.favorable_decision or settings.events
    return Request(tuple(names), tuple(labels), settings.task, keep, settings.prediction_setting)


def refuse_overwriting(settings: AssessSettings, predicted: Sequence[str]) -> None:
    """Raises if a prediction would take the place of a column that the assessment reads."""
    for setting, name in settings.columns_read:
        if _is_among(name, predicted):
            raise InputError(f"{quoted(name)} is both {setting} and a predicted variable. Rename the prediction.")


def text_of(schema: Schema, kept: Sequence[Field], predictions: int) -> TextOrigin:
    """Returns what is known of the text in a table of the `kept` columns as typed, followed by some predictions."""
    text = schema.text
    holds_numbers = [field.holds_numbers for field in kept] + [False] * predictions
    mostly_numbers = None if text.mostly_numbers is None else holds_numbers.__getitem__
    typed = [place for place, field in enumerate(kept) if not text.is_from_text_file(field.position)]
    return TextOrigin(mostly_numbers=mostly_numbers, partitions=text.partitions, not_from_text=typed)


def _default_names(schema: Schema, settings: AssessSettings) -> list[str]:
    """Returns names for the predictions: that of the SQL expression, or else SAS's, as P_BAD1 for level 1 of BAD."""
    response = schema.field(settings.response, "response").name if settings.response else ""
    event = "_".join(settings.events)
    if not settings.sql:
        return [f"P_{response}{level}" for level in settings.response_levels or [event]]
    expressions = parse_expressions(settings.sql)
    if expressions[-1].name is None or len(expressions) == 1:
        if settings.response_levels and settings.event is None:
            raise InputError(EVENT_REQUIRED)
        return [expressions[-1].name or f"P_{response}{event}"]
    made = listed(quoted(expression.name or "") for expression in expressions)
    raise InputError(f"sql makes {made}. Say in predicted_variables which to assess.")


def _needed_fields(schema: Schema, settings: AssessSettings, predicted: tuple[str, ...]) -> list[Field]:
    """Returns the columns that the assessment reads beside the predictions, each once."""
    refuse_overwriting(settings, predicted)
    needed = [schema.field(name, setting) for setting, name in settings.columns_read]
    if unmatched := _unmatched(settings):
        needed.append(schema.field(unmatched, "join_table"))
    return list({column.position: column for column in needed}.values())


def _unmatched(settings: AssessSettings) -> str | None:
    """Returns the name of the column that marks the rows without a partner, if there is a join."""
    return None if settings.join_table is None else UNMATCHED


def _is_among(name: str, names: Sequence[str]) -> bool:
    return any(same_name(name, other) for other in names)
