"""`bpsn_auc`, `bnsp_auc` and the table `overall`. The expected values come from scikit-learn and pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fairness

# The settings that name the prediction, and the sign that makes a higher value mean the event.
PREDICTIONS = {
    "p": ({"predicted_variables": "p"}, 1),
    "decile": ({"score": "decile", "higher_score_means": "event", "cutoff": 5}, 1),
    "credit": ({"score": "credit", "higher_score_means": "non_event", "cutoff": 660}, -1),
}


def people(rows):
    """Returns uneven groups, of which b scores high whatever its outcome. Some rows lack a group or a response."""
    random = np.random.default_rng(15)
    group = random.choice(np.array(["a", "b", "c", None]), rows, p=[0.7, 0.2, 0.04, 0.06])
    risk = random.normal(0, 1, rows)
    y = np.where(random.random(rows) < 0.03, np.nan, random.random(rows) < 1 / (1 + np.exp(1 - 2 * risk)))
    risk += 0.8 * (group == "b")
    p = 1 / (1 + np.exp(0.5 - risk))
    return pd.DataFrame(
        {
            "g": group,
            "sex": random.choice(["f", "m"], rows),
            "year": random.choice(["2023", "2024"], rows),
            "y": y,
            "risk": risk,
            "p": p,
            "decile": np.ceil(10 * p),
            "credit": np.clip(680 - 55 * risk, 300, 850).round(),
            "w": random.lognormal(0, 0.7, rows),
            "f": random.integers(1, 4, rows),
        }
    )


def assess(table, **settings):
    return fairness.assess_bias(table, **{"sensitive_variable": "g", "response": "y", "event": 1, **settings})


def auc(rows):
    return metrics.roc_auc_score(rows["y"], rows["s"], sample_weight=rows["counts_for"])


def background_aucs(rows, variable, level):
    rows = rows.dropna(subset="y")
    inside, is_event = rows[variable].fillna("(missing)") == level, rows["y"] == 1
    return [auc(rows[inside != is_event]), auc(rows[inside == is_event])]


def captured_pct(rows):
    """Returns the percentage of the events in the top two of twenty bins, with tied rows sharing theirs."""
    per_score = rows.groupby("s")["y"].agg(["size", "sum"])[::-1].cumsum()
    return 100 * np.interp(2 * np.ceil(len(rows) / 20), per_score["size"], per_score["sum"]) / rows["y"].sum()


@pytest.mark.parametrize("column", PREDICTIONS)
def test_weighted_figures_for_each_year_and_variable(engine, column):
    (given, sign), table = PREDICTIONS[column], people(3_000)
    tables = assess(table, sensitive_variable=["g", "sex"], by="year", weight="w", frequency="f", **given).tables
    table = table.assign(s=sign * table[column], counts_for=table["w"] * table["f"])
    table["selected"] = (table[column] >= given.get("cutoff", 0.5)) == (sign > 0)

    assert len(tables["group_metrics"]) == 12
    for found in tables["group_metrics"].itertuples():
        expected = background_aucs(table[table["year"] == found.by_value], found.variable, found.level)
        assert [found.bpsn_auc, found.bnsp_auc] == pytest.approx(expected, abs=1e-12)
        assert found.background_auc_error_bound == 0

    assert tables["overall"]["by_value"].tolist() == ["2023", "2024"]
    for year, rows in table.groupby("year"):
        known = rows.dropna(subset="y")
        decisions, weighted = (known["y"], known["selected"]), {"sample_weight": known["counts_for"]}
        expected = {
            "n": rows["f"].sum(),
            "n_labeled": known["f"].sum(),
            "selection_rate": np.average(rows["selected"], weights=rows["counts_for"]),
            f"mean_{column}": np.average(rows[column], weights=rows["counts_for"]),
            **dict(zip(["tn", "fp", "fn", "tp"], metrics.confusion_matrix(*decisions, **weighted).flat, strict=True)),
            "tpr": metrics.recall_score(*decisions, **weighted),
            "f1": metrics.f1_score(*decisions, **weighted),
            "auc": auc(known),
            "auc_error_bound": 0,
            "log_loss": metrics.log_loss(known["y"], known["p"], **weighted) if column == "p" else np.nan,
        }
        found = tables["overall"].set_index("by_value").loc[year, list(expected)].to_dict()
        assert found == pytest.approx(expected, rel=1e-9, nan_ok=True)


def test_overall_covers_the_groups_that_are_too_small_to_compare():
    table = people(2_000).dropna(subset="y").assign(s=lambda rows: rows["p"], counts_for=1)
    (found,) = assess(table, predicted_variables="p", min_group_size=200).tables["overall"].to_dict("records")
    assert [found["n"], found["auc"], found["cum_captured_pct"]] == pytest.approx(
        [len(table), auc(table), captured_pct(table)]
    )
    assert not {"variable", "level", "bpsn_auc", "bnsp_auc"} & set(found)


def test_overall_of_a_regression(engine):
    table = people(1_000).assign(y=lambda rows: rows["credit"] + 30 * rows["y"] - rows["decile"])
    given = {"predicted_variables": "credit", "event": None, "weight": "w", "sensitive_variable": ["g", "sex"]}
    known = table.dropna(subset="y")
    expected = {
        "n": len(table),
        "mean_prediction": np.average(table["credit"], weights=table["w"]),
        "mean_response": np.average(known["y"], weights=known["w"]),
        "ase": metrics.mean_squared_error(known["y"], known["credit"], sample_weight=known["w"]),
        "mae": metrics.mean_absolute_error(known["y"], known["credit"], sample_weight=known["w"]),
        "msle": metrics.mean_squared_log_error(known["y"], known["credit"], sample_weight=known["w"]),
    }
    assert assess(table, **given).tables["overall"][list(expected)].to_dict("records") == [pytest.approx(expected)]


def test_a_side_without_rows_is_null_with_its_reason():
    table = pd.DataFrame({"g": list("aaabb"), "y": [0, 1, 1, 0, 0], "p": [0.1, 0.4, 0.9, 0.4, 0.6]})
    found = assess(table, predicted_variables="p").tables["group_metrics"]
    # Of the four pairs of a's events and b's non-events, two are in order and one is tied.
    np.testing.assert_array_equal(found[["bpsn_auc", "bnsp_auc"]], [[np.nan, 0.625], [0.625, np.nan]])
    assert "no events outside the group" in found["note"][0]


def test_a_group_with_nearly_all_of_the_weight_keeps_its_background():
    table = people(1_000).assign(s=lambda rows: rows["p"], counts_for=lambda rows: 1 + 1e15 * (rows["g"] == "a"))
    found = assess(table, predicted_variables="p", weight="counts_for").tables["group_metrics"].set_index("level")
    assert found.loc["a", ["bpsn_auc", "bnsp_auc"]].tolist() == pytest.approx(background_aucs(table, "g", "a"))


@pytest.mark.parametrize(
    ("to_score", "sign"),
    [
        pytest.param(lambda risk: np.exp(10 + 3 * risk), 1, id="long tail"),
        pytest.param(lambda risk: np.r_[1e12, 3 - risk[1:]], -1, id="far outlier"),
    ],
)
def test_a_large_table_stays_within_its_bounds_for_one_more_scan(engine, to_score, sign):
    table = people(200_000).dropna(subset="y")
    table = table.assign(score=to_score(table["risk"].to_numpy()), s=lambda rows: sign * rows["score"], counts_for=1)
    result = assess(table, score="score", higher_score_means="event" if sign > 0 else "non_event", cutoff=3)
    assert result.provenance["scans"] <= assess(table, predicted_variables="p").provenance["scans"] + 1

    def assert_ranks(found, rows):
        assert abs(found.auc - auc(rows)) <= min(found.auc_error_bound + 1e-12, 1e-4)
        assert found.cum_captured_pct == pytest.approx(captured_pct(rows), abs=0.01)

    assert_ranks(result.tables["overall"].iloc[0], table)
    for found in result.tables["group_metrics"].itertuples():
        assert_ranks(found, table[table["g"].fillna("(missing)") == found.level])
        assert [found.bpsn_auc, found.bnsp_auc] == pytest.approx(
            background_aucs(table, "g", found.level), abs=min(found.background_auc_error_bound + 1e-12, 1e-4)
        )
