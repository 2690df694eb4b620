"""The pass that comes before the scans of several models, and finds what each needs to plan its own."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairness.audits.assess.local_scan.rows import Rows
from fairness.audits.assess.scan.cell_planning import PREVIEW_ROWS
from fairness.audits.assess.score_scale import ScoreRange
from fairness.audits.assess.several.joint import JointReader, lacks_prediction
from fairness.stats.estimate import FloatArray


@dataclass(frozen=True)
class Survey:
    """What a part of the table holds. Two can be added.

    Attributes:
        rows: The number of rows, without frequencies.
        common: The number of those for which every model has a prediction.
        unscored: For each model, the rows for which it has none, with frequencies.
        ranges: For each model, the range of its first prediction in the common rows, if that has a finite number.
        preview: The first of the common rows, as the joint reader's columns.
    """

    rows: int
    common: int
    unscored: FloatArray
    ranges: tuple[ScoreRange | None, ...]
    preview: pa.RecordBatch

    @classmethod
    def of_batch(cls, reader: JointReader, batch: pa.RecordBatch) -> "Survey":
        """Returns the survey of one batch of the reader's columns."""
        models = reader.rows_of(reader.encoded(batch))
        lacking = np.array([lacks_prediction(rows) for rows in models])
        common = np.flatnonzero(~lacking.any(axis=0))
        scores = (rows.predictions[0][common] for rows in models)
        finite = (each[np.isfinite(each)] for each in scores)
        ranges = tuple(ScoreRange.of_scores(each) if len(each) else None for each in finite)
        return cls(len(batch), len(common), lacking @ copies_of(models[0]), ranges, batch.take(common[:PREVIEW_ROWS]))

    def __add__(self, other: "Survey") -> "Survey":
        preview = self.preview
        if (room := PREVIEW_ROWS - len(preview)) > 0:
            pairs = zip(preview.columns, other.preview.slice(0, room).columns, strict=True)
            preview = pa.record_batch([pa.concat_arrays(pair) for pair in pairs], preview.schema.names)
        ranges = tuple(ScoreRange.of_parts(filter(None, pair)) for pair in zip(self.ranges, other.ranges, strict=True))
        return Survey(
            self.rows + other.rows, self.common + other.common, self.unscored + other.unscored, ranges, preview
        )


def copies_of(rows: Rows) -> FloatArray:
    """Returns how often each row counts among the rows read. One that is left out for its frequency counts once."""
    given = np.ones(len(rows.batch)) if rows.frequency is None else rows.frequency
    return np.where((given >= 1) & (given < np.inf), np.floor(given), 1)
