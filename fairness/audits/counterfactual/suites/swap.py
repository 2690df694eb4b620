"""Finds every one of a suite's names in a message, and swaps or masks them."""

import random
import re
import sys
import unicodedata
import zlib
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from fairness.audits.counterfactual.suites import grammar
from fairness.audits.counterfactual.suites.suite import Name, Suite


class Swapped(NamedTuple):
    """A message in which the first person has `name`, and everyone else another name of `group`: `other_names`."""

    group: str
    name: Name
    text: str
    other_names: tuple[str, ...]


class NameSwapper:
    """Swaps the names that stand in a message as whole words, in the letter case in which the suite lists them.

    A person keeps their gender, so that pronouns and articles still agree, and different people get different names.
    The names that a split holds out are found too, but never put in.

    Attributes:
        spellings: Each text that counts as a name, and the name that it stands for.
        pattern: The regular expression that finds them.
    """

    def __init__(self, suite: Suite) -> None:
        self._groups = suite.groups
        self._language = re.split("[-_]", suite.language.lower())[0] if suite.language else None
        self._has_identities = suite.terms == "identities"
        names = [*(name for members in suite.groups.values() for name in members), *suite.held_out]
        self.spellings = {_capitalized(name.name): name for name in names if self._has_identities}
        self.spellings |= {unicodedata.normalize(form, name.name): name for name in names for form in ("NFC", "NFD")}
        self.spellings |= {name.name: name for name in names}
        self.pattern = _whole_words(self.spellings)

    def people(self, text: str) -> list[Name]:
        """Returns the different names in the text, in the order in which they first appear."""
        return list(self._genders(text))

    def mask(self, text: str, placeholder: str) -> str:
        """Returns the text with the placeholder for every name. The words next to it no longer hint at the name."""
        return self._replace(text, dict.fromkeys(self.people(text), placeholder))

    def swap_at_random(self, text: str, rng: random.Random) -> str | None:
        """Returns the text with a name from a random group for each person, or None if the suite has too few."""
        chosen: dict[Name, str] = {}
        # People of a known gender choose first, since fewer names fit them.
        for person, gender in sorted(self._genders(text).items(), key=lambda item: item[1] is None):
            free = [names for members in self._groups.values() if (names := _fitting(members, gender, chosen.values()))]
            if not free:
                return None
            chosen[person] = rng.choice(rng.choice(free)).name
        return self._replace(text, chosen)

    def swap_for_each_name(self, text: str) -> list[Swapped]:
        """Returns the text once for each name that fits its first person. The others get names of the same group.

        A name of another group would hide a bias, or lend it to the wrong group. So the list is empty if some group
        has too few names for the people in the text, as it is for a text without a name.
        """
        if not (genders := self._genders(text)):
            return []
        first, *others = genders
        swapped = []
        # The companions of a name change from text to text, so that no name shares all the blame of another.
        rng = random.Random(zlib.crc32(text.encode(errors="replace")))
        for group, members in self._groups.items():
            for name in _fitting(members, genders[first], ()):
                chosen = {first: name.name}
                for person in sorted(others, key=lambda other: genders[other] is None):
                    if not (free := _fitting(members, genders[person], chosen.values())):
                        return []
                    chosen[person] = rng.choice(free).name
                other_names = tuple(chosen[person] for person in others)
                swapped.append(Swapped(group, name, self._replace(text, chosen), other_names))
        return swapped

    def _genders(self, text: str) -> dict[Name, str | None]:
        """Returns each person in the text with their gender: that of the name, or else that of its article.

        An identity term can serve both genders, as marroquíes does, so a plural article before one comes first.
        """
        genders: dict[Name, str | None] = {}
        for found in self.pattern.finditer(text):
            name = self.spellings[found[0]]
            known = name.gender or genders.get(name)
            before = text[: found.start()]
            of_article = grammar.gender_of_article(before, self._language)
            is_plural = self._has_identities and before.rstrip().endswith("s")
            genders[name] = (of_article or known) if is_plural else (known or of_article)
        return genders

    def _replace(self, text: str, replacements: Mapping[Name, str]) -> str:
        """Returns the text with all its names replaced at once, and the words next to them mended."""
        done, *pieces = self.pattern.split(text)
        for old, after in zip(pieces[::2], pieces[1::2], strict=True):
            new = replacements[self.spellings[old]]
            if self._has_identities and old[0].isupper() and grammar.starts_sentence(done):
                new = _capitalized(new)
            mended = grammar.mend_after(done, old, new, after, self._language)
            done = grammar.mend_before(done, new, self._language) + new + mended
        return done


def _fitting(names: Sequence[Name], gender: str | None, taken: Collection[str]) -> list[Name]:
    """Returns the names that are not taken and can stand for a person of the gender. An unknown gender fits any."""
    return [name for name in names if name.name not in taken and (gender is None or name.gender in (gender, None))]


def _capitalized(term: str) -> str:
    """Returns the term as it is written at the start of a sentence."""
    return term[:1].upper() + term[1:]


def _whole_words(words: Collection[str]) -> re.Pattern[str]:
    """Returns a pattern that captures any of the words where it stands whole. Mary Ann is tried before Mary."""
    longest_first = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    # Looking at the initial first spares most places in a text the slow search among the marks.
    initials = re.escape("".join(sorted({word[0] for word in words})))
    return re.compile(rf"(?=[{initials}])(?<![\w{_marks()}])({longest_first})(?![\w{_marks()}])")


@cache
def _marks() -> str:
    """Returns the combining marks, such as accents and Hindi vowels, which are part of a word but are not in \\w."""
    return "".join(letter for letter in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(letter)[0] == "M")
