"""The SQL aggregate for each sum that `scan.terms` lists, over the columns that `rows.prepare_rows` works out.

Those are `score`, `p0`, `p1`, ... for the predictions, `y` or `is_event` and `response_level` for the response,
`agrees` for whether a decision equals the response, `f` for the frequency, `w` for the weight, and
`is_selected` and `is_unmatched`.
"""

from collections.abc import Mapping

from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.terms import Product
from fairness.audits.assess.summary import LOG_LOSS_CLIP, ClassProbability, SumKey, Term

SCORE_RANGE = ("min(score) AS low", "max(score) AS high")
# How often a row counts: its frequency, rounded down. A row that is left out for its frequency counts once.
COPIES = "if(f >= 1 AND f < double('inf'), f - f % 1, 1D)"
_REGRESSION_TERMS: dict[SumKey, str] = {
    Term.RESPONSE: "y",
    Term.ERROR: "score - y",
    Term.SQUARED_ERROR: "(score - y) * (score - y)",
    Term.ABSOLUTE_ERROR: "abs(score - y)",
    Term.SQUARED_LOG_ERROR: "power(log1p(score) - log1p(y), 2)",
    Term.WITHOUT_LOGARITHM: "int(score <= -1 OR y <= -1)",
}


def aggregates(roles: Roles, sums: Mapping[str, Product], *, centered: bool = False) -> list[str]:
    """Returns each sum as a double under its name. If `centered`, a term is less its column `center_<term>`."""
    terms = {
        Term.SCORE: "score",
        Term.SELECTED_ROWS: "is_selected",
        Term.UNMATCHED: "is_unmatched",
        **_row_terms(roles),
    }
    found = []
    for name, (key, of_term, of_weight) in sums.items():
        term = f"({terms[key]}) - center_{key}" if centered else terms[key]
        # Products, because Spark's power function costs several times as much.
        found.append(f"double({sum_sql(roles, *['w'] * of_weight, *[term] * of_term)}) AS `{name}`")
    return found


def sum_sql(roles: Roles, *factors: str) -> str:
    """Returns SQL for the sum of a product over the rows, each counted `frequency` times, rounded down."""
    copies = [COPIES] if roles.frequency else []
    product = " * ".join(f"({factor})" for factor in (*copies, *factors))
    return f"sum({product})" if product else "count(1)"


def log_loss_sql(roles: Roles) -> str:
    """Returns SQL for a row's log loss, -ln(probability of its true class)."""
    if roles.response is None or not roles.design.classifies:
        return "NULL"
    of_truth = "abs(score - (is_event ^ 1))"
    if len(roles.predicted) > 1:
        of_truth = f"CASE response_level {' '.join(f'WHEN {k} THEN p{k}' for k in range(len(roles.predicted)))} END"
    return f"-ln(least(greatest({of_truth}, {LOG_LOSS_CLIP}D), 1D - {LOG_LOSS_CLIP}D))"


def event_is_likelier(roles: Roles, score: str) -> str:
    """Returns SQL for whether the event is the likelier of two classes. A tie goes to the level listed first."""
    return f"{score} {'>=' if roles.event_wins_ties else '>'} 0.5D"


def _row_terms(roles: Roles) -> dict[SumKey, str]:
    """Returns SQL for a row's value of each term that the task has beside those of the cells."""
    if not roles.design.classifies:
        return _REGRESSION_TERMS if roles.response else {}
    others = (key for key in roles.design.prediction_terms if isinstance(key, ClassProbability))
    terms: dict[SumKey, str] = {key: f"least(greatest(p{key.position}, 0D), 1D)" for key in others}
    if roles.response is None:
        return terms
    if len(names := [f"p{position}" for position in range(len(roles.predicted))]) > 1:
        errors = [f"({name} - int(response_level = {k}))" for k, name in enumerate(names)]
        terms[Term.SQUARED_ERROR] = f"({' + '.join(f'{error} * {error}' for error in errors)}) / {len(names)}"
        likeliest = " ".join(f"WHEN {name} THEN {k}" for k, name in enumerate(names))
        terms[Term.MISCLASSIFIED] = f"int(response_level != CASE greatest({', '.join(names)}) {likeliest} END)"
    else:
        terms[Term.SQUARED_ERROR] = "(score - is_event) * (score - is_event)"
        by_score = f"int(int({event_is_likelier(roles, 'score')}) != is_event)"
        terms[Term.MISCLASSIFIED] = "int(NOT agrees)" if roles.design.hard_decisions else by_score
    return terms | {Term.LOG_LOSS: "log_loss"}
