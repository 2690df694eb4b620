"""Recognises the files of Delta, Hudi and Iceberg tables, which must not be read as plain files.

These formats keep deleted and outdated rows in their data files. Only the table's log says which files are current.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from fairness.core.redaction import redact_text
from fairness.errors import InputError

DATA_FORMATS = ("parquet", "orc", "avro")
# What each format keeps in the table's top folder.
_MARKERS = {"delta": "_delta_log", "hudi": ".hoodie", "iceberg": "metadata/*.metadata.json*"}
# Each look at a remote folder is a request. A table's top folder is among the shallowest.
_MAX_REMOTE_FOLDERS = 30
Holds = Callable[[str, str], bool]
"""Returns whether a folder has an entry that matches a glob."""


def refuse_local_files_of_a_table(table: str, files: Iterable[Path], file_format: str | None) -> None:
    """Raises an InputError if some of the `files` of the path or glob `table` are part of a versioned table."""
    resolve = cache(Path.resolve)
    paths = (str(file.resolve() if file.is_symlink() else resolve(file.parent) / file.name) for file in files)
    folders = _folders_above(paths, file_format)
    _refuse_tables(table, folders, folders, lambda folder, marker: any(Path(folder).glob(marker)))


def refuse_remote_files_of_a_table(table: str, files: Iterable[str], file_format: str | None, holds: Holds) -> None:
    """Does what `refuse_local_files_of_a_table` does for the URIs `files`, with only a few looks at their folders."""
    folders = _folders_above(files, file_format)
    _refuse_tables(table, _likeliest_tops(folders), folders, holds)


def _refuse_tables(table: str, tops: list[str], folders: list[str], holds: Holds) -> None:
    """Raises an InputError if one of `tops`, which are among the `folders` above the data, is a table's top folder."""
    for folder in tops:
        for kind, marker in _MARKERS.items():
            if (kind != "iceberg" or f"{folder}/data" in folders) and holds(folder, marker):
                raise InputError(
                    f"{redact_text(table)} has files of the {kind.title()} table {redact_text(folder)}. Read as plain "
                    "files, they would include deleted and outdated rows. Give that folder as table with "
                    f"format={kind}, or the table's catalog name, and pick partitions with where."
                )


def _folders_above(files: Iterable[str], file_format: str | None) -> list[str]:
    """Returns every folder that holds, at any depth, one of `files` that a table could own. The shallowest first."""
    if file_format not in (None, *DATA_FORMATS):
        return []
    folders: set[str] = set()
    for file in (file for file in files if file_format or file.endswith(DATA_FORMATS)):
        folder = file.rpartition("/")[0]
        while folder and not folder.endswith(("/", ":")) and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))


def _likeliest_tops(folders: list[str]) -> list[str]:
    """Returns the folders that may be a table's top, which a partition folder with siblings is not."""
    at_depth = Counter(folder.count("/") for folder in folders)
    tops = [folder for folder in folders if "=" not in folder.rpartition("/")[2] or at_depth[folder.count("/")] == 1]
    return tops[:_MAX_REMOTE_FOLDERS]
