"""The settings of an audit that compares models, and how they become those of each model's assessment."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, field_serializer, model_validator

from fairness.audits.assess.prediction_settings import Events, Top
from fairness.audits.assess.settings import AssessSettings, GroupSettings, ReadingSettings, TableSettings
from fairness.audits.assess.several.blame import for_each
from fairness.core.document_settings import DocumentSettings
from fairness.core.settings import Settings, Subject, Text, Texts, as_list, as_text
from fairness.core.text_values import level_key
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.core.wording import quoted
from fairness.errors import InputError
from fairness.scoring.request import Task
from fairness.scoring.sql import parse_expressions

MAX_MODELS = 20
_EXAMPLE = "as in champion: {predicted_variables: p_old, cutoff: 0.4}"
_OF_RESPONSE = ("response", "event", "response_levels", "task", "favorable", "confidence")


class OneModel(Settings):
    """How one model's predictions are given. Each setting is as in an assessment, which also checks them together."""

    other_names: ClassVar[Mapping[str, str]] = {"modelfeatures": "features"}

    predicted_variables: Texts = Field(default_factory=list)
    score: Text | None = None
    higher_score_means: Literal["event", "non_event"] | None = None
    decision: Text | None = None
    favorable_decision: Texts = Field(default_factory=list)
    cutoff: float | None = None
    top: Top | None = None
    top_within: Text | None = None
    model_table: Annotated[Any, BeforeValidator(as_text)] = None
    code: Text | None = None
    sql: Texts = Field(default_factory=list)
    model_table_type: Text | None = None
    features: Texts = Field(default_factory=list)

    @property
    def given(self) -> dict[str, object]:
        """The settings that were given, in the order of the fields."""
        return {name: getattr(self, name) for name in type(self).model_fields if name in self.model_fields_set}


def _entries(value: object) -> list[tuple[object, object]]:
    """Returns the name and settings of each model, from a mapping, or from texts or mappings that each hold some."""
    if isinstance(value, Mapping):
        return list(value.items())
    entries: list[tuple[object, object]] = []
    for item in as_list(value):
        if not (found := list(item.items()) if isinstance(item, Mapping) else _entries_in(str(item))):
            raise ValueError(f"write each model as its name and its settings, {_EXAMPLE}")
        entries += found
    return entries


def _entries_in(text: str) -> list[tuple[object, object]]:
    """Returns the items of a mapping in YAML, with every value as text, or nothing if the text is no mapping."""
    try:
        parsed, node = yaml.load(text, yaml.BaseLoader), yaml.compose(text)
    except yaml.YAMLError:
        return []
    # The node still has a name that is repeated, which must be refused.
    return [(key.value, parsed[key.value]) for key, _ in node.value] if isinstance(node, yaml.MappingNode) else []


def _as_models(value: object) -> dict[str, OneModel]:
    """Returns the models by name, with each one's settings parsed."""
    models: dict[str, OneModel] = {}
    for key, given in _entries(value):
        name = str(as_text(key)).strip()
        if not name or level_key(name) in map(level_key, models):
            raise ValueError(f"each model needs a name of its own, but one is named {quoted(name)}")
        if not isinstance(given, Mapping | OneModel):
            raise ValueError(f"{quoted(name)} needs settings that say where its predictions are, {_EXAMPLE}")
        try:
            models[name] = given if isinstance(given, OneModel) else _one_model(given)
        except InputError as error:
            raise ValueError(f"in {quoted(name)}, {str(error).removesuffix('.')}") from None
    if not 2 <= len(models) <= MAX_MODELS:
        raise ValueError(f"give 2 to {MAX_MODELS} models, the champion first, and not {len(models):,}")
    return models


def _one_model(given: Mapping[Any, object]) -> OneModel:
    values = {str(name): value for name, value in given.items()}
    if shared := sorted(values.keys() & SeveralModelsSettings.model_fields.keys() - OneModel.model_fields.keys()):
        raise InputError(f"{shared[0]} is the same for all models. Give it once, beside models.")
    return OneModel.parse(values)


