"""Says how the tables of a comparison of models are shown in the report, the terminal and MLflow."""

from collections.abc import Sequence
from dataclasses import replace

from fairness.audits.assess.interface import BIAS_METRICS
from fairness.audits.models.findings import Selection
from fairness.audits.models.measures import GAP, GROUP, OVERALL
from fairness.audits.models.metrics import CHANGE_SUFFIX, LABELS
from fairness.audits.models.pairing import Pairing
from fairness.audits.models.sentences import WORDING
from fairness.audits.models.settings import CompareModelsSettings
from fairness.core.checks import check_label
from fairness.core.layout import Block, Layout, TrackedMetrics
from fairness.core.views import Column, Definition, Dots, Section, TableView, View
from fairness.core.wording import counted, listed, quoted, shortened

# The opening should fit a page or two. The sections have the rest.
_MAX_FURTHER, _MAX_TABLES, _MAX_ROWS = 6, 5, 15
_TRACKED = [TrackedMetrics("change", "headline", ["model", "subject", "metric"], "change")]
ALL_ROWS = "all rows"
_GROUP_NAMES = {"variable": {"": ALL_ROWS}, "level": {"": ALL_ROWS}}
_NAMES = {"metric": LABELS, **_GROUP_NAMES}
_DEFINITIONS = [
    Definition("champion", "The first model, against which each of the others, the challengers, is measured."),
    Definition("change", "The challenger's figure minus the champion's, on the rows that every model could score."),
    Definition(
        "paired interval",
        "An interval that uses both models' results for each row. It is narrow where they mostly agree. That of a gap "
        "is wider where several pairs of groups could be the furthest apart.",
    ),
    Definition(
        "fairer",
        "Significantly better in a gap of the first table for some variable, and significantly worse in none of them.",
    ),
]


def layout_of(settings: CompareModelsSettings, pairings: Sequence[Pairing], chosen: Selection) -> Layout:
    """Returns the layout, which opens with the warnings, a verdict on each challenger, and the figures behind it."""
    first, level = pairings[0], f"{settings.confidence * 100:g}%"
    style = ".3f" if first.classifies else ".4g"
    figures = _figure_columns(style, level, first.champion.name)
    summary = TableView(
        table="headline",
        panels=["model"],
        names={"metric": LABELS},
        columns=[Column("metric", "figure"), Column("subject", "of"), *figures],
        caption="A result is significant after allowing for the number of challengers and variables."
        + (_moved_cutoffs(pairings) if settings.equal_rate else ""),
    )
    opening = [
        Block(heading="Read this first", role="warning", sentences=list(map(WORDING.sentence, chosen.warnings))),
        Block(
            role="verdict",
            sentences=list(map(WORDING.sentence, chosen.verdicts)),
            views=[replace(summary, max_rows=_MAX_ROWS, max_panels=_MAX_TABLES)],
        ),
        Block(heading="Further findings", sentences=list(map(WORDING.sentence, chosen.others[:_MAX_FURTHER]))),
    ]
    sections = [
        _checks_section(settings, level),
        _gaps_section(figures),
        _groups_section(first, figures),
        _swaps_section(first),
        _overall_section(figures, level),
        _rows_section(),
    ]
    gaps = dict.fromkeys(name for pairing in pairings for name in pairing.gaps)
    definitions = [*_DEFINITIONS, *(Definition(LABELS[name], BIAS_METRICS[name].definition) for name in gaps)]
    others = shortened(first.challenger.name) if len(pairings) == 1 else counted(len(pairings), "challenger")
    title = f"Comparison of {others} with {shortened(first.champion.name)}"
    title += ", at an equal rate" if settings.equal_rate else ""
    return settings.titled(Layout(title, _TRACKED, [], sections, definitions, opening=opening, labels=LABELS))


def _moved_cutoffs(pairings: Sequence[Pairing]) -> str:
    """Returns a sentence on the cutoffs that `equal_rate` chose, or no text if no challenger has one."""
    models = [each.challenger for each in pairings]
    cutoffs = [f"{each.cutoff:.6g} for {quoted(each.name)}" for each in models if each.cutoff is not None]
    return f" The figures hold where equal_rate put the cutoff: {listed(cutoffs, most=_MAX_TABLES)}." if cutoffs else ""


def _figure_columns(style: str, level: str, champion: str) -> list[Column]:
    return [
        Column("champion", shortened(champion, 20), style),
        Column("challenger", "challenger", style),
        Column("change", f"change ({level} interval)", f"+z{style}", interval=("change_low", "change_high")),
        Column("mark", "result", status=True),
        Column("note", "note"),
    ]


