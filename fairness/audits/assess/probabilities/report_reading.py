"""Reads the group that a row reports of itself, and counts it against the row's probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.probabilities.columns import MISSING_AT, ProbabilityColumns
from fairness.audits.assess.probabilities.settings import REMAINDER, self_reported_column
from fairness.audits.assess.scan.pools import by_key, level_named
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import add_up
from fairness.core.text_values import MISSING_LEVEL, is_missing_mark, level_key
from fairness.core.wording import listed, quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray, IntArray

BINS = 10
NOT_REPORTED = -1
# A finding cites this many of the values that name no group. A column of IDs has one for every row.
_MAX_EXAMPLES = 6


@dataclass(frozen=True)
class Reports:
    """Counts of the rows that report a group.

    Attributes:
        calibration: Per reported group, group and bin of its probability b: the sums of 1, b and b^2.
        other_values: The first values, in the order of the alphabet, that name none of the groups.
    """

    calibration: FloatArray
    other_values: tuple[str, ...]

    def __add__(self, other: Self) -> Self:
        values = sorted({*self.other_values, *other.other_values})[:_MAX_EXAMPLES]
        return type(self)(self.calibration + other.calibration, tuple(values))


@dataclass(frozen=True)
class ReportReader:
    """Reads one variable's column in `self_reported`. It can be sent to Spark's executors."""

    columns: dict[str, BatchColumn]
    levels: tuple[str, ...]
    meanings: Mapping[str, str]

    @classmethod
    def of(cls, table: Table, probabilities: ProbabilityColumns, settings: AssessSettings) -> Self | None:
        """Returns the reader of the variable's column, or None if it has none. `pool` gives values their groups."""
        if (column := self_reported_column(settings, probabilities.variable)) is None:
            return None
        meanings = by_key([*probabilities.levels[:MISSING_AT], MISSING_LEVEL])
        pools = next((each for name, each in settings.pool.items() if level_key(name) == level_key(column)), {})
        for pool, values in pools.items():
            if level_key(pool) not in meanings:
                raise InputError(
                    f"The pool {quoted(pool)} of {column} is no group of {probabilities.variable}. "
                    f"Name it as one of {listed(map(quoted, dict.fromkeys(meanings.values())), most=20)}."
                )
            meanings |= dict.fromkeys(map(level_key, values), meanings[level_key(pool)])
        name = f"report_of_{next(iter(probabilities.columns))}"
        return cls({name: BatchColumn.text(table.field(column, "self_reported"))}, probabilities.levels, meanings)

    def read(self, batch: pa.RecordBatch, probabilities: FloatArray, frequency: FloatArray) -> tuple[IntArray, Reports]:
        """Returns the position of each row's reported group, or NOT_REPORTED, and the counts.

        A value that names none of the groups gets the remainder's position. Rows with a `frequency` of 0 do not count.
        """
        groups, coded = len(self.levels), batch[next(iter(self.columns))].fill_null("").dictionary_encode()
        texts, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        meanings = list(map(self._meaning, texts))
        places = {level: at for at, level in enumerate(self.levels)} | {MISSING_LEVEL: NOT_REPORTED}
        positions = np.array([places[REMAINDER if level is None else level] for level in meanings])
        reported = np.where(frequency > 0, positions[codes], NOT_REPORTED)
        others = sorted({texts[code].strip() for code in np.unique(codes[frequency > 0]) if meanings[code] is None})

        at = np.flatnonzero(reported != NOT_REPORTED)
        given = probabilities[:, at]
        # Rounded, so that 0.3 falls into the bin that starts there, also if it is stored in 32 bits.
        bins = np.clip(np.round(given * BINS, 5), 0, BINS - 1).astype(np.int64)
        slots = ((reported[at] * groups + np.arange(groups)[:, None]) * BINS + bins).ravel()
        powers = np.column_stack([(frequency[at] * given**power).ravel() for power in range(3)])
        sums = add_up(powers, slots, groups * groups * BINS).reshape(groups, groups, BINS, 3)
        return reported, Reports(sums, tuple(others[:_MAX_EXAMPLES]))

    def _meaning(self, text: str) -> str | None:
        """Returns the level that a value stands for, which is MISSING_LEVEL for no answer, or None if it names none."""
        return level_named(text, self.meanings) or (MISSING_LEVEL if is_missing_mark(text) else None)
