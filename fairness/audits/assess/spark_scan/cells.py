"""The SQL for a row's cell. `scan.cell_numbers` defines the numbers.

It uses `floor` and bit operations where it can, because ANSI mode checks every cast and sum of whole numbers.
"""

from collections import defaultdict

from fairness.audits.assess.scan import cell_numbers as scale
from fairness.audits.assess.scan.cell_numbers import (
    CELL_BITS,
    POSITION_BITS,
    ROUNDING,
    SUM_DECIMALS,
    CellPlan,
    Window,
    cutoffs_of,
)
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.score_scale import Grid
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import Design
from fairness.engines.spark.sql_text import literal

# Spark's fastest hash table looks only at a key's low bits, which are all zero in a wide cell's number, and on a clash
# it tries one neighbour. So rows are grouped by a *slot*: the number without its cleared bits, doubled to leave that
# neighbour free. A leading 1 records how many bits were dropped.
_LEADING_ONE = 1 << CELL_BITS
_UNSHIFTED = f"shiftleft(shiftright(slot, 1), {CELL_BITS + 2} - length(bin(slot)))"
CELL_OF_SLOT = f"if(slot < 0, slot, {_UNSHIFTED} ^ {_LEADING_ONE}L)"
# Beyond this many levels with cells of their own, looking a key up in a set is faster than comparing it with each.
_MAX_SEPARATE_TESTS = 16


def score_sql(design: Design) -> str:
    """Returns SQL for `Term.SCORE`, from the predicted variables `p0`, `p1`, ..."""
    score = f"p{design.event_position}"
    if design.summed_positions:
        total = " + ".join(f"p{position}" for position in design.summed_positions)
        score = _as_stored_sql(design, f"rint(({total}) * 1e{SUM_DECIMALS}D) / 1e{SUM_DECIMALS}D")
    if design.has_probabilities:
        return f"least(greatest({score}, 0D), 1D)"
    return score if design.sign > 0 else f"(0D - {score})"


def fraction_of_range_sql(design: Design, score: str) -> str:
    """Returns SQL for where a classifier's score lies in its range, from 0 to 1."""
    if design.scale is None:
        return score
    distance, spread = f"({score} - {design.scale.center!r}D)", f"{design.scale.spread!r}D"
    squeezed = f"signum({distance}) * (1D - {spread} / ({spread} + abs({distance})))"
    start, length = design.scale.squeezed_range
    return f"least(greatest(({squeezed} - {start!r}D) / {length!r}D, 0D), 1D)"


def meets_sql(design: Design, cutoff: float) -> str:
    """Returns SQL for whether the cutoff predicts the score `p` as the event."""
    return f"p >= {float(design.as_stored(cutoff))!r}D"


def finest_cell_sql(roles: Roles, settings: AssessSettings) -> str:
    """Returns SQL for the number of the finest cell of the score `p`."""
    if not roles.design.classifies:
        size = f"ln(1D + least(abs(p), {scale.AMOUNT_CAP!r}D) * {scale.AMOUNT_UNIT!r}D)"
        return f"{scale.AMOUNT_OFFSET}L + bigint(signum(p) * {size} * {scale.AMOUNT_SCALE!r}D)"

    design = roles.design

    def cutoffs_met(grid: Grid) -> str:
        # Rounding must not make this too low.
        return _steps_up_to(design, grid, "p", f"floor(p * {(1 + ROUNDING) / grid.step!r}D)")

    cutoffs = cutoffs_of(roles, settings)
    steps = [*map(cutoffs_met, cutoffs.grids), *(["int(p > 0.5D)"] if cutoffs.after_half else [])]
    steps += [f"int({meets_sql(design, cutoff)})" for cutoff in cutoffs.singles]
    if own := design.scale:
        given = f"least(greatest(p0, {own.low!r}D), {own.high!r}D)"
        edge = _steps_up_to(design, own.grid, given, f"floor({given} / {own.grid.step!r}D + 0.5D)")
        steps.append(f"({edge} - {own.first - 1}L)" if own.sign > 0 else f"({own.last}L - {edge})")
    p = fraction_of_range_sql(design, "p")
    position = f"floor((sqrt(sqrt({p})) - sqrt(sqrt(1D - {p})) + 1D) * {scale.PROBABILITY_SCALE!r}D)"
    return f"shiftleft({' + '.join(steps)}, {POSITION_BITS}) | {position}"


def _steps_up_to(design: Design, grid: Grid, score: str, at_most: str) -> str:
    """Returns SQL for the number of whole steps in a score, from SQL for a number that is right or one too high."""
    cutoff = f"{at_most} * {float(grid.fraction.numerator)!r}D / {float(grid.fraction.denominator)!r}D"
    return f"if({score} < {_as_stored_sql(design, cutoff)}, {at_most} - 1, {at_most})"


def _as_stored_sql(design: Design, number: str) -> str:
    """Returns SQL for a number at the scores' precision, so that a 32-bit 0.7 meets a cutoff of 0.7."""
    return f"double(float({number}))" if design.single_precision else number


def bits_sql(plan: CellPlan, variable: int, key: str, *, hashed: bool) -> str:
    """Returns SQL for how many bits the plan clears in one grouping set, whose level is in the column `key`."""
    levels_by_bits = defaultdict(list)
    for (at, level), bits in plan.level_bits.items():
        if at == variable and bits != plan.default_bits:
            levels_by_bits[bits].append(f"xxhash64({literal(level)})" if hashed else literal(level))
    tests = [(bits, level) for bits, levels in levels_by_bits.items() for level in levels]
    if len(tests) > _MAX_SEPARATE_TESTS:
        tests = [(bits, ", ".join(levels)) for bits, levels in levels_by_bits.items()]
    # At most one test is true, and its exclusive or turns the default into the level's own number.
    changes = (f" ^ if({key} IN ({levels}), {plan.default_bits ^ bits}, 0)" for bits, levels in tests)
    return f"{plan.default_bits}{''.join(changes)}"


def in_window_sql(window: Window) -> str:
    """Returns SQL for whether the cell `fine` lies in the window.

    This one test is nearly always false, whereas the processor could not predict the first half of a BETWEEN.
    """
    return f"(fine < {window.start}L) != (fine < {window.stop}L)"


def cell_and_slot_sql(number: str, window: Window) -> list[str]:
    """Returns the columns `cell` and `slot`, from SQL for a cell number and the columns `bits` and `in_window`.

    A row that is not assessed keeps its negative `fine` in both.
    """
    cleared = f"if(in_window, least(bits, {window.bits}), bits)" if window.width else "bits"
    return [
        f"if(fine < 0, fine, shiftleft(shiftright({number}, {cleared}), {cleared})) AS cell",
        f"if(fine < 0, fine, shiftleft(shiftright({number} | {_LEADING_ONE}L, {cleared}), 1)) AS slot",
    ]
