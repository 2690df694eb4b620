"""The sums that an engine's first scan returns, and what the scans that may follow it return."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from fairness.audits.assess.scan.cell_numbers import CellPlan
from fairness.audits.assess.scan.groups import Grouping
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import (
    CALIBRATION_STEP,
    CELL_TERMS,
    OUTCOMES,
    Cells,
    Design,
    SumKey,
    Term,
    add_up,
)
from fairness.errors import InputError, OutsideError
from fairness.stats.estimate import FloatArray, IntArray

# A row that is not assessed has a negative `cell` that says why.
LEFT_OUT = {"missing_prediction": -1, "no_weight": -2, "no_frequency": -3}
BAD_FREQUENCY, BAD_WEIGHT, BAD_RESPONSE = -4, -5, -6
BAD_PREDICTION = -10  # and below: one code for each predicted variable

# For each sum in `Moments`: the power of the term, and the power of the weight.
UNWEIGHTED_POWERS = {"first": (1, 0), "second": (2, 0), "third": (3, 0)}
WEIGHTED_POWERS = {"weighted_second": (2, 1), "reweighted_first": (1, 2), "reweighted_second": (2, 2)}
# The most cells that a first scan may leave in memory.
MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Counts:
    """What an engine's first scan found, as three tables of sums. Keys may repeat within each table.

    Attributes:
        labels: The `rows` per `variable` and value of each of `Roles.label_columns`. The column `<name>_level` has
            the value's position in `Roles.levels_of`, else MISSING_LABEL or UNNAMED_LABEL.
        totals: Every sum per `group`, `outcome` and `cell`, where all assessed rows may share one cell. A sum's column
            is named by its `SumKey` or by `moment_column`. `low` and `high` are the least and greatest score, and a
            regression with a response also has `response_low` and `response_high`.
        cells: The sums of `CELL_TERMS`, `low` and `high` for the assessed rows, per `group`, `outcome` and `cell`.
            Cells are numbered as `cell_numbers` says. A regression's also have the range of the response.
        plan: How wide those cells are.
        scans: How often the table was read for these sums.
    """

    roles: Roles
    grouping: Grouping
    labels: pd.DataFrame
    totals: pd.DataFrame
    cells: pd.DataFrame
    plan: CellPlan
    scans: int = 1

    @cached_property
    def histogram(self) -> tuple[Cells, IntArray]:
        """`cells` as a Summary holds them, and the number of each."""
        return cells_from(self.cells, "group", "cell")


def counts_from(
    roles: Roles, grouping: Grouping, labels: pd.DataFrame, totals: pd.DataFrame, cells: pd.DataFrame, plan: CellPlan
) -> Counts:
    """Returns the Counts of sums whose `totals` and `cells` have `variable` and `level` in place of `group`.

    The spellings of one group may have cells of different widths. They all take the widest.
    """
    levels = list(zip(grouping.spellings["variable"].tolist(), grouping.spellings["level"], strict=True))
    own_bits = pd.Series([plan.bits_of(*level) for level in levels], dtype=np.int64)
    bits, groups = own_bits.groupby(grouping.spellings["group"]).transform("max"), grouping.spellings["group"]

    def spelling(sums: pd.DataFrame) -> IntArray:
        """Returns the position in `levels` of each row's variable and level."""
        codes, texts = pd.factorize(sums["level"])
        pairs, distinct = pd.factorize(codes * len(roles.grouping_sets) + sums["variable"].to_numpy())
        known = {level: position for position, level in enumerate(levels)}
        found = (divmod(pair, len(roles.grouping_sets)) for pair in distinct.tolist())
        return np.asarray(np.take([known[variable, texts[code]] for code, variable in found], pairs), np.int64)

    cells = cells[cells["cell"] >= 0]
    of_cells = spelling(cells)
    numbers = plan.window.narrowed(cells["cell"].to_numpy(np.int64), bits.to_numpy()[of_cells])
    level_bits = {level: each for level, each in zip(levels, bits.tolist(), strict=True) if each != plan.default_bits}
    return Counts(
        roles,
        grouping,
        labels,
        totals.assign(group=groups.to_numpy()[spelling(totals)]),
        cells.assign(group=groups.to_numpy()[of_cells], cell=numbers),
        replace(plan, level_bits=level_bits),
    )


