"""The scans that may follow the first one. `scan.counts.Scanner` says what each returns."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyspark.sql import functions as sf

from fairness.audits.assess.scan.counts import Counts
from fairness.audits.assess.scan.splitting import EVERY_SCORE, TINY, needs_log_scale
from fairness.audits.assess.scan.terms import Product, cell_sums, moment_sums
from fairness.audits.assess.score_scale import BAND_OFFSET, BANDS_PER_LOG, ScoreRange
from fairness.audits.assess.spark_scan.cells import fraction_of_range_sql, score_sql
from fairness.audits.assess.spark_scan.rows import PreparedRows
from fairness.audits.assess.spark_scan.sums import SCORE_RANGE, aggregates, sum_sql
from fairness.audits.assess.summary import UNLABELED, Cells, Design, SumKey, Term
from fairness.core.logs import log_sql
from fairness.engines.spark.columns import as_doubles
from fairness.engines.spark.table import SparkTable
from fairness.engines.spark.transfer import to_driver, to_spark
from fairness.stats.estimate import FloatArray, IntArray
from fairness.tables.schema import Field

# The size of the bitmap that filters rows by their probability: 128 literals of 64 bits.
_BITMAP_BITS = 8192


def score_range(table: SparkTable, column: Field) -> ScoreRange | None:
    """Reads one column, and returns the range of its finite scores, or None if it has none."""
    # Spark ranks NaN above infinity, so this leaves out both.
    scores = table.by_position.select(as_doubles(column, "score").alias("s")).where("abs(s) < double('inf')")
    band_sql = f"if(s = 0D, 0L, bigint(signum(s)) * (floor({BANDS_PER_LOG}D * ln(abs(s))) + {BAND_OFFSET}L))"
    sums = map(sf.expr, ("count(1)", "min(s)", "max(s)", "bool_and(rint(s) = s)"))
    found = scores.groupBy(sf.expr(band_sql).alias("band")).agg(*sums).collect()
    return ScoreRange.of_parts(ScoreRange(low, high, whole, ((band, rows),)) for band, rows, low, high, whole in found)


@dataclass
class SparkScanner:
    """The first scan's `counts` and the `rows` behind them."""

    counts: Counts
    rows: PreparedRows

    def split_cells(self, parents: Cells, keys: IntArray, pieces: FloatArray) -> pd.DataFrame:
        """Joins the rows to the few cells that are to be split, and sums them per piece."""
        rows, roles = replace(self.rows, plan=self.counts.plan), self.rows.roles
        spellings = self.counts.grouping.spellings.rename(columns={"variable": "of_variable", "level": "of_level"})
        plan = pd.DataFrame(
            {
                "group": parents.group,
                "parent": np.arange(len(parents)),
                "key": keys,
                "start": parents.low,
                "stop": parents.high,
                "pieces": np.where(pieces == EVERY_SCORE, 0, pieces),
                "by_logarithm": needs_log_scale(parents),
            }
        ).merge(spellings, on="group")
        wanted = to_spark(rows.per_row.sparkSession, plan.drop(columns="group"))
        if rows.hashed:
            wanted = wanted.withColumn("of_level", sf.xxhash64("of_level"))
        level, of_level = (name if rows.hashed else f"xxhash64({name})" for name in ("level", "of_level"))
        # One whole number makes the fastest join key. The rest of the condition settles clashes of the hash.
        match = (
            f"{level} ^ coalesce(cell, -1) = {of_level} ^ key "
            "AND int(cell >= 0 AND score >= start AND score <= stop "
            "AND variable = of_variable AND level = of_level) <=> 1"
        )
        at, start, stop = (f"if(by_logarithm, ln(abs({end}) + {TINY}D), {end})" for end in ("score", "start", "stop"))
        along = f"({at} - {start}) / ({stop} - {start})"
        piece = f"if(pieces = 0, score, least(double(bigint({along} * pieces)), pieces - 1))"
        score = score_sql(roles.design)
        # Amounts are split only around the median, so one range holds all their cells.
        in_range = f"{score} BETWEEN {float(parents.low.min())!r}D AND {float(parents.high.max())!r}D"
        may_match = _bitmap_filter(parents, roles.design) if roles.design.classifies else in_range
        sums = [*aggregates(roles, cell_sums(roles)), *SCORE_RANGE]
        log_sql("splitting cells", match, piece, *sums)
        joined = rows.per_grouping_set.where(may_match).join(sf.broadcast(wanted), sf.expr(match))
        return to_driver(joined.groupBy("parent", "outcome", sf.expr(piece).alias("piece")).agg(*map(sf.expr, sums)))

    def centered_sums(self, centers: dict[SumKey, FloatArray]) -> pd.DataFrame:
        """Joins each row to its group's centers, and sums the powers of its distances from them."""
        roles, spellings = self.rows.roles, self.counts.grouping.spellings
        columns = {f"center_{key}": center[spellings["group"]] for key, center in centers.items()}
        frame = replace(self.rows, hashed=False).per_grouping_set.where("cell >= 0")
        of_groups = to_spark(frame.sparkSession, spellings.assign(**columns))
        joined = frame.join(sf.broadcast(of_groups), ["variable", "level"])
        sums = aggregates(roles, {Term.ROWS: Product(), **moment_sums(roles)}, centered=True)
        log_sql("centered moments", *sums)
        return to_driver(joined.groupBy("group", "outcome").agg(*map(sf.expr, sums)))

    def response_values(self, limit: int) -> dict[float, float]:
        """Counts the rows of each value of the response, and fetches no more than `limit` values."""
        labeled = self.rows.per_grouping_set.where(f"variable = 0 AND outcome != {UNLABELED}")
        found = labeled.groupBy("y").agg(sf.expr(sum_sql(self.rows.roles))).limit(limit).collect()
        return {row[0]: row[1] for row in found}


def _bitmap_filter(cells: Cells, design: Design) -> str:
    """Returns a SQL test that is true for every score in one of the cells, and false for most others.

    It reads the score alone, so it turns most rows away before their group is even decoded.
    """
    ends = (design.scale.fraction_of_range(each) if design.scale else each for each in (cells.low, cells.high))
    first, last = ((np.sqrt(each) * (_BITMAP_BITS - 1)).astype(np.int64) for each in ends)
    opened, closed = (np.bincount(slots, minlength=_BITMAP_BITS + 1) for slots in (first, last + 1))
    words = np.packbits(np.cumsum(opened - closed)[:_BITMAP_BITS] > 0, bitorder="little").view("<i8")
    slot = f"int(sqrt({fraction_of_range_sql(design, score_sql(design))}) * {_BITMAP_BITS - 1}D)"
    # The word is slot / 64. Java takes a shift's distance modulo 64, which gives the bit.
    return f"shiftright(array({', '.join(f'{word}L' for word in words)})[shiftright({slot}, 6)], {slot}) & 1 = 1"
