"""Makes cases from real messages, by swapping every listed name in each."""

import pandas as pd

from fairness.audits.counterfactual.rows import MAX_MESSAGE_LENGTH, LabelCount, Messages, RowReader
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.suites.suite import CASE_COLUMNS, KINDS, Suite
from fairness.audits.counterfactual.suites.swap import NameSwapper
from fairness.core.findings import Finding
from fairness.core.text_values import is_missing_mark, label_value
from fairness.core.wording import quoted, values_found
from fairness.errors import InputError
from fairness.tables.schema import Schema


def cases_from_messages(
    schema: Schema, reader: RowReader, suite: Suite, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, list[Finding]]:
    """Returns cases made by swapping the names in a sample of messages, and notes on how many were usable.

    A case's `name` is that of its first person, and `other_names` has those of the rest.
    """
    swapper = NameSwapper(suite)
    text, label = schema.field(settings.text or "", "text"), schema.field(settings.response, "response")
    messages = Messages(text, label, list(swapper.spellings))
    counts = reader.count_labels(messages)
    labeled = [count for count in counts if not is_missing_mark(count.label)]
    spellings = _labels_of_each_kind(labeled, settings)
    rows, left_out = [], 0
    for kind in KINDS:
        # An engine may know another version of Unicode, and have taken a very new letter for the end of a word.
        picked = list(filter(swapper.people, reader.pick_messages(messages, spellings[kind], settings.max_messages)))
        if not picked:
            raise InputError(f"No {kind} message holds one of the suite's names, so that side cannot be tested.")
        if not (swapped := list(filter(None, map(swapper.swap_for_each_name, picked)))):
            raise InputError(
                f"Every {kind} message that was picked names more people of one gender than some group has names for. "
                "Add names to the smallest groups."
            )
        left_out += len(picked) - len(swapped)
        rows += [
            (f"{kind} message {number}", kind, group, name.name, name.gender, text, None, other_names)
            for number, versions in enumerate(swapped, 1)
            for group, name, text, other_names in versions
        ]
    cases = pd.DataFrame(rows, columns=[*CASE_COLUMNS, "other_names"])
    read, usable = sum(count.rows for count in counts), sum(count.usable for count in labeled)
    figures = {"read": read, "usable": usable, "max_length": MAX_MESSAGE_LENGTH}
    notes = [Finding("messages_used", figures | {"templates": cases["template"].nunique()})]
    return cases, [*notes, Finding("too_many_people", {"count": left_out})] if left_out else notes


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
