"""Lists the values of a row that are summed with its probabilities, and writes each rate and mean in them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.local_scan.sums import term_values
from fairness.audits.assess.measures.applicable import metrics_for, why_unavailable
from fairness.audits.assess.measures.group_statistics import BOXES
from fairness.audits.assess.measures.metrics import LABELED, Mean, Share
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.shared.reading import RowValues
from fairness.audits.assess.summary import OUTCOMES, UNLABELED, SumKey, Summary, Term, divide
from fairness.stats.estimate import FloatArray, IntArray
from fairness.stats.group_probabilities import Ratio

# The first values mark a row's box of the confusion table, in the order of decision and then outcome.
BOX_COUNT = 2 * OUTCOMES


def box_of(rows: Rows, values: RowValues) -> IntArray:
    """Returns the position of each row's box of the confusion table."""
    return np.asarray(values.decision * OUTCOMES + rows.outcome)


@dataclass(frozen=True)
class SummedTerm:
    """A term of a mean. It is read as `source`, and summed less `center` so that a large amount keeps its digits."""

    key: SumKey
    source: SumKey
    labeled_only: bool
    center: float


@dataclass(frozen=True)
class RowTerms:
    """The values that follow the boxes. It can be sent to Spark's executors."""

    terms: tuple[SummedTerm, ...]

    @classmethod
    def of(cls, summary: Summary, settings: AssessSettings) -> Self:
        """Returns the terms of the means that an assessment with this Summary reports."""
        design, sums, everyone = summary.design, summary.sums, next(iter(summary.variables.values()))
        means = {
            metric.formula.term: metric.formula
            for metric in metrics_for(design, settings).values()
            if isinstance(metric.formula, Mean) and not why_unavailable(metric, summary, settings)
        }
        terms = []
        for key, mean in means.items():
            overall = divide(*(mean.total(sums[each])[everyone].sum() for each in (key, Term.WEIGHT)))
            is_amount = design.scale is not None or not design.classifies
            # The first scan has found out whether a decision is wrong exactly where it is wrong about the event.
            is_binary = key == Term.MISCLASSIFIED and np.array_equal(sums[key], sums[Term.SQUARED_ERROR])
            source = Term.SQUARED_ERROR if is_binary and design.hard_decisions else key
            terms.append(SummedTerm(key, source, mean.labeled_only, float(np.nan_to_num(overall)) * is_amount))
        return cls(tuple(terms))

    def read(self, rows: Rows, values: RowValues) -> FloatArray:
        """Returns a line for each box and term, with the rows across. A row that does not count has 0."""
        boxes = (box_of(rows, values) == np.arange(BOX_COUNT)[:, None]) & values.usable
        labeled = values.usable & (rows.outcome != UNLABELED)
        terms = (
            np.where(labeled if term.labeled_only else values.usable, term_values(rows, term.source) - term.center, 0)
            for term in self.terms
        )
        return np.array([*boxes, *terms], np.float64)

    def position(self, key: SumKey) -> int:
        """Returns a term's place among the values."""
        return BOX_COUNT + [term.key for term in self.terms].index(key)

    def as_ratio(self, formula: Share | Mean) -> tuple[Ratio, float]:
        """Returns a rate or a mean as a ratio of the values, and the number to add to that ratio."""
        if isinstance(formula, Share):
            return Ratio(self._boxes(formula.of), self._boxes(formula.among)), 0
        numerator, at = self._boxes(()), self.position(formula.term)
        numerator[at] = formula.sign
        denominator = self._boxes(LABELED if formula.labeled_only else tuple(BOXES))
        return Ratio(numerator, denominator), formula.sign * self.terms[at - BOX_COUNT].center

    def _boxes(self, names: tuple[str, ...]) -> FloatArray:
        """Returns the combination of the values that is 1 for a row in one of these boxes."""
        combination = np.zeros(BOX_COUNT + len(self.terms))
        combination[[BOXES[name][0] * OUTCOMES + BOXES[name][1] for name in names]] = 1
        return combination
