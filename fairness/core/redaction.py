"""Keeps passwords and keys out of everything that is printed, saved or logged."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from fairness.core.wording import shortened

_HIDDEN = "***"
_SECRET_WORD = r"password|passwd|pwd|secret|token|credential|signature|(?:api|access|account|private)[._-]?key"
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}|(?:^|\.)sas(?:\.|$)", re.IGNORECASE)
# These settings say where a key is kept, and do not hold it.
_NOT_SECRET = ("api_key_env", "api_key_header")
_SECRET_VARIABLE = re.compile(rf"password|secret|(?:{_SECRET_WORD}|credentials|(?:^|_)(?:pass|pw))$", re.IGNORECASE)
# Digits and a slash after the colon are a port and a path, even if that path holds an `@`.
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)(?![0-9]+/)(?:[^\s/]+|[^\s@]+)(?=@)")
_ORACLE_PASSWORD = re.compile(r"(jdbc:oracle:\w+:[^/@\s]+/)\S+(?=@)", re.IGNORECASE)
_URL_PARAMETER = re.compile(
    rf"([?&;](?:(?>[\w.-]*?(?:{_SECRET_WORD}))[\w.-]*+|sig)=|[,(:]password=)(?:\{{(?:[^}}]|\}}\}})*\}}|[^&;\s'\"]+)",
    re.IGNORECASE,
)
# A shorter secret is hidden only where it stands by itself: it may well be part of an innocent word.
_MIN_LENGTH_TO_HIDE_ANYWHERE = 10
_registered_secrets: set[str] = set()


def names_a_secret(variable: str) -> bool:
    """Returns whether the name of an environment variable or job parameter suggests that it holds a secret.

    PWD by itself does not: it is the working folder.
    """
    return variable != "PWD" and _SECRET_VARIABLE.search(variable) is not None


def register_secret(value: str) -> None:
    """Makes `redact_text` hide this value from now on, also where a message has escaped or percent-encoded it."""
    spellings = (value, value.strip(), repr(value)[1:-1], quote(value, safe=""), quote_plus(value), unquote(value))
    _registered_secrets.update(spelling for spelling in spellings if spelling.strip())


def redact_text(text: str) -> str:
    """Returns the text with *** in place of each registered secret, and of passwords and keys in URLs."""
    for secret in sorted(_registered_secrets, key=len, reverse=True):
        anywhere = len(secret) >= _MIN_LENGTH_TO_HIDE_ANYWHERE
        pattern = re.escape(secret) if anywhere else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
        text = re.sub(pattern, _HIDDEN, text)
    for address_part in (_URL_PASSWORD, _ORACLE_PASSWORD, _URL_PARAMETER):
        text = address_part.sub(rf"\1{_HIDDEN}", text)
    return text


def redacted_message(error: BaseException | str, most: int) -> str:
    """Returns an error's message on one line of at most `most` characters, without secrets.

    Secrets are hidden before the text is cut, since cutting could leave half of one.
    """
    return shortened(redact_text(" ".join(str(error).split())), most)


def redact(value: Any) -> Any:
    """Returns a copy of JSON-like settings with *** in place of their secrets."""
    if isinstance(value, Mapping):
        return {key: _redact_entry(key, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value


def _redact_entry(name: str, value: Any) -> Any:
    """Returns one setting or option without secrets. Names of notes, such as Signature, and of models mark none."""
    if name in ("notes", "models") and isinstance(value, Mapping):
        return {heading: redact(text) for heading, text in value.items()}
    return _HIDDEN if value is not None and _is_secret(name) else redact(value)


def without_secrets(message: str, options: Mapping[str, str]) -> str:
    """Returns another program's message without any of the secret `options` that the program was given."""
    for name, value in options.items():
        if value and _is_secret(name):
            message = message.replace(value, _HIDDEN)
    return redact_text(message)


def _is_secret(name: str) -> bool:
    """Returns whether the name of a setting or a reader's option says that its value is a secret."""
    return name not in _NOT_SECRET and _SECRET_NAME.search(name) is not None
