"""Declares how a comparison of classifiers is stored. In the warehouse, `by_value` names the classifier."""

import pandas as pd

from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.declaration import AuditDeclaration, Tables, melted

_KEYS = {"classifier": "by_value", "group": "level"}


def _changes(tables: Tables) -> pd.DataFrame:
    """Returns the changes, overall and in each group, in long form."""
    changes = pd.concat([tables["differences"], tables["group_differences"]], ignore_index=True)
    return changes.rename(columns=_KEYS | {"change": "value", "change_low": "ci_low", "change_high": "ci_high"})


COMPARE_CLASSIFIERS = AuditDeclaration(
    settings=CounterfactualSettings,
    figures={"classifier": lambda tables: melted(tables["classifiers"].rename(columns=_KEYS)), "change": _changes},
    stored_kinds=("classifier", "change"),
    compared_kinds=(),
    why_not_compared="holds several classifiers. Compare the runs of one classifier instead: its child runs in MLflow, "
    "or its files such as model-1.zip, unzipped.",
    named_by=("cases", "table", "suite"),
)
