"""The settings of an audit that builds on an assessment, and how they become those of the assessment."""

import re
from typing import ClassVar, Self

from pydantic import Field, field_serializer, model_validator

from fairness.audits.assess.prediction_settings import AMOUNT_SIDES
from fairness.audits.assess.settings import (
    AssessSettings,
    GroupSettings,
    PredictionSettings,
    ReadingSettings,
    TableSettings,
)
from fairness.core.document_settings import DocumentSettings
from fairness.core.settings import Subject, Texts
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.errors import InputError
from fairness.scoring.settings import ModelSettings

# The places where scoring's messages speak of the setting that lists a model's inputs.
_MODEL_INPUTS = re.compile(
    r"^features(?= are the inputs| names a column twice| lists .* the model was trained on)"
    r"|(?<=List them in )features(?=, in training)|(?<=Leave )features(?= out, and give the columns)"
)
# An audit that builds on an assessment has no setting `by`.
_ADVICE_ON_BY = re.compile(r" To compare its groups [^.]* as by\.")
EVENT_REMEDY = "If target is a yes or no, say in event which value is the yes."


class _UnderlyingSettings(AssessSettings):
    """The settings of an assessment that also keeps the columns of another audit, and may have no groups."""

    needs_groups: ClassVar[bool] = False

    own_columns: list[tuple[str, str]]

    @property
    def columns_read(self) -> list[tuple[str, str]]:
        return [*super().columns_read, *self.own_columns]


class RowAuditSettings(
    WarehouseSettings, DocumentSettings, ModelSettings, ReadingSettings, PredictionSettings, TableSettings
):
    """The base of an audit's settings. An audit that compares groups also derives from `GroupSettings`.

    A subclass overrides `own_columns`, and where they apply `target_column` and `uses_decisions`.
    """

    model_features: Subject[Texts] = Field(default_factory=list)
    """The model's input columns in training order, for a model that does not name them."""

    @property
    def own_columns(self) -> list[tuple[str, str]]:
        """The further columns that the audit reads, as pairs of a setting and the column that it names."""
        return []

    @property
    def target_column(self) -> str | None:
        """The column that the audit's setting `target` names in the place of the predictions."""
        return None

    @property
    def uses_decisions(self) -> bool:
        """Whether the audit looks at the decisions, so that it matters if all rows get the same."""
        return True

    @property
    def sets_cutoff(self) -> bool:
        """Whether the user gave `cutoff` or `top`."""
        return bool(self.top) or "cutoff" in self.model_fields_set

    @property
    def has_plain_target(self) -> bool:
        """Whether `target_column` is an amount or a yes or no as it stands, and not a prediction."""
        is_probability = self.task == "classification" and not self.events
        is_prediction = self.has_model or self.response or self.response_levels or self.sets_cutoff or is_probability
        return self.target_column is not None and not is_prediction

    def as_assessment(self) -> AssessSettings:
        """Returns the settings of the assessment that reads the same rows, predictions and groups."""
        parts = (TableSettings, PredictionSettings, ReadingSettings, ModelSettings, GroupSettings)
        shared = {name for part in parts if isinstance(self, part) for name in part.model_fields}
        given = {name: getattr(self, name) for name in shared & self.model_fields_set}
        given |= {"features": self.model_features, "own_columns": self.own_columns}
        return _UnderlyingSettings.parse(given | self._target_as_predictions())

    def in_own_words(self, message: str) -> str:
        """Returns a message of the assessment with the names that this audit has for the settings."""
        message = _ADVICE_ON_BY.sub("", _MODEL_INPUTS.sub("model_features", message))
        if self.target_column is None:
            return message
        message = re.sub(r"^(predicted_variables|decision)(?= ['\"]| needs numbers| is empty)", "target", message)
        if not self.has_plain_target:
            return message
        message = re.sub(r"^favorable_decision\b", "event", message)
        return f"{message} {EVENT_REMEDY}" if message.startswith("target needs numbers") else message

    def _target_as_predictions(self) -> dict[str, object]:
        """Returns the settings with which an assessment reads `target_column`. None takes a setting away."""
        if (target := self.target_column) is None:
            return {}
        if not self.has_plain_target:
            return {"predicted_variables": [target]}
        if self.events:
            return {"decision": target, "favorable_decision": self.events, "event": None, "favorable": None}
        return {"predicted_variables": [target], "task": "regression"}

    @field_serializer("cutoff")
    def _cutoff_if_given(self, cutoff: float) -> float | None:
        """Returns None for the default, since to give a cutoff may itself change what is audited."""
        return cutoff if "cutoff" in self.model_fields_set else None

    @model_validator(mode="after")
    def _check_as_assessment(self) -> Self:
        """Refuses what an assessment would refuse, and a target that is missing or does not fit."""
        if self.target_column is not None and self.prediction_names:
            raise ValueError(f"target and {self.prediction_setting} each say which column to look at. Keep one.")
        has_column = self.target_column is not None or self.prediction_names or self.way_of_scoring != "NONE"
        if "target" in type(self).model_fields and not has_column:
            raise ValueError(
                "target is required: a column such as a price, a score or a decision. "
                "Or give model_table, code or sql to make it."
            )
        if self.has_plain_target and self.events and (self.task == "regression" or self.favorable in AMOUNT_SIDES):
            other = "task regression" if self.task == "regression" else f"favorable {self.favorable}"
            raise ValueError(f"{other} is for amounts, but event means a yes or no. Keep one.")
        try:
            self.as_assessment()
        except InputError as error:
            raise ValueError(self.in_own_words(str(error))) from None
        return self
