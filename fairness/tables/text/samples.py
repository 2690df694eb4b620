"""Takes a sample of each text file: its first bytes, from which the dialect and the column types are detected."""

import bz2
import gzip
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fairness.core.redaction import redact_text
from fairness.errors import InputError
from fairness.storage.spark_submit import find_file
from fairness.tables import location
from fairness.tables.folders import glob_matches

# A table's files share 1 MB of samples, but each gets at least 64 KB, to show its own dialect.
_SAMPLE_BYTES, _MIN_BYTES_PER_FILE = 1 << 20, 1 << 16
_THREADS = 8
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
# Endings of text files in a compression that only Spark unpacks.
SPARK_COMPRESSIONS = (".deflate", ".zst", ".lz4", ".snappy")
# Up to the last line end, space or comma. Beside the bytes D8 to DF, that may be part of an emoji in UTF-16.
_TO_LAST_SEPARATOR = re.compile(rb".*(?<![\xd8-\xdb])[\n\r ,](?![\xd8-\xdf])", re.DOTALL)


@dataclass(frozen=True)
class FileSample:
    """The first bytes of a file, unpacked. `is_whole` says that `head` is all of it.

    `name` is for messages, and `address` for an engine's reader. `local` is set if Python can read the file too.
    """

    name: str
    address: str
    local: Path | None
    head: bytes
    is_whole: bool


def sample_files(
    files: Sequence[str], fetch_head: Callable[[str, int], tuple[bytes, bool]] | None = None
) -> list[FileSample]:
    """Returns a sample of each file.

    An engine's `fetch_head` is called only for those that Python cannot read. Given a file's address and a size, it
    returns at least that many of the first bytes, and whether those are the whole file.
    """
    size = max(_SAMPLE_BYTES // max(len(files), 1), _MIN_BYTES_PER_FILE)

    def sample(file: str) -> FileSample:
        local = location.local_path(file)
        address = location.spark_path(file) if local else location.escape_glob(file)
        if local and can_read_locally(local):
            with open_unpacked(local) as opened:
                name, head, is_whole = str(local), opened.read(size + 1), True
        elif fetch_head is None:
            raise InputError(f"{redact_text(file)} is packed in a way that only Spark reads. Set engine to spark.")
        else:
            name, local = redact_text(file), None
            head, is_whole = fetch_head(address, size)
        is_whole = is_whole and len(head) <= size
        return FileSample(name, address, local, head if is_whole else _whole_characters(head[:size]), is_whole)

    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(sample, files))


def can_read_locally(path: Path) -> bool:
    """Returns whether `path` is a single file that Python can open and decompress."""
    return path.is_file() and path.suffix.lower() not in SPARK_COMPRESSIONS


def _whole_characters(head: bytes) -> bytes:
    """Returns `head` cut beside a separator and at an even length, so that no encoding has half a character left."""
    end = found.end() if (found := _TO_LAST_SEPARATOR.match(head)) else len(head)
    return head[: end - end % 2]


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Opens a local file for reading bytes, and decompresses it if its name ends in .gz or .bz2."""
    try:
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (EOFError, OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is not a whole compressed file ({error})"
        raise InputError(f"{path} cannot be read: {cause}.") from None


def local_files(table: str) -> list[Path]:
    """Returns the Excel or SAS files that a local file, folder or glob stands for."""
    local = location.local_path(table) or find_file(table)
    found = [local] if local.exists() else glob_matches(str(local))
    files = sorted((file for path in found for file in location.data_files(path)), key=str)
    if not files:
        raise InputError(f"{redact_text(table)} is not on the driver's disk, where Excel and SAS files must be.")
    return files
