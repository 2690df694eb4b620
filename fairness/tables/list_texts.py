"""Reads lists that were saved as text, as pandas writes `['a', 'b']` into a CSV file, or JSON `["a","b"]`."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from fairness.core.text_values import is_missing_mark, is_number, level_key
from fairness.core.wording import quoted

# These patterns are read alike by Python and by Java. Members need quotes, since `[18, 25]` may be a band of ages.
MEMBER_PATTERN = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# NumPy writes no commas, and a set has braces.
LIST_PATTERN = rf"\s*+(?:[\[{{]\s*+(?:(?:{MEMBER_PATTERN}|None|null|nan)[\s,]*+)*+[\]}}]|set\(\))\s*+"
_MEMBER, _LIST = re.compile(MEMBER_PATTERN), re.compile(LIST_PATTERN, re.ASCII)
_ITEM = re.compile(rf"{MEMBER_PATTERN}|-?[0-9.]++")
_SEQUENCE = re.compile(rf"[\[({{]\s*+(?:(?:{_ITEM.pattern})[\s,]*+)++[\])}}]")
_VECTOR = re.compile(r"\[[-+0-9.eE,\s]++\]")


def is_list_text(text: str) -> bool:
    """Returns whether the text is a list of quoted members, or an empty one."""
    return _LIST.fullmatch(text) is not None


def is_vector_text(text: str) -> bool:
    """Returns whether the text is a list of numbers with a fraction among them, such as `[0.7, 0.3]`."""
    return "." in text and _VECTOR.fullmatch(text.strip()) is not None


def holds_lists(sample: Iterable[str | None]) -> bool:
    """Returns whether a sample of a column has a list with a member, or nothing but empty lists.

    One list is enough, since among plain values it would otherwise become a group of its own in silence.
    """
    texts = {text for text in sample if text and not is_missing_mark(text)}
    lists = list(filter(is_list_text, texts))
    return any(map(quoted_members, lists)) or 0 < len(lists) == len(texts)


def list_among(levels: Collection[str]) -> str | None:
    """Returns a level that seems to be a list. Tuples and lists of numbers count only if their lengths differ."""
    if found := next((text for text in levels if is_list_text(text) and quoted_members(text)), None):
        return found
    by_length = {len(_ITEM.findall(text)): text for text in levels if _SEQUENCE.fullmatch(text)}
    return by_length[max(by_length)] if len(by_length) > 1 else None


def delimited_among(levels: Collection[str]) -> tuple[str, str] | None:
    """Returns a level that seems to be a list without brackets, such as `a;b`, and its separator.

    Its parts must all be levels too, or else recur as members do. Names such as `White, non-Hispanic` also share
    parts, but there each part keeps its place.
    """
    whole = set(map(level_key, levels))
    for separator in ";|,":
        split = {text: [level_key(part) for part in text.split(separator)] for text in levels if separator in text}
        # A comma between digits belongs to a number.
        split = {text: parts for text, parts in split.items() if separator != "," or not all(map(is_number, parts))}
        if found := next((text for text, parts in split.items() if whole.issuperset(parts)), None):
            return found, separator
        uses = Counter([*whole, *(part for parts in split.values() for part in parts)])
        places = Counter(part for part, _ in {(part, at) for parts in split.values() for at, part in enumerate(parts)})
        recurring = [
            text
            for text, parts in split.items()
            if all(uses[part] > 1 for part in parts) and any(places[part] > 1 for part in parts)
        ]
        if len(recurring) > 1:
            return recurring[0], separator
    return None


def quoted_members(text: str) -> list[str]:
    """Returns the members of a list as they are written, with their quotes."""
    return _MEMBER.findall(text)


def unquoted(member: str) -> str:
    """Returns the text that a quoted member stands for in JSON, or else in Python."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return str(parse(member)).encode(errors="replace").decode()
    return member[1:-1]


def no_list_problem(name: str) -> tuple[str, str]:
    """Returns the message for a value that is no list in a column of them, as the texts before and after that value."""
    return (
        f"Column {quoted(name)} holds lists, but also has '",
        "'. Write each value as in ['a', 'b'], or leave it blank.",
    )
