"""The steps of an assessment that each engine does in its own way."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic, NoReturn

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan
from fairness.audits.assess.scan.counts import Scanner
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.score_scale import ScoreRange
from fairness.audits.assess.settings import AssessSettings
from fairness.engines.choice import EngineName
from fairness.engines.join import Key, Lookup
from fairness.engines.reader import Opened
from fairness.engines.target import Target
from fairness.scoring.source import ScoringSource
from fairness.tables.request import ReadRequest
from fairness.tables.schema import Field


@dataclass(frozen=True)
class Engine(Generic[Opened]):
    """An engine's functions, which all work on its own kind of table."""

    name: EngineName
    read_table: Callable[[object, ReadRequest], Opened]
    add_predictions: Callable[[Opened, ScoringPlan, ScoringSource, ExitStack], ScoredTable[Opened]]
    first_scan: Callable[[Opened, Roles, AssessSettings], Scanner]
    score_range: Callable[[Opened, Field], ScoreRange | None]
    spark_version: Callable[[Opened], str | None]
    target: Callable[[str, bool], Target[Opened]]
    read_every_value: Callable[[Opened], None]
    lookup: Callable[[Opened, Sequence[Key], Sequence[int], Collection[int]], Lookup[Opened]]
    where: Callable[[Opened, str], Opened]
    add_sql_columns: Callable[[Opened, Sequence[str], Mapping[str, str]], Opened]
    add_constant: Callable[[Opened, str, str, Field], Opened]


def load_engine(name: EngineName) -> Engine[Any]:
    """Imports one engine and returns its functions, so that a local run never imports PySpark."""
    return _local() if name == "local" else _spark()


def _local() -> Engine[Any]:
    from fairness.audits.assess.local_scan.first_scan import first_scan
    from fairness.audits.assess.local_scan.predictions import add_constant, add_predictions
    from fairness.audits.assess.local_scan.scanner import score_range
    from fairness.engines.local.join import LocalLookup
    from fairness.engines.local.read import read_table
    from fairness.engines.local.write import LocalTarget

    return Engine(
        name="local",
        read_table=read_table,
        add_predictions=add_predictions,
        first_scan=first_scan,
        score_range=score_range,
        spark_version=lambda _: None,
        target=LocalTarget,
        # Scoring has read every value by the time that a scan ends.
        read_every_value=lambda _: None,
        lookup=LocalLookup,
        where=_has_no_sql,
        add_sql_columns=_has_no_sql,
        add_constant=add_constant,
    )


def _has_no_sql(*_: object) -> NoReturn:
    raise AssertionError("A run with SQL is never given to the local engine.")


def _spark() -> Engine[Any]:
    from fairness.audits.assess.spark_scan.first_scan import first_scan
    from fairness.audits.assess.spark_scan.predictions import add_constant, add_predictions, add_sql_columns, where
    from fairness.audits.assess.spark_scan.scanner import score_range
    from fairness.engines.spark.join import SparkLookup
    from fairness.engines.spark.read import read_table
    from fairness.engines.spark.table import read_every_value
    from fairness.engines.spark.write import SparkTarget

    return Engine(
        name="spark",
        read_table=read_table,
        add_predictions=add_predictions,
        first_scan=first_scan,
        score_range=score_range,
        spark_version=lambda table: table.frame.sparkSession.version,
        target=SparkTarget,
        read_every_value=lambda table: read_every_value(table.frame),
        lookup=SparkLookup,
        where=where,
        add_sql_columns=add_sql_columns,
        add_constant=lambda table, name, text, _: add_constant(table, name, text),
    )
