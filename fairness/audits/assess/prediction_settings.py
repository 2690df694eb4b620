"""The forms in which `event` and `top` may be written, and which ways of giving the predictions go together."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BeforeValidator

from fairness.core.settings import Text, as_list
from fairness.core.wording import listed, quoted

if TYPE_CHECKING:
    from fairness.audits.assess.settings import AssessSettings

# The values of `favorable` that are for amounts, and the side of a cutoff that each one stands for.
AMOUNT_SIDES = {"higher": "event", "lower": "non_event"}
SCORE_REMEDY = "For a score on its own scale, give the column as score, with higher_score_means and cutoff."
DECISION_REMEDY = "For decisions as they were recorded, give the column as decision, with favorable_decision."
CLASSES_REMEDY = "For predicted classes, list them all in response_levels."


def list_hint(values: Iterable[str]) -> str:
    """Returns a sentence to append if a value that was not found may be several, written with commas."""
    return " To give several, repeat the flag or use a list." if any("," in value for value in values) else ""


def _one_or_several(value: object) -> object:
    """Returns a single value as it is, also if it came as a list of one."""
    values = as_list(value)
    if not values:
        raise ValueError("give one value or more, or leave it out")
    return values[0] if len(values) == 1 else values


def _checked_top(text: str) -> str:
    """Returns a share such as `20%` or a count such as `500`, without spaces."""
    text = text.strip()
    if share := re.fullmatch(r"([0-9]{0,3}\.?[0-9]{1,20})\s*%", text):
        if not 0 < Fraction(share[1]) <= 100:
            raise ValueError(f"{quoted(text)} is not a share above 0% and up to 100%")
        return f"{share[1]}%"
    if not re.fullmatch("[0-9]{1,15}", text) or int(text) == 0:
        raise ValueError(f"{quoted(text)} is neither a share, such as 20%, nor a number of rows, such as 500")
    return str(int(text))


Events = Annotated[Text | list[Text] | None, BeforeValidator(_one_or_several)]
Top = Annotated[Text, AfterValidator(_checked_top)]


def contradictions(settings: "AssessSettings") -> Iterator[str]:
    """Yields a sentence for each way in which the settings of the predictions contradict each other."""
    given = [name for name in ("predicted_variables", "score", "decision") if getattr(settings, name)]
    if len(given) > 1:
        yield f"{listed(given)} each say where the predictions are. Keep one."
    if not given and settings.way_of_scoring == "NONE":
        yield (
            "predicted_variables is required: the columns that hold the predictions. "
            "Or give a score or a decision, or model_table, code or sql to make them."
        ) + (
            f" If {quoted(settings.response)} holds the decisions to assess, give it as decision instead of response, "
            "with favorable_decision instead of event."
            if settings.response
            else ""
        )
    for name, needed, what in (
        ("higher_score_means", "score", "the column of scores"),
        ("score", "higher_score_means", "does a high score predict the event or the non_event?"),
        ("favorable_decision", "decision", "the column of decisions"),
        ("decision", "favorable_decision", "the value or values that are good for the person"),
        ("top_within", "top", "the share or number of rows to take"),
        ("labels_pending", "response", "the column in which the outcomes will arrive"),
    ):
        if getattr(settings, name) and not getattr(settings, needed):
            yield f"{name} needs {needed}: {what}{'' if what.endswith('?') else '.'}"
    yield from _of_cutoff(settings)
    yield from _of_amounts(settings)
    if settings.decision:
        yield from _of_decision(settings)


def _of_cutoff(settings: "AssessSettings") -> Iterator[str]:
    has_cutoff = "cutoff" in settings.model_fields_set
    if settings.top and has_cutoff:
        yield "top and cutoff each say which rows are selected. Keep one."
    if settings.decision and (has_cutoff or settings.top):
        yield f"{'top' if settings.top else 'cutoff'} turns scores into decisions, but decision holds them. Keep one."
    if settings.score and not (has_cutoff or settings.top):
        yield "score needs a cutoff in the score's own units, or top for the highest share or count."
    if not settings.score and not 0 <= settings.cutoff <= 1:
        yield f"cutoff is {settings.cutoff:.15g}, but a probability lies between 0 and 1. {SCORE_REMEDY}"


def _of_amounts(settings: "AssessSettings") -> Iterator[str]:
    for_classes = [name for name in ("score", "decision", "top") if getattr(settings, name)]
    if settings.task == "regression" and for_classes:
        yield f"{for_classes[0]} means classification, but task is regression. Give amounts as predicted_variables."
    for_classes += [name for name in ("event", "response_levels") if getattr(settings, name)]
    for_classes += ["task classification"] if settings.task == "classification" else []
    if settings.favorable in AMOUNT_SIDES and for_classes:
        yield (
            f"favorable {settings.favorable} is for amounts, but {for_classes[0]} means a yes or no. "
            "Say whether the event or the non_event is favorable."
        )


def _of_decision(settings: "AssessSettings") -> Iterator[str]:
    if settings.response and settings.favorable is None:
        yield (
            "decision with a response needs favorable: does a favorable_decision predict the event or the non_event? "
            "If the event is a default, an approval predicts the non_event."
        )
    if not settings.response and (settings.event or settings.response_levels or settings.favorable == "non_event"):
        yield (
            "event, response_levels and favorable describe the response, but none is given. "
            "Name the response, or leave them out: favorable_decision says which decisions are good."
        )
