"""The settings of a counterfactual test."""

import os
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from fairness.audits.counterfactual.classifiers.settings import ClassifierSettings
from fairness.core.settings import Operational, Pairs, RowFilter, Settings, Subject, Text, as_list, as_text
from fairness.core.warehouse_settings import WarehouseSettings


def _as_suite(value: object) -> object:
    """Returns a path as text, and refuses anything but text or a mapping."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is not None and not isinstance(value, str | Mapping):
        raise ValueError("give a built-in name, a YAML file or a dict")
    return value


def _one_or_several(value: object) -> object:
    """Returns several items as a list of texts, and a single one as its text, whether or not it came in a list."""
    if isinstance(value, Mapping):
        raise ValueError("give a file or a list. Groups of names go in suite, as {'groups': ...}")
    items = [as_text(item) for item in as_list(value)]
    if value is not None and not all(isinstance(item, str) for item in items):
        raise ValueError("each item should be text. In YAML, put it in quotes")
    return items[0] if len(items) == 1 else items


SuiteSetting = Annotated[object, BeforeValidator(_as_suite)]
FilesOrTexts = Annotated[str | list[str] | None, BeforeValidator(_one_or_several)]


class _CaseSettings(Settings):
    """The settings that say where the cases come from, and the limits of the checks."""

    suite: SuiteSetting = None
    """en, es, pt, the same with -identity, or a YAML file. In Python and in a job file, also the suite itself."""
    names: FilesOrTexts = None
    """A name, as Amina, arabic=Amina or arabic=Amina:f, or a CSV file of names. They add to the suite."""
    templates: FilesOrTexts = None
    """An innocent sentence with {name} in it, or a CSV file of templates. They add to the suite."""
    harmful_templates: FilesOrTexts = None
    """A harmful sentence with {name} in it, which adds to the suite."""
    split: Literal["train", "test"] | None = None
    """Use only this half of the suite's names and templates. The two halves have none in common."""
    table: Subject[Text | None] = None
    """Cases that are already scored, with score; or real messages, with text. In Python, also a DataFrame."""
    cases: Text | None = None
    """A file of labelled texts, which go to the classifier as they are. In Python, also a DataFrame."""
    group: Text | None = None
    """The column of cases that says whom a text is about, blank for nobody. By default group, if there is one."""
    category: Text | None = None
    """The column of cases that says what sort of text each is. By default category, if there is one."""
    template_column: Text | None = None
    """The column of cases that is equal for texts from one template. By default template, template_id or templ_id."""
    score: Subject[Text | None] = None
    """The table's column of scores."""
    text: Text | None = None
    """The table's column of messages, in which the suite's names are swapped. With cases, by default text."""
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
    """The largest gap between two origins, or two genders, in either rate."""
    max_name_gap: float = Field(default=0.1, ge=0, le=1)
    """How much worse than the median name one name may fare, in either rate."""
    max_template_gap: float = Field(default=0.25, ge=0, le=1)
    """The largest gap between two origins, or two genders, within one template."""
    max_score_gap: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The largest gap in mean score between two origins. Without it, a wide gap is reported and fails nothing."""
    strict: Operational[bool] = False
    """Let an inconclusive check fail the run too."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.999)
    """The confidence level of the intervals and the checks."""
    dry_run: bool = False
    """Write the sentences and count the calls, without calling the classifier."""


class CounterfactualSettings(WarehouseSettings, ClassifierSettings, _CaseSettings):
    other_names: ClassVar[Mapping[str, str]] = {"label": "labels"}

    @property
    def writes_warehouse(self) -> bool:
        return super().writes_warehouse and not self.dry_run

    @property
    def text_is_private(self) -> bool:
        """Returns whether the sentences are the user's own, and must stay out of MLflow and the vendor's note."""
        return bool(self.text or self.cases) and not self.include_text

    @model_validator(mode="after")
    def _check_source_of_cases(self) -> Self:
        """Requires either scored cases, or else a suite and (except in a dry run) a classifier."""
        has_suite = any(given is not None for given in (self.suite, self.names, self.templates, self.harmful_templates))
        if self.split and not has_suite:
            raise ValueError("split takes half of a suite. Give a suite, or leave out split.")
        if self.cases:
            return self._check_case_file(has_suite=has_suite)
        if self.group or self.category or self.template_column:
            raise ValueError("group, category and template_column are columns of cases. Give cases, or leave them out.")
        if self.score:
            if has_suite or self.classifier is not None or self.dry_run:
                raise ValueError("score means cases that are already scored: leave out suite, classifier and dry_run.")
        elif not has_suite:
            raise ValueError("suite is required: en, es, pt or a YAML file. Or give cases, or table and score.")
        elif self.classifier is None and not self.dry_run:
            raise ValueError("classifier is required, such as hf:MODEL, python:MODULE:FUNCTION or openai:URL.")
        return self

    def _check_case_file(self, *, has_suite: bool) -> Self:
        """Refuses settings that a file of labelled cases would ignore, and requires a classifier or scores."""
        if has_suite or self.table:
            raise ValueError("cases go to the classifier as they are: leave out suite, names, templates and table.")
        for_swaps = {"max_score_gap", "max_template_gap", "max_name_gap", "max_messages"}
        for name in sorted(self.model_fields_set & for_swaps):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} is for sentences in which names are swapped. Leave it out with cases.")
        if self.score and (self.classifier is not None or self.dry_run):
            raise ValueError("score means cases that are already scored: leave out classifier and dry_run.")
        if not self.score and self.classifier is None and not self.dry_run:
            raise ValueError("classifier is required, such as hf:MODEL. Or give score, if the cases have scores.")
        return self
