"""Tells a path from a catalog name, and a file's format from its name. Starts no JVM."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairness.core.provenance import SourceRecord
from fairness.core.redaction import redact_text
from fairness.core.wording import listed
from fairness.errors import InputError
from fairness.storage.spark_submit import is_submitted
from fairness.storage.uris import is_uri, plain_path

_FORMATS = {
    "orc": "orc",
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("csv", "tsv", "tab", "txt"), "csv"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("xlsx", "xlsm", "xls"), "excel"),
    **dict.fromkeys(("sas7bdat", "xpt"), "sas"),
}
_OTHER_FILE_ENDINGS = ("xlsb", "ods", "zip", "gz")
_CATALOG_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`))*")
_GLOB_CHARACTER = re.compile(r"([*?\[\]{}\\])")


def is_catalog_name(table: str) -> bool:
    """Returns whether `table` is a name such as `db.loans`, and neither looks like a file nor is one."""
    ending = table.rpartition(".")[2].lower() if "." in table else ""
    looks_like_file = ending in _FORMATS or ending in _OTHER_FILE_ENDINGS
    return bool(_CATALOG_NAME.fullmatch(table)) and not looks_like_file and local_path(table) is None


def is_glob(table: str) -> bool:
    """Returns whether `table` has a character that Hadoop takes for a pattern, such as `*`."""
    return _GLOB_CHARACTER.search(table) is not None


def under_connect() -> bool:
    """Returns whether Spark runs behind Spark Connect. PySpark sets the second variable for such a session."""
    return bool(os.environ.get("SPARK_REMOTE")) or "SPARK_CONNECT_MODE_ENABLED" in os.environ


def is_on_this_machine(path: str) -> bool:
    """Returns whether Spark would take `path` to be on this machine's disk.

    With Hadoop's settings, a bare path is the cluster's. Under Spark Connect, even file:// is the server's.
    """
    if under_connect():
        return False
    return plain_path(path) is not None if is_uri(path) else "HADOOP_CONF_DIR" not in os.environ


def local_path(table: str) -> Path | None:
    """Returns the absolute path of `table` if it exists on this machine and Spark sees the same disk."""
    if (plain := plain_path(table)) is None:
        return None
    path = Path(plain).expanduser()
    return path.absolute() if path.exists() and not under_connect() else None


def path_source(table: str, file_format: str) -> SourceRecord:
    """Returns the provenance of a file, folder or glob."""
    return {"kind": "path", "name": redact_text(str(local_path(table) or table)), "format": file_format}


def spark_path(table: str) -> str:
    """Returns `table` as Spark's readers need it: a local path becomes an absolute, escaped `file://` URI.

    The JVM has a working folder of its own, and takes `[` in a real file's name for a pattern.
    """
    path = local_path(table)
    if path is None:
        return table
    refuse_hidden_file(table, path)
    return "file://" + escape_glob(str(path))


def refuse_hidden_file(table: str, path: Path) -> None:
    """Raises an InputError if `path` is a file in which Spark would find no rows because of its name."""
    if path.is_file() and path.name.startswith(("_", ".")):
        raise InputError(f"Spark skips files whose names start with '_' or '.'. Rename {table}.")


def escape_glob(path: str) -> str:
    """Returns `path` with a backslash before each character that Hadoop would take for a pattern."""
    return _GLOB_CHARACTER.sub(r"\\\1", path)


def data_files(path: Path) -> Iterator[Path]:
    """Yields the files at or under `path` that Spark would read, which leaves out hidden and bookkeeping files."""
    if not path.is_dir():
        yield path
        return
    for entry in path.iterdir():
        if not is_hidden(entry.name):
            yield from data_files(entry)


def is_hidden(name: str) -> bool:
    """Returns whether a file or folder of this name is bookkeeping, one of Excel's locks, or still being copied."""
    return name.startswith((".", "~$")) or name.endswith("._COPYING_") or (name.startswith("_") and "=" not in name)


def format_of_name(file: str) -> str | None:
    """Returns the format that a file's ending shows, such as csv for `a.tsv.gz`, or None."""
    name = re.sub(r"\.(gz|bz2|deflate|zst|lz4|snappy)$", "", file.lower())
    return _FORMATS.get(name.rpartition(".")[2])


def named_format(name: str) -> str:
    """Returns the format that the setting `format` means. A file ending, such as xlsx, serves as a name."""
    return _FORMATS.get(name.lower(), name.lower())


def format_of_files(table: str, files: Iterable[str]) -> str:
    """Returns the one format that the names of a table's files show, or raises an InputError."""
    examples = {format_of_name(file): file.rpartition("/")[2] for file in files}
    if not examples:
        raise InputError(f"{table} holds no data files.")
    if len(examples) > 1:
        raise InputError(f"{table} holds files of several kinds, such as {listed(sorted(examples.values()))}.")
    (kind,) = examples
    if kind is None:
        raise InputError(
            f"The name {examples[None]} does not tell its format. Set format to parquet, orc, csv, json, excel or sas."
        )
    return kind


def check_location(table: str, file_format: str | None) -> None:
    """Raises if `table` does not exist or has no clear format, so that a mistake needs no wait for a JVM."""
    path = local_path(table)
    if path is not None:
        # Iceberg and Delta tables have files of several kinds, and the reader deals with them.
        if file_format is None and not any((path / folder).is_dir() for folder in ("metadata", "_delta_log")):
            format_of_files(table, map(str, data_files(path)))
        return
    # With a cluster's settings, a bare path may be on the cluster's file system.
    on_cluster = under_connect() or is_submitted() or "HADOOP_CONF_DIR" in os.environ
    if not (on_cluster or is_catalog_name(table) or ":" in table or is_glob(table)):
        raise InputError(f"table {table} does not exist. The working folder is {Path.cwd()}.")
