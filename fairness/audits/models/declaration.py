"""Declares how the results of `compare-models` are stored. In the warehouse, `by_value` names the challenger."""

import pandas as pd

from fairness.audits.declaration import AuditDeclaration, Tables, melted
from fairness.audits.models.settings import CompareModelsSettings

_KEYS = {"model": "by_value"}


def _differences(tables: Tables, column: str) -> pd.DataFrame:
    """Returns one column of `differences` in long form. Only a change has an interval."""
    limits = {"change_low": "ci_low", "change_high": "ci_high"} if column == "change" else {}
    return tables["differences"].rename(columns=_KEYS | limits | {column: "value"})


COMPARE_MODELS = AuditDeclaration(
    settings=CompareModelsSettings,
    figures={
        "champion": lambda tables: _differences(tables, "champion"),
        "challenger": lambda tables: _differences(tables, "challenger"),
        "change": lambda tables: _differences(tables, "change"),
        "swap": lambda tables: melted(tables["swaps"].rename(columns=_KEYS)),
        "psi": lambda tables: melted(tables["psi"].rename(columns=_KEYS).drop(columns="largest_bin")),
        "data_quality": lambda tables: melted(tables["data_quality"]),
    },
    stored_kinds=("champion", "challenger", "change", "swap", "psi", "data_quality"),
    compared_kinds=(),
    named_by=("table",),
)
