"""Turns a variable's sums into the Summary that an estimator implies, so that the usual formulas give its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fairness.audits.assess.probabilities.columns import MISSING_AT, REMAINDER_AT
from fairness.audits.assess.probabilities.row_terms import BOX_COUNT
from fairness.audits.assess.probabilities.scanning import PartSums, ScannedVariable
from fairness.audits.assess.scan.counts import LEFT_OUT
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import NON_EVENT, OUTCOMES, UNLABELED, Group, SumKey, Summary, Term, divide
from fairness.stats.estimate import MIN_ROWS, BoolArray, FloatArray, IntArray
from fairness.stats.group_probabilities import Estimator, Fit

# Expected rows differ in their last digits with the order of the rows, and a comparison looks for equal counts.
_COUNT_DECIMALS = 6
# A group whose rows are worth this share of known ones, or more, is merely small if it has few.
_WELL_KNOWN = 0.5


@dataclass(frozen=True)
class EstimatedSummary(Summary):
    """The Summary of groups that are known only as probabilities. It has no cells, and its rows are expected numbers.

    `confusion` has what `decided` returns, for the rows and the weight.
    """

    is_estimated: ClassVar[bool] = True

    confusion: Mapping[Term, FloatArray] = field(default_factory=dict)

    def as_counts(self, rows: ArrayLike) -> np.ndarray:
        return np.round(np.asarray(rows, np.float64), _COUNT_DECIMALS)

    def decided(self, cutoff: float, term: Term) -> FloatArray:
        return self.confusion[term]


@dataclass(frozen=True)
class EstimatedPart:
    """One variable in one value of `by`. `whole` is the ordinary Summary of the same rows.

    `stand_out` names the groups that differ so much that it shows, however little their probabilities say.
    """

    variable: ScannedVariable
    found: PartSums
    whole: Summary
    settings: AssessSettings
    stand_out: frozenset[str] = frozenset()

    @cached_property
    def is_used(self) -> BoolArray:
        """Marks the variable's levels that exist. There is no remainder if rounding explains all of it."""
        is_used = np.ones(len(self.variable.columns.levels), bool)
        is_used[REMAINDER_AT] = self.variable.found.survey.under_one > 0
        return is_used

    def fit(self, estimator: Estimator) -> Fit:
        """Returns an estimator on this part. Its arrays have an entry for each of the variable's levels."""
        return Fit(self.found.sums, estimator, self.is_used & (self.found.sums.weights > _least_weight(self.found)))

    @cached_property
    def _rows(self) -> FloatArray:
        """The expected rows per kind and level. They add up to the true ones, whatever rounding took away."""
        rows = self.found.rows if self.is_used[REMAINDER_AT] else self.found.rescaled_rows * self.is_used
        return np.asarray(np.maximum(np.round(rows, 2 * _COUNT_DECIMALS), 0))

    @cached_property
    def listed(self) -> IntArray:
        """The positions of the levels that have rows here. Without any rows, it is that of the missing level."""
        has_rows = np.flatnonzero(np.round(self._rows.sum(axis=0), _COUNT_DECIMALS) > 0)
        return has_rows if len(has_rows) else np.array([len(self.is_used) + MISSING_AT])

    @cached_property
    def equivalent_rows(self) -> FloatArray:
        """For each listed group, the number of known members that would make the linear estimate as precise."""
        return np.asarray((self.fit("linear").information * self._rows[:BOX_COUNT].sum(axis=0))[self.listed])

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """The listed groups. Those whose probabilities are too uninformative are set aside under either estimator."""
        columns, is_named = self.variable.columns, self.settings.missing_level is not None
        groups, rows = [], self._rows[:BOX_COUNT].sum(axis=0)[self.listed]
        for at, expected, equivalent in zip(self.listed, rows, self.equivalent_rows, strict=True):
            is_missing = columns.levels[at] == columns.levels[MISSING_AT]
            is_uninformative = bool(equivalent < min(MIN_ROWS, _WELL_KNOWN * expected))
            too_uncertain = is_uninformative and columns.levels[at] not in self.stand_out
            is_small = self.settings.min_group_size > 1 and bool(expected < self.settings.min_group_size)
            group = Group(
                columns.variable,
                columns.levels[at],
                missing=is_missing and not is_named,
                note="its probabilities are too uninformative" if too_uncertain else "",
                too_small=is_small and (is_named or not is_missing),
                by_value=self.whole.groups[0].by_value,
                named_missing=is_missing and is_named,
                too_uncertain=too_uncertain,
            )
            groups.append(group)
        return tuple(groups)

    def summary(self, fit: Fit) -> EstimatedSummary:
        """Returns the Summary whose weighted sums are the estimator's means times each group's expected weight."""
        at, sums = self.listed, self.found.sums

        def by_box(per_level: FloatArray) -> FloatArray:
            return np.asarray(per_level[:BOX_COUNT, at].T.reshape(-1, 2, OUTCOMES))

        totals = np.nan_to_num(fit.means * divide(sums.weights, fit.means[:BOX_COUNT].sum(axis=0)))
        confusion = {
            Term.ROWS: by_box(self._rows),
            Term.WEIGHT: by_box(totals),
            Term.WEIGHT_SQUARED: by_box(np.array([sums.cubes(one).sum(axis=(1, 2)) for one in np.eye(len(totals))])),
        }
        found: dict[SumKey, FloatArray] = {term: boxes.sum(axis=1) for term, boxes in confusion.items()}
        per_outcome = np.eye(OUTCOMES)[NON_EVENT]
        for term, total in zip(self.variable.terms.terms, totals[BOX_COUNT:, at], strict=True):
            weight = found[Term.WEIGHT][:, : UNLABELED if term.labeled_only else None].sum(axis=1)
            found[term.key] = np.outer(total + term.center * weight, per_outcome)
        if Term.UNMATCHED in self.whole.sums:
            found[Term.UNMATCHED] = np.outer(self.found.unmatched[at], per_outcome)
        if Term.WITHOUT_LOGARITHM in self.whole.sums:
            # A row without a logarithm could be in any group.
            found[Term.WITHOUT_LOGARITHM] = np.tile(self.whole.sums[Term.WITHOUT_LOGARITHM].sum(axis=0), (len(at), 1))
        left_out = self._rows[BOX_COUNT:, at].reshape(len(LEFT_OUT), OUTCOMES, -1).transpose(0, 2, 1)
        return EstimatedSummary(
            self.whole.design,
            self.groups,
            found,
            dict(zip(LEFT_OUT, left_out, strict=True)),
            self.whole.cells.take(slice(0)),
            cutoffs=frozenset(),
            skipped=self.whole.skipped,
            skipped_by=self.whole.skipped_by,
            confusion=confusion,
        )


def _least_weight(found: PartSums) -> float:
    """Returns the expected weight under which a group has only what rounding left over of 1."""
    return float(found.sums.weights.sum() * np.finfo(np.float64).eps * 16)


def part_of(variable: ScannedVariable, whole: Summary, settings: AssessSettings) -> EstimatedPart:
    """Returns the variable in the value of `by` that `whole` is the Summary of. It may have no rows."""
    parts, value = variable.found.parts, whole.groups[0].by_value
    if value in variable.by_values:
        return EstimatedPart(variable, parts[variable.by_values.index(value)], whole, settings)
    some = next(iter(parts.values()))
    no_sums = type(some.sums)(*map(np.zeros_like, vars(some.sums).values()))
    return EstimatedPart(variable, PartSums(no_sums, some.rows * 0, some.rows * 0, some.unmatched * 0), whole, settings)
