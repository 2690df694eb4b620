"""The settings that say how predictions are made, when the table has none."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from fairness.core.settings import Operational, Settings, Subject, Text, Texts
from fairness.core.wording import listed
from fairness.scoring.sql import parse_expressions

ModelType = Literal["NONE", "ASTORE", "DATASTEP", "SQL"]


def _upper(value: object) -> object:
    """Returns text in upper case, and leaves any other value for validation to refuse."""
    return value.strip().upper() if isinstance(value, str) else value


def path_as_text(value: object) -> object:
    """Returns a path as text, and any other value as it is."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def is_sas_file(text: object) -> bool:
    """Returns whether the value is the name of a .sas file, as opposed to code or a model."""
    return isinstance(text, str) and "\n" not in text and text.strip().lower().endswith(".sas")


class ModelSettings(Settings):
    """The model, score code or SQL that makes the predictions, and where to write them."""

    model_table: Subject[Annotated[Any, BeforeValidator(path_as_text)]] = None
    """A stored model: an MLflow URI, a registered name, a file, a folder or a .sas file. In Python, also the object."""
    code: Subject[Text | None] = None
    """DATA-step score code, as text or a .sas file."""
    sql: Subject[Texts] = Field(default_factory=list)
    """Spark SQL expressions, each as expr AS name. A name serves as a column or a prediction, and in later ones."""
    model_table_type: Subject[Annotated[ModelType | None, BeforeValidator(_upper)]] = None
    """Inferred from model_table, code and sql when not given."""
    scored_table: Operational[Text | None] = None
    """A path or catalog table to write the input to, with its predictions."""
    replace: Operational[bool] = False
    """Let scored_table replace a table that exists."""

    @property
    def way_of_scoring(self) -> ModelType:
        """The kind of scoring that the settings ask for. ASTORE is SAS's word for a stored model.

        Beside a model or code, `sql` only makes columns. By itself, it may turn out to do no more than that.
        """
        if self.code is not None or is_sas_file(self.model_table):
            return "DATASTEP"
        if self.model_table is not None:
            return "ASTORE"
        return "SQL" if self.sql else "NONE"

    @property
    def has_model(self) -> bool:
        """Whether a stored model or score code makes the predictions, and may read any column to do so."""
        return self.model_table is not None or self.code is not None

    @field_serializer("model_table")
    def _name_of_model(self, model: object) -> str | None:
        """Returns a name for a model object, which cannot be saved with the settings."""
        return model if model is None or isinstance(model, str) else f"<{type(model).__name__} object>"

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        """Checks that at most one way of scoring is given, and that the other settings agree with it."""
        given = [name for name in ("model_table", "code") if getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"{listed(given)} each say how to score. Keep one.")
        if given and self.sql and parse_expressions(self.sql)[-1].name is None:
            raise ValueError(
                f"{given[0]} and sql each say how to score. Keep one, or end the expression with AS name to make it "
                "a column."
            )
        if self.model_table_type not in (None, self.way_of_scoring):
            needs = {
                "NONE": "no model_table, code or sql",
                "ASTORE": "a stored model as model_table",
                "DATASTEP": "code, or a .sas file as model_table",
                "SQL": "sql",
            }
            raise ValueError(f"model_table_type {self.model_table_type} needs {needs[self.model_table_type]}.")
        if self.scored_table and not (given or self.sql):
            raise ValueError("scored_table needs predictions to add: give model_table, code or sql.")
        return self


class ScoringSettings(ModelSettings):
    """All that scoring needs. `features` stands apart because some audits give that name another meaning."""

    features: Subject[Texts] = Field(default_factory=list)
    """The model's input columns in training order, for a model that does not name them."""

    @model_validator(mode="after")
    def _features_need_model(self) -> Self:
        """Refuses features without a model to give them to."""
        if self.features and self.way_of_scoring != "ASTORE":
            raise ValueError("features are the inputs of a stored model, but model_table names none.")
        return self
