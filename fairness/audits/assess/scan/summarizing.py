"""Turns the sums of a first scan into a Summary."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness.audits.assess.scan.counts import (
    LEFT_OUT,
    UNWEIGHTED_POWERS,
    WEIGHTED_POWERS,
    Counts,
    exact_cutoffs,
    moment_column,
    sum_per_group,
)
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.summary import (
    CELL_TERMS,
    EVENT,
    OUTCOMES,
    UNLABELED,
    Moments,
    SumKey,
    Summary,
    Term,
    add_up,
)
from fairness.core.text_values import MISSING_LABEL, label_value
from fairness.errors import InputError
from fairness.stats.estimate import FloatArray

# More whole numbers than this are taken for counts or amounts, and not for classes.
_MAX_CLASSES = 30


def summary_from(counts: Counts, settings: AssessSettings) -> Summary:
    """Returns the Summary of a first scan. Its counts are exact, and later scans may refine its cells and moments."""
    roles, groups, totals = counts.roles, counts.grouping.groups, counts.totals
    assessed, keys = totals[totals["cell"] >= 0], (*Term, *roles.design.prediction_terms)
    sums = {
        key: sum_per_group(assessed, str(key), len(groups)) for key in keys if key in CELL_TERMS or str(key) in totals
    }
    if roles.design.has_one_probability and roles.response:
        sums[Term.MISCLASSIFIED] = _misclassified(counts)
    origin = np.zeros(len(groups))
    moments = {key: moments_from(assessed, key, origin) for key in keys if moment_column(key, "first") in totals}
    if np.isinf([*sums.values(), *(each.reweighted_second for each in moments.values())]).any():
        raise InputError("The predictions, responses or weights are too large to square and add. Rescale them.")
    if len(roles.label_columns) == 2 and (settings.decision or _count_response_classes(counts.labels) <= 2):
        # Such a decision predicts either the event or its opposite, however it is spelled.
        sums[Term.MISCLASSIFIED] = sums[Term.SQUARED_ERROR]
        if moments:
            moments[Term.MISCLASSIFIED] = moments[Term.SQUARED_ERROR]
    intersections = (each for each in roles.grouping_sets if len(each.crossed) > 1)
    everything = Summary(
        replace(roles.design, looks_like_classes=_looks_like_classes(counts)),
        groups,
        sums,
        {why: sum_per_group(totals[totals["cell"] == code], Term.ROWS, len(groups)) for why, code in LEFT_OUT.items()},
        counts.histogram[0],
        exact_cutoffs(roles.design, settings),
        moments=moments,
        crossings={each.name: tuple(axis.field.name for axis in each.crossed) for each in intersections},
    )
    if not settings.control_variable:
        return everything
    is_stratum = np.array([group.stratum is not None for group in groups], dtype=bool)
    strata = everything.take(np.flatnonzero(is_stratum))
    strata = replace(strata, cutoffs=frozenset([roles.design.decision_cutoff(settings.cutoff)]))
    return replace(everything.take(np.flatnonzero(~is_stratum)), strata=strata)


def moments_from(found: pd.DataFrame, key: SumKey, center: FloatArray) -> Moments:
    """Returns the moments of a term around `center`. Without weights, the unweighted sums serve for all."""
    sums = {}
    for moment, (power, _) in (UNWEIGHTED_POWERS | WEIGHTED_POWERS).items():
        summed = moment if moment_column(key, moment) in found else list(UNWEIGHTED_POWERS)[power - 1]
        sums[moment] = sum_per_group(found, moment_column(key, summed), len(center))
    return Moments(center, **sums)


def _misclassified(counts: Counts) -> FloatArray:
    """Returns the weight of the rows whose likelier class is not the true one. A tie goes to the level listed first."""
    cells = counts.histogram[0]
    says_event = cells.low >= 0.5 if counts.roles.event_wins_ties else cells.low > 0.5
    is_wrong = says_event[:, None] != (np.arange(OUTCOMES) == EVENT)
    return add_up(cells.weight * is_wrong, cells.group, len(counts.grouping.groups))


def _looks_like_classes(counts: Counts) -> bool:
    """Returns whether an inferred regression looks like a classification.

    It does if the response is a few whole numbers, and the predictions are whole numbers too or lie between 0 and 1.
    """
    if counts.roles.design.classifies or not counts.roles.task_is_inferred:
        return False
    predictions = np.unique(counts.cells[["low", "high"]].to_numpy())
    # The scan keeps only the least and the greatest response for each prediction.
    responses = counts.cells.loc[counts.cells["outcome"] != UNLABELED, ["response_low", "response_high"]].to_numpy()
    are_probabilities = np.all((predictions >= 0) & (predictions <= 1))
    values = np.union1d([] if are_probabilities else predictions, responses)
    return bool(len(values) <= _MAX_CLASSES and np.all(values % 1 == 0))


def _count_response_classes(labels: pd.DataFrame) -> int:
    """Returns the number of distinct response values, with the spellings of one value counted once."""
    known = labels[labels["response_level"] != MISSING_LABEL]
    return len({label_value(text) for text in known["response"].unique()})
