"""Gives each row's part in a rate or a mean of `group_metrics`, from the declarations that an assessment uses."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.sums import term_values
from fairness.audits.assess.measures.applicable import metrics_for
from fairness.audits.assess.measures.group_statistics import BOXES
from fairness.audits.assess.measures.metrics import (
    CLASSIFICATION,
    LOGARITHMS,
    NOT_SELECTED,
    REGRESSION,
    SELECTED,
    Mean,
    Metric,
    Share,
    needs_response,
)
from fairness.audits.assess.shared.reading import RowReader, RowValues
from fairness.audits.assess.shared.settings import RowAuditSettings
from fairness.audits.assess.summary import EVENT, NON_EVENT, UNLABELED, Design, Term
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray


@dataclass(frozen=True)
class RowMetric:
    """A metric that is the weighted mean of one value for each row that it counts. It can be sent to executors.

    Attributes:
        is_rate: Whether every value is 0 or 1.
        is_signed: Whether a value may be negative.
    """

    name: str
    label: str
    formula: Share | Mean
    is_rate: bool
    is_signed: bool

    def read(self, reader: RowReader, batch: pa.RecordBatch) -> tuple[RowValues, BoolArray, FloatArray]:
        """Returns what `reader` reads of the rows, whether each is in the metric's denominator, and its value."""
        rows = reader.rows_of(batch)
        values, formula = reader.values_of(rows), self.formula
        if isinstance(formula, Share):
            of, among = (_in_boxes(each, values.decision, rows.outcome) for each in (formula.of, formula.among))
            return values, values.usable & among, of.astype(np.float64)
        counted = values.usable & (rows.outcome != UNLABELED) if formula.labeled_only else values.usable
        if formula.term == Term.SQUARED_LOG_ERROR and term_values(rows, Term.WITHOUT_LOGARITHM)[counted].any():
            raise InputError(f"metric {self.name} cannot be computed: {LOGARITHMS.reason}. Use mae or ase.")
        return values, counted, formula.sign * term_values(rows, formula.term)


def _in_boxes(boxes: tuple[str, ...], decision: BoolArray, outcome: np.ndarray) -> BoolArray:
    """Returns whether each row lies in one of these boxes of the confusion table."""
    is_listed = np.zeros((2, max(EVENT, NON_EVENT, UNLABELED) + 1), bool)
    for box in boxes:
        is_listed[BOXES[box]] = True
    return np.asarray(is_listed[decision.astype(np.int64), outcome])


def row_metric(name: str, design: Design, settings: RowAuditSettings) -> RowMetric:
    """Returns the rate or mean of that name, or raises an InputError that lists those which these predictions have."""
    metrics = metrics_for(design, settings.as_assessment())
    formulas = {key: formula for key, each in metrics.items() if (formula := _formula_of(each, design, settings))}
    name = next((key for key in (name, name.lower()) if key in metrics), name)
    if name not in formulas:
        if name == "favorable_rate" and name in metrics:
            problem = "needs favorable, which says which outcome is good for the person."
        elif name in metrics:
            problem = "needs a probability." if isinstance(metrics[name].formula, Mean) else "is not a rate or a mean."
        elif needs_response(name) and not design.response:
            problem = "needs response, the column with the true outcome."
        elif any(name == each.name for each in (*CLASSIFICATION, *REGRESSION)):
            problem = f"does not apply to a {design.task}."
        else:
            problem = f"is unknown.{suggestion(name, formulas)}"
        raise InputError(f"metric {quoted(name)} {problem} Here it can be {listed(formulas, most=30)}.")
    formula = formulas[name]
    if isinstance(formula, Share):
        return RowMetric(name, metrics[name].label, formula, is_rate=True, is_signed=False)
    is_rate = formula.term == Term.MISCLASSIFIED or (design.hard_decisions and formula.term != Term.LOG_LOSS)
    is_amount = not design.classifies or design.scale is not None
    is_signed = is_amount and formula.term in (Term.SCORE, Term.RESPONSE, Term.ERROR)
    return RowMetric(name, metrics[name].label, formula, is_rate, is_signed)


def _formula_of(metric: Metric, design: Design, settings: RowAuditSettings) -> Share | Mean | None:
    """Returns the formula of a rate or a mean that these predictions have, and None for any other metric."""
    if metric.name == "favorable_rate":
        side = settings.favorable_side
        return Share(NOT_SELECTED if side == "non_event" else SELECTED, SELECTED + NOT_SELECTED) if side else None
    if metric.needs_probability and (design.scale or (design.favorable_decisions and metric.name != "mce")):
        return None
    return metric.formula if isinstance(metric.formula, Share | Mean) else None
