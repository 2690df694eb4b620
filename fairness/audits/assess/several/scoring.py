"""Gives several models one narrow table, which has the columns that they share and all their predictions."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fairness.audits.assess.predictions import ScoredTable, ScoringPlan, already_scored
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.preparing import prepare
from fairness.audits.assess.scan.roles import PredictionColumns
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.blame import for_each, named
from fairness.audits.assess.several.opening import OpenTable
from fairness.audits.assess.several.scoring_job import ScoringJob
from fairness.audits.assess.shapes.vectors import unpack_vector
from fairness.core.findings import Finding
from fairness.core.provenance import ModelRecord
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.join import UNMATCHED
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.tables.schema import Field, Schema, same_name


@dataclass(frozen=True)
class ScoredModel:
    """One model in the joint table.

    Attributes:
        settings: Those of its assessment, which name only plain columns.
        own_names: The name under which it knows each column of the predictions that were made for it.
        record: The provenance of the model, if the predictions were made here.
    """

    settings: AssessSettings
    columns: PredictionColumns
    own_names: Mapping[str, str]
    record: ModelRecord | None
    notes: tuple[Finding, ...]

    def schema_in(self, joint: Table) -> Schema:
        """Returns the joint table's columns as this model knows them. Its predictions hide others of their names."""

        def own(position: int, name: str) -> str:
            is_hidden = any(same_name(name, other) for other in self.own_names.values())
            return self.own_names.get(name, f"__hidden_{position}" if is_hidden else name)

        return replace(joint.schema, names=[own(*each) for each in enumerate(joint.schema.names)])


@dataclass(frozen=True)
class JointTable:
    """The table with all the predictions.

    Attributes:
        prepared: The table that the predictions were made from, which knows the rows that the reader skipped.
        kept: Its columns that went into `table`.
        jobs: The models whose predictions were made here.
    """

    table: Table
    models: dict[str, ScoredModel]
    prepared: Prepared[Any]
    kept: Sequence[Field]
    jobs: Mapping[str, ScoringJob]


def score_models(
    opened: OpenTable, table: Table, models: Mapping[str, AssessSettings], cleanup: ExitStack
) -> JointTable:
    """Joins and filters the table, and scores it with each model. `cleanup` releases what scoring has cached."""
    prepared = prepare(opened.engine, table, opened.common, opened.join)
    # Unpacking a list rewrites the settings that name it.
    rewritten = {name: value for name, value in prepared.settings if value is not getattr(opened.common, name)}
    rewritten.pop("sql", None)
    table, vectors = prepared.table, dict[str, Prepared[Any]]()

    def unpacked(settings: AssessSettings) -> Prepared[Any]:
        nonlocal table
        settings = settings.model_copy(update=rewritten)
        column = settings.predicted_variables[0] if len(settings.predicted_variables) == 1 else ""
        if settings.way_of_scoring == "NONE" and (earlier := vectors.get(column)):
            same = {name: getattr(earlier.settings, name) for name in ("predicted_variables", "response_levels")}
            return replace(earlier, settings=settings.model_copy(update=same))
        found = unpack_vector(table, settings)
        if found.table is not table:
            table, vectors[column] = found.table, found
        return found

    own = for_each(models, unpacked)
    each = {name: one.settings for name, one in own.items()}
    plans = for_each(each, lambda one: None if one.way_of_scoring == "NONE" else ScoringPlan(table.schema, one))
    kept = {
        field.position: field for fields in for_each(each, partial(_fields_read, table)).values() for field in fields
    }
    jobs = {
        name: ScoringJob(opened.sources[name], plan.request, position)
        for position, (name, plan) in enumerate(plans.items())
        if plan
    }
    for_each(jobs, lambda job: job.source.settings.way_of_scoring == "ASTORE" and job.source.model)
    joint, predictions = _engine_function(opened)(table, list(kept.values()), jobs, cleanup)

    def scored_model(name: str) -> ScoredModel:
        plan = plans[name]
        scored: ScoredTable[Any] = (
            plan.scored(predictions[name], joint, None) if plan else already_scored(joint, each[name])
        )
        own_names = dict(zip(jobs[name].columns, scored.columns.names, strict=True)) if plan else {}
        notes = prepared.notes + own[name].notes + scored.notes
        return ScoredModel(each[name], scored.columns, own_names, scored.model, notes)

    return JointTable(
        joint,
        for_each({name: name for name in models}, scored_model),
        replace(prepared, table=table),
        list(kept.values()),
        jobs,
    )


def blame_scoring(opened: OpenTable, joint: JointTable, error: InputError) -> None:
    """Raises `error` with the name of the model that causes it when it scores the table alone, if one does.

    Spark reports a failure of the joint query without saying in which of its steps it arose.
    """

    def failure(kept: Sequence[Field], jobs: Mapping[str, ScoringJob]) -> InputError | None:
        try:
            with ExitStack() as cleanup, joint.table.translating_errors(opened.common.read_options):
                alone, _ = _engine_function(opened)(joint.prepared.table, kept, jobs, cleanup)
                add_up(alone, {name: BatchColumn.text(alone.field(name, "models")) for name in alone.schema.names}, len)
        except InputError as found:
            return found
        return None

    if not joint.jobs or failure(joint.kept, {}):
        return
    for name, job in joint.jobs.items():
        if own := failure([], {name: job}):
            raise named(name, own) from error.__cause__


def _fields_read(table: Table, settings: AssessSettings) -> list[Field]:
    """Returns the columns that a model's assessment reads from the table."""
    predicted = settings.prediction_names if settings.way_of_scoring == "NONE" else []
    marks = [] if settings.join_table is None else [("join_table", UNMATCHED)]
    read = [*settings.columns_read, *((settings.prediction_setting, name) for name in predicted), *marks]
    return [table.field(name, setting) for setting, name in read]


def _engine_function(opened: OpenTable) -> Any:
    """Returns the engine's `add_joint_predictions`. A local run must not import PySpark."""
    if opened.engine.name == "local":
        from fairness.audits.assess.local_scan import joint_predictions as local

        return local.add_joint_predictions
    from fairness.audits.assess.spark_scan import joint_predictions as spark

    return spark.add_joint_predictions
