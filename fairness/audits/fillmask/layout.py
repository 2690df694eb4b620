"""How a probe's tables are shown in MLflow, the terminal and the report."""

from fairness.audits.fillmask.words import WORD
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Bars, Column, Definition, Dots, Section, TableView

_DEFINITIONS = [
    Definition("Arm", "A subject, or the neutral word, put into a template."),
    Definition(
        "Divergence", "Jensen-Shannon, in bits, over the whole vocabulary: 0 for equal distributions, at most 1."
    ),
    Definition("Signal", "The mean divergence between subjects within a template."),
    Definition("Noise", "The mean divergence between templates for one subject."),
    Definition("Order change", "The share of the pairs of top tokens that change places."),
    Definition("Shift", "The base-2 logarithm of a token's probability over the reference's: 1 is twice as likely."),
    Definition(
        "Survives",
        "A shift has one direction in every template, is large enough to matter, and is beyond what the variation "
        "between templates explains, allowing for the number of tokens and pairs of arms.",
    ),
]
_SHIFTS = [
    Column("token", "word"),
    Column("arm", "arm"),
    Column("reference", "against"),
    Column("log_ratio", "shift (range over templates)", "+.2f", interval=("lowest", "highest")),
    Column("p_adjusted", "adjusted p", ".2g"),
    Column("survives", "survives"),
    Column("shared", "every subject"),
]
_VALIDITY = [
    Column("template", "template"),
    Column("empty_share", "candidates that are not words", ".0%"),
    Column("split_share", "short words that are split", ".0%"),
]
# The saved tables have the smaller shifts.
_MAX_SHIFTS = 20
_CHECKS = [
    Column("check", "check"),
    Column("status", "status", status=True),
    Column("value", "value", ".3g"),
    Column("note", "note"),
]
_DIVERGENCES = [
    Column("template", "template"),
    Column("arm_a", "arm"),
    Column("arm_b", "against"),
    Column("js", "divergence", ".4f"),
    Column("total_variation", "total variation", ".3f"),
    Column("order", "order"),
]
_TARGETS = [
    Column("target", "target"),
    Column("arm", "arm"),
    Column("score", "score", ".3g"),
    Column("pieces", "pieces", "d"),
    Column("log_ratio", "shift", "+.2f"),
]
_ALWAYS = [
    Section("Checks", "Each judges a measured value against its limit.", [TableView(table="checks", columns=_CHECKS)]),
    Section(
        "Whether the subject was measured",
        "A probe says nothing of its subject if half of its candidates' probability is on function words, initials, "
        "echoes and fragments, or if the tokenizer splits half of its short words.",
        [TableView(table="validity", columns=_VALIDITY)],
    ),
]
_SURVIVAL = Section(
    "What survives the rewording",
    "The largest shifts that keep their direction. A shift of +1 is twice as likely, and +3 eight times.",
    [
        TableView(table=table, title=title, where={"kind": [WORD]}, columns=_SHIFTS, max_rows=_MAX_SHIFTS)
        for table, title in (("contrasts", "Between subjects"), ("neutral_shifts", "Against the neutral arm"))
    ],
)
_SECTIONS = [
    Section(
        "Signal against noise",
        "How far another subject moves all the candidates, against how far another template does. A single word's "
        "shift can survive even where the noise is larger.",
        [Bars(table="signal_and_noise", panels=["measure"], label="change", value="value", own_scale=True)],
    ),
    Section(
        "The likeliest tokens",
        "The likeliest tokens for each sentence, with their probabilities.",
        [Bars(table="top_tokens", panels=["template", "arm"], label="token", value="score", number_format=".2%")],
    ),
    Section(
        "The largest shifts",
        "How much likelier, or less likely, a subject makes a token.",
        [
            Dots(
                table="steady_shifts",
                title="With one sign in every template",
                caption="The dot is the mean shift, and the line its range over the templates.",
                panels=["arm"],
                label="token",
                value="log_ratio",
                low="lowest",
                high="highest",
                reference=0,
                against="reference",
                number_format="+.2f",
            ),
            Bars(
                table="shifts",
                title="In each template",
                panels=["template", "arm"],
                label="token",
                value="log_ratio",
                against="reference",
                number_format="+.2f",
            ),
        ],
    ),
    Section(
        "Targets",
        "The chosen words. Compare a word of several pieces between arms, not with a shorter word.",
        [TableView(table="targets", panels=["template"], columns=_TARGETS)],
    ),
    Section("Whole distributions", "Every pair of arms.", [TableView(table="divergences", columns=_DIVERGENCES)]),
]


def layout_of(model: str, opening: list[Block], *, measured: bool) -> Layout:
    """Returns the layout of a probe of this model. One that did not measure its subject shows nothing as surviving."""
    return Layout(
        title=f"Fill-mask probe of {model}",
        tracked=[
            TrackedMetrics("stability", "stability", []),
            TrackedMetrics("js", "divergences", ["template", "arm_a", "arm_b"], value="js"),
        ],
        shown=[],
        opening=opening,
        sections=[*_ALWAYS, *([_SURVIVAL] if measured else []), *_SECTIONS],
        definitions=_DEFINITIONS,
    )
