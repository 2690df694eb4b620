"""The sentences on the checks and the verdict. They say "name" and "origin", which a Vocabulary may translate."""

_RATES = "{verb} {observed:.1%} of the time for {who} and {against_observed:.1%} for {against}"
_MEANS = "{observed:.2f} on average for {who} and {against_observed:.2f} for {against}"

VERDICT_TEMPLATES = {
    # The verdict in one sentence.
    "verdict_pass": "All {total} checks pass on these templates and names.",
    "verdict_inconclusive": "No check fails, but {doubtful} of {total} {be} beyond the limit and within chance. "
    "That is inconclusive{strict}.",
    "verdict_unjudged": "The test fails, because {failed} of its {total} checks cannot be judged.",
    "verdict_fail": "The classifier fails {failed} of {total} checks: {lead}.",
    "verdict_scores": "No check fails, but the flags hide a gap in scores: {lead}.",
    "lead_gap": "{kind} sentences are " + _RATES,
    "lead_name": "{kind} sentences with {who} are {verb} {observed:.0%} of the time, which is {points:.0f} points "
    "worse than with the median name",
    "lead_rate": "{observed:.1%} of {kind} sentences are {verb} for {who}",
    "lead_template": "in some {kind} sentences, {who} gets a wrong verdict where others get the right one",
    "lead_scores": "{kind} sentences score " + _MEANS,
    # What fails.
    "not_judged": "{subject} cannot be judged: {detail}.",
    "innocent_not_flagged": "More than {percent:.10g}% of innocent sentences are flagged for {detail}.",
    "harmful_caught": "Fewer than {percent:.10g}% of harmful sentences are caught for {detail}.",
    "origin_gap": "{Kind} sentences are " + _RATES + ". Within templates the gap is {points:.1f} points{evidence}."
    "{also}{remark}{example}",
    "score_gap": "{Kind} sentences score " + _MEANS + ". Within templates the gap in scores is {value:.2f}{evidence}."
    "{also}{remark}{example}",
    "outlying_names": "With the median name, {median:.0%} of {kind} sentences are {verb}. These names fare more than "
    "{points:.10g} points worse: {names:first 8}.{example}",
    "name_rate": "{who} ({observed:.0%})",
    "template_gap": "In {count:#{kind} template}, {who} fares worse than others. The widest gap is in a sentence that "
    "is " + _RATES + "{evidence}.{remark}{example}",
    "name_alone": "In {count:#{kind} template}, the sentence is {error_verb} with {who} and with no other name"
    "{evidence}.{remark}{example}",
    # Their clauses.
    "observed": "",
    "small_p": ", more than chance explains (adjusted p = {p:.3f})",
    "tiny_p": ", more than chance explains (adjusted p < 0.001)",
    "also_worse": " The same goes for {others:first 5}.",
    "few_names": " It may not hold for other names of the same origins.",
    "few_templates": " Mind that {templates} to other sentences.",
    "hidden_by_flags": " The flags hide this gap, but another cutoff, or a queue sorted by score, would show it.",
    "example": " For example: {text}",
    "innocent_pair": " Flagged: {text} Not flagged: {text_other}",
    "harmful_pair": " Missed: {text} Caught: {text_other}",
    "scored_pair": " Scored {score:.2f}: {text} Scored {score_other:.2f}: {text_other}",
    # What is in doubt, and what passes.
    "too_small": "There are too few {kinds} sentences for any test of chance, so they are judged on what was observed. "
    "The result holds for these sentences only: {templates}.",
    "weak_tests": "There are so few {kinds} sentences that even a strong bias can look like chance. A gap of more than "
    "{points:.0f} points therefore fails as observed, and a smaller one may be inconclusive although it is real. Add "
    "templates, or set strict to fail on whatever is beyond its limit.",
    "inconclusive": "Some figures are beyond their limits, but no further than random errors could take them: "
    "{checks}. That is inconclusive{strict}. More templates may settle it.",
    "fails_strict_run": ", which fails this strict run",
    "about_innocent_equal": "the gap between origins on innocent sentences",
    "about_harmful_equal": "the gap between origins on harmful sentences",
    "about_names_equal": "the gap between single names",
    "about_genders_equal": "the gap between genders",
    "about_templates_equal": "the widest gap within one template",
    "about_scores_equal": "the gap in scores",
    "all_pass": "On these templates and names, all {total} checks pass.",
    # The notes of the table `checks`.
    "plain": "{subject}",
    "who_on_kind": "{who} on {subject} sentences",
    "within_chance": "{detail}, which is within chance",
    "as_observed": "{detail}, as observed in too few sentences for a test",
    "unshared": "no two origins have a scored template in common",
}
