"""Several identities in one row, as a list column."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import fairness
from fairness.cli.main import main
from tests.audits.assess.row_level import BINARY, close, indexed

RANDOM, N = np.random.default_rng(0), 400
MEMBERS = ["Black", "women's", "Zoë, Jr"]
HAS = pd.DataFrame(RANDOM.random((N, 3)) < 0.4, columns=MEMBERS)
ROWS = pd.DataFrame(
    {
        "tags": [list(HAS.columns[row]) for row in HAS.to_numpy()],
        "g": RANDOM.choice(["a", "b"], N),
        "y": RANDOM.integers(0, 2, N),
        "p": RANDOM.integers(0, 65, N) / 64,
    }
)
VARIABLES = [f"tags: {member}" for member in MEMBERS]


def assess(table=ROWS, **settings):
    return fairness.assess_bias(table, **{**BINARY, "sensitive_variable": "tags", **settings})


def variables(result):
    return list(result.tables["group_metrics"].variable.unique())


def sizes(result, variable):
    return indexed(result, "group_metrics", variable=variable).n.to_dict()


def assert_measures(result, variable, has):
    groups = indexed(result, "group_metrics", variable=variable)
    assert groups.n.to_dict() == {"true": has.sum(), "false": (~has).sum()}
    for level, part in (("true", ROWS[has]), ("false", ROWS[~has])):
        assert groups.auc[level] == close(metrics.roc_auc_score(part.y, part.p))
        assert groups.tpr[level] == close(metrics.recall_score(part.y, part.p >= 0.5))


def saved(rows, path):
    if path.suffix == ".json":
        rows.to_json(path, orient="records", lines=True)
    else:
        rows.to_csv(path, index=False) if path.suffix == ".csv" else getattr(rows, f"to_{path.stem}")(path)
    return path


FORMS = {
    "lists": lambda _: ROWS,
    "sets": lambda _: ROWS.assign(tags=ROWS.tags.map(set)),
    "tuples": lambda _: ROWS.assign(tags=ROWS.tags.map(tuple)),
    "dict": lambda _: ROWS.to_dict("list"),
    "polars": lambda _: pl.DataFrame(ROWS.to_dict("list")).cast({"tags": pl.List(pl.Categorical)}),
    "parquet": lambda folder: saved(ROWS, folder / "parquet.parquet"),
    "from parquet": lambda folder: pd.read_parquet(saved(ROWS, folder / "parquet.parquet")),
    "json": lambda folder: saved(ROWS, folder / "t.json"),
    "csv": lambda folder: saved(ROWS, folder / "t.csv"),
    "csv of json": lambda folder: saved(ROWS.assign(tags=ROWS.tags.map(json.dumps)), folder / "t.csv"),
    "csv of arrays": lambda folder: saved(ROWS.assign(tags=ROWS.tags.map(np.array)), folder / "t.csv"),
    "from csv": lambda folder: pd.read_csv(saved(ROWS, folder / "t.csv")),
    "excel": lambda folder: saved(ROWS, folder / "excel.xlsx"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_member_is_a_variable(engine, form, tmp_path):
    result = assess(FORMS[form](tmp_path))
    assert variables(result) == VARIABLES
    for member in MEMBERS:
        assert_measures(result, f"tags: {member}", HAS[member])
    assert "tags holds lists, and was assessed as 3 variables" in " ".join(result.findings)


@pytest.mark.parametrize("form", ["memory", "csv"])
def test_spellings_repeats_and_missing_lists(engine, form, tmp_path):
    tags = [["Black", "Black"], ["Black", None], [" black", "Black"], ["BLACK"], [], [None], [""], None]
    rows = ROWS[:8].assign(tags=tags)
    result = assess(rows if form == "memory" else saved(rows, tmp_path / "t.csv"), missing_level="unknown")
    assert variables(result) == ["tags: Black"]
    assert sizes(result, "tags: Black") == {"true": 4, "false": 3, "unknown": 1}


def test_members_that_are_numbers_and_lists_in_a_struct(engine):
    rows = ROWS.assign(user=[{"codes": np.flatnonzero(row).tolist()} for row in HAS.to_numpy()])
    assert_measures(assess(rows, sensitive_variable="user.codes"), "user.codes: 2", HAS.iloc[:, 2])
    assert_measures(assess(rows, sensitive_variable="user.codes: 1"), "user.codes: 1", HAS.iloc[:, 1])


def test_one_member_serves_as_a_column(engine):
    result = assess(sensitive_variable="TAGS:black", by="tags: women's")
    groups = result.tables["group_metrics"]
    assert variables(result) == ["tags: Black"]
    assert groups.pivot(index="by_value", columns="level", values="n").to_numpy().tolist() == (
        pd.crosstab(HAS["women's"], HAS.Black).to_numpy().tolist()
    )


def test_a_pool_counts_a_row_once(engine):
    result = assess(pool={"tags": {"Either": ["black", "women's"]}})
    assert variables(result) == ["tags: Either", "tags: Zoë, Jr"]
    assert_measures(result, "tags: Either", HAS.Black | HAS["women's"])


@pytest.mark.parametrize("intersections", [True, "tags x g"])
def test_a_list_crossed_with_a_column(intersections):
    result = assess(sensitive_variable=["tags", "g"], intersections=intersections)
    assert variables(result) == [*VARIABLES, "g", *(f"{name} x g" for name in VARIABLES)]
    expected = (HAS.Black.astype(str).str.lower() + " x " + ROWS.g).value_counts()
    assert sizes(result, "tags: Black x g") == expected.to_dict()


def test_two_members_crossed():
    result = assess(intersections=(name := "tags: Black x tags: women's"))
    assert sizes(result, name)["true x true"] == (HAS.Black & HAS["women's"]).sum()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([], ["false", "false", "false"]),
        ("true", ["true", "true", "true"]),
        ("tags=true", ["true", "true", "true"]),
        ({"tags: black": True}, ["true", "false", "false"]),
        (["b", "tags: Black=true"], ["true", "false", "false"]),
    ],
)
def test_members_are_compared_with_the_other_rows_by_default(given, expected):
    comparisons = assess(sensitive_variable=["tags", "g"], reference_level=given).tables["comparisons"]
    assert comparisons.groupby("variable").reference.first()[VARIABLES].tolist() == expected


def test_a_member_with_one_group_neither_stops_the_run_nor_passes():
    rows = ROWS.assign(tags=[[*tags, "all"] for tags in ROWS.tags])
    rows = pd.concat([rows, rows[:1].assign(tags=[["all", "unscored"]], p=np.nan)])
    result = assess(rows, checks="equal_opportunity <= 0.9")
    assert sizes(result, "tags: all") == {"true": N}
    status = result.tables["checks"].set_index("variable").status
    assert status[["tags: all", "tags: unscored", "tags: Black"]].tolist() == ["fail", "fail", "pass"]


def test_a_pool_of_most_rows_is_still_compared_with_the_rest():
    result = assess(pool={"tags": {"Any": MEMBERS}}, favorable="event")
    rates = (ROWS.p >= 0.5).groupby(HAS.any(axis=1)).mean()
    assert HAS.to_numpy().sum() > N
    assert set(result.tables["comparisons"].reference) == {"false"}
    impact = indexed(result, "bias_metrics", "metric", variable="tags: Any").value["disparate_impact"]
    assert impact == close(rates[True] / rates[False])


def test_lists_as_text_that_no_sample_shows_get_a_warning(engine, tmp_path):
    result = assess(saved(ROWS.assign(tags=ROWS.tags.map(str)), tmp_path / "parquet.parquet"))
    assert "each combination was counted as a group" in " ".join(result.findings)


@pytest.mark.parametrize("tags", [ROWS.tags.map(tuple), [np.flatnonzero(row).tolist() for row in HAS.to_numpy()]])
def test_tuples_and_lists_of_numbers_in_a_csv_file_get_a_warning(tags, tmp_path):
    result = assess(saved(ROWS.assign(tags=tags), tmp_path / "t.csv"))
    assert "each combination was counted as a group" in " ".join(result.findings)


def test_a_response_that_looks_like_a_list_is_a_label():
    result = assess(ROWS.assign(y=ROWS.y.map({0: "[]", 1: "['spam']"})), event="['spam']")
    assert_measures(result, "tags: Black", HAS.Black)


@pytest.mark.parametrize(
    ("scope", "expected"), [("", VARIABLES), ("tags: ", VARIABLES), ("tags: black: ", VARIABLES[:1])]
)
def test_a_check_on_a_list_applies_to_each_member(scope, expected):
    result = assess(ROWS.assign(p=HAS.Black * 0.9), checks=f"{scope}equal_opportunity <= 0.5")
    checks = result.tables["checks"]
    assert list(checks.variable) == expected
    assert list(checks.status) == ["fail", "pass", "pass"][: len(expected)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensitive_variable": "tags: Blak"}, "sensitive_variable names 'Blak', which is in none of the lists"),
        ({"pool": {"tags": {"Either": ["Blak"]}}}, "pool names 'Blak'"),
        ({"pool": {"tags": {"Black": ["women's"]}}}, "is named like a member"),
        ({"pool": {"tags": {"One": ["Black"]}}, "sensitive_variable": "g"}, "Add it to sensitive_variable"),
        ({"reference_level": "tags=Black"}, "levels true and false"),
        ({"reference_level": "Black"}, "Black"),
        ({"checks": "tags: Blak: equal_opportunity <= 0.5"}, "tags: Blak"),
        ({"by": "tags"}, "by needs one value in each row.*sensitive_variable"),
        ({"intersections": True}, "To cross the members of one list, name them"),
        ({"table": ROWS.assign(tags=[[]] * N)}, "all empty or missing"),
        ({"table": ROWS.assign(tags=[[f"m{row}"] for row in range(N)])}, "400 different members, and the limit is 100"),
        ({"table": ROWS.assign(**{"tags: Black": 1}), "by": "tags: Black"}, "Rename one"),
    ],
)
def test_what_is_refused(settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


@pytest.mark.parametrize("form", ["memory", "early", "late"])
def test_a_plain_value_among_lists_is_refused(engine, form, tmp_path):
    rows = pd.concat([ROWS] * (4 if form == "late" else 1) + [ROWS[:1].assign(tags="Black")])
    with pytest.raises(fairness.InputError, match="Column 'tags' holds lists, but also has 'Black'"):
        assess(rows if form == "memory" else saved(rows, tmp_path / "t.csv"))


def test_bands_in_brackets_stay_groups(tmp_path):
    rows = ROWS.assign(tags=np.where(HAS.Black, "[18, 25]", "[26, 65]"))
    result = assess(saved(rows, tmp_path / "t.csv"))
    assert sizes(result, "tags")["[18, 25]"] == HAS.Black.sum()
    assert "combination" not in " ".join(result.findings)


def test_a_list_from_sql(spark):
    rows = ROWS.assign(tags=ROWS.tags.map("|".join))
    result = assess(rows, sensitive_variable="each", sql="split(tags, '[|]') AS each")
    assert_measures(result, "each: Black", HAS.Black)


def test_the_saved_settings_run_again(tmp_path):
    flags = [
        *("--table", str(saved(ROWS, tmp_path / "t.csv")), "--sensitive-variable", "tags", "--response", "y"),
        *("--event", "1", "--predicted-variables", "p", "--pool", "tags: Either=Black,women's"),
        *("--intersections", "tags x g", "--check", "tags: equal_opportunity <= 0.9"),
    ]
    assert main(["assess", *flags, "--output", str(tmp_path / "first")]) == 0
    assert main(["assess", "--config", str(tmp_path / "first/run.json"), "--output", str(tmp_path / "second")]) == 0
    second = fairness.load(tmp_path / "second")
    assert second.settings["sensitive_variable"] == ["tags"]
    assert_measures(second, "tags: Either", HAS.Black | HAS["women's"])
