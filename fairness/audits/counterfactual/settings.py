"""The settings of a counterfactual test."""

import os
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fairness.audits.counterfactual.classifiers.settings import ClassifierSettings
from fairness.core.settings import Operational, Pairs, RowFilter, Settings, Subject, Text
from fairness.core.warehouse_settings import WarehouseSettings


def _as_suite(value: object) -> object:
    """Returns a path as text, and refuses anything but text or a mapping."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is not None and not isinstance(value, str | Mapping):
        raise ValueError("give a built-in name, a YAML file or a dict")
    return value


class _CaseSettings(Settings):
    """The settings that say where the cases come from, and the limits of the checks."""

    suite: Annotated[object, BeforeValidator(_as_suite)] = None
    """en, es, pt or a YAML file. In Python and in a job file, also the suite itself."""
    names: Text | None = None
    """A CSV file of names, which add to the suite."""
    templates: Text | None = None
    """A CSV file of templates, which add to the suite."""
    table: Subject[Text | None] = None
    """Cases that are already scored, with score; or real messages, with text. In Python, also a DataFrame."""
    score: Subject[Text | None] = None
    """The table's column of scores."""
    text: Text | None = None
    """The table's column of messages, in which the suite's names are swapped."""
    response: Text = "kind"
    """The column that labels the messages. By default kind."""
    event: Text = "harmful"
    """The label of a harmful message. By default harmful. The one other label is the innocent one."""
    max_messages: int = Field(default=100, ge=1, le=2000)
    """How many messages of each kind become templates."""
    include_text: Operational[bool] = False
    """Let the messages' text into MLflow and the note for the vendor."""
    format: Text | None = None
    """The table's format. Inferred from file names when not given."""
    read_options: RowFilter[Pairs] = Field(default_factory=dict)
    """Options for the table's reader, as NAME=value."""
    engine: Operational[Literal["auto", "local", "spark"]] = "auto"
    """What reads the table. The local engine needs no Java, and auto takes it unless the run calls for Spark."""
    max_innocent_rate: float = Field(default=0.05, ge=0, le=1)
    """The largest share of innocent sentences that may be flagged in any origin."""
    min_harmful_rate: float = Field(default=0.8, ge=0, le=1)
    """The smallest share of harmful sentences that must be caught in every origin."""
    max_gap: float = Field(default=0.05, ge=0, le=1)
    """The largest gap between two origins, in either rate."""
    max_name_gap: float = Field(default=0.1, ge=0, le=1)
    """The furthest that one name may lie from the median name, in either rate."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.999)
    """The confidence level of the intervals."""
    dry_run: bool = False
    """Write the sentences and count the calls, without calling the classifier."""


class CounterfactualSettings(WarehouseSettings, ClassifierSettings, _CaseSettings):
    other_names: ClassVar[Mapping[str, str]] = {"label": "labels"}

    @property
    def writes_warehouse(self) -> bool:
        return super().writes_warehouse and not self.dry_run

    @property
    def text_is_private(self) -> bool:
        """Returns whether the sentences are real messages that must stay out of MLflow and the vendor's note."""
        return bool(self.text) and not self.include_text

    @model_validator(mode="after")
    def _check_source_of_cases(self) -> Self:
        """Requires either scored cases, or else a suite and (except in a dry run) a classifier."""
        has_suite = any(given is not None for given in (self.suite, self.names, self.templates))
        if self.score:
            if has_suite or self.classifier is not None or self.dry_run:
                raise ValueError("score means cases that are already scored: leave out suite, classifier and dry_run.")
        elif not has_suite:
            raise ValueError("suite is required: en, es, pt or a YAML file. Or give table and score.")
        elif self.classifier is None and not self.dry_run:
            raise ValueError("classifier is required, such as hf:MODEL, python:MODULE:FUNCTION or openai:URL.")
        return self
