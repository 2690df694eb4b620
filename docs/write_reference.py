"""Writes the tables of settings and metrics into the docs, from their declarations: `make docs`."""

import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from fairness.audits.assess.interface import GroupSettings, RowAuditSettings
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
from fairness.cli.destination import Destination
from fairness.core.settings import Settings
from fairness.core.warehouse_settings import WarehouseSettings

_BLOCK = re.compile(r"(<!-- generated: ([^>]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The settings of an assessment that mean something else where models are compared.
_OF_MODELS = {"checks", "sql"}


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def _settings(model: type[Settings], without: Collection[str] = ()) -> str:
    rows = []
    # An audit's own settings come before those that all three inherit.
    for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] in WarehouseSettings.model_fields):
        default = field.get_default(call_default_factory=True)
        shown = "required" if field.is_required() else "" if default in (None, [], {}) else str(default).lower()
        if name not in without:
            rows.append((f"`{name}`", shown, " ".join((field.description or "").split())))
    return _table(["Setting", "Default", "Meaning"], rows)


def _own_settings(model: type[Settings]) -> str:
    """Returns the table of an audit that builds on an assessment, and the names of the settings that they share."""
    inherited = {
        name for base in (RowAuditSettings, GroupSettings) if issubclass(model, base) for name in base.model_fields
    }
    shared = [name for name in AssessSettings.model_fields if name in inherited]
    names = ", ".join(f"`{name}`" for name in shared)
    sentence = f"It shares these settings with [an assessment](assess.md#settings): {names}."
    return f"{_settings(model, without=shared)}\n{textwrap.fill(sentence, 120)}\n"


def _metrics(declared: Iterable[metrics.Metric]) -> str:
    rows = [(f"`{metric.name}`", f"`{metric.sas}`" if metric.sas else "", metric.definition) for metric in declared]
    return _table(["Metric", "In SAS", "Definition"], rows)


def with_current_tables(page: str) -> str:
    tables = {
        "assess settings": _settings(AssessSettings),
        "counterfactual settings": _settings(CounterfactualSettings),
        "augment settings": _settings(AugmentSettings),
        "fill-mask settings": _settings(FillMaskSettings),
        "explain settings": _own_settings(ExplainSettings),
        "slices settings": _own_settings(SlicesSettings),
        "compare-models settings": _settings(CompareModelsSettings, AssessSettings.model_fields.keys() - _OF_MODELS),
        "mitigate settings": _own_settings(MitigateSettings),
        "compare settings": _settings(CompareSettings),
        "destination settings": _settings(Destination),
        "classification metrics": _metrics(metrics.CLASSIFICATION),
        "regression metrics": _metrics(metrics.REGRESSION),
    }
    return _BLOCK.sub(lambda block: block[1] + tables[block[2]] + block[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.rglob("*.md"):
        path.write_text(with_current_tables(path.read_text()))
