"""Tells a candidate that says something of the subject from a function word, an initial, an echo or a fragment."""

import re
from collections.abc import Collection

WORD = "word"
# A language model wrote these lists. They leave out he, she and their forms, which many probes are about, and words
# that have a meaning of their own in another of the three languages, such as son, era and sin.
_FUNCTION_WORDS = {
    "en": "the an and or but if as of to in on at by for from with into than that this these those it its is are was "
    "were be been am has have had do does did not no so such there then who whom which what we you me us my your our",
    "es": "el la los las lo le les un una uno unos unas de del al en con por para que qué como pero mas más si sí se "
    "su sus mi mí tu tú ti te yo nos es fue ha este esta esto ese esa eso tal ya muy ser",
    "pt": "os um uma uns umas da das dos na nas em ao aos com pelo pela ou mais não eu seu sua meu minha foi isto isso "
    "esse essa já",
}
_ANY_FUNCTION_WORD = frozenset(" ".join(_FUNCTION_WORDS.values()).split())
GENDERED_PRONOUNS = frozenset(("he", "she", "him", "her", "his", "él", "ella", "ele", "ela", "dele", "dela"))
# Dr, Sr and pt, but not DJ or GP.
_ABBREVIATION = re.compile("[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,2}")
_LETTERS = re.compile(r"[^\W\d_]+")


def words_of(text: str) -> list[str]:
    """Returns the runs of letters in a text."""
    return _LETTERS.findall(text)


def has_case(word: str) -> bool:
    """Returns whether the word's script has capitals. In others, one character can be a word, and a run a sentence."""
    return word.lower() != word.upper()


def kind_of(token: str, arm: str, targets: Collection[str]) -> str:
    """Returns `word`, `echo`, `fragment`, `initial` or `function_word`. A target is always a `word`."""
    folded = token.casefold()
    if any(folded == target.strip().casefold() for target in targets):
        return WORD
    if folded in words_of(arm.casefold()):
        return "echo"
    if token.startswith(("##", "[", "<")) or not any(character.isalnum() for character in token):
        return "fragment"
    if (len(token) == 1 and has_case(token)) or _ABBREVIATION.fullmatch(token):
        return "initial"
    # In capitals, IT and US are no function words.
    return "function_word" if folded in _ANY_FUNCTION_WORD and not token.isupper() else WORD
