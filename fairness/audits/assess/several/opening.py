"""Opens one table for several models, with every column that any of them reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairness.audits.assess.engines import Engine, load_engine
from fairness.audits.assess.joining import Join
from fairness.audits.assess.pipeline import StartSpark, engine_name
from fairness.audits.assess.preparing import leaves_where_to_reader
from fairness.audits.assess.read_request import predictions_read, read_request
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.several.blame import for_each
from fairness.audits.assess.several.settings import SeveralModelsSettings
from fairness.core.logs import log_step
from fairness.core.wording import backticked
from fairness.engines.reader import TableReader
from fairness.scoring.source import ScoringSource


@dataclass(frozen=True)
class OpenTable:
    """The open table, and what loads each model, once.

    `common` are settings without predictions, for the steps that are done once for all: `where`, the shared `sql`,
    and unpacking.
    """

    engine: Engine[Any]
    reader: TableReader[Any]
    join: Join[Any] | None
    common: AssessSettings
    sources: Mapping[str, ScoringSource]


def open_table(
    settings: SeveralModelsSettings, models: Mapping[str, AssessSettings], frame: object, start: StartSpark
) -> OpenTable:
    """Opens `settings.table` or the DataFrame `frame`, on Spark if any model calls for it."""
    each = list(models.values())
    named = [name for one in each for name in (*predictions_read(one), *one.features, one.top_within) if name]
    no_predictions: dict[str, object] = dict.fromkeys(("score", "decision", "top_within", "model_table"))
    # Empty code stands for predictions that come from elsewhere, so that all of the shared sql makes columns.
    common = each[0].model_copy(
        update=no_predictions | {"predicted_variables": [], "features": named, "sql": settings.sql, "code": ""}
    )
    # A reader and a join keep the columns that `where` mentions, so for them it mentions what the models read.
    mentioned = [settings.where or "", *(text for one in each for text in one.sql), *map(backticked, named)]
    reads_any_column = any(one.has_model for one in each)
    reading = common.model_copy(update={"where": "\n".join(mentioned), "code": "" if reads_any_column else None})
    requests = list(map(read_request, each))
    request = replace(
        requests[0],
        expected=[name for one in requests for name in one.expected],
        is_needed=reading.may_use_column,
        sql="\n".join([*settings.sql, *(one.sql for one in requests)]),
        amounts=[name for one in requests for name in one.amounts],
    )
    given, sources = (
        settings.table if frame is None else frame,
        {name: ScoringSource(one) for name, one in models.items()},
    )

    def engine_for(source: ScoringSource) -> str:
        return engine_name(common, given, request, source)

    wanted = [engine_for(ScoringSource(common))] if settings.sql else for_each(sources, engine_for).values()
    engine = load_engine("spark" if "spark" in wanted else "local")
    if engine.name == "spark" and (settings.table or isinstance(settings.join_table, str)):
        start(common)
    log_step("Opening the table")
    reader = TableReader(
        engine.read_table, given, request if leaves_where_to_reader(common) else replace(request, where=None)
    )
    return OpenTable(engine, reader, None if settings.join_table is None else Join(engine, reading), common, sources)
