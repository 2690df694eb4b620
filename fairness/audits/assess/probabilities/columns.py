"""Reads a variable's probabilities from a batch, and refuses numbers that are no probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.probabilities.settings import REMAINDER
from fairness.audits.assess.scan.cell_numbers import ROUNDING
from fairness.audits.assess.settings import GroupSettings
from fairness.core.text_values import MISSING_LEVEL
from fairness.core.wording import counted, listed, quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray

# A probability that was rounded to two decimals is off by at most this much.
_ROUNDED_BY = 0.005
# The places of the two unnamed groups, which follow the named ones.
REMAINDER_AT, MISSING_AT = -2, -1


@dataclass(frozen=True)
class Survey:
    """What was seen of a variable's probabilities. Counts include frequencies.

    Attributes:
        low: The least value in each column, and `high` the greatest.
        highest: The highest probability of each group.
        largest_sum: The most that a row's probabilities add up to.
        over_one: The rows that add up to more than rounding explains, and `under_one` those that add up to less.
        all_zero: The rows in which every probability is 0.
        incomplete: The rows that have some probabilities and lack others.
    """

    low: FloatArray
    high: FloatArray
    highest: FloatArray
    largest_sum: float
    over_one: float
    under_one: float
    all_zero: float
    incomplete: float

    def __add__(self, other: Self) -> Self:
        return type(self)(
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            np.fmax(self.highest, other.highest),
            max(self.largest_sum, other.largest_sum),
            self.over_one + other.over_one,
            self.under_one + other.under_one,
            self.all_zero + other.all_zero,
            self.incomplete + other.incomplete,
        )


@dataclass(frozen=True)
class ProbabilityColumns:
    """The columns of one variable. It can be sent to Spark's executors.

    Attributes:
        levels: The named groups, then the remainder, and then the rows without probabilities.
        columns: The columns to ask the engine for, by their names in a batch.
        group_of: The position in `levels` to which each column adds.
    """

    variable: str
    levels: tuple[str, ...]
    columns: dict[str, BatchColumn]
    group_of: tuple[int, ...]

    @classmethod
    def all_of(cls, table: Table, settings: GroupSettings) -> list[Self]:
        """Returns the columns of each variable in `group_probabilities`."""
        found = []
        for number, (variable, groups) in enumerate(settings.group_probabilities.items()):
            named = [(group, name) for group, names in enumerate(groups.values()) for name in names]
            fields = (table.field(name, "group_probabilities") for _, name in named)
            columns = {
                f"probability{number}_{at}": BatchColumn.numbers(field, "group_probabilities")
                for at, field in enumerate(fields)
            }
            levels = (*groups, REMAINDER, settings.missing_level or MISSING_LEVEL)
            found.append(cls(variable, levels, columns, tuple(group for group, _ in named)))
        return found

    def read(self, batch: pa.RecordBatch | pa.Table) -> FloatArray:
        """Returns a line of probabilities for each of `levels`, with the rows across. Every row adds up to 1.

        Nothing is rescaled, so rounding can make the remainder slightly negative.
        """
        given = self._given(batch)
        is_missing, found = np.isnan(given).any(axis=0), np.zeros((len(self.levels), given.shape[1]))
        for group, column in zip(self.group_of, given, strict=True):
            # A value beyond the range is refused after the pass, and until then must not overflow.
            found[group] += np.where(is_missing, 0, np.clip(column, 0, 1))
        found[MISSING_AT] = is_missing
        found[REMAINDER_AT] = 1 - found.sum(axis=0)
        return found

    def survey(self, batch: pa.RecordBatch, probabilities: FloatArray, frequency: FloatArray) -> Survey:
        """Returns what is to be seen in a batch, whose `probabilities` come from `read`."""
        given, left = self._given(batch), probabilities[REMAINDER_AT]
        tolerance = _ROUNDED_BY * len(given) + ROUNDING

        def rows(which: BoolArray) -> float:
            return float(frequency[which].sum())

        return Survey(
            low=np.fmin.reduce(given, axis=1),
            high=np.fmax.reduce(given, axis=1),
            highest=probabilities.max(axis=1),
            largest_sum=float(1 - left.min()),
            over_one=rows(left < -tolerance),
            under_one=rows(left > tolerance),
            all_zero=rows(left == 1),
            incomplete=rows((probabilities[MISSING_AT] == 1) & ~np.isnan(given).all(axis=0)),
        )

    def refuse_bad_values(self, survey: Survey) -> None:
        """Raises an InputError unless each column holds probabilities, and no row adds up to more than 1."""
        names = [quoted(column.field.name) for column in self.columns.values()]
        if empty := [name for name, high in zip(names, survey.high, strict=True) if np.isnan(high)]:
            raise InputError(
                f"group_probabilities names {listed(empty)}, which no row has a value in. "
                "Check the column, and with join_table, that the keys match."
            )
        for name, low, high in zip(names, survey.low, survey.high, strict=True):
            if low < -ROUNDING or high > 1 + ROUNDING:
                are_percentages = survey.low.min() >= 0 and survey.high.max() <= 100
                remedy = (
                    "If these are percentages, divide each column by 100 first, for example with sql. In a text file, "
                    "they may also be written with a percent sign."
                    if are_percentages
                    else "If such a value stands for an unknown probability, make it a missing value."
                )
                raise InputError(
                    f"Column {name} of group_probabilities has values from {low:.6g} to {high:.6g}, "
                    f"but a probability lies between 0 and 1. {remedy}"
                )
        if survey.over_one:
            raise InputError(
                f"The probabilities of {self.variable} add up to more than 1 in {counted(survey.over_one, 'row')}, "
                f"and to as much as {survey.largest_sum:.4g}. Each person must belong to one group. Leave out a column "
                "that overlaps with the others, or give it as a variable of its own. If the values are rounded, they "
                "need two decimals or more."
            )

    def _given(self, batch: pa.RecordBatch | pa.Table) -> FloatArray:
        return np.array([np.asarray(batch[name]) for name in self.columns], np.float64)
