"""The steps of an assessment that each engine does in its own way."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan
from fairness.audits.assess.scan.counts import Scanner
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.engines.choice import EngineName
from fairness.engines.reader import Opened
from fairness.engines.target import Target
from fairness.scoring.source import ScoringSource
from fairness.tables.request import ReadRequest


@dataclass(frozen=True)
class Engine(Generic[Opened]):
    """An engine's functions, which all work on its own kind of table."""

    name: EngineName
    read_table: Callable[[object, ReadRequest], Opened]
    add_predictions: Callable[[Opened, ScoringPlan, ScoringSource, ExitStack], ScoredTable[Opened]]
    first_scan: Callable[[Opened, Roles, AssessSettings], Scanner]
    spark_version: Callable[[Opened], str | None]
    target: Callable[[str, bool], Target[Opened]]
    read_every_value: Callable[[Opened], None]


def load_engine(name: EngineName) -> Engine[Any]:
    """Imports one engine and returns its functions, so that a local run never imports PySpark."""
    return _local() if name == "local" else _spark()


def _local() -> Engine[Any]:
    from fairness.audits.assess.local_scan.first_scan import first_scan
    from fairness.audits.assess.local_scan.predictions import add_predictions
    from fairness.engines.local.read import read_table
    from fairness.engines.local.write import LocalTarget

    # Scoring has read every value by the time that a scan ends.
    return Engine("local", read_table, add_predictions, first_scan, lambda _: None, LocalTarget, lambda _: None)


def _spark() -> Engine[Any]:
    from fairness.audits.assess.spark_scan.first_scan import first_scan
    from fairness.audits.assess.spark_scan.predictions import add_predictions
    from fairness.engines.spark.read import read_table
    from fairness.engines.spark.table import read_every_value
    from fairness.engines.spark.write import SparkTarget

    return Engine(
        name="spark",
        read_table=read_table,
        add_predictions=add_predictions,
        first_scan=first_scan,
        spark_version=lambda table: table.frame.sparkSession.version,
        target=SparkTarget,
        read_every_value=lambda table: read_every_value(table.frame),
    )
