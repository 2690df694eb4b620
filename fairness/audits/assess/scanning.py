"""Makes a table's first scan, with the pass before it that a score needs, or the one after it for numbered classes."""

from dataclasses import replace

from fairness.audits.assess.engines import Engine
from fairness.audits.assess.scan.counts import BAD_PREDICTION, Counts, Scanner, table_changed
from fairness.audits.assess.scan.roles import PredictionColumns, Roles, assign_roles
from fairness.audits.assess.score_scale import ScoreRange, ScoreScale
from fairness.audits.assess.settings import AssessSettings
from fairness.core.logs import log_step
from fairness.core.text_values import label_value
from fairness.core.wording import quoted
from fairness.engines.reader import Opened
from fairness.errors import InputError

# The cube of a larger score would overflow.
_MAX_SCORE = 1e100


def first_scan(
    engine: Engine[Opened], table: Opened, settings: AssessSettings, predictions: PredictionColumns
) -> Scanner:
    """Returns the scanner with the sums of all rows."""
    roles = assign_roles(table.schema, settings, predictions)
    if settings.score:
        scanner = _scan_scores(engine, table, roles, settings)
    else:
        scanner = engine.first_scan(table, roles, settings)
        if settings.top or not _may_hold_classes(scanner.counts):
            return scanner
        as_decisions = replace(roles.design, hard_decisions=True, single_precision=False)
        scanner = engine.first_scan(table, replace(roles, design=as_decisions), settings)
    scanner.counts = replace(scanner.counts, scans=scanner.counts.scans + 1)
    return scanner


def _scan_scores(engine: Engine[Opened], table: Opened, roles: Roles, settings: AssessSettings) -> Scanner:
    """Reads the range of the scores, which says where their cells and cutoffs lie, and then scans the table."""
    log_step("Finding the range of the scores")
    (column,) = roles.predicted
    found = engine.score_range(table, column) or ScoreRange(0, 0, whole=True)
    if abs(largest := max(found.low, found.high, key=abs)) > _MAX_SCORE:
        raise InputError(
            f"score {quoted(column.name)} has the value {largest:.3g}, which is too large to add up. "
            "If it stands for a missing score, leave those rows out with where."
        )
    sign = 1 if settings.higher_score_means == "event" else -1
    scale = ScoreScale.of(found, sign, settings.roc_step, single_precision=roles.design.single_precision)
    scanner = engine.first_scan(table, replace(roles, design=replace(roles.design, scale=scale)), settings)
    (low, high), cells = scale.oriented_range, scanner.counts.cells
    if (cells["low"] < low).any() or (cells["high"] > high).any():
        raise table_changed()
    return scanner


def _may_hold_classes(counts: Counts) -> bool:
    """Returns whether the one predicted variable has values outside 0 to 1, whose extremes are both classes."""
    roles = counts.roles
    outside = counts.totals[counts.totals["cell"] == BAD_PREDICTION]
    if not roles.design.has_one_probability or outside.empty:
        return False
    responses = counts.labels["response"].dropna().unique() if roles.response else ()
    return {outside["low"].min(), outside["high"].max()} <= set(map(label_value, [*responses, *roles.levels]))
