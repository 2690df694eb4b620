"""The population stability index, against the raw rows and in simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fairness
from fairness.stats.stability import population_stability

PROBABILITY = {"sensitive_variable": "g", "predicted_variables": "p"}
SCORECARD = {"sensitive_variable": "g", "score": "p", "higher_score_means": "non_event", "cutoff": 660}


def rows_of(seed, n=8000, power=1.0):
    """Uniform probabilities, of which `power` skews those of the group b."""
    random = np.random.default_rng(seed)
    g, p = random.choice(["a", "b"], n), random.random(n)
    return pd.DataFrame({"g": g, "p": np.where(g == "b", p**power, p), "w": random.lognormal(0, 1, n)})


def psi_of(before, after, edges, weight=None):
    shares = [np.histogram(rows.p, edges, weights=rows[weight] if weight else None)[0] for rows in (before, after)]
    old, new = (each / each.sum() for each in shares)
    return ((new - old) * np.log(new / old)).sum()


def compared(before, after, settings=PROBABILITY, **more):
    return fairness.compare_runs([fairness.assess_bias(rows, **settings) for rows in (before, after)], **more)


@pytest.mark.parametrize("weight", [None, "w"])
def test_psi_equals_that_of_the_rows(weight):
    before, after = (rows.assign(p=np.floor(rows.p * 8) / 8 + 0.01) for rows in (rows_of(0), rows_of(1, power=1.6)))
    result = compared(before, after, PROBABILITY | {"weight": weight}, checks="psi <= 0.1")
    for row in result.tables["psi"].itertuples():
        old, new = before[before.g == row.level], after[after.g == row.level]
        assert row.psi == pytest.approx(psi_of(old, new, np.arange(9) / 8, weight))
        sizes = [rows.w.sum() ** 2 / (rows.w**2).sum() if weight else len(rows) for rows in (old, new)]
        assert row.noise == pytest.approx(7 * (1 / sizes[0] + 1 / sizes[1]), rel=0.2 if weight else 1e-9)
    assert result.tables["checks"]["status"].tolist() == ["pass", "fail"]
    assert any("fails for 'b' (g): it is " in finding for finding in result.findings)


def test_each_value_of_by_has_its_own_psi():
    before, after = (
        pd.concat([rows_of(seed).assign(shop="x"), rows_of(seed + 1, power=power).assign(shop="y")])
        for seed, power in ((0, 1), (2, 2))
    )
    checks = compared(before, after, PROBABILITY | {"by": "shop"}, checks="g: psi <= 0.1").tables["checks"]
    assert checks.loc[checks.status != "pass", ["variable", "status"]].to_numpy().tolist() == [["y, g, b", "fail"]]


def test_scores_with_other_bins_in_each_run_are_compared_at_their_common_edges():
    before, after = (rows.assign(p=np.floor(rows.p * 400) + 400) for rows in (rows_of(0), rows_of(1, power=2)))
    after.loc[0, "p"] = 990
    runs = [fairness.assess_bias(rows, **SCORECARD) for rows in (before, after)]
    widths = [(bins.bin_high - bins.bin_low).max() for bins in (run.tables["score_distribution"] for run in runs)]
    assert widths == [20, 25]
    psi = fairness.compare_runs(runs).tables["psi"].set_index("level")["psi"]
    for level in "ab":
        old, new = before[before.g == level], after[after.g == level]
        assert psi[level] == pytest.approx(psi_of(old, new, [400, 500, 600, 660, 700, 1000]))


def test_scores_that_move_out_of_their_range_fail():
    before, after = rows_of(0), rows_of(1)
    result = compared(before.assign(p=before.p / 2), after.assign(p=0.5 + after.p / 2), checks="psi <= 0.25")
    assert result.tables["checks"]["status"].tolist() == ["fail", "fail"]
    assert np.isfinite(result.tables["psi"]["psi"]).all()


@pytest.mark.parametrize(
    ("change", "settings", "status", "note"),
    [
        (
            lambda rows: rows.assign(p=rows.p.round()),
            {"sensitive_variable": "g", "decision": "p", "favorable_decision": 1},
            "fail",
            "decisions have no scores",
        ),
        (lambda rows: rows.assign(p=rows.p * 900), PROBABILITY | {"response": "w"}, "fail", "a regression"),
        (lambda rows: rows.head(30), PROBABILITY, "fail", "too few rows"),
        (lambda rows: rows.assign(p=rows.p / 25), PROBABILITY, "fail", "100% of the scores lie in one"),
        (lambda rows: rows.assign(p=rows.p**12), PROBABILITY, "inconclusive", "where a shift would not show"),
    ],
)
def test_a_psi_that_cannot_be_known_does_not_pass(change, settings, status, note):
    checks = compared(change(rows_of(0)), change(rows_of(1)), settings, checks="psi <= 0.1").tables["checks"]
    assert set(checks["status"]) == {status}
    assert all(note in each for each in checks["note"])


def test_a_score_is_not_set_against_a_probability():
    rows = rows_of(0)
    runs = fairness.assess_bias(rows, **PROBABILITY), fairness.assess_bias(rows.assign(p=rows.p * 900), **SCORECARD)
    assert fairness.compare_runs(runs, checks="psi <= 100").verdict == "fail"


def test_the_same_rows_have_a_psi_of_zero_without_an_interval():
    result = compared(rows_of(0), rows_of(0), checks="psi <= 0")
    assert (result.verdict, result.tables["psi"]["psi_high"].isna().all()) == ("pass", True)


def verdicts(shift, sizes, skewed, repeats=400):
    """The shares of simulated checks of `psi <= 0.1` that fail and that pass. The true PSI is about shift^2."""
    random = np.random.default_rng(3)
    edges = norm.ppf(np.linspace(0, 1, 21) ** (0.4 if skewed else 1))
    chances = [np.diff(norm.cdf(edges - mean)) for mean in (0, shift)]
    found = [
        population_stability(*(random.multinomial(n, p) / n for n, p in zip(sizes, chances, strict=True)), sizes, 0.95)
        for _ in range(repeats)
    ]
    return np.mean([bool(each and each.low > 0.1) for each in found]), np.mean(
        [bool(each and each.high <= 0.1) for each in found]
    )


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("sizes", [(30, 30), (100, 100), (60, 5000), (500, 500), (5000, 5000)])
def test_false_alarms_and_false_passes_are_rare(sizes, skewed):
    assert verdicts(0, sizes, skewed)[0] <= 0.025
    assert verdicts(0.31, sizes, skewed)[0] <= 0.06
    assert verdicts(0.36, sizes, skewed)[1] <= 0.05


@pytest.mark.parametrize("skewed", [False, True])
def test_a_thousand_rows_tell_a_stable_score_from_a_shifted_one(skewed):
    assert verdicts(0, (1000, 1000), skewed)[1] >= 0.99
    assert verdicts(0.5, (1000, 1000), skewed)[0] >= 0.9


def test_psi_goes_to_mlflow_beside_the_changes(mlflow_client):
    result = compared(rows_of(0), rows_of(1, power=2))
    metrics = mlflow_client.get_run(fairness.log_to_mlflow(result)).data.metrics
    assert metrics["psi/g/b"] == result.tables["psi"].set_index("level")["psi"]["b"]
    assert "change/g/demographic_parity" in metrics
