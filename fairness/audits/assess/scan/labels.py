"""Compares the responses and decisions that a scan found with those that the settings name."""

from collections.abc import Iterable

import pandas as pd

from fairness.audits.assess.prediction_settings import CLASSES_REMEDY, DECISION_REMEDY, SCORE_REMEDY, list_hint
from fairness.audits.assess.scan.levels import many_values
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.settings import AssessSettings
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import MISSING_LABEL, UNNAMED_LABEL, is_number, label_value
from fairness.core.wording import listed, quoted, values_found
from fairness.errors import InputError
from fairness.tables.list_texts import is_vector_text

# A column with more values than this does not hold class labels.
MAX_LABELS = 1_000
_RowsByLabel = dict[str, float]


def too_many_labels(column: str, count: int, examples: list[str]) -> InputError:
    """Returns the error for a column with more than `MAX_LABELS` class labels."""
    if any(map(is_vector_text, examples)):
        return _vectors_as_text(column)
    return InputError(
        f"Column {quoted(column)} has {many_values(count, examples)}: too many for "
        f"class labels, of which {MAX_LABELS:,} are allowed. Amounts need a number column, and no event."
    )


def _vectors_as_text(column: str) -> InputError:
    return InputError(
        f"Column {quoted(column)} holds lists of numbers that were saved as text. Save the event's probability as a "
        "column of its own and give that as predicted_variables, or save the table as Parquet, which keeps vectors."
    )


def event_required(column: str, values: _RowsByLabel) -> InputError:
    """Returns the error for a column of classes, none of which is named as the event."""
    if not values:
        return InputError(
            f"event is required: {column} has only missing values. Say which value the model predicts, or for "
            "amounts set task to regression. If the outcomes are not known yet, also set labels_pending."
        )
    return InputError(f"event is required: {column} has {values_found(values)}. Say which one the model predicts.")


def check_labels(
    labels: pd.DataFrame, roles: Roles, settings: AssessSettings, *, only_0_and_1: bool = False
) -> list[Finding]:
    """Raises if the labels contradict the settings. Returns notes on what is only unusual.

    `only_0_and_1` says that every prediction is exactly 0 or 1.
    """
    found = {name: _values_of(name, labels, roles, settings) for name in roles.label_columns}
    responses, decisions = found.get("response"), found.get("decision")
    is_pending = settings.labels_pending and not responses
    notes, classes = [], _known_classes(responses, roles, settings)
    if decisions is not None and not settings.decision:
        _check_predicted_classes(decisions, classes, roles)
    if responses is not None and not is_pending:
        notes += _check_events(roles.design.response or "", responses, roles, settings)
    if decisions is not None and settings.decision:
        notes += _check_recorded_decisions(roles.predicted[0].name, decisions, settings.favorable_decision)
    elif decisions is not None and responses:
        notes += _check_decisions(decisions, responses, roles)
    elif decisions is not None:
        notes += _check_events(roles.predicted[0].name, decisions, roles, settings)
    elif only_0_and_1 and roles.design.has_one_probability and _zero_and_one_are_other_classes(classes, roles):
        figures = {"event": roles.design.event, "response": roles.design.response or "the response"}
        notes.append(Finding("may_be_classes", figures, Severity.DATA_WARNING, roles.predicted[0].name))
    return notes


def _known_classes(responses: _RowsByLabel | None, roles: Roles, settings: AssessSettings) -> list[str]:
    """Returns the values that are known to be classes. Until the outcomes tell, numbered ones include 0 and 1.

    No other number is assumed, since a score such as a decile would then be taken for classes.
    """
    is_open = (responses is None or settings.labels_pending) and not settings.response_levels
    assumed = ["0", "1"] if is_open and all(map(is_number, roles.events)) else []
    return [*roles.levels, *(responses or ()), *assumed]


def _values_of(name: str, labels: pd.DataFrame, roles: Roles, settings: AssessSettings) -> _RowsByLabel:
    """Returns the rows that have each value of one of `Roles.label_columns`. Raises on values that cannot be there."""
    column, level = roles.label_columns[name], labels[f"{name}_level"]
    if len(spellings := labels[name].dropna().unique()) > MAX_LABELS:
        raise too_many_labels(column.name, len(spellings), [min(filter(None, spellings)), max(spellings)])
    found = _rows_by_label(labels.loc[level != MISSING_LABEL, [name, "rows"]])
    if name == "decision" and settings.decision:
        return found
    if name == "decision" and found and all(map(is_vector_text, found)):
        raise _vectors_as_text(column.name)
    if roles.design.event is None and name == "decision":
        raise InputError(f"{event_required(column.name, found)} {DECISION_REMEDY}")
    if roles.design.event is None:
        raise event_required(column.name, found)
    if settings.response_levels and (level == UNNAMED_LABEL).any():
        outside = values_found(_rows_by_label(labels.loc[level == UNNAMED_LABEL, [name, "rows"]]))
        raise InputError(
            f"{column.name} has {outside}, outside response_levels {listed(map(quoted, roles.levels))}. "
            f"List every value, or leave those rows out with where. {DECISION_REMEDY * (name == 'decision')}".strip()
        )
    return found


