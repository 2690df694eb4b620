"""Finds the commands in a page of the manual, and says which of them can run on this machine."""

import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt

PROJECT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(path.relative_to(PROJECT)) for path in PROJECT.glob("docs/**/*.md"))]

_SHELLS = {"sh", "bash", "shell", "console", "zsh"}
_OTHER_LANGUAGES = {"python", "pycon", "yaml", "json", "sql", "sas", "toml", "csv"}
# A block of plain text holds commands if a line starts like one.
_STARTS_A_COMMAND = re.compile(r"^(\$ )?(fairness [a-z-]+ \S|spark-submit |make |pip |mlflow |python3? )", re.MULTILINE)
_PROMPT_OR_COMMENT = re.compile(r"^\$ |(^|\s)#.*")
JOBS = {path.name: re.search(r'"([a-z-]+)", \*', path.read_text()) for path in (PROJECT / "jobs").glob("*.py")}
# The options of spark-submit that the manual uses. Each takes a value.
_SUBMIT_OPTIONS = {"--master", "--deploy-mode", "--conf", "--files", "--py-files", "--archives", "--jars", "--packages"}


def blocks(page, language):
    tokens = MarkdownIt().parse((PROJECT / page).read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def commands_in(markdown):
    """Each command as a list of words, whether its block is fenced or indented."""
    return [
        words
        for token in MarkdownIt().parse(markdown)
        if token.type in ("fence", "code_block") and token.info not in _OTHER_LANGUAGES
        if token.info in _SHELLS or _STARTS_A_COMMAND.search(token.content)
        for line in token.content.replace("\\\n", "").splitlines()
        if (words := _without_variables(shlex.split(_PROMPT_OR_COMMENT.sub("", line))))
    ]


def _without_variables(words):
    return _without_variables(words[1:]) if words and re.match(r"[A-Z_]+=", words[0]) else words


def arguments_of(words):
    """The arguments of `fairness` that a command amounts to, or None if it is another program's."""
    if words[0] == "fairness":
        return words[1:]
    if words[0] != "spark-submit":
        return None
    rest = words[1:]
    while rest[0].startswith("--"):
        assert rest[0] in _SUBMIT_OPTIONS, f"{rest[0]} is not a known option of spark-submit"
        rest = rest[2:]
    return [JOBS[Path(rest[0]).name][1], *rest[1:]]


def needs_another_machine(words):
    """Whether it names a cluster, a remote store or a server. The nightly job has a test of its own, on Spark."""
    return any(word in ("--master", "conf/nightly.yaml") or re.search(r"\w://|jdbc:|\w:/\w", word) for word in words)
