"""Opens a local file, unpacking it if its name says so."""

import bz2
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fairness.errors import InputError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (EOFError, OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is not a whole compressed file ({error})"
        raise InputError(f"{path} cannot be read: {cause}.") from None
