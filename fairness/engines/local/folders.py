"""Lists the files of a local folder or glob, and types its partition columns as Spark does."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa

from fairness.core.redaction import redact_text
from fairness.errors import InputError
from fairness.storage.uris import plain_path
from fairness.tables import folders, location
from fairness.tables.table_formats import refuse_local_files_of_a_table


@dataclass(frozen=True)
class LocalFolder:
    """A file, folder or glob on this machine.

    Attributes:
        name: The path without secrets, for messages.
        files: The absolute paths of the data files, in order. There is at least one.
        partitions: A row for each file, and a column for each name=value partition. Times have no zone.
        text_partitions: The partition columns that stay text, because a type would change `01`, `1.10` or `1D`. It
            says of each whether all its values are numbers.
    """

    name: str
    files: list[Path]
    partitions: pa.Table
    text_partitions: Mapping[str, bool]


def open_folder(table: str, file_format: str | None = None) -> LocalFolder:
    """Returns the LocalFolder for a path or a glob.

    Raises:
        InputError: There are no files, their layout is mixed, or they are part of a Delta, Hudi or Iceberg table.
    """
    name, roots = redact_text(table), folders.local_roots(table)
    if not roots:
        location.check_location(table, file_format)
        raise InputError(f"{name}: Path does not exist: file:{Path(plain_path(table) or table).absolute()}.")
    files = folders.files_under(table, roots)
    if not files:
        raise InputError(f"{name} holds no data files.")
    refuse_local_files_of_a_table(table, files, file_format)
    if (file_format or location.format_of_name(next(iter(files)).name)) in ("excel", "sas"):
        # These formats have no partitions on Spark, whose driver reads them.
        files = dict.fromkeys(files, "")
    else:
        location.refuse_hidden_file(table, roots[0])
    folders.has_plain_subfolders(table, files.values())
    as_text = folders.text_partitions(files.values())
    rows = [folders.partition_values(file) for file in files.values()]
    texts = {key: [row[key] for row in rows] for key in rows[0]}
    columns = {key: pa.array(values) if key in as_text else _typed(values) for key, values in texts.items()}
    # Selecting no column keeps the number of rows.
    partitions = pa.table(columns) if columns else pa.table({"": pa.nulls(len(files))}).select([])
    return LocalFolder(name, list(files), partitions, as_text)


def _typed(values: list[str | None]) -> pa.Array:
    """Returns a partition's values, which all have one of the `EXACT_FORMS`, in the type that Spark infers."""
    texts, known = pa.array(values), [value for value in values if value is not None]
    if not known:
        return texts
    number, day, _ = folders.EXACT_FORMS
    if number.fullmatch(known[0]):
        is_long = any(not -(2**31) <= int(value) < 2**31 for value in known if "." not in value)
        if any("." in value for value in known):
            # Spark does not widen a 64-bit whole number to a double.
            return texts if is_long else texts.cast(pa.float64())
        return texts.cast(pa.int64() if is_long else pa.int32())
    with suppress(ValueError):
        if day.fullmatch(known[0]):
            return pa.array([value and date.fromisoformat(value) for value in values])
        return pa.array([value and datetime.fromisoformat(value) for value in values])
    return texts
