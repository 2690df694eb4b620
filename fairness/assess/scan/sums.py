"""What each row adds to the Summary, as SQL aggregates over the columns that `rows` works out."""

from fairness.assess.scan.roles import Roles


def sums_for(roles: Roles) -> tuple[dict[str, str], dict[str, str]]:
    """The aggregates that are kept per cell, and those that are needed per group only."""
    copies = ["if(f >= 1 AND NOT isnan(f), f - f % 1, 1D)"] if roles.frequency else []
    weights = [*copies, "w"] if roles.weight else copies

    def total(*factors: str) -> str:
        return f"sum({' * '.join(f'({factor})' for factor in factors)})" if factors else "count(1)"

    per_cell = {"rows": total(*copies), "score": total(*weights, "score")}
    if roles.weight:
        per_cell |= {"weight": total(*weights), "weight_squared": total(*weights, "w")}
    terms = _class_terms(roles) if roles.design.classifies else _amount_terms(roles)
    sums = {name: total(*weights, term) for name, term in terms.items()}
    for name, term in _varying_terms(roles, terms).items():
        if roles.weight:
            sums[f"{name}_reweighted"] = total(*weights, "w", term)
        if name != "misclassified":
            # A product, not a power, which costs several times as much.
            sums[f"{name}_squares"] = total(*weights, *(["w"] if roles.weight else []), term, term)
    return per_cell, sums


def _varying_terms(roles: Roles, terms: dict[str, str]) -> dict[str, str]:
    """The terms whose variance needs sums of its own, because neither the cells nor the other sums give it."""
    if roles.weight:
        unused = ("score_squared", "response_squared", "without_logarithm")
        varying = {"score": "score"} | {name: term for name, term in terms.items() if name not in unused}
        if "log_loss" in terms:
            varying.setdefault("misclassified", f"int(int({event_is_likelier(roles, 'score')}) != is_event)")
        return varying
    if not roles.design.classifies:
        return {name: terms[name] for name in ("squared_error", "squared_log_error") if name in terms}
    return terms if len(roles.predicted) > 2 else {}


def _class_terms(roles: Roles) -> dict[str, str]:
    names = [f"p{position}" for position in range(len(roles.predicted))]
    several = len(names) > 1
    others = [name for name in names if name != names[roles.design.event_position]]
    terms = {f"sum_{name}": f"least(greatest({name}, 0D), 1D)" for name in others}
    if roles.response is None:
        return terms
    if several:
        errors = [f"({name} - int(response_level = {k}))" for k, name in enumerate(names)]
        terms["squared_error"] = f"({' + '.join(f'{error} * {error}' for error in errors)}) / {len(names)}"
        likeliest = " ".join(f"WHEN {name} THEN {k}" for k, name in enumerate(names))
        terms["misclassified"] = f"int(response_level != CASE greatest({', '.join(names)}) {likeliest} END)"
    else:
        terms["squared_error"] = "(score - is_event) * (score - is_event)"
        if roles.design.hard_decisions:
            terms["misclassified"] = "int(NOT agrees)"
    terms["log_loss"] = "log_loss"
    return terms


def log_loss_of(roles: Roles) -> str:
    """A column of its own, so that a row's logarithm is taken once, however many variables there are."""
    if roles.response is None or not roles.design.classifies:
        return "NULL"
    of_truth = "abs(score - (1 - is_event))"
    if len(roles.predicted) > 1:
        of_truth = f"CASE response_level {' '.join(f'WHEN {k} THEN p{k}' for k in range(len(roles.predicted)))} END"
    return f"-ln(least(greatest({of_truth}, 1e-10D), 1D - 1e-10D))"


def event_is_likelier(roles: Roles, score: str) -> str:
    """A tie goes to the level that is listed first."""
    return f"{score} {'>' if roles.event_level else '>='} 0.5D"


def _amount_terms(roles: Roles) -> dict[str, str]:
    terms = {"score_squared": "score * score"}
    if roles.response:
        terms |= {
            "response_sum": "y",
            "response_squared": "y * y",
            "error": "score - y",
            "squared_error": "(score - y) * (score - y)",
            "absolute_error": "abs(score - y)",
            "squared_log_error": "power(log1p(score) - log1p(y), 2)",
            "without_logarithm": "int(score <= -1 OR y <= -1)",
        }
    return terms
