"""Reads SAS data sets and transport files into memory."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from fairness.core.provenance import SourceRecord
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.tables.arrow_columns import from_pandas
from fairness.tables.driver_files import check_cells, check_size, translate_damage_errors
from fairness.tables.in_memory import MemoryTable
from fairness.tables.request import ReadRequest

# A transport file is made of records of this size.
_RECORD_BYTES = 80
_DATA_SET_HEADERS = (b"HEADER RECORD*******MEMBER  HEADER RECORD", b"HEADER RECORD*******MEMBV8  HEADER RECORD")


def read_sas(files: Sequence[Path], source: SourceRecord, request: ReadRequest) -> MemoryTable:
    """Returns the needed columns of all `files` as one table."""
    tables, names = [], list[str]()
    for path in files:
        table, file_names = _read_file(path, request.text_options.encoding, request.is_needed)
        names = names or file_names
        # SAS ignores the letter case of names.
        spelled = {name.upper(): name for name in names}
        if unshared := sorted(set(spelled) ^ {name.upper() for name in file_names}):
            raise InputError(
                f"{files[0]} and {path} have different columns: only one has {listed(map(quoted, unshared))}."
            )
        tables.append(table.rename(columns={name: spelled[name.upper()] for name in file_names}))
        check_cells(path, sum(table.size for table in tables))
    rows = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return MemoryTable(from_pandas(rows), source, names)


def _read_file(path: Path, encoding: str | None, is_needed: Callable[[str], bool]) -> tuple[pd.DataFrame, list[str]]:
    """Returns one file's needed columns, with empty texts as missing, and the names of all its columns."""
    import pyreadstat

    check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        is_transport = file.read(_RECORD_BYTES).startswith(b"HEADER RECORD")
    reader: Callable[..., tuple[pd.DataFrame, pyreadstat.metadata_container]]
    reader = pyreadstat.read_xport if is_transport else pyreadstat.read_sas7bdat
    with translate_damage_errors(path, "a SAS data set"):
        if is_transport:
            _check_transport(path)
        for candidate in (encoding,) if encoding else (None, "WINDOWS-1252"):
            try:
                metadata = reader(str(path), metadataonly=True, encoding=candidate)[1]
                needed = [name for name in metadata.column_names if is_needed(name)] or metadata.column_names[:1]
                check_cells(path, (metadata.number_rows or 0) * len(needed))
                table = reader(str(path), usecols=needed, encoding=candidate)[0]
                break
            except UnicodeDecodeError:
                # A transport file does not record its encoding.
                if candidate:
                    raise
    if metadata.number_rows not in (None, 0, len(table)):
        raise InputError(f"{path} is cut short: it has {len(table):,} of its {metadata.number_rows:,} rows.")
    for name in table.select_dtypes("object"):
        table[name] = table[name].where(table[name] != "")
    return table, metadata.column_names


def _check_transport(path: Path) -> None:
    """Raises if a transport file holds several data sets, or ends within a row.

    The format records no row count, but pads its last record of 80 bytes with blanks after a whole row.
    """
    import pyreadstat

    content = path.read_bytes()
    if sum(map(content.count, _DATA_SET_HEADERS)) > 1:
        raise InputError(f"{path} holds several data sets. Export the one to assess by itself.")
    widths = pyreadstat.read_xport(str(path), metadataonly=True, encoding="ISO-8859-1")[1].variable_storage_width
    start = content.find(b"HEADER RECORD*******OBS") + _RECORD_BYTES
    spare = (len(content) - start) % sum(widths.values())
    if len(content) % _RECORD_BYTES or content[len(content) - spare :].strip(b" "):
        raise InputError(f"{path} is cut short: it ends within a row.")
