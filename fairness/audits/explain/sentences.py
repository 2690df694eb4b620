"""Puts each kind of finding of an explanation into words."""

from fairness.audits.assess.interface import ROW_SENTENCES
from fairness.core.findings import Wording

_PAIR = "{level:quoted} against {reference:quoted}"
_HIDES = "Adjusting for {it} may hide the very gap that is looked for, so run again without {it}."
_TOGETHER = "{subject}: the features together can stand in for " + _PAIR + " (AUC {auc:.2f})"
_MAY_HIDE = (
    "Each may be justified, but adjusting for them all may hide the very gap that is looked for. Look for columns that "
    "describe one thing, such as a postcode split into indicators, and run again without them."
)
_SENTENCES = {
    "masking": "{subject}: {features:quoted first 3} can stand in for "
    + _PAIR
    + " (AUC {auc:.2f}), and {accounts} for "
    "{share} of that gap. " + _HIDES,
    "hiding": "{subject}: {features:quoted first 3} can stand in for "
    + _PAIR
    + " (AUC {auc:.2f}). Without crediting {it}, the adjusted gap would be {uncredited}. "
    + _HIDES,
    "joint_masking": _TOGETHER + ", and they account for {share} of that gap. " + _MAY_HIDE,
    "joint_hiding": _TOGETHER
    + ". Without crediting those that pull one way, the adjusted gap would be {uncredited}. "
    + _MAY_HIDE,
    "reproduced": "The features reproduce {target} exactly or almost so, which leaves hardly any gap to find."
    "{suspects} If a feature is the target in another form, take it out. If the target is computed from the features, "
    "as a model's prediction is from its inputs, this is expected: the contributions hold, but a small adjusted gap "
    "is no sign of fairness.",
    "suspects": " Look first at {features:quoted first 3}.",
    "estimated_groups": "{subject} is not recorded but estimated from probabilities, so its rows are expected numbers. "
    "Its gaps rest on the linear estimator alone, which assumes that within a true group, the probabilities say "
    "nothing more about the target. Its adjusted gaps also assume that the probabilities stay calibrated given the "
    "features. A feature that says more of the group than they do, as income or place may, makes an adjusted gap too "
    "small.{absorbed}",
    "absorbed": " Here the features could absorb {size} of a true gap in that way.",
    "not_measured": "{subject}: no proxy AUC is given, since that needs each row's group. So any feature that accounts "
    "for a gap may be standing in for the group.{odds}",
    "no_odds": " There is no odds ratio or marginal effect either, since a logit on probabilities is biased.",
    "certain_groups": "Every probability of {subject} is 0 or 1, so its groups are taken as known. If they were "
    "rounded from estimates, the gaps are biased: give the probabilities as they were.",
    "remains": "{subject}: a statistically significant gap remains after adjusting for {features}: {target} is "
    "{size} {direction} for {level:quoted} than for {reference:quoted} ({confidence} interval {low} to {high}; "
    "{raw} before adjusting){worse}.{others}",
    "worse": ", so {group:quoted} is worse off",
    "others": " One also remains for {groups:first 3}.",
    "other": "{level:quoted} ({size})",
    "none_remains": "{subject}: no statistically significant gap remains after adjusting for {features}.{masked} "
    "The gap in {target} for " + _PAIR + " could still be as large as {size}.",
    "masked": " That does not rule out unequal treatment, because {features:quoted first 3} can stand in for the "
    "group.",
    "jointly_masked": " That does not rule out unequal treatment, because together they can stand in for the group.",
    "accounts": "{subject}: of the raw gap of {raw} for " + _PAIR + ", {parts}.",
    "part": "{feature:quoted} accounts for {size} ({share:.0%})",
    "odds": "{subject}: with the features held equal, the odds of {event} for {level:quoted} are {odds_ratio:.3g} "
    "times those for {reference:quoted} ({odds_ratio_low:.3g} to {odds_ratio_high:.3g}), an average marginal effect "
    "of {effect}.{extreme}",
    "extreme_odds": " The outcome is so nearly certain that the marginal effect says more than the odds ratio.",
    "proxy": "{subject}: {features:quoted first 5} can stand in for " + _PAIR + " (AUC up to {auc:.2f}).",
    "joint_proxy": "{subject}: no feature alone is a strong proxy for " + _PAIR + ", but together they are (AUC "
    "{auc:.2f}){share}.",
    "joint_share": ", and they account for {share} of the raw gap",
    "too_small": "{subject}: the gaps of {levels:quoted first 5} rest on too few rows for their HC1 intervals and "
    "p-values to be trusted. Use the cautious intervals, or pool small groups.",
    "too_few_for_proxies": "{subject}: proxies were not measured for {levels:quoted first 5}, since that takes {rows} "
    "rows of both a group and its reference.",
    "missing_values": "Values are missing in {features:first 5}. Those rows are kept, and marked by an indicator.",
    "missing_in": "{feature:quoted} ({rows:#row})",
    "constant": "A constant feature accounts for nothing, and is left out: {features:quoted}.",
    "collinear": "{feature:quoted} is {partly}collinear with {others:quoted first 5}, so what they have in "
    "common is credited to the latter. The adjusted gap is unaffected.",
    "like_an_id": "{feature:quoted} has another whole number in every row, like an ID. If it is one, take it out of "
    "features.",
    "numbers_as_text": "{feature:quoted} holds numbers as text{example}, so each of its {values:#value} got an effect "
    "of its own. If they are amounts, convert the column to numbers. If they are codes, list it in categorical.",
    "not_a_number": ", beside {text:quoted}",
    "exact": "{subject}: the groups and features determine {target} exactly, so the intervals have no width.",
    "separated": "{subject}: there is no odds ratio or marginal effect, because of separation: "
    "{features:quoted first 5} can tell the outcome of some or all rows without error. The linear figures hold.",
    "separated_by_all": "{subject}: there is no odds ratio or marginal effect, because of separation: the groups and "
    "features can tell the outcome of some or all rows without error. The linear figures hold.",
    "not_converged": "{subject}: there is no odds ratio or marginal effect, because the logit did not converge, which "
    "points to separation or to extreme values. The linear figures hold.",
    "one_sided": "{subject}: the outcome never varies within {levels:quoted first 5} (separation), so no odds ratio or "
    "marginal effect exists for such a group. The linear figures hold.",
    "undefined": "{subject}: {levels:quoted first 5} got no odds ratio, since the features stand in for such a group "
    "in all the rows whose outcome is open.",
    "certain": "{subject}: the outcome never varies in {levels:first 5} (separation). The logit takes it as certain "
    "there, and rests on the other rows.",
    "certain_level": "{feature:quoted} = {level:quoted} ({rows:#row})",
    "check": "{subject}: the check {check:quoted} {status}{figures}{note}.",
    "check_share": " at {value:.1%}",
    "check_figures": " at {value:.3g} ({ci_low:.3g} to {ci_high:.3g})",
}
WORDING = Wording({**ROW_SENTENCES, **_SENTENCES})
