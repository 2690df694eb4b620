"""Which candidates a search fits, on which rows, and what a failure costs."""

import logging

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairness
from fairness.audits.mitigate import run
from fairness.audits.mitigate.boosters import untrained_booster
from fairness.audits.mitigate.reweighing import reweighed
from fairness.audits.mitigate.sensitive_inputs import named_as_sensitive
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.scoring.models.loading import load_model
from tests.audits.mitigate.applicants import (
    FEATURES,
    NUMBERS,
    SETTINGS,
    applicants,
    candidates,
    gap,
    pipeline,
    search,
    trained,
)

ROWS, FRESH = applicants(), applicants(40_000, seed=2)


@pytest.fixture
def judged(monkeypatch):
    """What the latest search handed over to be judged."""
    seen, judge = {}, run.judge

    def watch(goal, choose, report, candidates, *rest):
        seen.update(goal=goal, choose=choose, report=report, candidates={each.name: each for each in candidates})
        return judge(goal, choose, report, candidates, *rest)

    monkeypatch.setattr(run, "judge", watch)
    return seen


def failures(judged):
    return {name: each.failure for name, each in judged["candidates"].items() if each.failure}


def test_the_recommended_model_closes_most_of_a_planted_gap_on_fresh_rows():
    model = trained(pipeline())
    result = search(ROWS, model, methods=["cutoff", "drop_features", "reweigh"])
    before = model.predict(FRESH[FEATURES]) == 1
    after = result.model.predict_proba(FRESH[FEATURES])[:, 1] >= result._fitted.details["cutoff"]
    assert abs(gap(after, FRESH)) < 0.3 * gap(before, FRESH)
    assert after.mean() == pytest.approx(before.mean(), abs=0.03)


def test_the_outcome_may_be_text_whose_first_class_is_the_unfavourable_event():
    rows = ROWS.assign(repaid=np.where(ROWS["repaid"], "paid", "default"))
    model = pipeline().fit(rows[FEATURES], rows["repaid"])
    result = search(rows, model, event="default", favorable="non_event")
    assert result.model.classes_.tolist() == ["default", "paid"]
    approved = result.model.predict_proba(FRESH[FEATURES])[:, 0] < result._fitted.details["cutoff"]
    assert abs(gap(approved, FRESH)) < 0.03
    assert (approved == FRESH["repaid"]).mean() > 0.72


def test_two_proxies_that_stand_in_for_each_other_are_both_dropped():
    rows = applicants(16_000)
    rows["postcode"] = rows["distance"] + np.random.default_rng(5).normal(0, 0.3, len(rows))
    result = search(rows, LogisticRegression().fit(rows[[*NUMBERS, "postcode"]], rows["repaid"]))
    assert set(result._fitted.details["ignored"]) == {"distance", "postcode"}


@pytest.mark.filterwarnings("ignore")
def test_the_weights_are_those_of_aif360():
    sklearn_api = pytest.importorskip("aif360.sklearn.preprocessing")
    random = np.random.default_rng(0)
    group, weight = random.integers(0, 3, 500), random.lognormal(size=500)
    event = random.random(500) < 0.2 + 0.2 * group
    index = pd.Index(group, name="group")
    features, outcomes = pd.DataFrame({"x": weight}, index), pd.Series(event.astype(int), index)
    _, expected = sklearn_api.Reweighing("group").fit_transform(features, outcomes, sample_weight=weight.copy())
    assert reweighed(weight, group, event) == pytest.approx(np.asarray(expected))


def test_no_candidate_sees_the_sensitive_variable_or_its_dummy(judged):
    rows = ROWS.assign(is_b=(ROWS["group"] == "b") * 1.0)
    columns = [*FEATURES, "group", "is_b"]
    model = pipeline(categories=["channel", "group", "is_b"]).fit(rows[columns], rows["repaid"])
    result = search(rows, model, methods=["drop_features", "reweigh"])
    refit, *others = judged["candidates"].values()
    assert refit.sees_sensitive
    assert judged["goal"].sees_sensitive
    assert not failures(judged)
    assert all({"group", "is_b"} <= set(each.dropped) for each in others)
    swapped = rows.assign(group=np.where(rows["is_b"], "a", "b"), is_b=1 - rows["is_b"])
    assert (result.model.predict_proba(rows[columns]) == result.model.predict_proba(swapped[columns])).all()


def test_columns_that_sql_links_to_a_sensitive_variable_count_as_it():
    sql = ["age >= 40 AND kind <> 'income' AS older", "age * age AS squared", "debt / income AS ratio"]
    settings = MitigateSettings.parse(SETTINGS | {"sensitive_variable": "older", "sql": sql, "model_table": "m.pkl"})
    assert named_as_sensitive(["Age", "squared", "ratio", "income"], settings) == ["Age", "squared"]


@pytest.fixture
def drawn(monkeypatch):
    """The sample of each search so far."""
    seen, draw = [], run.draw
    monkeypatch.setattr(run, "draw", lambda *given, **named: seen.append(draw(*given, **named)) or seen[-1])
    return seen


