"""Several models on the same rows: each equals its own assessment of those rows, in passes that they share."""

import pickle
import threading
from unittest.mock import patch

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from fairness import InputError, assess_bias
from fairness.audits.assess.interface import SeveralModelsSettings, run_on_models
from fairness.audits.assess.local_scan import first_scan
from fairness.audits.assess.several import equal_rate, passes, scanner
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import sum_of

SHARED = {"sensitive_variable": ["race", "sex"], "response": "y", "event": 1, "favorable": "non_event"}
CODE = "P_y1 = 1 / (1 + exp(-x));"
FICO = {"score": "fico", "higher_score_means": "non_event"}


def applicants(rows=2_000, seed=0):
    rng = np.random.default_rng(seed)
    race = rng.choice(["A", "B", "C"], rows, p=[0.6, 0.3, 0.1])
    x, z = rng.normal(size=rows) + (race == "B") / 2, rng.normal(size=rows)
    frame = pd.DataFrame({"id": np.arange(rows), "race": race, "sex": rng.choice(["F", "M"], rows), "x": x, "z": z})
    return frame.assign(
        y=(rng.random(rows) < 1 / (1 + np.exp(-x - z))).astype(int),
        p=1 / (1 + np.exp(-x - z / 2)),
        q=np.round(1 / (1 + np.exp(-z)), 2),
        fico=np.round(680 - 40 * x).astype(float),
        verdict=np.where(x < 0.3, "approve", "deny"),
        job=rng.choice(["clerk", "cook"], rows),
        w=rng.gamma(2, size=rows),
        copies=rng.integers(1, 4, rows),
    )


def compare(table, models, work=lambda rows: rows, **settings):
    given = {} if isinstance(table, pd.DataFrame) else {"table": str(table)}
    parsed = SeveralModelsSettings.parse({**SHARED, "models": models, **given, **settings})
    return run_on_models(parsed, work, None if given else table)


def assert_same(found, expected):
    """`data_quality` differs, since it still counts the rows that were left out."""
    assert list(found.tables) == list(expected.tables)
    for name in expected.tables.keys() - {"data_quality"}:
        pd.testing.assert_frame_equal(found.tables[name], expected.tables[name], rtol=1e-7, atol=1e-9, obj=name)


def with_gaps(frame):
    frame = frame.copy()
    frame.loc[frame.index[frame["race"] == "C"][:50], "q"] = np.nan
    frame.loc[::40, "verdict"] = None
    # The lowest score of all is in a row that is left out, and must not stretch the scale.
    frame.loc[0, "fico"] = 5
    return frame, frame.dropna()


@pytest.mark.parametrize("kind", ["frame", "csv"])
def test_each_model_equals_its_own_assessment_of_the_common_rows(tmp_path, kind):
    frame, common = with_gaps(applicants())
    models = {
        "old": FICO | {"cutoff": 660},
        "rounded": {"predicted_variables": "q", "cutoff": 0.4},
        "clerks": {"decision": "verdict", "favorable_decision": "approve"},
        "top": {"predicted_variables": "p", "top": "20%"},
        "by job": {"predicted_variables": "p", "top": 100, "top_within": "job"},
        "fitted": {"model_table": LogisticRegression().fit(frame[["x", "z"]], frame["y"])},
        "same name": {"model_table": LogisticRegression().fit(frame[["z"]], frame["y"]), "predicted_variables": "p"},
        "sas": {"code": CODE, "cutoff": 0.6},
    }
    settings = {"weight": "w", "frequency": "copies", "intersections": True, "bands": {"fico": [650]}}
    frame.to_csv(tmp_path / "rows.csv", index=False)
    done = compare(frame if kind == "frame" else tmp_path / "rows.csv", models, **settings)
    for model in done.value.models:
        assert_same(model.result, assess_bias(common, **SHARED, **settings, **models[model.name]))
    assert done.value.rows_used == common["copies"].sum()
    assert done.value.rows_read == frame["copies"].sum()
    unscored = done.tables["unscored"].set_index(["model", "variable", "level"])["unscored"]
    assert unscored["rounded", "race", "C"] == unscored["rounded", "", ""] == frame["copies"][frame["q"].isna()].sum()
    assert unscored["clerks", "sex", "F"] == frame["copies"][frame["verdict"].isna() & (frame["sex"] == "F")].sum()
    assert unscored["old"].sum() == unscored["rounded", "race", "A"] == 0
    assert "Model 'rounded' has no prediction" in done.findings[0].figures["sentence"]
    assert any("compared with others" in each for each in done.value.models[0].result.findings)
    assert "race 'C'" in done.findings[0].figures["sentence"]


