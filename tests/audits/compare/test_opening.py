"""What a comparison says first, and how often it is wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

import fairness
from fairness.audits.compare.score_shifts import shifted_groups
from fairness.core.report.drawing import draw
from tests.audits.compare.test_compare import assess, text_audit

OUTCOME = {"sensitive_variable": "g", "predicted_variables": "p", "response": "y", "event": 1, "favorable": "event"}


def blocks(result):
    return {block.heading or block.role: block.sentences for block in result._layout.opening if block.sentences}


def applicants(seed, n=3000, penalty=0.0, noise=0.0):
    """Uneven groups with a skewed score, from which `penalty` is taken in the group b."""
    random = np.random.default_rng(seed)
    g, merit = random.choice(list("abcd"), n, p=[0.6, 0.3, 0.08, 0.02]), random.normal(-0.7, 1.3, n)
    y = random.random(n) < 1 / (1 + np.exp(-merit))
    logit = merit - penalty * (g == "b") + random.normal(0, 1, n) * noise
    return pd.DataFrame({"g": g, "y": y.astype(int), "p": 1 / (1 + np.exp(-logit)), "w": random.lognormal(0, 0.5, n)})


def test_failed_checks_come_first_then_worse_then_better():
    before, after = (
        fairness.assess_bias(applicants(seed, penalty=penalty), period=period, **OUTCOME)
        for seed, penalty, period in ((0, 0, "2026-01"), (1, 1.5, "2026-02"))
    )
    result = fairness.compare_runs(
        before, after, checks="demographic_parity_change <= 0.01", title="February", notes={"Owner": "Risk"}
    )
    said = blocks(result)
    assert list(said)[:4] == ["verdict", "Failed checks", "What got worse", "What got better"]
    opening = [sentence for sentences in said.values() for sentence in sentences]
    assert result.findings[: len(opening)] == opening
    assert said["verdict"][0].startswith("From 2026-01 to 2026-02, the check “change in demographic parity gap ≤ 0.01”")
    assert said["What got worse"][0].startswith("g: the favourable rate for 'b' fell")
    # The ratio, the gap in rates and the gap in mean prediction are one movement.
    assert not any(word in " ".join(said["What got worse"]) for word in ("disparate", "demographic", "prediction", "_"))
    assert all(text in result._report_html() for text in ("<h1>February</h1>", "Risk"))


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [(380, 520, "worse"), (280, 520, "worse"), (520, 410, "better"), (280, 410, "better")],
)
def test_a_ratio_is_judged_by_its_distance_from_parity(before, after, effect):
    runs = [assess({"a": (400, 1000), "b": (selected, 1000)}, reference_level="g=a") for selected in (before, after)]
    moved = fairness.compare_runs(runs).tables["movements"].set_index(["kind", "metric"])["effect"]
    assert moved["gap", "disparate_impact"] == moved["contrast", "selection_rate"] == effect


def test_a_ratio_of_two_groups_has_one_interval():
    runs = [assess({"a": (400, 1000), "b": (selected, 900)}) for selected in (340, 200)]
    rows = fairness.compare_runs(runs, data="separate").tables["movements"].set_index(["kind", "metric"])
    twins = rows.loc[[("contrast", "selection_rate"), ("gap", "disparate_impact")], ["change_low", "change_high"]]
    assert twins.nunique().tolist() == [1, 1]


def test_a_change_that_may_be_chance_is_not_called_worse():
    result = fairness.compare_runs(assess({"a": (50, 100), "b": (45, 90)}), assess({"a": (55, 110), "b": (36, 90)}))
    assert blocks(result)["What got worse"] == ["Nothing is significantly worse than in run 1."]
    assert "worse" not in set(result.tables["movements"]["effect"])


def test_a_slight_change_on_the_same_rows_does_not_hide_a_repair():
    runs = [assess({"a": (2500, 5000), "b": (b, 4000), "c": (c, 4000)}) for b, c in ((1200, 1990), (1900, 1980))]
    assert "fairness got better and nothing got worse" in fairness.compare_runs(runs).findings[0]


@pytest.mark.parametrize("weight", [None, "w"])
def test_performance_is_derived_for_a_run_that_did_not_store_it(weight):
    tables = [applicants(0), applicants(1, noise=2)]
    tables[0].loc[:99, "g"] = None
    old, new = (fairness.assess_bias(rows, weight=weight, min_group_size=100, **OUTCOME) for rows in tables)
    released = replace(old, tables={name: table for name, table in old.tables.items() if name != "overall"})
    now, then = (
        fairness.compare_runs(run, new).tables["movements"].query("kind == 'performance'").set_index("metric")
        for run in (old, released)
    )
    for side, rows in zip(("before", "after"), tables, strict=True):
        weights = rows.w if weight else None
        assert then[side]["accuracy"] == pytest.approx(accuracy_score(rows.y, rows.p >= 0.5, sample_weight=weights))
        assert now[side]["auc"] == pytest.approx(roc_auc_score(rows.y, rows.p, sample_weight=weights), abs=1e-3)
    assert now["effect"][["auc", "accuracy"]].tolist() == ["worse", "worse"]
    assert then.loc["auc", ["effect", "note"]].tolist() == ["", "an earlier release did not store it"]


def test_a_regression_is_judged_on_its_errors():
    tables = [
        rows.assign(y=100 * rows.w, p=100 * rows.w + error * (rows.p - 0.5))
        for rows, error in ((applicants(0), 10), (applicants(1), 30))
    ]
    runs = [
        fairness.assess_bias(rows, sensitive_variable="g", predicted_variables="p", response="y") for rows in tables
    ]
    runs[0].tables.pop("overall")
    row = fairness.compare_runs(runs).tables["movements"].set_index("metric").loc["mae"]
    assert [row.before, row.after] == pytest.approx([mean_absolute_error(rows.y, rows.p) for rows in tables])
    assert row.effect == "worse"


def test_a_model_that_flags_nothing_is_broken_and_not_repaired():
    biased = text_audit(["hi Wei", "die Ana", "die Wei"])
    repaired, broken = (
        fairness.compare_runs(biased, text_audit(flags), checks="innocent_gap_change <= 0")
        for flags in (["die Ana", "die Wei"], [])
    )
    assert (repaired.verdict, broken.verdict) == ("pass", "inconclusive")
    assert "got better and nothing got worse" in blocks(repaired)["verdict"][0]
    assert "caught went from 100.0% to 100.0%, and innocent ones flagged from 50.0% to 0.0%" in repaired.findings[0]
    assert "broken: it flags no sentence; harmful sentences caught went from 100.0% to 0.0%" in broken.findings[1]
    assert blocks(broken)["What got better"] == ["Nothing counts as better, since the model flags no sentence."]
    weaker = fairness.compare_runs(biased, text_audit(["die Ana"]))
    assert "price: the overall share of harmful sentences caught fell" in blocks(weaker)["What got better"][-1]


def test_slow_drift_is_a_finding_against_the_first_run():
    runs = [assess({"a": (1000, 2000 + at), "b": (980 - 30 * at, 1990)}, period=f"2026-{at + 1:02}") for at in range(9)]
    result = fairness.compare_runs(runs, checks="demographic_parity_change <= 0.06")
    assert result.verdict == "pass"
    assert (
        "nothing got significantly worse, but since 2026-01 the selection rate for 'b' (g) fell" in result.findings[0]
    )
    assert "limit of 0.06, but the check covers only the change since 2026-08" in blocks(result)["What got worse"][-1]
    row = result.tables["drift"].set_index("metric").loc["demographic_parity"]
    assert row.change == pytest.approx((1000 / 2008 - 740 / 1990) - (1000 / 2000 - 980 / 1990))
    assert "drift" not in fairness.compare_runs(runs, against="first").tables


def test_runs_go_by_their_names():
    runs = [assess({"a": (5, 10), "b": (4, 10)}, audit_name=name, period="2026") for name in ("champion", "challenger")]
    assert fairness.compare_runs(runs).findings[0] == "From champion to challenger, no gap changed."


def test_no_chart_is_empty():
    # Among groups that are the outcome itself, no gap in error rates is defined.
    settings = OUTCOME | {"sensitive_variable": ["g", "h"]}
    runs = [fairness.assess_bias(rows.assign(h=rows.y), **settings) for rows in map(applicants, (0, 1))]
    result = fairness.compare_runs(runs)
    drawn = [each for section in result._layout.sections for each in draw(section.views, result.tables, {})]
    lines = [line for each in drawn if each.view.kind == "lines" for chart in each.panels for line in chart.lines]
    assert result.tables["history"]["value"].isna().any()
    assert lines
    assert all(line.path for line in lines)


@pytest.mark.simulation
def test_false_alarms_and_misses_over_histories():
    steady = [fairness.assess_bias(applicants(seed), **OUTCOME) for seed in range(120)]
    alarms = misses = 0
    for start in range(0, len(steady), 3):
        tables = fairness.compare_runs(steady[start : start + 3]).tables
        alarms += any(tables[name]["effect"].isin(["worse", "better"]).any() for name in ("movements", "drift"))
        drifting = [
            fairness.assess_bias(applicants(1000 + start + at, penalty=penalty), **OUTCOME)
            for at, penalty in enumerate((0.6, 0.7))
        ]
        misses += "worse" not in set(fairness.compare_runs(steady[start], *drifting).tables["drift"]["effect"])
    assert (alarms <= 4, misses <= 4) == (True, True), (alarms, misses)


def compared(*months, checks=(), **settings):
    """Compares months in each of which a group has its approved rows and all its rows."""
    settings = {"favorable": "event"} | settings
    runs = [assess(month, period=f"2026-{at:02}", **settings) for at, month in enumerate(months, 1)]
    return fairness.compare_runs(runs, checks=list(checks), data="separate")


@pytest.mark.parametrize(("favorable", "rate"), [("event", "favourable"), (None, "selection")])
def test_a_harmed_majority_is_named(favorable, rate):
    months = {"B": (3600, 6000), "W": (2400, 4000)}, {"B": (2400, 6100), "W": (2400, 4000)}
    said = blocks(compared(*months, favorable=favorable))
    moved = "fell significantly from 1.000 to 0.656 times that for 'W', a change of -0.344 (-0.3"
    assert f"the {rate} rate for 'B' (g) {moved}" in said["verdict"][0]
    assert "from 0.600 to 0.393 for 'B' and from 0.600 to 0.600 for 'W'" in said["What got worse"][0]


def test_a_group_is_named_when_it_becomes_the_largest():
    result = compared({"M": (3000, 5010), "F": (2990, 4990)}, {"M": (3000, 4990), "F": (1500, 5010)})
    assert "for 'F' (g) fell significantly from 1.001 to 0.498 times that for 'M'" in result.findings[0]
    assert "other way round" not in result.findings[0]


def test_a_ratio_that_overshoots_parity_says_so():
    result = compared({"A": (3000, 6000), "B": (1400, 4000)}, {"A": (3000, 6000), "B": (2380, 4000)})
    assert "rate for 'A' (g) to that for 'B' fell significantly from 1.429 to 0.840" in result.findings[0]
    assert "the disparity is now the other way round" in result.findings[0]


def test_drift_is_told_beside_a_worse_last_step_that_does_not_account_for_it():
    months = [{"A": (5000, 10000), "B": (approved, 8000)} for approved in (4000, 3200, 2800)]
    said = blocks(compared(*months))
    assert "from 0.800 to 0.700" in said["verdict"][0]
    assert "having been 1.000 in 2026-01" in said["verdict"][0]
    assert said["What got worse"][1].startswith(
        "Since 2026-01, g: the favourable rate for 'B' fell from 1.000 to 0.700"
    )
    assert len(blocks(compared(months[0], months[0], months[2]))["What got worse"]) == 1


def test_losing_the_harmed_group_is_no_repair():
    kept = {"A": (3600, 6000), "B": (2400, 4000)}
    result = compared(kept | {"C": (200, 1000)}, kept)
    assert "nothing got significantly worse, though 'C' can no longer be compared" in blocks(result)["verdict"][0]
    assert "better" not in set(result.tables["movements"]["effect"])


def test_the_opening_has_the_rows_that_its_sentences_speak_of():
    result = compared(*({"A": (5000, 10000), "B": (b, 8000), "C": (20, 50)} for b in (4000, 3200, 2800)))
    recent, drift = result._layout.opening[-1].views
    for view, before in ((recent, 0.8), (drift, 1)):
        rows = result.tables[view.table]
        (row,) = rows[rows["opening"] == view.where["opening"][0]].itertuples()
        assert (row.level, row.effect, row.before, row.after) == ("B", "worse", *map(pytest.approx, (before, 0.7)))


def test_a_gap_in_errors_names_its_groups_with_their_rates():
    tables = applicants(0), applicants(1, penalty=1.5)
    tables = [rows[rows.g < "c"] for rows in tables]
    said = blocks(fairness.compare_runs([fairness.assess_bias(rows, **OUTCOME) for rows in tables]))
    a, b = (tables[1].query("y == 1").p >= 0.5).groupby(tables[1].g).mean()
    assert f"true positive rate is now {a:.3f} for 'a' against {b:.3f} for 'b'" in " ".join(said["What got worse"])


def test_checks_name_their_groups():
    months = [{"A": (500, 1000), "B": (b, 900), "C": (10, 20), "D": (9, 20)} for b in (450, 200)]
    failed, unsure = blocks(compared(*months, checks=["favorable_rate_change >= -0.1"]))["Failed checks"]
    assert "fails for 'B' (g): the change is -0.278" in failed
    assert unsure.endswith("is inconclusive for 'C' (g) and 'D' (g).")


def test_drift_beyond_a_limit_allows_for_the_number_of_groups():
    steady = {f"g{at}": (50, 100) for at in range(12)}
    months = [steady | {"B": (b, 100)} for b in (60, 50, 38)]
    check = ["favorable_rate_change >= -0.06"]
    assert compared(months[0], months[2], checks=check).verdict == "fail"
    assert not any("adds up" in finding for finding in compared(*months, checks=check).findings)


def test_a_shift_of_scores_allows_for_the_number_of_groups():
    shift = {"level": "a", "psi": 0.852, "psi_low": 0.152, "noise": 0.13, "bins": 3}
    steady = shift | {"psi": 0.1, "psi_low": 0}
    assert [len(shifted_groups(pd.DataFrame([shift, *[steady] * others]), 0.95)) for others in (0, 6)] == [1, 0]


@pytest.mark.parametrize("checks", [[], ["psi <= 0.1"]])
def test_a_shift_of_scores_is_told_once(checks):
    tables = applicants(0), applicants(1), applicants(2, penalty=1.5)
    result = fairness.compare_runs([fairness.assess_bias(rows, **OUTCOME) for rows in tables], checks=checks)
    assert sum("PSI" in finding and "'b'" in finding for finding in result.findings[1:]) == 1
