"""The top share or count of the scores. The expected values come from pandas' ranks."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import fairness
from fairness.audits.assess.top import cells
from fairness.cli.main import main

SETTINGS = {"sensitive_variable": "g", "response": "y", "event": 1, "score": "s", "higher_score_means": "event"}
PROBABILITY = {"score": None, "higher_score_means": None, "predicted_variables": "s"}


def applicants(rows=1_500):
    random = np.random.default_rng(3)
    group, job = (
        random.choice(["a", "b", "c"], rows),
        random.choice(["cook", "clerk", "pilot"], rows, p=[0.7, 0.2, 0.1]),
    )
    skill = random.normal(0.5 * (group == "a") - (job == "pilot"))
    return pd.DataFrame(
        {
            "g": group,
            "job": job,
            "month": random.choice(["jan", "feb"], rows),
            "dept": random.choice(["x", "y"], rows),
            "y": (skill + random.normal(size=rows) > 0).astype(int),
            "s": skill,
            "f": random.integers(0, 4, rows),
            "w": random.lognormal(size=rows),
        }
    )


def assess(table, **settings):
    return fairness.assess_bias(table, **{**SETTINGS, **settings})


def marked(table, top, within=()):
    """Returns the rows with a score, and whether each is in the top."""
    table = table.dropna(subset="s").reset_index(drop=True)
    scores = table.groupby([table[name] for name in within] or np.zeros(len(table)), dropna=False)["s"]
    share = Fraction(top[:-1]) / 100 if str(top).endswith("%") else None
    wanted = scores.transform("size").map(lambda rows: math.ceil(share * rows)) if share else top
    return table.assign(taken=scores.rank(method="min", ascending=False) <= wanted)


def assert_same_counts(result, rows, *, top_is_event=True, by=None):
    found = result.tables["group_metrics"].set_index(["by_value", "level"] if by else "level").sort_index()
    predicted, event = rows["taken"] == top_is_event, rows["y"] == 1
    boxes = {"tp": predicted & event, "fp": predicted & ~event, "fn": ~predicted & event, "tn": ~predicted & ~event}
    expected = pd.DataFrame(boxes).groupby([rows[name] for name in filter(None, (by, "g"))]).sum()
    assert found[list(boxes)].to_numpy().tolist() == expected.to_numpy().tolist()
    assert result.tables["top_cutoffs"]["selected"].sum() == rows["taken"].sum()


SCORES = {
    "logits": (lambda s: s, {}),
    "whole numbers with ties": (lambda s: (2 * s).round(), {}),
    "32-bit tenths": (lambda s: s.round(1).astype(np.float32), {}),
    "high is the non-event": (lambda s: (600 - 50 * s).round(), {"higher_score_means": "non_event"}),
    "probabilities": (lambda s: 1 / (1 + np.exp(-s)), PROBABILITY),
    "32-bit probabilities": (lambda s: (1 / (1 + np.exp(-s))).round(2).astype(np.float32), PROBABILITY),
}


@pytest.mark.parametrize(("top", "within"), [("7%", None), (40, "job")])
@pytest.mark.parametrize("name", SCORES)
def test_the_top_has_the_rows_that_pandas_ranks_highest(name, top, within):
    to_score, settings = SCORES[name]
    table, sign = applicants(), -1 if settings.get("higher_score_means") == "non_event" else 1
    table["s"] = to_score(table["s"]).mask(table.index % 11 == 0)
    result, rows = assess(table, top=top, top_within=within, **settings), marked(table, top, [within] * bool(within))
    assert_same_counts(result, rows, top_is_event=sign > 0)
    aucs = [roc_auc_score(each["y"], sign * each["s"]) for _, each in rows.groupby("g")]
    assert result.tables["group_metrics"]["auc"].tolist() == pytest.approx(aucs)
    taken = rows[rows["taken"]]
    lowest = taken.groupby(within)["s"].min().tolist() if within else [taken["s"].min()]
    assert result.tables["top_cutoffs"]["cutoff"].tolist() == pytest.approx(lowest)


@pytest.mark.parametrize(
    ("name", "top", "within"), [("32-bit tenths", "7%", None), ("high is the non-event", 40, "job")]
)
def test_spark_takes_the_same_top(spark, name, top, within):
    test_the_top_has_the_rows_that_pandas_ranks_highest(name, top, within)


@pytest.mark.parametrize("within", [None, "job", "month"])
def test_each_value_of_by_has_its_own_top(engine, within):
    table = applicants()
    result = assess(table, top="20%", top_within=within, by="month")
    assert_same_counts(result, marked(table, "20%", ["month", within or "month"]), by="month")


def test_strata_count_the_rows_that_were_taken(engine):
    table = applicants()
    settings = {"control_variable": "dept", "favorable": "event"}
    found = assess(table, top="20%", top_within="job", **settings)
    recorded = {"score": None, "higher_score_means": None, "decision": "taken", "favorable_decision": "true"}
    expected = assess(marked(table, "20%", ["job"]), **settings, **recorded)
    for name in ("controlled", "impact"):
        columns = expected.tables[name].select_dtypes("number").dropna(axis=1).columns
        pd.testing.assert_frame_equal(found.tables[name][columns], expected.tables[name][columns])


@pytest.mark.parametrize(("top", "within"), [("20%", ["job"]), (101, [])])
def test_a_frequency_stands_for_copies_of_a_row(engine, top, within):
    table = applicants()
    result = assess(table.assign(f=table["f"] + 0.5), top=top, top_within=next(iter(within), None), frequency="f")
    assert_same_counts(result, marked(table.loc[table.index.repeat(table["f"])], top, within))


def test_a_weight_changes_the_rates_but_not_who_is_taken(engine):
    table = applicants()
    table["w"] = table["w"].mask(table.index % 7 == 0)
    result, rows = assess(table, top="20%", top_within="job", weight="w"), marked(table.dropna(), "20%", ["job"])
    rates = [np.average(each["taken"], weights=each["w"]) for _, each in rows.groupby("g")]
    assert result.tables["group_metrics"]["selection_rate"].tolist() == pytest.approx(rates)
    assert any("counts rows, whatever their weight" in each for each in result.findings)


def test_rows_compete_without_a_group_or_outcome_but_not_outside_where(spark):
    table = applicants()
    table = table.assign(g=table["g"].mask(table.index % 5 == 0), y=table["y"].mask(table.index % 3 == 0))
    with pytest.raises(fairness.InputError, match="No row meets where"):
        assess(table, top="10%", where="w < 0")
    result = assess(table, top="10%", top_within="job", where="dept = 'x'")
    rates = marked(table[table["dept"] == "x"], "10%", ["job"]).groupby("g", dropna=False)["taken"].mean()
    assert result.tables["group_metrics"]["selection_rate"].tolist() == pytest.approx(rates.tolist())


@pytest.mark.parametrize("within", [[], ["job"]])
@pytest.mark.parametrize("top", ["33.3%", 120])
def test_many_distinct_scores_cost_scans_but_no_accuracy(monkeypatch, top, within):
    table, settings = applicants(4_000), {"top": top, "top_within": next(iter(within), None)}
    table["s"] = (table["s"] ** 5).mask(table.index % 4 == 0, 0.0).mask(table.index % 8 == 0, -0.0)
    at_once = assess(table, **settings)
    monkeypatch.setattr(cells, "MAX_CELLS", 64)
    result = assess(table, **settings)
    assert_same_counts(result, marked(table, top, within))
    assert result.provenance["scans"] > at_once.provenance["scans"]


@pytest.mark.parametrize("seed", range(12))
def test_a_file_that_is_read_in_many_batches_gives_the_same_top(tmp_path, monkeypatch, seed):
    random, table = np.random.default_rng(seed), applicants(3_000)
    table["s"] = [table["s"], 1e9 + table["s"], table["s"].round(2), np.exp(40 * table["s"])][seed % 4]
    table = table.sort_values(random.choice(["s", "job", "w"]))
    for part in range(10):
        table.iloc[300 * part : 300 * (part + 1)].to_parquet(tmp_path / f"{part}.parquet", index=False)
    monkeypatch.setattr(cells, "MAX_CELLS", int(random.choice([16, 200, 1_000])))
    top = f"{random.integers(1, 99)}%" if seed % 3 else int(random.integers(1, 400))
    result = assess(tmp_path, format="parquet", top=top, top_within="job", by="month")
    assert_same_counts(result, marked(table, top, ["month", "job"]), by="month")


def test_ties_at_the_boundary_are_all_taken_and_reported():
    table = pd.DataFrame({"g": list("abababab"), "y": [1, 1, 0, 1, 0, 0, 1, 0], "s": [9, 7, 7, 7, 3, 2, 1, 0]})
    result = assess(table, top=2)
    assert result.tables["top_cutoffs"].to_dict("records") == [{"rows": 8, "wanted": 2, "selected": 4, "cutoff": 7}]
    assert any("so it has 4 rows instead of 2" in each for each in result.findings)


def test_jobs_are_spelled_pooled_and_missing_as_groups_are(engine):
    table = applicants()
    table["job"] = table["job"].mask(table.index % 9 == 0)
    written = table.assign(job=table["job"].mask(table.index % 4 == 0, table["job"].str.upper() + " "))
    result = assess(written, top="20%", top_within="job", pool={"job": {"other": ["clerk", "pilot"]}})
    assert_same_counts(result, marked(table.replace({"clerk": "other", "pilot": "other"}), "20%", ["job"]))
    assert result.tables["top_cutoffs"]["within_value"].tolist() == ["cook", "other", "(missing)"]
    assert any("job 'other' pools 'clerk' and 'pilot'" in each for each in result.findings)
    assert any("job is missing in 167 rows" in each for each in result.findings)


def test_bands_of_top_within_compete_and_are_not_compared():
    table = applicants()
    result = assess(table, top="20%", top_within="w", bands={"w": [1]})
    assert_same_counts(result, marked(table.assign(band=table["w"] >= 1), "20%", ["band"]))


def test_jobs_may_be_numbers_and_more_than_a_variable_may_have():
    table = applicants(4_800).assign(job=np.arange(4_800) // 4)
    assert_same_counts(assess(table, top=1, top_within="job"), marked(table, 1, ["job"]))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"top": 200, "top_within": "job"}, "takes every row for job 'pilot'"),
        (
            {"top": "20%", "top_within": "w", "bands": {"w": list(np.arange(1, 100) / 20)}},
            "to whole rows for each w, which",
        ),
        ({"top": 5_000}, "The top 5000 takes every row, so"),
        ({"top": "20%", "top_within": "g"}, "within each g, which is also compared"),
    ],
)
def test_a_top_that_says_little_of_the_scores_is_reported(settings, words):
    assert any(words in each for each in assess(applicants(), **settings).findings)


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        ({}, {"top_within": "s"}, "also the response or a prediction"),
        ({}, {"top_within": "jobs"}, "top_within.*'jobs'"),
        ({"s": np.nan}, {"top_within": "job"}, "No row can be assessed"),
        ({"s": lambda rows: rows["s"].mask(rows.index == 3, np.inf)}, {"top_within": "job"}, "finite"),
        ({"f": -1}, {"frequency": "f"}, "not negative"),
        ({}, PROBABILITY, "between 0 and 1"),
        ({}, {"top": 0.2}, "20%"),
    ],
)
def test_bad_input_is_refused(engine, change, settings, words):
    with pytest.raises(fairness.InputError, match=words):
        assess(applicants().assign(**change), **{"top": "20%", **settings})


@pytest.mark.parametrize("within", [None, "job"])
def test_recorded_settings_run_again(tmp_path, within):
    applicants().to_csv(tmp_path / "in.csv", index=False)
    first = assess(tmp_path / "in.csv", top="20%", top_within=within, pool={"g": {"rest": ["b", "c"]}})
    again = fairness.assess_bias(**json.loads(json.dumps(dict(first.settings))))
    for name in ("top_cutoffs", "group_metrics"):
        pd.testing.assert_frame_equal(again.tables[name], first.tables[name])


def test_a_job_file_and_flags_give_the_same_top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = applicants()
    table.to_csv("in.csv", index=False)
    lines = [f"{name}: {value}" for name, value in SETTINGS.items()] + ["table: in.csv", "mlflow: false"]
    (tmp_path / "cutoff.yaml").write_text("\n".join([*lines, "cutoff: 0"]))
    (tmp_path / "top.yaml").write_text("\n".join([*lines, "top: 20%", "top_within: job", "pool: {g: {bc: [b, c]}}"]))
    flags = ["--top", "20%", "--top-within", "job", "--pool", "g: bc=b,c"]
    for name, given in (("top", []), ("cutoff", flags)):
        assert main(["assess", "--config", f"{name}.yaml", "--output", name, *given]) == 0
        assert_same_counts(fairness.load(name), marked(table.replace(["b", "c"], "bc"), "20%", ["job"]))
        assert "Cutoffs of the top" in (tmp_path / name / "report.html").read_text()


@pytest.mark.parametrize(
    "to_job",
    [
        lambda number: number % 2 == 0,
        lambda number: (number / 10).astype(np.float32).mask(number == 0),
        lambda number: pd.to_datetime(number, unit="D").dt.date,
        lambda number: number.astype(str).astype("category"),
    ],
    ids=["boolean", "float", "date", "category"],
)
def test_jobs_of_any_type_and_decimal_scores(engine, to_job):
    table = applicants().assign(job=lambda rows: to_job(rows["f"]), s=lambda rows: rows["s"].round(2))
    decimals = table.assign(s=[Decimal(f"{score:.2f}") for score in table["s"]])
    rows = marked(table.assign(job=table["job"].astype(str)), "20%", ["job"])
    assert_same_counts(assess(decimals, top="20%", top_within="job"), rows)


@pytest.mark.parametrize("within", [[], ["job"]])
@pytest.mark.parametrize("events", [["late"], ["late", "lost"]])
def test_of_several_probabilities_those_of_the_event_are_ranked(events, within):
    table, levels = applicants(), ["paid", "late", "lost"]
    table[levels] = np.random.default_rng(0).multinomial(20, [0.5, 0.3, 0.2], len(table)) / 20
    table["status"] = np.random.default_rng(1).choice(levels, len(table))
    settings = {**PROBABILITY, "predicted_variables": levels, "response_levels": levels, "response": "status"}
    result = assess(table, **settings, event=events, top="20%", top_within=next(iter(within), None))
    table = table.assign(s=table[events].sum(axis=1).round(9), y=table["status"].isin(events))
    assert_same_counts(result, marked(table, "20%", within))


@pytest.mark.parametrize(("shift", "minority"), [(0, 0.06), (0.5, 0.3)])
def test_intervals_hold_although_the_top_ties_the_rows_together(shift, minority):
    """Each value of `by` is one simulated audit, with skewed scores and three jobs of which each takes its own top."""
    random, runs, rows = np.random.default_rng(8), 200, 600
    is_b, job = random.random(runs * rows) < minority, random.choice(3, runs * rows, p=[0.7, 0.2, 0.1])
    table = pd.DataFrame({"g": np.where(is_b, "b", "a"), "job": job, "run": np.arange(runs * rows) // rows})
    table["s"] = np.exp(random.normal(job - shift * is_b))
    result = assess(table, response=None, event=None, top="20%", top_within="job", by="run", reference_level="a")
    found = result.tables["comparisons"].query("metric == 'selection_rate' and level == 'b'")
    cutoff = brentq(lambda at: (1 - minority) * norm.sf(at) + minority * norm.sf(at + shift) - 0.2, -5, 5)
    gap = norm.sf(cutoff + shift) - norm.sf(cutoff)
    covered = ((found["difference_low"] <= gap) & (gap <= found["difference_high"])).mean()
    seen = ((found["difference_high"] < 0) | (found["difference_low"] > 0)).mean()
    assert len(found) == runs
    assert covered >= 0.92
    assert seen >= 0.9 if shift else seen <= 0.08


@pytest.mark.parametrize(("top", "status"), [("20%", "inconclusive"), ("10%", "pass")])
def test_a_gate_does_not_pass_because_ties_take_everyone(top, status):
    rows = pd.DataFrame({"g": ["a", "b"] * 2, "s": [1, 1, 0, 0], "n": [1_000, 1_000, 9_000, 9_000]})
    settings = {"response": None, "event": None, "favorable": "event", "frequency": "n"}
    assert assess(rows, **settings, top=top, checks="disparate_impact >= 0.8").verdict == status