def test_the_parts_are_disjoint_and_a_row_keeps_its_copies(drawn):
    rows = ROWS.assign(income=np.arange(len(ROWS)) / 8192, n=np.arange(len(ROWS)) % 4)
    rows.loc[:999, "repaid"] = None
    search(rows, trained(LogisticRegression(), NUMBERS), frequency="n", sample_rows=2000, max_fits=2)
    places = [(features["income"] * 8192).astype(int) for features in drawn[0].features]
    assert [len(each) for each in places] == [1000, 500, 500]
    assert pd.concat(places).is_unique
    assert pd.concat(places).min() >= 1000
    for part, place in zip(drawn[0].parts, places, strict=True):
        assert part.weight.tolist() == rows["n"][place].tolist()
        assert part.weight.min() == 1


def test_a_weighted_refit_equals_one_by_hand(judged, drawn):
    rows = ROWS.assign(w=np.where(ROWS["repaid"], 300.0, 100.0))
    search(rows, trained(LogisticRegression(C=0.01), NUMBERS), weight="w", max_fits=2)
    (fitting, _, reporting), event = drawn[0].features, drawn[0].parts[0].event
    weight = np.where(event, 3, 1) / np.where(event, 3, 1).mean()
    expected = LogisticRegression(C=0.01).fit(fitting, event, weight).predict_proba(reporting)[:, 1]
    assert judged["candidates"]["refit"].report == pytest.approx(expected)


def test_a_csv_files_features_reach_the_refits_as_they_reach_the_current_model(drawn, tmp_path):
    rows = applicants(600).assign(zip=["01", "1", "NA"] * 200, code=[1, 2] * 300, owner=[True, False, False] * 200)
    model = pipeline(categories=["zip", "code", "owner"]).fit(rows, rows["repaid"])
    rows.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    search(tmp_path / "rows.csv", model, max_fits=2)
    assert model.predict_proba(drawn[0].features[1])[:, 1] == pytest.approx(drawn[0].parts[1].prediction)


def test_lightgbms_spelling_of_a_space_gets_a_remedy_that_works(judged):
    rows = applicants(600).rename(columns={"debt": "debt ratio"})
    names = ["income", "debt ratio"]
    model = lightgbm.LGBMClassifier(**SMALL, verbose=-1).fit(rows[names], rows["repaid"])
    with pytest.raises(fairness.InputError, match="own names in features"):
        search(rows, model)
    search(rows, model, features=names)
    assert judged["candidates"]["without debt ratio"].report is not None


def by_position():
    columns = make_column_transformer((StandardScaler(), [1, 2, 3]), (OneHotEncoder(), [4]))
    return trained(make_pipeline(columns, LogisticRegression()), ["repaid", *FEATURES])


def by_type():
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include=object)), remainder="passthrough"
    )
    return trained(make_pipeline(columns, LogisticRegression()))


def with_categories(model):
    rows = applicants(4000, seed=1).astype({"channel": "category"})
    return model.fit(rows[FEATURES], rows["repaid"])


def stopped_early():
    model = xgboost.XGBClassifier(n_estimators=200, max_depth=2, early_stopping_rounds=2)
    return model.fit(ROWS[NUMBERS], ROWS["repaid"], eval_set=[(FRESH[NUMBERS], FRESH["repaid"])], verbose=False)


SMALL = {"n_estimators": 40, "max_depth": 2, "learning_rate": 0.3, "n_jobs": 1}
MODELS = {
    "positions": by_position,
    "types": by_type,
    "search": lambda: trained(GridSearchCV(pipeline(), {"logisticregression__C": [0.1, 1]}, cv=2)),
    "calibrated": lambda: trained(CalibratedClassifierCV(pipeline(), cv=2)),
    "histogram": lambda: with_categories(
        HistGradientBoostingClassifier(max_iter=30, max_depth=2, learning_rate=0.3, categorical_features="from_dtype")
    ),
    "xgboost": lambda: with_categories(xgboost.XGBClassifier(**SMALL, enable_categorical=True)),
    "stopped early": stopped_early,
    "lightgbm": lambda: with_categories(lightgbm.LGBMClassifier(**SMALL, verbose=-1)),
    "lightgbm booster": lambda: MODELS["lightgbm"]().booster_,
    "xgboost booster": lambda: MODELS["xgboost"]().get_booster(),
}


@pytest.mark.parametrize("kind", MODELS)
def test_each_kind_of_model_is_refitted_and_its_alternative_can_be_assessed(kind, judged):
    result = search(ROWS, MODELS[kind](), max_loss=0.03)
    assert not failures(judged)
    assert "distance" in result._fitted.details["ignored"]
    required = " ".join(result._fitted.details["requirements"])
    assert ("lightgbm" in required, "xgboost" in required) == ("lightgbm" in kind, "xgboost" in kind or "early" in kind)
    assessed = fairness.assess_bias(FRESH, model_table=result.model, **SETTINGS).tables
    assert assessed["bias_metrics"].set_index("metric")["value"]["demographic_parity"] < 0.03
    assert assessed["overall"]["auc"][0] > 0.8


