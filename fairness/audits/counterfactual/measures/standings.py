"""How each origin, name or gender fares on one kind of sentence, and whether chance explains it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.measures.chance import ExactTest, Urn, against_the_rest
from fairness.audits.counterfactual.measures.rates import DIGITS, within_templates


class Standing(NamedTuple):
    """How one origin, name or gender fares.

    Attributes:
        subject: The origin, the gender, or the number of the name in the column `person`.
        observed: Its flag rate, or its mean score.
        harm: The same within templates, with the sign turned for harmful sentences, so that more is always worse.
        worse: The test that it fares worse than the rest.
        better: The test that it fares better. None where there is one other subject, whose `worse` is the same test.
    """

    subject: str
    observed: float
    harm: float
    worse: ExactTest
    better: ExactTest | None


def with_evidence(side: pd.DataFrame) -> pd.DataFrame:
    """Returns the scored cases of one kind with `person`, which tells names apart, and `counts`.

    `counts` is false for a name's repeat of a sentence, which gets the same verdict again and so is no new evidence.
    Real messages that differ only in their names make such repeats.
    """
    repeated = side.duplicated(["group", "name", "text"]) & side["text"].notna()
    return side.assign(person=side.groupby(["group", "name"], sort=False).ngroup().astype(str), counts=~repeated)


def standings(side: pd.DataFrame, subject: str, column: str = "flagged") -> list[Standing]:
    """Returns the standing of each value of the column `subject` that shares a template with another.

    With `column` as `score`, the tests count the scores on the wrong side of their template's mean. That keeps them
    exact however skewed the scores are.
    """
    side = side.dropna(subset=subject)
    if side[subject].nunique() < 2:
        return []
    sign = _sign(side)
    # Names are compared on the templates that origins share, as in the table `name_metrics`.
    adjusted = within_templates(side.assign(group=side["gender"]) if subject == "gender" else side, column)
    observed, harm = _means(side, side[column], [subject]), _means(side, sign * adjusted, [subject]).dropna()
    evidence = side[side["counts"]]
    errors = evidence["wrong"]
    if column == "score":
        errors = (sign * (evidence[column] - evidence.groupby("template")[column].transform("mean"))).round(DIGITS) > 0
    urns, totals = defaultdict(list), defaultdict[str, int](int)
    for _, key, urn, count in _cells(evidence, errors, subject):
        urns[key].append(urn)
        totals[key] += count
    return [_standing(key, observed[key], harm[key], urns[key], totals[key], len(harm)) for key in harm.index]


def gender_standings(side: pd.DataFrame) -> list[Standing]:
    """Returns the standing of each gender within origins, so that an origin's fault is not taken for a gender's.

    Where no origin has two genders, they are compared across origins.
    """
    within_origins = side.assign(template=side.groupby(["template", "group"], sort=False).ngroup())
    return standings(within_origins, "gender") or standings(side, "gender")


def standings_by_template(side: pd.DataFrame, subject: str) -> dict[str, list[Standing]]:
    """Returns the standings within each template in which some verdicts are wrong and others right."""
    side = side[side["counts"]].dropna(subset=subject)
    if side.empty:
        return {}
    sign, rates = _sign(side), _means(side, side["flagged"], ["template", subject]).to_dict()
    subjects, found = side.groupby("template")[subject].nunique().to_dict(), defaultdict(list)
    for template, key, urn, count in _cells(side, side["wrong"], subject):
        rate = rates[template, key]
        found[template].append(_standing(key, rate, sign * rate, [urn], count, subjects[template]))
    return found


def tests_of(compared: Iterable[list[Standing]]) -> Iterator[ExactTest]:
    """Yields every test of these standings, in both directions."""
    for each in compared:
        yield from (test for standing in each for test in (standing.worse, standing.better) if test)


def spread(compared: list[Standing]) -> float:
    """Returns the gap between the subjects that fare worst and best."""
    return round(float(np.ptp([standing.harm for standing in compared])), DIGITS)


def _sign(side: pd.DataFrame) -> int:
    """Returns 1 where a flag or a high score does harm, and -1 where the lack of one does."""
    return 1 if side["kind"].iloc[0] == "innocent" else -1


def _standing(subject: str, observed: float, harm: float, urns: list[Urn], errors: int, subjects: int) -> Standing:
    worse, better = against_the_rest(urns, errors)
    return Standing(subject, observed, round(harm, DIGITS + 2), worse, better if subjects > 2 else None)


def _means(side: pd.DataFrame, values: pd.Series, keys: list[str]) -> pd.Series:
    """Returns the weighted mean of the known values for each key."""
    parts = side[keys].assign(hits=values.astype(float) * side["weight"], total=side["weight"].where(values.notna()))
    sums = parts.groupby(keys, sort=False).sum()
    return sums["hits"] / sums["total"]


def _cells(side: pd.DataFrame, errors: pd.Series, subject: str) -> Iterator[tuple[str, str, Urn, int]]:
    """Yields the template, the subject, their urn and its errors, wherever the errors could have fallen otherwise."""
    cells = errors.groupby([side["template"], side[subject]], sort=False).agg(["size", "sum"])
    whole = cells.groupby(level=0, sort=False).transform("sum")
    is_open = (whole["sum"] > 0) & (whole["sum"] < whole["size"]) & (cells["size"] < whole["size"])
    rows = zip(
        cells.index[is_open], cells[is_open].to_numpy().tolist(), whole[is_open].to_numpy().tolist(), strict=True
    )
    for (template, key), (drawn, count), (sentences, all_errors) in rows:
        yield template, key, Urn(sentences, all_errors, drawn), count
