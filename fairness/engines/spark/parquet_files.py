"""Reads Parquet files, including what Spark does not: nanosecond times, and the time zones that pandas records."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st
from pyspark.sql.pandas.types import from_arrow_type

from fairness.core.wording import backticked
from fairness.engines.spark.errors import SPARK_ERRORS, refuse_row, text_with_causes
from fairness.engines.spark.folders import Folder
from fairness.engines.spark.session import spark_session
from fairness.errors import InputError
from fairness.tables import location, parquet_types
from fairness.tables.driver_files import translate_damage_errors
from fairness.tables.parquet_types import is_nanos

_UNKNOWN_TYPE = (
    "Illegal Parquet type",
    "PARQUET_TYPE_ILLEGAL",
    "PARQUET_TYPE_NOT_",
    "UNSUPPORTED_TIME_TYPE",
    "exceeds max precision",
)
_NARROW = {"tinyint": pa.int8(), "smallint": pa.int16()}
# A file ends with its footer, the footer's length in 4 bytes, and the 4 bytes PAR1.
_FOOTER_LENGTH = " || ".join(f"hex(substring(content, {at}, 1))" for at in (-5, -6, -7, -8))
_FOOTER = f"substring(content, -8 - int(conv({_FOOTER_LENGTH}, 16, 10)))"


def read_parquet(folder: Folder, is_needed: Callable[[str], bool]) -> tuple[DataFrame, dict[str, str]]:
    """Returns the rows, and the time zone of each needed column that has one."""
    try:
        frame = folder.load("parquet", {})
        # Some versions of Spark have a type for nanoseconds that few of their functions take.
        is_plain = not any(kind.startswith("timestamp") and "(" in kind for _, kind in frame.dtypes)
    except SPARK_ERRORS as error:
        if not any(sign in text_with_causes(error) for sign in _UNKNOWN_TYPE):
            raise
        is_plain = False
    if not is_plain:
        frame = _read_with_arrow_schema(folder, is_needed)
    _refuse_overflowing_numbers(folder, frame, is_needed)
    times = [name for name, kind in frame.dtypes if kind == "timestamp" and is_needed(name)]
    # Spark cannot fetch the footer of a remote file of over 2 GB. Its times are then shown in the session's zone.
    with suppress(*SPARK_ERRORS, InputError):
        if times:
            schema = next(_schemas(folder.files()[:1]))
            return frame, {field.name: field.type.tz for field in schema if field.name in times and field.type.tz}
    return frame, {}


def _refuse_overflowing_numbers(folder: Folder, frame: DataFrame, is_needed: Callable[[str], bool]) -> None:
    """Raises if a needed column has 8 or 16 bits in the first file and more in another. Spark would read 300 as 44."""
    narrow = {name.lower(): _NARROW[kind] for name, kind in frame.dtypes if kind in _NARROW and is_needed(name)}
    if not narrow or len(files := folder.files()) == 1:
        return
    # Spark cannot fetch the footer of a remote file of over 2 GB.
    with suppress(*SPARK_ERRORS):
        for field in (field for schema in _schemas(files) for field in schema if field.name.lower() in narrow):
            kind, first = parquet_types.read_type(field.type), narrow[field.name.lower()]
            if field.type != pa.null() and kind and pa.types.is_integer(kind) and kind.bit_width > first.bit_width:
                raise InputError(parquet_types.mixed_types_problem(field.name, folder.name, first, field.type))


def _read_with_arrow_schema(folder: Folder, is_needed: Callable[[str], bool]) -> DataFrame:
    """Returns the rows under a schema that pyarrow reads from the footers, for files that Spark cannot type.

    Nanoseconds are read as whole numbers and converted. A column of a type that Spark lacks stops only a scan that uses
    it.
    """
    files = folder.files()
    schema = next(_schemas(files[:1]))
    needs_nanos = any(is_nanos(field.type) and is_needed(field.name) for field in schema)
    merges = any(name.lower() == "mergeschema" and value.lower() == "true" for name, value in folder.options.items())
    fields = {field.name: field.type for field in schema}
    for other in _schemas(files[1:]) if needs_nanos or merges else ():
        for field in other:
            known = fields.setdefault(field.name, field.type) if merges else fields.get(field.name, field.type)
            # Microseconds that are read as nanoseconds would all fall in January 1970.
            if is_needed(field.name) and is_nanos(known) != is_nanos(field.type):
                raise InputError(parquet_types.mixed_types_problem(field.name, folder.name, known, field.type))
    types = {name: _spark_type(kind) for name, kind in fields.items()}
    readable = [st.StructField(name, kind) for name, kind in types.items() if kind is not None]
    frame = folder.load("parquet", {}, st.StructType(readable))

    def column(name: str) -> Column:
        if name in fields and types[name] is None:
            refusal = refuse_row(parquet_types.unreadable_type_problem(name, fields[name]))
            return refusal.cast("float" if fields[name] == pa.float16() else "string")
        value = sf.col(backticked(name))
        return _time_from_nanos(value, fields[name].tz) if name in fields and is_nanos(fields[name]) else value

    return frame.select(*(column(name).alias(name) for name in dict.fromkeys([*fields, *frame.columns])))


def _time_from_nanos(nanos: Column, zone: str | None) -> Column:
    """Returns nanoseconds since 1970 as an instant if they have a `zone`, and otherwise as a clock time."""
    micros = sf.floor(nanos.cast("decimal(19, 0)") / 1000).cast("long")
    if zone:
        return sf.timestamp_micros(micros)
    seconds = micros.cast("decimal(19, 0)") * sf.expr("0.000001")
    return sf.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'") + sf.make_dt_interval(secs=seconds)


def _spark_type(kind: pa.DataType) -> st.DataType | None:
    """Returns the type as which Spark can read the stored values, or None if there is none."""
    readable = pa.int64() if is_nanos(kind) else parquet_types.read_type(kind)
    if readable is None or "halffloat" in str(kind):
        return None
    try:
        return from_arrow_type(readable, prefer_timestamp_ntz=True)
    except PySparkException:
        return None


def _schemas(files: list[str]) -> Iterator[pa.Schema]:
    """Yields the schema of each file. Spark fetches the footers of those that are not on this machine."""
    remote = []
    for file in files:
        if local := location.local_path(file):
            with translate_damage_errors(local, "a Parquet file"):
                yield _schema(str(local))
        else:
            remote.append(location.escape_glob(file))
    if remote:
        for row in spark_session().read.format("binaryFile").load(remote).selectExpr(_FOOTER).toLocalIterator():
            yield _schema(io.BytesIO(b"PAR1" + row[0]))


def _schema(file: str | io.BytesIO) -> pa.Schema:
    with pq.ParquetFile(file, coerce_int96_timestamp_unit="us") as opened:
        return parquet_types.stored_schema(opened)
