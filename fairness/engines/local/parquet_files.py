"""Streams Parquet files. As on Spark, the first file decides the columns, and the others are matched to it by name."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fairness.core.provenance import SourceRecord
from fairness.core.redaction import redacted_message
from fairness.core.wording import quoted
from fairness.engines.local.folders import LocalFolder
from fairness.engines.local.table import BATCH_ROWS, LocalTable
from fairness.errors import InputError
from fairness.tables import parquet_types
from fairness.tables.arrow_batches import enlarged
from fairness.tables.arrow_types import converted, describe_type, time_zones
from fairness.tables.request import ReadRequest
from fairness.tables.schema import ColumnType, Schema, TextOrigin

# Without a buffer, Arrow loads a column's whole row group, which may be the whole file.
_BUFFER_BYTES = 1 << 20
# Plain text takes 4 bytes for each value's length alone, so a column that takes less is coded nearly throughout.
_MAX_CODED_BYTES_PER_ROW = 4
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


@dataclass(frozen=True)
class _Column:
    """A column of the table, with its type in the first file or among the partitions, and the type it is read in."""

    name: str
    stored: pa.DataType
    kind: pa.DataType | None
    is_partition: bool = False


def read_parquet(folder: LocalFolder, source: SourceRecord, request: ReadRequest) -> LocalTable:
    """Returns the table of the folder's files. Only their footers are read now."""
    # Spark passes over empty files too, which some writers leave behind.
    places = [place for place, path in enumerate(folder.files) if path.stat().st_size] or [0]
    with _opened(folder.files[places[0]]) as first:
        fields, written, rows = parquet_types.stored_schema(first), _spark_types(first), first.metadata.num_rows
    for place in places[1:]:
        with _opened(folder.files[place]) as file:
            rows += file.metadata.num_rows
    columns = _columns(fields, written, folder)

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = {f"c{position}": columns[position] for position in positions}
        for column in wanted.values():
            if column.kind is None:
                raise InputError(parquet_types.unreadable_type_problem(column.name, column.stored))
        # Many small files would otherwise each cost the consumer's overhead for a batch.
        return enlarged((batch for place in places for batch in _read_file(folder, place, wanted)), BATCH_ROWS // 4)

    names = [column.name for column in columns]
    described = [
        describe_type(
            column.kind or pa.string(), ColumnType.TIMESTAMP if column.is_partition else ColumnType.LOCAL_TIMESTAMP
        )
        for column in columns
    ]
    vectors = {name for name, kind in written.items() if kind.endswith(".VectorUDT")}
    type_names = ["vector" if name in vectors else shown for name, (_, shown) in zip(names, described, strict=True)]
    zones = {name: zone for name, zone in time_zones(fields).items() if request.is_needed(name)}
    text = TextOrigin(partitions=folder.text_partitions)
    return LocalTable(Schema(names, [kind for kind, _ in described], type_names, text, zones), source, batches, rows)


def _columns(fields: pa.Schema, written: dict[str, str], folder: LocalFolder) -> list[_Column]:
    """Returns the first file's columns and then the partitions. A partition replaces a column of the same name."""
    columns: dict[str, _Column] = {}
    for field in fields:
        if field.name.lower() in columns:
            raise InputError(f"{folder.name} has several columns named {quoted(field.name)}. Rename all but one.")
        is_interval = written.get(field.name) == "interval day to second"
        kind = pa.duration("us") if is_interval else parquet_types.read_type(field.type)
        columns[field.name.lower()] = _Column(field.name, field.type, kind)
    for field in folder.partitions.schema:
        columns[field.name.lower()] = _Column(field.name, field.type, field.type, is_partition=True)
    if not columns:
        raise InputError(f"{folder.name} is empty.")
    return list(columns.values())


def _spark_types(file: pq.ParquetFile) -> dict[str, str]:
    """Returns the types or classes that Spark noted if it wrote the file. Parquet has no vectors or intervals."""
    fields = json.loads((file.metadata.metadata or {}).get(_SPARK_SCHEMA, "{}")).get("fields", [])
    types = {field["name"]: field["type"] for field in fields}
    return {name: kind if isinstance(kind, str) else kind.get("class", "") for name, kind in types.items()}


def _read_file(folder: LocalFolder, place: int, wanted: dict[str, _Column]) -> Iterator[pa.RecordBatch]:
    """Yields the batches of one of the folder's files. A column that it lacks is null."""
    path = folder.files[place]
    with _opened(path) as file:
        metadata, fields = file.metadata, _matching_fields(parquet_types.stored_schema(file), wanted, folder.name)
    names = [field.name for field in fields.values()]

    def values(key: str, batch: pa.RecordBatch) -> pa.Array:
        column = wanted[key]
        if column.is_partition:
            value = folder.partitions[column.name][place]
            if value.type != pa.string():
                return pa.repeat(value, len(batch))
            code = pa.scalar(0 if value.is_valid else None, pa.int32())
            return pa.DictionaryArray.from_arrays(pa.repeat(code, len(batch)), [value.as_py() or ""], safe=False)
        return (
            converted(batch.column(fields[key].name), column.kind)
            if key in fields
            else pa.nulls(len(batch), column.kind)
        )

    with _opened(path, metadata, _coded_text_columns(metadata, names)) as file:
        rows = 0
        for batch in file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
            rows += len(batch)
            yield pa.RecordBatch.from_arrays([values(key, batch) for key in wanted], list(wanted))
        if rows != metadata.num_rows:
            raise pa.ArrowInvalid(f"it has {rows:,} of its {metadata.num_rows:,} rows")


def _matching_fields(fields: pa.Schema, wanted: dict[str, _Column], folder: str) -> dict[str, pa.Field]:
    """Returns a file's field for each wanted column that it has values for, or raises if their types do not fit."""
    matches = {}
    for key, column in wanted.items():
        found = [] if column.is_partition else [field for field in fields if field.name.lower() == column.name.lower()]
        if len(found) > 1:
            raise InputError(f"{folder} has several columns named {quoted(column.name)}. Rename all but one.")
        if found and found[0].type != pa.null():
            if found[0].type != column.stored and not _fits(found[0].type, column):
                raise InputError(parquet_types.mixed_types_problem(column.name, folder, column.stored, found[0].type))
            matches[key] = found[0]
    return matches


def _fits(stored: pa.DataType, column: _Column) -> bool:
    """Returns whether values of another type, `stored`, can be read in the column's, on Spark too and without loss."""
    kind, wider = parquet_types.read_type(stored), column.kind
    if kind is None or wider is None or parquet_types.is_nanos(stored) != parquet_types.is_nanos(column.stored):
        return False
    if pa.types.is_duration(stored) or pa.types.is_duration(column.stored):
        return False
    if pa.types.is_timestamp(kind) and pa.types.is_timestamp(wider):
        return bool(kind.tz) == bool(wider.tz)
    if pa.types.is_decimal(kind) and pa.types.is_decimal(wider):
        return bool(0 <= wider.scale - kind.scale <= wider.precision - kind.precision)
    if pa.types.is_integer(kind) and pa.types.is_integer(wider):
        return bool(kind.bit_width <= wider.bit_width)
    return kind == wider or (wider == pa.float64() and kind in (pa.int8(), pa.int16(), pa.int32(), pa.float32()))


def _coded_text_columns(metadata: pq.FileMetaData, names: Sequence[str]) -> list[int]:
    """Returns the positions of those named columns that are text, and are stored as codes into a dictionary.

    For any other, such as an ID, Arrow would build a dictionary that grows with the row group.
    """

    def is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
        is_small = chunk.total_uncompressed_size < _MAX_CODED_BYTES_PER_ROW * chunk.num_values + _BUFFER_BYTES
        return is_small and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)

    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    texts = (
        at for at, column in enumerate(metadata.schema) if column.path in names and column.logical_type.type == "STRING"
    )
    return [at for at in texts if all(is_coded(group.column(at)) for group in groups)]


@contextmanager
def _opened(path: Path, metadata: pq.FileMetaData | None = None, coded: Sequence[int] = ()) -> Iterator[pq.ParquetFile]:
    """Opens a file for streaming, and turns what Arrow raises of it within the block into an InputError."""
    problem = "it is not a Parquet file, or is cut short"
    try:
        with pq.ParquetFile(
            path,
            metadata=metadata,
            read_dictionary=coded,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            # In nanoseconds, the customary end date 9999-12-31 would overflow.
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        ) as file:
            problem = ""
            yield file
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = redacted_message(error, 200).rstrip(".")
        problem = cause if getattr(error, "errno", None) else problem or f"it is damaged: {cause}"
        raise InputError(f"file://{path} cannot be read: {problem}.") from error
