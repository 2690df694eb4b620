"""Reads lists that were saved as text, as pandas writes `['a', 'b']` into a CSV file, or JSON `["a","b"]`."""

import ast
import json
import re
import warnings
from contextlib import suppress

from fairness.core.wording import quoted

# These patterns are read alike by Python and by Java. Members need quotes, since `[18, 25]` may be a band of ages.
MEMBER_PATTERN = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# NumPy writes no commas, and a set has braces.
LIST_PATTERN = rf"\s*+(?:[\[{{]\s*+(?:(?:{MEMBER_PATTERN}|None|null|nan)[\s,]*+)*+[\]}}]|set\(\))\s*+"
_MEMBER, _LIST = re.compile(MEMBER_PATTERN), re.compile(LIST_PATTERN, re.ASCII)


def is_list_text(text: str) -> bool:
    """Returns whether the text is a list of quoted members, or an empty one."""
    return _LIST.fullmatch(text) is not None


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
