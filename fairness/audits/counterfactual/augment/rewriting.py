"""Decides what becomes of one message: its copies with other names, its masked form, or being left out."""

import random
import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, cast

from xxhash import xxh64_intdigest

from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.suite import Name, Suite
from fairness.audits.counterfactual.suites.swap import NameSwapper

# What can happen to a row. One row may meet several.
FATES = ("with_names", "copied", "not_swappable", "held_out_names", "held_out_templates", "held_out_unreplaced")
# A number of this many bits has at most 15 digits, so it survives a spreadsheet or a JSON reader.
_SOURCE_BITS = 48
_WORD = re.compile(r"\w+")


class Version(NamedTuple):
    """A row to write: its number, which is 0 for the original, its message, and the groups of the names in that."""

    copy: int
    text: str | None
    groups: frozenset[str] = frozenset()


class Rewritten(NamedTuple):
    """What becomes of a message. `groups` are those of its own names, and `source` is its `augment_source`."""

    source: int
    versions: list[Version]
    groups: frozenset[str] = frozenset()
    fates: tuple[str, ...] = ()


class Rewriter:
    """Rewrites messages one by one, so that the result depends neither on their order nor on the engine.

    Attributes:
        copies: The most copies that a message gets.
        pattern: The regular expression whose matches are masked.
    """

    def __init__(self, suite: Suite, other_half: Suite | None, settings: AugmentSettings) -> None:
        self._swapper = NameSwapper(suite)
        self.copies, self.pattern = 0 if settings.mask else settings.copies, self._swapper.pattern
        self._mask, self._seed, self._keeps_originals = settings.mask, settings.seed, settings.keep_originals
        halves = [suite, other_half] if other_half else [suite]
        self._group_of = {name: group for half in halves for group, names in half.groups.items() for name in names}
        self._held_out_names = frozenset(suite.held_out)
        anyone = next(iter(self._group_of)).name
        self._held_out_wordings = {
            self._wording(form.replace(template.placeholder, anyone))
            for template in (other_half.templates if other_half else ())
            for form in template.forms.values()
        }

    def rewrite(self, text: str | None, key: tuple[object, ...]) -> Rewritten:
        """Returns what becomes of a message. The row's values in `key` and the seed decide which names it gets."""
        people = self._swapper.people(text) if text else []
        if text is None or not people:
            return Rewritten(_source(_words(text or "")), [Version(0, text)])
        wording = self._wording(text)
        if wording in self._held_out_wordings:
            versions, fates = list[Version](), ["held_out_templates"]
        elif (mask := self._mask) is not None:
            # The words beside a name stay as they are, so that the pattern alone repeats this when predicting.
            versions, fates = [Version(0, self.pattern.sub(lambda _: mask, text))], []
        else:
            versions, fates = self._swapped(text, people, random.Random(_hash(ascii((self._seed, key)))))
        return Rewritten(_source(wording), versions, self._groups(people), ("with_names", *fates))

    def _swapped(self, text: str, people: list[Name], rng: random.Random) -> tuple[list[Version], list[str]]:
        """Returns the original and the copies of a message that has names, and the fates that it met."""
        has_held_out = not self._held_out_names.isdisjoint(people)
        texts = [self._swapper.swap_at_random(text, rng) for _ in range(self.copies + has_held_out)]
        if None in texts and has_held_out:
            return [], ["held_out_unreplaced"]
        if None in texts:
            return [Version(0, text, self._groups(people))], ["not_swappable"]
        swapped = cast(list[str], texts)
        versions = [
            Version(copy, each, self._groups(self._swapper.people(each)))
            for copy, each in enumerate(swapped if has_held_out else [text, *swapped])
            if copy or self._keeps_originals
        ]
        return versions, ["copied", "held_out_names"] if has_held_out else ["copied"]

    def _groups(self, people: Iterable[Name]) -> frozenset[str]:
        return frozenset(self._group_of[person] for person in people)

    def _wording(self, text: str) -> str:
        """Returns what a message shares with all that differ from it only in names, letter case or punctuation."""
        return _words(self._swapper.mask(text, "_name_"))


def load_rewriter(settings: AugmentSettings) -> tuple[Rewriter, Suite]:
    """Returns the rewriter that the settings describe, and the suite, or the half of it, whose names it writes."""
    load = partial(
        load_suite,
        cast("str | dict[str, object] | None", settings.suite),
        settings.names,
        settings.templates,
        harmful_templates=settings.harmful_templates,
        needs_templates=False,
    )
    suite = load(split=settings.split)
    other_half = load(split="test" if settings.split == "train" else "train") if settings.split else None
    return Rewriter(suite, other_half, settings), suite


def _words(text: str) -> str:
    """Returns a text's words without letter case and punctuation, or the text itself if it has none."""
    return " ".join(_WORD.findall(text.casefold())) or text


def _source(wording: str) -> int:
    return _hash(wording) >> (64 - _SOURCE_BITS)


def _hash(text: str) -> int:
    return xxh64_intdigest(text.encode())
