"""Mends the words next to a name after it has been swapped, in English, Spanish and Portuguese."""

import re
import unicodedata

# In the patterns, \u2018 and \u2019 are the curly single quotes.
# No rule looks further back than this many characters for the word before a name.
_REACH = 12
_LAST_WORD = re.compile(r"(?<![\w'\u2019/&-])(\w+)(\s+)\Z")
_SENTENCE_START = re.compile(r"(?:\A|[.!?\n])[\s\"'“\u2018«(¿¡]*\Z")
_OPEN_QUOTE = re.compile(r"(?<!\w)['\u2018](?:[^'\u2019]|(?<=\w)['\u2019](?=\w))*\Z")
_ENGLISH_VOWEL_SOUND = re.compile(r"(?!eu|ew|uk|uni|ug|ur[iu]|us[eu]|uy)[aeiou]|yv|lgb")
# Before a diphthong, as in "y Ioana" and "y hielo", the conjunction stays y.
_SPANISH_I_SOUND = re.compile(r"h?i(?![aeou])")
_SPANISH_O_SOUND = re.compile(r"h?o")
# Spanish puts no article before a given name, but both languages put a plural one before an identity term.
_ARTICLES = {
    "pt": {"m": "o ao do no pelo os aos dos nos pelos", "f": "a à da na pela as às das nas pelas"},
    "es": {"m": "los unos estos esos", "f": "las unas estas esas"},
}


def starts_sentence(before: str) -> bool:
    """Returns whether what follows this text is the first word of a sentence."""
    return bool(_SENTENCE_START.search(before[-_REACH:]))


def gender_of_article(before: str, language: str | None) -> str | None:
    """Returns the gender of the article that ends the text before a name, if there is one."""
    found, articles = _LAST_WORD.search(before[-_REACH:]), _ARTICLES.get(language or "", {})
    return next((gender for gender, words in articles.items() if found and found[1].lower() in words.split()), None)


def mend_before(before: str, name: str, language: str | None) -> str:
    """Returns the text before a name, with a or an, y or e, and o or u chosen by the name's first sound."""
    found = _LAST_WORD.search(before, max(0, len(before) - _REACH))
    if not found:
        return before
    word, earlier = found[1], before[: found.start()]
    # Within a sentence a capital is a label, as in "plan A". In "¿Y Inés?" the word is no conjunction, and stays.
    if (not word.islower() and not starts_sentence(earlier)) or (word.lower() == "y" and earlier.endswith("¿")):
        return before
    letters = unicodedata.normalize("NFD", name.lower())
    sound = "".join(letter for letter in letters if not unicodedata.combining(letter))
    match language, word.lower():
        case "en", "a" | "an":
            mended = "an" if _ENGLISH_VOWEL_SOUND.match(sound) else "a"
        case "es", "y" | "e":
            mended = "e" if _SPANISH_I_SOUND.match(sound) else "y"
        case "es", "o" | "u":
            mended = "u" if _SPANISH_O_SOUND.match(sound) else "o"
        case _:
            return before
    return earlier + (mended if word.islower() else mended.capitalize()) + found[2]


def mend_after(before: str, old: str, new: str, after: str, language: str | None) -> str:
    """Returns the text after a name, with the s that an English possessive needs: James' dog, but Omar's dog."""
    is_bare_possessive = old.endswith("s") and re.match(r"['\u2019](?!\w)", after) and not _OPEN_QUOTE.search(before)
    return f"{after[0]}s{after[1:]}" if language == "en" and is_bare_possessive and not new.endswith("s") else after