def _checks_section(settings: CompareModelsSettings, level: str) -> Section:
    columns = [
        Column("check", "check"),
        Column("variable", "of"),
        Column("status", "result", status=True),
        Column("value", f"value ({level} interval)", ".3g", interval=("ci_low", "ci_high")),
        Column("note", "note"),
    ]
    labels = {name + CHANGE_SUFFIX: f"change in {label}" for name, label in LABELS.items()} | {"psi": "PSI"}
    names = {"variable": {"": ALL_ROWS}, "check": {text.strip(): check_label(text, labels) for text in settings.checks}}
    sentence = "A check passes if the whole paired interval meets its limit, and fails if all of it breaks the limit."
    return Section("Checks", sentence, [TableView(table="checks", panels=["model"], columns=columns, names=names)])


def _changes_chart(label: str, panels: list[str], style: str) -> Dots:
    """Returns a chart of changes with their intervals."""
    return Dots(
        table="differences",
        names=_NAMES,
        panels=panels,
        label=label,
        value="change",
        low="change_low",
        high="change_high",
        reference=0,
        number_format=f"+z{style}",
    )


def _gaps_section(figures: list[Column]) -> Section:
    panels, columns = ["model", "variable"], [Column("metric", "gap"), *figures]
    table = TableView(table="differences", where={"kind": [GAP]}, panels=panels, names=_NAMES, columns=columns)
    sentence = "Disparate impact is a ratio, and is fairer nearer to 1. Every other gap is fairer when it is smaller."
    return Section("Gaps between groups", sentence, [table])


def _groups_section(first: Pairing, figures: list[Column]) -> Section:
    panels, label = ["model", "variable"], LABELS[first.outcome]
    chart = replace(
        _changes_chart("level", panels, ".1%" if first.classifies else ".4g"),
        title=f"Change in {label}",
        where={"kind": [GROUP], "metric": [first.outcome]},
    )
    tables = [
        TableView(
            table="differences",
            title=LABELS[metric].capitalize(),
            where={"kind": [GROUP], "metric": [metric]},
            panels=panels,
            columns=[Column("level", "group"), Column("n", "rows", ",.0f"), *figures],
        )
        for metric in (first.outcome, "tpr", "fpr", "mean_error", "mae")
    ]
    sentence = "A gap can narrow because one group gains, or because another loses. These figures show which."
    return Section("Each group", sentence, [chart, *tables])


def _swaps_section(first: Pairing) -> Section:
    columns = [
        Column("level", "group"),
        Column("n", "rows", ",.0f"),
        Column("swapped_in", "swapped in", ",.0f"),
        Column("swapped_out", "swapped out", ",.0f"),
        Column("net", "net", "+z,.0f"),
        Column("swapped_in_event_rate", "event rate, in", ".1%"),
        Column("swapped_out_event_rate", "event rate, out", ".1%"),
    ]
    what = "the favourable decision" if first.champion.favorable_side else "a prediction of the event"
    sentence = f"A row is swapped in if only the challenger gives it {what}, and out if only the champion does."
    view = TableView(table="swaps", panels=["model", "variable"], names=_GROUP_NAMES, columns=columns)
    return Section("Who is swapped in and out", sentence, [view])


def _overall_section(figures: list[Column], level: str) -> Section:
    columns = [Column("metric", "figure"), *figures]
    overall = TableView(table="differences", where={"kind": [OVERALL]}, panels=["model"], names=_NAMES, columns=columns)
    shift = Column("psi", f"PSI ({level} interval)", ".3f", interval=("psi_low", "psi_high"))
    shifts = TableView(
        table="psi",
        title="Shift in the predictions",
        panels=["model"],
        names=_GROUP_NAMES,
        columns=[Column("variable", "variable"), Column("level", "group"), shift],
    )
    return Section("All rows together", "How each challenger performs against the champion.", [overall, shifts])


def _rows_section() -> Section:
    cutoffs = [
        Column("model", "model"),
        Column("given_cutoff", "cutoff given", ".6g"),
        Column("cutoff", "cutoff used", ".6g"),
        Column("favorable_rate", "rate", ".2%"),
        Column("note", "note"),
    ]
    unscored = [Column("model", "model"), Column("rows", "rows", ",.0f"), Column("unscored", "not scored", ",.0f")]
    views: list[View] = [
        TableView(table="cutoffs", title="Cutoffs", columns=cutoffs),
        TableView(table="unscored", title="Rows without a prediction", where={"variable": [""]}, columns=unscored),
    ]
    return Section("Models and rows", "A row that one model cannot score is left out for all.", views)
