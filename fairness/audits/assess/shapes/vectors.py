"""Turns one column of vectors or lists of probabilities into a predicted variable for each level."""

from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.settings import EVENT_REQUIRED, AssessSettings
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import label_value
from fairness.core.wording import listed, quoted
from fairness.engines.nested import nested_functions
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.tables.nested_types import is_list_of_numbers, is_vector

# As many as response_levels takes.
_MAX_LENGTH = 1_000


def unpack_vector(table: Opened, settings: AssessSettings) -> Prepared[Opened]:
    """Returns the table with the columns `name[0]`, `name[1]`, ... if the one predicted variable is a vector.

    A vector of one number stands for that number.
    """
    if len(settings.predicted_variables) != 1:
        return Prepared(table, settings)
    schema, functions, levels = table.schema, nested_functions(table), settings.response_levels
    is_read = settings.way_of_scoring == "NONE"
    position = schema.position(settings.predicted_variables[0], "predicted_variables") if is_read else None
    if position is None or not (is_vector(kind := schema.type_names[position]) or is_list_of_numbers(kind)):
        if levels and not settings.events:
            raise InputError(EVENT_REQUIRED)
        return Prepared(table, settings)
    name, notes = schema.names[position], list[Finding]()
    if levels:
        length, expected = len(levels), f"response_levels has {len(levels):,} values"
    else:
        length = _checked_length(functions.first_length(table, position), name)
        expected = f"its first row has length {length:,}"
        if length > 1:
            levels = [str(place) for place in range(length)]
            notes.append(_note_on_positions(name, levels, settings))
    names = [f"{name}[{place}]" for place in range(length)]
    if taken := next(filter(schema.has, names), None):
        raise InputError(f"The table has both the vector {quoted(name)} and a column {quoted(taken)}. Rename one.")
    rewritten = settings.model_copy(update={"predicted_variables": names, "response_levels": levels})
    return Prepared(functions.with_items(table, position, names, expected), rewritten, tuple(notes))


def _checked_length(length: int | None, name: str) -> int:
    if length is None:
        raise InputError(f"predicted_variables {quoted(name)} has no row with a prediction.")
    if not 0 < length <= _MAX_LENGTH:
        raise InputError(
            f"predicted_variables {quoted(name)} has a row of length {length:,}, but needs one probability for each "
            f"level, of which there may be {_MAX_LENGTH:,}. A row without a prediction needs a null."
        )
    return length


def _note_on_positions(name: str, levels: list[str], settings: AssessSettings) -> Finding:
    """Returns the note that positions stand for the levels 0, 1, 2... Raises if the settings do not fit that."""
    subject = f"predicted_variables {quoted(name)} has {len(levels):,} numbers in each row"
    if settings.task == "regression" or settings.favorable in ("higher", "lower"):
        raise InputError(f"{subject}, but an amount is one number. Give a column that has only that.")
    subject += f", which stand for the levels {listed(levels, most=4)}"
    for event in settings.events:
        if label_value(event) not in map(label_value, levels):
            raise InputError(
                f"{subject}, and event {quoted(event)} is none of them. "
                "List the response's values in response_levels, in the order of the probabilities."
            )
    if len(settings.events) == len(levels):
        raise InputError(f"{subject}. event lists them all, so no row would be a non-event. Leave one out.")
    if settings.events:
        return Finding("positions_as_levels", {"levels": levels}, subject=name)
    if settings.favorable:
        raise InputError(f"{subject}. favorable needs to know which of them is the event: set event, as in event=1.")
    return Finding("first_position_as_event", {"levels": levels}, Severity.DATA_WARNING, subject=name)
