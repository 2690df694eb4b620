"""Builds the SQL that finds a text table's totals rows, by the signs that `tables/text/totals_signs.py` lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.core.logs import log_sql
from fairness.engines.spark.errors import raise_row_error_sql
from fairness.engines.spark.sql_text import literal
from fairness.tables.text import totals_signs
from fairness.tables.text.totals import COMPOUND_LABEL, TOTALS_LABEL
from fairness.tables.text.totals_signs import SurveyedRows, TotalsSearch, judge_labels


@dataclass(frozen=True)
class TotalsSurvey:
    """Recognises the totals rows of one part of a table. `texts` has the SQL for each of its columns."""

    search: TotalsSearch
    texts: Sequence[str]

    def unsurveyed_cases(self) -> list[str]:
        """Returns WHEN clauses that stop the scan at the first label."""
        return [f"WHEN {_is_label_sql(cell)} THEN {_stop_sql('total_label', cell)}" for cell in self._label_cells]

    def surveyed_cases(self, frame: DataFrame, numbers: Mapping[int, str]) -> list[str]:
        """Reads `frame` once, and returns WHEN clauses that give a totals row its fault.

        `numbers` has the SQL of the surveyed columns, with plain decimal marks.
        """
        cases = []
        for (at, stem), kind in judge_labels(self._survey(frame, numbers)).items():
            cell = self._label_cells[at]
            fault = f"array('totals', {cell}, file)" if kind == "totals" else _stop_sql(kind, cell)
            cases.append(f"WHEN {_is_label_sql(cell)} AND {_stem_sql(cell)} = {literal(stem)} THEN {fault}")
        return cases

    def _survey(self, frame: DataFrame, numbers: Mapping[int, str]) -> list[SurveyedRows]:
        """Returns the rows of each file, summed by their label."""
        has_blank = " OR ".join(f"coalesce(trim(c{place}), '') = ''" for place in self.search.always_filled) or "false"
        found = " ".join(
            f"WHEN {_is_label_sql(cell)} THEN struct({at} AS searched, {_stem_sql(cell)} AS stem, "
            f"int({cell} RLIKE {literal(COMPOUND_LABEL)}) + int({self._lacks_words_sql(places)}) "
            f"+ int({has_blank}) AS signs)"
            for at, (places, cell) in enumerate(zip(self.search.searched, self._label_cells, strict=True))
        )
        rows = frame.where("misshapen IS NULL").selectExpr(
            f"CASE {found} END AS label",
            "path AS file",
            "struct(block, monotonically_increasing_id()) AS at",
            *(f"try_cast({value} AS double) AS n{place}" for place, value in numbers.items()),
        )
        totals = ["count(*) AS rows", "min(label.signs) AS signs", "max(at) AS last"]
        totals += [f"array({', '.join(f'{how}(n{place})' for place in numbers)}) AS {how}s" for how in ("sum", "max")]
        log_sql("the survey of totals rows", found, *totals)
        groups = rows.groupBy("file", "label.searched", "label.stem").agg(*map(sf.expr, totals)).collect()
        return [SurveyedRows(**group.asDict()) for group in groups]

    def _lacks_words_sql(self, places: Sequence[int]) -> str:
        """Returns SQL for whether the first filled column of `places` has no words in the sample."""
        return f"CASE {' '.join(f'WHEN c{at} IS NOT NULL THEN {self.search.lacks_words(at)}' for at in places)} END"

    @cached_property
    def _label_cells(self) -> list[str]:
        """SQL for the first filled cell of each searched set."""
        return [f"coalesce({', '.join(self.texts[place] for place in places)})" for places in self.search.searched]


def _is_label_sql(cell: str) -> str:
    """Returns SQL for whether a cell is a totals label. The length comes first, being far cheaper than the pattern."""
    has_length = f"octet_length({cell}) BETWEEN {totals_signs.MIN_LABEL_BYTES} AND {totals_signs.MAX_LABEL_BYTES}"
    return f"{has_length} AND {cell} RLIKE {literal(TOTALS_LABEL.pattern)}"


def _stem_sql(cell: str) -> str:
    """Returns SQL for the label without what follows it, as in "Total (n = 12)"."""
    return f"lower(trim(regexp_extract({cell}, '{totals_signs.STEM_PATTERN}', 0)))"


def _stop_sql(kind: str, cell: str) -> str:
    """Returns SQL that stops the scan with a RowError which names the label and its file."""
    return raise_row_error_sql(f"'{kind}'", "''", cell, "file")
