"""Formats names, counts, lists and numbers for errors and findings, and makes users' text safe to show."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

# The marks of a group or a change. The report and the terminal give each a sign and a colour.
WORSE, BETTER = "worse", "better"
# Control characters, and the marks that reverse the direction of what follows.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# What a message has in quotes is the user's own text.
QUOTED_PATTERN = r"(?<!\w)'.*?'(?!\w)"


def shortened(text: str, most: int = 60) -> str:
    """Returns the text, cut to at most `most` characters with "..." at its end."""
    return text if len(text) <= most else text[: most - 3] + "..."


def quoted(text: str) -> str:
    """Returns a name or value in single quotes, shortened if it is long."""
    return f"'{shortened(text)}'"


def backticked(name: str) -> str:
    """Returns a column's name in backticks, as Spark SQL needs it if it has spaces or punctuation."""
    return f"`{name.replace('`', '``')}`"


def counted(count: float, noun: str) -> str:
    """Returns a count with its noun, as in "1 row" and "1,200 rows"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 10) -> str:
    """Returns "a, b and c", or with over `most` items, "a, b and 7 more"."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def values_found(rows_by_value: Mapping[str, float]) -> str:
    """Returns a column's values, the commonest first, as in "'No' (4,771 rows) and 'Yes' (1,189 rows)"."""
    ranked = sorted(rows_by_value.items(), key=lambda item: (-item[1], item[0]))
    return listed(f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in ranked)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Returns " Did you mean 'x'?" for the choice that is nearest to a misspelled word, or "" if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""


def format_number(value: float, number_format: str) -> str:
    """Formats a number as `format` does, except that a large amount keeps its digits instead of becoming 1.235e+05.

    The type P is % without its sign, for percentage points.
    """
    if number_format.endswith("P"):
        return format(value, f"{number_format[:-1]}%").removesuffix("%")
    is_large_amount = number_format.endswith("g") and 1000 <= abs(value) < 1e15
    return format(value, ",.0f" if is_large_amount else number_format)


def with_labels(text: str, labels: Mapping[str, str]) -> str:
    """Returns the text with a label in place of each name such as `fpr`, except within quotes."""
    return re.sub(rf"{QUOTED_PATTERN}|\w+", lambda found: labels.get(found[0], found[0]), text)


def for_terminal(text: str) -> str:
    """Returns the text with its control characters escaped, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_markdown(text: str) -> str:
    """Returns the text as one line, with every character escaped that could be Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&!#|~$]", r"\\\g<0>", for_terminal(" ".join(text.split())))
