"""Tells totals rows from ordinary rows that have the same label, such as those of the département Somme.

A label alone proves nothing. Each of these is a further sign of a totals row:

- The label is a compound, such as "Grand total".
- The label stands in a column that has no other words.
- The row has a blank in a column that the sample always fills.
- The row is the only one with that label in its file, and no ordinary row follows it.
- A number in the row is the sum of its column.

Rows without a sign are data, and rows with two are totals. With one sign, the user has to decide.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from fairness.tables.request import ReadRequest
from fairness.tables.text.header import TextRow
from fairness.tables.text.parts import TextPart
from fairness.tables.text.totals import TOTALS_LABEL, totals_columns

# From "Sum" to a compound label with a remark in brackets.
MIN_LABEL_BYTES, MAX_LABEL_BYTES = 3, 50
# A label without what follows it, as in "Total (n = 12)". Trimmed and in lower case, this is its stem.
STEM_PATTERN = "^[^:(]*"
_SIGNS_OF_TOTALS = 2
# A total is often rounded more than the numbers that it adds.
_ROUNDING = 0.005
# The leading columns, and as many of those that are read, show whether a row has blanks or sums as a total would.
_COLUMNS_SURVEYED = 10
Verdicts = dict[tuple[int, str], Literal["totals", "maybe_totals"]]
"""The kind of fault of the rows that have a label, by the number of its searched set and its stem."""


@dataclass(frozen=True)
class TotalsSearch:
    """Where an engine looks for the totals rows of a part, and what the sample shows of them.

    Attributes:
        searched: Sets of columns whose first filled cell may be a label.
        surveyed: The columns whose blanks and sums are looked at.
        label_was_met: Whether an earlier scan stopped at a label.
    """

    searched: Sequence[Sequence[int]]
    surveyed: Sequence[int]
    sample: Sequence[TextRow]
    label_was_met: bool

    @classmethod
    def of(cls, part: TextPart, order: Sequence[int], request: ReadRequest) -> Self:
        """Returns the search of a part whose columns at the places `order` are read."""
        named = list(map(request.is_named, part.names))
        searched = [] if request.text_options.keeps_totals else list(totals_columns(part.sample, named))
        surveyed = sorted({*range(len(part.names))[:_COLUMNS_SURVEYED], *order[:_COLUMNS_SURVEYED]})
        return cls(searched, surveyed, part.sample, "total_label" in request.overrides.file_traits)

    @property
    def needs_survey(self) -> bool:
        """Whether a pass must count the signs. If not, the first label stops the scan, so only such files pay."""
        return bool(self.searched) and (self.label_was_met or len(self._ordinary_rows) < len(self.sample))

    @cached_property
    def always_filled(self) -> list[int]:
        """The surveyed columns that have no blank in the sample."""
        rows = self._ordinary_rows
        return [place for place in self.surveyed if rows and all(cells[place].strip() for cells in rows)]

    def lacks_words(self, place: int) -> bool:
        """Returns whether a column has values in the sample, but no words."""
        values = "".join(cells[place] for cells in self._ordinary_rows).strip()
        return bool(values) and not any(map(str.isalpha, values))

    @cached_property
    def _ordinary_rows(self) -> list[list[str]]:
        """The sample's rows that have no totals label."""
        rows = [row.cells for row in self.sample]
        for places in self.searched:
            firsts = [next(filter(None, map(cells.__getitem__, places)), "") for cells in rows]
            labels = set(filter(TOTALS_LABEL.match, set(firsts)))
            rows = [cells for cells, first in zip(rows, firsts, strict=True) if first not in labels]
        return rows


@dataclass(frozen=True)
class SurveyedRows:
    """The well-shaped rows of one file that have the same label, or that have none.

    Attributes:
        searched: The number of the searched set in which the label stands.
        stem: The label's stem, or None for the ordinary rows.
        signs: The fewest of the first three signs that any of the rows shows.
        last: The place in the file of the last row.
        sums: The sum of each surveyed column, or None if it has no numbers. `maxs` has the largest of each.
    """

    file: object
    searched: int
    stem: str | None
    rows: int
    signs: int
    last: tuple[int, ...]
    sums: Sequence[float | None]
    maxs: Sequence[float | None]


def judge_labels(groups: Sequence[SurveyedRows]) -> Verdicts:
    """Returns the verdict on each label, from the fewest signs that any of its rows shows. Data gets none."""
    ordinary = {group.file: group for group in groups if group.stem is None}
    fewest: dict[tuple[int, str], int] = {}
    for group in groups:
        if group.stem is not None:
            signs = group.signs + (sum(_signs_in_file(group, ordinary[group.file])) if group.file in ordinary else 0)
            fewest[group.searched, group.stem] = min(signs, fewest.get((group.searched, group.stem), signs))
    return {
        label: "totals" if signs >= _SIGNS_OF_TOTALS else "maybe_totals"
        for label, signs in sorted(fewest.items())
        if signs
    }


def _signs_in_file(labelled: SurveyedRows, ordinary: SurveyedRows) -> Iterable[bool]:
    """Returns whether a file's labelled rows are its one last row, and whether they hold a sum."""
    columns = zip(labelled.sums, ordinary.sums, labelled.maxs, ordinary.maxs, strict=True)
    adds_up = any(
        own is not None
        and others is not None
        and (largest or 0) > (others_largest or 0)
        and math.isclose(own, others, rel_tol=_ROUNDING)
        for own, others, largest, others_largest in columns
    )
    return labelled.rows == 1 and labelled.last > ordinary.last, adds_up
