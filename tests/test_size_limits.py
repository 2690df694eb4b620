"""Small inputs that would grow without bound, and large ones, are refused under a cap on memory and processor time."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fairness
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.cli.assess import run
from fairness.cli.parameters import with_parameters
from fairness.sas.proc_cas.call import read_call
from fairness.sas.proc_cas.where import where_as_sql
from fairness.scoring.datastep import load_code
from fairness.scoring.sql import parse_expressions
from tests.sas.datastep.on_arrays import run_program

MEMORY, PROCESSOR_SECONDS = 2 << 30, 300


def lines(pattern, count):
    return "".join(pattern.format(i=i, before=i - 1) for i in range(1, count + 1))


def job(text, name="job.yaml"):
    Path(name).write_text(text)
    run({"config": name, "param": []})


def sparse(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name


def code(text):
    run_program(text, {"x": np.ones(2), "s": np.array(["a", "b"], dtype=object)}, ["r"])


def settings(**given):
    AssessSettings.parse({"sensitive_variable": "g", "predicted_variables": "p", **given})


def suite(names, templates, text):
    return load_suite(
        {
            "groups": {group: [f"{group}{i}" for i in range(names // 2)] for group in ("a" * 500, "b")},
            "templates": [{"kind": ("innocent", "harmful")[i % 2], "text": f"{i} {text}"} for i in range(templates)],
        }
    )


# What the refusal says, and what provokes it.
CASES = {
    "n_bins is 1000000000": lambda: settings(n_bins=10**9),
    "roc_step is 1e-12": lambda: settings(roc_step=1e-12),
    "at most 500 items": lambda: settings(sensitive_variable=list(range(200_000))),
    "is not among response_levels": lambda: settings(response_levels=[0, 1], event="1" * 1_000_000 + "x"),
    "not of the form": lambda: settings(checks=["a:" * 80 + "a[" * 80 + "]<1" * 55 + "x"]),
    "limit for a job file": lambda: job("#" * 2_000_001),
    "big.sas has 2,000,001 bytes": lambda: job(";" * 2_000_001, "big.sas"),
    "has 9,000,000,000 bytes": lambda: run({"config": sparse("table.csv", 9 * 10**9), "param": []}),
    "limit for a file of score code": lambda: load_code(sparse("score.sas", 9 * 10**9)),
    "limit of 250,000 values": lambda: job("a0: &a0 [x]\n" + lines("a{i}: &a{i} [" + "*a{before}, " * 9 + "]\n", 15)),
    "limit of 10,000,000 characters": lambda: job(f"sql: [&a {'x' * 1_000_000}{', *a' * 100_000}]"),
    "job.yaml, line 1": lambda: job("[" * 1_000_000),
    "an alias must come after": lambda: job("checks: &a [*a]"),
    "line 1: lists and mappings are nested": lambda: job("- " * 900_000),
    "line 21: lists and mappings are nested": lambda: job("a0: &a0 x\n" + lines("a{i}: &a{i} [*a{before}]\n", 5000)),
    "parameters pass the limit": lambda: with_parameters({"where": "${A}" * 100_000}, ["A=" + "x" * 100_000], ()),
    "line 22: with its macro": lambda: read_call("%let a=xx;\n" + "%let a=&a&a;\n" * 60, ()),
    "line 25: with its macro": lambda: read_call(f"%let a={'x' * 200_000};\n" + lines("%let b{i}=&a.x;\n", 90_000), ()),
    "unquoted characters": lambda: read_call("assessBias table=" + "{" * 1_000_000, ()),
    "too deeply nested": lambda: where_as_sql("(" * 60 + "x" + " between 1 and 2)" * 60),
    "100,000 characters of SQL": lambda: where_as_sql(f"{'x' * 250} in ({'1,' * 24_000})"),
    "comment that is never closed": lambda: parse_expressions(["/* " * 300_000]),
    "limit of 1,000 expressions": lambda: parse_expressions(["1 AS a," * 100_000 + "'\\" * 100_000]),
    "the limit is 10,000,000": lambda: code(" " * 10_000_001),
    "values, symbols and comments": lambda: code(";" * 9_000_000),
    "limit is 200,000 steps": lambda: code("array a[20000];" + "a[x] = 1;" * 20),
    "statements are nested": lambda: code("do i = 1 to 1000;" * 5000 + "r = 1;" + "end;" * 5000),
    "expression is nested": lambda: code("r = " + "(" * 50_000),
    "elements, and needs": lambda: code("array a[100000000, 100000000];"),
    "32 dimensions": lambda: code(f"array a[{'999999999, ' * 9000} 1];"),
    "the limit is 256": lambda: code(f"array {'a' * 1_000_000}[20000];"),
    "column 1: the program is too large: the limit is 500,000": lambda: code(f"length {'v1-v20000 ' * 9000} 8;"),
    "subscript is not a constant": lambda: code("array a[20000];" + "r = a[x];" * 20_000),
    "padding included": lambda: code("length r $ 32767; do i = 1 to 20000; r = 'a'; end;"),
    "depend on one another": lambda: code(f"do while (x); r = v0; {lines('v{before} = v{i};', 5000)} v5000 = x; end;"),
    "100,000 turns": lambda: code("r = 0; do while (x); r = r + 1; end;"),
    "1,000,000 steps": lambda: code("r = 0; do while (x);" + "r = -r;" * 500 + "end;"),
    "shorter LENGTH": lambda: code("r = s; do while (x); n = sum(n, 1); r = n || r || r; end;"),
    "has 100,000,000 sentences": lambda: suite(10_000, 10_000, "{name}"),
    "names filled in": lambda: suite(1000, 500, "{name}" * 300),
    "limit is 2,000": lambda: FillMaskSettings.parse({"model": "m", "probe": "age", "neutral": "x" * 2001}),
}


def refusal(provoke):
    try:
        provoke()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "It was not refused."


@pytest.fixture(scope="module")
def refusals(tmp_path_factory, project):
    # Each thread of these libraries reserves address space.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "PYTHONPATH": str(project)}
    folder = tmp_path_factory.mktemp("limits")
    done = subprocess.run([sys.executable, __file__], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
@pytest.mark.parametrize("words", CASES)
def test_refused_under_a_memory_cap(words, refusals):
    assert refusals[words].startswith("InputError: ")
    assert words in refusals[words]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"roc_step": 0.0001}, "2,100 groups with 10,000 cutoffs each make 21,000,000 rows"),
        ({"n_bins": 1000}, "2,100 groups with 1,000 lift bins each make 2,100,000 rows"),
        ({"sensitive_variable": [f"v{i}" for i in range(40)], "intersections": True}, "make 821 variables"),
    ],
)
def test_few_rows_cannot_make_a_huge_result(given, message, spark):
    columns = ["id % 700 AS g", "int(id / 700) AS month", "id % 2 AS y", "0.5D AS p"]
    table = spark.range(2100).selectExpr(*columns, *(f"id % 2 AS v{i}" for i in range(40)))
    roles = {"sensitive_variable": "g", "by": "month", "response": "y", "event": 1, "predicted_variables": "p"}
    with pytest.raises(fairness.InputError, match=message):
        fairness.assess_bias(table, **roles | given)


def test_text_is_cut_at_the_longest_that_sas_holds():
    (text,) = run_program("r = s;" + "r = r || r;" * 60, {"s": np.array(["ab"], dtype=object)}, ["r"])
    assert text.tolist() == [("ab" * 20_000)[:32_767]]


def test_a_number_fits_a_very_long_text():
    (text,) = run_program("length t $ 500; t = x; r = strip(t);", {"x": np.array([1.5])}, ["r"])
    assert text.tolist() == ["1.5"]


def test_rows_are_scored_in_parts_when_the_variables_are_many(monkeypatch):
    monkeypatch.setattr("fairness.sas.datastep.numpy_engine._MAX_VALUES_HELD", 4)
    (doubled,) = run_program("t = x; r = 2 * t;", {"x": np.arange(5.0)}, ["r"])
    assert doubled.tolist() == [0, 2, 4, 6, 8]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))
    print(json.dumps({words: refusal(provoke) for words, provoke in CASES.items()}))