@pytest.mark.parametrize("library", [xgboost.XGBClassifier, lightgbm.LGBMClassifier])
def test_a_boosters_file_gives_back_its_parameters(library, tmp_path):
    quiet = {"verbose": -1, "min_child_samples": 90} if library is lightgbm.LGBMClassifier else {}
    model = trained(library(n_estimators=25, max_depth=3, learning_rate=0.07, **quiet), NUMBERS)
    getattr(model, "booster_", model).save_model(path := tmp_path / "model.json")
    template, note = untrained_booster(load_model(path).model)
    again = trained(template, NUMBERS)
    assert again.predict_proba(ROWS[NUMBERS]) == pytest.approx(model.predict_proba(ROWS[NUMBERS]), abs=1e-6)
    assert (note is None) == bool(quiet)


def test_an_estimator_without_sample_weights_loses_only_the_methods_that_need_them(judged):
    result = search(ROWS, trained(pipeline(KNeighborsClassifier(50))), methods=None, max_loss=0.05)
    assert {name.split()[0] for name in failures(judged)} == {"reweigh", "reduction"}
    assert set(failures(judged).values()) == {"KNeighborsClassifier takes no sample weights"}
    assert result.model is not None


class Fussy(LogisticRegression):
    def fit(self, features, outcomes, sample_weight=None):
        if features["debt"].nunique() == 1:
            raise ArithmeticError("debt must vary")
        return super().fit(features, outcomes, sample_weight)


def test_a_failing_fit_costs_only_its_candidate(judged):
    search(ROWS, trained(Fussy(), NUMBERS))
    assert judged["candidates"]["without distance"].report is not None
    assert failures(judged)["without debt"] == "the fit failed: ArithmeticError: debt must vary"


def test_a_reduction_decides_at_random_and_narrows_the_gap(judged):
    search(ROWS, trained(LogisticRegression(), NUMBERS), methods="reduction", sample_rows=4000)
    mix, report = judged["candidates"]["reduction 0.01"], judged["report"]
    rows = pd.DataFrame({"group": np.where(report.groups[0], "b", "a")})
    assert mix.decides_at_random
    assert abs(gap(mix.report, rows)) < 0.6 * gap(report.decision, rows)


def test_the_budget_lists_what_was_not_tried_and_the_closest_proxy_goes_first(judged, caplog):
    with caplog.at_level(logging.INFO, "fairness"):
        search(ROWS, trained(pipeline()), max_fits=2)
    assert [name for name, each in judged["candidates"].items() if each.was_tried] == ["refit", "without distance"]
    assert "max_fits" in failures(judged)["without income"]
    assert "Fitting the candidate: without distance" in caplog.messages
    assert search(ROWS, trained(pipeline()), max_minutes=1e-9).model is None
    assert set(failures(judged).values()) == {"max_minutes had passed"}


def test_no_cutoff_is_recommended_on_rows_that_the_model_has_learned_by_heart():
    model = RandomForestClassifier(20, random_state=0).fit(ROWS[NUMBERS], ROWS["repaid"])
    settings = {"cutoff": 0.95, "max_fits": 2}
    assert candidates(search(ROWS, model, methods="cutoff", **settings))["recommended"].any()
    result = search(ROWS, model, methods=["cutoff", "reweigh"], metric="equalized_odds", **settings)
    notes = candidates(result).query("method == 'cutoff'")["note"]
    assert set(notes) == {"the current model seems to have been trained on these rows"}
    assert np.isnan(result.tables["decision"]["missed_gain"][0])
    assert "what could have been missed is not known" in result.findings[0]


def test_a_model_that_cannot_be_refitted_gets_only_cutoffs():
    rows = ROWS.assign(repaid=ROWS["repaid"] + (ROWS["debt"] > 2))
    model = LogisticRegression().fit(rows[NUMBERS], rows["repaid"] + 2 * (rows["debt"] < -2))
    assert any("because it has more than two classes" in text for text in search(rows, model, methods=None).findings)
    with pytest.raises(fairness.InputError, match=r"more than two classes.*set methods to cutoff"):
        search(rows, model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"response": None}, "response is required"),
        ({"favorable": None}, "needs favorable"),
        ({"methods": "reweigh"}, "Give a scikit-learn-compatible estimator"),
        ({"group_probabilities": {"race": {"a": "p", "b": "q"}}}, "does not take group_probabilities"),
        ({"top": "40%", "top_within": "channel"}, "does not take top_within"),
        ({"where": "income > 2.6"}, "a search needs 100"),
        ({"where": "group = 'a'"}, "two groups"),
    ],
)
def test_what_cannot_be_searched_is_refused(settings, message):
    where = settings.get("where")
    rows = ROWS.query(where.replace(" = ", " == ")) if where else ROWS
    given = SETTINGS | settings | {"where": None}
    with pytest.raises(fairness.InputError, match=message):
        fairness.mitigate_bias(rows.assign(p=1 / (1 + np.exp(-rows["debt"]))), predicted_variables="p", **given)
