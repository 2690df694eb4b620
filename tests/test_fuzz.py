"""Whatever our parsers are given, they answer with a result or an InputError.

Valid inputs are mutated at random. FAIRNESS_FUZZ_SECONDS runs each parser for that long, from a new seed.
"""

import itertools
import os
import random
import re
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from fairness import InputError
from fairness.audits.assess.settings import CHECKED, AssessSettings
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.suite import fill
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.cli.parameters import with_parameters
from fairness.core.checks import parse_check
from fairness.engines.local.read import read_table
from fairness.engines.reader import TableReader
from fairness.sas.datastep import numpy_engine
from fairness.sas.datastep.compiler import InputType, compile_program
from fairness.sas.datastep.formulas import formulas_of
from fairness.sas.proc_cas.call import read_call
from fairness.sas.proc_cas.where import where_as_sql
from fairness.scoring.sql import parse_expressions
from fairness.storage.yaml_files import parse_yaml
from fairness.tables.request import ReadRequest
from tests.engines.table_rows import rows_of

CONF = Path(__file__).parents[1] / "conf"
SECONDS = float(os.environ.get("FAIRNESS_FUZZ_SECONDS", "0"))
QUICK_CASES = 400
# Of this process's own processor time, which a busy machine does not use up.
HANG_SECONDS = 20
ODD = [
    *"'\"`\\;,.:=(){}[]<>&%*/+-|!?#$~^ \n\t\0\u00a0\u201c\u0130\u00df\u00b2\u0663\ud800",
    *("/*", "*/", "--", "${", "${A}", "&a", "*a", "&a ", "? ", "- ", ": ", "[]", "{}", "''", "null", "true"),
]
NUMBERS = ["0", "1", "2", "-1", ".", "0.5", "33", "500", "32767", "1e9", "1e308", "1e999", "1e-320", "9" * 400]
ROWS = {"x": np.array([0, 1.5, np.nan, -1e308, 3]), "s": np.array(["a", " 1", None, "\u00df", "1e9"], dtype=object)}


def data_step(code):
    program = compile_program(code, list(ROWS), lambda name: InputType("text" if name == "s" else "number"), ["r"])
    formulas_of(program)
    (result,) = numpy_engine.run(program, [ROWS[each.key] for each in program.inputs], 5)
    assert len(result) == 5


def job(model):
    def parse(text):
        given = parse_yaml(text, "job")
        if isinstance(given, dict):
            given = {name: value for name, value in given.items() if name != "output"}
            model.parse(with_parameters(model.by_field_name(given), [], ()))

    return parse


def suite(text):
    if isinstance(given := parse_yaml(text, "suite"), dict):
        fill(load_suite(given))


def template(text):
    templates = [
        {"kind": kind, "text": form} for kind, form in zip(("innocent", "harmful"), text.split("\n", 1), strict=False)
    ]
    assert len(fill(load_suite({"groups": {"a": "Ana", "b": "Wei"}, "templates": templates}))) == 4


def text_file(name):
    def read(text):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(text.encode(errors="surrogatepass"))
            reader = TableReader(read_table, folder, ReadRequest(options={"bad_rows": "skip"}, amounts=["p"]))
            reader.scan(lambda table: (rows_of(table), table.skipped))

    return read


def conf(pattern):
    return [path.read_text(encoding="utf-8") for path in sorted(CONF.glob(pattern))]