@pytest.mark.parametrize("weight", [None, "w"])
def test_no_model_is_blamed_for_the_blanks_of_another(weight):
    frame = applicants(300)
    frame.loc[:29, "q"], frame.loc[30:34, "w"] = np.nan, np.nan
    clerks = {"decision": "verdict", "favorable_decision": "approve"}
    models = {"old": FICO | {"cutoff": 660}, "new": {"predicted_variables": "q"}, "clerks": clerks}
    said = [each.figures["sentence"] for each in compare(frame, models, weight=weight).findings]
    (left_out,) = [text for text in said if "Left out" in text]
    assert left_out.startswith("Left out for")
    assert "a missing prediction" in left_out


def test_a_large_joined_table_equals_its_assessments():
    frame = applicants(300_000)
    frame.loc[:99, "p"] = np.nan
    models = {"a": {"predicted_variables": "p"}, "b": {"score": "x", "higher_score_means": "event", "cutoff": 1}}
    joined = {"join_table": frame[["id", "race"]].iloc[:-50], "join_on": "id"}
    table = frame.drop(columns=["race"])
    done = compare(table, models, **joined)
    for model in done.value.models:
        assert_same(model.result, assess_bias(table.iloc[100:], **SHARED, **joined, **models[model.name]))


@pytest.mark.parametrize("max_cells", [1_000_000, 1_500])
def test_sums_that_travel_as_on_spark_add_up_alike(monkeypatch, max_cells):
    """With few cells, the first task has to widen its own and the last does not, and further scans split them."""
    frame, models = applicants(), {"a": {"predicted_variables": "p"}, "b": FICO | {"cutoff": 660}}
    monkeypatch.setattr(first_scan, "MAX_CELLS", max_cells)
    monkeypatch.setattr(scanner, "_WAITING_BATCHES", 2)

    def in_tasks(table, columns, function):
        (batch,) = add_up(table, columns, lambda batch: Collected([batch]))
        function = cloudpickle.loads(cloudpickle.dumps(function))
        tasks = ([0, 1], [2, 3, 4, 5, 6, 7, 8], [9])
        sums = [sum_of(function(batch.slice(200 * at, 200)) for at in task) for task in tasks]
        return sum_of(cloudpickle.loads(cloudpickle.dumps(each)) for each in sums)

    monkeypatch.setattr(passes, "add_up", in_tasks)
    for model in compare(frame, models).value.models:
        found, expected = model.result, assess_bias(frame, **SHARED, **models[model.name])
        for name in ("bias_metrics", "roc"):
            pd.testing.assert_frame_equal(found.tables[name], expected.tables[name])
        pairs = (found.tables["group_metrics"]["auc"], expected.tables["group_metrics"]["auc"])
        np.testing.assert_allclose(*pairs, atol=1e-9)


