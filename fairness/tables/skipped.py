"""What a reader reports of the rows that `bad_rows=skip` leaves out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Shifted fields can put an ID in any column. Values rarer than this many count as unreadable.
MAX_SKIPPED_VALUES = 5_000


@dataclass(frozen=True)
class SkippedValue:
    """The skipped rows that share a value and a reason.

    `text` is None where the value cannot be read. Unless `is_certain`, the rows are malformed, so the text may have
    come from a neighbouring field.
    """

    text: str | None
    is_certain: bool
    reason: str
    rows: int


def with_unreadable(found: Sequence[SkippedValue], counts: Mapping[str, int]) -> list[SkippedValue]:
    """Returns `found`, and for each reason the rest of `counts` as rows whose value cannot be read."""
    rest = Counter(counts)
    for value in found:
        rest[value.reason] -= value.rows
    return [*found, *(SkippedValue(None, False, reason, rows) for reason, rows in rest.items() if rows > 0)]
