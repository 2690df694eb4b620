"""The tutorial, the recipes and the notebook run without Java, and what they quote is what the commands print."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

import fairness
from fairness.cli.main import main

PROJECT = Path(__file__).parents[1]
GUIDES = PROJECT / "docs/guides"
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
QUOTE = re.compile(r"(?:^> .*\n)+", re.MULTILINE)
FIGURE = re.compile(r"\d+(?:[.,]\d+)+")

# For each page, the job files that its YAML blocks show, in order.
JOB_FILES = {
    "tutorial.md": [],
    "fair-lending.md": ["lending.yaml", "probabilities.yaml"],
    "hiring.md": ["hiring.yaml"],
    "monitoring.md": ["monitor.yaml", "quarterly.yaml"],
}


def blocks(text, language):
    return [body for found, body in FENCE.findall(text) if found == language]


def quotations(text):
    lines = [line for block in blocks(text, "text") for line in block.splitlines()]
    return lines + [re.sub(r"(?m)^> ", "", quote) for quote in QUOTE.findall(text)]


def unwrapped(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    (folder / "conf").symlink_to(PROJECT / "conf")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["demo", "--no-mlflow"]) == 0
    return folder


@pytest.mark.parametrize("page", JOB_FILES)
def test_a_page_quotes_what_its_commands_print(page, folder, mlflow_client, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "120")
    text, all_printed = (GUIDES / page).read_text(), ""
    steps = re.split(r"(?m)^(?=```sh$)", text)[1:]
    assert quotations(text)
    for step in steps:
        command = blocks(step, "sh")[0].replace("\\\n", "")
        # Only the monitor reads its runs back from MLflow, and logging takes most of a command's time.
        flags = [] if page == "monitoring.md" else ["--no-mlflow"]
        assert main([*shlex.split(command, comments=True)[1:], *flags]) == (3 if "# exits 3" in command else 0), command
        printed = unwrapped(capsys.readouterr().out)
        for quotation in quotations(step):
            assert unwrapped(quotation) in printed
        all_printed += f" {printed}"
    # Code holds limits and settings. Any other figure with a decimal point or a comma must be one that was printed.
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", text))
    assert set(FIGURE.findall(prose)) - {"0.8"} <= set(FIGURE.findall(all_printed))


@pytest.mark.parametrize("page", [page for page, names in JOB_FILES.items() if names])
def test_a_recipe_shows_the_settings_of_its_job_files(page):
    for block, name in zip(blocks((GUIDES / page).read_text(), "yaml"), JOB_FILES[page], strict=True):
        shown, job = yaml.safe_load(block), yaml.safe_load((PROJECT / "conf" / name).read_text())
        assert shown == {setting: job[setting] for setting in shown}


def test_the_notebook_runs_and_finds_what_its_text_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((GUIDES / "first-audit.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            exec("".join(cell["source"]), names)
    assert fairness.load("results/notebook").verdict == "fail"
    south = names["explanation"].tables["adjusted_gaps"].set_index("level").loc["South"]
    assert south["adjusted"] == pytest.approx(south["raw"], rel=0.05)
    assert any("'without region' is recommended" in finding for finding in names["search"].findings)


def test_the_manuals_home_lists_every_page():
    docs = PROJECT / "docs"
    linked = set(re.findall(r"\]\(([^)#]+)", (docs / "index.md").read_text()))
    assert {path.relative_to(docs).as_posix() for path in docs.rglob("*.md")} - linked == {"index.md"}