def test_vectors_lists_nested_fields_and_numbered_classes_in_a_wide_file(tmp_path):
    frame = applicants(600)
    frame = frame.assign(
        vector=[[1 - p, p] for p in frame["p"]],
        old=[{"fico": each} for each in frame["fico"]],
        tags=[["a", "b"][: at % 3] for at in frame["id"]],
        y=frame["y"] + 2,
        guess=(frame["z"] > 0) + 2,
    ).join(pd.DataFrame(np.zeros((600, 60))).add_prefix("unused"))
    frame.to_parquet(path := tmp_path / "wide.parquet")
    models = {
        "low": {"predicted_variables": "vector", "cutoff": 0.3},
        "high": {"predicted_variables": "vector", "cutoff": 0.7},
        "nested": FICO | {"score": "old.fico", "top": "30%", "top_within": "job"},
        "classes": {"predicted_variables": "guess"},
    }
    shared = SHARED | {"sensitive_variable": ["race", "tags"], "event": 3, "response_levels": [2, 3]}
    for model in compare(path, models, **shared).value.models:
        assert_same(model.result, assess_bias(path, **shared, **models[model.name]))


def test_amounts_equal_their_assessments():
    frame = applicants().assign(price=lambda rows: 1e9 + rows["x"], quoted=lambda rows: 1e9 + rows["z"])
    shared = {"sensitive_variable": "race", "response": "price", "event": None, "favorable": "lower"}
    models = {
        "a": {"predicted_variables": "quoted"},
        "b": {"model_table": LinearRegression().fit(frame[["z"]], frame["price"])},
    }
    done = compare(frame, models, **shared)
    for model in done.value.models:
        assert_same(model.result, assess_bias(frame, **shared, **models[model.name]))
        assert model.placements is None
    with pytest.raises(InputError, match="predict amounts"):
        compare(frame, models, **shared, equal_rate=True)


@pytest.mark.parametrize("equal", [False, True])
def test_twenty_models_take_no_more_passes_than_two(equal):
    frame, _ = with_gaps(applicants())

    def passes_for(count):
        models = {
            f"m{at}": {"predicted_variables": "q" if at else "p", "cutoff": 0.3 + at / 100} for at in range(count)
        }
        with patch.object(passes, "add_up", wraps=add_up) as counted:
            done = compare(frame, models, equal_rate=equal)
        assert done.provenance["scans"] == counted.call_count + 1
        return counted.call_count

    assert passes_for(20) == passes_for(2)


class Collected(list):
    def __add__(self, other):
        return Collected([*self, *other])


def test_the_joint_reader_and_placements_give_delongs_terms():
    frame, common = with_gaps(applicants())

    def work(rows):
        reader, placements = pickle.loads(pickle.dumps((rows.reader, [each.placements for each in rows.models])))
        (values,) = add_up(rows.table, reader.columns, lambda batch: Collected([reader.read(batch)]))
        return values, [each.of(own) for each, own in zip(placements, values, strict=True)]

    models = {
        "a": FICO | {"cutoff": 660},
        "b": {"predicted_variables": "q"},
        "c": {"decision": "verdict", "favorable_decision": "approve"},
    }
    values, placements = compare(frame, models, work).value
    is_event = common["y"].to_numpy() == 1
    for own, found, scores in zip(
        values, placements, (-common["fico"], common["q"], common["verdict"] == "deny"), strict=True
    ):
        assert own.usable.tolist() == frame.index.isin(common.index).tolist()
        # Sun and Xu (2014): a placement is the midrank among all rows less that within the row's class.
        beaten = rankdata(scores)[is_event] - rankdata(scores[is_event])
        np.testing.assert_allclose(found[own.usable][is_event], beaten / (~is_event).sum(), atol=1e-12)
        assert found[own.usable][~is_event].mean() == pytest.approx(roc_auc_score(is_event, scores))


