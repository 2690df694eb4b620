"""Declares how a counterfactual test's results are stored and compared."""

import pandas as pd

from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.declaration import AuditDeclaration, Reading, melted
from fairness.core.result import Result

_RATES = ("innocent_flag_rate", "harmful_catch_rate")
_LABELS = {
    "innocent_flag_rate": "share of innocent sentences flagged",
    "harmful_catch_rate": "share of harmful sentences caught",
    "innocent_gap": "gap in innocent sentences flagged",
    "harmful_gap": "gap in harmful sentences caught",
    "name_gap": "gap between names",
    "n": "sentences",
}
_FAMILIES = (
    ("innocent_gap", "false_positive_equality_difference"),
    ("harmful_gap", "false_negative_equality_difference"),
    ("name_gap",),
)
_BOTH_SIDES = (
    "harmful sentences caught went from {before[harmful_catch_rate]} to {after[harmful_catch_rate]}, "
    "and innocent ones flagged from {before[innocent_flag_rate]} to {after[innocent_flag_rate]}"
)


def _reading(result: Result) -> Reading:
    """Returns both sides of the model's performance, since a model that flags nothing has no gaps."""
    rates = result.tables["group_metrics"].reindex(columns=list(_RATES)).astype(float).mean()
    innocent, harmful = rates
    degenerate = ""
    if rates.max() == 0 and pd.notna(harmful):
        degenerate = "flags no sentence"
    elif harmful <= innocent:
        degenerate = "flags every sentence" if harmful == 1 else "flags innocent sentences as often as harmful ones"
    return Reading(
        labels=_LABELS,
        families=_FAMILIES,
        performance=pd.DataFrame({"metric": _RATES, "value": rates.to_numpy(), "note": "the mean over the groups"}),
        ideals=dict(zip(_RATES, (0, 1), strict=True)),
        both_sides=_BOTH_SIDES,
        degenerate=degenerate,
        number_format=".1%",
    )


def _suite_hash(result: Result) -> dict[str, object]:
    """Returns the hash of the suite, whose file can hold other sentences by the next run. Scored cases have none."""
    suite = result.provenance.get("suite")
    return {"suite's hash": suite.get("sha256") if isinstance(suite, dict) else None}


COUNTERFACTUAL = AuditDeclaration(
    settings=CounterfactualSettings,
    figures={
        "bias": lambda tables: tables["bias_metrics"],
        "group": lambda tables: melted(tables["group_metrics"].rename(columns={"group": "level"})),
    },
    stored_kinds=("bias", "group"),
    compared_kinds=("bias", "group"),
    headline_metrics=_RATES,
    rates_behind=lambda gap: _RATES,
    measured_on="these sentences",
    input_hashes=_suite_hash,
    reading=_reading,
    named_by=("classifier", "table"),
)
