"""Intervals in the tables, and how sure the findings sound."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import fairness
from fairness.audits.assess.assessment import assessment_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import LEFT_OUT_REASONS, Cells, Design, Group, Summary, add_up
from tests.audits.assess.row_level import BINARY, indexed

ENDS = ["ci_low", "ci_high"]


def summary_of(frame):
    """Of the columns g, y and p, without Spark."""
    rows = pd.crosstab([frame["g"], frame["p"]], frame["y"]).reindex(columns=[0, 1, 2], fill_value=0)
    group, levels = pd.factorize(rows.index.get_level_values("g"))
    score, rows = rows.index.get_level_values("p").to_numpy(), rows.to_numpy(float)
    per_cell = {"rows": rows, "weight": rows, "weight_squared": rows, "score": rows * score[:, None]}
    error = np.abs(score[:, None] - [0, 1, 0])
    losses = {
        "squared_error": error**2,
        "misclassified": error > 0.5,
        "log_loss": -np.log(np.maximum(1 - error, 1e-10)),
    }
    terms = per_cell | {name: rows * loss for name, loss in losses.items()}
    return Summary(
        Design("classification", "y", "1", ("p",), 0, hard_decisions=False, single_precision=False),
        tuple(Group("g", level, missing=level == "(missing)") for level in levels),
        {name: add_up(values, group, len(levels)) for name, values in terms.items()},
        dict.fromkeys(LEFT_OUT_REASONS, np.zeros((len(levels), 3))),
        Cells(group, score, score, **per_cell),
        cutoffs=None,
    )


def outcome(frame, **settings):
    return assessment_of(summary_of(frame), AssessSettings.parse(BINARY | settings))


def people(groups, rows=600):
    random = np.random.default_rng(0)
    p = random.integers(1, 20, rows) / 20
    return pd.DataFrame({"g": random.choice(groups, rows), "p": p, "y": random.binomial(1, p)})


def t_interval(values, confidence=0.95):
    return stats.t.interval(confidence, len(values) - 1, np.mean(values), stats.sem(values))


def test_group_intervals_match_those_from_the_rows():
    """With this many rows, skewness is negligible."""
    frame = people(["a", "b"], 2000)
    table = indexed(outcome(frame, confidence=0.9), "group_intervals", "level", "metric").loc["a"]
    p, y = (frame.loc[frame["g"] == "a", name].to_numpy() for name in "py")
    wins = (np.sign(p[y == 1, None] - p[y == 0]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    expected = {
        "fpr": proportion_confint((p[y == 0] >= 0.5).sum(), (y == 0).sum(), 0.1, "wilson"),
        "auc": stats.norm.interval(0.9, wins.mean(), error),
        "mean_prediction": t_interval(p, 0.9),
        "rase": np.sqrt(t_interval((p - y) ** 2, 0.9)),
        "log_loss": t_interval(-np.log(np.where(y, p, 1 - p)), 0.9),
    }
    assert_allclose(table.loc[list(expected), ENDS], list(expected.values()))
    assert table.loc["fpr", "denominator"] == (y == 0).sum()


def test_a_skewed_mean_gets_a_wider_limit_on_the_side_of_its_long_tail():
    p = np.random.default_rng(0).beta(0.5, 5, 60)
    found = indexed(outcome(pd.DataFrame({"g": "a", "p": p, "y": [0, 1] * 30})), "group_intervals", "metric")
    low, high = t_interval(p)
    widening = 1 + 1.25 * stats.skew(p) / np.sqrt(60)
    assert_allclose(found.loc["mean_prediction", ENDS].astype(float), [low, p.mean() + (high - p.mean()) * widening])


@pytest.mark.parametrize("settings", [{}, {"reference_level": "0"}])
@pytest.mark.parametrize("groups", [2, 30, 250])
def test_every_gap_lies_in_its_interval_and_equal_groups_are_not_accused(groups, settings):
    frame = pd.concat([people(["0"], 50), people(np.arange(groups).astype(str))])
    result = outcome(frame, **settings)
    for name in ("bias_metrics", "group_intervals"):
        table = result.tables[name].dropna(subset="value").query("metric != 'log_loss'")
        assert ((table["ci_low"] <= table["value"]) & (table["value"] <= table["ci_high"])).all()
    assert "may be chance" in result.findings[0]
    assert result.findings[0].startswith("No gap in the")
    assert not any("statistically significant" in finding for finding in result.findings[1:])


def test_equalized_odds_allows_for_the_less_certain_half():
    counts = {("a", 1, 0.8): 3, ("a", 1, 0.2): 3, ("b", 1, 0.8): 3, ("b", 1, 0.2): 3}
    counts |= {("a", 0, 0.8): 300, ("a", 0, 0.2): 700, ("b", 0, 0.8): 100, ("b", 0, 0.2): 900}
    frame = pd.DataFrame([row for row, count in counts.items() for _ in range(count)], columns=["g", "y", "p"])
    row = indexed(outcome(frame), "bias_metrics", "metric").loc["equalized_odds"]
    assert 0.15 < row["ci_low"] < 0.2
    assert row["ci_high"] > 0.5


@pytest.mark.parametrize(
    ("groups", "reference"), [(["(missing)"], None), (["a", "(missing)"], None), (["a", "b"], "c")]
)
def test_nothing_to_compare_gives_nulls_with_a_reason(groups, reference):
    frame = pd.concat([people(groups), people(["c"], 5 if reference else 0)])
    result = outcome(frame, favorable="event", reference_level=reference, min_group_size=10)
    gaps, comparisons = result.tables["bias_metrics"], result.tables["comparisons"]
    assert gaps[["value", *ENDS]].isna().all(axis=None)
    assert gaps["note"].str.contains("absent" if reference else "fewer than two").all()
    assert comparisons.empty == (reference is None)
    assert comparisons[["reference", "difference", "ratio_low", "p_adjusted"]].isna().all(axis=None)
    assert any("no gap could be measured" in finding for finding in result.findings)


def test_a_reference_without_events_is_not_replaced_by_other_groups():
    frame = people(["a", "b", "c"]).query("g != 'c' or y == 0")
    row = indexed(outcome(frame, reference_level="c"), "bias_metrics", "metric").loc["equal_opportunity"]
    assert row[["value", *ENDS]].isna().all()
    assert "the reference has no tpr" in row["note"]


@pytest.mark.parametrize("favorable", [None, "non_event"])
@pytest.mark.parametrize("reference", [[], "Caucasian", "Hispanic"])
def test_findings_on_compas(data, favorable, reference):
    frame = pd.read_csv(data / "compas.csv").rename(columns={"race": "g", "two_year_recid": "y", "score": "p"})
    findings = outcome(frame, favorable=favorable, reference_level=reference).findings
    words = ("false positive rate", "African-American", "Caucasian", "statistically significant", "95% interval")
    assert "African-American" in findings[0]
    assert any(all(word in finding for word in words) for finding in findings[1 : 2 if favorable else 4])
    assert any("Asian" in finding and "too small to be precise" in finding for finding in findings)
    assert sum("four fifths" not in finding for finding in findings) <= 6


@pytest.mark.slow
def test_weighted_intervals_are_linearised(engine):
    frame = people(["a", "b"], 6000).assign(
        w=lambda rows: (1 + 4 * rows["y"] + rows["p"]) * 1e6, q=lambda rows: 1 - rows["p"]
    )
    settings = {"predicted_variables": ["p", "q"], "response_levels": [1, 0], "weight": "w"}
    result = fairness.assess_bias(frame, **BINARY | settings)
    table = indexed(result, "group_intervals", "level", "metric").loc["a"]
    p, y, w = (frame.loc[frame["g"] == "a", name].to_numpy() for name in "pyw")

    def moments(values):
        centre = np.average(values, weights=w)
        return centre, np.sum((w * (values - centre)) ** 2) / w.sum() ** 2

    size = w.sum() ** 2 / np.sum(w**2)
    for metric, values in {"mean_prediction": p, "mean_q": 1 - p, "ase": (p - y) ** 2}.items():
        centre, variance = moments(values)
        expected = stats.t.interval(0.95, size - 1, centre, np.sqrt(variance * size / (size - 1)))
        assert_allclose(table.loc[metric, ENDS].astype(float), expected)
    share, variance = moments((p >= 0.5) != y)
    rows = share * (1 - share) / variance
    expected = proportion_confint(share * rows, rows, method="wilson")
    assert_allclose(table.loc[["mce", "error_at_cutoff"], ENDS], [expected] * 2)
    assert not any("add up to" in finding for finding in result.findings)


@pytest.mark.slow
def test_regression_intervals_with_a_frequency_are_those_of_repeated_rows(engine):
    frame = people(["a", "b"], 80).assign(y=lambda rows: rows["y"] + 3 * rows["p"], f=[1, 3] * 40)
    settings = {"sensitive_variable": "g", "response": "y", "predicted_variables": "p", "frequency": "f"}
    result = fairness.assess_bias(frame, **settings)
    rows = frame.loc[frame.index.repeat(frame["f"])].query("g == 'a'")
    error = rows["p"] - rows["y"]
    terms = {"mean_prediction": rows["p"], "mean_response": rows["y"], "mean_error": error}
    terms |= {"mae": error.abs(), "ase": error**2}
    table = indexed(result, "group_intervals", "level", "metric").loc["a"]
    assert_allclose(table.loc[list(terms), ENDS], [t_interval(values) for values in terms.values()])
    gap = result.tables["bias_metrics"].iloc[0]
    assert gap["ci_low"] <= gap["value"] < gap["ci_high"]
