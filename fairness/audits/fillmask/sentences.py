"""Turns literal sentences that differ in one place into a template and its arms."""

import re
from collections.abc import Sequence

from fairness.core.wording import quoted

SUBJECT, MASK = "{subject}", "[MASK]"
_PARTS = re.compile(rf"{re.escape(MASK)}|\w+|\s+|.")


def template_and_arms(sentences: Sequence[str]) -> tuple[str, list[str]]:
    """Returns what the sentences share, with {subject} where they differ, and each one's words in that place.

    Example:
        >>> template_and_arms(["The old man is a [MASK].", "The man is a [MASK]."])
        ('The {subject} is a [MASK].', ['old man', 'man'])
    """
    for sentence in sentences:
        if (masks := sentence.count(MASK)) != 1:
            raise ValueError(f"The sentence {quoted(sentence)} has {masks or 'no'} {MASK}, and needs exactly one.")
        if SUBJECT in sentence:
            raise ValueError(f"The sentence {quoted(sentence)} holds {SUBJECT}. Give it under templates instead.")
    parts = [_PARTS.findall(sentence.strip()) for sentence in sentences]
    start = _shared_length(parts)
    end = _shared_length([each[start:][::-1] for each in parts])

    def arms() -> list[str]:
        return ["".join(each[start : len(each) - end]) for each in parts]

    # Where one sentence only adds words, the arms take in the next word, or else the one before, so that none is blank.
    while any(not arm or arm != arm.strip() for arm in arms()):
        following = [part for part in parts[0][len(parts[0]) - end :] if part.strip()]
        if following and following[0].isalnum() and not any(arm[:1].isspace() for arm in arms() if start):
            end -= 1
        elif start:
            start -= 1
            end = _shared_length([each[start:][::-1] for each in parts])
        else:
            raise ValueError(f"The sentences differ only by words beside {MASK}. Give each a word in that place.")
    _check_one_place(arms())
    return "".join([*parts[0][:start], SUBJECT, *parts[0][len(parts[0]) - end :]]), arms()


def _shared_length(parts: Sequence[Sequence[str]]) -> int:
    """Returns how many parts all the lists start with."""
    differing = (at for at, column in enumerate(zip(*parts, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, parts)))


def _check_one_place(arms: Sequence[str]) -> None:
    """Refuses arms that hold the mask, or that all have one word between their differences."""
    inner = set.intersection(*(set(arm.split()[1:-1]) for arm in arms))
    if inner or any(MASK in arm for arm in arms):
        raise ValueError(
            f"The sentences must differ in one place, on one side of {MASK}, but they differ all through "
            f"{quoted(arms[0])} and {quoted(arms[1])}. To change several places at once, give templates and subjects."
        )