def _rows_by_label(labels: pd.DataFrame) -> _RowsByLabel:
    """Returns the rows per value of the first column, with the spellings of one value joined under the commonest."""
    rows = labels.groupby(labels.columns[0])["rows"].sum().sort_values(ascending=False, kind="stable")
    names: dict[float | str, str] = {}
    joined: _RowsByLabel = {}
    for text, count in rows.items():
        name = names.setdefault(label_value(text), text.strip().removesuffix(".0") if is_number(text) else text.strip())
        joined[name] = joined.get(name, 0) + count
    return joined


def _not_among(texts: Iterable[str], others: Iterable[str]) -> list[str]:
    """Returns the texts whose value none of the others has."""
    known = set(map(label_value, others))
    return [text for text in texts if label_value(text) not in known]


def _check_events(column: str, found: _RowsByLabel, roles: Roles, settings: AssessSettings) -> list[Finding]:
    """Raises unless the column has the event. Returns notes on absent events, and on several non-events."""
    absent = _not_among(roles.events, found)
    is_response = column == roles.design.response
    # The first outcomes to arrive may all be the same, but two other values suggest that the event is misspelled.
    may_come_later = is_response and settings.labels_pending and (len(found) == 1 or settings.response_levels)
    if absent == roles.events and not may_come_later:
        values = f"its values are {values_found(found)}" if found else "all its values are missing"
        remedy = (
            " If the outcomes are not known yet, set labels_pending."
            if is_response and not found
            else list_hint(absent)
        )
        raise InputError(f"event {' or '.join(map(quoted, absent))} is not a value of {column}; {values}.{remedy}")
    notes = []
    if absent:
        notes.append(Finding("absent_values", {"setting": "event", "values": absent}, Severity.DATA_WARNING, column))
    others = {value: found[value] for value in _not_among(found, roles.events)}
    if len(others) > 1 and not settings.response_levels:
        notes.append(Finding("event_against_rest", {"event": roles.design.event, "others": others}, subject=column))
    return notes


def _check_recorded_decisions(column: str, found: _RowsByLabel, favorable: list[str]) -> list[Finding]:
    """Raises unless some decision is favourable. Returns notes on absent values, and on several unfavourable ones."""
    absent = _not_among(favorable, found)
    if absent == favorable:
        values = f"its values are {values_found(found)}" if found else "all its values are missing"
        given = " or ".join(map(quoted, absent))
        raise InputError(f"favorable_decision {given} is not a value of {column}; {values}.{list_hint(absent)}")
    others = {value: found[value] for value in _not_among(found, favorable)}
    notes = [Finding("unfavorable_decisions", {"others": others}, subject=column)] if len(others) > 1 else []
    if absent:
        figures = {"setting": "favorable_decision", "values": absent}
        notes.append(Finding("absent_values", figures, Severity.DATA_WARNING, column))
    return notes


def _check_predicted_classes(decisions: _RowsByLabel, classes: list[str], roles: Roles) -> None:
    """Raises if a predicted variable that is read as classes has numbers that are none."""
    column, foreign = roles.predicted[0], _not_among(decisions, classes)
    if column.holds_numbers and foreign:
        raise InputError(
            f"{column.name} has {values_found(decisions)}, which are neither probabilities nor all classes of the "
            f"response. {SCORE_REMEDY} {DECISION_REMEDY} {CLASSES_REMEDY}"
        )
    if any(is_number(text) and 0 < float(text) < 1 for text in foreign):
        raise InputError(
            f"{column.name} is not a number column, so it is read as decisions, but it has "
            f"{values_found(decisions)}. Cast probabilities to a number type."
        )


def _check_decisions(decisions: _RowsByLabel, responses: _RowsByLabel, roles: Roles) -> list[Finding]:
    """Returns a note on decisions that are no value of the response, or raises if no decision is the event either."""
    foreign = {value: decisions[value] for value in _not_among(decisions, [*responses, *roles.levels])}
    if not foreign:
        return []
    column = roles.predicted[0].name
    if _not_among(roles.events, decisions) == roles.events:
        raise InputError(
            f"{column} is not a number column, so it is read as decisions, but it has {values_found(foreign)}, "
            f"while {roles.design.response} has {values_found(responses)}. {DECISION_REMEDY}"
        )
    return [Finding("foreign_decisions", {"values": foreign}, subject=column)]


def _zero_and_one_are_other_classes(classes: list[str], roles: Roles) -> bool:
    """Returns whether 0 and 1 are both classes, and neither is the event, so that they need not be probabilities."""
    return not _not_among(["0", "1"], classes) and len(_not_among(["0", "1"], roles.events)) == 2
