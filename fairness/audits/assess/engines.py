"""The steps of an assessment that each engine does in its own way."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic

from fairness.audits.assess.scan.counts import Scanner
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.engines.choice import EngineName
from fairness.engines.reader import Opened
from fairness.tables.request import ReadRequest


@dataclass(frozen=True)
class Engine(Generic[Opened]):
    """An engine's functions, which all work on its own kind of table."""

    name: EngineName
    read_table: Callable[[object, ReadRequest], Opened]
    add_predictions: Callable[[Opened, AssessSettings, ExitStack], Any]
    first_scan: Callable[[Opened, Roles, AssessSettings], Scanner]
    spark_version: Callable[[Opened], str | None]


def load_engine(name: EngineName) -> Engine[Any]:
    """Imports one engine and returns its functions, so that a local run never imports PySpark."""
    return _local() if name == "local" else _spark()


def _local() -> Engine[Any]:
    from fairness.audits.assess.local_scan.first_scan import first_scan
    from fairness.audits.assess.local_scan.predictions import add_predictions
    from fairness.engines.local.read import read_table

    return Engine("local", read_table, add_predictions, first_scan, lambda _: None)


def _spark() -> Engine[Any]:
    from fairness.audits.assess.spark_scan.first_scan import first_scan
    from fairness.audits.assess.spark_scan.predictions import add_predictions
    from fairness.engines.spark.read import read_table

    return Engine("spark", read_table, add_predictions, first_scan, lambda table: table.frame.sparkSession.version)
