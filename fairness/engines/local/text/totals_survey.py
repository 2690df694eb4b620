"""Finds a text table's totals rows, by the signs that `tables/text/totals_signs.py` lists."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.engines.local.text.blocks import Block, Fault, ReadBlocks
from fairness.engines.local.text_arrays import matches, starting_with
from fairness.engines.local.text_numbers import lenient_numbers, number_or_null
from fairness.engines.local.threads import in_parallel
from fairness.stats.estimate import IntArray
from fairness.tables.text import totals_signs
from fairness.tables.text.number_formats import NumberFormat
from fairness.tables.text.totals import COMPOUND_LABEL, LABEL_INITIALS, TOTALS_LABEL
from fairness.tables.text.totals_signs import SurveyedRows, TotalsSearch, Verdicts, judge_labels


class _Label(NamedTuple):
    """A totals label, the number of the searched set in which it stands, and the rows of a block that have it there."""

    searched: int
    text: str
    rows: IntArray

    @property
    def stem(self) -> str:
        return str(re.findall(totals_signs.STEM_PATTERN, self.text)[0]).strip(" ").lower()


def totals_faults(search: TotalsSearch, block: Block, verdicts: Verdicts | None) -> dict[int, Fault]:
    """Returns the faults of a block's rows that are totals, or may be. Before a survey, that is any with a label."""
    faults: dict[int, Fault] = {}
    # Of a row's several labels, the first counts.
    for label in reversed(_labels(search, block)):
        if kind := "total_label" if verdicts is None else verdicts.get((label.searched, label.stem)):
            faults |= dict.fromkeys(label.rows.tolist(), Fault(kind, label.text))
    return faults


def survey_totals(search: TotalsSearch, read: ReadBlocks, formats: Sequence[NumberFormat | None]) -> Verdicts:
    """Reads a part of a table once, and returns the verdict on each of its labels."""

    def survey(parse: Callable[[], Block]) -> list[SurveyedRows]:
        return _survey_block(search, parse(), formats)

    groups: dict[object, SurveyedRows] = {}
    for number, found in enumerate(in_parallel(survey, read({*search.surveyed}.union(*search.searched)))):
        for each in found:
            key, later = (each.file, each.searched, each.stem), replace(each, last=(number, *each.last))
            groups[key] = _added(groups[key], later) if key in groups else later
    return judge_labels(list(groups.values()))


def _labels(search: TotalsSearch, block: Block) -> list[_Label]:
    """Returns the labels in a block's well-shaped rows, in the order of the searched sets."""
    labels = []
    for searched, places in enumerate(search.searched):
        cells = block.columns[places[0]]
        if cells.null_count:
            cells = pc.coalesce(*(block.columns[place] for place in places))
        rows = starting_with(cells, LABEL_INITIALS)
        cells = cells.take(rows)
        distinct = pc.unique(cells)
        for text in distinct.filter(matches(distinct, TOTALS_LABEL.pattern)).to_pylist():
            if len(text.encode()) <= totals_signs.MAX_LABEL_BYTES:
                labelled = rows[pc.indices_nonzero(pc.equal(cells, text)).to_numpy()]
                labels.append(_Label(searched, text, np.setdiff1d(labelled, list(block.faults))))
    return labels


def _survey_block(search: TotalsSearch, block: Block, formats: Sequence[NumberFormat | None]) -> list[SurveyedRows]:
    """Returns a block's well-shaped rows, summed by their label."""
    numbers = [
        lenient_numbers(form, block.columns[place])
        if (form := formats[place])
        else number_or_null(block.columns[place])
        for place in search.surveyed
    ]

    def summed(searched: int, stem: str | None, rows: IntArray, signs: int) -> SurveyedRows:
        chosen = [column.take(rows) for column in numbers]
        sums, maxs = ([how(column).as_py() for column in chosen] for how in (pc.sum, pc.max))
        return SurveyedRows(block.file, searched, stem, len(rows), signs, (int(rows[-1]),), sums, maxs)

    is_ordinary, groups = np.ones(block.size, bool), []
    is_ordinary[list(block.faults)] = False
    for label in _labels(search, block):
        if len(rows := label.rows[is_ordinary[label.rows]]):
            is_ordinary[rows] = False
            groups.append(
                summed(label.searched, label.stem, rows, _fewest_signs(search, block, label._replace(rows=rows)))
            )
    return [*groups, summed(0, None, np.flatnonzero(is_ordinary), 0)] if is_ordinary.any() else groups


def _fewest_signs(search: TotalsSearch, block: Block, label: _Label) -> int:
    """Returns the fewest signs of any labelled row, of these: a compound label, a column without words, a blank."""
    places = search.searched[label.searched]
    cells: dict[int, pa.Array] = {at: block.columns[at].take(label.rows) for at in {*places, *search.always_filled}}
    is_filled = [np.asarray(cells[place].is_valid()) for place in places]
    lacks_words = np.select(is_filled, [int(search.lacks_words(place)) for place in places])
    has_blank = np.any([~matches(cells[place], "[^ ]") for place in search.always_filled], axis=0)
    return bool(re.match(COMPOUND_LABEL, label.text)) + int(np.min(lacks_words + has_blank))


def _added(one: SurveyedRows, other: SurveyedRows) -> SurveyedRows:
    """Returns the survey of two sets of rows with the same file and label."""
    sums, maxs = (
        [first if second is None else second if first is None else how((first, second)) for first, second in pairs]
        for how, pairs in ((sum, zip(one.sums, other.sums, strict=True)), (max, zip(one.maxs, other.maxs, strict=True)))
    )
    signs, last = min(one.signs, other.signs), max(one.last, other.last)
    return replace(one, rows=one.rows + other.rows, signs=signs, last=last, sums=sums, maxs=maxs)
