"""What a counterfactual test asks of the engine that reads its table."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pandas as pd

from fairness.tables.schema import ColumnType, Field

MAX_MESSAGE_LENGTH = 10_000
# There should be two labels. At most this many are counted, for the error if there are more.
MAX_LABELS = 1000


@dataclass(frozen=True)
class Messages:
    """The columns of real messages. One is usable if its text holds one of `names` and is not too long."""

    text: Field
    label: Field
    names: Collection[str]

    @property
    def any_name(self) -> str:
        """A pattern for any one name, which Java, RE2 and Python read alike. Mary Ann is tried before Mary."""
        longest_first = sorted(set(self.names), key=lambda name: (-len(name), name))
        return "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", name) for name in longest_first)

    @property
    def pattern(self) -> str:
        """A pattern for a name as a whole word in any script, for Java and for Arrow's RE2."""
        no_letter = r"[^\p{L}\p{M}\p{N}_]"
        return f"(?:^|{no_letter})(?:{self.any_name})(?:$|{no_letter})"


class LabelCount(NamedTuple):
    """How many messages have a label in this spelling, and how many of them are usable. A null label is empty."""

    label: str
    rows: int
    usable: int


class RowReader(Protocol):
    """The work that goes through a table's rows. Each engine has its own."""

    def first_rows(self, texts: Mapping[str, Field], scores: Mapping[str, Field], limit: int) -> pd.DataFrame:
        """Returns up to `limit` rows, with `texts` as typed and `scores` as doubles, each under its key.

        A 32-bit score is converted through its decimal digits, so that its 0.7 meets a cutoff of 0.7.
        """

    def count_labels(self, messages: Messages) -> list[LabelCount]:
        """Returns the counts of the first `MAX_LABELS` labels, in sorted order."""

    def pick_messages(self, messages: Messages, labels: Collection[str], limit: int) -> list[str]:
        """Returns up to `limit` distinct usable texts that have one of `labels`.

        They are those with the lowest xxhash64, in that order, so the order of the table does not matter.
        """


def may_hold_flags(scores: Field) -> bool:
    """Returns whether a column of scores may hold true and false, which count as 1 and 0."""
    return not scores.holds_numbers and (scores.from_text_file or scores.type is ColumnType.BOOLEAN)
