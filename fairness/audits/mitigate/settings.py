"""The settings of `mitigate`, defined once for Python, flags and job files."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fairness.audits.assess.interface import GroupSettings, RowAuditSettings
from fairness.core.settings import Settings, Subject, Texts, as_list
from fairness.core.wording import listed

Method = Literal["cutoff", "drop_features", "reweigh", "reduction"]
METHODS: tuple[Method, ...] = ("cutoff", "drop_features", "reweigh", "reduction")
Metric = Literal[
    "disparate_impact",
    "demographic_parity",
    "equal_opportunity",
    "equalized_odds",
    "equal_accuracy",
    "precision_parity",
]
_RESPELLED = "LightGBM writes a space in a name as an underscore, so list the table's own names in features."


class _MitigateFields(Settings):
    """The audit's own settings. They are a base class so that they come first in the help and in a Result."""

    metric: Metric = "disparate_impact"
    """The row of bias_metrics to improve, for the first sensitive variable. The others must not get worse."""
    max_loss: float = Field(default=0.01, ge=0, le=0.5)
    """The AUC that may be given up."""
    methods: Annotated[list[Method], BeforeValidator(as_list)] = Field(default_factory=list)
    """Any of cutoff, drop_features, reweigh and reduction. By default, all that the input allows."""
    sample_rows: int = Field(default=100_000, ge=200, le=500_000)
    """The most rows to draw. They are divided into parts to fit on, to choose on and to report from."""
    max_fits: int = Field(default=100, ge=2, le=1000)
    """The most candidates to fit."""
    max_minutes: float = Field(default=30, gt=0)
    """No further fit is started after this time."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval and test."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides which rows are drawn, and seeds an estimator that has no seed of its own."""


class MitigateSettings(RowAuditSettings, GroupSettings, _MitigateFields):
    """All the settings of `mitigate`: its own, and those that it shares with an assessment."""

    features: Subject[Texts] = Field(default_factory=list)
    """The model's input columns in training order, for a model that does not name them."""
    model_features: Subject[Texts] = Field(default_factory=list)
    """Another name for features, as explain and slices have it."""

    @property
    def own_columns(self) -> list[tuple[str, str]]:
        return [("The model's feature", name) for name in self.model_features]

    def in_own_words(self, message: str) -> str:
        """Returns the message as it is, with a remedy if LightGBM may have changed a feature's name."""
        return (
            f"{message} {_RESPELLED}"
            if re.match(r"The model's feature '\S*_.*Did you mean '\S* ", message)
            else message
        )

    @model_validator(mode="before")
    @classmethod
    def _one_list_of_features(cls, given: dict[str, object]) -> dict[str, object]:
        """Takes `features`, as an assessment calls the model's inputs, for `model_features`."""
        if not given.get("features"):
            return given
        if given.get("model_features") and as_list(given["model_features"]) != as_list(given["features"]):
            raise ValueError("features and model_features each list the model's inputs. Keep one.")
        return {**given, "model_features": given["features"]}

    @model_validator(mode="before")
    @classmethod
    def _refuse_probabilities(cls, given: dict[str, object]) -> dict[str, object]:
        """Refuses `group_probabilities` before anything else is said of it."""
        if given.get("group_probabilities"):
            raise ValueError(
                "mitigate needs each row's own group, so it does not take group_probabilities. Give a recorded column "
                "as sensitive_variable, or assess each alternative with group_probabilities in `fairness assess`."
            )
        return given

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        """Refuses a search whose gain or loss could not be measured, or whose methods need a model that is absent."""
        if self.task == "regression" or self.favorable in ("higher", "lower"):
            raise ValueError("mitigate searches among yes-or-no decisions, and not amounts. Give an event.")
        if self.decision:
            raise ValueError(
                "decision holds decisions that were taken, which have no cutoff to move and no model to refit. "
                "Give the scores as predicted_variables or score, or the model as model_table."
            )
        if self.top_within:
            raise ValueError(
                "mitigate does not take top_within: each candidate has one cutoff for all rows, so its gain would "
                "come from giving up that rule, and not from the model. Search the rows of one value at a time, "
                "with top."
            )
        if not self.response:
            raise ValueError("response is required: without the true outcome, an alternative's loss is unknown.")
        if self.metric == "disparate_impact" and self.favorable_side is None:
            raise ValueError(
                "metric disparate_impact needs favorable: is the event or the non_event good for the person?"
            )
        refits = [method for method in self.methods if method != "cutoff"]
        if refits and self.way_of_scoring != "ASTORE":
            raise ValueError(
                f"methods lists {listed(refits)}, for which a model is fitted again. "
                "Give a scikit-learn-compatible estimator as model_table, or keep only cutoff."
            )
        return self
