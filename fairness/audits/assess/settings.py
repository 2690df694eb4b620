"""The settings of an assessment, defined once for Python, flags and job files."""

import re
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, field_serializer, model_validator

from fairness.audits.assess.grouping_settings import Bands, Crossings, Pools, crossed_names
from fairness.audits.assess.parities import BIAS_METRICS
from fairness.audits.assess.prediction_settings import AMOUNT_SIDES, Events, Top, contradictions, list_hint
from fairness.audits.assess.probabilities.settings import GroupProbabilities, SelfReported, probability_conflicts
from fairness.core.checks import Checks, parse_check
from fairness.core.document_settings import DocumentSettings
from fairness.core.settings import Operational, Pairs, RowFilter, Settings, Subject, Text, Texts, as_list, as_text
from fairness.core.text_values import label_value, level_key
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.core.wording import listed, quoted
from fairness.scoring.request import Task
from fairness.scoring.settings import ScoringSettings, path_as_text

# The scan makes a copy of each row for each variable, and the size of its plan grows with them.
MAX_VARIABLES = 500
EVENT_REQUIRED = "event is required with one predicted variable: say which level it predicts."
SEVERAL_CONTROLS = (
    "To adjust a gap for several columns, give them as features to `fairness explain`, or in Python to explain_gap"
)
CHECKED = (*BIAS_METRICS, "rows", "excluded_share", "unknown_share")
_NEVER_BLANK = (
    *("where", "response", "event", "frequency", "weight", "missing_level", "table", "code", "scored_table"),
    *("score", "decision", "favorable_decision", "top_within", "join_table", "join_on"),
)


def _one_control(value: object) -> object:
    """Returns a single column as it is, also if it came as a list of one."""
    columns = as_list(value)
    if len(columns) > 1:
        raise ValueError(f"it takes one column. {SEVERAL_CONTROLS}")
    return columns[0] if columns else value


def _as_references(value: object) -> Sequence[object]:
    """Returns `reference_level` as a list, with a mapping written as variable=level."""
    if isinstance(value, Mapping):
        return [f"{variable}={as_text(level)}" for variable, level in value.items()]
    return as_list(value)


def _name_of_table(table: object) -> str | None:
    """Returns a name for a DataFrame, which cannot be saved with the settings."""
    return table if table is None or isinstance(table, str) else f"<{type(table).__name__} object>"


class TableSettings(Settings):
    """The table and which of its rows count. It and the next classes are shared with the audits that build on this."""

    table: Subject[Text | None] = None
    """A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table."""
    where: RowFilter[Text | None] = None
    """A Spark SQL condition that picks the rows to assess."""


class GroupSettings(Settings):
    """The groups that are compared."""

    needs_groups: ClassVar[bool] = True

    sensitive_variable: Texts = Field(default_factory=list, max_length=MAX_VARIABLES)
    """The columns whose groups are compared. Without group_probabilities, it is required."""
    group_probabilities: GroupProbabilities = Field(default_factory=dict)
    """For groups that are not recorded, each one's column of probabilities, as race: White=p_white,Black=p_black."""
    reference_level: Annotated[list[Text], BeforeValidator(_as_references)] = Field(default_factory=list)
    """The group that the others are measured against: White, or per variable, race=White."""
    missing_level: Text | None = None
    """A name, such as Unknown, under which missing sensitive values are compared like any group."""
    intersections: Crossings = Field(default_factory=list)
    """Variables to cross, as race x sex. By itself, or true: each pair of sensitive variables, and all together."""
    bands: Bands = Field(default_factory=dict)
    """Edges that turn a number into groups: age=25,45 gives <25, 25 to <45 and >=45."""
    pool: Pools = Field(default_factory=dict)
    """Levels to assess as one group, as race: Minority=Black,Hispanic."""
    min_group_size: int = Field(default=1, ge=1)
    """Groups with fewer rows are listed, but left out of gaps and checks."""

    @model_validator(mode="after")
    def _check_groups_are_given(self) -> Self:
        if self.needs_groups and not (self.sensitive_variable or self.group_probabilities):
            raise ValueError(
                "sensitive_variable is required. It names the columns whose groups are compared. "
                "For groups that are known only as probabilities, give group_probabilities."
            )
        return self


