"""Each row's value of the terms that `scan.terms` lists, and what it adds to each sum."""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from operator import mul

import numpy as np

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.terms import Product
from fairness.audits.assess.summary import EVENT, LOG_LOSS_CLIP, ClassProbability, SumKey, Term
from fairness.stats.estimate import FloatArray


def addends(
    rows: Rows, sums: Mapping[str, Product], center: Callable[[SumKey], FloatArray] | None = None
) -> dict[str, FloatArray | None]:
    """Returns what each row adds to each sum, or None where that is 1. `center` is subtracted from each term."""

    @cache
    def term(key: SumKey) -> FloatArray:
        values = term_values(rows, key)
        return values if center is None else values - center(key)

    # A row that is left out or refused for its frequency counts once.
    given = rows.frequency
    copies = [] if given is None else [np.where((given >= 1) & (given < np.inf), np.floor(given), 1)]
    weights = [] if rows.weight is None else [rows.weight]
    found: dict[str, FloatArray | None] = {}
    for name, product in sums.items():
        factors = [*copies, *weights * product.of_weight, *(term(product.term) for _ in range(product.of_term))]
        found[name] = reduce(mul, factors) if factors else None
    return found


def term_values(rows: Rows, key: SumKey) -> FloatArray:
    """Returns each row's value of a term, as doubles."""
    return np.asarray(_term(rows, key), dtype=np.float64)


def _term(rows: Rows, key: SumKey) -> object:
    """Returns an array with each row's value of a term. `summary.Term` has the definitions."""
    if isinstance(key, ClassProbability):
        return np.clip(rows.predictions[key.position], 0, 1)
    if key == Term.SCORE:
        return rows.score
    if key in (Term.SELECTED_ROWS, Term.UNMATCHED):
        return rows.is_true(rows.roles.selected if key == Term.SELECTED_ROWS else rows.roles.unmatched)
    if rows.amount is not None:
        return _regression_term(key, rows.score, rows.amount, rows.error)
    return _term_of_several(rows, key) if len(rows.predictions) > 1 else _term_of_one(rows, key)


def _regression_term(key: Term, score: FloatArray, amount: FloatArray, error: FloatArray) -> object:
    """Returns a term of a regression. It is NaN without a response, and such rows are summed apart from the others."""
    if key in (Term.WITHOUT_LOGARITHM, Term.SQUARED_LOG_ERROR):
        without = (score <= -1) | (amount <= -1)
        return (
            without if key == Term.WITHOUT_LOGARITHM else np.where(without, 0, np.log1p(score) - np.log1p(amount)) ** 2
        )
    if key == Term.RESPONSE:
        return amount
    return error if key == Term.ERROR else np.abs(error) if key == Term.ABSOLUTE_ERROR else error * error


def _term_of_one(rows: Rows, key: Term) -> object:
    """Returns a term of a classification with one predicted variable: the event's probability, or a decision."""
    if key == Term.SQUARED_ERROR:
        return np.square(rows.error)
    is_event = rows.outcome == EVENT
    if key == Term.LOG_LOSS:
        of_truth = (~is_event).astype(np.float64)
        of_truth -= rows.score
        return _log_loss(np.abs(of_truth, out=of_truth))
    if rows.roles.design.hard_decisions:
        return ~rows.labels["response"].equals(rows.labels["decision"])
    return (rows.score >= 0.5 if rows.roles.event_wins_ties else rows.score > 0.5) != is_event


def _term_of_several(rows: Rows, key: Term) -> object:
    """Returns a term of a classification with a probability for each class."""
    truth, given = rows.response_level, rows.predictions
    if key == Term.SQUARED_ERROR:
        return sum(np.square(values - (truth == level)) for level, values in enumerate(given)) / len(given)
    if key == Term.LOG_LOSS:
        return _log_loss(np.where(truth < 0, 0, np.stack(given)[np.maximum(truth, 0), np.arange(len(truth))]))
    return np.argmax(given, axis=0) != truth


def _log_loss(of_truth: FloatArray) -> FloatArray:
    """Returns -ln(probability of the true class), which it computes in place."""
    np.log(np.clip(of_truth, LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP, out=of_truth), out=of_truth)
    return np.negative(of_truth, out=of_truth)
