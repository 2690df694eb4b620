"""Figures that others published: SAS Viya's output, and ProPublica's."""

import numpy as np
import pandas as pd
import pytest

from fairness import assess_bias
from tests.audits.assess.row_level import close, indexed

CASES = {
    "binary": {
        "response": "Survived",
        "predicted_variables": ["P_Survived1", "P_Survived0"],
        "response_levels": [1, 0],
        "sensitive_variable": "Sex",
    },
    "multiclass": {
        "response": "Pclass",
        "predicted_variables": ["P_Pclass1", "P_Pclass2", "P_Pclass3"],
        "response_levels": [1, 2, 3],
        "sensitive_variable": "Sex",
    },
    "regression": {
        "response": "Math_Score",
        "predicted_variables": ["Predicted_Math_Score"],
        "sensitive_variable": ["Race", "Gender"],
    },
}
# By SAS's names in lower case, without their outer underscores. The names not listed are ours too.
RENAMED = {
    "nobs": "n",
    "acc": "accuracy",
    "into_event": "selection_rate",
    "c": "auc_grid",
    "gini": "gini_grid",
    "mcll": "log_loss",
    "cumlift": "cum_lift",
    "resp": "captured_pct",
    "cumresp": "cum_captured_pct",
    **dict.fromkeys(["predicted_event", "predicted", "avgyhat"], "mean_prediction"),
    **dict.fromkeys(["ks", "maxks"], "ks_grid"),
    **dict.fromkeys(["kscut", "cutoffks"], "ks_at_cutoff"),
    **dict.fromkeys(["misccutoff", "miscevent"], "error_at_cutoff"),
    **dict.fromkeys(["miscks", "misceventks"], "error_at_ks"),
}


def our_name(name, result):
    if name in result.settings["predicted_variables"]:
        return f"mean_{name}"
    return RENAMED.get(name.strip("_").lower(), name.strip("_").lower())


@pytest.fixture(scope="module", params=CASES)
def case(request, engine, data):
    folder = data / "sas" / request.param
    return folder, assess_bias(folder / "input.csv", **CASES[request.param])


def test_group_metrics_equal_those_of_sas(case):
    folder, result = case
    published = pd.read_csv(folder / "group_metrics.csv", index_col=["_VARIABLE_", "LEVEL"])
    ours = result.tables["group_metrics"].set_index(["variable", "level"])
    assert set(ours.index) == set(published.index)
    for name, column in published.items():
        assert ours[our_name(name, result)].to_dict() == close(column.to_dict()), name


def test_max_differences_equal_those_of_sas(case):
    folder, result = case
    ours = result.tables["max_differences"].set_index(["variable", "metric"])
    for row in pd.read_csv(folder / "max_differences.csv").to_dict("records"):
        found = ours.loc[row["_VARIABLE_"], our_name(row["Metric"], result)]
        assert found["value"] == close(row["maxdiff"]), row
        assert (found["base"], found["compare"]) == (row["BASE"], row["COMPARE"]), row


def test_compas_gives_the_rates_of_propublica(engine, data):
    result = assess_bias(
        data / "compas.csv",
        sensitive_variable="race",
        response="two_year_recid",
        event=1,
        predicted_variables="score",
    )
    rates = indexed(result, "group_metrics", variable="race").loc[["African-American", "Caucasian"], ["fpr", "fnr"]]
    assert (100 * rates).round(2).to_numpy().tolist() == [[44.85, 27.99], [23.45, 47.72]]


def test_rows_lost_to_a_missing_debt_ratio_are_the_first_finding(engine, data):
    loans = pd.read_csv(data / "hmeq.csv")
    loans["p"] = 1 / (1 + np.exp(4 - loans.DEBTINC / 10))
    result = assess_bias(loans, sensitive_variable="JOB", response="BAD", event=1, predicted_variables="p")
    assert "21%" in result.findings[0]
    assert "66%" in result.findings[0]
    quality = indexed(result, "data_quality", variable="JOB")
    lost = loans[loans.p.isna()].fillna({"JOB": "(missing)"}).groupby("JOB").BAD
    assert quality["missing_prediction"].to_dict() == lost.size().to_dict()
    assert quality["events_left_out"].to_dict() == lost.sum().to_dict()
    assert quality["rows_read"].sum() == len(loans)
