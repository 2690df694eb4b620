"""The settings of a comparison."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from fairness.core.checks import Checks
from fairness.core.document_settings import DocumentSettings
from fairness.core.settings import Text


class CompareSettings(DocumentSettings):
    other_names: ClassVar[Mapping[str, str]] = {"check": "checks"}

    history: Text | None = None
    """Instead of naming runs: the audit_name, or the experiment, whose runs in MLflow are compared."""
    last: int = Field(default=12, ge=2, le=200)
    """How many runs of the history to take."""
    against: Literal["previous", "first"] = "previous"
    """Which run each later one is measured against. By default the previous one."""
    data: Literal["same", "separate"] | None = None
    """Whether the runs assessed the same rows. Inferred from their counts when not given."""
    checks: Checks = Field(default_factory=list)
    """Limits on the last run's change, such as equalized_odds_change <= 0.02 or psi <= 0.1."""
    strict: bool = False
    """Let an inconclusive check fail the run too."""
