"""What a comparison says of two searches for slices, and of two adjusted gaps."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import fairness

RANDOM = np.random.default_rng(3)
ROWS = pd.DataFrame({"c": RANDOM.choice(list("pqrstuvwxy"), 20_000), "d": RANDOM.choice(list("abcd"), 20_000)})
LUCK = RANDOM.random(len(ROWS))


def search(risks, **settings):
    """The error rate is 10%, except for the values of c in `risks`."""
    rows = ROWS.assign(y=1, p=np.where(ROWS.c.map(risks).fillna(0.1).gt(LUCK), 0.2, 0.8))
    return fairness.find_slices(rows, features=["c", "d"], response="y", event=1, predicted_variables="p", **settings)


def movements(compared):
    return compared.tables["movements"].set_index("metric")


@pytest.mark.parametrize("risk", [0.1, 0.135, 0.4], ids=["clean", "found by some seeds", "clear"])
def test_another_draw_of_the_same_rows_is_no_change(risk):
    first, *others = (search({"q": risk}, seed=seed) for seed in range(6))
    for other in others:
        compared = fairness.compare_runs(first, other, data="same", checks="worst_value_change <= 0")
        assert not movements(compared)["effect"].isin(["worse", "better"]).any()
        assert compared.verdict == "inconclusive"
        assert "change is exact" not in compared._report_html()


@pytest.mark.parametrize(("metric", "clean", "weak"), [("error_at_cutoff", 0.1, 0.6), ("accuracy", 0.9, 0.4)])
def test_a_weak_spot_that_comes_is_worse_and_one_that_goes_is_better(metric, clean, weak):
    runs = search({}, metric=metric), search({"q": 0.6}, metric=metric)
    compared = fairness.compare_runs(runs, checks="confirmed_slices_change <= 0")
    moved = movements(compared)
    assert moved.loc["confirmed_slices", ["before", "after", "effect", "opening"]].tolist() == [0, 1, "", "context"]
    assert moved.loc["worst_value", ["before", "after"]].tolist() == pytest.approx([clean, weak], abs=0.04)
    assert (moved.loc["worst_value", "effect"], compared.verdict) == ("worse", "fail")
    assert compared.findings[0].startswith("The confirmed slices of run 2 include 'c = q', and those of run 1 do not.")
    assert movements(fairness.compare_runs(runs[::-1])).loc["worst_value", "effect"] == "better"


def test_nothing_is_better_because_the_other_rows_got_worse():
    moved = movements(fairness.compare_runs(search({"q": 0.5}), search({"q": 0.5} | dict.fromkeys("rstu", 0.4))))
    assert moved.loc["overall", "effect"] == "worse"
    assert "better" not in moved["effect"].tolist()


def test_a_clean_run_has_the_overall_value_as_its_worst():
    found = search({}).tables["search"].iloc[0]
    assert found["worst_value"] == pytest.approx((LUCK < 0.1).mean())
    limits = proportion_confint((LUCK < 0.1).sum(), len(LUCK), method="wilson")
    assert found[["overall_low", "overall_high"]].tolist() == pytest.approx(limits)


def test_a_metric_without_a_best_value_is_not_judged_and_another_metric_is_refused():
    runs = [search(risks, metric="selection_rate", direction="lower") for risks in ({}, {"q": 0.6})]
    findings = " ".join(fairness.compare_runs(runs).findings)
    assert "no change is judged" in findings
    assert "Nothing is" not in findings
    with pytest.raises(fairness.InputError, match="selection_rate"):
        fairness.compare_runs(runs[0], search({}))


def test_an_adjusted_gap_is_named_plainly_and_listed_once():
    rows = pd.DataFrame({"g": np.where(ROWS.d == "a", "B", "A"), "x": ROWS.c})
    runs = [
        fairness.explain_gap(
            rows.assign(y=LUCK + gap * rows.g.eq("B")), sensitive_variable="g", target="y", features="x"
        )
        for gap in (0.2, 0.5)
    ]
    compared = fairness.compare_runs(runs)
    shown = compared.tables["movements"].query("opening != '' and metric == 'adjusted_gap'")
    assert shown["figure"].tolist() == ["adjusted gap of 'B' against 'A'"]
    assert "itself went" not in " ".join(compared.findings)