PARSERS = {
    "data step": (
        data_step,
        [
            "length t $ 12 u 8; t = x; u = 2; substr(t, 2, 1) = s; r = trim(t) || put(x, best12.) || put(u, 8.2);",
            "array a[2, 0:1] _temporary_ (1 2 3 4); r = 0; do i = 1 to dim(a) by 1; r + a[i, x > 1]; end;",
            "array v{*} v1-v3; array w[2] $ 4 ('a', 'b'); v[1 + (x > 0)] = x; r = sum(v1, v2, 1) ** 2; t = w[2];",
            "select (s); when ('a', 'b') r = 1; when ('') goto z; otherwise r = round(x, 0.1); end; z: return;",
            "r = 0; do while (r < 3); r = r + 1; if x in (1, .) then r = r * 2; else if x <= .z then r = r + 1; end;",
            "%dmnormcp(s, t); %dmnormip(t); call missing(u); r = substr(dmnorm(t, 32), 1, 2) || put(s, $char5.);",
            "* note; /* note */ 'r'n = year('01JAN2020'd + x) + int(x) - min(x, 2) / nmiss(x) + log(x) + (not x);",
        ],
    ),
    "CSV file": (
        text_file("t.csv"),
        [
            'g,p,n\na,0.5,x\n"b,\\"c",7%,"y\nz"\n',
            'Title\r\ng;p;;\r\na;1.200,5 \u20ac;;\r\n"b";(2);;\r\nGrand total;;;\r\n',
        ],
    ),
    "JSON file": (
        text_file("t.json"),
        [
            '{"g": "a", "p": 1, "s": {"x": [1]}}\n{"g": "", "p": 2.5}\n',
            '[{"g": "a", "p": "1"},\n{"g": null, "p": true}]',
        ],
    ),
    "SAS call": (
        lambda text: AssessSettings.parse(read_call(text, ())[0]),
        [
            *conf("assess_call.sas"),
            "%let t = a; %let u = &t.b; %macro m; %let t = c; %mend; proc cas; action assessBias result=r / "
            "table={name=\"&u\", caslib='c', where='x > 1'}, modelTables={{name='m'}}, responseLevels={'1'}, "
            "event='1', response='y' || 'z', sensitiveVariable={name='g'}, scoredTable={name='s', replace=true}; run;",
        ],
    ),
    "where": (
        where_as_sql,
        [
            "1 < x <= 2 and not (s in ('a', \"b\") or 'a b'n is not missing) & d between '01JAN2020'd and .",
            "upcase(substr(s, 1, 2)) like 'A%' | s ? 'b' or missing(x) or x * -2 / y + 1.5e3 ^= 0",
        ],
    ),
    "check": (
        lambda text: parse_check(text, CHECKED).status(0, 1),
        ["race: equalized_odds <= 0.1", "disparate_impact[race x sex] >= 80%", "rows > 1e3 for sex"],
    ),
    "sql": (
        lambda text: parse_expressions([text]),
        ["if(s = 'a,\\'', 1, 0) AS `a``b`, /* c, */ x -- d,\n + 1 as e, cast(\"1\" AS double)"],
    ),
    "parameters": (
        lambda text: with_parameters({"table": text, "read_options": [text]}, ["A=1"], ()),
        ["jdbc:postgresql://u:${A}@h/$${B}?password=${A}", "password=${A}"],
    ),
    "template": (template, ["Hi {name}, {0} {{x}}\n{name} is bad", "{nome} {ok}\n{nome}!"]),
    "suite": (
        suite,
        [
            "language: pt\ngroups:\n  a: &a [{name: Rui, gender: m}, {name: Ana, gender: f}]\n  b: [Wei, No]\n"
            "templates:\n  - {kind: innocent, text: '{name} chegou', baseline: Chegou}\n"
            "  - kind: harmful\n    text: {m: 'O {name}', f: \"A {name}\"}\n"
        ],
    ),
    "assess job": (
        job(AssessSettings),
        [*conf("assess*.yaml"), "sensitive_variable: &a [g, h]\nintersections: [*a]\nsql: x\nreference_level: {g: NO}"],
    ),
    "counterfactual job": (job(CounterfactualSettings), conf("counterfactual.yaml")),
    "fill-mask job": (
        job(FillMaskSettings),
        [
            *conf("fill_mask.yaml"),
            "model: m\nlanguage: es\ntemplates: ['{subject} is [MASK].']\nsubjects: [a, b]\nchecks: signal < 1",
        ],
    ),
}


def pieces(text):
    return re.findall(r"'[^'\n]*'|[\w.]+|\s+|.", text)


def mutated(chance, seeds):
    parts = pieces(chance.choice(seeds))
    if SECONDS and chance.random() < 0.003:
        # A long run of one fragment shows a regular expression that backtracks.
        at = chance.randrange(len(parts))
        run = "".join(
            chance.choice(ODD) if chance.random() < 0.2 else each for each in parts[at : at + chance.randint(1, 4)]
        )
        return "".join([*parts[:at], run * (90_000 // len(run)), *parts[chance.choice([at, len(parts)]) :]])
    for _ in range(chance.choice([1, 1, 1, 2, 2, 3, 6])):
        at, other = chance.randrange(len(parts)), pieces(chance.choice(seeds))
        end, start = at + chance.choice([0, 1, 1, 1, 2, 5]), chance.randrange(len(other))
        kind = chance.randrange(7)
        if kind < 2:
            # Like for like, which gets past the syntax.
            alike = [each for each in other if each[0].isalpha() == parts[at][0].isalpha() and each.strip()]
            parts[at] = chance.choice(NUMBERS if parts[at][0].isdigit() else alike or ODD)
        elif kind == 2:
            parts[at] = chance.choice(["[{}]", "{{{}}}", "({})", "{{a: {}}}", "{{a={}}}"]).format(parts[at])
        elif kind == 3:
            parts[at:end] = parts[at:end] * chance.choice([0, 2, 2, 3, 300])
        else:
            parts[at:end] = other[start : start + chance.randint(1, 8)] if kind < 6 else [chance.choice(ODD)]
        parts = parts or [" "]
    return "".join(parts)


@pytest.fixture
def watchdog():
    def hung(*_):
        pytest.fail("The parser hangs.")

    before = signal.signal(signal.SIGVTALRM, hung)
    yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("name", PARSERS)
def test_any_input_gives_a_result_or_an_input_error(name, watchdog, monkeypatch):
    # Many mutations make a loop endless.
    monkeypatch.setattr(numpy_engine, "MAX_TURNS", 50)
    # A process remembers the secrets that it has met.
    monkeypatch.setattr("fairness.core.redaction._registered_secrets", set())
    parse, seeds = PARSERS[name]
    for seed in seeds:
        parse(seed)
    chance, deadline = random.Random(None if SECONDS else 8), time.monotonic() + SECONDS
    for case in itertools.count():
        if case >= QUICK_CASES and time.monotonic() > deadline:
            break
        text = mutated(chance, seeds)
        watchdog()
        try:
            with suppress(InputError):
                parse(text)
        except BaseException as error:
            error.add_note(f"The input: {text!r}")
            raise


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("SAS call", "assessBias responseLevels={'1'} event={'1'};", "event takes plain values"),
        ("where", "x < 1e999", "too large"),
        ("data step", "array a[1e300];", "up to nine digits"),
        ("sql", "x /* AS p", "never closed"),
    ],
)
def test_inputs_that_mutation_seldom_reaches(name, text, message):
    with pytest.raises(InputError, match=message):
        PARSERS[name][0](text)
