"""What an audit declares about its results, so that publishers and `compare` need know no audit in particular.

Some setting names mean the same in every audit that has them, and are not declared: `audit_name`, `period`, `by`,
`strict` and `dry_run`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import pandas as pd

from fairness.core.provenance import ModelRecord
from fairness.core.result import Result
from fairness.core.settings import Settings

Tables = Mapping[str, pd.DataFrame]

# These say whose figure it is: a value of `by`, a sensitive variable, a group, and the group it is measured against.
GROUP_KEYS = ("by_value", "variable", "level", "reference")
# The long form has a row for each figure. `base` and `compare` are the two groups at the ends of a gap.
FIGURE_COLUMNS = {
    **dict.fromkeys(("kind", *GROUP_KEYS, "metric"), object),
    **dict.fromkeys(("value", "ci_low", "ci_high", "p_value", "p_adjusted"), float),
    **dict.fromkeys(("base", "compare", "note"), object),
}


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """What `compare` needs of an audit whose figures are estimated from a sample of rows.

    Attributes:
        estimated_metrics: Returns the metrics that are meant to have an interval, as opposed to counts.
        row_counts: Returns what each group held whatever the model, which shows whether two runs read the same rows.
            Beside `variable` and the other keys it has `rows_read`, and may have `events_read`, or `mean_response`
            with the `rows_used` for it. None if each run draws its own rows, so that no change is ever exact.
        data_settings: The settings that choose the rows, beside `period`.
        by_estimator: Returns, in long form and by estimator, the figures whose interval spans several estimators. The
            distance between those is no sampling error, so a change is judged under each.
    """

    estimated_metrics: Callable[[Tables], Collection[str]]
    row_counts: Callable[[Tables], pd.DataFrame] | None
    data_settings: Sequence[str] = ()
    by_estimator: Callable[[Result], Mapping[str, pd.DataFrame]] = lambda result: {}

    @property
    def is_redrawn(self) -> bool:
        return self.row_counts is None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a comparison judges and words the figures of one result.

    Attributes:
        labels: The reader's words for each metric.
        families: The gaps to judge. Those of one family tend to move together, so only the first that moved is put
            into words. Without families, every gap is judged by itself.
        performance: The model's figures over all rows, with `metric`, `value`, and any of `by_value`, `ci_low`,
            `ci_high` and a `note`.
        ideals: The best value of each metric in `performance`. One without an ideal is shown and not judged.
        both_sides: A clause over `before` and `after`, each a mapping of `performance`, that every verdict gives.
        contrasts: Each group against its `reference`, in the metric behind the first family, in long form.
        contrasts_are_ratios: Whether those are ratios, and not differences.
        contrasts_are_own: Whether the metric is itself a gap to the reference, so that a group has no value beside it.
        favorable_sign: 1 if a group gains by more of that metric, -1 if by less, and 0 if that is not known.
        degenerate: Why small gaps are no merit of this model, as in "gives everyone the same decision".
        caveat: A sentence on the figures that every comparison gives.
        undrawn: The headline metrics that would mislead for this result.
        number_format: The format of the figures.
        searched_for: What the groups are called if the audit finds them itself. There are then no gaps between
            groups, and only `performance` is judged, under its own labels.
    """

    labels: Mapping[str, str] = field(default_factory=dict)
    families: Sequence[Sequence[str]] = ()
    performance: pd.DataFrame = field(default_factory=pd.DataFrame)
    ideals: Mapping[str, float] = field(default_factory=dict)
    both_sides: str = ""
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    contrasts_are_ratios: bool = False
    contrasts_are_own: bool = False
    favorable_sign: int = 0
    degenerate: str = ""
    caveat: str = ""
    undrawn: Collection[str] = ()
    number_format: str = ".3g"
    searched_for: str = ""

    def label(self, metric: str) -> str:
        """Returns the reader's words for a metric."""
        return self.labels.get(metric, metric.replace("_", " "))


@dataclass(frozen=True)
class Histograms:
    """The distribution of each group's scores.

    Attributes:
        bins: `bin_low`, `bin_high` and `share` by group, in rising order, with the group's `n` and `effective_n`.
        scale: What the scores are, in words. Only those on one scale are compared. Without bins, it says why.
    """

    bins: pd.DataFrame
    scale: str


