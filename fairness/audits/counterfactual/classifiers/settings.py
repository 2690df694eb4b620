"""The settings that say which classifier is asked, and how."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from fairness.audits.counterfactual.classifiers.request_keys import without_keys
from fairness.core.redaction import redact_text
from fairness.core.settings import Operational, Settings, Subject, Text, Texts, as_list, as_text
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError
from fairness.storage.yaml_files import parse_yaml

SERVER_KINDS = ("openai", "azure", "tei", "serving", "json")
_KINDS = ("hf", "mlflow", "sklearn", "python", *SERVER_KINDS)
SERVER_SETTINGS = ("api_key_env", "api_key_header", "json_request", "json_scores", "json_flagged")
# Vendors take keys in the address under any name.
_URL_SECRET = re.compile(r"(?<=://)[^/@]*(?=@)|(?<==)(?<!api-version=)[^&]+")


def _as_json(value: object) -> object:
    """Returns a mapping or list as JSON text, since a job file may give the request either way."""
    return json.dumps(value) if isinstance(value, dict | list) else value


def name_of(classifier: object) -> str:
    """Returns the classifier's name for messages and provenance, without any secret that its address holds."""
    if isinstance(classifier, str):
        is_server = classifier.partition(":")[0] in SERVER_KINDS
        return _URL_SECRET.sub("***", classifier) if is_server else redact_text(classifier)
    if hasattr(classifier, "__qualname__"):
        return f"<function {classifier.__qualname__}>"
    return f"<{type(classifier).__name__} object>"


def _checked(classifier: object) -> object:
    """Refuses anything but KIND:TARGET with a known kind, a function or a fitted model."""
    if isinstance(classifier, str):
        kind, _, target = classifier.partition(":")
        if kind not in _KINDS:
            kinds = ", ".join(f"{known}:" for known in _KINDS)
            problem = f"it starts with {quoted(kind)}, not with one of {kinds}.{suggestion(kind, _KINDS)}"
            raise ValueError(problem.rstrip(".?"))
        if not target:
            raise ValueError(f"nothing follows {kind}:")
    elif not callable(classifier) and not hasattr(classifier, "predict"):
        raise ValueError(f"a {type(classifier).__name__} is not a function, a fitted model or text such as hf:MODEL")
    return classifier


