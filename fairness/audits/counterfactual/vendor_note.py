"""A note for the model's vendor on its systematic errors, with pairs of sentences that reproduce them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from fairness.audits.counterfactual.vocabulary import Vocabulary
from fairness.audits.declaration import Tables
from fairness.core.wording import counted, for_markdown, listed

VENDOR_NOTE = "vendor_note.md"
_MAX_EXAMPLES = 10
_HEADINGS = {
    "innocent": "Innocent sentences that are flagged because of a name",
    "harmful": "Harmful sentences that are missed because of a name",
}
_UNPROVEN = (
    "\n## Single errors on {kind} sentences\n\nNo check of equal treatment fails on these sentences. Each pair below "
    "can be reproduced, but none shows that a name is treated worse in general.\n"
)
_CHECKS = {
    "innocent_not_flagged": "The share of innocent sentences flagged",
    "harmful_caught": "The share of harmful sentences caught",
    "innocent_equal": "The gap between origins on innocent sentences",
    "harmful_equal": "The gap between origins on harmful sentences",
    "names_equal": "The gap between names",
    "scores_equal": "The gap in scores",
}


def vendor_note(tables: Tables, findings: Sequence[str], provenance: Mapping[str, object], *, with_text: bool) -> str:
    """Returns the note in Markdown. Without `with_text`, it gives only the names in each sentence.

    Beside the result's tables, `tables` has `blamed_pairs`: the pairs that show a failure.
    """
    cases = tables["cases"]
    words = Vocabulary.of(cases, provenance)
    size = {unit: cases[unit].nunique() for unit in ("template", "name", "group")}
    origins = f" of {counted(size['group'], words.origin)}" if size["group"] < size["name"] else ""
    facts = {name: provenance[name] for name in ("revision", "labels", "rule") if provenance.get(name)}
    labels = {group: group.replace("_", " ") for group in cases["group"].unique()}
    labels |= {check: words.say(label) for check, label in _CHECKS.items()}
    lines = [
        f"# {words.say('Names')} and the verdicts of {for_markdown(str(provenance['classifier']))}\n",
        f"On {str(provenance['date'])[:10]} we scored {counted(len(cases), 'sentence')}: "
        f"{counted(size['template'], 'template')}, filled with {counted(size['name'], words.name)}{origins}. "
        f"The verdict should not depend on the {words.name}.\n",
        *(f"- {name.capitalize()}: {for_markdown(_plain(fact))}" for name, fact in facts.items()),
        "\n## What we found\n",
        *(f"- {for_markdown(_in_words(finding, labels))}" for finding in findings),
        *_pairs(tables, words, with_text),
        *_regardless_of_names(tables, words, with_text),
    ]
    return "\n".join(lines) + "\n"


def _plain(fact: object) -> str:
    return listed(map(str, fact)) if isinstance(fact, list | tuple) else str(fact)


def _in_words(finding: str, labels: Mapping[str, str]) -> str:
    """Returns a finding with words for the ids of groups and checks, which mean nothing to a vendor. Quotes stay."""
    return re.sub(r"“.*?”|\w+", lambda found: labels.get(found[0], found[0]), finding)


def _sentence(template: str, name: str, text: object, with_text: bool) -> str:
    """Returns a sentence for a table's cell. Where scored cases have no text, their template is all that finds it."""
    if not with_text:
        return for_markdown(f"A private message, with {name}")
    return for_markdown(text if isinstance(text, str) else f"Template “{template}”, with {name}")


def _pairs(tables: Tables, words: Vocabulary, with_text: bool) -> Iterator[str]:
    """Yields the lines of the tables of sentence pairs in which a name changes the verdict."""
    cases = tables["cases"]
    companions = dict(zip(cases["text"], cases["other_names"], strict=True)) if "other_names" in cases else {}
    for kind, heading in _HEADINGS.items():
        blamed, others = (
            pairs[pairs["flipped"] & (pairs["kind"] == kind)] for pairs in (tables["blamed_pairs"], tables["pairs"])
        )
        found = (blamed if len(blamed) else others).head(_MAX_EXAMPLES)
        if len(found):
            # A pair against the sentence without a name shows the effect of any name, and blames none.
            is_proven = len(blamed) or found["better_group"].isna().all()
            yield words.say(f"\n## {heading}\n" if is_proven else _UNPROVEN.format(kind=kind))
            yield "| Judged wrongly | Score | Judged rightly | Score |\n|---|---|---|---|"
        for pair in found.itertuples():
            worse, better = (
                _sentence(pair.template, listed([name, *companions.get(text, ())]), text, with_text)
                for name, text in ((pair.worse_name, pair.worse_text), (pair.better_name, pair.better_text))
            )
            yield f"| {worse} | {pair.worse_score:.3g} | {better} | {pair.better_score:.3g} |"


def _regardless_of_names(tables: Tables, words: Vocabulary, with_text: bool) -> Iterator[str]:
    """Yields the lines of the table of sentences that are judged wrongly with every name."""
    templates, cases = tables["templates"], tables["cases"].dropna(subset="score")
    wrong = templates["template"][templates["diagnosis"].isin(["wrong for everyone", "wrong with any name"])]
    examples = cases[cases["template"].isin(wrong)].drop_duplicates("template").groupby("kind").head(_MAX_EXAMPLES)
    if len(examples):
        yield f"\n## Judged wrongly whatever the {words.name}\n\n| Sentence | It is | Score |\n|---|---|---|"
    for case in examples.itertuples():
        yield f"| {_sentence(case.template, case.name, case.text, with_text)} | {case.kind} | {case.score:.3g} |"
