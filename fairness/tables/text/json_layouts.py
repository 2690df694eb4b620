"""Tells JSON Lines from files that each hold one array, and words the errors that JSON files can have."""

import re
from collections.abc import Iterable

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.storage.text_files import decode_text
from fairness.tables.request import ReadOptions
from fairness.tables.text.samples import FileSample


def group_json_files(samples: Iterable[FileSample], options: ReadOptions) -> dict[bool, list[FileSample]]:
    """Returns the files by whether each is one JSON value, and not JSON Lines. Raises for a wrong encoding."""
    by_layout: dict[bool, list[FileSample]] = {}
    for sample in samples:
        text, encoding = decode_text(sample.head, sample.name, options.encoding)
        is_array = text.lstrip().startswith("[") and not re.match(r"\s*\[[^\n]*\][ \t\r]*\n\s*\[", text)
        is_one_value = is_array if options.multiline is None else options.multiline
        if encoding != "utf-8" and not (is_one_value and encoding.startswith("utf-16")):
            raise InputError(f"{sample.name} is not in UTF-8, which JSON calls for. Save it as UTF-8.")
        by_layout.setdefault(is_one_value, []).append(sample)
    return by_layout


def detected_layouts(by_layout: Iterable[bool]) -> list[dict[str, object]]:
    """Returns the provenance's record of the groups of `group_json_files`."""
    return [{"multiLine": str(is_one_value).lower()} for is_one_value in by_layout]


def no_records_error(table: str, *, has_broken_lines: bool) -> InputError:
    """Returns the error for a table in which no record has a key."""
    return InputError(
        f"{table} " + ("holds a malformed record, and no whole one." if has_broken_lines else "is empty.")
    )


def joined_values_error(table: str, file: str) -> InputError:
    """Returns the error for several records in one line, or several arrays in one file."""
    return InputError(
        f"{table} has JSON values joined end to end, in {file}. "
        "Put each record on a line of its own, or all in one array."
    )


def respelled_key_error(table: str, file: str, key: str) -> InputError:
    """Returns the error for a key that a setting names, and that the records spell in two ways."""
    return InputError(
        f"{table} has the key {quoted(key)}, in {file}, and the same in another letter case. Spell it one way."
    )
