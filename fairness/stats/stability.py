"""The population stability index (PSI) of two histograms, with its sampling error."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chndtrinc, ndtri

from fairness.stats.estimate import ROUNDING, FloatArray

# Thin bins add noise and little else. Each must hold this share of the scores, and this many rows of the smaller side.
_MIN_BIN_SHARE, MIN_BIN_ROWS = 0.05, 10
# With more of the scores than this in one bin, they could move a long way unseen.
MAX_BIN_SHARE = 0.5
# The logarithm of an empty bin is infinite, so it counts as this many rows.
_ROWS_IN_EMPTY_BIN = 0.5
# From here on the root of a noncentral chi-square is as good as normal, and inverting it exactly is slow.
_LARGE_STATISTIC = 1e4


class Stability(NamedTuple):
    """A PSI with its interval and its number of bins. `noise` is the PSI to expect from sampling alone."""

    psi: float
    low: float
    high: float
    noise: float
    bins: int


def population_stability(
    before: FloatArray, after: FloatArray, sizes: tuple[float, float], confidence: float
) -> Stability | None:
    """Returns sum((after - before) ln(after / before)) over merged bins, or None if fewer than two bins remain.

    `before` and `after` are shares in the same bins, and `sizes` the effective numbers of rows behind them. For
    independent samples, PSI / (1 / n1 + 1 / n2) is roughly a noncentral chi-square with one degree of freedom fewer
    than there are bins. The interval inverts that distribution.
    """
    starts = _merged_starts((before + after) / 2, max(_MIN_BIN_SHARE, MIN_BIN_ROWS / min(sizes)))
    if len(starts) < 2:
        return None
    merged = (np.add.reduceat(shares, starts) for shares in (before, after))
    old, new = (np.where(each > 0, each, _ROWS_IN_EMPTY_BIN / size) for each, size in zip(merged, sizes, strict=True))
    psi = float(np.sum((new - old) * np.log(new / old)))
    psi = psi if psi > ROUNDING else 0.0
    unit, degrees_of_freedom, tail = 1 / sizes[0] + 1 / sizes[1], len(starts) - 1, (1 - confidence) / 2
    low, high = (unit * _noncentrality(psi / unit, degrees_of_freedom, below) for below in (1 - tail, tail))
    # Two small samples that happen to agree would otherwise get an upper limit of zero.
    high = max(high, psi, unit * ndtri(tail) ** 2)
    return Stability(psi, low, high, unit * degrees_of_freedom, len(starts))


def _merged_starts(shares: FloatArray, least: float) -> list[int]:
    """Returns where each run of bins starts that holds the share `least`. What is left over joins the last run."""
    starts, held = [0], 0.0
    for position, share in enumerate(shares, 1):
        held += share
        if held >= least - ROUNDING:
            starts.append(position)
            held = 0.0
    return starts[:-1]


def _noncentrality(statistic: float, degrees_of_freedom: int, below: float) -> float:
    """Returns the noncentrality at which a chi-square is under `statistic` with the chance `below`, or else 0."""
    if statistic > _LARGE_STATISTIC:
        return float((math.sqrt(statistic - degrees_of_freedom) - ndtri(below)) ** 2)
    if chdtr(degrees_of_freedom, statistic) <= below:
        return 0.0
    return float(chndtrinc(statistic, degrees_of_freedom, below))
