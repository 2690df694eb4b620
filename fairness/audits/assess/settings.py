"""The settings of an assessment, defined once for Python, flags and job files."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fairness.audits.assess.grouping_settings import Bands, Crossings, crossed_names
from fairness.audits.assess.parities import BIAS_METRICS
from fairness.core.checks import Checks, parse_check
from fairness.core.settings import Operational, Pairs, RowFilter, Settings, Subject, Text, Texts, as_list, as_text
from fairness.core.text_values import label_value, level_key
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.core.wording import listed, quoted
from fairness.scoring.request import Task
from fairness.scoring.settings import ScoringSettings

# The scan makes a copy of each row for each variable, and the size of its plan grows with them.
MAX_VARIABLES = 500
EVENT_REQUIRED = "event is required with one predicted variable: say which level it predicts."
CHECKED = (*BIAS_METRICS, "rows", "excluded_share", "unknown_share")
_NEVER_BLANK = ("where", "response", "event", "frequency", "weight", "missing_level", "table", "code", "scored_table")


def _as_references(value: object) -> Sequence[object]:
    """Returns `reference_level` as a list, with a mapping written as variable=level."""
    if isinstance(value, Mapping):
        return [f"{variable}={as_text(level)}" for variable, level in value.items()]
    return as_list(value)


class _AssessmentFields(Settings):
    """The assessment's own settings. They are a base class so that they come first in the help and in a Result."""

    other_names: ClassVar[Mapping[str, str]] = {"freq": "frequency", "check": "checks"}

    table: Subject[Text | None] = None
    """A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table."""
    where: RowFilter[Text | None] = None
    """A Spark SQL condition that picks the rows to assess."""
    sensitive_variable: Texts = Field(min_length=1, max_length=MAX_VARIABLES)
    """The columns whose groups are compared."""
    response: Text | None = None
    """The column with the true outcome. Without it, only the metrics that need none are given."""
    event: Text | None = None
    """The response value of interest. With one probability per level, the first level by default."""
    response_levels: Texts = Field(default_factory=list, max_length=1000)
    """The response's values, in the order of predicted_variables."""
    predicted_variables: Subject[Texts] = Field(default_factory=list)
    """The event's probability, one probability per level, a hard decision, or a predicted amount.

    With a model, the names that its predictions get: by default P_<response><level>.
    """
    task: Task | None = None
    """Inferred from event, response_levels and the response when not given."""
    reference_level: Annotated[list[Text], BeforeValidator(_as_references)] = Field(default_factory=list)
    """The group that the others are measured against: White, or per variable, race=White."""
    cutoff: float = Field(default=0.5, ge=0, le=1)
    """A row is predicted as the event when its probability is at least this."""
    n_bins: int = Field(default=20, ge=1, le=1000)
    """The number of bins in the lift table."""
    roc_step: float = Field(default=0.05, ge=0.0001, lt=1)
    """The distance between the cutoffs of the roc table."""
    selection_depth: float = Field(default=10, gt=0, le=100)
    """The depth, in percent, at which group_metrics reports lift."""
    frequency: Text | None = None
    """A column that says how many times each row occurs."""
    weight: Text | None = None
    """A column that says how much each row counts for."""
    favorable: Literal["event", "non_event"] | None = None
    """Which decision is good for the person."""
    missing_level: Text | None = None
    """A name, such as Unknown, under which missing sensitive values are compared like any group."""
    intersections: Crossings = Field(default_factory=list)
    """Variables to cross, as race x sex. By itself, or true: each pair of sensitive variables, and all together."""
    bands: Bands = Field(default_factory=dict)
    """Edges that turn a number into groups: age=25,45 gives <25, 25 to <45 and >=45."""
    control_variable: Text | None = None
    """A column within whose values the groups are also compared."""
    by: Text | None = None
    """A column, such as a month, for each value of which a separate assessment is made."""
    checks: Operational[Checks] = Field(default_factory=list)
    """Limits such as equalized_odds <= 0.1, or for one variable, race: disparate_impact >= 0.8."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval and check."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""
    min_group_size: int = Field(default=1, ge=1)
    """Groups with fewer rows are listed, but left out of gaps and checks."""
    min_impact_share: float = Field(default=0, ge=0, le=0.02)
    """Groups with a smaller share of the rows are set aside from disparate_impact and the impact table."""
    format: Text | None = None
    """The table's format, such as parquet, csv or any other of Spark's. Inferred from file names when not given."""
    read_options: RowFilter[Pairs] = Field(default_factory=dict)
    """Options for the reader, as NAME=value: sheet, sep, decimal, bad_rows, or any of Spark's."""
    engine: Operational[Literal["auto", "local", "spark"]] = "auto"
    """What reads the rows. The local engine needs no Java, and auto takes it unless the run calls for Spark."""


