"""Turns `top` into a cutoff, or where each job or value of `by` has its own, into a column of decisions."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness.audits.assess.findings.top import top_findings
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.scan.groups import split_key
from fairness.audits.assess.scan.levels import RankedLevel, levels_of
from fairness.audits.assess.scan.pools import axis_named, pool_findings
from fairness.audits.assess.scan.roles import Axis, GroupingSet, PredictionColumns, Roles, assign_roles
from fairness.audits.assess.scan.validation import no_rows
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.top import cells
from fairness.audits.assess.top.cells import ScoreCounts
from fairness.audits.assess.top.rows import TopRows, Windows
from fairness.core.logs import log_step
from fairness.core.wording import quoted
from fairness.engines.additive import add_up
from fairness.engines.batch_columns import BatchColumns
from fairness.engines.marking import with_marks
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.stats.estimate import BoolArray, FloatArray
from fairness.tables.schema import Schema, same_name

Contest = tuple[RankedLevel, ...]
"""The rows that compete for one top, as their level of `by` and of `top_within`, as far as those are set."""
Marks = tuple[BatchColumns, Callable[[pa.RecordBatch], BoolArray]]
"""The columns and the function with which `with_marks` marks the rows that are predicted as the event."""


def select_top(table: Opened, settings: AssessSettings, predictions: PredictionColumns) -> Prepared[Opened]:
    """Returns the table and settings with which the scan gives the highest scores what a high score means."""
    found, marks = find_top(table, settings, predictions, partial(add_up, table))
    if marks is None:
        return found
    name = "selected"
    while any(same_name(name, other) for other in table.schema.names):
        name += "_"
    return replace(found, table=with_marks(table, name, *marks), selected=name)


def find_top(
    table: Opened,
    settings: AssessSettings,
    predictions: PredictionColumns,
    add: Callable[[BatchColumns, Callable[..., ScoreCounts]], ScoreCounts | None],
) -> tuple[Prepared[Opened], Marks | None]:
    """Returns the settings with the cutoff, or where there are several, how to mark the rows. `add` makes a pass."""
    if not settings.top:
        return Prepared(table, settings), None
    roles = assign_roles(table.schema, settings, predictions)
    axes = _axes(table.schema, roles, settings)
    reader = TopRows.of(roles, list(axes.values()), is_score=bool(settings.score))
    empty, scans = ScoreCounts({}, cells.MAX_CELLS, settings.top_count or math.inf), 0

    def count(windows: Windows | None) -> ScoreCounts:
        nonlocal scans
        scans += 1
        log_step("Finding the highest scores")
        if (found := add(reader.columns, partial(reader.count, empty, windows))) is None:
            raise no_rows(settings)
        return found

    counts = count(None)
    contest_of = _contests(counts, tuple(axes.values()))
    rows: Counter[Contest] = Counter()
    for key, (_, ranked) in counts.rows.items():
        rows[contest_of[key]] += int(ranked)
    contests = sorted(+rows, key=lambda contest: [level.rank for level in contest])
    if not contests:
        # The scan says why no row can be assessed.
        return Prepared(table, settings, scans=scans), None
    numbers = {contest: number for number, contest in enumerate(contests)}
    number_of = {key: numbers.get(contest, 0) for key, contest in contest_of.items()}
    wanted = [settings.top_count or math.ceil((settings.top_share or 0) * rows[each]) for each in contests]

    def count_between(low: FloatArray, high: FloatArray) -> ScoreCounts:
        return count({key: (float(low[at]), float(high[at])) for key, at in number_of.items()})

    places = [min(count, rows[contest]) for count, contest in zip(wanted, contests, strict=True)]
    cutoffs, selected = cells.boundaries(counts, number_of, places, count_between)
    found = pd.DataFrame({name: [each[at].group.level for each in contests] for at, name in enumerate(axes)}).assign(
        rows=[rows[contest] for contest in contests],
        wanted=wanted,
        selected=selected.astype(np.int64),
        cutoff=[as_written(cutoff) for cutoff in cutoffs] if roles.design.single_precision else cutoffs,
    )
    notes, tables = list(top_findings(found, settings, roles)), {"top_cutoffs": found}
    if (within := axes.get("within_value")) and within.setting == "top_within":
        notes += pool_findings(
            within, (each.group for each in sorted({each[-1] for each in rows}, key=lambda each: each.rank))
        )
    if len(contests) == 1:
        settings = settings.model_copy(update={"cutoff": float(found["cutoff"].iloc[0])})
        return Prepared(table, settings, tuple(notes), scans, tables=tables), None
    by_key = {key: float(cutoffs[at]) for key, at in number_of.items()}
    mark = partial(reader.predicts_event, by_key, settings.higher_score_means != "non_event")
    return Prepared(table, settings, tuple(notes), scans, tables=tables), (reader.columns, mark)


def _axes(schema: Schema, roles: Roles, settings: AssessSettings) -> dict[str, Axis]:
    """Returns the axes on which competing rows agree, by the names of their columns in `top_cutoffs`."""
    axes = {"by_value": by} if (by := roles.grouping_sets[0].by) else {}
    if settings.top_within:
        column = schema.field(settings.top_within, "top_within")
        if column in roles.predicted or column == roles.response:
            raise InputError(
                f"top_within {quoted(column.name)} is also the response or a prediction. "
                "Name the column within whose values people compete, such as the job."
            )
        grouped = (axis for each in roles.grouping_sets for axis in each.axes if axis.field == column)
        axes["within_value"] = next(grouped, axis_named(schema, settings, "top_within"))
    return axes


def _contests(counts: ScoreCounts, axes: tuple[Axis, ...]) -> dict[str, Contest]:
    """Returns the contest of each key. Spellings, bands and pools make levels just as they do for the groups."""
    spellings = {key: split_key(key, GroupingSet(axes)) if axes else [] for key in counts.rows}
    levels = []
    for place, axis in enumerate(axes):
        rows: Counter[str] = Counter()
        for key, (read, _) in counts.rows.items():
            rows[spellings[key][place]] += int(read)
        levels.append(levels_of(axis, rows, None, limited=axis.setting != "top_within"))
    return {key: tuple(of[part] for of, part in zip(levels, parts, strict=True)) for key, parts in spellings.items()}


def as_written(score: float) -> float:
    """Returns a 32-bit score as the short decimal that stands for it: 0.7, and not 0.699999988."""
    short = float(str(np.float32(score)))
    return short if np.float32(short) == score else score
