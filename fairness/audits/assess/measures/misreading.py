"""Recognises predictions that were probably read the wrong way round, which inverts every rate and ratio."""

import re
from dataclasses import dataclass

import numpy as np

from fairness.audits.assess import ranking
from fairness.audits.assess.measures.estimates import auc_estimate
from fairness.audits.assess.measures.group_statistics import GroupStatistics
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import EVENT, NON_EVENT, Summary, Term
from fairness.core.checks import Status
from fairness.core.text_values import label_value
from fairness.stats.estimate import confidence_interval

# The chance that a model which ranks at random is said to run backwards. It is small, because that fails a gate.
_RISK = 0.001


@dataclass(frozen=True)
class Misreading:
    """The signs that predictions were misread.

    Attributes:
        note: The reason, for the `checks` table.
        at_best: The best status that a check on a gap may get.
        backwards_auc: The AUC of all rows, if it is surely under 0.5.
        zeros_and_ones: Whether a column of only 0 and 1 was read as the probability of the event 0.
    """

    note: str
    at_best: Status = "fail"
    backwards_auc: float | None = None
    zeros_and_ones: bool = False


def find_misreading(summary: Summary, settings: AssessSettings, tests: int = 1) -> Misreading | None:
    """Returns the signs that these rows show, or None. `tests` is the number of parts of a table that are judged so."""
    design = summary.design
    if not design.classifies:
        return None
    # A stored model is asked for the event's probability by its label, and SAS names that of the level 0 P_<response>0.
    is_labeled = settings.way_of_scoring == "ASTORE" or (
        settings.way_of_scoring == "DATASTEP" and re.fullmatch(r"(?i)P_.*0", design.predicted[0]) is not None
    )
    one_number_column = not is_labeled and len(design.predicted) == 1 and design.has_probabilities
    zeros_and_ones = one_number_column and label_value(design.event or "") == 0 and summary.cells.hold_only_0_and_1
    auc, low, high = _overall_auc(summary, settings, _RISK / tests)
    if high < 0.5:
        return Misreading("the predictions run backwards", "fail", auc, zeros_and_ones)
    if zeros_and_ones:
        note = f"{design.predicted[0]} may be decisions, read the wrong way round"
        return Misreading(note, "inconclusive" if low > 0.5 else "fail", zeros_and_ones=True)
    return None


def direction_is_unconfirmed(summary: Summary, settings: AssessSettings) -> bool:
    """Returns whether decisions predict the event 0 without responses that show that they are the right way round.

    A column such as `approve` is true for those who are predicted not to default, and so is easily read backwards.
    """
    design = summary.design
    at_risk = design.hard_decisions and not design.favorable_decisions and label_value(design.event or "") == 0
    return at_risk and not _overall_auc(summary, settings, _RISK)[1] > 0.5


def _overall_auc(summary: Summary, settings: AssessSettings, tail: float) -> tuple[float, float, float]:
    """Returns the AUC of all rows and its two limits, or NaN unless there are events and non-events."""
    overall = summary.as_one_group()
    if not np.all(overall.sums[Term.ROWS][0, [EVENT, NON_EVENT]]):
        return np.nan, np.nan, np.nan
    auc = confidence_interval(auc_estimate(GroupStatistics(overall, settings), ranking.auc(overall.cells, 1)), tail)
    return auc.value[0], auc.low[0], auc.high[0]
