"""Picks round values at which to cut a number or a date into ranges. A date is the number yyyymmdd."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise

import numpy as np

from fairness.stats.estimate import FloatArray

# The search cuts near these quantiles. Models often fail at the extremes, so each end gets a narrow range.
COARSE = (0.03, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.97)
# The ends of a slice that was found may then move to cuts near these.
FINE = (0.005, 0.0125, *(step / 40 for step in range(1, 40)), 0.9875, 0.995)
# A cut may move this share of the way to the next quantile, in order to be rounder.
_LEEWAY = 0.4

Rounding = Callable[[float, float, float], float]
"""Returns the roundest value above its first argument and at most its third, near its second."""


def round_number(above: float, near: float, at_most: float) -> float:
    """Returns the multiple of the largest step, of 1 or 5 times a power of ten, that lies in (above, at_most]."""
    if above < 0 <= at_most:
        return 0.0
    largest = math.floor(math.log10(max(abs(above), abs(at_most))))
    for step in (Decimal(digit).scaleb(power) for power in range(largest, largest - 16, -1) for digit in (5, 1)):
        below = math.floor(Decimal(near) / step)
        fits = [cut for cut in (float(step * below), float(step * (below + 1))) if above < cut <= at_most]
        if fits:
            return min(fits, key=lambda cut: abs(cut - near))
    return near


def round_date(above: float, near: float, at_most: float) -> float:
    """Returns the first day of a year, or else of a quarter or a month, that lies in (above, at_most], or `near`."""
    for months in (12, 3, 1):
        for day in (near, at_most):
            year, month = divmod(int(day) // 100, 100)
            start = year * 10_000 + ((month - 1) // months * months + 1) * 100 + 1
            if above < start <= day:
                return float(start)
    return near


def cuts_near(values: FloatArray, quantiles: tuple[float, ...], rounding: Rounding) -> list[float]:
    """Returns rising cuts, each of which starts a range. Where there are few values, each gets a range of its own.

    `values` are finite and sorted.
    """
    unique = np.unique(values)
    distinct = unique.tolist()
    if len(distinct) <= len(quantiles) + 1:
        return [rounding(below, value, value) for below, value in pairwise(distinct)]
    cuts = set()
    for before, quantile, after in zip((0, *quantiles), quantiles, (*quantiles[1:], 1), strict=False):
        shares = (quantile - _LEEWAY * (quantile - before), quantile, quantile + _LEEWAY * (after - quantile))
        low, near, high = (float(values[int(share * len(values))]) for share in shares)
        if low < near:
            cuts.add(rounding(low, near, high))
            continue
        # A value that many rows share, such as 0, is cut off on both sides.
        place = int(np.searchsorted(unique, near))
        for start in range(max(place, 1), min(place + 2, len(distinct))):
            is_above_tie = start > place
            limit = max(high, distinct[start]) if is_above_tie else distinct[start]
            if low == high or is_above_tie:
                cuts.add(rounding(distinct[start - 1], distinct[start], limit))
    rising = sorted(cuts)
    # Two cuts with no value between them are one.
    _, firsts = np.unique(np.searchsorted(values, rising), return_index=True)
    return [rising[first] for first in firsts]