class PredictionSettings(Settings):
    """The response, the predictions, and how those become decisions."""

    response: Text | None = None
    """The column with the true outcome. Without it, only the metrics that need none are given."""
    event: Events = None
    """The response value of interest, or several. With one probability per level, the first level by default."""
    response_levels: Texts = Field(default_factory=list, max_length=1000)
    """The response's values, in the order of predicted_variables."""
    predicted_variables: Subject[Texts] = Field(default_factory=list)
    """The event's probability, one probability per level, a hard decision, or a predicted amount.

    With a model, the names that its predictions get: by default P_<response><level>.
    """
    score: Subject[Text | None] = None
    """Instead of predicted_variables, a column of scores on any scale, with higher_score_means and cutoff or top."""
    higher_score_means: Literal["event", "non_event"] | None = None
    """What a high score predicts."""
    decision: Subject[Text | None] = None
    """Instead of predicted_variables, a column with the decision that was taken. It needs favorable_decision."""
    favorable_decision: Texts = Field(default_factory=list, max_length=1000)
    """The values of decision that are good for the person."""
    task: Task | None = None
    """Inferred from event, response_levels and the response when not given."""
    cutoff: float = 0.5
    """A probability at or above this predicts the event, and a score at or above it what a high score means."""
    top: Top | None = None
    """Instead of cutoff, the share or number of highest scores to take, as 20% or 500. Tied rows are all taken."""
    top_within: Text | None = None
    """A column, such as the job, within each value of which top is taken."""
    favorable: Literal["event", "non_event", "higher", "lower"] | None = None
    """Which predicted outcome is good for the person, or for amounts, which direction."""

    @property
    def events(self) -> list[str]:
        """The response values that together are the event, or none if `event` is not given."""
        return [self.event] if isinstance(self.event, str) else list(self.event or ())

    @property
    def prediction_names(self) -> list[str]:
        """The columns that hold the predictions, whichever setting names them."""
        one = self.score or self.decision
        return [one] if one else self.predicted_variables

    @property
    def prediction_setting(self) -> str:
        """The name of the setting that `prediction_names` come from."""
        return "score" if self.score else "decision" if self.decision else "predicted_variables"

    @property
    def favorable_side(self) -> str | None:
        """Whether `event` or `non_event` is good for the person. A high amount counts as the event."""
        if self.decision and not self.response:
            return "event"
        return self.favorable and AMOUNT_SIDES.get(self.favorable, self.favorable)


class _AssessmentFields(Settings):
    """The settings that only an assessment has. They are a base class so that they keep their place in the help."""

    labels_pending: Operational[bool] = False
    """Allow a table in which no row has a response yet. Checks that need one are then inconclusive."""
    group_estimator: Literal["both", "linear", "weighted"] = "both"
    """How figures are estimated from group_probabilities. With both, every interval and check spans the two."""
    self_reported: Operational[SelfReported] = Field(default_factory=dict)
    """A column in which some rows report their group, to test group_probabilities on, as race=reported_race."""
    control_variable: Annotated[Text | None, BeforeValidator(_one_control)] = None
    """A column within whose values the groups are also compared."""
    by: Text | None = None
    """A column, such as a month, for each value of which a separate assessment is made."""
    checks: Operational[Checks] = Field(default_factory=list)
    """Limits such as equalized_odds <= 0.1, or for one variable, race: disparate_impact >= 0.8."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval and check."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""
    min_impact_share: float = Field(default=0, ge=0, le=0.02)
    """Groups with a smaller share of the rows are set aside from disparate_impact and the impact table."""
    n_bins: int = Field(default=20, ge=1, le=1000)
    """The number of bins in the lift table."""
    roc_step: float = Field(default=0.05, ge=0.0001, lt=1)
    """The distance between the cutoffs of the roc table. For a score, it is a share of the range."""
    selection_depth: float = Field(default=10, gt=0, le=100)
    """The depth, in percent, at which group_metrics reports lift."""


class ReadingSettings(Settings):
    """How much each row counts, how the table is read, and what is joined to it."""

    other_names: ClassVar[Mapping[str, str]] = {"freq": "frequency", "check": "checks"}

    frequency: Text | None = None
    """A column that says how many times each row occurs."""
    weight: Text | None = None
    """A column that says how much each row counts for."""
    format: Text | None = None
    """The table's format, such as parquet, csv or any other of Spark's. Inferred from file names when not given."""
    read_options: RowFilter[Pairs] = Field(default_factory=dict)
    """Options for the reader, as NAME=value: sheet, sep, decimal, bad_rows, or any of Spark's."""
    join_table: Subject[Annotated[Any, BeforeValidator(path_as_text), PlainSerializer(_name_of_table)]] = None
    """A second table, such as demographics, whose columns are added to the rows. It may hold each key only once."""
    join_on: Texts = Field(default_factory=list)
    """The key columns of the join. Where the two tables name one differently, write id=applicant_id."""
    join_format: Text | None = None
    """As format, for join_table."""
    join_options: RowFilter[Pairs] = Field(default_factory=dict)
    """As read_options, for join_table."""
    engine: Operational[Literal["auto", "local", "spark"]] = "auto"
    """What reads the rows. The local engine needs no Java, and auto takes it unless the run calls for Spark."""


