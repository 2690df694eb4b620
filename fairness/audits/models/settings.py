"""The settings of a comparison of models."""

from typing import Self

from pydantic import Field, model_validator

from fairness.audits.assess.interface import SeveralModelsSettings
from fairness.audits.models.metrics import CHANGE_SUFFIX, CHECKED, LABELS
from fairness.core.checks import Check, Checks, parse_check
from fairness.core.settings import Operational
from fairness.core.wording import quoted
from fairness.errors import InputError


class CompareModelsSettings(SeveralModelsSettings):
    """The models, the rows that they are compared on, and the limits on what a challenger may change."""

    checks: Operational[Checks] = Field(default_factory=list)
    """Limits on each challenger's change, such as equalized_odds_change <= 0.02, auc_change >= -0.01 or psi <= 0.1."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""

    @property
    def parsed_checks(self) -> list[Check]:
        """The checks, each once."""
        return [parse_check(text, CHECKED) for text in dict.fromkeys(self.checks)]

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        """Refuses a check that cannot be read, or that is written as for one model."""
        for text in self.checks:
            if (metric := _metric_of_one_model(text)) is not None:
                raise ValueError(
                    f"The check {quoted(text)} is on one model's figure, but a comparison judges changes. "
                    f"Write {metric}{CHANGE_SUFFIX}, with a limit on the challenger's figure minus the champion's."
                )
            parse_check(text, CHECKED)
        return self


def _metric_of_one_model(text: str) -> str | None:
    """Returns the metric of a check that lacks `_change`, or None for any other text."""
    try:
        return parse_check(text, LABELS).metric
    except InputError:
        return None
