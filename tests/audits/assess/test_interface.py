"""The rows that `run_on_rows` hands to another audit are those that pandas finds by the documented rules."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pydantic import Field
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.audits.assess.interface import (
    ROW_SENTENCES,
    GroupSettings,
    RowAuditSettings,
    level_names,
    run_on_rows,
)
from fairness.cli.table_job import table_job_settings
from fairness.core.findings import Wording
from fairness.core.settings import Texts
from fairness.engines.batch_columns import BatchColumn
from fairness.engines.sample import sample_rows
from fairness.errors import InputError


class Ungrouped(RowAuditSettings):
    features: Texts = Field(default_factory=lambda: ["id"])

    @property
    def own_columns(self):
        return [("features", name) for name in self.features]


class Grouped(Ungrouped, GroupSettings):
    target: str | None = None

    @property
    def target_column(self):
        return self.target

    @property
    def uses_decisions(self):
        return self.sets_cutoff


@pytest.fixture
def people():
    random, rows = np.random.default_rng(0), 400
    p = random.random(rows).round(3)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "sex": random.choice(["F", "M", "m ", None], rows, p=[0.4, 0.4, 0.1, 0.1]),
            "age": random.integers(18, 80, rows),
            "job": random.choice(["a", "b"], rows),
            "p": np.where(np.arange(rows) % 40 == 0, np.nan, p),
            "fico": (850 - 500 * p).round(),
            "y": np.where(np.arange(rows) % 30 == 1, np.nan, random.random(rows) < p),
            "deny": np.where(p > 0.7, "yes", "no"),
            "w": random.choice([0, 0.5, 2], rows),
            "n": random.choice([1, 2.5], rows),
        }
    )


def read(model, frame=None, **given):
    """Returns the values of all rows in the order of `id`, what the work was given, and what was returned."""

    def work(rows):
        columns = rows.reader.columns | {"id": BatchColumn.numbers(rows.table.field("id", "features"), "features")}
        sample = sample_rows(rows.table, columns, 1000, 0).rows.sort_by("id")
        return pickle.loads(pickle.dumps(rows.reader)).read(sample), rows

    done = run_on_rows(model.parse(given), work, frame)
    return *done.value, done


def sentences(done):
    return Wording(ROW_SENTENCES).sentences(done.findings)


def test_weights_responses_decisions_and_groups_of_a_text_file(people, engine, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    settings = {"response": "y", "event": 1, "predicted_variables": "p", "cutoff": 0.3, "weight": "w", "freq": "n"}
    groups = {"sensitive_variable": "sex", "bands": {"age": [40]}, "reference_level": "m"}
    values, rows, done = read(Grouped, table=tmp_path / "people.csv", engine=engine, **settings, **groups)
    usable = people.p.notna() & (people.w > 0)
    used, counts = people[usable], people.w * np.floor(people.n) * usable
    assert values.usable.tolist() == usable.tolist()
    assert (values.weight * values.frequency).tolist() == counts.tolist()
    assert values.prediction[usable].tolist() == used.p.tolist()
    assert values.decision[usable].tolist() == (used.p >= 0.3).tolist()
    np.testing.assert_array_equal(values.response, people.y)
    assert [(each.name, each.levels, each.reference) for each in rows.variables] == [
        ("sex", ("F", "M"), "M"),
        ("age", ("<40", ">=40"), None),
    ]
    assert values.groups[0].tolist() == people.sex.map({"F": 0, "M": 1, "m ": 1}).where(usable).fillna(-1).tolist()
    assert values.groups[1][usable].tolist() == (used.age >= 40).tolist()
    assert rows.rows_used == done.provenance["input"]["rows_used"] == np.floor(used.n).sum()
    assert rows.mean_prediction == pytest.approx(np.average(used.p, weights=counts[usable]))


def test_a_top_within_jobs_needs_no_sensitive_variable(people, engine, tmp_path):
    people.to_parquet(tmp_path / "people.parquet")
    settings = {"score": "fico", "higher_score_means": "non_event", "top": 30, "top_within": "job"}
    values, rows, done = read(
        Ungrouped, table=tmp_path / "people.parquet", engine=engine, response="y", event=1, **settings
    )
    in_top = people.groupby("job").fico.rank(method="min", ascending=False) <= 30
    assert values.decision.tolist() == (~in_top).tolist()
    assert values.prediction.tolist() == people.fico.tolist()
    assert (values.groups, rows.variables, rows.cutoff) == ((), (), None)
    assert list(done.tables) == ["data_quality", "top_cutoffs"]


def test_a_score_at_the_cutoff_gets_what_a_high_score_means(people):
    cutoff = people.fico[0]
    values, rows, _ = read(Ungrouped, people, score="fico", higher_score_means="non_event", cutoff=cutoff)
    assert values.decision.tolist() == (people.fico < cutoff).tolist()
    assert (rows.cutoff, rows.mean_prediction) == (cutoff, pytest.approx(people.fico.mean()))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"target": "fico"}, lambda people: people.fico),
        ({"target": "deny", "event": "yes", "favorable": "non_event"}, lambda people: people.deny == "yes"),
        ({"target": "y", "event": 0}, lambda people: people.y == 0),
    ],
)
def test_a_plain_target_is_read_as_it_stands(people, given, expected):
    values, rows, done = read(Grouped, people, sensitive_variable="job", **given)
    assert values.prediction.tolist() == expected(people).astype(float).tolist()
    assert values.usable.tolist() == people[given["target"]].notna().tolist()
    assert rows.design.hard_decisions == ("event" in given)
    assert done.settings["cutoff"] is None


def test_a_model_scores_joined_rows_and_the_audit_keeps_its_columns(people, tmp_path):
    model = LogisticRegression().fit(people[["fico", "age"]].to_numpy(), people.deny)
    settings = {"model_table": model, "event": "yes", "sensitive_variable": "job", "target": "risk"}
    settings |= {"join_table": people[["id", "age", "job"]], "join_on": "id", "scored_table": tmp_path / "out.parquet"}
    with pytest.raises(InputError, match="List them in model_features"):
        read(Grouped, people[["id", "fico"]], **settings)
    values, _, done = read(Grouped, people[["id", "fico"]], model_features=["fico", "age"], **settings)
    expected = model.predict_proba(people[["fico", "age"]].to_numpy())[:, 1]
    np.testing.assert_allclose(values.prediction, expected)
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out.parquet").risk, expected)
    assert done.provenance["join"]["match_rate"] == 1


def test_lost_rows_and_backwards_predictions_are_reported(people):
    *_, done = read(Ungrouped, people, response="y", event=0, predicted_variables="p")
    assert done.provenance["misread"] == "the predictions run backwards"
    assert sentences(done)[0].startswith("The predictions run backwards")
    (lost,) = (each for each in sentences(done) if each.startswith("Left out"))
    assert "10 rows, 2.5% of all" in lost
    assert "(all)" not in lost


def test_small_groups_are_not_compared(people):
    people.loc[:4, "job"] = "c"
    values, rows, _ = read(Grouped, people, target="fico", sensitive_variable="job", min_group_size=6)
    assert rows.variables[0].levels == ("a", "b")
    assert np.flatnonzero(values.groups[0] < 0).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match="'c' of job has no usable rows, or fewer than min_group_size"):
        read(Grouped, people, target="fico", sensitive_variable="job", min_group_size=6, reference_level="c")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "^target is required"),
        ({"target": "fic"}, "^target 'fic' is not a column"),
        ({"target": "dny", "event": "yes"}, "^target 'dny' is not a column"),
        ({"target": "deny"}, "say in event which value is the yes"),
        ({"target": "deny", "event": "ja"}, "^event 'ja' is not a value of deny"),
        ({"target": "deny", "event": "yes", "favorable": "lower"}, "is for amounts"),
        ({"target": "fico", "cutoff": 0.5}, "a probability lies between 0 and 1"),
        ({"target": "fico", "predicted_variables": "p"}, "Keep one"),
        ({"target": "fico", "model_features": "age"}, "^model_features are the inputs"),
        ({"target": "fico", "join_on": "id"}, "^join_on needs join_table"),
    ],
)
@pytest.mark.parametrize("as_file", [False, True])
def test_errors_name_the_settings_as_the_audit_does(people, given, message, as_file, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    table = {"table": tmp_path / "people.csv"} if as_file else {"frame": people}
    with pytest.raises(InputError, match=message):
        read(Grouped, sensitive_variable="job", **table, **given)


def test_a_misspelled_column_is_compared_with_those_of_the_table_alone(people):
    with pytest.raises(InputError, match=r"^features 'agee' is not a column.* and 'n'\. Did you mean 'age'"):
        read(Ungrouped, people, predicted_variables="p", features=["id", "agee"])


def test_spellings_are_joined_as_in_an_assessment(people):
    _, rows, _ = read(Ungrouped, people, predicted_variables="p", features=["id", "sex"])
    names = level_names(rows.table.field("sex", "features"), {"M": 5, "m ": 1, "": 2})
    assert names == {"M": "M", "m ": "M", "": None}


def test_a_flag_replaces_the_way_of_scoring_but_not_the_features_of_the_audit(tmp_path):
    (job := tmp_path / "job.yaml").write_text("{model_table: m.joblib, model_features: [a], features: [b]}")
    settings, _ = table_job_settings(Ungrouped, {"config": str(job), "param": [], "code": "p = 1;"})
    assert (settings.model_table, settings.model_features, settings.features) == (None, [], ["b"])


def test_several_control_variables_point_to_explain(people):
    settings = {"sensitive_variable": "sex", "predicted_variables": "p"}
    with pytest.raises(InputError, match=r"features to `fairness explain`, or in Python to explain_gap\."):
        fairness.assess_bias(people, control_variable=["job", "age"], **settings)
    assert fairness.assess_bias(people, control_variable=["job"], **settings).settings["control_variable"] == "job"
