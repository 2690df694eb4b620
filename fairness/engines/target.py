"""Where a new table is written, and the guards that keep it off its input and off other people's files."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from fairness.core.redaction import redact_text
from fairness.core.wording import quoted
from fairness.engines.choice import SparkNeed
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.storage.uris import is_uri, plain_path
from fairness.tables import location
from fairness.tables.schema import ColumnType, Schema

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2"}


def spark_need_of_target(name: str, setting: str = "scored_table") -> SparkNeed | None:
    """Returns why only Spark can write the table of this name, or None if the local engine can."""
    shown = f"{setting} {quoted(redact_text(name))}"
    if location.is_catalog_name(name):
        return SparkNeed(shown, "has no slash or file ending, and is taken for a catalog table")
    if not location.is_on_this_machine(name):
        return SparkNeed(shown, "is a remote path")
    return SparkNeed(shown, "is an ORC table") if location.format_of_name(name) == "orc" else None


@dataclass(frozen=True)
class Target(ABC, Generic[Opened]):
    """The path or catalog name that `setting` gives, and whether a table that is there may be replaced."""

    name: str
    replace: bool
    setting: str = "scored_table"

    def check(self, source: Opened) -> None:
        """Raises if the table could not be written, or would overwrite `source`. It reads no rows."""
        if self._format in ("excel", "sas"):
            raise InputError(f"{self.setting} cannot be an Excel or SAS file. Name a .csv or .parquet file.")
        files = self._existing_files(source)
        if self._is_named_by(source) or (files and self._reads_any(source, list(map(canonical, files)))):
            raise InputError(f"{self._shown} is, holds or lies in the input. Name another.")
        self._refuse_to_replace_in_place(files)
        if files is not None and not self.replace:
            raise InputError(f"{self._shown} exists. Set replace to overwrite it.")
        is_folder = not (self._in_catalog or (self._local and self._local.is_file()))
        if is_folder and any(not Path(file).name.startswith("part-") for file in files or []):
            raise InputError(f"{self._shown} holds files that Spark did not write. Move them.")

    def write(self, table: Opened) -> None:
        """Writes `table`. A local table that is being replaced stays until the new one is complete."""
        self._check_columns(table.schema)
        self._write(table)

    @abstractmethod
    def _write(self, table: Opened) -> None:
        """Writes a table whose columns the format can hold."""

    @abstractmethod
    def _reads_any(self, source: Opened, files: list[Path]) -> bool:
        """Returns whether `source` is read from any of these files, whose paths are canonical."""

    def _existing_files(self, source: Opened) -> list[str] | None:
        """Returns the files that a local target has now, or None if it does not exist."""
        if self._local is None or not self._local.exists():
            return None
        everything: Iterable[Path] = [self._local] if self._local.is_file() else self._local.rglob("*")
        return [str(path) for path in everything if path.is_file() and not _is_bookkeeping(path)]

    def _is_named_by(self, source: Opened) -> bool:
        """Returns whether the target has the source's name, or lies within the source's folder."""
        given = source.source["name"]
        if self._in_catalog:
            return given.replace("`", "").lower() == self.name.replace("`", "").lower()
        target = canonical(str(self._local or self.name))
        return source.source["kind"] == "path" and target.is_relative_to(canonical(given))

    def _refuse_to_replace_in_place(self, files: list[str] | None) -> None:
        """Raises if a remote path has `files` already. Only a local one can be replaced without a gap."""
        if files and not self._in_catalog and self._local is None:
            raise InputError(
                f"{self._shown} exists, and Spark would delete it before writing the new one. "
                "Name a new place for each run, such as one with the date, or delete that one first."
            )

    def _check_columns(self, schema: Schema) -> None:
        """Raises if the target's format cannot hold these columns."""
        if self._format == "csv":
            for name, kind, type_name in zip(schema.names, schema.types, schema.type_names, strict=True):
                if kind is ColumnType.COMPLEX and type_name != "binary":
                    raise InputError(
                        f"{self._shown} cannot hold the column {quoted(name)} of type {type_name}. "
                        "Name a .parquet or .jsonl file."
                    )
        elif twins := [name for name, count in Counter(map(str.lower, schema.names)).items() if count > 1]:
            raise InputError(f"{self._shown} cannot hold several columns named {quoted(twins[0])}. Rename all but one.")

    def _open_text_file(self, draft: Path) -> pa.NativeFile:
        """Opens the draft of a CSV or JSON file, with the compression that the target's name promises."""
        return pa.output_stream(str(draft), _COMPRESSIONS.get(Path(self.name).suffix.lower()))

    @property
    def _shown(self) -> str:
        return f"{self.setting} {redact_text(self.name)}"

    @property
    def _format(self) -> str:
        return location.format_of_name(self.name) or "parquet"

    @property
    def _separator(self) -> str:
        """The character between the fields of a CSV file."""
        return "\t" if self.name.lower().endswith((".tsv", ".tab")) else ","

    @property
    def _in_catalog(self) -> bool:
        return location.is_catalog_name(self.name)

    @property
    def _local(self) -> Path | None:
        """The target's path on this machine, or None if it is remote or in the catalog."""
        if self._in_catalog or not location.is_on_this_machine(self.name):
            return None
        return Path(plain_path(self.name) or self.name).expanduser().resolve()


def canonical(uri: str) -> Path:
    """Returns one spelling for a path or URI, so that two names for the same file compare equal."""
    if not is_uri(uri):
        return Path(uri).resolve()
    parts = urlsplit(uri)
    path = unquote(parts.path)
    return Path(path).resolve() if parts.scheme == "file" else Path(parts.netloc, path.lstrip("/"))


def _is_bookkeeping(path: Path) -> bool:
    """Returns whether a file is a marker or checksum that Spark or the system leaves beside the data."""
    return (
        path.name in ("_SUCCESS", ".DS_Store")
        or path.name.startswith(("_committed", "_started"))
        or (path.name.startswith(".") and path.suffix == ".crc")
    )
