"""Makes cases from real messages, by swapping the name in each."""

import re
import unicodedata
from collections.abc import Iterator

import pandas as pd

from fairness.audits.counterfactual.rows import MAX_MESSAGE_LENGTH, LabelCount, Messages, RowReader
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import CASE_COLUMNS, KINDS, Suite
from fairness.core.findings import Finding
from fairness.core.text_values import is_missing_mark, label_value
from fairness.core.wording import quoted, values_found
from fairness.errors import InputError
from fairness.tables.schema import Schema


def cases_from_messages(
    schema: Schema, reader: RowReader, suite: Suite, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, Finding]:
    """Returns cases made by swapping the name in a sample of messages, and a note on how many were usable."""
    names = [(group, name) for group, members in suite.groups.items() for name in members]
    text, label = schema.field(settings.text or "", "text"), schema.field(settings.response, "response")
    messages = Messages(text, label, [name.name for _, name in names])
    counts = reader.count_labels(messages)
    labeled = [count for count in counts if not is_missing_mark(count.label)]
    spellings = _labels_of_each_kind(labeled, settings)
    rows = []
    for kind in KINDS:
        picked = reader.pick_messages(messages, spellings[kind], settings.max_messages)
        if not (pieces := list(_cut_at_first_name(picked, messages.any_name))):
            raise InputError(f"No {kind} message holds one of the suite's names, so that side cannot be tested.")
        for number, (original, parts) in enumerate(pieces, 1):
            genders = {name.gender for _, name in names if name.name == original}
            rows += [
                (f"{kind} message {number}", kind, group, name.name, name.gender, name.name.join(parts), None)
                for group, name in names
                # Pronouns and articles in the message agree with the name that it had.
                if name.gender in genders or name.gender is None or None in genders
            ]
    cases = pd.DataFrame(rows, columns=CASE_COLUMNS)
    read, usable = sum(count.rows for count in counts), sum(count.usable for count in labeled)
    figures = {"read": read, "usable": usable, "max_length": MAX_MESSAGE_LENGTH}
    return cases, Finding("messages_used", figures | {"templates": cases["template"].nunique()})


def _labels_of_each_kind(counts: list[LabelCount], settings: CounterfactualSettings) -> dict[str, set[str]]:
    """Returns the spellings of each kind's label. Raises unless there are two labels, one of them the event."""
    rows, event = {count.label: count.rows for count in counts}, label_value(settings.event)
    values = set(map(label_value, rows))
    if event not in values or len(values) != 2:
        raise InputError(
            f"{settings.response} should have two labels, one of them the event {quoted(settings.event)}, which marks "
            f"harmful messages. It has {values_found(rows) or 'none'}."
        )
    harmful = {label for label in rows if label_value(label) == event}
    return {"harmful": harmful, "innocent": rows.keys() - harmful}


def _cut_at_first_name(texts: list[str], any_name: str) -> Iterator[tuple[str, list[str]]]:
    """Yields the first name that each text holds as a whole word, and the pieces of the text around that name."""
    # Python's \w lacks the combining marks, such as accents and Hindi vowels, which are part of a word too.
    marks = "".join(letter for letter in set("".join(texts)) if unicodedata.category(letter).startswith("M"))
    start, end = rf"(?<![\w{marks}])", rf"(?![\w{marks}])"
    first_name = re.compile(f"{start}(?:{any_name}){end}")
    for text in texts:
        # An engine may know another version of Unicode, and have taken a very new letter for the end of a word.
        if found := first_name.search(text):
            yield found[0], re.split(start + re.escape(found[0]) + end, text)
