"""Gaps, references and findings, on Summaries that are small enough to work out by hand. No Spark."""

import numpy as np
import pytest

from fairness import InputError
from fairness.audits.assess.assessment import assessment_of
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import LEFT_OUT_REASONS, Cells, Design, Group, Summary, add_up
from tests.audits.assess.row_level import BINARY, assert_has, close, indexed

# As (tp, fp, fn, tn).
A, B, C = (6, 2, 2, 10), (2, 1, 2, 5), (3, 5, 1, 1)


def outcome(boxes, **settings):
    """Selected rows score 0.8, and the others 0.2."""
    cells = [
        (group, score, [others, events, 0])
        for group, (tp, fp, fn, tn) in enumerate(boxes.values())
        for score, others, events in ((0.2, tn, fn), (0.8, fp, tp))
        if others + events
    ]
    group, score, rows = map(np.array, zip(*cells, strict=True))
    rows = rows.astype(float)
    per_cell = {"rows": rows, "weight": rows, "weight_squared": rows, "score": rows * score[:, None]}
    sums = {name: add_up(values, group, len(boxes)) for name, values in per_cell.items()}
    nothing = np.zeros((len(boxes), 3))
    summary = Summary(
        Design("classification", "y", "1", ("p",), 0, hard_decisions=False, single_precision=False),
        tuple(Group("g", level, missing=level == "(missing)") for level in boxes),
        sums | dict.fromkeys(["misclassified", "squared_error", "log_loss"], nothing),
        dict.fromkeys(LEFT_OUT_REASONS, nothing),
        Cells(group, score, score, **per_cell),
        cutoffs=None,
    )
    return assessment_of(summary, AssessSettings.parse(BINARY | settings))


def gap(result, metric, table="bias_metrics"):
    return tuple(indexed(result, table, "metric").loc[metric, ["value", "base", "compare"]])


def note(result, metric):
    return indexed(result, "bias_metrics", "metric").loc[metric, "note"]


def test_gaps_run_from_the_highest_group_to_the_lowest():
    result = outcome({"a": A, "b": B, "c": C, "(missing)": (9, 9, 0, 0)})
    assert gap(result, "demographic_parity") == (close(0.8 - 0.3), "c", "b")
    assert gap(result, "equal_opportunity") == (close(0.75 - 0.5), "a", "b")
    assert gap(result, "equalized_odds") == (close(5 / 6 - 1 / 6), "c", "a")
    assert gap(result, "precision_parity") == (close(6 / 8 - 3 / 8), "a", "c")
    assert gap(result, "predictive_parity") == (close(0.68 - 0.38), "c", "b")
    assert "fpr" in note(result, "equalized_odds")


@pytest.mark.parametrize("reference", ["a", " A", "g=a", {"G": "a"}])
def test_a_reference_is_the_base_of_bias_metrics_but_not_of_max_differences(reference):
    result = outcome({"a": A, "b": B, "c": C}, reference_level=reference)
    assert gap(result, "demographic_parity") == (close(0.4), "a", "c")
    assert gap(result, "disparate_impact") == (close(0.3 / 0.4), "a", "b")
    assert gap(result, "selection_rate", "max_differences") == (close(0.5), "c", "b")


def test_disparate_impact_exceeds_one_when_the_reference_is_worst_off():
    result = outcome({"<=50K": B, ">50K": A}, reference_level="<=50K")
    assert gap(result, "disparate_impact") == (close(0.4 / 0.3), "<=50K", ">50K")


def test_an_absent_reference_shows_the_levels():
    with pytest.raises(InputError, match=r"Whtie.*White"):
        outcome({"White": A, "Black": B}, reference_level="Whtie")


@pytest.mark.parametrize(
    ("settings", "reference", "difference", "ratio"), [({}, "a", 0.4, 2), ({"reference_level": "b"}, "b", 0.5, 8 / 3)]
)
def test_comparisons_are_with_the_reference_or_the_largest_group(settings, reference, difference, ratio):
    table = indexed(outcome({"b": B, "a": A, "c": C}, **settings), "comparisons", "level", "metric")
    assert set(table["reference"]) == {reference}
    assert_has(table.loc["c", "selection_rate"], {"difference": difference, "ratio": ratio})


@pytest.mark.parametrize(
    ("favorable", "expected"),
    [(None, (3 / 8, "c", "b")), ("event", (3 / 8, "c", "b")), ("non_event", (2 / 7, "b", "c"))],
)
def test_disparate_impact_follows_the_favorable_decision(favorable, expected):
    result = outcome({"b": B, "c": C}, favorable=favorable)
    assert gap(result, "disparate_impact") == (close(expected[0]), *expected[1:])
    assert ("selection rates" in note(result, "disparate_impact")) == (favorable is None)


@pytest.mark.parametrize(("favorable", "harm"), [("non_event", "false positive"), ("event", "true positive")])
def test_the_first_gap_in_errors_is_among_those_whose_outcome_was_good(favorable, harm):
    findings = outcome({"a": (90, 30, 10, 70), "b": (50, 5, 50, 95)}, favorable=favorable).findings
    assert next(each for each in findings if each.startswith("By g")).startswith(f"By g, the {harm} rate (")


@pytest.mark.parametrize(("cutoff", "words"), [(0.9, "No row"), (1, "No row"), (0.1, "Every row"), (0, "Every row")])
def test_one_decision_for_all_is_the_first_finding(cutoff, words):
    assert words in outcome({"a": A, "b": B}, cutoff=cutoff).findings[0]


def test_an_undefined_rate_is_null_with_a_reason_and_stays_out_of_gaps():
    result = outcome({"a": A, "b": B, "spotless": (0, 1, 0, 4)})
    row = indexed(result, "group_metrics").loc["spotless"]
    assert_has(row, {"tpr": np.nan, "auc": np.nan, "lift": np.nan, "ks_grid": np.nan, "fpr": 0.2, "ppv": 0})
    assert "no events" in row["note"]
    assert gap(result, "equal_opportunity") == (close(0.25), "a", "b")
    assert "spotless" in note(result, "equal_opportunity")


@pytest.mark.parametrize("settings", [{}, {"reference_level": "spotless"}])
def test_a_gap_needs_two_groups_with_a_value(settings):
    result = outcome({"a": A, "spotless": (0, 1, 0, 4)}, **settings)
    for metric in ("equal_opportunity", "equalized_odds"):
        assert np.isnan(gap(result, metric)[0])
        assert "no events" in note(result, metric)


def test_a_ratio_over_zero_is_null_with_a_reason():
    result = outcome({"a": A, "none": (0, 0, 3, 3), "empty": (0, 0, 0, 0)}, reference_level="none")
    assert np.isnan(gap(result, "disparate_impact")[0])
    assert "is 0" in note(result, "disparate_impact")
    comparisons = result.tables["comparisons"]
    assert (comparisons.loc[comparisons["ratio"].isna(), "note"] != "").all()
    for table in result.tables.values():
        assert not np.isinf(table.select_dtypes("number")).any(axis=None)
