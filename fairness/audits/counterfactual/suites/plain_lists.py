"""Reads the settings `names`, `templates` and `harmful_templates`, whose items are files or plain texts."""

import os
import re
from collections.abc import Sequence

from fairness.audits.counterfactual.suites import sources
from fairness.audits.counterfactual.suites.sources import SuiteSource
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.storage.spark_submit import find_file

Items = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
# A folder or an ending such as .csv. Initials, as in J.R., are neither.
_LIKE_A_PATH = re.compile(r"[/\\]|\.[a-z][a-z0-9]*\Z|\.(?i:csv|tsv|txt|xlsx?|gz)\Z")
_PLAIN_NAME = re.compile(r"(?:(?P<group>[^=:]*)=)?(?P<name>[^=:]*)(?::(?P<gender>[^=:]+))?")


def read_names(given: Items) -> list[SuiteSource]:
    """Returns a source for each file, and one for the plain names, which are written `[group=]name[:gender]`."""
    items = _items(given)
    files = [item for item in items if _LIKE_A_PATH.search(item) or _is_file(item)]
    plain = [item for item in items if item not in files]
    # A lone word is as likely a misspelled file without an ending. Its group, if it has one, shows it to be a name.
    if len(plain) == 1 and "=" not in plain[0] and not re.search("[,;]", plain[0]):
        raise InputError(
            f"names has {quoted(plain[0])}, which is not a file. If it is a name, give at least two, or write it "
            "with its group, as in chinese=Wei."
        )
    parts = [sources.read_names(path) for path in files]
    groups: dict[str, list[dict[str, str | None]]] = {}
    for item in plain:
        if re.search("[,;]", item):
            raise InputError(f"names has {quoted(item)} as one name. Repeat --name for each, or give a list.")
        if not (found := _PLAIN_NAME.fullmatch(item)) or not found["name"].strip():
            raise InputError(f"names has {quoted(item)}. Write a name as Amina, arabic=Amina or arabic=Amina:f.")
        group = found["name"] if found["group"] is None else found["group"]
        groups.setdefault(group.strip(), []).append({"name": found["name"], "gender": found["gender"]})
    return [*parts, sources.parse_source({"groups": groups}, "the given names")] if groups else parts


def read_templates(given: Items, harmful: Items) -> list[SuiteSource]:
    """Returns a source for each file in `given`, and one for its innocent templates and those in `harmful`."""
    parts, entries = [], []
    for item in _items(given):
        if sources.PLACEHOLDER.search(item) and not _is_file(item):
            entries.append({"kind": "innocent", "text": item})
        elif _is_file(item) or (_LIKE_A_PATH.search(item) and " " not in item):
            parts.append(sources.read_templates(item))
        else:
            raise InputError(
                f"templates has {quoted(item)}, which is not a file, and as a template lacks the placeholder {{name}}."
            )
    for item in _items(harmful):
        if not sources.PLACEHOLDER.search(item):
            raise InputError(
                f"harmful_templates has {quoted(item)}, which lacks the placeholder {{name}}. "
                "A file of templates goes in templates, with a column kind."
            )
        entries.append({"kind": "harmful", "text": item})
    return [*parts, sources.parse_source({"templates": entries}, "the given templates")] if entries else parts


def _items(given: Items) -> list[str]:
    """Returns the setting's items as texts. An empty setting has none."""
    if not given:
        return []
    return [os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)]


def _is_file(item: str) -> bool:
    """Returns whether a file has this path. A text that the system refuses as a path, being too long, is none."""
    try:
        return find_file(item).is_file()
    except (OSError, ValueError, RuntimeError):
        return False