class SeveralModelsSettings(WarehouseSettings, DocumentSettings, ReadingSettings, GroupSettings, TableSettings):
    """The base of the settings of an audit that compares models on the same rows."""

    models: Subject[Annotated[dict[str, OneModel], BeforeValidator(_as_models)]]
    """Each model's name and prediction settings, the champion first, as champion: {predicted_variables: p_old}."""
    equal_rate: bool = False
    """Move each challenger's cutoff so that it gives the favourable decision as often as the champion."""
    response: Text | None = None
    """The column with the true outcome. Without it, only the metrics that need none are given."""
    event: Events = None
    """The response value of interest, or several. With one probability per level, the first level by default."""
    response_levels: Texts = Field(default_factory=list, max_length=1000)
    """The response's values, in the order of predicted_variables."""
    task: Task | None = None
    """Inferred from event, response_levels and the response when not given."""
    favorable: Literal["event", "non_event", "higher", "lower"] | None = None
    """Which predicted outcome is good for the person, or for amounts, which direction."""
    sql: Subject[Texts] = Field(default_factory=list)
    """Spark SQL expressions, each as expr AS name, that make columns for all the models."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The confidence level of every interval and check."""

    def assessments(self) -> dict[str, AssessSettings]:
        """Returns the settings of each model's assessment. Their `sql` is the model's own, without the shared one."""
        return for_each({name: name for name in self.models}, self.assessment)

    def assessment(self, name: str) -> AssessSettings:
        """Returns the settings of one model's assessment."""
        parts = (TableSettings, GroupSettings, ReadingSettings)
        shared = {*_OF_RESPONSE, *(field for part in parts for field in part.model_fields)}
        given = {field: getattr(self, field) for field in shared & self.model_fields_set}
        model = self.models[name]
        if model.decision and not self.response:
            # Another model may need these to know which class to predict, but they say nothing of recorded decisions.
            given |= {"event": None, "response_levels": None}
            if self.favorable == "non_event":
                raise InputError(
                    "without a response, a favorable_decision is the event, but favorable is non_event. Name the "
                    "response, or give the other models so that their event is the favourable decision."
                )
        if self.equal_rate and name != next(iter(self.models)):
            if model.top:
                raise InputError("top and equal_rate each set the cutoff. Keep one.")
            # A score needs some cutoff until the equal one has been found.
            given |= {"cutoff": 0} if model.score else {}
        return AssessSettings.parse(given | model.given)

    @field_serializer("models")
    def _models_as_given(self, models: dict[str, OneModel]) -> dict[str, dict[str, object]]:
        """Returns only what was given of each model, and a name for a model object."""

        def saved(value: object) -> object:
            return value if isinstance(value, str | float | list | None) else f"<{type(value).__name__} object>"

        return {name: {key: saved(value) for key, value in model.given.items()} for name, model in models.items()}

    @model_validator(mode="after")
    def _check_as_assessments(self) -> Self:
        """Refuses what an assessment of any of the models would refuse."""
        if self.group_probabilities:
            raise ValueError(
                "Models cannot be compared on group_probabilities, since a paired interval needs each row's group. "
                "Give sensitive_variable, or assess each model with group_probabilities and compare the two runs."
            )
        if any(expression.name is None for expression in parse_expressions(self.sql)):
            raise ValueError("sql makes columns for all the models, so end each expression with AS and its name.")
        sides = {name: each.favorable_side for name, each in self.assessments().items()}
        if len(set(sides.values())) > 1:
            recorded = next(name for name, side in sides.items() if side)
            raise ValueError(
                f"Model {quoted(recorded)} has favourable decisions, but it is unknown whether the event that the "
                "others predict is favourable. If it is, set favorable to event."
            )
        return self
