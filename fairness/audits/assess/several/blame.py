"""Makes an error name the model that caused it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from fairness.core.wording import quoted
from fairness.errors import InputError, OutsideError
from fairness.tables.row_errors import RowError

Given = TypeVar("Given")
Outcome = TypeVar("Outcome")


def named(model: str, error: Exception) -> Exception:
    """Returns the error with the model's name. A RowError stays as it is, since the reader may be able to mend it."""
    if isinstance(error, RowError) or not isinstance(error, InputError | OutsideError):
        return error
    renamed = (InputError if isinstance(error, InputError) else OutsideError)(f"Model {quoted(model)}: {error}")
    renamed.__cause__ = error.__cause__
    return renamed


def raise_first(errors: Mapping[str, Exception], models: int) -> None:
    """Raises the first model's error, if any. One that all the models have is about what they share, and names none."""
    for model, error in errors.items():
        is_shared = len(errors) == models > 1 and len(set(map(str, errors.values()))) == 1
        raise error if is_shared else named(model, error)


def for_each(models: Mapping[str, Given], step: Callable[[Given], Outcome]) -> dict[str, Outcome]:
    """Returns what `step` makes of each model, or raises as `raise_first` does."""
    outcomes, errors = {}, dict[str, Exception]()
    for model, given in models.items():
        try:
            outcomes[model] = step(given)
        except (InputError, OutsideError) as error:
            errors[model] = error
    raise_first(errors, len(models))
    return outcomes
