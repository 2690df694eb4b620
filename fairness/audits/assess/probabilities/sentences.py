"""The words of the findings on group probabilities."""

ASSUMPTIONS = (
    "The linear estimator assumes that within a true group, the probabilities say nothing more about the outcome. "
    "The weighted estimator assumes that among people with the same probabilities, the true group says nothing more "
    "about the outcome, and otherwise it usually understates gaps."
)
SENTENCES = {
    "estimated_both": "{variables:short} is not recorded but estimated from probabilities, so its rows are expected "
    "numbers. Its figures are those of the linear estimator, and each interval spans the linear and the weighted one.",
    "estimated_by_one": "{variables:short} is not recorded but estimated from probabilities, so its rows are expected "
    "numbers. Its figures, intervals and checks rest on the {estimator} estimator alone.",
    "not_for_probabilities": "{settings} had no effect on {variables:short}, which is known only as probabilities.",
    "remainder": "The probabilities of {subject} add up to less than 1 in {rows:#row}. What is left is the group "
    "(other), with {share:share} of the rows.",
    "all_zero": "Every probability of {subject} is 0 in {rows:#row}, which count as (other). If 0 stands for unknown "
    "there, make those values missing.",
    "incomplete_probabilities": "Some probabilities of {subject} are missing, but not all, in {rows:#row}. Their group "
    "counts as unknown. If a blank stands for 0, fill it in.",
    "never_possible": "No row has a probability above 0 for {subject} {levels:quoted}, so nothing is said of it.",
    "never_high": "The probability of {subject} {levels:quoted} is never above {highest:.2g}. So the weighted estimate "
    "mostly describes other people, and the linear one extrapolates far beyond the data.",
    "too_uncertain": "Left out of gaps, since the probabilities say less than {rows} known members would: {subject} "
    "{levels:quoted}. No check on a gap can pass while a named group is left out in this way. Give it one name with "
    "another group in group_probabilities, or leave it to the remainder.",
    "outside_range": "The linear estimate of the {metric} is {value:{format}} for {subject} {level:short}, which no "
    "true figure can be. It is not clipped. Chance can do that, and so can a breach of the estimator's assumption.",
    "estimators_disagree": "The two estimators differ on the check {check} for {subject}: it {sides}.{remedy}",
    "ask_self_reports": " Rows that report their group, named in self_reported, can show which to believe.",
    "under_estimator_pass": "passes under {estimator} ({value:.3g})",
    "under_estimator_fail": "fails under {estimator} ({value:.3g})",
    "under_estimator_inconclusive": "is inconclusive under {estimator} ({value:.3g})",
    "reports_as_remainder": "In {rows:#row}, the reported {subject} is none of the named groups, and counts as "
    "(other): {values:quoted first 5}. If such a value means no answer, make it a missing value.",
    "reports_left_out": "In {rows:#row}, the reported {subject} is none of the groups, and counts as no answer: "
    "{values:quoted first 5}.",
    "calibrated": "On the {rows:#row} with a reported {subject}, the probabilities show no statistically significant "
    "miscalibration.",
    "calibration_untested": "The {rows:#row} with a reported {subject} are too few, or their probabilities too close "
    "to 0 and 1, to test the calibration.",
    "miscalibrated": "On the {rows:#row} with a reported {subject}, the probabilities of {levels:quoted} are not "
    "calibrated, which both estimators assume. They expect {expected:,.0f} rows of {level:short}, and {reported:,.0f} "
    "report it. The table proxy_calibration shows where they are off.",
    "too_few_reports": "The reported {subject} cannot test the estimators, since no group has {rows} rows that "
    "report it.",
    "self_reports": "On the rows with a reported {subject}, {conclusion}, judged on the {metrics}. {linear} {weighted} "
    "People who report their group may differ from those who do not.",
    "one_fits": "only the {estimator} estimator's assumption is borne out",
    "both_fit": "neither estimator's assumption is contradicted",
    "truth_between": "neither estimator's assumption is borne out, but no reported figure is clearly outside the two",
    "truth_outside": "neither estimator's assumption is borne out, and a reported figure lies outside both, so that "
    "even an interval that spans them may miss the truth",
    "estimator_misses": "The {estimator} one gives {level:short} a {metric} of {estimate:{format}} against the "
    "reported {reported:{format}}, a statistically significant error.",
    "estimator_fits": "The {estimator} one has no statistically significant error: its clearest is to give "
    "{level:short} a {metric} of {estimate:{format}} against the reported {reported:{format}}.",
}
