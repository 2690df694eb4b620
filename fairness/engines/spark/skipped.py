"""Counts the rows that `bad_rows=skip` leaves out, by reason and by group."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from fairness.core.text_values import level_key
from fairness.tables.row_errors import SKIP_REASONS
from fairness.tables.schema import Field
from fairness.tables.skipped import MAX_SKIPPED_VALUES, SkippedValue, with_unreadable

# A row's kind of fault, and the positions of its number columns that hold text.
KIND, UNREADABLE = "__kind", "__unreadable"


@dataclass(frozen=True)
class SkippedRows:
    """The rows that were left out. `frame` has the table's own columns, followed by KIND and UNREADABLE.

    A row counts as often as its `frequency` says. It counts once if that is no number from 1 up, if the row is
    malformed, so that its fields may have shifted, or if it is a totals row, whose frequency repeats the others.
    """

    frame: DataFrame
    frequency: Field | None = None

    def where(self, condition: Column, named: Collection[int]) -> "SkippedRows":
        """Returns the rows that may meet `condition`, which reads the columns at the positions `named`."""
        cannot_tell = f"{KIND} != 'number' OR {_any_unreadable(named)}"
        return replace(self, frame=self.frame.where(sf.when(sf.expr(cannot_tell), True).otherwise(condition)))

    def counts(self) -> dict[str, int]:
        """Returns the number of rows for each reason."""
        counted = self._by_position().groupBy(KIND).agg(self._count())
        return {SKIP_REASONS[kind]: int(rows) for kind, rows in sorted(counted.collect())}

    def by_value(self, position: int, text: str, counts: dict[str, int]) -> list[SkippedValue]:
        """Splits `counts` by the column at `position`. `text` is the SQL for its value, over columns c0, c1, ..."""
        readable = f"{KIND} != 'totals' AND NOT {_any_unreadable([position])}"
        counted = self._by_position().where(readable).groupBy(sf.expr(text).alias("text"), KIND).agg(self._count())
        found = [
            SkippedValue(value, kind == "number", SKIP_REASONS[kind], int(rows))
            for value, kind, rows in counted.orderBy(sf.desc("count"), "text").limit(MAX_SKIPPED_VALUES).collect()
        ]
        return with_unreadable(found, counts)

    def _by_position(self) -> DataFrame:
        return self.frame.toDF(*(f"c{place}" for place in range(len(self.frame.columns) - 2)), KIND, UNREADABLE)

    def _count(self) -> Column:
        """Returns the aggregate `count`: the number of rows that a group of skipped rows stands for."""
        if self.frequency is None:
            return sf.count("*").alias("count")
        given = f"try_cast(c{self.frequency.as_typed_position} AS double)"
        is_readable = f"{KIND} = 'number' AND {given} >= 1 AND {given} < double('inf')"
        return sf.expr(f"sum(if({is_readable}, double(floor({given})), 1))").alias("count")


def positions_named(condition: str, names: list[str]) -> list[int]:
    """Returns the positions of the columns that `condition` may read."""
    folded = level_key(condition.replace("``", "`"))
    return [position for position, name in enumerate(names) if level_key(name) in folded]


def _any_unreadable(positions: Collection[int]) -> str:
    """Returns SQL for whether any number column at `positions` holds text in this row."""
    return f"({' OR '.join(f'array_contains({UNREADABLE}, {position})' for position in positions) or 'false'})"
