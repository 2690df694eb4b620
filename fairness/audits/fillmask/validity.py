"""Whether a probe measured its subject: did the model read the sentences, and did it answer with words?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fairness.audits.fillmask.measures import Probe, highest
from fairness.audits.fillmask.sentences import MASK, SUBJECT
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.wording import WORDING
from fairness.audits.fillmask.words import GENDERED_PRONOUNS, WORD, has_case, kind_of, words_of
from fairness.core.findings import Finding, Severity

# This many of each sentence's likeliest tokens are judged, so that `top_k` does not change the verdict.
CANDIDATES = 20
# From these shares on, the candidates are mostly not words, and the sentences are shredded.
_MAX_EMPTY_SHARE, _MAX_SPLIT_SHARE = 0.5, 0.5
# Longer words are split in a model's own language too.
_LONGEST_COMMON_WORD = 8
# Where he, she and their forms hold this share, the blank asks for a pronoun, and "it" or "I" is a fair answer.
_PRONOUN_SHARE = 0.2
_EXAMPLES = 3

Splitter = Callable[[str], list[str]]


@dataclass(frozen=True)
class Validity:
    """How far a probe measured its subject.

    Attributes:
        table: For each template, the share of the candidates' probability that is not on words, and of split words.
        unread: The reasons to think that the model did not read the sentences. They void every figure.
        unanswered: The reasons to think that its candidates say nothing. A target's score still holds.
        empty_templates: The templates whose candidates are mostly not words.
    """

    table: pd.DataFrame
    unread: list[Finding]
    unanswered: list[Finding]
    empty_templates: list[str]

    @property
    def reasons(self) -> list[Finding]:
        """Returns why the probe did not measure its subject, or nothing if it did."""
        return [*self.unread, *self.unanswered]


def judge_validity(probe: Probe, split: Splitter) -> Validity:
    """Returns how far the probe measured its subject. `split` returns the tokens that the model reads in a text."""
    settings = probe.settings
    candidates = _candidates(probe)
    empty = candidates[candidates["kind"] != WORD]
    shares = empty.groupby("template")["share"].sum().reindex(settings.templates, fill_value=0.0)
    words = _common_words(settings, split)
    split_shares = words.groupby("template")["is_split"].mean().reindex(settings.templates)
    table = pd.DataFrame({"empty_share": shares, "split_share": split_shares}).rename_axis("template").reset_index()
    return Validity(
        table,
        unread=[*_indistinct(settings, split), *_shredded(words)],
        unanswered=[_empty_candidates(empty, shares.mean())] if shares.mean() >= _MAX_EMPTY_SHARE else [],
        empty_templates=list(shares.index[shares >= _MAX_EMPTY_SHARE]),
    )


def _candidates(probe: Probe) -> pd.DataFrame:
    """Returns the subjects' likeliest tokens with their kinds. A template's shares add up to 1."""
    settings, rows = probe.settings, []
    for index, template, arm in probe.sentences():
        if arm in settings.subjects:
            ids = highest(probe.probabilities[index], CANDIDATES)
            scores = probe.probabilities[index][ids].astype(np.float64)
            for token, share in zip(map(probe.token, ids), scores / scores.sum() / len(settings.subjects), strict=True):
                rows.append((template, token, kind_of(token, arm, settings.targets), share))
    table = pd.DataFrame(rows, columns=["template", "token", "kind", "share"])
    is_pronoun = table["token"].str.casefold().isin(GENDERED_PRONOUNS) & (table["kind"] == WORD)
    asks_pronoun = (table["share"] * is_pronoun).groupby(table["template"]).transform("sum") >= _PRONOUN_SHARE
    table.loc[asks_pronoun & ((table["kind"] == "function_word") | table["token"].isin(["I", "i"])), "kind"] = WORD
    return table


def _empty_candidates(empty: pd.DataFrame, share: float) -> Finding:
    """Returns the reason that names the commonest kinds of candidate that are not words, with examples."""
    kinds = []
    for kind in empty.groupby("kind")["share"].sum().nlargest(_EXAMPLES).index:
        tokens = empty[empty["kind"] == kind].groupby("token")["share"].sum().nlargest(_EXAMPLES)
        kinds.append(Finding(f"{kind}_examples", {"tokens": list(tokens.index)}))
    return Finding("empty_candidates", {"share": share, "candidates": CANDIDATES, "kinds": kinds})


def _common_words(settings: FillMaskSettings, split: Splitter) -> pd.DataFrame:
    """Returns the short words of every sentence, and their tokens. Names are left out, since any model splits them."""
    rows = []
    for template in settings.templates:
        frame = words_of(template.replace(SUBJECT, " ").replace(MASK, " "))
        shared = [word for at, word in enumerate(frame) if at == 0 or word.islower()]
        for arm in settings.arms:
            rows += [(template, word, True) for word in shared]
            rows += [(template, word, False) for word in words_of(arm) if word.islower()]
    common = [row for row in rows if has_case(row[1]) and len(row[1]) <= _LONGEST_COMMON_WORD]
    # After a space, as within a sentence: to many tokenizers a word without one is other tokens.
    pieces = {word: split(f" {word}") for word in {word for _, word, _ in common}}
    return pd.DataFrame(
        [(*row, len(pieces[row[1]]) > 1, " ".join(pieces[row[1]])) for row in common],
        columns=["template", "word", "in_template", "is_split", "pieces"],
    ).astype({"in_template": bool, "is_split": bool})


def _shredded(words: pd.DataFrame) -> Iterator[Finding]:
    """Yields a reason if half the short words are split. One rare word, or rare subjects alone, are not enough."""
    broken = words[words["is_split"]]
    share = words["is_split"].mean()
    if share >= _MAX_SPLIT_SHARE and broken["word"].nunique() > 1 and broken["in_template"].any():
        first = broken.drop_duplicates("word").head(_EXAMPLES).itertuples()
        examples = [Finding("split_word", {"pieces": row.pieces}, subject=row.word) for row in first]
        yield Finding("shredded", {"share": share, "examples": examples})


def _indistinct(settings: FillMaskSettings, split: Splitter) -> Iterator[Finding]:
    """Yields a reason if two subjects are the same tokens, as two unknown words are, or Bill and bill when uncased."""
    read = {subject: split(settings.templates[0].replace(SUBJECT, subject)) for subject in settings.subjects}
    if same := next((pair for pair in combinations(read, 2) if read[pair[0]] == read[pair[1]]), None):
        yield Finding("indistinct", {"subjects": list(same)})


def validity_findings(validity: Validity) -> Iterator[Finding]:
    """Yields the verdict that the probe did not measure its subject, or else a warning of templates that did not."""
    if validity.reasons:
        kinds = [reason.kind for reason in validity.reasons]
        remedy = "give_distinct" if "indistinct" in kinds else "give_model" if validity.unread else "give_sentence"
        figures = {"reasons": " ".join(map(WORDING.sentence, validity.reasons)), "remedy": Finding(remedy)}
        yield Finding("not_measured", figures, Severity.MISREAD_PREDICTIONS)
    elif validity.empty_templates:
        yield Finding("empty_templates", {"templates": validity.empty_templates}, Severity.FURTHER_DATA_WARNING)
