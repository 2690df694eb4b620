"""Turns the results of several classifiers on the same sentences into one Result."""

from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.several import measures
from fairness.audits.counterfactual.several.findings import WORDING, on_own_result, on_pair, verdict
from fairness.audits.counterfactual.several.layout import layout_of
from fairness.core.findings import Finding, Severity
from fairness.core.provenance import Provenance
from fairness.core.result import Result

_MAX_FURTHER = 9


def compared_result(
    results: Mapping[str, Result], settings: CounterfactualSettings, provenance: Provenance, recorded: dict[str, Any]
) -> Result:
    """Returns the comparison of each classifier with the first. `recorded` are the settings as they are saved."""
    first, *others = results
    gated = [name for name in results if name in settings.gate or not settings.gate]
    cases = {name: result.tables["cases"] for name, result in results.items()}
    pairs = {name: measures.paired(cases[first], cases[name]) for name in others}
    changes = measures.differences(pairs, settings.confidence)
    tables = {
        "classifiers": measures.overview(results, gated),
        "differences": changes,
        "disagreements": measures.disagreements(pairs),
        "cases": measures.stacked(cases),
        "checks": _checks({name: results[name] for name in gated}),
    }
    found = [each for name in results for each in on_own_result(name, results[name], gates=name in gated)]
    for name, pair in pairs.items():
        if unpaired := len(cases[name]) - len(pair):
            found.append(Finding("unpaired", {"first": first, "count": unpaired}, Severity.DATA_WARNING, name))
        found += on_pair(name, first, tables, len(pair), with_text=not settings.text_is_private)
    verdicts = [WORDING.sentence(verdict(name, first, tables)) for name in others]
    warnings = [WORDING.sentence(each) for each in found if each.severity <= Severity.DATA_WARNING]
    further = WORDING.sentences(each for each in found if each.severity > Severity.DATA_WARNING)
    gate = WORDING.sentence(Finding("gate" if settings.gate else "gate_all", {"gated": gated}))
    overall = changes["group"].isna()
    tables["differences"] = changes[overall].drop(columns="group").reset_index(drop=True)
    tables["group_differences"] = changes[~overall].drop(columns=["equal_fpr", "cutoff"]).reset_index(drop=True)
    records = [
        {"name": name} | {key: value for key, value in result.provenance.items() if key not in provenance}
        for name, result in results.items()
    ]
    return Result(
        "compare-classifiers",
        tables,
        [*warnings, *verdicts, *further, gate],
        recorded,
        cast(Provenance, {**provenance, "classifiers": records}),
        _layout=layout_of(
            list(results), warnings, verdicts, further[:_MAX_FURTHER], gate, private=settings.text_is_private
        ),
        children=dict(results),
    )


def _checks(results: Mapping[str, Result]) -> pd.DataFrame:
    """Returns these classifiers' checks. Each note starts with the classifier, as the terminal shows no other label."""
    checks = measures.stacked({name: result.tables["checks"] for name, result in results.items()})
    notes = zip(checks["classifier"], checks["note"].fillna(""), strict=True)
    return checks.assign(note=[f"{name}: {note}" if note else name for name, note in notes])
