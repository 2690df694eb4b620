"""Goes through the rows of scored cases or real messages locally. `RowReader` describes the methods."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh64_digest

from fairness.audits.counterfactual.rows import MAX_LABELS, MAX_MESSAGE_LENGTH, LabelCount, Messages, may_hold_flags
from fairness.engines.local.columns import as_coded, as_doubles, positions_of
from fairness.engines.local.table import LocalTable
from fairness.engines.local.text_numbers import number_from_text
from fairness.engines.local.threads import in_parallel
from fairness.tables.schema import ColumnType, Field

# The seed of Spark's function xxhash64.
_SPARK_SEED = 42


@dataclass(frozen=True)
class LocalRows:
    """The `RowReader` of a table on the local engine."""

    table: LocalTable

    def first_rows(self, texts: Mapping[str, Field], scores: Mapping[str, Field], limit: int) -> pd.DataFrame:
        parts = []
        for batch in self.table.batches(positions_of([*texts.values(), *scores.values()])):
            columns = {name: _as_text(batch, field) for name, field in texts.items()}
            columns |= {name: _as_scores(batch, field) for name, field in scores.items()}
            parts.append(pa.table(columns))
            if sum(map(len, parts)) >= limit:
                break
        return pa.concat_tables(parts).slice(0, limit).to_pandas() if parts else pd.DataFrame()

    def count_labels(self, messages: Messages) -> list[LabelCount]:
        rows, usable = Counter[str](), Counter[str]()
        for marked in self._marked(messages):
            counts = marked.group_by("label").aggregate([([], "count_all"), ("is_usable", "sum")])
            for count in counts.sort_by("label").slice(0, MAX_LABELS).to_pylist():
                rows[count["label"]] += count["count_all"]
                usable[count["label"]] += count["is_usable_sum"]
            for label in sorted(rows)[MAX_LABELS:]:
                del rows[label], usable[label]
        return [LabelCount(label, rows[label], usable[label]) for label in sorted(rows)]

    def pick_messages(self, messages: Messages, labels: Collection[str], limit: int) -> list[str]:
        picked: list[str] = []
        for marked in self._marked(messages):
            usable = marked.filter(pc.field("label").isin(list(labels)) & pc.field("is_usable"))
            picked = heapq.nsmallest(limit, {*picked, *usable["text"].to_pylist()}, key=_hash_order)
        return picked

    def _marked(self, messages: Messages) -> Iterator[pa.Table]:
        """Yields, a batch at a time, each message's `text` and `label`, and whether it `is_usable`."""
        batches = self.table.batches(positions_of([messages.text, messages.label]))
        return in_parallel(partial(_mark, messages), batches)


def _mark(messages: Messages, batch: pa.RecordBatch) -> pa.Table:
    """Returns one batch of `LocalRows._marked`."""
    text, label = _as_text(batch, messages.text), _as_text(batch, messages.label).fill_null("")
    is_short = pc.less_equal(pc.utf8_length(text), MAX_MESSAGE_LENGTH)
    is_usable = pc.and_(is_short, pc.match_substring_regex(text, messages.pattern)).fill_null(False)
    return pa.table({"text": text, "label": label, "is_usable": is_usable})


def _hash_order(text: str) -> tuple[int, str]:
    """Returns a text's place in the order of Spark's xxhash64, which is a signed number."""
    return int.from_bytes(xxh64_digest(text.encode(), _SPARK_SEED), signed=True), text


def _as_text(batch: pa.RecordBatch, field: Field) -> pa.Array:
    """Returns a column's values as they were typed."""
    if field.as_typed_type is ColumnType.TEXT:
        return batch.column(f"c{field.as_typed_position}").cast(pa.string())
    coded = as_coded(batch, field)
    return pa.array(coded.texts, pa.string()).take(coded.codes)


def _as_scores(batch: pa.RecordBatch, field: Field) -> pa.Array:
    """Returns a column of scores as doubles."""
    if may_hold_flags(field):
        text = _as_text(batch, field)
        flag = pc.index_in(pc.utf8_lower(pc.utf8_trim(text, " ")), pa.array(["false", "true"]))
        return number_from_text(pc.coalesce(flag.cast(pa.string()), text), field.name)
    if field.type is ColumnType.FLOAT:
        return _as_text(batch, field).cast(pa.float64())
    return pa.array(as_doubles(batch, field))
