"""The words of the findings on group probabilities."""

ASSUMPTIONS = (
    "The linear estimator assumes that within a true group, the probabilities say nothing more about the outcome. "
    "The weighted estimator assumes that among people with the same probabilities, the true group says nothing more "
    "about the outcome, and otherwise it usually understates gaps."
)
SENTENCES = {
    "estimated_both": "The groups of {variables:short} are estimated from probabilities, so their rows are "
    "expected numbers. Their figures are those of the linear estimator, and each interval spans the linear and the "
    "weighted one.",
    "estimated_by_one": "The groups of {variables:short} are estimated from probabilities, so their rows are "
    "expected numbers. Their figures, intervals and checks rest on the {estimator} estimator alone.",
    "not_for_probabilities": "{settings} had no effect on {variables:short}, since group_probabilities cannot be split "
    "in that way.",
    "remainder": "The probabilities of {subject} add up to less than 1 in {rows:#row}. What is left is the group "
    "(other), with {share:share} of the rows.",
    "all_zero": "Every probability of {subject} is 0 in {rows:#row}, which count as (other). If 0 stands for unknown "
    "there, make those values missing.",
    "incomplete_probabilities": "Some probabilities of {subject} are missing, but not all, in {rows:#row}. Their group "
    "counts as unknown. If a blank stands for 0, fill it in.",
    "never_possible": "No row has a probability above 0 for {subject} {levels:quoted}, so nothing is said of it.",
    "never_high": "The probability of {subject} {levels:quoted} is never above {highest:.2g}. So nobody is likely to "
    "be in such a group, and its estimates rest more on their assumptions than on the data.",
    "too_uncertain": "The probabilities are too uninformative to compare {subject} {levels:quoted} with other groups, "
    "so a gap there could go unseen.{remedy}",
    "holds_back_a_pass": " That keeps a check on a gap from passing. To judge it without {levels:quoted}, raise "
    "min_group_size, or give one group several columns in group_probabilities.",
    "outside_range": "The linear estimate of the {metric} is {value:{format}} for {subject} {level:short}, which no "
    "true figure can be. It is not clipped. Chance can do that, and so can a breach of the estimator's assumption.",
    "estimators_disagree": "The two estimators differ on the check {check} for {subject}: it {sides}.{remedy}",
    "ask_self_reports": " Rows that report their group, named in self_reported, can show which to believe.",
    "under_estimator_pass": "passes under {estimator} ({value:.3g})",
    "under_estimator_fail": "fails under {estimator} ({value:.3g})",
    "under_estimator_inconclusive": "is inconclusive under {estimator} ({value:.3g})",
    "reports_as_remainder": "In {rows:#row}, the reported {subject} is none of the named groups, and counts as "
    "(other). Such values are {values:quoted first 5}. To count one as no answer, pool it as (missing).",
    "reports_left_out": "In {rows:#row}, the reported {subject} is none of the groups, and counts as no answer: "
    "{values:quoted first 5}.",
    "reports_unclear": "The reported {subject} was not used to test the estimates. In {rows:#row} it is none of the "
    "named groups, with values such as {values:quoted first 5}, and the counts suggest that these mean a named group "
    "or no answer. Say what they mean with pool, as in {column}: Black=African American, or {column}: "
    "(missing)=Declined.",
    "calibrated": "On the {rows:#row} with a reported {subject}, the probabilities show no statistically significant "
    "miscalibration.",
    "calibration_untested": "The {rows:#row} with a reported {subject} are too few, or their probabilities too close "
    "to 0 and 1, to test the calibration.",
    "miscalibrated": "On the {rows:#row} with a reported {subject}, the probabilities of {levels:quoted} do not match "
    "the reports. Where that of {level:short} is about {mean_probability:.0%}, {reported_share:.0%} report that group. "
    "Either they are not calibrated, which both estimators assume, or some groups report more often than others.",
    "too_few_reports": "The reported {subject} cannot test the estimators, since no group has {rows} rows that "
    "report it.",
    "self_reports": "Judged on the {metrics}, the rows with a reported {subject} {conclusion}. {linear} {weighted} "
    "People who report their group may differ from those who do not.",
    "one_fits": "contradict the {other} estimator's assumption, and not the {estimator} one's",
    "both_fit": "contradict neither estimator's assumption",
    "truth_between": "contradict both estimators' assumptions, but no reported figure is clearly outside the two",
    "truth_outside": "contradict both estimators' assumptions, and a reported figure lies outside both, so that even "
    "an interval that spans them may miss the truth",
    "estimator_misses": "The {estimator} {metric} of {level:short} is {estimate:{format}} against the reported "
    "{reported:{format}}, a statistically significant error.",
    "estimator_fits": "The {estimator} one comes nearest to a significant error for {level:short}, with a {metric} of "
    "{estimate:{format}} against the reported {reported:{format}}.",
}
