"""Turns the errors of a model's own code into short messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from fairness.core.redaction import redact_text
from fairness.core.wording import shortened
from fairness.errors import InputError, OutsideError

MODEL_FAILED = "The model failed"


@contextmanager
def as_input_errors(what: str) -> Iterator[None]:
    """Turns any error that is not the package's own into an InputError that starts with `what`."""
    try:
        yield
    except (InputError, OutsideError, MemoryError):
        raise
    except Exception as error:
        message = shortened(redact_text(" ".join(str(error).partition("Stack trace:")[0].split())), 400)
        raise InputError(f"{what}: {type(error).__name__}: {message}") from error
