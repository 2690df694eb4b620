"""Nothing that sees a sensitive variable is recommended, in whichever form the variable reaches the model."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fairness
from tests.audits.mitigate.applicants import SETTINGS, applicants, candidates, search

ROWS = applicants(penalty=1.2)
# Group a is recorded as a1 or the rare a2, and group b as b1 or b2.
ROWS["origin"] = ROWS["group"] + np.where(ROWS.index % np.where(ROWS["group"] == "a", 30, 2), "1", "2")
DUMMIES = ["is_a2", "is_b1", "is_b2"]
ROWS = ROWS.assign(is_b=1 * (ROWS["group"] == "b"), **{name: 1 * (ROWS["origin"] == name[3:]) for name in DUMMIES})
SEES = "it has a sensitive variable among its features"


def model_of(*columns):
    return LogisticRegression().fit(ROWS[["income", "debt", *columns]], ROWS["repaid"])


@pytest.mark.parametrize(
    "grouping",
    [{"pool": {"origin": {"a": ["a1", "a2"], "b": ["b1", "b2"]}}}, {"min_group_size": 500}],
    ids=["pooled", "too small"],
)
def test_the_dummy_of_a_level_that_is_not_compared_by_itself_is_dropped(grouping):
    model = model_of(*DUMMIES)
    result = search(ROWS, model, sensitive_variable="origin", methods="reweigh", max_loss=0.1, **grouping)
    inputs = ROWS[model.feature_names_in_]
    changed = inputs.assign(**{name: 1 - inputs[name] for name in DUMMIES})
    assert (result.model.predict_proba(inputs) == result.model.predict_proba(changed)).all()


def test_a_function_of_a_banded_variable_is_dropped():
    rows = ROWS.assign(age=20 + ROWS.index % 20 + 20 * ROWS["is_b"]).eval("scaled = age / 40")
    model = LogisticRegression().fit(rows[["income", "debt", "scaled"]], rows["repaid"])
    result = search(rows, model, sensitive_variable="age", bands={"age": [40]}, max_fits=2)
    assert candidates(result).loc["refit", "note"].startswith(SEES)


@pytest.mark.parametrize(("column", "sees"), [("is_b", True), ("distance", False)])
def test_a_dummy_is_found_in_a_model_that_is_not_fitted_again(column, sees):
    table = candidates(search(ROWS, model_of(column), methods="cutoff", cutoff=0.8))
    assert table["recommended"].any() != sees
    assert set(table["note"][1:].str.startswith(SEES)) == {sees}


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize(("term", "sees"), [("1.2 * (GROUP = 'b')", True), ("0.3 * distance", False)])
def test_score_code_that_reads_the_variable_gets_no_other_cutoff(term, sees, is_joined):
    rows, code = ROWS.assign(id=ROWS.index), f"p = 1 / (1 + exp(debt - 1.5 * income + {term}));"
    join = {"join_table": rows[["id", "group"]], "join_on": "id"} if is_joined else {}
    table = rows.drop(columns="group") if is_joined else rows
    result = fairness.mitigate_bias(table, code=code, predicted_variables="p", cutoff=0.8, **SETTINGS, **join)
    assert candidates(result)["recommended"].any() != sees
    assert any("sees a sensitive variable through 'group'" in text for text in result.findings) == sees
