"""Chart axes with round ticks, and the reading and formatting of the numbers on them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from fairness.core.wording import format_number

MISSING = "\N{EN DASH}"
# Keeps floating-point error from adding a tick, or from choosing a larger step.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Scale:
    """A linear axis that runs from its first tick to its last."""

    ticks: list[float]

    def percent(self, value: float) -> float:
        """Returns how far along the axis a value lies, from 0 to 100. A value beyond an end is put at that end."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(min(max((value - low) / (high - low), 0), 1) * 100, 2)

    def labels(self, number_format: str) -> list[tuple[float, str]]:
        """Returns each tick's position and text. The format only decides whether they are percentages or points."""
        times, unit = {"%": (100, "%"), "P": (100, "")}.get(number_format[-1:], (1, ""))
        return [(self.percent(tick), f"{tick * times:,.10g}{unit}") for tick in self.ticks]


def round_scale(values: Iterable[float], max_steps: int = 5) -> Scale:
    """Returns an axis that covers the finite values, in steps of 1, 2, 2.5 or 5 times a power of ten.

    Reference: Heckbert (1990), "Nice numbers for graph labels", in Graphics Gems.
    """
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    if math.isclose(low, high):
        low, high = (min(low, 0), max(high, 0)) if low else (0, 1)
    rough = (high - low) / max_steps
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 2.5, 5, 10) if power * times >= rough * (1 - _TOLERANCE))
    first, last = math.floor(low / step + _TOLERANCE), math.ceil(high / step - _TOLERANCE)
    return Scale([position * step for position in range(first, last + 1)])


def floats(rows: pd.DataFrame, column: str | None) -> list[float]:
    """Returns a column as floats. All are NaN if `column` is None, or the table lacks it."""
    return rows[column].astype(float).tolist() if column in rows else [math.nan] * len(rows)


def format_cell(value: float, number_format: str) -> str:
    """Returns a number in this format, or a dash if it is missing."""
    return MISSING if pd.isna(value) else format_number(value, number_format)
