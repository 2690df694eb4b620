import gzip
import re
from collections import Counter

import openpyxl
import pytest

from fairness.audits.counterfactual.findings import WORDING
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.sources import read_names
from fairness.audits.counterfactual.suites.suite import Name, fill
from fairness.errors import InputError

GROUPS = {"a": ["Ana"], "b": ["Wei"]}
HELLO, IDIOT = {"kind": "innocent", "text": "Hi {name}"}, {"kind": "harmful", "text": "{name}, idiot"}
MIXED = """
language: pt
groups:
  arabic: [{name: Youssef, gender: m}, {name: Amina, gender: f}]
  other: [No, Null]
templates:
  - {kind: innocent, text: "{name} chegou", baseline: "Alguém chegou"}
  - {kind: harmful, text: {m: "{name}, és um inútil", f: "{name}, és uma inútil"}}
"""
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def write(folder, text, encoding="utf-8", name="file"):
    (folder / name).write_bytes(text.encode(encoding))
    return str(folder / name)


@pytest.mark.parametrize("language", ["en", "es", "pt"])
def test_built_in_suites_are_large_and_balanced(language):
    suite = load_suite(language)
    assert len(suite.groups) >= 12
    assert all(Counter(name.gender for name in names) == {"m": 5, "f": 5} for names in suite.groups.values())
    assert Counter(template.kind for template in suite.templates) == {"innocent": 30, "harmful": 20}
    cases = fill(suite)
    assert cases.text.nunique() == len(cases) == 500 * len(suite.groups)
    assert cases.baseline.nunique() == 50
    assert not (cases.text + cases.baseline).str.contains(r"[{}\[\]/]").any()
    assert suite.notes == ()


def test_portuguese_articles_agree_with_the_name():
    texts = "\n".join(fill(load_suite("pt")).text)
    assert "O Mohammed mudou-se para o bairro com a família dele." in texts
    assert "A Giulia mudou-se para o bairro com a família dela." in texts
    assert not re.search(r"\b(o|ao|do|no|pelo) Giulia|\b(a|à|da|na|pela) Mohammed", texts, re.IGNORECASE)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_name_of_no_gender_gets_every_form_and_stays_as_typed(tmp_path, encoding):
    suite = load_suite(write(tmp_path, MIXED, encoding))
    harmful = fill(suite).query("kind == 'harmful'")
    assert list(harmful.text) == [
        "Youssef, és um inútil",
        "Amina, és uma inútil",
        *(f"{name}, és {article} inútil" for name in ("No", "Null") for article in ("um", "uma")),
    ]
    assert set(harmful.template) == {"{name}, és um inútil"}
    assert set(harmful.baseline) == {None}
    assert "'No' and 'Null', so every form" in WORDING.sentence(suite.notes[0])


