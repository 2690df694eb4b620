"""Every command in the manual and in `--help` is run. One that needs another machine has its settings validated."""

import re
import shutil
import sys
import tomllib
from importlib import import_module

import pytest

from fairness.cli.commands import COMMANDS, example_of
from fairness.cli.main import main
from tests.manual.commands import PAGES, PROJECT, arguments_of, commands_in, needs_another_machine
from tests.manual.stand_ins import write_stand_ins

COMMANDS_OF = {page: found for page in PAGES if (found := commands_in((PROJECT / page).read_text()))}
COMMANDS_OF["--help"] = commands_in("".join(f"```sh\n{example_of(name)}\n```\n" for name in COMMANDS))
# tests/test_recipes.py runs these pages, and compares what they quote with the output.
RECIPES = {f"docs/guides/{name}.md" for name in ("tutorial", "fair-lending", "hiring", "monitoring")}


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(PROJECT / "conf", folder / "conf")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["demo", "--no-mlflow"]) == 0
        write_stand_ins()
    return folder


@pytest.fixture
def _in_a_clone(demo_folder, tmp_path, monkeypatch):
    """Gives each page its own folder, so that none depends on what another wrote."""
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "clone"))
    monkeypatch.syspath_prepend(tmp_path / "clone")
    yield
    sys.modules.pop("moderation", None)


class Validated(BaseException):
    """Ends a command whose settings were accepted, before it opens a table or a store."""


@pytest.fixture
def is_valid(monkeypatch):
    def stop(*_, **__):
        raise Validated

    for name in ("table_job", *COMMANDS):
        module = import_module(f"fairness.cli.{name.replace('-', '_')}")
        for check in {"check_location", "check_destination"} & vars(module).keys():
            monkeypatch.setattr(module, check, stop)
    monkeypatch.setattr("fairness.publish.folder.open_store", stop)

    def validate(arguments):
        try:
            return main(arguments) == 0
        except Validated:
            return True

    return validate


def check_other_program(words):
    """Checks a command that installs or serves. CI and tests/test_install.py run those that end."""
    match words:
        case ["make", *rest]:
            targets = re.findall(r"^([\w-]+):", (PROJECT / "Makefile").read_text(), re.MULTILINE)
            assert {word for word in rest if "=" not in word} <= set(targets)
        case ["mlflow", "ui", *flags]:
            import_module("mlflow.cli").server.make_context("ui", flags)
        case ["pip", "install", *requirements]:
            extras = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(re.findall(r"\w+", " ".join(re.findall(r"\[(.*?)\]", " ".join(requirements))))) <= set(extras)
        case ["source", ".venv/bin/activate"]:
            pass
        case _:
            pytest.fail(f"No test runs or validates {words}.")


@pytest.mark.usefixtures("_in_a_clone")
@pytest.mark.parametrize("page", COMMANDS_OF)
def test_what_cannot_run_here_is_valid(page, is_valid):
    for words in COMMANDS_OF[page]:
        if (arguments := arguments_of(words)) is None:
            check_other_program(words)
        elif needs_another_machine(words):
            assert is_valid(arguments), words


@pytest.mark.slow
@pytest.mark.usefixtures("mlflow_client", "_in_a_clone")
@pytest.mark.parametrize("page", [page for page in COMMANDS_OF if page not in RECIPES])
def test_the_other_commands_run(page):
    for words in COMMANDS_OF[page]:
        if (arguments := arguments_of(words)) and not needs_another_machine(words):
            # A whole suite takes a transformer minutes on a small processor.
            slow = arguments[0] == "counterfactual" and any("hf:" in word for word in words)
            arguments = ["0.3" if word == "CUTOFF" else word for word in arguments]
            assert main([*arguments, *["--dry-run"] * slow]) in (0, 3), words


@pytest.mark.parametrize(
    "block",
    [
        "```sh\n{}\n```",
        "```bash\n{}\n```",
        "```text\n{}\n```",
        "```\n$ {}\n```",
        "    {}",
        "- So:\n\n  ```sh\n  {}\n  ```",
    ],
)
def test_no_kind_of_block_hides_a_command(block):
    assert commands_in(block.format("fairness log results")) == [["fairness", "log", "results"]]


@pytest.mark.usefixtures("_in_a_clone")
def test_a_wrong_or_unknown_command_fails(is_valid):
    assert is_valid(["assess", "--config", "job.yaml", "--cutoff", "0.7"])
    assert not is_valid(["assess", "--config", "job.yaml", "--cutoff", "7"])
    with pytest.raises(pytest.fail.Exception, match="No test runs"):
        check_other_program(["fairnes", "demo"])
