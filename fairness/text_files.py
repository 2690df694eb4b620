"""Reads the small text files that settings name."""

import codecs

from fairness.errors import InputError
from fairness.submission import find_file


def read_text(path: str) -> str:
    """SAS saves programs in UTF-8 or in Windows' Latin-1, and Notepad also in UTF-16."""
    try:
        content = find_file(path.strip()).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    # Files joined end to end bring their byte-order marks along.
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