class AssessSettings(
    WarehouseSettings,
    DocumentSettings,
    ScoringSettings,
    ReadingSettings,
    _AssessmentFields,
    PredictionSettings,
    GroupSettings,
    TableSettings,
):
    """All the settings of an assessment: its own, and those of scoring, the report and the warehouse."""

    @property
    def top_share(self) -> Fraction | None:
        """The share of the rows that `top` takes, from 0 to 1, or None unless it is a percentage."""
        return Fraction(self.top[:-1]) / 100 if self.top and self.top.endswith("%") else None

    @property
    def top_count(self) -> int | None:
        """The number of rows that `top` takes, or None unless it is a count."""
        return int(self.top) if self.top and self.top.isdigit() else None

    @property
    def join_keys(self) -> list[tuple[str, str]]:
        """The name of each key in the table and in `join_table`."""
        pairs = (text.partition("=") for text in self.join_on)
        return [(own.strip(), (other or own).strip()) for own, _, other in pairs]

    @property
    def columns_read(self) -> list[tuple[str, str]]:
        """The columns that are read beside the predictions, as pairs of a setting and the column that it names."""
        single = ("response", "frequency", "weight", "by", "control_variable", "top_within")
        return [
            *(("sensitive_variable", name) for name in self.sensitive_variable),
            *(
                ("group_probabilities", name)
                for levels in self.group_probabilities.values()
                for names in levels.values()
                for name in names
            ),
            *(("self_reported", name) for name in self.self_reported.values()),
            *(("bands", name) for name in self.bands),
            *(("pool", name) for name in self.pool),
            *(("intersections", name) for text in self.intersections for name in crossed_names(text)),
            *((name, getattr(self, name)) for name in single if getattr(self, name)),
        ]

    def may_use_column(self, column: str) -> bool:
        """Returns False only if no setting can refer to the column, so that a reader may leave it out."""
        texts = [*(name for _, name in self.columns_read), *self.prediction_names, self.where or "", *self.sql]
        texts += [own for own, _ in self.join_keys]
        spelled = (level_key(form) for text in texts for form in (text, text.replace("``", "`")))
        reads_all = bool(self.scored_table) or self.has_model
        # A star, as in hash(*), stands for every column.
        reads_all = reads_all or any(re.search(r"[(,]\s*\*", text) for text in texts)
        return reads_all or any(level_key(column) in text for text in spelled)

    @field_serializer("cutoff")
    def _cutoff_in_use(self, cutoff: float) -> float | None:
        """Returns None where no cutoff applies, so that saved settings do not contradict themselves."""
        return None if self.top or self.decision else cutoff

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        """Refuses settings that are empty or that contradict each other."""
        for name in _NEVER_BLANK:
            given = getattr(self, name)
            for text in given if isinstance(given, list) else [given]:
                if isinstance(text, str) and not text.strip():
                    raise ValueError(f"{name} is empty. Give it a value or leave it out.")
        if problem := next(chain(contradictions(self), probability_conflicts(self)), None):
            raise ValueError(problem)
        if self.join_table is not None and not self.join_on:
            raise ValueError("join_table needs join_on: the key columns that the two tables share.")
        for name in ("join_on", "join_format", "join_options"):
            if getattr(self, name) and self.join_table is None:
                raise ValueError(f"{name} needs join_table: the second table.")
        for name in ("sensitive_variable", "predicted_variables", "join_on"):
            _refuse_repeats(name, getattr(self, name), getattr(self, name))
        for text in self.checks:
            if parse_check(text, CHECKED).metric == "disparate_impact" and self.favorable_side is None:
                raise ValueError(
                    f"The check {quoted(text)} needs favorable: is the event or the non_event good for the person?"
                )
        return self

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        """Refuses an event, response levels and predicted variables that do not fit together."""
        levels = [label_value(level) for level in self.response_levels]
        for name, given in (
            ("response_levels", self.response_levels),
            ("event", self.events),
            ("favorable_decision", self.favorable_decision),
        ):
            _refuse_repeats(name, given, [label_value(text) for text in given])
        if self.task == "regression" and (self.event or levels):
            raise ValueError("event and response_levels mean classification, but task is regression.")
        if len(levels) == 1:
            raise ValueError("response_levels needs two values or more. Repeat the flag for each one.")
        if len(self.predicted_variables) > 1 and len(self.predicted_variables) != len(levels):
            raise ValueError(
                f"{len(self.predicted_variables)} predicted_variables need as many response_levels, in the "
                f"same order, but {len(levels)} are given. Or give one column: the event's probability."
            )
        if levels and self.event is None and (self.score or self.decision):
            raise ValueError(f"event is required with {self.prediction_setting}: say which level is of interest.")
        for event in self.events:
            if levels and label_value(event) not in levels:
                raise ValueError(
                    f"event {quoted(event)} is not among response_levels, "
                    f"which are {listed(map(quoted, self.response_levels))}.{list_hint([event])}"
                )
        if levels and len(self.events) == len(levels):
            raise ValueError("event lists all of response_levels, so no row would be a non-event. Leave one out.")
        return self


def _refuse_repeats(setting: str, given: Sequence[str], values: Sequence[Hashable]) -> None:
    """Raises ValueError if two of the texts `given` stand for the same one of `values`."""
    seen = set()
    for text, value in zip(given, values, strict=True):
        if value in seen:
            raise ValueError(f"{setting} lists {quoted(text)} twice.")
        seen.add(value)
