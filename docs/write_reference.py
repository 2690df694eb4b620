"""Writes the reference for the settings, the Python API and the metrics from their declarations: `make docs`."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from pydantic.fields import FieldInfo

import fairness
from fairness.audits.assess.measures import metrics
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.compare.settings import CompareSettings
from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.explain.settings import ExplainSettings
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.models.settings import CompareModelsSettings
from fairness.audits.slices.settings import SlicesSettings
from fairness.cli.commands import COMMANDS
from fairness.cli.destination import Destination
from fairness.core.settings import Settings
from fairness.core.warehouse_settings import WarehouseSettings

_BLOCK = re.compile(r"(<!-- generated: ([^>]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# Each audit's command, with its settings and the function of the Python API that takes them.
AUDITS: dict[str, tuple[type[Settings], str]] = {
    "assess": (AssessSettings, "assess_bias"),
    "explain": (ExplainSettings, "explain_gap"),
    "slices": (SlicesSettings, "find_slices"),
    "compare-models": (CompareModelsSettings, "compare_models"),
    "mitigate": (MitigateSettings, "mitigate_bias"),
    "counterfactual": (CounterfactualSettings, "audit_counterfactuals"),
    "augment": (AugmentSettings, "augment_names"),
    "fill-mask": (FillMaskSettings, "probe_fill_mask"),
    "compare": (CompareSettings, "compare_runs"),
}
# The audits whose settings are mostly those of an assessment, which are described once.
_BUILT_ON_ASSESS = ("explain", "slices", "compare-models", "mitigate")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def _plain(text: str) -> str:
    """Returns a docstring's text on one line, with what Markdown would take for markup escaped outside `code`."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*|])", r"\\\1", part).replace("<", "&lt;") for part in parts[::2]]
    return "`".join(parts)


def _default(field: FieldInfo) -> str:
    default = field.get_default(call_default_factory=True)
    return "required" if field.is_required() else "" if default in (None, [], {}) else str(default).lower()


def _settings(model: type[Settings], without: Collection[str] = ()) -> str:
    # An audit's own settings come before those of the warehouse, which it inherits.
    fields = sorted(model.model_fields.items(), key=lambda item: item[0] in WarehouseSettings.model_fields)
    rows = [
        (f"`{name}`", _default(field), _plain(field.description or "")) for name, field in fields if name not in without
    ]
    return _table(["Setting", "Default", "Meaning"], rows)


def _command(name: str) -> str:
    """Returns the section on one command's settings."""
    (model, function), command = AUDITS[name], COMMANDS[name]
    assessed = AssessSettings.model_fields if name in _BUILT_ON_ASSESS else {}
    shared = [
        key
        for key, field in assessed.items()
        if (own := model.model_fields.get(key)) and key not in command.refused
        if (own.description, _default(own)) == (field.description, _default(field))
    ]
    text = f"## {name}\n\n{command.purpose} In Python it is [`{function}`](python.md#{function}).\n\n"
    text += _settings(model, without=[*shared, *command.refused])
    if shared:
        sentence = f"It also takes these settings of [assess](#assess): {', '.join(f'`{key}`' for key in shared)}."
        text += f"\n{textwrap.fill(sentence, 120)}\n"
    return text


def _docstring(thing: object, command: str | None = None) -> str:
    """Returns a docstring in Google's style as Markdown, without the arguments that are the settings of `command`."""
    opening, *sections = re.split(r"^(\w+):\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    parts = [opening.strip()]
    for heading, indented in zip(sections[::2], sections[1::2], strict=True):
        body = textwrap.dedent(indented).strip().replace("  # doctest: +SKIP", "")
        if heading.startswith("Example"):
            parts.append(f"```text\n{body}\n```")
        elif heading in ("Args", "Attributes", "Raises"):
            entries = re.findall(r"^(\S+): (.*(?:\n +.*)*)", body, re.MULTILINE)
            listed = AUDITS[command][0].model_fields if command else {}
            own = [
                f"- `{name}`: {_plain(text)}"
                for name, text in entries
                if name not in listed or not _plain(text).startswith(_plain(listed[name].description or ""))
            ]
            label = "Arguments" if heading == "Args" else heading
            parts += [f"**{label}**", "\n".join(own)] if own else []
            if command and heading == "Args":
                parts.append(f"The other arguments are the [settings of `{command}`](settings.md#{command}).")
        else:
            parts.append(f"**{heading}:** {_plain(body)}")
    return "\n\n".join(parts) + "\n"


def _signature(name: str, function: Callable[..., object]) -> str:
    """Returns a call's parameters and their defaults. The types would bury them, and an editor shows those."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
    return f"```text\n{textwrap.fill(f'{name}{bare}', 100, subsequent_indent='    ')}\n```"


def _python_api() -> str:
    commands = {function: command for command, (_, function) in AUDITS.items()}
    sections = []
    for name in [*commands, *(name for name in fairness.__all__ if name not in (*commands, "__version__"))]:
        thing = getattr(fairness, name)
        if not inspect.isclass(thing):
            sections += [
                f"## {name}\n\n{_signature(f'fairness.{name}', thing)}\n",
                _docstring(thing, commands.get(name)),
            ]
            continue
        sections.append(f"## {name}\n\n{_docstring(thing)}")
        for key, member in vars(thing).items():
            if not key.startswith("_") and (
                inspect.isfunction(member) or inspect.isdatadescriptor(member) or hasattr(member, "attrname")
            ):
                call = f"{_signature(key, member)}\n\n" if inspect.isfunction(member) else ""
                sections.append(f"### {name}.{key}\n\n{call}{_docstring(member)}")
    return "\n".join(sections)


def _metrics(declared: Iterable[metrics.Metric]) -> str:
    rows = [(f"`{metric.name}`", f"`{metric.sas}`" if metric.sas else "", metric.definition) for metric in declared]
    return _table(["Metric", "In SAS", "Definition"], rows)


@cache
def _generated() -> dict[str, str]:
    return {
        "settings": "\n".join(map(_command, AUDITS)),
        "destination settings": _settings(Destination),
        "python api": _python_api(),
        "classification metrics": _metrics(metrics.CLASSIFICATION),
        "regression metrics": _metrics(metrics.REGRESSION),
    }


def with_current_tables(page: str) -> str:
    """Returns a page with what stands between `<!-- generated: NAME -->` and `<!-- end -->` written anew."""
    return _BLOCK.sub(lambda block: block[1] + _generated()[block[2]] + block[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.rglob("*.md"):
        if (current := with_current_tables(page := path.read_text())) != page:
            path.write_text(current)