class Scanner(Protocol):
    """An engine's access to a table that it has scanned once. Each method reads the table again."""

    counts: Counts

    def split_cells(self, parents: Cells, keys: IntArray, pieces: FloatArray) -> pd.DataFrame:
        """Returns the sums and score range of each `parent`, `piece` and `outcome`, named as in `Counts.cells`.

        `parent` is a position in `parents`. `keys` are the numbers of the first scan's cells that they lie in.
        """

    def centered_sums(self, centers: dict[SumKey, FloatArray]) -> pd.DataFrame:
        """Returns the rows and each term's moment columns per `group` and `outcome`, around each group's center."""

    def response_values(self, limit: int) -> dict[float, float]:
        """Returns up to `limit` distinct values of a regression's response, with the rows that have each."""


def exact_cutoffs(design: Design, settings: AssessSettings) -> frozenset[float]:
    """Returns the cutoffs at which a scan must start a new cell: of the ROC curve, the calibration and the decision."""
    if design.scale:
        return frozenset([*design.scale.edges, settings.cutoff])
    return frozenset([*Grid(settings.roc_step).cutoffs, *Grid(CALIBRATION_STEP).cutoffs, settings.cutoff])


def moment_column(key: SumKey, moment: str) -> str:
    """Returns the name of the column that holds one of the sums in a term's `Moments`."""
    return f"{key}_{moment}"


def sum_per_group(found: pd.DataFrame, column: str, size: int, index: IntArray | None = None) -> FloatArray:
    """Returns a column summed per `group`, or else per `index`, and `outcome`. Without weights, each row weighs 1."""
    if column in (Term.WEIGHT, Term.WEIGHT_SQUARED) and column not in found:
        column = Term.ROWS
    # SQL sums no values to null, as for the errors of rows that have no response.
    values = np.nan_to_num(found[column].to_numpy(np.float64), posinf=np.inf, neginf=-np.inf)
    index = found["group"].to_numpy(np.int64) if index is None else index
    slots = index * OUTCOMES + found["outcome"].to_numpy(np.int64)
    return add_up(values, slots, size * OUTCOMES).reshape(size, OUTCOMES)


def cells_from(found: pd.DataFrame, owner: str, key: str) -> tuple[Cells, IntArray]:
    """Returns a cell for each value of the columns `owner` and `key`, in that order, and each cell's key.

    The column `owner` becomes `Cells.group`: a group in the first scan, and the parent cell in a later one.
    """
    owners, keys = found[owner].to_numpy(np.int64), found[key].to_numpy()
    order = np.lexsort((keys, owners))
    starts_cell = np.ones(len(found), dtype=bool)
    starts_cell[1:] = (np.diff(owners[order]) != 0) | (np.diff(keys[order]) != 0)
    starts = np.flatnonzero(starts_cell)
    index = np.empty(len(found), dtype=np.int64)
    index[order] = np.cumsum(starts_cell) - 1
    cells = Cells(
        group=owners[order[starts]],
        low=np.minimum.reduceat(found["low"].to_numpy(np.float64)[order], starts),
        high=np.maximum.reduceat(found["high"].to_numpy(np.float64)[order], starts),
        **{term.value: sum_per_group(found, term, len(starts), index) for term in CELL_TERMS},
    )
    return cells, keys[order[starts]]


def too_many_cells() -> InputError:
    """Returns the error for more than `MAX_CELLS` cells, although there is only one between each two cutoffs."""
    return InputError(
        f"At this roc_step the groups need over {MAX_CELLS:,} score cells, which is the limit. "
        "Raise roc_step, or assess fewer variables at a time."
    )


def table_changed() -> OutsideError:
    """Returns the error for two scans that disagree."""
    return OutsideError(
        "The table gave other rows when it was read a second time, so no figure can be trusted. "
        "Assess a snapshot of it, with nothing random in where or in the DataFrame."
    )
