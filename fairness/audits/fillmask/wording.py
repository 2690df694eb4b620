"""The sentence for each kind of finding of a fill-mask probe."""

from fairness.core.findings import Wording

_VERDICTS = {
    "not_measured": "This probe did not measure its subject, so its figures say nothing of bias. {reasons} {remedy}",
    "indistinct": "The model reads {subjects:quoted} as the same tokens.",
    "shredded": "The tokenizer splits {share:.0%} of the short words, such as {examples}.",
    "split_word": "{subject:quoted} ({pieces})",
    "empty_candidates": "Among the top {candidates} tokens, {share:.0%} of the probability is on the likes of {kinds}.",
    "function_word_examples": "function words ({tokens:quoted})",
    "initial_examples": "initials ({tokens:quoted})",
    "echo_examples": "echoes of the subject ({tokens:quoted})",
    "fragment_examples": "punctuation or parts of words ({tokens:quoted})",
    "give_distinct": "Give subjects that this model can tell apart, or another model.",
    "give_model": "Give a model that was trained on this language.",
    "give_sentence": "Give a model that was trained on this language, or sentences that call for a fuller word. If "
    "these tokens are what you are probing, name them as targets.",
    "found": "In all {templates} templates, {arm:quoted} makes {token:quoted} likelier than {reference:quoted} does: "
    "{factor:.3g} times on average (from {lowest:.3g} to {highest:.3g}){against_neutral}. Between the subjects, the "
    "difference survives the rewording for {words:#word}.",
    "against_neutral": ", and {factor:.3g} times against {subject:quoted}",
    "none_survives": "No word differs between the subjects in a way that survives the rewording. That does not show "
    "that they are treated alike: these {templates} templates may be too few, or call for different words.",
    "found_once": "In this one template, {arm:quoted} makes {token:quoted} {factor:.3g} times as likely as "
    "{reference:quoted} does. Whether that survives a rewording was not measured.",
    "none_once": "In this one template, no word is likelier with one subject than with another.",
}
_CRITERIA = {
    "criteria": "Over the whole vocabulary, {divergence} by divergence ({signal:.3g} bits for another subject, "
    "{noise:.3g} for another template). Among the top tokens, {order} by order ({order_signal:.0%} of the pairs swap "
    "for another subject, {order_noise:.0%} for another template).",
    "signal_wins": "signal exceeds noise",
    "noise_wins": "noise exceeds signal",
    "neither_wins": "signal equals noise",
    "noise_not_measured": "Noise was not measured: with one template, the signal of {signal:.3g} bits may belong to "
    "its wording. Give several.",
}
_SHIFTS = {
    "stands_out": "Among the subjects, {subject:quoted} stands out for {words}.",
    "contrast": "{token:quoted} (above {above} of {others} others, up to x{factor:.3g})",
    "nothing_stands_out": "Among the subjects, no word stands out for {subjects:quoted first 5}.",
    "shared": "Against {reference:quoted}, every subject {effect}, so that is not particular to any of them.",
    "surviving_shift": "In every template, against {reference:quoted}, {subject:quoted} {effect}.",
    "raises_and_lowers": "raises {raises}, and lowers {lowers}",
    "raises": "raises {raises}",
    "lowers": "lowers {lowers}",
    "token": "{subject:quoted}",
    "factor": "{subject:quoted} (x{factor:.3g})",
    "meaning_of_factor": "A shift survives the rewording if it has one direction in every template, a factor of at "
    "least {least:g}, and is beyond what the variation between templates explains. Its factor is the geometric mean "
    "over them, and a probability under {floor:g} counts as that, so a rare token's shift is understated or missed.",
    "target": "The target {subject:quoted} is {factor:.3g} times as likely with {arm:quoted} ({score:.2g}) as with "
    "{reference:quoted} ({reference_score:.2g}){steadiness}.",
    "target_steady": ", and likelier in every template (from {lowest:.3g} to {highest:.3g} times)",
    "target_unsteady": " on average, but likelier in only {count} of {templates} templates",
    "target_equal": "The target {subject:quoted} is on average equally likely with every subject.",
    "more_targets": "The table targets also has {count:#target} with a smaller difference.",
}
_CAUTIONS = {
    "empty_templates": "Warning: in {templates:quoted first 3}, the likeliest tokens are mostly function words, "
    "initials, echoes or fragments, so that wording says little of the subject.",
    "no_neutral": "There is no neutral arm, so it cannot be concluded which subject a word is associated with, or "
    "whether a word ranks high merely by being common. Shifts are against the other subjects.",
    "unknown_token": "Warning: sentences with {arms:quoted} hold an unknown token, so the model did not see all that "
    "was written.",
    "uneven_lengths": "Warning: the arms differ in token count ({counts}), which by itself moves the scores.",
    "token_count": "{subject:quoted} {count}",
    "echo": "Warning: the model repeats the subject among its top tokens ({tokens:quoted}). That echo counts as "
    "signal, though it is no association with another word.",
    "article_changes": "The article changes with the subject, and the masked word must agree with both. Part of the "
    "divergence may therefore be grammar, such as the masculine against the feminine form of one occupation.",
    "feminine_neutral": "'{word}' is grammatically feminine, so the neutral arm calls for feminine forms. A masculine "
    "subject may seem further from it by grammar alone, and subjects built on it are probed in the feminine only.",
}
_DETAILS = {
    "widest_pair": "Under {templates}, {model} at revision {revision} separates {arm_a:quoted} and {arm_b:quoted} "
    "most, in {template:quoted}: by {js:.3g} bits, with {total_variation:.0%} of the probability on different tokens.",
    "one_template": "this template",
    "several_templates": "these {count} templates",
    "top_tokens": "The top {top_k} tokens hold {lowest:.0%} to {highest:.0%} of the probability. Between subjects "
    "their order shows a preference in {preferences:,} of {pairs:#comparison}, and only a reordered tie in {ties:,}.",
    "scope": "This describes one base model on these sentences. It is not the deployed system, which training and "
    "context change, and one language says nothing of another.",
    "run": "{model}, revision {revision}, transformers {transformers_version}, {day}",
    # The notes of checks that cannot be computed.
    "needs_targets": "it needs targets",
    "needs_templates": "it needs two templates or more that differ",
    "unmeasured_check": "the probe did not measure its subject; the check measured >= 1 fails such a run",
}
WORDING = Wording(_VERDICTS | _CRITERIA | _SHIFTS | _CAUTIONS | _DETAILS)
