"""Keeps a key that a server takes in the body of a request out of what is saved."""

import json
import re

from fairness.core.redaction import names_a_secret, register_secret

# A field of a JSON object whose value is text. The request is not parsed, since a broken one may hold a key too.
_TEXT_FIELD = re.compile(r'(?P<field>"(?P<name>[\w.-]+)"\s*:\s*)(?P<value>"(?:[^"\\]|\\.)*")')
_OTHER_NAMES = ("key", "auth", "authorization")
_PLACEHOLDERS = ('"{text}"', '"{texts}"', '"{texts_in_lists}"')


def without_keys(request: str) -> str:
    """Returns the request with *** in place of each key.

    Example:
        >>> without_keys('{"text": "{text}", "apiKey": "hush", "max_tokens": 5}')
        '{"text": "{text}", "apiKey": "***", "max_tokens": 5}'
    """
    return _TEXT_FIELD.sub(lambda found: f'{found["field"]}"***"' if _is_key(found) else found[0], request)


def register_keys(request: str) -> None:
    """Has each key in a valid request hidden from now on, since a server's error may repeat it."""
    for found in filter(_is_key, _TEXT_FIELD.finditer(request)):
        register_secret(json.loads(found["value"]))


def _is_key(found: re.Match[str]) -> bool:
    is_named_so = names_a_secret(found["name"]) or found["name"].lower() in _OTHER_NAMES
    return is_named_so and found["value"] not in _PLACEHOLDERS
