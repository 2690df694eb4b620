"""The Summary: all that an assessment knows of its table, in a size that does not grow with the rows.

An engine's scan builds it, and every figure of the assessment is a NumPy function of it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fairness.audits.assess.score_scale import Grid, ScoreScale
from fairness.core.findings import Finding
from fairness.scoring.request import Task
from fairness.stats.estimate import BoolArray, FloatArray, IntArray, PerGroup

# The last axis of every sum. A regression keeps its labelled rows under NON_EVENT.
NON_EVENT, EVENT, UNLABELED = 0, 1, 2
OUTCOMES = 3
# The width of a bin in the calibration table.
CALIBRATION_STEP = 0.1
# Sums differ in their last digits with the order of the rows. Closer than this, two values are tied.
TIE = 1e-12
# Probabilities are kept this far from 0 and 1 in the log loss, which would otherwise be infinite.
LOG_LOSS_CLIP = 1e-10
LEFT_OUT_REASONS = {
    "missing_prediction": "a missing prediction",
    "no_weight": "a zero or missing weight",
    "no_frequency": "a zero or missing frequency",
}


class Term(StrEnum):
    """A quantity of each row that a Summary adds up. Below, p is the prediction and y the response.

    A row counts `frequency` times in every sum, and from SCORE on it is also multiplied by its weight.
    """

    ROWS = "rows"  # 1
    WEIGHT = "weight"
    WEIGHT_SQUARED = "weight_squared"
    UNMATCHED = "unmatched"  # with a join: 1 if the row has no partner
    # Where the cutoff varies, the first three again for the rows that are predicted as the event:
    SELECTED_ROWS = "selected_rows"
    SELECTED_WEIGHT = "selected_weight"
    SELECTED_WEIGHT_SQUARED = "selected_weight_squared"
    SCORE = "score"  # p: the event's probability, a score times `Design.sign`, or the predicted amount
    # With a response:
    SQUARED_ERROR = "squared_error"  # (p - y)^2, averaged over the classes if each has a probability
    # In a classification with a response:
    MISCLASSIFIED = "misclassified"  # 1 if the likeliest class is not the true one
    LOG_LOSS = "log_loss"  # -ln(probability of the true class)
    # In a regression with a response:
    RESPONSE = "response_sum"  # y
    ERROR = "error"  # p - y
    ABSOLUTE_ERROR = "absolute_error"  # |p - y|
    SQUARED_LOG_ERROR = "squared_log_error"  # (ln(1 + p) - ln(1 + y))^2
    WITHOUT_LOGARITHM = "without_logarithm"  # 1 if p or y is -1 or less


@dataclass(frozen=True)
class ClassProbability:
    """The term for the probability of a class other than the event, by its position in `Design.predicted`."""

    position: int

    def __str__(self) -> str:
        return f"sum_p{self.position}"


# A key of `Summary.sums`. Its `str` is the name of its column in a scan.
SumKey = Term | ClassProbability
# The terms that are summed for each cell, and not only for each group.
CELL_TERMS = (Term.ROWS, Term.WEIGHT, Term.WEIGHT_SQUARED, Term.SCORE)


@dataclass(frozen=True)
class Design:
    """The task and the columns that were assessed, by the table's own names.

    `event_position` is the position in `predicted` of the event's probability. `hard_decisions` says that the one
    predicted column holds class labels, which are scored 1 for the event and 0 otherwise. `single_precision` says
    that the scores are 32-bit floats. `looks_like_classes` marks a regression that was inferred, not asked for, and
    whose values are a few whole numbers.

    `event` is written for a reader, as `30 or 90` if several values are the event. If each of those has a probability,
    `summed_positions` says which add up to the event's. `scale` is set for a score that is no probability, and
    `favorable_decisions` for recorded decisions. `cutoff_varies` says that a column marks the rows that are predicted
    as the event, since the top of each job has a cutoff of its own.
    """

    task: Task
    response: str | None
    event: str | None
    predicted: tuple[str, ...]
    event_position: int
    hard_decisions: bool
    single_precision: bool
    looks_like_classes: bool = False
    summed_positions: tuple[int, ...] = ()
    scale: ScoreScale | None = None
    favorable_decisions: tuple[str, ...] = ()
    cutoff_varies: bool = False

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    @property
    def has_probabilities(self) -> bool:
        """Whether the predictions are probabilities, as opposed to scores, decisions or amounts."""
        return self.classifies and not self.hard_decisions and self.scale is None

    @property
    def has_one_probability(self) -> bool:
        """Whether the only prediction is the probability of the event."""
        return self.has_probabilities and len(self.predicted) == 1

    @property
    def sign(self) -> int:
        """-1 if a higher score means the non-event, and otherwise 1.

        A Summary holds each score times this, so that in its cells a higher number always means the event.
        """
        return self.scale.sign if self.scale else 1

    @property
    def prediction_terms(self) -> list[SumKey]:
        """The term under which each column of `predicted` is summed."""
        own = None if self.summed_positions else self.event_position
        return [Term.SCORE if at == own else ClassProbability(at) for at in range(len(self.predicted))]

    def curve_cutoffs(self, roc_step: float, cutoff: float) -> FloatArray:
        """Returns the cutoffs of the ROC curve in the user's units. At the first, every row is predicted as the event.

        For a score they are the round edges of its scale, and the actual cutoff.
        """
        if self.scale is None:
            return Grid(roc_step).cutoffs
        edges = self.scale.edges[:: self.sign][:-1]
        return np.union1d(edges, [] if self.cutoff_varies else [cutoff])[:: self.sign]

    def decision_cutoff(self, cutoff: float) -> float:
        """Returns the score from which a row is predicted as the event. Hard decisions ignore the setting `cutoff`."""
        return 0.5 if self.hard_decisions else cutoff

    def as_stored(self, cutoffs: ArrayLike) -> FloatArray:
        """Returns the least number in a cell that each cutoff predicts as the event.

        It is at the scores' precision, so that a 32-bit 0.7 meets a cutoff of 0.7. If a higher score means the
        non-event, a score at the cutoff is a non-event, so the event starts just beyond it.
        """
        stored = np.asarray(cutoffs, dtype=np.float32 if self.single_precision else None).astype(np.float64)
        return stored if self.sign > 0 else np.nextafter(-stored, np.inf)


@dataclass(frozen=True)
class Group:
    """The rows that share a level of a sensitive variable, a value of `by` and a value of the control variable.

    `missing` marks rows without a sensitive value, and `too_small` a group under `min_group_size`.
    `parts` are the levels that an intersection's level is made of. `note` says which spellings were joined.
    `named_missing` marks the group that `missing_level` makes of rows without a value, and its intersections.
    `too_uncertain` marks a group whose probabilities say too little about who is in it.
    """

    variable: str
    level: str
    missing: bool = False
    note: str = ""
    too_small: bool = False
    by_value: str | None = None
    stratum: str | None = None
    parts: tuple[str, ...] = ()
    named_missing: bool = False
    # The input's digest is made of the groups' `repr`, and has to stay the same from release to release.
    too_uncertain: bool = field(default=False, repr=False)

    @property
    def compared(self) -> bool:
        """Whether the group takes part in gaps and checks."""
        return not (self.missing or self.too_small or self.too_uncertain)


@dataclass(frozen=True)
class Cells:
    """A histogram of each group's scores. A cell is one bin, and cells are ordered by group and then by score.

    `low` and `high` are the least and greatest score in the cell. If they are equal, the cell holds tied rows.
    The other arrays are the sums of `CELL_TERMS`, with the shape (cells, outcomes).
    """

    group: IntArray
    low: FloatArray
    high: FloatArray
    rows: FloatArray
    weight: FloatArray
    weight_squared: FloatArray
    score: FloatArray

    def __len__(self) -> int:
        return len(self.group)

    def take(self, which: IntArray | BoolArray | slice) -> "Cells":
        return Cells(*(getattr(self, column.name)[which] for column in fields(self)))

    def followed_by(self, other: "Cells") -> "Cells":
        """Returns these cells and then the others, which the caller has to put in order."""
        names = [column.name for column in fields(self)]
        return Cells(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))

    def joined(self, keys: IntArray) -> tuple["Cells", IntArray]:
        """Joins each run of a group's neighbouring cells that have the same key. Returns the new cells and keys."""
        starts = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(self.group, prepend=-1))
        sums = (np.add.reduceat(getattr(self, term), starts) for term in CELL_TERMS)
        return Cells(self.group[starts], self.low[starts], np.maximum.reduceat(self.high, starts), *sums), keys[starts]

    def spans(self, groups: int) -> Iterator[slice]:
        """Returns the slice of each group's cells."""
        starts = np.searchsorted(self.group, np.arange(groups + 1)).tolist()
        return map(slice, starts[:-1], starts[1:])

    @cached_property
    def is_open(self) -> BoolArray:
        """Whether each cell holds several distinct scores, so that the order of its rows is unknown."""
        return self.low < self.high

    @property
    def hold_only_0_and_1(self) -> bool:
        """Whether every score is exactly 0 or 1."""
        return not self.is_open.any() and bool(np.isin(self.low, (0, 1)).all())


