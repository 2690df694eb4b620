"""Whatever types and headers a table has, it gives the answer that is counted by hand below."""

import unicodedata
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fairness

PLAIN = {
    "group": [1, 1, 1, 1, 0, 0, 0, 0, None],
    "outcome": [1, 1, 0, 0, 1, 1, 0, None, 1],
    # As 32-bit floats, 0.7 and 0.9 are a little less than they read.
    "score": [0.7, 0.6, 0.9, 0.1, 0.7, None, 0.2, 0.8, 0.7],
    "weight": [0.5, 1, 2, 4, 1.5, 1, 3, 1, 1],
    "times": [2, 1, 1, 1, 1, 1, 2, 1, 1],
    "age": [0.7, 0.7, 0.7, 0.7, 0.6, 0.6, 0.6, 0.6, None],
    "month": [3] * 9,
    "branch": [7] * 9,
}
ROLES = {
    "sensitive_variable": "group",
    "response": "outcome",
    "predicted_variables": "score",
    "weight": "weight",
    "frequency": "times",
}
# tp, fp, tn and fn of the groups 0 and 1: weight x times, at a cutoff of 0.7.
COUNTS = [[1.5, 0, 6, 0], [1, 2, 4, 1]]
WHOLE = ("group", "outcome", "times", "month", "branch")


def assess(table, **settings):
    return fairness.assess_bias(table, **{**ROLES, "event": 1, "cutoff": 0.7, **settings}).tables


def counts(tables, levels=("0", "1"), variable="group"):
    groups = tables["group_metrics"].set_index(["variable", "level"])
    return [groups.loc[(variable, level), ["tp", "fp", "tn", "fn"]].tolist() for level in levels]


def typed(whole, fraction):
    return pd.DataFrame(
        {name: pd.Series(values, dtype=whole if name in WHOLE else fraction) for name, values in PLAIN.items()}
    )


def decimals():
    return pd.DataFrame(
        {name: [None if each is None else Decimal(f"{each:.2f}") for each in values] for name, values in PLAIN.items()}
    )


def recoded(name, zero, one):
    return [{0: zero, 1: one, None: None}[value] for value in PLAIN[name]]


FORMS = {
    "decimal": decimals,
    "float32": lambda: typed("float32", "float32"),
    "nullable": lambda: typed("UInt8", "Float32"),
    "categorical": lambda: typed("Int64", "Float32").astype("category"),
    "arrow": lambda: typed("int8[pyarrow]", "float[pyarrow]"),
    "arrow decimal": lambda: decimals().astype(pd.ArrowDtype(pa.decimal256(9, 2))),
    "arrow dictionary": lambda: (
        pa.table({name: pa.array(values, pa.float32()).dictionary_encode() for name, values in PLAIN.items()})
    ).to_pandas(types_mapper=pd.ArrowDtype),
    "sparse": lambda: typed("float32", "float32").astype(pd.SparseDtype("float32")),
    "sparse whole numbers": lambda: typed("float64", "float64").astype(
        dict.fromkeys(WHOLE, pd.SparseDtype(int, np.nan))
    ),
    "polars": lambda: pl.from_pandas(typed("UInt8", "Float32")),
    "arrow table": lambda: pa.table(decimals()),
}


@pytest.mark.parametrize("form", ["decimal", "float32", "nullable"])
def test_number_types_in_every_role(engine, form):
    check_every_role(FORMS[form]())


@pytest.mark.parametrize("form", list(FORMS)[3:])
def test_forms_that_become_those_types_before_an_engine_sees_them(form):
    check_every_role(FORMS[form]())


def check_every_role(table):
    tables = assess(table, bands={"age": [0.7]}, by="month", control_variable="branch")
    assert counts(tables) == counts(tables, ("<0.7", ">=0.7"), "age") == COUNTS
    assert set(tables["group_metrics"]["by_value"]) == {"3"}
    roc = tables["roc"].query("variable == 'group' and level == '1'").set_index("cutoff")
    assert roc.loc[[0.7, 0.75, 0.9, 0.95], ["tp", "fp"]].to_numpy().tolist() == [[1, 2], [0, 2], [0, 2], [0, 0]]


@pytest.mark.parametrize(
    ("dtype", "zero", "one", "levels"),
    [
        ("boolean", False, True, ("false", "true")),
        (pd.ArrowDtype(pa.date64()), date(2026, 1, 31), date(2026, 2, 28), ("2026-01-31", "2026-02-28")),
        (pd.ArrowDtype(pa.string_view()), "No", "Yes", ("No", "Yes")),
    ],
    ids=str,
)
def test_other_types_as_groups_outcomes_and_decisions(engine, dtype, zero, one, levels):
    decisions = [None if score is None else one if score >= 0.7 else zero for score in PLAIN["score"]]
    columns = {"group": recoded("group", zero, one), "outcome": recoded("outcome", zero, one), "score": decisions}
    table = pd.DataFrame(PLAIN | {name: pd.Series(values, dtype=dtype) for name, values in columns.items()})
    assert counts(assess(table, event=levels[1]), levels) == COUNTS


def test_a_date_that_pandas_holds_as_its_midnight(engine):
    days = ("2026-01-31", "2026-02-28")
    assert counts(assess(pd.DataFrame(PLAIN | {"group": pd.to_datetime(recoded("group", *days))})), days) == COUNTS


@pytest.mark.parametrize(
    ("outcomes", "event"),
    [
        (["Yes", "YES ", "No", "no", "yes", "Yes", "NO", None, "Yes"], "yes"),
        (["TRUE", 1.0, "false", 0, True, "1.0", "FALSE", pd.NA, "1"], 1),
    ],
)
def test_spellings_of_an_outcome(engine, outcomes, event):
    assert counts(assess(pd.DataFrame(PLAIN | {"outcome": outcomes}), event=event)) == COUNTS


@pytest.mark.parametrize("kind", ["parquet", "pandas"])
def test_awkward_headers(engine, kind, tmp_path):
    asked = dict(zip(ROLES, ["Região", "a.b", "p`1`", "poids é", "n (rows)"], strict=True))
    stored = [unicodedata.normalize("NFD", " região "), "a.b", "p`1`", "Poids é ", "n (rows)"]
    asked["weight"] = unicodedata.normalize("NFD", asked["weight"])
    table = pa.table([PLAIN[name] for name in ROLES.values()], names=stored)
    pq.write_table(table, tmp_path / "table.parquet")
    tables = assess(tmp_path / "table.parquet" if kind == "parquet" else table.to_pandas(), **asked)
    (variable,) = set(tables["group_metrics"]["variable"])
    assert counts(tables, variable=variable) == COUNTS


def test_score_code_finds_a_header_in_either_unicode_form(engine):
    table = pd.DataFrame(PLAIN).rename(columns={"score": unicodedata.normalize("NFD", " Pontuação ")})
    assert counts(assess(table, code="p = pontuação;", predicted_variables="p")) == COUNTS


def test_a_name_that_two_columns_have_is_an_error(engine, request):
    names = ["group", "outcome", "score", "weight", "times", "score"]
    rows = [(1, 1, 0.1, 1, 1, 0.9), (0, 0, 0.1, 1, 1, 0.9)]
    tables = [pd.DataFrame(rows, columns=names)]
    if engine == "spark":
        tables.append(request.getfixturevalue("spark").createDataFrame(rows, names))
    for table in tables:
        with pytest.raises(fairness.InputError, match=r"'score'.*Rename"):
            assess(table)
