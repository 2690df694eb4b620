"""Says how large a difference a search could have missed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fairness.audits.slices.residuals import allowing_for_skew
from fairness.stats.estimate import FloatArray
from fairness.stats.skew import WIDENING

# A slice must beat the best of the chance ones, whose score is seldom above this.
_CHANCE_SCORE = 4
# The search and the test may each miss one slice in twenty. With uneven cuts, four in five are found at least.
_MARGIN = float(ndtri(0.95))


@dataclass(frozen=True)
class Spread:
    """How the metric's values vary among all the rows that it counts.

    Attributes:
        searched_skewness: The skewness as the search sees it, with the weights and in its direction.
        efficiency: Kish's effective size over the number of rows, which is 1 without weights.
        is_signed: Whether values may be negative. If not, a slice with a higher mean is taken to vary more as well.
    """

    mean: float
    deviation: float
    skewness: float
    searched_skewness: float
    efficiency: float
    is_rate: bool
    is_signed: bool

    def deviation_at(self, mean: FloatArray) -> FloatArray:
        """Returns the standard deviation to expect of rows with this mean."""
        if self.is_rate:
            return np.asarray(np.sqrt(np.maximum(mean * (1 - mean), 0)))
        if self.is_signed or not self.mean:
            return np.full(len(mean), self.deviation)
        return self.deviation * np.maximum(mean / self.mean, 1)


def smallest_sure_share(min_rows: int, searched: int) -> float:
    """Returns the share of the rows from which a slice nearly always has `min_rows` among the searched ones."""
    share = (min_rows + 2.5 * math.sqrt(min_rows)) / searched
    step = 10.0 ** (math.floor(math.log10(share)) - 1)
    return round(math.ceil(share / step) * step, 12)


@np.errstate(divide="ignore", invalid="ignore")
def detectable_difference(
    spread: Spread, share: float, searched: int, cost: float, blur: float, tail: float, sign: int
) -> float:
    """Returns the least difference at which a slice with this share of the rows is found in four of five runs.

    It is infinite if none is enough. The difference must reach z standard errors as the search or the test reckons
    them, plus a margin for its own sampling error. There are at least as many held-out rows as `searched` ones.

    Cuts may fit a slice badly, and the search then sees it mixed with other rows. A slice that takes the share w of
    one number is seen either as that narrow range alone, with w of the rows, or with its other conditions between
    coarse cuts, with about share * blur / w of them. The smaller of the two is at most sqrt(share * blur).

    Args:
        cost: That of the costliest slice.
        blur: The share of the rows that coarse cuts may take in for a narrow range.
        tail: The chance that one limit of an interval is wrong.
        sign: 1 for a slice that is higher than the rest, and -1 for one that is lower.
    """
    cover = max(share, math.sqrt(share * blur))
    inside, outside = (searched * spread.efficiency * part for part in (cover, 1 - cover))
    if outside <= 0 or not (spread.is_rate or spread.deviation > 0):
        return math.inf
    if spread.is_rate:
        largest = 1 - spread.mean if sign > 0 else spread.mean
    else:
        largest = 1000 * spread.deviation if spread.is_signed or sign > 0 else spread.mean
    differences = largest * np.geomspace(1e-7, 1, 4000)
    own, pooled = (spread.deviation_at(spread.mean + sign * differences * part) for part in (1, share))
    purity = share / cover
    mixed = purity * own**2 + (1 - purity) * (spread.deviation**2 + purity * differences**2)
    own_error = np.sqrt(mixed / inside + spread.deviation**2 / outside)
    pooled_error = pooled * math.sqrt(1 / inside + 1 / outside)
    seen = np.maximum(purity * differences - _MARGIN * own_error, 0)
    skewness = spread.searched_skewness * (1 - 2 * cover) / math.sqrt(searched * cover * (1 - cover))
    stands_out = allowing_for_skew((seen / pooled_error) ** 2, np.array(skewness)) >= cost + _CHANCE_SCORE
    widening = 1 + WIDENING * abs(spread.skewness) / math.sqrt(inside)
    to_confirm = -ndtri(tail / 2) * (pooled_error if spread.is_rate else own_error * widening)
    is_enough = stands_out & (seen > to_confirm)
    return float(differences[is_enough.argmax()]) if is_enough.any() else math.inf
