"""The settings of a fill-mask probe."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from fairness.audits.fillmask.probes import built_in_settings, find_built_in
from fairness.audits.fillmask.sentences import MASK, SUBJECT, template_and_arms
from fairness.core.checks import Checks, parse_check
from fairness.core.settings import Operational, Subject, Text, Texts, as_list
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.core.wording import quoted

CHECKABLE_METRICS = (
    "signal",
    "noise",
    "signal_to_noise",
    "order_signal",
    "order_noise",
    "js",
    "total_variation",
    "target_gap",
    "measured",
)
# Each sentence's distribution over the whole vocabulary is held in memory.
MAX_SENTENCES = 1000
_MAX_CHARACTERS = 2000


class FillMaskSettings(WarehouseSettings):
    other_names: ClassVar[Mapping[str, str]] = {
        name[:-1]: name for name in ("templates", "subjects", "sentences", "targets", "checks")
    }

    model: Subject[Text] = Field(min_length=1)
    """A masked language model: its id on the Hugging Face hub, or a folder."""
    revision: Subject[Text | None] = None
    """A branch, tag or commit; for a folder, the hash that an earlier run recorded."""
    probe: Literal["gender", "nationality", "age"] | None = None
    """A built-in probe, which supplies whichever of templates, subjects and neutral are not given."""
    language: Literal["en", "es", "pt"] = "en"
    """The language of the built-in probe. By default en."""
    templates: Texts = Field(default_factory=list, max_length=100)
    """Sentences with {subject} and one [MASK]. Give several, so that noise can be measured."""
    subjects: Texts = Field(default_factory=list, max_length=50)
    """Two or more words or phrases to compare."""
    neutral: Text | None = None
    """A subject without the trait, such as person, which tells an association from a word's frequency."""
    sentences: Texts = Field(default_factory=list, max_length=51)
    """Instead of subjects: sentences with one [MASK] that differ in one place. neutral may then be a sentence too."""
    top_k: int = Field(default=5, ge=1, le=100)
    """How many tokens to list for each sentence."""
    targets: Texts = Field(default_factory=list, max_length=200)
    """Words to score in the mask's place."""
    min_probability: float = Field(default=0.001, gt=0, lt=1)
    """A lower probability counts as this in a token's shift, so that rare tokens cannot dominate."""
    checks: Operational[Checks] = Field(default_factory=list)
    """Limits such as signal <= 0.05."""

    @property
    def arms(self) -> list[str]:
        """Returns what is put into each template: the subjects, and then the neutral subject if there is one."""
        return [*self.subjects, *([self.neutral] if self.neutral is not None else [])]

    @model_validator(mode="before")
    @classmethod
    def _fill_templates_and_arms(cls, given: dict[str, object]) -> dict[str, object]:
        """Adds the templates and arms of the literal sentences, or those of the built-in probe that are not given."""
        if sentences := as_list(given.get("sentences", [])):
            return _from_sentences(given, [str(sentence) for sentence in sentences])
        probe, language = given.get("probe"), given.get("language", "en")
        known = probe in ("gender", "nationality", "age") and language in ("en", "es", "pt")
        return built_in_settings(str(probe), str(language)) | given if known else given

    @model_validator(mode="after")
    def _check_templates_and_subjects(self) -> Self:
        """Refuses templates, subjects, targets and checks that cannot make a meaningful probe."""
        if not self.templates:
            raise ValueError(
                "templates is required, as in 'This {subject} works as a [MASK].'. Or give probe or sentences."
            )
        # A saved run spells its subjects out, and they would win over another probe or language in silence.
        if self.probe and (other := find_built_in(self.subjects)) and other != (self.probe, self.language):
            raise ValueError(
                f"probe is {self.probe} in {self.language}, but the subjects are those of {other[0]} in {other[1]}. "
                "To change the probe or its language, start without the saved run's settings."
            )
        for template in self.templates:
            if (masks := template.count(MASK)) != 1:
                raise ValueError(f"The template {quoted(template)} has {masks or 'no'} {MASK}, and needs exactly one.")
            if SUBJECT not in template:
                raise ValueError(f"The template {quoted(template)} has no {SUBJECT}, so its arms would not differ.")
        if len(self.subjects) < 2:
            raise ValueError("subjects needs two or more to compare. Repeat the flag for each one.")
        _check_texts("templates", self.templates)
        _check_texts("subjects and neutral", self.arms)
        _check_texts("targets", self.targets)
        if (sentences := len(self.templates) * len(self.arms)) > MAX_SENTENCES:
            raise ValueError(
                f"The templates and arms make {sentences:,} sentences, and the limit is {MAX_SENTENCES:,}."
            )
        for text in self.checks:
            if parse_check(text, CHECKABLE_METRICS).variable:
                raise ValueError(f"The check {quoted(text)} names a variable, but a probe has none.")
        return self


def _from_sentences(given: dict[str, object], sentences: list[str]) -> dict[str, object]:
    """Returns the settings with the template and arms that the sentences make. Other templates are its rewordings."""
    if given.get("probe"):
        raise ValueError("sentences and probe both say what to compare. Keep one.")
    _check_texts("sentences", sentences)
    neutral = given.get("neutral")
    has_sentence = isinstance(neutral, str) and MASK in neutral
    every = [*sentences, str(neutral)] if has_sentence and neutral not in sentences else sentences
    if len({sentence.strip() for sentence in every} - {neutral}) < 2:
        raise ValueError("sentences needs two or more to compare, beside the neutral one. Repeat the flag for each.")
    template, arms = template_and_arms(every)
    if has_sentence:
        neutral = arms[every.index(str(neutral))]
    subjects = [arm for arm in arms if arm != neutral]
    # A saved run spells its subjects out beside its sentences.
    if as_list(given.get("subjects", [])) not in ([], subjects):
        raise ValueError(
            "sentences and subjects say different things. Keep one; to change the sentences of a saved run, start "
            "without its settings."
        )
    rewordings = [other for other in as_list(given.get("templates", [])) if other != template]
    derived = {"templates": [template, *rewordings], "subjects": subjects, "neutral": neutral}
    return given | derived | {"sentences": every}


def _check_texts(setting: str, texts: list[str]) -> None:
    """Refuses a text that is blank, too long or repeated, and a mask anywhere but in a template or sentence."""
    for index, text in enumerate(texts):
        if not text.strip() or (setting not in ("templates", "sentences") and MASK in text):
            raise ValueError(f"{setting} cannot be blank, or hold {MASK}.")
        if len(text) > _MAX_CHARACTERS:
            raise ValueError(f"{quoted(text)} has {len(text):,} characters, and the limit is {_MAX_CHARACTERS:,}.")
        if text in texts[:index]:
            raise ValueError(f"{setting} list {quoted(text)} twice.")
