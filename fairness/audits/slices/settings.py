"""The settings of a search for slices, defined once for Python, flags and job files."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fairness.audits.assess.interface import RowAuditSettings
from fairness.core.checks import Checks, parse_check
from fairness.core.settings import Operational, Text, Texts
from fairness.core.text_values import level_key
from fairness.core.wording import quoted

CHECKED = ("confirmed_slices", "difference", "excluded_share")


class SlicesSettings(RowAuditSettings):
    """The settings of a search for slices, beside those for the table and the predictions."""

    features: Texts = Field(min_length=1, max_length=500)
    """The columns to search: numbers, dates and categories, sensitive or not."""
    metric: Text | None = None
    """A rate or mean of group_metrics. By default error_at_cutoff, and mae for amounts."""
    direction: Literal["higher", "lower"] | None = None
    """Whether to look for slices in which the metric is higher or lower. By default, whichever is worse."""
    max_conditions: int = Field(default=3, ge=1, le=5)
    """The most conditions that a slice may have."""
    min_share: float = Field(default=0.01, gt=0, le=0.4)
    """The smallest slice, as a share of the searched rows."""
    top_k: int = Field(default=10, ge=1, le=50)
    """The most slices to test and list."""
    search_rows: int = Field(default=100_000, ge=100, le=500_000)
    """The most rows to search. At least half of the rows are held out in any case."""
    seed: int = Field(default=0, ge=0)
    """Decides which rows are searched."""
    checks: Operational[Checks] = Field(default_factory=list)
    """Upper limits on confirmed_slices, difference or excluded_share, such as confirmed_slices <= 0."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval, test and check."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""

    @property
    def own_columns(self) -> list[tuple[str, str]]:
        return [("features", name) for name in self.features]

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        """Refuses a feature that is blank or gives the outcome away, and a check that could not mean anything."""
        for name in self.features:
            if not name.strip():
                raise ValueError("features has an empty name. Give it a value or leave it out.")
            if self.response and level_key(name) == level_key(self.response):
                raise ValueError(
                    f"features {quoted(name)} is the response, so its slices would only restate the errors. "
                    "Leave it out. To look at the events or the non-events alone, set metric to fnr or fpr."
                )
        for check in (parse_check(text, CHECKED) for text in self.checks):
            if check.variable:
                raise ValueError(f"The check {quoted(check.text)} names a variable, but slices are judged together.")
            if check.operator.startswith(">"):
                raise ValueError(
                    f"The check {quoted(check.text)} sets a lower limit, but takes only < or <=. "
                    "A difference counts as positive in the direction that is searched."
                )
        return self
