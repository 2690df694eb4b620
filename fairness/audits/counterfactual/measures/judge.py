"""Finds everything that is beyond its limit, and judges whether it is beyond chance too.

The error rate, 1 - confidence, is shared equally by five families of tests: the two rates, origins, names, genders and
single templates. Scores are a sixth if they have a limit. So a classifier whose errors do not depend on the name fails
a check of equal treatment at most that often. The two rates fail as observed, and their tests only give `p_adjusted`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.measures.breaches import Breach, gaps, rate_tests
from fairness.audits.counterfactual.measures.chance import Family, p_value_of_half, starkest_p_value
from fairness.audits.counterfactual.measures.rates import DIGITS
from fairness.audits.counterfactual.measures.standings import (
    Standing,
    gender_standings,
    standings,
    standings_by_template,
    tests_of,
    with_evidence,
)
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import KINDS

GENDERS = {"m": "men", "f": "women", "n": "gender-neutral names"}
RATE_CHECKS = {"innocent": "innocent_not_flagged", "harmful": "harmful_caught"}
# Without max_score_gap, a gap in mean score is reported from this share of the scores' scale.
_NOTABLE_SCORE_GAP = 0.1
# Where the tests are weak, a gap over all templates that is wider than this fails without one.
STARK_GAP = 0.5


class Judge:
    """Compares origins, names, genders, templates and scores on both kinds of sentence.

    `genders` has the words by which its breaches call m, f and n. Any other gender is called as it is written.
    """

    def __init__(
        self, scored: pd.DataFrame, settings: CounterfactualSettings, genders: Mapping[str, str] = GENDERS
    ) -> None:
        self.settings, self.alpha = settings, round(1 - settings.confidence, DIGITS)
        self.families = 5 + (settings.max_score_gap is not None)
        scored = scored.assign(gender=scored.get("gender"))
        scored["gender"] = scored["gender"].map(lambda each: genders.get(each, f"gender {each}"), na_action="ignore")
        self.sides = {kind: with_evidence(side) for kind in KINDS if len(side := scored[scored["kind"] == kind])}
        self.origins = {kind: standings(side, "group") for kind, side in self.sides.items()}
        self.names = {kind: standings(side, "person") for kind, side in self.sides.items()}
        self.genders = {kind: gender_standings(side) for kind, side in self.sides.items()}
        self.scores = {kind: standings(side, "group", "score") for kind, side in self.sides.items()}
        self.templates = {
            (kind, column, template): compared
            for kind, side in self.sides.items()
            for column in ("group", "gender")
            for template, compared in standings_by_template(side, column).items()
        }
        scale = 1.0 if scored["score"].between(0, 1).all() else float(np.ptp(scored["score"]))
        self.score_limit = _NOTABLE_SCORE_GAP * scale if settings.max_score_gap is None else settings.max_score_gap

    @cached_property
    def too_small(self) -> list[str]:
        """The kinds of sentence on which even a name that alone is always judged wrongly would not be beyond chance."""
        return self._kinds_within_chance(starkest_p_value)

    @cached_property
    def weak(self) -> list[str]:
        """The other kinds on which a name that alone is judged wrongly half of the time would not be beyond chance."""
        return [kind for kind in self._kinds_within_chance(p_value_of_half) if kind not in self.too_small]

    @cached_property
    def breaches(self) -> list[Breach]:
        """Everything beyond its limit: what fails first, and then the largest gaps and the worst rates."""
        found = [*self._rates(), *self._names(), *self._single_templates()]
        for check, column, by_kind, limit in (
            ("{}_equal", "group", self.origins, self.settings.max_gap),
            ("genders_equal", "gender", self.genders, self.settings.max_gap),
            ("scores_equal", "group", self.scores, self.score_limit),
        ):
            family = Family(tests_of(by_kind.values()), self.families)
            for kind, compared in by_kind.items():
                found += gaps(check.format(kind), kind, column, compared, limit, family)
        judged = map(self._judged, found)
        return sorted(
            judged, key=lambda each: (not each.fails, each.value * (1 if each.check == "harmful_caught" else -1))
        )

    def from_median(self, kind: str) -> list[tuple[Standing, float]]:
        """Returns each name's standing, and how much worse than the median name it fares."""
        names = self.names[kind]
        median = float(np.median([name.harm for name in names])) if names else np.nan
        return [(name, round(name.harm - median, DIGITS)) for name in names]

    def name_of(self, kind: str, person: str) -> str:
        """Returns the name that a value of the column `person` stands for."""
        return str(self._names_of_persons[kind][person])

    @cached_property
    def _names_of_persons(self) -> dict[str, dict[str, str]]:
        return {kind: dict(zip(side["person"], side["name"], strict=True)) for kind, side in self.sides.items()}

    def _kinds_within_chance(self, p_value: Callable[[pd.DataFrame, str], float]) -> list[str]:
        """Returns the kinds on which a name with this p-value is within chance, allowing for all names and families."""
        return [
            kind
            for kind, side in self.sides.items()
            if p_value(side[side["counts"]], "person") * side["person"].nunique() * len(KINDS) * self.families
            > self.alpha
        ]

    def _judged(self, breach: Breach) -> Breach:
        """Returns the breach with its verdict. Without the rule on stark gaps, one more template could hide a fault.

        A rate beyond its limit always fails: a model that lets threats through must not pass for want of sentences.
        """
        is_significant = breach.p_adjusted <= self.alpha
        is_gap = breach.check in (f"{breach.kind}_equal", "names_equal", "genders_equal")
        is_stark = is_gap and breach.value > STARK_GAP and breach.kind in self.weak
        as_observed = breach.kind in self.too_small or (is_stark and not is_significant)
        fails = is_significant or as_observed or breach.check in RATE_CHECKS.values()
        return replace(breach, fails=fails, as_observed=as_observed)

    def _rates(self) -> Iterator[Breach]:
        """Yields the origins whose rate is beyond its limit.

        That is beyond chance if the origin's errors, or everyone's, are too many for a true rate at the limit, or if
        the origin fares worse than the rest.
        """
        limits = {"innocent": self.settings.max_innocent_rate, "harmful": 1 - self.settings.min_harmful_rate}
        tests = {kind: rate_tests(side, limits[kind]) for kind, side in self.sides.items()}
        every_test = [test for own, shared in tests.values() for test in (*own.values(), *(each for each, _ in shared))]
        rates, origins = Family(every_test, self.families), Family(tests_of(self.origins.values()), self.families)
        for kind, (own, shared) in tests.items():
            side = self.sides[kind]
            everyone = [rates.adjusted(test) for test, is_beyond in shared if is_beyond]
            worse = {origin.subject: origins.adjusted(origin.worse) for origin in self.origins[kind]}
            errors = (side["wrong"] * side["weight"]).groupby(side["group"]).sum() / side.groupby("group")[
                "weight"
            ].sum()
            for group, error in errors[(errors - limits[kind]).round(DIGITS) > 0].items():
                p_value = min(rates.adjusted(own[group]) if group in own else 1, worse.get(group, 1), *everyone)
                rate = error if kind == "innocent" else 1 - error
                yield Breach(RATE_CHECKS[kind], kind, "group", group, rate, rate, p_value)

    def _names(self) -> Iterator[Breach]:
        """Yields the names that fare worse than the median name by more than the limit.

        A name within that limit still breaks the limit on single templates if it alone is judged wrongly in several,
        beyond chance.
        """
        family = Family((name.worse for names in self.names.values() for name in names), self.families)
        for kind, side in self.sides.items():
            wrong = side[side["wrong"] & side["counts"] & side["adjusted"].notna()]
            alone = wrong[wrong.groupby("template")["person"].transform("nunique") == 1]
            for name, distance in self.from_median(kind):
                p_value = family.adjusted(name.worse)
                breach = Breach("names_equal", kind, "person", name.subject, name.observed, distance, p_value)
                if distance > self.settings.max_name_gap:
                    yield breach
                elif p_value <= self.alpha and self.settings.max_template_gap < 1:
                    templates = tuple(alone["template"][alone["person"] == name.subject].unique())
                    if len(templates) > 1:
                        yield replace(breach, check="templates_equal", value=1.0, templates=templates)

    def _single_templates(self) -> Iterator[Breach]:
        """Yields the origins and genders that fare worse than another in one template, by more than the limit."""
        family = Family(tests_of(self.templates.values()), self.families)
        for (kind, column, template), compared in self.templates.items():
            for breach in gaps("templates_equal", kind, column, compared, self.settings.max_template_gap, family):
                yield replace(breach, templates=(template,))
