"""Turns a batch of the table into blocks of a model's matrix, on either engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fairness.audits.assess.interface import Probabilities, RowReader, RowValues, Variable
from fairness.audits.explain.features import Categories, Feature, Values
from fairness.core.wording import listed, quoted
from fairness.engines.batch_columns import BatchColumn
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray, IntArray

# A block of this many numbers stays in the processor's cache, and is large enough to hide Python's overhead.
_BLOCK_NUMBERS, _MIN_BLOCK_ROWS = 300_000, 2_000


class Column(NamedTuple):
    """A column of a model. `feature` is a position among the features, and `level` names a group or a category.

    A `missing` column marks the rows that lack a number. For a category, that is the level with the empty name.
    """

    kind: Literal["intercept", "group", "target", "number", "missing", "level"]
    feature: int = -1
    level: str = ""


INTERCEPT, TARGET = Column("intercept"), Column("target")


@dataclass(frozen=True)
class Comparison:
    """A sensitive variable, with its reference. `position` is its place among the variables.

    `set_aside` are estimated groups that are not compared. They stay regressors, or they would count as the reference.
    """

    variable: Variable
    position: int
    reference: str
    set_aside: tuple[str, ...] = ()

    @classmethod
    def of(cls, variable: Variable, position: int) -> Self:
        """Returns the comparison with the reference that the user named, or else with the largest group."""
        set_aside = variable.probabilities.levels_set_aside if variable.probabilities else ()
        if len(variable.levels) < 2 and set_aside:
            raise InputError(
                f"{quoted(variable.name)} has fewer than two groups to compare, since the probabilities of "
                f"{listed(map(quoted, set_aside))} say too little, or expect fewer rows than min_group_size. Use more "
                "rows, or give several columns one name in group_probabilities."
            )
        if len(variable.levels) < 2:
            raise InputError(
                f"{quoted(variable.name)} has fewer than two groups with usable rows, so it has no gap to explain."
            )
        return cls(variable, position, variable.reference or variable.levels[int(np.argmax(variable.rows))], set_aside)

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_estimated(self) -> bool:
        """Whether the rows' groups are unknown, so that there are only their probabilities."""
        return self.variable.probabilities is not None and not self.variable.probabilities.are_certain

    @property
    def levels(self) -> list[str]:
        """The groups that are compared with the reference."""
        return [level for level in self.variable.levels if level != self.reference]

    @property
    def leading_columns(self) -> list[Column]:
        """The columns that every model of this variable starts with."""
        return [INTERCEPT, *(Column("group", level=level) for level in (*self.levels, *self.set_aside)), TARGET]

    @property
    def group_lines(self) -> slice:
        """Where `levels` stand among `leading_columns`."""
        return slice(1, len(self.variable.levels))

    @property
    def target_line(self) -> int:
        """Where the target stands among `leading_columns`."""
        return len(self.variable.levels) + len(self.set_aside)

    def rows_of(self, level: str) -> float:
        return self.variable.rows[self.variable.levels.index(level)]

    def group_matrix(self, batch: "Batch", rows: slice | IntArray) -> FloatArray:
        """Returns the indicators or the probabilities of some rows, with a line for `levels` and then `set_aside`."""
        if probabilities := batch.probabilities.get(self.position):
            return np.array([probabilities[level][rows] for level in (*self.levels, *self.set_aside)])
        compared = np.delete(np.arange(len(self.variable.levels)), self.variable.levels.index(self.reference))
        return np.asarray(batch.groups[self.position][rows] == compared[:, None], float)


class Block(NamedTuple):
    """Some rows of a model's matrix, laid out as `fairness.stats.regression` says. `rows` are their places."""

    matrix: FloatArray
    frequency: FloatArray
    weight: FloatArray
    rows: slice | IntArray


@dataclass(frozen=True)
class Batch:
    """The rows of a batch. `groups` has, for each variable, each row's level, or -1 for a row that is left out.

    `probabilities` has those of each level, by the position of a variable of `group_probabilities`.
    """

    target: FloatArray
    frequency: FloatArray
    weight: FloatArray
    groups: tuple[IntArray, ...]
    features: list[Values]
    probabilities: Mapping[int, Mapping[str, FloatArray]]

    def rows_in(self, comparison: Comparison) -> slice | IntArray:
        """Returns the places of the rows that a variable's model uses."""
        is_used = self.groups[comparison.position] >= 0
        return slice(None) if is_used.all() else np.flatnonzero(is_used)

    def blocks(self, comparison: Comparison, columns: Sequence[Column], origins: FloatArray) -> Iterator[Block]:
        """Yields the variable's rows in `columns`, which start with its leading ones, less their `origins`."""
        lines, last = {column: at for at, column in enumerate(columns)}, comparison.target_line
        # A level without a column is marked in a spare line.
        lines_of_levels = {
            feature: np.array([lines.get(Column("level", feature, level), len(columns)) for level in values.levels])
            for feature, values in enumerate(self.features)
            if isinstance(values, Categories)
        }
        used, size = self.rows_in(comparison), max(_BLOCK_NUMBERS // len(columns), _MIN_BLOCK_ROWS)
        for start in range(0, len(self.target[used]), size):
            rows = slice(start, start + size) if isinstance(used, slice) else used[start : start + size]
            target = self.target[rows]
            matrix = np.zeros((len(columns) + 1, len(target)))
            matrix[0], matrix[1:last] = 1, comparison.group_matrix(self, rows)
            matrix[last] = target - origins[last]
            for feature, values in enumerate(self.features):
                if isinstance(values, Categories):
                    matrix[lines_of_levels[feature][values.codes[rows]], np.arange(len(target))] = 1
                    continue
                numbers, line = values[rows], lines.get(Column("number", feature), len(columns))
                np.subtract(numbers, origins[line] if line < len(columns) else 0, out=matrix[line])
                if (is_missing := np.isnan(numbers)).any():
                    matrix[line, is_missing] = 0
                    matrix[lines.get(Column("missing", feature), len(columns))] = is_missing
            yield Block(matrix[:-1], self.frequency[rows], self.weight[rows], rows)


@dataclass(frozen=True)
class BatchReader:
    """Reads the batches that an engine gives for `columns`. With `explains_decision`, the target is the decision."""

    roles: RowReader
    features: tuple[Feature, ...]
    explains_decision: bool
    estimated: tuple[Probabilities, ...]

    @property
    def columns(self) -> dict[str, BatchColumn]:
        probabilities = {name: column for each in self.estimated for name, column in each.source.columns.items()}
        features = {f"feature{at}": feature.column for at, feature in enumerate(self.features)}
        return self.roles.columns | probabilities | features

    def read_roles(self, batch: pa.RecordBatch) -> tuple[RowValues, dict[int, dict[str, FloatArray]]]:
        """Returns the rows' values, whose `groups` end with the estimated variables, and the probabilities of those."""
        roles, probabilities = self.roles.read(batch), {}
        for each in self.estimated:
            codes, probabilities[len(roles.groups)] = each.read(batch, roles.usable)
            roles = replace(roles, groups=(*roles.groups, codes))
        return roles, probabilities

    def read(self, batch: pa.RecordBatch) -> Batch:
        roles, probabilities = self.read_roles(batch)
        features = [feature.read(batch[f"feature{at}"]) for at, feature in enumerate(self.features)]
        target = roles.decision.astype(float) if self.explains_decision else roles.prediction
        return Batch(target, roles.frequency, roles.weight, roles.groups, features, probabilities)
