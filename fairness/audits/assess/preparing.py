"""Gives the user's table all the columns that the settings name, apart from the predictions that the job makes."""

from dataclasses import replace

from fairness.audits.assess.derived import derive, names_made
from fairness.audits.assess.engines import Engine
from fairness.audits.assess.joining import Join
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.shapes.unpacking import unpack
from fairness.core.findings import Finding
from fairness.core.text_values import level_key
from fairness.engines.reader import Opened
from fairness.scoring.sql import names_in


def leaves_where_to_reader(settings: AssessSettings) -> bool:
    """Returns whether `where` can only name the table's own columns. If not, `prepare` applies it."""
    return settings.join_table is None and not settings.sql


def prepare(
    engine: Engine[Opened], table: Opened, settings: AssessSettings, join: Join[Opened] | None
) -> Prepared[Opened]:
    """Returns the table with the joined, derived and unpacked columns. `where` applies as early as it can."""
    where = "" if leaves_where_to_reader(settings) else settings.where or ""
    awaited = names_in(where) - set(map(level_key, table.schema.names))
    joined = awaited & join.names_added(table.schema) if join else set()
    derived = awaited & names_made(settings).keys()
    if where and not (joined or derived):
        table = engine.where(table, where)
    if join:
        table = join.added_to(table)
    if joined and not derived:
        table = engine.where(table, where)
    prepared = derive(engine, table, settings)
    unpacked = unpack(engine.where(prepared.table, where) if derived else prepared.table, prepared.settings)
    names = [name for name in table.schema.names if level_key(name) in joined]
    filtered = (Finding("where_reads_join", {"names": names}),) if names else ()
    return replace(unpacked, notes=filtered + prepared.notes + unpacked.notes)
