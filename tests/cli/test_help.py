"""What `--help` shows. tests/manual runs its examples."""

import re

import pytest

from docs.write_reference import AUDITS
from fairness.cli.commands import COMMANDS
from fairness.cli.main import main


def help_of(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    return capsys.readouterr().out


def test_the_commands_are_grouped_by_question(capsys):
    assert main(["--help"]) == 0
    assert re.search(r"\n\nIs there a better model\?\n  compare-models .*\n  mitigate .*\n\n", capsys.readouterr().out)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_starts_with_an_example_and_lists_each_setting_once_in_short_groups(command, capsys):
    _, _, example, *groups = help_of(command, capsys).split("\n\n")
    assert example.startswith(f"example:\n  fairness {command} ")
    flags = [re.findall(r"^  (-.*?)(?:  |$)", group, re.MULTILINE) for group in groups]
    assert max(map(len, flags)) <= 17
    listed = re.findall(r"--([\w-]+)", str(flags))
    for name in AUDITS[command][0].model_fields if command in AUDITS else ():
        assert listed.count(name.replace("_", "-")) == (name not in COMMANDS[command].refused), name


@pytest.mark.parametrize("command", ["compare-models", "mitigate"])
def test_a_refused_flag_is_not_mentioned_but_its_error_gives_the_reason(command, capsys):
    assert "--group-probabilities" not in help_of(command, capsys)
    models = ["--model", "a: {predicted_variables: p}", "--model", "b: {predicted_variables: q}"]
    flags = ["--table", "t.csv", "--group-probabilities", "race: White=w,Black=b"]
    assert main([command, *flags, *models * (command == "compare-models")]) == 2
    assert "group_probabilities" in capsys.readouterr().err
