"""Finds the columns in which the label of a totals row, such as "Grand total", may stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from fairness.core.text_values import is_missing_mark
from fairness.tables.text.header import TextRow

_TOTAL = (
    "(?:totals?|totale(?: complessivo)?|(?:eind)?totaal|totale? g[e\u00e9\u00c9][nr]\\S+"
    r"|sum|summe|somme|gesamt(?:summe|ergebnis)?)"
)
TOTALS_LABEL = re.compile(rf"(?i)^\s*((?:grand|sub|sous)[ -]?)?{_TOTAL}\s*(?:[:(].{{0,30}})?$")
# Every label starts with one of these, which is far cheaper to test than the pattern.
LABEL_INITIALS = "egstEGST \t\n"
# Labels of more than one part, which are seldom the name of a group.
COMPOUND_LABEL = r"(?i)^\s*(?:grand|sub|sous|eind|gesamt[a-z]|totale? [a-z]|[a-z]+\s*:\s*$)"
# Each searched column slows the scan, so the leading ones and the group columns that no setting names are capped.
_LEADING_COLUMNS, _MAX_UNNAMED_COLUMNS = 3, 10
# A column with this few distinct words is one of groups, however short the sample.
_FEW_WORDS = 10


def totals_columns(rows: Sequence[TextRow], named: Sequence[bool]) -> Iterator[list[int]]:
    """Yields sets of columns whose first filled cell may be a totals label.

    The label may start its row, or stand in place of a group. `rows` are a sample, and have a cell for every column.
    `named` says of each column whether a setting names it.
    """
    # The last row of each file, if there are several files. Line numbers start again with each.
    last = {id(row) for row, following in pairwise(rows) if following.line <= row.line}
    last |= {id(rows[-1])} if last else set()

    def words(place: int) -> list[str]:
        return [cell for row in rows if (cell := row.cells[place].strip())[:1].isalpha() and not is_missing_mark(cell)]

    def label_is_data(place: int) -> bool:
        """Returns whether a word such as Total is an ordinary group in this column.

        It is if it comes often, unless it ends each file or is the only word among numbers.
        """
        found = (TOTALS_LABEL.match(row.cells[place]) for row in rows if id(row) not in last)
        others = {row.cells[place] for row in rows if not TOTALS_LABEL.match(row.cells[place])}
        among_words = not others or any(not TOTALS_LABEL.match(word) for word in words(place))
        return among_words and sum(bool(label and not label[1]) for label in found) > 1

    if leading := [place for place in range(min(len(named), _LEADING_COLUMNS)) if not label_is_data(place)]:
        yield leading
    groups = [place for place in range(1, len(named)) if 0 < len(set(words(place))) <= max(len(rows) / 2, _FEW_WORDS)]
    for rank, place in enumerate(groups):
        if (named[place] or rank < _MAX_UNNAMED_COLUMNS) and not label_is_data(place):
            yield [place]
