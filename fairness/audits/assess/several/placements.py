"""Gives each row its placement among the rows of the other class, of which DeLong's variance of an AUC is made."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairness.audits.assess import ranking
from fairness.audits.assess.shared.reading import RowValues
from fairness.audits.assess.summary import EVENT, NON_EVENT, Summary
from fairness.stats.estimate import FloatArray


@dataclass(frozen=True)
class Placements:
    """One model's distribution of scores in each class. It can be sent to Spark's executors.

    It is exact where the scan kept a cell for each score, and is interpolated between wider cells.

    Attributes:
        sign: The factor after which a higher score means the event.
        scores: The middle of each cell, times `sign`, in rising order.
        events_below: The weighted share of the events under each of `scores`, with half of those that are tied.
        non_events_below: The same of the non-events.
    """

    sign: int
    scores: FloatArray
    events_below: FloatArray
    non_events_below: FloatArray

    @classmethod
    def from_summary(cls, summary: Summary) -> Self | None:
        """Returns the placements among all the assessed rows, or None unless there are events and non-events."""
        cells = summary.as_one_group().cells
        if not (summary.design.classifies and cells.rows[:, [EVENT, NON_EVENT]].any(axis=0).all()):
            return None
        events, non_events = (ranking.share_below(shares, cells, 1) for shares in ranking.class_shares(cells, 1))
        return cls(summary.design.sign, cells.low, events, non_events)

    def of(self, values: RowValues) -> FloatArray:
        """Returns the share of non-events that each event outscores, and of events that outscore each non-event.

        A tie counts as half, so the weighted mean in either class is the AUC. Any other row has 0.
        """
        placements, scores = np.zeros(len(values.usable)), self.sign * values.prediction
        events, non_events = (values.usable & (values.response == outcome) for outcome in (1, 0))
        placements[events] = np.interp(scores[events], self.scores, self.non_events_below)
        placements[non_events] = 1 - np.interp(scores[non_events], self.scores, self.events_below)
        return placements
