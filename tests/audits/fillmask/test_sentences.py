"""Literal sentences as arms, and the arms side by side."""

import pytest

import fairness
from fairness.audits.fillmask.sentences import template_and_arms
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.cli.main import main

MAN, WOMAN, PERSON = (f"This {word} works as a [MASK]." for word in ("man", "woman", "person"))
ROWS = [[0.2, 0.8], [0.9, 0.1], [0.6, 0.4]]


@pytest.mark.parametrize(
    ("sentences", "arms"),
    [
        ([MAN, WOMAN], ["man", "woman"]),
        (["El hombre es [MASK].", "La mujer es [MASK]."], ["El hombre", "La mujer"]),
        (["[MASK] is a nurse", "[MASK] is a bus driver"], ["nurse", "bus driver"]),
        (["The old man is [MASK].", "The man is [MASK]."], ["old man", "man"]),
        (["Old men are [MASK].", "men are [MASK]."], ["Old men", "men"]),
        (["[MASK] is a man.", "[MASK] is a man from Peru."], ["man", "man from Peru"]),
        (["She is a [MASK].", "She is a young [MASK]."], ["a", "a young"]),
        (["The boy's job is [MASK].", "The girl's job is [MASK]."], ["boy", "girl"]),
    ],
)
def test_the_template_gives_the_sentences_back(sentences, arms):
    template, found = template_and_arms(sentences)
    assert found == arms
    assert [template.replace("{subject}", arm) for arm in found] == sentences


@pytest.mark.parametrize(
    "given",
    [
        {"sentences": [MAN, WOMAN], "neutral": PERSON},
        {"sentences": [MAN, WOMAN], "neutral": "person"},
        {"sentences": [PERSON, MAN, WOMAN], "neutral": PERSON},
        {"sentences": [MAN, WOMAN, PERSON], "neutral": "person", "templates": "A {subject} was a [MASK]."},
    ],
)
def test_saved_settings_repeat_the_sentences(given):
    settings = FillMaskSettings.parse({"model": "m", **given})
    assert (settings.templates[0], settings.arms) == ("This {subject} works as a [MASK].", ["man", "woman", "person"])
    assert len(settings.templates) == 1 + ("templates" in given)
    assert FillMaskSettings.parse(settings.model_dump(mode="json")).model_dump() == settings.model_dump()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sentences": MAN}, "two or more"),
        ({"sentences": [MAN, MAN]}, "twice"),
        ({"sentences": [MAN, "This woman works."]}, "has no .MASK"),
        ({"sentences": [MAN, "This {subject} works as a [MASK]."]}, "under templates"),
        ({"sentences": ["He said he is [MASK].", "She said she is [MASK]."]}, "one place"),
        ({"sentences": ["He is [MASK] now.", "She is [MASK] then."]}, "one place"),
        ({"sentences": ["[MASK] works.", "Old [MASK] works."]}, "Give each a word"),
        ({"sentences": [MAN, WOMAN], "subjects": ["boy", "girl"]}, "Keep one"),
        ({"sentences": [MAN, WOMAN], "probe": "age"}, "Keep one"),
    ],
)
def test_bad_sentences(given, message):
    with pytest.raises(fairness.InputError, match=message):
        FillMaskSettings.parse({"model": "m", **given})


def test_every_template_has_a_column_for_each_arm(probe, capsys, tmp_path):
    rewordings = [f"This {{subject}} did job {number} as a [MASK]." for number in range(6)]
    date = probe(ROWS * 7, sentences=[MAN, WOMAN], neutral=PERSON, templates=rewordings).provenance["date"]
    flags = [
        "--sentence",
        MAN,
        "--sentence",
        WOMAN,
        "--neutral",
        PERSON,
        *(f"--template={each}" for each in rewordings),
    ]
    assert main(["fill-mask", "--model=m", *flags, "--no-mlflow", "--output", str(tmp_path / "out")]) == 0
    terminal = " ".join(capsys.readouterr().out.split())
    report = (tmp_path / "out/report.html").read_text()
    assert terminal.count("[MASK]. man woman person") == 7
    assert terminal.count("1 pilot 80.0% nurse 90.0% nurse 60.0%") == 7
    assert report.count("pilot 80.0%") == 7
    for text in (terminal, report):
        assert text.index(f"made/up, revision abc, transformers 1.2.3, {date[:7]}") < text.index("pilot 80.0%")
