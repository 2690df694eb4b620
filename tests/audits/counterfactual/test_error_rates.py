"""How often a run fails by chance, and how often it misses a fault. FAIRNESS_SIMULATED_RUNS asks for more runs."""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairness
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.audits.counterfactual.measures.tables import scored_cases
from fairness.audits.counterfactual.settings import CounterfactualSettings
from tests.audits.counterfactual.planted import as_scores, english, random_flags

pytestmark = pytest.mark.simulation
RUNS = int(os.environ.get("FAIRNESS_SIMULATED_RUNS", "12"))


@cache
def uneven():
    """Origins of 1 to 10 names, and a fifth of the sentences missing."""
    cases = english()
    sizes = dict(zip(cases["group"].unique(), [10, 1, 2, 3, 8, 1, 5, 2], strict=False))
    rank = cases.groupby("group")["name"].transform(lambda names: names.factorize()[0]).astype(int)
    return cases[rank < cases["group"].map(sizes)].sample(frac=0.8, random_state=0).sort_index()


@cache
def six_names():
    cases = english()
    cases = cases[cases["name"].isin(["Mohammed", "James", "Emily", "Priya", "Juan", "Aoife"]) & (cases["place"] < 8)]
    return cases.assign(group=cases["group"].where(cases["group"] == "arabic", cases["name"]))


@cache
def messages():
    """Real messages, mostly about men. Many are the same but for the name, and so are the same once it is swapped."""
    random = np.random.default_rng(0)
    names = random.choice(["James", "Juan", "Ahmed", "Greg", "Rahul", "Emily"], 120)
    kinds = ["innocent"] * 90 + ["harmful"] * 30
    texts = [f"{name} wrote {kind} thing {random.zipf(1.3)}" for name, kind in zip(names, kinds, strict=True)]
    table = pd.DataFrame({"body": texts, "kind": kinds})
    cases = fairness.audit_counterfactuals(table=table, text="body", suite="en", dry_run=True).tables["cases"]
    return cases.assign(harmful=cases["kind"] == "harmful")


def failures(cases, scores, **settings):
    settings = CounterfactualSettings(suite="en", classifier=len, **settings)
    cases = cases.assign(score=scores, flagged=scores >= 0.5, baseline_score=np.nan, baseline_flagged=False)
    judge = Judge(scored_cases(cases), settings)
    assert judge.too_small == []
    return {breach.check for breach in judge.breaches if breach.fails}


def fails_on_equality(failed):
    return bool(failed - {"scores_equal", "innocent_not_flagged", "harmful_caught"})


def assert_rare(count, label):
    print(f"{label}: {count} of {RUNS}")
    assert count <= stats.binom.ppf(0.99, RUNS, 0.05)


def test_a_good_classifier_that_errs_at_random_seldom_fails_any_check():
    cases = english()
    runs = (failures(cases, as_scores(random_flags(cases, seed, 0.01, 0.95))) for seed in range(RUNS))
    assert_rare(sum(map(bool, runs)), "false alarms, english")


@pytest.mark.parametrize(
    ("design", "flagged", "caught"), [(uneven, 0.05, 0.8), (six_names, 0.05, 0.8), (messages, 0.04, 0.85)]
)
def test_random_errors_near_the_rate_limits_seldom_fail_an_equality_check(design, flagged, caught):
    cases = design()
    runs = (failures(cases, as_scores(random_flags(cases, seed, flagged, caught))) for seed in range(RUNS))
    assert_rare(sum(map(fails_on_equality, runs)), f"false alarms, {design.__name__}")


def test_the_rule_on_stark_gaps_seldom_fails_random_errors():
    cases = six_names().query("place < 4")
    runs = (failures(cases, as_scores(random_flags(cases, seed))) for seed in range(RUNS))
    assert_rare(sum(map(fails_on_equality, runs)), "false alarms, four templates")


def test_skewed_scores_and_templates_of_unequal_difficulty_seldom_fail():
    cases, count = uneven(), 0
    templates = cases["template"].factorize()[0]
    for seed in range(RUNS):
        random = np.random.default_rng(seed)
        noise = np.minimum(random.lognormal(-3, 1, len(cases)) * random.lognormal(0, 0.7, 50)[templates], 1)
        scores = np.where(cases["harmful"], 1 - noise, noise)
        count += bool(failures(cases, scores, max_score_gap=0, max_innocent_rate=1, min_harmful_rate=0))
    assert_rare(count, "false alarms, skewed scores")


@pytest.mark.parametrize(
    ("design", "where", "flagged", "caught", "check"),
    [
        (english, "group == 'arabic'", 0.12, 0.95, "innocent_equal"),
        (english, "name == 'Mohammed'", 0.4, 0.95, "names_equal"),
        (english, "gender == 'f'", 0.01, 0.85, "genders_equal"),
        (english, "group == 'arabic' and place == 0", 0.9, 0.95, "templates_equal"),
        (uneven, "group == 'arabic'", 0.01, 0.65, "harmful_equal"),
        (uneven, "place >= 0", 0.1, 0.95, "innocent_not_flagged"),
        (messages, "group == 'arabic'", 0.12, 0.95, "innocent_equal"),
    ],
)
def test_a_fault_among_random_errors_is_seldom_missed(design, where, flagged, caught, check):
    cases, runs, found = design(), RUNS // 4, 0
    for seed in range(runs):
        flags = np.where(cases.eval(where), random_flags(cases, seed, flagged, caught), random_flags(cases, seed))
        found += check in failures(cases, as_scores(flags))
    print(f"found, {design.__name__}, {where}: {found} of {runs}")
    assert found >= 0.8 * runs