class AssessSettings(WarehouseSettings, ScoringSettings, _AssessmentFields):
    """All the settings of an assessment: its own, those of scoring and those of the warehouse."""

    @property
    def columns_read(self) -> list[tuple[str, str]]:
        """The columns that are read beside the predictions, as pairs of a setting and the column that it names."""
        single = ("response", "frequency", "weight", "by", "control_variable")
        return [
            *(("sensitive_variable", name) for name in self.sensitive_variable),
            *(("bands", name) for name in self.bands),
            *(("intersections", name) for text in self.intersections for name in crossed_names(text)),
            *((name, getattr(self, name)) for name in single if getattr(self, name)),
        ]

    def may_use_column(self, column: str) -> bool:
        """Returns False only if no setting can refer to the column, so that a reader may leave it out."""
        texts = [*(name for _, name in self.columns_read), *self.predicted_variables, self.where or "", *self.sql]
        spelled = (level_key(form) for text in texts for form in (text, text.replace("``", "`")))
        reads_all = bool(self.scored_table) or (self.way_of_scoring != "NONE" and not self.sql)
        # A star, as in hash(*), stands for every column.
        reads_all = reads_all or any(re.search(r"[(,]\s*\*", text) for text in texts)
        return reads_all or any(level_key(column) in text for text in spelled)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        """Refuses settings that are empty or that contradict each other."""
        for name in _NEVER_BLANK:
            if getattr(self, name) is not None and not getattr(self, name).strip():
                raise ValueError(f"{name} is empty. Give it a value or leave it out.")
        if not self.predicted_variables and self.way_of_scoring == "NONE":
            raise ValueError(
                "predicted_variables is required: the columns that hold the predictions. "
                "Or give model_table, code or sql to make them."
            )
        for name in ("sensitive_variable", "predicted_variables"):
            _refuse_repeats(name, getattr(self, name), getattr(self, name))
        for text in self.checks:
            if parse_check(text, CHECKED).metric == "disparate_impact" and self.favorable is None:
                raise ValueError(
                    f"The check {quoted(text)} needs favorable: is the event or the non_event good for the person?"
                )
        levels = [label_value(level) for level in self.response_levels]
        _refuse_repeats("response_levels", self.response_levels, levels)
        if self.task == "regression" and (self.event or levels):
            raise ValueError("event and response_levels mean classification, but task is regression.")
        if len(levels) == 1:
            raise ValueError("response_levels needs two values or more. Repeat the flag for each one.")
        if len(self.predicted_variables) > 1 and len(self.predicted_variables) != len(levels):
            raise ValueError(
                f"{len(self.predicted_variables)} predicted_variables need as many response_levels, in the "
                f"same order, but {len(levels)} are given. Or give one column: the event's probability."
            )
        if levels and self.event is None and len(self.predicted_variables) == 1:
            raise ValueError(EVENT_REQUIRED)
        if levels and self.event is not None and label_value(self.event) not in levels:
            raise ValueError(
                f"event {quoted(self.event)} is not among response_levels, "
                f"which are {listed(map(quoted, self.response_levels))}."
            )
        return self


def _refuse_repeats(setting: str, given: Sequence[str], values: Sequence[Hashable]) -> None:
    """Raises ValueError if two of the texts `given` stand for the same one of `values`."""
    seen = set()
    for text, value in zip(given, values, strict=True):
        if value in seen:
            raise ValueError(f"{setting} lists {quoted(text)} twice.")
        seen.add(value)
