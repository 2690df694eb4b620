"""The words of every finding of an assessment, by its kind."""

from fairness.audits.assess.findings import (
    added_columns,
    checks,
    disparities,
    labels,
    pairs,
    pools,
    selection,
    shapes,
    top,
)
from fairness.audits.assess.probabilities import sentences as probabilities
from fairness.core.findings import Wording
from fairness.core.wording import backticked, values_found

_SENTENCES = {
    # Predictions that may have been misread.
    "backwards": "The predictions run backwards: the AUC over all rows is {auc:.2f}, where chance gives 0.5, so the "
    "rates and ratios may describe the opposite decision. {remedy}",
    "reverse_probability": "{subject} was read as the probability of {response} = {event:quoted}. If a high value "
    "means the opposite, give it as score, with higher_score_means=non_event and a cutoff.",
    "reverse_score": "With higher_score_means={means}, a {side} {subject} was read as predicting {response} = "
    "{event:quoted}. If it is the other way round, set higher_score_means={opposite}.",
    "reverse_labels": "{subject} was read as the value of {response} that it predicts, with true as 1 and false as 0. "
    "If it is a decision such as an approval, give it as decision, with favorable_decision and favorable.",
    "reverse_decision": "{subject} = {values:quoted} was read as predicting {response} {relation} {event:quoted}. "
    "Check that favorable_decision names the good decision, and favorable the outcome that it predicts.",
    "also": " {finding}",
    "zeros_and_ones": "{subject} holds only 0 and 1 and was read as the probability of the event 0, so a 1 counts as "
    "predicting 0. If it holds decisions, every rate may be inverted. Give it as decision, with the value that is "
    "good for the person as favorable_decision.",
    "unconfirmed": "{subject} is read as the predicted outcome, so a row is predicted as the event when it is 0 or "
    "false, and no responses confirm that. If it is true or 1 that predicts the event 0, as an approval predicts no "
    "default, every rate is inverted: give it as decision, with favorable_decision.",
    "classes_as_amounts": "{response} holds a few whole numbers, and was assessed as an amount in a regression. If "
    "they are classes, set event. If they are amounts, set task=regression.",
    "low_auc": "The AUC is below 0.5 in every group. {remedy}",
    "one_decision": "{rows} row is predicted as the event{cause}. One decision for all makes the gaps in decisions "
    "zero, which is no sign of fairness.",
    "one_recorded_decision": "{rows} row has the decision {values:quoted}. One decision for all makes the gaps in "
    "decisions zero, which is no sign of fairness.",
    "at_cutoff": " {rule}: scores run from {low:.4g} to {high:.4g}",
    "probability_sum": "The predicted variables add up to {total:.3g} on average in one group. "
    "Probabilities add up to 1. Give a column on another scale as score.",
    # Rows that were lost, and groups that were set aside.
    "skipped": "Left out as unreadable, whatever their groups: {reasons}.",
    "skipped_without_by": "Left out as unreadable, with no readable {by}: {reasons}. They could belong to any {by}, so "
    "the check excluded_share counts them against each.",
    "totals_as_group": "{subject} {level:quoted} is named like a total, and its rows were counted as a group. If they "
    "add up other rows, those count twice: leave them out with where, as in {subject:sql} IS DISTINCT FROM "
    "{level:quoted}. If it is a real group, set totals=keep in read_options to silence this warning.",
    "rows_with": "{rows:#row} with {reason}",
    "left_out": "Left out for {causes}: {rows:#row}, {share:share} of all{events}. {worst}",
    "cause": "{reason} ({rows:,.0f})",
    "of_the_events": " and {share:share} of the events",
    "worst_group": "The share is highest for {subject} {level:short}: {share:share}.",
    "no_response": "No response: {rows:#row}, {share:share} of those used. They count only in metrics that need none. "
    "{worst}",
    "outcomes_pending": "The outcomes are pending: no row has a response yet. Only the metrics that need none are "
    "given, and checks on the others are inconclusive.",
    "all_matched": "Every row used found its partner in join_table: the match rate is 100%.",
    "some_matched": "{matched:,.0f} of {rows:#row} used found a partner in join_table: the match rate is "
    "{rate:share}. Its columns are missing in the other {unmatched:,.0f}.",
    "unknown": "{subject} is missing in {rows:#row}, {share:share} of those used. They are listed as (missing), and "
    "left out of gaps.",
    "unknown_as_group": "{subject} is missing or {name:quoted} in {rows:#row}, {share:share} of those used. They are "
    "compared as one group.",
    "group": "{subject} {level:quoted}",
    "under_min_group_size": "Left out of gaps and checks for having fewer than {rows:,} usable rows: {groups}.",
    "under_min_impact_share": "Set aside from impact ratios for having under {percent:g}% of the rows: {groups}.",
    "spellings": "Some groups have several spellings: {groups:first 3}.",
    "spelled": "{subject} {level:quoted} {note}",
    "unused_settings": "This is a regression, so {names} had no effect.",
    "cutoff_on_classes": "{subject} holds predicted classes, so cutoff had no effect. To assess another cutoff, give "
    "the column of probabilities or scores instead.",
    # What scoring and the scan found unusual.
    "model_gives_decisions": "The model gives decisions, not probabilities, so cutoff does not apply and nothing is "
    "ranked.",
    "number_as_probability": "The model names no classes. Its number was read as the probability of {event:quoted}.",
    "classes_as_codes": "The pipeline does not say how {label:quoted} was coded, so its classes are those codes.",
    "read_before_assigned": "The score code reads {names:quoted}, which the table does not have, as missing until "
    "assigned.",
    "replaced_columns": "The new predictions stand in for the table's own {names:quoted}.",
    "event_against_rest": "The event {event:quoted} stands against every other value of {subject}: {others}. "
    "To count more of them as the event, list them all in event.",
    "foreign_decisions": "{subject} has {values}, which the response lacks: they count as not the event. "
    "If they are recorded decisions, give the column as decision, with favorable_decision.",
    # Gaps between groups.
    "gap": "By {subject}{when}, the {metric}{meaning} is {sides}, a gap of {size:{unit}}{points} ({interval}) that "
    "{verdict}.",
    "meaning_of_fpr": " (unfavourable decisions among those whose outcome was good)",
    "meaning_of_tpr": " (favourable decisions among those whose outcome was good)",
    "sides": "{first:{format}} for {first_level:short} against {second:{format}} for {second_level:short}",
    "interval": "{percent:g}% interval {low:{unit}} to {high:{unit}}",
    "interval_from": "{percent:g}% interval from {low:{unit}}",
    "no_interval": "too few rows to bound",
    "equal": "shows no difference here",
    "significant": "is statistically significant",
    "chance": "may be chance",
    "chance_among_many": "may be chance, given how many comparisons were made",
    "four_fifths": "{subject}: the favourable rate is under four fifths of the highest group's for "
    "{levels:quoted first 5}. The four-fifths rule ignores sampling error.",
    "small_group": "{subject}: {groups} is too small to be precise about: some of its figures rest on fewer than "
    "{rows} rows.",
    "small_groups": "{subject}: {groups:first 5} are too small to be precise about: some of their figures rest on "
    "fewer than {rows} rows.",
    "sized_group": "{level:short} ({rows:#row})",
    # Gaps within the values of the control variable.
    "controlled": "{subject}: controlling for {control} {effect} the gap in {metric} of {level:short} against "
    "{reference:short}: {crude:{unit}}{points} overall, {pooled:{unit}} within strata ({interval}).{partial}{remains}",
    "reverses": "reverses",
    "accounts_for": "accounts for most of",
    "leaves": "does not remove",
    "partial": " The latter leaves out {rows:#row} in strata that have only one of the two groups.",
    "remains": " A statistically significant gap remains.{also}",
    "banded": "{control} is controlled for only in bands. The groups can still differ in {control} within a band, "
    "which can leave a gap that is not there at equal values. Try narrower bands: such a gap shrinks with them.",
}


class _AssessmentWording(Wording):
    """Adds the formats `share` (a rough percentage), `points` and `+points` (times 100), and `sql` (a column name).

    A dictionary is taken for the rows that have each value of a column, and a tuple for values of which any will do.
    """

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, dict):
            return values_found(value)
        if isinstance(value, tuple):
            return " or ".join(self.format_field(each, format_spec) for each in value)
        if format_spec == "sql":
            return str(value) if str(value).isidentifier() else backticked(str(value))
        if not isinstance(value, float) or format_spec not in ("share", "points", "+points"):
            return super().format_field(value, format_spec)
        if format_spec != "share":
            return format(100 * value, "+.1f" if format_spec == "+points" else ".1f" if abs(value) >= 0.001 else ".2g")
        if value == 0:
            return "0%"
        if 0.99 < value < 1:
            return "over 99%"
        return f"{value:.0%}" if value >= 0.1 else f"{value:.1%}" if value >= 0.001 else "under 0.1%"


_BY_TOPIC = (added_columns, checks, disparities, labels, pairs, pools, probabilities, selection, shapes, top)
WORDING = _AssessmentWording(_SENTENCES | {kind: text for each in _BY_TOPIC for kind, text in each.SENTENCES.items()})
