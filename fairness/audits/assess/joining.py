"""Adds the columns of `join_table` to the table that is assessed, in a left join that never multiplies rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic

from fairness.audits.assess.engines import Engine
from fairness.audits.assess.read_request import columns_meant, names_read, predictions_read, read_request, sql_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.shapes.unpacking import with_nested_fields
from fairness.audits.assess.summary import Summary
from fairness.core.logs import log_step
from fairness.core.provenance import JoinRecord, SourceRecord, short_digest
from fairness.core.redaction import redact
from fairness.core.text_values import level_key
from fairness.core.wording import counted, listed, quoted
from fairness.engines.join import KEY_SEPARATOR, Key, KeyCounts, Lookup
from fairness.engines.reader import Opened, TableReader
from fairness.errors import InputError
from fairness.scoring.sql import names_in
from fairness.tables.request import ReadRequest
from fairness.tables.row_errors import RowError
from fairness.tables.schema import Field, Schema, same_name


def join_request(settings: AssessSettings) -> ReadRequest:
    """Returns how to read `join_table`. `where` is not for it, but for the joined rows."""
    request, keys = read_request(settings), [other for _, other in settings.join_keys]
    # Nothing of this table is written to scored_table, so that calls for none of its columns.
    may_use = settings.model_copy(update={"scored_table": None}).may_use_column
    return replace(
        request,
        format=settings.join_format,
        options=settings.join_options,
        expected=[*request.expected, *keys],
        is_needed=lambda name: may_use(name) or level_key(name) in columns_meant(keys),
        where=None,
        may_be_empty=settings.labels_pending,
    )


class Join(Generic[Opened]):
    """The open `join_table`. It has a reader of its own, which corrects its schema apart from the first table's."""

    def __init__(self, engine: Engine[Opened], settings: AssessSettings) -> None:
        self._engine, self._settings = engine, settings
        self._counts, self._given = KeyCounts(0, 0, ()), list[int]()
        with _about_join_table():
            self._reader = TableReader(engine.read_table, settings.join_table, join_request(settings))

    @property
    def table(self) -> Opened:
        return self._reader.table

    def names_added(self, own: Schema) -> set[str]:
        """Returns the `level_key` of each column that the join adds to a table with these columns."""
        return {level_key(self.table.schema.names[position]) for position in self._wanted(own)}

    def added_to(self, table: Opened) -> Opened:
        """Returns the table with the columns that the settings use, and one that marks the rows without a partner.

        Raises:
            InputError: A name is in both tables, `join_table` repeats a key, or no row has a partner although
                more than pending outcomes is needed of it.
        """
        log_step("Joining")
        self._given, in_sql = self._wanted(table.schema), names_in(sql_of(self._settings))
        own_names, other_names = zip(*self._settings.join_keys, strict=True)
        table, own_keys = _with_keys(table, own_names)

        def look_up(other: Opened) -> tuple[Lookup[Opened], list[Key]]:
            other, fields = _with_keys(other, other_names)
            read_by_sql = [at for at in self._given if level_key(other.schema.names[at]) in in_sql]
            lookup = self._engine.lookup(other, list(map(Key, fields, own_keys)), self._given, read_by_sql)
            return lookup, list(map(Key, own_keys, fields))

        with _about_join_table():
            lookup, keys = self._reader.scan(look_up)
        self._counts = counts = lookup.counts
        if counts.repeated:
            examples = listed(f"{_shown(key)} ({counted(rows, 'row')})" for key, rows in counts.examples)
            raise InputError(
                f"join_table repeats {counted(counts.repeated, 'key')}, such as {examples}, so rows would be counted "
                "several times. Keep one row for each key, or add the columns that tell them apart to join_on."
            )
        if not self._only_awaits_outcomes() and (found := lookup.mismatch(table, keys)):
            own, others = (f"keys such as {listed(map(_shown, each))}" if each else "no keys" for each in found)
            raise InputError(
                f"No row has a partner in join_table: the table has {own}, and join_table has {others}. "
                "Check join_on, and write the keys alike in both tables."
            )
        return lookup.joined(table, keys)

    def locate(self, error: RowError) -> str:
        """Returns the place of a bad value that a scan of the joined rows met, if it is in one of the added columns."""
        if error.column not in (self.table.schema.names[position] for position in self._given):
            return ""
        return f"in join_table: {self.table.locate(error) or self.table.source['name']}"

    def record(self, summary: Summary) -> JoinRecord:
        """Returns the provenance of `join_table`, and how many of the assessed rows found a partner in it."""
        groups, schema = next(iter(summary.variables.values())), self.table.schema
        rows = int(summary.rows_used[groups].sum())
        unmatched = 0 if summary.unmatched is None else int(summary.unmatched[groups].sum())
        content = [self._counts.rows, summary.groups, summary.rows_read.tolist(), unmatched]
        source: SourceRecord = redact(self.table.source)
        return {
            **source,
            "schema": {schema.names[position]: schema.type_names[position] for position in self._given},
            "rows_read": self._counts.rows + sum(self.table.skipped.values()),
            "digest": short_digest(content),
            "keys": self._settings.join_on,
            "rows_matched": rows - unmatched,
            "rows_unmatched": unmatched,
            "match_rate": (rows - unmatched) / rows if rows else 0.0,
        }

    def _only_awaits_outcomes(self) -> bool:
        """Returns whether the join adds nothing but a response that `labels_pending` says may be yet to come."""
        added = [level_key(self.table.schema.names[position]) for position in self._given]
        return self._settings.labels_pending and added == [level_key(self._settings.response or "")]

    def _wanted(self, own: Schema) -> list[int]:
        """Returns the positions of the columns to add: those that the settings name, and for a model all new ones."""
        settings, names = self._settings, self.table.schema.names
        named = names_read(settings) | names_in(sql_of(settings))
        named |= columns_meant([*predictions_read(settings), *settings.features])
        shared = {level_key(other) for name, other in settings.join_keys if same_name(name, other)}
        taken = set(map(level_key, own.names))
        if clashes := [name for name in names if level_key(name) in (named & taken) - shared]:
            raise InputError(
                f"Both the table and join_table have {listed(map(quoted, clashes))}, so it is unclear which is meant. "
                "Rename or drop it in one of them, or if it is part of the key, add it to join_on."
            )
        new = {position: key for position, key in enumerate(map(level_key, names)) if key not in taken}
        return [position for position, key in new.items() if key in named or settings.has_model]


def _with_keys(table: Opened, names: Sequence[str]) -> tuple[Opened, list[Field]]:
    """Returns the table with a column for each key that is a nested field, and the keys' columns."""
    table = with_nested_fields(table, [("join_on", name) for name in names])
    return table, [table.field(name, "join_on") for name in names]


def _shown(key: str) -> str:
    return quoted(key.replace(KEY_SEPARATOR, ", "))


@contextmanager
def _about_join_table() -> Iterator[None]:
    """Makes a reader's errors within the block name the second table and its settings.

    None stays a RowError, which the first table's reader would take for its own.
    """
    try:
        yield
    except InputError as error:
        message = re.sub(r"\b(?:format and )?read_options\b", "join_options", str(error))
        message = re.sub(r"\b((?:[Ss]et|[Gg]ive|[Nn]ame|with|in) (?:the )?)format\b", r"\1join_format", message)
        raise InputError(f"join_{message}" if message.startswith("table ") else f"join_table: {message}") from error
