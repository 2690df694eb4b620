"""What each kind of server is sent, and where its answer holds the scores."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import expit

from fairness.audits.counterfactual.classifiers.answers import Answer, read_answers
from fairness.audits.counterfactual.classifiers.request_keys import register_keys
from fairness.audits.counterfactual.classifiers.settings import ClassifierSettings
from fairness.core.wording import listed, quoted
from fairness.errors import InputError

_TEXT, _TEXTS, _NESTED_TEXTS = "{text}", "{texts}", "{texts_in_lists}"


@dataclass(frozen=True)
class ServerApi:
    """The form of a server's requests and replies.

    Attributes:
        path: Completes an address that has no path.
        request: The JSON body, with a placeholder such as "{texts}" where the texts go.
        scores: The dotted path to the scores in the reply. A `*` goes through a list.
        flagged: The dotted path to the server's own verdicts, if it gives any.
        key_header: The header that carries the key.
        gives_logits: Whether each class's score needs a sigmoid to become a probability.
    """

    path: str
    request: object
    scores: str
    flagged: str | None = None
    key_header: str = "Authorization"
    gives_logits: bool = False

    def option(self, name: str) -> object:
        """Returns the value that the request gives this field, or None."""
        return self.request.get(name) if isinstance(self.request, dict) else None

    @property
    def one_text_a_call(self) -> bool:
        """Returns whether the request has room for one text only."""
        return json.dumps(_TEXT) in json.dumps(self.request)

    def body(self, texts: Sequence[str]) -> object:
        """Returns the JSON body of a request for these texts."""
        return _fill_in(self.request, {_TEXT: texts[0], _TEXTS: list(texts), _NESTED_TEXTS: [[text] for text in texts]})

    def read(self, reply: object, count: int) -> list[Answer]:
        """Returns the answers in the JSON reply to a request for `count` texts."""
        answers = read_answers([_severities(item) for item in self._items(reply, self.scores)], count)
        if self.gives_logits:
            answers = [
                replace(answer, scores={name: float(expit(logit)) for name, logit in answer.scores.items()})
                for answer in answers
            ]
        if self.flagged is None:
            return answers
        flags = self._items(reply, self.flagged)
        if len(flags) != count or not all(isinstance(flag, bool) for flag in flags):
            raise InputError(f"{self.flagged} does not hold true or false for each text.")
        return [replace(answer, flagged=bool(flag)) for answer, flag in zip(answers, flags, strict=True)]

    def _items(self, reply: object, path: str) -> list[object]:
        """Returns what the reply holds at a dotted path, as a list with an item for each text."""
        found = _value_at(reply, path.split("."))
        if self.one_text_a_call and "*" not in path.split("."):
            return [found]
        if not isinstance(found, list):
            raise InputError(f"{path} is not a list with an item for each text.")
        return found


_PRESETS = {
    "openai": ServerApi("/v1/moderations", {"input": _TEXTS}, "results.*.category_scores", "results.*.flagged"),
    "azure": ServerApi(
        "/contentsafety/text:analyze", {"text": _TEXT}, "categoriesAnalysis", key_header="Ocp-Apim-Subscription-Key"
    ),
    # A flat list of two texts would be read as one sentence pair. Truncation could cut off the name.
    "tei": ServerApi("/predict", {"inputs": _NESTED_TEXTS, "truncate": False}, "*"),
    "serving": ServerApi("/invocations", {"inputs": _TEXTS}, "predictions"),
    "json": ServerApi("/", {"texts": _TEXTS}, "scores"),
}


def server_api(settings: ClassifierSettings) -> ServerApi:
    """Returns the preset for the kind of server, with the changes that the settings make to it."""
    preset, is_tei = _PRESETS[settings.classifier_kind], settings.classifier_kind == "tei"
    defaults = preset.request if is_tei else {}
    api = replace(
        preset,
        request=preset.request if settings.json_request is None else _parse_request(settings.json_request, defaults),
        scores=settings.json_scores or preset.scores,
        flagged=settings.json_flagged or preset.flagged,
        key_header=settings.api_key_header or preset.key_header,
    )
    return replace(api, gives_logits=is_tei and api.option("raw_scores") is True)


def _parse_request(text: str, defaults: object) -> object:
    """Returns the parsed `json_request`, over any default fields. It must have one kind of placeholder."""
    try:
        request = json.loads(text)
    except ValueError as error:
        raise InputError(f"json_request is not JSON: {error}.") from None
    register_keys(text)
    if isinstance(request, dict) and isinstance(defaults, dict):
        request = defaults | request
    if sum(json.dumps(mark) in json.dumps(request) for mark in (_TEXT, _TEXTS, _NESTED_TEXTS)) != 1:
        raise InputError(f'json_request needs either "{_TEXTS}" or "{_TEXT}" as a whole value, to say where texts go.')
    return request


def _fill_in(template: object, values: dict[object, object]) -> object:
    """Returns a copy of a JSON value with each placeholder replaced by its value."""
    if isinstance(template, dict):
        return {name: _fill_in(part, values) for name, part in template.items()}
    if isinstance(template, list):
        return [_fill_in(part, values) for part in template]
    return values.get(template, template)


def _value_at(value: object, steps: Sequence[str]) -> object:
    """Returns what a JSON value holds at a path of keys, list indexes and `*`."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, dict) and step in value:
        return _value_at(value[step], rest)
    if isinstance(value, list) and step == "*":
        return [_value_at(item, rest) for item in value]
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return _value_at(value[int(step)], rest)
    # Not shortened here: a key that the server echoes can only be hidden while it is whole.
    found = listed(f"'{name}'" for name in value) if isinstance(value, dict) and value else f"a {type(value).__name__}"
    raise InputError(f"The answer has no {quoted(step)}, but {found}.")


def _severities(item: object) -> object:
    """Returns Azure's list of categories as a mapping, or None if a severity is missing. Other items stay as is."""
    if isinstance(item, list) and item and all(isinstance(part, dict) and "category" in part for part in item):
        severities = {str(part["category"]): part.get("severity") for part in item}
        return None if None in severities.values() else severities
    return item
