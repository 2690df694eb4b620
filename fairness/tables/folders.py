"""Finds the files of a folder or glob, and reads the name=value partitions from their paths."""

import glob
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import unquote

from fairness.core.redaction import redact_text
from fairness.core.text_values import is_number
from fairness.errors import InputError
from fairness.storage.uris import plain_path
from fairness.tables import location

# The partition values that Spark can give a type and still write back the same: numbers, dates and times.
EXACT_FORMS = (
    re.compile(r"(?=.{,15}$)(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])"),
    re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}"),
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def local_roots(table: str) -> list[Path]:
    """Returns the files and folders on this machine that a path or a glob stands for. It is empty if there are none."""
    if path := location.local_path(table):
        return [path]
    return glob_matches(table) if location.is_glob(table) and location.is_on_this_machine(table) else []


def glob_matches(table: str) -> list[Path]:
    """Returns the files and folders on this machine, but no hidden ones, that match one of Hadoop's globs."""
    # An escaped character becomes %XX, so that it is not taken for a brace or a comma.
    pattern = re.sub(r"\\([ -~])|(%)", lambda found: f"%{ord(found[1] or found[2]):02X}", plain_path(table) or "")
    roots: set[Path] = set()
    for each in _without_braces(pattern.replace("[^", "[!")):
        for_python = re.sub("%..", lambda found: glob.escape(unquote(found[0])), each)
        roots.update(map(Path, glob.iglob(str(Path(for_python).expanduser()))))  # noqa: PTH207
    return sorted(root.absolute() for root in roots if not location.is_hidden(root.name))


def _without_braces(pattern: str) -> set[str]:
    """Returns the patterns that one with Hadoop's alternatives, such as `{a,b}.csv`, stands for."""
    found = _INNERMOST_BRACES.search(pattern)
    if found is None:
        return {pattern}
    choices = (pattern[: found.start()] + choice + pattern[found.end() :] for choice in found[1].split(","))
    return set().union(*map(_without_braces, choices))


def files_under(table: str, roots: Iterable[Path]) -> dict[Path, str]:
    """Returns the data files of a table's `local_roots` in order, each with its path below its root.

    Only that part of a path can name partitions.
    """
    files, partitioned = {}, set()
    for root in roots:
        for file in location.data_files(root):
            files[file] = file.name if file == root else file.relative_to(root).as_posix()
            if partition_values(files[file]):
                partitioned.add(root)
    if len(partitioned) > 1:
        raise InputError(
            f"{redact_text(table)} matches several folders that have name=value folders within them. "
            "Give the folder above them, or extend the glob to the files."
        )
    return dict(sorted(files.items(), key=lambda item: str(item[0])))


def partition_values(file: str, decode: Callable[[str], str] | None = None) -> dict[str, str | None]:
    """Returns the names and values of the name=value folders in a file's path. A null is None."""
    steps, decode = (step.partition("=") for step in file.split("/")[:-1]), decode or _unescaped
    return {unquote(key): None if text == _NULL_PARTITION else decode(text) for key, equals, text in steps if equals}


def _unescaped(text: str) -> str:
    """Returns a partition's value. Arrow and Polars write the bytes of UTF-8 as %XX, and Hive those of Latin-1."""
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return unquote(text, "latin-1")


def text_partitions(files: Iterable[str]) -> dict[str, bool]:
    """Returns the partition columns that a type would change, each with whether all its values are numbers."""
    values: dict[str, set[str]] = {}
    for file in {file.rpartition("/")[0]: file for file in files}.values():
        for name, value in partition_values(file).items():
            if value is not None:
                values.setdefault(name, set()).add(value)
    return {
        name: all(map(is_number, found))
        for name, found in values.items()
        if not any(all(map(form.fullmatch, found)) for form in EXACT_FORMS)
    }


def has_plain_subfolders(table: str, files: Iterable[str]) -> bool:
    """Returns whether some of `files` lie in subfolders that are not name=value partitions.

    Left alone, Spark skips the files outside the layout that it guesses, so a mix of layouts raises an InputError.
    """
    examples = {file.rpartition("/")[0]: file for file in files}
    steps = {folder: [step.partition("=") for step in folder.split("/") if step] for folder in examples}
    shapes = {tuple(key if equals else None for key, equals, _ in found): folder for folder, found in steps.items()}
    if not any(key for shape in shapes for key in shape):
        return any(shapes)
    if len(shapes) > 1 or None in next(iter(shapes)):
        odd = " and ".join(sorted(examples[folder] for folder in shapes.values())[:2])
        raise InputError(
            f"{redact_text(table)} mixes name=value folders with another layout, as in {odd}, so some files would go "
            "unread. Move the stray ones, or pick the files with a glob."
        )
    return False
