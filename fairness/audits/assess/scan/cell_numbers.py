"""How a score becomes the number of its cell. Both engines compute the same number, one in SQL and one in NumPy.

The number never falls as the score rises. Its high bits count the cutoffs at or below the score, so no cell reaches
across one. Its low bits are the score's position on a very fine scale, and clearing some of them makes wider cells.

    probability p:  position = (p^(1/4) - (1 - p)^(1/4) + 1) * 2^40
    score s:        as a probability, with p = ScoreScale.fraction_of_range(s)
    amount a:       position = 2^45 + sign(a) * ln(1 + 1e9 |a|) * 2^36

Fourth roots give narrow cells near 0 and 1, as a logit would, at a fraction of a logarithm's cost.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import CALIBRATION_STEP
from fairness.stats.estimate import IntArray

POSITION_BITS = 46
# With up to 14,200 cutoffs above the position, every cell number is under 2 to this power.
CELL_BITS = POSITION_BITS + 14
PROBABILITY_SCALE = 2.0**40
# The cap keeps the logarithm under 512, so the offset keeps every position positive.
AMOUNT_UNIT, AMOUNT_CAP, AMOUNT_SCALE, AMOUNT_OFFSET = 1e9, 1e200, 2.0**36, 2**45
# A probability may lie this far outside [0, 1] through rounding, as that of a 32-bit float.
ROUNDING = 1e-6
# The probabilities of several events are added to this many decimals, so that 0.1 + 0.7 meets a cutoff of 0.8.
SUM_DECIMALS = 14

# Numbers of low bits to clear. With none, all but the very closest scores have a cell each.
FINEST = 0
# This leaves 1,024 cells for probabilities, and cells that are 3% wide for amounts.
STANDARD = 31
# The widths that are tried in turn where there are very many groups. The last has one cell between two cutoffs.
COARSENINGS = (*(STANDARD + more for more in (0, 1, 2, 3, 4, 6)), POSITION_BITS)


@dataclass(frozen=True)
class Window:
    """The cell numbers from `start` to before `stop`, in which no more than `bits` are cleared, to locate a median."""

    start: int = 0
    stop: int = 0
    bits: int = STANDARD

    @property
    def width(self) -> int:
        """The number of positions in the window. The bits above a position count cutoffs, and are no part of it."""
        return (self.stop - self.start) % (1 << POSITION_BITS)

    def narrowed(self, cells: IntArray, bits: IntArray) -> IntArray:
        """Returns each cell number with its `bits` low bits cleared, or with fewer if it lies in the window."""
        masks = np.left_shift(-1, bits)
        masks[np.flatnonzero((cells >= self.start) & (cells < self.stop))] |= -1 << self.bits
        return np.bitwise_and(cells, masks, out=masks)


@dataclass(frozen=True)
class CellPlan:
    """How wide the cells of a scan are, as the number of low bits that it clears in a cell number.

    `level_bits` has that number by a grouping set's position and a level's key. Any other level has `default_bits`.
    `expected_cells` is roughly how many cells the scan will fill, if that is known.
    """

    default_bits: int = STANDARD
    level_bits: Mapping[tuple[int, str], int] = field(default_factory=dict)
    window: Window = Window()
    expected_cells: float = math.inf

    def bits_of(self, variable: int, level: str) -> int:
        return self.level_bits.get((variable, level), self.default_bits)


@dataclass(frozen=True)
class Cutoffs:
    """The scores at which a new cell must start: those of some grids, some single ones, and perhaps just above 0.5.

    The edges of a score's `Design.scale` come on top of these.
    `after_half` is set where a score of exactly 0.5 makes the other class the likelier one.
    """

    grids: list[Grid]
    singles: list[float]
    after_half: bool


def cutoffs_of(roles: Roles, settings: AssessSettings) -> Cutoffs:
    """Returns `counts.exact_cutoffs` in the form that is cheapest to test for each row."""
    if roles.design.scale:
        return Cutoffs([], [settings.cutoff], after_half=False)
    roc, calibration = Grid(settings.roc_step), Grid(CALIBRATION_STEP)
    return Cutoffs(
        grids=[roc] if set(calibration.cutoffs) <= set(roc.cutoffs) else [roc, calibration],
        singles=[] if settings.cutoff in roc.cutoffs else [settings.cutoff],
        after_half=not roles.event_wins_ties and len(roles.predicted) == 1,
    )