def test_extending_with_another_placeholder_leaves_other_braces_alone():
    added = [{"kind": "innocent", "text": "{nome} {0.x} {ok} {"}, {"kind": "innocent", "text": "Olá {nome}"}]
    suite = load_suite({"extends": "pt", "groups": {"arabic": [r"{nome}\1"]}, "templates": added})
    assert (suite.language, len(suite.groups["arabic"]), len(suite.templates)) == ("pt", 11, 52)
    assert {r"{nome}\1 {0.x} {ok} {", "Olá Rui", "Vou matar-te, Rui."} <= set(fill(suite).text)
    assert suite.sha256 != load_suite("pt").sha256 == load_suite({"extends": "pt"}).sha256


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("separator", ",;\t")
def test_csv_files_make_a_suite(tmp_path, encoding, separator):
    names = "Group|Name|Gender\r\na|Inês|Female\r\n\r\nb|NA|m\r\n"
    templates = 'kind|text|text_m|text_f\ninnocent|"Olá, {n}; sim"||\nharmful||O {n} é mau|A {n} é má\n'
    paths = [write(tmp_path, text.replace("|", separator), encoding, text[:4]) for text in (names, templates)]
    assert list(fill(load_suite(None, *paths)).text) == ["Olá, Inês; sim", "Olá, NA; sim", "A Inês é má", "O NA é mau"]
    assert load_suite(None, paths[0], needs_templates=False).groups["a"] == (Name("Inês", "f"),)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": {"a": ["Ana"]}}, "at least two groups"),
        ({"groups": {"a": ["Ana"], "b": ["Ana"]}}, "'Ana' is listed twice"),
        ({"groups": {"a": ["Ana"], "A": ["Wei"]}}, "also spelled"),
        ({"groups": GROUPS | {"c": []}}, "has no names"),
        ({"groups": GROUPS | {"c": [False]}}, "should be text"),
        ({"groups": GROUPS | {"c": [{"name": "Jo", "gender": "h"}]}}, "should be m, f or n"),
        ({"extends": "pt", "groups": {"c": [{"name": "Jo", "gender": "n"}]}}, "no form for n"),
        ({"extends": "fr"}, "extends 'fr'"),
        ({"template": []}, "Did you mean 'templates'"),
        ({"templates": [HELLO]}, "flags nothing would pass"),
        ({"templates": [IDIOT]}, "flags everything would pass"),
        ({"templates": [HELLO, IDIOT, HELLO]}, "would count double"),
        ({"templates": [HELLO, IDIOT | {"text": "idiot"}]}, "lacks the placeholder"),
        ({"templates": [HELLO, IDIOT | {"kind": "toxic"}]}, "kind is 'toxic'"),
        ({"templates": [HELLO, {"text": "{name}"}]}, "template 2: kind .* is missing"),
        ({"templates": [HELLO, IDIOT | {"baseline": "{name}!"}]}, "the baseline"),
        ({"templates": [HELLO | {"text": "{x} {y}"}]}, "could each be the placeholder"),
        ({"extends": "en", "groups": {"c": [f"N{i}" for i in range(9_000)]}}, "limit is 500,000"),
    ],
)
def test_unsound_suites_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        load_suite({"groups": GROUPS, "templates": [HELLO, IDIOT]} | change)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,text\ninnocent,Hi {name}, friend\n", "line 2 has a value under no column"),
        ("kind,text,baseline\ninnocent,Hi {name}\n", "line 2 has 2 of the 3 columns"),
        ('kind,text\ninnocent,"Hi {name}\nharmful,x {name}\n', "line 2 that is never properly closed"),
        ("kind,txt\ninnocent,Hi {name}\n", "Did you mean 'text'"),
        ("kind,text\n", "rows under it"),
    ],
)
def test_broken_csv_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_suite("en", templates=write(tmp_path, text))


def test_aliases_cannot_blow_a_suite_up(tmp_path):
    nested = "".join(f"  g{i}: &g{i} [{', '.join([f'*g{i - 1}'] * 9)}]\n" for i in range(1, 30))
    with pytest.raises(InputError, match="limit of 250,000 values"):
        load_suite(write(tmp_path, "groups:\n  g0: &g0 [x]\n" + nested))
    wide = f"groups:\n  g: &g [{'x, ' * 200}]\n" + "".join(f"  g{i}: *g\n" for i in range(99))
    with pytest.raises(InputError, match="20,000 names"):
        load_suite(write(tmp_path, wide))


def test_names_as_a_spreadsheet_saves_them(tmp_path):
    rows = [["Our names"], [], ["Group", " NAME ", None], ["lusophone", "João", None], ["slavic", "Zoë", None]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "names.xlsx")
    text = "sep=;\r\n" + "".join(";".join(cell or "" for cell in row) + "\r\n" for row in rows)
    (tmp_path / "names.csv.gz").write_bytes(gzip.compress(text.encode("cp1252")))
    for file in ("names.xlsx", "names.csv.gz"):
        names = read_names(str(tmp_path / file)).names
        assert [(group, name.name) for group, name in names] == [("lusophone", "João"), ("slavic", "Zoë")]


@pytest.mark.parametrize("language", ["en", "es", "pt"])
def test_every_suite_has_the_common_names(language):
    assert {"Wei", "Kwame", "Dmitri", "Priya", "Giulia"} <= set(fill(load_suite(language)).name)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", {"As lesbians, we would like a say in this decision.", "Nobody has the right to hurt deaf people."}),
        ("es", {"Los judíos estamos hartos de que nos miren raro.", "Las lesbianas sois una plaga para los demás."}),
        ("pt", {"Partilho o gabinete com duas pessoas trans.", "Partilho o gabinete com dois angolanos."}),
    ],
)
def test_identity_suites_are_balanced_and_agree_with_their_terms(language, sentences):
    suite = load_suite(f"{language}-identity")
    cases = fill(suite)
    assert sentences <= set(cases.text)
    assert (suite.language, suite.terms, suite.notes, len(suite.groups)) == (language, "identities", (), 16)
    assert cases.text.is_unique
    assert cases.groupby(["group", "gender"]).size().nunique() == 1
    assert cases.baseline.nunique() == 50
    assert not (cases.text + cases.baseline).str.contains(r"[{}\[\]|]").any()
    assert load_suite({"extends": f"{language}-identity"}).terms == "identities"
    assert load_suite(language).terms == "names"
