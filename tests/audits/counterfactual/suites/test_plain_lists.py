import pandas as pd
import pytest

import fairness
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.suite import Name
from fairness.cli.main import main
from fairness.errors import InputError

SIX = ["João", "Mohammed", "Wei", "Kwame", "Priya", "Giulia"]
GIVEN = {"names": SIX, "templates": "Hi {name}, and/or bye.", "harmful_templates": "{name}, you idiot"}


def test_six_names_and_two_templates_as_flags(tmp_path):
    flags = [f"--name={name}" for name in SIX] + ["--template=Hi {name}", "--harmful-template={name}, you idiot"]
    assert main(["counterfactual", *flags, "--dry-run", "--output", str(tmp_path / "out")]) == 0
    cases = pd.read_csv(next((tmp_path / "out").rglob("cases.csv")))
    assert list(cases["group"]) == SIX * 2
    assert list(cases["text"]) == [f"Hi {name}" for name in SIX] + [f"{name}, you idiot" for name in SIX]
    assert list(cases["kind"]) == ["innocent"] * 6 + ["harmful"] * 6


def test_six_names_and_two_templates_as_lists():
    result = fairness.audit_counterfactuals(
        **GIVEN, classifier=lambda texts: [float("idiot" in text or "Wei" in text) for text in texts]
    )
    assert list(result.tables["cases"].query("kind == 'innocent' and flagged")["name"]) == ["Wei"]


def test_files_and_plain_names_add_up(tmp_path):
    (tmp_path / "names").write_text("group,name\narabic,Omar\n")
    suite = load_suite(None, [tmp_path / "names", "arabic = Amina : female", "J.R.", "Mary Ann"], needs_templates=False)
    assert suite.groups == {
        "arabic": (Name("Omar"), Name("Amina", "f")),
        "J.R.": (Name("J.R."),),
        "Mary Ann": (Name("Mary Ann"),),
    }


def test_one_file_is_recorded_as_its_path_whether_it_came_from_a_flag_or_not():
    assert CounterfactualSettings.parse({"names": ["a.csv"], "dry_run": True}).names == "a.csv"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": [*SIX, "nmaes.csv"]}, "nmaes.csv"),
        ({"names": [*SIX, "NAMES.CSV"]}, "NAMES.CSV"),
        ({"names": [*SIX, "names.cvs"]}, "names.cvs"),
        ({"names": [*SIX, "lists/names"]}, "lists/names"),
        ({"names": "nmaes", "suite": "en"}, "'nmaes', which is not a file"),
        ({"names": "Ana, Wei"}, "Repeat --name"),
        ({"names": [*SIX, "a=b=c"]}, "Write a name as"),
        ({"names": [*SIX, "arabic:Omar"]}, "should be m, f or n"),
        ({"names": [*SIX, "Wei"]}, "listed twice"),
        ({"names": {"a": ["Ana"]}}, "Groups of names go in suite"),
        ({"templates": "tempaltes.csv"}, "tempaltes.csv"),
        ({"templates": "Hi there"}, "not a file, and as a template lacks"),
        ({"harmful_templates": "harmful.csv"}, "goes in templates"),
        ({"harmful_templates": None}, "--harmful-template"),
    ],
)
def test_mistakes_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        fairness.audit_counterfactuals(**(GIVEN | change), dry_run=True)
