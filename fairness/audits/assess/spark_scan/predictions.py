"""Adds a model's predictions to the table that is assessed."""

from contextlib import ExitStack
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.scan.roles import PredictionColumns
from fairness.audits.assess.settings import EVENT_REQUIRED, AssessSettings
from fairness.core.findings import Finding
from fairness.core.provenance import ModelRecord
from fairness.core.wording import listed, quoted
from fairness.engines.spark.caching import cached_if_allowed
from fairness.engines.spark.columns import as_typed_sql
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError
from fairness.scoring.request import Request
from fairness.scoring.spark.score import score
from fairness.scoring.spark.sql import parse_expressions
from fairness.tables.schema import Field, TextOrigin, same_name


@dataclass(frozen=True)
class ScoredTable:
    """A table with predictions.

    Attributes:
        table: The columns that the assessment reads.
        columns: Which of them hold the predictions, and the task if it is stated.
        model: The provenance of the model, if the predictions were made here.
        notes: What the reader should know of how the predictions were made.
        output: The whole input with its predictions, if `scored_table` asks for it.
    """

    table: SparkTable
    columns: PredictionColumns
    model: ModelRecord | None = None
    notes: tuple[Finding, ...] = ()
    output: DataFrame | None = None


def add_predictions(table: SparkTable, settings: AssessSettings, cleanup: ExitStack) -> ScoredTable:
    """Returns the table with the predictions that the settings ask for, or as it is if it already has them.

    Whatever scoring caches or broadcasts is released when `cleanup` closes.
    """
    if settings.way_of_scoring == "NONE":
        return ScoredTable(table, PredictionColumns(tuple(settings.predicted_variables), settings.task))
    names = tuple(settings.predicted_variables or _default_names(table, settings))
    needed = _needed_fields(table, settings, names)
    carried = {f"c{place}": name for place, name in enumerate(table.names) if not _is_among(name, names)}
    keep = tuple(dict.fromkeys([*map(as_typed_sql, needed), *(carried if settings.scored_table else ())]))
    labels = settings.response_levels if len(names) > 1 else [settings.event] if settings.event else []
    predictions = score(table, settings, Request(names, tuple(labels), settings.task, keep))
    cleanup.callback(predictions.release)
    outputs = {f"s{place}": name for place, name in enumerate(names)}
    frame = predictions.frame.toDF(*keep, *outputs)
    if predictions.costly:
        cleanup.enter_context(cached_if_allowed(frame, blocking=True))
    # With no response or event to infer the task from, only the model knows that it predicts amounts.
    implies_regression = predictions.task == "regression" and not (settings.response or labels)
    notes = list(predictions.notes)
    if replaced := [name for name in table.names if _is_among(name, names)]:
        notes.append(Finding("replaced_columns", {"names": replaced}))
    return ScoredTable(
        table=_narrow_table(table, needed, frame, outputs),
        columns=PredictionColumns(names, "regression" if implies_regression else settings.task),
        model={"type": settings.way_of_scoring, **predictions.provenance},
        notes=tuple(notes),
        output=_renamed(frame, carried | outputs) if settings.scored_table else None,
    )


def _default_names(table: SparkTable, settings: AssessSettings) -> list[str]:
    """Returns names for the predictions: that of the SQL expression, or else SAS's, as P_BAD1 for level 1 of BAD."""
    response = table.field(settings.response, "response").name if settings.response else ""
    if not settings.sql:
        return [f"P_{response}{level}" for level in settings.response_levels or [settings.event or ""]]
    expressions = parse_expressions(settings.sql)
    if expressions[-1].name is None or len(expressions) == 1:
        if settings.response_levels and settings.event is None:
            raise InputError(EVENT_REQUIRED)
        return [expressions[-1].name or f"P_{response}{settings.event or ''}"]
    made = listed(quoted(expression.name or "") for expression in expressions)
    raise InputError(f"sql makes {made}. Say in predicted_variables which to assess.")


def _needed_fields(table: SparkTable, settings: AssessSettings, predicted: tuple[str, ...]) -> list[Field]:
    """Returns the columns that the assessment reads beside the predictions, each once."""
    needed = []
    for setting, name in settings.columns_read:
        if _is_among(name, predicted):
            raise InputError(f"{quoted(name)} is both {setting} and a predicted variable. Rename the prediction.")
        needed.append(table.field(name, setting))
    return list({column.position: column for column in needed}.values())


def _narrow_table(table: SparkTable, needed: list[Field], frame: DataFrame, outputs: dict[str, str]) -> SparkTable:
    """Returns a table of the needed columns, as they were typed, and the predictions, all under the user's names."""
    names = {as_typed_sql(column): column.name for column in needed} | outputs
    holds_numbers = [column.holds_numbers for column in needed] + [False] * len(outputs)
    mostly_numbers = None if table.text.mostly_numbers is None else holds_numbers.__getitem__
    text = TextOrigin(mostly_numbers=mostly_numbers, partitions=table.text.partitions)
    return SparkTable(_renamed(frame, names), list(names.values()), table.source, text, table.zones, table.source_names)


def _renamed(frame: DataFrame, names: dict[str, str]) -> DataFrame:
    """Returns only the columns that are keys of `names`, under their new names."""
    return frame.select(*(sf.col(column).alias(name) for column, name in names.items()))


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return any(same_name(name, other) for other in names)
