"""What a test calls the things that it swaps: names of several origins, or identity terms of several groups."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from fairness.audits.counterfactual.measures.judge import GENDERS
from fairness.core.findings import Wording

# A format's field is matched first, so that it is left alone. So are words within a setting or a flag.
_WORDS = re.compile(r"\{[^{}]*\}|(?<![\w-])(?:([Aa])n? )?([Nn]ame|[Oo]rigin)(?=s?\b)")


@dataclass(frozen=True)
class Vocabulary:
    """The words that stand for "name" and "origin". Sentences are written with those two, and then translated.

    `has_suite` is false for scored cases, which do not say whether a gender is a person's or a word's.
    """

    name: str = "name"
    origin: str = "origin"
    has_suite: bool = field(default=True, compare=False)

    @classmethod
    def of(cls, cases: pd.DataFrame, provenance: Mapping[str, object]) -> "Vocabulary":
        """Returns the words for these cases. Scored cases without names may be about anyone, so they have terms."""
        suite = provenance.get("suite")
        is_own_group = bool((cases["group"] == cases["name"]).all())
        if not isinstance(suite, dict):
            return cls("term", "group", has_suite=False) if is_own_group else cls(has_suite=False)
        if suite.get("terms") == "identities":
            return cls("term", "group")
        return cls(origin="name") if is_own_group else cls()

    @property
    def genders(self) -> dict[str, str]:
        """The words for m, f and n. A term's gender is grammatical: "personas sordas" is feminine, and is not women."""
        if not self.has_suite:
            return {}
        return GENDERS if self.name == "name" else {"m": "masculine terms", "f": "feminine terms", "n": "neutral terms"}

    def say(self, text: str) -> str:
        """Returns one of the project's own sentences in these words. It is not for a user's text."""
        return _WORDS.sub(self._translated, text)

    def wording(self, written: Wording) -> Wording:
        """Returns the wording of findings in these words."""
        return Wording({kind: self.say(template) for kind, template in written.templates.items()})

    def _translated(self, found: re.Match[str]) -> str:
        article, written = found.groups()
        if written is None:
            return found[0]
        word = self.name if written.lower() == "name" else self.origin
        before = f"{article}{'n' if word[0] in 'aeiou' else ''} " if article else ""
        return before + (word.capitalize() if written.istitle() else word)
