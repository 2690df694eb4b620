"""Adds a model's predictions to the table that is assessed, on the local engine."""

from contextlib import ExitStack
from types import SimpleNamespace

from fairness.audits.assess.scan.roles import PredictionColumns
from fairness.audits.assess.settings import AssessSettings
from fairness.engines.local.table import LocalTable


def add_predictions(table: LocalTable, settings: AssessSettings, cleanup: ExitStack) -> SimpleNamespace:
    columns = PredictionColumns(tuple(settings.predicted_variables), settings.task)
    return SimpleNamespace(table=table, columns=columns, model=None, notes=(), output=None)