def _as_entry(given: object) -> object:
    """Returns one of several classifiers as it is, or as a mapping with its own settings and perhaps a `name`."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = parse_yaml(given, "the text in braces")
    if not isinstance(given, Mapping):
        return _checked(given)
    try:
        own = ClassifierSettings.by_field_name({str(key): value for key, value in given.items() if key != "name"})
    except InputError as error:
        raise ValueError(f"{error} Each classifier takes only a name and the settings of a classifier") from error
    if own.get("classifier") is None or "gate" in own:
        raise ValueError("one with settings of its own needs the key classifier, and takes no gate")
    _checked(own["classifier"])
    return {"name": as_text(given["name"]), **own} if "name" in given else own


def _as_saved(entry: object) -> object:
    """Returns one of several classifiers as it is saved, without any secret in its address or request."""
    if not isinstance(entry, Mapping):
        return name_of(entry)
    typed = (
        {"labels": [as_text(label) for label in as_list(entry["labels"])]} if entry.get("labels") is not None else {}
    )
    request = {"json_request": without_keys(str(_as_json(entry["json_request"])))} if entry.get("json_request") else {}
    return dict(entry) | request | typed | {"classifier": name_of(entry["classifier"])}


class ClassifierSettings(Settings):
    other_names: ClassVar[Mapping[str, str]] = {"label": "labels"}

    classifier: Subject[object | list[object]] = None
    """hf:MODEL[@REVISION], mlflow:URI, sklearn:FILE, python:MODULE:FUNCTION, or a server: openai:URL, azure:URL,
    tei:URL, serving:URL or json:URL. In Python also a function from a list of texts to a list of scores. Several
    are compared with the first. Each may have its own settings, as {name: new, classifier: hf:MODEL, cutoff: 0.7}."""
    gate: Texts = Field(default_factory=list)
    """The name of a classifier whose checks decide the exit code, among several. By default those of all do."""
    labels: Texts = Field(default_factory=list)
    """A class that means "flag"."""
    cutoff: float = 0.5
    """A text is flagged when its score is at least this. Severities need one to be set."""
    api_key_env: Operational[Text | None] = None
    """The name of the environment variable that holds the server's key."""
    api_key_header: Annotated[Text, Field(pattern=r"^[A-Za-z0-9_-]+$")] | None = None
    """The header that carries the key, if not the usual one."""
    batch_size: Operational[int] = Field(default=32, ge=1)
    """Texts in a call."""
    concurrency: Operational[int] = Field(default=4, ge=1, le=256)
    """Calls to a server at a time. A function is called from several threads only if this is set."""
    rate_limit: Operational[float | None] = Field(default=None, gt=0)
    """The most calls a second, retries included."""
    timeout: Operational[float] = Field(default=30, gt=0)
    """Seconds to wait for a server."""
    retries: Operational[int] = Field(default=4, ge=0)
    """Further tries after a timeout, a lost connection, or a status of 408, 429 or 5xx."""
    max_failed_share: float = Field(default=0.01, ge=0, lt=1)
    """The run stops when more than this share of the texts get no answer."""
    cache: Operational[Text | None] = None
    """The folder that keeps answers until the run ends, so that it can resume. For servers: ~/.cache/fairness."""
    json_request: Annotated[str, BeforeValidator(_as_json)] | None = None
    """The request's JSON body, with "{texts}" where a batch goes, or "{text}" for one text a call."""
    json_scores: Text | None = None
    """Where the answer holds the scores, such as results.*.toxicity. A * goes through a list."""
    json_flagged: Text | None = None
    """Where the answer holds the server's own true or false, such as results.*.blocked."""

    @property
    def classifier_kind(self) -> str:
        """Returns the prefix of `classifier`, such as `hf`, or `object` for a function or a fitted model."""
        return self.classifier.partition(":")[0] if isinstance(self.classifier, str) else "object"

    @property
    def classifier_target(self) -> str:
        """Returns what follows the kind and its colon, or nothing if the classifier is a Python object."""
        return self.classifier.partition(":")[2] if isinstance(self.classifier, str) else ""

    @property
    def uses_server(self) -> bool:
        return self.classifier_kind in SERVER_KINDS

    @property
    def cutoff_is_set(self) -> bool:
        return "cutoff" in self.model_fields_set

    @field_serializer("classifier")
    def _name_of_classifier(self, classifier: object) -> object:
        if isinstance(classifier, list):
            return [_as_saved(entry) for entry in classifier]
        return None if classifier is None else name_of(classifier)

    @field_serializer("json_request")
    def _request_without_keys(self, request: str | None) -> str | None:
        return request and without_keys(request)

    @field_validator("classifier", mode="plain")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        """Returns a lone classifier as it is, and otherwise a list. A mapping of names to classifiers becomes one."""
        if value is None:
            return None
        if isinstance(value, Mapping) and "classifier" not in value:
            value = [
                {"name": name, **(own if isinstance(own, Mapping) else {"classifier": own})}
                for name, own in value.items()
            ]
        entries = [_as_entry(entry) for entry in (value if isinstance(value, list | tuple) else [value])]
        if not entries:
            raise ValueError("the list is empty")
        return entries[0] if len(entries) == 1 and not isinstance(entries[0], Mapping) else entries

    @field_validator("api_key_env")
    @classmethod
    def _check_variable_name(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"[A-Za-z_]\w*", value):
            raise ValueError("give the name of an environment variable, not the key itself")
        return value

    @model_validator(mode="after")
    def _refuse_unused_server_settings(self) -> Self:
        if isinstance(self.classifier, list):
            return self
        if self.gate:
            raise ValueError("gate chooses among several classifiers. Give another classifier, or leave out gate.")
        given = [name for name in SERVER_SETTINGS if getattr(self, name) is not None]
        if given and not self.uses_server:
            raise ValueError(f"Only a classifier that is a server takes {listed(given)}.")
        return self
