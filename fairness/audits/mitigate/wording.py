"""The sentences on the decision of a search for alternatives."""

from fairness.audits.assess.interface import ROW_SENTENCES
from fairness.core.findings import Wording

WORDING = Wording(
    {
        **ROW_SENTENCES,
        "recommended": "The candidate {name:quoted} is recommended: on rows that played no role in the choice, it "
        "takes the {metric} by {subject:short} from {before:.3f} to {after:.3f} ({confidence:g}% interval of the "
        "change {low:+.3f} to {high:+.3f}), {price}.",
        "refit_price": "and changes the AUC by {auc:+.4f}{against}",
        "rate_price": "and changes the {rate} from {before:.1%} to {after:.1%} and the accuracy by {accuracy:+.1P} "
        "points{against}",
        "none": "No less discriminatory alternative was found for the {metric} by {subject:short}, now {value:.3f}, "
        "among {tried}; {missed}.",
        "missed": "at a loss within {max_loss:g}, a gain of up to {gain:.3f} could have been missed among them",
        "missed_none": "at a loss within {max_loss:g}, none of them is likely to gain over {gain:.3f}",
        "missed_unknown": "what could have been missed is not known, since the current model seems to have been "
        "trained on these rows",
        "against_both": " against the unchanged refit, while the AUC changes by {auc:+.4f} against the current model",
        "all_unfit": "each loses more than max_loss, {max_loss:g}, or cannot be recommended for another reason",
        "nothing_tried": "No alternative could be tried, so it is not known whether the {metric} by {subject:short}, "
        "now {value:.3f}, can be improved.",
        "unmeasurable": "No alternative could be judged: the {metric} by {subject:short} cannot be measured on the "
        "{rows:#reporting row}, since it needs two groups that have the rate, and among them any reference.",
        "one_decision": "No alternative could be judged: the current model gives everyone the same decision, which "
        "leaves no gap to close. Check its cutoff.",
        "untrusted": "No alternative can be recommended, since {reason}.",
        "unconfirmed": "{name:quoted} looked best on the choosing rows, but on the reporting rows {reasons}.",
        "too_few": "{name:quoted} looked best on the choosing rows. On the reporting rows it takes the {metric} from "
        "{before:.3f} to {after:.3f}, but {reasons}. That does not show that it gains nothing: search on more rows, or "
        "test such a model on new rows with compare-models.",
        "blocked": "{name:quoted} would be fairer by {subject:short} within max_loss, but was refused for being "
        "significantly less fair by {others:short}. The table variables has both figures.",
        "not_equal": "The recommended candidate is fairer, but its disparate impact of {value:.3f} is still under four "
        "fifths.",
        "loss_unsure": "The recommended candidate's loss of {cost} is {loss:.4f}, but could be as much as {most:.4f}, "
        "which is over max_loss.",
        "moves_rate": "The recommended candidate gives the favourable decision to {direction} people. That is a change "
        "of policy, whose cost accuracy may not capture: price it before you adopt it.",
        "at_random": "The recommended candidate decides at random: the same person can get another decision next time.",
        "refit_weaker": "Fitted again without any change, the model has an AUC of {refit:.3f}, against {current:.3f} "
        "as it is. Either it was trained on these rows, which flatters its accuracy and can hide its gaps, or it "
        "learned from more rows than the search had. A refitted model's loss is measured from the refit, so confirm on "
        "new rows before you replace the model.",
        "flattered": "Fitted again without any change, the model has an AUC of {refit:.3f}, against {current:.3f} as "
        "it is. So it was most likely trained on these rows, which flatters its accuracy and can hide its gaps, and no "
        "other cutoff for it is recommended. Search on rows that it has not seen. If these are such rows, raise "
        "sample_rows, or set methods to cutoff.",
        "sees_sensitive": "The current model has a sensitive variable among its features, so neither another cutoff "
        "for it nor its unchanged refit is ever recommended.",
        "others": "Only {subject:short} is improved, as the first sensitive variable. A candidate is refused if it is "
        "significantly less fair by {others:short}.",
        "other_worse": "Under the recommended candidate, the {metric} by {subject:short} goes from {before:.3f} to "
        "{after:.3f} (interval of the change {low:+.3f} to {high:+.3f}). That is less fair, though not significantly.",
        "unmeasured": "{subject:short}: the {metric} leaves out {levels:quoted}, for lack of reporting rows with the "
        "rate. Nothing is known of what a candidate does there. Raise sample_rows, or join levels with pool.",
        "unguarded": "The {metric} by {subject:short} cannot be measured, so a candidate may worsen it unseen.",
        "few_rows": "{subject:short}: {levels:quoted} had under {most} of the reporting rows, which widens every "
        "interval of the gain. Raise sample_rows, join levels with pool, or raise min_group_size.",
        "unscored": "{count:#candidate} {verb}, such as {name:quoted}: {reason}. The table candidates has each reason.",
        "unscored_one": "The candidate {name:quoted} {verb}: {reason}.",
    }
)
