"""Writes typed values as text in the way that Spark does, so that both engines give a group the same name."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness.tables.arrow_types import decoded

_MICROS_PER_SECOND = 1_000_000
# The seconds since 1970 of 0001-01-03 and 9999-12-29. Python cannot look up a zone's offset beyond them.
_FIRST_SECOND, _LAST_SECOND = -62_135_424_000, 253_402_041_600


def as_spark_writes(values: pa.Array) -> list[str | None]:
    """Returns the text that Spark's `string(x)` gives each value, or None for a null.

    A time with a zone is written as the clock time there. In the hour that comes twice when the clocks go back, the
    second times end in their offset. A time without a zone is written as it is.
    """
    values = decoded(values)
    if not values.null_count:
        return [*_texts(values)]
    texts = iter(_texts(values.drop_null()) if values.null_count < len(values) else ())
    return [next(texts) if is_valid else None for is_valid in values.is_valid().to_pylist()]


def _texts(values: pa.Array) -> list[str]:
    """Returns the text of values of which none is null."""
    kind = values.type
    if pa.types.is_floating(kind):
        return list(map(_as_java_writes, values.to_numpy()))
    if pa.types.is_decimal(kind):
        return [f"{value:f}" for value in values.to_pylist()]
    if pa.types.is_timestamp(kind):
        return _times(values.cast(pa.timestamp("us", kind.tz)).cast(pa.int64()).to_numpy(), kind.tz)
    if pa.types.is_duration(kind):
        return list(map(_interval, values.to_pylist()))
    texts = pc.cast(values, pa.string())
    try:
        return list(texts.to_pylist())
    except UnicodeDecodeError:
        # Nothing makes the writer of a Parquet file keep to UTF-8.
        return [text.decode(errors="replace") for text in texts.view(pa.binary()).to_pylist()]


def _as_java_writes(value: np.floating) -> str:
    """Returns the shortest digits that identify a float or a double, in the form of Java's `Double.toString`.

    Before version 19, Java gives more digits to some floats above ten million, and to some doubles above 10**16.
    """
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(float(value)) < 1e7:
        return np.format_float_positional(value, trim="0")
    digits, _, exponent = np.format_float_scientific(value, min_digits=1).partition("e")
    return f"{digits}E{int(exponent)}"


def _times(micros: np.ndarray, zone: str | None) -> list[str]:
    """Returns the clock times in `zone` of the microseconds since 1970."""
    endings = [""] * len(micros)
    if zone and zone != "UTC":
        rules = _zone_rules(zone)
        seconds = np.clip(micros // _MICROS_PER_SECOND, _FIRST_SECOND, _LAST_SECOND)
        moments = [datetime.fromtimestamp(second, UTC).astimezone(rules) for second in seconds.tolist()]
        micros = micros + np.array([moment.utcoffset() for moment in moments], "timedelta64[us]").astype(np.int64)
        endings = [moment.isoformat()[19:25] if moment.fold else "" for moment in moments]
    clocks = np.datetime_as_string(micros.astype("datetime64[us]")).tolist()
    return [
        # Java writes a sign before a year of five digits.
        "+" * clock[:5].isdigit() + clock.replace("T", " ").rstrip("0").removesuffix(".") + ending
        for clock, ending in zip(clocks, endings, strict=True)
    ]


def _zone_rules(zone: str) -> tzinfo | None:
    """Returns the rules of an Arrow time zone, which is a name or an offset such as `+05:30`."""
    return datetime.strptime(zone, "%z").tzinfo if re.match("[+-]", zone) else ZoneInfo(zone)


def _interval(length: timedelta) -> str:
    """Returns a length of time as a SQL literal."""
    sign, size = "-" * (length < timedelta()), abs(length)
    clock = (datetime.min + size % timedelta(days=1)).strftime("%H:%M:%S.%f").rstrip("0").removesuffix(".")
    return f"INTERVAL '{sign}{size.days} {clock}' DAY TO SECOND"
