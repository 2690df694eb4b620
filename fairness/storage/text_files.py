"""Reads local text files: checks their size, and turns their bytes into text."""

import codecs
import io
import json
from contextlib import suppress

from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.storage.spark_submit import find_file

MAX_JOB_BYTES = 2_000_000


def decode_text(content: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """Returns the text of the file `name`, and Python's name for its encoding.

    Unless `encoding` is given, that is UTF-8, UTF-16, or else Windows-1252, which Excel and SAS write. Decoding is
    strict: a byte that does not fit raises an InputError, and is never replaced.
    """
    # Statistical detectors, such as charset-normalizer and chardet, misread or refuse ordinary short tables.
    first = encoding or json.detect_encoding(content)
    for used in (first, "cp1252") if first == "utf-8" and not encoding else (first,):
        try:
            text = io.TextIOWrapper(io.BytesIO(content), used, newline="").read()
        except LookupError:
            raise InputError(f"The encoding {quoted(used)} is not known.") from None
        except UnicodeError:
            continue
        # Files joined end to end bring their byte-order marks along.
        return text.replace("\ufeff", ""), codecs.lookup(used).name.removesuffix("-sig")
    raise InputError(f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as UTF-8.")


def read_text(path: str) -> str:
    """Returns the text of a local file, with every kind of line end as a line feed."""
    try:
        content = find_file(path.strip()).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return decode_text(content, path)[0].replace("\r\n", "\n").replace("\r", "\n")


def check_file_size(path: str, limit: int, what: str) -> None:
    """Raises if the file has over `limit` bytes. `what` names the kind of file for the message, as in "a job file"."""
    # The reader reports a file that cannot be opened.
    with suppress(OSError):
        if (size := find_file(path.strip()).stat().st_size) > limit:
            raise InputError(f"{path} has {size:,} bytes, and the limit for {what} is {limit:,}. Is it the right file?")