@dataclass(frozen=True)
class Moments(PerGroup):
    """Sums of the powers of a per-row term x, per group and outcome. `center` has one value per group.

    `first`, `second` and `third` sum the powers of x - center without weights, and so give the shape of x.
    `weighted_second` sums the squares with the weights. `reweighted_first` and `reweighted_second` use the squared
    weights, for the variance of a weighted mean.
    """

    center: FloatArray
    first: FloatArray
    second: FloatArray
    third: FloatArray
    weighted_second: FloatArray
    reweighted_first: FloatArray
    reweighted_second: FloatArray


@dataclass(frozen=True)
class Summary:
    """The sums of a table's rows, per group and per range of scores.

    `sums` and `left_out`, the rows that could not be assessed by reason, have the shape (groups, outcomes).
    `cutoffs` are those that no cell reaches across, so that counts at them are exact. It is None if every cell holds
    a single score, which makes every cutoff exact.
    `notes` are what scoring and the scan found unusual, for the findings.
    `moments` belong to the sums of the same key. Two classes without weights need none, since the cells give them.
    `strata` has a group for each group and value of the control variable. It is exact at the decision cutoff only.
    `crossings` gives the variables that each intersection is made of.
    `skipped` counts, by reason, the rows that could not be read and so belong to no group.
    `skipped_by` splits them by their value of `by`, which is None where it cannot be read.
    `placeholder` names the variable with a single group that was scanned for want of any other. It is never shown.
    """

    is_estimated: ClassVar[bool] = False

    design: Design
    groups: tuple[Group, ...]
    sums: Mapping[SumKey, FloatArray]
    left_out: Mapping[str, FloatArray]
    cells: Cells
    cutoffs: frozenset[float] | None
    notes: tuple[Finding, ...] = ()
    moments: Mapping[SumKey, Moments] = field(default_factory=dict)
    strata: "Summary | None" = None
    crossings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    skipped: Mapping[str, int] = field(default_factory=dict)
    skipped_by: Mapping[str | None, Mapping[str, int]] = field(default_factory=dict)
    placeholder: str | None = None

    def as_counts(self, rows: ArrayLike) -> np.ndarray:
        """Returns numbers of rows in the type that the result tables give them."""
        return np.asarray(rows).astype(np.int64)

    def between(self, cutoffs: FloatArray, term: Term) -> FloatArray:
        """Returns the sum of one of `CELL_TERMS` per group, range of scores and outcome.

        The cutoffs are in the user's units, and in the order of `Design.curve_cutoffs`. Range k has the rows that are
        predicted as the event at cutoff k, but not at the next. Raises ValueError for a cutoff that is not exact.
        """
        if self.cutoffs is not None and (inexact := set(cutoffs[1:].tolist()) - self.cutoffs):
            raise ValueError(
                f"This Summary is not exact at the cutoff {min(inexact)}. Scan the table with that cutoff."
            )
        ranges = np.searchsorted(self.design.as_stored(cutoffs[1:]), self.cells.low, side="right")
        slots = self.cells.group * len(cutoffs) + ranges
        sums = add_up(getattr(self.cells, term), slots, len(self.groups) * len(cutoffs))
        return sums.reshape(len(self.groups), len(cutoffs), OUTCOMES)

    def decided(self, cutoff: float, term: Term) -> FloatArray:
        """Returns the rows, weight or squared weight per group, predicted outcome (NON_EVENT or EVENT) and outcome."""
        if not self.design.cutoff_varies:
            return self.between(np.array([np.nan, self.design.decision_cutoff(cutoff)]), term)
        selected = self.sums.get(Term(f"selected_{term}"), self.sums[Term.SELECTED_ROWS])
        all_selected = self.sums[Term.SELECTED_ROWS] == self.sums[Term.ROWS]
        return np.stack([np.where(all_selected, 0, np.maximum(self.sums[term] - selected, 0)), selected], axis=1)

    def take(self, positions: IntArray) -> "Summary":
        """Returns the Summary of the groups at these positions, which must be in rising order."""
        places = np.full(len(self.groups), -1)
        places[positions] = np.arange(len(positions))
        cells = self.cells.take(places[self.cells.group] >= 0)
        return replace(
            self,
            groups=tuple(self.groups[at] for at in positions),
            sums={name: values[positions] for name, values in self.sums.items()},
            moments={name: moments.take(positions) for name, moments in self.moments.items()},
            left_out={reason: rows[positions] for reason, rows in self.left_out.items()},
            cells=replace(cells, group=places[cells.group]),
        )

    def as_one_group(self) -> "Summary":
        """Returns the sums and cells of all rows together. Cells of different groups are ranked by their midpoints."""
        everyone = self.take(next(iter(self.variables.values())))
        cells = everyone.cells
        middles, index = np.unique((cells.low + cells.high) / 2, return_inverse=True)
        per_cell = (add_up(getattr(cells, term), index, len(middles)) for term in CELL_TERMS)
        return Summary(
            self.design,
            (Group("", ""),),
            {name: sums.sum(axis=0, keepdims=True) for name, sums in everyone.sums.items()},
            {reason: rows.sum(axis=0, keepdims=True) for reason, rows in everyone.left_out.items()},
            Cells(np.zeros(len(middles), np.int64), middles, middles, *per_cell),
            self.cutoffs,
        )

    @cached_property
    def rows_used(self) -> FloatArray:
        """The rows of each group that were assessed."""
        return np.asarray(self.sums[Term.ROWS].sum(axis=1))

    @cached_property
    def unmatched(self) -> FloatArray | None:
        """The assessed rows of each group that have no partner in `join_table`, or None without a join."""
        return np.asarray(self.sums[Term.UNMATCHED].sum(axis=1)) if Term.UNMATCHED in self.sums else None

    @cached_property
    def all_left_out(self) -> FloatArray:
        """The rows that were left out for any reason, per group and outcome."""
        return np.asarray(np.sum(list(self.left_out.values()), axis=0))

    @cached_property
    def rows_read(self) -> FloatArray:
        """The rows of each group that were assessed or left out. Skipped rows belong to no group."""
        return np.asarray(self.rows_used + self.all_left_out.sum(axis=1))

    @cached_property
    def rows_unknown(self) -> FloatArray:
        """The rows of each group that were assessed without a sensitive value, under whatever name they are listed."""
        return np.asarray(self.rows_used * [group.missing or group.named_missing for group in self.groups])

    def unweighted_mean(self, name: SumKey) -> FloatArray:
        """Returns the unweighted mean of a regression's term in each group, or 0 where no row has that term."""
        outcomes = slice(None) if name == Term.SCORE else [NON_EVENT]
        sums, rows = (values[:, outcomes].sum(axis=1) for values in (self.moments[name].first, self.sums[Term.ROWS]))
        return self.moments[name].center + np.nan_to_num(divide(sums, rows))

    def rows_by_level(self, variable: str) -> dict[str, float]:
        """Returns the number of assessed rows in each level of a variable, over all values of `by`."""
        rows: dict[str, float] = {}
        for at in self.variables[variable]:
            rows[self.groups[at].level] = rows.get(self.groups[at].level, 0) + self.rows_used[at]
        return rows

    @cached_property
    def variables(self) -> dict[str, IntArray]:
        """The positions of each variable's groups."""
        positions: dict[str, list[int]] = {}
        for position, group in enumerate(self.groups):
            positions.setdefault(group.variable, []).append(position)
        return {variable: np.array(found) for variable, found in positions.items()}


def add_up(values: FloatArray, index: IntArray, size: int) -> FloatArray:
    """Sums the rows of `values` that share an index."""
    if values.ndim == 1:
        return np.bincount(index, values, size).astype(np.float64)
    return np.stack([add_up(column, index, size) for column in values.T], axis=-1)


def divide(numerator: ArrayLike, denominator: ArrayLike) -> FloatArray:
    """Returns the quotient, which is NaN, never infinity, where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.not_equal(denominator, 0), np.divide(numerator, denominator), np.nan)
