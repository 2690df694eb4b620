"""Builds the table `impact`: each group's rate over the highest group's, for decisions and for scores."""

import numpy as np
import pandas as pd

from fairness.audits.assess.measures.applicable import ONLY_RATES_AND_MEANS
from fairness.audits.assess.measures.gaps import first_highest
from fairness.audits.assess.measures.group_tables import per_group_table
from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.median import negated, pooled_medians, pools_of
from fairness.audits.assess.naming import better_scores
from fairness.audits.assess.summary import TIE, Summary, add_up, divide
from fairness.stats.estimate import BoolArray, FloatArray, IntArray
from fairness.stats.pairs import pooled_z

# US hiring guidelines take a lower ratio as evidence of adverse impact (29 CFR 1607.4).
FOUR_FIFTHS = 0.8
_NO_GROUP = -1


def impact(measured: MetricValues) -> pd.DataFrame:
    """Returns a row for each group that has a sensitive value, with its ratios and a note on those that are null."""
    stats, summary = measured.stats, measured.summary
    design, favorable = summary.design, measured.settings.favorable_side
    pools, n, blank = pools_of(summary.groups), summary.rows_used, np.full(stats.group_count, np.nan)
    known = np.array([not group.missing for group in summary.groups])
    too_small = np.array([group.too_small for group in summary.groups])
    too_uncertain = np.array([group.too_uncertain for group in summary.groups])
    set_aside = too_small | too_uncertain | stats.under_min_impact_share
    eligible = known & ~set_aside

    estimate = measured.estimates.get("favorable_rate" if favorable else "selection_rate")
    rate = estimate.value if estimate else blank
    highest, ratio = _over_the_highest(summary, rate, eligible)
    z = pooled_z(estimate, estimate.take(highest))[0] if estimate and not summary.is_estimated else blank
    below_four_fifths = pd.array(ratio < FOUR_FIFTHS - TIE, dtype="boolean")
    below_four_fifths[np.isnan(ratio) | (favorable is None)] = pd.NA
    is_disputed = np.zeros(len(n), bool)
    if estimate and estimate.alternative:
        other_ratio = _over_the_highest(summary, estimate.alternative.value, eligible)[1]
        is_disputed = (ratio < FOUR_FIFTHS - TIE) != (other_ratio < FOUR_FIFTHS - TIE)
        below_four_fifths[is_disputed] = pd.NA

    # The cells hold the scores so that a higher one means the event, and these are in the table's own units.
    cells, better = (
        summary.cells if design.sign > 0 else negated(summary.cells),
        better_scores(design, measured.settings),
    )
    better = None if summary.is_estimated else better
    medians = None if design.hard_decisions or summary.is_estimated else pooled_medians(cells, pools)
    good = pooled_medians(negated(cells), pools) if better == "lower" else medians if better else None
    above, scoring_rate = (each.above if each else blank for each in (medians, good))
    highest_above, above_ratio = _over_the_highest(summary, above, eligible)
    highest_good, scoring_ratio = _over_the_highest(summary, scoring_rate, eligible)

    has_rival, has_rival_above = highest != _NO_GROUP, highest_above != _NO_GROUP
    notes = {
        "no rows could be used": n == 0,
        "set aside: under min_group_size": too_small,
        "set aside: its probabilities are too uninformative": too_uncertain & ~too_small,
        "set aside: under min_impact_share": set_aside & ~too_small & ~too_uncertain,
        "fewer than two groups to compare": (
            eligible & (n > 0) & ~has_rival & ~has_rival_above & (design.classifies or not summary.is_estimated)
        ),
        "the two estimators differ on whether it is below four fifths": is_disputed & (favorable is not None),
        f"{ONLY_RATES_AND_MEANS}: no z or median": known & summary.is_estimated,
        "no impact_ratio: the highest rate is 0": has_rival & (rate[highest] == 0),
        "no above_median_ratio: no compared group is above the median": has_rival_above & (above[highest_above] == 0),
        "no scoring_ratio: no compared group is below the median": (
            (better == "lower") & (highest_good != _NO_GROUP) & (scoring_rate[highest_good] == 0)
        ),
        "a regression has no decisions": known & (not design.classifies and not better),
        "rate is the selection rate, since favorable is not set": known & (design.classifies and favorable is None),
        "a score above the median is unfavourable": known & (design.classifies and better == "lower"),
        "an amount above the median is unfavourable": known & (not design.classifies and better == "lower"),
        "hard decisions have no median": known & design.hard_decisions,
    }
    columns = {
        "n": n,
        "share": stats.share_of_known(n),
        "rate": rate,
        "impact_ratio": ratio,
        "below_four_fifths": below_four_fifths,
        "z": np.where(has_rival, z, np.nan),
        "set_aside": set_aside,
        "unknown": summary.as_counts(add_up(summary.rows_unknown, pools, stats.group_count)[pools]),
        "median": medians.median if medians else blank,
        "above_median_rate": above,
        "above_median_ratio": above_ratio,
        "above_median_error_bound": medians.above_error_bound if medians else blank,
        "scoring_rate": scoring_rate,
        "scoring_ratio": scoring_ratio,
        "scoring_error_bound": good.above_error_bound if good else blank,
        "note": ["; ".join(note for note, applies in notes.items() if applies[at]) for at in range(stats.group_count)],
    }
    return per_group_table(summary, np.arange(stats.group_count), columns)[known].reset_index(drop=True)


def _over_the_highest(summary: Summary, rates: FloatArray, eligible: BoolArray) -> tuple[IntArray, FloatArray]:
    """Returns, for each eligible group, the position of its variable's highest eligible group and its ratio to that."""
    highest = np.full(len(rates), _NO_GROUP)
    for groups in summary.variables.values():
        rivals = groups[eligible[groups] & ~np.isnan(rates[groups])]
        if len(rivals) > 1:
            highest[rivals] = rivals[first_highest(rates[rivals])]
    return highest, np.where(highest != _NO_GROUP, divide(rates, rates[highest]), np.nan)
