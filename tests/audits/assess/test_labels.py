"""Labels and decisions as people write them. The expected values are counted by hand."""

import pandas as pd
import pytest

import fairness

pytestmark = pytest.mark.usefixtures("engine")


def assess(y, p, groups="aabb", **settings):
    table = pd.DataFrame({"g": list(groups), "y": y, "p": p, "f": 1e18})
    return fairness.assess_bias(
        table, **{"sensitive_variable": "g", "response": "y", "predicted_variables": "p", **settings}
    ).tables


def test_unicode_forms_of_a_label_and_spaces_in_a_level_do_not_count():
    groups = ["S P", "S\u00a0P", "t", "t"]
    tables = assess(["n\u00e3o", "na\u0303o", "sim", "na\u0303o"], [0.9] * 4, groups, event="n\u00e3o")
    assert tables["group_metrics"]["tp"].tolist() == [2, 1]


def test_any_other_decision_is_the_other_class_at_any_cutoff():
    groups = assess(["yes", "no", "no", "yes"], ["Yes", "N", "N", "N"], event="yes", cutoff=0)["group_metrics"]
    assert groups[["selection_rate", "accuracy", "mce"]].to_numpy().tolist() == [[0.5, 1, 0], [0, 0.5, 0.5]]


def test_probabilities_in_text_are_not_taken_for_decisions():
    with pytest.raises(fairness.InputError, match="Cast probabilities"):
        assess(0, ["1.0", "0.7", "0.2", "1.0"], response=None, event=1)


def test_a_gap_of_zero_names_two_groups():
    parity = assess([1, 0, 1, 0], [0.9, 0.1, 0.9, 0.1], event=1)["bias_metrics"].iloc[0]
    assert parity[["value", "base", "compare"]].tolist() == [0, "a", "b"]


def test_more_rows_than_can_be_counted_are_refused():
    with pytest.raises(fairness.InputError, match="too many rows to count"):
        assess([1, 0, 1, 0], [0.9, 0.1, 0.9, 0.1], event=1, frequency="f")
