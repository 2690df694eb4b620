"""Sorts out the rows that `bad_rows=skip` leaves out, and counts them by reason and by group."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.engines.local.columns import as_coded
from fairness.engines.local.text.blocks import Block, ReadBlocks
from fairness.engines.local.text_numbers import is_no_number, number_or_null
from fairness.engines.local.threads import in_parallel
from fairness.stats.estimate import FloatArray, IntArray
from fairness.tables.row_errors import SKIP_REASONS
from fairness.tables.schema import Field
from fairness.tables.skipped import MAX_SKIPPED_VALUES, SkippedValue, with_unreadable

SOUND = -1
_KINDS = sorted(SKIP_REASONS)
_NUMBER, _TOTALS = _KINDS.index("number"), _KINDS.index("totals")
# Shifted fields can put an ID in any column. Beyond this many values the rarest are forgotten, to bound the memory.
_MAX_VALUES_HELD = 100 * MAX_SKIPPED_VALUES


def kinds_of_fault(block: Block, with_text: Collection[int]) -> IntArray:
    """Returns SOUND or a code for the fault of each row. Text counts as one in the number columns `with_text`."""
    block.refuse_faults(tolerated=SKIP_REASONS)
    kinds = np.full(block.size, SOUND)
    kinds[list(block.faults)] = [_KINDS.index(fault.kind) for fault in block.faults.values()]
    for position in with_text:
        is_sound = kinds == SOUND
        kinds[np.flatnonzero(is_sound)[is_no_number(block.values(position, is_sound))]] = _NUMBER
    return kinds


@dataclass(frozen=True)
class SkippedTextRows:
    """The `SkippedRows` of a text table. `numbers` are the positions of its number columns, `with_text` among them.

    A row counts as often as its frequency says. It counts once if that is no number from 1 up, if the row is
    malformed, so that its fields may have shifted, or if it is a totals row, whose frequency repeats the others.
    """

    read: ReadBlocks
    numbers: Collection[int]
    with_text: Collection[int]

    def counts(self, frequency: Field | None) -> dict[str, int]:
        totals = np.zeros(len(_KINDS))
        for _, kinds, weights in self._skipped((), frequency):
            totals += np.bincount(kinds[kinds != SOUND], weights[kinds != SOUND], len(_KINDS))
        return {SKIP_REASONS[kind]: int(rows) for kind, rows in zip(_KINDS, totals, strict=True) if rows}

    def by_value(self, column: Field, frequency: Field | None, counts: dict[str, int]) -> list[SkippedValue]:
        found = Counter[tuple[str, int]]()
        for block, kinds, weights in self._skipped([column.position], frequency):
            chosen = (kinds != SOUND) & (kinds != _TOTALS)
            values = block.values(column.position, chosen)
            is_readable = ~is_no_number(values) if column.position in self.numbers else np.ones(len(values), bool)
            coded = as_coded(pa.record_batch({f"c{column.as_typed_position}": values.filter(is_readable)}), column)
            for code, kind, rows in zip(
                coded.codes, kinds[chosen][is_readable], weights[chosen][is_readable], strict=True
            ):
                found[coded.texts[code] or "", int(kind)] += int(rows)
            if len(found) > _MAX_VALUES_HELD:
                found = Counter(dict(found.most_common(_MAX_VALUES_HELD // 2)))
        commonest = sorted(found.items(), key=lambda item: (-item[1], item[0]))[:MAX_SKIPPED_VALUES]
        listed = [
            SkippedValue(text, kind == _NUMBER, SKIP_REASONS[_KINDS[kind]], rows) for (text, kind), rows in commonest
        ]
        return with_unreadable(listed, counts)

    def _skipped(
        self, positions: Collection[int], frequency: Field | None
    ) -> Iterator[tuple[Block, IntArray, FloatArray]]:
        """Yields each block, with the kind of fault of each of its rows and how often the row counts if skipped."""

        def sort_out(parse: Callable[[], Block]) -> tuple[Block, IntArray, FloatArray]:
            block = parse()
            kinds, weights = kinds_of_fault(block, self.with_text), np.ones(block.size)
            if frequency:
                values = block.values(frequency.position, kinds == _NUMBER)
                numbers = (
                    number_or_null(values) if values.type == pa.string() else values.cast(pa.float64(), safe=False)
                )
                given = numbers.to_numpy(zero_copy_only=False)
                weights[kinds == _NUMBER] = np.where(np.isfinite(given) & (given >= 1), np.floor(given), 1)
            return block, kinds, weights

        return in_parallel(
            sort_out, self.read({*positions, *self.with_text, *([frequency.position] if frequency else [])})
        )
