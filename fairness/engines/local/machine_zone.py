"""Moves times to and from this machine's time zone, which is also that of a Spark session unless it is set."""

import time

import pyarrow as pa
import pyarrow.compute as pc

# Clocks change only at a full quarter of an hour, so one look-up serves all the times within one.
_MINUTES_PER_LOOKUP = 15


def utc_offsets(instants: pa.Array) -> pa.Array:
    """Returns how far this machine's clock is ahead of UTC at each instant, as a duration in seconds."""
    rounded = pc.floor_temporal(instants.cast(pa.timestamp("us")), _MINUTES_PER_LOOKUP, "minute")
    seconds = pc.dictionary_encode(rounded.cast(pa.timestamp("s")).cast(pa.int64()))
    offsets = [time.localtime(second).tm_gmtoff for second in seconds.dictionary.to_pylist()]
    return pa.array(offsets, pa.duration("s")).take(seconds.indices)


def as_clock_times(times: pa.Array) -> pa.Array:
    """Returns what this machine's clock shows at each instant. Times without a zone stay as they are."""
    return pc.add(times.cast(pa.timestamp("us")), utc_offsets(times)) if times.type.tz else times


def as_instants(times: pa.Array) -> pa.Array:
    """Returns the instants at which this machine's clock shows the times. Times with a zone stay as they are."""
    if times.type.tz:
        return times
    # The offset depends on the instant that is sought, so a first guess at that comes first.
    guess = pc.subtract(times, utc_offsets(times))
    return pc.subtract(times, utc_offsets(guess)).cast(pa.timestamp("us", "UTC"))
