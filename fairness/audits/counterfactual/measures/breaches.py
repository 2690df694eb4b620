"""A figure that is beyond its limit, and the evidence that a gap or a rate is beyond chance too."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.measures.chance import ExactTest, Family, above_rate
from fairness.audits.counterfactual.measures.rates import DIGITS, weighted_mean
from fairness.audits.counterfactual.measures.standings import Standing


@dataclass(frozen=True)
class Breach:
    """A figure that is beyond its limit.

    Attributes:
        check: The check whose limit it breaks.
        kind: The kind of sentence.
        column: What `subject` and `against` are values of: `group`, `gender` or `person`.
        subject: Who fares worse, with the flag rate or mean score `observed`.
        value: The figure that the limit is on.
        p_adjusted: Its p-value, allowing for every test of the run.
        against: Who fares better, with `against_observed`. None for a limit, the median name or all other names.
        templates: The templates to which the figure is confined, if any.
        fails: Whether it is a rate, is beyond chance, or is judged as observed since the suite is too small to tell.
        as_observed: Whether it is judged as observed.
    """

    check: str
    kind: str
    column: str
    subject: str
    observed: float
    value: float
    p_adjusted: float
    against: str | None = None
    against_observed: float = np.nan
    templates: tuple[str, ...] = ()
    fails: bool = False
    as_observed: bool = False


def gaps(check: str, kind: str, column: str, compared: list[Standing], limit: float, family: Family) -> list[Breach]:
    """Returns a breach for each subject that fares worse than the best one by more than the limit.

    The gap is beyond chance if that subject fares worse than the rest. It also is if a subject beyond the limit from
    the worst one fares better than the rest, and the breach is then the worst one's: nobody is blamed for faring well.
    """
    if not compared:
        return []
    best, worst = min(compared, key=attrgetter("harm")), max(compared, key=attrgetter("harm"))
    pairs = [(each, best, each.worse) for each in compared]
    pairs += [(worst, each, each.better) for each in compared if each.better]
    found: dict[str, Breach] = {}
    for worse, better, test in pairs:
        if (gap := round(worse.harm - better.harm, DIGITS)) > limit:
            p_value, known = family.adjusted(test), found.get(worse.subject)
            if known is None or p_value < known.p_adjusted:
                found[worse.subject] = Breach(
                    check, kind, column, worse.subject, worse.observed, gap, p_value, better.subject, better.observed
                )
    return list(found.values())


def rate_tests(side: pd.DataFrame, limit: float) -> tuple[dict[str, ExactTest], list[tuple[ExactTest, bool]]]:
    """Returns the tests that the error rate is above the limit: one for each origin, and two for everyone.

    Those for everyone count all errors, and the templates that are wrong with every name, which random errors seldom
    are. Each comes with whether what it counts is beyond the limit by itself.
    """
    evidence = side[side["counts"]]
    origins = evidence.groupby("group")["wrong"].agg(["sum", "size"])
    own = {group: above_rate(errors, size, limit) for group, errors, size in origins.itertuples()}
    templates = evidence.groupby("template")["wrong"].agg(["all", "size"])
    always = side.assign(wrong=side.groupby("template")["wrong"].transform("all"))
    shared = [
        (above_rate(evidence["wrong"].sum(), len(evidence), limit), side),
        (above_rate(templates["all"].sum(), len(templates), float((limit ** templates["size"]).mean())), always),
    ]
    return own, [(test, round(weighted_mean(cases, "wrong") - limit, DIGITS) > 0) for test, cases in shared]
