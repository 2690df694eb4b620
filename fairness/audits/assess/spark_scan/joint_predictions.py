"""Makes one table of the predictions of several models, on Spark."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.derived import names_made
from fairness.audits.assess.predictions import text_of
from fairness.audits.assess.several.blame import named
from fairness.audits.assess.several.scoring_job import ScoringJob, prediction_columns
from fairness.audits.assess.spark_scan.predictions import add_sql_columns
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted
from fairness.engines.spark.appending import with_spark_columns
from fairness.engines.spark.caching import cached_if_allowed
from fairness.engines.spark.table import SparkTable
from fairness.errors import InputError, OutsideError
from fairness.scoring.request import Predictions
from fairness.scoring.spark.score import score
from fairness.scoring.sql import names_in
from fairness.tables.appending import stored_width
from fairness.tables.schema import ColumnType, Field


def add_joint_predictions(
    table: SparkTable, kept: Sequence[Field], jobs: Mapping[str, ScoringJob], cleanup: ExitStack
) -> tuple[SparkTable, dict[str, Predictions[Any]]]:
    """Returns a table of the `kept` columns as typed and of all the predictions, and what scoring says of each model.

    Each model scores the frame that the one before it gave, so it all is one query. Its result is cached if it is
    costly, until `cleanup` closes.
    """
    found: dict[str, Predictions[Any]] = {}
    # The models that run in the JVM come first, so that no vector has to pass through Python.
    order = sorted(jobs, key=lambda name: _may_run_in_python(jobs[name]))
    scored, outputs = table, [*(field.name for field in kept), *prediction_columns(jobs)]
    for place, name in enumerate(order):
        wanted = _still_wanted(scored, outputs, [jobs[later] for later in order[place + 1 :]])
        try:
            scored, found[name] = _with_model(scored, jobs[name], wanted, cleanup)
        except (InputError, OutsideError) as error:
            raise named(name, error) from error.__cause__
    positions = [scored.field(name, "models").as_typed_position for name in outputs]
    frame = scored.by_position.select(
        *(sf.col(f"c{at}").alias(name) for at, name in zip(positions, outputs, strict=True))
    )
    if any(each.costly for each in found.values()):
        cleanup.enter_context(cached_if_allowed(frame, blocking=True))
    text = text_of(table.schema, kept, len(outputs) - len(kept))
    return SparkTable(frame, outputs, table.source, text, table.zones, table.source_names), found


def _may_run_in_python(job: ScoringJob) -> bool:
    way = job.source.settings.way_of_scoring
    return way == "DATASTEP" or (way == "ASTORE" and job.source.model.restore is not None)


def _still_wanted(table: SparkTable, outputs: Collection[str], later: Sequence[ScoringJob]) -> list[int]:
    """Returns the positions of the columns that the joint table or a later model may need."""
    schema, in_sql = table.schema, names_in("\n".join(text for job in later for text in job.source.settings.sql))
    reads_vectors = not all(map(_may_run_in_python, later))
    own = [
        position
        for position, (name, kind) in enumerate(zip(schema.names, schema.types, strict=True))
        if name in outputs or level_key(name) in in_sql or reads_vectors or (later and kind is not ColumnType.COMPLEX)
    ]
    return [*own, *(copy for position, copy in schema.text.as_typed_positions.items() if position in own)]


def _with_model(
    table: SparkTable, job: ScoringJob, wanted: Sequence[int], cleanup: ExitStack
) -> tuple[SparkTable, Predictions[DataFrame]]:
    """Returns the table with the model's predictions, and with nulls in the columns that are no longer `wanted`."""
    settings, given, width = job.source.settings, table, len(table.names)
    made = list(names_made(settings).values()) if settings.has_model else []
    if taken := [name for name in made if table.schema.has(name)]:
        raise InputError(f"sql makes {listed(map(quoted, taken))}, which the table already has. Choose another name.")
    if made:
        # These columns are the model's alone, so another model may make others of the same names.
        given = add_sql_columns(table, settings.sql, dict(zip(made, made, strict=True)))
    keep = tuple(f"c{at if at < width else at + len(made)}" for at in wanted)
    predictions = score(given, job.source, replace(job.request, keep=keep))
    cleanup.callback(predictions.release)
    frame = predictions.frame.toDF(*(f"c{at}" for at in wanted), *job.columns)
    dropped = sorted(set(range(stored_width(table.schema))) - set(wanted))
    frame = frame.select("*", *(sf.lit(None).cast("string").alias(f"c{at}") for at in dropped))
    return with_spark_columns(table, job.columns, list(map(sf.col, job.columns)), rows=frame), predictions