@dataclass(frozen=True, kw_only=True)
class AuditDeclaration:
    """How the results of one audit are stored and compared.

    Attributes:
        settings: Its settings model, which gives each setting's default and what a change of it means.
        figures: For each kind of figure, a function that returns its rows with any of `FIGURE_COLUMNS`.
        stored_kinds: The kinds that go to the warehouse.
        compared_kinds: The kinds that `compare` follows. Among them, `by_value`, `variable`, `level` and `metric`
            must identify a figure. One without a level is a gap between groups, and the metric `n` is a group's size.
        why_not_compared: Without `compared_kinds`, what follows "A run of <audit>" in the error of `compare`.
        overall_kind: The kind that describes all rows together, whose changes `compare` lists apart and does not judge.
        headline_metrics: The groups' metrics whose trend a comparison draws.
        ratios: The gaps that are ratios between groups, and so are 1, not 0, where the groups are equal.
        rates_behind: Returns the metrics that a group needs in order to count in the named gap.
        set_aside: Returns the groups that the named gap leaves out for their size, with `variable`, `level` and any
            `by_value`.
        is_pending: Returns whether a result lacks the named figure only because the user has said that it comes later.
        sampling: None if the figures have no sampling error, so that a change is exact.
        measured_on: What exact figures were measured on, in words.
        task: Returns the kind of prediction that was audited. Runs of different tasks cannot be compared.
        input_hashes: Returns, under a label, the hash of each input that can change while its setting stays the same.
        reading: Returns how to judge and word a result's figures.
        histograms: Returns the distributions of a result's scores. None if the audit keeps none.
        named_by: The settings that can name an MLflow run. The first that holds text is used.
    """

    settings: type[Settings]
    figures: Mapping[str, Callable[[Tables], pd.DataFrame]]
    stored_kinds: Sequence[str]
    compared_kinds: Sequence[str]
    why_not_compared: str = "is itself a comparison. Compare the assessments of its models instead."
    overall_kind: str | None = None
    headline_metrics: Sequence[str] = ()
    ratios: Collection[str] = ()
    rates_behind: Callable[[str], Collection[str]] = lambda gap: ()
    set_aside: Callable[[Result, str], pd.DataFrame] = lambda result, gap: pd.DataFrame()
    is_pending: Callable[[Result, str], bool] = lambda result, metric: False
    sampling: Sampling | None = None
    measured_on: str = "these inputs"
    task: Callable[[Tables], str] = lambda tables: ""
    input_hashes: Callable[[Result], Mapping[str, object]] = lambda result: {}
    reading: Callable[[Result], Reading] = lambda result: Reading()
    histograms: Callable[[Result], Histograms] | None = None
    named_by: Sequence[str] = ()

    def long_form(self, result: Result, kinds: Sequence[str]) -> pd.DataFrame:
        """Returns the result's figures of these kinds, in `FIGURE_COLUMNS`. What does not apply is null."""
        parts = (self.figures[kind](result.tables).assign(kind=kind) for kind in kinds)
        typed = [part.reindex(columns=list(FIGURE_COLUMNS)).astype(FIGURE_COLUMNS) for part in parts]
        return pd.concat(typed, ignore_index=True)


def melted(table: pd.DataFrame, intervals: pd.DataFrame | None = None) -> pd.DataFrame:
    """Returns a row for each number of a table that has a column for each metric.

    The intervals come from `intervals`, which is in long form, or else from the columns `<metric>_low` and `_high`.
    """
    numbers = list(table.select_dtypes(["number", "bool"]))
    keys = [key for key in GROUP_KEYS if key in table]
    shared = table.filter([*keys, "note"])
    ends = {f"{name}_{end}" for name in numbers for end in ("low", "high")} if intervals is None else set()
    blocks = [
        shared.assign(
            metric=name,
            value=table[name].astype(float),
            **{f"ci_{end}": table[f"{name}_{end}"] for end in ("low", "high") if f"{name}_{end}" in ends & {*numbers}},
        )
        for name in numbers
        if name not in ends
    ]
    rows = pd.concat(blocks, ignore_index=True) if blocks else shared
    if intervals is None:
        return rows
    return rows.merge(intervals[[*keys, "metric", "ci_low", "ci_high"]], how="left", on=[*keys, "metric"])


def audited_model(result: Result) -> ModelRecord:
    """Returns what the provenance says of the model: its `model` record, or else its own top-level keys."""
    model = result.provenance.get("model")
    return model if isinstance(model, dict) else cast(ModelRecord, result.provenance)