@pytest.mark.parametrize("max_cells", [150_000, 50])
@pytest.mark.parametrize("weighted", [False, True])
def test_equal_rate_takes_the_closest_cutoff(monkeypatch, weighted, max_cells):
    monkeypatch.setattr(equal_rate, "_MAX_CELLS", max_cells)
    frame, _ = with_gaps(applicants().assign(single=lambda rows: rows["p"].astype("float32") ** 2))
    common = frame.dropna(subset="q")
    models = {
        "old": {"predicted_variables": "p", "cutoff": 0.7},
        "twin": {"predicted_variables": "p"},
        "q": {"predicted_variables": "q"},
        "single": {"predicted_variables": "single"},
        "fico": FICO,
    }
    done = compare(frame, models, equal_rate=True, **({"weight": "w", "frequency": "copies"} if weighted else {}))
    weights = common["w"] * common["copies"] if weighted else None
    wanted, cutoffs = np.average(common["p"] < 0.7, weights=weights), done.tables["cutoffs"].set_index("model")
    assert cutoffs["favorable_rate"][["old", "twin", "single"]].tolist() == pytest.approx([wanted] * 3, abs=1e-12)
    for name, is_favored in (("q", np.less), ("fico", np.greater_equal)):
        rates = {each: np.average(is_favored(common[name], each), weights=weights) for each in common[name].unique()}
        closest = min(rates, key=lambda each: abs(rates[each] - wanted))
        assert cutoffs.loc[name, ["cutoff", "favorable_rate"]].tolist() == pytest.approx([closest, rates[closest]])
    assert done.value.models[-1].result.settings["cutoff"] == cutoffs.loc["fico", "cutoff"]


def test_equal_rate_says_what_it_could_not_move():
    frame = applicants().assign(flat=0.3, coarse=lambda rows: np.where(rows["x"] > 2, 0.9, 0.1))
    models = {
        "old": {"predicted_variables": "p", "cutoff": 0.1},
        "clerks": {"decision": "verdict", "favorable_decision": "approve"},
        "flat": {"predicted_variables": "flat"},
        "coarse": {"predicted_variables": "coarse"},
    }
    done = compare(frame, models, equal_rate=True)
    assert [each.rate_is_matched for each in done.value.models] == [True, False, False, False]
    # Refusing everyone would be closer to the champion, and would look perfectly fair.
    assert done.value.models[-1].cutoff == 0.9
    said = " ".join(each.figures["sentence"] for each in done.findings)
    assert "could not give 'clerks'" in said
    assert "Model 'flat': Every row" in said
    with pytest.raises(InputError, match="Model 'flat' gives every row the same decision"):
        compare(frame, {"flat": models["flat"], "old": models["old"]}, equal_rate=True)


def test_a_backwards_model_is_named():
    done = compare(
        applicants(), {"a": {"predicted_variables": "p"}, "b": FICO | {"higher_score_means": "event", "cutoff": 660}}
    )
    assert [each.misreading and each.misreading.at_best for each in done.value.models] == [None, "fail"]
    assert done.provenance["misread"] == "in model 'b', the predictions run backwards"


STRICT = LogisticRegression().fit(pd.DataFrame({"gaps": [0, 1]}), [0, 1])


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ({"predicted_variables": "pp"}, {}, "^Model 'new': predicted_variables 'pp' is not a column"),
        ({"predicted_variables": "fico"}, {}, "^Model 'new': Column 'fico' has values from"),
        ({"score": "fico"}, {}, "^Model 'new': score needs higher_score_means"),
        ({"model_table": "absent.pkl"}, {}, "^Model 'new': "),
        ({"model_table": STRICT}, {}, "^Model 'new': .*NaN"),
        ({"code": "P_y1 = ;"}, {}, "^Model 'new': "),
        ({"predicted_variables": "none"}, {}, "No row has a prediction of every model.*'new' has none for 2,000 rows"),
        ({"predicted_variables": "gaps"}, {}, "^sensitive_variable 'sex' needs two groups.*'new' has none for"),
        ({"predicted_variables": "q", "cutof": 1}, {}, "in 'new', 'cutof' is not a setting"),
        ({"predicted_variables": "q", "response": "y"}, {}, "response is the same for all models"),
        ({"predicted_variables": "q", "top": "5%"}, {"equal_rate": True}, "^Model 'new': top and equal_rate"),
        ({"predicted_variables": "q"}, {"event": "yes"}, "^event 'yes'"),
        ({"predicted_variables": "q"}, {"weight": "ww"}, "^weight 'ww' is not a column"),
        ({"predicted_variables": "q"}, {"group_probabilities": "r: A=p,B=q"}, "cannot be compared on group_prob"),
    ],
)
def test_errors_name_the_model_at_fault_and_no_other(model, settings, message):
    frame = applicants().assign(none=np.nan, gaps=lambda rows: rows["q"].where(rows["sex"] == "F"))
    with pytest.raises(InputError, match=message):
        compare(frame, {"old": {"predicted_variables": "p"}, "new": model}, **settings)


