"""Seeded tables of awkward scores, against scikit-learn, Fairlearn and the definitions."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics

from fairness import assess_bias
from tests.audits.assess.row_level import BINARY, assert_has, binary_metrics, close, indexed, lift_table, scored_groups

SETTINGS = {
    1: {},
    2: {"weight": "w", "cutoff": 0.15, "n_bins": 7, "selection_depth": 30},
    3: {"weight": "w", "cutoff": 0.0004, "roc_step": 0.03, "n_bins": 500, "selection_depth": 0.1},
}


@pytest.fixture(scope="module", params=SETTINGS)
def binary(request, engine):
    settings, rng = SETTINGS[request.param], np.random.default_rng(request.param)
    table = scored_groups(request.param, 300)
    table["h"] = rng.choice(["x", "y", "z"], len(table))
    for column in ("g", "y", "p", "w"):
        table[column] = table[column].mask(rng.random(len(table)) < 0.04)
    table.loc[::50, "w"] = 0
    result = assess_bias(table, **BINARY | {"sensitive_variable": ["g", "h"]} | settings)
    table = table.fillna({"g": "(missing)"}).assign(**{} if "weight" in settings else {"w": 1.0})
    used = table[table.p.notna() & (table.w > 0)]
    defaults = {"cutoff": 0.5, "roc_step": 0.05, "n_bins": 20, "selection_depth": 10}
    return SimpleNamespace(result=result, table=table, used=used, labelled=used.dropna(), **defaults | settings)


@pytest.mark.parametrize("variable", ["g", "h"])
def test_group_metrics_equal_those_of_scikit_learn(binary, variable):
    ours = indexed(binary.result, "group_metrics", variable=variable)
    assert set(ours.index) == set(binary.used[variable])
    for level, rows in binary.used.groupby(variable):
        assert_has(ours.loc[level], binary_metrics(rows, binary.cutoff) | {"auc_error_bound": 0})


def test_gaps_equal_those_of_fairlearn(binary):
    def measured(function, rows):
        return function(rows.y.fillna(0), rows.p >= binary.cutoff, sensitive_features=rows.g, sample_weight=rows.w)

    scored = binary.used[binary.used.g != "(missing)"]
    expected = {
        "demographic_parity": measured(fairlearn.demographic_parity_difference, scored),
        "disparate_impact": measured(fairlearn.demographic_parity_ratio, scored),
        "equal_opportunity": measured(fairlearn.true_positive_rate_difference, scored.dropna()),
        "equalized_odds": measured(fairlearn.equalized_odds_difference, scored.dropna()),
        "equal_accuracy": measured(fairlearn.accuracy_score_difference, scored.dropna()),
    }
    assert_has(indexed(binary.result, "bias_metrics", "metric")["value"], expected)


def test_lift_follows_its_definition(binary):
    ours, at_depth = indexed(binary.result, "lift"), indexed(binary.result, "group_metrics")
    for level, rows in binary.labelled.groupby("g"):
        expected = lift_table(rows, binary.n_bins)
        assert ours.loc[level, expected.columns].to_numpy() == close(expected.to_numpy()), level
        chosen = expected.iloc[max((expected.depth <= binary.selection_depth).sum() - 1, 0)]
        assert_has(at_depth.loc[level], chosen.drop(["depth", "n"]).to_dict())


def test_roc_counts_rows_at_the_cutoffs_that_a_person_would_write(binary):
    cutoffs = [hundredths / 100 for hundredths in range(0, 100, round(100 * binary.roc_step))]
    for level, rows in binary.labelled.groupby("g"):
        ours = indexed(binary.result, "roc").loc[level]
        assert ours["cutoff"].tolist() == cutoffs
        selected = rows.p.to_numpy() >= np.array(cutoffs)[:, None]
        events, others = (rows.w * rows.y).to_numpy(), (rows.w * (1 - rows.y)).to_numpy()
        expected = np.array([selected @ events, selected @ others, ~selected @ others, ~selected @ events])
        assert close(expected) == ours[["tp", "fp", "tn", "fn"]].to_numpy().T, level


def test_calibration_bins_are_tenths(binary):
    ours = indexed(binary.result, "calibration", "level", "bin_low")
    tenth = sum(binary.labelled.p >= k / 10 for k in range(1, 10)) / 10
    bins = binary.labelled.groupby(["g", tenth])
    assert ours["n"].to_dict() == bins.size().to_dict()
    for key, rows in bins:
        means = {
            "mean_prediction": np.average(rows.p, weights=rows.w),
            "event_rate": np.average(rows.y, weights=rows.w),
        }
        assert_has(ours.loc[key], means)


def test_data_quality_accounts_for_every_row(binary):
    ours = indexed(binary.result, "data_quality")
    for level, rows in binary.table.groupby("g"):
        used = binary.used[binary.used.g == level]
        expected = {
            "rows_read": len(rows),
            "rows_used": len(used),
            "rows_left_out": len(rows) - len(used),
            "no_weight": (~(rows.w > 0)).sum(),
            "missing_response": used.y.isna().sum(),
            "events_left_out": rows.y.sum() - used.y.sum(),
        }
        assert_has(ours.loc[level], expected)


def test_regression_equals_scikit_learn(engine):
    rng = np.random.default_rng(4)
    table = pd.DataFrame({"g": rng.choice(list("abc"), 600), "y": rng.gamma(2, 50, 600), "w": rng.random(600)})
    table["p"] = (table.y * rng.lognormal(0, 0.3, 600)).mask(rng.random(600) < 0.1)
    table["y"] = table.y.mask(rng.random(600) < 0.1)
    table.loc[len(table)] = ["debts", -5, 1, 2]
    result = assess_bias(table, sensitive_variable="g", response="y", predicted_variables="p", weight="w")
    ours = indexed(result, "group_metrics")
    for level in "abc":
        scored = table[table.g == level].dropna(subset="p")
        rows = scored.dropna()
        expected = {
            "n": len(scored),
            "mean_prediction": np.average(scored.p, weights=scored.w),
            "mean_response": np.average(rows.y, weights=rows.w),
            "mean_error": np.average(rows.p - rows.y, weights=rows.w),
            "ase": metrics.mean_squared_error(rows.y, rows.p, sample_weight=rows.w),
            "rase": metrics.root_mean_squared_error(rows.y, rows.p, sample_weight=rows.w),
            "mae": metrics.mean_absolute_error(rows.y, rows.p, sample_weight=rows.w),
            "msle": metrics.mean_squared_log_error(rows.y, rows.p, sample_weight=rows.w),
        }
        assert_has(ours.loc[level], expected)
    assert_has(ours.loc["debts"], {"mae": 7, "msle": np.nan, "rmsle": np.nan})
    assert "-1 or less" in ours.loc["debts", "note"]
    assert indexed(result, "bias_metrics", "metric").index.tolist() == ["predictive_parity"]


def test_standardized_mean_difference_is_cohens_d(engine):
    table = pd.DataFrame({"g": list("aaaabbb"), "p": [1.0, 2, 3, 6, 4, 6, 8]})
    result = assess_bias(table, sensitive_variable="g", predicted_variables="p", task="regression")
    found = indexed(result, "comparisons", "metric").loc["standardized_mean_difference"]
    assert found["difference"] == close((6 - 3) / ((14 + 8) / 5) ** 0.5)


def test_multiclass_with_a_later_event_equals_scikit_learn(engine):
    rng, classes, columns = np.random.default_rng(5), ["high", "low", "mid"], ["p_high", "p", "p_mid"]
    table = pd.DataFrame(rng.multinomial(16, [0.3, 0.4, 0.3], 500) / 16, columns=columns)
    table = table.assign(g=rng.choice(["a", "b"], 500), risk=rng.choice(classes, 500), w=rng.random(500))
    settings = {"response": "risk", "response_levels": classes, "event": "low", "predicted_variables": columns}
    ours = indexed(assess_bias(table, sensitive_variable="g", weight="w", **settings), "group_metrics")
    for level, rows in table.assign(y=(table.risk == "low") * 1.0).groupby("g"):
        truth, scores, weighted = pd.get_dummies(rows.risk), rows[columns].to_numpy(), {"sample_weight": rows.w}
        ase = metrics.mean_squared_error(truth, scores, **weighted)
        expected = {
            "mce": metrics.zero_one_loss(rows.risk, np.array(classes)[scores.argmax(axis=1)], **weighted),
            "ase": ase,
            "rase": ase**0.5,
            "log_loss": np.average(-np.log(scores[truth.to_numpy()].clip(1e-10)), weights=rows.w),
            "mean_p_mid": np.average(rows.p_mid, weights=rows.w),
        }
        assert_has(ours.loc[level], binary_metrics(rows) | expected)


@pytest.mark.parametrize("labels", [("pass", "flag"), (False, True)], ids=["text", "boolean"])
def test_hard_decisions_score_one_or_zero(engine, labels):
    table = scored_groups(6, 100).query("g in ('smooth', 'tied')").assign(p=lambda rows: (rows.p > 0.6) * 1.0)
    names = dict(enumerate(labels))
    decided = table.assign(y=table.y.map(names), p=table.p.map(names))
    ours = indexed(assess_bias(decided, **BINARY | {"event": labels[1]}, weight="w"), "group_metrics")
    for level, rows in table.groupby("g"):
        assert_has(ours.loc[level], binary_metrics(rows))


def test_without_a_response_only_selection_is_measured(engine):
    table = pd.DataFrame({"g": list("aaaabb"), "p": [0.7, 0.8, 0.9, 0.2, 0.7, 0.1]}).astype({"p": "float32"})
    result = assess_bias(table, sensitive_variable="g", predicted_variables="p", cutoff=0.7)
    gaps = indexed(result, "bias_metrics", "metric")["value"].to_dict()
    assert gaps == close({"demographic_parity": 0.25, "predictive_parity": 0.25, "disparate_impact": 2 / 3}, 1e-7)
    assert "tpr" not in result.tables["group_metrics"]
    assert result.tables["roc"].empty
