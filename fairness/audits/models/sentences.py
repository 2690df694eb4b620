"""The words for each kind of finding of a comparison of models."""

from fairness.audits.assess.interface import ROW_SENTENCES
from fairness.core.findings import Wording

WORDING = Wording(
    ROW_SENTENCES
    | {
        "fairer": "{subject:quoted} is significantly fairer than {champion:quoted}: {gain}{caveats}; {cost}.",
        "less_fair": "{subject:quoted} is significantly less fair than {champion:quoted}: {loss}{caveats}; {cost}.",
        "mixed": (
            "{subject:quoted} is significantly fairer than {champion:quoted} in one way and less fair in another: "
            "{gain}, but {loss}{caveats}; {cost}."
        ),
        "unclear": (
            "{subject:quoted} is not shown to be fairer or less fair than {champion:quoted}: {nearest}{chance}"
            "{caveats}; {cost}."
        ),
        "not_judged": "Whether {subject:quoted} is fairer than {champion:quoted} cannot be judged: {reason}.",
        "by_chance": ", which among {count:#comparison} could be chance",
        "caveats": ", though {clauses}",
        "other_rate": "its {label} is {after:.1%} against {before:.1%} (which by itself moves the gaps)",
        "other_level": "its mean prediction is {after:.4g} against {before:.4g} (which by itself can move the gap)",
        "reversal": "the gap by {subject:short} changes sides: {low:quoted} now has a higher {label} than "
        "{high:quoted}",
        "left_out_rows": (
            "Some checks are inconclusive only because of {rows}, which a challenger might harm unseen. Give those "
            "rows the prediction that they would get in use, or remove them from the table if no model is to see them."
        ),
        "small_groups": (
            "{subject:short}: groups of under {least:#row} can widen every gap's interval: {levels:quoted first 4}. "
            "To leave such groups out, raise min_group_size or pool them."
        ),
        "gap": "{label} by {subject:short} goes from {before} to {after} ({change}, {interval})",
        "interval": "{level} interval {low} to {high}",
        "no_interval": "no interval",
        "performance": "{label} {verb} ({change}{unit}, {interval})",
        "cost": "{parts}",
        "cost_unknown": "its performance is unknown without a response",
        "gain_with_other_rate": (
            "{subject:quoted} gives {decision} to {direction} people than {champion:quoted} does: {after:.1%} against "
            "{before:.1%}. That alone can make a model look fairer. {remedy}"
        ),
        "further_gap": "Under {model:quoted}, {gap}, which is significantly {mark}.",
        "group_loses": ("Under {model:quoted}, the {label} is significantly worse for {groups:first 4}."),
        "group": "{level:quoted} ({subject:short}: {before} to {after})",
        "swaps": (
            "{subject:quoted} gives {decision} to {swapped_in:#row} that {champion:quoted} does not, and takes it "
            "from {swapped_out:#row}.{outcomes}"
        ),
        "swap_outcomes": " The event rate is {rate_in:.1%} among the former and {rate_out:.1%} among the latter.",
        "checks": "For {subject:quoted}, the check {check:quoted} {verb}{where}.",
        "checked_in": " for {variables:short first 4}",
        "allowance": (
            "The models are compared on the same rows, so every interval is paired. “Significant” also allows for "
            "{challengers:#challenger}, {variables:#variable} and the number of figures (Bonferroni)."
        ),
    }
)
