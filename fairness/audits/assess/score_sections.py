"""The sections of an assessment's report that follow the groups along the scores."""

from dataclasses import replace

from fairness.audits.assess.measures.metric_values import MetricValues
from fairness.audits.assess.naming import cutoff_text
from fairness.core.views import Column, Lines, Section, Size, TableView

SIZE = Size("group_metrics", "n")


# fmt: off
def score_sections(measured: MetricValues) -> list[Section]:
    """Returns the sections with curves, which need scores and not hard decisions."""

    def by_group(table: str, title: str, caption: str, x: Column, y: Column) -> Lines:
        return Lines(
            table=table, title=title, caption=caption, x=x, y=[y], label="level", panels=["variable"], size=SIZE
        )

    design = measured.summary.design
    cutoff = None if design.cutoff_varies else measured.settings.cutoff
    score = design.predicted[0] if design.scale else "score"
    first = "highest" if design.sign > 0 else "lowest"
    in_use = ("The one in use varies, and here all rows share one." if cutoff is None
              else f"The upright line is {cutoff_text(cutoff)}, the one in use.")
    roc = by_group("roc", "ROC", "The nearer the top left corner, the better the ranking. The diagonal is chance.",
                   Column("fpr", "false positive rate", ".0%"), Column("tpr", "true positive rate", ".0%"))
    lift = by_group("lift", "Lift", f"How many times more events the {first} scores hold than a random pick would.",
                    Column("depth", f"percent of rows, {first} scores first", "g"),
                    Column("cum_lift", "cumulative lift", "g"))
    calibration = by_group("calibration", "Calibration", "On the diagonal, a score means what it says. Points from "
                           "few rows jump about.", Column("mean_prediction", "mean prediction", ".0%"),
                           Column("event_rate", "event rate", ".0%"))
    spread = by_group("score_distribution", "Score distributions", "The share of each group in each range of scores.",
                      Column("bin_low", score, "g"), Column("share", "share of the group", ".0%"))
    shown = ("accuracy", "demographic_parity", "equal_opportunity", "equalized_odds", "disparate_impact")
    tradeoff = Lines(
        table="cutoff_tradeoff", panels=["variable"], x_reference=cutoff,
        x=Column("cutoff", f"cutoff on {score}" if design.scale else "cutoff", "g"),
        y=[Column(name, name.replace("_", " "), "g") for name in shown],
    )
    counts = {"rows": "rows", "wanted": "wanted", "selected": "in the top"}
    tops = TableView(
        table="top_cutoffs",
        columns=[Column("within_value", measured.settings.top_within or ""), Column("cutoff", "cutoff", ".6g"),
                 *(Column(name, heading, ",.0f") for name, heading in counts.items())],
    )
    return [
        Section("Cutoffs of the top", "The lowest score in the top. All rows tied at it are taken, so the top may hold "
                "more rows than were wanted.", [tops]),
        Section("Scores", "How well the scores rank and predict in each group. These curves show no uncertainty.",
                [replace(roc, reference="diagonal"), replace(lift, reference=1),
                 replace(calibration, reference="diagonal"),
                 replace(spread, x_end="bin_high", x_reference=cutoff if design.scale else None)]),
        Section("Moving the cutoff", f"Overall accuracy and each gap at other cutoffs. {in_use} "
                "Gaps vanish at either end only because everyone gets the same decision.", [tradeoff]),
    ]
# fmt: on