def test_a_late_row_corrects_the_schema_and_leaves_no_thread(tmp_path):
    frame = applicants(30_000).astype({"fico": int}).astype({"fico": object})
    frame.loc[29_990, "fico"] = 660.5
    frame.to_csv(tmp_path / "rows.csv", index=False)
    models = {"a": FICO | {"cutoff": 660.2}, "b": {"code": CODE}}
    assert compare(tmp_path / "rows.csv", models).value.rows_used == 30_000
    frame.loc[29_991, "fico"] = "high"
    frame.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match=r"'fico' should hold numbers, but has 'high'.*29,?993"):
        compare(tmp_path / "rows.csv", models)
    rows = compare(tmp_path / "rows.csv", models, read_options={"bad_rows": "skip"}).value
    assert (rows.rows_read, rows.rows_used) == (30_000, 29_999)
    for thread in [each for each in threading.enumerate() if each.name == "fairness-model"]:
        thread.join(5)
        assert not thread.is_alive()


def test_models_may_be_written_as_text():
    given = ["old: {predicted_variables: p, cutoff: 0.4}", "no: {decision: verdict, favorable_decision: [yes, 01]}"]
    models = SeveralModelsSettings.parse(SHARED | {"models": given}).model_dump(mode="json")["models"]
    assert models == {
        "old": {"predicted_variables": ["p"], "cutoff": 0.4},
        "no": {"decision": "verdict", "favorable_decision": ["yes", "01"]},
    }
    for wrong, message in ((given[:1], "2 to 20"), ("{a: {}, a: {}}", "name of its own"), (["p", "q"], "its name and")):
        with pytest.raises(InputError, match=message):
            SeveralModelsSettings.parse(SHARED | {"models": wrong})


def test_every_way_of_scoring_on_spark(spark, tmp_path):
    from pyspark.ml import Pipeline, classification, feature

    frame, common = with_gaps(applicants())
    frame.drop(columns="race").to_csv(tmp_path / "rows.csv", index=False)
    stages = [
        feature.VectorAssembler(inputCols=["x"], outputCol="features"),
        classification.LogisticRegression(labelCol="y", maxIter=3),
    ]
    pipeline = Pipeline(stages=stages).fit(spark.createDataFrame(frame[["x", "y"]]).coalesce(1))
    slope, intercept = pipeline.stages[1].coefficients[0], pipeline.stages[1].intercept
    common = common[common["id"] >= 10].assign(u=2 * common["z"], ml=1 / (1 + np.exp(-slope * common["x"] - intercept)))
    fitted = {"model_table": LogisticRegression().fit(common[["x", "u"]], common["y"])}
    models = {
        "old": FICO | {"top": "40%", "top_within": "job"},
        "clerks": {"decision": "verdict", "favorable_decision": "approve"},
        "fitted": fitted | {"sql": "2 * z AS u"},
        "sql": {"sql": "q AS u"},
        "ml": {"model_table": pipeline},
        "sas": {"code": CODE},
    }
    alone = models | {"fitted": fitted, "sql": {"predicted_variables": "q"}, "ml": {"predicted_variables": "ml"}}
    settings = {"join_table": frame[["id", "race"]], "join_on": "id", "where": "late", "sql": "id >= 10 AS late"}
    done = compare(tmp_path / "rows.csv", models, **settings)
    assert done.provenance["engine"] == "spark"
    for model in done.value.models:
        expected = assess_bias(common, **SHARED, **alone[model.name], engine="local")
        for name in ("bias_metrics", "group_intervals", "overall"):
            found, wanted = (each.tables[name].select_dtypes("number") for each in (model.result, expected))
            np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=1e-9, err_msg=f"{model.name} {name}")
