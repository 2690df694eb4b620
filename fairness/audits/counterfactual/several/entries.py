"""Splits the settings of a run with several classifiers into the settings of each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import urlsplit

from fairness.audits.counterfactual.classifiers.settings import SERVER_SETTINGS, ClassifierSettings, name_of
from fairness.core.redaction import redact_text
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError, OutsideError

Model = TypeVar("Model", bound=ClassifierSettings)


def each_classifier(settings: Model) -> dict[str, Model]:
    """Returns each classifier's settings by its name: its own, and the run's for the rest."""
    if not isinstance(settings.classifier, list):
        return {name_of(settings.classifier): settings}
    shared = {name: getattr(settings, name) for name in settings.model_fields_set - {"gate"}}
    for_servers = {name: shared.pop(name) for name in SERVER_SETTINGS if shared.get(name) is not None}
    entries = [entry if isinstance(entry, Mapping) else {"classifier": entry} for entry in settings.classifier]
    each: dict[str, Model] = {}
    key_goes_to = set()
    for name, entry in zip(_names(entries), entries, strict=True):
        own = {setting: value for setting, value in entry.items() if setting != "name"}
        alone = ClassifierSettings.parse({"classifier": own["classifier"]})
        if alone.uses_server and "api_key_env" in for_servers and "api_key_env" not in own:
            key_goes_to.add(urlsplit(alone.classifier_target).netloc.rpartition("@")[2])
        with naming(name):
            each[name] = settings.parse(shared | (for_servers if alone.uses_server else {}) | own)
    if len(key_goes_to) > 1:
        raise InputError("api_key_env would send one key to different servers. Give each classifier its own.")
    if for_servers and not any(own.uses_server for own in each.values()):
        raise InputError(f"Only a classifier that is a server takes {listed(for_servers)}.")
    for name in settings.gate:
        if name not in each:
            known = listed(map(quoted, each))
            raise InputError(
                f"gate has {quoted(name_of(name))}, but the classifiers are {known}.{suggestion(name, each)}"
            )
    return each


def _names(entries: list[Mapping[str, object]]) -> list[str]:
    """Returns a name without secrets for each classifier. Those that would read the same are numbered by position."""
    names = [redact_text(str(entry.get("name") or name_of(entry["classifier"]))) for entry in entries]
    numbered = [
        f"{name} #{place}" if names.count(name) > 1 and not entry.get("name") else name
        for place, (name, entry) in enumerate(zip(names, entries, strict=True), 1)
    ]
    if twice := [name for name in numbered if numbered.count(name) > 1]:
        raise InputError(f"Two classifiers are named {quoted(twice[0])}. Give each a name of its own.")
    return numbered


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says in any error which classifier it is about."""
    try:
        yield
    except InputError as error:
        hint = " Each classifier can have its own, as {classifier: ..., labels: ..., cutoff: ...}."
        is_shared = "labels" in str(error) or "cutoff" in str(error)
        raise InputError(f"Classifier {name}: {error}{hint if is_shared else ''}") from error
    except OutsideError as error:
        raise OutsideError(f"Classifier {name}: {error}") from error
