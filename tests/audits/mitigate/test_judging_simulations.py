"""How often a candidate is recommended when there is nothing to gain, and how often a real gain is missed."""

import os
from dataclasses import replace

import pytest

from fairness.audits.mitigate.choosing import choose_and_confirm, measure
from fairness.audits.mitigate.deciding import current_rule, other_cutoffs, refitted_rule
from tests.audits.mitigate.scored import GOAL, candidate, two_parts, variable

pytestmark = pytest.mark.simulation
# The figures in the manual come from five times as many runs.
SCALE = int(os.environ.get("FAIRNESS_SIMULATION_SCALE", "1"))
UNEVEN = {"shares": (0.75, 0.2, 0.05), "sigma": 1.0}


def recommended(seed, metric, rows, traits, *, has_fair_one=False, tries_cutoffs=False):
    """Four candidates are the current model with a little noise, and so no fairer."""
    parts = two_parts(rows, seed, **traits)
    goal = replace(GOAL, metric=metric, variables=(variable("race", len(traits.get("shares", "ab"))),))
    found = [candidate(str(at), parts, lambda each, at=at: each.current + 0.1 * each.noise[at]) for at in range(4)]
    found += [candidate("fair", parts, lambda people: people.merit)] * has_fair_one
    choose, report = (people.part for people in parts)
    rules = [current_rule(goal, choose, report), *(refitted_rule(goal, each, choose) for each in found)]
    rules += other_cutoffs(goal, choose, report) if tries_cutoffs else []
    best = choose_and_confirm(goal, measure(goal, rules, choose, report), None).recommended
    return best and best.name


@pytest.mark.parametrize(
    ("metric", "traits", "tries_cutoffs"),
    [
        ("disparate_impact", {}, True),
        ("disparate_impact", {"penalty": 1.0}, False),
        ("demographic_parity", {"penalty": 1.0, **UNEVEN}, False),
        ("equalized_odds", {"penalty": 1.0, "offset": -2.0}, False),
    ],
    ids=["no gap", "a gap that no candidate closes", "uneven groups and weights", "a rarer event"],
)
def test_with_nothing_to_gain_at_most_one_run_in_twenty_recommends(metric, traits, tries_cutoffs):
    runs = [recommended(seed, metric, 3000, traits, tries_cutoffs=tries_cutoffs) for seed in range(40 * SCALE)]
    print(metric, traits, sum(map(bool, runs)), "of", len(runs))
    assert sum(map(bool, runs)) <= 0.05 * len(runs)


@pytest.mark.parametrize(
    ("metric", "rows", "traits"),
    [("disparate_impact", 3000, {}), ("equalized_odds", 5000, {}), ("disparate_impact", 20_000, UNEVEN)],
    ids=["disparate impact", "equalized odds", "uneven groups and weights"],
)
def test_a_real_gain_is_found(metric, rows, traits):
    traits = {"penalty": 1.0, **traits}
    runs = [recommended(seed, metric, rows, traits, has_fair_one=True) for seed in range(10 * SCALE)]
    print(metric, traits, runs.count("fair"), "of", len(runs))
    assert runs.count("fair") >= 0.8 * len(runs)
