"""The scan that adds up every row, and how its sums reach the driver without overfilling its memory."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from fairness.audits.assess.scan.cell_numbers import COARSENINGS, STANDARD, CellPlan
from fairness.audits.assess.scan.cell_planning import plan_if_small
from fairness.audits.assess.scan.counts import MAX_CELLS, Counts, counts_from, table_changed, too_many_cells
from fairness.audits.assess.scan.groups import MAX_GROUPS, SEPARATOR, group_levels, too_many_groups
from fairness.audits.assess.scan.labels import MAX_LABELS, too_many_labels
from fairness.audits.assess.scan.levels import MAX_LEVELS, SPELLINGS_PER_LEVEL, too_many_levels
from fairness.audits.assess.scan.roles import Roles
from fairness.audits.assess.scan.terms import cell_sums, group_sums
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.spark_scan.cells import CELL_OF_SLOT
from fairness.audits.assess.spark_scan.preview import preview_of
from fairness.audits.assess.spark_scan.rows import PreparedRows, outcome_sql, prepare_rows
from fairness.audits.assess.spark_scan.scanner import SparkScanner
from fairness.audits.assess.spark_scan.sums import SCORE_RANGE, aggregates
from fairness.core.logs import log_sql, log_step
from fairness.engines.spark.caching import cached_if_allowed
from fairness.engines.spark.labels import Labels
from fairness.engines.spark.size import estimated_rows, reducers
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.transfer import to_driver, to_spark

# Sums that fit in this many numbers are fetched as they are. More are first regrouped by Spark.
_FETCHED_AT_ONCE = 600_000
# Where the cells were planned, no variable is an ID and far more are worth fetching.
_FETCHED_IF_PLANNED = 12_000_000
# A row of sums also has its keys and range of scores, and a cell usually has a row for each of two outcomes.
_OTHER_COLUMNS, _ROWS_PER_CELL = 8, 2
# The cells that regrouping aims at, which leaves most of the budget of cells to the second scan.
_FIRST_SCAN_CELLS = 200_000


def first_scan(table: SparkTable, roles: Roles, settings: AssessSettings) -> SparkScanner:
    """Adds up all rows per group, outcome and cell. Returns a scanner that holds the sums and can scan again."""
    rows = prepare_rows(table, roles, settings)
    log_step("Scan 1: counting")
    size, preview = estimated_rows(table), None
    plan = None if size is None else plan_if_small(size, roles)
    if size is not None and plan is None and (preview := preview_of(rows, size)):
        plan = preview.plan
    rows, tasks, scans = replace(rows, plan=plan or CellPlan()), reducers(table, size), 1
    width = len(cell_sums(roles) | group_sums(roles)) + _OTHER_COLUMNS
    if _ROWS_PER_CELL * rows.plan.expected_cells * width <= _FETCHED_IF_PLANNED:
        # The sums should fit in the driver, so the time to cache them is saved.
        names = preview.names if preview else {}
        planned = replace(rows, hashed=bool(names))
        found = to_driver(_aggregate(planned, tasks).limit(_FETCHED_IF_PLANNED // width + 1))
        if len(found) <= _FETCHED_IF_PLANNED // width:
            return _from_fetched(found, planned, settings, names)
        rows, scans = replace(rows, plan=CellPlan(max(rows.plan.default_bits, STANDARD))), 2
    summed = _aggregate(rows, tasks)
    with cached_if_allowed(summed):
        found = to_driver(summed.limit(_FETCHED_AT_ONCE // width + 1))
        fits = len(found) <= _FETCHED_AT_ONCE // width
        scanner = _from_fetched(found, rows, settings, {}) if fits else _regrouped(summed, rows, settings)
    return replace(scanner, counts=replace(scanner.counts, scans=scans))


def _from_fetched(
    found: pd.DataFrame, rows: PreparedRows, settings: AssessSettings, names: dict[int, str]
) -> SparkScanner:
    """Returns the scanner of sums that are all on the driver. If levels are hashed, `names` has the known ones."""
    scans = 1
    if rows.hashed:
        if not found["level"].isin(names).all():
            scans, names = 2, dict(to_driver(_level_names(rows).limit(len(found))).itertuples(index=False))
        found["level"] = found["level"].map(names)
        if found["level"].isna().any():
            raise table_changed()
    grouping = group_levels(found, rows.roles.grouping_sets, settings.missing_level)
    return SparkScanner(replace(counts_from(rows.roles, grouping, found, found, found, rows.plan), scans=scans), rows)


def _aggregate(rows: PreparedRows, tasks: int | None) -> DataFrame:
    """Returns the plan for the sums per variable, level, label and cell.

    The partial sums are merged in at most `tasks` tasks. A narrower key is a faster scan, so whatever follows from the
    key is added to the sums afterwards.
    """
    roles, classifies = rows.roles, rows.roles.design.classifies
    variable = ["variable"] if len(roles.grouping_sets) > 1 else []
    keys = [*variable, "level", *roles.label_columns, *([] if classifies else ["outcome"]), "slot"]
    columns = [*aggregates(roles, cell_sums(roles) | group_sums(roles)), *SCORE_RANGE]
    if roles.response and not classifies:
        columns += ["min(y) AS response_low", "max(y) AS response_high"]
    log_sql(f"the sums by {', '.join(keys)}", *columns)
    summed = rows.per_grouping_set.groupBy(*keys).agg(*map(sf.expr, columns))
    added = {"cell": sf.expr(CELL_OF_SLOT)} | ({} if variable else {"variable": sf.lit(0)})
    for name, column in roles.label_columns.items():
        level = Labels.of(name, column.as_typed_type).position_in(roles.levels_of(name))
        added |= {f"{name}_level": level, name: sf.col(name).cast("string")}
    summed = (summed.coalesce(tasks) if tasks else summed).withColumns(added).drop("slot")
    return summed.withColumn("outcome", sf.expr(outcome_sql(roles))) if classifies else summed


def _level_names(rows: PreparedRows) -> DataFrame:
    """Returns every level's `name` by its hash, for when the preview missed some. It reads only the groups' columns."""
    levels = replace(rows, hashed=False).per_grouping_set.select("level").distinct()
    return levels.selectExpr("xxhash64(level) AS level", "level AS name")


def _regrouped(summed: DataFrame, rows: PreparedRows, settings: AssessSettings) -> SparkScanner:
    """Merges sums that are too many to fetch in Spark, by joining spellings and neighbouring cells.

    Where the sums could not be cached, each query here reads the table again, so their row counts are compared.
    """
    roles = rows.roles
    _check_distinct_counts(summed, roles)
    label_keys = [key for name in roles.label_columns for key in (name, f"{name}_level")]
    labels = to_driver(summed.where("variable = 0").groupBy("variable", *label_keys).agg(sf.expr("sum(rows) AS rows")))
    cell_counts = (f"count(DISTINCT if(cell >= 0, shiftright(cell, {n}), null)) AS cells{n}" for n in COARSENINGS)
    per_level = to_driver(summed.groupBy("variable", "level").agg(*map(sf.expr, ["sum(rows) AS rows", *cell_counts])))
    grouping = group_levels(per_level, roles.grouping_sets, settings.missing_level)
    bits = max(_bits_to_drop(per_level), rows.plan.default_bits)
    grouped = summed.join(sf.broadcast(to_spark(summed.sparkSession, grouping.spellings)), ["variable", "level"])

    def regroup(frame: DataFrame, cell: str, sums: list[str]) -> pd.DataFrame:
        extremes = [name for name in summed.columns if name.endswith(("low", "high"))]
        merged = [f"{'min' if name.endswith('low') else 'max'}({name}) AS {name}" for name in extremes]
        merged += [f"sum(`{name}`) AS `{name}`" for name in sums]
        return to_driver(frame.groupBy("group", "outcome", sf.expr(cell).alias("cell")).agg(*map(sf.expr, merged)))

    totals = regroup(grouped, "least(cell, 0)", list(cell_sums(roles) | group_sums(roles)))
    cells = regroup(grouped.where("cell >= 0"), f"cell & {-1 << bits}L", list(cell_sums(roles)))
    for one, other, keys in (
        (per_level[per_level["variable"] == 0], labels, ["variable"]),
        (per_level.merge(grouping.spellings, on=["variable", "level"]), totals, ["group"]),
        (totals[totals["cell"] >= 0], cells, ["group", "outcome"]),
    ):
        if one.groupby(keys)["rows"].sum().to_dict() != other.groupby(keys)["rows"].sum().to_dict():
            raise table_changed()
    return SparkScanner(Counts(roles, grouping, labels, totals, cells, CellPlan(bits)), rows)


def _bits_to_drop(per_level: pd.DataFrame) -> int:
    """Returns the least of `COARSENINGS` that leaves few enough cells."""
    cells = np.array([per_level[f"cells{bits}"].sum() for bits in COARSENINGS])
    if cells[-1] > MAX_CELLS:
        raise too_many_cells()
    return COARSENINGS[int(np.argmax(cells <= max(_FIRST_SCAN_CELLS, cells[-1])))]


def _check_distinct_counts(summed: DataFrame, roles: Roles) -> None:
    """Raises if there are too many levels, groups or labels. Spark counts them, before any list of them is fetched."""
    labels = roles.label_columns
    widest = max(len(each.axes) for each in roles.grouping_sets)
    parts = {f"part{place}": sf.get(sf.split("level", SEPARATOR), place) for place in range(widest)}
    counts = [f"count(DISTINCT {name}) AS {name}_count" for name in ("level", *parts, *labels)]
    examples = [f"{end}(nullif({name}, '')) AS {name}_{end}" for name in (*parts, *labels) for end in ("min", "max")]
    found = sorted(summed.withColumns(parts).groupBy("variable").agg(*map(sf.expr, counts + examples)).collect())
    for row in found:
        for part, axis in zip(parts, roles.grouping_sets[row["variable"]].axes, strict=False):
            if row[f"{part}_count"] > MAX_LEVELS * SPELLINGS_PER_LEVEL:
                raise too_many_levels(axis, row[f"{part}_count"], [row[f"{part}_min"], row[f"{part}_max"]])
    if (spellings := sum(row["level_count"] for row in found)) > MAX_GROUPS * SPELLINGS_PER_LEVEL:
        raise too_many_groups(spellings)
    for name, column in labels.items():
        if (count := found[0][f"{name}_count"]) > MAX_LABELS:
            raise too_many_labels(column.name, count, [found[0][f"{name}_min"], found[0][f"{name}_max"]])
