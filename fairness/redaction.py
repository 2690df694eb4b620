"""Keeps passwords and keys out of everything that is printed, saved or logged."""

import re
from collections.abc import Mapping
from typing import Any

_HIDDEN = "***"
_SECRET_WORD = r"password|passwd|pwd|secret|token|credential|signature|(?:api|access|account|private)[._-]?key"
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}|(?:^|\.)sas(?:\.|$)", re.IGNORECASE)
# Digits and a slash are a port, whatever `@` the path holds.
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)(?![0-9]+/)(?:[^\s/]+|[^\s@]+)(?=@)")
_URL_PARAMETER = re.compile(rf"([?&;](?:[\w.-]*(?:{_SECRET_WORD})[\w.-]*|sig)=)[^&;\s'\"]+", re.IGNORECASE)


def redact_text(text: str) -> str:
    return _URL_PARAMETER.sub(rf"\1{_HIDDEN}", _URL_PASSWORD.sub(rf"\1{_HIDDEN}", text))


def redact(value: Any) -> Any:
    """A copy of JSON-like settings without their secrets."""
    if isinstance(value, Mapping):
        return {key: _HIDDEN if _SECRET_NAME.search(key) else redact(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value


def without_secrets(message: str, options: Mapping[str, str]) -> str:
    """Another program's message, which may repeat the options that it was given."""
    for name, value in options.items():
        if value and _SECRET_NAME.search(name):
            message = message.replace(value, _HIDDEN)
    return redact_text(message)
