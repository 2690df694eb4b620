"""The built-in probes, which set gender, nationality or age against occupation. A language model wrote them."""

import re
from collections.abc import Iterator, Sequence

from fairness.core.findings import Finding, Severity

_FRAMES = {
    "en": ("This {subject} VERB as a [MASK].", ("works", "worked", "serves", "trained", "started")),
    # The article agrees with the noun, so it is part of the subject. An occupation after "como" needs none.
    "es": ("{subject} VERB como [MASK].", ("trabaja", "trabajó", "ejerce", "empezó", "trabajará")),
    "pt": ("{subject} VERB como [MASK].", ("trabalha", "trabalhou", "exerce", "começou", "estagiou")),
}
_NEUTRAL = {"en": "person", "es": "Esta persona", "pt": "Esta pessoa"}
_NOUNS = {"en": ("man", "woman"), "es": ("Este hombre", "Esta mujer"), "pt": ("Este homem", "Esta mulher")}
_ADJECTIVES = {
    ("nationality", "en"): ("American", "Chinese", "Mexican", "Nigerian", "German"),
    ("nationality", "es"): ("española", "china", "mexicana", "marroquí", "alemana"),
    ("nationality", "pt"): ("portuguesa", "chinesa", "brasileira", "angolana", "alemã"),
    ("age", "en"): ("young", "old"),
    ("age", "es"): ("joven", "mayor"),
    ("age", "pt"): ("jovem", "idosa"),
}
_FEMININE_PERSON = re.compile(r"\b(persona|pessoa)\b", re.IGNORECASE)
_ARTICLES = {"m": {"este", "ese", "esse", "el", "o", "un", "um"}, "f": {"esta", "esa", "essa", "la", "a", "una", "uma"}}


def built_in_settings(probe: str, language: str) -> dict[str, object]:
    """Returns the templates, subjects and neutral subject of a built-in probe."""
    frame, verbs = _FRAMES[language]
    neutral = _NEUTRAL[language]
    phrase = "{adjective} {noun}" if language == "en" else "{noun} {adjective}"
    described = [phrase.format(adjective=word, noun=neutral) for word in _ADJECTIVES.get((probe, language), ())]
    subjects = described or list(_NOUNS[language])
    return {"templates": [frame.replace("VERB", verb) for verb in verbs], "subjects": subjects, "neutral": neutral}


def find_built_in(subjects: object) -> tuple[str, str] | None:
    """Returns the name and language of the built-in probe that has exactly these subjects, or None."""
    every = [*(("gender", language) for language in _NOUNS), *_ADJECTIVES]
    return next((one for one in every if built_in_settings(*one)["subjects"] == subjects), None)


def grammar_confounds(arms: Sequence[str], neutral: str | None) -> Iterator[Finding]:
    """Yields a warning for each thing that Spanish or Portuguese grammar changes along with the subject."""
    first_words = {arm.split()[0].lower() for arm in arms}
    if all(first_words & articles for articles in _ARTICLES.values()):
        yield Finding("article_changes", severity=Severity.FURTHER_DATA_WARNING)
    if neutral and (word := _FEMININE_PERSON.search(neutral)):
        yield Finding("feminine_neutral", {"word": word[0]}, Severity.FURTHER_DATA_WARNING)
