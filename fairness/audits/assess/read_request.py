"""Tells a reader which columns an assessment's settings name, and how they use them."""

from collections.abc import Iterable

from fairness.audits.assess.settings import AssessSettings
from fairness.core.text_values import level_key
from fairness.scoring.sql import names_in, parse_expressions
from fairness.tables.nested_types import outer_names
from fairness.tables.request import ReadRequest


def read_request(settings: AssessSettings) -> ReadRequest:
    """Returns what the reader needs to know, such as which columns are used as numbers."""
    classifies = bool(settings.event or settings.response_levels or settings.score or settings.decision)
    numeric = {"frequency", "weight", "bands", "group_probabilities", *(() if classifies else ("response",))}
    # A classifier's predictions may be labels, unlike scores.
    predicted = predictions_read(settings) if settings.score or not classifies else []
    columns, keys = settings.columns_read, [own for own, _ in settings.join_keys]
    return ReadRequest(
        format=settings.format,
        options=settings.read_options,
        expected=[*(name for _, name in columns), *settings.prediction_names, *settings.features, *keys],
        is_needed=settings.may_use_column,
        sql=sql_of(settings),
        amounts=[*(name for setting, name in columns if setting in numeric), *predicted],
        where=settings.where,
    )


def sql_of(settings: AssessSettings) -> str:
    """Returns all of the user's SQL."""
    return "\n".join([settings.where or "", *settings.sql])


def predictions_read(settings: AssessSettings) -> list[str]:
    """Returns the names of the predictions if they are read from the table, and none if the job makes them."""
    made = {expression.name and level_key(expression.name) for expression in parse_expressions(settings.sql)}
    is_made = settings.has_model or None in made or not made.isdisjoint(map(level_key, settings.prediction_names))
    return [] if is_made else settings.prediction_names


def names_read(settings: AssessSettings) -> set[str]:
    """Returns the `level_key` of each column that `where` or a setting reads, apart from the predictions."""
    return columns_meant(name for _, name in settings.columns_read) | names_in(settings.where or "")


def columns_meant(names: Iterable[str]) -> set[str]:
    """Returns the `level_key` of each column that the names may mean: `user.race` may be a field of `user`."""
    return {level_key(form) for name in names for form in (name, *outer_names(name))}
