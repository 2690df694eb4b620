"""Lists the sums that a scan makes. Each is the sum over the rows of a term's power times a power of the weight.

An engine supplies only each row's value of each term. A row always counts `frequency` times, rounded down.
"""

from typing import NamedTuple

from fairness.audits.assess.scan.counts import UNWEIGHTED_POWERS, WEIGHTED_POWERS, moment_column
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.summary import ClassProbability, SumKey, Term

_REGRESSION_TERMS = (
    Term.RESPONSE,
    Term.ERROR,
    Term.SQUARED_ERROR,
    Term.ABSOLUTE_ERROR,
    Term.SQUARED_LOG_ERROR,
    Term.WITHOUT_LOGARITHM,
)


class Product(NamedTuple):
    """What a row adds to a sum: `term` to the power `of_term`, times its weight to the power `of_weight`."""

    term: SumKey = Term.SCORE
    of_term: int = 0
    of_weight: int = 0


def cell_sums(roles: Roles) -> dict[str, Product]:
    """Returns the sums that are kept for each cell, by the name of their column."""
    if not roles.weight:
        return {Term.ROWS: Product(), Term.SCORE: Product(Term.SCORE, 1)}
    weights: dict[str, Product] = {Term.WEIGHT: Product(of_weight=1), Term.WEIGHT_SQUARED: Product(of_weight=2)}
    return {Term.ROWS: Product(), Term.SCORE: Product(Term.SCORE, 1, 1), **weights}


def group_sums(roles: Roles) -> dict[str, Product]:
    """Returns the sums that are needed for each group only, by the name of their column.

    With one probability, whether a row is misclassified follows from its cell.
    """
    terms = [key for key in _terms(roles) if not (key == Term.MISCLASSIFIED and roles.design.has_one_probability)]
    sums = {str(key): Product(key, 1, int(roles.weight is not None)) for key in terms} | moment_sums(roles)
    if roles.unmatched:
        sums[Term.UNMATCHED] = Product(Term.UNMATCHED, 1)
    if roles.selected:
        by_power_of_weight = (Term.SELECTED_ROWS, Term.SELECTED_WEIGHT, Term.SELECTED_WEIGHT_SQUARED)
        for power, name in enumerate(by_power_of_weight[: 3 if roles.weight else 1]):
            sums[name] = Product(Term.SELECTED_ROWS, 1, power)
    return sums


def moment_sums(roles: Roles) -> dict[str, Product]:
    """Returns the sums behind each term's `Moments`. Two classes without weights need none: the cells serve."""
    if roles.design.classifies and not roles.weight and len(roles.predicted) <= 2:
        return {}
    powers = UNWEIGHTED_POWERS | (WEIGHTED_POWERS if roles.weight else {})
    terms = [key for key in (Term.SCORE, *_terms(roles)) if key != Term.WITHOUT_LOGARITHM]
    return {moment_column(key, moment): Product(key, *power) for key in terms for moment, power in powers.items()}


def _terms(roles: Roles) -> list[SumKey]:
    """Returns the terms that the task has beside those of the cells."""
    if not roles.design.classifies:
        return list(_REGRESSION_TERMS) if roles.response else []
    if roles.design.scale:
        return []
    others = [key for key in roles.design.prediction_terms if isinstance(key, ClassProbability)]
    return [*others, *((Term.SQUARED_ERROR, Term.MISCLASSIFIED, Term.LOG_LOSS) if roles.response else ())]
