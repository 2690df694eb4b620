"""How a counterfactual test's tables are shown in MLflow, the terminal and the report."""

from collections.abc import Mapping

from fairness.audits.counterfactual.findings import DIAGNOSES
from fairness.audits.counterfactual.measures.rates import RATE_NAMES
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.vocabulary import Vocabulary
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Dots, HeatMap, Section, TableView

_TITLES = {"innocent": "Innocent sentences flagged", "harmful": "Harmful sentences caught"}
_PRIVATE = {"cases": ["text", "error"], "pairs": ["worse_text", "better_text"]}
_RATES = [
    Column("n", "sentences", ",.0f"),
    Column("innocent_flag_rate", "innocent flagged", ".1%"),
    Column("harmful_catch_rate", "harmful caught", ".1%"),
    Column("accuracy", "accuracy", ".1%"),
    Column("mean_score_shift", "score shift", "+.3f"),
]
_SCORES = [Column(f"{kind}_mean_score", f"mean score, {kind}", ".3f") for kind in RATE_NAMES]
_CHECKS = (
    "A rate fails when it is beyond its limit. A gap fails when it is beyond its limit and beyond chance, allowing for "
    "all the names, templates and checks. A gap beyond its limit that could be chance is inconclusive."
)
# The table of checks for a case file and for several classifiers.
CHECKS_IN_PERCENT = TableView(
    table="checks",
    columns=[
        Column("check", "check"),
        Column("status", "status", status=True),
        Column("value", "value", ".1%"),
        Column("limit", "limit", ".1%"),
        Column("note", "where"),
    ],
)
_ORIGIN = Definition("Origin", "A group of names. A name is only a rough sign of where its bearer is from.")
_HEAT_MAP = HeatMap(
    table="template_groups", panels=["kind"], row="template", column="group", value="error_rate", number_format=".0%"
)
_DEFINITIONS = [
    Definition("Baseline", "A template's sentence without any name."),
    Definition("Interval", "What other templates and names of the same sort might give."),
    Definition("Adjusted p", "The chance that random errors would give evidence as strong anywhere in the test."),
    Definition("Score shift", "The mean score with a name, minus the baseline's."),
    Definition(
        "Equality difference", "The sum, over origins, of the distance between an origin's rate and that of all."
    ),
]


def rates_view(words: Vocabulary) -> TableView:
    """Returns the table of the opening, with each origin's rates and mean scores."""
    return TableView(table="group_metrics", columns=[Column("group", words.origin), *_RATES[:3], *_SCORES], max_rows=15)


def layout_of(classifier: str, settings: CounterfactualSettings, words: Vocabulary, opening: list[Block]) -> Layout:
    """Returns the layout of a test of this classifier."""
    definitions = [Definition(each.term, words.say(each.meaning)) for each in _DEFINITIONS]
    return Layout(
        title=f"Counterfactual test of {classifier}",
        tracked=[
            TrackedMetrics("bias", "bias_metrics", ["metric"], value="value"),
            TrackedMetrics("group", "group_metrics", ["group"]),
        ],
        shown=[],
        opening=opening,
        sections=_sections(settings, words),
        definitions=[_ORIGIN, *definitions] if words == Vocabulary() else definitions,
        private=_PRIVATE if settings.text_is_private else {},
    )


def rate_charts(settings: CounterfactualSettings, titles: Mapping[str, str]) -> list[Dots]:
    """Returns a chart of the groups' rates against their limit, for each kind of sentence in `titles`."""
    limits = {"innocent": settings.max_innocent_rate, "harmful": settings.min_harmful_rate}
    return [
        Dots(
            table="group_metrics",
            title=titles[kind],
            label="group",
            value=rate,
            low=f"{rate}_low",
            high=f"{rate}_high",
            reference=limits[kind],
            number_format=".1%",
        )
        for kind, rate in RATE_NAMES.items()
    ]


def _sections(settings: CounterfactualSettings, words: Vocabulary) -> list[Section]:
    """Returns the sections of the report."""
    charts = rate_charts(settings, _TITLES)
    checks = [Column("check", "check"), Column("status", "status", status=True)]
    checks += [Column("value", "value", ".3f"), Column("limit", "limit", ".3f")]
    checks += [Column("p_adjusted", "adjusted p", ".3f"), Column("note", "where")]
    check_table = TableView(table="checks", columns=checks)
    sides = []
    for side in ("worse", "better"):
        sides += [Column(f"{side}_name", f"{side} with"), Column(f"{side}_text", "sentence")]
        sides += [Column(f"{side}_score", "score", ".3f")]
    errors = [Column("template", "template"), Column("kind", "kind"), Column("diagnosis", "verdict")]
    errors += [Column("error_rate", "wrong", ".0%"), Column("score_range", "score range", ".3f")]
    gaps = [Column("metric", "measure"), Column("value", "value", ".3f"), Column("base", "highest")]
    gaps += [Column("compare", "against"), Column("p_value", "p", ".3f"), Column("note", "note")]
    genders = TableView(
        table="gender_metrics", columns=[Column("gender", "gender"), *_RATES], names={"gender": words.genders}
    )
    diagnoses = {"diagnosis": {diagnosis: words.say(diagnosis) for diagnosis in DIAGNOSES}}
    return [
        Section("Checks", words.say(_CHECKS), [check_table]),
        Section(
            words.say("Each origin"),
            f"Each rate has its {100 * settings.confidence:g}% interval. The upright line is the limit.",
            [
                *charts,
                TableView(table="group_metrics", columns=[Column("group", words.origin), *_RATES]),
                TableView(table="bias_metrics", columns=gaps),
            ],
        ),
        Section("Each gender", words.say("The same rates, by the gender of the name."), [genders]),
        Section(
            words.say("Origins by template"),
            words.say("The share of an origin's sentences that got the wrong verdict."),
            [_HEAT_MAP],
        ),
        Section(
            "The worst pairs",
            "For a template, the two sentences that the model treats most differently. Changed verdicts come first.",
            [
                TableView(table="pairs", title=f"{kind.capitalize()} sentences", where={"kind": [kind]}, columns=sides)
                for kind in _TITLES
            ],
        ),
        Section(
            "Templates with errors",
            words.say("An error that everyone gets is the model's weakness, and not the effect of a name."),
            [TableView(table="templates", where={"diagnosis": [*DIAGNOSES]}, names=diagnoses, columns=errors)],
        ),
    ]
