"""How often a search confirms a slice that is not there, and misses one that is."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairness
from fairness.audits.slices.confirming import compare_sides
from fairness.audits.slices.sums import POWERS, Sums

pytestmark = pytest.mark.simulation
# The figures in the manual come from twice as many runs.
SCALE = int(os.environ.get("FAIRNESS_SIMULATION_SCALE", "1"))
CLASSIFIER = {"response": "y", "event": 1, "predicted_variables": "p"}
AMOUNTS = {"task": "regression", "response": "y", "predicted_variables": "p"}


def features(random, rows, count):
    return pd.DataFrame(
        {f"x{at}": pd.Categorical.from_codes(random.integers(0, 4, rows), list("abcd")) for at in range(count)}
    )


def with_errors(frame, random, risk):
    return frame.assign(y=1, p=np.where(random.random(len(frame)) < risk, 0.2, 0.8))


def searched(frame, seed, **settings):
    names = [name for name in frame if name.startswith("x")]
    return fairness.find_slices(frame, features=names, seed=seed, **settings).tables


WITHOUT_A_SLICE = {
    "common errors": (lambda rows, random: with_errors(rows, random, 0.1), CLASSIFIER),
    "rare errors": (lambda rows, random: with_errors(rows, random, 0.005), CLASSIFIER),
    "uneven weights": (
        lambda rows, random: with_errors(rows, random, 0.05).assign(w=random.lognormal(0, 1.2, len(rows))),
        {**CLASSIFIER, "weight": "w"},
    ),
    "skewed errors": (lambda rows, random: rows.assign(y=0.0, p=random.lognormal(0, 1.5, len(rows))), AMOUNTS),
    "skewed errors, on the short side": (
        lambda rows, random: rows.assign(y=0.0, p=random.lognormal(0, 1.5, len(rows))),
        {**AMOUNTS, "direction": "lower"},
    ),
    "mostly zeros, on the short side": (
        lambda rows, random: rows.assign(y=0.0, p=random.exponential(1, len(rows)) * (random.random(len(rows)) < 0.03)),
        {**AMOUNTS, "direction": "lower"},
    ),
}


@pytest.mark.parametrize("case", WITHOUT_A_SLICE)
def test_without_a_true_slice_at_most_one_run_in_twenty_confirms_one(case):
    (make, settings), random, runs = WITHOUT_A_SLICE[case], np.random.default_rng(0), 80 * SCALE
    alarms = 0
    for seed in range(runs):
        rows = make(features(random, 4000, 4).assign(x9=random.normal(size=4000)), random)
        alarms += searched(rows, seed, **settings)["slices"]["confirmed"].any()
    print(f"{case}: {alarms / runs:.1%} of {runs}")
    assert alarms <= 0.05 * runs


def test_a_small_slice_of_three_conditions_is_found_in_nine_runs_of_ten():
    random, runs, found, alone = np.random.default_rng(1), 40 * SCALE, 0, 0
    for seed in range(runs):
        rows = features(random, 20_000, 8)
        rows = with_errors(rows, random, np.where(rows.x1.eq("a") & rows.x4.eq("b") & rows.x6.eq("c"), 0.3, 0.1))
        confirmed = searched(rows, seed, **CLASSIFIER)["slices"].query("confirmed")["slice"].tolist()
        found += "x1 = a and x4 = b and x6 = c" in confirmed
        alone += len(confirmed) == 1
    print(f"found in {found / runs:.1%} and alone in {alone / runs:.1%} of {runs}")
    assert min(found, alone) >= 0.9 * runs


@pytest.mark.parametrize("size", ["smallest", "tenth"])
@pytest.mark.parametrize("case", ["common errors", "rare errors", "uneven weights", "skewed errors"])
def test_a_difference_that_is_said_to_be_detectable_is_found_in_four_runs_of_five(case, size):
    """The slice has three conditions on numbers, so that no cut fits it exactly."""
    (make, settings), random, runs, found = WITHOUT_A_SLICE[case], np.random.default_rng(2), 10 * SCALE, 0

    def numbers():
        return pd.DataFrame(random.normal(size=(12_000, 4)), columns=["x0", "x1", "x2", "x3"])

    clean = searched(make(numbers(), random), 0, **settings)
    stated, overall = clean["detectable"].dropna(), clean["search"]["overall"].item()
    share, difference = stated.iloc[0] if size == "smallest" else stated[stated["share"] == 0.1].iloc[0]
    for seed in range(runs):
        rows = make(numbers(), random)
        inside = (rows[["x0", "x1", "x2"]].rank(pct=True) <= share ** (1 / 3)).all(axis=1)
        if case == "skewed errors":
            rows["p"] *= np.where(inside, 1 + difference / overall, 1)
        else:
            rows = with_errors(rows, random, overall + difference * inside)
        found += searched(rows, seed, **settings)["slices"]["confirmed"].any()
    print(f"{case}, {share:.1%} of the rows, {difference:.3g} over {overall:.3g}: {found / runs:.0%} of {runs}")
    assert found >= 0.8 * runs


SHAPES = {
    "one narrow range": lambda share: [share],
    "a narrow range and a wide one": lambda share: [(share / 4) ** 0.5, (share * 4) ** 0.5],
    "two inner ranges": lambda share: [share**0.5] * 2,
    "three inner ranges": lambda share: [share ** (1 / 3)] * 3,
}


@pytest.mark.parametrize("size", ["smallest", "tenth"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_detectable_difference_holds_for_ranges_that_lie_between_the_cuts(shape, size):
    random, runs, found = np.random.default_rng(3), 10 * SCALE, 0

    def numbers():
        return pd.DataFrame(random.random((20_000, 3)), columns=["x0", "x1", "x2"])

    stated = searched(with_errors(numbers(), random, 0.1), 0, **CLASSIFIER)["detectable"]
    share, difference = stated.iloc[0] if size == "smallest" else stated[stated["share"] == 0.1].iloc[0]
    for seed in range(runs):
        rows, widths = numbers(), np.array(SHAPES[shape](share))
        starts = random.uniform(0, 1 - widths)
        ranged = rows.to_numpy()[:, : len(widths)]
        inside = ((ranged >= starts) & (ranged < starts + widths)).all(axis=1)
        rows = with_errors(rows, random, 0.1 + difference * inside)
        found += searched(rows, seed, **CLASSIFIER)["slices"]["confirmed"].any()
    print(f"{shape}, {share:.1%} of the rows, {difference:.3g} over 0.1: {found / runs:.0%} of {runs}")
    assert found >= 0.8 * runs


def test_a_narrow_range_that_breaks_the_limit_is_found_and_never_passes():
    found = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        rows = features(random, 40_000, 1).assign(x1=random.random(40_000))
        rows = with_errors(rows, random, np.where(rows.x1.between(0.44, 0.455), 0.26, 0.1))
        tables = searched(rows, seed, checks="difference <= 0.15", **CLASSIFIER)
        assert tables["checks"]["status"].item() != "pass"
        found += tables["slices"].query("confirmed")["slice"].str.contains("≤ x1 <").any()
    print(f"found in {found} of 12")
    assert found >= 10


@pytest.mark.parametrize("rate", [0.002, 0.02, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("rows", [20, 55, 300, 3000])
def test_the_test_of_a_rate_holds_its_level_on_the_one_side_that_is_used(rate, rows):
    """This sums over every count of errors in the slice, so it is exact. The level is 2.5% for one side."""
    errors, rest = np.arange(rows + 1.0), 10**6
    chances = stats.binom.pmf(errors, rows, rate)
    errors, chances = errors[chances > 1e-9], chances[chances > 1e-9]
    sums = np.zeros((len(errors), 2, 1, len(POWERS)))
    for at, (_, of_value) in enumerate(POWERS):
        sums[:, 0, 0, at], sums[:, 1, 0, at] = (errors, rate * rest) if of_value else (rows, rest)
    tests = compare_sides(Sums(errors, sums), 0, 0.95, is_rate=True)
    assert chances[(tests.p_value < 0.05) & (tests.difference.value > 0)].sum() <= 0.0275
