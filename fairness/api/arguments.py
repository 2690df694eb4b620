"""The types of the functions' arguments, and the steps from those arguments to a stored result."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from fairness.core.result import Result
from fairness.core.warehouse_settings import WarehouseSettings

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]
Label = str | int | float | bool
Labels = Label | Sequence[Label]
Run = Result | FilePath


def given_settings(parameters: dict[str, Any]) -> dict[str, object]:
    """Returns the settings among a function's parameters that the caller gave, under whichever name."""
    named = {name: value for name, value in parameters.items() if name not in ("runs", "other_spellings")}
    return {name: value for name, value in named.items() if value is not None} | dict(parameters["other_spellings"])


def run_and_store(settings: WarehouseSettings, audit: Callable[[], Result]) -> Result:
    """Runs the audit and writes its result to the warehouse, if one is named. That is tested before the audit runs."""
    if not settings.writes_warehouse:
        return audit()
    from fairness.publish.spark_warehouse import open_warehouse

    warehouse = open_warehouse(settings)
    result = audit()
    warehouse.write(result)
    return result
