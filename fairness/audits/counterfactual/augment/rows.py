"""Turns a batch of the user's rows into rows of the augmented table. Both engines run this code."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from fairness.audits.counterfactual.augment.rewriting import Rewriter, Rewritten
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.tables.arrow_types import decoded
from fairness.tables.schema import ColumnType, Field, Schema

ADDED_COLUMNS = pa.schema({"augment_source": pa.int64(), "augment_copy": pa.int64(), "augment_weight": pa.float64()})
# Messages are rewritten as Python objects, so only about this many of them are held at a time.
_ROWS_AT_A_TIME = 20_000


@dataclass(frozen=True)
class MessageColumns:
    """The column of messages, and the columns that seed a row's draw.

    The seed takes in more than the message, so that a message which is repeated with different ids gets different
    names. Only text and whole numbers count, since they are the same on every engine.
    """

    text: Field
    keys: tuple[Field, ...]

    @classmethod
    def of(cls, schema: Schema, text: str) -> "MessageColumns":
        """Returns the columns of a table, and refuses one without text or with a column that would be added."""
        field = schema.field(text, "text")
        if field.type is not ColumnType.TEXT:
            raise InputError(f"text needs messages, but column {quoted(field.name)} is of type {field.type_name}.")
        if taken := [name for name in ADDED_COLUMNS.names if schema.has(name)]:
            raise InputError(
                f"The table already has {listed(map(quoted, taken))}, as one that augment wrote does. "
                "Give the original table, or drop or rename what it has."
            )
        kinds = zip(schema.names, schema.types, strict=True)
        names = sorted(name for name, kind in kinds if kind in (ColumnType.TEXT, ColumnType.INTEGER))
        return cls(field, tuple(schema.field(name, "The column") for name in names))

    def rewritten(self, batch: pa.RecordBatch, rewriter: Rewriter) -> Iterator[tuple[pa.RecordBatch, list[Rewritten]]]:
        """Yields slices of a batch whose columns are named c0, c1, ..., each with what becomes of its messages."""
        step = max(1, _ROWS_AT_A_TIME // (rewriter.copies + 1))
        for start in range(0, batch.num_rows, step):
            part = batch.slice(start, step)
            texts, *keys = (decoded(part[f"c{field.position}"]).to_pylist() for field in (self.text, *self.keys))
            yield part, list(map(rewriter.rewrite, texts, zip(*keys, strict=True)))

    def augmented(self, batch: pa.RecordBatch, rewriter: Rewriter) -> Iterator[pa.RecordBatch]:
        """Yields the rows that a batch of all the table's columns becomes, with `ADDED_COLUMNS` after those."""
        for part, messages in self.rewritten(batch, rewriter):
            rows = [
                (row, version.text, message.source, version.copy, 1 / len(message.versions))
                for row, message in enumerate(messages)
                for version in message.versions
            ]
            if not rows:
                continue
            origins, texts, *added = zip(*rows, strict=True)
            columns = list(map(decoded, part.take(pa.array(origins)).columns))
            columns[self.text.position] = pa.array(texts, columns[self.text.position].type)
            columns += map(pa.array, added, ADDED_COLUMNS.types)
            yield pa.record_batch(columns, [f"c{position}" for position in range(len(columns))])
