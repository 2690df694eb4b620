"""The types of the functions' arguments, and the steps from those arguments to a stored result."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from fairness.core.result import Result
from fairness.core.warehouse_settings import WarehouseSettings

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]
Label = str | int | float | bool
Labels = Label | Sequence[Label]
Run = Result | FilePath
_Settings = TypeVar("_Settings", bound=WarehouseSettings)


def given_settings(parameters: dict[str, Any]) -> dict[str, object]:
    """Returns the settings among a function's parameters that the caller gave, under whichever name."""
    named = {name: value for name, value in parameters.items() if name not in ("runs", "other_spellings")}
    return {name: value for name, value in named.items() if value is not None} | dict(parameters["other_spellings"])


def run_on_table(
    kind: type[_Settings], given: Mapping[str, object], audit: Callable[[_Settings, object], Result]
) -> Result:
    """Parses the settings and runs the audit. A `table` that is in memory is no setting, and is passed beside them."""
    settings = dict(given)
    frame = None if isinstance(settings.get("table"), str | os.PathLike) else settings.pop("table", None)
    parsed = kind.parse(settings)
    return run_and_store(parsed, lambda: audit(parsed, frame))


def run_and_store(settings: WarehouseSettings, audit: Callable[[], Result]) -> Result:
    """Runs the audit and writes its result to the warehouse, if one is named. That is tested before the audit runs."""
    if not settings.writes_warehouse:
        return audit()
    from fairness.publish.spark_warehouse import open_warehouse

    warehouse = open_warehouse(settings)
    result = audit()
    warehouse.write(result)
    return result
